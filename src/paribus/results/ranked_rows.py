"""What results that rank rows, and name the features behind each, have in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from paribus.data.arguments import is_whole, preview
from paribus.data.types import Floats, Ints, Name
from paribus.results.base import Result
from paribus.results.shap_values import ShapValues
from paribus.results.tables import objects, one_type

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class RankedRows(Result):
    """Rows in order of interest, with their SHAP values in the same order."""

    rows: Ints
    features: tuple[Name, ...]
    shap: ShapValues

    def _leading(self, amounts: Floats, label: str, count: int = 3) -> dict[str, Any]:
        """Columns naming the features with the largest positive `amounts`, for the first rows."""
        rows = np.arange(len(amounts))
        names, cells = objects(self.features), self.shap._rows.take(rows).typed()
        columns = {}
        for place, j in enumerate(np.argsort(-amounts, axis=1, kind="stable").T[:count], 1):
            counts = amounts[rows, j] > 0
            columns[f"feature_{place}"] = one_type(np.where(counts, names[j], np.array(None)))
            for kind, values in (*cells.items(), (label, amounts)):
                column = f"{kind.removeprefix('feature_')}_{place}"
                columns[column] = pd.Series(values[rows, j]).where(counts)
        return columns

    @staticmethod
    def _for_reading(columns: dict[str, Any]) -> pd.DataFrame:
        """The first lines, with each feature's number or label in one column."""
        frame = pd.DataFrame(columns).head(10)
        for name in frame.filter(regex="^label_"):
            value, labels = name.replace("label", "value"), frame.pop(name)
            frame[value] = frame[value].astype(object).where(labels.isna(), labels)
        return frame

    def _plot_row(
        self, ax: "Axes | None", row: Any, amounts: Floats, title: str, xlabel: str
    ) -> "Axes":
        """Bars of one row's `amounts`, labelled with its own values."""
        from paribus.plots.core import style
        from paribus.plots.core.ranking import ranked_bars

        if not is_whole(row) or row not in self.rows:
            raise ValueError(
                f"row must be one of this result's rows, {preview(self.rows.tolist())}, "
                f"not {row!r:.60}."
            )
        rank = int(np.argmax(self.rows == row))
        shown = np.argsort(-np.abs(amounts[rank]), kind="stable")[:12]
        labels = []
        for j in shown:
            cell, *others = self.shap._rows.members(rank, j)
            labels.append(style.label(self.features[j]) + f" = {style.label(cell)}" * (not others))
        notes = [f"The largest {len(shown)} of {len(self.features):,}."]
        return ranked_bars(
            ax,
            labels,
            amounts[rank, shown],
            title=f"{title}: row {row:,}",
            xlabel=xlabel,
            notes=[*notes * (len(shown) < len(self.features)), *self._estimated()],
            max_letters=60,
        )

    def _estimated(self) -> Sequence[str]:
        return [] if self.shap.exact else ["SHAP values are estimated by sampling."]
