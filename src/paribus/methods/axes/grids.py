"""The values at which a feature is tried."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from paribus.context.context import Context
from paribus.data.arguments.options import GRID_POINTS
from paribus.data.distribution import Distribution
from paribus.data.histogram import Histogram
from paribus.data.moments import Moments
from paribus.data.table.column import Column
from paribus.data.types import Array, Floats, Ints
from paribus.methods.axes.features import Selection
from paribus.methods.axes.requests import (
    choose_levels,
    given_numbers,
    point_count,
    read_requests,
    refuse_many_cells,
)
from paribus.methods.axes.times import (
    are_days,
    nearest_midnights,
    needs_steps,
    time_notes,
    time_points,
)

_NEARLY_ALL = 0.8


@dataclass(frozen=True, eq=False)
class Grid:
    feature: int
    numbers: Floats
    """Distinct and finite. They ascend, unless the user gave another order."""
    counts: Ints
    """The rows nearest to each point."""
    histogram: Histogram
    exact: bool
    """False where the points come from the quantiles of a sketch."""
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def column(self) -> Column:
        return self.histogram.column

    @property
    def values(self) -> Array:
        """The points in the user's terms."""
        return self.column.to_values(self.numbers)

    @property
    def points(self) -> Floats:
        """What the model receives: a fraction given for an integer column stays one."""
        return self.numbers if self.column.is_integer else self.column.snap(self.numbers)

    @property
    def has_missing(self) -> bool:
        return self.histogram.missing_count > 0

    @property
    def points_and_missing(self) -> Floats:
        """`points`, then NaN if the column has missing values."""
        return np.append(self.points, np.nan) if self.has_missing else self.points

    def fields(self, moments: Moments) -> dict[str, Any]:
        """An `Effect`'s fields, from moments at these points, and last at any missing value."""
        mean, error, size = moments.mean, moments.std_error, len(self)
        has_missing = len(mean) > size
        return {
            "features": (self.column.name,),
            "grid": (self.values,),
            "values": mean[:size],
            "std_error": error[:size],
            "counts": self.counts,
            "missing": mean[-1] if has_missing else None,
            "exact_grid": self.exact,
            "notes": self.notes,
            "_missing_error": error[-1] if has_missing else None,
            "_histograms": (self.histogram,),
        }


def make_grids(
    context: Context, selection: Selection, grid: Any, percentiles: Any
) -> dict[int, Grid]:
    """The grid of each selected feature, from the arguments `grid` and `percentiles`."""
    shares = _shares(percentiles)
    grids = {}
    requests = read_requests(context, selection, "grid", grid, GRID_POINTS)
    with context.survey(requests) as surveyed:
        for j, distribution, histogram in surveyed:
            column, request = context.schema.columns[j], requests[j]
            finite = distribution.finite()
            if column.is_categorical:
                numbers = choose_levels(column, finite, selection, request)
            elif request.lists_values:
                numbers = _given_points(column, request.value)
            else:
                numbers = _spaced(column, finite, point_count("grid", request.value, 2), shares)
            exact = distribution.exact or request.lists_values
            notes = () if request.lists_values else time_notes(column, finite.values, numbers)
            counts = nearest_counts(histogram, finite, numbers)
            grids[j] = Grid(j, numbers, counts, histogram, exact, notes)
    for term in selection.terms:
        refuse_many_cells(selection.names_of(term), [len(grids[j]) for j in term], "grid")
    return grids


def _given_points(column: Column, values: Any) -> Floats:
    numbers = given_numbers(column, values, "grid")
    if np.isinf(numbers).any():
        raise ValueError(f"grid for {column.name!r} holds an infinity. Pass finite values.")
    return np.asarray(pd.unique(numbers))


def nearest(points: Floats, numbers: Floats, are_levels: bool) -> Ints:
    """Each number's nearest point, from 0 to m - 1; m if it is missing; else m + 1.

    Infinities and levels that are not among the points have no nearest one.
    """
    m = len(points)
    slots = np.where(np.isnan(numbers), m, m + 1)
    if not m:
        return slots
    order = np.argsort(points)
    found = order[np.searchsorted(_midpoints(points[order]), numbers)]
    has_point = points[found] == numbers if are_levels else np.isfinite(numbers)
    return np.where(has_point, found, slots)


def _midpoints(ascending: Floats) -> Floats:
    return ascending[:-1] / 2 + ascending[1:] / 2


def nearest_counts(histogram: Histogram, finite: Distribution, numbers: Floats) -> Ints:
    if histogram.column.is_categorical:
        return histogram.level_counts(numbers)
    order = np.argsort(numbers)
    cuts = np.searchsorted(finite.values, _midpoints(numbers[order]), "right")
    starts = np.append(0, cuts)
    sums, is_filled = np.zeros_like(starts), np.diff(starts, append=len(finite.counts)) > 0
    sums[is_filled] = np.add.reduceat(finite.counts, starts[is_filled])
    return sums[np.argsort(order)]


def _shares(percentiles: Any) -> Floats:
    pair = list(percentiles) if pd.api.types.is_list_like(percentiles) else []
    numeric = len(pair) == 2 and all(isinstance(share, Real) for share in pair)
    if not (numeric and 0 <= pair[0] < pair[1] <= 1):
        raise ValueError(
            "percentiles must be two ascending shares from 0 to 1, such as (0.05, 0.95), "
            f"not {percentiles!r}."
        )
    return np.array(pair, dtype=np.float64)


def _spaced(column: Column, finite: Distribution, count: int, shares: Floats) -> Floats:
    """All values if they are few, else even steps between two quantiles."""
    if len(finite.values) <= count:
        return finite.values
    low, high = finite.quantiles(shares)
    is_heaped = low == high or finite.weights.max() >= _NEARLY_ALL * finite.weights.sum()
    if is_heaped:  # the quantiles of the other rows say where the feature varies
        heap = finite.values[finite.weights.argmax()] if low < high else low
        others = finite.values != heap
        ends = Distribution.of(finite.values[others], finite.weights[others]).quantiles(shares)
        low, high = min(heap, ends[0]), max(heap, ends[1])
    if needs_steps(column, high - low, count):
        return time_points(column, finite.values, low, high, count, heap if is_heaped else None)
    numbers = 2 * np.linspace(low / 2, high / 2, count)  # in halves, which cannot overflow
    if is_heaped:
        numbers[np.abs(numbers - heap).argmin()] = heap
    return np.unique(rounding(column, finite.values)(numbers))


def rounding(column: Column, values: Floats) -> Callable[[Floats], Floats]:
    """Rounds to what the dtype holds, and to whole numbers or days where all `values` are."""
    if column.is_time:
        return partial(nearest_midnights, column) if are_days(column, values) else column.snap
    if _are_whole(values):
        return lambda numbers: column.snap(np.round(numbers) + 0.0)  # no -0
    return column.snap


def _are_whole(numbers: Floats) -> bool:
    """A look at the first few settles it for most columns."""
    return all((part == np.round(part)).all() for part in (numbers[:8], numbers))
