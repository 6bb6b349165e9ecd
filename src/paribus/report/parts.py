"""What a page is made of. Every text here is plain: the template escapes it."""

import base64
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from paribus.plots.core.style import label

_DPI = 170
_WIDTH = 5.2


@dataclass(frozen=True)
class Chart:
    """A picture with the sentence that says what it shows."""

    title: str
    sentence: str
    webp: str
    """In base 64."""
    width: int
    height: int


@dataclass(frozen=True)
class TextTable:
    """A table of texts. The first cell of a row names it."""

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    links: Sequence[str | None] = ()
    """For each row, the anchor that its name leads to."""


@dataclass(frozen=True)
class Card:
    """Charts that belong together. One with an anchor is listed in the navigation."""

    charts: Sequence[Chart]
    title: str = ""
    anchor: str = ""
    warning: str = ""


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    introduction: str
    cards: Sequence[Card] = ()
    grids: Sequence[TextTable] = ()
    figures: Sequence[tuple[str, str]] = ()
    """Headline numbers, each with its name."""
    finding: str = ""
    """For the summary at the top of the page."""
    basis: str = ""
    """The rows behind it, and what was left out."""


@dataclass(frozen=True)
class Chapter:
    """Sections, under a heading if they are about one of several classes."""

    sections: Sequence[Section]
    title: str = ""
    anchor: str = ""


def chart(
    title: str,
    sentence: str,
    draw: Callable[[Axes], Any],
    height: float = 3.6,
    labels: Sequence[Any] = (),
) -> Chart:
    """Draw on a figure that pyplot never sees. Long `labels` beside the axes make it wider."""
    longest = max((len(label(each)) for each in labels), default=0)
    size = (_WIDTH + 0.075 * max(0, longest - 10), height)
    figure = Figure(size, _DPI, facecolor="white", layout="constrained")
    draw(figure.add_subplot())
    file = io.BytesIO()
    figure.savefig(file, format="webp", dpi=_DPI, pil_kwargs={"quality": 82, "method": 2})
    width, depth = figure.canvas.get_width_height()
    return Chart(title, sentence, base64.b64encode(file.getvalue()).decode(), width, depth)
