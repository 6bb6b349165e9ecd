"""What a reader returns, and what several readers need."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from paribus.data.table.reading import open_table
from paribus.data.types import Array, Bools, Floats, Ints
from paribus.models.inputs import Inputs
from paribus.models.tree_model import Unsupported
from paribus.models.trees.forest import Statistics, Tree

_MAX_TABLE_ENTRIES = 2**27


@dataclass(frozen=True)
class Reading:
    """An estimator's trees, whose nodes test its own input columns."""

    trees: Sequence[Tree]
    base: Floats
    inputs: Inputs
    arithmetic: type[np.floating[Any]] = np.float64
    """The precision in which the library adds up its leaves."""
    places: Ints | None = None
    """Where the table has each input column, if the library finds them by name."""
    statistics: Statistics | None = None
    """Columns that the trees test after its inputs' own: CatBoost's target statistics."""


def declared_categories(table: Any) -> dict[int, list[Any]]:
    """By position, the levels of the columns whose dtype is categorical."""
    source = open_table(table)
    if source.library == "pandas":
        dtypes = list(table.dtypes)
    else:
        dtypes = [source.series(j).dtype for j in range(len(source.labels or ()))]
    return {
        j: dtype.categories.tolist()
        for j, dtype in enumerate(dtypes)
        if isinstance(dtype, pd.CategoricalDtype)
    }


def check_tables(n_entries: int) -> None:
    """Refuse level tables that would not fit: each split by level needs a byte per code."""
    if n_entries > _MAX_TABLE_ENTRIES:
        raise Unsupported(
            f"its splits by category need {n_entries:,} table entries, past the limit of "
            f"{_MAX_TABLE_ENTRIES:,} (codes counted from 0 without holes need the fewest)"
        )


def members(bitset: Array) -> Bools:
    """The table of levels for a set held in 32-bit words; codes past its end are not members."""
    bits = np.unpackbits(np.ascontiguousarray(bitset, "<u4").view(np.uint8), bitorder="little")
    return np.append(np.trim_zeros(bits, "b"), 0).astype(np.bool_)
