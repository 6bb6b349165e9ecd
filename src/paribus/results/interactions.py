"""Friedman's H squared."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import pandas as pd

from paribus.data.arguments import one_of, whole_number
from paribus.data.types import Floats, Name
from paribus.results.base import Output, Result
from paribus.results.tables import objects, one_type

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Interactions(Result):
    """How far a model is from a sum of separate effects, as Friedman's H squared.

    Every value has shape `(k,)`, one entry per output. The mappings are ranked, strongest first.
    H squared is not clipped, and can pass 1 where correlated effects cancel.

    Attributes
    ----------
    total : array
        The share of the prediction's variance that is due to interactions. If only some features
        were asked for, due to those interactions in which at least one of them takes part.
    overall : mapping from feature to array
        The share due to the feature's interactions with all other columns.
    pairwise : mapping from (feature, feature) to array
        The share of the pair's *joint effect* that is interaction, so two weak features can score
        high. The first of a pair comes before the second in the columns of X.
    total_size, overall_size, pairwise_size
        The same interactions as standard deviations in the units of the prediction (the root of
        H squared's numerator). Unlike H squared, these compare across pairs.
    """

    total: Floats
    overall: Mapping[Name, Floats]
    pairwise: Mapping[tuple[Name, Name], Floats]
    total_size: Floats
    overall_size: Mapping[Name, Floats]
    pairwise_size: Mapping[tuple[Name, Name], Floats]

    def to_frame(self) -> pd.DataFrame:
        """A tidy table: `statistic`, `feature`, `feature_2`, `output`, `h2` and `size`."""
        entries: list[tuple[str, Name, Name, Floats, Floats]] = [
            ("total", None, None, self.total, self.total_size),
            *(("overall", a, None, h2, self.overall_size[a]) for a, h2 in self.overall.items()),
            *(("pairwise", *ab, h2, self.pairwise_size[ab]) for ab, h2 in self.pairwise.items()),
        ]
        rows = [
            (statistic, first, second, output, h2[position], size[position])
            for statistic, first, second, h2, size in entries
            for position, output in enumerate(self.outputs)
        ]
        columns = ["statistic", "feature", "feature_2", "output", "h2", "size"]
        cells = zip(columns, zip(*rows, strict=True), strict=True)
        return pd.DataFrame({name: one_type(objects(each)) for name, each in cells})

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        output: Output = None,
        top: int = 10,
        measure: Literal["h2", "size"] = "h2",
    ) -> "Axes":
        """Draw ranked bars: the features, then the pairs.

        Parameters
        ----------
        ax : matplotlib axes, optional
        output : name or position, optional
            The class or target to draw; the first by default.
        top : int
            The most bars in each of the two sections.
        measure : {"h2", "size"}
            H squared, or the size of each interaction in the units of the prediction.

        Returns
        -------
        matplotlib axes
        """
        from paribus.plots.interactions import interaction_bars

        position = self._output(output)
        quantity = self._quantity(position)
        if one_of("measure", measure, ("h2", "size")) == "h2":
            overall, pairwise, label = self.overall, self.pairwise, f"H² of {quantity}"
        else:
            overall, pairwise = self.overall_size, self.pairwise_size
            label = f"standard deviation of the interaction ({quantity})"
        return interaction_bars(
            ax,
            {(name,): float(value[position]) for name, value in overall.items()},
            {pair: float(value[position]) for pair, value in pairwise.items()},
            total=float(self.total[position]),
            label=label,
            top=whole_number("top", top),
            are_shares=measure == "h2",
        )

    def _title(self) -> str:
        return "Interactions, as Friedman's H²"

    def _preview(self) -> pd.DataFrame:
        """The strongest features and pairs, for the first output."""
        strongest = self.to_frame()[:: len(self.outputs)].groupby("statistic").head(5)
        return strongest.astype({"feature": object, "feature_2": object}).fillna("")
