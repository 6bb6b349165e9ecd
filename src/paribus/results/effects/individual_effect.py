"""The result of `ice`."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from paribus.data.arguments.checks import flag, position_of, whole_number
from paribus.data.table.column import Column
from paribus.data.types import Floats, Ints, Name
from paribus.plots.data.axis import FeatureAxis, title_of
from paribus.plots.data.colouring import MAX_LEVELS, Colouring
from paribus.plots.data.curves import CurveChart, Lines
from paribus.plots.data.text import labels
from paribus.results.base import Axes, Colour, ColourMap, OptionalAxes, Output
from paribus.results.effects.effect import Effect, draw
from paribus.results.effects.extrapolation import Shares, shading_for
from paribus.results.labels import NO_LABELS, RowLabels
from paribus.results.tables import Piece, objects, stack


@dataclass(frozen=True, eq=False)
class DrawnRows:
    """The rows that plots may draw. All effects of one call share them, also when pickled."""

    index: Ints
    """Into `individual`."""
    numbers: Floats
    columns: tuple[Column, ...]

    def feature(self, feature: Any, count: int) -> tuple[Column, Floats]:
        j = position_of(feature, [column.name for column in self.columns])
        return self.columns[j], self.numbers[:count, j]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class IndividualEffect(Effect):
    """An `Effect` with a curve for each row in `individual`, and their weighted mean in `values`.

    Attributes
    ----------
    rows : array of int
        The position in X of each curve's row.
    centered, derivative : bool
        Whether the curves start from zero, and whether they are slopes.
    """

    individual: Floats
    rows: Ints
    centered: bool
    derivative: bool

    _drawn: DrawnRows
    _labels: RowLabels = NO_LABELS
    _own_predictions: Floats | None = None
    """`(rows, k)`: for rows that are not in X, each curve's height at its row's own value."""

    @property
    def row_labels(self) -> pd.Index | None:
        """The index of the rows, if they came from pandas."""
        return self._labels.index

    def to_frame(self) -> pd.DataFrame:
        """A tidy table of every curve: `row`, the feature, `output` and `value`.

        `row_label` follows if the table had an index of its own. From 100,000 rows on, columns
        of text are categorical.
        """
        return super().to_frame()

    def plot(
        self,
        ax: OptionalAxes = None,
        *,
        output: Output = None,
        lines: int = 100,
        mean: bool | None = None,
        own_values: bool = True,
        color_by: Name = None,
        extrapolation: Shares | None = None,
        color: Colour = None,
        cmap: ColourMap = None,
    ) -> Axes:
        """Draw a faint line for each of a sample of rows, under their mean.

        Parameters
        ----------
        ax : axes, optional
        output : name or position, optional
            The class or target; the first by default.
        lines : int
            How many rows to draw: a seeded sample of at most 1,000 (100 of a very wide table).
        mean : bool, optional
            Draw the mean of all rows, with its 95% interval. By default it is left out only for a
            few rows of another table, which each get a colour.
        own_values : bool
            Mark each row's own value of the feature on its line.
        color_by : feature, optional
            Colour each line by its row's value of this feature.
        extrapolation : result of `Explainer.extrapolation`, optional
            Shade the chart where it rests on rows outside the data.
        color : colour or list of colours, optional
            Of the lines and then the mean, or of the levels of `color_by`.
        cmap : colour map or its name, optional
            For a numeric `color_by`.
        """
        mean = None if mean is None else flag("mean", mean)
        options = whole_number("lines", lines), mean, own_values, color_by, extrapolation
        return draw(ax, self._chart(self._output(output), *options), color, cmap)

    def _chart(
        self,
        output: int,
        lines: int = 100,
        mean: bool | None = None,
        own_values: bool = True,
        color_by: Name = None,
        extrapolation: Shares | None = None,
    ) -> CurveChart:
        axis, index = self._axis(), self._drawn.index[:lines]
        are_named = self._own_predictions is not None and self.n_rows <= MAX_LEVELS
        colouring = self._names(index) if are_named else None
        if color_by is not None:
            colouring = Colouring.of(*self._drawn.feature(color_by, lines))
        drawn = Lines(
            self.individual[index, :, output][:, axis.shown], self.n_rows, colouring=colouring
        )
        if own_values and drawn.values.size:
            axis, drawn = self._with_own_values(axis, drawn, output)
        series = [self._series(output)] if mean or (mean is None and not are_named) else []
        return CurveChart(
            axis,
            series,
            title_of(self._method(), axis),
            self._label(output),
            self.notes,
            lines=drawn,
            shading=shading_for(self, extrapolation),
            shows_missing=any(each.missing is not None for each in series),
        )

    def _with_own_values(
        self, axis: FeatureAxis, lines: Lines, output: int
    ) -> tuple[FeatureAxis, Lines]:
        """Rows of X are marked on their lines; others at their predictions, wherever that is."""
        numbers = self._drawn.feature(self.features[0], len(lines.values))[1]
        at = axis.place(numbers)
        if self._own_predictions is None:
            marks = zip(at, lines.values, strict=True)
            heights = np.array([np.interp(x, axis.positions, y, np.nan, np.nan) for x, y in marks])
            return axis, replace(lines, own_positions=at, own_values=heights)
        heights = self._own_predictions[self._drawn.index[: len(at)], output]
        missing = np.where(np.isnan(numbers), heights, np.nan)
        axis = replace(axis, in_view=tuple(at[np.isfinite(at)]))
        return axis, replace(lines, own_positions=at, own_values=heights, own_missing=missing)

    def _names(self, index: Ints) -> Colouring:
        rows = np.sort(index)
        names = labels(self._labels.name(row, self.rows[row]) for row in rows)
        codes = np.searchsorted(rows, index)
        return Colouring("", np.zeros(len(rows), bool), codes=codes, levels=tuple(names))

    def _label(self, output: int) -> str:
        quantity = self._quantity(output)
        if self.derivative:
            return f"slope of {quantity}" + " per day" * self._histograms[0].column.is_time
        return f"change in {quantity}" if self.centered else quantity

    def _pieces(self) -> list[Piece]:
        axes = {"row": self.rows, "point": self.grid[0], "output": objects(self.outputs)}
        return [Piece(axes, {"value": self.individual}, self._labels.column().get("row_label"))]

    def _preview(self) -> pd.DataFrame:
        return self._with_names(stack(super()._pieces()).rename(columns={"value": "mean"}))

    def _method(self) -> str:
        return "Derivative ICE" if self.derivative else "Centred ICE" if self.centered else "ICE"

    def _title(self) -> str:
        return f"{self._method()} of {self._subject()}"
