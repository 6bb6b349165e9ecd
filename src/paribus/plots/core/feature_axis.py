"""The scale, limits and ticks of a side that shows a feature."""

from functools import partial
from textwrap import fill
from typing import Any, Literal

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FixedLocator, Locator, MaxNLocator

from paribus.data.table.column import Column
from paribus.plots.core import style
from paribus.plots.core.ticks import DateLabels, DateTicks, Fitting, length, points
from paribus.plots.data.axis import FeatureAxis
from paribus.plots.data.text import cell, number


def set_up(ax: Axes, feature: FeatureAxis, side: Literal["x", "y"], margin: float = 0.03) -> None:
    axis = ax.xaxis if side == "x" else ax.yaxis
    if feature.uneven:
        set_scale = ax.set_xscale if side == "x" else ax.set_yscale
        set_scale("function", functions=(feature.uneven.forward, feature.uneven.inverse))
    ax.set(**{f"{side}lim": feature.limits(margin)})
    if feature.has_levels or not len(feature.positions):
        _level_ticks(axis, feature, length(ax, side), side)
    else:
        _number_ticks(axis, feature, length(ax, side))


def _number_ticks(axis: Axis, feature: FeatureAxis, room: float) -> None:
    column, at = feature.histogram.column, np.union1d(feature.positions, feature.in_view)
    most, zone = int(np.clip(room / 30, 4, 9)), column.timezone or "UTC"
    locators: list[Locator]
    if feature.uneven:
        locators = [FixedLocator(list(feature.uneven.ticks(n))) for n in range(most - 1, 1, -1)]
    elif len(at) == 1:
        locators = [FixedLocator(list(at))]
    elif column.kind == "date":
        locators = [DateTicks(count, zone) for count in (4, 3, 2)]
    else:
        whole, steps = bool((at == np.round(at)).all()), [1, 2, 2.5, 5, 10]
        locators = [MaxNLocator(n, integer=whole, steps=steps) for n in range(most, 1, -1)]
    if column.kind == "date":
        axis.axis_date(zone)
        axis.set_major_formatter(DateLabels(zone, isinstance(locators[0], DateTicks)))
    elif feature.uneven:
        axis.set_major_formatter(_uneven_label)
    elif len(at) == 1:
        axis.set_major_formatter(partial(_lone_label, column))
    else:
        style.readable_numbers(axis, column)
    axis.set_major_locator(Fitting(locators))


def _level_ticks(axis: Axis, feature: FeatureAxis, total: float, side: str) -> None:
    """Each level with its rows: on a few lines if they fit side by side, else turned."""
    counts = feature.level_counts if len(feature.shown) else np.zeros(0, int)
    room, size = total / max(len(counts), 1), 0.85 * rcParams["font.size"]
    letters = max(1, int(room / (0.75 * size)))
    stacked = [
        f"{fill(name, letters, break_long_words=False)}\nn={count:,}"
        for name, count in zip(feature.labels(max(20, 3 * letters)), counts, strict=True)
    ]
    widest = max((points(line) for text in stacked for line in text.split("\n")), default=0)
    if side == "x" and widest <= room:
        axis.set_ticks(feature.positions, stacked, fontsize=size)
        return
    texts = [f"{name} ({count:,})" for name, count in zip(feature.labels(20), counts, strict=True)]
    turn: dict[str, Any] = {"ha": "right", "rotation": 45, "rotation_mode": "anchor"}
    turn = {} if side == "y" else turn if room > 16 else {"rotation": 90}
    axis.set_ticks(feature.positions, texts, fontsize=np.clip(0.75 * room, 6, size), **turn)


def _lone_label(column: Column, value: float, _: Any) -> str:
    return number(value, 4) if column.is_time else cell(column, value)


def _uneven_label(value: float, _: Any) -> str:
    """Ticks of an uneven scale differ in size, and the large ones must not run into each other."""
    if abs(value) < 1e5 or float(f"{value:.3g}") != value:
        return number(value, 8)
    power = min(int(np.log10(abs(value))) // 3, 5)
    return number(value / 1000**power) + " kMBT"[power] if power < 5 else number(value)
