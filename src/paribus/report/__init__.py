"""The report: one HTML page that explains a model.

`study` computes the numbers, each module of `sections` turns some into charts and sentences, and
`templates` lays them out.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from paribus.data.arguments import whole_number
from paribus.methods.context import Context
from paribus.report.saving import check_destination, replacing

__all__ = ["report"]


def report(
    context: Context,
    path: str | os.PathLike[str],
    *,
    title: str | None = None,
    notes: Sequence[str] = (),
    row_numbers: Any = None,
    max_rows: int | None = None,
    max_features: int = 20,
    max_classes: int = 4,
) -> Path:
    """Write one HTML page that explains the model to someone who does not know the methods.

    It holds the fit, importance, associations, each feature's curves, interactions, SHAP values
    and some single rows, each with a sentence computed from its numbers. Without y it leaves out
    what needs y. The page works offline and shows real rows of X, so share it as you would them.

    Each part rests on a seeded sample, whose size the page states. A model on the generic engine
    is asked for well under a million predictions, unless it has thousands of features.

    Parameters
    ----------
    path : str or path
        The file to write. A failure leaves any old file whole.
    title : str, optional
        The page's heading.
    notes : sequence of str
        Remarks to show at the top, as plain text.
    row_numbers : array of int, optional
        The number by which the page names each row of X; its position by default.
    max_rows : int, optional
        Let no part use more rows than this. Lower it for a very slow model.
    max_features : int
        How many features get curves. Classes share this number, but each gets 5 or more if it is
        at least 5.
    max_classes : int
        How many classes or targets get charts. Of classes, the likeliest are taken.

    Returns
    -------
    pathlib.Path
        The file.

    Examples
    --------
    >>> import numpy as np
    >>> from paribus import Explainer
    >>> X = np.random.default_rng(0).normal(size=(100, 2))
    >>> Explainer(lambda rows: rows[:, 0] * rows[:, 1], X).report("model.html").name
    'model.html'
    """
    from paribus.report.page import render
    from paribus.report.study import Limits, Study

    destination = Path(path)
    check_destination(destination)
    limits = Limits(
        None if max_rows is None else whole_number("max_rows", max_rows, minimum=2),
        whole_number("max_features", max_features),
        whole_number("max_classes", max_classes),
    )
    remarks = [notes] if isinstance(notes, str) else list(notes)
    page = render(Study.of(context, limits, row_numbers), title, remarks)
    with replacing(destination) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace")
    return destination
