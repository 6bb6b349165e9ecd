"""Ticks that are chosen when the chart is drawn, since only then is the room for them known."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import dates
from matplotlib.axis import Axis
from matplotlib.ticker import Formatter, Locator

from paribus.data.types import Floats

_LINE_POINTS = 11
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
        sizes = np.array(
            [max(map(width, each)) if side == "x" else _LINE_POINTS * len(each) for each in labels]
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
        return self._dates.tick_values(*dates.num2date([vmin, vmax], self._zone))  # type: ignore[no-untyped-call]


def date_labels(zone: Any) -> Formatter:
    return dates.ConciseDateFormatter(  # type: ignore[no-untyped-call]
        None, zone, formats=_DATE_FORMATS, zero_formats=_DATE_FORMATS, show_offset=False
    )


def length(ax: Any, side: str) -> float:
    """Of one side of the axes, in points."""
    return float((ax.bbox.width if side == "x" else ax.bbox.height) * 72 / ax.figure.dpi)


def width(text: str) -> float:
    """Of a tick's label in points, roughly. East Asian letters are twice as wide."""
    return 4 + sum(9.0 if ord(letter) > 0x2E7F else 5.6 for letter in text)
