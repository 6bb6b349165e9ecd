"""A feature's SHAP values against its own values."""

from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from paribus.data.column import Column
from paribus.data.distribution import Distribution
from paribus.data.histogram import Histogram
from paribus.data.types import Floats
from paribus.plots.core import style
from paribus.plots.core.curves import draw_data, missing_slot
from paribus.plots.core.feature_axis import FeatureAxis
from paribus.plots.core.row_colours import RowColours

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
    dots = RowColours.of(*partner) if partner else RowColours.plain(len(values))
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
        dots.draw_key(ax, partner[0], beyond_slot=bool(is_missing.any()))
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
