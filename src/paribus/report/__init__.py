"""The report: one HTML page that explains a model.

`study` computes the numbers, each module of `sections` turns some into charts and sentences, and
`templates` lays them out.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from paribus.context.context import Context
from paribus.data.arguments import whole_number
from paribus.report.saving import check_destination, replacing
from paribus.report.sizes import Sizes
from paribus.report.study import Study

__all__ = ["report"]


def report(
    context: Context,
    path: str | os.PathLike[str],
    *,
    title: str | None,
    notes: Sequence[str],
    row_numbers: Any,
    max_rows: int | None,
    max_features: int,
    max_classes: int,
) -> Path:
    """See `Explainer.report`."""
    from paribus.report.page import render

    destination = Path(path)
    check_destination(destination)
    rows = None if max_rows is None else whole_number("max_rows", max_rows, minimum=2)
    limits = whole_number("max_features", max_features), whole_number("max_classes", max_classes)
    remarks = [notes] if isinstance(notes, str) else list(notes)
    page = render(Study.of(context, Sizes.of(context, rows), *limits, row_numbers), title, remarks)
    with replacing(destination) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace")
    return destination
