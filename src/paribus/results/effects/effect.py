"""The effect of one feature or of a pair: what PDP, ICE, ALE and the M-plot have in common."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from paribus.data.histogram import Histogram
from paribus.data.types import Array, Floats, Ints, Name
from paribus.plots.data.axis import FeatureAxis
from paribus.plots.data.curves import CurveChart, Series
from paribus.plots.data.maps import CellMap
from paribus.results.base import Axes, Colour, ColourMap, OptionalAxes, Output, Result
from paribus.results.tables import Piece, objects, stack

POINT_COLUMNS = ("point", "point_2")
APPROXIMATE_GRID = ", on a grid of approximate quantiles"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Effect(Result):
    """How the prediction varies with one feature, or with a pair.

    Attributes
    ----------
    features : tuple
        The names of the features.
    grid : tuple of arrays
        For each feature, its points, its ALE edges, or its levels in order.
    values : array of shape grid_shape + (k,)
        The effect at each point, for each of the k outputs.
    std_error : array
        The standard error due to the sampling of rows. It leaves out refitting the model.
    counts : array of int
        The rows of positive weight at each point, or in each bin or cell.
    missing : array of shape (k,), or None
        The effect of a missing value, where the feature has any.
    individual : array of shape (rows, grid, k), or None
        For ICE, each row's own curve.
    exact_grid : bool
        False where the grid comes from approximate quantiles, as on a large Dask table. The
        values at its points are exact all the same.
    notes : tuple of str
        What to know before trusting it. The plot and the printed form show them.
    """

    features: tuple[Name, ...]
    grid: tuple[Array, ...]
    values: Floats
    std_error: Floats
    counts: Ints
    missing: Floats | None = None
    individual: Floats | None = None
    exact_grid: bool = True
    notes: tuple[str, ...] = ()

    _histograms: tuple[Histogram, ...]
    _missing_error: Floats | None = None

    @abstractmethod
    def plot(self, ax: OptionalAxes = None, *, output: Output = None, color: Colour = None) -> Axes:
        """Draw the effect over the data, for the class or target `output`; return the axes."""

    def to_frame(self) -> pd.DataFrame:
        """A tidy table: a column for each feature, then `output`, `value` and what goes with it.

        The effect of a missing value comes last, in rows where the feature's column is empty.
        From 100,000 rows on, columns of text are categorical.
        """
        return self._with_names(stack(self._pieces()))

    def _with_names(self, table: pd.DataFrame) -> pd.DataFrame:
        taken = set(table.columns) - set(POINT_COLUMNS)
        names = [f"{name} (feature)" if name in taken else name for name in self.features]
        renamed = dict(zip(POINT_COLUMNS, names, strict=False))
        labels = [renamed.get(label, label) for label in table.columns]
        table.columns = pd.Index(labels, tupleize_cols=False)  # pandas 2 would copy in `set_axis`
        return table

    def _columns(self) -> dict[str, Array]:
        """The table's columns of numbers. Each broadcasts to the shape of `values`."""
        return {"value": self.values, "std_error": self.std_error, "count": self.counts[..., None]}

    def _missing_columns(self) -> dict[str, Any]:
        """The same for the missing value. Each broadcasts to the shape of `missing`."""
        error = np.nan if self._missing_error is None else self._missing_error
        count = self._histograms[0].missing_count
        return {"value": self.missing, "std_error": error, "count": count}

    def _pieces(self) -> list[Piece]:
        """The rows of `to_frame()`, with `POINT_COLUMNS` in place of the features' names."""
        return self._on_grid(self._columns(), self._missing_columns())

    def _on_grid(self, columns: dict[str, Any], of_missing: dict[str, Any]) -> list[Piece]:
        first, *others = zip(POINT_COLUMNS, self.grid, strict=False)
        rest = dict(others) | {"output": objects(self.outputs)}
        present = Piece(dict([first]) | rest, columns)
        return [present] if self.missing is None else [present, Piece(rest, of_missing)]

    def _heading(self) -> str:
        heading = super()._heading() + ("" if self.exact_grid else APPROXIMATE_GRID)
        return "\n".join([heading, *self.notes])

    @property
    def _is_grouped(self) -> bool:
        """Whether the second axis holds groups of rows, whatever the kind of its feature."""
        return False

    def _subject(self) -> str:
        """The features, for a title."""
        return " × ".join(str(name) for name in self.features)

    def _span(self, output: int | None = None) -> tuple[float, float]:
        """The lowest and highest value, of one output or of all."""
        values = self.values if output is None else self.values[..., output]
        values = values[np.isfinite(values)]
        return (float(values.min()), float(values.max())) if values.size else (np.nan, np.nan)

    def _axis(self, position: int = 0) -> FeatureAxis:
        return FeatureAxis.of(self._histograms[position], self.grid[position])

    def _series(self, *index: int, name: Any = "", axis: FeatureAxis | None = None) -> Series:
        """The curve at `index` of the axes after the first, on its own axis or another effect's."""
        curve: Any = (slice(None), *index)
        axis = axis or self._axis()
        return Series.on(
            axis,
            self.values[curve],
            self.std_error[curve],
            axis.place_values(self.grid[0]),
            missing=None if self.missing is None else self.missing[index],
            missing_error=np.nan if self._missing_error is None else self._missing_error[index],
            label=name,
        )


def draw(
    ax: OptionalAxes, chart: CurveChart | CellMap, color: Colour, cmap: ColourMap = None
) -> Axes:
    from paribus.plots.effects.curves import draw_curves
    from paribus.plots.effects.maps import draw_map

    if isinstance(chart, CellMap):
        return draw_map(ax, chart, cmap)
    return draw_curves(ax, chart, color, cmap)
