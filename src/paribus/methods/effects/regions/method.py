"""The regions method: from its arguments to its result."""

from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from paribus.context.context import Context, refuse_large_result
from paribus.data.arguments.checks import one_of, position_of, whole_number
from paribus.data.arguments.messages import Argument, Message
from paribus.data.arguments.options import PERCENTILES
from paribus.data.dataset import Block, Table
from paribus.data.histogram import Histogram
from paribus.data.moments import Moments
from paribus.data.precision import is_single, relative_rounding
from paribus.data.types import Floats, Scale
from paribus.engines.contract import Engine, Sweep
from paribus.methods.axes.features import select
from paribus.methods.axes.grids import Grid, make_grids, nearest_counts
from paribus.methods.axes.rows import require_weight
from paribus.methods.effects.regions.growing import Grower
from paribus.methods.effects.regions.rules import leaves
from paribus.results.base import Provenance
from paribus.results.effects.partial_dependence import PartialDependence
from paribus.results.effects.regions import Regions
from paribus.results.labels import RowLabels

MAX_DEPTH = 6
_DASK_ROWS = 20_000


def regions(
    context: Context,
    feature: Any,
    *,
    max_depth: int = 2,
    min_share: float = 0.05,
    grid: Any = 20,
    rows: Any = None,
    output: Any = None,
    scale: str = "auto",
) -> Regions:
    """See `Explainer.regions`."""
    _check_sizes(max_depth, min_share)
    if one_of("scale", scale, ("auto", "response", "raw")) == "auto":
        scale = "raw" if context.predictor.link else "response"
    on_scale, selection = context.scale(scale), select(context, feature, no_pairs_in="regions")
    if not selection.is_single:
        raise TypeError(f"regions takes one feature at a time, not {feature!r:.60}.")
    (points,) = make_grids(context, selection, grid, PERCENTILES).values()
    if not len(points):
        raise ValueError(f"Feature {points.column.name!r} has no values, so it has no curves.")
    if rows is None and not isinstance(context.data, Table):
        rows = _DASK_ROWS
    table = context.rows(rows, "regions() of rows by position")
    require_weight(table)
    provenance = context.provenance(on_scale, table.n_rows)
    curves = _curves(context, table, points, on_scale)
    if output is not None:
        k = position_of(output, provenance["outputs"], "output")
        curves, provenance["outputs"] = curves[..., [k]], provenance["outputs"][k : k + 1]

    on_grid = curves[:, : len(points)]
    centred = (on_grid - on_grid.mean(axis=1, keepdims=True)).reshape(table.n_rows, -1)
    grower = Grower(table, points.feature, centred, _noise(on_grid), min_share, context.seed)
    tree, explained = grower.tree(max_depth)
    found = list(leaves(tree, table, np.arange(table.n_rows)))
    masks = np.zeros((len(found), table.n_rows), np.bool_)
    for mask, leaf in zip(masks, found, strict=True):
        mask[leaf.rows] = True
    used = dict.fromkeys(j for leaf in found for j in leaf.features)
    return Regions(
        feature=points.column.name,
        rules=tuple(leaf.rule for leaf in found),
        split_features=tuple(context.schema.names[j] for j in used),
        masks=masks,
        rows=table.positions,
        shares=masks @ table.weights / table.weights.sum(),
        effects=tuple(
            _effect(points, table.take(e.rows), curves[e.rows], provenance) for e in found
        ),
        explained=explained,
        disagreement=_disagreement(centred, table.weights),
        _histogram=points.histogram,
        _labels=RowLabels.of(table),
        **provenance,
    )


def _check_sizes(max_depth: Any, min_share: Any) -> None:
    if whole_number("max_depth", max_depth) > MAX_DEPTH:
        raise ValueError(
            Message(Argument("max_depth"), f" is at most {MAX_DEPTH}, not {max_depth}.")
        )
    if not isinstance(min_share, Real) or not 0 <= float(min_share) <= 0.5:
        problem = f" must be a share of the rows from 0 to 0.5, such as 0.05, not {min_share!r}."
        raise ValueError(Message(Argument("min_share"), problem))


def _curves(context: Context, table: Table, grid: Grid, scale: Scale) -> Floats:
    """`(n, G, k)`, with one more point for a missing value if the feature has any."""
    sweep = Sweep((grid.feature,), grid.points_and_missing[:, None])
    cells = 4 * table.n_rows * len(sweep.points) * context.engine.n_outputs
    remedy = Message("Pass ", Argument("rows", 20_000), " for a sample.")
    refuse_large_result(cells, f"The curves of {table.n_rows:,} rows", remedy)
    task, size = partial(_block, sweep, scale), context.engine.block_rows(len(sweep.points))
    return np.concatenate(list(context.map(task, size, "regions", table)))


def _block(sweep: Sweep, scale: Scale, engine: Engine, block: Block) -> Floats:
    return next(iter(engine.curves(block.rows, [sweep], scale)))


def _noise(curves: Floats) -> float:
    """How far the centred curves of a model without interactions can differ."""
    low, high = curves.min(), curves.max()
    rounding = relative_rounding(is_single(curves[:100])) * max(-low, high)
    return float(max(rounding, 1e-6 * (high - low)))


def _disagreement(centred: Floats, weights: Floats) -> float:
    moments = Moments.of(centred, weights)
    between_rows = (moments.spread**2).sum()
    return float(between_rows / (between_rows + (moments.mean**2).sum() or 1))


def _effect(grid: Grid, table: Table, curves: Floats, provenance: Provenance) -> PartialDependence:
    """On the grid of all rows, over the data of this region."""
    distribution = table.distribution(grid.feature)
    histogram = Histogram.of(grid.column, distribution)
    counts = nearest_counts(histogram, distribution.finite(), grid.numbers)
    moments = Moments.of(curves, table.weights, table.clusters)
    fields = replace(grid, counts=counts, histogram=histogram).fields(moments)
    return PartialDependence(**fields, **(provenance | {"n_rows": table.n_rows}))
