"""What a solver needs of the background, gathered block by block."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import add

import numpy as np

from paribus.data.types import Floats
from paribus.engines.threads import parallel_map
from paribus.engines.tree.pieces import runs
from paribus.engines.tree.row_lists.routing import raw_scores
from paribus.engines.tree.shapley.game import ForestGame
from paribus.engines.tree.shapley.indexing import count
from paribus.engines.tree.shapley.patches import Patches, keys_of

Chunk = tuple[Floats, Floats]
"""Rows by column, and their weights."""

CHUNK_ROWS = 8192
_PIECE_COUNTS = 2**22
"""Rows times patches in one thread's piece."""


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

    @property
    def mean(self) -> Floats:
        return self.total / self.weight

    def __add__(self, other: "Summary") -> "Summary":
        return Summary(*map(add, vars(self).values(), vars(other).values()))


def summarise(
    game: ForestGame, counted: Patches | None, keep_rows: bool, encoded: Floats, weights: Floats
) -> Summary:
    weighty, chunks = np.flatnonzero(weights), []
    total = np.zeros(game.n_outputs)
    centred = game.forest._replace(base=np.zeros(game.n_outputs))
    for start in range(0, len(weighty), CHUNK_ROWS):
        part = weighty[start : start + CHUNK_ROWS]
        columns, shares = game.tested(encoded[part]), weights[part].astype(np.float64)
        total += np.einsum("n,nk->k", shares, raw_scores(centred, columns.T[: len(part)]))
        chunks.append((columns, shares))
    counts = np.empty(0) if counted is None else counts_of(game, counted, chunks)
    rows = tuple(chunks) if keep_rows else ()
    return Summary(len(weighty), float(weights.sum()), total, counts, rows)


def counts_of(game: ForestGame, patches: Patches, chunks: Sequence[Chunk]) -> Floats:
    """The weight of the rows at each entry of the patches."""

    def counted(some: Patches) -> Floats:
        counts, keys = np.zeros(some.entries().sum()), keys_of(game, some)
        for columns, weights in chunks:
            count(game, some, keys, columns, weights, counts)
        return counts

    n_rows = sum(len(weights) for _, weights in chunks)
    pieces = runs(np.full(len(patches.root), n_rows), _PIECE_COUNTS)
    return np.concatenate(
        [np.empty(0), *parallel_map(counted, [patches.take(run) for run in pieces])]
    )
