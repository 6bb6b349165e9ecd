"""The result of `extrapolation`."""

from dataclasses import dataclass, replace
from typing import TypeAlias

from paribus.data.arguments.checks import preview
from paribus.plots.data.axis import title_of
from paribus.plots.data.colours import WARNING
from paribus.plots.data.curves import CurveChart, Shading
from paribus.results.base import Axes, Colour, OptionalAxes, Output
from paribus.results.effects.collection import Effects
from paribus.results.effects.effect import Effect, draw


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Extrapolation(Effect):
    """An `Effect` whose `values`, `(grid, 1)`, are the share of synthetic rows outside the data."""

    def plot(self, ax: OptionalAxes = None, *, output: Output = None, color: Colour = None) -> Axes:
        """Draw the share from 0 to 100%. It is the same for every `output` of the model."""
        return draw(ax, self._chart(), color)

    def _chart(self) -> CurveChart:
        axis, series = self._axis(), replace(self._series(0), errors=None, colour=WARNING)
        words = title_of("Extrapolation", axis), "rows outside the data", self.notes
        return CurveChart(axis, [series], *words, shows_missing=False, are_shares=True)

    def _output(self, output: Output) -> int:
        return 0

    def _title(self) -> str:
        return f"Extrapolation in {self._subject()}"


Shares: TypeAlias = Extrapolation | Effects[Extrapolation]


def shading_for(effect: Effect, given: Shares | None) -> Shading | None:
    """What `extrapolation=` holds for an effect."""
    if given is None:
        return None
    found = list(given.values()) if isinstance(given, Effects) else [given]
    if not all(isinstance(each, Extrapolation) for each in found):
        raise TypeError(
            "extrapolation must be a result of Explainer.extrapolation(), "
            f"not {type(found[0]).__name__}."
        )
    for each in found:
        if each.features[0] == effect.features[0]:
            axis = effect._axis()
            return Shading.on(axis, axis.place_values(each.grid[0]), each.values[:, 0])
    raise ValueError(
        f"extrapolation covers {preview(each.features[0] for each in found)}, "
        f"but this chart is of {effect.features[0]!r}. Compute it for that feature."
    )
