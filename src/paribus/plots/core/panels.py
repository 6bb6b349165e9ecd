"""A grid of charts."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from paribus.data.types import Array
from paribus.plots.core import style
from paribus.plots.core.strip import fit_range


def panel_axes(given: Any, count: int, columns: int, note: str = "", width: float = 4.8) -> Array:
    """`count` axes: those given, a division of a single given one, or a new figure's."""
    columns = min(columns, count)
    rows = -(-count // columns)
    if given is None:
        figure: Any = style.new_figure(width * columns, 3.8 * rows)
        places = figure.add_gridspec(rows, columns)
        if note:
            figure.suptitle(note, x=0.005, ha="left", size="medium", alpha=0.65)
    elif isinstance(given, Axes) and count > 1 and (spec := given.get_subplotspec()):
        figure, places = given.figure, spec.subgridspec(rows, columns)
        given.remove()
    else:
        axes = np.asarray(given, dtype=object).ravel()
        if len(axes) < count:
            raise ValueError(f"There are {count} panels to draw, but ax holds {len(axes)} axes.")
        return axes[:count]
    return np.fromiter((figure.add_subplot(places[i]) for i in range(count)), object)


def share_range(panels: Sequence[Axes]) -> None:
    """Give the same vertical range to the panels that have values on that axis."""
    curves = [ax for ax in panels if ax.yaxis.get_gid() == "values"]
    ranges = np.array([ax.dataLim.intervaly for ax in curves])
    if (ends := ranges[np.isfinite(ranges)]).size:
        limits: list[float] = []
        for ax in curves:
            fit_range(ax, ends.min(), ends.max())
            limits += ax.get_ylim()
        for ax in curves:
            ax.set_ylim(min(limits), max(limits))
