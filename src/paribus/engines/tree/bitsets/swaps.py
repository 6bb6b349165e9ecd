"""Scores of rows in which a few columns have changed: the kernel of importance and ALE.

The rows at each topmost split on those columns descend again, as a bitset. Only those that come to
another leaf than before are touched one by one:

    new score = own score + sum over trees of (new leaf - own leaf)
"""

from collections.abc import Sequence
from functools import reduce
from math import prod
from operator import iadd
from typing import NamedTuple

import numpy as np

from paribus.data.types import Floats, Ints, Words
from paribus.engines.threads import parallel_map
from paribus.engines.tree.bitsets.decisions import TreeBatch, answer_all, decide, new_scratch
from paribus.engines.tree.bitsets.row_walks import all_rows, last_below, new_row_sets
from paribus.engines.tree.bitsets.rowsets import (
    SET_ROWS,
    assign,
    assign_both,
    assign_either,
    assign_without,
)
from paribus.engines.tree.compiling import kernel, step
from paribus.engines.tree.index import GroupSplits, group_of_column
from paribus.engines.tree.pieces import runs
from paribus.engines.tree.simd.bits import WORD, lowest_one
from paribus.engines.tree.simd.lanes import spread
from paribus.engines.tree.splits import by_column
from paribus.models.trees.forest import Forest

_SCORES_PER_NODE = 4
"""Each thread's piece has scores of its own, which must cost little beside its nodes."""


class _Swaps(NamedTuple):
    group_of: Ints
    """By encoded column: its group, or -1."""
    walked_to: Ints
    """By group: the last node below its latest topmost split."""
    changes: Floats
    """`(groups, donors, k, rows)`."""


class _Answers(NamedTuple):
    """The rows that go left, by question of a batch."""

    batch: TreeBatch
    own: Words
    donors: Words
    """`(questions, donors, words)`, filled for the swapped columns."""


class _Paths(NamedTuple):
    """Where the unchanged rows go in one tree, which keeps it in the cache. Nodes count from 0."""

    reaches: Words
    digits: Words
    """Set b has the rows whose leaf's number has bit b, so that no row is touched to note it."""
    leaf: Ints
    stack: Words


