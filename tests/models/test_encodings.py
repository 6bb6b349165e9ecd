"""Later rows are encoded as the model would: unseen labels, refused values, wide pipelines."""

import tracemalloc

import catboost as cb
import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
import xgboost as xgb
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.tree import DecisionTreeRegressor

from paribus import Explainer
from paribus.context.binding import bind
from paribus.context.reading import read_table
from paribus.data.table.schema import Schema
from paribus.engines.contract import Sweep
from tests.models.zoo import CAT, CAT_LEVELS, LABELLED, LGB_LEVELS, PLAIN, WITH_NAN, Y, case

pytestmark = pytest.mark.filterwarnings("ignore")


def engine_for(model, X):
    return bind(model, X, None, read_table(X, None, None, Schema.of(X)), "auto")[0]


def predict_later(engine, table):
    schema = engine.schema.including(table)
    return engine.with_schema(schema).predict(schema.read(table), "response")


def with_new_city(X):
    city = X["city"].astype(object).mask(np.arange(len(X)) % 2 == 0, "Quito")
    return X.assign(city=city.astype("category") if X["city"].dtype == "category" else city)


@pytest.mark.parametrize(
    "name",
    [
        "hist-categories",
        "hist-strings",
        "extra-trees-categories",
        "lightgbm-categories",
        "lightgbm-ordered",
        "catboost-one-hot",
        "pipeline-one-hot",
        "pipeline-sparse",
        "network",
    ],
)
def test_unseen_label_gets_the_models_own_prediction(name):
    fitted = case(name)
    later = with_new_city(fitted.X)
    found = predict_later(engine_for(fitted.model, fitted.X), later)

    np.testing.assert_allclose(found, fitted.respond(later).reshape(found.shape), atol=1e-6)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("xgboost-categories", with_new_city, "Quito"),
        ("pipeline-ordinal", with_new_city, "Quito"),
        ("catboost-one-hot", lambda X: X.assign(city=None), "a missing value"),
        ("catboost-one-hot", lambda X: X.assign(count=0.5), "0.5"),
        ("boosting", lambda X: X.assign(a=np.nan), "NaN"),
        ("forest-binary", lambda X: X.assign(a=np.inf), "infinity"),
    ],
)
def test_tree_engine_refuses_what_the_model_refuses(name, change, message):
    fitted = case(name)
    engine, later = engine_for(fitted.model, fitted.X), change(fitted.X)

    assert engine.name == "tree"
    with pytest.raises((TypeError, ValueError, cb.CatBoostError)):
        fitted.respond(later)
    with pytest.raises(ValueError, match=message):
        predict_later(engine, later)


@pytest.mark.parametrize("name", ["xgboost", "lightgbm", "catboost-binary", "hist-poisson"])
def test_infinite_and_tiny_values_follow_the_model(name):
    later = WITH_NAN.assign(
        a=np.resize([np.inf, -np.inf, 1e300], len(Y)), rare=-WITH_NAN["rare"] * 1e-35
    )
    found = predict_later(engine_for(case(name).model, WITH_NAN), later)

    np.testing.assert_allclose(found[:, 0], case(name).respond(later), atol=1e-6)


def test_catboost_label_that_only_training_had_is_recognised():
    model = cb.CatBoostRegressor(**CAT_LEVELS).fit(LABELLED, Y)
    engine = engine_for(model, LABELLED[LABELLED["city"] == "Oslo"])

    assert engine.name == "tree"
    np.testing.assert_allclose(predict_later(engine, LABELLED)[:, 0], model.predict(LABELLED))


def test_huge_category_codes_fall_back_before_tables_are_built():
    X = PLAIN[["count"]] * 10**6
    model = lgb.LGBMRegressor(**{**LGB_LEVELS, "n_estimators": 20})
    model.fit(X, X["count"] % 3, categorical_feature=["count"])

    assert "table entries" in Explainer(model, X).engine_reason


def test_wide_sparse_output_is_dense_only_in_the_tested_columns():
    X = pd.DataFrame({"id": np.arange(20_000).astype(str), "x": np.arange(20_000) % 7})
    steps = make_column_transformer((OneHotEncoder(), ["id"]), remainder="passthrough")
    model = make_pipeline(steps, DecisionTreeRegressor(max_depth=3)).fit(X, X["x"])
    engine = engine_for(model, X)

    tracemalloc.start()
    found = predict_later(engine, X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert engine.name == "tree"
    assert peak < 30e6
    np.testing.assert_allclose(found[:, 0], model.predict(X))


def test_other_models_are_encoded_once_and_not_once_per_point():
    seen = []
    noted = FunctionTransformer(lambda table: seen.append(len(table)) or table)
    steps = make_column_transformer((noted, ["a"]), remainder="passthrough")
    engine = engine_for(make_pipeline(steps, Ridge()).fit(PLAIN, Y), PLAIN)

    seen.clear()
    sweep = Sweep((0,), np.arange(50.0)[:, None])
    sweeps = [sweep, Sweep((2,), np.arange(5.0)[:, None])]
    for block in np.array_split(engine.schema.read(PLAIN), 3):
        list(engine.curves(block, sweeps, "response"))
    assert sum(seen) == len(PLAIN) + 50


def _contributions(name):
    model, X = case(name).model, case(name).X
    if name.startswith("xgboost"):
        matrix = xgb.DMatrix(X, enable_categorical=True)
        return model.get_booster().predict(matrix, pred_contribs=True)
    if name.startswith("lightgbm"):
        return model.predict(X, pred_contrib=True)
    pool = cb.Pool(X, cat_features=model.get_cat_feature_indices())
    return model.get_feature_importance(pool, type="ShapValues")


@pytest.mark.parametrize(
    "name",
    ["xgboost-categories", "lightgbm-categories", "catboost-one-hot", "catboost-depthwise"],
)
def test_covers_give_the_librarys_own_path_dependent_shap(name):
    shap = Explainer(case(name).model, case(name).X).shap(background="training")

    np.testing.assert_allclose(shap.values[:, :, 0], _contributions(name)[:, :-1], atol=1e-5)


@pytest.mark.parametrize(
    ("model", "counts_weights"),
    [
        (DecisionTreeRegressor(), True),
        (HistGradientBoostingRegressor(max_iter=1), False),
        (xgb.XGBRegressor(n_estimators=1, n_jobs=1), True),
        (lgb.LGBMRegressor(n_estimators=1, verbose=-1, n_jobs=1), False),
        (cb.CatBoostRegressor(**CAT), True),
    ],
    ids=lambda value: type(value).__name__,
)
def test_covers_count_sample_weights_in_some_libraries_only(model, counts_weights):
    X = np.arange(100.0)[:, None] % 2
    weights = 1 + 2 * X[:, 0]
    shap = Explainer(model.fit(X, X[:, 0], sample_weight=weights), X).shap(background="training")

    expected = np.average(model.predict(X), weights=weights if counts_weights else None)
    assert shap.base_values[0] == pytest.approx(expected, abs=1e-6)


def test_vector_leaves_are_explained_by_their_covers_or_refused():
    model = case("xgboost-vector-leaves").model
    explainer = Explainer(model, WITH_NAN)
    if b"sum_hessian" not in model.get_booster().save_raw("json"):  # before XGBoost 3.2
        with pytest.raises(ValueError, match="training"):
            explainer.shap(background="training")
        return
    found = explainer.shap(background="training").base_values
    np.testing.assert_allclose(found, model.predict(WITH_NAN).mean(axis=0), atol=1e-5)
