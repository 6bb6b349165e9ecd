"""The result of `errors`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from paribus.data.types import Array, Floats, Ints, Name
from paribus.plots.data.ranking import Ranking
from paribus.plots.data.text import labels
from paribus.results.base import Axes, Colour, OptionalAxes
from paribus.results.rows.ranked import RankedRows
from paribus.results.tables import one_type

_NOTHING = "No range or level has a higher loss than chance explains."


class Share(NamedTuple):
    """The part of the loss that some rows carry."""

    segment: str
    features: tuple[Name, ...]
    n_rows: int
    loss: float
    std_error: float
    loss_elsewhere: float
    share_of_rows: float
    share_of_loss: float


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Errors(RankedRows):
    """The worst-predicted rows, and the parts of the data that carry the loss.

    Attributes
    ----------
    rows : ndarray of shape (top,)
        Positions in X, worst first: by loss times sample weight. Rows without weight are left out.
    losses : ndarray of shape (top,)
        Their losses.
    features : tuple
        The features and groups, in column order.
    pushes : ndarray of shape (top, features)
        SHAP values signed towards the error: positive ones led away from the target. Among
        several classes they are those of the likeliest wrong class less those of the true one.
    shap : ShapValues
        The plain SHAP values of `rows`: `result.shap.waterfall(0)` draws the worst.
    measure : str
        The name of the loss.
    mean_loss : float
        Its weighted mean over all rows.
    misclassified : ndarray or None
        For a classifier whose cut-off is known, the positions of all rows that it gets wrong.
    """

    losses: Floats
    pushes: Floats
    measure: str
    mean_loss: float
    misclassified: Ints | None
    _outcomes: Mapping[str, Array]
    _segments: tuple[Share, ...]
    """The last is for all other rows."""
    _ranges: tuple[Share, ...]
    _searched: int

    def to_frame(self) -> pd.DataFrame:
        """The worst rows: `row`, `y`, `prediction`, `loss` and the three largest wrong pushes.

        Each push has the columns `feature_1`, `value_1` and `push_1`, and so on. `value_1` is a
        number; if X has levels or times, they are text in `label_1`. Of several targets, `y` and
        `prediction` are those of the worst, which `output` names. `row_label` comes last
        if X had an index of its own.
        """
        return pd.DataFrame(self._columns(3))

    def segments(self) -> pd.DataFrame:
        """Up to five sets of rows, each defined by one or two features, where the loss is high.

        The clearest comes first, and each leaves out the rows of those before it. The columns are
        `segment` (the condition in words), `features`, `n_rows`, `loss` (the mean), `std_error`,
        `loss_elsewhere` (the mean of the rows still left), `share_of_rows` and `share_of_loss`.
        It is empty where nothing stands out beyond chance.
        """
        return pd.DataFrame(list(self._segments[:-1]), columns=Share._fields)

    def ranges(self) -> pd.DataFrame:
        """Each feature's own worst range or levels against all other rows, if beyond chance.

        The columns are those of `segments`. Ranges overlap: associated features show the same rows.
        """
        return pd.DataFrame(list(self._ranges), columns=Share._fields)

    def plot(
        self, ax: OptionalAxes = None, *, row: int | None = None, color: Colour = None
    ) -> Axes:
        """Draw the mean loss of each segment and of the other rows, in `ax` or in new axes.

        With `row`, a position in X that is among `rows`, it draws that row's pushes instead.
        """
        from paribus.plots.core.ranking import draw_ranking

        if row is None:
            return draw_ranking(ax, self._ranking(), color)
        quantity = f"push towards the error ({self.shap.units})"
        chart = self._row_ranking(row, self.pushes, "What misled the model", quantity)
        return draw_ranking(ax, chart, color)

    def _ranking(self) -> Ranking:
        shares = self._segments
        names = labels((each.segment for each in shares), 56)
        return Ranking.of(
            [f"{name} (n={each.n_rows:,})" for name, each in zip(names, shares, strict=True)],
            np.array([each.loss for each in shares]),
            np.array([each.std_error for each in shares]),
            title="Where the loss is high",
            quantity=self.measure,
            notes=["Lines: 95% intervals of the mean.", *self._search_notes()],
            letters=np.inf,
        )

    def _search_notes(self) -> list[str]:
        notes = [_NOTHING] * (len(self._segments) == 1)
        sample = f"Segments were sought in a sample of {self._searched:,} rows."
        return notes + [sample] * (self._searched < self.n_rows)

    def _title(self) -> str:
        return "Errors"

    def _heading(self) -> str:
        wrong = "" if self.misclassified is None else f", {len(self.misclassified):,} misclassified"
        facts = f"{self.measure} {self.mean_loss:.4g}; {self.n_rows:,} rows{wrong}"
        found = [
            f"{each.segment}: {each.share_of_rows:.1%} of the rows carry "
            f"{each.share_of_loss:.1%} of the loss."
            for each in self._segments[:-1]
        ]
        notes = [*found, *self._search_notes(), *self._estimated()]
        return "\n".join([f"Errors ({facts}; {self.engine} engine)", *notes])

    def _preview(self) -> pd.DataFrame:
        return self._for_reading(self._columns(1))

    def _columns(self, n_pushes: int) -> dict[str, Any]:
        outcomes = {name: one_type(values) for name, values in self._outcomes.items()}
        pushes = self._leading(self.pushes, "push", n_pushes)
        return {"row": self.rows, **outcomes, "loss": self.losses, **pushes}
