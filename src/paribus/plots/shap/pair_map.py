"""The heat map of SHAP interaction values."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from paribus.data.types import Floats, Name
from paribus.plots.core import style
from paribus.plots.core.cells import colour_bar

_MAX_NUMBERED = 12


def draw_pair_map(
    ax: Axes | None, names: Sequence[Name], sizes: Floats, label: str, note: str
) -> Axes:
    """The diagonal stays off the colour scale, where it would drown the pairs."""
    count, labels = len(names), [style.label(name) for name in names]
    side = max(3.6, min(1.6 + 0.5 * count, 8.0)) + 0.06 * max(map(len, labels))
    ax = style.axes_for(ax, side + 1.2, side)
    is_diagonal = np.eye(count, dtype=bool)
    top = sizes[~is_diagonal].max(initial=0) or sizes.max() or 1.0
    pairs = np.ma.masked_array(sizes, is_diagonal)
    image = ax.imshow(pairs, cmap="Blues", vmin=0, vmax=top, interpolation="nearest", aspect="auto")
    ax.set_facecolor(style.GRID_GREY)
    ax.set_xticks(range(count), labels, rotation=45, ha="right", rotation_mode="anchor")
    ax.set_yticks(range(count), labels)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    for (row, column), size in np.ndenumerate(sizes):
        is_visible = row == column or size >= 0.05 * top
        if is_visible and count <= _MAX_NUMBERED:
            ink = "white" if row != column and size > 0.6 * top else style.INK
            ax.text(column, row, _short(size), ha="center", va="center", size=7.5, color=ink)
    colour_bar(ax, image, label)
    return style.finish(ax, "SHAP interaction values", note=note)


def _short(size: float) -> str:
    text = style.number(size, 2)
    return text if len(text) <= 7 else f"{size:.0e}"
