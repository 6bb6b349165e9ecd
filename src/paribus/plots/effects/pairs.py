"""The partial dependence on two features: contours, a heat map, or one line per level."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from matplotlib.axes import Axes

from paribus.data.types import Floats, Ints
from paribus.plots.core import style
from paribus.plots.core.cells import colour_bar, colouring, draw_cells
from paribus.plots.core.curves import Series
from paribus.plots.core.feature_axis import FeatureAxis
from paribus.plots.effects.means import finish_fitted, plot_effect, title_of

_MAX_LINES = len(style.PALETTE)
_FEW_NUMBERS = 4


@dataclass(frozen=True)
class Surface:
    across: FeatureAxis
    up: FeatureAxis
    values: Floats
    errors: Floats
    counts: Ints
    dots: Floats
    """`(n, 2)`: the numbers of some rows."""

    def swapped(self) -> "Surface":
        numbers = self.values.T, self.errors.T, self.counts.T, self.dots[:, ::-1]
        return Surface(self.up, self.across, *numbers)


def plot_pair(
    ax: Axes | None, pair: Surface, view: str, method: str, quantity: str, notes: Sequence[str]
) -> Axes:
    title = title_of(method, pair.across, pair.up)
    view = _natural_view(pair) if view == "auto" else view
    if view == "lines" and pair.values.size:
        return _plot_lines(ax, pair, title, quantity, notes)
    ax = style.axes_for(ax, height=4.6)
    if not pair.values.size:
        note = "One of the features has no values to draw"
        draw_cells(ax, pair.across, pair.up, pair.values, quantity)
    elif view == "contours":
        note = _draw_contours(ax, pair, quantity)
    else:
        note = _draw_heat_map(ax, pair, quantity)
    return finish_fitted(ax, title, pair.across.title, pair.up.title, [*notes, note])


def _natural_view(pair: Surface) -> str:
    axes = pair.across, pair.up
    if all(axis.has_levels for axis in axes):
        return "heatmap"
    if any(len(a.numbers) <= (_MAX_LINES if a.has_levels else _FEW_NUMBERS) for a in axes):
        return "lines"
    return "heatmap" if any(axis.has_levels for axis in axes) else "contours"


def _plot_lines(
    ax: Axes | None, pair: Surface, title: str, quantity: str, notes: Sequence[str]
) -> Axes:
    """A line for each point of the feature with levels, or else with fewer points."""
    first, second = ((not axis.has_levels, len(axis.numbers)) for axis in (pair.across, pair.up))
    pair = pair.swapped() if first < second else pair
    up = replace(pair.up, max_levels=_MAX_LINES)
    picks = np.unique(np.linspace(0, len(up.shown) - 1, _MAX_LINES).round().astype(int))
    labels = up.labels(20)
    series = [
        Series(pair.values[:, up.shown[i]], pair.errors[:, up.shown[i]], label=labels[i])
        for i in picks
    ]
    if len(series) < len(up.numbers):
        notes = [*notes, f"{len(series)} of {len(up.numbers):,} lines"]
    heading = up.histogram.column.name
    return plot_effect(
        ax, pair.across, series, title, quantity, notes, heading=heading, missing=False
    )


def _draw_contours(ax: Axes, pair: Surface, quantity: str) -> str:
    across, up = pair.across, pair.up
    if across.has_levels or up.has_levels or min(pair.values.shape) < 2:
        raise ValueError(
            'view="contours" needs two numeric features with at least two points each. '
            'Try view="heatmap" or view="lines".'
        )
    surface = pair.values[np.ix_(across.shown, up.shown)].T
    norm = colouring(surface)["norm"]
    if norm.vmax > surface.max():  # flat: there are no contours
        return _draw_heat_map(ax, pair, quantity)
    filled = ax.contourf(across.positions, up.positions, surface, 12, cmap=style.SEQUENTIAL)
    ax.contour(filled, colors="white", linewidths=0.4, alpha=0.5, linestyles="solid")
    colour_bar(ax, filled, quantity)
    note = _draw_dots(ax, pair)
    across.apply(ax, "x", margin=0)
    up.apply(ax, "y", margin=0)
    return note


def _draw_heat_map(ax: Axes, pair: Surface, quantity: str) -> str:
    shown = np.ix_(pair.across.shown, pair.up.shown)
    # A fine grid leaves cells empty by chance, so there dots say better where the rows are.
    is_fine = any(
        not axis.has_levels and len(axis.numbers) < len(axis.histogram.marks)
        for axis in (pair.across, pair.up)
    )
    empty = (pair.counts[shown] == 0) & (not is_fine)
    note = _draw_dots(ax, pair) if is_fine else "Grey: no rows" if empty.any() else ""
    draw_cells(ax, pair.across, pair.up, pair.values[shown], quantity, empty=empty)
    return note


def _draw_dots(ax: Axes, pair: Surface) -> str:
    x, y = pair.across.place(pair.dots[:, 0]), pair.up.place(pair.dots[:, 1])
    jitter = 0.6 * (np.arange(len(x)) * 0.618034 % 1 - 0.5)  # spreads evenly across a level
    x, y = x + jitter * pair.across.has_levels, y + jitter * pair.up.has_levels
    ax.scatter(x, y, s=7, c=style.INK, edgecolors="white", lw=0.35, alpha=0.65, zorder=3)
    return "Dots: a sample of the rows"
