"""Individual conditional expectation: one curve per row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from paribus.context.context import Context, refuse_large_result
from paribus.data.arguments.checks import flag
from paribus.data.arguments.messages import Argument, Message
from paribus.data.arguments.options import GRID_POINTS, PERCENTILES
from paribus.data.dataset import BLOCK_CELLS, Block, Table
from paribus.data.moments import Moments
from paribus.data.table.column import DAY
from paribus.data.types import Floats, Scale
from paribus.engines.contract import Engine, Sweep
from paribus.engines.runner import merge
from paribus.methods.axes.features import OneOrMany, Selection, select
from paribus.methods.axes.grids import Grid, make_grids
from paribus.methods.axes.rows import require_weight
from paribus.methods.effects.clusters import bucket_count, in_buckets, other_rows
from paribus.results.effects.individual_effect import DrawnRows, IndividualEffect
from paribus.results.labels import RowLabels

MAX_DRAWN_ROWS = 1_000


def ice(
    context: Context,
    features: Any = None,
    *,
    X: Any = None,
    grid: Any = GRID_POINTS,
    percentiles: tuple[float, float] = PERCENTILES,
    rows: Any = None,
    centered: bool = False,
    derivative: bool = False,
    within_support: bool = False,
    scale: str = "response",
) -> OneOrMany:
    """See `Explainer.ice`."""
    on_scale, selection = context.scale(scale), select(context, features, no_pairs_in="ice")
    centered, derivative = flag("centered", centered), flag("derivative", derivative)
    within_support = flag("within_support", within_support)
    if derivative:
        selection = _with_slopes(context, selection)
    by_feature = make_grids(context, selection, grid, percentiles)
    grids = [by_feature[j] for (j,) in selection.terms]
    wider, other, notes = (context, None, ()) if X is None else other_rows(context, X, "X")
    table = wider.rows(rows, "ice() of all rows, or of rows by position,", other)
    require_weight(table)
    k = context.engine.n_outputs
    refuse_large_result(
        table.n_rows * k * sum(map(len, grids)),
        f"ICE of {table.n_rows:,} rows",
        Message(
            "Pass ", Argument("rows", 1000), " for a sample, or fewer features or grid points."
        ),
    )
    form = _Form(centered and not derivative, derivative)
    individuals, moments = _curves(wider, table, grids, form, on_scale)
    if within_support:
        for each, individual in zip(grids, individuals, strict=True):
            _blank_implausible(context, table, each, individual)
    common: dict[str, Any] = {
        **context.provenance(on_scale, table.n_rows),
        "rows": table.positions,
        "centered": form.centered,
        "derivative": form.derivative,
        "_drawn": _drawn_rows(wider, table),
        "_labels": RowLabels.of(table),
    }
    own: Sequence[Floats | None] = (
        [None] * len(grids) if X is None else _own_heights(wider, table, grids, form, on_scale)
    )
    effects = []
    for each, individual, mean, heights in zip(grids, individuals, moments, own, strict=True):
        fields: dict[str, Any] = common | each.fields(mean) | {"notes": each.notes + notes}
        effects.append(IndividualEffect(individual=individual, _own_predictions=heights, **fields))
    return selection.pack(effects)


@dataclass(frozen=True)
class _Form:
    centered: bool
    derivative: bool

    def sweep(self, grid: Grid) -> Sweep:
        points = grid.points if self.derivative else grid.points_and_missing
        return Sweep((grid.feature,), points[:, None])

    def applied(self, curves: Floats, sweep: Sweep, is_time: bool) -> Floats:
        if self.derivative:
            return _slopes(curves, sweep.points[:, 0] / (DAY if is_time else 1))
        return curves - curves[:, :1] if self.centered else curves


def _slopes(curves: Floats, points: Floats) -> Floats:
    """A feature with a single value gets slope zero."""
    ascending, first, back = np.unique(points, return_index=True, return_inverse=True)
    if len(ascending) < 2:
        return np.zeros_like(curves)
    # Measured from each curve's start, a flat curve has no rounding error to magnify.
    rises = curves[:, first] - curves[:, :1]
    return np.asarray(np.gradient(rises, ascending, axis=1)[:, back])


def _with_slopes(context: Context, selection: Selection) -> Selection:
    columns = context.schema.columns
    numeric = selection.keeping(lambda term: not columns[term[0]].is_categorical)
    if numeric.terms == selection.terms or (selection.is_everything and numeric.terms):
        return numeric
    name = next(columns[j].name for j in selection.features if columns[j].is_categorical)
    raise ValueError(
        f"derivative=True needs numbers or times, but {name!r} is categorical. "
        "Use centered=True for the differences between its levels."
    )


def _curves(
    context: Context, table: Table, grids: Sequence[Grid], form: _Form, scale: Scale
) -> tuple[list[Floats], list[Moments]]:
    """For each grid, the curves on it, and their moments with the missing value's last."""
    sweeps = [form.sweep(grid) for grid in grids]
    individuals = [np.empty((table.n_rows, len(grid), context.engine.n_outputs)) for grid in grids]
    points = sum(len(sweep.points) for sweep in sweeps) or 1
    size = context.engine.block_rows(points)
    buckets = bucket_count(replace(context, data=table), points * context.engine.n_outputs)
    task = partial(_block, sweeps, form, scale, buckets)
    start, moments = 0, None
    for curves, part in context.map(task, size, "ICE", table):
        for individual, each in zip(individuals, curves, strict=True):
            individual[start : start + size] = each[:, : individual.shape[1]]
        start, moments = start + size, part if moments is None else merge(moments, part)
    return individuals, moments or []


