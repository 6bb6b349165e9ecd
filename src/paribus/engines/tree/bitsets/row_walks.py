"""What the kernels share that walk a tree with rows as bitsets.

A walk keeps a stack: the rows at its node, on top of those at pending right children. Nodes are
stored in the order of the walk, so it just counts up. Its course then does not hang on the sets,
and the processor can work on several nodes at once.
"""

import numpy as np

from paribus.data.types import Words
from paribus.engines.tree.bitsets.rowsets import SET_ROWS, WORDS
from paribus.engines.tree.compiling import step
from paribus.engines.tree.simd.bits import WORD, aligned, lowest_one
from paribus.models.trees.forest import Forest


def new_row_sets(*shape: int) -> Words:
    return aligned(*shape, WORDS, dtype=np.uint64)


def all_rows(n_rows: int) -> Words:
    return np.packbits(np.arange(SET_ROWS) < n_rows, bitorder="little").view("<u8")


@step
def last_below(forest: Forest, node: int) -> int:
    """The last node of a subtree."""
    while forest.right[node] >= 0:
        node = forest.right[node]
    return node


@step
def first_row(rows: Words, filled: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The first row of the lowest of the `filled` words, and the other filled words.

    Taking one row from each word in turn has fewer unpredictable loops than emptying each word.
    """
    word = np.uint64(lowest_one(filled))
    row = np.uint64(WORD) * word + np.uint64(lowest_one(rows[word]))
    return row, filled & (filled - np.uint64(1))
