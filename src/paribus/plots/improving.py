"""Charts for choosing features and for blending models."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from paribus.data.types import Floats, Ints, Name
from paribus.plots.core import style
from paribus.plots.core.look import Look
from paribus.plots.data.text import labels

_NAMED = 8


def plot_selection(
    ax: Axes | None,
    sizes: Ints,
    losses: Floats,
    errors: Floats,
    pick: int,
    kept: Sequence[Name],
    measure: str,
    color: Any = None,
) -> Axes:
    """The loss at each size. Sizes shrink by a share at each step, so they are spaced evenly."""
    ax, places, best = style.axes_for(ax), np.arange(len(sizes))[::-1], losses.argmin()
    look = Look.of(ax, color)
    curve = ax.errorbar(places, losses, errors, color=look.main, marker="o", ms=4, elinewidth=1)
    limit = ax.axhline(losses[best] + errors[best], color=look.muted, lw=0.8, ls="--")
    (mark,) = ax.plot(places[pick], losses[pick], "o", color=look.accent, ms=9, zorder=4)
    entries = [(curve, "mean ± 1 standard error"), (limit, "lowest + 1 standard error")]
    style.legend(ax, [*entries, (mark, "selected")])
    every = -(-len(sizes) // 12)
    ax.set_xticks(places[::every], [f"{size:,}" for size in sizes[::every]])
    style.grid(ax, "y")
    style.readable_numbers(ax.yaxis)
    names = ", ".join(labels(kept, 20)[:_NAMED])
    note = f"Keep {names}" + f" and {len(kept) - _NAMED:,} more" * (len(kept) > _NAMED) + "."
    return style.finish(ax, "Feature selection", "features kept", f"held-out {measure}", note)


def plot_blend(
    ax: Axes | None,
    models: tuple[Name, Name],
    weights: Floats,
    losses: Floats,
    held_out: float,
    measure: str,
    color: Any = None,
) -> Axes:
    """The loss against the first model's weight."""
    ax, (first, second) = style.axes_for(ax), labels(models, 20)
    look = Look.of(ax, color)
    (curve,) = ax.plot(weights, losses, color=look.main, lw=2)
    (mark,) = ax.plot(weights[losses.argmin()], held_out, "o", color=look.accent, ms=8)
    style.legend(ax, [(curve, "at a fixed weight"), (mark, "weight chosen on other rows")])
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    style.grid(ax, "y")
    style.readable_numbers(ax.yaxis)
    return style.finish(ax, f"Blend of {first} and {second}", f"weight of {first}", measure)
