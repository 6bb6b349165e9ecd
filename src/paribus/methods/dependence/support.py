"""Whether a row, with one feature changed, still lies inside the data."""

from dataclasses import dataclass

import numpy as np

from paribus.context.context import Context
from paribus.data.types import Bools, Floats, Ints
from paribus.methods.dependence.rare_levels import RareLevels
from paribus.methods.dependence.similarity import Neighbourhood, SimilarRows

_SMALLEST_STRATUM = 30
_MARGIN = 2.0
"""Ranges widen by this many mean distances between values: a sample never reaches the true ends."""
_EXPECTED_ROWS = 4.0
"""A level's absence from a stratum counts where chance would have put this many rows there."""


def plausible(context: Context, rows: Floats, feature: int, points: Floats) -> Bools:
    """`(n, G)`: whether similar rows of X reach each of the `points`, `(G,)`, in `feature`."""
    return support_of(context, feature).holds(rows, points)


def support_of(context: Context, feature: int) -> "Support":
    """The support of one feature: fitted once, and small enough to send to a cluster."""
    key = (Support, feature)
    if key not in context.memo:
        context.memo[key] = _fit(context, feature)
    found: Support = context.memo[key]
    return found


@dataclass(frozen=True)
class Support:
    """What one feature can be in each stratum of similar rows."""

    feature: int
    strata: SimilarRows
    levels: Bools | None
    """`(strata, levels)` for a categorical feature; a numeric one has `bounds`."""
    bounds: Floats
    """`(strata, 2)`: the lowest and the highest value."""
    may_be_missing: Bools
    """`(strata,)`."""
    rare: RareLevels | None

    def holds(self, rows: Floats, points: Floats) -> Bools:
        """`(n, G)`. A row's own value is always plausible."""
        stratum, own = self.strata.of(rows), rows[:, [self.feature]]
        if self.levels is None:
            low, high = self.bounds[stratum].T[:, :, None]
            inside = (points >= np.fmin(low, own)) & (points <= np.fmax(high, own))
        else:
            known = points < self.levels.shape[1]
            inside = np.zeros((len(rows), len(points)), dtype=bool)
            inside[:, known] = self.levels[:, points[known].astype(np.intp)][stratum]
        if self.rare is not None:
            is_rare = np.isin(points, self.rare.levels)
            inside[:, is_rare] = self.rare.holds(rows, points[is_rare])
        inside |= points == own
        inside[:, np.isnan(points)] = self.may_be_missing[stratum, None] | np.isnan(own)
        return np.asarray(inside)


def _fit(context: Context, feature: int) -> Support:
    sample = Neighbourhood.of(context)
    strata = sample.strata((feature,), min(_SMALLEST_STRATUM, max(5, len(sample.rows) // 10)))
    stratum, numbers = strata.of(sample.rows), sample.rows[:, feature]
    column, whole = context.schema.columns[feature], context.data.distribution(feature)
    may_be_missing = _possible(stratum, np.isnan(numbers).astype(np.intp), 2)[:, 1]
    may_be_missing &= whole.missing_count > 0
    rare = RareLevels.of(context, feature)
    if column.is_categorical:
        count = len(column.levels)
        levels = _possible(stratum, column.codes(numbers), count + 1)[:, :count]
        levels &= np.isin(np.arange(count), whole.values)
        return Support(feature, strata, levels, np.empty((0, 2)), may_be_missing, rare)
    bounds = np.array([_range(numbers[stratum == each]) for each in range(strata.count)])
    if len(whole.values):
        # A stratum that reaches an end of the sample reaches that end of the whole table.
        bounds[bounds[:, 0] <= np.fmin.reduce(numbers), 0] = whole.values[0]
        bounds[bounds[:, 1] >= np.fmax.reduce(numbers), 1] = whole.values[-1]
    return Support(feature, strata, None, bounds, may_be_missing, rare)


def _range(numbers: Floats) -> tuple[float, float]:
    present, finite = numbers[~np.isnan(numbers)], numbers[np.isfinite(numbers)]
    if not len(present):
        return np.nan, np.nan
    margin = _MARGIN * np.ptp(finite) / len(finite) if len(finite) else 0.0
    return present.min() - margin, present.max() + margin


def _possible(stratum: Ints, codes: Ints, n_codes: int) -> Bools:
    """`(strata, codes)`: seen there, or too rare for its absence to mean anything."""
    sizes = np.bincount(stratum)
    flat = np.bincount(stratum * n_codes + codes, minlength=len(sizes) * n_codes)
    counts = flat.reshape(len(sizes), n_codes)
    seen, totals, shares = counts > 0, counts.sum(axis=0), sizes / sizes.sum()
    is_missed = np.outer(shares, totals) >= _EXPECTED_ROWS
    # A rare level still shows where it belongs, if its rows keep to a small part of the table.
    is_confined = (shares @ seen) ** (totals - seen.sum(axis=0)) < 1e-3
    is_confined &= totals >= 3 * seen.sum(axis=0)
    return np.asarray(seen | ~(is_missed | is_confined))
