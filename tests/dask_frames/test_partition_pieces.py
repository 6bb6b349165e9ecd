"""What needs no worker processes: sketches, schemas, samples and errors."""

import time
from functools import reduce
from operator import add
from threading import Lock

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from paribus import Explainer
from paribus.data.distribution import Distribution
from paribus.distributed import copies, shap
from paribus.distributed.sketch import Sketch
from tests.dask_frames.frames import in_parts

RANDOM = np.random.default_rng(0)
SKEWED = np.r_[RANDOM.lognormal(size=6000), -RANDOM.random(900), np.zeros(3000), np.inf, np.nan]


@pytest.fixture(autouse=True)
def _this_thread_only():
    with dask.config.set(scheduler="sync"):
        yield


def zero(rows):
    return np.zeros(len(rows))


def sketch_of(numbers, n_parts, limit):
    parts = np.array_split(numbers, n_parts)
    return reduce(add, (Sketch.of(part, None, limit) for part in parts)).distribution


def test_a_sketch_is_exact_up_to_its_limit():
    exact = Distribution.of(SKEWED)
    merged = sketch_of(SKEWED, 7, len(exact.values))
    assert merged.exact
    assert_array_equal(merged.values, exact.values)
    assert_array_equal(merged.counts, exact.counts)
    assert not sketch_of(SKEWED, 7, len(exact.values) - 1).exact


@pytest.mark.parametrize("order", [np.sort, RANDOM.permutation])
@pytest.mark.parametrize("n_parts", [3, 40])
def test_a_sketch_ignores_order_and_partitions(order, n_parts):
    whole, merged = sketch_of(SKEWED, 1, 500), sketch_of(order(SKEWED), n_parts, 500)
    assert_array_equal(merged.values, whole.values)
    assert_array_equal(merged.weights, whole.weights)
    assert merged.missing_count == 1


@pytest.mark.parametrize("numbers", [SKEWED, 1e12 + SKEWED, 1e-12 * SKEWED, np.r_[SKEWED, 1e300]])
def test_a_sketch_keeps_real_values_with_their_true_ranks(numbers):
    sketch, ranked = sketch_of(numbers, 5, 1000), np.sort(numbers)[:-1]
    assert len(sketch.values) <= 2000
    assert (sketch.values[0], sketch.values[-1]) == (ranked[0], np.inf)
    assert_array_equal(np.cumsum(sketch.counts), np.searchsorted(ranked, sketch.values, "right"))
    shares = np.array([0.05, 0.5, 0.75, 0.95])
    reached = np.searchsorted(ranked, sketch.quantiles(shares), "right") / len(ranked)
    assert_allclose(reached, shares, atol=0.005)


def test_one_schema_covers_what_each_partition_knows_in_part():
    parts = [
        pd.DataFrame({"n": [1, 2], "word": ["c", "b"], "cell": [None, None], "code": [7, 5]}),
        pd.DataFrame({"n": [2.5, None], "word": ["a", None], "cell": [1, 4], "code": [6, 5]}),
    ]
    whole = pd.concat(parts).assign(kind=lambda t: t["word"].astype("category"))
    with dask.config.set({"dataframe.convert-string": False}):
        lazy = dd.from_map(lambda i: parts[i], [0, 1], meta=parts[1], enforce_metadata=False)
        lazy = lazy.assign(kind=lazy["word"].astype("category"))
        found = Explainer(zero, lazy, categorical=["code"])._context.schema
    assert not lazy["kind"].cat.known
    assert found.columns == Explainer(zero, whole, categorical=["code"])._context.schema.columns


def test_declared_levels_keep_their_order_and_the_model_its_dtypes():
    table = pd.DataFrame(
        {
            "size": pd.Categorical(list("SLSL"), list("SML"), ordered=True),
            "count": pd.array([1, None, 3, 4], "Int32"),
            "ratio": np.float32([1, 2, 3, 4]),
            "flag": [True, True, False, False],
            "time": pd.date_range("2020-01-01", periods=4, tz="Asia/Tokyo"),
        }
    )

    def model(rows):
        assert rows.dtypes.equals(table.dtypes)
        assert list(rows["size"].cat.categories) == list("SML")
        return rows["ratio"] * rows["size"].cat.codes + rows["time"].dt.day

    found, expected = (
        Explainer(model, in_parts(table, [1, 1, 3])).pdp(),
        Explainer(model, table).pdp(),
    )
    pd.testing.assert_frame_equal(found.to_frame(), expected.to_frame())


