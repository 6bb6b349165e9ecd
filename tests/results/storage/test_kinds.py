"""Labels and tables of every kind keep their value and their type."""

import datetime as dt
from dataclasses import replace
from decimal import Decimal
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from paribus import load
from tests.results.samples import results

TIMES = pd.date_range("2024-10-27", periods=3, freq="h", tz="Europe/Oslo")
LABELS = (
    *(None, True, 2**70, 1.0, np.nan, -np.inf, "\ud800 東京", b"\xff", ("a", (1, None)), [1]),
    *(np.float32(0.1), np.float64("nan"), np.uint64(2**63), np.True_, np.str_("a")),
    *(np.datetime64("2020-01-01"), np.timedelta64(1, "ns"), np.datetime64("NaT", "s")),
    *(pd.NA, pd.NaT, TIMES[2], pd.Timestamp(1), pd.Timestamp("2020-01-01 09:00+09:00")),
    *(pd.Timedelta(1), pd.Period("2020Q1"), pd.Interval(0, 1.5, "both"), pd.Interval(*TIMES[:2])),
    *(dt.date(1, 1, 1), dt.datetime(2020, 1, 1, tzinfo=ZoneInfo("Asia/Tokyo")), dt.time(9, 30)),
    *(dt.timedelta(1, 2, 3), Decimal("1.10"), UUID(int=7)),
)
COLUMNS = {
    "small": np.array([1, 2, 3], np.int8),
    "text": ["a", None, "c"],
    "objects": pd.Series(["a", "b", "c"], dtype=object),
    "nullable": pd.array([1, None, 2**62 + 1], "Int64"),
    "flags": pd.array([True, None, False]),
    "string": pd.array(["a", None, "c"], "string"),
    "ordered": pd.Categorical(["b", None, "a"], ["b", "a", "z"], ordered=True),
    "ranges": pd.cut([1, 2, 3], 2),
    "zoned": TIMES,
    "months": pd.period_range("2020-01", periods=3, freq="M"),
    "sparse": pd.arrays.SparseArray([0, 1, 0]),
    ("a", 1): pd.to_timedelta([1, None, 3], "s"),
}


@pytest.fixture
def stored(tmp_path):
    def through_a_file(value):
        replace(results()["Associations"], features=[value]).save(tmp_path / "file")
        return load(tmp_path / "file").features[0]

    return through_a_file


def test_labels_keep_their_type(stored):
    assert [(type(x), repr(x)) for x in stored(LABELS)] == [(type(x), repr(x)) for x in LABELS]


def test_frames_and_indexes_keep_their_dtypes(stored):
    frame = pd.DataFrame(COLUMNS)
    for each in (frame, frame[:0], frame.set_index(["text", "zoned"])):
        pd.testing.assert_frame_equal(stored(each), each, check_index_type=True)
    for _, column in frame.drop(columns="sparse").items():
        pd.testing.assert_index_equal(stored(pd.Index(column)), pd.Index(column))


def test_tables_of_other_libraries_come_back_in_their_container(stored, make_frame):
    frame = make_frame({name: COLUMNS[name] for name in ("small", "text", "ordered", "zoned")})
    assert stored(frame).equals(frame)


@pytest.mark.parametrize("make", [np.asfortranarray, sparse.csr_matrix, sparse.csc_array])
def test_arrays_keep_their_layout(stored, make):
    array = make(np.eye(3, 2, dtype=np.float32) * [1, 2])
    found = stored(array)
    assert (type(found), found.dtype, (found != array).sum()) == (type(array), array.dtype, 0)
