"""Vectors in cells, such as embeddings. Each distinct vector is one level of its column."""

from hashlib import blake2b
from typing import Any, Self

import numpy as np
import pandas as pd


class Vector(str):
    """A label that shows the start of a vector, and stands for all of it."""

    cell: Any
    """The list or array itself."""

    @classmethod
    def of(cls, cell: Any) -> Self:
        numbers = np.asarray(cell, np.float64)
        start = ", ".join(f"{number:.3g}" for number in numbers[:2])
        digest = blake2b(numbers.tobytes(), digest_size=8).hexdigest()
        label = cls(f"[{start}{', ...' * (len(numbers) > 2)}] #{digest}")
        label.cell = cell.copy()
        return label


def as_labels(values: pd.Series) -> pd.Series:
    """A column of vectors as `Vector` labels, and any other column as it is."""
    if values.dtype != object and getattr(values.dtype, "type", None) is not list:
        return values
    cells = values.to_numpy(object)
    first = next((cell for cell in cells if not _is_missing(cell)), None)
    if not isinstance(first, list | np.ndarray):
        return values
    if not all(_is_missing(cell) or _is_vector(cell, len(first)) for cell in cells):
        return values
    labels = [None if _is_missing(cell) else Vector.of(cell) for cell in cells]
    return pd.Series(labels, dtype=object)


def _is_missing(cell: Any) -> bool:
    return pd.isna(cell) is True


def _is_vector(cell: Any, length: int) -> bool:
    if not isinstance(cell, list | np.ndarray) or len(cell) != length or not length:
        return False
    return isinstance(cell[0], int | float | np.number) and np.asarray(cell).dtype.kind in "iuf"
