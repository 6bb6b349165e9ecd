"""Where a rare level is known to occur. Its rows are too few to shape strata of similar rows."""

from dataclasses import dataclass

import numpy as np

from paribus.context.context import Context
from paribus.data.dataset import Table
from paribus.data.types import Bools, Floats, Ints
from paribus.methods.dependence.similarity import Neighbourhood

_FEW_ROWS = 30
_SMALL_SHARE = 0.05


@dataclass(frozen=True)
class RareLevels:
    """Each keeps to the range of its own rows, in the other feature that confines them most."""

    levels: Floats
    """Ascending. The rarer value of a numeric flag counts as a level."""
    others: Ints
    low: Floats
    high: Floats

    @classmethod
    def of(cls, context: Context, feature: int) -> "RareLevels | None":
        sample, columns = Neighbourhood.of(context), context.schema.columns
        values = context.data.distribution(feature).values
        if len(values) > 2 and not columns[feature].is_categorical:
            return None
        ranked = sample.ranked[:, feature]
        counts = ranked.searchsorted(values, "right") - ranked.searchsorted(values)
        levels = values[counts < min(_FEW_ROWS, _SMALL_SHARE * len(ranked))]
        if not len(levels):
            return None
        low, high = _ranges(_rows_of(context, sample, feature, levels), feature, levels)
        is_open = np.array([column.is_categorical for column in columns]) & (low < high)
        low[is_open], high[is_open] = -np.inf, np.inf
        outside = np.empty(low.shape, np.intp)
        for j, known in enumerate(sample.ranked.T):
            above = known.searchsorted(np.inf, "right") - known.searchsorted(high[:, j], "right")
            outside[:, j] = known.searchsorted(low[:, j]) + above
        outside[:, feature] = -1
        low[:, feature] = -np.inf
        high[:, feature] = np.inf
        best = np.arange(len(levels)), outside.argmax(axis=1)
        return cls(levels, best[1], low[best], high[best])

    def holds(self, rows: Floats, points: Floats) -> Bools:
        """`(n, G)`: whether each row lies in the range of each of `points`, which are `levels`."""
        slot = self.levels.searchsorted(points)
        cells = rows[:, self.others[slot]]
        return np.asarray(~((cells < self.low[slot]) | (cells > self.high[slot])))


def _rows_of(context: Context, sample: Neighbourhood, feature: int, levels: Floats) -> Floats:
    """All rows with these levels, unless they are on a cluster or outnumber the sample."""
    table = context.data
    if isinstance(table, Table):
        index = np.flatnonzero(np.isin(table.column(feature), levels) & (table.weights > 0))
        if len(index) <= len(sample.rows):
            return table.rows(index)[:, : len(table.schema.columns)]
    return sample.rows[np.isin(sample.rows[:, feature], levels)]


def _ranges(rows: Floats, feature: int, levels: Floats) -> tuple[Floats, Floats]:
    """`(levels, p)` each. A range is empty for a level without rows, and whole without values."""
    slot = levels.searchsorted(rows[:, feature])
    low, high = np.full((2, len(levels), rows.shape[1]), np.nan)
    np.fmin.at(low, slot, rows)
    np.fmax.at(high, slot, rows)
    unknown = np.where(np.isnan(low[:, [feature]]), -np.inf, np.inf)
    return np.where(np.isnan(low), -unknown, low), np.where(np.isnan(high), unknown, high)
