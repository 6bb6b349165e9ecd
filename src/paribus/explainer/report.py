"""The page for any reader."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Unpack, overload

from paribus.data.arguments.options import (
    REPORT_CLASSES,
    REPORT_FEATURES,
    ByRow,
    Feature,
    ReportOptions,
    Rows,
)
from paribus.explainer.bound import Bound
from paribus.report import Report, report

if TYPE_CHECKING:
    pass


class ReportQuestions(Bound):
    @overload
    def report(self, path: str | os.PathLike[str], **options: Unpack[ReportOptions]) -> Path: ...
    @overload
    def report(self, path: None = None, **options: Unpack[ReportOptions]) -> Report: ...
    def report(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        title: str | None = None,
        notes: Sequence[str] = (),
        row_numbers: ByRow | None = None,
        max_rows: int | None = None,
        max_features: int = REPORT_FEATURES,
        max_classes: int = REPORT_CLASSES,
        lookup: bool | Rows = False,
        interactive: bool = True,
        by: Feature | ByRow | None = None,
    ) -> Path | Report:
        """Write one web page that explains the model to someone who does not know the methods.

        It holds the fit, importance, every feature's curves, interactions, SHAP values and a few
        example rows, each with a sentence computed from its numbers. Without y it leaves out what
        needs y. The page is one file and works offline. It says how many real rows of X it holds:
        share it as you would them.

        Each part rests on a seeded sample, whose size the page states.

        Parameters
        ----------
        path : str or path, optional
            The file to write. A failure leaves any old file whole. Without a path the page is
            returned, and a notebook shows it.
        title : str, optional
            The page's heading.
        notes : sequence of str
            Remarks to show at the top, as plain text.
        row_numbers : array of int, optional
            The number by which the page names each row of X. By default a row has its index
            label, or else its position.
        max_rows : int, optional
            Let no part but `lookup` use more rows than this. Lower it for a very slow model.
        max_features : int
            How many features get curves, the most important first.
        max_classes : int
            How many classes or targets get charts. Of classes, the likeliest are taken.
        lookup : bool, int, positions or mask
            Embed all rows, a sample or these, so that a reader can find one by its label or number
            and see its values and reasons. The limit is 5,000 rows, and 250,000 cells.
        interactive : bool
            False gives a page without any script, with its charts drawn beforehand.
        by : feature, or one label per row, optional
            Add a comparison of the groups that `split(by)` gives.

        Returns
        -------
        pathlib.Path, or Report without a path
            A `Report` has the page's text in `html`.

        Examples
        --------
        >>> import numpy as np
        >>> from paribus import Explainer
        >>> X = np.random.default_rng(0).normal(size=(100, 2))
        >>> Explainer(lambda rows: rows[:, 0] * rows[:, 1], X).report("model.html").name
        'model.html'
        """
        return report(
            self._current(),
            path,
            title=title,
            notes=notes,
            row_numbers=row_numbers,
            max_rows=max_rows,
            max_features=max_features,
            max_classes=max_classes,
            lookup=lookup,
            interactive=interactive,
            by=by,
        )
