"""The few rows of X on which a model is tried."""

import numpy as np

from paribus.data.dataset import BLOCK_CELLS, Table
from paribus.data.table.reading import Source
from paribus.data.types import Floats, Ints

_EVEN_ROWS = 128
_MAX_ROWS = 512


def check_positions(source: Source, table: Table) -> Ints:
    """An even spread, then each column's missing values, then its extremes."""
    positions, features = even_spread(table.n_rows), range(len(table.schema.columns))
    if source.library != "sparse":
        found = [_missing_and_extremes(table.column(j)) for j in features]
        for place, j in enumerate(table.schema.owner.tolist()):
            if (missing := found[j][0]) is not None:
                positions += [missing, *source.missing_markers(place)]
        positions += [row for _, extremes in found for row in extremes]
    return np.sort(list(dict.fromkeys(positions))[: most_check_rows(source.shape[1])])


def even_spread(n_rows: int) -> list[int]:
    return list(np.linspace(0, n_rows - 1, _EVEN_ROWS).astype(int).tolist())


def most_check_rows(n_columns: int) -> int:
    return max(2, min(_MAX_ROWS, BLOCK_CELLS // max(1, n_columns)))


def _missing_and_extremes(numbers: Floats) -> tuple[int | None, list[int]]:
    """The position of a column's first missing value, if any, and those of its extremes."""
    low = int(numbers.argmin())  # it stops at the first NaN
    if not np.isnan(numbers[low]):
        return None, [low, int(numbers.argmax())]
    present = np.where(np.isnan(numbers), 0.0, numbers)
    return low, [int(present.argmin()), int(present.argmax())]
