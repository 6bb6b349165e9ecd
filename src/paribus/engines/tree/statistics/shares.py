"""CatBoost's own SHAP values, by training covers, where statistics combine columns.

Covers say nothing of a combination with only some of its columns known. So CatBoost makes each set
of categorical columns that some statistic reads one player, and shares that player's value equally
among them. The numeric and one-hot parts of a combination get no share.
"""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NoReturn

import numpy as np

from paribus.data.table.schema import Schema
from paribus.data.types import Floats, Groups, Ints
from paribus.engines.contract import Solver, group_of_feature
from paribus.engines.tree.shapley import TreeShapley
from paribus.engines.tree.statistics.columns import with_statistics_encoded
from paribus.models.tree_model import Encoding, TreeModel


@dataclass(frozen=True)
class SharedShapley:
    """Implements `ExactShapley`, for the training covers alone."""

    trees: TreeModel
    schema: Schema

    def seconds(self, groups: Groups, n_rows: int, n_background: int | None, pairs: bool) -> float:
        shapley, players, _ = self._game(groups)
        return shapley.seconds(players, n_rows, None, pairs)

    def solver(self, groups: Groups, summary: Any, n_rows: int, pairs: bool) -> Solver:
        shapley, players, shares = self._game(groups)
        return _SharingSolver(shapley.solver(players, None, n_rows, pairs), shares)

    def _needs_background(self, *_: Any) -> NoReturn:
        raise TypeError("This game has no background.")

    summarise = small_solver = from_counts = sampling_seconds = sampler = _needs_background

    def _game(self, groups: Groups) -> tuple[TreeShapley, Groups, Floats]:
        """The game of sets of groups, its players, and `(players, groups)`: what each passes on."""
        statistics = self.trees.statistics
        assert statistics is not None
        group = group_of_feature(groups, self.schema.width)[self.trees.encoding.owner]
        sets = [frozenset([each]) for each in group.tolist()]
        is_label, counts = np.isnan(statistics.low), np.diff(statistics.statistic_starts)
        for (first, stop), count in zip(pairwise(statistics.part_starts), counts, strict=True):
            labels = statistics.column[first:stop][is_label[first:stop]]
            sets += [frozenset(group[labels].tolist())] * count
        players = {members: place for place, members in enumerate(dict.fromkeys(sets))}
        shares = np.zeros((len(players), len(groups)))
        for members, place in players.items():
            shares[place, list(members)] = 1 / len(members)
        trees = with_statistics_encoded(self.trees)
        by_player = _ByPlayer(trees.encoding, np.array([players[each] for each in sets]))
        shapley = TreeShapley(replace(trees, encoding=by_player), self.schema)
        return shapley, [(place,) for place in range(len(players))], shares


@dataclass(frozen=True, eq=False)
class _ByPlayer:
    """An encoding whose columns belong to players, and not to features."""

    encoding: Encoding
    owner: Ints

    def __call__(self, schema: Schema, rows: Floats) -> Floats:
        return self.encoding(schema, rows)


@dataclass(frozen=True, eq=False)
class _SharingSolver:
    solver: Solver
    shares: Floats

    @property
    def block_rows(self) -> int:
        return self.solver.block_rows

    @property
    def base(self) -> Floats:
        return self.solver.base

    def __call__(self, rows: Floats, schema: Schema) -> tuple[Floats, Floats]:
        values, predictions = self.solver(rows, schema)
        for axis in range(1, values.ndim - 1):  # two of them for pairs
            values = np.moveaxis(np.tensordot(values, self.shares, (axis, 0)), -1, axis)
        return values, predictions
