"""Horizontal bars, largest first, with intervals."""

from collections.abc import Sequence
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes

from paribus.data.types import Floats, Name
from paribus.plots.core import style


def ranked_bars(
    ax: Axes | None,
    names: Sequence[Name],
    values: Floats,
    std_error: Floats | None = None,
    *,
    title: str,
    xlabel: str,
    notes: Sequence[str] = (),
    origin: float = 0.0,
    max_bars: int = 20,
    max_letters: int = 36,
) -> Axes:
    """Bars from `origin` to the largest values, with 95% intervals where there are errors."""
    shown = np.argsort(-values, kind="stable")[:max_bars]
    if len(shown) < len(values):
        notes = [f"The largest {len(shown)} of {len(values):,}.", *notes]
    labels = [style.label(names[j], max_letters) for j in shown]
    note = "\n".join(fill(line, 72) for line in notes)
    height = 1.25 + 0.28 * len(shown) + 0.16 * len(note.splitlines())
    ax = style.axes_for(ax, 5.6 + 0.075 * max(map(len, labels)), height)
    places, ends = np.arange(len(shown)), values[shown]
    reach = np.zeros(len(shown)) if std_error is None else style.Z95 * std_error[shown]
    reach = np.nan_to_num(reach)
    ax.barh(places, ends - origin, 0.66, left=origin, color=style.MAIN)
    if reach.any():
        ax.errorbar(ends, places, xerr=reach, fmt="none", ecolor=style.INK, elinewidth=1.1)
    for place, end, right in zip(places, ends, np.maximum(ends + reach, origin), strict=True):
        words = style.number(end)
        offset = {"xytext": (4, 0), "textcoords": "offset points"}
        ax.annotate(words, (right, place), va="center", size=8.5, color=style.MUTED, **offset)  # type: ignore[arg-type]
    low, high = min(origin, (ends - reach).min()), max(origin, (ends + reach).max())
    span = high - low or 1.0
    ax.set_xlim(low - 0.02 * span * (low < origin), high + 0.16 * span)
    ax.axvline(origin, color=style.MUTED, linewidth=0.8)
    style.named_rows(ax, places, labels, 5 if span < 1e8 else 3)
    return style.finish(ax, title, xlabel, note=note)
