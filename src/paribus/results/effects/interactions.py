"""Friedman's H squared."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from paribus.data.arguments.checks import one_of, whole_number
from paribus.data.types import Floats, Name
from paribus.plots.data.ranking import Ranking
from paribus.plots.data.text import labels, number
from paribus.results.base import Axes, Colour, OptionalAxes, Output, Result
from paribus.results.tables import objects, one_type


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
        ax: OptionalAxes = None,
        *,
        output: Output = None,
        top: int = 10,
        measure: Literal["h2", "size"] = "h2",
        color: Colour = None,
    ) -> Axes:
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
        color : colour or list of colours, optional
            Of the features' bars, and then of the pairs'.
        """
        from paribus.plots.core.ranking import draw_sections

        one_of("measure", measure, ("h2", "size"))
        sections = self._rankings(self._output(output), whole_number("top", top), measure)
        return draw_sections(ax, [each for each in sections if each.names], "Interactions", color)

    def _rankings(self, output: int, top: int, measure: str = "h2") -> tuple[Ranking, Ranking]:
        """Of the features, and of the pairs."""
        quantity, are_shares = self._quantity(output), measure == "h2"
        scale = (
            f"H² of {quantity}"
            if are_shares
            else f"standard deviation of the interaction ({quantity})"
        )

        def ranking(
            found: Mapping[Any, Floats], title: str, meaning: str, texts: list[str]
        ) -> Ranking:
            title += (
                f" ({top} of {len(found):,})" * (top < len(found)) + f": {meaning}" * are_shares
            )
            values, keys = np.array([each[output] for each in found.values()]), list(found)
            shown = np.argsort(-values, kind="stable")[:top]
            named = [keys[j] for j in shown], [texts[j] for j in shown]
            return Ranking(*named, values[shown], np.zeros(len(shown)), title, scale)

        overall = self.overall if are_shares else self.overall_size
        pairwise = self.pairwise if are_shares else self.pairwise_size
        names = dict.fromkeys(name for pair in pairwise for name in pair)
        short = dict(zip(names, labels(names, 20), strict=True))
        joined = [f"{short[a]} × {short[b]}" for a, b in pairwise]
        features = ranking(overall, "Features", "share of all variance", labels(overall, 40))
        return (
            replace(features, notes=[f"Total H² = {number(self.total[output], 2)}."]),
            ranking(pairwise, "Pairs", "share of their joint effect", joined),
        )

    def _title(self) -> str:
        return "Interactions, as Friedman's H²"

    def _preview(self) -> pd.DataFrame:
        """The strongest features and pairs, for the first output."""
        strongest = self.to_frame()[:: len(self.outputs)].groupby("statistic").head(5)
        return strongest.astype({"feature": object, "feature_2": object}).fillna("")
