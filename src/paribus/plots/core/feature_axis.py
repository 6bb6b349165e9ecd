"""A feature along one side of a chart: numbers, dates or levels."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FixedLocator, Locator, MaxNLocator

from paribus.data.column import DAY
from paribus.data.histogram import Histogram, heaviest
from paribus.data.types import Array, Floats, Ints
from paribus.plots.core import style
from paribus.plots.core.ticks import DateTicks, Fitting, date_labels, length, width
from paribus.plots.core.uneven import UnevenScale

MAX_SHOWN_LEVELS = 24

_TIME_UNITS = {"days": DAY, "hours": 3_600e6, "minutes": 60e6, "seconds": 1e6, "ms": 1e3}


@dataclass(frozen=True, eq=False)
class FeatureAxis:
    """Where a grid's points go on the page. Draw `values[axis.shown]` at `axis.positions`."""

    histogram: Histogram
    numbers: Floats
    """The whole grid, as the library's numbers."""
    max_levels: int = MAX_SHOWN_LEVELS

    @classmethod
    def of(cls, histogram: Histogram, grid: Array) -> "FeatureAxis":
        """From a grid in the user's terms."""
        return cls(histogram, histogram.column.to_numbers(grid))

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
    def cell_edges(self) -> Floats:
        """The edges of cells around the shown points, halfway between neighbours."""
        at = self.positions
        if len(at) < 2 or self.has_levels:
            return np.append(at - 0.5, at[-1:] + 0.5)
        middles = (at[:-1] + at[1:]) / 2
        return np.hstack([2 * at[0] - middles[0], middles, 2 * at[-1] - middles[-1]])

    @property
    def name(self) -> str:
        return style.label(self.histogram.column.name, 40)

    @property
    def title(self) -> str:
        """The axis label, which owns up to an uneven scale and to levels that are left out."""
        column, total = self.histogram.column, len(self.histogram.marks)
        if self.has_levels and len(self.shown) < total:
            return f"{self.name} ({len(self.shown)} of {total:,} levels)"
        remarks = [self._time_unit] if column.kind == "duration" else []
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
        return numbers / self._unit + self._origin

    def numbers_at(self, positions: Floats) -> Floats:
        """The inverse of `place`, for numbers and times."""
        return (positions - self._origin) * self._unit

    def labels(self, limit: int = 28) -> list[str]:
        """The shown points as text."""
        values = self.histogram.column.to_values(self.numbers[self.shown])
        return [style.label(value, limit) for value in values]

    def apply(self, ax: Axes, side: Literal["x", "y"] = "x", margin: float = 0.03) -> None:
        """Set the scale, limits and ticks of one side of `ax`."""
        axis = ax.xaxis if side == "x" else ax.yaxis
        if self.uneven:
            set_scale = ax.set_xscale if side == "x" else ax.set_yscale
            set_scale("function", functions=(self.uneven.forward, self.uneven.inverse))
        ax.set(**{f"{side}lim": self._limits(margin)})
        if self.has_levels or not len(self.positions):
            self._level_ticks(axis, length(ax, side), side)
        else:
            self._number_ticks(axis, length(ax, side))

    def _limits(self, margin: float) -> tuple[float, float]:
        at = self.positions
        if self.has_levels or not len(at):
            return -0.5 - 3 * margin, max(len(at), 1) - 0.5 + 3 * margin
        if len(at) == 1:
            half = max(0.5, 1e-6 * abs(at[0]))
            return at[0] - half, at[0] + half
        ends = self.uneven.forward(at[[0, -1]]) if self.uneven else at[[0, -1]]
        ends = ends + np.array([-margin, margin]) * np.ptp(ends)
        low, high = self.uneven.inverse(ends) if self.uneven else ends
        return low, high

    def _number_ticks(self, axis: Axis, room: float) -> None:
        column, at = self.histogram.column, self.positions
        most = int(np.clip(room / 30, 4, 9))
        locators: list[Locator]
        if self.uneven:
            locators = [FixedLocator(list(self.uneven.ticks(n))) for n in range(most - 1, 1, -1)]
        elif len(at) == 1:
            locators = [FixedLocator(list(at))]
        elif column.kind == "date":
            locators = [DateTicks(count, column.timezone or "UTC") for count in (4, 3, 2)]
        else:
            whole, steps = bool((at == np.round(at)).all()), [1, 2, 2.5, 5, 10]
            locators = [MaxNLocator(n, integer=whole, steps=steps) for n in range(most, 1, -1)]
        if column.kind == "date":
            zone: Any = column.timezone or "UTC"
            axis.axis_date(zone)
            is_round = isinstance(locators[0], DateTicks)
            plain = dates.DateFormatter("%Y-%m-%d", zone)  # type: ignore[no-untyped-call]
            axis.set_major_formatter(date_labels(zone) if is_round else plain)
        elif self.uneven or len(at) == 1:
            axis.set_major_formatter(_uneven_label if self.uneven else _lone_label)
        else:
            style.readable_numbers(axis)
        axis.set_major_locator(Fitting(locators))

    def _level_ticks(self, axis: Axis, points: float, side: str) -> None:
        """Each level with its rows: on two lines if they fit side by side, else turned."""
        names = self.labels(20)
        counts = self.histogram.level_counts(self.numbers[self.shown]) if names else np.zeros(0)
        stacked = [f"{name}\nn={count:,}" for name, count in zip(names, counts, strict=True)]
        room = points / max(len(names), 1)
        widest = max((width(line) for text in stacked for line in text.split("\n")), default=0)
        if side == "x" and widest <= room:
            axis.set_ticks(self.positions, stacked, fontsize=8.5)
            return
        texts = [f"{name} ({count:,})" for name, count in zip(names, counts, strict=True)]
        turn: dict[str, Any] = {"ha": "right", "rotation": 45, "rotation_mode": "anchor"}
        turn = {} if side == "y" else turn if room > 16 else {"rotation": 90}
        axis.set_ticks(self.positions, texts, fontsize=np.clip(0.75 * room, 6, 8.5), **turn)

    @property
    def _time_unit(self) -> str:
        longest = np.abs(self.numbers).max(initial=0)
        return next((unit for unit, size in _TIME_UNITS.items() if longest >= 2 * size), "ms")

    @property
    def _unit(self) -> float:
        kind = self.histogram.column.kind
        return {"date": DAY, "duration": _TIME_UNITS[self._time_unit]}.get(kind, 1.0)

    @property
    def _origin(self) -> float:
        is_date = self.histogram.column.kind == "date"
        return float(dates.date2num(np.datetime64("1970-01-01"))) if is_date else 0.0  # type: ignore[no-untyped-call]


def _lone_label(value: float, _: Any) -> str:
    return style.label(value)


def _uneven_label(value: float, _: Any) -> str:
    """Ticks of an uneven scale differ in size, and the large ones must not run into each other."""
    if abs(value) < 1e5 or float(f"{value:.3g}") != value:
        return style.number(value, 8)
    power = min(int(np.log10(abs(value))) // 3, 5)
    return style.number(value / 1000**power) + " kMBT"[power] if power < 5 else style.number(value)
