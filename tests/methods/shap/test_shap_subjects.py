"""SHAP values where features come as dummies, rows come in clusters, or X is a Dask frame."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder

import paribus
from paribus import Explainer
from paribus.methods.shap import conditional

random = np.random.default_rng(0)
X = pd.DataFrame({"city": random.choice(list("abcd"), 120), "age": random.normal(size=120)})
X["debt"] = random.normal(size=120)
Y = X.age * (X.city == "b") + (X.city == "c") + X.debt + random.normal(size=120) > 0.3
NUMBERS = X[["age", "debt"]]
LINE = LinearRegression().fit(NUMBERS, Y)


@pytest.mark.parametrize("drop", [None, "first"])
@pytest.mark.parametrize(
    "model",
    [GradientBoostingClassifier(n_estimators=8), LogisticRegression(), KNeighborsClassifier()],
)
def test_dummies_get_the_exact_values_of_their_twin_behind_an_encoder(model, drop):
    encoder = OneHotEncoder(drop=drop, sparse_output=False)
    encode = make_column_transformer(
        (encoder, ["city"]), remainder="passthrough", verbose_feature_names_out=False
    ).set_output(transform="pandas")
    twin = Pipeline([("encode", encode), ("model", model)]).fit(X, Y)
    folded, behind = Explainer(model, encode.transform(X)), Explainer(twin, X)

    for ask in (lambda ex: ex.shap(rows=[0, 1, 2]), lambda ex: ex.shap_interactions()[:3]):
        found, expected = ask(folded), ask(behind)
        assert (found.features, found.method) == (("city", "age", "debt"), expected.method)
        assert_allclose(found.values, expected.values, atol=1e-10)


def test_repeating_rows_within_clusters_leaves_the_errors_of_importance(tmp_path):
    once = Explainer(LINE, NUMBERS).shap().importance()
    repeated = NUMBERS.assign(person=range(120)).iloc[np.arange(9 * 120) % 120]
    explainer = Explainer(LINE, repeated, clusters="person")
    explainer.shap().save(tmp_path / "values.paribus")

    for values in paribus.load(tmp_path / "values.paribus")[:600], explainer.shap(repeated[:360]):
        assert_allclose(values.importance().values, once.values)
        assert_allclose(values.importance().std_error, once.std_error, rtol=0.03)


def test_the_conditional_sampler_holds_out_whole_clusters():
    table = Explainer(LINE, NUMBERS, clusters=np.arange(120) // 5)._context.data
    by_cluster = pd.Series(conditional._held_out(table)).groupby(table.clusters).mean()
    assert sorted(by_cluster) == [0] * 18 + [1] * 6


@pytest.fixture
def on_dask():
    dd = pytest.importorskip("dask.dataframe")
    with pytest.importorskip("dask").config.set(scheduler="synchronous"):
        yield lambda table: dd.from_pandas(table, npartitions=3)


def test_on_dask_importance_counts_clusters(on_dask):
    table = NUMBERS.assign(person=range(120)).iloc[np.arange(600) % 120].reset_index(drop=True)
    lazy, local = (Explainer(LINE, each, clusters="person") for each in (on_dask(table), table))
    assert_allclose(lazy.shap().importance().std_error, local.shap().importance().std_error, 0.2)


@pytest.mark.parametrize("options", [{"text": False}, {"n": 1, "direction": "up"}])
def test_on_dask_reasons_are_those_of_memory_and_go_to_parquet(on_dask, tmp_path, options):
    table = X.set_axis(1000 + 3 * np.arange(120))

    def model(rows):
        return rows.age + rows.debt * (rows.city == "b").to_numpy(bool)

    reasons = Explainer(model, on_dask(table)).shap().reasons(**options)
    reasons.to_parquet(tmp_path / "reasons")
    expected = Explainer(model, table).shap().reasons(**options).fillna({"value_label": ""})

    for found in reasons.compute(), pd.read_parquet(tmp_path / "reasons"):
        found = found.reset_index(drop=True).fillna({"value_label": ""})
        pd.testing.assert_frame_equal(found, expected, check_dtype=False)
    with pytest.raises(ValueError, match="direction must be"):
        Explainer(model, on_dask(table)).shap().reasons(direction="left")
