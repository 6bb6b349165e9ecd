"""Axes, titles and text in the user's style. It is all set on each axes, never globally."""

import textwrap
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from matplotlib import font_manager, rcParams
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import Formatter, MaxNLocator
from matplotlib.transforms import Bbox

from paribus.data.table.column import Column
from paribus.plots.core.look import Look, is_default
from paribus.plots.core.ticks import length
from paribus.plots.data.text import is_amount, number, width

_LETTER = 0.55
"""The width of an average letter over the size of its font."""
_CJK_FONTS = (
    *("Noto Sans CJK JP", "Noto Sans JP", "Source Han Sans", "Hiragino Sans", "Yu Gothic"),
    *("Meiryo", "MS Gothic", "IPAexGothic", "IPAGothic", "WenQuanYi Zen Hei", "Arial Unicode MS"),
)


def new_figure(width: float, height: float) -> Figure:
    """A pyplot figure, so that notebooks and `plt.show()` display it."""
    from matplotlib import pyplot

    scale = rcParams["font.size"] / 10
    return pyplot.figure(figsize=(scale * width, scale * height), layout="constrained")


def axes_for(ax: Axes | None, *inches: float) -> Axes:
    """The caller's axes or new ones, in our look wherever the user's style has none.

    `inches` are the width and height that the content needs, if it needs any.
    """
    if ax is None:
        figure = new_figure(*inches or (6.4, 4.2))
        if not is_default("figure.figsize"):
            needed = figure.get_size_inches() * bool(inches)
            figure.set_size_inches(*np.maximum(rcParams["figure.figsize"], needed))
        ax = figure.add_subplot()
    grey = Look.of(ax).data
    ax.spines[["top", "right"]].set_visible(False)
    if is_default("axes.edgecolor"):
        ax.spines[["left", "bottom"]].set_color(grey)
        ax.tick_params(color=grey)
    if is_default("xtick.labelsize"):
        ax.tick_params(labelsize=0.9 * rcParams["font.size"])
    ax.set_axisbelow(True)
    return ax


def grid(ax: Axes, side: Any) -> None:
    """Faint lines from one side's ticks, unless the user's style has a grid of its own."""
    if not rcParams["axes.grid"]:
        ax.grid(axis=side, color=Look.of(ax).grid)


def finish(
    ax: Axes, title: str, xlabel: str = "", ylabel: str = "", notes: str | Sequence[str] = ()
) -> Axes:
    """Add the title, the axis labels and notes at the foot, each broken to fit. Call it last."""
    room = _room(ax)
    _set_title(ax, title, room)
    size = ax.xaxis.label.get_fontsize()
    ax.set_xlabel(wrap(xlabel, room, size))
    ax.set_ylabel(wrap(ylabel, max(length(ax, "y"), 150), size))
    if note := notes if isinstance(notes, str) else " ".join(filter(None, notes)):
        place: dict[str, Any] = {"xycoords": (ax.transAxes, ax.xaxis.label), "va": "top"}
        place |= {"xytext": (0, -5), "textcoords": "offset points"}
        text = wrap(note, room, 0.8 * rcParams["font.size"])
        ax.annotate(text, (0, 0), size="small", color=Look.of(ax).muted, gid="notes", **place)
    as_typed(ax)
    if ax.figure.figure.get_layout_engine() is None:
        _keep_on_page(ax)
    return ax


def _keep_on_page(ax: Axes) -> None:
    """A figure without a layout would cut off notes, names and keys, so the axes give way."""
    whole, page = ax.get_tightbbox() or ax.bbox, ax.figure.bbox.padded(-3)
    beyond = np.array([np.maximum(page.p0 - whole.p0, 0), np.minimum(page.p1 - whole.p1, 0)])
    if beyond.any() and (np.ptp(beyond, axis=0) < np.multiply(0.6, ax.bbox.size)).all():
        ax.set_position(Bbox(ax.get_position().get_points() + beyond / ax.figure.bbox.size))
        ax.set_in_layout(True)  # for a later `tight_layout()`


