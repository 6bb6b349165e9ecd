"""Charts of one feature's mean effect."""

from collections.abc import Sequence
from dataclasses import replace
from textwrap import wrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Rectangle
from matplotlib.ticker import PercentFormatter

from paribus.data.types import Floats
from paribus.plots.core import style
from paribus.plots.core.curves import Series, draw_data, draw_series, fit_range, side_legend
from paribus.plots.core.feature_axis import FeatureAxis
from paribus.plots.core.ticks import length

Shading = tuple[Floats, Floats] | None
"""Points, as numbers, and the share of synthetic rows outside the data at each."""

_SHADE = style.PALETTE[4]
_TITLE_LETTER, _NOTE_LETTER = 6.7, 4.4
"""The width of an average letter, in points."""


def plot_effect(
    ax: Axes | None,
    axis: FeatureAxis,
    series: Sequence[Series],
    title: str,
    quantity: str,
    notes: Sequence[str] = (),
    *,
    heading: Any = None,
    shading: Shading = None,
    missing: bool = True,
) -> Axes:
    """Curves or bars over the data, with a legend under `heading` where there are several."""
    ax = style.axes_for(ax)
    series = [
        replace(each, color=color) for each, color in zip(series, style.PALETTE, strict=False)
    ]
    entries = draw_series(ax, axis, series)
    if len(entries) > 1:
        side_legend(ax, entries, heading, missing and axis.histogram.missing_count > 0)
    draw_data(ax, axis, missing)
    notes = [*notes, *interval_note(axis, series), *draw_shading(ax, axis, shading)]
    return finish_fitted(ax, title, axis.title, quantity, notes)


def plot_shares(ax: Axes | None, axis: FeatureAxis, series: Series) -> Axes:
    """The share of synthetic rows outside the data."""
    ax = style.axes_for(ax)
    draw_series(ax, axis, [replace(series, color=_SHADE, errors=None)])
    draw_data(ax, axis, missing=False)
    fit_range(ax, 0, 1)
    ax.yaxis.set_gid("shares")
    ax.set_yticks(np.linspace(0, 1, 5))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    title = title_of("Extrapolation", axis)
    return finish_fitted(ax, title, axis.title, "rows outside the data", [])


def title_of(method: str, *axes: FeatureAxis) -> str:
    return f"{method}: {' × '.join(axis.name for axis in axes)}"


def finish_fitted(ax: Axes, title: str, xlabel: str, ylabel: str, notes: Sequence[str]) -> Axes:
    """`style.finish`, with lines broken where they would run into the next panel."""
    room = max(1.15 * length(ax, "x"), 150)  # the space between panels is free too
    letters = int(room / _TITLE_LETTER)
    method, _, names = title.partition(": ")
    if len(names) <= letters < len(title):
        title = f"{method}:\n{names}"
    else:
        title = "\n".join(wrap(title, letters))
    lines = [line for note in notes for line in wrap(note, int(room / _NOTE_LETTER))]
    return style.finish(ax, title, xlabel, ylabel, "\n".join(lines))


def draw_shading(ax: Axes, axis: FeatureAxis, shading: Shading) -> list[str]:
    """Tint the background by the share of rows outside the data. Gives a note that says so."""
    if shading is None or not len(shading[0]):
        return []
    at, shares = axis.place(shading[0]), shading[1]
    order = np.argsort(at)[: np.isfinite(at).sum()]
    at, shares = at[order], shares[order]
    if axis.has_levels or len(at) == 1:
        lefts, rights = at - 0.5, at + 0.5
    else:
        edges = np.r_[at[0], (at[:-1] + at[1:]) / 2, at[-1]]
        lefts, rights = edges[:-1], edges[1:]
    look: dict[str, Any] = {"transform": ax.get_xaxis_transform(), "lw": 0, "antialiased": False}
    for left, right, share in zip(lefts, rights, shares, strict=True):
        tint = to_rgba(_SHADE, 0.5 * share)
        ax.add_artist(Rectangle((left, 0), right - left, 1, fc=tint, zorder=0.2, **look))
    return [f"Shading: rows outside the data, up to {shares.max(initial=0):.0%}"]


def interval_note(axis: FeatureAxis, series: Sequence[Series]) -> list[str]:
    """What the bands or whiskers are, if there are any."""
    if not len(axis.positions):
        return ["This feature has no values to draw"]
    if not any(each.errors is not None and (each.errors > 0).any() for each in series):
        return []
    return [f"{'Whiskers' if axis.has_levels else 'Band'}: 95% interval of the mean"]
