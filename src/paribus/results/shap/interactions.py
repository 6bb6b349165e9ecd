"""SHAP interaction values: each prediction split among features and pairs of features."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from paribus.data.arguments.checks import whole_number
from paribus.plots.data.maps import Matrix
from paribus.results.base import Axes, ColourMap, OptionalAxes, Output
from paribus.results.shap.base import Attribution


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
        """One line per cell: `row`, `feature`, `other`, `output`, `value` and any `row_label`."""
        keys, values = self._key_columns("feature", "other"), {"value": self.values.ravel()}
        return pd.DataFrame(keys | values | self._label_column())

    def plot(
        self,
        ax: OptionalAxes = None,
        *,
        output: Output = None,
        top: int = 12,
        cmap: ColourMap = None,
    ) -> Axes:
        """Draw a heat map of the mean absolute values, with main effects on a grey diagonal.

        It shows the `top` features that interact most, for the first output by default.
        """
        from paribus.plots.core.matrix import draw_matrix

        return draw_matrix(ax, self._matrix(self._output(output), whole_number("top", top)), cmap)

    def _matrix(self, output: int, top: int) -> Matrix:
        count = self._n_ranked
        sizes = self._sizes()[:count, :count, output]
        pairs = sizes - np.diag(sizes.diagonal())
        shown = np.lexsort((-sizes.diagonal(), -pairs.max(axis=1)))[:top]
        cut = [f"{len(shown)} of {count:,} features."] * (top < count)
        return Matrix(
            [self.features[j] for j in shown],
            [self._feature_labels[j] for j in shown],
            sizes[np.ix_(shown, shown)],
            pairs.max() or sizes.max() or 1.0,
            self._title(),
            f"mean absolute value ({self._quantity(output)})",
            [*cut, "Grey diagonal: each feature on its own."],
            shows_diagonal=True,
        )

    def _title(self) -> str:
        return "SHAP interaction values"

    def _preview(self) -> pd.DataFrame:
        sizes = self._sizes()[: self._n_ranked, : self._n_ranked].sum(axis=2)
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
