import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import GroupKFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeRegressor

from paribus import Explainer
from paribus.methods.improving.refitting import Refitter, blanked


def table(n=400):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(n, 6)), columns=["a", "b", "n1", "n2", "n3", "n4"])
    return X, 3 * X["a"] + X["b"] + 0.5 * random.normal(size=n), random


@pytest.mark.parametrize("step", [0, 0.25, 0.6])
def test_noise_goes_and_one_of_two_twins_stays(step):
    X, y, _ = table()
    X = X.drop(columns=["n3", "n4"]).assign(twin=X["a"])
    model = Ridge().fit(X, y)
    before = pickle.dumps(model)

    result = Explainer(model, X, y).select_features(step=step)

    assert set(result.selected) in ({"a", "b"}, {"twin", "b"})
    assert result.to_frame()["features"][0] == result.selected
    assert result.to_frame()["loss"][0] == pytest.approx(0.25, rel=0.2)
    assert pickle.dumps(model) == before


def test_selecting_among_pure_noise_does_not_look_like_skill():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(80, 120)), random.normal(size=80)

    result = Explainer(Ridge(10).fit(X, y), X, y).select_features(step=0.8, cv=3)

    assert result.losses.min() > 0.95 * y.var()


def test_the_rows_that_score_a_fold_neither_fit_nor_rank():
    calls = []

    class Spy(LinearRegression):
        def fit(self, X, y):
            calls.append(set(X[:, 0]))
            return super().fit(X, y)

        def predict(self, X):
            calls.append(set(X[:, 0]))
            return super().predict(X)

    X = np.c_[np.arange(60.0), np.random.default_rng(0).normal(size=(60, 2))]
    explainer = Explainer(Spy().fit(X, X[:, 0]), X, X[:, 0])
    test = set(range(40, 50))
    folds = [(np.arange(20), np.arange(40, 50)), (np.arange(20, 40), np.arange(50, 60))]
    calls.clear()

    explainer.select_features(cv=folds, groups={"noise": [1, 2]})

    second_fold = next(i for i, seen in enumerate(calls) if seen <= set(range(20, 40)))
    touching = [seen for seen in calls[:second_fold] if seen & test and len(seen) < 60]
    assert touching == [test, test]  # one prediction for each size, and nothing else


@pytest.mark.parametrize(
    "model",
    [
        LinearRegression(),
        make_pipeline(StandardScaler(), KNeighborsRegressor()),
        HistGradientBoostingRegressor(max_iter=5),
        DecisionTreeRegressor(max_depth=3),
    ],
)
def test_a_blanked_column_equals_a_dropped_one(model):
    X, y, _ = table()
    context = Explainer(clone(model).fit(X, y), X, y, engine="generic")._context
    kept = np.array([True, False, True, False, False, True])
    rows = blanked(context.data, kept, context.data)

    predictions = Refitter.of(context, None).fit(rows, "generic").predict(rows.rows(), "response")

    fewer = X.loc[:, kept]
    np.testing.assert_allclose(predictions[:, 0], clone(model).fit(fewer, y).predict(fewer))


@pytest.mark.parametrize("columns", [(["city", "shop"], ["a", "b", "n1"]), ([3, 4], [0, 1, 2])])
def test_a_column_transformer_may_name_or_number_its_columns(columns):
    X, y, random = table()
    X = X.iloc[:, :3].assign(
        city=random.choice(list("pq"), 400), shop=random.choice(list("uv"), 400)
    )
    X.loc[0, "shop"] = "only once"
    y = y + 2 * (X["city"] == "p")
    encoder = make_column_transformer((OneHotEncoder(), columns[0]), (StandardScaler(), columns[1]))
    model = make_pipeline(encoder, Ridge()).fit(X, y)

    assert Explainer(model, X, y).select_features(cv=2).selected == ("a", "b", "city")


def test_categorical_features_by_position_still_hold():
    X, _, random = table()
    X = np.c_[X.iloc[:, :2], random.integers(8, size=400)]
    y = X[:, 2] % 2 + 0.1 * random.normal(size=400)
    model = HistGradientBoostingRegressor(max_iter=20, max_depth=1, categorical_features=[2])

    assert Explainer(model.fit(X, y), X, y).select_features(cv=2).selected == ("x2",)


def test_weights_reach_fit_and_the_loss():
    X, _, random = table()
    heavy = np.arange(400) < 150
    y = np.where(heavy, X["n1"], 5 * X["n2"]) + 0.1 * random.normal(size=400)
    model = make_pipeline(StandardScaler(), LinearRegression()).fit(X, y)

    result = Explainer(model, X, y, sample_weight=np.where(heavy, 1, 1e-6)).select_features(cv=2)

    assert result.selected == ("n1",)
    assert result.losses[-1] == pytest.approx(0.01, rel=0.3)


def test_groups_go_together_and_a_class_of_one_row_is_no_obstacle():
    X, y, _ = table()
    labels = np.where(y > 0, "up", "down")
    labels[0] = "odd"
    explainer = Explainer(LogisticRegression().fit(X, labels), X, labels)

    assert explainer.select_features(groups={"g": ["b", "n1"]}, cv=3).selected == ("a", "b", "n1")


def test_given_folds_are_used():
    X, y, _ = table()
    folds = list(GroupKFold(3).split(X, y, np.arange(400) // 10))

    result = Explainer(Ridge().fit(X, y), X, y).select_features(cv=folds)

    assert result.fold_losses.shape == (6, 3)
    assert result.selected == ("a", "b")


def test_what_cannot_be_refitted_is_refused():
    lightgbm = pytest.importorskip("lightgbm")
    X, y, _ = table()
    booster = lightgbm.train({"verbose": -1}, lightgbm.Dataset(X, y), 2)
    for model in (booster, lambda rows: rows["a"], FrozenEstimator(Ridge().fit(X, y))):
        with pytest.raises(TypeError, match="refits the model"):
            Explainer(model, X, y, engine="generic").select_features()
    neighbours = KNeighborsRegressor().fit(X, y)
    with pytest.raises(TypeError, match="takes no sample_weight"):
        Explainer(neighbours, X, y, sample_weight=np.ones(400)).select_features()
    with pytest.raises(ValueError, match="other rows to test on"):
        Explainer(neighbours, X, y).select_features(cv=[(np.arange(50), np.arange(50))] * 2)


def test_catboost_keeps_its_list_of_categorical_features():
    catboost = pytest.importorskip("catboost")
    X, _, random = table()
    X = X[["a"]].assign(city=random.choice(list("pq"), 400))
    y = (X["city"] == "p") + 0.1 * random.normal(size=400)
    quiet = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
    model = catboost.CatBoostRegressor(10, 0.5, cat_features=["city"], **quiet)
    pipeline = make_pipeline(model).fit(X, y)
    before = pipeline.predict(X)

    assert Explainer(pipeline, X, y, engine="generic").select_features(cv=2).selected == ("city",)
    assert pipeline[-1] is model
    np.testing.assert_array_equal(pipeline.predict(X), before)


def test_a_survival_model_is_refitted_on_events_and_times():
    cox = pytest.importorskip("sksurv.linear_model").CoxPHSurvivalAnalysis(alpha=1)
    X, _, random = table(150)
    X = X[["a", "n1"]]
    y = np.rec.fromarrays([random.random(150) < 0.8, random.exponential(np.exp(-2 * X["a"]))])

    assert Explainer(cox.fit(X, y), X, y).select_features(cv=2).selected == ("a",)
