"""How near the options are, against exhaustive search and closed forms, and what they promise."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from paribus import Explainer
from tests.methods.counterfactuals.exhaustive import nearest_distance, values_beside_thresholds

ROWS = np.arange(12)


@cache
def loans():
    random, n = np.random.default_rng(0), 600
    X = pd.DataFrame(
        {
            "amount": random.lognormal(7, 0.5, n).astype(int),
            "age": random.integers(18, 75, n),
            "income": random.lognormal(5, 0.4, n).round(2),
            "debt": np.where(random.random(n) < 0.1, np.nan, random.random(n).round(2)),
            "home": pd.Categorical(random.choice(["rent", "own", "family"], n)),
        }
    )
    score = X["income"] / 80 - X["amount"] / 700 + (X["home"] == "own") * X["age"] / 30
    y = (score - X["debt"].fillna(0) + random.logistic(size=n) / 3 > 0).astype(int)
    model = XGBClassifier(n_estimators=25, max_depth=3, enable_categorical=True, n_jobs=1)
    return model.fit(X, y), X


@cache
def exhaustive():
    model, X = loans()
    values = values_beside_thresholds(model, X, 2)
    return np.array([nearest_distance(model, X, values, row) for row in ROWS])


def nearest(result):
    return result.to_frame().groupby("row")["distance"].min().reindex(ROWS, fill_value=np.inf)


def test_on_trees_one_and_two_changes_are_the_nearest_there_are():
    found = Explainer(*loans()).counterfactuals(rows=ROWS, max_changes=2)
    assert_allclose(nearest(found), exhaustive())


def test_the_generic_engine_comes_within_half():
    found = Explainer(*loans(), engine="generic").counterfactuals(rows=ROWS, max_changes=2)
    solvable = np.isfinite(exhaustive())
    assert nearest(found)[solvable].mean() <= 1.5 * exhaustive()[solvable].mean()


@pytest.mark.parametrize("engine", ["tree", "generic"])
def test_options_are_on_target_distinct_needed_and_like_x(engine):
    model, X = loans()
    found = Explainer(model, X, engine=engine).counterfactuals(rows=ROWS[:6])
    options, before = found.table, X.iloc[found.rows].reset_index(drop=True)
    is_new = (options != before) & ~(options.isna() & before.isna())
    numbers = X.columns[:4]

    assert options.dtypes.equals(X.dtypes)
    assert_array_equal(model.predict(options), 1 - model.predict(before))
    assert_array_equal(found.predictions[:, 0], model.predict_proba(options)[:, 1])
    for name in X:
        undone = options.assign(**{name: before[name]})[is_new[name]]
        assert undone.empty or (model.predict(undone) == model.predict(before[is_new[name]])).all()
    assert is_new.sum(axis=1).between(1, 3).all()
    assert not is_new.assign(row=found.rows).duplicated().any()
    assert not (is_new & options.isna()).any(axis=None)
    assert options[numbers].equals(
        options[numbers]
        .round(2)
        .clip(X[numbers].min(), X[numbers].max(), axis=1)
        .astype(X[numbers].dtypes)
    )
    steps = (options[numbers] - before[numbers]).abs() / (X[numbers].max() - X[numbers].min())
    expected = (steps.fillna(1) * is_new[numbers]).sum(axis=1) + is_new["home"]
    assert_allclose(found.distances, expected.astype(float))
    assert (np.diff(found.distances)[np.diff(found.rows) == 0] >= 0).all()


def test_a_linear_model_comes_close_to_its_closed_form():
    X = np.random.default_rng(0).integers(0, 1001, (300, 3)) / 1000
    X[:3] = [[0, 0, 0], [1, 1, 1], [0.9, 0.2, 0.5]]
    ex = Explainer(lambda rows: rows @ [4, 2, 1], X)

    found = ex.counterfactuals(rows=[2], target=(5.4999, None), n=1)

    assert 0.4 <= found.distances[0] <= 0.42  # the strongest up by 0.1 to its end, the next by 0.3


def test_a_narrow_stretch_behind_a_pipeline_is_found_to_the_last_decimal():
    x = np.arange(20_000) / 100
    X = pd.DataFrame({"x": x, "kind": np.resize(list("abc"), len(x))})
    y = (x > 123.405) & (x < 123.505) & (X["kind"] != "a")
    encoder = make_column_transformer((StandardScaler(), ["x"]), (OneHotEncoder(), ["kind"]))
    model = make_pipeline(encoder, DecisionTreeClassifier(random_state=0)).fit(X, y)

    found = Explainer(model, X).counterfactuals(pd.DataFrame({"x": [1.0, 190], "kind": "b"}), n=1)

    assert found.table["x"].tolist() == [123.41, 123.5]


@pytest.mark.parametrize("count", [2, 3])
def test_changes_that_help_only_together_are_found(count):
    X = np.random.default_rng(0).integers(0, 6, (3000, 4)).astype(float)
    model = DecisionTreeClassifier(random_state=0).fit(X, (X[:, :count] > 3).all(axis=1))
    ex, row = Explainer(model, X), np.zeros((1, 4))

    assert ex.counterfactuals(row).table.tolist() == [[4] * count + [0] * (4 - count)]
    assert ex.counterfactuals(row, max_changes=count - 1).unsolved.tolist() == [0]


def test_a_tied_vote_is_no_option():
    X = np.random.default_rng(0).normal(size=(80, 3)).round(1)
    y = X.sum(axis=1) + np.random.default_rng(1).normal(size=80) > 0
    model = RandomForestClassifier(10, random_state=0).fit(X, y)

    found = Explainer(model, X).counterfactuals(rows=np.arange(8), target=True)

    assert not len(found.unsolved)
    assert model.predict(found.table).all()


def test_threads_and_company_change_nothing():
    alone = Explainer(*loans(), n_jobs=1).counterfactuals(rows=[9])
    together = Explainer(*loans(), n_jobs=2).counterfactuals(rows=ROWS)
    own = together.table[together.rows == 9].reset_index(drop=True)
    pd.testing.assert_frame_equal(own, alone.table)


def test_many_small_changes_add_up_and_a_hopeless_search_ends_soon():
    X, sizes = np.random.default_rng(0).integers(0, 2, (200, 12)), []
    ex, row = (
        Explainer(lambda t: sizes.append(len(t)) or t[:, :6].sum(axis=1), X),
        np.zeros(12, int),
    )

    assert ex.counterfactuals(row, target=(6, None), max_changes=99).table.tolist() == [
        [1] * 6 + [0] * 6
    ]
    sizes.clear()
    assert len(ex.counterfactuals(row, target=(7, None), max_changes=99).unsolved) == 1
    assert sum(sizes) < 200_000
