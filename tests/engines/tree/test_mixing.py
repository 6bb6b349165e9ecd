"""Trees behind steps that mix columns give the generic engine's answers, from the kernels."""

import pickle

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, PolynomialFeatures
from xgboost import XGBRegressor

from paribus import Explainer
from paribus.engines.generic import engine as generic
from paribus.engines.tree import mixing

pytestmark = pytest.mark.filterwarnings("ignore")

random = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "debt": random.gamma(2, size=200),
        "income": random.integers(1, 9, 200),
        "age": np.where(random.random(200) < 0.1, np.nan, random.normal(size=200)),
        "city": pd.Categorical(random.choice(list("abc"), 200)),
        "unused": random.normal(size=200),
    }
)
Y = X["debt"] / X["income"] + X["age"].fillna(1) * (X["city"] == "a")
LIGHTGBM = {"n_estimators": 8, "min_child_samples": 5, "n_jobs": 1, "verbose": -1}
CATBOOST = {"verbose": 0, "thread_count": 1, "allow_writing_files": False}


def with_ratio(table):
    return table.assign(ratio=table["debt"] / table["income"]).drop(columns="unused")


class RarelyMixing(TransformerMixin, BaseEstimator):
    """Age counts only beside the largest debt and one income, which hardly any probe would meet."""

    def fit(self, X, y=None):
        return self

    def transform(self, table):
        is_odd = (table["debt"] == X["debt"].max()) & (table["income"] == 3)
        return table.assign(debt=table["debt"].mask(is_odd, table["age"]))


def encoder(*branches):
    labels = OneHotEncoder(sparse_output=False), ["city"]
    return make_column_transformer(labels, *branches, remainder=SimpleImputer())


def ratio(last):
    return make_pipeline(FunctionTransformer(with_ratio), last)


def ratio_of_pair(table):
    return table.iloc[:, [0]] / table.iloc[:, [1]].to_numpy()


MODELS = {
    "ratio": lambda: ratio(LGBMRegressor(**LIGHTGBM)).fit(X, Y),
    "three classes": lambda: ratio(LGBMClassifier(**LIGHTGBM)).fit(X, pd.qcut(Y, 3, labels=False)),
    "own class": lambda: make_pipeline(RarelyMixing(), LGBMRegressor(**LIGHTGBM)).fit(X, Y),
    "branch": lambda: make_pipeline(
        encoder((FunctionTransformer(ratio_of_pair), ["debt", "income"])),
        RandomForestClassifier(4, random_state=0),
    ).fit(X, Y > 0.5),
    "pca": lambda: make_pipeline(encoder(), PCA(4), LGBMRegressor(**LIGHTGBM)).fit(X, Y),
    "polynomial": lambda: make_pipeline(
        encoder(), PolynomialFeatures(), XGBRegressor(n_estimators=8, n_jobs=1)
    ).fit(X, Y),
    "statistics": lambda: ratio(
        CatBoostRegressor(8, cat_features=["city", "income"], **CATBOOST)
    ).fit(X, Y),
    "calibrated": lambda: ratio(CalibratedClassifierCV(LGBMClassifier(**LIGHTGBM), cv=2)).fit(
        X, Y > 0.5
    ),
}


@pytest.fixture(autouse=True)
def _small_calls(monkeypatch):
    """So that a sweep takes several calls of the steps, and is tried as one that mixes nothing."""
    monkeypatch.setattr(generic, "CALL_ROWS", 1000)
    monkeypatch.setattr(mixing, "_LEAST_CHANGED_ROWS", 700)


def answers(explainer):
    ice = explainer.ice(grid=9).values()
    found = [*ice, explainer.pdp(("debt", "city"), grid=3), explainer.ale("income")]
    found.append(explainer.shap(X[:2], background=X[2:6], method="exact"))
    found.append(explainer.shap(X[:2], method="sampling", max_evals=200))
    return np.concatenate([each.values.ravel() for each in [*found, explainer.importance()]])


@pytest.mark.parametrize("name", MODELS)
def test_answers_equal_the_generic_engines(name):
    model = MODELS[name]()
    y = model.predict(X[::-1])
    ours, plain = (Explainer(model, X, y, engine=each, n_jobs=1) for each in ("tree", "generic"))

    assert name == "calibrated" or "its steps run on every changed row" in ours.engine_reason
    found = answers(pickle.loads(pickle.dumps(ours)))
    np.testing.assert_allclose(found, answers(plain), rtol=1e-5, atol=1e-6)


def test_only_the_features_that_are_mixed_have_every_changed_row_predicted(monkeypatch):
    explainer, predicted = Explainer(MODELS["ratio"](), X, n_jobs=1), set()
    call = mixing.MixingEngine.call
    for feature in X:
        monkeypatch.setattr(
            mixing.MixingEngine, "call", lambda *given, j=feature: predicted.add(j) or call(*given)
        )
        explainer.pdp(feature)
    assert {"debt", "income"} <= predicted <= {"debt", "income", "city"}  # city has few points


def test_first_steps_that_mix_nothing_run_once_for_each_row(monkeypatch):
    explainer, seen = Explainer(MODELS["pca"](), X, n_jobs=1), []
    transform = OneHotEncoder.transform
    monkeypatch.setattr(
        OneHotEncoder, "transform", lambda *given: seen.append(len(given[1])) or transform(*given)
    )
    explainer.pdp("debt")
    assert sum(seen) < 2 * len(X)


ACROSS_ROWS = {
    "mean": lambda t: t["debt"] - t["debt"].mean(),
    "rank": lambda t: t["debt"].rank(pct=True),
    "share of the largest": lambda t: t["debt"] / t["debt"].max(),
    "clipped tail": lambda t: t["debt"].clip(upper=t["debt"].quantile(0.99)),
    "median for missing": lambda t: t["age"].fillna(t["age"].median()),
    "mean of the group": lambda t: t.groupby("city", observed=True)["debt"].transform("mean"),
    "row before": lambda t: t["debt"].shift(),
    "noise": lambda t: t["debt"] + random.normal(0, 0.01, len(t)),
    "seeded noise": lambda t: t["debt"] + np.random.default_rng(0).normal(0, 0.01, len(t)),
}


@pytest.mark.parametrize("kind", ACROSS_ROWS)
def test_a_step_that_looks_across_rows_or_is_random_is_found_out(kind):
    step = FunctionTransformer(
        lambda table: table[["income"]].assign(made=ACROSS_ROWS[kind](table))
    )
    explainer = Explainer(make_pipeline(step, LGBMRegressor(**LIGHTGBM)).fit(X, Y), X)

    assert explainer.engine == "generic"
    assert "random, or its output depends on other rows" in explainer.engine_reason


def test_steps_that_make_other_columns_for_later_rows_are_refused_as_by_the_model():
    model = make_pipeline(FunctionTransformer(pd.get_dummies), LGBMRegressor(**LIGHTGBM)).fit(X, Y)
    later = X[:2].assign(city=pd.Categorical(["a", "new"]))

    with pytest.raises(ValueError, match="the same 7 columns"):
        Explainer(model, X, engine="tree").shap(later)


def test_folded_dummies_may_be_mixed_too():
    table = pd.get_dummies(X, dtype=float)
    step = FunctionTransformer(lambda t: t.assign(both=t["age"] * t["city_a"]))
    model = make_pipeline(step, LGBMRegressor(**LIGHTGBM)).fit(table, Y)
    ours, plain = (Explainer(model, table, engine=e, one_hot="auto") for e in ("tree", "generic"))

    for feature in "city", "age":
        np.testing.assert_allclose(ours.pdp(feature).values, plain.pdp(feature).values)
