"""A forest seen as a game: who plays at each node, and where the players' sums are kept.

A leaf asks one thing of each player on its path: that a row passes all of that player's splits.
An edge is named by the node that it leads to.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from paribus.data.types import Floats, Ints
from paribus.engines.tree.compiling import kernel, step
from paribus.engines.tree.pieces import runs
from paribus.engines.tree.simd.bits import WORD
from paribus.engines.tree.simd.lanes import LANES, aligned_zeros
from paribus.models.trees.forest import Forest

_PIECE_NODES = 2**15
"""The fewest nodes that are worth handing to another thread."""

Count = TypeVar("Count", int, Ints)

# Casts for kernels. Unsigned indices spare numba its check for negative ones.
signed = cast(Callable[[Any], int], np.int64)
unsigned = cast(Callable[[Any], int], np.uint32)


class Paths(NamedTuple):
    """By node, what the way down to it is like."""

    player: Ints
    """Whose split leads to the node; -1 at a root."""
    earlier: Ints
    """That player's previous edge on the path, or else the root."""
    level: Ints
    n_players: Ints
    """How many different players the path has."""
    cover: Floats
    """The product of the shares of that player's edges, down to this one."""


@dataclass(frozen=True, eq=False)
class ForestGame:
    forest: Forest
    """With columns numbered by `columns`, and each tree's leaves centred on zero.

    Its base is therefore the mean prediction under the training covers.
    """
    paths: Paths
    columns: Ints
    """The encoded columns that some node tests."""
    players: Ints
    """The groups that some node tests. Kernels number players by their position here."""
    n_groups: int

    @classmethod
    def of(cls, forest: Forest, group_of_column: Ints, n_groups: int) -> "ForestGame":
        inner, n_nodes = forest.right >= 0, len(forest.right)
        columns = np.flatnonzero(np.bincount(forest.column[inner]))
        players, player_of_column = np.unique(group_of_column[columns], return_inverse=True)
        position = np.full(len(group_of_column) + 1, -1, np.int32)
        position[columns] = np.arange(len(columns))
        column = position[forest.column]
        player = np.append(player_of_column, -1).astype(np.int32)[column[forest.parent]]
        player[forest.roots[:-1]] = -1
        earlier, level, n_players = np.zeros((3, n_nodes), np.uint32)
        paths, reach = Paths(player, earlier, level, n_players, np.ones(n_nodes)), np.ones(n_nodes)
        _trace(forest.parent, forest.share, paths, reach)

        # A constant changes no Shapley value, but a large one would swallow their digits.
        means = np.add.reduceat(reach[:, None] * forest.value, forest.roots[:-1])
        value = forest.value - np.repeat(means, np.diff(forest.roots), axis=0)
        mean = forest.base.copy()
        np.add.at(mean, forest.output[:, None] + np.arange(means.shape[1]), means)
        centred = forest._replace(column=column, value=value, base=mean)
        return cls(centred, paths, columns, players, n_groups)

    @property
    def n_outputs(self) -> int:
        return len(self.forest.base)

    @property
    def width(self) -> int:
        return int(self.forest.value.shape[1])

    @cached_property
    def most_players(self) -> Ints:
        """By tree: the most players on one path."""
        return np.maximum.reduceat(self.paths.n_players, self.forest.roots[:-1]).astype(np.int64)

    @cached_property
    def spread(self) -> Floats:
        """By tree: the root mean square of its leaves."""
        forest = self.forest
        squares = np.einsum("nw,nw->n", forest.value, forest.value) * (forest.right < 0)
        leaves = (np.diff(forest.roots) + 1) / 2
        return np.asarray(np.sqrt(np.add.reduceat(squares, forest.roots[:-1]) / leaves))

    @cached_property
    def beta(self) -> Floats:
        """`beta[a, b] = a! b! / (a + b + 1)!`, of which all Shapley weights are made.

        Where a leaf is reached only with a players present and b absent, a present one gains
        `beta[a - 1, b]` of its value and an absent one loses `beta[a, b - 1]`. A pair gains
        `beta[a - 2, b]`, `-beta[a - 1, b - 1]` or `beta[a, b - 2]`. Indices -1 and -2 give zero.
        """
        size = int(self.most_players.max()) + 1
        beta, b = np.zeros((size + 2, size + 2)), np.arange(size)
        beta[0, :size] = 1 / (b + 1)
        for a in range(1, size):
            beta[a, :size] = beta[a - 1, :size] * a / (a + b + 1)
        return beta

    def tested(self, encoded: Floats) -> Floats:
        """Encoded rows as kernels take them."""
        columns: Floats = aligned_zeros(len(self.columns), -(-len(encoded) // WORD) * WORD)
        columns[:, : len(encoded)] = encoded.T[self.columns]
        return columns

    def new_sums(self, n_rows: int, pairs: bool) -> Floats:
        """Zeros by cell and output (see `cell`), then by row. The last line takes unused lanes."""
        n_lines = n_cells(len(self.players), pairs) * self.n_outputs + 1
        # An odd number of cache lines in each, or they would all compete for the same cache sets.
        return aligned_zeros(n_lines, (-(-n_rows // LANES) | 1) * LANES)

    def pieces(self, trees: Ints, pairs: bool) -> list[Ints]:
        """`trees` in pieces, each large enough to be worth sums of its own."""
        least = max(_PIECE_NODES, 64 * n_cells(len(self.players), pairs) * self.n_outputs)
        return [trees[run] for run in runs(np.diff(self.forest.roots)[trees], least)]

    def values(self, sums: Floats, n_rows: int, pairs: bool) -> Floats:
        """Filled sums as `(n, g, k)`, or `(n, g, g, k)` for pairs."""
        cells = sums[:-1, :n_rows].T.reshape(
            n_rows, len(sums[1:]) // self.n_outputs, self.n_outputs
        )
        if not pairs:
            values = np.zeros((n_rows, self.n_groups, self.n_outputs))
            values[:, self.players] = cells
            return values
        first, second = (self.players[each] for each in np.tril_indices(len(self.players)))
        matrix = np.zeros((n_rows, self.n_groups, self.n_groups, self.n_outputs))
        matrix[:, first, second] = matrix[:, second, first] = cells / 2
        matrix[:, self.players, self.players] = 0
        rest = np.einsum("nijk->nik", matrix)[:, self.players]
        matrix[:, self.players, self.players] = cells[:, first == second] - rest
        return matrix


def n_cells(n_players: Count, pairs: bool) -> Count:
    return n_players * (n_players + 1) // 2 if pairs else n_players


@step
def cell(first: int, second: int, pairs: bool) -> int:
    """Where a pair's interaction is summed. A player paired with itself is its Shapley value."""
    high, low = max(first, second), min(first, second)
    return high * (high + 1) // 2 + low if pairs else high


@kernel
def _trace(parent: Ints, share: Floats, paths: Paths, reach: Floats) -> None:
    """Fill in `paths` from its players, and `reach`: each node's part of the training data."""
    for node in range(len(parent)):
        above = parent[node]
        if above < 0:
            continue
        edge = above
        while parent[edge] >= 0 and paths.player[edge] != paths.player[node]:
            edge = parent[edge]
        paths.earlier[node] = edge
        paths.level[node] = paths.level[above] + 1
        paths.n_players[node] = paths.n_players[above] + (parent[edge] < 0)
        paths.cover[node] = paths.cover[edge] * share[node]
        reach[node] = reach[above] * share[node]
