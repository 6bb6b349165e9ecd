"""Colours for rows, and the keys beside the axes that explain colours."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import to_rgba, to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation

from paribus.data.types import Floats
from paribus.plots.core import style
from paribus.plots.core.look import Look
from paribus.plots.core.strip import missing_slot
from paribus.plots.data.colouring import Colouring
from paribus.plots.data.text import label


def side_legend(
    ax: Axes, entries: Sequence[tuple[Any, str]], heading: Any = None, beyond_slot: bool = False
) -> None:
    """A legend right of the axes, where it covers nothing."""
    style.legend(
        ax,
        [(artist, style.wrap(text, 145, 9)) for artist, text in entries],
        title=None if heading is None else style.wrap(label(heading, 120), 100, 9),
        title_fontsize="small",
        alignment="left",
        handlelength=1.4,
        loc="upper left",
        bbox_to_anchor=(1, 1),
        bbox_transform=missing_slot(ax, ax.transAxes, 14) if beyond_slot else ax.transAxes,
    )


def colour_bar(ax: Axes, colours: Any, quantity: str, beyond_slot: bool = False) -> Axes:
    """A colour bar beside `ax`, or beside its slot for missing values. Gives the bar's axes."""
    # An inset takes no room from the caller's axes, and is removed with them.
    shift = ScaledTranslation((52 if beyond_slot else 7) / 72, 0, ax.figure.dpi_scale_trans)
    side = ax.inset_axes((1, 0, 0.035, 1), transform=ax.transAxes + shift)
    bar, look = ax.figure.colorbar(colours, cax=side), Look.of(ax)
    bar.outline.set_visible(False)
    bar.set_label(style.wrap(quantity, 250, 9), size="small")
    side.tick_params(color=look.data, labelsize="small")
    style.readable_numbers(side.yaxis)
    return style.as_typed(side)


def ramp_key(ax: Axes, look: Look, name: str, ends: Sequence[str], beyond_slot: bool) -> None:
    side = colour_bar(ax, ScalarMappable(cmap=look.dot_ramp), name, beyond_slot)
    side.set_yticks([0, 1] if len(ends) == 2 else [0.5], ends)
    if len(ends) == 2:
        side.yaxis.set_label_coords(1.6, 0.5)  # between the two ticks
    style.as_typed(side)


def level_colours(colouring: Colouring, look: Look) -> list[tuple[Any, str]]:
    """The colour and the text of each level, and last of the others."""
    named = [(look.colour(rank), text) for rank, text in enumerate(colouring.levels)]
    return named + [(look.data, colouring.others)] * bool(colouring.others)


def row_colours(colouring: Colouring | None, look: Look, count: int) -> Floats:
    """`(count, 4)`; grey where the feature is missing."""
    if colouring is None:
        return np.tile(to_rgba(look.main), (count, 1))
    if colouring.shares is not None:
        colours = look.dot_ramp(colouring.shares)
    else:
        palette = [*map(look.colour, range(len(colouring.levels))), look.data]
        colours = to_rgba_array(palette)[colouring.codes]
    return np.where(colouring.missing[:, None], to_rgba(look.muted), colours)


def draw_key(ax: Axes, colouring: Colouring, look: Look, beyond_slot: bool) -> None:
    if colouring.shares is not None:
        ramp_key(ax, look, colouring.name, colouring.ends, beyond_slot)
    elif levels := level_colours(colouring, look):
        entries = [(Line2D([], [], color=c, marker="o", ls=""), text) for c, text in levels]
        side_legend(ax, entries, colouring.name, beyond_slot)
