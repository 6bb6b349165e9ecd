"""Weighted means with their spread and standard error, as partial sums that merge."""

from dataclasses import dataclass

import numpy as np

from paribus.data.types import Floats, Ints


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
    def of(cls, values: Floats, weights: Floats) -> "Moments":
        """Moments over the first axis of `values`, `(n, ...)`."""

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
    def by_bin(cls, values: Floats, weights: Floats, bins: Ints, n_bins: int) -> "Moments":
        """Moments of `(n, k)` values in each bin: `(n_bins, k)`, with counts `(n_bins, 1)`."""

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

    def about(self, centre: Floats) -> tuple[Floats, Floats, Floats]:
        """`squares`, `lean` and `scatter`, measured from another centre."""
        shift = self.centre - centre
        return (
            self.squares + self.weight * shift**2,
            self.lean + self.weight_squares * shift,
            self.scatter + 2 * shift * self.lean + self.weight_squares * shift**2,
        )


def _ratio(top: Floats, bottom: Floats, otherwise: float = 0.0) -> Floats:
    out = np.full(np.broadcast_shapes(np.shape(top), np.shape(bottom)), otherwise)
    return np.asarray(np.divide(top, bottom, out=out, where=bottom > 0))
