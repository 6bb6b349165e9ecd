"""The chart of drift: a timeline, over a map of features by period."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from paribus.data.types import Array, Floats, Name
from paribus.plots.core import style
from paribus.plots.core.keys import colour_bar, side_legend
from paribus.plots.core.look import Look
from paribus.plots.core.panels import panel_axes
from paribus.plots.data.text import Z95, labels

_MOST_TICKS = 31


class DriftChart(NamedTuple):
    title: str
    periods: Sequence[str]
    timeline: Floats
    """`(2, 1 + periods)`: values and standard errors, with those of the reference first."""
    timeline_quantity: str
    features: Sequence[Name]
    n_features: int
    cells: Floats
    """`(periods, features)`."""
    cell_quantity: str
    marks: Sequence[tuple[int, int]]
    """The period and feature of each culprit."""


def plot_drift(ax: Any, chart: DriftChart, color: Any, cmap: Any) -> Array:
    names = labels(chart.features, 28)
    if ax is None:
        heights = 1.9, 0.3 + 0.24 * len(names)
        width = np.clip(3 + 0.4 * len(chart.periods), 6, 9) + style.inches_for(names)
        ax = style.new_figure(width, 1.6 + sum(heights)).subplots(2, height_ratios=heights)
    panels = panel_axes(ax, 2, 1)
    above, below = map(style.axes_for, panels)
    _draw_map(below, chart, names, Look.of(below, color, cmap))
    _draw_timeline(above, chart, Look.of(above, color))
    return panels


def _draw_timeline(ax: Axes, chart: DriftChart, look: Look) -> None:
    (level, *values), (margin, *margins) = chart.timeline * [[1], [Z95]]
    places = np.arange(len(values))
    band = ax.axhspan(
        level - np.nan_to_num(margin), level + np.nan_to_num(margin), color=look.grid, lw=0
    )
    line = ax.axhline(level, color=look.muted, lw=0.8, ls="--")
    curve = ax.errorbar(places, values, margins, color=look.main, marker="o", ms=4, elinewidth=1)
    side_legend(ax, [(curve, "new rows"), ((band, line), "reference")])
    ax.set_xlim(-0.5, len(places) - 0.5)
    ax.set_xticks(places[:: -(-len(places) // _MOST_TICKS)])
    ax.tick_params(labelbottom=False)
    style.readable_numbers(ax.yaxis)
    style.finish(ax, chart.title, ylabel=chart.timeline_quantity)


def _draw_map(ax: Axes, chart: DriftChart, names: Sequence[str], look: Look) -> None:
    cells = np.ma.masked_invalid(chart.cells.T)
    limit, is_signed = np.abs(cells).max() or 1.0, (cells < 0).any()
    colours = (look.diverging if is_signed else look.strength).with_extremes(bad=look.data)
    image = ax.imshow(
        cells, colours, vmin=-limit * is_signed, vmax=limit, aspect="auto", interpolation="nearest"
    )
    if chart.marks:
        ax.plot(*zip(*chart.marks, strict=True), "o", mfc=look.background, mec=look.ink, ms=6)
    every, periods = -(-len(chart.periods) // _MOST_TICKS), labels(chart.periods, 16)
    is_crowded = style.inches_for(periods) * len(periods) > 4
    turn: dict[str, Any] = (
        {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    )
    ax.set_xticks(range(0, len(periods), every), periods[::every], **turn)
    ax.set_yticks(range(len(names)), names)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    ax.grid(False)
    colour_bar(ax, image, chart.cell_quantity)
    notes = {
        "Lines are 95% intervals.": True,
        "A dot marks a feature that is to blame.": chart.marks,
        "Grey periods have no loss yet.": cells.mask.any(),
        f"The {len(names)} of {chart.n_features:,} features that changed most.": len(names)
        < chart.n_features,
    }
    style.finish(ax, "", notes=[note for note, applies in notes.items() if applies])
