"""The heat map of a number for each pair of features."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from paribus.plots.core import style
from paribus.plots.core.keys import colour_bar
from paribus.plots.core.look import Look, ink_on
from paribus.plots.data.maps import Matrix
from paribus.plots.data.text import number

_MAX_NUMBERED = 14


def draw_matrix(ax: Axes | None, chart: Matrix, cmap: Any = None) -> Axes:
    count, labels = len(chart.labels), chart.labels
    side = min(2.8 + 0.36 * count, max(6.5, 0.17 * count)) + 0.7 * style.inches_for(labels)
    ax = style.axes_for(ax, side + 1.0, side)
    look = Look.of(ax, cmap=cmap)
    pairs = np.ma.masked_array(chart.values, np.eye(count, dtype=bool))
    colours = look.strength.with_extremes(bad=look.grid)
    image = ax.imshow(pairs, cmap=colours, vmin=0, vmax=chart.limit, interpolation="nearest")
    turn = 45 if count <= 25 else 90
    ax.set_xticks(range(count), labels, rotation=turn, ha="right", rotation_mode="anchor")
    ax.set_yticks(range(count), labels)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    ax.grid(False)
    is_written = np.where(pairs.mask, chart.shows_diagonal, chart.values >= 0.05 * chart.limit)
    for row, column in np.argwhere(is_written & (count <= _MAX_NUMBERED)):
        value = chart.values[row, column]
        ink = look.ink if row == column else ink_on(colours(value / chart.limit))
        text = number(value, 2) if len(number(value, 2)) <= 7 else f"{value:.0e}"
        ax.text(column, row, text, ha="center", va="center", size="x-small", color=ink)
    colour_bar(ax, image, chart.quantity)
    return style.finish(ax, chart.title, notes=chart.notes)
