"""The values that a numeric feature can take, and those of them that are worth trying."""

from dataclasses import dataclass

import numpy as np

from paribus.context.context import Context
from paribus.data.distribution import Distribution
from paribus.data.table.column import DAY, Column
from paribus.data.types import Bools, Floats
from paribus.methods.axes.stretches import Stretches, between_jumps
from paribus.methods.axes.times import are_days, nearest_midnights

_FINEST = 5
"""A measurement gets at most this many digits beyond the spread of its middle 90%."""
_FEW_DISTINCT = 100
_QUANTILES, _SEEDS = 9, 128
_ALL_TRIED = 24


@dataclass(frozen=True, eq=False)
class Precision:
    """The numbers that X could hold in a column: no finer than those that it has."""

    column: Column
    decimals: int
    in_days: bool

    @property
    def step(self) -> float:
        return DAY if self.in_days else 10.0**-self.decimals

    def round(self, numbers: Floats) -> Floats:
        if self.in_days:
            return nearest_midnights(self.column, numbers)
        return self.column.snap(numbers.round(self.decimals)) + 0.0  # which turns -0 into 0

    def ends_within(self, low: float, high: float) -> Floats:
        """The first and last such number from `low` to `high`; empty if there is none."""
        near = self._near(low, high)
        inside = near[(near >= low) & (near <= high)]
        return np.array([inside.min(), inside.max()]) if len(inside) else inside

    def _near(self, low: float, high: float) -> Floats:
        return self.round(np.array([low, low + self.step / 2, high - self.step / 2, high]))


@dataclass(frozen=True, eq=False)
class FewValues(Precision):
    """Only the values that X has, as of a flag or a count. Past them, its smallest step goes on."""

    values: Floats

    @property
    def step(self) -> float:
        return float(np.diff(self.values).min())

    def round(self, numbers: Floats) -> Floats:
        values = self.values
        nearest = values[((values[1:] + values[:-1]) / 2).searchsorted(numbers)]
        steps = ((numbers - numbers.clip(values[0], values[-1])) / self.step).round()
        return np.where(steps == 0, nearest, super().round(nearest + steps * self.step))

    def _near(self, low: float, high: float) -> Floats:
        return np.concatenate([self.values, super()._near(low, high)])


def precision_of(column: Column, finite: Distribution, low: float, high: float) -> Precision:
    """For new values from `low` to `high`."""
    is_real = ~_is_filled_in(column, finite)
    values, counts = finite.values[is_real], finite.counts[is_real]
    spread = np.ptp(finite.quantiles(np.array([0.05, 0.95]))) or np.ptp(values) or 1.0
    finest = _FINEST - int(np.floor(np.log10(spread)))
    coarsest = -6 if column.is_time else 0  # whole seconds, or whole numbers
    for decimals in range(coarsest, max(coarsest, finest) + 1):
        if (column.snap(values.round(decimals)) == values).all():
            break
    in_days = column.is_time and are_days(column, values)
    # A short table has few values of anything. Those of a flag or a count recur.
    if finite.exact and 1 < len(values) <= _FEW_DISTINCT and (counts > 1).mean() >= 0.5:
        few = FewValues(column, decimals, in_days, values)
        if len(few.ends_within(low, high)):
            return few
    return Precision(column, decimals, in_days)


def _is_filled_in(column: Column, finite: Distribution) -> Bools:
    """Marks a mean that stands for missing cells: the only fraction, or the 0 among z-scores."""
    values, counts = finite.values, finite.counts
    from_mean = values - np.average(values, weights=counts)
    error = np.sqrt(np.average(from_mean**2, weights=counts) / counts.sum())
    # 1.5 bathrooms are real, unless that is the mean exactly. X may lack the rows behind a mean.
    for decimals, errors in ((0, 1e-4), (2, 4)):
        is_short = (column.snap(values.round(decimals)) == values) | (abs(values) < 1e-7)
        is_odd = is_short != (is_short.mean() > 0.5)
        if is_odd.sum() == is_odd[1:-1].sum() == 1 and abs(from_mean[is_odd][0]) < errors * error:
            return np.asarray(is_odd)
    return np.zeros(len(values), np.bool_)


def stretches_of(context: Context, feature: int, precision: Precision, ends: Floats) -> Stretches:
    """The ranges to try between two `ends`, which may lie beyond X."""
    key = (Stretches, feature, *ends)
    if key not in context.memo:
        finite = context.data.distribution(feature).finite()

        def spread_out(*values: Floats) -> Floats:
            return np.unique(precision.round(np.concatenate([ends, *values])).clip(*ends))

        quantiles = finite.quantiles(np.linspace(0, 1, _SEEDS))
        seeds = spread_out(quantiles, np.linspace(ends[0], ends[1], _SEEDS))
        if isinstance(precision, FewValues):
            seeds = spread_out(seeds, precision.values)
        found: Stretches | None = Stretches(seeds, seeds, True)
        if len(seeds) > _ALL_TRIED:
            found = between_jumps(context, feature, seeds, precision.round)
        points = spread_out(finite.quantiles(np.linspace(0, 1, _QUANTILES)))
        context.memo[key] = found or Stretches(points, points, False)
    stretches: Stretches = context.memo[key]
    return stretches


def with_round_numbers(stretches: Stretches, precision: Precision) -> Stretches:
    """For a condition that can change anywhere, also where the model does not."""
    low, high = stretches.lows[0], stretches.highs[-1]
    steps = np.array([1, 5, 10]) * 10 ** np.floor(np.log10((high - low) / _SEEDS))
    step = steps[steps >= (high - low) / _SEEDS][0]
    grid = precision.round(np.arange(np.ceil(low / step), high / step) * step).clip(low, high)
    points = np.unique(np.concatenate([stretches.lows, stretches.highs, grid]))
    return Stretches(points, points, False)
