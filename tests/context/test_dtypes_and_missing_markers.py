"""Models that mind an integer's dtype, or a missing marker, get a right answer or none."""

import numpy as np
import pandas as pd
import pytest
import xgboost as xgb
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeRegressor

from paribus import Explainer

RANDOM = np.random.default_rng(0)
SMALL = pd.DataFrame(
    {
        "age": RANDOM.integers(18, 80, 400).astype("int8"),
        "rooms": RANDOM.integers(1, 8, 400).astype("int8"),
        "z": RANDOM.normal(size=400).astype("float32"),
    }
)
GRID = {"age": [30.5, 40.5], "rooms": [1, 2, 3, 4, 5, 6, 7]}
both_engines = pytest.mark.parametrize("engine", ["tree", "generic"])


def scaled_booster(X):
    booster = xgb.XGBRegressor(n_estimators=30, max_depth=4, n_jobs=1)
    return make_pipeline(StandardScaler(), booster).fit(X, X["age"] / 20 + X["rooms"] + X["z"])


def assert_brute_force(explainer, model, X):
    for name, effect in explainer.pdp(list(GRID), grid=GRID).items():
        dtype = float if name == "age" else X[name].dtype
        changed = (X.assign(**{name: np.array(value, dtype)}) for value in GRID[name])
        expected = [model.predict(each).mean() for each in changed]
        np.testing.assert_allclose(effect.values[:, 0], expected, rtol=1e-5)


def test_a_fractional_grid_does_not_reach_another_features_curve():
    model = scaled_booster(SMALL)
    explainer = Explainer(model, SMALL, engine="generic")
    assert_brute_force(explainer, model, SMALL)
    together = explainer.ale(["age", "rooms"], bins={"age": [17.5, 40.5, 80.5]})
    np.testing.assert_array_equal(together["rooms"].values, explainer.ale("rooms").values)


def test_the_tree_engine_refuses_a_fraction_that_would_change_other_cells():
    explainer = Explainer(scaled_booster(SMALL), SMALL, engine="tree")
    with pytest.raises(ValueError, match=r"\['age'\] would have to hold a fraction"):
        explainer.pdp(list(GRID), grid=GRID)


def test_the_tree_engine_takes_a_fraction_where_the_pipeline_does_not_mind():
    X = SMALL.astype({"age": "int64"})
    model = scaled_booster(X)
    assert_brute_force(Explainer(model, X, engine="tree"), model, X)


def cities(*labels):
    return pd.DataFrame({"x": 0.0, "city": pd.Series(labels, dtype=object)})


def one_hot_tree(X):
    encode = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["city"]))
    return make_pipeline(encode, DecisionTreeRegressor()).fit(X, 10.0 * X["city"].isna())


@both_engines
@pytest.mark.parametrize(
    ("explained", "mark"), [(cities("a", "b", None), np.nan), (cities("a", "b"), None)]
)
def test_another_missing_marker_is_refused_where_the_model_minds(engine, explained, mark):
    explainer = Explainer(one_hot_tree(cities("a", "b", None)), explained, engine=engine)
    with pytest.raises(ValueError, match=f"marks a missing 'city' with {mark}"):
        explainer.shap(cities("a", mark))
    with pytest.raises(ValueError, match="background marks a missing 'city'"):
        explainer.pdp("x", background=cities("a", mark))


@pytest.mark.parametrize("dtype", ["category", "str"])
def test_the_missing_values_of_a_dtype_for_labels_count_as_markers(dtype):
    plain = cities("a", "b", None)
    typed = plain.astype({"city": dtype})
    if typed["city"].dtype == object:
        pytest.skip("text has a dtype of its own from pandas 3")
    with pytest.raises(ValueError, match="marks a missing 'city' with nan"):
        Explainer(one_hot_tree(plain), plain).shap(typed)
    explainer = Explainer(one_hot_tree(typed), typed)
    with pytest.raises(ValueError, match="marks a missing 'city' with None"):
        explainer.shap(plain)
    assert explainer.shap(cities("a", np.nan)).predictions[:, 0].tolist() == [0, 10]


@both_engines
def test_two_missing_markers_in_x_are_refused_where_the_model_tells_them_apart(engine):
    model = one_hot_tree(cities("a", "b", None))
    with pytest.raises(ValueError, match="tell None from NaN"):
        Explainer(model, cities("a", None, np.nan, "b"), engine=engine)


@both_engines
def test_the_mark_of_x_passes_and_so_does_one_that_the_model_does_not_mind(engine):
    X = cities("a", "b", None)
    found = Explainer(one_hot_tree(X), X, engine=engine).shap(cities("a", None))
    assert found.predictions[:, 0].tolist() == [0, 10]
    found = Explainer(lambda table: table["city"].isna() * 1.0, X).shap(cities("a", np.nan))
    assert found.predictions[:, 0].tolist() == [0, 1]


def test_a_dask_table_with_another_missing_marker_is_refused_too():
    dask = pytest.importorskip("dask")
    from dask.dataframe import from_pandas

    X = cities("a", "b", None)
    explainer = Explainer(one_hot_tree(X), X)
    with dask.config.set({"dataframe.convert-string": False}):
        same, other = (from_pandas(cities(*"ab" * 200, marker), 3) for marker in (None, np.nan))
        assert explainer.shap(same).compute()["city"].iloc[-1] == pytest.approx(10 - 10 / 3)
        with pytest.raises(ValueError, match="marks a missing 'city' with nan"):
            explainer.shap(other)


def test_stored_zeros_in_later_rows_are_refused_only_where_the_model_minds():
    rows = np.random.default_rng(0).normal(size=(200, 2))
    rows[::3, 0] = 0
    X, y = sparse.csr_matrix(rows), 10.0 * (rows[:, 0] == 0)
    later = sparse.csr_matrix(np.ones((1, 2)))
    later.data[0] = 0
    with pytest.raises(ValueError, match="stores some zeros"):
        Explainer(xgb.XGBRegressor(n_estimators=5, n_jobs=1).fit(X, y), X).shap(later)
    tree = DecisionTreeRegressor().fit(X, y)
    assert Explainer(tree, X).shap(later).predictions[0, 0] == pytest.approx(10)
