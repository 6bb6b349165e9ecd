"""For each range of a column's values, the leaves that it allows, as bits.

A value allows the leaves whose path it passes at every split on its column. A row is at the one
leaf of each tree that all its columns allow.
"""

from typing import Any, NamedTuple

import numpy as np

from paribus.data.types import Floats, Ints, Words
from paribus.engines.tree.bitsets.row_walks import last_below
from paribus.engines.tree.compiling import kernel
from paribus.engines.tree.pieces import runs
from paribus.engines.tree.simd.bits import WORD, aligned
from paribus.engines.tree.splits import goes_left
from paribus.models.trees.forest import Forest

MAX_BYTES = 2**27
"""In all the sets of one forest."""
LINE_BYTES = 64
"""A set is a whole number of cache lines."""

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
    """A run of trees, sorted by output. A tree has one word, or more if it has many leaves."""

    bins: Bins
    allowed: Words
    """By bin, then by word. One more line allows every leaf."""
    values: Floats
    """By word and bit. A word without the row's leaf reads a last entry of zero."""
    first_output: int
    start: Ints
    """By output, from that one on: its first word."""
    has_word_each: bool
    """Whether every such output has just one word."""


def leaf_sets(forest: Forest) -> list[LeafSets] | None:
    """None where the trees are so large that going down them is quicker, or the sets too large."""
    nodes, width = np.diff(forest.roots), forest.value.shape[1]
    # Short words, where they are enough, halve the memory that a step reads.
    word = np.dtype(np.uint32 if nodes.max() < 2 * 32 else np.uint64)
    words = nodes // (2 * 8 * word.itemsize) + 1
    if width * words.sum() > (1 + forest.depth).sum():
        return None
    outputs = (forest.output[:, None] + np.arange(width)).ravel()
    order = np.argsort(outputs, kind="stable")
    trees, outputs = order // width, outputs[order]
    wanted, total = [], 0
    for run in runs(np.maximum(nodes[trees], WORD), _RUN_NODES):
        bins = _bins(forest, trees[run])
        wanted.append((trees[run], outputs[run], words[trees[run]], bins))
        total += len(bins.top) * words[trees[run]].sum() * word.itemsize
        if total > MAX_BYTES:
            return None
    return [_leaf_sets(forest, *each, word) for each in wanted]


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


def _leaf_sets(
    forest: Forest, trees: Ints, outputs: Ints, words: Ints, bins: Bins, word: np.dtype[Any]
) -> LeafSets:
    nodes, sizes = _nodes_of(forest, trees), np.diff(forest.roots)[trees]
    is_leaf, first_word = forest.right[nodes] < 0, np.append(0, np.cumsum(words))
    size, per_line = 8 * word.itemsize, LINE_BYTES // word.itemsize
    bit: Ints = np.cumsum(is_leaf) - is_leaf  # of each node's first leaf
    bit += np.repeat(size * first_word[:-1] - bit[np.cumsum(sizes) - sizes], sizes)
    allowed = aligned(len(bins.top) + 1, -(-first_word[-1] // per_line) * per_line, dtype=word.type)
    allowed[:] = np.iinfo(word).max
    _rule_out(forest, nodes, bins.columns.searchsorted(forest.column[nodes]), bit, bins, allowed)
    values = np.zeros((first_word[-1], WORD + 1))
    part = np.repeat(outputs - forest.output[trees], sizes)
    values[np.divmod(bit[is_leaf], size)] = forest.value[nodes[is_leaf], part[is_leaf]]
    start = first_word[outputs.searchsorted(np.arange(outputs[0], outputs[-1] + 2))]
    has_word_each = bool((np.diff(start) == 1).all())
    return LeafSets(bins, allowed, values, int(outputs[0]), start, has_word_each)


@kernel
def _rule_out(
    forest: Forest, nodes: Ints, column: Ints, bit: Ints, bins: Bins, allowed: Words
) -> None:
    """At each split, clear for every bin the leaves of the side that it does not take."""
    size = 8 * allowed.itemsize
    for i in range(len(nodes)):
        node = nodes[i]
        if forest.right[node] < 0:
            continue
        middle = bit[i + forest.right[node] - node]
        end = bit[i + last_below(forest, node) - node] + 1
        for each in range(bins.start[column[i]], bins.start[column[i] + 1]):
            is_left = goes_left(forest, node, bins.top[each])
            for leaf in range(middle if is_left else bit[i], end if is_left else middle):
                allowed[each, leaf // size] &= ~(np.uint64(1) << np.uint64(leaf % size))
