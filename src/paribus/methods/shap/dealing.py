"""Estimated values of trees that are too deep for exact ones: see `Sampler`."""

from dataclasses import dataclass, replace

import numpy as np

from paribus.data.dataset import BLOCK_CELLS, Block
from paribus.data.moments import widening
from paribus.data.types import Floats, Scale
from paribus.engines.contract import Engine, ExactShapley, weighted
from paribus.engines.contract.abilities import Sampler
from paribus.engines.threads import thread_pool
from paribus.methods.shap.background import background_pool
from paribus.methods.shap.game import Explained, Game, Plan
from paribus.methods.shap.players import portions_of, without_rounding_noise

TREE_DRAWS = 32
"""The fewest background rows for each tree, by default."""
ERROR = 0.027
"""What the default aims at: the root mean square error, over that of the values."""

_MOST_DRAWS = 64 * TREE_DRAWS
_FEWEST_DRAWS = 4
_EXACT_FACTOR = 4
"""Exact values may take this many times as long as the estimate."""
_TRIAL_ROWS = 48
_BLOCK_ROWS = 512
_HELD_DRAWS = 64
"""About so many arrays of a row's values are in memory at once."""


@dataclass(frozen=True)
class _DealtTrees:
    sampler: Sampler
    per_tree: int
    scale: Scale
    base: Floats
    pool_variance: float
    weights: Floats
    """The errors are those of `values @ weights`: this member's part in the whole model."""

    def __call__(self, engine: Engine, block: Block) -> Explained:
        rows = block.rows
        predictions = engine.predict(rows, self.scale)
        one, other = self.sampler(rows, engine.schema, self.per_tree).swapaxes(0, 1)
        # By row, batch, player and output. Each batch's deviation has the variance of its mean.
        values, deviations = (one + other).sum(axis=1) / 2, (one - other) / 2
        # The values add up from a sampled mean, so the noisiest ones make up the difference.
        noise = np.einsum("nbgk,nbgk->gn", deviations, deviations)
        portions = portions_of(np.where(noise.any(axis=0), noise, np.abs(values).sum(axis=2).T))
        portions = portions.T[:, :, None]
        values += portions * (predictions - self.base - values.sum(axis=1))[:, None]
        deviations -= portions[:, None] * deviations.sum(axis=2, keepdims=True)
        variance = np.square(weighted(deviations, self.weights)).sum(axis=1)
        # A pool that is a sample itself adds the variance of a mean over its rows.
        variance *= 1 + self.pool_variance * self.per_tree * self.sampler.n_trees
        std_error = np.sqrt(variance) * widening(deviations.shape[1] + 1)
        return Explained(without_rounding_noise(values, self.base), predictions, std_error)


def dealt_plan(
    game: Game, trees: ExactShapley, weights: Floats, n_rows: int, max_evals: int | None, place: int
) -> Plan | None:
    """For the member of a sum at `place`; None if exact values cost little more."""
    if max_evals is not None and max_evals <= _FEWEST_DRAWS:
        raise ValueError(
            f"max_evals={max_evals} is too few: values with standard errors need at least "
            f"{_FEWEST_DRAWS + 1}."
        )
    assert game.background is not None
    groups, size = game.groups, game.background.n_rows
    exact = trees.seconds(groups, n_rows, size, False)

    def pays(per_tree: int) -> bool:
        return exact > _EXACT_FACTOR * trees.sampling_seconds(groups, n_rows, size, per_tree)

    if not pays(max_evals or TREE_DRAWS):
        return None
    task = game.remembered("dealt", lambda: _task(game, trees, weights, place))
    if max_evals is None:
        per_tree = game.remembered("draws per tree", lambda: _enough_draws(game, task))
    else:
        per_tree = max_evals - 1  # less the row's own prediction
    if not pays(per_tree):
        return None
    cells = _HELD_DRAWS * len(groups) * game.context.engine.n_outputs
    return Plan(
        replace(task, per_tree=per_tree),
        max(1, min(_BLOCK_ROWS, BLOCK_CELLS // cells)),
        task.base,
        exact=False,
        method="estimated, from the trees and sampled background rows",
        seconds=trees.sampling_seconds(groups, n_rows, 0, per_tree) / n_rows,
    )


def _task(game: Game, trees: ExactShapley, weights: Floats, place: int) -> _DealtTrees:
    assert game.background is not None
    context, pool = game.context, background_pool(game, game.background)
    order = np.argsort(pool.predictions[:, pool.predictions.std(axis=0).argmax()], kind="stable")
    seed = int(context.random("shap deals", place).integers(2**63))
    rows = pool.rows[order, : context.schema.width]
    sampler = trees.sampler(game.groups, rows, pool.shares[order], seed)
    return _DealtTrees(sampler, TREE_DRAWS, game.scale, pool.base, pool.pool_variance, weights)


def _enough_draws(game: Game, task: _DealtTrees) -> int:
    """From a trial on background rows, so that it is the same whichever rows are explained."""
    assert game.background is not None
    context, pool = game.context, background_pool(game, game.background)
    # Rows with unusual predictions have most of the values' size, so more of them are tried.
    boost = np.square(pool.predictions - pool.base).sum(axis=1)
    boost += pool.shares @ boost or 1.0
    chances = pool.shares * boost / (pool.shares @ boost)
    picks = context.random("shap trial").choice(len(chances), _TRIAL_ROWS, p=chances)
    rows = pool.rows[picks, : context.schema.width]
    with thread_pool(context.runner.n_threads):
        values, _, std_error = task(context.engine, Block(rows, np.ones(len(rows)), None, picks))
    assert std_error is not None
    size, noise = (
        np.square(each).sum(axis=(1, 2)) @ (1 / boost[picks])
        for each in (weighted(values, task.weights), std_error)
    )
    needed = TREE_DRAWS * noise / (ERROR**2 * size) if size else 0
    return int(np.clip(16 * np.ceil(needed / 16), TREE_DRAWS, _MOST_DRAWS))
