"""The result of `m_plot`."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from paribus.data.types import Array, Floats
from paribus.results.base import Output
from paribus.results.effect import Effect

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from paribus.plots.core.curves import Series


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

    def plot(self, ax: "Axes | None" = None, *, output: Output = None) -> "Axes":
        """Draw the mean prediction and the observed mean of the class or target `output`."""
        from paribus.plots.effects.means import plot_effect, title_of

        position = self._output(output)
        series = [self._series(position, name="predicted"), *self._observed_series(position)]
        axis, quantity = self._axis(), f"mean {self._quantity(position)}"
        return plot_effect(ax, axis, series, title_of("M-plot", axis), quantity)

    def _observed_series(self, output: int) -> list["Series"]:
        from paribus.plots.core.curves import Series

        if self.observed is None or self.observed_std_error is None:
            return []
        series = Series(
            self.observed[:, output], self.observed_std_error[:, output], label="observed"
        )
        if self._missing_observed is None:
            return [series]
        mean, error = self._missing_observed
        return [replace(series, missing=mean[output], missing_error=error[output])]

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
