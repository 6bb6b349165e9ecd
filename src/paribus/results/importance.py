"""How much each feature, or group of features, matters to a model."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from paribus.data.arguments.checks import position_of, whole_number
from paribus.data.types import Floats, Name
from paribus.plots.data.ranking import Ranking
from paribus.results.base import Axes, Colour, OptionalAxes, Result
from paribus.results.tables import name_column


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Importance(Result):
    """One number per feature or group; larger is more important. `result["age"]` looks one up.

    Attributes
    ----------
    features : tuple
        The features and groups, in column order.
    values : ndarray of shape (p,)
        The importances.
    std_error : ndarray of shape (p,)
        Their standard errors; NaN where the data cannot give one.
    p_values : ndarray of shape (p,), or None
        For permutation importance, from a one-sided test of whether shuffling raises the rows' own
        losses. NaN where the loss has no value per row; None for SHAP importance.
    repeats : ndarray of shape (p, n_repeats)
        The value from each shuffle; their mean is `values`.
    baseline : float
        For permutation importance, the loss on the unchanged rows.
    measure : str
        What the values are, such as "increase in mean squared error".
    members : tuple of tuples
        The columns behind each entry of `features`.
    notes : tuple of str
        What to know before trusting the ranking. The plot and the printed form show them.
    """

    features: tuple[Name, ...]
    values: Floats
    std_error: Floats
    repeats: Floats
    baseline: float
    measure: str
    members: tuple[tuple[Name, ...], ...] = ()
    notes: tuple[str, ...] = ()
    p_values: Floats | None = None
    _name: str = "Permutation importance"
    _errors_cover: str = "the sampling of rows"
    _origin: float = 0.0
    """The value of a feature that does not matter."""

    def __post_init__(self) -> None:
        vars(self)["members"] = self.members or tuple((name,) for name in self.features)
        super().__post_init__()

    def __getitem__(self, feature: Any) -> float:
        return float(self.values[position_of(feature, self.features)])

    def __iter__(self) -> Iterator[Name]:
        return iter(self.features)

    def __len__(self) -> int:
        return len(self.features)

    def __contains__(self, feature: Any) -> bool:
        return feature in self.features

    def to_frame(self) -> pd.DataFrame:
        """One row per feature, most important first.

        The columns are `feature`, `importance`, `std_error` and, where there is a test, `p_value`.
        """
        order = np.argsort(-self.values, kind="stable")
        columns = {
            "feature": name_column(self.features),
            "importance": self.values,
            "std_error": self.std_error,
            "p_value": self.p_values,
        }
        return pd.DataFrame(
            {name: each[order] for name, each in columns.items() if each is not None}
        )

    def plot(self, ax: OptionalAxes = None, *, top: int = 20, color: Colour = None) -> Axes:
        """Draw the `top` features as bars with 95% intervals, in `ax` or in new axes."""
        from paribus.plots.core.ranking import draw_ranking

        return draw_ranking(ax, self._ranking(whole_number("top", top)), color)

    def _ranking(self, top: int) -> Ranking:
        has_errors = (self.std_error > 0).any()
        lines = [f"Lines: 95% intervals for {self._errors_cover}."] if has_errors else []
        return Ranking.of(
            self.features,
            self.values,
            self.std_error,
            title=self._title(),
            quantity=self.measure,
            notes=[*lines, *self.notes],
            origin=self._origin,
            top=top,
        )

    def _title(self) -> str:
        return self._name

    def _heading(self) -> str:
        rows = f"{self.n_rows:,} row{'s' * (self.n_rows != 1)}"
        heading = f"{self._name} ({self.measure}; {rows}; {self.engine} engine)"
        return "\n".join([heading, *self.notes])
