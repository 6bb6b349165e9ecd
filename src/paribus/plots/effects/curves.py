"""Drawing the chart of one feature."""

from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.ticker import PercentFormatter

from paribus.data.types import Floats
from paribus.plots.core import style
from paribus.plots.core.keys import draw_key, row_colours, side_legend
from paribus.plots.core.look import Look, is_default
from paribus.plots.core.strip import draw_data, fit_range, missing_slot
from paribus.plots.data.colours import WARNING
from paribus.plots.data.curves import CurveChart, Lines, Series, Shading

_MARKERS = "os^vPXD*"
"""Dots of several series differ in shape as well as in colour."""
_DASHES = {"solid": "-", "dashed": (0, (3, 1.5)), "none": ""}


def draw_curves(ax: Axes | None, chart: CurveChart, color: Any = None, cmap: Any = None) -> Axes:
    ax, axis = style.axes_for(ax), chart.axis
    look = Look.of(ax, color, cmap)
    if chart.zero_line:
        ax.axhline(0, color=look.muted, lw=0.7, zorder=1)
    colours = [look.colour(rank, each.colour) for rank, each in enumerate(chart.series)]
    if chart.lines is not None:
        _draw_lines(ax, chart, chart.lines, look)
        colours = [look.accent if chart.lines.colouring is None else look.ink]
    artists = [_draw_series(ax, chart, rank, colours[rank]) for rank in range(len(chart.series))]
    if any(chart.labels):
        entries = list(zip(artists, chart.labels, strict=True))
        side_legend(ax, entries, chart.heading, chart.has_slot)
    if chart.spreads is not None:
        _draw_spreads(ax, chart.series[0], chart.spreads, axis.has_levels, look.accent)
    draw_data(ax, axis, chart.has_slot)
    if chart.shading is not None:
        _draw_shading(ax, chart.shading, look.from_palette(WARNING))
    if chart.are_shares:
        fit_range(ax, 0, 1)
        ax.yaxis.set_gid("shares")
        ax.set_yticks(np.linspace(0, 1, 5))
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    return style.finish(ax, chart.title, axis.title, chart.quantity, [*chart.notes, *chart.key])


def _draw_series(ax: Axes, chart: CurveChart, rank: int, colour: Any) -> Line2D:
    """A curve with its band, or dots with whiskers, and the value where the feature is missing."""
    series, has_levels = chart.series[rank], chart.axis.has_levels
    shift = (rank + 0.5) / len(chart.series) - 0.5
    at = series.positions + 0.7 * shift * has_levels
    are_dots = has_levels or series.line == "none" or len(at) < 2
    if series.errors is not None and are_dots:
        ax.vlines(at, series.low, series.high, color=colour, lw=1.4, zorder=3)
    elif series.errors is not None:
        ax.fill_between(at, series.low, series.high, color=colour, alpha=0.2, lw=0)
    thickness = 2 if is_default("lines.linewidth") else rcParams["lines.linewidth"]
    (line,) = ax.plot(
        at,
        series.values,
        color=colour,
        ls="" if are_dots else _DASHES[series.line],
        lw=thickness * (1.25 if chart.lines else 1),
        marker=_MARKERS[rank % len(_MARKERS)] if are_dots or len(at) <= 12 else "",
        markersize=6 if has_levels and len(chart.series) < 4 else 4,
        zorder=3,
    )
    if series.marked is not None:
        start, end = series.marked
        inside = series.positions[(series.positions > start) & (series.positions < end)]
        along = np.r_[start, inside, end]
        heights = np.interp(along, series.positions, series.values)
        ax.plot(along + at[0] - series.positions[0], heights, color=colour, lw=8, alpha=0.35)
    if (ends := series.missing_interval) is not None:
        look: dict[str, Any] = {"color": colour, "clip_on": False, "zorder": 3}
        look["transform"] = missing_slot(ax, ax.get_yaxis_transform(), 20 * shift)
        ax.add_artist(Line2D([1, 1], ends, lw=1.2, **look))
        ax.add_artist(Line2D([1], np.array([series.missing]), marker="D", markersize=5, **look))
        ax.update_datalim([(0, end) for end in ends], updatex=False)
    return line


def _draw_lines(ax: Axes, chart: CurveChart, lines: Lines, look: Look) -> None:
    """The more lines there are, the fainter they and their dots become."""
    count = len(lines.values)
    colours, is_few = row_colours(lines.colouring, look, count), count <= 10
    alpha = float(np.clip((2 if lines.colouring is None else 4) / count**0.5, 0.07, 0.9))
    if lines.colouring is not None:
        draw_key(ax, lines.colouring, look, chart.has_slot)
    if lines.values.size:
        points = np.stack(np.broadcast_arrays(chart.axis.positions, lines.values), axis=-1)
        thin = LineCollection(list(points), colors=colours, lw=1.5 if is_few else 0.7, alpha=alpha)
        ax.add_collection(thin, False)
        ax.update_datalim(points.reshape(-1, 2))
    dots: dict[str, Any] = {
        "c": colours,
        "alpha": min(1, 3 * alpha),
        "s": 9,
        "lw": 0,
        "zorder": 2.5,
    }
    if is_few:
        dots |= {"s": 55, "lw": 1, "edgecolors": look.background, "zorder": 4}
    if lines.own_positions is not None and lines.own_values is not None:
        ax.scatter(lines.own_positions, lines.own_values, **dots)
    if lines.own_missing is not None and chart.has_slot:
        slot, limits = missing_slot(ax, ax.get_yaxis_transform()), ax.dataLim.frozen()
        ax.scatter(np.ones(count), lines.own_missing, transform=slot, clip_on=False, **dots)
        ax.dataLim.set(limits)
        ax.update_datalim(np.c_[np.zeros(count), lines.own_missing], updatex=False)


def _draw_spreads(ax: Axes, series: Series, spreads: Floats, has_levels: bool, colour: Any) -> None:
    at, low, high = series.positions, series.values - spreads, series.values + spreads
    if has_levels:
        ax.vlines(at - 0.15, low, high, color=colour, lw=3)
        return
    # From each bin's left edge, a wedge that holds the typical paths of its rows.
    x, y = np.c_[at[:-1], at[1:], at[1:]], np.c_[series.values[:-1], low[1:], high[1:]]
    wedges = np.stack([x, y], axis=-1)[np.isfinite(spreads[1:])]
    ax.add_collection(PolyCollection(list(wedges), color=colour, alpha=0.45, lw=0, zorder=2))


def _draw_shading(ax: Axes, shading: Shading, colour: Any) -> None:
    look: dict[str, Any] = {"transform": ax.get_xaxis_transform(), "lw": 0, "antialiased": False}
    for left, right, share in zip(*shading, strict=True):
        tint = to_rgba(colour, 0.5 * share)
        ax.add_artist(Rectangle((left, 0), right - left, 1, fc=tint, zorder=0.2, **look))
