"""Where a block's unchanged rows go, as bitsets: the start of the kernels for shallow trees.

One trace serves all features. Changing a feature changes nothing above its topmost splits, so
kernels walk only the subtrees of those again.
"""

from typing import NamedTuple

import numpy as np

from paribus.data.types import Floats, Ints, Words
from paribus.engines.tree.bits import WORD, aligned_empty, lowest_one
from paribus.engines.tree.compiling import kernel, step
from paribus.engines.tree.decisions import Batch, decide, new_scratch
from paribus.engines.tree.rowsets import SET_ROWS, WORDS, assign, assign_both, assign_without
from paribus.models.forest import Forest


class Paths(NamedTuple):
    batch: Batch
    answers: Words
    """`(questions, 1, words)`: the rows that would go left, whether or not they get there."""
    reaches: Words
    """By node, counted from the batch's offset: the rows that get there."""


class Walk(NamedTuple):
    """The stack of a depth-first walk: nodes, and the rows at each."""

    nodes: Ints
    rows: Words


def trace(forest: Forest, batch: Batch, columns: Floats, n_rows: int) -> Paths:
    """The paths of up to `SET_ROWS` rows through a batch of trees."""
    paths = Paths(batch, new_row_sets(len(batch.asker), 1), new_row_sets(len(batch.question)))
    values = columns.reshape(len(columns), 1, columns.shape[1])
    decide(forest, batch, np.arange(len(columns)), values, new_scratch(), paths.answers)
    _trace(forest, np.packbits(np.arange(SET_ROWS) < n_rows, bitorder="little").view("<u8"), paths)
    return paths


def new_row_sets(*shape: int) -> Words:
    return aligned_empty((*shape, WORDS), np.uint64)


def new_walk(forest: Forest) -> Walk:
    height = int(forest.depth.max()) + 2
    return Walk(np.empty(height, np.int64), new_row_sets(height))


@kernel
def _trace(forest: Forest, rows: Words, paths: Paths) -> None:
    for at in range(len(paths.reaches)):
        node, here = paths.batch.offset + at, paths.reaches[at]
        if forest.parent[node] < 0:
            assign(here, rows)
        if forest.right[node] >= 0:
            goes_left = paths.answers[paths.batch.question[at], 0]
            assign_both(paths.reaches[at + 1], here, goes_left)
            assign_without(paths.reaches[at + forest.right[node] - node], here, goes_left)


@step
def push_children(forest: Forest, node: int, goes_left: Words, walk: Walk, size: int) -> int:
    """Replace the entry at `size` by those of its children that get rows; return the new size."""
    rows, above = walk.rows[size], walk.rows[size + 1]
    any_left = assign_both(above, rows, goes_left) != 0
    if assign_without(rows, rows, goes_left):
        walk.nodes[size] = forest.right[node]
        size += 1
    else:
        assign(rows, above)
    walk.nodes[size] = node + 1
    return int(size + any_left)


@step
def first_row(rows: Words, filled: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The first row of the lowest of the `filled` words, and the other filled words.

    Taking one row from each word in turn has fewer unpredictable loops than emptying each word.
    """
    word = np.uint64(lowest_one(filled))
    return np.uint64(WORD) * word + np.uint64(lowest_one(rows[word])), filled & (
        filled - np.uint64(1)
    )