def _room(ax: Axes) -> float:
    """The points that a line may take, once the layout has made way for the ticks and a legend."""
    ticks = max((width(text.get_text()) for text in ax.get_yticklabels()), default=0)
    legend = ax.get_legend()
    lines = (
        [line for text in legend.get_texts() for line in text.get_text().split("\n")]
        if legend
        else []
    )
    key = max((8 + width(line) for line in lines), default=0)
    taken = 0.45 * rcParams["font.size"] * (max(ticks - 6, 0) + key)
    return float(max(1.1 * length(ax, "x") - taken, 150))  # the space between panels is free too


def _set_title(ax: Axes, title: str, room: float) -> None:
    ours = ax.set_title(title)
    if is_default("axes.titlesize"):
        ours.set_fontsize(1.1 * rcParams["font.size"])
    if is_default("axes.titleweight"):
        ours.set_fontweight("bold")
    size = 1.1 * float(ours.get_fontsize())
    method, _, names = title.partition(": ")
    is_broken = "\n" in wrap(title, room, size) and names and "\n" not in wrap(names, room, size)
    ours.set_text(f"{method}:\n{names}" if is_broken else wrap(title, room, size))
    # An axes has three titles side by side. One that the user sets later takes the place of ours.
    side: Any
    for side in {"left", "center", "right"} - {rcParams["axes.titlelocation"]}:
        if not ax.get_title(side):
            ax.set_title("", loc=side).add_callback(partial(_give_way, ours, ours.get_text()))


def _give_way(ours: Text, title: str, theirs: Any) -> None:
    if theirs.get_text() and ours.get_text() == title:
        ours.set_text("")


def wrap(text: str, room: float, size: Any) -> str:
    """Lines that fit so many points in a font of this size."""
    letters = room / (_LETTER * size) * len(text) / (width(text) or 1)
    return textwrap.fill(text, max(1, int(letters)))


def inches_for(labels: Sequence[str]) -> float:
    """The width that a new figure needs for these beside its axes."""
    return 0.075 * max(map(width, labels), default=0)


def write(ax: Axes, text: str, x: float, y: float, **look: Any) -> None:
    """A small text just right of a point."""
    ax.annotate(text, (x, y), (5, 0), textcoords="offset points", va="center", size="small", **look)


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
            if "$" in text.get_text():  # others stay free for a formula of the user's
                text.set_parse_math(False)
            text.set_usetex(False)
            if any(ord(letter) > 0x2E7F for letter in text.get_text()):
                text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *_cjk_fonts()])))
    return ax


@cache
def _cjk_fonts() -> tuple[str, ...]:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return tuple(name for name in _CJK_FONTS if name in installed)[:1]


class _Readable(Formatter):
    """Ticks with thousands separators, and just the digits that tell them apart."""

    def __init__(self, column: Column | None) -> None:
        self.column = column

    def __call__(self, x: float, pos: int | None = None) -> str:
        return number(x, 6)

    def format_ticks(self, values: Any) -> list[str]:
        ticks = np.asarray(values, dtype=float)
        if len(ticks) < 2 or not np.ptp(ticks):
            return [self(tick) for tick in ticks]
        step = np.diff(np.unique(ticks)).min()
        ticks = np.where(np.abs(ticks) < 1e-9 * step, 0.0, ticks)
        digits = int(np.log10(max(np.abs(ticks).max() / step, 1))) + 3
        is_code = self.column is not None and not is_amount(self.column, ticks.mean())
        return [number(tick, digits).replace(",", "" if is_code else ",") for tick in ticks]


def readable_numbers(axis: Axis, column: Column | None = None) -> None:
    """The years or codes of a `column` get no separators."""
    axis.set_major_formatter(_Readable(column))


def named_rows(ax: Axes, places: Any, labels: Sequence[str], ticks: int = 5) -> None:
    """Set up a chart with names down its side, and numbers along its foot."""
    ax.set_yticks(places, labels)
    ax.set_ylim(places[-1] + 0.6, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    grid(ax, "x")
    ax.xaxis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5, 10]))
    readable_numbers(ax.xaxis)


def legend(ax: Axes, entries: Sequence[tuple[Any, str]], **options: Any) -> None:
    """A frameless legend of (artist, text) pairs, which keeps texts that start with `_`."""
    options = {"frameon": False, "fontsize": "small", **options}
    drawn = ax.legend([artist for artist, _ in entries], ["x"] * len(entries), **options)
    for text, (_, words) in zip(drawn.get_texts(), entries, strict=True):
        text.set_text(words)