@pytest.mark.parametrize("size", [9, 30, 1000])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_sample_is_the_one_that_the_table_in_memory_gives(size, weighted, monkeypatch):
    monkeypatch.setattr(copies, "_BUCKET_ROWS", size)
    table = pd.DataFrame({"a": RANDOM.integers(0, 3, 90), "b": RANDOM.choice(list("xyz"), 90)})
    table["y"], table["w"] = RANDOM.random(90), RANDOM.integers(0, 4, 90)

    def sample(frame):
        y, weights = (frame["y"], frame["w"]) if weighted else (None, None)
        context = Explainer(zero, frame[["a", "b"]], y, sample_weight=weights)._context
        context.sample(40)  # a draw that is kept must serve other sizes rightly
        return context.sample(size)

    found, expected = sample(in_parts(table, [0, 10, 10, 11, 50, 70])), sample(table)
    assert_array_equal(found.positions, expected.positions)
    assert_array_equal(found.numbers, expected.numbers)
    assert_array_equal(found.weights, expected.weights)
    assert_array_equal(found.y, expected.y)


TABLE = pd.DataFrame({"x": np.arange(8.0), "y": np.arange(8.0)})
LAZY = in_parts(TABLE, [4])


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"y": TABLE["y"]}, TypeError, "y must be a Dask series"),
        ({"y": in_parts(TABLE, [2, 4])["y"]}, ValueError, "y has 3 partitions, but X has 2"),
        ({"y": in_parts(TABLE, [3])["y"]}, ValueError, "y is not aligned"),
        ({"sample_weight": in_parts(TABLE[::-1], [4])["y"]}, ValueError, "weight is not aligned"),
        ({"y": LAZY["y"].where(LAZY["y"] < 7)}, ValueError, "y has 1 missing"),
        ({"sample_weight": LAZY["y"] - 1}, ValueError, "must not be negative"),
        ({"sample_weight": LAZY["y"] * 0}, ValueError, "zero for every row"),
        ({"X": LAZY[LAZY["x"] < 0]}, ValueError, "X is empty"),
        ({"client": "a name"}, TypeError, "client must be a distributed.Client"),
    ],
)
def test_faulty_input_is_refused_at_once(arguments, error, message):
    with pytest.raises(error, match=message):
        Explainer(zero, **{"X": LAZY[["x"]], **arguments})


def test_a_method_that_needs_every_row_asks_for_a_sample():
    explainer = Explainer(lambda rows: rows["x"], LAZY)
    with pytest.raises(ValueError, match="rows=1000"):
        explainer.ice("x")
    assert explainer.ice("x", rows=3).individual.shape == (3, 8, 1)


def test_a_frame_that_changes_between_passes_is_an_error():
    sizes = iter(range(2, 9))
    growing = dd.from_map(lambda _: TABLE.head(next(sizes)), [0], meta=TABLE)
    with pytest.raises(ValueError, match="same rows each time"):
        Explainer(zero, growing).ale()


def test_rows_stay_with_their_y_through_a_shuffle_and_a_filter():
    moved = LAZY.shuffle("y", ignore_index=True, shuffle_method="tasks").query("x > 1")
    importance = Explainer(lambda rows: rows["x"], moved[["x"]], moved["y"]).importance()
    assert (importance.baseline, importance.n_rows) == (0, 6)


def test_integer_column_names_and_a_repeated_index_change_nothing():
    table = TABLE.set_axis([1, 0], axis=1).set_axis([7] * 8)
    values = Explainer(lambda rows: 2 * rows[1], in_parts(table, [3])).shap().compute()
    assert_allclose(values["1"], 2 * (table[1] - 3.5))
    assert_allclose(values["0"], 0, atol=1e-12)


def test_parquet_and_importance_together_explain_each_row_once(tmp_path, monkeypatch):
    explained, explain = [], shap._explain
    monkeypatch.setattr(shap, "_explain", lambda *given: explained.append(1) or explain(*given))
    values = Explainer(lambda rows: rows["x"], LAZY).shap()
    assert not explained
    written = values.to_parquet(tmp_path, compute=False).to_delayed()
    _, importance = dask.compute(written, values.importance(compute=False))
    assert len(explained) == LAZY.npartitions
    assert importance["x"] == pytest.approx(pd.read_parquet(tmp_path)["x"].abs().mean())


