"""Deep trees, whose values are estimated with fresh background rows for each tree."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.ensemble import ExtraTreesClassifier, RandomForestRegressor, VotingRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from paribus import Explainer
from paribus.engines.tree.shapley import planning
from paribus.methods.shap import background, dealing, routes
from tests.methods.shap.definition import assert_adds_up

random = np.random.default_rng(0)
X = pd.DataFrame(random.normal(size=(1200, 8)), columns=list("abcdefgh"))
X = X.assign(kind=random.integers(4, size=1200), constant=0.0)
Y = X.a * X.b + X.c.abs() + X.d + (X.kind == 1) + 0.3 * random.normal(size=1200)


@pytest.fixture(autouse=True)
def costly(monkeypatch):
    """These small forests pass for large ones."""
    monkeypatch.setattr(routes, "AFFORDABLE_SECONDS", 0)
    monkeypatch.setattr(dealing, "_EXACT_FACTOR", 0.01)
    monkeypatch.setattr(planning, "SUMMARY_COUNTS", 0)


def forest(n_trees=12):
    return RandomForestRegressor(n_trees, min_samples_leaf=5, max_features=4, random_state=0)


def in_a_pipeline():
    encode = make_column_transformer((OneHotEncoder(), ["kind"]), remainder="passthrough")
    trees = ExtraTreesClassifier(12, min_samples_leaf=8, random_state=0)
    return Explainer(make_pipeline(encode, trees).fit(X, np.digitize(Y, [0, 2])), X)


def in_a_blend():
    members = [("deep", forest()), ("other", forest(3)), ("line", Ridge())]
    return Explainer(VotingRegressor(members, weights=[3, 2, 1]).fit(X, Y), X)


def with_weights_and_an_offset():
    options = {"offset": "known", "link": "identity", "sample_weight": np.exp(X.d)}
    return Explainer(forest().fit(X, Y), X.assign(known=X.e), **options)


@pytest.fixture(scope="module")
def model():
    return forest().fit(X, Y)


def coverage(result, exact):
    varies = np.abs(exact.values).max(axis=(0, 2)) > 0
    varies &= np.not_equal(result.features, "offset")
    return (np.abs(result.values - exact.values) <= 1.96 * result.std_error)[:, varies].mean()


@pytest.mark.parametrize("build", [in_a_pipeline, in_a_blend, with_weights_and_an_offset])
def test_estimates_add_up_are_close_and_have_honest_errors(build):
    explainer = build()
    exact, result = (explainer.shap(rows=range(150), method=each) for each in ("exact", "auto"))

    assert not result.exact
    assert "estimated, from the trees and sampled background rows" in result.method
    assert_adds_up(result)
    assert_allclose(result.base_values, exact.base_values)
    assert_allclose(result.values[:, 9:], exact.values[:, 9:], atol=1e-12)
    assert np.linalg.norm(result.values - exact.values) < 0.035 * np.linalg.norm(exact.values)
    assert 0.92 <= coverage(result, exact) <= 0.98
    if len(result.outputs) > 1:
        assert_allclose(result.values.sum(axis=2), 0, atol=1e-9)


def test_errors_allow_for_a_background_that_is_itself_sampled(model, monkeypatch):
    monkeypatch.setattr(background, "MAX_DONORS", 400)
    explainers = [Explainer(model, X, random_state=seed) for seed in range(4)]
    exact = explainers[0].shap(X[:40], method="exact")
    assert np.mean([coverage(each.shap(X[:40]), exact) for each in explainers]) > 0.88


def test_a_rows_values_depend_neither_on_other_rows_nor_on_threads(model):
    together = Explainer(model, X, n_jobs=2).shap(X[:30])
    alone = pickle.loads(pickle.dumps(Explainer(model, X, n_jobs=1))).shap(X.iloc[[17, 3]])
    assert not alone.exact
    assert_allclose(alone.values, together.values[[17, 3]], atol=1e-12)


def test_max_evals_is_the_background_rows_for_each_tree(model):
    explainer = Explainer(model, X)
    few, many = (explainer.shap(X[:30], max_evals=each).std_error.mean() for each in (21, 321))
    assert 3 < few / many < 5.5
    assert_adds_up(explainer.shap(X[:3], max_evals=5))
    with pytest.raises(ValueError, match="at least 5"):
        explainer.shap(X[:3], max_evals=4)


def test_values_stay_exact_where_an_estimate_would_save_little(model, monkeypatch):
    monkeypatch.setattr(dealing, "_EXACT_FACTOR", 4)
    assert Explainer(model, X).shap(X[:30], background=X[:100]).exact
