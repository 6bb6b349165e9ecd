"""Estimated values with standard errors: rounds of draws, until precise or out of budget."""

from dataclasses import dataclass, field

import numpy as np

from paribus.data.dataset import BLOCK_CELLS, Block, Dataset
from paribus.data.keys import content_hashes
from paribus.data.types import Floats, Ints, Scale
from paribus.engines.contract import Engine
from paribus.methods.shap.background import BackgroundPool, background_pool
from paribus.methods.shap.controls import Controls
from paribus.methods.shap.draws import Drawer, PairedOrders, RowDraws, TreeValues, paired_cost
from paribus.methods.shap.estimators import Estimator, EveryRow, RandomRows
from paribus.methods.shap.game import Explained, Game, Plan
from paribus.methods.shap.players import without_rounding_noise

PRECISION = 0.005
"""A row is done once every standard error is at most this share of its largest value."""
MIN_DRAWS = 4
FIRST_ROUND = 128
"""Draws before the first look at the errors: fewer would too often look precise by luck."""
DEFAULT_EVALS = 2**14
DEFAULT_DRAWS = 16
TREE_DRAWS = 128

_CHEAP_DRAWS = 16
"""Draws that cost less than the most may buy up to this many times more of them."""
_BLOCK_EVALS = 2**18


def sampling_plan(game: Game, background: Dataset, max_evals: int | None) -> Plan:
    g = len(game.groups)
    cost = paired_cost(g)
    least = MIN_DRAWS * cost + 1
    if max_evals is None:
        max_evals = max(DEFAULT_EVALS, DEFAULT_DRAWS * cost + 1)
    elif max_evals < least:
        raise ValueError(
            f"max_evals={max_evals:,} is too few for {g:,} features: values with standard errors "
            f"need at least {least:,}. Raise it, or join features with groups=."
        )
    budget = max_evals - 1  # one prediction is the row's own
    donors = background_pool(game, background)
    estimator: Estimator
    if not donors.pool_variance and 2 * len(donors.rows) <= min(
        budget // cost, _room_for_draws(game)
    ):
        estimator, sampled = EveryRow(donors.shares), "feature orders"
    else:
        estimator, sampled = _random_rows(game, donors), "feature orders and background rows"
    drawer = PairedOrders(donors, game.groups, game.scale)
    return _plan(game, donors, drawer, estimator, budget, f"estimated, by sampling {sampled}")


def tree_sampling_plan(game: Game, background: Dataset, max_evals: int | None) -> Plan:
    """One walk of the trees with a background row counts as one evaluation."""
    if max_evals is not None and max_evals <= MIN_DRAWS:
        raise ValueError(
            f"max_evals={max_evals} is too few: values with standard errors need at least "
            f"{MIN_DRAWS + 1}."
        )
    donors = background_pool(game, background)
    drawer = TreeValues(donors, game.groups, game.scale)
    budget = TREE_DRAWS if max_evals is None else max_evals - 1
    method = "estimated, from the trees and sampled background rows"
    return _plan(game, donors, drawer, _random_rows(game, donors), budget, method)


def _random_rows(game: Game, donors: BackgroundPool) -> RandomRows:
    return game.remembered(
        "controls",
        lambda: RandomRows.of(donors, Controls.of(donors, game.context.schema, game.groups)),
    )


def _room_for_draws(game: Game) -> int:
    """How many draws one block may hold: all of them are kept until it is done."""
    cells = max(len(game.groups) * game.context.engine.n_outputs, len(game.context.schema.columns))
    return max(DEFAULT_DRAWS, BLOCK_CELLS // 4 // cells)


def _plan(
    game: Game,
    donors: BackgroundPool,
    drawer: Drawer,
    estimator: Estimator,
    budget: int,
    method: str,
) -> Plan:
    room = _room_for_draws(game)
    max_draws = min(room, budget, _CHEAP_DRAWS * budget // drawer.max_cost)
    seed = int(game.context.random("shap").integers(2**63))
    sampler = _Sampler(drawer, estimator, donors.base, game.scale, budget, max_draws, seed)
    block_rows = max(1, min(64, _BLOCK_EVALS // budget, room // max_draws))
    return Plan(sampler, block_rows, donors.base, False, method)


@dataclass
class _Progress:
    """One explained row's draws so far."""

    row: Floats
    prediction: Floats
    random: np.random.Generator
    budget: int
    picks: list[Ints] = field(default_factory=list)
    draws: list[Floats] = field(default_factory=list)
    values: Floats = field(init=False)
    std_error: Floats = field(init=False)

    @property
    def is_precise(self) -> bool:
        return bool((self.std_error <= PRECISION * np.abs(self.values).max()).all())


@dataclass(frozen=True)
class _Sampler:
    drawer: Drawer
    estimator: Estimator
    base: Floats
    scale: Scale
    budget: int
    max_draws: int
    seed: int

    def __call__(self, engine: Engine, block: Block) -> Explained:
        predictions = engine.predict(block.rows, self.scale)
        # Seeded by content, a row gets the same draws in any block, thread or partition.
        keys = content_hashes(engine.schema.columns, block.rows).tolist()
        rows = [
            _Progress(row, prediction, np.random.default_rng([self.seed, key]), self.budget)
            for row, prediction, key in zip(block.rows, predictions, keys, strict=True)
        ]
        running = rows
        while running:
            running = [each for each in self._round(engine, running) if not each.is_precise]
        values = without_rounding_noise(np.array([each.values for each in rows]), self.base)
        std_error = without_rounding_noise(np.array([each.std_error for each in rows]), self.base)
        return Explained(values, predictions, std_error)

    def _round(self, engine: Engine, rows: list[_Progress]) -> list[_Progress]:
        """Give more draws to the rows that can pay for them, and return those rows."""
        asking = [(each, picks) for each in rows if len(picks := self._buy_picks(each))]
        requests = [
            RowDraws(each.row, each.prediction, picks, each.random) for each, picks in asking
        ]
        answers = self.drawer(engine, requests) if requests else []
        for (each, picks), draws in zip(asking, answers, strict=True):
            each.picks.append(picks)
            each.draws.append(draws)
            each.values, each.std_error = self.estimator(
                np.concatenate(each.draws), np.concatenate(each.picks), each.prediction - self.base
            )
        return [each for each, _ in asking]

    def _buy_picks(self, progress: _Progress) -> Ints:
        """Background rows that double the draws, or as many as the budget still pays for."""
        made, step = sum(map(len, progress.picks)), self.estimator.step
        wanted = min(made or max(2, -(-FIRST_ROUND // step)) * step, self.max_draws - made)
        picks = self.estimator.picks(progress.random, wanted if progress.budget else 0)
        costs = self.drawer.costs(progress.row, picks)
        count = int((np.cumsum(costs) <= progress.budget).sum()) // step * step
        progress.budget = progress.budget - int(costs.sum()) if count == wanted else 0
        return picks[:count]
