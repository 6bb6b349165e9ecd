"""Several kinds of effect on one chart."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from paribus.data.types import Floats
from paribus.plots.core import style
from paribus.plots.core.curves import Series, draw_data, draw_missing, side_legend
from paribus.plots.core.feature_axis import FeatureAxis
from paribus.plots.effects.means import finish_fitted, title_of

_LOOKS: dict[str, dict[str, Any]] = {
    "observed": {"color": style.MUTED, "marker": "o", "ls": "", "markersize": 4},
    "M-plot": {"color": style.PALETTE[2], "marker": "s", "lw": 1.5},
    "PDP": {"color": style.MAIN, "marker": "^", "lw": 2.5},
    "ALE + mean": {"color": style.ACCENT, "marker": "v", "lw": 2, "ls": (0, (3, 1.5))},
}


def plot_overlay(
    ax: Axes | None, axis: FeatureAxis, curves: Sequence[tuple[Floats, Series]], quantity: str
) -> Axes:
    """Each curve comes with its own points, as numbers. Its label chooses its look."""
    ax, entries = style.axes_for(ax), []
    for rank, (numbers, series) in enumerate(curves):
        look, shift = dict(_LOOKS[series.label]), (rank + 0.5) / len(curves) - 0.5
        at = axis.place(numbers)
        if axis.has_levels:
            at = at + 0.6 * shift
            look |= {"ls": "", "markersize": 5}
        elif look.get("ls") != "" and len(at) > 2:
            look["marker"] = ""
        if series.errors is not None:
            low, high = series.values + np.array([[-style.Z95], [style.Z95]]) * series.errors
            ax.vlines(at, low, high, color=look["color"], lw=0.8)
        entries.append((ax.plot(at, series.values, zorder=3, **look)[0], series.label))
        draw_missing(ax, replace(series, color=look["color"]), 20 * shift)
    side_legend(ax, entries, None, axis.histogram.missing_count > 0)
    draw_data(ax, axis)
    has_whiskers = any(series.errors is not None for _, series in curves)
    note = "Whiskers: 95% interval of the observed mean" if has_whiskers else ""
    return finish_fitted(ax, title_of("Effects compared", axis), axis.title, quantity, [note])
