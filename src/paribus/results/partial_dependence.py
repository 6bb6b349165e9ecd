"""The result of `pdp`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from paribus.data.arguments import one_of
from paribus.data.histogram import heaviest
from paribus.data.types import Floats, Ints, Name
from paribus.results.base import Output
from paribus.results.effect import Effect
from paribus.results.extrapolation import Shares, shading_for

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from paribus.plots.core.curves import Series

_MAX_LINES = 8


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
        ax: "Axes | None" = None,
        *,
        output: Output = None,
        view: Literal["auto", "contours", "heatmap", "lines"] = "auto",
        extrapolation: Shares | None = None,
    ) -> "Axes":
        """Draw a curve or bars for one feature; contours, lines or a heat map for a pair.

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
        """
        from paribus.plots.effects.means import plot_effect, title_of
        from paribus.plots.effects.pairs import Surface, plot_pair

        one_of("view", view, ("auto", "contours", "heatmap", "lines"))
        position = self._output(output)
        quantity = f"mean {self._quantity(position)}"
        notes = ["Averaged over the trees' training rows"] if self._from_training else []
        if self._dots is not None:
            numbers = self.values[..., position], self.std_error[..., position], self.counts
            pair = Surface(self._axis(0), self._axis(1), *numbers, self._dots)
            return plot_pair(ax, pair, view, "Partial dependence", quantity, notes)
        heading = self.by
        if len(self.features) == 2:
            series = self._largest_groups(position)
            if len(series) < len(self.grid[1]):
                notes.append(f"The {len(series)} largest of {len(self.grid[1]):,} groups")
        elif output is None and self.units != "prediction" and 1 < len(self.outputs) <= _MAX_LINES:
            quantity, heading = f"mean {self.units}", "class"
            series = [self._series(k, name=name) for k, name in enumerate(self.outputs)]
        else:
            series = [self._series(position)]
        return plot_effect(
            ax,
            self._axis(),
            series,
            title_of("Partial dependence", self._axis()),
            quantity,
            notes,
            heading=heading,
            shading=shading_for(self, extrapolation),
        )

    def _largest_groups(self, output: int) -> list["Series"]:
        largest = heaviest(self.counts.sum(axis=0), _MAX_LINES)
        return [self._series(group, output, name=self.grid[1][group]) for group in largest]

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
