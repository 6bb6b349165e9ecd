"""Charts for choosing features and for comparing models."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from paribus.data.types import Floats, Ints, Name
from paribus.plots.core import style
from paribus.plots.core.curves import Series, draw_data, draw_series, side_legend
from paribus.plots.core.feature_axis import FeatureAxis

_FEATURES = 12
_NAMED = 8


def plot_selection(
    ax: Axes | None,
    sizes: Ints,
    losses: Floats,
    errors: Floats,
    pick: int,
    kept: Sequence[Name],
    measure: str,
) -> Axes:
    """The loss at each size. Sizes shrink by a share at each step, so they are spaced evenly."""
    ax, places, best = style.axes_for(ax), np.arange(len(sizes))[::-1], losses.argmin()
    curve = ax.errorbar(places, losses, errors, color=style.MAIN, marker="o", ms=4, elinewidth=1)
    limit = ax.axhline(losses[best] + errors[best], color=style.MUTED, lw=0.8, ls="--")
    (mark,) = ax.plot(places[pick], losses[pick], "o", color=style.ACCENT, ms=9, zorder=4)
    entries = [(curve, "mean ± 1 standard error"), (limit, "lowest + 1 standard error")]
    style.legend(ax, [*entries, (mark, "selected")])
    every = -(-len(sizes) // 12)
    ax.set_xticks(places[::every], [f"{size:,}" for size in sizes[::every]])
    ax.grid(axis="y", color=style.GRID_GREY)
    style.readable_numbers(ax.yaxis)
    names = ", ".join(style.label(name, 20) for name in kept[:_NAMED])
    note = fill(f"Keep {names}" + f" and {len(kept) - _NAMED:,} more" * (len(kept) > _NAMED), 72)
    return style.finish(ax, "Feature selection", "features kept", f"held-out {measure}", note)


def plot_side_by_side(
    ax: Axes | None, features: Sequence[Name], models: Sequence[Name], sizes: Floats, xlabel: str
) -> Axes:
    """`sizes` is `(features, models)`, with the most important feature first."""
    labels = [style.label(name, 36) for name in features[:_FEATURES]]
    height = 1.4 + len(labels) * (0.12 + 0.12 * len(models))
    ax = style.axes_for(ax, 6.2 + 0.075 * max(map(len, labels)), height)
    places, width, entries = np.arange(len(labels)), 0.8 / len(models), []
    for m, model in enumerate(models):
        at = places - 0.4 + (m + 0.5) * width
        bars = ax.barh(at, sizes[:_FEATURES, m], width, color=_colour(m))
        entries.append((bars, style.label(model, 20)))
    side_legend(ax, entries, None, False)
    style.named_rows(ax, places, labels, 4)
    note = f"The largest {len(labels)} of {len(features):,}." * (len(labels) < len(features))
    return style.finish(ax, "Importance by model", xlabel, note=note)


def plot_models(
    ax: Axes, axis: FeatureAxis, curves: Mapping[int, Series], title: str, quantity: str
) -> Axes:
    """One feature's curves, keyed by their model's position, which fixes the colour."""
    ax = style.axes_for(ax)
    series = [replace(each, color=_colour(m)) for m, each in curves.items()]
    side_legend(ax, draw_series(ax, axis, series), None, axis.histogram.missing_count > 0)
    draw_data(ax, axis)
    return style.finish(ax, title, axis.title, quantity)


def plot_blend(
    ax: Axes | None,
    models: tuple[Name, Name],
    weights: Floats,
    losses: Floats,
    held_out: float,
    measure: str,
) -> Axes:
    """The loss against the first model's weight."""
    ax, (first, second) = style.axes_for(ax), (style.label(name, 20) for name in models)
    (curve,) = ax.plot(weights, losses, color=style.MAIN, lw=2)
    (mark,) = ax.plot(weights[losses.argmin()], held_out, "o", color=style.ACCENT, ms=8)
    style.legend(ax, [(curve, "at a fixed weight"), (mark, "weight chosen on other rows")])
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.grid(axis="y", color=style.GRID_GREY)
    style.readable_numbers(ax.yaxis)
    return style.finish(ax, f"Blend of {first} and {second}", f"weight of {first}", measure)


def _colour(model: int) -> str:
    return style.PALETTE[model % len(style.PALETTE)]
