"""The strength of association between all pairs of features."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from paribus.data.arguments.checks import position_of, whole_number
from paribus.data.histogram import heaviest
from paribus.data.types import Floats, Ints, Name
from paribus.plots.data.maps import Matrix
from paribus.plots.data.text import labels
from paribus.results.base import Axes, ColourMap, OptionalAxes, Result
from paribus.results.tables import objects, one_type


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Associations(Result):
    """How strongly each pair of features is associated. `result["a", "b"]` is one pair's value.

    Attributes
    ----------
    features : tuple
        The columns of X.
    values : ndarray of shape (p, p)
        Symmetric, from 0 (no linear association) to 1 (one feature fixes the other).
    """

    features: tuple[Name, ...]
    values: Floats

    def __getitem__(self, pair: tuple[Any, Any]) -> float:
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise TypeError(f'Expected two features, as in result["a", "b"], not {pair!r}.')
        first, second = (position_of(feature, self.features) for feature in pair)
        return float(self.values[first, second])

    def to_frame(self) -> pd.DataFrame:
        """One row per pair, strongest first: `feature_1`, `feature_2` and `association`."""
        return self._pairs(np.arange(len(self.features)))

    def plot(self, ax: OptionalAxes = None, *, top: int = 25, cmap: ColourMap = None) -> Axes:
        """Draw a heat map, with associated features next to each other.

        Parameters
        ----------
        ax : matplotlib axes, optional
            Where to draw; new axes by default.
        top : int
            With more features than this, those in the strongest pairs are shown.
        cmap : colour map or its name, optional
        """
        from paribus.plots.core.matrix import draw_matrix

        return draw_matrix(ax, self._matrix(whole_number("top", top, 2)), cmap)

    def _matrix(self, top: int) -> Matrix:
        shown, every = self._neighbours_together(self._most_associated(top)), labels(self.features)
        cut = f"; the {len(shown)} most associated of {len(every):,} features" * (top < len(every))
        return Matrix(
            [self.features[j] for j in shown],
            [every[j] for j in shown],
            self.values[np.ix_(shown, shown)],
            1.0,
            "Associations between features",
            "√ share of variance explained",
            [f"{self.n_rows:,} rows{cut}."],
        )

    def _neighbours_together(self, among: Ints) -> Ints:
        from scipy.cluster.hierarchy import leaves_list, linkage

        if len(among) < 3:
            return among
        distances = 1 - self.values[np.ix_(among, among)][np.triu_indices(len(among), 1)]
        return np.asarray(among[leaves_list(linkage(distances, "average", optimal_ordering=True))])

    def _most_associated(self, count: int) -> Ints:
        strongest = [np.delete(row, j).max(initial=0) for j, row in enumerate(self.values)]
        return heaviest(np.array(strongest), count)

    def _pairs(self, among: Ints) -> pd.DataFrame:
        first, second = (among[side] for side in np.triu_indices(len(among), 1))
        strengths = self.values[first, second]
        order = np.argsort(-strengths, kind="stable")
        names = one_type(objects(self.features))
        return pd.DataFrame(
            {
                "feature_1": names[first[order]],
                "feature_2": names[second[order]],
                "association": strengths[order],
            }
        )

    def _preview(self) -> pd.DataFrame:
        return self._pairs(self._most_associated(20)).head(10)

    def _title(self) -> str:
        return "Associations"

    def _heading(self) -> str:
        return f"Strongest associations ({len(self.features):,} features; {self.n_rows:,} rows)"
