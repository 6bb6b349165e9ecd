"""One view of every table that users bring: its column labels, and each column in pandas."""

import sys
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import narwhals as nw
import numpy as np
import pandas as pd
from scipy import sparse

from paribus.data.table.column import Column
from paribus.data.types import Array, Ints, Name

Library = Literal["pandas", "polars", "pyarrow", "numpy", "sparse"]
_FEW_CELLS, _WIDE = 2**20, 16


@dataclass(frozen=True)
class Source:
    native: Any
    library: Library
    labels: tuple[Name, ...] | None
    """The column names, or None for an array."""
    tensor: Any = None
    """The torch tensor of which `native` is the array."""

    @property
    def shape(self) -> tuple[int, int]:
        return int(self.native.shape[0]), int(self.native.shape[1])

    @property
    def index(self) -> pd.Index | None:
        return self.native.index if self.library == "pandas" else None

    def series(self, position: int) -> pd.Series:
        if self.library == "pandas" and self._plain_columns:
            return _plain_categories(self.native.iloc[:, position])
        if self.library == "pandas":
            return self._pandas_columns[position]
        if self.library == "sparse":
            return pd.Series(self.native[:, [position]].toarray().ravel())
        if self.library == "numpy":
            values = self.native[:, position]
            return pd.Series(values, dtype=object if values.dtype.kind in "OSU" else None)
        return _from_columnar(nw.from_native(self.native, eager_only=True)[:, position])

    def numbers_of(self, position: int, column: Column) -> Array | None:
        """A shortcut to cells that need no translation to be the numbers of `column`."""
        is_array = self.library == "numpy"
        cells = self.native[:, position] if is_array else self._plain_columns.get(position)
        kinds = "iufb" if column.kind == "numeric" else "b" * (column.levels == (False, True))
        return cells if cells is not None and cells.dtype.kind in kinds else None

    @cached_property
    def _plain_columns(self) -> dict[int, Array]:
        """Of a few wide rows in pandas, for which a Series per column would take far longer."""
        if self.library != "pandas" or self.native.size > _FEW_CELLS or self.shape[1] < _WIDE:
            return {}
        found: dict[int, Array] = {}
        kinds = [d.kind if isinstance(d, np.dtype) else "O" for d in self.native.dtypes.tolist()]
        for wanted, dtype in (("iuf", np.float64), ("b", np.bool_)):
            if places := [j for j, kind in enumerate(kinds) if kind in wanted]:
                cells = self.native.take(places, axis=1).to_numpy(dtype)
                found.update(zip(places, cells.T, strict=True))
        return found if 2 * len(found) > len(kinds) else {}

    @cached_property
    def _pandas_columns(self) -> list[pd.Series]:
        """`iloc` would take half of the time of explaining one row."""
        return [_plain_categories(series) for _, series in self.native.items()]

    def take(self, positions: Ints) -> Any:
        """A copy of some rows, in the user's own container."""
        if self.library == "pandas":
            return self.native.take(positions)
        if self.library == "pyarrow":
            return _arrow_rows(self.native, positions)
        return (
            self.native[positions]
            if self.tensor is None
            else self.tensor[positions.tolist()].detach()
        )

    def missing_markers(self, position: int) -> dict[int, Any]:
        """From one row to its marker, for each of a column's markers: None (or null), NaN, NA."""
        if self.library in ("polars", "pyarrow"):
            column = nw.from_native(self.native, eager_only=True)[:, position]
            masks: dict[Any, Any] = {None: column.is_null()}
            if column.dtype.is_float():
                masks[np.nan] = column.is_nan().fill_null(False)
            return {int(mask.arg_true()[0]): marker for marker, mask in masks.items() if mask.any()}
        series = self.series(position)
        rows = np.flatnonzero(series.isna())[: None if series.dtype == object else 1]
        markers = series.array[rows]
        by_kind = dict(
            zip(map(type, markers), zip(rows.tolist(), markers, strict=True), strict=True)
        )
        return dict(by_kind.values())


def is_tensor(thing: Any) -> bool:
    return isinstance(thing, getattr(sys.modules.get("torch"), "Tensor", ()))


def as_array(values: Any) -> Array:
    """Also for a tensor on another device, with gradients, or of a precision that numpy lacks."""
    if not is_tensor(values):
        return np.asarray(values)
    is_odd = values.is_floating_point() and values.element_size() < 4
    return np.asarray((values.float() if is_odd else values).numpy(force=True))


