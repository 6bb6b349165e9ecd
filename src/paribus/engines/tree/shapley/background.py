"""What a solver needs of the background, gathered block by block."""

from dataclasses import dataclass

import numpy as np

from paribus.data.types import Floats, Ints
from paribus.engines.tree.compiling import kernel
from paribus.engines.tree.shapley.game import Game
from paribus.engines.tree.shapley.indexing import count
from paribus.engines.tree.shapley.patches import Patches, keys_of
from paribus.engines.tree.splits import partition
from paribus.models.forest import Forest

Chunk = tuple[Floats, Floats]
"""Rows by column, and their weights."""

_CHUNK_ROWS = 8192


@dataclass(frozen=True, eq=False)
class Summary:
    n_rows: int
    weight: float
    total: Floats
    """The weighted sum of the centred trees' values."""
    counts: Floats
    """The weight at each entry of the counted patches."""
    chunks: tuple[Chunk, ...]
    """The rows themselves, if some trees are too large to be counted."""

    def __add__(self, other: "Summary") -> "Summary":
        return Summary(
            self.n_rows + other.n_rows,
            self.weight + other.weight,
            self.total + other.total,
            self.counts + other.counts,
            self.chunks + other.chunks,
        )


def summarise(
    game: Game, counted: Patches, keep_rows: bool, encoded: Floats, weights: Floats
) -> Summary:
    weighty = np.flatnonzero(weights)
    parts = (weighty[at : at + _CHUNK_ROWS] for at in range(0, len(weighty), _CHUNK_ROWS))
    chunks = tuple((game.tested(encoded[part]), weights[part].astype(float)) for part in parts)
    total = np.zeros(game.n_outputs)
    pending = np.zeros((int(game.forest.depth.max()) + 1, 3), np.int64)
    for columns, shares in chunks:
        order = np.arange(len(shares), dtype=np.uint32)
        _add_leaves(game.forest, columns, shares, order, pending, total)
    counts = counts_of(game, counted, chunks)
    return Summary(len(weighty), float(weights.sum()), total, counts, chunks if keep_rows else ())


def counts_of(game: Game, patches: Patches, chunks: tuple[Chunk, ...]) -> Floats:
    """The weight of the rows at each entry of the patches."""
    counts = np.zeros(patches.entries().sum())
    if len(counts):
        keys = keys_of(game, patches)
        for columns, weights in chunks:
            count(game, patches, keys, columns, weights, counts)
    return counts


@kernel
def _add_leaves(
    forest: Forest, columns: Floats, weights: Floats, order: Ints, pending: Ints, total: Floats
) -> None:
    for tree in range(len(forest.output)):
        top, node, start, end = 0, np.int64(forest.roots[tree]), 0, len(weights)
        while top >= 0:
            while forest.right[node] >= 0 and start < end:
                middle = start + partition(
                    forest, node, columns[forest.column[node]], order[start:end]
                )
                top += 1
                pending[top, 0], pending[top, 1], pending[top, 2] = forest.right[node], middle, end
                node, end = node + 1, middle
            weight = 0.0
            for row in order[start:end]:
                weight += weights[row]
            for part in range(forest.value.shape[1]):
                total[forest.output[tree] + part] += weight * forest.value[node, part]
            node, start, end = pending[top, 0], pending[top, 1], pending[top, 2]
            top -= 1
