"""Which rows of a block go left at each split of some trees, as bitsets.

Boosted trees ask the same few questions many times, so each distinct one is answered once. Along a
column's sorted thresholds the sets only grow: a row is put into the first set that it belongs to,
and one running union fills all the others.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from paribus.data.types import Floats, Ints, Words
from paribus.engines.threads import parallel_map
from paribus.engines.tree.bitsets.row_walks import new_row_sets
from paribus.engines.tree.bitsets.rowsets import SET_ROWS, WORDS, assign, assign_either
from paribus.engines.tree.compiling import kernel, step
from paribus.engines.tree.pieces import tree_runs
from paribus.engines.tree.simd.bits import FEW, WORD, aligned, count_ones, few_below
from paribus.engines.tree.splits import left_word
from paribus.models.trees.forest import Forest

_FEW_THRESHOLDS = 64
"""Below this, comparing all rows with each threshold is quicker than a search per row."""


class TreeBatch(NamedTuple):
    """The trees `first` up to `stop`, and their distinct questions in order of column."""

    first: int
    stop: int
    offset: int
    """The first node."""
    question: Ints
    """By node, counted from `offset`."""
    asker: Ints
    """By question: one node that asks it."""
    threshold: Floats
    """By question; ascending within a column."""
    starts: Ints
    """Column c has thresholds from `starts[2c]`, then sets of levels from `starts[2c + 1]`."""


class Scratch(NamedTuple):
    places: Ints
    rungs: Floats
    passed: Words
    missing: Words


def make_batches(forest: Forest, n_columns: int) -> list[TreeBatch]:
    return list(parallel_map(partial(_batch, forest, n_columns), tree_runs(forest)))


def _batch(forest: Forest, n_columns: int, trees: slice) -> TreeBatch:
    first, stop = trees.start, trees.stop
    offset, end = forest.roots[[first, stop]].tolist()
    nodes = offset + np.flatnonzero(forest.right[offset:end] >= 0)
    by_level = forest.table_size[nodes] > 0
    kind = 2 * forest.column[nodes] + by_level
    cut = np.where(by_level, nodes, forest.threshold[nodes])  # sets of levels are never merged
    keys = np.array([forest.missing_left[nodes], cut, kind])
    order = np.lexsort(keys)
    is_new = np.ones(len(nodes), np.bool_)
    is_new[1:] = (keys[:, order[1:]] != keys[:, order[:-1]]).any(axis=0)
    question = np.zeros(end - offset, np.int32)
    question[nodes[order] - offset] = np.cumsum(is_new) - 1
    asker = nodes[order[is_new]]
    starts = np.searchsorted(kind[order[is_new]], np.arange(2 * n_columns + 1))
    return TreeBatch(first, stop, offset, question, asker, forest.threshold[asker], starts)


def new_scratch(batch: TreeBatch) -> Scratch:
    rungs = aligned(len(batch.threshold) + FEW)
    return Scratch(np.empty(SET_ROWS, np.uint32), rungs, *np.zeros((2, WORDS), np.uint64))


def answer_all(forest: Forest, batch: TreeBatch, columns: Floats) -> Words:
    """`(questions, sets, words)`: the rows that would go left, whether or not they get there.

    `columns` is `(q, sets, rows)`, or `(q, rows)` for one set.
    """
    values = columns.reshape(len(columns), -1, columns.shape[-1])
    answers = new_row_sets(len(batch.asker), values.shape[1])
    decide(forest, batch, np.arange(len(columns)), values, new_scratch(batch), answers)
    return answers


@kernel
def decide(
    forest: Forest,
    batch: TreeBatch,
    columns: Ints,
    values: Floats,
    scratch: Scratch,
    answers: Words,
) -> None:
    """Answer the questions on some columns, from `values` of shape `(q, tables, rows)`.

    `answers[question, table]` becomes the set of rows that go left.
    """
    for i in range(len(columns)):
        column = columns[i]
        start, middle = batch.starts[2 * column], batch.starts[2 * column + 1]
        if middle - start < _FEW_THRESHOLDS:
            middle = start
        for table in range(values.shape[1]):
            cells = values[column, table]
            if middle > start:
                _find_places(batch.threshold[start:middle], cells, scratch)
                _fill_sets(forest, batch, start, middle, cells, scratch, table, answers)
            for question in range(middle, batch.starts[2 * column + 2]):
                for word in range(len(cells) // WORD):
                    goes_left = left_word(forest, batch.asker[question], cells, word)
                    answers[question, table, word] = goes_left


@step
def _find_places(thresholds: Floats, cells: Floats, scratch: Scratch) -> None:
    """For each cell, the first threshold that is not below it, or else the last threshold.

    Each round of the search compares a cell with 16 thresholds at once, `stride` apart.
    """
    places, rungs, last, stride = scratch.places, scratch.rungs, len(thresholds) - 1, 1
    while stride * FEW <= last:
        stride *= FEW
    for row in range(len(cells)):
        places[row] = 0
    while stride:
        for i in range(last // stride + FEW):
            rungs[i] = thresholds[(i + 1) * stride - 1] if (i + 1) * stride <= last else np.inf
        for row in range(len(cells)):
            start = FEW * np.int64(places[row])
            places[row] = start + count_ones(few_below(rungs, start, cells[row]))
        stride //= FEW


@step
def _fill_sets(
    forest: Forest,
    batch: TreeBatch,
    start: int,
    stop: int,
    cells: Floats,
    scratch: Scratch,
    table: int,
    answers: Words,
) -> None:
    for word in range(WORDS):
        scratch.passed[word] = scratch.missing[word] = 0
    sets, last = answers[start:stop], batch.threshold[stop - 1]
    for place in range(len(sets)):
        assign(sets[place, table], scratch.passed)
    for row in range(len(cells)):
        word, bit = row // WORD, np.uint64(row % WORD)
        sets[scratch.places[row], table, word] |= np.uint64(cells[row] <= last) << bit
        if cells[row] != cells[row]:
            scratch.missing[word] |= np.uint64(1) << bit
    for place in range(len(sets)):
        assign_either(scratch.passed, scratch.passed, sets[place, table])
        takes_nan = forest.missing_left[batch.asker[start + place]]
        also = scratch.missing if takes_nan else scratch.passed
        assign_either(sets[place, table], scratch.passed, also)
