"""Scores of rows in which a few columns have changed: the kernel of importance and ALE.

The rows at each topmost split on those columns descend again, as a bitset. Only those that come to
another leaf than before are touched one by one:

    new score = own score + sum over trees of (new leaf - own leaf)
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from paribus.data.types import Floats, Ints, Words
from paribus.engines.tree.compiling import kernel, step
from paribus.engines.tree.decisions import Batch, decide, new_scratch
from paribus.engines.tree.index import Splits
from paribus.engines.tree.paths import (
    Paths,
    Walk,
    first_row,
    new_row_sets,
    new_walk,
    push_children,
    trace,
)
from paribus.engines.tree.rowsets import assign, assign_without, drop_lowest
from paribus.models.forest import Forest


class _Swap(NamedTuple):
    slot: Ints
    """By encoded column: -1 unless it is swapped."""
    answers: Words
    """`(questions, donors, words)`, filled for the swapped columns."""
    changes: Floats
    """`(donors, k, rows)`."""


def swapped_scores(
    forest: Forest,
    batches: Sequence[Batch],
    columns: Floats,
    n_rows: int,
    donors: Floats,
    groups: Sequence[Splits],
) -> Floats:
    """`(groups, donors, k, n)` scores of up to `SET_ROWS` rows; `donors` is `(q, donors, rows)`."""
    own = np.repeat(forest.base[:, None], n_rows, axis=1)
    changes = np.zeros((len(groups), donors.shape[1], *own.shape))
    walk, scratch = new_walk(forest), new_scratch()
    for batch in batches:
        paths = trace(forest, batch, columns, n_rows)
        leaves = np.empty((batch.stop - batch.first, n_rows), np.uint16)
        _find_leaves(forest, paths, walk.rows[0], leaves, own)
        answers = new_row_sets(len(batch.asker), donors.shape[1])
        for splits, out in zip(groups, changes, strict=True):
            tops, trees = splits.tops_in(batch.first, batch.stop)
            if len(tops):
                decide(forest, batch, splits.columns, donors, scratch, answers)
                swap = _Swap(splits.slot, answers, out)
                _add_changes(forest, paths, leaves, tops, trees, swap, walk)
    changes += own
    return changes


@kernel
def _find_leaves(forest: Forest, paths: Paths, rows: Words, leaves: Ints, scores: Floats) -> None:
    """Note each row's leaf, counted from its tree's root, and add it to the row's score."""
    for tree in range(paths.batch.first, paths.batch.stop):
        leaf, root = leaves[tree - paths.batch.first], forest.roots[tree]
        for node in range(root, forest.roots[tree + 1]):
            if forest.right[node] >= 0:
                continue
            filled = assign(rows, paths.reaches[node - paths.batch.offset])
            while filled:
                while filled:
                    row, filled = first_row(rows, filled)
                    leaf[row] = node - root
                filled = drop_lowest(rows)
        values = forest.value[root:]
        for w in range(values.shape[1]):
            out = scores[forest.output[tree] + w]
            for i in range(len(out)):
                out[i] += values[leaf[i], w]


@kernel
def _add_changes(
    forest: Forest, paths: Paths, leaves: Ints, tops: Ints, trees: Ints, swap: _Swap, walk: Walk
) -> None:
    batch = paths.batch
    for i in range(len(tops)):
        tree, own_leaf = trees[i], leaves[trees[i] - batch.first]
        for donor in range(len(swap.changes)):
            walk.nodes[0] = tops[i]
            size = int(assign(walk.rows[0], paths.reaches[tops[i] - batch.offset]) != 0)
            while size:
                size -= 1
                node = walk.nodes[size]
                at = node - batch.offset
                if forest.right[node] < 0:
                    rows, spare = walk.rows[size], walk.rows[size + 1]
                    if assign_without(rows, rows, paths.reaches[at]):
                        _add_leaf(forest, tree, node, own_leaf, rows, spare, swap.changes[donor])
                elif swap.slot[forest.column[node]] >= 0:
                    goes_left = swap.answers[batch.question[at], donor]
                    size = push_children(forest, node, goes_left, walk, size)
                else:
                    goes_left = paths.answers[batch.question[at], 0]
                    size = push_children(forest, node, goes_left, walk, size)


@step
def _add_leaf(
    forest: Forest, tree: int, leaf: int, own_leaf: Ints, rows: Words, spare: Words, changes: Floats
) -> None:
    """Move `rows` from their own leaves to this one."""
    values = forest.value[forest.roots[tree] :]
    for w in range(values.shape[1]):
        value, out = forest.value[leaf, w], changes[forest.output[tree] + w]
        filled = assign(spare, rows)
        while filled:
            while filled:
                row, filled = first_row(spare, filled)
                out[row] += value - values[own_leaf[row], w]
            filled = drop_lowest(spare)
