"""The background as rows in memory, for the routes that mix them with the explained rows."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from paribus.data.dataset import BLOCK_CELLS, Block, Dataset, Table
from paribus.data.moments import Moments
from paribus.data.types import Floats, Ints, Scale
from paribus.engines.contract import Engine
from paribus.methods.shap.game import Game

MAX_DONORS = 2**16


@dataclass(frozen=True)
class Distinct:
    """The distinct rows of a background, in an order that depends only on their content."""

    source: Table
    index: Ints
    shares: Floats
    pool_variance: float
    """The variance of a mean over these rows, per unit of variance between rows.

    Zero where they are the whole background.
    """

    def table(self) -> Table:
        return Table(self.source.schema, self.source.numbers[self.index], self.shares)


@dataclass(frozen=True)
class BackgroundPool:
    """The rows that a sampler draws from, with all that is known of them beforehand."""

    rows: Floats
    shares: Floats
    predictions: Floats
    base: Floats
    """The mean prediction over the whole background, even where these rows are only a part."""
    pool_variance: float


def distinct_rows(game: Game, background: Dataset) -> Distinct:
    """All of a background that is in memory, else a sample of it."""

    def make() -> Distinct:
        if isinstance(background, Table):
            return _merged(background, 0.0)
        size = _pool_size(game)
        sample = background.sample(size, game.context.seed)
        is_whole = sample.n_rows < size or sample.n_rows == background.n_rows
        shares = sample.weights / sample.weights.sum()
        return _merged(sample, 0.0 if is_whole else float(shares @ shares))

    return game.remembered("distinct rows", make)


def background_pool(game: Game, background: Dataset) -> BackgroundPool:
    return game.remembered("pool", lambda: _pool(game, background))


def _pool(game: Game, background: Dataset) -> BackgroundPool:
    context, distinct = game.context, distinct_rows(game, background)
    size = _pool_size(game)
    if len(distinct.index) > size:
        counts = context.random("shap pool").multinomial(size, distinct.shares)
        index, shares = distinct.index[counts > 0], counts[counts > 0] / size
        distinct = Distinct(distinct.source, index, shares, distinct.pool_variance + 1 / size)
    table, pool_variance = distinct.table(), distinct.pool_variance
    parts = context.map(
        partial(_predict, game.scale), context.engine.block_rows(1), "predict", table
    )
    predictions = np.concatenate(list(parts))
    if pool_variance:
        base = mean_prediction(game, background)
    else:
        base = Moments.of(predictions, table.weights).mean
    return BackgroundPool(
        np.ascontiguousarray(table.rows()), table.weights, predictions, base, pool_variance
    )


def mean_prediction(game: Game, background: Dataset) -> Floats:
    context, task = game.context, partial(_prediction_moments, game.scale)
    return context.sum(task, context.engine.block_rows(1), "background", background).mean


def _prediction_moments(scale: Scale, engine: Engine, block: Block) -> Moments:
    return Moments.of(_predict(scale, engine, block), block.weights)


def _predict(scale: Scale, engine: Engine, block: Block) -> Floats:
    """The member of a sum takes the rows of the whole, less the columns that these carry."""
    return engine.predict(block.rows[:, : engine.schema.width], scale)


def _pool_size(game: Game) -> int:
    cells = game.context.schema.width * game.context.engine.n_outputs
    return max(256, min(MAX_DONORS, BLOCK_CELLS // cells))


def _merged(table: Table, pool_variance: float) -> Distinct:
    kept = np.flatnonzero(table.weights > 0)
    _, first, slot = np.unique(table.hashes()[kept], return_index=True, return_inverse=True)
    weights = np.bincount(slot, table.weights[kept]).astype(np.float64)
    return Distinct(table, kept[first], weights / weights.sum(), pool_variance)
