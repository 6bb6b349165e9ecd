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
from paribus.engines.tree.decisions import Batch, answer_all, decide, new_scratch
from paribus.engines.tree.index import Splits
from paribus.engines.tree.row_walks import all_rows, first_row, last_below, new_row_sets
from paribus.engines.tree.rowsets import assign, assign_both, assign_without, drop_lowest
from paribus.models.forest import Forest


class _Paths(NamedTuple):
    """Where the unchanged rows go in a batch of trees."""

    batch: Batch
    answers: Words
    reaches: Words
    """By node, counted from the batch's offset: the rows that get there."""
    leaves: Ints
    """`(trees, rows)`: each row's leaf, counted from the tree's root."""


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
    stack, scratch = new_row_sets(int(forest.depth.max()) + 2), new_scratch()
    for batch in batches:
        reaches = new_row_sets(len(batch.question))
        leaves = np.empty((batch.stop - batch.first, n_rows), np.uint16)
        paths = _Paths(batch, answer_all(forest, batch, columns), reaches, leaves)
        _trace(forest, all_rows(n_rows), stack[0], paths, own)
        answers = new_row_sets(len(batch.asker), donors.shape[1])
        for splits, out in zip(groups, changes, strict=True):
            tops, trees = splits.tops_in(batch.first, batch.stop)
            if len(tops):
                decide(forest, batch, splits.columns, donors, scratch, answers)
                swap = _Swap(splits.slot, answers, out)
                _add_changes(forest, paths, tops, trees, swap, stack)
    changes += own
    return changes


@kernel
def _trace(forest: Forest, rows: Words, spare: Words, paths: _Paths, scores: Floats) -> None:
    """Fill in the paths, and add each row's leaves to its score."""
    batch, reaches = paths.batch, paths.reaches
    for tree in range(batch.first, batch.stop):
        leaf, root = paths.leaves[tree - batch.first], forest.roots[tree]
        assign(reaches[root - batch.offset], rows)
        for node in range(root, forest.roots[tree + 1]):
            at = node - batch.offset
            if forest.right[node] < 0:
                _note_leaf(node - root, reaches[at], spare, leaf)
            else:
                goes_left = paths.answers[batch.question[at], 0]
                assign_both(reaches[at + 1], reaches[at], goes_left)
                assign_without(reaches[forest.right[node] - batch.offset], reaches[at], goes_left)
        values = forest.value[root:]
        for w in range(values.shape[1]):
            out = scores[forest.output[tree] + w]
            for row in range(len(out)):
                out[row] += values[leaf[row], w]


@step
def _note_leaf(leaf: int, rows: Words, spare: Words, leaves: Ints) -> None:
    filled = assign(spare, rows)
    while filled:
        while filled:
            row, filled = first_row(spare, filled)
            leaves[row] = leaf
        filled = drop_lowest(spare)


@kernel
def _add_changes(
    forest: Forest, paths: _Paths, tops: Ints, trees: Ints, swap: _Swap, stack: Words
) -> None:
    for i in range(len(tops)):
        for donor in range(len(swap.changes)):
            assign(stack[0], paths.reaches[tops[i] - paths.batch.offset])
            _descend(forest, paths, trees[i], tops[i], swap, donor, stack)


@step
def _descend(
    forest: Forest, paths: _Paths, tree: int, node: int, swap: _Swap, donor: int, stack: Words
) -> None:
    own_leaf, top = paths.leaves[tree - paths.batch.first], 0
    while top >= 0:
        at = node - paths.batch.offset
        if forest.right[node] < 0:
            rows, spare = stack[top], stack[top + 1]
            if assign_without(rows, rows, paths.reaches[at]):
                _add_leaf(forest, tree, node, own_leaf, rows, spare, swap.changes[donor])
            top -= 1
        else:
            question, is_swapped = paths.batch.question[at], swap.slot[forest.column[node]] >= 0
            goes_left = swap.answers[question, donor] if is_swapped else paths.answers[question, 0]
            on_left = assign_both(stack[top + 1], stack[top], goes_left)
            if on_left | assign_without(stack[top], stack[top], goes_left):
                top += 1
            else:
                node, top = last_below(forest, node), top - 1
        node += 1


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
