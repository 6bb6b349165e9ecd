"""How far a partial dependence rests on rows that do not occur."""

from dataclasses import replace
from typing import Any

import numpy as np

from paribus.context.context import Context
from paribus.data.arguments.options import GRID_POINTS, PERCENTILES
from paribus.data.dataset import BLOCK_CELLS, Table
from paribus.data.moments import Moments
from paribus.methods.axes.features import OneOrMany, select
from paribus.methods.axes.grids import Grid, make_grids
from paribus.methods.dependence.support import plausible
from paribus.results.effects.extrapolation import Extrapolation

SAMPLE_ROWS = 1_000


def extrapolation(
    context: Context,
    features: Any = None,
    *,
    grid: Any = GRID_POINTS,
    percentiles: tuple[float, float] = PERCENTILES,
) -> OneOrMany:
    """See `Explainer.extrapolation`."""
    selection = select(context, features, no_pairs_in="extrapolation")
    grids, sample = make_grids(context, selection, grid, percentiles), context.sample(SAMPLE_ROWS)
    effects = []
    with context.runner.bar(len(selection.terms), "extrapolation", "features") as advance:
        for (feature,) in selection.terms:
            effects.append(_effect(context, sample, grids[feature]))
            advance(1)
    return selection.pack(effects)


def _effect(context: Context, sample: Table, grid: Grid) -> Extrapolation:
    clusters = None if sample.clusters is None else sample.clusters[:0]
    shares = Moments.of(np.empty((0, len(grid), 1)), np.empty(0), clusters)
    for block in sample.blocks(max(1, BLOCK_CELLS // len(grid))) if len(grid) else ():
        outside = ~plausible(context, block.rows, grid.feature, grid.points)
        shares += Moments.of(outside[..., None].astype(np.float64), block.weights, block.clusters)
    return Extrapolation(
        **grid.fields(replace(shares, centre=shares.centre.clip(0, 1))),
        scale="response",
        units="share of rows",
        engine=context.engine.name,
        n_rows=sample.n_rows,
        outputs=("outside the data",),
    )
