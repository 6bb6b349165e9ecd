"""Conditions on one feature, such as `30 < age ≤ 45`, and the slots that they are made of."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import gammaln

from paribus.data.dataset import Table
from paribus.data.table.column import Column
from paribus.data.types import Floats, Ints

_BINS = 64
_NAMED_LEVELS = 5


@dataclass(frozen=True, eq=False)
class Slots:
    """A feature's levels, or up to 64 intervals. The last slot is for missing values."""

    column: Column
    cuts: Floats
    """Interval i is `cuts[i - 1] < x ≤ cuts[i]`; the first and last are open-ended."""
    values: Floats | None = None
    """The one value in each interval, where there are so few."""

    @classmethod
    def of(cls, table: Table, feature: int) -> "Slots":
        column = table.schema.columns[feature]
        if column.is_categorical:
            return cls(column, np.empty(0))
        distribution = table.distribution(feature)
        values = distribution.values
        if len(values) <= _BINS:
            return cls(column, values[:-1], values)
        tops = distribution.cuts(_BINS)
        tops = tops[tops < values[-1]]
        if not column.is_time and not column.is_integer:
            following = values[np.searchsorted(values, tops) + 1]
            tops = np.array(list(map(roundest, tops.tolist(), following.tolist())))
        return cls(column, tops)

    @property
    def missing(self) -> int:
        return len(self.column.levels) if self.column.is_categorical else len(self.cuts) + 1

    def locate(self, numbers: Floats) -> Ints:
        if self.column.is_categorical:
            return self.column.codes(numbers)
        return np.where(np.isnan(numbers), self.missing, np.searchsorted(self.cuts, numbers))

    def runs(self, means: Floats) -> tuple[Ints, Ints, Ints, Floats]:
        """The conditions to try, as the slots `order[start:stop]`, given each slot's mean loss.

        The last array is the log of how many conditions are as simple as each, so that the sum of
        `exp(-cost)` over every condition that could have been tried is at most 1.
        """
        if not self.column.is_categorical:
            starts, stops = np.triu_indices(self.missing + 1, 1)
            starts, stops = np.r_[starts, self.missing], np.r_[stops, self.missing + 1]
            ends = (starts > 0).astype(int) + (stops < self.missing)
            ends[-1] = 0
            costs = np.log(3 * np.bincount(ends)[ends])
            return np.arange(self.missing + 1), starts, stops, costs
        count = int(np.isfinite(means).sum())
        sizes = np.arange(1, count + 1)
        subsets = gammaln(count + 1) - gammaln(sizes + 1) - gammaln(count - sizes + 1)
        order = np.argsort(-means, kind="stable")
        return order, 0 * sizes, sizes, subsets + np.log(sizes * (sizes + 1))

    def describe(self, chosen: Ints) -> str:
        name, first, last = self.column.name, int(chosen.min()), int(chosen.max())
        if first == self.missing:
            return f"{name} is missing"
        if self.column.is_categorical:
            labels = [*self.column.levels, "missing"]
            shown = ", ".join(str(labels[slot]) for slot in np.sort(chosen[:_NAMED_LEVELS]))
            rest = f" and {len(chosen) - _NAMED_LEVELS:,} more" * (len(chosen) > _NAMED_LEVELS)
            return f"{name} = {shown}" if first == last else f"{name} in {{{shown}{rest}}}"
        if first == 0 and last == len(self.cuts):
            return f"{name} is not missing"
        if first == last and self.values is not None:
            return f"{name} = {self._text(self.values[first])}"
        if last == len(self.cuts):
            return f"{name} > {self._text(self.cuts[first - 1])}"
        lower = f"{self._text(self.cuts[first - 1])} < " if first else ""
        return f"{lower}{name} ≤ {self._text(self.cuts[last])}"

    def _text(self, number: float) -> str:
        return exact_text(self.column, number)


def exact_text(column: Column, number: float) -> str:
    """A number or a time, with all its digits."""
    value: Any = column.to_values(np.array([number]))[0]
    if column.is_time:
        return str(pd.Index([value])[0]).removesuffix(" 00:00:00")
    return f"{value:.{7 if column.dtype == np.float32 else 15}g}"


def roundest(low: float, high: float) -> float:
    """A number with few digits that parts the rows as `x ≤ low` does, `high` being the next x."""
    if low <= 0 < high:
        return 0.0
    tries = (float(f"{x:.{digits}g}") for digits in range(1, 16) for x in (low, (low + high) / 2))
    return next((cut for cut in tries if low <= cut < high), low)
