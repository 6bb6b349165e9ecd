"""A map of cells over two features."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.transforms import ScaledTranslation

from paribus.data.types import Bools, Floats
from paribus.plots.core import style
from paribus.plots.core.feature_axis import FeatureAxis


def draw_cells(
    ax: Axes,
    across: FeatureAxis,
    up: FeatureAxis,
    values: Floats,
    label: str,
    *,
    edges: tuple[Floats, Floats] | None = None,
    empty: Bools | None = None,
    diverging: bool = False,
) -> None:
    """Colour cells at their true edges, add a colour bar, and set up both axes.

    `values` and `empty` have one entry per drawn cell, `across` first. The cells lie around the
    shown points, unless `edges` (coordinates, as from `FeatureAxis.place`) say otherwise.
    """
    x, y = edges or (across.cell_edges, up.cell_edges)
    if values.size:
        seen = values if empty is None or empty.all() else values[~empty]
        mesh = ax.pcolormesh(x, y, values.T, **colouring(seen, diverging), rasterized=True)
        if empty is not None and empty.any():
            grey = np.ma.masked_array(np.zeros(empty.shape), ~empty)
            ax.pcolormesh(x, y, grey.T, cmap=ListedColormap([style.DATA_GREY]), rasterized=True)
        colour_bar(ax, mesh, label)
    across.apply(ax, "x", margin=0)
    up.apply(ax, "y", margin=0)
    if values.size and edges is None:
        ax.set(xlim=x[[0, -1]], ylim=y[[0, -1]])


def colouring(values: Floats, diverging: bool = False) -> dict[str, Any]:
    """The `cmap` and `norm` for these values. A diverging scale is centred on zero."""
    values = values[np.isfinite(values)]
    low, high = (values.min(), values.max()) if values.size else (0.0, 0.0)
    if diverging:
        reach = max(-low, high) or 1.0
        return {"cmap": style.DIVERGING, "norm": Normalize(-reach, reach)}
    if high - low <= 1e-14 * max(-low, high):  # flat but for rounding
        half = 0.05 * abs(high) or 0.5
        low, high = low - half * (low != 0), high + half  # no negative counts or errors
    return {"cmap": style.SEQUENTIAL, "norm": Normalize(low, high)}


def colour_bar(ax: Axes, colours: Any, label: str, beyond_slot: bool = False) -> Axes:
    """A colour bar beside `ax`, or beside its slot for missing values. Gives the bar's axes."""
    # An inset takes no room from the caller's axes, and is removed with them.
    shift = ScaledTranslation((52 if beyond_slot else 7) / 72, 0, ax.figure.dpi_scale_trans)
    side = ax.inset_axes((1, 0, 0.035, 1), transform=ax.transAxes + shift)
    bar = ax.figure.colorbar(colours, cax=side)
    bar.outline.set_visible(False)
    bar.set_label(label, fontsize=9, color=style.INK)
    side.tick_params(color=style.DATA_GREY, labelcolor=style.INK, labelsize=8.5)
    style.readable_numbers(side.yaxis)
    return style.as_typed(side)
