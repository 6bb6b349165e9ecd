"""Drawing a map over two features: coloured cells at their true edges, or contours."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.colors import ListedColormap, Normalize

from paribus.data.types import Ints
from paribus.plots.core import style
from paribus.plots.core.feature_axis import set_up
from paribus.plots.core.keys import colour_bar
from paribus.plots.core.look import Look, ink_on
from paribus.plots.core.ticks import length
from paribus.plots.data.maps import CellMap


def draw_map(ax: Axes | None, chart: CellMap, cmap: Any = None) -> Axes:
    ax, notes = style.axes_for(ax, 6.6, 4.9), list(chart.notes)
    look, across, up = Look.of(ax, cmap=cmap), chart.across, chart.up
    ax.grid(False)
    set_up(ax, across, "x", margin=0)
    set_up(ax, up, "y", margin=0)
    if chart.values.size and chart.has_contours:
        filled = ax.contourf(across.positions, up.positions, chart.values.T, 12, cmap=look.ramp)
        ax.contour(filled, colors="white", linewidths=0.4, alpha=0.5, linestyles="solid")
        colour_bar(ax, filled, chart.quantity)
    elif chart.values.size:
        mesh = _draw_cells(ax, chart, look)
        if chart.counts is not None and _write_counts(ax, chart, chart.counts, mesh):
            notes.append("Numbers are rows.")
    if chart.dots is not None:
        ax.scatter(*chart.dots, s=7, c="black", edgecolors="white", lw=0.35, alpha=0.6, zorder=3)
    return style.finish(ax, chart.title, across.title, up.title, notes)


def _draw_cells(ax: Axes, chart: CellMap, look: Look) -> QuadMesh:
    (x, y), norm = chart.edges, Normalize(*chart.limits)
    colours = look.diverging if chart.diverging else look.ramp
    mesh = ax.pcolormesh(x, y, chart.values.T, cmap=colours, norm=norm, rasterized=True)
    if chart.empty.any():
        grey = np.ma.masked_array(np.zeros(chart.empty.shape), ~chart.empty)
        ax.pcolormesh(x, y, grey.T, cmap=ListedColormap([look.data]), rasterized=True)
    colour_bar(ax, mesh, chart.quantity)
    ax.set(xlim=x[[0, -1]], ylim=y[[0, -1]])
    return mesh


def _write_counts(ax: Axes, chart: CellMap, counts: Ints, mesh: QuadMesh) -> bool:
    """Write each cell's rows where there is room. Returns whether there was any."""
    if counts.size > 900:
        return False
    middles, sizes = [], []
    for side, axis, edges in zip("xy", (ax.xaxis, ax.yaxis), chart.edges, strict=True):
        page = axis.get_transform().transform(edges)
        middles.append(axis.get_transform().inverted().transform((page[:-1] + page[1:]) / 2))
        sizes.append(np.diff(page) / np.ptp(page) * length(ax, side))
    colours, written = mesh.to_rgba(chart.values), False
    for i, j in np.argwhere(counts):
        text = f"{counts[i, j]:,}"
        if sizes[0][i] >= 3 + 4.5 * len(text) and sizes[1][j] >= 8:
            ink = None if np.isnan(chart.values[i, j]) else ink_on(colours[i, j])
            ax.text(middles[0][i], middles[1][j], text, ha="center", va="center", size=7, color=ink)
            written = True
    return written
