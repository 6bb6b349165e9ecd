"""The kinds of value that JSON lacks. Each is taken apart into simpler values, and built from them.

Like the names of classes, the kinds and the meaning of their parts never change.
"""

import datetime as dt
import io
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any, NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from scipy import sparse

from paribus.data.types import Array
from paribus.results.tables import objects


class StoredKind(NamedTuple):
    holds: Callable[[Any], bool]
    parts: Callable[[Any], tuple[Any, ...]]
    build: Callable[..., Any]


def _is(*types: Any) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, types)


def _is_from(library: str, name: str) -> Callable[[Any], bool]:
    """A test that needs no import of the library."""
    return lambda v: type(v).__name__ == name and type(v).__module__.partition(".")[0] == library


def _zone_parts(zone: Any) -> tuple[Any, ...]:
    """A name or, where the offset never changes, that; and whether the zone is pytz's."""
    name = getattr(zone, "key", None) or getattr(zone, "zone", None)
    if name is None and zone.utcoffset(None) is None:
        raise TypeError(f"The time zone {zone!r} cannot be stored. Use one from zoneinfo.")
    return name or zone.utcoffset(None), hasattr(zone, "localize")


def _zone(name: Any, is_pytz: bool = False) -> Any:
    """One of pytz comes back as pandas' default, which is pytz's before pandas 3."""
    if not isinstance(name, str):
        return dt.timezone(name)
    zone = ZoneInfo(name)
    return pd.DatetimeTZDtype(tz=zone.key).tz if is_pytz else zone


def _timestamp(utc: np.datetime64, zone: Any) -> pd.Timestamp:
    return pd.Timestamp(utc) if zone is None else pd.Timestamp(utc, tz="UTC").tz_convert(zone)


def _extension_parts(array: Any) -> tuple[Any, ...]:
    """The dtype's name, unless pandas could not read it back, and the items."""
    name = str(array.dtype)
    if name == "string":
        name += f"[{array.dtype.storage}]"
    try:
        pd.api.types.pandas_dtype(name)
    except (TypeError, NotImplementedError):
        name = "object"
    return name, tuple(array)


def _extension_array(dtype: str, items: tuple[Any, ...]) -> Any:
    cells = pd.Series(objects(items), dtype=object)
    typed = cells.astype(dtype)
    # Where pandas has no dtype "str", it makes text of missing values too.
    return _cells(cells if typed.dtype == object else typed)


def _cells(labelled: Any) -> Any:
    """The array behind a pandas index or column."""
    return labelled.to_numpy() if isinstance(labelled.dtype, np.dtype) else labelled.array


def _frame(index: pd.Index, columns: pd.Index, cells: tuple[Any, ...]) -> pd.DataFrame:
    series = {j: pd.Series(each, dtype=each.dtype) for j, each in enumerate(cells)}
    return pd.DataFrame(series).set_axis(index).set_axis(columns, axis=1)


def _sparse_parts(matrix: Any) -> tuple[Any, ...]:
    rows = matrix.tocsr()
    return (
        matrix.format,
        sparse.isspmatrix(matrix),
        rows.shape,
        rows.data,
        rows.indices,
        rows.indptr,
    )


def _sparse(layout: str, is_matrix: bool, shape: tuple[int, int], *arrays: Array) -> Any:
    rows = (sparse.csr_matrix if is_matrix else sparse.csr_array)(arrays, shape, copy=True)
    rows.check_format(full_check=True)  # SciPy's loops trust the indices
    return rows.tocsc() if layout == "csc" else rows


def _arrow_parts(table: Any) -> tuple[Array]:
    import pyarrow

    stream = io.BytesIO()
    with pyarrow.ipc.new_stream(stream, table.schema) as writer:
        writer.write_table(table)
    return (np.frombuffer(stream.getvalue(), np.uint8),)


def _arrow_array_parts(array: Any) -> tuple[Array]:
    import pyarrow

    return _arrow_parts(pyarrow.table({"cells": array.__arrow_array__()}))


def _arrow(stream: Array) -> Any:
    import pyarrow

    table = pyarrow.ipc.open_stream(stream.tobytes()).read_all()
    table.validate(full=True)
    return table


def _polars(stream: Array) -> Any:
    import polars

    content = stream.tobytes()
    if b"ARROW:extension:name" in content:  # polars keeps Python objects as such, by their address
        raise ValueError("a table has an extension type")
    return polars.read_ipc_stream(io.BytesIO(content))


