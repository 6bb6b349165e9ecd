"""What a page is made of: plain values. Every text here is plain too; the template escapes it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

Spec = dict[str, Any]
Columns = Mapping[str, Sequence[Any]]


@dataclass(frozen=True)
class TextTable:
    """A table of texts. The first cell of a line names it."""

    header: Sequence[str]
    lines: Sequence[Sequence[str]]
    caption: str = ""
    links: Sequence[str | None] = ()
    """For each line, the anchor that its name leads to."""
    is_folded: bool = False
    """Whether the reader has to open it."""


class Key(NamedTuple):
    """One entry of a chart's legend."""

    shape: str
    """"line", "faint", "dot", "box" or "tint"."""
    colour: str
    """A colour's name in the style sheet."""
    text: str


@dataclass(frozen=True)
class Drawing:
    """A Vega-Lite chart. Names and numbers are in `data` alone, so many charts share one `spec`."""

    spec: Spec
    data: Mapping[str, Columns]
    table: TextTable
    """Its values. Pointing at the chart's n-th spot shows line n."""
    height: int
    """In pixels, without the axis below."""
    across: str = ""
    up: str = ""
    """The titles of the axes, which the page sets as text that can wrap."""
    legend: Sequence[Key] = ()


@dataclass(frozen=True)
class Chart:
    """A drawing with the sentence that says what it shows."""

    title: str
    sentence: str
    drawing: Drawing
    shows_table: bool = False
    """Whether its values stand under it, in print too."""


@dataclass(frozen=True)
class Card:
    """Charts and tables that belong together."""

    charts: Sequence[Chart] = ()
    title: str = ""
    anchor: str = ""
    lists: Sequence[tuple[str, Sequence[str]]] = ()
    """Sentences under a heading."""
    tables: Sequence[TextTable] = ()
    warning: str = ""
    """Serious: it stands out."""
    remark: str = ""
    feature: str | None = None
    """The name by which a feature's card is found. Such a card folds to its title and `gist`."""
    gist: str = ""
    rank: int = 0
    row: str | None = None
    """The name by which a row's card is found."""


class Finding(NamedTuple):
    """A line of the summary."""

    text: str
    anchor: str


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    introduction: str
    cards: Sequence[Card] = ()
    figures: Sequence[tuple[str, str]] = ()
    """Headline numbers, each with what it means."""
    terms: Sequence[tuple[str, str]] = ()
    """How to read the charts: names, each with what it means."""
    findings: Sequence[Finding] = ()
    basis: str = ""
    """The rows behind it, and what was left out."""
    output: int | None = None
    """The class that it is about, where there are several."""


class FoundRow(NamedTuple):
    """A row that the reader can look up."""

    card: Card
    alias: str
    """Its number if it is named by a label, or its label if it is named by a number."""


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str
    opening: str
    notes: Sequence[str]
    sections: Sequence[Section]
    classes: Mapping[int, str]
    """The name of each `Section.output`."""
    noun: str
    """What those are: "Class" or "Output"."""
    lookup: Sequence[FoundRow]
    labels_come_first: bool
    """Whether a text that is one row's label and another's number finds the former."""
    lookup_note: str

    @property
    def features(self) -> list[str]:
        cards = (card for section in self.sections for card in section.cards)
        return list(dict.fromkeys(card.feature for card in cards if card.feature is not None))

    @property
    def blank_row(self) -> Card:
        """The card that the script fills with the row that was looked up."""
        return replace(self.lookup[0].card, anchor="found", row=None)
