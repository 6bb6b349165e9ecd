"""The result of `counterfactuals`."""

from collections.abc import Hashable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from paribus.data.arguments.checks import preview
from paribus.data.types import Bools, Floats, Ints, Name
from paribus.plots.data.text import number
from paribus.results.base import Axes, Colour, OptionalAxes, Output, Result
from paribus.results.labels import RowLabels
from paribus.results.tables import name_column


class Change(NamedTuple):
    """One feature of one option, in words."""

    feature: Name
    before: str
    after: str
    text: str


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Counterfactuals(Result):
    """Options: changed rows whose prediction is on target, nearest first for each row.

    An option is a point, not a safe range: going further may undo it.

    Attributes
    ----------
    distances : array of shape (options,)
        The sum of the changes, each as a share of its feature's range in X, or 1 for a category.
    predictions : array of shape (options, k)
        The model's own response.
    supported : array of bool
        Whether each new value occurs among rows of X that are like the option otherwise.
    """

    distances: Floats
    predictions: Floats
    supported: Bools

    _table: Any
    _changes: tuple[tuple[Change, ...], ...]
    _owners: Ints
    """Each option's row, as a place in `_positions`, `_before`, `_labels` and `_wanted`."""
    _positions: Ints
    _before: Floats
    _labels: RowLabels
    _bounds: Floats | None = None
    """`(2, k)`, where the target is a range."""
    _classes: tuple[Any, ...] = ()
    _wanted: Ints | None = None
    """A place in `_classes`, where the target is a class."""
    _cutoff: float = np.nan
    _rounded: tuple[Name, ...] = ()
    """The features whose unchanged values have lost digits in `_table`."""

    @property
    def table(self) -> Any:
        """The changed rows, one for each option, with the columns and dtypes of X."""
        if self._rounded:
            raise ValueError(
                f"The values of {preview(self._rounded)} have more than 15 digits, so the table "
                "would round them. Name those columns in the Explainer's categorical= to keep "
                "every digit, or read the options from to_frame()."
            )
        return deepcopy(self._table)

    @property
    def rows(self) -> Ints:
        """For each option, the position of its row in the explained table."""
        return self._positions[self._owners]

    @property
    def row_labels(self) -> pd.Index | None:
        """For each option, its row's label in the index of a pandas table."""
        return self._labels.take(self._owners).index

    @property
    def original_predictions(self) -> Floats:
        """`(options, k)`: the response before the changes."""
        return self._before[self._owners]

    @property
    def unsolved(self) -> Ints:
        """The positions of the rows for which no option was found. One may exist all the same."""
        return np.delete(self._positions, self._owners)

    def __len__(self) -> int:
        return len(self.distances)

    def to_frame(self) -> pd.DataFrame:
        """One line per option, in step with `table`.

        The columns are `row`, `rank` (from 1), `text`, `n_changes`, `distance`, `target`,
        `original_prediction`, `prediction` and `supported`. Of several outputs, the predictions
        are those of the one that the target names.
        """
        shown = np.arange(len(self)), np.array([*map(self._output_of, self._owners)], np.intp)
        return pd.DataFrame(
            {
                "row": self.rows,
                "rank": self._ranks,
                "text": pd.array([*map(_sentence, self._changes)], str),
                "n_changes": np.array([*map(len, self._changes)], np.intp),
                "distance": self.distances,
                "target": name_column([*map(self._target_of, self._owners)]),
                "original_prediction": self.original_predictions[shown],
                "prediction": self.predictions[shown],
                "supported": self.supported,
                **self._labels.column(self._owners),
            }
        )

    def changes(self) -> pd.DataFrame:
        """One line per change: `row`, `rank`, `feature`, and as text `before` and `after`."""
        options = np.repeat(np.arange(len(self)), [*map(len, self._changes)])
        changes = [change for own in self._changes for change in own]
        return pd.DataFrame(
            {
                "row": self.rows[options],
                "rank": self._ranks[options],
                "feature": name_column([each.feature for each in changes]),
                "before": [each.before for each in changes],
                "after": [each.after for each in changes],
                **self._labels.column(self._owners[options]),
            }
        )

    def plot(
        self,
        ax: OptionalAxes = None,
        *,
        row: int | None = None,
        label: Hashable = None,
        output: Output = None,
        color: Colour = None,
    ) -> Axes:
        """Draw one row's options: what changes, and the prediction before and after.

        Parameters
        ----------
        ax : axes, optional
        row : int, optional
            A position in the explained table, as in `rows`; by default the first with an option.
        label : optional
            The row's label in the index of a pandas table, in place of `row`.
        output : name or position, optional
            The class or target; by default the one that the target names.
        color : colour, optional
        """
        from paribus.plots.counterfactuals import OptionChart, draw_options

        place = self._place(row, label)
        own = np.flatnonzero(self._owners == place)
        k = self._output_of(place) if output is None else self._output(output)
        name = self._labels.name(place, self._positions[place])
        target = "class " * bool(self._classes) + str(self._target_of(place))
        chart = OptionChart(
            changes=[[(c.feature, c.before, c.after) for c in self._changes[i]] for i in own],
            before=self._before[place, k],
            after=self.predictions[own, k],
            supported=self.supported[own],
            target=self._range_of(place, k),
            title=f"Options for {name}, to reach {target}",
            quantity=self._quantity(k),
        )
        return draw_options(ax, chart, color)

    def _place(self, row: int | None, label: Hashable) -> int:
        if row is None and label is None:
            return int(self._owners[0]) if len(self) else 0
        if row is not None and label is not None:
            raise ValueError("Pass row or label, not both.")
        if label is not None:
            return self._labels.find(label)
        if row not in (known := self._positions.tolist()):
            raise ValueError(f"row must be one of {preview(known)}, not {row!r}.")
        return int(known.index(row))

    @property
    def _ranks(self) -> Ints:
        return np.arange(len(self)) - np.searchsorted(self._owners, self._owners) + 1

    def _output_of(self, place: int) -> int:
        if self._bounds is not None:
            return int(np.isfinite(self._bounds).any(axis=0).argmax())
        return 0 if self._wanted is None or len(self.outputs) == 1 else int(self._wanted[place])

    def _target_of(self, place: int) -> Any:
        """A class, or a range in words."""
        if self._bounds is None:
            assert self._wanted is not None
            return self._classes[self._wanted[place]]
        names = [
            f"{name} " if isinstance(name, str) else f"output {name} " for name in self.outputs
        ]
        names = names if len(names) > 1 else [""]
        ranges = zip(names, self._bounds.T, strict=True)
        return " and ".join(
            name + _range(*ends) for name, ends in ranges if np.isfinite(ends).any()
        )

    def _range_of(self, place: int, output: int) -> tuple[float, float] | None:
        """Where an output is on target, unless that depends on the other classes."""
        if self._bounds is not None:
            low, high = self._bounds[:, output]
            return (low, high) if np.isfinite([low, high]).any() else None
        if self._wanted is None or len(self.outputs) > 1:
            return None
        return (self._cutoff, np.inf) if self._wanted[place] else (-np.inf, self._cutoff)

    def _title(self) -> str:
        return "Counterfactuals"

    def _heading(self) -> str:
        rows = f"{self.n_rows:,} row{'s' * (self.n_rows != 1)}"
        heading = f"{self._title()} ({self.units}; {rows}; {self.engine} engine)"
        unsolved = self.unsolved.tolist()
        return heading + f"\nNo option was found for rows {preview(unsolved)}." * bool(unsolved)

    def _preview(self) -> pd.DataFrame:
        return self.to_frame().drop(columns=["n_changes", "original_prediction"])


def _sentence(changes: tuple[Change, ...]) -> str:
    return " and ".join(each.text for each in changes) or "no change"


def _range(low: float, high: float) -> str:
    if np.isfinite([low, high]).all():
        return f"[{number(low, 12)}, {number(high, 12)}]"
    return f"≥ {number(low, 12)}" if np.isfinite(low) else f"≤ {number(high, 12)}"
