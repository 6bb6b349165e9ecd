"""The page for any reader."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack, overload

from paribus.data.arguments.options import (
    REPORT_CLASSES,
    REPORT_FEATURES,
    ByRow,
    Feature,
    Features,
    LossLike,
    ReportOptions,
    Rows,
)
from paribus.explainer.bound import Bound
from paribus.report import Report, report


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
        changeable: Feature | Features | Mapping[Any, Any] | None = None,
        examples: bool = True,
        lookup_note: str = "",
        loss: LossLike | None = None,
    ) -> Path | Report:
        """Write one web page that explains the model to someone who does not know the methods.

        The page is one offline file with the fit, importance, each feature's effect and a few
        example rows, each with a sentence. It says how many real rows of X it holds.

        Parameters
        ----------
        path : str or path, optional
            The file to write. Without one the page is returned, and a notebook shows it.
        title : str, optional
            The page's heading.
        notes : sequence of str
            Remarks to show at the top, as plain text.
        row_numbers : array of int, optional
            The number by which the page names each row of X, in place of its position.
        max_rows : int, optional
            Let no part but `lookup` use more rows than this. Lower it for a very slow model.
        max_features : int
            How many features get curves, the most important first.
        max_classes : int
            How many classes or targets get charts. Of classes, the likeliest are taken.
        lookup : bool, int, positions or mask
            Embed all rows, a sample or these, so that a reader can find one. The limit is 5,000.
        interactive : bool
            False gives a page without any script, with its charts drawn beforehand.
        by : feature, or one label per row, optional
            Add a comparison of the groups that `split(by)` gives.
        changeable : list of features, or mapping as `allowed` in `counterfactuals`, optional
            Each row on the page gets the nearest changes to these features that would alter its
            decision. Without it the page offers none.
        examples : bool
            False gives a page without any real row.
        lookup_note : str
            A sentence on which rows `lookup` holds, shown when a search finds none.
        loss : str or function, optional
            The error by which to judge the model and rank its features, as in `importance`.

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
            changeable=changeable,
            examples=examples,
            lookup_note=lookup_note,
            loss=loss,
        )
