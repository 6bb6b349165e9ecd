"""The pieces of a one-feature chart: curves, bars, the slot for missing values, and the data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import AutoLocator
from matplotlib.transforms import ScaledTranslation, Transform

from paribus.data.column import DAY
from paribus.data.types import Floats
from paribus.plots.core import style
from paribus.plots.core.feature_axis import FeatureAxis

_STRIP = 0.13
"""The share of the height that the histogram takes."""
_BARS = 40
_SLOT_POINTS = 30
"""How far right of the axes missing values are drawn."""


@dataclass(frozen=True)
class Series:
    """One curve, or one set of bars."""

    values: Floats
    """One for each point of the axis's whole grid."""
    errors: Floats | None = None
    """Standard errors, drawn as 95% intervals."""
    missing: float | None = None
    missing_error: float = np.nan
    label: str = ""
    color: str = style.MAIN


def series_label(name: Any) -> str:
    """A class, a level or a range of values, for a legend."""
    if not isinstance(name, pd.Interval):
        return style.label(name, 20)
    low, high = style.label(name.left), style.label(name.right)
    return low if name.left == name.right else f"{low} to {high}"


def draw_series(ax: Axes, axis: FeatureAxis, series: Sequence[Series]) -> list[tuple[Any, str]]:
    """Bars for levels, else curves; with intervals and missing values. Gives legend entries."""
    entries = []
    for rank, each in enumerate(series):
        shift = (rank + 0.5) / len(series) - 0.5
        if axis.has_levels:
            artist = draw_bars(ax, axis, each, 0.8 * shift, 0.8 / len(series))
        else:
            artist = draw_curve(ax, axis, each)
        draw_missing(ax, each, 20 * shift)
        entries.append((artist, each.label))
    return entries


def draw_curve(ax: Axes, axis: FeatureAxis, series: Series, **look: Any) -> Line2D:
    at, values = axis.positions, series.values[axis.shown]
    if series.errors is not None:
        half = style.Z95 * series.errors[axis.shown]
        if len(at) > 1 and not axis.has_levels:
            ax.fill_between(at, values - half, values + half, color=series.color, alpha=0.2, lw=0)
        else:
            ax.vlines(at, values - half, values + half, color=series.color, lw=1.2, zorder=3)
    marker = "o" if len(at) <= 12 or axis.has_levels else ""
    look = {"lw": 2, "marker": marker, "markersize": 4, "zorder": 3, **look}
    return ax.plot(at, values, color=series.color, **look)[0]


def draw_bars(
    ax: Axes, axis: FeatureAxis, series: Series, shift: float = 0, width: float = 0.8
) -> Any:
    at, values = axis.positions + shift, series.values[axis.shown]
    bars = ax.bar(at, values, width, color=series.color, alpha=0.85)
    if series.errors is not None:
        half = style.Z95 * series.errors[axis.shown]
        ax.vlines(at, values - half, values + half, color=style.INK, lw=1)
    return bars if len(at) else Line2D([], [], color=series.color)


def draw_missing(ax: Axes, series: Series, shift: float = 0) -> None:
    """The effect of a missing value, in its own slot beside the axes."""
    if series.missing is None or np.isnan(series.missing):
        return
    half = style.Z95 * np.nan_to_num(series.missing_error)
    ends = [series.missing - half, series.missing + half]
    look: dict[str, Any] = {"color": series.color, "clip_on": False, "zorder": 3}
    look["transform"] = missing_slot(ax, ax.get_yaxis_transform(), shift)
    ax.add_artist(Line2D([1, 1], ends, lw=1.2, **look))
    ax.add_artist(Line2D([1], [series.missing], marker="D", markersize=5, **look))
    ax.update_datalim([(0, end) for end in ends], updatex=False)


def missing_slot(ax: Axes, transform: Transform, shift: float = 0) -> Transform:
    """`transform`, moved so that x = 1 is the middle of the slot for missing values."""
    inches = (_SLOT_POINTS + shift) / 72
    return transform + ScaledTranslation(inches, 0, ax.figure.dpi_scale_trans)


def side_legend(
    ax: Axes, entries: Sequence[tuple[Any, str]], heading: Any, beyond_slot: bool
) -> None:
    """A legend right of the axes, where it covers nothing."""
    style.legend(
        ax,
        entries,
        title=None if heading is None else style.label(heading, 16),
        title_fontsize=9,
        alignment="left",
        handlelength=1.4,
        loc="upper left",
        bbox_to_anchor=(1, 1),
        bbox_transform=missing_slot(ax, ax.transAxes, 14) if beyond_slot else ax.transAxes,
    )


