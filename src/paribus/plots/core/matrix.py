"""The heat map of a number for each pair of features."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from paribus.data.types import Floats, Name
from paribus.plots.core import style
from paribus.plots.core.cells import colour_bar

_MAX_NUMBERED = 14


def draw_matrix(
    ax: Axes | None, names: Sequence[Name], values: Floats, title: str, quantity: str, note: str
) -> Axes:
    """The diagonal stays off the colour scale, where it would drown the pairs.

    Where it is NaN, the values are shares, and the scale runs to 1.
    """
    count, labels = len(names), [style.label(name) for name in names]
    side = min(2.6 + 0.36 * count, max(6.5, 0.17 * count)) + 0.05 * max(map(len, labels))
    ax = style.axes_for(ax, side + 1.0, side)
    pairs, are_shares = np.ma.masked_array(values, np.eye(count)), np.isnan(values[0, 0])
    top = 1.0 if are_shares else pairs.filled(0).max() or values.max() or 1.0
    image = ax.imshow(pairs, cmap="Blues", vmin=0, vmax=top, interpolation="nearest")
    ax.set_facecolor(style.GRID_GREY)
    turn = 45 if count <= 25 else 90
    ax.set_xticks(range(count), labels, rotation=turn, ha="right", rotation_mode="anchor")
    ax.set_yticks(range(count), labels)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    is_written = (values >= 0.05 * top) | (pairs.mask & ~are_shares)
    for row, column in np.argwhere(is_written & (count <= _MAX_NUMBERED)):
        value = values[row, column]
        ink = "white" if row != column and value > 0.6 * top else style.INK
        text = style.number(value, 2)
        text = text if len(text) <= 7 else f"{value:.0e}"
        ax.text(column, row, text, ha="center", va="center", size=7.5, color=ink)
    colour_bar(ax, image, quantity)
    return style.finish(ax, title, note=note)
