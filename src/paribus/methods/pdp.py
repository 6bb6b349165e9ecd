"""Partial dependence."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from paribus.data.arguments import one_of
from paribus.data.dataset import Block, Table
from paribus.data.types import Floats, Ints, Scale
from paribus.engines.contract import Engine, Sweep
from paribus.methods.averaging import SPREAD_ROWS, Average, average_curves
from paribus.methods.context import Context, refuse_large_result
from paribus.methods.features import Selection, Term, select
from paribus.methods.grids import Grid, make_grids, nearest, refuse_many_cells
from paribus.methods.strata import Strata, stratify
from paribus.results.effect import Effect
from paribus.results.effects import Effects
from paribus.results.partial_dependence import PartialDependence


def pdp(
    context: Context,
    features: Any = None,
    *,
    grid: Any = 50,
    percentiles: tuple[float, float] = (0.05, 0.95),
    by: Any = None,
    background: Any = None,
    scale: str = "response",
) -> Effect | Effects:
    """Partial dependence: the mean prediction when every row is given the same feature value.

    The generic engine predicts each row once per grid point. Trees need about one pass for all
    features together. Where features are correlated, some of these rows cannot occur: see
    `extrapolation` and `ale`.

    Parameters
    ----------
    features : feature, pair, list of either, or None
        A name or position; a tuple of two for their joint effect; None for all features.
    grid : int, values, or mapping from feature to either
        Evenly spaced points, or all distinct values if there are no more than that. A categorical
        feature gets all levels that have rows; a number mapped to it takes the commonest.
    percentiles : pair of floats
        The weighted quantiles at which an evenly spaced grid starts and ends.
    by : feature, optional
        Average within each group of this feature: its levels, its values if at most 8, else its
        quartiles. It becomes the result's second axis.
    background : table or "training", optional
        The rows to average over; X by default. "training" weights the branches of a tree model
        by the training rows that took them, like scikit-learn's `method="recursion"`.
    scale : {"response", "raw"}
        The prediction, or the score before the link.

    Returns
    -------
    Effect, or Effects for a list or None
        `values` has shape `(*grid_shape, k)`.

    Examples
    --------
    >>> import numpy as np
    >>> from paribus import Explainer
    >>> X = np.array([[0.0, 1.0], [1.0, 3.0]])
    >>> Explainer(lambda rows: rows[:, 0] * rows[:, 1], X).pdp(0).values[:, 0]
    array([0., 2.])
    """
    on_scale, selection = context.scale(scale), select(context, features)
    from_training = isinstance(background, str)
    if from_training:
        _check_training(context, background, on_scale, by)
    source = context
    if background is not None and not from_training:
        context, table = context.including(background, "background")
        source = replace(context, data=table)
    strata, extra = Strata(), {}
    if by is not None:
        selection = _without(selection, context.schema.position(by))
        strata, *extra_axis = stratify(source, context.schema.position(by))
        extra = dict(zip(("labels", "histogram"), extra_axis, strict=True))
    grids = make_grids(context, selection, grid, percentiles)
    layouts = [_Layout(tuple(grids[j] for j in term), strata) for term in selection.terms]
    _check_size(layouts, context.engine.n_outputs)

    sample = source.sample(SPREAD_ROWS)
    sweeps = [layout.sweep() for layout in layouts]
    averages = _averages(source, sample, sweeps, on_scale, strata, from_training)
    counts = _counts(source if by is not None else context, layouts)
    own_sample = sample if source is context else context.sample(SPREAD_ROWS)
    shared: dict[str, Any] = {**source.provenance(on_scale), "_from_training": from_training}
    return selection.pack(
        [
            PartialDependence(
                **layout.axes(**extra),
                **layout.numbers(average, context.engine.n_outputs),
                counts=count,
                _dots=layout.dots(own_sample),
                **shared,
            )
            for layout, average, count in zip(layouts, averages, counts, strict=True)
        ]
    )


@dataclass(frozen=True)
class _Layout:
    """The axes of one result: one grid, two grids, or one grid and the groups."""

    grids: tuple[Grid, ...]
    strata: Strata

    @property
    def term(self) -> Term:
        return tuple(grid.feature for grid in self.grids)

    @property
    def shape(self) -> tuple[int, ...]:
        groups = () if self.strata.feature is None else (len(self.strata),)
        return (*(len(grid) for grid in self.grids), *groups)

    def sweep(self) -> Sweep:
        if len(self.grids) == 1:
            return Sweep(self.term, self.grids[0].points_and_missing[:, None])
        mesh = np.meshgrid(*(grid.points for grid in self.grids), indexing="ij")
        return Sweep(self.term, np.stack(mesh, axis=-1).reshape(-1, 2))

    def axes(self, labels: Any = None, histogram: Any = None) -> dict[str, Any]:
        axes = [(grid.values, grid.histogram) for grid in self.grids]
        axes += [] if labels is None else [(labels, histogram)]
        return {
            "features": tuple(each.column.name for _, each in axes),
            "grid": tuple(values for values, _ in axes),
            "by": None if labels is None else histogram.column.name,
            "_histograms": tuple(each for _, each in axes),
        }

    def numbers(self, average: Average, k: int) -> dict[str, Any]:
        """Cut the flat means and errors into the grid's part and the missing value's."""
        fields = {}
        has_missing = len(self.grids) == 1 and self.grids[0].has_missing
        names = ("values", "missing"), ("std_error", "_missing_error")
        for flat, (on_grid, of_missing) in zip(average, names, strict=True):
            by_point = flat.reshape(len(self.strata), flat.shape[1] // k, k).swapaxes(0, 1)
            fields[on_grid] = by_point[: len(by_point) - has_missing].reshape(*self.shape, k)
            if has_missing:
                fields[of_missing] = by_point[-1].reshape(*self.shape[1:], k)
        return fields

    def dots(self, sample: Table) -> Floats | None:
        """Some rows' own values of a pair, to show where the data are."""
        is_pair = len(self.grids) == 2
        return np.column_stack([sample.column(j) for j in self.term]) if is_pair else None


