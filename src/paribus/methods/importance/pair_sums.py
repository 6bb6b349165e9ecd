"""Partial sums for a mean over pairs of rows, and its standard error.

A shuffled row is a pair: a receiver and a donor. Two pairs are dependent when they share a row
in either role. With e the weighted deviation of a pair from the mean, and t the sum of e over the
pairs that touch one row, the variance of Σ e is Σ t² − Σ e², as each pair touches two rows.
Rows are hashed into a fixed number of buckets that stand in for them: that keeps the expectation,
and bounds the memory. Where rows come in clusters, those take the place of the rows.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from paribus.data.keys import scramble
from paribus.data.moments import widening
from paribus.data.types import Floats, Ints, Words

_BUCKETS = 2**11


@dataclass(frozen=True)
class PairSums:
    """Below, w is the receiver's weight, d a pair's rise in loss, and g the number of groups."""

    count: int
    weight: float
    loss: float
    """Σ w · the loss of the unchanged row."""
    by_repeat: Floats
    """`(g, repeats)`: Σ w d."""
    powers: Floats
    """`(3, g)`: Σ w², Σ w² d and Σ w² d² over all pairs."""
    touching: Floats
    """`(g, buckets)`: Σ w d over the pairs that touch a bucket."""
    by_row: Floats
    """`(4, g or 1, buckets)`: Σ w over those pairs; Σ w, Σ w loss and Σ w divisor over rows."""

    @classmethod
    def of(
        cls,
        rises: Floats,
        losses: Floats,
        divisor: Floats,
        weights: Floats,
        pairs: list[tuple[Words, Words]],
    ) -> "PairSums":
        """`rises` is `(g, repeats, n)`; `pairs` identifies the rows, once or for each group."""
        n_groups, n_repeats, _ = rises.shape
        weighted = rises * weights
        received = weighted.sum(axis=1)
        buckets = [(_bucket(own), _bucket(donors).ravel()) for own, donors in pairs]
        total = partial(np.bincount, minlength=_BUCKETS)
        touching = np.empty((n_groups, _BUCKETS))
        for group in range(n_groups):
            own, donors = buckets[group % len(buckets)]
            touching[group] = total(own, received[group]) + total(donors, weighted[group].ravel())
        by_row = np.empty((4, len(buckets), _BUCKETS))
        for place, (own, donors) in enumerate(buckets):
            by_row[1:, place] = [total(own, weights * each) for each in (1, losses, divisor)]
            lent = total(donors, np.tile(weights, n_repeats))
            by_row[0, place] = n_repeats * by_row[1, place] + lent
        powers = (
            np.full(n_groups, n_repeats * (weights @ weights)),
            received @ weights,
            np.einsum("grn,grn->g", weighted, weighted),
        )
        totals = len(weights), weights.sum(), float(weights @ losses), weighted.sum(axis=2)
        return cls(*totals, np.array(powers), touching, by_row)

    def __add__(self, other: "PairSums") -> "PairSums":
        return PairSums(*(value + vars(other)[name] for name, value in vars(self).items()))

    @property
    def baseline(self) -> float:
        return self.loss / self.weight

    @property
    def rises(self) -> Floats:
        """`(g, repeats)`."""
        return self.by_repeat / self.weight

    def std_error(
        self, slope: Floats, base_slope: Floats, divisor_slope: Floats, is_clustered: bool
    ) -> Floats:
        """Of a function with these slopes in the mean rise, the baseline and the divisor."""
        pair_weights, weights, losses, divisors = self.by_row
        count = np.count_nonzero(weights[0]) if is_clustered else self.count
        if count < 3:
            return np.full(len(slope), np.nan)
        mean, n_repeats = self.rises.mean(axis=1), self.by_repeat.shape[1]
        influence = (
            slope[:, None] * (self.touching - mean[:, None] * pair_weights) / n_repeats
            + base_slope[:, None] * (losses - self.baseline * weights)
            + divisor_slope[:, None] * (divisors - weights)
        )
        squares = self.powers[2] - 2 * mean * self.powers[1] + mean**2 * self.powers[0]
        counted_twice = (slope / n_repeats) ** 2 * squares
        if is_clustered:  # the jackknife, as in `Moments`
            influence /= 1 - weights / self.weight
        total = (influence**2).sum(axis=1)
        # The difference of two noisy sums can come out near zero, or below it.
        variance = np.maximum(total - counted_twice, total / 4) / self.weight**2
        if not is_clustered:
            return np.asarray(np.sqrt(variance * count / (count - 2)))
        effective = max(2, self.weight**2 / (weights[0] ** 2).sum())
        return _widened(np.sqrt(variance * (count - 1) / count), slope * mean, effective)


def _widened(error: Floats, rise: Floats, n_clusters: float) -> Floats:
    """An error for which limits at 1.96 errors cover, with this effective number of clusters.

    A rise is like a variance: a sample that understates it understates its error too. So the error
    is taken at a rise that is one error higher. With error² = a + c · rise², that adds c · rise,
    where c is at most 2 / clusters, as for a variance, and at most what leaves a ≥ 0.
    """
    error, rise = error * widening(n_clusters), np.maximum(rise, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(error + np.fmin(2 * rise / n_clusters, error**2 / rise))


def _bucket(identities: Words) -> Ints:
    """The first rows get a bucket each, and the others a random one."""
    mixed = np.where(identities < _BUCKETS, identities, scramble(identities))
    return (mixed & np.uint64(_BUCKETS - 1)).astype(np.intp)
