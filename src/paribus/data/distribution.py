"""The distribution of one feature: all that grids, bins and histograms need to know."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from paribus.data.types import Floats, Ints


@dataclass(frozen=True)
class Distribution:
    """The distinct numbers of a feature among rows of positive weight."""

    values: Floats
    """Ascending; may hold infinities, never NaN."""
    weights: Floats
    counts: Ints
    missing_weight: float
    missing_count: int
    exact: bool = True
    """False where `values` only sketch a table too large to sort."""

    @classmethod
    def of(cls, numbers: Floats, weights: Floats | None = None) -> "Distribution":
        if weights is None:
            return cls._of_sorted(np.sort(numbers))
        numbers, weights = numbers[weights > 0], weights[weights > 0]
        missing = np.isnan(numbers)
        values, slot, counts = np.unique(numbers[~missing], return_inverse=True, return_counts=True)
        totals = np.bincount(slot, weights[~missing], len(values)).astype(np.float64)
        return cls(values, totals, counts, float(weights[missing].sum()), int(missing.sum()))

    @classmethod
    def _of_sorted(cls, ascending: Floats) -> "Distribution":
        """As `np.unique` would, with fewer copies of a long column. NaN is sorted last."""
        known = ascending[: ascending.searchsorted(np.nan)]
        n_missing, is_first = len(ascending) - len(known), np.ones(len(known) + 1, np.bool_)
        np.not_equal(known[1:], known[:-1], out=is_first[1:-1])
        if is_first.all():
            weights, counts = (np.broadcast_to(one, len(known)) for one in (1.0, 1))
            return cls(known, weights, counts, float(n_missing), n_missing)
        counts = np.diff(np.flatnonzero(is_first))
        return cls(
            known[is_first[:-1]], counts.astype(np.float64), counts, float(n_missing), n_missing
        )

    def finite(self) -> "Distribution":
        if np.isfinite(self.values[:1]).all() and np.isfinite(self.values[-1:]).all():
            return self
        keep = np.isfinite(self.values)
        return replace(
            self, values=self.values[keep], weights=self.weights[keep], counts=self.counts[keep]
        )

    @property
    def weight(self) -> float:
        """Of the rows that are not missing."""
        below = self._weight_up_to
        return float(len(self.values) if below is None else below[-1])

    def reaching(self, weights: Floats) -> Ints:
        """The places of the smallest values with at least this much weight at or below them."""
        below = self._weight_up_to
        places = (
            np.ceil(weights).astype(np.intp) - 1 if below is None else below.searchsorted(weights)
        )
        return places.clip(0, len(self.values) - 1)

    def quantiles(self, shares: Floats) -> Floats:
        """The smallest values with at least these shares of the weight at or below them.

        This is the inverse empirical CDF, so an integer weight acts as that many rows.
        """
        # A share such as 3/11 is rounded; the slack keeps that from skipping to the next rank.
        wanted = np.asarray(shares) * self.weight * (1 - 1e-12)
        return np.asarray(self.values[self.reaching(wanted)])

    def cuts(self, n_bins: int) -> Floats:
        """The distinct inner edges of bins of equal weight, which are closed on the right."""
        return np.unique(self.quantiles(np.arange(1, n_bins) / n_bins))

    @cached_property
    def _weight_up_to(self) -> Floats | None:
        """The weight at or below each value, or None where that is simply its rank."""
        return None if (self.weights == 1).all() else np.cumsum(self.weights)
