"""The values of a feature that the page draws and speaks of. No rare one is among them."""

from dataclasses import dataclass, replace

import numpy as np

from paribus.context.context import Context
from paribus.data.distribution import Distribution
from paribus.data.histogram import Histogram, heaviest
from paribus.data.table.column import Column
from paribus.data.types import Array, Floats, Ints
from paribus.methods.axes.features import select
from paribus.methods.axes.grids import make_grids, nearest
from paribus.methods.axes.times import time_notes
from paribus.plots.data.axis import FeatureAxis
from paribus.report.charts.points import ChartPoints
from paribus.report.disclosure import FEWEST, nameable, subjects_of, withheld
from paribus.report.sizes import POINTS

_DRAWN, _ORDINARY = (0.01, 0.99), (0.05, 0.95)
_ORDINARY_LABEL = 0.025
"""The share of the rows from which a label is an ordinary one."""


@dataclass(frozen=True, eq=False)
class Span:
    """The one axis of all of a feature's charts."""

    axis: FeatureAxis
    points: ChartPoints
    common: Floats
    """All values that enough rows have for the page to name them."""
    ordinary: Ints
    """The places of the points between which a sentence measures an effect."""
    typical: int
    """The place of the median, or of the commonest label."""

    @property
    def has_missing(self) -> bool:
        """Whether enough rows lack the value for the charts to show that."""
        return self.points.has_missing

    @property
    def is_drawn(self) -> bool:
        return len(self.points.texts) > 1

    @property
    def column(self) -> Column:
        return self.axis.histogram.column

    @property
    def numbers(self) -> Floats:
        return self.axis.numbers

    @property
    def values(self) -> Array:
        """The points in the user's terms."""
        return self.column.to_values(self.numbers)

    def notes(self) -> tuple[str, ...]:
        return time_notes(self.column, self.axis.histogram.marks, self.numbers)

    def slots(self, numbers: Floats) -> Ints:
        """Each number's place among the points and then "missing"; past those for any other."""
        places = nearest(self.numbers, numbers, are_levels=True)
        return places.clip(max=len(self.numbers) + self.has_missing)

    @classmethod
    def of(cls, context: Context, j: int) -> "Span":
        table = context.data.whole("report")
        column, distribution = table.schema.columns[j], table.distribution(j)
        subjects = subjects_of(table)
        common, finite = nameable(subjects, table.column(j)), distribution.finite()
        if column.is_categorical:
            numbers, ordinary, typical = _labels(finite, common)
        else:
            numbers = _points(context, j, finite, common)
            ordinary, typical = _middle(finite, numbers)
        axis = FeatureAxis(Histogram.of(column, distribution), numbers, POINTS)
        if len(ordinary) < 2:
            ordinary = np.arange(len(numbers))
        points = ChartPoints.of(axis, has_missing=bool(np.isnan(common).any()))
        span = cls(axis, points, common[~np.isnan(common)], ordinary, typical)
        if points.places is not None:
            return span
        slots, count = span.slots(table.column(j)), len(points.texts)
        is_shown = ~withheld(subjects, slots, count + 1)
        counts = (np.bincount(slots, minlength=count + 1) * is_shown)[:count]
        return replace(span, points=replace(points, counts=counts))


def _labels(finite: Distribution, common: Floats) -> tuple[Floats, Ints, int]:
    is_common = np.isin(finite.values, common)
    shown = heaviest(finite.weights[is_common], POINTS)
    numbers, weights = finite.values[is_common][shown], finite.weights[is_common][shown]
    ordinary = np.flatnonzero(weights >= _ORDINARY_LABEL * finite.weights.sum())
    return numbers, ordinary, int(weights.argmax()) if len(weights) else 0


def _points(context: Context, j: int, finite: Distribution, common: Floats) -> Floats:
    """They end where a few rows still lie beyond, so that no outlier is shown or shapes a curve."""
    if finite.counts.sum() < FEWEST:
        return np.empty(0)
    below = finite.counts.cumsum()
    low, high = finite.values[below.searchsorted([FEWEST, below[-1] - FEWEST + 1])]
    if low > high:
        return np.empty(0)
    column, numbers = context.schema.columns[j], finite.values
    if len(numbers) > POINTS and column.is_time:  # whole steps, in which a cycle is no trend
        numbers = make_grids(context, select(context, column.name), POINTS, _DRAWN)[j].numbers
    elif len(numbers) > POINTS:
        heap, others = _apart_from_heap(finite)
        count = min(int(others.counts.sum()) // 7, int(40 * others.weight / finite.weight))
        shares = np.linspace(*_ORDINARY, np.clip(count, 5, 19))
        numbers = np.union1d(heap, others.quantiles(np.r_[_DRAWN, shares]).clip(low, high))
    numbers = numbers[(numbers >= low) & (numbers <= high)]
    if not column.is_time and len(numbers) > 1:
        numbers = np.unique(
            np.where(np.isin(numbers, common), numbers, column.snap(_rounded(numbers)))
        )
    return with_rows_between(numbers, finite, FEWEST)


def with_rows_between(edges: Floats, distribution: Distribution, least: int) -> Floats:
    """A bin with fewer rows joins the next. An empty one would borrow a slope from elsewhere."""
    below, values = np.append(0, distribution.counts.cumsum()), distribution.values
    kept, reached = list(edges[:1]), below[values.searchsorted(edges[:1])].sum()
    for edge, count in zip(edges[1:], below[values.searchsorted(edges[1:], "right")], strict=True):
        if count - reached >= least:
            kept, reached = [*kept, edge], count
    return np.array(kept)


def _apart_from_heap(finite: Distribution) -> tuple[Floats, Distribution]:
    """A value that most rows have, such as zero, and the rows that say where the feature varies."""
    is_heap = finite.weights > finite.weights.sum() / 2
    if is_heap.all():
        return finite.values, finite
    others = finite.values[~is_heap], finite.weights[~is_heap], finite.counts[~is_heap]
    return finite.values[is_heap], Distribution(*others, 0.0, 0)


def _rounded(ascending: Floats) -> Floats:
    """As coarsely as keeps them apart, and inwards at the ends: no point is one row's own value."""
    gaps = np.diff(ascending / 2)
    decimals = -np.floor(np.log10(np.minimum(np.r_[gaps[0], gaps], np.r_[gaps, gaps[-1]])))
    steps = ascending * 10.0**decimals
    steps = np.r_[np.ceil(steps[0] - 1e-9), steps[1:-1].round(), np.floor(steps[-1] + 1e-9)]
    return np.array([float(f"{int(s)}e{-d:.0f}") for s, d in zip(steps, decimals, strict=True)])


def _middle(finite: Distribution, numbers: Floats) -> tuple[Ints, int]:
    """The points from the 5th to the 95th percentile, and the one at the median."""
    if not len(numbers):
        return np.empty(0, np.intp), 0
    low, high, median = finite.quantiles(np.array([*_ORDINARY, 0.5]))
    if low == high:  # nearly all rows have one value, so take the middle one of the others
        low, high = sorted([low, _apart_from_heap(finite)[1].quantiles(np.array(0.5))])
    first, last, typical = (int(np.abs(numbers - each).argmin()) for each in (low, high, median))
    return np.arange(first, last + 1), typical