def _block(
    sweeps: Sequence[Sweep], form: _Form, scale: Scale, buckets: int, engine: Engine, block: Block
) -> tuple[list[Floats], list[Moments]]:
    found = engine.curves(block.rows, [sweep for sweep in sweeps if len(sweep.points)], scale)
    curves = []
    for sweep in sweeps:
        each = next(found) if len(sweep.points) else np.empty((len(block), 0, engine.n_outputs))
        curves.append(form.applied(each, sweep, engine.schema.columns[sweep.features[0]].is_time))
    clusters = in_buckets(block, buckets).clusters
    return curves, [Moments.of(each, block.weights, clusters) for each in curves]


def _own_heights(
    context: Context, table: Table, grids: Sequence[Grid], form: _Form, scale: Scale
) -> Sequence[Floats | None]:
    """For each grid, `(n, k)`: where each curve is at its row's own value, on the grid or not."""
    if form.derivative:
        return [None] * len(grids)
    own = context.predict(table, scale)
    if not form.centered:
        return [own] * len(grids)
    starts = [replace(grid, numbers=grid.numbers[:1]) for grid in grids]
    curves, _ = _curves(context, table, starts, _Form(False, False), scale)
    return [own - each[:, 0] if each.size else None for each in curves]


def _blank_implausible(context: Context, table: Table, grid: Grid, individual: Floats) -> None:
    from paribus.methods.dependence.support import plausible

    size = max(1, BLOCK_CELLS // max(len(grid), len(context.schema.columns)))
    for block in table.blocks(size) if len(grid) else ():
        row, point = np.nonzero(~plausible(context, block.rows, grid.feature, grid.points))
        individual[block.positions[row], point] = np.nan


def _drawn_rows(context: Context, table: Table) -> DrawnRows:
    """A seeded sample for plots, shuffled so that its first few are a sample too."""
    size = min(MAX_DRAWN_ROWS, max(100, 2**18 // len(context.schema.columns)))
    index = replace(table, origin=None).sample(size, context.seed).positions
    index = context.random("ice lines").permutation(index)
    return DrawnRows(index, table.rows(index), context.schema.columns)
