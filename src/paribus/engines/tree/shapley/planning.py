"""Choosing for each tree, by estimated work, between tables and a walk of the tree itself."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from paribus.data.dataset import BLOCK_CELLS
from paribus.data.types import Array, Bools, Floats, Ints
from paribus.engines.tree.shapley.background import CHUNK_ROWS
from paribus.engines.tree.shapley.dealing import SAMPLES, sample_size
from paribus.engines.tree.shapley.game import ForestGame, n_cells
from paribus.engines.tree.shapley.joint_walk import MAX_PLAYERS
from paribus.engines.tree.shapley.patches import MAX_BITS, Patches, cut
from paribus.engines.tree.shapley.quadrature import n_points
from paribus.engines.tree.shapley.tables import n_strips
from paribus.engines.tree.shapley.walk import walk_steps
from paribus.engines.tree.simd.bits import WORD
from paribus.engines.tree.simd.lanes import LANES

# Limits on memory. A table entry takes 64 bytes; a count takes 8.
KEPT_ENTRIES = 3_000_000
PATCH_ENTRIES = 1_000_000
BATCH_ENTRIES = 200_000
SUMMARY_COUNTS = 3_000_000
SOLVER_COUNTS = 10_000_000
SERVED_ENTRIES = 12_000_000

BLOCK_ROWS = 1024
REMAKING_BLOCK_ROWS = 32_768
"""Where tables are made anew for each block, many rows must share the cost."""

# Nanoseconds on a recent core. A wrong guess costs time, never accuracy.
_NEW_ENTRY, _LEAF_ENTRY, _LEAF_SET = 20.0, 1.2, 0.7
_INDEX, _LOOK_UP, _FAR_LOOK_UP, _COUNT = 0.8, 2.2, 5.0, 1.6
_EDGE, _EDGE_ROW, _POINT_ROW, _PAIR_POINT_ROW = 70.0, 0.5, 0.35, 0.13
_FORK, _MOVE, _ROUTE, _CELL = 42.0, 1.0, 3.0, 3.0
_JOINT_NODE, _JOINT_MOVE = 45.0, 3.2

_LATER_ROWS = 3000
"""A solver is reused, so tables of the training covers are made as if these rows were to follow."""

_NEAR_BITS = 12
"""Larger tables fall out of the processor's caches."""


class TreeRoutes(NamedTuple):
    """Every tree with splits is in one of the first three masks."""

    kept: Bools
    """Tables made once."""
    remade: Bools
    """Tables that do not fit in memory together, made a few at a time for each block of rows."""
    walked: Bools
    is_joint: Bools
    """Whether many rows walk a tree together, and not each by itself."""
    block_rows: int
    seconds: float


