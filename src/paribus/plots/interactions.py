"""Interactions as ranked bars."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes

from paribus.data.types import Name
from paribus.plots.core import style

Strengths = Mapping[tuple[Name, ...], float]


def interaction_bars(
    ax: Axes | None,
    overall: Strengths,
    pairwise: Strengths,
    *,
    total: float,
    label: str,
    top: int,
    are_shares: bool,
) -> Axes:
    """Two sections, each under a line that says what its bars are."""
    sections = [
        (overall, style.MAIN, "Features", "share of all variance"),
        (pairwise, style.PALETTE[2], "Pairs", "share of their joint effect"),
    ]
    sections = [section for section in sections if section[0]]
    height = sum(min(len(strengths), top) + 1.4 for strengths, *_ in sections)
    ax = style.axes_for(ax, 7.0, 1.3 + 0.24 * height)
    finite = [value for value in (*overall.values(), *pairwise.values()) if np.isfinite(value)]
    longest = max(finite, default=0) or 1.0

    place, ticks, names = 0.0, list[float](), []
    for strengths, color, heading, meaning in sections:
        shown = sorted(strengths, key=lambda key: -strengths[key])[:top]
        heading += f" ({len(shown)} of {len(strengths):,})" if len(shown) < len(strengths) else ""
        heading += f": {meaning}" if are_shares else ""
        ax.text(0.01 * longest, place, heading, va="center", size=9, color=style.INK)
        places, values = place + 1 + np.arange(len(shown)), [strengths[key] for key in shown]
        bars = ax.barh(places, np.minimum(values, longest), 0.7, color=color)
        ax.bar_label(bars, [style.number(v, 2) for v in values], padding=3, size=8.5, c=style.MUTED)
        ticks += list(places)
        names += [" × ".join(style.label(name, 40 // len(key)) for name in key) for key in shown]
        place = places[-1] + 1.4

    ax.set_xlim(0, 1.14 * longest)
    style.named_rows(ax, ticks, names)
    return style.finish(ax, "Interactions", label, note=f"total H² = {style.number(total, 2)}")
