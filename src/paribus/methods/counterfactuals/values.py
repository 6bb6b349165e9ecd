"""The values that a numeric feature can take, and those of them that are worth trying."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from paribus.context.context import Context
from paribus.data.distribution import Distribution
from paribus.data.table.column import DAY, Column
from paribus.data.types import Bools, Floats
from paribus.engines.contract import Sweep
from paribus.methods.axes.grids import are_days, nearest_midnights

_FINEST = 5
"""A measurement gets at most this many digits beyond the spread of its middle 90%."""
_QUANTILES = 9
_FEW_VALUES = 24
_SEEDS = 128
_PARTS = 8
_ROUNDS = 20


@dataclass(frozen=True)
class Precision:
    """The numbers that X could hold in a column: no finer than those that it has."""

    column: Column
    decimals: int
    in_days: bool

    @classmethod
    def of(cls, column: Column, finite: Distribution) -> "Precision":
        values = finite.values
        spread = np.ptp(finite.quantiles(np.array([0.05, 0.95]))) or np.ptp(values) or 1.0
        finest = _FINEST - int(np.floor(np.log10(spread)))
        coarsest = -6 if column.is_time else 0  # whole seconds, or whole numbers
        for decimals in range(coarsest, max(coarsest, finest) + 1):
            if (column.snap(values.round(decimals)) == values).all():
                break
        return cls(column, decimals, column.is_time and are_days(column, values))

    @property
    def step(self) -> float:
        return DAY if self.in_days else 10.0**-self.decimals

    def round(self, numbers: Floats) -> Floats:
        if self.in_days:
            return nearest_midnights(self.column, numbers.ravel()).reshape(numbers.shape)
        return self.column.snap(numbers.round(self.decimals)) + 0.0  # which turns -0 into 0

    def ends_within(self, low: float, high: float) -> Floats:
        """The first and last such number from `low` to `high`; empty if there is none."""
        near = self.round(np.array([low, low + self.step / 2, high - self.step / 2, high]))
        inside = near[(near >= low) & (near <= high)]
        return np.array([inside.min(), inside.max()]) if len(inside) else inside


class Stretches(NamedTuple):
    """Ascending ranges of a feature. Within each, one value is as good as another."""

    lows: Floats
    highs: Floats
    is_complete: bool
    """Whether they cover every value, as on trees. Otherwise they are a few single points."""


def stretches_of(context: Context, feature: int) -> tuple[Precision, Stretches]:
    """For a feature with some finite values."""
    key = (Stretches, feature)
    if key not in context.memo:
        finite = context.data.distribution(feature).finite()
        precision = Precision.of(context.schema.columns[feature], finite)
        context.memo[key] = precision, _stretches(context, feature, finite, precision)
    found: tuple[Precision, Stretches] = context.memo[key]
    return found


def _stretches(
    context: Context, feature: int, finite: Distribution, precision: Precision
) -> Stretches:
    low, high = finite.values[[0, -1]]
    ends, row = precision.ends_within(low, high), context.sample(1).rows()[0]
    if not len(ends):
        return Stretches(ends, ends, True)

    def spread_out(values: Floats) -> Floats:
        return np.unique(precision.round(values).clip(*ends))

    splits = context.engine.splits()

    def may_jump(points: Floats) -> Bools | None:
        sweep = Sweep((feature,), points[:, None])
        return splits.may_jump(row, sweep) if splits and splits.may_jump else None

    shares = np.linspace(0, 1, _SEEDS)
    seeds = spread_out(np.r_[finite.quantiles(shares), low + (high - low) * shares])
    if len(seeds) <= _FEW_VALUES:
        return Stretches(seeds, seeds, True)
    if (found := _between_jumps(seeds, may_jump, precision)) is not None:
        return found
    points = spread_out(finite.quantiles(np.linspace(0, 1, _QUANTILES)))
    return Stretches(points, points, False)


def _between_jumps(
    points: Floats, may_jump: Callable[[Floats], Bools | None], precision: Precision
) -> Stretches | None:
    """Close in on each jump until its two sides are neighbours.

    This needs no inverse of a pipeline's steps, as reading the trees' thresholds would.
    """
    for _ in range(_ROUNDS):
        if (jumps := may_jump(points)) is None:
            return None
        before, after = points[:-1][jumps], points[1:][jumps]
        kept = np.unique(np.r_[points[0], before, after, points[-1]])
        points = np.union1d(kept, precision.round(np.linspace(before, after, _PARTS + 1)))
        if len(points) == len(kept):
            break
    return Stretches(np.r_[points[0], after], np.r_[before, points[-1]], True)
