"""One row's options: what each changes, and the prediction before and after."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from paribus.data.types import Bools, Floats, Name
from paribus.plots.core import style
from paribus.plots.core.look import Look
from paribus.plots.data import text

_MAX_OPTIONS = 12


class OptionChart(NamedTuple):
    changes: Sequence[Sequence[tuple[Name, str, str]]]
    """By option: each changed feature, with its value before and after."""
    before: float
    after: Floats
    supported: Bools
    target: tuple[float, float] | None
    title: str
    quantity: str


def draw_options(ax: Axes | None, chart: OptionChart, color: Any = None) -> Axes:
    """An arrow for each option, from the row's prediction to the option's."""
    labels = _labels(chart.changes[:_MAX_OPTIONS]) or ["No option was found"]
    lines = [line for label in labels for line in label.splitlines()]
    height = len(labels) * (0.25 + 0.18 * max(label.count("\n") + 1 for label in labels))
    ax = style.axes_for(ax, 5.2 + style.inches_for(lines), 1.7 + height)
    look, places = Look.of(ax, color), np.arange(len(labels))
    ax.plot(np.full(len(places), chart.before), places, "o", color=look.muted)
    ax.annotate(
        f"now {text.number(chart.before)}",
        (chart.before, 0),
        (0, 7),
        textcoords="offset points",
        ha="center",
        size="small",
        color=look.muted,
    )
    for place, after, is_supported in zip(places, chart.after, chart.supported, strict=False):
        arrow = {"arrowstyle": "-|>", "color": look.main, "shrinkA": 4, "shrinkB": 4}
        ax.annotate("", (after, place), (chart.before, place), arrowprops=arrow)
        face = look.main if is_supported else look.background
        ax.plot(after, place, "o", color=look.main, markerfacecolor=face, markersize=8)
        ax.annotate(
            text.number(after),
            (after, place),
            (0, -14),
            textcoords="offset points",
            ha="center",
            size="small",
        )
    notes = _shade_target(ax, chart.target, look)
    notes += ["Hollow: unlike any row of the data."] * (not chart.supported.all())
    if len(chart.changes) > _MAX_OPTIONS:
        notes.append(f"The nearest {_MAX_OPTIONS} of {len(chart.changes):,} options.")
    notes.append("An option describes the model, and promises nothing about the world.")
    style.named_rows(ax, places, labels)
    return style.finish(ax, chart.title, chart.quantity, notes=notes)


def _labels(options: Sequence[Sequence[tuple[Name, str, str]]]) -> list[str]:
    features = list(dict.fromkeys(feature for own in options for feature, _, _ in own))
    names = dict(zip(features, text.labels(features), strict=True))
    return [
        "\n".join(f"{names[name]}: {' → '.join(text.labels(values))}" for name, *values in own)
        or "On target already"
        for own in options
    ]


def _shade_target(ax: Axes, target: tuple[float, float] | None, look: Look) -> list[str]:
    ends = [end for end in target or () if np.isfinite(end)]
    ax.update_datalim([(end, 0) for end in ends] or np.empty((0, 2)))
    ax.margins(x=0.15)
    if target is None:
        return []
    limits = ax.get_xlim()
    ax.axvspan(*np.clip(target, *limits), color=look.main, alpha=0.12, linewidth=0)
    ax.set_xlim(limits)
    return ["Shading: on target."]
