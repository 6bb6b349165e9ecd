"""A feature's SHAP values against its own values."""

from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.lines import Line2D

from paribus.data.column import Column
from paribus.data.distribution import Distribution
from paribus.data.histogram import Histogram
from paribus.data.types import Floats
from paribus.plots.core import style
from paribus.plots.core.cells import colour_bar
from paribus.plots.core.curves import draw_data, missing_slot
from paribus.plots.core.feature_axis import FeatureAxis
from paribus.plots.shap.dot_colours import DotColours

_AXIS_POINTS = 50


def draw_dependence(
    ax: Axes | None,
    own: tuple[Column, Floats],
    values: Floats,
    partner: tuple[Column, Floats] | None,
    ylabel: str,
    note: str,
) -> Axes:
    """One dot per row; rows where the feature is missing go in a slot beside the axes."""
    column, numbers = own
    ax, axis = style.axes_for(ax, 7.0, 4.2), _axis_for(column, numbers)
    dots = DotColours.of(*partner) if partner else DotColours.plain(len(values))
    jitter = np.random.default_rng(0).uniform(-1, 1, len(values))
    across, is_missing = axis.place(numbers) + 0.28 * jitter * axis.has_levels, np.isnan(numbers)
    dots.scatter(ax, across, values)
    if is_missing.any():
        slot = missing_slot(ax, ax.get_yaxis_transform())
        beside = np.where(is_missing, 1 + 0.022 * jitter, np.nan)
        dots.scatter(ax, beside, values, transform=slot, clip_on=False)
        ax.update_datalim([(0, values.min()), (0, values.max())], updatex=False)
    draw_data(ax, axis)
    zero = Line2D([0, 1], [0, 0], color=style.DATA_GREY, lw=0.8, zorder=0.8)
    ax.add_artist(zero).set_transform(ax.get_yaxis_transform())
    if partner:
        _draw_key(ax, dots, partner[0], beyond_slot=bool(is_missing.any()))
        if dots.missing.any():
            note += f" Crosses: {style.label(partner[0].name)} is missing."
    if infinite := int(np.isinf(numbers).sum()):
        note += f" Infinite values are not drawn ({infinite:,})."
    title = f"SHAP values of {axis.name}"
    return style.finish(ax, title, axis.title, ylabel, note=fill(note.strip(), 80))


def _axis_for(column: Column, numbers: Floats) -> FeatureAxis:
    distribution = Distribution.of(numbers)
    points = distribution.finite().values
    if not column.is_categorical and len(points) > _AXIS_POINTS:
        points = np.unique(np.quantile(points, np.linspace(0, 1, _AXIS_POINTS), method="nearest"))
    return FeatureAxis(Histogram.of(column, distribution), points)


def _draw_key(ax: Axes, dots: DotColours, column: Column, beyond_slot: bool) -> None:
    name = style.label(column.name)
    if dots.levels:
        entries: list[tuple[Any, str]] = [
            (Line2D([], [], color=colour, marker="o", markersize=5, linestyle=""), text)
            for colour, text in dots.levels
        ]
        corner = (1.16 if beyond_slot else 1.0, 1)
        look = {"title_fontsize": 9, "alignment": "left", "handletextpad": 0.2}
        style.legend(ax, entries, title=name, loc="upper left", bbox_to_anchor=corner, **look)
    elif dots.limits:
        side = colour_bar(ax, ScalarMappable(cmap=style.SEQUENTIAL), name, beyond_slot)
        ends = np.unique(dots.limits)
        places = [0, 1] if len(ends) == 2 else [0.5]
        side.set_yticks(places, [style.label(end) for end in column.to_values(ends)])
        if len(ends) == 2:
            side.yaxis.set_label_coords(1.6, 0.5)  # between the two ticks
        style.as_typed(side)
