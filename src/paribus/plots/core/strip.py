"""What surrounds the values of one feature: the data under them, and a slot for missing values."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import AutoLocator
from matplotlib.transforms import ScaledTranslation, Transform

from paribus.plots.core import style
from paribus.plots.core.feature_axis import set_up
from paribus.plots.core.look import Look
from paribus.plots.data.axis import FeatureAxis
from paribus.plots.data.maps import is_flat

_STRIP = 0.13
"""The share of the height that the histogram takes."""
_SLOT_POINTS = 30
"""How far right of the axes missing values are drawn."""


def missing_slot(ax: Axes, transform: Transform, shift: float = 0) -> Transform:
    """`transform`, moved so that x = 1 is the middle of the slot for missing values."""
    inches = (_SLOT_POINTS + shift) / 72
    return transform + ScaledTranslation(inches, 0, ax.figure.dpi_scale_trans)


def draw_data(ax: Axes, axis: FeatureAxis, has_slot: bool) -> None:
    """Set up both axes and put the grey histogram under what is drawn. Call it after the curves."""
    values = ax.dataLim.intervaly.copy()  # which a change to dates would forget
    set_up(ax, axis, "x")
    ax.update_datalim(np.c_[[0, 0], values], updatex=False)
    style.readable_numbers(ax.yaxis)
    ax.yaxis.set_gid("values")
    style.grid(ax, "y")
    tallest = _draw_histogram(ax, axis)
    if has_slot:
        _label_missing_slot(ax, axis, tallest)
    fit_range(ax, *ax.dataLim.intervaly)


def fit_range(ax: Axes, low: float, high: float) -> None:
    """Show this range of values, above the histogram if there is one."""
    if not np.isfinite([low, high]).all():
        low, high = 0.0, 1.0
    span = high - low
    if is_flat(low, high):
        span = 0.1 * abs(high) or 1.0
        low, high = low - span / 2, high + span / 2
    has_strip = any(each.get_gid() == "histogram" for each in ax.collections)
    below = 1.6 * _STRIP if has_strip else 0.05 * (low != 0)
    ax.set_ylim(low - below * span, high + 0.06 * span)
    ax.yaxis.set_major_locator(_TicksAboveStrip() if has_strip else AutoLocator())


class _TicksAboveStrip(AutoLocator):
    """No ticks beside the histogram, where they would suggest values such as a negative share."""

    def tick_values(self, vmin: float, vmax: float) -> Sequence[float]:
        lowest = vmin + (_STRIP + 0.025) * (vmax - vmin)
        return [tick for tick in super().tick_values(lowest, vmax) if tick >= lowest]


def _draw_histogram(ax: Axes, axis: FeatureAxis) -> float:
    """Returns the share of the rows in the tallest bar."""
    left, right, shares = axis.density()
    if not len(shares):
        return 0.0
    tallest = float(shares.max())
    # Even a single row gets a bar that can be seen.
    heights = _STRIP * np.where(shares > 0, np.maximum(shares / (tallest or 1), 0.07), 0)
    outline = np.repeat(np.c_[left, right].ravel(), 2), (heights[:, None] * [0, 1, 1, 0]).ravel()
    look: dict[str, Any] = {"color": Look.of(ax).data, "lw": 0, "zorder": 0.6, "gid": "histogram"}
    limits = ax.dataLim.frozen()
    ax.fill_between(*outline, transform=ax.get_xaxis_transform(), **look)
    ax.dataLim.set(limits)
    return tallest


def _label_missing_slot(ax: Axes, axis: FeatureAxis, tallest: float) -> None:
    slot = missing_slot(ax, ax.transAxes)
    look: dict[str, Any] = {"color": Look.of(ax).data, "clip_on": False, "solid_capstyle": "butt"}
    ax.add_artist(
        Line2D([1, 1], [0, 1], transform=missing_slot(ax, ax.transAxes, -18), lw=0.6, **look)
    )
    if tallest and axis.missing_count:
        height = _STRIP * np.clip(axis.missing_share / tallest, 0.07, 1)
        ax.add_artist(Line2D([1, 1], [0, height], transform=slot, lw=12, **look))
    place: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points"}
    text = f"missing\nn={axis.missing_count:,}"
    where = (_SLOT_POINTS + 3, -7)
    ax.annotate(text, (1, 0), where, ha="center", va="top", size="small", **place)
