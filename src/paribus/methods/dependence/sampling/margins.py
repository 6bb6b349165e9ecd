"""One column as a mixture sees it: a level, a normal score, or both."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from paribus.data.distribution import Distribution
from paribus.data.table.column import Column
from paribus.data.types import Floats, Ints

_MAX_LEVELS = 60
_LEAST_VARIANCE = 1e-5
_LONG_TAIL = 5
"""In standard deviations."""


@dataclass(frozen=True)
class Margin:
    levels: Floats
    """The values that count as labels, ascending: common categories, both values of a flag, a
    number that most rows share, and NaN."""
    values: Floats
    """The other numbers of a numeric column, ascending."""
    scores: Floats
    """For each, a number of order 1; they ascend too."""
    cuts: Floats
    """The scores at which one value gives way to the next."""
    least_variance: float
    """What ties hide of the scores' variance. No component may claim to be narrower."""
    shares: Floats

    @classmethod
    def of(cls, column: Column, numbers: Floats, weights: Floats) -> "Margin":
        """A value's score is the mean of a standard normal variable over its share of the rows."""
        found = Distribution.of(numbers, weights)
        is_level = found.weights > found.weight / 2
        if column.is_categorical or np.count_nonzero(~is_level) < 2 or len(is_level) == 2:
            common = np.sort(np.argsort(-found.weights, kind="stable")[:_MAX_LEVELS])
            levels, values, shares = found.values[common], np.empty(0), np.empty(0)
        else:
            levels, values = found.values[is_level], found.values[~is_level]
            shares = found.weights[~is_level] / found.weights[~is_level].sum()
        levels = np.r_[levels, [np.nan] * bool(found.missing_count)]
        cuts = ndtri(np.cumsum(shares)[:-1].clip(1e-12, 1 - 1e-12))
        density = np.r_[0, np.exp(-(cuts**2) / 2) / np.sqrt(2 * np.pi), 0]
        scores = (-np.diff(density) / shares).clip(np.r_[-7, cuts], np.r_[cuts, 7])
        return cls(
            levels, values, scores, cuts, max(1 - shares @ scores**2, _LEAST_VARIANCE), shares
        )

    def straightened(self) -> tuple["Margin", float]:
        """This with the values themselves as scores, unless they have heaps or a long tail.

        Normal scores tame skew, but bend clusters and straight lines. The number is the mean log
        slope of the new scores in the old, which makes their likelihoods comparable.
        """
        if not self.is_numeric or self.shares.max() > max(0.05, 8 / len(self.values)):
            return self, 0.0  # only normal scores leave room for a heap on a round number
        with np.errstate(all="ignore"):
            centred = self.values - self.shares @ self.values
            scores = centred / np.sqrt(self.shares @ centred**2)
        if not (np.abs(scores).max() < _LONG_TAIL and (np.diff(scores) > 0).all()):
            return self, 0.0
        places, reach = np.arange(len(scores)), max(1, int(np.sqrt(len(scores)) / 2))
        low, high = np.maximum(places - reach, 0), np.minimum(places + reach, places[-1])
        slopes = (scores[high] - scores[low]) / (self.scores[high] - self.scores[low] + 1e-12)
        stretch = float(self.shares @ np.log(slopes))
        cuts, least = (scores[1:] + scores[:-1]) / 2, self.least_variance * np.exp(2 * stretch)
        return replace(self, scores=scores, cuts=cuts, least_variance=least), stretch

    @property
    def is_numeric(self) -> bool:
        return len(self.values) > 0

    @property
    def n_codes(self) -> int:
        return len(self.levels) + 1

    def codes(self, numbers: Floats) -> Ints:
        """The position of each level; one more for any other value."""
        slot = self.levels.searchsorted(numbers)
        is_level = self.levels.searchsorted(numbers, "right") > slot
        return np.where(is_level, slot, len(self.levels))

    def to_scores(self, numbers: Floats) -> Floats:
        """NaN for a level or a missing value, and throughout a column that is not numeric."""
        if not self.is_numeric:
            return np.full(len(numbers), np.nan)
        scores = self.scores[self.values[:-1].searchsorted(numbers)]
        return np.where(
            np.isnan(numbers) | (self.codes(numbers) < len(self.levels)), np.nan, scores
        )

    def to_values(self, scores: Floats) -> Floats:
        return self.values[self.cuts.searchsorted(scores)]
