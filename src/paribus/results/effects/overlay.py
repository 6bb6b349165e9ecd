"""The result of `overlay`."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from paribus.data.types import Floats
from paribus.plots.data.axis import title_of
from paribus.plots.data.colours import GREY
from paribus.plots.data.curves import CurveChart, Series
from paribus.results.base import Axes, Colour, OptionalAxes, Output
from paribus.results.effects.binned_means import BinnedMeans
from paribus.results.effects.effect import Effect, draw
from paribus.results.tables import Piece, objects

_LOOKS: dict[str, dict[str, Any]] = {
    "observed": {"colour": GREY, "line": "none"},
    "M-plot": {"colour": 2},
    "PDP": {"colour": 0},
    "ALE + mean": {"colour": 1, "line": "dashed"},
}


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

    def plot(self, ax: OptionalAxes = None, *, output: Output = None, color: Colour = None) -> Axes:
        """Draw all curves of the class or target `output` over the histogram."""
        return draw(ax, self._chart(self._output(output)), color)

    def _chart(self, output: int) -> CurveChart:
        axis = self._axis()
        series = [
            Series.on(
                axis,
                values[:, output],
                positions=axis.place_values(part.grid[0]),
                missing=None if missing is None else missing[output],
                label=name,
                **_LOOKS[name],
            )
            for name, part, values, missing in self._curves()
        ]
        for observed in self.m_plot._observed_series(output, axis):  # it alone has its errors
            series[0] = replace(observed, **_LOOKS["observed"])
        title, quantity = title_of("Effects compared", axis), f"mean {self._quantity(output)}"
        return CurveChart(axis, series, title, quantity, self.notes)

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
            Piece({"curve": objects([name]), **axes}, numbers)
            for name, part, values, missing in self._curves()
            for axes, numbers, _ in part._on_grid({"value": values}, {"value": missing})
        ]

    def _title(self) -> str:
        return f"Effects of {self._subject()} compared"
