"""Parting some rows in two by one feature, so that each side's curves are most alike."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from paribus.data.dataset import Table
from paribus.data.table.column import Column
from paribus.data.types import Bools, Floats, Ints
from paribus.methods.axes.conditions import cut_between

_POWER_STEPS = 20


@dataclass(frozen=True, eq=False)
class Split:
    feature: int
    missing_left: bool
    cut: float = np.nan
    """A number goes left if it is at most this."""
    levels: Floats | None = None
    """For a category, those that go left."""

    def goes_left(self, numbers: Floats) -> Bools:
        known = numbers <= self.cut if self.levels is None else np.isin(numbers, self.levels)
        return np.where(np.isnan(numbers), self.missing_left, known)


class Gain(NamedTuple):
    size: float
    """The weighted sum of squares that the split removes."""
    split: Split


class Splitter:
    """Learns from the curves of the rows with `learning` weight; sizes count all rows."""

    def __init__(
        self, table: Table, features: Iterable[int], curves: Floats, learning: Floats, least: float
    ) -> None:
        self.table, self.least_weight = table, least * (1 - 1e-12)
        self._terms = np.c_[table.weights, learning, learning[:, None] * curves]
        coded = {j: np.unique(table.column(j), return_inverse=True) for j in features}
        self._coded = {j: each for j, each in coded.items() if len(each[0]) > 1}

    @property
    def features(self) -> list[int]:
        return list(self._coded)

    def best(self, rows: Ints, least: float | None = None) -> Gain | None:
        """`least` is the weight that each side needs, if not the usual one."""
        least = self.least_weight if least is None else least
        terms = self._terms[rows]
        weight, sums = terms[:, 1].sum(), terms[:, 2:].sum(axis=0)
        if not weight or terms[:, 0].sum() < 2 * least:
            return None
        terms[:, 2:] -= terms[:, 1:2] * (sums / weight)
        gains = [gain for j in self._coded for gain in self._gains(j, rows, terms, least)]
        if not gains:
            return None
        largest = max(gain.size for gain in gains)  # of equal ones the first wins, on any engine
        return next(gain for gain in gains if gain.size >= largest * (1 - 1e-7))

    def _gains(self, feature: int, rows: Ints, terms: Floats, least: float) -> Iterable[Gain]:
        """The best split of each order in which the feature's values are tried."""
        column, (values, codes) = self.table.schema.columns[feature], self._coded[feature]
        present = np.bincount(codes[rows], minlength=len(values)) > 0
        entries = np.ones(len(rows)), (present.cumsum() - 1)[codes[rows]], np.arange(len(rows) + 1)
        values, sums = values[present], sparse.csc_array(entries) @ terms
        for order in _orders(column, values, sums) if len(values) > 1 else ():
            left = sums[order].cumsum(axis=0)
            left, total = left[:-1], left[-1]
            # About the mean of all, the sums s and -s remove |s|² (1 / left + 1 / right weight).
            product = left[:, 1] * (total[1] - left[:, 1])
            is_large = np.minimum(left[:, 0], total[0] - left[:, 0]) >= least
            is_valid = is_large & (product > 1e-12 * total[1] ** 2)
            if is_valid.any():
                squares = np.einsum("sg,sg->s", left[:, 2:], left[:, 2:])
                sizes = np.where(is_valid, squares * total[1] / np.where(is_valid, product, 1), -1)
                count = int(sizes.argmax()) + 1
                yield Gain(sizes[count - 1], _split(feature, column, values[order], count))


def _orders(column: Column, values: Floats, sums: Floats) -> list[Ints]:
    """Levels line up by their main difference. A missing number may join either end."""
    if column.is_categorical:
        means = sums[:, 2:] / np.where(sums[:, 1:2] > 0, sums[:, 1:2], 1)
        by_curves = np.argsort(means @ _main_direction(means, sums[:, 2:]), kind="stable")
        return [by_curves[::-1] if by_curves[0] > by_curves[-1] else by_curves]
    ascending = np.arange(len(values))
    return [ascending, np.roll(ascending, 1)] if np.isnan(values[-1]) else [ascending]


def _main_direction(means: Floats, sums: Floats) -> Floats:
    """The leading eigenvector of means'·sums, by power iteration: that matrix can be huge."""
    direction = means[np.einsum("lg,lg->l", means, sums).argmax()]
    for _ in range(_POWER_STEPS):
        direction = (sums @ (direction / (np.abs(direction).max() or 1))) @ means
    return np.asarray(direction)


def _split(feature: int, column: Column, ordered: Floats, count: int) -> Split:
    left, missing_left = ordered[:count], bool(np.isnan(ordered[:count]).any())
    if column.is_categorical:
        return Split(feature, missing_left, levels=left)
    if np.isnan(ordered[count - 1 : count + 1]).any():  # missing values against all others
        return Split(feature, False, np.inf)
    return Split(feature, missing_left, float(left[-1]))


def settled(
    split: Split, column: Column, numbers: Floats, weights: Floats, leaning: Floats, least: float
) -> Split | None:
    """The same feature's best split, given how much better each row fits the left side.

    This places the values that the learning rows lacked, such as those next to a sharp boundary,
    and rounds a cut as far as the rows that lean allow. None if a side would weigh under `least`.
    """
    values, slots = np.unique(numbers, return_inverse=True)
    leanings, sizes = np.bincount(slots, leaning), np.bincount(slots, weights)
    left = np.where(leanings == 0, split.goes_left(values), leanings > 0)
    is_known = ~np.isnan(values)
    moved = replace(split, missing_left=bool(left[~is_known].any()))
    if column.is_categorical:
        moved = replace(moved, levels=values[left & is_known])
    elif is_known.sum() > 1 and split.cut < np.inf:
        below = sizes[is_known].cumsum()[:-1] + sizes[left & ~is_known].sum()
        is_large = np.minimum(below, sizes.sum() - below) >= least
        fits = np.where(is_large, leanings[is_known].cumsum()[:-1], -np.inf)
        first, last = np.flatnonzero(fits == fits.max())[[0, -1]]
        moved = replace(moved, cut=cut_between(column, values[first], values[last + 1]))
    for each in (moved, split):
        if np.bincount(each.goes_left(values), sizes, 2).min() >= least:
            return each
    return None
