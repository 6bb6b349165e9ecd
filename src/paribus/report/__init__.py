"""The report: one web page that explains a model.

`study` computes the numbers, and each module of `sections` turns some into sentences and into the
plain `parts` of a page. `charts` makes their Vega-Lite, and `writing` fills the `templates`.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

import numpy as np

from paribus.context.context import Context
from paribus.data.arguments.checks import flag, whole_number
from paribus.data.arguments.labels import matched
from paribus.data.arguments.messages import Argument, Message
from paribus.data.dataset import Table
from paribus.report.disclosure import FEWEST
from paribus.results.storage.replacing import check_destination, replacing

__all__ = ["Report", "report"]


@dataclass(frozen=True, repr=False)
class Report:
    """A report that was given no path. A notebook shows it.

    Attributes
    ----------
    html : str
        The whole page.
    """

    html: str

    def __repr__(self) -> str:
        return f"Report({len(self.html) / 1e6:.1f} MB of HTML, which a notebook shows)"

    def _repr_html_(self) -> str:
        # Without a base of its own, the page's links would lead to the notebook's address.
        page = self.html.replace("<head>", '<head><base href="about:srcdoc">', 1)
        return (
            '<iframe title="Report" sandbox="allow-scripts allow-forms allow-modals" '
            f'style="width:100%;height:50rem;border:0" srcdoc="{escape(page)}"></iframe>'
        )


def report(
    context: Context,
    path: str | os.PathLike[str] | None,
    *,
    title: str | None,
    notes: Sequence[str],
    row_numbers: Any,
    max_rows: int | None,
    max_features: int,
    max_classes: int,
    lookup: Any = False,
    interactive: bool = True,
    by: Any = None,
    changeable: Any = None,
    examples: bool = True,
    lookup_note: str = "",
    loss: Any = None,
) -> Path | Report:
    """See `Explainer.report`."""
    from paribus.report.page import Contents, make_page
    from paribus.report.sections.rows.choosing import rows_to_embed
    from paribus.report.sections.rows.options import read_rules
    from paribus.report.sizes import Sizes
    from paribus.report.study import Study
    from paribus.report.writing import as_html

    if path is not None:
        check_destination(Path(path))
    interactive, examples = flag("interactive", interactive), flag("examples", examples)
    rows = None if max_rows is None else whole_number("max_rows", max_rows, minimum=2)
    features = whole_number("max_features", max_features)
    classes = whole_number("max_classes", max_classes)
    numbers = None if row_numbers is None else _read_numbers(context, row_numbers)
    embedded = rows_to_embed(context, lookup)
    if embedded is not None and not interactive:
        reason = " needs the script that ", Argument("interactive", False), " leaves out."
        raise ValueError(Message(Argument("lookup"), *reason, " Choose one of them."))
    if embedded is not None and not examples:
        reason = " puts real rows on the page, which ", Argument("examples", False), " forbids."
        raise ValueError(Message(Argument("lookup"), *reason, " Choose one of them."))

    sizes, rules = Sizes.of(context, rows, features), read_rules(context, changeable)
    study = Study(context, sizes, features, classes, numbers, loss, rules)
    if not examples and study.table.n_rows < FEWEST:
        problem = f" needs at least {FEWEST} rows: the figures of fewer would give them away."
        raise ValueError(Message(Argument("examples", False), problem))
    remarks = [notes] if isinstance(notes, str) else list(notes)
    contents = Contents(title, remarks, by, examples, embedded, lookup_note)
    html = as_html(make_page(study, contents), interactive)
    if path is None:
        return Report(html)
    with replacing(Path(path)) as scratch:
        scratch.write_text(html, encoding="utf-8", errors="replace")
    return Path(path)


def _read_numbers(context: Context, row_numbers: Any) -> Any:
    labels = context.data.labels if isinstance(context.data, Table) else None
    n_rows = context.n_given or context.data.n_rows
    labels = context.given_labels if context.n_given else labels
    numbers = np.asarray(matched("row_numbers", row_numbers, labels))
    if numbers.shape != (n_rows,) or numbers.dtype.kind not in "iu":
        raise ValueError(f"row_numbers must be {n_rows:,} whole numbers, one per row of X.")
    return numbers
