"""Charts of accumulated local effects."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from paribus.data.types import Array, Floats, Ints
from paribus.plots.core import style
from paribus.plots.core.cells import draw_cells
from paribus.plots.core.curves import Series, draw_data, draw_series
from paribus.plots.core.feature_axis import FeatureAxis
from paribus.plots.effects.means import finish_fitted, interval_note, title_of

_NO_ROWS = "grey cells have no rows"


def ale_curve(
    ax: Axes | None,
    axis: FeatureAxis,
    series: Series,
    spreads: Floats | None,
    label: str,
    total: bool,
) -> Axes:
    ax = style.axes_for(ax)
    if not total:
        ax.axhline(0, color=style.MUTED, lw=0.7, zorder=1)
    draw_series(ax, axis, [series])
    notes = interval_note(axis, [series])
    if spreads is not None and len(spreads):
        draw = _draw_whiskers if axis.has_levels else _draw_fans
        draw(ax, axis, series.values, spreads)
        step = "from the level before" if axis.has_levels else "across each bin"
        notes.append(f"Orange: ± 1 SD of the rows' changes {step}")
    draw_data(ax, axis)
    return finish_fitted(ax, title_of(_name(total), axis), axis.title, label, notes)


def _draw_fans(ax: Axes, axis: FeatureAxis, values: Floats, spreads: Floats) -> None:
    """From each bin's left edge, a wedge that holds the typical paths of its rows."""
    left, right = axis.positions[:-1], axis.positions[1:]
    x, y = np.c_[left, right, right], np.c_[values[:-1], values[1:] - spreads, values[1:] + spreads]
    wedges = np.stack([x, y], axis=-1)[np.isfinite(spreads)]
    ax.add_collection(PolyCollection(list(wedges), color=style.ACCENT, alpha=0.45, lw=0, zorder=2))


def _draw_whiskers(ax: Axes, axis: FeatureAxis, values: Floats, spreads: Floats) -> None:
    middle, reach = values[axis.shown], np.r_[np.nan, spreads][axis.shown]
    ax.vlines(axis.positions - 0.25, middle - reach, middle + reach, color=style.ACCENT, lw=2.5)


@dataclass(frozen=True, eq=False)
class Cells:
    """The bins or levels of a pair. Arrays come in whole, and leave cut to the shown levels."""

    across: FeatureAxis
    up: FeatureAxis
    all_counts: Ints

    @cached_property
    def counts(self) -> Ints:
        return self._shown(self.all_counts)

    @property
    def edges(self) -> tuple[Floats, Floats]:
        x, y = (axis.positions if binned else axis.cell_edges for axis, binned in self._axes)
        return x, y

    def from_points(self, values: Floats) -> Floats:
        """A bin has the mean of its edges."""
        for _, binned in self._axes:
            values = ((values[:-1] + values[1:]) / 2 if binned else values).T
        return self._shown(values)

    def from_steps(self, values: Floats) -> Floats:
        """A level has the larger of the steps on its two sides."""
        for axis, binned in self._axes:
            if not binned:
                padded = np.pad(values, [(1, 1), (0, 0)], constant_values=np.nan)
                values = np.fmax(padded[:-1], padded[1:])[: len(axis.numbers)]
            values = values.T
        return self._shown(values)

    def draw(self, ax: Axes | None, values: Floats, label: str, diverging: bool = False) -> Axes:
        ax = style.axes_for(ax, 6.6, 4.8)
        empty, edges = self.counts == 0, self.edges
        draw_cells(
            ax, self.across, self.up, values, label, edges=edges, empty=empty, diverging=diverging
        )
        return ax

    def finish(self, ax: Axes, kind: str, *notes: str) -> Axes:
        title = title_of(kind, self.across, self.up)
        note = "; ".join([*notes, _NO_ROWS] if (self.counts == 0).any() else notes).capitalize()
        return finish_fitted(ax, title, self.across.title, self.up.title, [note])

    @property
    def _axes(self) -> list[tuple[FeatureAxis, bool]]:
        """Each axis, and whether its cells lie between its points."""
        sizes = zip((self.across, self.up), self.all_counts.shape, strict=True)
        return [(axis, size < len(axis.numbers)) for axis, size in sizes]

    def _shown(self, values: Array) -> Array:
        for axis, _ in self._axes:
            values = (values[axis.shown] if axis.has_levels else values).T
        return values


def ale_map(ax: Axes | None, cells: Cells, values: Floats, label: str, total: bool) -> Axes:
    # In the middle of a lone bin every interaction is zero, so each of its edges gets a half.
    for dimension, size in enumerate(cells.all_counts.shape):
        if size == 1 and values.shape[dimension] == 2:
            cells = replace(cells, all_counts=cells.all_counts.repeat(2, dimension))
    ax = cells.draw(ax, cells.from_points(values), label, diverging=not total)
    note = "with the mean and main effects" if total else "the interaction only"
    return cells.finish(ax, _name(total), note)


def count_map(ax: Axes | None, cells: Cells) -> Axes:
    counts = cells.counts.astype(np.float64)
    ax = cells.draw(ax, counts, "rows")
    _write_counts(ax, cells, counts)
    return cells.finish(ax, "ALE", "rows in each cell")


def noise_map(ax: Axes | None, cells: Cells, local: Floats, what: str, quantity: str) -> Axes:
    """A standard error or deviation of each cell's local effect, with its rows where they fit."""
    values = cells.from_steps(local)
    ax = cells.draw(ax, values, f"{what} ({quantity})")
    notes = [f"{what} of local effects"]
    if _write_counts(ax, cells, values):
        notes.append("numbers are rows")
    if (np.isnan(values) & (cells.counts > 0)).any():
        notes.append("white cells have one row")
    return cells.finish(ax, "ALE", *notes)


def _write_counts(ax: Axes, cells: Cells, colours: Floats) -> bool:
    """Write each cell's rows where there is room. Returns whether there was any."""
    if not 0 < cells.counts.size <= 900:
        return False
    middles, sizes = [], []
    for axis, edges, pixels in zip((ax.xaxis, ax.yaxis), cells.edges, ax.bbox.size, strict=True):
        page = axis.get_transform().transform(edges)
        middles.append(axis.get_transform().inverted().transform((page[:-1] + page[1:]) / 2))
        sizes.append(np.diff(page) / np.ptp(page) * pixels * 72 / ax.figure.dpi)
    known = colours[np.isfinite(colours) & (cells.counts > 0)]
    halfway = (known.min() + known.max()) / 2 if known.size else 0
    written = False
    for i, j in np.argwhere(cells.counts):
        text = f"{cells.counts[i, j]:,}"
        if sizes[0][i] >= 3 + 4.5 * len(text) and sizes[1][j] >= 8:
            ink = "white" if colours[i, j] <= halfway else style.INK
            ax.text(middles[0][i], middles[1][j], text, ha="center", va="center", size=7, color=ink)
            written = True
    return written


def _name(total: bool) -> str:
    return "Total ALE" if total else "ALE"
