"""The points of a sweep as they travel down a tree: a bitset that its free splits divide.

A split is free if it tests a swept feature. A leaf then adds its value to a set of points, which
is a few runs. Kernels record only the steps, +value where a run starts and -value where it ends;
a cumulative sum gives the curve, so the size of the grid costs almost nothing.
"""

from typing import NamedTuple

import numpy as np

from paribus.data.types import Array, Floats, Ints, Words
from paribus.engines.tree.compiling import step
from paribus.engines.tree.index import GroupSplits
from paribus.engines.tree.simd.bits import WORD, lowest_one
from paribus.engines.tree.splits import by_column, left_word
from paribus.models.trees.forest import Forest


class Points(NamedTuple):
    size: int
    values: Floats
    """`(swept columns, points)`, encoded and padded to whole words."""
    slot: Ints
    """By encoded column: its row in `values`, or -1 where it is not swept."""
    everything: Words
    """The set of all points."""


def make_points(encoded: Floats, splits: GroupSplits) -> Points:
    """From the `(G, len(splits.columns))` encoded values of the points."""
    values = by_column(encoded)
    everything = np.packbits(np.arange(values.shape[1]) < len(encoded), bitorder="little")
    return Points(len(encoded), values, splits.slot, everything.view("<u8"))


@step
def is_free(forest: Forest, points: Points, node: int) -> bool:
    return bool(points.slot[forest.column[node]] >= 0)


@step
def copy(source: Array, target: Array) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@step
def keep_side(forest: Forest, points: Points, node: int, left: bool, members: Words) -> bool:
    """Keep the points that go left (or right) at a free node; say whether any remain."""
    values = points.values[points.slot[forest.column[node]]]
    remaining = np.uint64(0)
    for word in range(len(members)):
        if members[word]:
            goes_left = left_word(forest, node, values, word)
            members[word] &= goes_left if left else ~goes_left
            remaining |= members[word]
    return bool(remaining != 0)


@step
def points_reaching(forest: Forest, points: Points, node: int, members: Words) -> bool:
    """Find the points that every free split above `node` sends towards it; say if any do."""
    copy(points.everything, members)
    above = forest.parent[node]
    while above >= 0:
        is_left = node == above + 1
        if is_free(forest, points, above) and not keep_side(
            forest, points, above, is_left, members
        ):
            return False
        node, above = above, forest.parent[above]
    return True


@step
def run_edges(members: Words, word: int) -> np.uint64:
    """The bits at which membership differs from that of the point before."""
    carry = members[word - 1] >> np.uint64(WORD - 1) if word else np.uint64(0)
    return np.uint64(members[word] ^ ((members[word] << np.uint64(1)) | carry))


@step
def first_edge(members: Words, word: int, edges: np.uint64) -> tuple[int, float, np.uint64]:
    """The lowest edge's point, +1 if a run starts there or else -1, and the remaining edges."""
    bit = lowest_one(edges)
    sign = 2.0 * ((members[word] >> np.uint64(bit)) & np.uint64(1)) - 1.0
    return WORD * word + bit, sign, edges & (edges - np.uint64(1))


@step
def add_steps(value: Floats, weight: float, members: Words, steps: Floats) -> None:
    """Add `weight * value`, `(width,)`, to a set of points, in `(width, G + 1)` steps."""
    for word in range(len(members)):
        edges = run_edges(members, word)
        while edges:
            point, sign, edges = first_edge(members, word, edges)
            for w in range(len(value)):
                steps[w, point] += sign * weight * value[w]
