"""The result of `overlay`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from paribus.data.types import Floats
from paribus.results.base import Output
from paribus.results.binned_means import BinnedMeans
from paribus.results.effect import Effect
from paribus.results.tables import Piece, objects

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Overlay(Effect):
    """Several effects of one feature. Its own `grid` and `values` are those of the PDP.

    Attributes
    ----------
    m_plot, pdp, ale : Effect
        The parts. `ale` is centred on zero; `plot` and `to_frame` raise it until its mean over
        the rows is their mean prediction.
    """

    m_plot: BinnedMeans
    pdp: Effect
    ale: Effect

    def to_frame(self) -> pd.DataFrame:
        """What the chart shows, as a tidy table: `curve`, the feature, `output` and `value`."""
        return super().to_frame()

    def plot(self, ax: "Axes | None" = None, *, output: Output = None) -> "Axes":
        """Draw all curves of the class or target `output` over the histogram."""
        from paribus.plots.core.curves import Series
        from paribus.plots.effects.overlay import plot_overlay

        k, column = self._output(output), self._histograms[0].column
        curves = [
            (
                column.to_numbers(part.grid[0]),
                Series(values[:, k], missing=None if missing is None else missing[k], label=name),
            )
            for name, part, values, missing in self._curves()
        ]
        for observed in self.m_plot._observed_series(k):  # it alone is drawn with its errors
            curves[0] = curves[0][0], observed
        return plot_overlay(ax, self._axis(), curves, f"mean {self._quantity(k)}")

    def _curves(self) -> list[tuple[str, Effect, Floats, Floats | None]]:
        """Each curve's name, the part whose grid it has, its values and its missing value."""
        means, lift = self.m_plot, self._lift()
        lifted_missing = None if self.ale.missing is None else self.ale.missing + lift
        curves: list[tuple[str, Effect, Floats, Floats | None]] = [
            ("M-plot", means, means.values, means.missing),
            ("PDP", self.pdp, self.pdp.values, self.pdp.missing),
            ("ALE + mean", self.ale, self.ale.values + lift, lifted_missing),
        ]
        if means.observed is not None:
            missing = None if means._missing_observed is None else means._missing_observed[0]
            curves.insert(0, ("observed", means, means.observed, missing))
        return curves

    def _lift(self) -> Floats:
        """`(k,)`. ALE's centring puts each row mid-bin; this takes it where it really is."""
        column, means = self._histograms[0].column, self.m_plot
        edges, places = (column.to_numbers(part.grid[0]) for part in (self.ale, means))
        if not len(edges) or not means._weights.any():
            return np.zeros(len(self.outputs))
        order = np.argsort(edges)
        at_rows = [np.interp(places, edges[order], each) for each in self.ale.values[order].T]
        differences = np.nan_to_num(means.values - np.column_stack(at_rows))
        return np.asarray(np.average(differences, axis=0, weights=means._weights))

    def _pieces(self) -> list[Piece]:
        return [
            Piece({"curve": objects([name]), **labels}, numbers)
            for name, part, values, missing in self._curves()
            for labels, numbers in part._on_grid({"value": values}, {"value": missing})
        ]

    def _title(self) -> str:
        return f"Effects of {self._subject()} compared"
