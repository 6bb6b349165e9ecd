"""Cutting trees into patches: subtrees small enough for a table over all that a row can do.

What a patch's leaves give to a row depends on a few bits alone, which form the row's index: for
each player on the way to the patch, whether the row passes; and for each different test inside,
whether it goes left. A symmetric tree, which has one test per level, is a single patch.
"""

from typing import NamedTuple

import numpy as np

from paribus.data.types import Bools, Floats, Ints
from paribus.engines.tree.compiling import kernel, step
from paribus.engines.tree.shapley.game import ForestGame, Paths, signed
from paribus.engines.tree.simd.lanes import LANES
from paribus.models.trees.forest import Forest

MAX_BITS = 18

_LOOK_UP = 2500.0
"""The work of looking up the rows of a typical job, in table entries made.

It is fixed because a background is counted by patch before the job is known.
"""


class Patches(NamedTuple):
    """By patch, in the order of the nodes."""

    tree: Ints
    root: Ints
    end: Ints
    """The node after its last."""
    n_bits: Ints
    n_players: Ints
    """On the way to it and inside."""

    def take(self, which: Ints | Bools | slice) -> "Patches":
        return Patches(*(each[which] for each in self))

    def entries(self) -> Ints:
        return 1 << self.n_bits


class Keys(NamedTuple):
    """What the bits of some patches' indices mean."""

    sources: Ints
    """By patch and bit: first the last edge of each player on the way, then the tests inside."""
    players: Ints
    """By patch: its players, starting with those on the way, in the same order."""
    first: Ints
    """By patch: where its entries start, when those of all patches are laid end to end."""


def cut(game: ForestGame) -> Patches:
    """The cheapest patches of every tree that has splits and no path with too many players."""
    roots, most = game.forest.roots, game.most_players
    end, n_bits, n_players, is_root = np.zeros((4, roots[-1]), np.int32)
    trees = np.flatnonzero((most > 0) & (most <= MAX_BITS))
    cost, scratch = np.zeros(np.diff(roots).max()), np.zeros((2, MAX_BITS + 1), np.int32)
    _cut(game.forest, game.paths, trees, end, n_bits, n_players, is_root, cost, scratch)
    root = np.flatnonzero(is_root)
    tree = np.searchsorted(roots, root, side="right") - 1
    return Patches(tree, root, *(each[root].astype(np.int64) for each in (end, n_bits, n_players)))


def keys_of(game: ForestGame, patches: Patches) -> Keys:
    sources, players = np.zeros((2, len(patches.root), patches.n_bits.max()), np.int32)
    _describe(game.forest, game.paths, patches, sources, players)
    return Keys(sources, players, np.append(0, np.cumsum(patches.entries())))


@step
def position(items: Ints, count: int, item: int) -> int:
    """Of `item` among the first `count` items; `count` if it is not there."""
    i = 0
    while i < count and items[i] != item:
        i += 1
    return i


@step
def find_test(forest: Forest, node: int, tests: Ints, start: int, end: int) -> int:
    """Where `tests[start:end]` has a node that decides as `node` does; `end` if nowhere."""
    size = forest.table_size[node]
    for i in range(start, end):
        other = tests[i]
        if forest.column[other] != forest.column[node]:
            continue
        same = forest.missing_left[other] == forest.missing_left[node]
        same &= forest.table_size[other] == size
        same &= size > 0 or forest.threshold[other] == forest.threshold[node]
        code, own, theirs = 0, forest.table_start[node], forest.table_start[other]
        while same and code < size:
            same = forest.tables[own + code] == forest.tables[theirs + code]
            code += 1
        if same or other == node:
            return i
    return end


@step
def _list_inside(
    forest: Forest, paths: Paths, root: int, end: int, sources: Ints, players: Ints
) -> tuple[int, int]:
    """Append a subtree's different tests and new players, until too many; give both totals."""
    on_way = signed(paths.n_players[root])
    n_bits = n_players = on_way
    for node in range(root, end):
        if n_bits > MAX_BITS:
            break
        if forest.right[node] < 0 or find_test(forest, node, sources, on_way, n_bits) < n_bits:
            continue
        sources[n_bits] = node
        n_bits += 1
        is_new, player = paths.level[paths.earlier[node + 1]] == 0, paths.player[node + 1]
        for i in range(on_way, n_players):
            is_new &= players[i] != player
        if is_new:
            players[n_players] = player
            n_players += 1
    return n_bits, n_players


@kernel
def _cut(
    forest: Forest,
    paths: Paths,
    trees: Ints,
    end: Ints,
    n_bits: Ints,
    n_players: Ints,
    is_root: Ints,
    cost: Floats,
    scratch: Ints,
) -> None:
    for tree in trees:
        first, last = forest.roots[tree], forest.roots[tree + 1]
        for node in range(last - 1, first - 1, -1):
            right = forest.right[node]
            end[node] = node + 1 if right < 0 else end[right]
            stop = signed(end[node])
            bits, players = _list_inside(forest, paths, node, stop, scratch[0], scratch[1])
            n_bits[node], n_players[node] = bits, players
            # Every leaf adds to every entry, and holding an entry costs as much as four leaves.
            making = (1 << bits) * ((end[node] - node + 1) // 2 + 4)
            whole = (players + LANES - 1) // LANES * (making + _LOOK_UP)
            apart = np.inf if right < 0 else cost[node + 1 - first] + cost[right - first]
            is_root[node] = bits <= MAX_BITS and whole <= apart
            cost[node - first] = whole if is_root[node] else apart
        taken = first
        for node in range(first, last):
            if node < taken:
                is_root[node] = False
            elif is_root[node]:
                taken = end[node]


@kernel
def _describe(forest: Forest, paths: Paths, patches: Patches, sources: Ints, players: Ints) -> None:
    for patch in range(len(patches.root)):
        root = patches.root[patch]
        edge, count = root, signed(0)
        while forest.parent[edge] >= 0:
            if position(players[patch], count, paths.player[edge]) == count:
                sources[patch, count], players[patch, count] = edge, paths.player[edge]
                count += 1
            edge = forest.parent[edge]
        _list_inside(forest, paths, root, patches.end[patch], sources[patch], players[patch])