def draw_data(ax: Axes, axis: FeatureAxis, missing: bool = True) -> None:
    """Set up both axes and put the grey histogram under what is drawn. Call it after the curves."""
    axis.apply(ax)
    style.readable_numbers(ax.yaxis)
    ax.yaxis.set_gid("values")
    ax.grid(axis="y", color=style.GRID_GREY)
    histogram = axis.histogram
    has_strip = not axis.has_levels and len(axis.positions) > 0
    tallest = _draw_histogram(ax, axis) if has_strip else 0.0
    if missing and histogram.missing_count:
        _label_missing_slot(ax, axis, tallest)
    fit_range(ax, *ax.dataLim.intervaly)


def fit_range(ax: Axes, low: float, high: float) -> None:
    """Show this range of values, above the histogram if there is one."""
    if not np.isfinite([low, high]).all():
        low, high = 0.0, 1.0
    span = high - low
    if span <= 1e-14 * max(-low, high):  # flat but for rounding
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
    scale, (low, high) = ax.xaxis.get_transform(), ax.get_xlim()
    page = scale.transform(np.array([low, high]))
    marks = axis.place(axis.histogram.marks)
    in_view = (marks >= low) & (marks <= high)
    if axis.histogram.complete and 0 < in_view.sum() <= 1.5 * _BARS:  # a bar for each value
        middles = scale.transform(marks[in_view])
        half = np.clip(0.45 * np.diff(middles).min(initial=np.inf) / np.ptp(page), 0.004, 0.025)
        sides = middles[:, None] + np.array([-half, half]) * np.ptp(page)
        sides = scale.inverted().transform(sides.ravel()).reshape(-1, 2)
        shares = axis.histogram.shares[in_view]
    else:
        edges = _even_edges(
            axis, scale.inverted().transform(np.linspace(page[0], page[1], _BARS + 1))
        )
        shares = axis.histogram.between(edges)
        sides = axis.place(np.c_[edges[:-1], edges[1:]])
    tallest = float(shares.max())
    # Even a single row gets a bar that can be seen.
    heights = _STRIP * np.where(shares > 0, np.maximum(shares / (tallest or 1), 0.07), 0)
    outline = np.repeat(sides.ravel(), 2), (heights[:, None] * [0, 1, 1, 0]).ravel()
    look: dict[str, Any] = {"color": style.DATA_GREY, "lw": 0, "zorder": 0.6, "gid": "histogram"}
    limits = ax.dataLim.frozen()
    ax.fill_between(*outline, transform=ax.get_xaxis_transform(), **look)
    ax.dataLim.set(limits)
    return tallest


def _even_edges(axis: FeatureAxis, positions: Floats) -> Floats:
    """Edges as numbers. Over whole numbers each bar gets equally many, or the bars would comb."""
    edges, marks = axis.numbers_at(positions), axis.histogram.marks
    step = DAY if axis.histogram.column.is_time else 1.0
    if axis.uneven or (marks % step != 0).any() or not 1 < np.ptp(edges) / step < 1e6:
        return edges
    width = np.ceil(np.ptp(edges) / step / _BARS)
    return step * np.arange(np.floor(edges[0] / step) - 0.5, edges[-1] / step + width, width)


def _label_missing_slot(ax: Axes, axis: FeatureAxis, tallest: float) -> None:
    slot, histogram = missing_slot(ax, ax.transAxes), axis.histogram
    look: dict[str, Any] = {"color": style.DATA_GREY, "clip_on": False, "solid_capstyle": "butt"}
    ax.add_artist(
        Line2D([1, 1], [0, 1], transform=missing_slot(ax, ax.transAxes, -18), lw=0.6, **look)
    )
    if tallest:
        height = _STRIP * np.clip(histogram.missing_share / tallest, 0.07, 1)
        ax.add_artist(Line2D([1, 1], [0, height], transform=slot, lw=12, **look))
    place: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points"}
    text = f"missing\nn={histogram.missing_count:,}"
    where = (_SLOT_POINTS + 3, -7)
    ax.annotate(text, (1, 0), where, ha="center", va="top", fontsize=8, color=style.INK, **place)