KINDS = {
    "float": StoredKind(lambda v: type(v) is float, lambda v: (repr(v),), float),
    "list": StoredKind(lambda v: type(v) in (list, range), tuple, lambda *items: list(items)),
    "dict": StoredKind(_is(Mapping), lambda v: tuple(v.items()), lambda *items: dict(items)),
    "bytes": StoredKind(lambda v: type(v) is bytes, lambda v: (v.hex(),), bytes.fromhex),
    "decimal": StoredKind(_is(Decimal), lambda v: (str(v),), Decimal),
    "uuid": StoredKind(_is(UUID), lambda v: (str(v),), UUID),
    "dtype": StoredKind(_is(np.dtype), lambda v: (v.str,), np.dtype),
    "scalar": StoredKind(
        lambda v: isinstance(v, np.generic) and v.dtype.kind in "biufmMUS" and v.dtype.char != "g",
        lambda v: (v.dtype, v.astype(np.int64).item() if v.dtype.kind in "mM" else v.item()),
        lambda dtype, item: np.array(item).astype(dtype)[()],
    ),
    "objects": StoredKind(
        _is(np.ndarray),
        lambda v: (v.shape, tuple(v.flat)),
        lambda shape, items: objects(items).reshape(shape),
    ),
    "na": StoredKind(lambda v: v is pd.NA, lambda _: (), lambda: pd.NA),
    "nat": StoredKind(lambda v: v is pd.NaT, lambda _: (), lambda: pd.NaT),
    "zone": StoredKind(_is(dt.tzinfo), _zone_parts, _zone),
    # Subclasses come before their bases.
    "timestamp": StoredKind(_is(pd.Timestamp), lambda v: (v.asm8, v.tz), _timestamp),
    "datetime": StoredKind(
        _is(dt.datetime), lambda v: (pd.Timestamp(v),), lambda time: time.to_pydatetime()
    ),
    "date": StoredKind(_is(dt.date), lambda v: (v.isoformat(),), dt.date.fromisoformat),
    "time": StoredKind(_is(dt.time), lambda v: (v.isoformat(),), dt.time.fromisoformat),
    "duration": StoredKind(_is(pd.Timedelta), lambda v: (v.asm8,), pd.Timedelta),
    "timedelta": StoredKind(
        _is(dt.timedelta), lambda v: (v.days, v.seconds, v.microseconds), dt.timedelta
    ),
    "period": StoredKind(
        _is(pd.Period),
        lambda v: (v.ordinal, v.freqstr),
        lambda at, by: pd.Period(ordinal=at, freq=by),
    ),
    "interval": StoredKind(_is(pd.Interval), lambda v: (v.left, v.right, v.closed), pd.Interval),
    "categorical": StoredKind(
        _is(pd.Categorical), lambda v: (v.codes, v.categories, v.ordered), pd.Categorical.from_codes
    ),
    "zoned times": StoredKind(
        lambda v: isinstance(v, pd.arrays.DatetimeArray) and v.tz is not None,
        lambda v: (v.tz_convert(None).to_numpy(), v.tz),
        lambda utc, zone: pd.DatetimeIndex(utc, tz="UTC").tz_convert(zone).array,
    ),
    "arrow array": StoredKind(
        lambda v: isinstance(v, pd.arrays.ArrowExtensionArray) and type(v.dtype) is pd.ArrowDtype,
        _arrow_array_parts,
        lambda stream: pd.arrays.ArrowExtensionArray(_arrow(stream).column(0)),
    ),
    "extension array": StoredKind(
        _is(pd.api.extensions.ExtensionArray), _extension_parts, _extension_array
    ),
    "range index": StoredKind(
        _is(pd.RangeIndex),
        lambda v: (v.name, v.start, v.stop, v.step),
        lambda name, *steps: pd.RangeIndex(*steps, name=name),
    ),
    "multi-index": StoredKind(
        _is(pd.MultiIndex),
        lambda v: tuple(map(v.get_level_values, range(v.nlevels))),
        lambda *levels: pd.MultiIndex.from_arrays(levels),
    ),
    "index": StoredKind(
        _is(pd.Index),
        lambda v: (v.name, _cells(v)),
        lambda name, cells: pd.Index(cells, cells.dtype, name=name, tupleize_cols=False),
    ),
    "frame": StoredKind(
        _is(pd.DataFrame),
        lambda v: (v.index, v.columns, tuple(_cells(each) for _, each in v.items())),
        _frame,
    ),
    "sparse": StoredKind(sparse.issparse, _sparse_parts, _sparse),
    "arrow": StoredKind(_is_from("pyarrow", "Table"), _arrow_parts, _arrow),
    "polars": StoredKind(
        _is_from("polars", "DataFrame"),
        lambda v: (np.frombuffer(v.write_ipc_stream(None).getvalue(), np.uint8),),
        _polars,
    ),
    # It comes back as an array, since loading needs no model's library.
    "tensor": StoredKind(_is_from("torch", "Tensor"), lambda v: (v.numpy(force=True),), np.asarray),
}