@dataclass(frozen=True, eq=False)
class Planner:
    game: ForestGame
    counts_all: bool = False
    """Whether to count every tree and keep all tables, if they fit. It then serves no pairs."""

    @cached_property
    def patches(self) -> Patches:
        return cut(self.game)

    @cached_property
    def counted(self) -> Bools:
        """The trees for which a summary holds counts, so that they need no background rows."""
        if self.counts_all:
            entries = self._by_tree(self._table_entries(self.patches, pairs=False))
            return _first_that_fit(
                self._can_tabulate(pairs=False), entries, entries, SERVED_ENTRIES
            )
        entries = self._by_tree(self.patches.entries())
        return _first_that_fit(self._can_tabulate(pairs=True), entries, entries, SUMMARY_COUNTS)

    @cached_property
    def counted_later(self) -> Bools:
        """Further trees whose counts a solver may hold, so as not to count for every block."""
        entries = self._by_tree(self.patches.entries())
        others = self._can_tabulate(pairs=False) & ~self.counted
        return _first_that_fit(others, entries, entries, SOLVER_COUNTS)

    @property
    def needs_rows(self) -> bool:
        return bool((self._has_splits & ~self.counted).any())

    def patches_of(self, trees: Bools) -> Patches:
        return self.patches.take(trees[self.patches.tree])

    def batches(self, trees: Bools, pairs: bool) -> list[Patches]:
        """The trees' patches, in runs whose tables are small."""
        if not trees.any():
            return []
        patches = self.patches_of(trees)
        batch = np.cumsum(self._table_entries(patches, pairs)) // BATCH_ENTRIES
        edges = [*np.flatnonzero(np.diff(batch, prepend=-1)), len(batch)]
        return [patches.take(slice(start, end)) for start, end in pairwise(edges)]

    def plan(self, n_rows: int, n_background: int | None, pairs: bool) -> TreeRoutes:
        game = self.game
        cells = n_cells(game.n_groups, pairs) * game.n_outputs * (1 + pairs) + len(game.columns)
        most_rows = max(1, BLOCK_CELLS // cells)
        remaking_rows = min(most_rows, REMAKING_BLOCK_ROWS)
        fixed, block_rows = _CELL * n_rows * cells, min(most_rows, BLOCK_ROWS)
        if n_background is None and self._tables_never_pay(n_rows, pairs):
            none, work = np.zeros_like(self._has_splits), self._quadrature_work(n_rows, pairs).sum()
            return TreeRoutes(none, none, self._has_splits, none, block_rows, 1e-9 * (fixed + work))
        is_joint = np.zeros_like(self._has_splits)
        possible, (making, looking) = self._can_tabulate(pairs), self._table_work(pairs)
        if n_background is None:
            walking, remaking = self._quadrature_work(n_rows, pairs), np.full(len(making), np.inf)
            later = self._quadrature_work(_LATER_ROWS, pairs) - _LATER_ROWS * looking
        else:
            counting = n_background * (_INDEX + _COUNT) * self._by_tree(1)
            apart, jointly = self._walk_work(n_rows, n_background, pairs)
            walking = np.minimum(apart, jointly)
            is_joint = jointly < apart
            later = np.zeros(len(apart))
            n_blocks, once = -(-max(n_rows, 1) // remaking_rows), counting * self.counted_later
            making = making + counting * ~self.counted
            remaking = making + (making - once) * (n_blocks - 1) + n_rows * looking
            fixed += counting[self.counted].sum() + n_background * _ROUTE * game.forest.depth.sum()
        keeping = making + n_rows * looking
        entries = self._by_tree(self._table_entries(self.patches, pairs))
        saving = np.minimum(walking, remaking) + later - keeping
        rank = -saving / np.maximum(entries, 1)
        room = SERVED_ENTRIES if self.counts_all else KEPT_ENTRIES
        kept = _first_that_fit(possible & (saving >= 0), rank, entries, room)
        remade = possible & ~kept & (remaking < walking)
        walked = self._has_splits & ~kept & ~remade
        work = fixed + np.select([kept, remade, walked], [keeping, remaking, walking]).sum()
        block_rows = remaking_rows if remade.any() else block_rows
        return TreeRoutes(kept, remade, walked, is_joint, block_rows, 1e-9 * work)

    def sampling_seconds(self, n_rows: int, n_background: int, per_tree: int) -> float:
        """Infinite where exact values take time in proportion to rows plus background rows."""
        if not self.needs_rows:
            return np.inf
        n_trees = len(self.counted)
        size, n_deals = sample_size(n_trees, per_tree)
        forks, moves = walk_steps(self.game, size)
        words = min(2 * n_rows, SAMPLES * size / WORD * -(-n_rows // BLOCK_ROWS))
        jointly = self._joint_work(2 * n_rows * moves, words)
        work = np.where(np.isinf(jointly), 2 * n_rows * forks * _FORK, jointly).mean() * n_deals
        return float(1e-9 * (work + n_background * _ROUTE * self.game.forest.depth.sum()))

    @property
    def _has_splits(self) -> Bools:
        return self.game.forest.depth > 0

    def _by_tree(self, by_patch: Array | float) -> Floats:
        tree, n_trees = self.patches.tree, len(self.game.forest.output)
        return np.bincount(tree, np.broadcast_to(by_patch, tree.shape), n_trees).astype(float)

    def _table_entries(self, patches: Patches, pairs: bool) -> Ints:
        return patches.entries() * n_strips(self.game, patches, pairs)

    def _can_tabulate(self, pairs: bool) -> Bools:
        too_large = self._table_entries(self.patches, pairs) > PATCH_ENTRIES
        possible: Bools = (self._by_tree(1) > 0) & (self._by_tree(too_large) == 0)
        return possible

    def _table_work(self, pairs: bool) -> tuple[Floats, Floats]:
        """By tree: to make its tables, and to look up one row."""
        game, patches = self.game, self.patches
        strips, leaves = n_strips(game, patches, pairs), (patches.end - patches.root + 1) // 2
        d = np.minimum(patches.n_players, game.paths.n_players[patches.end - 1])
        solving = _LEAF_SET * (d + 4) * 2.0**d * (strips / game.width + 1)
        filling = patches.entries() * (_NEW_ENTRY * strips + _LEAF_ENTRY * leaves * (strips + 1))
        look_up = np.where(patches.n_bits > _NEAR_BITS, _FAR_LOOK_UP, _LOOK_UP)
        return self._by_tree(leaves * solving + filling), self._by_tree(_INDEX + strips * look_up)

    def _tables_never_pay(self, n_rows: int, pairs: bool) -> bool:
        """Whether every tree of the covers is so deep that it need not even be cut into patches.

        Filling a tree's tables costs at least as much again as solving its leaves.
        """
        forest, d = self.game.forest, np.minimum(self.game.paths.n_players, MAX_BITS)
        sizes = np.arange(MAX_BITS + 1)
        by_size = _LEAF_SET * (sizes + 4) * 2.0**sizes * (-(-sizes // LANES) + 1)
        solving = np.add.reduceat(by_size[d] * (forest.right < 0), forest.roots[:-1])
        return bool((2 * solving > self._quadrature_work(n_rows + _LATER_ROWS, pairs)).all())

    def _quadrature_work(self, n_rows: int, pairs: bool) -> Floats:
        game, roots = self.game, self.game.forest.roots
        edges, points = np.diff(roots) - 1, n_points(game)
        per_row = edges * (_EDGE_ROW + points * _POINT_ROW)
        if pairs:
            partners = np.add.reduceat(game.paths.n_players, roots[:-1], dtype=float) - edges
            per_row += partners * (_EDGE_ROW + points * _PAIR_POINT_ROW)
        work: Floats = game.width * (edges * _EDGE + per_row * max(n_rows, 8))
        return work

    def _walk_work(self, n_rows: int, n_background: int, pairs: bool) -> tuple[Floats, Floats]:
        """Apart and jointly. Infinite for counted trees, whose background rows may be gone."""
        never = np.where(self.counted, np.inf, 0.0)
        if not self.needs_rows:
            return never, never
        n_chunks = max(1, n_background / CHUNK_ROWS)
        forks, moves = walk_steps(self.game, n_background / n_chunks)
        crediting = self.game.width * (self.game.most_players / 2 if pairs else 1)
        apart = n_rows * n_chunks * (forks * _FORK * (3 + crediting) / 4 + moves * _MOVE)
        words = -(-n_background // WORD) * -(-n_rows // BLOCK_ROWS)
        jointly = np.inf if pairs else self._joint_work(n_rows * n_chunks * moves, words)
        return apart + never, jointly + never

    def _joint_work(self, moves: Floats, words: float) -> Floats:
        """For pairs that reach `moves` nodes in all, in walks with so many words of background."""
        game, nodes = self.game, words * np.diff(self.game.forest.roots)
        visited = moves * nodes / (moves + 2 * nodes + 1)
        crediting = -(-game.most_players // (2 * LANES)) * (3 + game.width) / 4
        work = visited * _JOINT_NODE + moves * _JOINT_MOVE * (1 + crediting) / 2
        return np.where(game.most_players <= MAX_PLAYERS, work, np.inf)


def _first_that_fit(wanted: Bools, rank: Floats, size: Floats, room: int) -> Bools:
    """Those wanted, lowest rank first, while their sizes add up to no more than `room`."""
    order = np.argsort(rank, kind="stable")
    fits = np.zeros(len(wanted), np.bool_)
    fits[order] = np.cumsum((size * wanted)[order]) <= room
    return wanted & fits
