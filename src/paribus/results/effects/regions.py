"""The result of `regions`."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from paribus.data.histogram import Histogram, heaviest
from paribus.data.types import Bools, Floats, Ints, Name
from paribus.plots.data.axis import FeatureAxis
from paribus.plots.data.curves import MAX_SERIES, CurveChart
from paribus.plots.data.text import percent
from paribus.results.base import Axes, Colour, OptionalAxes, Output, Result
from paribus.results.effects.effect import Effect, draw
from paribus.results.labels import RowLabels


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Regions(Result):
    """Subgroups of rows within which a feature acts alike.

    Attributes
    ----------
    feature : name
    rules : tuple of str
        Each region in words; "all rows" if there is only one.
    split_features : tuple
        The features that the rules name, that of the first split first.
    masks : array of bool of shape (regions, rows)
        Every row is in one region.
    rows : array of int
        The position in X of each column of `masks`.
    shares : array of shape (regions,)
        Of the rows' weight.
    effects : tuple of Effect
        The partial dependence within each region, on one grid.
    explained : float
        The share of the centred curves' disagreement that the regions remove, on rows that chose
        neither splits nor pruning.
    disagreement : float
        The share of the centred curves' sum of squares that is disagreement between rows. Near 0,
        one curve serves all rows, and `explained` is a share of very little.
    """

    feature: Name
    rules: tuple[str, ...]
    split_features: tuple[Name, ...]
    masks: Bools
    rows: Ints
    shares: Floats
    effects: tuple[Effect, ...]
    explained: float
    disagreement: float

    _histogram: Histogram
    _labels: RowLabels

    @property
    def row_labels(self) -> pd.Index | None:
        """The label of each column of `masks` in the index of a pandas table."""
        return self._labels.index

    @property
    def notes(self) -> tuple[str, ...]:
        """What to know of the grid."""
        return self.effects[0].notes

    def __len__(self) -> int:
        return len(self.rules)

    def to_frame(self) -> pd.DataFrame:
        """Each region's curve: `region` (from 0) and `rule`, then the columns of an `Effect`."""
        parts = [effect.to_frame() for effect in self.effects]
        regions = np.repeat(np.arange(len(self)), [len(part) for part in parts])
        keys = pd.DataFrame({"region": regions, "rule": np.array(self.rules)[regions]})
        renamed = {name: f"{name} (feature)" for name in keys}
        return pd.concat(
            [keys, pd.concat(parts, ignore_index=True).rename(columns=renamed)], axis=1
        )

    def plot(self, ax: OptionalAxes = None, *, output: Output = None, color: Colour = None) -> Axes:
        """Draw the regions' curves together, over the data; return the axes.

        Parameters
        ----------
        ax : axes, optional
        output : name or position, optional
            The class or target; the first by default.
        color : colour or list of colours, optional
        """
        return draw(ax, self._chart(self._output(output)), color)

    def _chart(self, output: int) -> CurveChart:
        axis = FeatureAxis.of(self._histogram, self.effects[0].grid[0])
        names = [
            f"{rule} ({percent(share)})"
            for rule, share in zip(self.rules, self.shares, strict=True)
        ]
        shown = heaviest(self.shares, MAX_SERIES)
        series = [self.effects[i]._series(output, name=names[i], axis=axis) for i in shown]
        notes = [self._finding(), *self.notes]
        if len(shown) < len(self):
            notes.append(f"The {len(shown)} largest of {len(self)} regions.")
        quantity = f"mean {self._quantity(output)}"
        return CurveChart(axis, series, self._title(), quantity, notes, letters=np.inf)

    def _finding(self) -> str:
        if len(self) == 1:
            return "No split makes the rows' curves clearly more alike."
        return f"The regions remove {percent(self.explained)} of the curves' disagreement."

    def _title(self) -> str:
        return f"Effect of {self.feature} by region"

    def _heading(self) -> str:
        return "\n".join([super()._heading(), self._finding(), *self.notes])

    def _preview(self) -> pd.DataFrame:
        return pd.DataFrame({"rule": self.rules, "rows": self.masks.sum(1), "share": self.shares})
