"""On plain numeric models, the values are those of shap and of the boosters themselves."""

import catboost
import lightgbm
import numpy as np
import pytest
import shap
import xgboost
from numpy.testing import assert_allclose
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from paribus import Explainer


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    X = random.normal(size=(400, 6)).astype(np.float32).astype(float)
    return X, X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]) + X[:, 3] + random.normal(size=400) / 4


def with_missing_values(X):
    return np.where(np.random.default_rng(1).random(X.shape) < 0.1, np.nan, X)


def explainer_of(model, X):
    explainer = Explainer(model, X)
    assert explainer.engine == "tree"
    return explainer


def with_base_last(result):
    base = np.broadcast_to(result.base_values, result.values[:, :1].shape)
    return np.concatenate([result.values, base], axis=1)


def test_values_and_pairs_equal_xgboosts(table):
    X, y = with_missing_values(table[0]), table[1]
    model = xgboost.XGBRegressor(n_estimators=10, max_depth=5, n_jobs=1).fit(X, y)
    explainer, booster, rows = explainer_of(model, X), model.get_booster(), xgboost.DMatrix(X[:50])
    values = with_base_last(explainer.shap(X[:50], background="training"))
    pairs = explainer.shap_interactions(X[:50], background="training").values
    assert_allclose(values[..., 0], booster.predict(rows, pred_contribs=True), atol=1e-5)
    theirs = booster.predict(rows, pred_interactions=True)[:, :-1, :-1]
    assert_allclose(pairs[..., 0], theirs, atol=1e-5)


def test_values_for_three_classes_equal_lightgbms(table):
    X, y = with_missing_values(table[0]), np.digitize(table[1], [-0.5, 0.5])
    model = lightgbm.LGBMClassifier(n_estimators=5, min_child_samples=3, verbose=-1, n_jobs=1)
    values = with_base_last(explainer_of(model.fit(X, y), X).shap(background="training"))
    theirs = model.predict(X, pred_contrib=True).reshape(len(X), 3, -1).swapaxes(1, 2)
    assert_allclose(values, theirs, atol=1e-10)


def test_values_on_symmetric_trees_equal_catboosts(table):
    X, y = table
    model = catboost.CatBoostRegressor(10, verbose=0, thread_count=1, allow_writing_files=False)
    values = with_base_last(explainer_of(model.fit(X, y), X).shap(background="training"))
    theirs = model.get_feature_importance(catboost.Pool(X), type="ShapValues", thread_count=1)
    assert_allclose(values[..., 0], theirs, atol=1e-10)


def test_values_and_pairs_of_vector_leaves_equal_shaps(table):
    X, y = table[0], np.digitize(table[1], [-0.5, 0.5])
    model = RandomForestClassifier(3, random_state=0).fit(X, y)
    explainer, theirs = explainer_of(model, X), shap.TreeExplainer(model)
    values = explainer.shap(X[:20], background="training").values
    pairs = explainer.shap_interactions(X[:20], background="training").values
    assert_allclose(values, theirs.shap_values(X[:20]), atol=1e-10)
    assert_allclose(pairs, theirs.shap_interaction_values(X[:20]), atol=1e-10)


def test_background_values_of_a_fully_grown_forest_equal_shaps(table):
    X, y = table
    model = RandomForestRegressor(3, random_state=0).fit(X, y)
    values = explainer_of(model, X).shap(X[:20], background=X[-40:], method="exact").values
    theirs = shap.TreeExplainer(model, X[-40:], feature_perturbation="interventional")
    assert_allclose(values[..., 0], theirs.shap_values(X[:20]), atol=1e-6)
