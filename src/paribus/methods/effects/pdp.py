"""Partial dependence."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from paribus.context.context import Context, refuse_large_result
from paribus.data.arguments.checks import one_of
from paribus.data.arguments.messages import Argument, InPython, Message
from paribus.data.arguments.options import GRID_POINTS, PERCENTILES
from paribus.data.dataset import Table
from paribus.data.types import Scale
from paribus.engines.contract import Sweep
from paribus.engines.threads import submit
from paribus.methods.axes.features import OneOrMany, Selection, select
from paribus.methods.axes.grids import make_grids
from paribus.methods.axes.requests import refuse_many_cells
from paribus.methods.axes.strata import Strata, stratify
from paribus.methods.effects.averaging import SPREAD_ROWS, Average, average_curves
from paribus.methods.effects.clusters import other_rows
from paribus.methods.effects.layout import Layout, count_rows
from paribus.results.effects.partial_dependence import PartialDependence


def pdp(
    context: Context,
    features: Any = None,
    *,
    grid: Any = GRID_POINTS,
    percentiles: tuple[float, float] = PERCENTILES,
    by: Any = None,
    background: Any = None,
    scale: str = "response",
) -> OneOrMany:
    """See `Explainer.pdp`."""
    on_scale, selection = context.scale(scale), select(context, features)
    from_training, source = isinstance(background, str), context
    notes: tuple[str, ...] = ()
    if from_training:
        _check_training(context, background, on_scale, by)
    elif isinstance(background, Table):  # some of the rows of X
        source = replace(context, data=background)
    elif background is not None:
        context, table, notes = other_rows(context, background, "background")
        source = replace(context, data=table)
    strata = Strata()
    if by is not None:
        selection = _without(selection, context.schema.position(by))
        strata = stratify(source, context.schema.position(by))
    with source.sorting():
        drawn = submit(partial(source.sample, SPREAD_ROWS))
        grids = make_grids(context, selection, grid, percentiles)
        layouts = [Layout(tuple(grids[j] for j in term), strata) for term in selection.terms]
        _check_size(layouts, context.engine.n_outputs)
        sample = drawn()

    sweeps = [layout.sweep() for layout in layouts]
    averages = _averages(source, sample, sweeps, on_scale, strata, from_training)
    counts = count_rows(context if by is None else source, layouts)
    own_sample = sample if source is context else context.sample(SPREAD_ROWS)
    common: dict[str, Any] = {**source.provenance(on_scale), "_from_training": from_training}
    return selection.pack(
        [
            PartialDependence(
                **layout.axes(),
                **layout.numbers(average, context.engine.n_outputs, notes),
                **count,
                _dots=layout.dots(own_sample),
                **common,
            )
            for layout, average, count in zip(layouts, averages, counts, strict=True)
        ]
    )


def _check_training(context: Context, background: str, scale: Scale, by: Any) -> None:
    one_of("background, unless it is a table,", background, ("training",))
    if not context.engine.reads_trees:
        raise ValueError(
            'background="training" needs the tree engine, but the generic one is in use: '
            f"{context.engine_reason.rstrip('.')}. Leave background out, or pass a table."
        )
    if scale == "response" and context.predictor.link is not None:
        raise ValueError(
            f'background="training" averages {context.predictor.link.units}, and the link of a '
            'mean is not the mean response. Pass scale="raw", or leave background out.'
        )
    if context.engine.covers(scale) is None:
        raise ValueError(
            'background="training" needs a sum of trees that store how much training data reached '
            "each leaf, and this model is not one. Pass the training table as background."
        )
    if by is not None:
        raise ValueError('by= needs rows to group, and background="training" has none. Drop one.')


def _without(selection: Selection, by: int) -> Selection:
    """The selection to draw by groups: a call over all features skips the one that groups."""
    if selection.is_everything and len(selection.terms) > 1:
        return selection.keeping(lambda term: term != (by,))
    if by in selection.features:
        problem = f"{selection.names[by]!r} is both a feature and "
        raise ValueError(Message(problem, Argument("by", ...), ". Group by another."))
    if any(len(term) == 2 for term in selection.terms):
        problem = " draws one curve per group, so it takes single features, not pairs."
        remedy = InPython(" For a pair, pass one group's rows as background=.")
        raise ValueError(Message(Argument("by", ...), problem, remedy))
    return selection


def _check_size(layouts: Sequence[Layout], n_outputs: int) -> None:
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
    if from_training and (covers := source.engine.covers(scale)):
        curves = covers.curves(sample.rows(slice(1))[0], live)
        found = [Average(each.reshape(1, -1), np.zeros((1, each.size))) for each in curves]
    else:
        found = average_curves(source, sample, live, scale, strata) if live else []
    by_sweep, nothing = dict(zip(live, found, strict=True)), np.empty((len(strata), 0))
    return [by_sweep.get(sweep, Average(nothing, nothing)) for sweep in sweeps]
