"""SHAP interaction values: each prediction split among features and pairs of features."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from paribus.data.arguments import whole_number
from paribus.results.base import Output, also_named
from paribus.results.shap_base import Attribution

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ShapInteractions(Attribution):
    """One symmetric matrix per row and output. It slices like `ShapValues`.

    Attributes
    ----------
    features : tuple
        The features, in column order.
    values : ndarray of shape (rows, features, features, outputs)
        A pair's interaction is split evenly between its two cells. The diagonal holds the rest,
        so that `values.sum(axis=2)` is the SHAP values.
    base_values : ndarray of shape (outputs,)
        The mean prediction over the background.
    predictions : ndarray of shape (rows, outputs)
        The model's predictions for the explained rows.
    exact : bool
        Always True.
    method : str
        How the values were computed, in words.
    """

    def to_frame(self) -> pd.DataFrame:
        """One line per cell: `row`, `feature`, `other`, `output` and `value`."""
        return pd.DataFrame(self._key_columns("feature", "other") | {"value": self.values.ravel()})

    @also_named(max_features="top")
    def plot(self, ax: "Axes | None" = None, *, output: Output = None, top: int = 12) -> "Axes":
        """Draw a heat map of the mean absolute values, with main effects on a grey diagonal.

        Parameters
        ----------
        ax : matplotlib axes, optional
            Where to draw; new axes by default.
        output : name or position, optional
            The class or target; the first by default.
        top : int
            How many features to show: those with the strongest interactions.
        """
        from paribus.plots.core.matrix import draw_matrix

        k = self._output(output)
        sizes = self._sizes()[:, :, k]
        main = sizes.diagonal()
        order = np.lexsort((-main, -(sizes - np.diag(main)).max(axis=1)))
        shown = order[: whole_number("top", top)]
        note = "Grey diagonal: each feature on its own."
        if len(shown) < len(order):
            note = f"{len(shown)} of {len(order):,} features. {note}"
        label = f"mean absolute value ({self._quantity(k)})"
        names = [self.features[j] for j in shown]
        return draw_matrix(ax, names, sizes[np.ix_(shown, shown)], self._title(), label, note)

    def _title(self) -> str:
        return "SHAP interaction values"

    def _preview(self) -> pd.DataFrame:
        sizes = self._sizes().sum(axis=2)
        first, second = np.triu_indices(len(sizes), 1 if len(sizes) > 1 else 0)
        strongest = np.argsort(-sizes[first, second], kind="stable")[:10]
        names = np.fromiter(self.features, dtype=object)
        return pd.DataFrame(
            {
                "feature": names[first[strongest]],
                "other": names[second[strongest]],
                "mean absolute value": sizes[first[strongest], second[strongest]],
            }
        )
