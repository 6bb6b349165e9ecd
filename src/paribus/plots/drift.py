"""The chart of drift: a timeline, over a map of features by period."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from paribus.data.types import Array, Floats, Ints, Name
from paribus.plots.core import style
from paribus.plots.core.keys import colour_bar, side_legend
from paribus.plots.core.look import Look
from paribus.plots.core.panels import panel_axes
from paribus.plots.data.text import Z95, labels

_MOST_TICKS = 31


class Timeline(NamedTuple):
    periods: Sequence[str]
    estimates: Floats
    """`(2, 1 + periods)`: values and standard errors, with those of the reference first."""
    quantity: str


class Cells(NamedTuple):
    features: Sequence[Name]
    values: Floats
    """`(periods, features)`."""
    quantity: str
    culprits: Mapping[str, Name] = {}


def plot_drift(
    ax: Any, title: str, timeline: Timeline, cells: Cells, top: int, color: Any, cmap: Any
) -> Array:
    shown = np.argsort(-np.nan_to_num(np.abs(cells.values)).max(axis=0), kind="stable")[:top]
    if ax is None:
        heights = 1.9, 0.3 + 0.24 * len(shown)
        width = np.clip(3 + 0.4 * len(timeline.periods), 6, 9)
        width += style.inches_for(labels(cells.features))
        ax = style.new_figure(width, 1.6 + sum(heights)).subplots(2, height_ratios=heights)
    panels = panel_axes(ax, 2, 1)
    above, below = map(style.axes_for, panels)
    _draw_map(below, timeline.periods, cells, shown, Look.of(below, color, cmap))
    _draw_timeline(above, title, timeline, Look.of(above, color))
    return panels


def _draw_timeline(ax: Axes, title: str, timeline: Timeline, look: Look) -> None:
    (level, *values), (margin, *margins) = timeline.estimates * [[1], [Z95]]
    places, margin = np.arange(len(values)), np.nan_to_num(margin)
    band = ax.axhspan(level - margin, level + margin, color=look.grid, lw=0)
    line = ax.axhline(level, color=look.muted, lw=0.8, ls="--")
    curve = ax.errorbar(places, values, margins, color=look.main, marker="o", ms=4, elinewidth=1)
    side_legend(ax, [(curve, "new rows"), ((band, line), "reference")])
    ax.set_xlim(-0.5, len(places) - 0.5)
    ax.set_xticks([])
    style.readable_numbers(ax.yaxis)
    style.finish(ax, title, ylabel=timeline.quantity)


def _draw_map(ax: Axes, periods: Sequence[str], cells: Cells, shown: Ints, look: Look) -> None:
    values = np.ma.masked_invalid(cells.values.T[shown])
    features = [cells.features[j] for j in shown]
    limit, is_signed = np.abs(values).max() or 1.0, (values < 0).any()
    colours = (look.diverging if is_signed else look.strength).with_extremes(bad=look.data)
    image = ax.imshow(values, colours, aspect="auto", interpolation="nearest")
    image.set_clim(-limit * is_signed, limit)
    blamed = [
        (periods.index(p), features.index(f)) for p, f in cells.culprits.items() if f in features
    ]
    ax.plot(*zip(*blamed, strict=True), ls="", marker="o", mfc=look.background, mec=look.ink)
    every, names = -(-len(periods) // _MOST_TICKS), labels(periods, 16)
    turn: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    is_crowded = style.inches_for(names) * len(names) > 4
    ax.set_xticks(range(0, len(names), every), names[::every], **turn if is_crowded else {})
    ax.set_yticks(range(len(shown)), labels(features))
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    ax.grid(False)
    colour_bar(ax, image, cells.quantity)
    count = len(cells.features)
    notes = {
        "Lines are 95% intervals.": True,
        "A dot marks a feature that is to blame.": blamed,
        "Grey periods have no loss yet.": values.mask.any(),
        f"The {len(shown)} of {count:,} features that changed most.": len(shown) < count,
    }
    style.finish(ax, "", notes=[note for note, applies in notes.items() if applies])
