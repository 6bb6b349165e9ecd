"""Limits for the difference and the ratio of two figures, from each one's own limits.

This is the method of variance estimates recovery (MOVER) of Zou and Donner. Each figure's error is
read from its limit on the side that matters, so lopsided limits, as of a rate near 0, carry over.
"""

from typing import NamedTuple

import numpy as np

from paribus.data.types import Floats


class Limited(NamedTuple):
    value: Floats
    low: Floats
    high: Floats

    def unsigned(self) -> "Limited":
        is_negative = self.value < 0
        low, high = np.where(is_negative, [-self.high, -self.low], [self.low, self.high])
        return Limited(np.abs(self.value), low, high)


def difference(a: Limited, b: Limited, correlation: Floats) -> Limited:
    """a − b, where their errors have this correlation."""

    def reach(first: Floats, second: Floats) -> Floats:
        return np.sqrt(np.maximum(first**2 + second**2 - 2 * correlation * first * second, 0))

    value = a.value - b.value
    below = reach(a.value - a.low, b.high - b.value)
    above = reach(a.high - a.value, b.value - b.low)
    return Limited(value, value - below, value + above)


@np.errstate(divide="ignore", invalid="ignore")
def ratio(a: Limited, b: Limited, correlation: Floats) -> Limited:
    """a / b. It has no limits where a figure could have either sign."""
    value, is_negative = a.value / b.value, a.value * b.value < 0
    correlation = np.where(is_negative, -correlation, correlation)
    a, b = a.unsigned(), b.unsigned()
    low, high = _lowest_ratio(a, b, correlation), 1 / _lowest_ratio(b, a, correlation)
    limits = np.where(is_negative, [-high, -low], [low, high])
    return Limited(value, *np.where((a.low >= 0) & (b.low >= 0), limits, np.nan))


def _lowest_ratio(a: Limited, b: Limited, correlation: Floats) -> Floats:
    """The R at which the lower limit of a − R b is 0: the smaller root of p R² − 2 q R + s."""
    below, above = a.value - a.low, b.high - b.value
    p, s = b.value**2 - above**2, a.value**2 - below**2
    q = a.value * b.value - correlation * below * above
    return np.where(s > 0, s / (q + np.sqrt(np.maximum(q**2 - p * s, 0))), 0.0)