def _check_training(context: Context, background: str, scale: Scale, by: Any) -> None:
    one_of("background, unless it is a table,", background, ("training",))
    if context.engine.name != "tree":
        raise ValueError(
            'background="training" needs the tree engine, but the generic one is in use: '
            f"{context.engine_reason.rstrip('.')}. Leave background out, or pass a table."
        )
    if scale == "response" and context.predictor.link is not None:
        raise ValueError(
            f'background="training" averages {context.predictor.link.units}, and the link of a '
            'mean is not the mean response. Pass scale="raw", or leave background out.'
        )
    if by is not None:
        raise ValueError('by= needs rows to group, and background="training" has none. Drop one.')


def _without(selection: Selection, by: int) -> Selection:
    """The selection to draw by groups: a call over all features skips the one that groups."""
    if selection.is_everything and len(selection.terms) > 1:
        return selection.keeping(lambda term: term != (by,))
    if by in selection.features:
        raise ValueError(f"{selection.names[by]!r} is both a feature and by=. Group by another.")
    if any(len(term) == 2 for term in selection.terms):
        raise ValueError(
            "by= draws one curve per group, so it takes single features, not pairs. For a pair, "
            "pass one group's rows as background=."
        )
    return selection


def _check_size(layouts: Sequence[_Layout], n_outputs: int) -> None:
    for layout in layouts:
        names = tuple(grid.column.name for grid in layout.grids)
        refuse_many_cells(names, list(layout.shape), "grid")
    cells = 2 * n_outputs * sum(int(np.prod(layout.shape)) for layout in layouts)
    refuse_large_result(cells, "This partial dependence", "Pass fewer features or a smaller grid.")


def _averages(
    source: Context,
    sample: Table,
    sweeps: Sequence[Sweep],
    scale: Scale,
    strata: Strata,
    from_training: bool,
) -> list[Average]:
    live = [sweep for sweep in sweeps if len(sweep.points)]  # an empty column has no points
    if from_training:
        curves = source.engine.training_curves(sample.rows(slice(1))[0], live)
        found = [Average(each.reshape(1, -1), np.zeros((1, each.size))) for each in curves]
    else:
        found = average_curves(source, sample, live, scale, strata) if live else []
    by_sweep, nothing = dict(zip(live, found, strict=True)), np.empty((len(strata), 0))
    return [by_sweep.get(sweep, Average(nothing, nothing)) for sweep in sweeps]


def _counts(context: Context, layouts: Sequence[_Layout]) -> list[Ints]:
    """The rows nearest to each point. Only results with two axes need a pass over the data."""
    crossed = [layout for layout in layouts if len(layout.shape) == 2]
    size = context.engine.block_rows(1)
    found = iter(context.sum(partial(_cell_counts, crossed), size, "counts") if crossed else [])
    return [next(found) if len(each.shape) == 2 else each.grids[0].counts for each in layouts]


def _cell_counts(layouts: Sequence[_Layout], engine: Engine, block: Block) -> list[Ints]:
    rows = block.rows if block.weights.all() else block.rows[block.weights > 0]
    counts = []
    for layout in layouts:
        cells = [nearest(g.numbers, rows[:, g.feature], g.column) for g in layout.grids]
        first, second = cells if len(cells) == 2 else (cells[0], layout.strata.of(rows))
        height, width = (size + 1 for size in layout.shape)  # one more for rows that are in no cell
        table = np.bincount(first * width + second, minlength=height * width)
        counts.append(table.reshape(height, width)[:-1, :-1])
    return counts
