"""The result of `monotonicity`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from paribus.data.arguments.checks import whole_number
from paribus.data.histogram import Histogram, heaviest
from paribus.data.types import Array, Floats, Ints, Name
from paribus.plots.data.axis import FeatureAxis, title_of
from paribus.plots.data.curves import CurveChart, Series
from paribus.plots.data.text import cell, label, number, percent
from paribus.results.base import Colour, Frozen, Result
from paribus.results.effects.effect import draw
from paribus.results.labels import RowLabels
from paribus.results.tables import name_column, objects, one_type

SIGNS = {"up": 1, "down": -1}


@dataclass(frozen=True, eq=False)
class WorstRows(Frozen):
    """For one feature, the few rows that go the wrong way furthest, worst first."""

    rows: Ints
    labels: RowLabels
    moves: Floats
    ends: Floats
    """`(rows, 2)`: the numbers between which each move lies; NaN where there is none."""
    points: Floats
    curves: Floats
    """`(rows, points)`."""
    histogram: Histogram

    def axis(self) -> FeatureAxis:
        if self.histogram.column.is_categorical:
            return FeatureAxis(self.histogram, self.points, max_levels=len(self.points))
        below = self.histogram.shares.cumsum()
        quantiles = self.histogram.marks[below.searchsorted(np.linspace(0, below[-1], 21))]
        return FeatureAxis(self.histogram, np.union1d(quantiles, self.points[[0, -1]]))


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Monotonicity(Result):
    """Whether each row's prediction moves only the expected way as a feature grows.

    Attributes
    ----------
    features : tuple
    expected : tuple of {"up", "down"}
    shares : array of shape (features,)
        The weighted share of the rows whose prediction goes the wrong way somewhere.
    exact : bool
        Whether every split of the trees, or every level, was tried. If not, a wrong move between
        two neighbouring points of a fine grid can go unseen.
    """

    features: tuple[Name, ...]
    expected: tuple[str, ...]
    shares: Floats
    exact: bool

    _worst: tuple[WorstRows, ...]

    @property
    def holds(self) -> bool:
        """Whether no row goes the wrong way in any feature."""
        return not self.worst.any()

    @property
    def worst(self) -> Floats:
        """For each feature, the largest wrong move between any two values; 0 if there is none."""
        return np.array([each.moves[0] for each in self._worst])

    def __bool__(self) -> bool:
        """`holds`, so that an `assert` of the result itself cannot pass by mistake."""
        return self.holds

    def to_frame(self) -> pd.DataFrame:
        """A line per feature: `feature`, `expected`, `share`, `worst`, `row`, `start` and `end`.

        The prediction for the row at position `row` of X moves the wrong way by `worst` as the
        feature grows from `start` to `end`. These two are text if the features differ in kind.
        `row_label` follows if X has an index of its own.
        """
        is_wrong = self.worst > 0
        table = {"feature": name_column(self.features), "expected": list(self.expected)}
        table |= {"share": self.shares, "worst": self.worst}
        rows = pd.Series([each.rows[0] for each in self._worst], dtype="Int64")
        table["row"] = rows.where(is_wrong)
        ends = [
            pd.Series(each.histogram.column.to_values(each.ends[0])).tolist()
            if wrong
            else [None] * 2
            for each, wrong in zip(self._worst, is_wrong, strict=True)
        ]
        both = one_type(objects(value for pair in ends for value in pair))
        table |= {"start": both[::2], "end": both[1::2]}
        for name in self._worst[0].labels.column():
            named = (w.labels.column()[name][0] if w.moves[0] else None for w in self._worst)
            table[name] = one_type(objects(named))
        return pd.DataFrame(table)

    def plot(
        self, ax: Any = None, *, top: int = 24, columns: int = 2, color: Colour = None
    ) -> Array:
        """Draw a panel per feature: its worst rows' curves, each with its wrong stretch marked.

        Parameters
        ----------
        ax : axes or array of axes, optional
            One for each panel, or a single one whose place the panels take.
        top : int
            The most panels. Of more features, those with the worst moves are drawn.
        columns : int
            Panels side by side.
        color : colour or list of colours, optional
            Of the curves, in order.

        Returns
        -------
        array of axes, one for each panel.
        """
        from paribus.plots.core.panels import panel_axes

        shown, count = heaviest(self.worst, whole_number("top", top)), len(self.features)
        note = f"The {len(shown)} worst of {count:,} features" if len(shown) < count else ""
        panels = panel_axes(ax, len(shown), whole_number("columns", columns), note, width=6.4)
        for feature, panel in zip(shown, panels, strict=True):
            draw(panel, self._chart(feature), color)
        return panels

    def _chart(self, feature: int) -> CurveChart:
        worst = self._worst[feature]
        axis = worst.axis()
        series = [
            Series(
                axis.place(worst.points),
                worst.curves[i],
                label=worst.labels.name(i, row),
                marked=tuple(axis.place(worst.ends[i])) if worst.moves[i] else None,
            )
            for i, row in enumerate(worst.rows)
        ]
        title = title_of(f"Expected to go {self.expected[feature]}", axis)
        notes = [self._finding(feature)]
        if worst.moves[0]:
            notes.append("The worst rows are drawn, each with a thick line along its worst move.")
        return CurveChart(axis, series, title, self._quantity(0), notes, shows_missing=False)

    def _finding(self, feature: int) -> str:
        worst, verb = self._worst[feature], "falls" if self.expected[feature] == "up" else "rises"
        name = label(self.features[feature], 60)
        if not worst.moves[0]:
            return f"The prediction never {verb} as {name} grows."
        for digits in range(4, 18):
            start, end = (cell(worst.histogram.column, x, digits=digits) for x in worst.ends[0])
            if start != end:
                break
        return (
            f"For {percent(self.shares[feature])} of the rows the prediction {verb} somewhere as "
            f"{name} grows. At worst it {verb} by {number(worst.moves[0])}, as {name} goes from "
            f"{start} to {end}."
        )

    def _title(self) -> str:
        return f"Monotonicity of the {self._quantity(0)}"

    def _heading(self) -> str:
        failed = np.count_nonzero(self.worst)
        verdict = (
            f"It fails for {failed} of {len(self.features)} features." if failed else "It holds."
        )
        grid = "A fine grid of values was tried, and a move between two of them can go unseen."
        reach = "Every value in the features' ranges is covered." if self.exact else grid
        return f"{super()._heading()}\n{verdict} {reach}"
