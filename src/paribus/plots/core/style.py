"""The one look of all charts. It is set on each axes, so global settings stay untouched."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import Formatter, MaxNLocator

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#8C7A00")
MAIN, ACCENT = PALETTE[:2]
RAISES, LOWERS = ACCENT, MAIN
INK, MUTED, DATA_GREY, GRID_GREY = "#222222", "#666666", "#C4C4C4", "#ECECEC"
SEQUENTIAL, DIVERGING = "viridis", "RdBu_r"
Z95 = 1.959964

_CJK_FONTS = (
    *("Noto Sans CJK JP", "Noto Sans JP", "Source Han Sans", "Hiragino Sans", "Yu Gothic"),
    *("Meiryo", "MS Gothic", "IPAexGothic", "IPAGothic", "WenQuanYi Zen Hei", "Arial Unicode MS"),
)


def new_figure(width: float, height: float) -> Figure:
    """A pyplot figure, so that notebooks and `plt.show()` display it."""
    from matplotlib import pyplot

    return pyplot.figure(figsize=(width, height), layout="constrained")


def axes_for(ax: Axes | None, width: float = 6.4, height: float = 4.0) -> Axes:
    """The caller's axes or new ones, in the house style."""
    ax = new_figure(width, height).add_subplot() if ax is None else ax
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(DATA_GREY)
    ax.tick_params(color=DATA_GREY, labelcolor=INK, labelsize=9)
    ax.set_axisbelow(True)
    return ax


def finish(ax: Axes, title: str, xlabel: str = "", ylabel: str = "", note: str = "") -> Axes:
    """Add the title, the axis labels and a small note under the title. Call it last."""
    pad = 7 + 11 * len(note.splitlines())
    ax.set_title(title, loc="left", fontsize=11, fontweight="bold", color=INK, pad=pad)
    ax.set_xlabel(xlabel, fontsize=9.5, color=INK)
    ax.set_ylabel(ylabel, fontsize=9.5, color=INK)
    if note:
        place: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points"}
        ax.annotate(note, (0, 1), (0, 4), va="bottom", fontsize=8.5, color=MUTED, **place)
    return as_typed(ax)


def as_typed(ax: Axes) -> Axes:
    """Draw every text of `ax` as it was typed: `$` starts no formula, and Japanese has a font."""
    # A log axis writes its own ticks as formulas.
    formulas = {
        id(label)
        for axis in (ax.xaxis, ax.yaxis)
        if axis.get_scale() not in ("linear", "function")
        for label in axis.get_ticklabels(which="both")
    }
    ax.get_xticklabels(), ax.get_yticklabels()  # gives the ticks their texts
    for text in ax.findobj(Text):
        if id(text) not in formulas:
            text.set_parse_math(False)
            text.set_usetex(False)
            if any(ord(letter) > 0x2E7F for letter in text.get_text()):
                text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *_cjk_fonts()])))
    return ax


@cache
def _cjk_fonts() -> tuple[str, ...]:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return tuple(name for name in _CJK_FONTS if name in installed)[:1]


def number(value: float, digits: int = 3) -> str:
    """A number for reading: thousands separated, to about `digits` significant digits."""
    if not np.isfinite(value) or value == 0 or not 1e-4 <= abs(value) < 1e15:
        return f"{value + 0.0:.{digits}g}".replace("-", "−")
    decimals = max(0, digits - 1 - int(np.floor(np.log10(abs(value)))))
    text = f"{value:,.{decimals}f}"
    return (text.rstrip("0").rstrip(".") if decimals else text).replace("-", "−")


def label(value: Any, limit: int = 28) -> str:
    """A name or a cell as short text on one line."""
    if not isinstance(value, tuple) and pd.isna(value):
        return "missing"
    if isinstance(value, np.datetime64 | pd.Timestamp):
        time = pd.Timestamp(value)
        return str(time.strftime("%Y-%m-%d" if time == time.normalize() else "%Y-%m-%d %H:%M"))
    if isinstance(value, np.timedelta64 | pd.Timedelta):
        return str(pd.Timedelta(value)).removeprefix("0 days ").removesuffix(" 00:00:00")
    if isinstance(value, float | np.floating):
        real = float(value)
        return str(int(real)) if 1000 <= real < 2200 and real.is_integer() else number(real, 4)
    if isinstance(value, int | np.integer) and abs(int(value)) >= 10_000:
        return f"{value:,}"
    text = " ".join(str(value).split())
    return text if len(text) <= limit else f"{text[: limit // 2]}…{text[1 - (limit + 1) // 2 :]}"


class _Readable(Formatter):
    """Ticks with thousands separators, and just the digits that tell them apart."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return number(x, 6)

    def format_ticks(self, values: Any) -> list[str]:
        ticks = np.asarray(values, dtype=float)
        if len(ticks) < 2 or not np.ptp(ticks):
            return [self(tick) for tick in ticks]
        step = np.diff(np.unique(ticks)).min()
        ticks = np.where(np.abs(ticks) < 1e-9 * step, 0.0, ticks)
        if ((ticks >= 1800) & (ticks <= 2100)).all() and 1 <= step <= 25:
            return [f"{tick:g}" for tick in ticks]  # years take no separator
        digits = int(np.log10(max(np.abs(ticks).max() / step, 1))) + 3
        return [number(tick, digits) for tick in ticks]


def readable_numbers(*axes: Axis) -> None:
    for axis in axes:
        axis.set_major_formatter(_Readable())


def named_rows(ax: Axes, places: Any, labels: Sequence[str], ticks: int = 5) -> None:
    """Set up a chart with names down its side, and numbers along its foot."""
    ax.set_yticks(places, labels)
    ax.set_ylim(places[-1] + 0.6, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.grid(axis="x", color=GRID_GREY)
    ax.xaxis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5, 10]))
    readable_numbers(ax.xaxis)


def legend(ax: Axes, entries: Sequence[tuple[Any, str]], **options: Any) -> None:
    """A frameless legend of (artist, text) pairs, which keeps texts that start with `_`."""
    options = {"frameon": False, "fontsize": 8.5, **options}
    drawn = ax.legend([artist for artist, _ in entries], ["x"] * len(entries), **options)
    for text, (_, words) in zip(drawn.get_texts(), entries, strict=True):
        text.set_text(words)
