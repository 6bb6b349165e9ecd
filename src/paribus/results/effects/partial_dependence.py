"""The result of `pdp`."""

from dataclasses import dataclass
from typing import Any, Literal

from paribus.data.arguments.checks import one_of
from paribus.data.histogram import heaviest
from paribus.data.types import Floats, Ints, Name
from paribus.plots.data.axis import title_of
from paribus.plots.data.curves import MAX_SERIES, CurveChart
from paribus.plots.data.maps import CellMap
from paribus.plots.data.pairs import Surface
from paribus.results.base import Axes, Colour, ColourMap, OptionalAxes, Output
from paribus.results.effects.effect import Effect, draw
from paribus.results.effects.extrapolation import Shares, shading_for

_METHOD = "Partial dependence"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PartialDependence(Effect):
    """An `Effect` whose `values` are mean predictions, and whose `counts` are the nearest rows.

    Attributes
    ----------
    by : name or None
        The feature that groups the rows. It is the second entry of `features`, its groups are the
        second entry of `grid` (None for rows that miss it), and `missing` is `(groups, k)`.
    """

    by: Name = None

    _missing_counts: Ints | None = None
    """`(groups, 1)`."""
    _dots: Floats | None = None
    _from_training: bool = False

    def plot(
        self,
        ax: OptionalAxes = None,
        *,
        output: Output = None,
        view: Literal["auto", "contours", "heatmap", "lines"] = "auto",
        extrapolation: Shares | None = None,
        color: Colour = None,
        cmap: ColourMap = None,
    ) -> Axes:
        """Draw a curve or dots for one feature; contours, lines or a heat map for a pair.

        Parameters
        ----------
        ax : axes, optional
        output : name or position, optional
            The class or target. By default a single curve is drawn for each of up to 8 classes,
            and anything else for the first output.
        view : {"auto", "contours", "heatmap", "lines"}
            For a pair. "auto" takes lines where one feature has few levels and the other is
            numeric, contours for two numeric features, and a heat map otherwise.
        extrapolation : result of `Explainer.extrapolation`, optional
            Shade one-feature charts where they rest on rows outside the data.
        color : colour or list of colours, optional
            Of the curves, in order.
        cmap : colour map or its name, optional
            Of a pair's contours or heat map.
        """
        one_of("view", view, ("auto", "contours", "heatmap", "lines"))
        position = self._output(output)
        if self._dots is None:
            return draw(ax, self._chart(None if output is None else position, extrapolation), color)
        surface = self._surface(position)
        chosen = surface.natural_view if view == "auto" else view
        if chosen == "lines" and self.values.size:
            return draw(ax, surface.lines(), color)
        return draw(ax, surface.cells(chosen == "contours"), color, cmap)

    def _chart(self, output: int | None, extrapolation: Shares | None = None) -> CurveChart:
        """Of one feature. Without an `output`, a few classes each get a curve."""
        position, axis, notes, heading = output or 0, self._axis(), self._notes(), self.by
        quantity = f"mean {self._quantity(position)}"
        if len(self.features) == 2:
            largest = heaviest(self.counts.sum(axis=0), MAX_SERIES)
            series = [self._series(g, position, name=self.grid[1][g]) for g in largest]
            if len(series) < len(self.grid[1]):
                notes.append(f"The {len(series)} largest of {len(self.grid[1]):,} groups.")
        elif output is None and self.units != "prediction" and 1 < len(self.outputs) <= MAX_SERIES:
            quantity, heading = f"mean {self.units}", "class"
            series = [self._series(k, name=name) for k, name in enumerate(self.outputs)]
        else:
            series = [self._series(position)]
        title, shading = title_of(_METHOD, axis), shading_for(self, extrapolation)
        return CurveChart(axis, series, title, quantity, notes, heading=heading, shading=shading)

    def _map(self, output: int) -> CellMap:
        return self._surface(output).cells()

    def _surface(self, output: int) -> Surface:
        assert self._dots is not None
        across, up = self._axis(0), self._axis(1)
        numbers = self.values[..., output], self.std_error[..., output], self.counts, self._dots
        words = title_of(_METHOD, across, up), f"mean {self._quantity(output)}", self._notes()
        return Surface(across, up, *numbers, *words)

    def _notes(self) -> list[str]:
        return [*self.notes, *["Averaged over the trees' training rows."] * self._from_training]

    def _missing_columns(self) -> dict[str, Any]:
        columns = super()._missing_columns()
        return columns if self.by is None else columns | {"count": self._missing_counts}

    @property
    def _is_grouped(self) -> bool:
        return self.by is not None

    def _subject(self) -> str:
        return super()._subject() if self.by is None else f"{self.features[0]} by {self.by}"

    def _title(self) -> str:
        return f"Partial dependence on {self._subject()}"
