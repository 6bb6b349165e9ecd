"""Awkward tables, models and weights, through every effect method, against plain loops."""

import pickle
import tracemalloc
from itertools import pairwise

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from paribus import Explainer
from tests.methods.effects.cases import by_loop, mixed_score, mixed_table, odd_model, odd_table

CURVES = ("pdp", "ice", "ale", "m_plot", "overlay")
PER_FEATURE = (*CURVES, "extrapolation")
METHODS = (*PER_FEATURE, "associations", "interactions")
both_engines = pytest.mark.parametrize("engine", ["tree", "generic"])


def numbers_of(result):
    return result.to_frame().select_dtypes("number").to_numpy(float, na_value=np.nan)


def assert_same_answers(first, second, methods=METHODS):
    for method in methods:
        found, expected = (numbers_of(getattr(each, method)()) for each in (first, second))
        assert_allclose(found, expected, atol=1e-9, err_msg=method)


def ale_by_loop(predict, X, name, edges, weights):
    rises, masses = [], []
    for rank, (low, high) in enumerate(pairwise(edges)):
        inside = X[name].between(low, high, "right" if rank else "both").to_numpy()
        ends = by_loop(predict, X[inside], [{name: low}, {name: high}])[..., 0]
        rises.append(np.average(ends[:, 1] - ends[:, 0], weights=weights[inside]))
        masses.append(weights[inside].sum())
    curve = np.r_[0, np.cumsum(rises)]
    return curve - np.average((curve[:-1] + curve[1:]) / 2, weights=masses)


def assert_equals_loops(explainer, predict, X, name, weights, atol=1e-9):
    ice, pdp = explainer.ice(name, grid=6), explainer.pdp(name, grid=6)
    curves = by_loop(predict, X, [{name: point} for point in pdp.grid[0]])
    assert_allclose(ice.individual, curves, atol=atol)
    assert_allclose(pdp.values, np.average(curves, axis=0, weights=weights), atol=atol)
    if X[name].dtype.kind in "fiu":
        ale = explainer.ale(name, bins=4)
        expected = ale_by_loop(predict, X, name, ale.grid[0], weights)
        assert_allclose(ale.values[:, 0], expected, atol=atol)


MISSING_MARKERS = {
    "nullable": lambda x: pd.DataFrame({"x0": pd.array(x, "Float64")}),
    "arrow dtype": lambda x: pd.DataFrame({"x0": pd.array(x, "double[pyarrow]")}),
    "pd.NA": lambda x: pd.DataFrame({"x0": np.where(np.isnan(x), pd.NA, x)}),
    "None": lambda x: np.where(np.isnan(x), None, x)[:, None],
    "polars": lambda x: pl.DataFrame({"x0": x}).fill_nan(None),
    "pyarrow": lambda x: pa.table({"x0": pa.array(x, from_pandas=True)}),
    "numpy": lambda x: x[:, None],
    "sparse": lambda x: sparse.csr_array(x[:, None]),
}


def identity_or_seven(table):
    cells = table.toarray() if sparse.issparse(table) else np.asarray(table)
    return np.array([7.0 if pd.isna(cell) else cell for cell in cells.ravel()])


@pytest.mark.parametrize("marker", MISSING_MARKERS)
def test_identity_with_missing_values_has_slope_one_and_a_slot_for_missing(marker):
    x = mixed_table(60)["x"].to_numpy()
    explainer = Explainer(identity_or_seven, MISSING_MARKERS[marker](x))
    for method in CURVES:
        effect = getattr(explainer, method)("x0")
        offsets = effect.values[:, 0] - effect.grid[0]
        assert np.isfinite(effect.grid[0]).all()
        assert_allclose(offsets, offsets[0] if method == "ale" else 0, atol=1e-12)
        assert_allclose(effect.missing, 7 + offsets[0])


@both_engines
def test_odd_columns_and_uneven_weights_equal_plain_loops(engine):
    rng = np.random.default_rng(0)
    X = mixed_table(120).assign(
        single=rng.normal(size=120).astype(np.float32),
        flag=rng.random(120) < 0.5,
        zeros=np.where(np.arange(120) % 25, 0, rng.exponential(5, 120)),
        outlier=np.r_[1e15, rng.random(119)],
        constant=1.0,
    )
    y = mixed_score(X) + X["single"] * X["flag"] + X["zeros"] + X["outlier"].clip(upper=2)
    model = HistGradientBoostingRegressor(max_iter=2, max_leaf_nodes=20, min_samples_leaf=2).fit(
        X, y
    )
    X["kind"] = X["kind"].cat.add_categories(["new", "unused"])
    X.loc[:3, "kind"] = ["new", "new", None, None]
    X["kind"] = X["kind"].cat.reorder_categories(X["kind"].cat.categories[::-1])
    weights = rng.lognormal(0, 4, 120) * (np.arange(120) % 7 != 6)
    explainer = Explainer(model, X, sample_weight=weights, engine=engine)

    for name in X.columns.drop(["constant", "near"]):
        assert_equals_loops(explainer, model.predict, X, name, weights)
    assert "new" in explainer.pdp("kind").grid[0]
    assert_array_equal(explainer.ale("constant").values, 0)


@both_engines
@pytest.mark.parametrize(("size", "offset"), [(1e-12, 0), (1e12, 0), (1e3, 1e12)])
def test_huge_and_tiny_targets_keep_their_relative_accuracy(engine, size, offset):
    X = mixed_table(80)[["near", "count"]]
    model = DecisionTreeRegressor(max_depth=4, random_state=0).fit(X, X["near"] * X["count"])
    shares = Explainer(model, X).interactions().total
    model.tree_.value[:] = model.tree_.value * size + offset
    explainer = Explainer(model, X, engine=engine)

    assert_equals_loops(explainer, model.predict, X, "near", np.ones(80), atol=1e-5 * size)
    assert_allclose(explainer.interactions().total, shares, rtol=1e-5)


