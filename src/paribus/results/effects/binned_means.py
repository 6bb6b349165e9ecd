"""The result of `m_plot`."""

from dataclasses import dataclass, replace
from typing import Any

from paribus.data.types import Array, Floats
from paribus.plots.data.axis import FeatureAxis, title_of
from paribus.plots.data.curves import CurveChart, Series
from paribus.results.base import Axes, Colour, OptionalAxes, Output
from paribus.results.effects.effect import Effect, draw


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class BinnedMeans(Effect):
    """An `Effect` whose `values`, `(bins, k)`, are the mean prediction of the rows in each bin.

    `grid` holds each bin's mean of the feature, or its one value or level.

    Attributes
    ----------
    edges : array or None
        Bin i runs from `edges[i]`, exclusive but for the first, to `edges[i + 1]`. None where
        each bin is one value or level.
    observed, observed_std_error : array of shape (bins, k), or None
        The mean of y, or the share of each class. None without a y in the units of `values`.
    """

    edges: Array | None
    observed: Floats | None
    observed_std_error: Floats | None

    _missing_observed: tuple[Floats, Floats] | None
    """The mean and its standard error."""
    _weights: Floats

    def plot(self, ax: OptionalAxes = None, *, output: Output = None, color: Colour = None) -> Axes:
        """Draw the mean prediction and the observed mean of the class or target `output`."""
        return draw(ax, self._chart(self._output(output)), color)

    def _chart(self, output: int) -> CurveChart:
        axis, quantity = self._axis(), f"mean {self._quantity(output)}"
        observed = self._observed_series(output, axis)
        series = [self._series(output, name="predicted" * bool(observed)), *observed]
        return CurveChart(axis, series, title_of("M-plot", axis), quantity, self.notes)

    def _observed_series(self, output: int, axis: FeatureAxis) -> list[Series]:
        if self.observed is None or self.observed_std_error is None:
            return []
        missing, error = self._missing_observed or (None, None)
        numbers = {"values": self.observed, "std_error": self.observed_std_error}
        observed = replace(self, **numbers, missing=missing, _missing_error=error)  # type: ignore[arg-type]
        return [observed._series(output, name="observed", axis=axis)]

    def _columns(self) -> dict[str, Array]:
        if self.observed is None or self.observed_std_error is None:
            return super()._columns()
        observed = {"observed": self.observed, "observed_std_error": self.observed_std_error}
        return super()._columns() | observed

    def _missing_columns(self) -> dict[str, Any]:
        names = "observed", "observed_std_error"
        return super()._missing_columns() | dict(
            zip(names, self._missing_observed or (), strict=False)
        )

    def _title(self) -> str:
        return f"M-plot of {self._subject()}"
