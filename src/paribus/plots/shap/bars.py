"""Drawing mean absolute values as bars that are stacked by class."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from paribus.data.types import Floats
from paribus.plots.core import style
from paribus.plots.core.keys import side_legend
from paribus.plots.core.look import Look
from paribus.plots.data.ranking import Ranking
from paribus.plots.data.text import number


def draw_stacked(ax: Axes | None, totals: Ranking, parts: Mapping[str, Floats], color: Any) -> Axes:
    """The `parts`, by their names in the legend, add up to the `totals`."""
    places, names = np.arange(len(totals.values)), style.inches_for(totals.labels)
    height = 1.4 + 0.28 * max(len(places), len(parts)) + 0.16 * len(totals.notes)
    ax = style.axes_for(ax, 5.9 + names + style.inches_for(list(parts)), height)
    look, start, entries = Look.of(ax, color), np.zeros(len(places)), []
    for rank, (name, sizes) in enumerate(parts.items()):
        entries.append((ax.barh(places, sizes, 0.66, left=start, color=look.colour(rank)), name))
        start = start + sizes
    if totals.errors.any():
        ax.hlines(places, totals.low, totals.high, color=look.ink, linewidth=1.1)
    for place, value, right in zip(places.tolist(), totals.values, totals.high, strict=True):
        style.write(ax, number(value), right, place, color=look.muted)
    ax.set_xlim(0, 1.16 * totals.high.max() or 1.0)
    side_legend(ax, entries)
    style.named_rows(ax, places, totals.labels)
    return style.finish(ax, totals.title, totals.quantity, notes=totals.notes)
