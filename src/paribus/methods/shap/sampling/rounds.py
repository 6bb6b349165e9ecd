"""Rounds of draws for a block of rows, until each row is precise or out of budget."""

from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from paribus.data.dataset import Block
from paribus.data.keys import content_hashes
from paribus.data.types import Floats
from paribus.engines.contract import Engine
from paribus.methods.shap.game import Explained
from paribus.methods.shap.players import without_rounding_noise
from paribus.methods.shap.sampling.draws import Draws, PairedOrders, RowDraws, differing_players
from paribus.methods.shap.sampling.estimators import Estimator
from paribus.methods.shap.sampling.tree_means import TreeMeans

PRECISION = 0.005
"""A row is done once every standard error is at most this share of its largest value."""
FIRST_ROUND = 128
"""Draws before the first look at the errors: fewer would too often look precise by luck."""

_CELLS_AT_ONCE = 2**16
"""Of the draws in one estimate, which should stay in the cache."""


@dataclass
class Progress:
    """One explained row's draws so far."""

    row: Floats
    prediction: Floats
    tree_means: Floats
    random: np.random.Generator
    budget: int
    draws: Draws | None = None
    values: Floats = field(init=False)
    std_error: Floats = field(init=False)

    @property
    def count(self) -> int:
        return len(self.draws.picks) if self.draws else 0

    @property
    def is_precise(self) -> bool:
        return bool((self.std_error <= PRECISION * np.abs(self.values).max()).all())


@dataclass(frozen=True)
class Rounds:
    paired_orders: PairedOrders
    estimator: Estimator
    budget: int
    max_draws: int
    seed: int
    tree_means: TreeMeans = field(default_factory=TreeMeans)
    first_round: int = FIRST_ROUND

    def __call__(self, engine: Engine, block: Block) -> Explained:
        rows, base = self.sample(engine, block.rows), self.paired_orders.donors.base
        values = without_rounding_noise(np.array([each.values for each in rows]), base)
        std_error = without_rounding_noise(np.array([each.std_error for each in rows]), base)
        return Explained(values, np.array([each.prediction for each in rows]), std_error)

    def sample(self, engine: Engine, rows: Floats) -> list[Progress]:
        predictions = engine.predict(rows, self.paired_orders.scale)
        means = self.tree_means(rows, engine.schema, len(self.paired_orders.groups))
        # Seeded by content, a row gets the same draws in any block, thread or partition.
        keys = content_hashes(engine.schema.all_columns, rows).tolist()
        running = everyone = [
            Progress(
                rows[i],
                predictions[i],
                means[i],
                np.random.default_rng([self.seed, key]),
                self.budget,
            )
            for i, key in enumerate(keys)
        ]
        while running:
            running = [each for each in self._round(engine, running) if not each.is_precise]
        return everyone

    def _round(self, engine: Engine, rows: list[Progress]) -> list[Progress]:
        """Give more draws to the rows that can pay for them, and return those rows."""
        asking = [(each, request) for each in rows if (request := self._buy_draws(each))]
        answers = self.paired_orders(engine, [request for _, request in asking]) if asking else []
        for (each, _), new in zip(asking, answers, strict=True):
            new = new._replace(tree_gains=new.tree_gains - each.tree_means[..., None])
            if each.draws:
                new = Draws._make(
                    np.concatenate(two, -1) for two in zip(each.draws, new, strict=True)
                )
            each.draws = new
        rows = [each for each, _ in asking]
        self.estimate(rows)
        return rows

    def estimate(self, rows: list[Progress]) -> None:
        """Fill in the values and errors. Rows with equally many draws share the work."""
        for count, run in groupby(rows, lambda each: each.count):
            alike = list(run)
            cells = count * len(self.paired_orders.groups) * len(rows[0].prediction)
            size = max(1, _CELLS_AT_ONCE // cells)
            for start in range(0, len(alike), size):
                self._estimate_alike(alike[start : start + size])

    def _estimate_alike(self, rows: list[Progress]) -> None:
        by_field = zip(*(each.draws or () for each in rows), strict=True)
        draws = Draws._make(np.stack(arrays, axis=-2) for arrays in by_field)
        totals = np.array([each.prediction for each in rows]) - self.paired_orders.donors.base
        values, std_error = self.estimator(draws, totals.T)
        for i, each in enumerate(rows):
            each.values, each.std_error = values[..., i], std_error[..., i]

    def _buy_draws(self, progress: Progress) -> RowDraws | None:
        """Background rows that double the draws, or as many as the budget still pays for."""
        made, step = progress.count, self.estimator.step
        wanted = min(made or max(2, -(-self.first_round // step)) * step, self.max_draws - made)
        if not (wanted and progress.budget):
            return None
        picks = self.estimator.picks(progress.random, wanted)
        others = self.paired_orders.donors.rows.take(picks, axis=0)
        differing = differing_players(progress.row, others, self.paired_orders.groups)
        costs = self.paired_orders.costs(differing)
        count = int((np.cumsum(costs) <= progress.budget).sum()) // step * step
        progress.budget = progress.budget - int(costs.sum()) if count == wanted else 0
        row, prediction, random = progress.row, progress.prediction, progress.random
        return (
            RowDraws(row, prediction, picks[:count], differing[:count], random) if count else None
        )
