"""Finding each row's entry in each patch, to count background rows or to look up values."""

from typing import NamedTuple

import numpy as np

from paribus.data.types import Floats, Ints, Words
from paribus.engines.tree.compiling import kernel, step
from paribus.engines.tree.shapley.game import ForestGame, Paths, signed
from paribus.engines.tree.shapley.patches import MAX_BITS, Keys, Patches
from paribus.engines.tree.shapley.tables import Strips, Tables
from paribus.engines.tree.shapley.trail import Trail, decide, follow, new_trail
from paribus.engines.tree.simd.bits import WORD
from paribus.engines.tree.simd.lanes import LANES, add_to, aligned_zeros, pick, prefetch, spread
from paribus.models.trees.forest import Forest

_TILE = 2048
"""Rows that share one visit to a patch."""


class _IndexScratch(NamedTuple):
    trail: Trail
    words: Words
    """By bit of the index, then by word of rows."""
    indices: Ints


def count(
    game: ForestGame, patches: Patches, keys: Keys, columns: Floats, weights: Floats, counts: Floats
) -> None:
    """Add each row's weight to its entry of every patch."""
    _count(game.forest, game.paths, patches, keys, _new_scratch(game), columns, weights, counts)


def look_up(game: ForestGame, tables: Tables, columns: Floats, n_rows: int, sums: Floats) -> None:
    """Add each row's entry of every table to `sums`."""
    _look_up(game.forest, game.paths, *tables, _new_scratch(game), columns, n_rows, sums)


def _new_scratch(game: ForestGame) -> _IndexScratch:
    trail = new_trail(int(game.forest.depth.max()) + 1, _TILE)
    return _IndexScratch(
        trail, np.zeros((MAX_BITS, _TILE // WORD), np.uint64), aligned_zeros(_TILE, dtype=np.uint32)
    )


@step
def _index_rows(
    forest: Forest,
    paths: Paths,
    patches: Patches,
    keys: Keys,
    patch: int,
    scratch: _IndexScratch,
    columns: Floats,
    start: int,
    size: int,
) -> None:
    """Fill `scratch.indices`. The trail must still lead to the previous patch."""
    root, previous = patches.root[patch], patches.root[patch - 1] if patch else -1
    trail, node = scratch.trail, signed(forest.roots[patches.tree[patch]])
    while node != root:
        above, node = node, node + 1 if root < forest.right[node] else forest.right[node]
        if above > previous:
            decide(forest, above, columns, start, size, trail.left[paths.level[node]])
        if node > previous:
            follow(paths, node, node == above + 1, trail, size)
    n_words, n_bits = (size + WORD - 1) // WORD, patches.n_bits[patch]
    for bit in range(n_bits):
        source = signed(keys.sources[patch, bit])
        if bit < paths.n_players[root]:
            passing = trail.passing[paths.level[source]]
            for word in range(n_words):
                scratch.words[bit, word] = passing[word]
        else:
            decide(forest, source, columns, start, size, scratch.words[bit])
    for word in range(n_words):
        spread(scratch.indices, scratch.words, word, n_bits)


@kernel
def _count(
    forest: Forest,
    paths: Paths,
    patches: Patches,
    keys: Keys,
    scratch: _IndexScratch,
    columns: Floats,
    weights: Floats,
    counts: Floats,
) -> None:
    for start in range(0, len(weights), _TILE):
        tile = weights[start : start + _TILE]
        for patch in range(len(patches.root)):
            _index_rows(forest, paths, patches, keys, patch, scratch, columns, start, len(tile))
            entries = counts[keys.first[patch] :]
            for row in range(len(tile)):
                entries[scratch.indices[row]] += tile[row]


@kernel
def _look_up(
    forest: Forest,
    paths: Paths,
    patches: Patches,
    keys: Keys,
    strips: Strips,
    entries: Floats,
    scratch: _IndexScratch,
    columns: Floats,
    n_rows: int,
    sums: Floats,
) -> None:
    for start in range(0, n_rows, _TILE):
        size = min(_TILE, n_rows - start)
        for patch in range(len(patches.root)):
            _index_rows(forest, paths, patches, keys, patch, scratch, columns, start, size)
            for strip in range(strips.of_patch[patch], strips.of_patch[patch + 1]):
                first, lines = strips.first[strip], strips.lines[strip]
                following = strips.first[strip + 1]
                for row in range(0, size, LANES):
                    prefetch(entries, following + row // LANES)
                    picked = pick(entries, first, scratch.indices, row)
                    for lane in range(LANES):
                        add_to(sums, lines[lane], start + row, picked[lane])
