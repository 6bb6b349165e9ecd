"""The two ways from rows of X to a last step's columns: directly, or through a pipeline."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from paribus.data.arguments.checks import preview
from paribus.data.arguments.messages import Argument, Message
from paribus.data.dataset import BLOCK_CELLS
from paribus.data.table.column import Column, describe
from paribus.data.table.reading import open_table
from paribus.data.table.schema import Schema
from paribus.data.types import Bools, Floats, Ints
from paribus.models.inputs import Inputs
from paribus.models.tree_model import Encoding
from paribus.models.wrappers.steps import transform


class DtypeMattersError(ValueError):
    """A pipeline encodes whole numbers otherwise once their column is of floats."""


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
        encoded = self.inputs.encode(self._as_held(schema, numbers), self.positions, translated)
        if schema.library == "sparse" and self.inputs.absent_is_missing:
            encoded[encoded == 0] = np.nan
        return encoded

    def _as_held(self, schema: Schema, numbers: Floats) -> Floats:
        """Rounded as X's own floats would be, where those are coarser than the model's."""
        finest, held = np.dtype(self.inputs.precision).itemsize, numbers
        for i, j in enumerate(self.owner.tolist()):
            dtype = schema.columns[j].dtype
            if dtype.itemsize < finest and dtype.kind == "f":
                held = numbers.copy(order="F") if held is numbers else held
                with np.errstate(over="ignore"):
                    held[:, i] = numbers[:, i].astype(dtype)
        return held


@dataclass(frozen=True, eq=False)
class StepsEncoding:
    """The values come from the user's own steps; only the columns in use are made dense."""

    inputs: Inputs
    owner: Ints
    positions: Ints
    steps: tuple[Any, ...]
    taken: Ints
    """Where the steps' output has each of these columns."""
    width: int
    """The number of columns in that output."""
    cells_per_row: int
    """How many of them a row stores."""

    def __call__(self, schema: Schema, rows: Floats) -> Floats:
        at_once = max(1, BLOCK_CELLS // self.cells_per_row)
        if 0 < len(rows) <= at_once:
            return self._encode(schema, rows)
        encoded = np.empty((len(rows), len(self.owner)), order="F")
        for start in range(0, len(rows), at_once):
            part = slice(start, start + at_once)
            encoded[part] = self._encode(schema, rows[part])
        return encoded

    def _encode(self, schema: Schema, rows: Floats) -> Floats:
        table = transform(self.steps, schema.write(rows))
        if table.shape != (len(rows), self.width):
            raise ValueError(
                f"The pipeline's steps made a table of shape {table.shape} from {len(rows):,} "
                f"rows. The model needs every row, and the same {self.width:,} columns each time."
            )
        if sparse.issparse(table):
            stored = table.tocsr()[:, self.taken].tocoo()
            absent = np.nan if self.inputs.absent_is_missing else 0.0
            numbers = np.full(stored.shape, absent, order="F")
            numbers[stored.row, stored.col] = stored.data
            return self.inputs.encode(numbers, self.positions, {})
        if isinstance(table, pd.DataFrame) and not self.inputs.labels and _is_numeric(table):
            table = table.to_numpy(np.float64)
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


@dataclass(frozen=True, eq=False)
class PipelineEncoding(StepsEncoding):
    """Steps that act column by column, so that encoded cells can be reused in changed rows."""

    check_rows: Floats
    """Rows of X, among them some with a missing value in each column that has any."""

    def _encode(self, schema: Schema, rows: Floats) -> Floats:
        """One fraction or NaN turns an integer column into floats. That must change no other cell,
        but it does where the steps make text of it, or compute in single precision until then.
        """
        newly_missing = np.isnan(rows).any(axis=0) & self._complete
        widened = [
            schema.columns[j].name
            for j in np.flatnonzero(schema.widens(rows) | newly_missing)
            if schema.columns[j].is_integer
        ]
        if not widened:
            return super()._encode(schema, rows)
        known = self.check_rows[: max(1, BLOCK_CELLS // max(self.cells_per_row, len(self.owner)))]
        encoded, beside = np.split(super()._encode(schema, np.vstack([rows, known])), [len(rows)])
        alone = super()._encode(schema, known)
        if not np.allclose(beside, alone, rtol=1e-12, atol=0, equal_nan=True):
            problem = (
                f"The integer columns {preview(widened)} would have to hold a fraction or NaN, and "
                "the pipeline then encodes every row differently. Use whole numbers, convert them "
                "to floats, or pass "
            )
            raise DtypeMattersError(Message(problem, Argument("engine", "generic"), "."))
        return encoded

    @cached_property
    def _complete(self) -> Bools:
        return np.asarray(~np.isnan(self.check_rows).any(axis=0))


@dataclass(frozen=True, eq=False)
class Unchanged:
    """For rows that are encoded already."""

    owner: Ints

    def __call__(self, schema: Schema, rows: Floats) -> Floats:
        return rows


@dataclass(frozen=True, eq=False)
class Unfolding:
    """An encoding of X's own columns, for rows in which blocks of dummies are folded."""

    encoding: Encoding
    owner: Ints

    def __call__(self, schema: Schema, rows: Floats) -> Floats:
        return self.encoding(schema.unfolded, schema.unfold(rows))


def _is_numeric(frame: pd.DataFrame) -> bool:
    return all(isinstance(each, np.dtype) and each.kind in "biuf" for each in set(frame.dtypes))


def cells_per_row(table: Any) -> int:
    return max(1, table.nnz // table.shape[0] if sparse.issparse(table) else table.shape[1])
