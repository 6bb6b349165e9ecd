"""A table written from its numbers is the table that was read."""

import datetime as dt
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal
from scipy import sparse

from paribus.data.table.schema import Schema

TIMES = pd.to_datetime(["2024-03-31 01:30:00", None, "1969-07-20 20:17:40"])
COLUMNS = {
    "float": [1.5, np.nan, -np.inf],
    "float32": np.array([0.1, np.nan, 3], np.float32),
    "int8": np.array([1, -2, 3], np.int8),
    "uint64": np.array([1, 2, 2**40], np.uint64),
    "bool": [True, False, True],
    "nullable_int": pd.array([1, None, 3], "Int32"),
    "nullable_float": pd.array([1.5, None, 3], "Float64"),
    "nullable_bool": pd.array([True, None, False], "boolean"),
    "text": ["b", None, "a"],
    "nullable_text": pd.array(["b", None, "a"], "string"),
    "object_text": pd.Series(["b", None, "a"], dtype=object),
    "object_number": pd.Series([1, None, 3], dtype=object),
    "category": pd.Categorical(["b", None, "a"], ["z", "b", "a"]),
    "ordered": pd.Categorical(["b", "a", "a"], ["b", "a"], ordered=True),
    "time": TIMES,
    "time_ns": TIMES.as_unit("ns"),
    "zoned": TIMES.tz_localize("Asia/Tokyo"),
    "date": [dt.date(2024, 2, 29), None, dt.date(1900, 1, 1)],
    "duration": pd.to_timedelta(["1 day", None, "3s"]),
    "decimal": [Decimal("1.25"), None, Decimal("3.5")],
    "all_missing": [np.nan] * 3,
}
PANDAS_ONLY = {
    "arrow_int": pd.array([1, None, 3], "int64[pyarrow]"),
    "arrow_float": pd.array([1.5, None, 3], "double[pyarrow]"),
    "arrow_text": pd.array(["b", None, "a"], pd.ArrowDtype(pa.string())),
    "arrow_bool": pd.array([True, None, False], "bool[pyarrow]"),
    "arrow_time": pd.Series(TIMES).astype("timestamp[us][pyarrow]"),
    "arrow_date": pd.array(COLUMNS["date"], "date32[pyarrow]"),
    "mixed": pd.Series(["b", 1, 2.5], dtype=object),
    "period": pd.period_range("2024-01", periods=3, freq="M"),
    "interval": pd.cut([1, 5, 9], 2),
    "number_category": pd.Categorical([3, 1, None]),
    "sparse": pd.arrays.SparseArray([0.0, 1.0, 0.0], fill_value=0.0),
    "all_none": pd.Series([None] * 3, dtype=object),
}


def rebuilt(table, **options):
    schema = Schema.of(table, **options)
    numbers = schema.read(table)
    rows = numbers.toarray() if sparse.issparse(numbers) else numbers
    schema.write(rows)
    return pickle.loads(pickle.dumps(schema)).write(rows)


def assert_same(result, table):
    assert type(result) is type(table)
    if isinstance(table, pd.DataFrame):
        pd.testing.assert_frame_equal(result, table, check_exact=True)
    elif isinstance(table, pl.DataFrame):
        assert_frame_equal(result, table)
    else:
        assert result.equals(table)


@pytest.mark.parametrize("categorical", [None, ["a"]])
@pytest.mark.parametrize("name", COLUMNS)
def test_frames_keep_values_and_dtypes(make_frame, name, categorical):
    table = make_frame({"a": COLUMNS[name], "b": [1, 2, 3]})
    assert_same(rebuilt(table, categorical=categorical), table)


@pytest.mark.parametrize("name", PANDAS_ONLY)
def test_pandas_extension_dtypes_are_kept(name):
    table = pd.DataFrame({"a": PANDAS_ONLY[name]})
    assert_same(rebuilt(table), table)


@pytest.mark.parametrize("name", COLUMNS)
def test_frame_libraries_agree_on_a_column_kind(make_frame, name):
    data = {"a": COLUMNS[name]}
    assert (
        Schema.of(make_frame(data)).columns[0].kind == Schema.of(pd.DataFrame(data)).columns[0].kind
    )


@pytest.mark.parametrize("categorical", [None, [1]])
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int16, bool, object, "U3"])
def test_arrays_keep_values_and_dtype(dtype, categorical):
    table = np.array([[1, 0], [0, 7], [5, 7]]).astype(dtype)
    result = rebuilt(table, categorical=categorical)
    assert result.dtype.kind == table.dtype.kind
    np.testing.assert_array_equal(result, table)


@pytest.mark.parametrize("categorical", [None, [1]])
@pytest.mark.parametrize("container", [sparse.csr_matrix, sparse.csc_array, sparse.coo_matrix])
def test_sparse_matrices_keep_their_format(container, categorical):
    table = container(np.array([[1, 0], [0, 7], [5, -2]], np.float32))
    result = rebuilt(table, categorical=categorical)
    assert (type(result), result.dtype) == (container, np.float32)
    np.testing.assert_array_equal(result.toarray(), table.toarray())


def test_an_integer_column_widens_for_a_fraction(make_frame):
    written = Schema.of(make_frame({"a": [1, 2]})).write(np.array([[1.5], [2.0]]))
    assert np.asarray(written["a"]).tolist() == [1.5, 2.0]


def test_another_table_is_matched_by_name_and_may_add_levels(make_frame):
    schema = Schema.of(make_frame({"a": pd.Categorical(["x", "y"]), "b": [1, 2]}))
    other = make_frame({"b": [5, 6], "extra": [0, 0], "a": ["new", "x"]})
    wider = schema.including(other)
    assert wider.read(other).tolist() == [[2, 5], [0, 6]]
    assert [str(cell) for cell in wider.write(wider.read(other))["a"]] == ["new", "x"]


def test_nanosecond_columns_keep_their_milliseconds():
    times = pd.to_datetime(["2024-01-01 00:00:00.001", "1960-05-06 07:08:09.123456", None])
    table = pd.DataFrame({"t": times.as_unit("ns")})
    schema = Schema.of(table)

    pd.testing.assert_frame_equal(schema.write(schema.read(table)), table)
