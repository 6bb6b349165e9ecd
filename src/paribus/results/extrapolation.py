"""The result of `extrapolation`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from paribus.data.arguments import preview
from paribus.data.types import Floats
from paribus.results.base import Output
from paribus.results.effect import Effect
from paribus.results.effects import Effects

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Extrapolation(Effect):
    """An `Effect` whose `values`, `(grid, 1)`, are the share of synthetic rows outside the data."""

    def plot(self, ax: "Axes | None" = None, *, output: Output = None) -> "Axes":
        """Draw the share from 0 to 100%. It is the same for every `output` of the model."""
        from paribus.plots.effects.means import plot_shares

        return plot_shares(ax, self._axis(), self._series(0))

    def _output(self, output: Output) -> int:
        return 0

    def _title(self) -> str:
        return f"Extrapolation in {self._subject()}"


Shares: TypeAlias = Extrapolation | Effects[Extrapolation]


def shading_for(effect: Effect, given: Shares | None) -> tuple[Floats, Floats] | None:
    """The points, as numbers, and the shares that `extrapolation=` holds for an effect."""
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
            return effect._histograms[0].column.to_numbers(each.grid[0]), each.values[:, 0]
    raise ValueError(
        f"extrapolation covers {preview(each.features[0] for each in found)}, "
        f"but this chart is of {effect.features[0]!r}. Compute it for that feature."
    )
