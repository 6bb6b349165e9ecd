"""For each range of a column's values, the leaves that it allows, as bits.

A value allows the leaves whose path it passes at every split on its column. A row is at the one
leaf of each tree that all its columns allow.
"""

from typing import NamedTuple

import numpy as np

from paribus.data.types import Floats, Ints, Words
from paribus.engines.tree.bitsets.row_walks import last_below
from paribus.engines.tree.compiling import kernel
from paribus.engines.tree.pieces import runs
from paribus.engines.tree.simd.bits import WORD, aligned
from paribus.engines.tree.simd.lanes import LANES
from paribus.engines.tree.splits import goes_left
from paribus.models.trees.forest import Forest

MAX_WORDS = 2**24
"""In all the sets of one forest: 128 MB."""

_RUN_NODES = 2**13
"""A run of trees has a word for each pair of a bin and a tree, so it must be short."""


class Bins(NamedTuple):
    """The ranges of values that some trees tell apart."""

    columns: Ints
    """The encoded columns that the trees test."""
    start: Ints
    """By such column: its first bin."""
    top: Floats
    """By bin: its largest value. A column's last bin is that of NaN."""


class LeafSets(NamedTuple):
    """Some trees of one output. Each has a word of its own for every 64 leaves."""

    output: int
    bins: Bins
    allowed: Words
    """By bin, then by word."""
    values: Floats
    """By word and bit. A word without the row's leaf reads a last entry of zero."""


def leaf_sets(forest: Forest) -> list[LeafSets] | None:
    """None where the trees are so large that going down them is quicker, or the sets too large."""
    nodes, width = np.diff(forest.roots), forest.value.shape[1]
    if width * _n_words(nodes).sum() > (1 + forest.depth).sum():
        return None
    wanted, total = [], 0
    for output in range(len(forest.base)):
        trees = np.flatnonzero((forest.output <= output) & (output < forest.output + width))
        for run in runs(np.maximum(nodes[trees], WORD), _RUN_NODES):
            bins = _bins(forest, trees[run])
            wanted.append((output, trees[run], bins))
            total += len(bins.top) * _n_words(nodes[trees[run]]).sum()
            if total > MAX_WORDS:
                return None
    return [_leaf_sets(forest, *each) for each in wanted]


def _n_words(n_nodes: Ints) -> Ints:
    return n_nodes // (2 * WORD) + 1


def _nodes_of(forest: Forest, trees: Ints) -> Ints:
    return np.concatenate([np.arange(*forest.roots[tree : tree + 2]) for tree in trees])


def _bins(forest: Forest, trees: Ints) -> Bins:
    nodes = _nodes_of(forest, trees)
    nodes = nodes[forest.right[nodes] >= 0]
    nodes = nodes[np.argsort(forest.column[nodes])]
    columns, firsts = np.unique(forest.column[nodes], return_index=True)
    tops = []
    for tests in np.split(nodes, firsts)[1:]:
        n_levels = forest.table_size[tests]
        below_codes = np.nextafter(np.arange(float(n_levels.max())), -np.inf)
        cuts = np.concatenate([forest.threshold[tests[n_levels == 0]], below_codes])
        tops.append(np.append(np.unique(cuts[cuts < np.inf]), [np.inf, np.nan]))
    return Bins(columns, np.cumsum([0, *map(len, tops)]), np.concatenate([np.empty(0), *tops]))


def bins_of(bins: Bins, encoded: Floats) -> Ints:
    """By row and tested column."""
    found = np.empty((len(encoded), len(bins.columns)), np.uint32)
    for i, column in enumerate(bins.columns):
        tops = bins.top[bins.start[i] : bins.start[i + 1]]
        found[:, i] = bins.start[i] + tops.searchsorted(encoded[:, column])
    return found


def _leaf_sets(forest: Forest, output: int, trees: Ints, bins: Bins) -> LeafSets:
    nodes, sizes = _nodes_of(forest, trees), np.diff(forest.roots)[trees]
    is_leaf, words = forest.right[nodes] < 0, _n_words(sizes)
    # A node's bit is that of its first leaf.
    bit = np.cumsum(is_leaf) - is_leaf
    bit += np.repeat(WORD * (np.cumsum(words) - words) - bit[np.cumsum(sizes) - sizes], sizes)
    allowed = aligned(len(bins.top), -(-words.sum() // LANES) * LANES, dtype=np.uint64)
    allowed[:] = ~np.uint64(0)
    _rule_out(forest, nodes, bins.columns.searchsorted(forest.column[nodes]), bit, bins, allowed)
    values = np.zeros((allowed.shape[1], WORD + 1))
    part = np.repeat(output - forest.output[trees], sizes)
    values[np.divmod(bit[is_leaf], WORD)] = forest.value[nodes[is_leaf], part[is_leaf]]
    return LeafSets(output, bins, allowed, values)


@kernel
def _rule_out(
    forest: Forest, nodes: Ints, column: Ints, bit: Ints, bins: Bins, allowed: Words
) -> None:
    """At each split, clear for every bin the leaves of the side that it does not take."""
    for i in range(len(nodes)):
        node = nodes[i]
        if forest.right[node] < 0:
            continue
        middle = bit[i + forest.right[node] - node]
        end = bit[i + last_below(forest, node) - node] + 1
        for each in range(bins.start[column[i]], bins.start[column[i] + 1]):
            is_left = goes_left(forest, node, bins.top[each])
            for leaf in range(middle if is_left else bit[i], end if is_left else middle):
                allowed[each, leaf // WORD] &= ~(np.uint64(1) << np.uint64(leaf % WORD))