def open_table(table: Any, argument: str = "X") -> Source:
    if isinstance(table, Source):
        return table
    if isinstance(table, pd.DataFrame):
        return Source(table, "pandas", tuple(table.columns.tolist()))
    if nw.dependencies.is_polars_dataframe(table):
        return Source(table, "polars", tuple(table.columns))
    if nw.dependencies.is_pyarrow_table(table):
        return Source(table, "pyarrow", tuple(table.column_names))
    if sparse.issparse(table):
        return Source(table.tocsr(), "sparse", None)
    if is_tensor(table):
        return replace(open_table(as_array(table), argument), tensor=table)
    return Source(_two_dimensional(table, argument), "numpy", None)


def _two_dimensional(table: Any, argument: str) -> Array:
    if not isinstance(table, np.ndarray | list | tuple):
        raise TypeError(
            f"{argument} must be a pandas, polars or pyarrow table, a 2-D array or a sparse "
            f"matrix, not {type(table).__name__}."
        )
    if np.ma.is_masked(table):
        raise TypeError(f"{argument} is a masked array. Pass {argument}.filled(np.nan).")
    array = np.asarray(table)
    if array.dtype.kind in "SU" and not isinstance(table, np.ndarray):
        array = np.array(table, dtype=object)  # numpy would turn the numbers into text
    if array.ndim > 2:
        raise ValueError(
            f"{argument} must have rows and columns, but its shape is {array.shape}. Flatten each "
            f"row with {argument}.reshape(len({argument}), -1), and pass a function that gives the "
            f"model rows.reshape(-1, {', '.join(map(str, array.shape[1:]))})."
        )
    if array.ndim != 2:
        raise ValueError(
            f"{argument} must have rows and columns, but its shape is {array.shape}. Use "
            "reshape(-1, 1) for one feature, or reshape(1, -1) for one row."
        )
    return array


def _from_columnar(column: nw.Series[Any]) -> pd.Series:
    """A polars or pyarrow column in pandas, without needing pyarrow for polars."""
    dtype = column.dtype
    if dtype == nw.Enum:
        return pd.Series(pd.Categorical(column.to_list(), dtype.categories, ordered=True))  # type: ignore[attr-defined]
    if column.implementation.is_pyarrow() and dtype == nw.Categorical:
        return pd.Series(from_dictionary(column.to_native()))
    if column.implementation.is_pyarrow() and hasattr(column.to_native().type, "run_end_type"):
        return pd.Series(pd.arrays.ArrowExtensionArray(column.to_native()))  # `describe` refuses it
    if dtype in (nw.Int128, nw.UInt128):  # numpy has no integers of that size
        return pd.Series(column.to_list(), dtype=object)
    if dtype.is_integer():
        filled = column.fill_null(0).to_numpy()
        return pd.Series(pd.arrays.IntegerArray(filled, column.is_null().to_numpy()))
    if dtype.is_float() or dtype == nw.Duration:
        return pd.Series(column.to_numpy())
    if isinstance(dtype, nw.Datetime):
        if dtype.time_zone is None:
            return pd.Series(column.to_numpy())
        utc = column.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        return pd.Series(utc.to_numpy()).dt.tz_localize("UTC").dt.tz_convert(dtype.time_zone)
    return pd.Series(column.to_list(), dtype=object)


def from_dictionary(array: Any) -> pd.Categorical:
    """A chunked Arrow dictionary. Unlike pandas' levels, its own may repeat, or be null."""
    import pyarrow as pa

    chunks = array.chunks or [pa.array([], array.type)]
    entries = [pd.Series(chunk.dictionary.to_pylist(), dtype=object) for chunk in chunks]
    places, levels = pd.factorize(pd.concat(entries))
    by_chunk = np.split(places, np.cumsum([len(each) for each in entries])[:-1])
    codes = [
        np.append(found, -1)[chunk.indices.cast(pa.int64()).fill_null(-1).to_numpy()]
        for chunk, found in zip(chunks, by_chunk, strict=True)
    ]
    return pd.Categorical.from_codes(np.concatenate(codes), levels, array.type.ordered)


def is_dictionary(dtype: Any) -> bool:
    """Whether a pandas dtype wraps an Arrow dictionary."""
    return isinstance(dtype, pd.ArrowDtype) and hasattr(dtype.pyarrow_dtype, "index_type")


def _plain_categories(series: pd.Series) -> pd.Series:
    if not is_dictionary(series.dtype):
        return series
    return pd.Series(from_dictionary(series.array.__arrow_array__()))


def without_views(kind: Any) -> Any:
    """An Arrow type with the same values, from which rows can be taken."""
    import pyarrow as pa

    plain = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
    return plain.get(kind, kind)


def _arrow_rows(table: Any, positions: Ints) -> Any:
    taken = [each.cast(without_views(each.type)).take(positions).cast(each.type) for each in table]
    return type(table).from_arrays(taken, schema=table.schema)