def swapped_scores(
    forest: Forest,
    batches: Sequence[TreeBatch],
    columns: Floats,
    n_rows: int,
    donors: Floats,
    groups: Sequence[GroupSplits],
) -> Floats:
    """`(groups, donors, k, n)` scores of up to `SET_ROWS` rows; `donors` is `(q, donors, rows)`."""
    group_of = group_of_column(groups)
    swapped = np.flatnonzero(group_of >= 0)
    shape = len(groups), donors.shape[1], len(forest.base), n_rows
    own = np.zeros((len(batches), *shape[2:]))

    def changes_in(some: slice) -> Floats:
        swaps = _Swaps(group_of, np.full(len(groups), -1), np.zeros(shape))
        paths = _new_paths(forest, n_rows)
        for batch, scores in zip(batches[some], own[some], strict=True):
            theirs = new_row_sets(len(batch.asker), donors.shape[1])
            decide(forest, batch, swapped, donors, new_scratch(batch), theirs)
            answers = _Answers(batch, answer_all(forest, batch, columns), theirs)
            _add_trees(forest, answers, swaps, paths, scores)
        return swaps.changes

    nodes = np.array([len(batch.question) for batch in batches])
    pieces = runs(nodes, 1 + prod(shape) // _SCORES_PER_NODE)
    changes: Floats = reduce(iadd, parallel_map(changes_in, pieces, prod(shape)))
    changes += sum(own, forest.base[:, None])
    return changes


def own_scores(forest: Forest, batches: Sequence[TreeBatch], encoded: Floats) -> Floats:
    """`(n, k)` scores of up to `SET_ROWS` rows as they are."""
    columns, paths = by_column(encoded), _new_paths(forest, len(encoded))
    no_swaps = _Swaps(np.full(len(columns), -1), np.full(0, -1), np.zeros((0, 0, 0, 0)))
    own = np.zeros((len(batches), len(forest.base), len(encoded)))
    for batch, scores in zip(batches, own, strict=True):
        answers = answer_all(forest, batch, columns)
        _add_trees(forest, _Answers(batch, answers, answers), no_swaps, paths, scores)
    return sum(own, forest.base[:, None]).T


def _new_paths(forest: Forest, n_rows: int) -> _Paths:
    reaches = new_row_sets(int(np.diff(forest.roots).max()))
    reaches[0] = all_rows(n_rows)
    digits, leaf = new_row_sets(len(reaches).bit_length()), np.empty(SET_ROWS, np.uint32)
    stack = new_row_sets(int(forest.depth.max()) + 2)
    return _Paths(reaches, digits, leaf[: n_rows + -n_rows % WORD], stack)


@kernel
def _add_trees(
    forest: Forest, answers: _Answers, swaps: _Swaps, paths: _Paths, own: Floats
) -> None:
    for tree in range(answers.batch.first, answers.batch.stop):
        _trace(forest, answers, tree, paths, own)
        for node in range(forest.roots[tree], forest.roots[tree + 1]):
            group = swaps.group_of[forest.column[node]] if forest.right[node] >= 0 else -1
            if group >= 0 and node > swaps.walked_to[group]:
                swaps.walked_to[group] = last_below(forest, node)
                for donor in range(swaps.changes.shape[1]):
                    _descend(forest, answers, swaps, tree, node, donor, paths)


@step
def _trace(forest: Forest, answers: _Answers, tree: int, paths: _Paths, scores: Floats) -> None:
    """Fill in the paths, and add each row's leaf to its score."""
    reaches, digits, root, n_digits = paths.reaches, paths.digits, forest.roots[tree], 0
    for node in range(root, forest.roots[tree + 1]):
        at = node - root
        if at >> n_digits:
            assign_without(digits[n_digits], reaches[0], reaches[0])
            n_digits += 1
        if forest.right[node] < 0:
            _note_leaf(np.uint64(at), reaches[at], digits)
        else:
            goes_left = answers.own[answers.batch.question[node - answers.batch.offset], 0]
            assign_both(reaches[at + 1], reaches[at], goes_left)
            assign_without(reaches[forest.right[node] - root], reaches[at], goes_left)
    for word in range(len(paths.leaf) // WORD):
        spread(paths.leaf, digits, word, n_digits)
    values = forest.value[root:]
    for w in range(values.shape[1]):
        out = scores[forest.output[tree] + w]
        for row in range(len(out)):
            out[row] += values[paths.leaf[row], w]


@step
def _note_leaf(leaf: np.uint64, rows: Words, digits: Words) -> None:
    while leaf:
        digit = digits[lowest_one(leaf)]
        assign_either(digit, digit, rows)
        leaf &= leaf - np.uint64(1)


@step
def _descend(
    forest: Forest,
    answers: _Answers,
    swaps: _Swaps,
    tree: int,
    node: int,
    donor: int,
    paths: _Paths,
) -> None:
    """Walk down from a topmost split, with the donor's values in the columns of its group."""
    group, root = swaps.group_of[forest.column[node]], forest.roots[tree]
    stack, top, changes = paths.stack, 0, swaps.changes[group, donor]
    assign(stack[0], paths.reaches[node - root])
    while top >= 0:
        rows, spare = stack[top], stack[top + 1]
        if forest.right[node] < 0:
            if assign_without(rows, rows, paths.reaches[node - root]):
                _add_leaf(forest, tree, node, paths.leaf, rows, spare, changes)
            top -= 1
        else:
            question = answers.batch.question[node - answers.batch.offset]
            is_swapped = swaps.group_of[forest.column[node]] == group
            goes_left = answers.donors[question, donor] if is_swapped else answers.own[question, 0]
            on_left = assign_both(spare, rows, goes_left)
            if on_left | assign_without(rows, rows, goes_left):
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
        while filled:  # one loop for all words, whose ends the processor could not foresee
            word = np.uint64(lowest_one(filled))
            row = np.uint64(WORD) * word + np.uint64(lowest_one(spare[word]))
            spare[word] = rest = spare[word] & (spare[word] - np.uint64(1))
            out[row] += value - values[own_leaf[row], w]
            filled ^= np.uint64(rest == 0) << word
