"""Tables of a patch's values for every index that a row can have.

A leaf of value v is worth v g(S) to a coalition S of players whose splits the row passes, and
nothing to any other. Under training covers, g(S) is the product of the covers of the players
outside S. Against a background, it is the weight of the rows that miss only players in S.

So a row that passes the set H gets the sum, over all S within H, of v g(S) times the Shapley
weight of S. One subset-sum transform gives that for every H at once, for eight cells at a time.
"""

from typing import Any, NamedTuple

import numpy as np

from paribus.data.types import Floats, Ints
from paribus.engines.tree.compiling import kernel, step
from paribus.engines.tree.shapley.game import ForestGame, Paths, n_cells, signed
from paribus.engines.tree.shapley.patches import Keys, Patches, find_test, keys_of, position
from paribus.engines.tree.simd.bits import count_ones
from paribus.engines.tree.simd.lanes import LANES, add_to, aligned_zeros, load, store, where
from paribus.models.trees.forest import Forest


class Strips(NamedTuple):
    """A patch's table is cut into strips of eight cells of one output."""

    of_patch: Ints
    """By patch: its first strip. Strips are ordered by cells, then by output."""
    first: Ints
    """By strip: its first entry."""
    lines: Ints
    """By strip and lane: the line of the sums that it adds to."""


class Tables(NamedTuple):
    patches: Patches
    keys: Keys
    strips: Strips
    entries: Floats
    """`(entries, 8)`."""


class _Leaf(NamedTuple):
    """Working memory for one leaf. Its sets of players have one bit for each of `slots`."""

    slots: Ints
    """Its players, as positions among the patch's."""
    cover: Floats
    """By player of the leaf."""
    misses: Ints
    """By bit of the index and its value: the players missed on that account."""
    missed: Ints
    """By index: the players missed."""
    g: Floats
    members: Ints
    """By set: the lanes whose first player is in it, and in the next byte their second."""
    values: Floats
    """By set passed: eight cells."""


