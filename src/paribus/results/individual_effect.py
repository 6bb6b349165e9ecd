"""The result of `ice`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from paribus.data.arguments import position_of, whole_number
from paribus.data.column import Column
from paribus.data.types import Floats, Ints, Name
from paribus.results.base import Output
from paribus.results.effect import Effect
from paribus.results.extrapolation import Shares, shading_for
from paribus.results.tables import Piece, objects, stack

if TYPE_CHECKING:
    from matplotlib.axes import Axes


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

    def to_frame(self) -> pd.DataFrame:
        """A tidy table of every curve: `row`, the feature, `output` and `value`."""
        return super().to_frame()

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        output: Output = None,
        lines: int = 100,
        mean: bool = True,
        own_values: bool = True,
        color_by: Name = None,
        extrapolation: Shares | None = None,
    ) -> "Axes":
        """Draw a faint line for each of a sample of rows, under their mean.

        Parameters
        ----------
        ax : axes, optional
        output : name or position, optional
            The class or target; the first by default.
        lines : int
            How many rows to draw: a seeded sample of at most 1,000 (100 of a very wide table).
        mean : bool
            Draw the mean of all rows, with its 95% interval.
        own_values : bool
            Mark each row's own value of the feature on its line.
        color_by : feature, optional
            Colour each line by its row's value of this feature.
        extrapolation : result of `Explainer.extrapolation`, optional
            Shade the chart where it rests on rows outside the data.
        """
        from paribus.plots.effects.ice import Lines, plot_ice

        position, count = self._output(output), whole_number("lines", lines)
        drawn = Lines(
            self.individual[self._drawn.index[:count], :, position],
            self.n_rows,
            self._drawn.feature(self.features[0], count)[1] if own_values else None,
            None if color_by is None else self._drawn.feature(color_by, count),
        )
        series = self._series(position) if mean else None
        shading = shading_for(self, extrapolation)
        return plot_ice(
            ax, self._axis(), drawn, series, self._method(), self._label(position), shading
        )

    def _label(self, output: int) -> str:
        quantity = self._quantity(output)
        if self.derivative:
            return f"slope of {quantity}" + " per day" * self._histograms[0].column.is_time
        return f"change in {quantity}" if self.centered else quantity

    def _pieces(self) -> list[Piece]:
        labels = {"row": self.rows, "point": self.grid[0], "output": objects(self.outputs)}
        return [Piece(labels, {"value": self.individual})]

    def _preview(self) -> pd.DataFrame:
        return self._with_names(stack(super()._pieces()).rename(columns={"value": "mean"}))

    def _method(self) -> str:
        return "Derivative ICE" if self.derivative else "Centred ICE" if self.centered else "ICE"

    def _title(self) -> str:
        return f"{self._method()} of {self._subject()}"
