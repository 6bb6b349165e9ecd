"""The two ways from rows of X to a last step's columns: directly, or through a pipeline."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from paribus.data.column import Column, describe
from paribus.data.dataset import BLOCK_CELLS
from paribus.data.reading import open_table
from paribus.data.schema import Schema
from paribus.data.types import Floats, Ints
from paribus.models.inputs import Inputs
from paribus.models.unwrapping import transform


@dataclass(frozen=True, eq=False)
class DirectEncoding:
    inputs: Inputs
    owner: Ints
    positions: Ints
    """Where the model has each of these columns; that differs if it finds them by name."""

    def __call__(self, schema: Schema, rows: Floats) -> Floats:
        takes_all = np.array_equal(self.owner, np.arange(rows.shape[1]))
        pairs = zip(self.positions.tolist(), self.owner.tolist(), strict=True)
        translated = {
            i: schema.columns[j]
            for i, (position, j) in enumerate(pairs)
            if self.inputs.translates(position, schema.columns[j])
        }
        numbers = rows if takes_all else rows[:, self.owner]
        encoded = self.inputs.encode(numbers, self.positions, translated)
        if schema.library == "sparse" and self.inputs.absent_is_missing:
            encoded[encoded == 0] = np.nan
        return encoded


@dataclass(frozen=True, eq=False)
class PipelineEncoding:
    """The values come from the user's own steps; only the columns in use are made dense."""

    inputs: Inputs
    owner: Ints
    positions: Ints
    steps: tuple[Any, ...]
    taken: Ints
    """Where the steps' output has each of these columns."""
    cells_per_row: int
    """The size of one row of that output."""

    def __call__(self, schema: Schema, rows: Floats) -> Floats:
        size = max(1, BLOCK_CELLS // self.cells_per_row)
        if 0 < len(rows) <= size:
            return self._encode(schema, rows)
        encoded = np.empty((len(rows), len(self.owner)), order="F")
        for start in range(0, len(rows), size):
            encoded[start : start + size] = self._encode(schema, rows[start : start + size])
        return encoded

    def _encode(self, schema: Schema, rows: Floats) -> Floats:
        table = transform(self.steps, schema.write(rows))
        if sparse.issparse(table):
            stored = table.tocsr()[:, self.taken].tocoo()
            absent = np.nan if self.inputs.absent_is_missing else 0.0
            numbers = np.full(stored.shape, absent, order="F")
            numbers[stored.row, stored.col] = stored.data
            return self.inputs.encode(numbers, self.positions, {})
        if isinstance(table, np.ndarray) and table.dtype.kind in "biuf":
            numbers = table if len(self.taken) == table.shape[1] else table[:, self.taken]
            coded = {
                i: Column(position, "numeric", table.dtype)
                for i, position in enumerate(self.positions.tolist())
                if position in self.inputs.labels
            }
            return self.inputs.encode(numbers, self.positions, coded)
        return self._encode_mixed(table)

    def _encode_mixed(self, table: Any) -> Floats:
        source = open_table(table)
        numbers = np.empty((source.shape[0], len(self.taken)), order="F")
        translated = {}
        for i, j in enumerate(self.taken.tolist()):
            series = source.series(j)
            column = describe(source.labels[j] if source.labels else j, series)
            numbers[:, i] = column.to_numbers(series)
            if self.inputs.translates(int(self.positions[i]), column):
                translated[i] = column
        return self.inputs.encode(numbers, self.positions, translated)


def cells_per_row(table: Any) -> int:
    return max(1, table.nnz // table.shape[0] if sparse.issparse(table) else table.shape[1])
