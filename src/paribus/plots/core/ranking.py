"""Horizontal bars with their names."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from paribus.data.types import Floats, Name
from paribus.plots.core import style
from paribus.plots.core.keys import side_legend
from paribus.plots.core.look import Look
from paribus.plots.data import text
from paribus.plots.data.ranking import Ranking


def draw_ranking(ax: Axes | None, chart: Ranking, color: Any = None) -> Axes:
    """Bars from the origin, with 95% intervals where there are errors."""
    ax = _axes_for(ax, chart.labels, 0.28 * len(chart.labels), chart.notes)
    places, origin = np.arange(len(chart.values)), chart.origin
    _draw_bars(ax, chart, places, Look.of(ax, color).main)
    low, high = min(origin, chart.low.min()), max(origin, chart.high.max())
    span = high - low or 1.0
    ax.set_xlim(low - 0.02 * span * (low < origin), high + 0.16 * span)
    ax.axvline(origin, color=Look.of(ax).muted, linewidth=0.8)
    style.named_rows(ax, places, chart.labels, 5 if span < 1e8 else 3)
    return style.finish(ax, chart.title, chart.quantity, notes=chart.notes)


def draw_sections(
    ax: Axes | None, sections: Sequence[Ranking], title: str, color: Any = None
) -> Axes:
    """Rankings of one positive quantity, each under its own title."""
    labels = [label for each in sections for label in each.labels]
    notes = [note for each in sections for note in each.notes]
    ax = _axes_for(ax, labels, 0.24 * (len(labels) + 1.4 * len(sections)), notes)
    look, values = Look.of(ax, color), np.concatenate([each.values for each in sections])
    longest = values[np.isfinite(values)].max(initial=0) or 1.0
    start, ticks = 0.0, list[float]()
    for rank, each in enumerate(sections):
        ax.text(0.01 * longest, start, each.title, va="center", size="small")
        places = start + 1 + np.arange(len(each.values))
        _draw_bars(ax, each, places, look.colour(rank, 2 * rank), longest, digits=2)
        start, ticks = places[-1] + 1.4, [*ticks, *places]
    ax.set_xlim(0, 1.14 * longest)
    style.named_rows(ax, ticks, labels)
    return style.finish(ax, title, sections[0].quantity, notes=notes)


def draw_grouped(
    ax: Axes | None,
    names: Sequence[Name],
    series: Sequence[Name],
    values: Floats,
    errors: Floats | None = None,
    *,
    title: str,
    quantity: str,
    notes: Sequence[str] = (),
    top: int = 12,
    bounds: tuple[float, float] = (-np.inf, np.inf),
    color: Any = None,
) -> Axes:
    """The first `top` names, each with a bar for each series. `values` is `(names, series)`.

    Intervals end at the `bounds` of the quantity.
    """
    labels, legend = text.labels(names, 36)[:top], text.labels(series, 20)
    if len(labels) < len(names):
        notes = [f"The largest {len(labels)} of {len(names):,}.", *notes]
    height = len(labels) * 0.12 * (1 + len(series))
    ax = _axes_for(ax, labels, height, notes, style.inches_for(legend))
    look, places, width = Look.of(ax, color), np.arange(len(labels)), 0.8 / len(series)
    entries = []
    for rank, name in enumerate(legend):
        at, ends = places - 0.4 + (rank + 0.5) * width, values[:top, rank]
        entries.append((ax.barh(at, ends, width, color=look.colour(rank)), name))
        if errors is not None:
            reach = text.Z95 * errors[:top, rank]
            ax.hlines(
                at, *np.clip([ends - reach, ends + reach], *bounds), color=look.ink, linewidth=1
            )
    side_legend(ax, entries)
    ax.axvline(0, color=look.muted, linewidth=0.8)
    style.named_rows(ax, places, labels, 4)
    return style.finish(ax, title, quantity, notes=notes)


def _axes_for(
    ax: Axes | None, labels: Sequence[str], height: float, notes: Sequence[str], key: float = 0
) -> Axes:
    lines = -(-text.width(" ".join(notes)) // 80)
    return style.axes_for(ax, 5.6 + key + style.inches_for(labels), 1.25 + height + 0.16 * lines)


def _draw_bars(
    ax: Axes, chart: Ranking, places: Any, colour: Any, longest: float = np.inf, digits: int = 3
) -> None:
    look, origin = Look.of(ax), chart.origin
    ax.barh(places, np.minimum(chart.values, longest) - origin, 0.66, left=origin, color=colour)
    if chart.errors.any():
        reach = chart.high - chart.values
        ax.errorbar(chart.values, places, xerr=reach, fmt="none", ecolor=look.ink, elinewidth=1.1)
    rights = chart.high.clip(origin, longest)
    for place, value, right in zip(places, chart.values, rights, strict=True):
        style.write(ax, text.number(value, digits), right, place, color=look.muted)