def n_strips(game: ForestGame, patches: Patches, pairs: bool) -> Ints:
    """By patch."""
    return -(-n_cells(patches.n_players, pairs) // LANES) * game.width


def tabulate(game: ForestGame, patches: Patches, counts: Floats | None, pairs: bool) -> Tables:
    """The tables for a background's weights by entry, or else for the training covers."""
    keys, slots = keys_of(game, patches), _slots(int(patches.n_players.max()), pairs)
    strips = _strips(game, patches, keys, slots, pairs)
    tables = Tables(patches, keys, strips, aligned_zeros(int(strips.first[-1]), LANES))
    n_bits, sets = int(patches.n_bits.max()), 1 << int(game.most_players[patches.tree].max())
    leaf = _Leaf(
        slots=np.zeros(n_bits, np.int32),
        cover=np.zeros(n_bits),
        misses=np.zeros((n_bits, 2), np.uint32),
        missed=np.zeros(1 << n_bits, np.uint32),
        g=np.zeros(sets),
        members=np.zeros(sets, np.uint32),
        values=aligned_zeros(sets, LANES),
    )
    counts = np.zeros(0) if counts is None else counts
    _fill(game.forest, game.paths, *tables, slots, game.beta, counts, leaf)
    return tables


def _slots(n_players: int, pairs: bool) -> Ints:
    """`(2, chunks, 8)`: the two players of each cell. Unused lanes name a player too many."""
    cells = np.array(np.tril_indices(n_players) if pairs else np.diag_indices(n_players))
    padded = np.pad(cells, [(0, 0), (0, -cells.shape[1] % LANES)], constant_values=n_players)
    return np.ascontiguousarray(padded.reshape(2, -1, LANES))


def _strips(game: ForestGame, patches: Patches, keys: Keys, slots: Ints, pairs: bool) -> Strips:
    counts = n_strips(game, patches, pairs)
    of_patch = np.append(0, np.cumsum(counts))
    patch = np.repeat(np.arange(len(counts)), counts)
    chunk, part = np.divmod(np.arange(len(patch)) - of_patch[patch], game.width)
    used = slots[0, chunk] < patches.n_players[patch, None]
    one, other = keys.players[patch[:, None], slots[:, chunk] * used].astype(np.int64)
    cells = n_cells(np.maximum(one, other), True) + np.minimum(one, other) if pairs else one
    lines = cells * game.n_outputs + (game.forest.output[patches.tree[patch]] + part)[:, None]
    spare = n_cells(len(game.players), pairs) * game.n_outputs
    first = np.append(0, np.cumsum(patches.entries()[patch]))
    return Strips(of_patch, first, np.where(used, lines, spare))


@step
def _read_leaf(
    forest: Forest, paths: Paths, patches: Patches, keys: Keys, patch: int, node: int, leaf: _Leaf
) -> None:
    """Fill in the leaf's players, their covers, and which of them each index misses."""
    root, n_bits, count = patches.root[patch], patches.n_bits[patch], signed(0)
    on_way = signed(paths.n_players[root])
    for bit in range(n_bits):
        leaf.misses[bit, 0] = leaf.misses[bit, 1] = 0
    while forest.parent[node] >= 0:
        slot = position(keys.players[patch], patches.n_players[patch], paths.player[node])
        own, above = position(leaf.slots, count, slot), signed(forest.parent[node])
        if own == count:
            leaf.slots[own], leaf.cover[own] = slot, paths.cover[node]
            count += 1
        if node > root:
            bit = find_test(forest, above, keys.sources[patch], on_way, n_bits)
            leaf.misses[bit, int(node != above + 1)] |= 1 << own
        else:
            leaf.misses[slot, 0] |= 1 << own
        node = above
    leaf.missed[0] = 0
    for bit in range(n_bits):
        clear, is_set, upper = leaf.misses[bit, 0], leaf.misses[bit, 1], leaf.missed[1 << bit :]
        for index in range(1 << bit):
            upper[index] = leaf.missed[index] | is_set
            leaf.missed[index] |= clear


@step
def _g_of_covers(leaf: _Leaf, d: int) -> None:
    leaf.g[0] = 1
    for player in range(d):
        upper, cover = leaf.g[1 << player :], leaf.cover[player]
        for members in range(1 << player):
            upper[members] = leaf.g[members]
            leaf.g[members] *= cover


@step
def _split_on(i: int, bit: int) -> tuple[Any, Any]:
    """The i-th set without `bit`, and that set with it."""
    without = i + (i >> bit << bit)
    return np.uint64(without), np.uint64(without + (1 << bit))


@step
def _g_of_counts(leaf: _Leaf, d: int, counts: Floats) -> None:
    for members in range(1 << d):
        leaf.g[members] = 0
    for index in range(len(counts)):
        leaf.g[leaf.missed[index]] += counts[index]
    for player in range(d):
        for i in range(1 << d >> 1):
            without, within = _split_on(i, player)
            leaf.g[within] += leaf.g[without]


@step
def _solve_leaf(leaf: _Leaf, d: int, one: Ints, other: Ints, beta: Floats) -> None:
    """Fill `leaf.values` for the eight cells whose players are `one` and `other`."""
    leaf.members[0] = single = 0
    for lane in range(LANES):
        single |= (one[lane] == other[lane]) << lane
    for player in range(d):
        lanes, slot, upper = 0, leaf.slots[player], leaf.members[1 << player :]
        for lane in range(LANES):
            lanes |= ((one[lane] == slot) | (other[lane] == slot) << LANES) << lane
        for members in range(1 << player):
            upper[members] = leaf.members[members] | lanes
    on_path = leaf.members[(1 << d) - 1] & leaf.members[(1 << d) - 1] >> LANES
    for members in range(1 << d):
        first, second = leaf.members[members], leaf.members[members] >> LANES
        a = count_ones(members)
        b = d - a
        weight = where(first, beta[a - 1, b], -beta[a, b - 1])
        if on_path & ~single:
            mixed = where(first | second, -beta[a - 1, b - 1], beta[a, b - 2])
            weight = where(single, weight, where(first & second, beta[a - 2, b], mixed))
        store(leaf.values, members, 0, where(on_path, weight * leaf.g[members], 0.0))
    for player in range(d):
        for i in range(1 << d >> 1):
            without, within = _split_on(i, player)
            add_to(leaf.values, within, 0, load(leaf.values, without, 0))


@kernel
def _fill(
    forest: Forest,
    paths: Paths,
    patches: Patches,
    keys: Keys,
    strips: Strips,
    entries: Floats,
    slots: Ints,
    beta: Floats,
    counts: Floats,
    leaf: _Leaf,
) -> None:
    for patch in range(len(patches.root)):
        for node in range(patches.root[patch], patches.end[patch]):
            if forest.right[node] >= 0:
                continue
            d = signed(paths.n_players[node])
            _read_leaf(forest, paths, patches, keys, patch, node, leaf)
            if len(counts):
                _g_of_counts(leaf, d, counts[keys.first[patch] : keys.first[patch + 1]])
            else:
                _g_of_covers(leaf, d)
            for i in range(strips.of_patch[patch + 1] - strips.of_patch[patch]):
                chunk, part = divmod(i, forest.value.shape[1])
                if part == 0:
                    _solve_leaf(leaf, d, slots[0, chunk], slots[1, chunk], beta)
                first, value = strips.first[strips.of_patch[patch] + i], forest.value[node, part]
                for index in range(1 << patches.n_bits[patch]):
                    passed = (1 << d) - 1 - leaf.missed[index]
                    add_to(entries, first + index, 0, load(leaf.values, passed, 0) * value)
