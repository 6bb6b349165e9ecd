"""The chart of each part's figures against those of a reference part."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from paribus.data.types import Array, Name
from paribus.plots.core import style
from paribus.plots.core.look import Look
from paribus.plots.core.panels import panel_axes
from paribus.plots.data.text import labels, number


def plot_gaps(
    ax: Any, gaps: pd.DataFrame, parts: Sequence[Name], reference: Name, note: str, color: Any
) -> Array:
    """A panel for each measure, in which `gaps` has a line for each of `parts`."""
    *names, against = labels([*parts, reference], 20)
    by_measure = gaps.groupby("measure", sort=False)
    panels = panel_axes(ax, len(by_measure), 3, note)
    if ax is None:
        figure, n_rows = panels[0].figure, -(-len(panels) // 3)
        figure.set_figheight(
            figure.get_figheight() * (1.3 + 0.36 * len(names)) / 3.8 + 0.3 / n_rows
        )
    for (measure, lines), panel in zip(by_measure, panels, strict=True):
        _draw_differences(style.axes_for(panel), lines, names, color)
        style.finish(
            panel, str(measure).replace("_", " ").capitalize(), f"difference from {against}"
        )
    return panels


def _draw_differences(ax: Axes, lines: pd.DataFrame, names: Sequence[str], color: Any) -> None:
    look, places = Look.of(ax, color), np.arange(len(names))
    ax.axvline(0, color=look.muted, linewidth=0.8)
    ax.hlines(places, lines["difference_low"], lines["difference_high"], color=look.main)
    ax.plot(lines["difference"], places, "o", color=look.main, ms=5)
    above: dict[str, Any] = {"textcoords": "offset points", "ha": "center", "size": "small"}
    for place, difference, ratio in zip(places, lines["difference"], lines["ratio"], strict=True):
        if np.isfinite(ratio):
            ax.annotate(f"×{number(ratio)}", (difference, place), (0, 5), color=look.muted, **above)
    style.named_rows(ax, places, names, 4)
