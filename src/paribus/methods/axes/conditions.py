"""Conditions on one feature, such as `30 < age ≤ 45`, and the slots that they are made of."""

import re
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import gammaln

from paribus.data.dataset import Table
from paribus.data.table.column import Column
from paribus.data.types import Floats, Ints

_BINS = 64
_NAMED_LEVELS = 5
_UNCLEAR = re.compile(r"^(missing)?$|^\s|\s$|[,{}\n]| (and|or) ")
"""Levels that would read as several, as none, or as part of the rule around them."""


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
        is_few = len(values) <= _BINS
        tops = values[:-1] if is_few else distribution.cuts(_BINS)
        tops = tops[tops < values.max(initial=-np.inf)]
        pairs = zip(tops, values[np.searchsorted(values, tops) + 1], strict=True)
        cuts = [cut_between(column, low, high, keeps_low=is_few) for low, high in pairs]
        return cls(column, np.array(cuts), values if is_few else None)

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
            shown = np.sort(chosen[:_NAMED_LEVELS])
            numbers = np.where(shown == self.missing, np.nan, shown)
            names = ", ".join(exact_text(self.column, number) for number in numbers)
            rest = f" and {len(chosen) - _NAMED_LEVELS:,} more" * (len(chosen) > _NAMED_LEVELS)
            return f"{name} = {names}" if first == last else f"{name} in {{{names}{rest}}}"
        if first == last and self.values is not None and len(self.cuts):
            return f"{name} = {exact_text(self.column, self.values[first])}"
        low, high = self.cuts[first - 1] if first else None, [*self.cuts, None][last]
        return interval_text(self.column, low, high)


def interval_text(column: Column, low: float | None, high: float | None) -> str:
    """`low < x ≤ high`, where None is an open end. A cut has all the digits of a double."""
    in_full = column if column.is_time else replace(column, dtype=np.dtype(np.float64))
    start, end = ("" if cut is None else exact_text(in_full, cut) for cut in (low, high))
    if not end:
        return f"{column.name} > {start}" if start else f"{column.name} is not missing"
    return f"{start} < " * bool(start) + f"{column.name} ≤ {end}"


def exact_text(column: Column, number: float) -> str:
    """A value as the shortest text that stands for no other."""
    if np.isnan(number):
        return "missing"
    value: Any = column.to_values(np.array([number]))[0]
    if column.is_categorical:
        return repr(value) if isinstance(value, str) and _UNCLEAR.search(value) else str(value)
    if column.is_time:
        return str(pd.Index([value])[0]).removesuffix(" 00:00:00")
    if float(number).is_integer() and abs(number) < 1e19:
        return str(int(number))
    return str(column.dtype.type(number) if column.dtype.kind == "f" else float(number))


def cut_between(column: Column, low: float, high: float, keeps_low: bool = False) -> float:
    """A number with few digits that parts the rows as `x ≤ low` does, `high` being the next x.

    It does so whether it is compared in double precision or first rounded to the column's.
    With `keeps_low` it is `low` itself, where the text of that will do.
    """
    if column.is_time:  # a double does not hold the nanoseconds, so a cut keeps clear of them
        ends = (np.ceil(low / unit) * unit for unit in (1e6, 1e3, 1))
        return float(next((cut for cut in ends if cut < high), low))
    if np.isinf(low) or (low == np.round(low) and high == np.round(high)):
        return low
    starts = [float(exact_text(column, low))] * keeps_low + [0.0]
    tries = (float(f"{x:.{digits}g}") for digits in range(1, 16) for x in (low, (low + high) / 2))
    with np.errstate(over="ignore"):
        fitting = (
            cut
            for cut in chain(starts, tries)
            if low <= cut < high and column.snap(np.array(cut)) < high
        )
        return next(fitting, low)
