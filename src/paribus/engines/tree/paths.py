"""Where a block's unchanged rows go, as bitsets: the start of the kernels for shallow trees.

Each split's decisions are found once and serve all features. Changing a feature changes nothing
above its topmost splits, so kernels walk only the subtrees of those again.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from paribus.data.types import Floats, Ints, Words
from paribus.engines.tree.bits import WORD, aligned_zeros, lowest_one
from paribus.engines.tree.compiling import kernel, step
from paribus.engines.tree.rowsets import SET_ROWS, WORDS, assign, assign_both, assign_without
from paribus.engines.tree.splits import left_word
from paribus.models.forest import Forest

_BATCH_NODES = 4096
"""Trees are traced in batches of about this many nodes, whose bitsets stay in the cache."""


class Paths(NamedTuple):
    """The trees `first` up to `stop`. The arrays count nodes from `offset`."""

    first: int
    stop: int
    offset: int
    goes_left: Words
    """By split: which of all the rows would go left, whether or not they get there."""
    reaches: Words
    """By node: the rows that get there."""


class Walk(NamedTuple):
    """The stack of a depth-first walk: nodes, and the rows at each."""

    nodes: Ints
    rows: Words


def traced(forest: Forest, columns: Floats, n_rows: int) -> Iterator[Paths]:
    """The paths of up to `SET_ROWS` rows, batch by batch. Each batch overwrites the one before."""
    firsts = np.unique(forest.roots[:-1] // _BATCH_NODES, return_index=True)[1].tolist()
    bounds = [*firsts, len(forest.output)]
    n_nodes = int(np.diff(forest.roots[bounds]).max())
    goes_left, reaches = aligned_zeros((2, n_nodes, WORDS), np.uint64)
    rows = np.packbits(np.arange(SET_ROWS) < n_rows, bitorder="little").view("<u8")
    for first, stop in pairwise(bounds):
        paths = Paths(first, stop, int(forest.roots[first]), goes_left, reaches)
        _trace(forest, columns, rows, paths)
        yield paths


def new_walk(forest: Forest) -> Walk:
    height = int(forest.depth.max()) + 2
    return Walk(np.empty(height, np.int64), aligned_zeros((height, WORDS), np.uint64))


@kernel
def _trace(forest: Forest, columns: Floats, rows: Words, paths: Paths) -> None:
    for node in range(forest.roots[paths.first], forest.roots[paths.stop]):
        here = paths.reaches[node - paths.offset]
        if forest.parent[node] < 0:
            assign(here, rows)
        if forest.right[node] >= 0:
            goes_left = paths.goes_left[node - paths.offset]
            decide(forest, node, columns[forest.column[node]], goes_left)
            assign_both(paths.reaches[node + 1 - paths.offset], here, goes_left)
            assign_without(paths.reaches[forest.right[node] - paths.offset], here, goes_left)


@step
def decide(forest: Forest, node: int, values: Floats, goes_left: Words) -> None:
    for word in range(len(values) // WORD):
        goes_left[word] = left_word(forest, node, values, word)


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
