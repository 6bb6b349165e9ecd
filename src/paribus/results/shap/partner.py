"""Finding the feature that interacts most with another, from SHAP values alone.

Without interactions a feature's SHAP value is a function of its own value. The partner is the
feature that explains most of the scatter about that function.
"""

import numpy as np

from paribus.data.distribution import Distribution
from paribus.data.table.column import Column
from paribus.data.types import Floats, Ints
from paribus.results.shap.rows import ExplainedRows

_ROWS = 5_000
_CANDIDATES = 100
_MIN_SCATTER = 1e-3
"""Of the variance of the SHAP values: less than this cannot be seen in a plot."""
_MIN_EXPLAINED = 0.05


def strongest_partner(rows: ExplainedRows, values: Floats, player: int) -> int | None:
    """The partner's position, or None if nothing explains the scatter. `values` is `(n, g)`."""
    sample = rows.sample(_ROWS)
    rows, values = rows.take(sample), values[sample]
    own = rows.cells(player)
    assert own is not None
    scatter = _about_trend(values[:, player], *own)
    if scatter.var() <= _MIN_SCATTER * values[:, player].var():
        return None
    bands = _bins(*own, int(np.clip(len(sample) // 40, 2, 12)))
    best, most = None, _MIN_EXPLAINED
    for other in np.argsort(-np.abs(values).sum(axis=0), kind="stable")[:_CANDIDATES]:
        if other != player and (cells := rows.cells(other)) is not None:
            explained = _explained(scatter, bands * (len(sample) + 1) + _bins(*cells, 4))
            if explained > most:
                best, most = int(other), explained
    return best


def _bins(column: Column, numbers: Floats, count: int) -> Ints:
    """Levels, or about `count` quantile bins; missing values have their own."""
    distinct, slot = np.unique(numbers, return_inverse=True)
    if column.is_categorical or len(distinct) <= count:
        return slot
    edges = Distribution.of(numbers).cuts(count)
    bins = np.where(np.isnan(numbers), count, np.searchsorted(edges, numbers))
    return np.unique(bins, return_inverse=True)[1]


def _about_trend(values: Floats, column: Column, numbers: Floats) -> Floats:
    """What is left after a straight line in each of many narrow bins."""
    bins = _bins(column, numbers, int(np.clip(len(values) // 12, 1, 60)))
    finite = np.where(np.isfinite(numbers), numbers, 0.0)
    across = _centred(finite / (np.abs(finite).max() or 1.0), bins)
    values = _centred(values, bins)
    spread = np.bincount(bins, across**2)
    slopes = np.bincount(bins, across * values) / np.where(spread > 0, spread, 1)
    return np.asarray(values - slopes[bins] * across)


def _centred(values: Floats, bins: Ints) -> Floats:
    return np.asarray(values - (np.bincount(bins, values) / np.bincount(bins))[bins])


def _explained(scatter: Floats, cells: Ints) -> float:
    """The share of variance between cells, adjusted so that many cells gain nothing by chance."""
    used, slot = np.unique(cells, return_inverse=True)
    if len(used) > len(scatter) / 2:
        return 0.0
    within = (_centred(scatter, slot) ** 2).sum() / (len(scatter) - len(used))
    return float(1 - within / scatter.var(ddof=1))
