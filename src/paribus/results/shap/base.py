"""What SHAP values and SHAP interaction values share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from paribus.data.arguments.labels import chosen_rows
from paribus.data.types import Floats, Ints, Name
from paribus.plots.data.text import labels
from paribus.results.base import Result
from paribus.results.shap.rows import ExplainedRows, row_index, split_key
from paribus.results.tables import name_column


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Attribution(Result):
    """Predictions split into parts, with rows on the first axis and outputs on the last."""

    features: tuple[Name, ...]
    values: Floats
    base_values: Floats
    predictions: Floats
    exact: bool
    method: str
    _rows: ExplainedRows
    _has_fold: bool = False
    """Whether the last entry of `features` is what the row's own fold adds, which is no reason."""

    @property
    def row_labels(self) -> pd.Index | None:
        """The index of the explained rows, if they came from pandas."""
        return self._rows.labels.index

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[Self]:
        return (self[row] for row in range(len(self)))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self.values, dtype=dtype, copy=copy)

    def __getitem__(self, key: Any) -> Self:
        """Some rows, as in `result[:100]`, or some outputs, as in `result[..., "yes"]`.

        Rows are positions, a slice or a mask; outputs are names or positions. Every axis is kept.
        A pandas Index holds row labels, and a boolean Series is matched by label.
        """
        row_key, output_key = split_key(key, self.values.ndim - 2)
        rows = row_index(chosen_rows("rows", row_key, self.row_labels), len(self))
        if isinstance(output_key, slice):
            outputs = np.arange(len(self.outputs))[output_key]
        else:
            keys = output_key if isinstance(output_key, list | np.ndarray) else [output_key]
            outputs = np.array([self._output(each) for each in keys], dtype=np.intp)
        if not len(outputs):
            raise ValueError(f"That selects none of the outputs {list(self.outputs)}.")
        return replace(
            self,
            **self._selected(rows, outputs),
            base_values=self.base_values[outputs],
            n_rows=len(rows),
            outputs=tuple(self.outputs[k] for k in outputs),
            _rows=self._rows.take(rows),
        )

    def _selected(self, rows: Ints, outputs: Ints) -> dict[str, Any]:
        return {
            "values": self.values[rows][..., outputs],
            "predictions": self.predictions[rows][:, outputs],
        }

    @property
    def _n_ranked(self) -> int:
        return len(self.features) - self._has_fold

    @cached_property
    def _feature_labels(self) -> list[str]:
        return labels(self.features)

    def _cell_labels(self, row: int, players: Ints) -> list[str]:
        """Some players with one row's own values, as in "age = 31"."""
        found = []
        for player in players:
            name, size = self._feature_labels[player], len(self._rows.groups[player])
            if text := self._rows.text(player, self._rows.numbers_of([row], player)[0]):
                name += f" = {text}"
            elif size > 1 and "columns)" not in name:
                name += f" ({size:,} columns)"
            found.append(name)
        return found

    def _label_column(self) -> dict[str, Any]:
        """For a table with a line for each entry of `values`."""
        column = self._rows.labels.column()
        return {name: each.repeat(self.values[0].size) for name, each in column.items()}

    def _sizes(self) -> Floats:
        """The weighted mean of the absolute values over the rows."""
        shares, step = self._rows.shares, max(1, 2**20 // self.values[0].size)
        parts = (slice(start, start + step) for start in range(0, len(self), step))
        return np.asarray(sum(np.tensordot(shares[p], np.abs(self.values[p]), 1) for p in parts))

    def _key_columns(self, *feature_columns: str) -> dict[str, Any]:
        """The columns that name each entry of the flattened `values`."""
        features = name_column(self.features)
        outputs = name_column(self.outputs)
        axes = [self._rows.positions, *[features] * len(feature_columns), outputs]
        grids = np.meshgrid(*axes, indexing="ij", copy=False)
        names = ["row", *feature_columns, "output"]
        return {name: grid.ravel() for name, grid in zip(names, grids, strict=True)}

    def _heading(self) -> str:
        rows = f"{self.n_rows:,} row{'s' * (self.n_rows != 1)}"
        facts = f"{self.units}{self._per}; {rows}; {self.engine} engine; {self.method}"
        return f"{self._title()} ({facts})"


def wide_names(features: Sequence[Name], outputs: Sequence[Name]) -> list[Name]:
    """The columns of a wide table: one per feature and output, all of one type for Parquet."""
    if len(outputs) == 1:
        return list(name_column(features))
    return [f"{feature}|{output}" for feature in features for output in outputs]
