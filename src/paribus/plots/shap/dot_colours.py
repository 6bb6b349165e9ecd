"""Colouring dots by a feature: a ramp for numbers and times, distinct colours for levels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba, to_rgba_array

from paribus.data.column import Column
from paribus.data.types import Bools, Floats
from paribus.plots.core import style

MISSING = "#777777"
MAX_LEVELS = 7
_MIN_SHARE = 0.02
"""Among many levels, one with fewer of the rows is not worth a colour."""


@dataclass(frozen=True)
class DotColours:
    colours: Floats
    """`(n, 4)`."""
    missing: Bools
    levels: tuple[tuple[str, str], ...] = ()
    """The key for a categorical feature: (colour, text) pairs."""
    limits: tuple[float, float] | None = None
    """The numbers at the two ends of the ramp, if there is one."""

    @classmethod
    def of(cls, column: Column, numbers: Floats) -> "DotColours":
        return _by_level(column, numbers) if column.is_categorical else _by_size(numbers)

    @classmethod
    def plain(cls, count: int, colour: str = style.MAIN) -> "DotColours":
        return cls(np.tile(to_rgba(colour), (count, 1)), np.zeros(count, dtype=bool))

    def scatter(self, ax: Axes, x: Floats, y: Floats, **look: Any) -> None:
        """Dots, smaller the more there are, and grey crosses where the feature is missing."""
        size = float(np.clip(260 / np.sqrt(len(x)), 7, 24))
        look |= {"s": size, "alpha": 0.85, "rasterized": len(x) > 200}
        known, unknown = np.isfinite(x) & ~self.missing, np.isfinite(x) & self.missing
        ax.scatter(x[known], y[known], c=self.colours[known], linewidths=0, **look)
        if unknown.any():
            ax.scatter(x[unknown], y[unknown], c=MISSING, marker="x", linewidths=0.7, **look)


def _by_size(numbers: Floats) -> DotColours:
    """The ramp spans the middle 90%, so that an outlier does not wash it out."""
    finite, missing = numbers[np.isfinite(numbers)], np.isnan(numbers)
    if not len(finite):
        return DotColours(DotColours.plain(len(numbers)).colours, missing)
    low, high = np.quantile(finite, [0.05, 0.95], method="nearest")
    if low == high:
        low, high = finite.min(), finite.max()
    shares = (numbers - low) / (high - low) if low < high else np.full(len(numbers), 0.5)
    colours = colormaps[style.SEQUENTIAL](np.nan_to_num(shares).clip(0, 1))
    return DotColours(colours, missing, limits=(low, high))


def _by_level(column: Column, numbers: Floats) -> DotColours:
    """The commonest levels get a colour each, and the others share grey."""
    codes, missing = column.codes(numbers), np.isnan(numbers)
    used, counts = np.unique(codes[~missing], return_counts=True)
    room = len(used)
    if room > MAX_LEVELS:
        room = min(MAX_LEVELS - 1, int((counts >= _MIN_SHARE * len(numbers)).sum()))
    named = np.sort(used[np.argsort(-counts, kind="stable")[:room]])
    by_code = np.tile(to_rgba(style.DATA_GREY), (len(column.levels) + 1, 1))
    by_code[named] = to_rgba_array(style.PALETTE)[: len(named)]
    key = [(style.PALETTE[i], style.label(column.levels[code], 18)) for i, code in enumerate(named)]
    if len(named) < len(used):
        key.append((style.DATA_GREY, "others" if len(named) else f"{len(used):,} rare levels"))
    return DotColours(by_code[codes], missing, tuple(key))
