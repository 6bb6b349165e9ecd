"""Drawing a dot for each SHAP value: the beeswarm, and the dependence plot."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from paribus.data.types import Floats
from paribus.plots.core import style
from paribus.plots.core.keys import draw_key, level_colours, ramp_key, row_colours
from paribus.plots.core.look import Look
from paribus.plots.core.strip import draw_data, missing_slot
from paribus.plots.data.colouring import Colouring
from paribus.plots.data.swarms import Scatter, SwarmChart
from paribus.plots.data.text import labels, width

_HALF_WIDTH = 0.38
_KEY_HEIGHT = 0.45
_KEY_LETTERS = 66


def draw_beeswarm(ax: Axes | None, chart: SwarmChart, color: Any, cmap: Any) -> Axes:
    """With a `color`, all dots have it."""
    colourings = [each.colouring if color is None else None for each in chart.swarms]
    has_key = [each is not None and bool(each.levels or each.others) for each in colourings]
    heights, names = 1 + _KEY_HEIGHT * np.array(has_key), [each.label for each in chart.swarms]
    ax = style.axes_for(ax, 6.4 + style.inches_for(names), 1.5 + 0.38 * heights.sum())
    look, places, notes = Look.of(ax, color, cmap), np.cumsum(heights) - heights, [*chart.notes]
    plain = Look.of(ax, look.muted) if color is None else look
    for swarm, colouring, place in zip(chart.swarms, colourings, places, strict=True):
        y = place + _HALF_WIDTH * swarm.offsets
        _scatter(ax, swarm.values, y, colouring, look if colouring else plain)
        if colouring is not None:
            _write_key(ax, level_colours(colouring, look), place + 0.5 + _KEY_HEIGHT / 4)
    ax.axvline(0, color=look.data, linewidth=0.8, zorder=0.8)
    ax.margins(x=0.03)
    style.named_rows(ax, places, names, 6)
    ax.set_ylim(heights.sum() - 0.45, -0.55)
    if any(each and each.shares is not None for each in colourings):
        ramp_key(ax, look, "the feature's own value", ["low", "high"], beyond_slot=False)
    if any(each and each.missing.any() for each in colourings):
        notes.append("Crosses: missing values.")
    if color is None and not all(colourings):
        notes.append("Grey swarms have no single value to colour by.")
    return style.finish(ax, chart.title, chart.quantity, notes=notes)


def draw_dependence(ax: Axes | None, chart: Scatter, color: Any, cmap: Any) -> Axes:
    """Rows where the feature is missing go in a slot beside the axes."""
    ax, axis, notes = style.axes_for(ax, 7.0, 4.4), chart.axis(), list(chart.notes)
    look, values, colouring = Look.of(ax, color, cmap), chart.values, chart.colouring
    jitter = np.random.default_rng(0).uniform(-1, 1, len(values))
    _scatter(
        ax, axis.place(chart.numbers) + 0.28 * jitter * axis.has_levels, values, colouring, look
    )
    if has_slot := axis.missing_count > 0:
        slot = missing_slot(ax, ax.get_yaxis_transform())
        beside = np.where(np.isnan(chart.numbers), 1 + 0.022 * jitter, np.nan)
        _scatter(ax, beside, values, colouring, look, transform=slot, clip_on=False)
        ax.update_datalim([(0, values.min()), (0, values.max())], updatex=False)
    draw_data(ax, axis, has_slot)
    zero = Line2D([0, 1], [0, 0], color=look.data, lw=0.8, zorder=0.8)
    ax.add_artist(zero).set_transform(ax.get_yaxis_transform())
    if colouring is not None:
        draw_key(ax, colouring, look, has_slot)
        notes += [f"Crosses: {colouring.name} is missing."] * bool(colouring.missing.any())
    if infinite := int(np.isinf(chart.numbers).sum()):
        notes.append(f"Infinite values are not drawn ({infinite:,}).")
    return style.finish(ax, chart.title, axis.title, chart.quantity, notes)


def _scatter(
    ax: Axes, x: Floats, y: Floats, colouring: Colouring | None, look: Look, **options: Any
) -> None:
    """Dots, smaller the more there are, and crosses where the colouring feature is missing."""
    colours = row_colours(colouring, look, len(x))
    missing = np.zeros(len(x), bool) if colouring is None else colouring.missing
    size = float(np.clip(260 / np.sqrt(len(x)), 7, 24))
    options |= {"s": size, "alpha": 0.85, "rasterized": len(x) > 200}
    known, unknown = np.isfinite(x) & ~missing, np.isfinite(x) & missing
    ax.scatter(x[known], y[known], c=colours[known], linewidths=0, **options)
    if unknown.any():
        ax.scatter(x[unknown], y[unknown], c=colours[unknown], marker="x", lw=0.7, **options)


def _write_key(ax: Axes, levels: Sequence[tuple[Any, str]], y: float) -> None:
    """A line under the swarm that names its colours."""
    if not levels:
        return
    colours, texts = zip(*levels, strict=True)
    is_crowded = sum(width(text) + 4 for text in texts) > _KEY_LETTERS
    limit = _KEY_LETTERS // len(levels) - 2 if is_crowded else _KEY_LETTERS
    look: dict[str, Any] = {"size": "x-small", "va": "center", "textcoords": "offset points"}
    last = ax.annotate(" ", (0, y), (0, 0), xycoords=ax.get_yaxis_transform(), **look)
    for colour, text in zip(colours, labels(texts, limit), strict=True):
        for words, ink, pad in (("●", colour, 6), (text, Look.of(ax).muted, 1)):
            last = ax.annotate(words, (1, y), (pad, 0), xycoords=(last, "data"), color=ink, **look)
            last.set_in_layout(False)
