"""The explained rows' own values, which SHAP results keep for their tables and plots."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from paribus.data.column import Column
from paribus.data.dataset import Table
from paribus.data.types import Array, Floats, Groups, Ints


@dataclass(frozen=True, eq=False)
class ExplainedRows:
    columns: tuple[Column, ...]
    groups: Groups
    numbers: Any
    """`(n, p)`, sparse if the rows were."""
    weights: Floats
    positions: Ints
    """Where the rows are in the table that was explained."""

    @classmethod
    def of(cls, table: Table, columns: tuple[Column, ...], groups: Groups) -> "ExplainedRows":
        return cls(columns, groups, table.numbers, table.weights, table.positions)

    def take(self, index: Ints) -> "ExplainedRows":
        return replace(
            self,
            numbers=self.numbers[index],
            weights=self.weights[index],
            positions=self.positions[index],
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

    def cells(self, player: int) -> tuple[Column, Floats] | None:
        """A player's column and its numbers; None for a group of several columns."""
        if len(self.groups[player]) > 1:
            return None
        (j,) = self.groups[player]
        return self.columns[j], _dense(self.numbers[:, [j]])[:, 0]

    def members(self, row: int, player: int) -> list[Any]:
        """The values of a player's columns in one row, in the user's terms."""
        numbers = _dense(self.numbers[[row]])[0]
        cells = (self.columns[j].to_values(numbers[[j]]) for j in self.groups[player])
        return [pd.Series(cell).iloc[0] for cell in cells]

    def values(self) -> Array:
        """`(n, g)` in the user's terms: floats if all are numbers, and NaN or None for groups."""
        numbers = _dense(self.numbers)
        is_numeric = all(column.kind == "numeric" for column in self.columns)
        values = np.full((len(numbers), len(self.groups)), np.nan if is_numeric else None)
        for player, (j, *others) in enumerate(self.groups):
            if not others:
                own = self.columns[j].to_values(numbers[:, j])
                # NumPy would turn nanosecond times into integers on the way to an object array.
                values[:, player] = list(pd.Series(own)) if own.dtype.kind in "mM" else own
        return values

    def typed(self) -> dict[str, Array]:
        """`(n, g)` table columns of one type each: the numbers, and the rest as text."""
        numbers = _dense(self.numbers)
        values = np.full((len(numbers), len(self.groups)), np.nan)
        labels: Array | None = None
        for player, (j, *others) in enumerate(self.groups):
            if others:
                continue
            if self.columns[j].kind == "numeric":
                values[:, player] = numbers[:, j]
                continue
            labels = np.full(values.shape, None) if labels is None else labels
            known = ~np.isnan(numbers[:, j])
            distinct, slot = np.unique(numbers[known, j], return_inverse=True)
            texts = map(str, pd.Series(self.columns[j].to_values(distinct)))
            labels[known, player] = np.fromiter(texts, dtype=object)[slot]
        return {"feature_value": values} | ({} if labels is None else {"feature_label": labels})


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
