"""The explained rows' own values, which SHAP results keep for their tables and plots."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from paribus.data.dataset import Table
from paribus.data.table.column import Column
from paribus.data.types import Array, Floats, Groups, Ints
from paribus.plots.data.text import cell
from paribus.results.labels import NO_LABELS, RowLabels


@dataclass(frozen=True, eq=False)
class ExplainedRows:
    columns: tuple[Column, ...]
    groups: Groups
    """Each player's columns; none for a fold."""
    numbers: Any
    """`(n, p)`, sparse if the rows were."""
    weights: Floats
    positions: Ints
    """Where the rows are in the table that was explained."""
    labels: RowLabels = NO_LABELS
    clusters: Ints | None = None

    @classmethod
    def of(cls, table: Table, columns: tuple[Column, ...], groups: Groups) -> "ExplainedRows":
        labels = RowLabels.of(table)
        return cls(
            columns, groups, table.numbers, table.weights, table.positions, labels, table.clusters
        )

    def take(self, index: Ints) -> "ExplainedRows":
        return replace(
            self,
            numbers=self.numbers[index],
            weights=self.weights[index],
            positions=self.positions[index],
            labels=self.labels.take(index),
            clusters=None if self.clusters is None else self.clusters[index],
        )

    @property
    def shares(self) -> Floats:
        """The weights over their sum; equal where a slice has kept only rows without weight."""
        weights = self.weights if self.weights.any() else np.ones(len(self.weights))
        return np.asarray(weights / weights.sum())

    def sample(self, size: int) -> Ints:
        """The same few rows of positive weight at every call, in a random order."""
        candidates = np.flatnonzero(self.shares)
        count = min(size, len(candidates))
        return np.random.default_rng(0).choice(candidates, count, replace=False)

    @property
    def is_numeric(self) -> bool:
        return all(column.kind == "numeric" for column in self.columns)

    @property
    def single(self) -> list[tuple[int, int]]:
        """The players that are one column each, with that column."""
        return [(player, group[0]) for player, group in enumerate(self.groups) if len(group) == 1]

    def name(self, row: int) -> str:
        return self.labels.name(row, self.positions[row])

    def cells(self, player: int) -> tuple[Column, Floats] | None:
        """A player's column and its numbers; None unless it has just one."""
        if len(self.groups[player]) != 1:
            return None
        (j,) = self.groups[player]
        return self.columns[j], _dense(self.numbers[:, [j]])[:, 0]

    def numbers_of(self, rows: Any, player: int) -> Floats:
        """`(rows, columns of the player)`."""
        return _dense(self.numbers[np.ix_(rows, np.array(self.groups[player], np.intp))])

    def text(self, player: int, numbers: Floats) -> str:
        """One row's values of a player's columns; nothing for more than three."""
        group = self.groups[player]
        cells = zip(group, numbers, strict=True) if len(group) <= 3 else ()
        return ", ".join(cell(self.columns[j], value, 24 // len(group)) for j, value in cells)

    def own_values(self, j: int, numbers: Floats) -> Any:
        own = self.columns[j].to_values(numbers)
        # NumPy would turn nanosecond times into integers on the way to an object array.
        return list(pd.Series(own)) if own.dtype.kind in "mM" else own

    def values(self) -> Array:
        """`(n, g)` in the user's terms: floats if all are numbers, and NaN or None for groups."""
        numbers = _dense(self.numbers)
        values = np.full((len(numbers), len(self.groups)), np.nan if self.is_numeric else None)
        for player, j in self.single:
            values[:, player] = self.own_values(j, numbers[:, j])
        return values

    def typed(self) -> dict[str, Array]:
        """`typed_cells` for all rows and players, as `(n, g)` arrays by their names in tables."""
        shape = len(self.weights), len(self.groups)
        values, labels = self.typed_cells(*np.indices(shape).reshape(2, -1))
        columns = {"feature_value": values}
        if labels is not None:
            columns["feature_label"] = labels.to_numpy(object, na_value=None)
        return {name: each.reshape(shape) for name, each in columns.items()}

    def typed_cells(self, rows: Ints, players: Ints) -> tuple[Floats, Any]:
        """These rows' own values of these players, as two table columns of one type each.

        The first has the numbers. The second has categories and times as text, or is None.
        """
        column = np.array([group[0] if len(group) == 1 else -1 for group in self.groups])[players]
        values = _dense(self.numbers[rows, column]).ravel() if len(rows) else np.empty(0)
        values[column < 0] = np.nan
        labelled = [j for _, j in self.single if self.columns[j].kind != "numeric"]
        if not labelled:
            return values, None
        codes, texts = np.full(len(rows), -1), list[str]()
        for j in labelled:
            lines = np.flatnonzero(column == j)
            own, distinct = pd.factorize(values[lines])
            codes[lines], values[lines] = np.where(own < 0, -1, len(texts) + own), np.nan
            texts += map(str, pd.Series(self.columns[j].to_values(distinct)))
        return values, pd.Series(texts, dtype=str).array.take(codes, allow_fill=True)


def row_index(key: Any, n_rows: int) -> Ints:
    """The positions that a position, slice, list or mask selects."""
    index = key if isinstance(key, slice) else np.atleast_1d(np.asarray(key))
    if (
        isinstance(index, np.ndarray)
        and index.size
        and (index.ndim != 1 or index.dtype.kind not in "iub")
    ):
        raise TypeError(
            f"Rows are chosen by a position, a slice, a list of positions or a mask, not by "
            f"{key!r:.60}. For one feature, try to_frame() or importance()."
        )
    chosen = np.arange(n_rows)[index] if np.size(index) else np.arange(0)  # type: ignore[arg-type]
    if not len(chosen):
        raise ValueError(f"That selects none of the {n_rows:,} rows. Choose at least one.")
    return chosen


def split_key(key: Any, n_feature_axes: int) -> tuple[Any, Any]:
    """The row part and the output part of a key that indexes like the `values` array."""
    everything = slice(None)
    parts = list(key) if isinstance(key, tuple) else [key]
    dots = next((place for place, part in enumerate(parts) if part is Ellipsis), len(parts))
    before, after = parts[:dots], parts[dots + 1 :]
    parts = [*before, *[everything] * (n_feature_axes + 2 - len(before) - len(after)), *after]
    rows, *features, output = parts
    keeps_features = all(isinstance(part, slice) and part == everything for part in features)
    if len(features) != n_feature_axes or not keeps_features:
        raise TypeError(
            "Choose rows as in result[:100], or an output as in result[..., 'yes']. Features "
            "cannot be left out, as the values would no longer add up to the prediction."
        )
    return rows, output


def _dense(numbers: Any) -> Floats:
    return np.asarray(numbers if isinstance(numbers, np.ndarray) else numbers.toarray())
