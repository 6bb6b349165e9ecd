"""Standard errors for a loss that is no mean over rows, such as the area under a ROC curve.

A shuffled row is a pair of a receiver and a donor. The rows are dealt into parts, and the rise in
loss is measured again without the pairs that touch each part: a jackknife. Those pairs are a share
s of all, and their own rise deviates (1 − s) / s times as far, the other way. Large tables measure
that instead, which is cheaper.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from paribus.data.types import Array, Floats, Ints, Words
from paribus.methods.losses.loss import Loss

_PARTS = 20
_MANY_PAIRS = 10_000
_MAX_REPEATS = 20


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

    def errors(self, swapped: Floats) -> tuple[float, float]:
        """From `(repeats, n, k)` predictions: the errors that `Shuffled` holds, or NaN."""
        if len(self.y) < 3:
            return np.nan, np.nan
        after = np.array([self._loss(rows, swapped[at, rows]) for at, rows in self._subsets()])
        share = 1 - (1 - 1 / self._count) ** 2
        reach = share if self._is_large else 1 - share
        scale = reach * np.sqrt(self._count)
        with np.errstate(divide="ignore", invalid="ignore"):
            relative = after - self._before * after.mean() / self._before.mean()
        return scale * np.std(after - self._before, ddof=1), scale * np.std(relative, ddof=1)

    @property
    def _count(self) -> int:
        return min(_PARTS, len(self.y))

    @property
    def _is_large(self) -> bool:
        return self.donors[:_MAX_REPEATS].size > _MANY_PAIRS

    @cached_property
    def _before(self) -> Floats:
        return np.array([self._loss(rows, self.own[rows]) for _, rows in self._subsets()])

    def _subsets(self) -> Iterator[tuple[Ints, ...]]:
        """For each part, the repeat and the receiver of the pairs to measure."""
        receivers, donors = self.receivers % self._count, self.donors[:_MAX_REPEATS] % self._count
        for part in range(self._count):
            touches = (receivers == part) | (donors == part)
            yield np.nonzero(touches if self._is_large else ~touches)

    def _loss(self, rows: Ints, predictions: Floats) -> float:
        weights = None if self.weights is None else self.weights[rows]
        with suppress(ValueError):  # a part can hold all the rows of a class
            return self.loss.total(self.y[rows], predictions, weights)
        return np.nan
