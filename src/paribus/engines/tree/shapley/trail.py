"""Which rows pass the splits along one path of a tree, as bits."""

from typing import NamedTuple

import numpy as np

from paribus.data.types import Floats, Words
from paribus.engines.tree.compiling import step
from paribus.engines.tree.shapley.game import Paths, unsigned
from paribus.engines.tree.simd.bits import WORD
from paribus.engines.tree.splits import left_word
from paribus.models.trees.forest import Forest


class Trail(NamedTuple):
    """By level of the path, then by word of rows."""

    left: Words
    """The rows that go left at the split above."""
    passing: Words
    """The rows that have passed every split of the edge's player. At the root, all."""


def new_trail(levels: int, n_rows: int) -> Trail:
    return Trail(*np.full((2, levels, n_rows // WORD), ~np.uint64(0)))


@step
def decide(forest: Forest, node: int, columns: Floats, start: int, size: int, left: Words) -> None:
    """Fill `left` with the rows, of `size` from `start` on, that go left at `node`."""
    node = unsigned(node)
    values, first = columns[unsigned(forest.column[node])], start // WORD
    for word in range((size + WORD - 1) // WORD):
        left[word] = left_word(forest, node, values, first + word)


@step
def follow(paths: Paths, node: int, is_left: bool, trail: Trail, size: int) -> None:
    """Extend the trail to `node`, once its level of `trail.left` is decided."""
    level, earlier = paths.level[node], paths.level[paths.earlier[node]]
    flip = np.uint64(0) if is_left else ~np.uint64(0)
    for word in range((size + WORD - 1) // WORD):
        trail.passing[level, word] = trail.passing[earlier, word] & (trail.left[level, word] ^ flip)
