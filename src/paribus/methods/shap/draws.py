"""Two ways to make draws: paired random orders for any model, and exact values from trees.

Both tell the `costs` of draws to the budget, and give `(t, g, k)` draws for each request.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from paribus.data.dataset import BLOCK_CELLS
from paribus.data.types import Bools, Floats, Groups, Ints, Scale
from paribus.engines.contract import Engine
from paribus.methods.shap.background import BackgroundPool
from paribus.methods.shap.players import sum_by_group


class RowDraws(NamedTuple):
    """Some draws for one explained row."""

    row: Floats
    prediction: Floats
    picks: Ints
    random: np.random.Generator


def paired_cost(n_players: int) -> int:
    """The most predictions that one pair of orders takes, and at least one."""
    return max(1, 2 * (n_players - 1))


@dataclass(frozen=True)
class PairedOrders:
    """Players join in a random order, then in its reverse; a draw is their mean gains.

    That is exact for interactions of two players. Players whose values are the same in both
    rows gain nothing and cost nothing, so a draw takes 2 (d - 1) predictions if d players differ.
    """

    donors: BackgroundPool
    groups: Groups
    scale: Scale

    @property
    def max_cost(self) -> int:
        return paired_cost(len(self.groups))

    def costs(self, row: Floats, picks: Ints) -> Ints:
        return np.asarray(2 * np.maximum(self._differing(row, picks).sum(axis=1) - 1, 0))

    def __call__(self, engine: Engine, requests: Sequence[RowDraws]) -> list[Floats]:
        counts = [len(request.picks) for request in requests]
        owner = np.repeat(np.arange(len(requests)), counts)
        picks = np.concatenate([request.picks for request in requests])
        differing = np.concatenate([self._differing(each.row, each.picks) for each in requests])
        keys = np.concatenate(
            [each.random.random((len(each.picks), len(self.groups))) for each in requests]
        )
        turns = np.where(differing, keys, 2.0).argsort(axis=1).argsort(axis=1).astype(np.int32)
        # chain[d, s] is the prediction once the first s players have joined, less the one with
        # only the others. Its steps are the sums of the gains in the two orders.
        whole = np.array([each.prediction for each in requests])[owner]
        whole -= self.donors.predictions[picks]
        chain = np.repeat(whole[:, None], len(self.groups) + 1, axis=1)
        chain[:, 0] = -whole
        draw, size = np.nonzero(np.arange(1, len(self.groups)) < differing.sum(axis=1)[:, None])
        size += 1
        rows, pairs = np.array([each.row for each in requests]), np.column_stack([owner, picks])
        step = max(1, min(2**14, BLOCK_CELLS // len(self.groups)))
        for start in range(0, len(draw), step):
            d, s = draw[start : start + step], size[start : start + step]
            chain[d, s] = self._contrasts(engine, rows, pairs[d], turns[d] < s[:, None])
        gains = np.take_along_axis(np.diff(chain, axis=1), turns[:, :, None], axis=1) / 2
        gains[~differing] = 0.0
        return np.split(gains, np.cumsum(counts)[:-1])

    def _contrasts(self, engine: Engine, rows: Floats, pairs: Ints, present: Bools) -> Floats:
        """The prediction with each coalition, less the one with its complement."""
        donor, used = pd.factorize(pairs[:, 1])
        pairs = np.tile(np.column_stack([pairs[:, 0], donor]), (2, 1))
        both = np.concatenate([present, ~present])
        mixed = engine.coalitions(
            rows, self.donors.rows[used], pairs, both, self.groups, self.scale
        )
        return mixed[: len(present)] - mixed[len(present) :]

    def _differing(self, row: Floats, picks: Ints) -> Bools:
        """`(t, g)`: whether a player's values in the row are not those of the background row."""
        others = self.donors.rows[picks]
        differs: Bools = others != row
        missing = np.isnan(row)
        differs[:, missing] = ~np.isnan(others[:, missing])
        return sum_by_group(differs, self.groups) > 0


@dataclass(frozen=True)
class TreeValues:
    """A draw is the exact values against one background row, read from the trees."""

    donors: BackgroundPool
    groups: Groups
    scale: Scale
    max_cost: int = 1

    def costs(self, row: Floats, picks: Ints) -> Ints:
        return np.ones_like(picks)

    def __call__(self, engine: Engine, requests: Sequence[RowDraws]) -> list[Floats]:
        trees = engine.shapley(self.scale)
        assert trees is not None
        used, picks = np.unique([each.picks for each in requests], return_inverse=True)
        rows, picks = np.array([each.row for each in requests]), picks.reshape(len(requests), -1)
        return list(trees.against(self.groups, rows, self.donors.rows[used], picks))


Drawer = PairedOrders | TreeValues
