"""Accumulated local effects of one feature or of a pair."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from paribus.data.arguments.checks import flag, one_of
from paribus.data.types import Array, Floats, Ints
from paribus.plots.data.axis import title_of
from paribus.plots.data.curves import CurveChart
from paribus.plots.data.maps import CellMap
from paribus.plots.data.pairs import PairBins
from paribus.results.base import Axes, Colour, ColourMap, OptionalAxes, Output
from paribus.results.effects.effect import Effect, draw


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class AccumulatedEffect(Effect):
    """An `Effect` that adds up local effects, and keeps them.

    `grid` holds bin edges, or levels in the order in which they were walked. `values` and
    `std_error` are at those points, and `counts` has the rows of each bin, level or cell.
    A *step* leads from one point to the next, so the `local_` arrays are one shorter than the grid
    along each feature. In `to_frame()`, each bin and step is on the row of its upper end.

    Attributes
    ----------
    total : bool
        Whether the level of the predictions, and any main effects, were added back.
    local_effects : array of shape step_shape + (k,)
        The mean change of the prediction across each step; for a pair, the second difference.
        A step without rows has borrowed its value.
    local_std_error : array of shape step_shape + (k,)
        The standard error of that mean; NaN with fewer than two rows.
    local_spread : array of shape step_shape + (k,)
        The standard deviation of the rows' own changes: large where other features interact.
    local_counts : array of shape step_shape
        The rows behind each step. A step between two levels has the rows of both.
    """

    total: bool
    local_effects: Floats
    local_std_error: Floats
    local_spread: Floats
    local_counts: Ints

    _rounding: Floats
    """`(k,)`: local effects this small are noise, which a map must not paint in full colour."""

    def plot(
        self,
        ax: OptionalAxes = None,
        *,
        output: Output = None,
        spread: bool = False,
        view: Literal["effect", "counts", "std_error"] = "effect",
        color: Colour = None,
        cmap: ColourMap = None,
    ) -> Axes:
        """Draw a curve or dots with 95% intervals over the data; for a pair, a map of cells.

        Parameters
        ----------
        ax : matplotlib axes, optional
        output : name or position, optional
            The class or target to draw; the first by default.
        spread : bool
            Show how much the rows of each step disagree: beside the curve, or as a pair's colours.
        view : {"effect", "counts", "std_error"}
            What a pair's colours show. The last two tell how reliable each cell's local effect
            is. The chart of one feature always shows all three.
        color : colour or list of colours, optional
            Of the curve, and then of the spread.
        cmap : colour map or its name, optional
            Of a pair's map.
        """
        spread = flag("spread", spread)
        one_of("view", view, ("effect", "counts", "std_error"))
        position = self._output(output)
        if len(self.features) == 1:
            return draw(ax, self._chart(position, spread), color)
        if spread and view != "effect":
            raise ValueError(f"A map has one colour scale: pass spread=True or view={view!r}.")
        return draw(ax, self._map(position, "spread" if spread else view), color, cmap)

    def _chart(self, output: int, spread: bool = False) -> CurveChart:
        axis, spreads = self._axis(), None
        if spread and len(self.local_spread):
            spreads = np.r_[np.nan, self.local_spread[:, output]][axis.shown]
        words = title_of(self._method(), axis), self._label(output), self.notes
        series = [self._series(output)]
        return CurveChart(axis, series, *words, spreads=spreads, zero_line=not self.total)

    def _map(self, output: int, view: str = "effect") -> CellMap:
        bins = PairBins(self._axis(0), self._axis(1), self.counts, self.notes)
        if view == "effect":
            values = self.values[..., output]
            if not self.total and (np.abs(self.local_effects) <= self._rounding)[..., output].all():
                values = np.zeros_like(values)
            return bins.effect_map(values, self._method(), self._label(output), self.total)
        if view == "counts":
            return bins.count_map()
        what = "standard deviation" if view == "spread" else "standard error"
        local = self.local_spread if view == "spread" else self.local_std_error
        local = np.where(local <= self._rounding, 0.0, local)
        return bins.noise_map(local[..., output], what, self._quantity(output))

    def _method(self) -> str:
        return "Total ALE" if self.total else "ALE"

    def _label(self, output: int) -> str:
        return self._quantity(output) if self.total else f"effect on {self._quantity(output)}"

    def _title(self) -> str:
        return f"{self._method()} of {self._subject()}"

    def _columns(self) -> dict[str, Array]:
        return {
            "value": self.values,
            "std_error": self.std_error,
            "count": self._at_upper_ends(self.counts[..., None], 0),
            "local_effect": self._at_upper_ends(self.local_effects, np.nan),
            "local_std_error": self._at_upper_ends(self.local_std_error, np.nan),
            "local_spread": self._at_upper_ends(self.local_spread, np.nan),
        }

    def _at_upper_ends(self, values: Array, filler: float) -> Array:
        lacking = [len(points) - n for points, n in zip(self.grid, values.shape, strict=False)]
        return np.pad(values, [(n, 0) for n in (*lacking, 0)], constant_values=filler)