def test_the_index_changes_nothing():
    X = mixed_table(40)
    repeated = pd.MultiIndex.from_arrays([np.arange(40)[::-1] // 3, list("ab") * 20])
    y = mixed_score(X)
    relabelled = Explainer(mixed_score, X.set_axis(repeated), y.set_axis(repeated))
    assert_same_answers(relabelled, Explainer(mixed_score, X, y))


def test_rows_of_zero_weight_are_as_good_as_absent():
    X = mixed_table(50)
    X.loc[40:, "near"] = 1e6
    weighted = Explainer(mixed_score, X, sample_weight=np.arange(50) < 40)
    methods = [method for method in METHODS if method != "ice"]  # which has a curve for each row
    assert_same_answers(weighted, Explainer(mixed_score, X[:40]), methods)


@pytest.mark.parametrize(
    "convert", [pl.from_pandas, pa.Table.from_pandas, lambda X: X.to_numpy(object)]
)
def test_containers_agree_on_labels_dates_and_booleans(convert):
    X = odd_table(40)[["skewed", "label", "day", "flag", "value"]]

    def model(table):
        number, label, day, flag, value = pd.DataFrame(np.asarray(cells_of(table))).T.to_numpy()
        months = pd.DatetimeIndex(day).month.to_numpy()
        return (np.log(number.astype(float)) * (label == "c") + months * flag + value).astype(float)

    def cells_of(table):
        return table.to_pandas() if hasattr(table, "to_pandas") else table

    other = Explainer(model, convert(X), feature_names=X.columns)
    assert_same_answers(other, Explainer(model, X), ["pdp", "ale", "m_plot", "associations"])


@both_engines
def test_a_sparse_matrix_equals_its_dense_form(engine):
    X = sparse.random_array((60, 3), density=0.4, rng=0, format="csc")
    model = DecisionTreeRegressor(max_depth=4, random_state=0).fit(X, X.toarray().max(axis=1))
    assert_same_answers(Explainer(model, X, engine=engine), Explainer(model, X.toarray()))


def test_a_wide_sparse_matrix_is_never_dense_as_a_whole():
    X = sparse.random_array((50_000, 1_000), density=0.001, rng=0, format="csr")
    model = DecisionTreeRegressor(max_depth=2).fit(X, X[:, [0]].toarray().ravel())
    explainer = Explainer(model, X, n_jobs=1)
    Explainer(model, X[:1_100]).pdp(0, grid=2)  # loading the kernels is not what is measured
    tracemalloc.start()
    effects = [explainer.pdp(0, grid=2), explainer.ale(0, bins=2), explainer.m_plot(0)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 50_000 * 1_000 / 2
    assert all(effect.values[-1] > effect.values[0] for effect in effects)


@pytest.mark.parametrize("method", PER_FEATURE)
def test_one_row_has_its_own_prediction_and_no_effect(method):
    X = mixed_table(5)[-1:]
    expected = 0 if method in ("ale", "extrapolation") else mixed_score(X).item()
    for effect in getattr(Explainer(mixed_score, X), method)().values():
        assert_allclose(effect.values, expected)


@both_engines
@pytest.mark.parametrize("labels", [["no", "yes"], [False, True], ["low", "mid", "top"]])
def test_outputs_carry_the_class_names_also_where_y_lacks_one(engine, labels):
    X = mixed_table(60)[["near", "count"]]
    y = np.array(labels)[pd.qcut(X["near"], len(labels), labels=False)]
    model = DecisionTreeClassifier(random_state=0).fit(X, y)
    kept = y != labels[-1]
    explainer = Explainer(model, X[kept], y[kept], engine=engine)

    for method in CURVES:
        effect = getattr(explainer, method)("near")
        assert list(effect.to_frame()["output"].unique()) == labels[len(labels) == 2 :]
    assert_array_equal(explainer.m_plot("near").observed[:, -1], 0)
    assert_array_equal(explainer.pdp("near", grid=[9]).values[:, -1], 1)


def test_a_classifier_without_probabilities_is_explained_by_its_score():
    X = mixed_table(60)[["near", "count"]]
    model = LinearSVC().fit(X, np.where(X["near"] > 0, 10, 20))
    assert_equals_loops(Explainer(model, X), model.decision_function, X, "near", np.ones(60))


def test_a_model_may_spoil_its_input_and_return_a_frame():
    def spoiler(table):
        result = mixed_score(table).to_frame("prediction")
        table.iloc[:, :2] = 0.0
        return result

    X = mixed_table(30)
    assert_same_answers(Explainer(spoiler, X), Explainer(mixed_score, X))
    pd.testing.assert_frame_equal(X, mixed_table(30))


@pytest.mark.parametrize("method", METHODS)
def test_results_of_odd_columns_print_pickle_and_survive_parquet(method, tmp_path):
    X = odd_table(25).rename(columns={"flag": 7})
    result = pickle.loads(pickle.dumps(getattr(Explainer(odd_model, X), method)()))
    result.to_frame().to_parquet(tmp_path / "table")
    assert pd.read_parquet(tmp_path / "table").shape == result.to_frame().shape
    assert "25 rows" in repr(result)
    assert "<b>" not in result._repr_html_().partition("</b>")[2]
