"""Which rows pass the splits along one path of a tree, as bits."""

from typing import NamedTuple

import numpy as np

from paribus.data.types import Floats, Words
from paribus.engines.tree.bits import WORD
from paribus.engines.tree.compiling import step
from paribus.engines.tree.shapley.game import Paths
from paribus.engines.tree.splits import left_word
from paribus.models.forest import Forest


class Trail(NamedTuple):
    """By level of the path, then by word of rows."""

    left: Words
    """The rows that go left at the split above."""
    passing: Words
    """The rows that have passed every split of the edge's player. At the root, all."""


def new_trail(levels: int, n_rows: int) -> Trail:
    return Trail(*np.full((2, levels, n_rows // WORD), ~np.uint64(0)))


@step
def follow(
    forest: Forest,
    paths: Paths,
    node: int,
    trail: Trail,
    columns: Floats,
    start: int,
    size: int,
    after_sibling: bool,
) -> None:
    """Extend the trail to `node`, for `size` rows from `start` on."""
    above, level, earlier = forest.parent[node], paths.level[node], paths.level[paths.earlier[node]]
    values = columns[forest.column[above]]
    for word in range((size + WORD - 1) // WORD):
        if not after_sibling:
            trail.left[level, word] = left_word(forest, above, values, start // WORD + word)
        taking = trail.left[level, word] if node == above + 1 else ~trail.left[level, word]
        trail.passing[level, word] = trail.passing[earlier, word] & taking
