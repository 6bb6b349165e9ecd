"""Weighted means with their spread and standard error, as partial sums that merge.

Where rows come in clusters, the error is that of the jackknife which leaves out one cluster at a
time. It is widened by Student's t over the normal quantile, so that every result's 95% limits lie
1.96 errors from its value.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import csc_array
from scipy.special import ndtri, stdtr, stdtrit

from paribus.data.types import Array, Floats, Ints

MAX_CLUSTERS = 1024
"""More clusters than this share buckets. That bounds time and memory, and moves an error by 2%.

It relies on clusters being numbered in an order that has nothing to do with their values.
"""


@dataclass(frozen=True)
class Moments:
    """Sums about the running mean, so that values near 1e12 keep their small differences.

    With d = value - mean: `squares` is Σ w d², `lean` is Σ w² d and `scatter` is Σ w² d².
    """

    count: Ints
    """Rows of positive weight. It, `weight` and `weight_squares` broadcast against `centre`."""
    weight: Floats
    weight_squares: Floats
    centre: Floats
    """The weighted mean, or 0 where there are no rows."""
    squares: Floats
    lean: Floats
    scatter: Floats

    @classmethod
    def of(cls, values: Floats, weights: Floats, clusters: Ints | None = None) -> "Moments":
        """Moments over the first axis of `values`, `(n, ...)`."""
        if clusters is not None:
            plain = Moments.of(values, weights)
            return ClusteredMoments.around(plain, values - plain.centre, weights, 0, clusters)

        def total(factors: Floats, terms: Floats) -> Floats:
            return np.asarray(np.einsum("n,n...->...", factors, terms))

        weight, squared = np.asarray(weights.sum()), weights**2
        # Measuring from one row makes the mean of equal values exact, and their spread zero.
        anchor = values[weights.argmax()] if len(values) else np.zeros(values.shape[1:])
        deviations = values - anchor
        shift = _ratio(total(weights, deviations), weight)
        deviations -= shift
        lean = total(squared, deviations)
        deviations *= deviations
        count, weight_squares = np.asarray((weights > 0).sum()), np.asarray(squared.sum())
        squares, scatter = total(weights, deviations), total(squared, deviations)
        return cls(count, weight, weight_squares, anchor + shift, squares, lean, scatter)

    @classmethod
    def by_bin(
        cls, values: Floats, weights: Floats, bins: Ints, n_bins: int, clusters: Ints | None = None
    ) -> "Moments":
        """Moments of `(n, k)` values in each bin: `(n_bins, k)`, with counts `(n_bins, 1)`."""
        if clusters is not None:
            plain = Moments.by_bin(values, weights, bins, n_bins)
            deviations = values - plain.centre.take(bins, axis=0)
            return ClusteredMoments.around(plain, deviations, weights, bins, clusters)

        def total(terms: Floats) -> Floats:
            sums = [np.bincount(bins, column, n_bins) for column in terms.T]
            return np.stack(sums, axis=1).astype(np.float64)

        if (weights == 1).all():  # then d sums to zero, and the two sums of d² are one
            count = np.bincount(bins, minlength=n_bins)[:, None]
            weight = count.astype(np.float64)
            centre = _ratio(total(values), weight)
            squares = total((values - centre.take(bins, axis=0)) ** 2)
            return cls(count, weight, weight, centre, squares, np.zeros_like(centre), squares)
        w = weights[:, None]
        weight = total(w)
        centre = _ratio(total(w * values), weight)
        deviations = values - centre[bins]
        count = np.bincount(bins[weights > 0], minlength=n_bins)[:, None]
        sums = total(w * deviations**2), total(w**2 * deviations), total((w * deviations) ** 2)
        return cls(count, weight, total(w**2), centre, *sums)

    def __add__(self, other: "Moments") -> "Moments":
        weight = self.weight + other.weight
        centre = self.centre + (other.centre - self.centre) * _ratio(other.weight, weight)
        sums = (a + b for a, b in zip(self.about(centre), other.about(centre), strict=True))
        weight_squares = self.weight_squares + other.weight_squares
        return Moments(self.count + other.count, weight, weight_squares, centre, *sums)

    def __getitem__(self, bins: Any) -> Self:
        """The moments of some of the bins of `by_bin`."""
        return type(self)(**{name: array[bins] for name, array in vars(self).items()})

    @property
    def mean(self) -> Floats:
        """NaN where there are no rows."""
        return np.where(self.weight > 0, self.centre, np.nan)

    @property
    def spread(self) -> Floats:
        """The weighted standard deviation of the rows; NaN where there are none."""
        return np.sqrt(_ratio(self.squares, self.weight, np.nan))

    @property
    def std_error(self) -> Floats:
        """Of the mean, with rows as the sampled units; NaN with fewer than two rows.

        It is sqrt(Σ w² d² · n / (n - 1)) / Σ w, which the scale of the weights does not change.
        """
        count = self.count.astype(np.float64)
        correction = _ratio(count, count - 1, np.nan)
        return _ratio(np.sqrt(np.maximum(self.scatter, 0) * correction), self.weight, np.nan)

    @property
    def n_units(self) -> Floats:
        """How many independent units the mean rests on: Kish's effective rows, or the clusters."""
        return self.effective_size

    @property
    def effective_size(self) -> Floats:
        """As many rows or clusters of equal weight would be worth as much (Kish)."""
        return _ratio(self.weight**2, self.weight_squares)

    @property
    def p_value(self) -> Floats:
        """Of a one-sided t-test that the true mean is at most zero."""
        return self._t_test(self.std_error)

    def _t_test(self, error: Floats) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            chance = stdtr(self.effective_size - 1, -self.mean / error)
        return np.where((self.mean == 0) & (error == 0), 1.0, chance)

    def about(self, centre: Floats) -> tuple[Floats, Floats, Floats]:
        """`squares`, `lean` and `scatter`, measured from another centre."""
        shift = self.centre - centre
        return (
            self.squares + self.weight * shift**2,
            self.lean + self.weight_squares * shift,
            self.scatter + 2 * shift * self.lean + self.weight_squares * shift**2,
        )


