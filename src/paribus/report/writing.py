"""Writing a page as HTML: with a script that draws its charts, or with the charts drawn."""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from hashlib import sha256
from importlib.metadata import version
from importlib.resources import files
from itertools import chain, islice
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from paribus.report.charts.rendering import as_svgs, vega_bundle
from paribus.report.parts import Drawing, FoundRow, Page, Spec

_WIDTHS = 330, 510
"""The widths of charts that are drawn beforehand. The style sheet shows the one that fits."""


def as_html(page: Page, interactive: bool) -> str:
    templates = Environment(
        loader=PackageLoader("paribus.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {
        "separators": (",", ":"),
        "ensure_ascii": False,
        "allow_nan": False,
    }
    return templates.get_template("page.html").render(
        page=page,
        script=_Script(_sources()) if interactive else None,
        next_picture=None if interactive else partial(next, _pictures(page)),
        version=version("paribus"),
    )


def _pictures(page: Page) -> Iterator[Markup]:
    """Each chart's SVGs, in the page's order. A feature's charts are narrow on any screen."""
    cards = [card for section in page.sections for card in section.cards]
    wanted = [
        [(chart.drawing, width) for width in _WIDTHS[: 2 if card.feature is None else 1]]
        for card in cards
        for chart in card.charts
    ]
    svgs = iter(as_svgs(chain.from_iterable(wanted)))
    return (Markup("".join(islice(svgs, len(each)))) for each in wanted)  # Vega escapes texts


def _sources() -> tuple[str, str]:
    return vega_bundle(), files("paribus.report").joinpath("templates/page.js").read_text("utf-8")


@dataclass(frozen=True)
class _Script:
    """The page's scripts, and the content that the template collects for them."""

    sources: Sequence[str]
    specs: list[Spec] = field(default_factory=list)
    drawings: list[dict[str, Any]] = field(default_factory=list)

    @property
    def allowed(self) -> str:
        """For the page's security policy: only these scripts run."""
        digests = (b64encode(sha256(each.encode()).digest()).decode() for each in self.sources)
        return " ".join(f"'sha256-{digest}'" for digest in digests)

    def add(self, drawing: Drawing) -> int:
        self.drawings.append(self._packed(drawing))
        return len(self.drawings) - 1

    def content(self, page: Page) -> dict[str, Any]:
        rows = [self._row(row) for row in page.lookup]
        kinds = ["label", "number"][:: 1 if page.labels_come_first else -1]
        search = {"lookup": rows, "kinds": kinds, "lookupNote": page.lookup_note}
        return {"specs": self.specs, "drawings": self.drawings, **search}

    def _packed(self, drawing: Drawing) -> dict[str, Any]:
        if drawing.spec not in self.specs:
            self.specs.append(drawing.spec)
        return {
            "spec": self.specs.index(drawing.spec),
            "height": drawing.height,
            "data": drawing.data,
            "header": drawing.table.header,
            "lines": drawing.table.lines,
        }

    def _row(self, row: FoundRow) -> dict[str, Any]:
        (chart,), (table,) = row.card.charts, row.card.tables
        return {
            "name": row.card.row,
            "alias": row.alias,
            "title": row.card.title,
            "sentence": chart.sentence,
            "across": chart.drawing.across,
            "drawing": self._packed(chart.drawing),
            "lists": row.card.lists,
            "values": [value for _, value in table.lines],
        }
