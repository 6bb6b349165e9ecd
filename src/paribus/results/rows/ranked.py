"""What results that rank rows, and name the features behind each, have in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from paribus.data.arguments.checks import is_whole, preview
from paribus.data.types import Floats, Ints, Name
from paribus.plots.data.ranking import Ranking
from paribus.results.base import Result
from paribus.results.shap.values import ShapValues
from paribus.results.tables import objects, one_type

_BARS = 12


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class RankedRows(Result):
    """Rows in order of interest, with their SHAP values in the same order."""

    rows: Ints
    features: tuple[Name, ...]
    shap: ShapValues

    @property
    def row_labels(self) -> pd.Index | None:
        """The index of `rows`, if they came from pandas."""
        return self.shap.row_labels

    def _leading(self, amounts: Floats, label: str, count: int = 3) -> dict[str, Any]:
        """Columns naming the features with the largest positive `amounts`, for the first rows."""
        rows, amounts = np.arange(len(amounts)), amounts[:, : self.shap._n_ranked]
        names, cells = objects(self.features), self.shap._rows.take(rows).typed()
        columns = {}
        for place, j in enumerate(np.argsort(-amounts, axis=1, kind="stable").T[:count], 1):
            counts = amounts[rows, j] > 0
            columns[f"feature_{place}"] = one_type(np.where(counts, names[j], np.array(None)))
            for kind, values in (*cells.items(), (label, amounts)):
                column = f"{kind.removeprefix('feature_')}_{place}"
                columns[column] = pd.Series(values[rows, j]).where(counts)
        return columns | self.shap._rows.labels.column(rows)

    @staticmethod
    def _for_reading(columns: dict[str, Any]) -> pd.DataFrame:
        """The first lines, with each feature's number or label in one column."""
        frame = pd.DataFrame(columns).head(10)
        for name in frame.filter(regex="^label_"):
            value, labels = name.replace("label", "value"), frame.pop(name)
            frame[value] = frame[value].astype(object).where(labels.isna(), labels)
        return frame

    def _row_ranking(self, row: Any, amounts: Floats, title: str, quantity: str) -> Ranking:
        """One row's `amounts`, labelled with its own values."""
        if not is_whole(row) or row not in self.rows:
            raise ValueError(
                f"row must be one of this result's rows, {preview(self.rows.tolist())}, "
                f"not {row!r:.60}."
            )
        rank = int(np.argmax(self.rows == row))
        own = amounts[rank, : self.shap._n_ranked]
        shown = np.argsort(-np.abs(own), kind="stable")[:_BARS]
        cut = [f"The largest {_BARS} of {len(own):,}."] * (len(own) > _BARS)
        return Ranking.of(
            self.shap._cell_labels(rank, shown),
            own[shown],
            title=f"{title}: {self.shap._rows.name(rank)}",
            quantity=quantity,
            notes=[*cut, *self._estimated()],
            letters=np.inf,
        )

    def _estimated(self) -> Sequence[str]:
        return [] if self.shap.exact else ["SHAP values are estimated by sampling."]