@dataclass(frozen=True)
class ClusteredMoments(Moments):
    """Moments whose sampled units are clusters. These lie along one more axis, the last."""

    cluster_weights: Floats
    """Σ w in each cluster."""
    cluster_sums: Floats
    """Σ w d in each cluster."""

    @classmethod
    def around(
        cls, plain: Moments, deviations: Floats, weights: Floats, bins: Ints | int, clusters: Ints
    ) -> "ClusteredMoments":
        """Add the sums by cluster to `plain`, from its rows' `deviations` from their bin's mean."""
        buckets, n_bins, n = clusters % MAX_CLUSTERS, plain.weight.size, len(weights)
        size = int(buckets.max(initial=0)) + 1
        cells = buckets.astype(np.intp) + size * np.asarray(bins, np.intp)
        members = csc_array((weights, cells, np.arange(n + 1)), shape=(n_bins * size, n))
        sums = members @ deviations.reshape(n, plain.centre.size // n_bins)
        totals = np.bincount(cells, weights, n_bins * size).astype(np.float64, copy=False)
        return cls(
            **vars(plain),
            cluster_weights=totals.reshape(*plain.weight.shape, size),
            cluster_sums=sums.reshape(n_bins, size, -1)
            .swapaxes(1, 2)
            .reshape(*plain.centre.shape, size),
        )

    def __add__(self, other: Moments) -> "ClusteredMoments":
        assert isinstance(other, ClusteredMoments)
        plain = super().__add__(other)
        sums = (each.cluster_sums_about(plain.centre) for each in (self, other))
        return ClusteredMoments(
            **vars(plain),
            cluster_weights=add_by_cluster(self.cluster_weights, other.cluster_weights),
            cluster_sums=add_by_cluster(*sums),
        )

    def cluster_sums_about(self, centre: Floats) -> Floats:
        """`cluster_sums`, measured from another centre."""
        return self.cluster_sums + self.cluster_weights * (self.centre - centre)[..., None]

    @property
    def shifts(self) -> Floats:
        """`(..., clusters)`: how far the mean moves without each cluster; 0 if it has one."""
        others = (self.weight[..., None] - self.cluster_weights) * (self.n_units[..., None] > 1)
        return _ratio(-self.cluster_sums, others)

    @property
    def n_units(self) -> Floats:
        return np.asarray((self.cluster_weights > 0).sum(axis=-1), np.float64)

    @property
    def effective_size(self) -> Floats:
        return _ratio(self.weight**2, (self.cluster_weights**2).sum(axis=-1))

    @property
    def std_error(self) -> Floats:
        """Of the mean; NaN with fewer than two clusters."""
        return jackknife_error(self.shifts, self.n_units)

    @property
    def p_value(self) -> Floats:
        return self._t_test(self.std_error / widening(self.n_units))


def jackknife_error(shifts: Floats, n_clusters: Array | int) -> Floats:
    """The widened error of a figure that moves by `shifts`, `(..., clusters)`, without each one."""
    count = np.asarray(n_clusters, np.float64)
    variance = np.einsum("...g,...g->...", shifts, shifts) * _ratio(count - 1, count)
    return np.asarray(np.sqrt(variance) * widening(count))


def widening(n_clusters: Array | float) -> Floats:
    """Student's t on one less than so many degrees of freedom, over 1.96; NaN under two."""
    return np.asarray(stdtrit(np.asarray(n_clusters, np.float64) - 1, 0.975) / ndtri(0.975))


def intraclass_correlation(values: Floats, clusters: Ints) -> float:
    """The share of the variance that lies between clusters; 0 if no two rows share one."""
    sizes = np.bincount(clusters)
    freedom = len(values) - np.count_nonzero(sizes)
    if not freedom or not np.ptp(values):
        return 0.0
    within = values - np.bincount(clusters, values)[clusters] / sizes[clusters]
    return max(0.0, float(1 - within @ within / freedom / values.var(ddof=1)))


def add_by_cluster(first: Floats, second: Floats) -> Floats:
    """Add two arrays whose last axes stop at the last cluster that each has met."""
    short, long = sorted((first, second), key=lambda each: each.shape[-1])
    total = long.copy(order="K")
    total[..., : short.shape[-1]] += short
    return total


def _ratio(top: Floats, bottom: Floats, otherwise: float = 0.0) -> Floats:
    out = np.full(np.broadcast_shapes(np.shape(top), np.shape(bottom)), otherwise)
    return np.asarray(np.divide(top, bottom, out=out, where=bottom > 0))
