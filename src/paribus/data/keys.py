"""Keys that follow a row's content, so that a seeded sample ignores order and partitions."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from paribus.data.table.column import Column
from paribus.data.types import Floats, Words


def scramble(words: Words, salt: int = 0) -> Words:
    """A one-to-one mix of 64-bit words whose results look independent (SplitMix64)."""
    mixed = words + np.uint64((salt + 1) * 0x9E3779B97F4A7C15 % 2**64)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.asarray(mixed ^ (mixed >> np.uint64(31)))


def content_hashes(columns: Sequence[Column], rows: Floats) -> Words:
    """One hash per row, the same for equal rows whatever the order of the levels."""
    cells = rows + 0.0  # also turns -0.0 into 0.0
    for j, column in enumerate(columns):
        if column.is_categorical:
            cells[:, j] = column.level_keys[column.codes(rows[:, j])]
    cells[np.isnan(cells)] = np.nan
    words = cells.view(np.uint64)
    words ^= words >> np.uint64(32)  # small whole numbers differ in their top bits alone
    factors = scramble(np.arange(rows.shape[1], dtype=np.uint64)) | np.uint64(1)
    return scramble(np.einsum("np,p->n", words, factors))


def copy_numbers(hashes: Words, variants: Callable[[], Words] | None = None) -> Words:
    """Number the rows of each hash from 0: by their `variants`, then in row order."""
    numbers = np.zeros(len(hashes), dtype=np.uint64)
    repeated = np.flatnonzero(pd.Series(hashes).duplicated(keep=False))
    if not len(repeated):
        return numbers
    ranks = (hashes[repeated],) if variants is None else (variants()[repeated], hashes[repeated])
    order = repeated[np.lexsort(ranks)]
    ranked = hashes[order]
    numbers[order] = np.arange(len(order)) - np.searchsorted(ranked, ranked)
    return numbers


def row_keys(hashes: Words, copies: Words) -> Words:
    """Distinct keys: equal rows are told apart by their copy number."""
    return scramble(hashes + scramble(copies))
