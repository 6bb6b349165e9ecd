"""Scores of rows in which a few columns have changed: the kernel of importance and ALE.

The rows at each topmost split on those columns descend again, as a bitset. Only those that come to
another leaf than before are touched one by one:

    new score = own score + sum over trees of (new leaf - own leaf)
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from paribus.data.types import Floats, Ints, Words
from paribus.engines.tree.bits import aligned_zeros
from paribus.engines.tree.compiling import kernel, step
from paribus.engines.tree.index import Splits
from paribus.engines.tree.paths import (
    Paths,
    Walk,
    decide,
    first_row,
    new_walk,
    push_children,
    traced,
)
from paribus.engines.tree.rowsets import WORDS, assign, assign_without, drop_lowest
from paribus.models.forest import Forest


class _Swap(NamedTuple):
    slot: Ints
    """By encoded column: its place in `values`, or -1 where it keeps its own."""
    values: Floats
    """`(swapped columns, donors, rows)`."""
    changes: Floats
    """`(donors, k, rows)`."""


def swapped_scores(
    forest: Forest, columns: Floats, n_rows: int, donors: Floats, groups: Sequence[Splits]
) -> Floats:
    """`(groups, donors, k, n)` scores of up to `SET_ROWS` rows; `donors` is `(q, donors, rows)`."""
    own = np.repeat(forest.base[:, None], n_rows, axis=1)
    changes = np.zeros((len(groups), donors.shape[1], *own.shape))
    swaps = [
        _Swap(splits.slot, _columns(donors, splits.columns), out)
        for splits, out in zip(groups, changes, strict=True)
    ]
    walk, goes_left = new_walk(forest), aligned_zeros((WORDS,), np.uint64)
    for paths in traced(forest, columns, n_rows):
        leaves = np.empty((paths.stop - paths.first, n_rows), np.uint32)
        _find_leaves(forest, paths, walk.rows[0], leaves, own)
        for splits, swap in zip(groups, swaps, strict=True):
            tops, trees = splits.tops_in(paths.first, paths.stop)
            if len(tops):
                _add_changes(forest, paths, leaves, tops, trees, swap, walk, goes_left)
    changes += own
    return changes


def _columns(donors: Floats, columns: Ints) -> Floats:
    return donors[columns[0] : columns[0] + 1] if len(columns) == 1 else donors[columns]


@kernel
def _find_leaves(forest: Forest, paths: Paths, rows: Words, leaves: Ints, scores: Floats) -> None:
    """Note each row's leaf in each tree, and add it to the row's score."""
    for tree in range(paths.first, paths.stop):
        leaf = leaves[tree - paths.first]
        for node in range(forest.roots[tree], forest.roots[tree + 1]):
            if forest.right[node] >= 0:
                continue
            filled = assign(rows, paths.reaches[node - paths.offset])
            while filled:
                while filled:
                    row, filled = first_row(rows, filled)
                    leaf[row] = node
                filled = drop_lowest(rows)
        for w in range(forest.value.shape[1]):
            out = scores[forest.output[tree] + w]
            for row in range(len(out)):  # type: ignore[assignment]
                out[row] += forest.value[leaf[row], w]


@kernel
def _add_changes(
    forest: Forest,
    paths: Paths,
    leaves: Ints,
    tops: Ints,
    trees: Ints,
    swap: _Swap,
    walk: Walk,
    goes_left: Words,
) -> None:
    for i in range(len(tops)):
        own_leaf, output = leaves[trees[i] - paths.first], forest.output[trees[i]]
        for donor in range(len(swap.changes)):
            walk.nodes[0] = tops[i]
            size = int(assign(walk.rows[0], paths.reaches[tops[i] - paths.offset]) != 0)
            while size:
                size -= 1
                node = walk.nodes[size]
                at = node - paths.offset
                if forest.right[node] < 0:
                    for w in range(forest.value.shape[1]):
                        newcomers = walk.rows[size + 1]
                        filled = assign_without(newcomers, walk.rows[size], paths.reaches[at])
                        out = swap.changes[donor, output + w]
                        _add_leaf(forest, node, w, own_leaf, newcomers, filled, out)
                elif swap.slot[forest.column[node]] >= 0:
                    values = swap.values[swap.slot[forest.column[node]], donor]
                    decide(forest, node, values, goes_left)
                    size = push_children(forest, node, goes_left, walk, size)
                else:
                    size = push_children(forest, node, paths.goes_left[at], walk, size)


@step
def _add_leaf(
    forest: Forest, leaf: int, w: int, own_leaf: Ints, rows: Words, filled: np.uint64, out: Floats
) -> None:
    value = forest.value[leaf, w]
    while filled:
        while filled:
            row, filled = first_row(rows, filled)
            out[row] += value - forest.value[own_leaf[row], w]
        filled = drop_lowest(rows)
