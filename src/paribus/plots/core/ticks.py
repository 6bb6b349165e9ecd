"""Ticks that are chosen when the chart is drawn, since only then is the room for them known."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import dates, rcParams
from matplotlib.axis import Axis
from matplotlib.ticker import Locator

from paribus.data.types import Floats
from paribus.plots.data.text import width

_SPACE_POINTS = 8
# Each label stands alone, so that any of them can be left out.
_DATE_FORMATS = ["%Y", "%b\n%Y", "%d %b\n%Y", *["%H:%M\n%Y-%m-%d"] * 2, "%H:%M:%S.%f"]


class Fitting(Locator):
    """The ticks of the first locator whose labels do not touch, or else some of the last one's."""

    axis: Axis

    def __init__(self, locators: Sequence[Locator]) -> None:
        self._locators = locators

    def __call__(self) -> list[float]:
        low, high = sorted(self.axis.get_view_interval())
        for locator in self._locators:
            ticks = np.asarray(locator.tick_values(low, high))
            ticks = ticks[(ticks >= low) & (ticks <= high)]
            if self._fit(ticks):
                break
        subsets = (ticks[::step] for step in range(1, len(ticks) + 2))
        return list(next(subset for subset in subsets if self._fit(subset)))

    def _fit(self, ticks: Floats) -> bool:
        if len(ticks) < 2:
            return True
        axis, scale = self.axis, self.axis.get_transform()
        side = "x" if axis is axis.axes.xaxis else "y"
        labels = [text.split("\n") for text in axis.get_major_formatter().format_ticks(list(ticks))]
        line = 1.1 * rcParams["font.size"]
        sizes = np.array(
            [max(map(points, each)) if side == "x" else line * len(each) for each in labels]
        )
        page = scale.transform(ticks) / np.ptp(scale.transform(np.array(axis.get_view_interval())))
        distances = np.diff(page) * length(axis.axes, side)
        return bool((distances >= (sizes[:-1] + sizes[1:]) / 2 + _SPACE_POINTS).all())


class DateTicks(Locator):
    """At least about `count` round dates."""

    def __init__(self, count: int, zone: Any) -> None:
        self._dates = dates.AutoDateLocator(zone, minticks=count, maxticks=3 * count + 1)  # type: ignore[no-untyped-call]
        self._zone = zone

    def tick_values(self, vmin: float, vmax: float) -> Any:
        ends = dates.num2date(np.array([vmin, vmax]) + _epoch_shift(), self._zone)  # type: ignore[no-untyped-call]
        return self._dates.tick_values(*ends) - _epoch_shift()  # type: ignore[no-untyped-call]


class DateLabels(dates.ConciseDateFormatter):
    """Short labels for round dates, or else whole days."""

    def __init__(self, zone: Any, are_round: bool) -> None:
        formats = _DATE_FORMATS if are_round else ["%Y-%m-%d"] * len(_DATE_FORMATS)
        super().__init__(None, zone, formats=formats, zero_formats=formats, show_offset=False)  # type: ignore[no-untyped-call]

    def format_ticks(self, values: Any) -> Any:
        return super().format_ticks(np.add(values, _epoch_shift()))  # type: ignore[no-untyped-call]


def _epoch_shift() -> float:
    """Our dates count from 1970, as matplotlib's do unless the user has moved its epoch."""
    return float(dates.date2num(np.datetime64("1970-01-01")))  # type: ignore[no-untyped-call]


def length(ax: Any, side: str) -> float:
    """Of one side of the axes, in points."""
    return float((ax.bbox.width if side == "x" else ax.bbox.height) * 72 / ax.figure.dpi)


def points(text: str) -> float:
    """The width of a tick's label, roughly."""
    return float(4 + 0.56 * rcParams["font.size"] * width(text))
