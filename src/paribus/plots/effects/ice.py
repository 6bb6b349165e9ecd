"""The ICE chart: faint lines for rows, under one strong mean."""

from dataclasses import dataclass, replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from paribus.data.column import Column
from paribus.data.types import Floats
from paribus.plots.core import style
from paribus.plots.core.curves import Series, draw_curve, draw_data, draw_missing
from paribus.plots.core.feature_axis import FeatureAxis
from paribus.plots.core.row_colours import RowColours
from paribus.plots.effects.means import Shading, draw_shading, finish_fitted, title_of


@dataclass(frozen=True)
class Lines:
    values: Floats
    """`(lines, G)`; NaN where a line is left out."""
    total: int
    """The rows that these are a sample of."""
    own: Floats | None
    """Each row's own number of the feature."""
    colour_by: tuple[Column, Floats] | None


def plot_ice(
    ax: Axes | None,
    axis: FeatureAxis,
    lines: Lines,
    mean: Series | None,
    method: str,
    quantity: str,
    shading: Shading,
) -> Axes:
    ax = style.axes_for(ax)
    has_slot = mean is not None and mean.missing is not None
    values = lines.values[:, axis.shown]
    key = RowColours.of(*lines.colour_by) if lines.colour_by else RowColours.plain(len(values))
    colours = key.colours
    if lines.colour_by:
        key.draw_key(ax, lines.colour_by[0], has_slot)
    alpha = float(np.clip((2 if lines.colour_by is None else 4) / len(values) ** 0.5, 0.07, 0.8))
    if values.size:
        points = np.stack(np.broadcast_arrays(axis.positions, values), axis=-1)
        ax.add_collection(LineCollection(list(points), colors=colours, lw=0.7, alpha=alpha), False)
        ax.update_datalim(points.reshape(-1, 2))
    if values.size and lines.own is not None:
        at = axis.place(lines.own)
        heights = [
            np.interp(x, axis.positions, y, np.nan, np.nan) for x, y in zip(at, values, strict=True)
        ]
        ax.scatter(at, heights, s=9, c=colours, lw=0, alpha=min(1, 3 * alpha), zorder=2.5)
    if mean is not None:
        mean = replace(mean, color=style.ACCENT if lines.colour_by is None else style.INK)
        draw_curve(ax, axis, mean, lw=2.5)
        draw_missing(ax, mean)
    draw_data(ax, axis, has_slot)
    notes = [*_notes(lines, mean is not None), *draw_shading(ax, axis, shading)]
    return finish_fitted(ax, title_of(method, axis), axis.title, quantity, notes)


def _notes(lines: Lines, has_mean: bool) -> list[str]:
    count = len(lines.values)
    rows = f"{count:,} of {lines.total:,} rows" if count < lines.total else "one per row"
    plausible = ", where plausible" if np.isnan(lines.values).any() else ""
    dots = "" if lines.own is None else "; dots: own value"
    thin = [f"Thin lines: {rows}{plausible}{dots}"]
    return [*thin, "Bold line: their mean, with its 95% interval"] if has_mean else thin
