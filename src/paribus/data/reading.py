"""One view of every table that users bring: its column labels, and each column in pandas."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import narwhals as nw
import numpy as np
import pandas as pd
from scipy import sparse

from paribus.data.types import Ints, Name

Library = Literal["pandas", "polars", "pyarrow", "numpy", "sparse"]


@dataclass(frozen=True)
class Source:
    native: Any
    library: Library
    labels: tuple[Name, ...] | None
    """The column names, or None for an array."""

    @property
    def shape(self) -> tuple[int, int]:
        return int(self.native.shape[0]), int(self.native.shape[1])

    def series(self, position: int) -> pd.Series:
        if self.library == "pandas":
            return self._pandas_columns[position]
        if self.library == "sparse":
            return pd.Series(self.native[:, [position]].toarray().ravel())
        if self.library == "numpy":
            values = self.native[:, position]
            return pd.Series(values, dtype=object if values.dtype.kind in "OSU" else None)
        return _from_columnar(nw.from_native(self.native, eager_only=True)[:, position])

    @cached_property
    def _pandas_columns(self) -> list[pd.Series]:
        """`iloc` would take half of the time of explaining one row."""
        return [series for _, series in self.native.items()]

    def take(self, positions: Ints) -> Any:
        """A copy of some rows, in the user's own container."""
        if self.library in ("pandas", "pyarrow"):
            return self.native.take(positions)
        return self.native[positions]

    def rows_by_missing_marker(self, position: int) -> list[int]:
        """One row for each missing marker (None, NaN, null), where a column can have several."""
        if self.library in ("polars", "pyarrow"):
            column = nw.from_native(self.native, eager_only=True)[:, position]
            if not column.dtype.is_float():
                return []
            masks = [column.is_null(), column.is_nan().fill_null(False)]
            return [int(mask.arg_true()[0]) for mask in masks if mask.any()]
        series = self.series(position)
        if series.dtype != object:
            return []
        missing = np.flatnonzero(series.isna())
        return list(
            dict(zip(map(type, series.to_numpy()[missing]), missing.tolist(), strict=True)).values()
        )


def open_table(table: Any, argument: str = "X") -> Source:
    if isinstance(table, pd.DataFrame):
        return Source(table, "pandas", tuple(table.columns.tolist()))
    if nw.dependencies.is_polars_dataframe(table):
        return Source(table, "polars", tuple(table.columns))
    if nw.dependencies.is_pyarrow_table(table):
        return Source(table, "pyarrow", tuple(table.column_names))
    if sparse.issparse(table):
        return Source(table.tocsr(), "sparse", None)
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
    if array.ndim != 2:
        raise ValueError(
            f"{argument} must have rows and columns, but its shape is {array.shape}. Use "
            "reshape(-1, 1) for one feature, or reshape(1, -1) for one row."
        )
    return Source(array, "numpy", None)


def _from_columnar(column: nw.Series[Any]) -> pd.Series:
    """A polars or pyarrow column in pandas, without needing pyarrow for polars."""
    dtype = column.dtype
    if dtype == nw.Enum:
        return pd.Series(pd.Categorical(column.to_list(), dtype.categories, ordered=True))  # type: ignore[attr-defined]
    if column.implementation.is_pyarrow() and dtype == nw.Categorical:
        return column.to_native().unify_dictionaries().to_pandas()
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
