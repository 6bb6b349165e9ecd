"""Unusual dtypes, vectors, colliding labels and survival targets work, or their column is named."""

import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from paribus import Explainer, load
from paribus.data.keys import content_hashes
from paribus.data.table.schema import Schema
from paribus.data.table.targets import events_and_times, read_y

TEXT = ["b", None, "a"]
VECTORS = [[1.0, 2.0], None, [3.0, 4.0]]
ARROW = {
    "null in a dictionary": pa.array(TEXT).dictionary_encode("encode"),
    "unsigned codes": pa.DictionaryArray.from_arrays(
        pa.array([0, None, 1], pa.uint32()), TEXT[::2]
    ),
    "repeated entry": pa.DictionaryArray.from_arrays([0, 1, 2], ["a", "b", "a"]),
    "two dictionaries": pa.chunked_array(
        [pa.array(p).dictionary_encode() for p in (["b"], TEXT[1:])]
    ),
    "vectors": pa.array(VECTORS),
    "fixed vectors": pa.array(VECTORS, pa.list_(pa.float32(), 2)),
}
TABLES = {
    **{name: pa.table({"c": column}) for name, column in ARROW.items()},
    **{
        f"pandas {n}": pa.table({"c": c}).to_pandas(types_mapper=pd.ArrowDtype)
        for n, c in ARROW.items()
    },
    "string view": pa.table({"c": pa.array(TEXT, pa.string_view())}),
    "128 bits": pl.DataFrame({"c": pl.Series([1, None, 3], dtype=pl.Int128)}),
    "polars vectors": pl.DataFrame({"c": pl.Series(VECTORS, dtype=pl.Array(pl.Float32, 2))}),
    "lists": pd.DataFrame({"c": VECTORS}),
}


def cells(table):
    return (
        table["c"]
        if isinstance(table, pa.Table)
        else pa.array(table["c"].to_list(), from_pandas=True)
    ).to_pylist()


@pytest.mark.parametrize("name", TABLES)
def test_the_model_gets_the_cells_and_dtype_of_x(name):
    X = TABLES[name]

    def lengths(table):
        assert (
            table.dtypes["c"] == X.dtypes["c"]
            if isinstance(X, pd.DataFrame)
            else table.schema == X.schema
        )
        return np.array([len(str(cell)) for cell in cells(table)])

    assert Explainer(lengths, X).shap().predictions[:, 0].tolist() == lengths(X).tolist()


@pytest.mark.parametrize(
    "table",
    [
        pa.table({"c": pa.RunEndEncodedArray.from_arrays([2, 3], ["a", "b"])}),
        TABLES["string view"].to_pandas(types_mapper=pd.ArrowDtype),
        pd.DataFrame({"c": [dt.datetime.fromisoformat(f"2020-01-01T12:00+0{h}:00") for h in "12"]}),
    ],
)
def test_a_column_that_cannot_be_read_is_named(table):
    with pytest.raises((TypeError, ValueError), match="Column 'c'"):
        Schema.of(table)


def test_an_ordered_dictionary_keeps_its_order():
    table = pa.table(
        {"c": pa.DictionaryArray.from_arrays([2, 0], ["lo", "mid", "hi"], ordered=True)}
    )
    for X in (table, table.to_pandas(types_mapper=pd.ArrowDtype)):
        column = Schema.of(X).columns[0]
        assert (column.levels, column.ordered) == (("lo", "mid", "hi"), True)


def test_a_vector_is_one_feature_and_may_be_new():
    vectors = np.random.default_rng(0).normal(size=(21, 5))
    vectors[:, :2] = 1  # their labels all start alike
    table = pd.DataFrame({"v": list(vectors), "x": 0.0})
    values = Explainer(lambda rows: np.stack(rows["v"])[:, 4], table[:20]).shap(table[20:])

    assert values.values[0, :, 0] == pytest.approx([vectors[20, 4] - vectors[:20, 4].mean(), 0])


@pytest.mark.parametrize("labels", [[1, "1"], ["plumless", "buckeroo"]], ids=str)
def test_labels_with_one_checksum_differ_in_any_order_of_the_levels(labels):
    def hashes(levels):
        table = pd.DataFrame({"c": pd.Categorical(labels, levels)})
        schema = Schema.of(table)
        return content_hashes(schema.columns, schema.read(table)).tolist()

    assert len(set(hashes(labels))) == 2
    assert hashes(labels) == hashes(labels[::-1])


def test_survival_targets_are_signed_times_or_bounds():
    pairs = np.array([(True, 2.0), (False, 3.0)], [("event", "?"), ("time", "f8")])
    assert read_y(pairs, None, 2).tolist() == [2, -3]
    assert events_and_times(read_y(pairs, None, 2)).tolist() == pairs.tolist()
    assert read_y([[2, 2], [3, np.inf]], None, 2).tolist() == [[2, 2], [3, np.inf]]
    with pytest.raises(TypeError, match="a boolean event, then a time"):
        read_y(pairs[["time", "event"]], None, 2)
    with pytest.raises(ValueError, match="infinite"):
        read_y([[np.inf, 2], [3, 4]], None, 2)


def test_results_about_vectors_can_be_saved(tmp_path):
    explainer = Explainer(lambda rows: rows["c"].isna(), TABLES["lists"])
    for result in (explainer.pdp("c"), explainer.shap()):
        result.save(tmp_path / "result.paribus")
        pd.testing.assert_frame_equal(
            load(tmp_path / "result.paribus").to_frame(), result.to_frame()
        )