def test_shap_values_line_up_with_the_frame_that_they_explain():
    frame = dd.from_pandas(TABLE, npartitions=4).query("x < 2 or x > 3")  # one partition is empty
    values = Explainer(lambda rows: rows["x"], frame).shap()
    assert values.divisions == frame.divisions
    both = frame.assign(effect=values["x"]).compute()
    assert_allclose(both["effect"], both["x"] - both["x"].mean())


def test_shap_values_have_the_partitions_of_small_files(tmp_path):
    table = pd.DataFrame(RANDOM.normal(size=(80, 10)), columns=list("abcdefghij"))
    for number in range(8):
        table[10 * number :][:10].to_parquet(tmp_path / f"{number}.parquet", index=False)
    frame = dd.read_parquet(tmp_path)
    values = Explainer(lambda rows: rows["a"], frame[["a", "b"]]).shap()
    assert values.npartitions == 8
    both = frame.assign(effect=values["a"])
    for joined in (both, both[["a", "effect"]], frame[["a"]].assign(effect=values["a"])):
        found = joined.compute()
        assert_allclose(found["effect"], found["a"] - table["a"].mean())


@pytest.mark.parametrize("dtype", ["int32", "uint8", "float32", "string", "datetime64[s]"])
def test_categories_reach_the_model_in_their_own_dtype(dtype):
    table = pd.DataFrame({"k": pd.Series([1, 1, 2, 3]).astype(dtype)})

    def model(rows):
        assert rows["k"].cat.categories.dtype == dtype
        return rows["k"].cat.codes

    for lazy in (
        in_parts(table.astype("category"), [2]),
        in_parts(table, [0, 2]).astype("category"),
    ):
        assert_array_equal(Explainer(model, lazy).pdp("k").values[:, 0], [0, 1, 2])


TURN = Lock()


def one_at_a_time(rows):
    assert TURN.acquire(blocking=False)
    time.sleep(0.002)
    TURN.release()
    return rows["x"]


@pytest.mark.parametrize("X", [in_parts(TABLE, range(1, 8)), TABLE], ids=["lazy", "in memory"])
def test_one_job_means_one_thread_in_the_model_at_a_time(X):
    explainer = Explainer(one_at_a_time, X, n_jobs=1)
    with dask.config.set(scheduler="threads", num_workers=4):
        assert np.ptp(explainer.ale("x").values) == pytest.approx(7)
        assert len(explainer.shap(in_parts(TABLE, range(1, 8))).compute()) == 8


def test_a_lazy_frame_that_will_take_long_says_so_before_it_is_computed(monkeypatch):
    monkeypatch.setattr("paribus.context.waiting.LONG_SECONDS", 1e-9)
    table = pd.DataFrame(RANDOM.normal(size=(400, 6)))
    with pytest.warns(UserWarning, match="Each request for the SHAP values of 400 rows may take"):
        Explainer(zero, in_parts(table, [200])).shap()


def test_lazy_values_keep_scikit_learns_configuration():
    import dask.dataframe as dd
    from sklearn import config_context
    from sklearn.compose import make_column_transformer
    from sklearn.decomposition import PCA
    from sklearn.linear_model import Ridge
    from sklearn.pipeline import make_pipeline

    X = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 2)), columns=["a", "b"])
    with config_context(transform_output="pandas"):
        by_name = make_column_transformer(("passthrough", ["pca0"]))
        model = make_pipeline(PCA(), by_name, Ridge()).fit(X, X["a"])
        lazy, expected = (Explainer(model, each).shap() for each in (dd.from_pandas(X, 2), X))
    np.testing.assert_allclose(lazy.compute(), expected.values[..., 0])


def test_missing_text_is_refused_only_where_the_model_tells_the_marker_of_dask_from_nan():
    X = pd.DataFrame({"a": np.arange(8.0), "k": np.array(["p", np.nan] * 4, object)})

    def minds(rows):
        return rows["a"] + [isinstance(cell, float) for cell in rows["k"]]

    frame = dd.from_pandas(X, npartitions=2)
    with pytest.raises(ValueError, match=r"missing text in \['k'\].*convert-string"):
        Explainer(minds, frame)
    accepted = [Explainer(lambda rows: rows["a"] + rows["k"].isna(), frame)]
    with dask.config.set({"dataframe.convert-string": False}):
        accepted.append(Explainer(minds, dd.from_pandas(X, npartitions=2)))
        assert [ex.pdp("a", grid=[0]).values.item() for ex in accepted] == [0.5, 0.5]
