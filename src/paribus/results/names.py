"""Names as a column of a table."""

from collections.abc import Sequence

import numpy as np

from paribus.data.types import Array, Name


def name_column(names: Sequence[Name]) -> Array:
    """The names as they are, or as text if their types differ: Parquet holds one type a column."""
    is_mixed = len({type(name) for name in names}) > 1
    return np.fromiter(map(str, names) if is_mixed else names, dtype=object)
