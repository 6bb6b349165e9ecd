"""The heat map of associations between features."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform

from paribus.data.types import Floats, Ints, Name
from paribus.plots.core import style
from paribus.plots.core.cells import colour_bar

_MAX_NUMBERED = 14


def association_map(ax: Axes | None, names: Sequence[Name], values: Floats, note: str) -> Axes:
    count, order = len(names), _neighbours_together(values)
    labels = [style.label(names[j]) for j in order]
    side = min(2.4 + 0.36 * count, max(6.5, 0.17 * count)) + 0.05 * max(map(len, labels))
    ax = style.axes_for(ax, side + 1.0, side)
    cells = np.ma.masked_array(values[np.ix_(order, order)], np.eye(count, dtype=bool))
    image = ax.imshow(cells, cmap="Blues", vmin=0, vmax=1, interpolation="nearest")
    ax.set_facecolor(style.GRID_GREY)
    ax.set_xticks(range(count), labels, rotation=45 if count <= 25 else 90)
    for text in ax.get_xticklabels():
        text.set(ha="right", va="center", rotation_mode="anchor")
    ax.set_yticks(range(count), labels)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    if count <= _MAX_NUMBERED:
        for (row, column), value in np.ndenumerate(cells.data):
            if row == column:
                continue
            colour = "white" if value > 0.6 else style.INK
            ax.text(column, row, f"{value:.2f}", ha="center", va="center", size=8, color=colour)
    colour_bar(ax, image, "√ share of variance explained")
    return style.finish(ax, "Associations between features", note=note)


def _neighbours_together(values: Floats) -> Ints:
    if len(values) < 3:
        return np.arange(len(values))
    distances = squareform(1 - values, checks=False)
    return np.asarray(leaves_list(linkage(distances, "average", optimal_ordering=True)))
