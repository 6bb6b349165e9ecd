"""The result of `unusual_rows`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from paribus.data.arguments.checks import whole_number
from paribus.data.types import Floats
from paribus.plots.data.ranking import Ranking
from paribus.plots.data.text import labels
from paribus.results.base import Axes, Colour, OptionalAxes
from paribus.results.rows.ranked import RankedRows


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class UnusualRows(RankedRows):
    """Rows ranked by how unusual their SHAP values are.

    Attributes
    ----------
    rows : ndarray of shape (n,)
        Positions in X, most unusual first.
    scores : ndarray of shape (n,)
        The distance to the most similar rows, in standard deviations. Compare it with the median.
    features : tuple
        The features and groups, in column order.
    shares : ndarray of shape (n, features)
        Each feature's share of the squared score.
    shap : ShapValues
        The SHAP values of `rows`: `result.shap.waterfall(0)` draws the most unusual.
    """

    scores: Floats
    shares: Floats
    _total: int

    def to_frame(self) -> pd.DataFrame:
        """One line per row: `row`, `score` and the three features that make it most unusual.

        Each has the columns `feature_1`, `value_1` and `share_1`, and so on. `value_1` is a number;
        if X has levels or times, they are text in `label_1`. `row_label` comes last if X had an
        index of its own.
        """
        return pd.DataFrame(self._columns(len(self.rows), 3))

    def plot(
        self,
        ax: OptionalAxes = None,
        *,
        row: int | None = None,
        top: int = 10,
        color: Colour = None,
    ) -> Axes:
        """Draw the `top` scores with the features behind them, in `ax` or in new axes.

        With `row`, a position in X that is among `rows`, it draws that row's shares instead.
        """
        from paribus.plots.core.ranking import draw_ranking

        if row is None:
            return draw_ranking(ax, self._ranking(whole_number("top", top)), color)
        chart = self._row_ranking(row, 100 * self.shares, "What is unusual", "share (%)")
        return draw_ranking(ax, chart, color)

    def _ranking(self, top: int) -> Ranking:
        short, names = labels(self.features, 20), []
        for rank, shares in enumerate(self.shares[:top, : self.shap._n_ranked]):
            main = [short[j] for j in np.argsort(-shares)[:2] if shares[j] > shares.max() / 3]
            names.append(self.shap._rows.name(rank) + f": {', '.join(main)}" * bool(main))
        return Ranking.of(
            names,
            self.scores[:top],
            title=self._title(),
            quantity="distance to the most similar rows (standard deviations)",
            notes=self._notes(),
            top=top,
            letters=np.inf,
        )

    def _columns(self, n_rows: int, n_features: int) -> dict[str, Any]:
        shares = self._leading(self.shares[:n_rows], "share", n_features)
        return {"row": self.rows[:n_rows], "score": self.scores[:n_rows], **shares}

    def _notes(self) -> list[str]:
        part = [f"Only {self.n_rows:,} of {self._total:,} rows were ranked; see rows=."]
        median = f"The median row scores {np.median(self.scores):.3g}."
        return [median, *part * (self.n_rows < self._total), *self._estimated()]

    def _title(self) -> str:
        return "Unusual rows"

    def _heading(self) -> str:
        return "\n".join([super()._heading(), *self._notes()])

    def _preview(self) -> pd.DataFrame:
        return self._for_reading(self._columns(10, 2))
