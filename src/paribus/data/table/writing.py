"""Builders of the table that a model expects: the container, order and dtypes of X."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from paribus.data.table.column import Column
from paribus.data.table.reading import Source, is_dictionary, without_views
from paribus.data.types import Array, Bools, Floats


class Writer(ABC):
    """Turns a matrix of numbers into a table. It keeps the form of X, and none of its rows."""

    def __init__(self, columns: Sequence[Column], form: Any) -> None:
        self.columns = columns
        self.form = form

    @abstractmethod
    def write(self, rows: Floats) -> Any: ...

    def marker(self, position: int) -> Any:
        """What it writes for a missing value in a column, where None also stands for null."""
        return cells.marker if (cells := self.objects.get(position)) else np.nan

    @cached_property
    def objects(self) -> "dict[int, _Cells]":
        """By position, the columns that hold Python objects."""
        return {}

    def for_columns(self, columns: Sequence[Column]) -> "Writer":
        return type(self)(columns, self.form)

    @cached_property
    def _all_plain(self) -> bool:
        return all(column.kind == "numeric" for column in self.columns)


def writer_for(source: Source, columns: Sequence[Column], original: Any) -> Writer:
    native = source.native
    if source.library == "polars":
        nan_is_missing = [s.dtype.is_float() and not s.null_count() for s in native.iter_columns()]
        return _PolarsWriter(columns, (native.schema, nan_is_missing))
    if source.library == "pyarrow":
        return _ArrowWriter(columns, (native.schema, [not c.null_count for c in native.columns]))
    if source.library == "sparse":
        return _SparseWriter(columns, (type(original), native.dtype))
    if source.tensor is not None:
        return _TensorWriter(columns, (source.tensor.dtype, source.tensor.device))
    if source.library == "numpy":
        objects = range(len(columns)) if native.dtype == object else ()
        return _ArrayWriter(columns, (native.dtype, [_Cells(source.series(j)) for j in objects]))
    cells = {j: _Cells(source.series(j)) for j, d in enumerate(native.dtypes) if d == np.object_}
    return _PandasWriter(columns, (native.columns, list(native.dtypes), cells))


def _plain(column: Column, numbers: Floats) -> tuple[Array, Bools]:
    """A numeric or time column in its own precision, and where it is missing.

    An integer column comes back as floats if it cannot hold one of the numbers.
    """
    missing = np.isnan(numbers)
    if column.is_time:
        return column.times(numbers), missing
    if not column.is_integer:
        return numbers.astype(column.dtype), missing
    filled = np.where(missing, 0.0, numbers) if missing.any() else numbers
    with np.errstate(invalid="ignore"):
        whole = filled.astype(column.dtype)
    return (whole if (whole == filled).all() else numbers.copy()), missing


def _flags(column: Column, numbers: Floats) -> Bools | None:
    """A shortcut for booleans without missing values, of which one-hot tables have many."""
    if column.levels != (False, True) or np.isnan(numbers).any():
        return None
    return np.asarray(numbers != 0)


class _Cells:
    """The cells of an object column: its missing marker, and its type of number."""

    def __init__(self, values: pd.Series) -> None:
        missing = values.isna().to_numpy()
        self.marker = values.iloc[missing.argmax()] if missing.any() else np.nan
        self.decimal = isinstance(values.iloc[missing.argmin()], Decimal)

    def write(self, column: Column, numbers: Floats) -> Array:
        if column.is_categorical:
            return np.fromiter((*column.cells, self.marker), dtype=object)[column.codes(numbers)]
        values, missing = _plain(column, numbers)
        if self.decimal:
            values = np.array([Decimal(str(number)) for number in values])
        elif column.timezone is not None:
            values = column.to_values(numbers)
        elif column.is_time and not column.holds_days:
            values = np.asarray(pd.Index(values).astype(object))
        cells = values.astype(object)
        cells[missing] = self.marker
        return cells


def _narrowed(rows: Floats, dtype: np.dtype[Any]) -> Array:
    with np.errstate(invalid="ignore"):
        narrow = rows.astype(dtype)
    return narrow if dtype.kind == "f" or (narrow == rows).all() else rows.copy()


class _ArrayWriter(Writer):
    def write(self, rows: Floats) -> Array:
        dtype, cells = self.form
        if cells:
            parts = [cells[j].write(c, rows[:, j]) for j, c in enumerate(self.columns)]
            return np.stack(parts, axis=1)
        if dtype.kind in "SUmM":
            parts = [c.to_values(rows[:, j]) for j, c in enumerate(self.columns)]
            return np.stack(parts, axis=1).astype(dtype.kind if dtype.kind in "SU" else dtype)
        return _narrowed(self._labels_restored(rows), dtype)

    @cached_property
    def objects(self) -> dict[int, _Cells]:
        return dict(enumerate(self.form[1])) if isinstance(self.form[1], list) else {}

    def _labels_restored(self, rows: Floats) -> Floats:
        if self._all_plain:
            return rows
        rows = rows.copy()
        for j, column in enumerate(self.columns):
            if column.is_categorical:
                rows[:, j] = np.array([*column.levels, np.nan])[column.codes(rows[:, j])]
        return rows


class _SparseWriter(_ArrayWriter):
    def write(self, rows: Floats) -> Any:
        container, dtype = self.form
        matrix = sparse.csr_array(self._labels_restored(rows))
        matrix.data = _narrowed(matrix.data, dtype)
        return container(matrix)


class _TensorWriter(_ArrayWriter):
    def write(self, rows: Floats) -> Any:
        import torch

        dtype, device = self.form
        values = torch.tensor(np.ascontiguousarray(self._labels_restored(rows)))
        fits = dtype.is_floating_point or (values.to(dtype) == values).all()
        return values.to(device, dtype if fits else torch.get_default_dtype())


class _FrameWriter(Writer):
    """Writes column by column; a categorical one is a look-up in its ready-made levels."""

    @abstractmethod
    def _levels(self, position: int, labels: list[Any]) -> Callable[[Array], Any]:
        """The look-up from codes to a native column; the code past `labels` is missing."""

    @abstractmethod
    def _measured(self, position: int, values: Array, missing: Bools) -> Any: ...

    @cached_property
    def _lookups(self) -> dict[int, Callable[[Array], Any]]:
        return {}

    def __getstate__(self) -> dict[str, Any]:
        return {"columns": self.columns, "form": self.form}

    def _column(self, position: int, numbers: Floats) -> Any:
        column = self.columns[position]
        if not column.is_categorical:
            return self._measured(position, *_plain(column, numbers))
        if position not in self._lookups:
            self._lookups[position] = self._levels(position, list(column.cells))
        return self._lookups[position](column.codes(numbers))

    def marker(self, position: int) -> Any:
        column = self.columns[position]
        is_float = column.kind == "numeric" and not column.is_integer
        return np.nan if is_float and self.form[1][position] else None

    def _widened(self, position: int, values: Array) -> bool:
        return self.columns[position].is_integer and values.dtype.kind == "f"


class _PandasWriter(_FrameWriter):
    def write(self, rows: Floats) -> pd.DataFrame:
        labels = self.form[0]
        if self._float_dtype is not None:
            return pd.DataFrame(rows.astype(self._float_dtype), columns=labels.copy(), copy=False)
        parts = {j: self._column(j, rows[:, j]) for j in range(len(labels))}
        frame = pd.DataFrame(parts, copy=False)
        frame.columns = labels.copy()
        return frame

    @cached_property
    def objects(self) -> dict[int, _Cells]:
        return dict(self.form[2])

    def marker(self, position: int) -> Any:
        if cells := self.objects.get(position):
            return cells.marker
        dtype = self.form[1][position]
        if is_dictionary(dtype):  # it is read as plain categories
            return np.nan
        return getattr(dtype, "na_value", pd.NaT if dtype.kind in "mM" else np.nan)

    @cached_property
    def _float_dtype(self) -> Any:
        """The one float dtype of all columns, if they have one: such a frame is one array."""
        first, *others = set(self.form[1])
        is_float = isinstance(first, np.dtype) and first.kind == "f"
        return first if is_float and not others and self._all_plain else None

    def _column(self, position: int, numbers: Floats) -> Any:
        column = self.columns[position]
        if cells := self.objects.get(position):
            return pd.Series(cells.write(column, numbers), dtype=object, copy=False)
        if self.form[1][position] == np.bool_ and (flags := _flags(column, numbers)) is not None:
            return flags
        return super()._column(position, numbers)

    def _levels(self, position: int, labels: list[Any]) -> Callable[[Array], Any]:
        dtype = self.form[1][position]
        if isinstance(dtype, pd.ArrowDtype):
            lookup = _arrow_levels(dtype.pyarrow_dtype, labels)
            return lambda codes: pd.Series(pd.arrays.ArrowExtensionArray(lookup(codes)))
        if isinstance(dtype, pd.CategoricalDtype) and len(labels) > len(dtype.categories):
            dtype = pd.CategoricalDtype(labels, dtype.ordered)
        levels = pd.Series(labels, dtype=object).astype(dtype).array
        return lambda codes: pd.Series(
            levels.take(np.where(codes == len(labels), -1, codes), allow_fill=True), copy=False
        )

    def _measured(self, position: int, values: Array, missing: Bools) -> Any:
        dtype, column = self.form[1][position], self.columns[position]
        if column.timezone is not None:
            return (
                pd.Series(values).dt.tz_localize("UTC").dt.tz_convert(column.timezone).astype(dtype)
            )
        if column.is_integer and missing.any() and isinstance(dtype, np.dtype):
            return np.where(missing, np.nan, values)
        if isinstance(dtype, np.dtype) or self._widened(position, values):
            return values
        series = pd.Series(values).astype(dtype)
        return series.mask(missing) if missing.any() else series


class _PolarsWriter(_FrameWriter):
    def write(self, rows: Floats) -> Any:
        import polars as pl

        names = self.form[0].names()
        return pl.DataFrame({name: self._column(j, rows[:, j]) for j, name in enumerate(names)})

    def _levels(self, position: int, labels: list[Any]) -> Callable[[Array], Any]:
        import polars as pl

        dtype = self.form[0].dtypes()[position]
        if isinstance(dtype, pl.Enum):
            dtype = pl.Enum(labels)
        lookup: Callable[[Array], Any] = pl.Series([*labels, None], dtype=dtype).gather
        return lookup

    def _measured(self, position: int, values: Array, missing: Bools) -> Any:
        import polars as pl

        series = pl.Series(values)
        if missing.any() and not self.form[1][position]:
            series = series.scatter(np.flatnonzero(missing), None)
        if self._widened(position, values):
            return series
        return series.cast(self.form[0].dtypes()[position])


class _ArrowWriter(_FrameWriter):
    def write(self, rows: Floats) -> Any:
        import pyarrow as pa

        names = self.form[0].names
        return pa.table([self._column(j, rows[:, j]) for j in range(len(names))], names=names)

    def _levels(self, position: int, labels: list[Any]) -> Callable[[Array], Any]:
        return _arrow_levels(self.form[0].types[position], labels)

    def _measured(self, position: int, values: Array, missing: Bools) -> Any:
        import pyarrow as pa

        nan_is_missing = self.form[1][position] and values.dtype.kind == "f"
        array = pa.array(values, mask=None if nan_is_missing else missing)
        if self._widened(position, values):
            return array
        return array.cast(self.form[0].types[position])


def _arrow_levels(kind: Any, labels: list[Any]) -> Callable[[Array], Any]:
    import pyarrow as pa

    if pa.types.is_dictionary(kind):
        levels = pa.DictionaryArray.from_arrays(
            pa.array([*range(len(labels)), None], kind.index_type),
            pa.array(labels, kind.value_type),
            ordered=kind.ordered,
        )
        return lambda codes: levels.take(codes)
    levels = pa.array([*labels, None], without_views(kind))
    return lambda codes: levels.take(codes).cast(kind)
