"""The steps from the mean prediction to one row's prediction."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from paribus.data.types import Name
from paribus.plots.core import style

_BAR = 0.62


class Step(NamedTuple):
    name: Name
    cells: Sequence[Any]
    """The row's own values in the columns behind this step."""
    value: float
    std_error: float


def draw_waterfall(
    ax: Axes | None,
    steps: Sequence[Step],
    base: float,
    prediction: float,
    title: str,
    quantity: str,
    exact: bool,
) -> Axes:
    """The mean is at the top, and the steps lead down to the prediction."""
    values = np.array([step.value for step in steps])
    reach = style.Z95 * np.array([step.std_error for step in steps])
    ends = base + np.cumsum(values)
    starts, places = np.r_[base, ends[:-1]], np.arange(1, len(steps) + 1)
    labels = ["mean prediction", *map(_label, steps), "this prediction"]
    ax = style.axes_for(ax, 5.4 + 0.075 * max(map(len, labels)), 1.3 + 0.3 * len(labels))
    colours = [style.RAISES if value > 0 else style.LOWERS for value in values]
    ax.barh(places, values, _BAR, left=starts, color=colours)
    joints = np.arange(len(steps) + 1)
    ax.vlines(np.r_[base, ends], joints, joints + 1, color=style.MUTED, linewidth=0.7, zorder=0.9)
    if reach.any():
        ax.errorbar(ends, places, xerr=reach, fmt="none", ecolor=style.INK, elinewidth=1.1)
    rights = np.maximum(starts, ends + reach)
    for place, right, value in zip(places.tolist(), rights, values, strict=True):
        _write(ax, "+" * bool(value > 0) + style.number(value), right, place, "normal")
    low, high = min(base, (ends - reach).min()), rights.max()
    span = high - low or abs(base) or 1.0
    digits = 3 + int(np.log10(max(1.0, abs(base) / span)))
    for place, value in ((0, base), (len(steps) + 1, prediction)):
        ax.plot(value, place, "o", color=style.INK, markersize=5)
        _write(ax, style.number(value, digits), value, place, "bold")
    longest = max(len(style.number(value, digits)) for value in (base, prediction))
    ax.set_xlim(low - 0.04 * span, high + max(0.2, 0.028 * longest) * span)
    style.named_rows(ax, range(len(labels)), labels, 5 if longest < 9 else 2)
    for end in (0, -1):
        ax.get_yticklabels()[end].set_fontweight("bold")
    note = "" if exact else "Estimated by sampling. Lines: 95% intervals."
    return style.finish(ax, title, quantity, note=note)


def _label(step: Step) -> str:
    name = style.label(step.name)
    if len(step.cells) > 3:
        return f"{name} ({len(step.cells):,} columns)" if "columns)" not in name else name
    cells = ", ".join(style.label(cell, 24 // len(step.cells)) for cell in step.cells)
    return f"{name} = {cells}" if step.cells else name


def _write(ax: Axes, text: str, x: float, y: float, weight: str) -> None:
    look: dict[str, Any] = {"va": "center", "size": 8.5, "color": style.INK, "weight": weight}
    ax.annotate(text, (x, y), (6, 0), textcoords="offset points", **look)
