"""Standard errors for a loss that is no mean over rows, such as the area under a ROC curve.

A shuffled row is a pair of a receiver and a donor. The rows are dealt into parts, and the rise in
loss is measured again without the pairs that touch each part: a jackknife. Those pairs are a share
s of all, and their own rise deviates (1 − s) / s times as far, the other way. Large tables measure
that instead, which is cheaper. Clusters are dealt whole.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from paribus.data.moments import widening
from paribus.data.types import Array, Floats, Ints, Words
from paribus.methods.losses.loss import Loss

_PARTS = 20
_MANY_PAIRS = 10_000
_MAX_REPEATS = 20
_MANY_CLUSTERS = 200
"""With fewer, the pairs that touch a part are too unlike the others to be measured alone."""


@dataclass(frozen=True)
class Resampler:
    loss: Loss
    y: Array
    weights: Floats | None
    own: Floats
    """`(n, k)`: the predictions of the unchanged rows."""
    receivers: Words
    """`(n,)` and `(repeats, n)`: numbers for the rows and their donors, in a random order."""
    donors: Words
    is_clustered: bool = False
    """Whether those numbers are the clusters' codes."""

    def errors(self, swapped: Floats) -> tuple[float, float]:
        """From `(repeats, n, k)` predictions: the errors that `Shuffled` holds, or NaN."""
        if self._count < 3:
            return np.nan, np.nan
        after = np.array([self._loss(rows, swapped[at, rows]) for at, rows in self._subsets()])
        share = 1 - (1 - 1 / self._count) ** 2
        reach = share if self._is_large else 1 - share
        scale = reach * np.sqrt(self._count)
        if self.is_clustered:
            scale *= widening(self._count) / (1 if self._is_large else np.sqrt(reach))
        with np.errstate(divide="ignore", invalid="ignore"):
            relative = after - self._before * after.mean() / self._before.mean()
        return scale * np.std(after - self._before, ddof=1), scale * np.std(relative, ddof=1)

    @cached_property
    def _units(self) -> Words:
        return np.unique(self.receivers)

    @property
    def _count(self) -> int:
        return min(_PARTS, len(self._units))

    @property
    def _is_large(self) -> bool:
        is_mixed = not self.is_clustered or len(self._units) > _MANY_CLUSTERS
        return is_mixed and self.donors[:_MAX_REPEATS].size > _MANY_PAIRS

    @cached_property
    def _before(self) -> Floats:
        return np.array([self._loss(rows, self.own[rows]) for _, rows in self._subsets()])

    def _subsets(self) -> Iterator[tuple[Ints, ...]]:
        """For each part, the repeat and the receiver of the pairs to measure."""
        repeats = _MAX_REPEATS if self._is_large else min(_MAX_REPEATS, _MANY_PAIRS // len(self.y))
        receivers, donors = map(self._part_of, (self.receivers, self.donors[: max(1, repeats)]))
        for part in range(self._count):
            touches = (receivers == part) | (donors == part)
            yield np.nonzero(touches if self._is_large else ~touches)

    def _part_of(self, units: Words) -> Ints:
        """The receivers are dealt evenly. Donors from another table go by their own number."""
        ranks = self._units.searchsorted(units).astype(np.uint64)
        return (np.where(np.isin(units, self._units), ranks, units) % self._count).astype(np.intp)

    def _loss(self, rows: Ints, predictions: Floats) -> float:
        weights = None if self.weights is None else self.weights[rows]
        with suppress(ValueError):  # a part can hold all the rows of a class
            return self.loss.total(self.y[rows], predictions, weights)
        return np.nan
