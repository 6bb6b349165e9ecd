"""SHAP through the tree engine: equal to the generic engine, to shap, and to the boosters."""

import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeRegressor

from paribus import Explainer
from tests.methods.shap.definition import assert_adds_up, mixed_model, mixed_table


def numeric_problem(n, p=5):
    random = np.random.default_rng(0)
    X = random.normal(size=(n, p)).astype(np.float32)
    return X, X[:, 0] * X[:, 1] + np.abs(X[:, 2]) + X[:, 3] + 0.2 * random.normal(size=n)


@pytest.fixture(scope="module")
def engines():
    """One weighted classifier in a pipeline, on both engines."""
    X = mixed_table(120)
    encode = make_column_transformer(
        (OneHotEncoder(), ["city", "member"]), (SimpleImputer(), ["income", "age"])
    )
    model = make_pipeline(encode, GradientBoostingClassifier(n_estimators=12, random_state=0))
    model.fit(X, np.where(mixed_model(X) > 11, "yes", "no"))
    weights = np.arange(120) % 3
    return [Explainer(model, X, sample_weight=weights, engine=each) for each in ("tree", "generic")]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"scale": "response"},
        {"groups": {"person": ["age", "member"]}},
        {"background": mixed_table(9, 1)},
        {"method": "sampling", "max_evals": 400},
        {"method": "sampling", "scale": "response"},
    ],
)
def test_the_engine_does_not_change_the_values(engines, options):
    tree, generic = (each.shap(mixed_table(6, 2), **options) for each in engines)

    assert (tree.scale, tree.exact) == (generic.scale, generic.exact)
    assert not tree.values[:, -1].any()
    assert_adds_up(tree)
    np.testing.assert_allclose(tree.values, generic.values, atol=1e-7)
    np.testing.assert_allclose(tree.base_values, generic.base_values)


@pytest.mark.parametrize("scale", ["raw", "response"])
def test_the_engine_does_not_change_the_interaction_values(engines, scale):
    tree, generic = (each.shap_interactions(mixed_table(3, 2), scale=scale) for each in engines)
    np.testing.assert_allclose(tree.values, generic.values, atol=1e-10)


def test_training_covers_serve_only_the_trees_own_scale_and_engine(engines):
    tree, generic = engines
    with pytest.raises(ValueError, match="scale='raw'"):
        tree.shap(background="training", scale="response")
    with pytest.raises(ValueError, match="nothing to sample"):
        tree.shap(background="training", method="sampling")
    with pytest.raises(ValueError, match='engine="generic" was asked for'):
        generic.shap(background="training")


def test_values_agree_with_the_shap_package():
    shap = pytest.importorskip("shap")
    X, y = numeric_problem(100)
    model = RandomForestRegressor(5, max_depth=5, random_state=0).fit(X, y)
    explainer, by_paths = Explainer(model, X, engine="tree"), shap.TreeExplainer(model)

    against_X = shap.TreeExplainer(model, X).shap_values(X[:9])
    np.testing.assert_allclose(explainer.shap(X[:9]).values[..., 0], against_X, atol=1e-6)
    values = explainer.shap(X[:9], background="training").values
    np.testing.assert_allclose(values[..., 0], by_paths.shap_values(X[:9]), atol=1e-10)
    pairs = explainer.shap_interactions(X[:9], background="training").values
    np.testing.assert_allclose(pairs[..., 0], by_paths.shap_interaction_values(X[:9]), atol=1e-10)


@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
def test_path_dependent_values_are_the_boosters_own_contributions(library):
    module, (X, y) = pytest.importorskip(library), numeric_problem(300)
    if library == "xgboost":
        model = module.XGBClassifier(n_estimators=8, n_jobs=1).fit(X, y > 1)
        own = model.get_booster().predict(module.DMatrix(X), pred_contribs=True)
    else:
        model = module.LGBMClassifier(n_estimators=8, n_jobs=1, verbose=-1).fit(X, y > 1)
        own = model.booster_.predict(X, pred_contrib=True)
    result = Explainer(model, X).shap(background="training")

    np.testing.assert_allclose(result.values[..., 0], own[:, :-1], atol=1e-5)
    np.testing.assert_allclose(result.base_values, own[0, -1], atol=1e-5)


@pytest.mark.parametrize("background", [None, "training"])
def test_a_tree_over_100_levels_deep_adds_up(background):
    X = np.eye(130)
    model = DecisionTreeRegressor(random_state=0).fit(X, 1.05 ** np.arange(130))
    result = Explainer(model, X, engine="tree").shap(X[60:64], background=background)

    assert model.get_depth() > 100
    assert result.exact
    assert_adds_up(result)


def test_a_row_passes_through_the_pipeline_once(engines, monkeypatch):
    explainer, row, calls = engines[0], mixed_table(1, 3), []
    explainer.shap(row)
    transform = SimpleImputer.transform
    monkeypatch.setattr(
        SimpleImputer, "transform", lambda *args: calls.append(1) or transform(*args)
    )
    explainer.shap(row)
    assert len(calls) == 1
