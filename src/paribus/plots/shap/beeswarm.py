"""One swarm of dots per feature: where its SHAP values lie, and which values give them."""

from collections.abc import Sequence
from textwrap import fill
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable

from paribus.data.column import Column
from paribus.data.types import Floats, Name
from paribus.plots.core import style
from paribus.plots.core.cells import colour_bar
from paribus.plots.core.row_colours import RowColours

_HALF_WIDTH = 0.38
_KEY_HEIGHT = 0.45
_KEY_LETTERS = 66


class Swarm(NamedTuple):
    name: Name
    values: Floats
    cells: tuple[Column, Floats] | None
    """The feature's own values; None for a group."""


def draw_beeswarm(ax: Axes | None, swarms: Sequence[Swarm], xlabel: str, note: str) -> Axes:
    plain = RowColours.plain(len(swarms[0].values), style.INK)
    dots = [RowColours.of(*each.cells, few=0) if each.cells else plain for each in swarms]
    heights = np.array([1 + _KEY_HEIGHT * bool(each.levels) for each in dots])
    places = np.cumsum(heights) - heights
    labels = [style.label(each.name) for each in swarms]
    ax = style.axes_for(ax, 6.4 + 0.075 * max(map(len, labels)), 1.5 + 0.38 * heights.sum())
    low = min(0.0, *(each.values.min() for each in swarms))
    span = max(0.0, *(each.values.max() for each in swarms)) - low or 1.0
    for swarm, colours, place in zip(swarms, dots, places, strict=True):
        offsets = swarm_offsets((swarm.values - low) / span)
        colours.scatter(ax, swarm.values, place + _HALF_WIDTH * offsets)
        _write_key(ax, colours.levels, place + 0.5 + _KEY_HEIGHT / 4)
    ax.axvline(0, color=style.DATA_GREY, linewidth=0.8, zorder=0.8)
    ax.set_xlim(low - 0.03 * span, low + 1.03 * span)
    style.named_rows(ax, places, labels, 6)
    ax.set_ylim(heights.sum() - 0.45, -0.55)
    if any(each.limits for each in dots):
        side = colour_bar(ax, ScalarMappable(cmap=style.SEQUENTIAL), "the feature's own value")
        side.set_yticks([0, 1], ["low", "high"])
        side.yaxis.labelpad = -14
    if any(each.missing.any() for each in dots):
        note += " Crosses: missing values."
    if any(each.cells is None for each in swarms):
        note += " Black: groups."
    return style.finish(ax, "SHAP values", xlabel, note=fill(note.strip(), 80))


def swarm_offsets(shares: Floats, n_bins: int = 80) -> Floats:
    """Sideways offsets within ±1 for dots at `shares` of an axis: wider where more dots meet."""
    bins = np.round(shares * n_bins).astype(np.intp)
    order = np.argsort(bins, kind="stable")
    rank = np.empty(len(bins))
    rank[order] = np.arange(len(bins)) - np.searchsorted(bins[order], bins[order])
    offsets = np.ceil(rank / 2) * np.where(rank % 2, 1, -1)
    return np.asarray(offsets / max(4, np.abs(offsets).max(initial=0)))


def _write_key(ax: Axes, levels: Sequence[tuple[str, str]], y: float) -> None:
    """A line under the swarm that names its colours."""
    if not levels:
        return
    is_crowded = sum(len(text) + 4 for _, text in levels) > _KEY_LETTERS
    limit = _KEY_LETTERS // len(levels) - 2 if is_crowded else _KEY_LETTERS
    look: dict[str, Any] = {"size": 7.5, "va": "center", "textcoords": "offset points"}
    last = ax.annotate(" ", (0, y), (0, 0), xycoords=ax.get_yaxis_transform(), **look)
    for colour, text in levels:
        for words, ink, pad in (("●", colour, 6), (style.label(text, limit), style.MUTED, 1)):
            last = ax.annotate(words, (1, y), (pad, 0), xycoords=(last, "data"), color=ink, **look)
            last.set_in_layout(False)
