"""Draws by paired random orders, for several rows at once, and what they cost."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from paribus.data.types import Bools, Floats, Groups, Ints, Scale
from paribus.engines.contract import Engine, Member
from paribus.methods.shap.background import BackgroundPool
from paribus.methods.shap.players import sum_by_group
from paribus.methods.shap.sampling.walks import Walks, travel


class RowDraws(NamedTuple):
    """Some draws for one explained row."""

    row: Floats
    prediction: Floats
    picks: Ints
    differing: Bools
    random: np.random.Generator


class Draws(NamedTuple):
    picks: Ints
    gains: Floats
    """`(g, k, t)`."""
    tree_gains: Floats
    """`(g, s, t)`: the same draws of the model's sums of trees, if they serve as controls."""


def paired_cost(n_players: int) -> int:
    """The most predictions that one pair of orders takes, and at least one."""
    return max(1, 2 * (n_players - 1))


def differing_players(row: Floats, others: Floats, groups: Groups) -> Bools:
    """`(t, g)`: whether a player's values in the row are not those of another row."""
    differs: Bools = others != row
    missing = np.isnan(row)
    differs[:, missing] = ~np.isnan(others[:, missing])
    return sum_by_group(differs, groups).astype(np.bool_, copy=False)


def _count(differing: Bools) -> Ints:
    """By row. On short rows this is several times quicker than `sum`."""
    return np.asarray(np.einsum("tg->t", differing, dtype=np.int32))


@dataclass(frozen=True)
class PairedOrders:
    """Players join in a random order, then in its reverse; a draw is their mean gains.

    That is exact for interactions of two players. Players whose values are the same in both
    rows gain nothing and cost nothing, so a draw takes 2 (d - 1) predictions if d players differ.
    """

    donors: BackgroundPool
    groups: Groups
    scale: Scale
    controlling: tuple[int, ...] = ()
    """Which of the parts that have a walker serve as controls."""

    @property
    def max_cost(self) -> int:
        return paired_cost(len(self.groups))

    def costs(self, differing: Bools) -> Ints:
        return np.asarray(2 * np.maximum(_count(differing) - 1, 0))

    def __call__(self, engine: Engine, requests: Sequence[RowDraws]) -> list[Draws]:
        counts = [len(each.picks) for each in requests]
        picks = np.concatenate([each.picks for each in requests])
        differing = np.concatenate([each.differing for each in requests])
        keys = np.concatenate([each.random.random(each.differing.shape) for each in requests])
        donor, used = pd.factorize(picks)
        walks = Walks(
            rows=np.array([each.row for each in requests]),
            donors=self.donors.rows[used],
            pairs=np.column_stack([np.repeat(np.arange(len(requests)), counts), donor]),
            groups=self.groups,
            orders=(keys - differing).argsort(axis=1),
            lengths=_count(differing),
        )
        ends = np.array([each.prediction for each in requests]), self.donors.predictions[used]
        along, walked = travel(Member(engine, self.scale), walks, ends)
        gains = walks.gains(along)
        controls = (walks.gains(walked[i]) for i in self.controlling)
        arrays = picks, gains, np.concatenate([gains[:, :0], *controls], axis=1)
        return list(map(Draws, *(np.split(each, np.cumsum(counts)[:-1], -1) for each in arrays)))
