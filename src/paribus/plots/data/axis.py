"""A feature along one side of a chart: numbers, dates or levels."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from paribus.data.histogram import Histogram, heaviest
from paribus.data.table.column import DAY, Kind
from paribus.data.types import Array, Floats, Ints
from paribus.plots.data.text import label, labels
from paribus.plots.data.uneven import UnevenScale

MAX_SHOWN_LEVELS = 24

_TIME_UNITS = {"days": DAY, "hours": 3_600e6, "minutes": 60e6, "seconds": 1e6, "ms": 1e3}
_BARS = 40


class Density(NamedTuple):
    """Bars of the data under a curve: their sides as positions, and their shares of the weight."""

    left: Floats
    right: Floats
    shares: Floats


@dataclass(frozen=True, eq=False)
class FeatureAxis:
    """Where a grid's points go on the page. Draw `values[axis.shown]` at `axis.positions`.

    A position is a number itself, a date in days since 1970, a duration in the unit that the
    title names, or the place of a level among those shown.
    """

    histogram: Histogram
    numbers: Floats
    """The whole grid, as the library's numbers."""
    max_levels: int = MAX_SHOWN_LEVELS
    in_view: tuple[float, ...] = ()
    """Positions beyond the grid that the limits must take in."""

    @classmethod
    def of(cls, histogram: Histogram, grid: Array) -> "FeatureAxis":
        """From a grid in the user's terms."""
        return cls(histogram, histogram.column.to_numbers(grid))

    @property
    def kind(self) -> Kind:
        return self.histogram.column.kind

    @property
    def missing_count(self) -> int:
        return self.histogram.missing_count

    @property
    def missing_share(self) -> float:
        return self.histogram.missing_share

    @property
    def has_levels(self) -> bool:
        return self.histogram.column.is_categorical

    @cached_property
    def shown(self) -> Ints:
        """The points that are drawn, from left to right: of many levels, the commonest."""
        if not self.has_levels:
            return np.argsort(self.numbers)
        return heaviest(self.histogram.level_counts(self.numbers), self.max_levels)

    @cached_property
    def positions(self) -> Floats:
        return self.place(self.numbers[self.shown])

    @property
    def level_counts(self) -> Ints:
        """The rows at each shown level."""
        return self.histogram.level_counts(self.numbers[self.shown])

    @property
    def cell_edges(self) -> Floats:
        """The edges of cells around the shown points, halfway between neighbours."""
        at = self.positions
        if len(at) < 2 or self.has_levels:
            return np.append(at - 0.5, at[-1:] + 0.5)
        middles = (at[:-1] + at[1:]) / 2
        return np.hstack([2 * at[0] - middles[0], middles, 2 * at[-1] - middles[-1]])

    @property
    def name(self) -> str:
        """Whole, since a shortened one could be that of another chart's feature."""
        return label(self.histogram.column.name, math.inf)

    @property
    def title(self) -> str:
        """The axis label, which owns up to an uneven scale and to levels that are left out."""
        total = len(self.histogram.marks)
        if self.has_levels and len(self.shown) < total:
            return f"{self.name} ({len(self.shown)} of {total:,} levels)"
        remarks = [self._time_unit] if self.kind == "duration" else []
        remarks += ["uneven scale"] if self.uneven else []
        return f"{self.name} ({', '.join(remarks)})" if remarks else self.name

    @cached_property
    def uneven(self) -> UnevenScale | None:
        return None if self.has_levels else UnevenScale.if_needed(self.positions)

    def place(self, numbers: Floats) -> Floats:
        """The coordinates of any numbers of this feature; NaN for a level that is not shown."""
        column = self.histogram.column
        if self.has_levels:
            slots = np.full(len(column.levels) + 1, np.nan)
            slots[column.codes(self.numbers[self.shown])] = np.arange(len(self.shown))
            return np.asarray(slots[column.codes(numbers)])
        return numbers / self._unit

    def place_values(self, values: Array) -> Floats:
        """The same for values in the user's terms, which may come from another table."""
        column = self.histogram.column
        if not self.has_levels:
            return self.place(column.to_numbers(values))
        places = {level: at for at, level in enumerate(column.to_values(self.numbers[self.shown]))}
        return np.array([places.get(value, np.nan) for value in values], np.float64)

    def labels(self, limit: int = 28) -> list[str]:
        """The shown points as text."""
        values = self.histogram.column.to_values(self.numbers[self.shown])
        return labels(values, limit, column=self.histogram.column)

    def limits(self, margin: float = 0.03) -> tuple[float, float]:
        """The positions at the two ends, with a margin as a share of the length."""
        at = self.positions
        if self.has_levels or not len(at):
            return -0.5 - 3 * margin, max(len(at), 1) - 0.5 + 3 * margin
        at = np.union1d(at, self.in_view)
        if len(at) == 1:
            half = max(0.5, 1e-6 * abs(at[0]))
            return at[0] - half, at[0] + half
        ends = self.uneven.forward(at[[0, -1]]) if self.uneven else at[[0, -1]]
        ends = ends + np.array([-margin, margin]) * np.ptp(ends)
        low, high = self.uneven.inverse(ends) if self.uneven else ends
        return low, high

    def density(self) -> Density:
        """Where the rows are, between the limits."""
        histogram, at = self.histogram, self.positions
        if not len(at):
            return Density(at, at, at)
        marks, (low, high) = self.place(histogram.marks), self.limits()
        is_seen = (marks >= low) & (marks <= high)
        if self.has_levels:
            half = min(0.3, 0.03 * len(at))
            return Density(marks[is_seen] - half, marks[is_seen] + half, histogram.shares[is_seen])
        # Bars are equally wide on the page, whatever the scale.
        forward, inverse = (
            (self.uneven.forward, self.uneven.inverse) if self.uneven else (_same,) * 2
        )
        page = forward(np.array([low, high]))
        if histogram.complete and 0 < is_seen.sum() <= 1.5 * _BARS:  # a bar for each value
            middles = forward(marks[is_seen])
            room = np.diff(middles).min(initial=np.inf) / np.ptp(page)
            half = np.clip(0.45 * room, 0.004, 0.025) * np.ptp(page)
            return Density(
                inverse(middles - half), inverse(middles + half), histogram.shares[is_seen]
            )
        edges = self._even_edges(inverse(np.linspace(page[0], page[1], _BARS + 1)) * self._unit)
        return Density(self.place(edges[:-1]), self.place(edges[1:]), histogram.between(edges))

    def _even_edges(self, edges: Floats) -> Floats:
        """Over whole numbers each bar gets equally many, or the bars would comb."""
        units = _TIME_UNITS.values() if self.histogram.column.is_time else [1.0]
        step = next((unit for unit in units if not (self.histogram.marks % unit).any()), None)
        if self.uneven or step is None:
            return edges
        if not 1 < np.ptp(edges) / step < 1e6:
            return edges
        width = np.ceil(np.ptp(edges) / step / _BARS)
        return step * np.arange(np.floor(edges[0] / step) - 0.5, edges[-1] / step + width, width)

    @property
    def _time_unit(self) -> str:
        longest = np.abs(self.numbers).max(initial=0)
        return next((unit for unit, size in _TIME_UNITS.items() if longest >= 2 * size), "ms")

    @property
    def _unit(self) -> float:
        return {"date": DAY, "duration": _TIME_UNITS[self._time_unit]}.get(self.kind, 1.0)


def title_of(method: str, *axes: FeatureAxis) -> str:
    return f"{method}: {' × '.join(labels((axis.name for axis in axes), 120))}"


def _same(positions: Floats) -> Floats:
    return positions
