"""Colouring rows by a feature: a ramp for numbers and times, distinct colours for levels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import to_rgba, to_rgba_array
from matplotlib.lines import Line2D

from paribus.data.column import Column
from paribus.data.histogram import heaviest
from paribus.data.types import Bools, Floats
from paribus.plots.core import style
from paribus.plots.core.cells import colour_bar
from paribus.plots.core.curves import side_legend

MISSING = "#777777"
MAX_LEVELS = 7
_MIN_SHARE = 0.02
"""Among many levels, one with fewer of the rows is not worth a colour."""


@dataclass(frozen=True)
class RowColours:
    colours: Floats
    """`(n, 4)`."""
    missing: Bools
    levels: tuple[tuple[str, str], ...] = ()
    """The key for a categorical feature: (colour, text) pairs."""
    limits: tuple[float, float] | None = None
    """The numbers at the two ends of the ramp, if there is one."""

    @classmethod
    def of(cls, column: Column, numbers: Floats, few: int = 4) -> "RowColours":
        """Numbers that take only `few` values are coloured as levels."""
        has_levels = column.is_categorical or len(np.unique(numbers)) <= few
        return _by_level(column, numbers) if has_levels else _by_size(numbers)

    @classmethod
    def plain(cls, count: int, colour: str = style.MAIN) -> "RowColours":
        return cls(np.tile(to_rgba(colour), (count, 1)), np.zeros(count, dtype=bool))

    def scatter(self, ax: Axes, x: Floats, y: Floats, **look: Any) -> None:
        """Dots, smaller the more there are, and grey crosses where the feature is missing."""
        size = float(np.clip(260 / np.sqrt(len(x)), 7, 24))
        look |= {"s": size, "alpha": 0.85, "rasterized": len(x) > 200}
        known, unknown = np.isfinite(x) & ~self.missing, np.isfinite(x) & self.missing
        ax.scatter(x[known], y[known], c=self.colours[known], linewidths=0, **look)
        if unknown.any():
            ax.scatter(x[unknown], y[unknown], c=MISSING, marker="x", linewidths=0.7, **look)

    def draw_key(self, ax: Axes, column: Column, beyond_slot: bool) -> None:
        if self.levels:
            entries = [(Line2D([], [], color=c, marker="o", ls=""), t) for c, t in self.levels]
            side_legend(ax, entries, column.name, beyond_slot)
        elif self.limits:
            ramp, ends = ScalarMappable(cmap=style.SEQUENTIAL), np.unique(self.limits)
            side = colour_bar(ax, ramp, style.label(column.name), beyond_slot)
            places = [0, 1] if len(ends) == 2 else [0.5]
            side.set_yticks(places, [style.label(end) for end in column.to_values(ends)])
            if len(ends) == 2:
                side.yaxis.set_label_coords(1.6, 0.5)  # between the two ticks
            style.as_typed(side)


def _by_size(numbers: Floats) -> RowColours:
    """The ramp spans the middle 90%, so that an outlier does not wash it out."""
    finite, missing = numbers[np.isfinite(numbers)], np.isnan(numbers)
    if not len(finite):
        return RowColours(RowColours.plain(len(numbers)).colours, missing)
    low, high = np.quantile(finite, [0.05, 0.95], method="nearest")
    if low == high:
        low, high = finite.min(), finite.max()
    shares = (numbers - low) / (high - low) if low < high else np.full(len(numbers), 0.5)
    colours = colormaps[style.SEQUENTIAL](np.nan_to_num(shares).clip(0, 1))
    colours[missing] = to_rgba(MISSING)
    return RowColours(colours, missing, limits=(low, high))


def _by_level(column: Column, numbers: Floats) -> RowColours:
    """The commonest levels get a colour each, and the others share grey."""
    missing = np.isnan(numbers)
    used, counts = np.unique(numbers[~missing], return_counts=True)
    room = len(used)
    if room > MAX_LEVELS:
        room = min(MAX_LEVELS - 1, int((counts >= _MIN_SHARE * len(numbers)).sum()))
    named = used[heaviest(counts, room)]
    codes = np.where(np.isin(numbers, named), np.searchsorted(named, numbers), room)
    palette = [*style.PALETTE[:room], style.DATA_GREY]
    texts = [style.label(value, 18) for value in column.to_values(named)]
    texts += ["others" if room else f"{len(used):,} rare levels"] * (room < len(used))
    key = tuple(zip(palette, texts, strict=False))
    return RowColours(to_rgba_array(palette)[codes], missing, key)
