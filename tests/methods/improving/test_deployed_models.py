"""The methods for effects, errors and subgroups, with offsets, an exposure, cut-offs and folds."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor
from xgboost import XGBRegressor

import paribus
from paribus import Explainer, compare
from tests.models.wrappers.compositions import composed

_random = np.random.default_rng(0)
X = pd.DataFrame(_random.normal(size=(300, 3)).round(2), columns=list("abc"))
YEARS = np.exp(1.5 + X["b"].to_numpy())
LOGS = np.log(YEARS)
CLAIMS = _random.poisson(YEARS * np.exp(X["a"] / 2))
FOLDS = [np.arange(20, 150), np.arange(150, 300)]
KEPT = np.arange(20, 300)


@cache
def claims():
    model = XGBRegressor(objective="count:poisson", n_estimators=20, max_depth=1, n_jobs=1)
    return model.fit(X, CLAIMS, base_margin=LOGS)


def counts(rows=X, logs=LOGS):
    return claims().predict(rows, base_margin=logs)


def out_of_fold(y=None):
    """Two additive models that differ in level and slope."""
    models = [lambda t: t["a"] + t["b"], lambda t: 5 + 3 * t["a"] + t["b"]]
    return paribus.out_of_fold(models, X, y, FOLDS)


@pytest.mark.parametrize("engine", ["tree", "generic"])
def test_options_keep_their_rows_offset_and_with_an_exposure_speak_of_the_rate(engine):
    table, rows = X.assign(log=LOGS), np.arange(8)
    with_offset = Explainer(claims(), table, offset="log", engine=engine)
    found = with_offset.counterfactuals(table[:8], target=(6, None))
    rates = Explainer(claims(), X, exposure=YEARS, engine=engine).counterfactuals(
        rows=rows, target=(1.5, None)
    )

    assert found.distances.any()
    assert_allclose(
        found.predictions[:, 0], counts(found.table[X.columns], LOGS[found.rows]), rtol=1e-5
    )
    assert_allclose(rates.predictions[:, 0], counts(rates.table, 0 * rates.rows), rtol=1e-5)
    assert rates.predictions.min() >= 1.5


def test_an_offset_is_no_interaction_on_the_raw_scale():
    ex = Explainer(claims(), X, offset=LOGS)
    assert ex.interactions(rows=80, scale="raw").total == 0
    assert ex.regions("a").rules == ("all rows",)


def test_with_an_exposure_errors_are_of_counts_and_means_are_rates():
    ex = Explainer(claims(), X, CLAIMS, exposure=YEARS)
    worst, parts = (
        ex.errors(loss="mse", top=5),
        compare(ex.split(X["c"] > 0), loss="mse").to_frame(),
    )
    squares = (counts() - CLAIMS) ** 2

    assert_array_equal(worst.rows, np.argsort(-squares)[:5])
    assert_array_equal(worst.to_frame()["y"], CLAIMS[worst.rows])
    sums = (
        pd.DataFrame({"y": CLAIMS, "predicted": counts(), "years": YEARS}).groupby(X["c"] > 0).sum()
    )
    assert_allclose(parts["observed_mean"], sums["y"] / sums["years"])
    assert_allclose(parts["mean_prediction"], sums["predicted"] / sums["years"], rtol=1e-5)
    assert_allclose(parts["loss"], pd.Series(squares).groupby(X["c"] > 0).mean(), rtol=1e-4)


def test_a_model_with_an_offset_compares_with_one_without():
    plain = PoissonRegressor(alpha=0).fit(X, CLAIMS)
    offset = Explainer(claims(), X, CLAIMS, offset=LOGS)
    result = compare({"offset": offset, "plain": Explainer(plain, X, CLAIMS)}, loss="mse")
    line, difference = result.to_frame().iloc[0], result.difference("offset", "plain")

    assert difference.features == ("a", "b", "c", "offset")
    totals = difference.values.sum(axis=1) + difference.base_values
    assert_allclose(totals[:, 0], np.log(counts() / plain.predict(X)), atol=1e-5)
    assert line["loss_a"] == pytest.approx(np.mean((counts() - CLAIMS) ** 2), rel=1e-4)
    with pytest.raises(ValueError, match="only one has an exposure"):
        compare({"offset": offset, "rate": Explainer(claims(), X, CLAIMS, exposure=YEARS)})


@pytest.mark.parametrize("carried", [{"offset": LOGS}, {"exposure": YEARS}])
def test_selection_refits_with_the_offset_or_says_why_not(carried):
    light = LGBMRegressor(
        objective="poisson", n_estimators=30, learning_rate=0.3, num_leaves=3, n_jobs=1, verbose=-1
    )
    for model in (claims(), light.fit(X, CLAIMS, init_score=LOGS)):
        assert Explainer(model, X, CLAIMS, **carried).select_features(
            cv=3, loss="poisson"
        ).selected == ("a",)
    rates = PoissonRegressor().fit(X, CLAIMS / YEARS)
    with pytest.raises(TypeError, match=r"PoissonRegressor\.fit takes none of"):
        Explainer(rates, X, CLAIMS, **carried).select_features()


def test_each_model_is_scored_at_its_own_cut_off():
    y = X["a"] + _random.normal(size=300) > 1
    model = LogisticRegression().fit(X, y)
    chances = model.predict_proba(X)[:, 1]
    low = Explainer(model, X, y, threshold=0.15)

    line = (
        compare({"low": low, "usual": Explainer(model, X, y)}, loss="error_rate").to_frame().iloc[0]
    )

    assert line["loss_a"] == pytest.approx(np.mean((chances >= 0.15) != y))
    assert line["loss_b"] == pytest.approx(np.mean((chances > 0.5) != y))
    assert_array_equal(low.errors().misclassified, np.flatnonzero((chances >= 0.15) != y))
    assert low.select_features(cv=3, loss="error_rate").losses[0] == pytest.approx(
        line["loss_a"], abs=0.05
    )


def test_the_best_blend_is_a_model():
    y = X["a"] + X["b"]
    models = {
        name: LinearRegression().fit(X * mask, 2 * X[name])
        for name, mask in zip("abc", np.eye(3), strict=True)
    }
    result = compare({name: Explainer(model, X, y) for name, model in models.items()})

    assert_allclose(paribus.blend(models, result.blend).predict(X), y, atol=1e-9)


def test_out_of_fold_rows_keep_their_model_and_their_position():
    y = np.where(np.arange(300) < 150, X["a"], 5 + 3 * X["a"]) + X["b"] + (np.arange(300) == 222)
    ex = out_of_fold(y)

    worst, curves = ex.errors(top=1, max_evals=100), ex.ice("a", rows=[20, -1], grid=[0, 1])
    options = ex.counterfactuals(rows=[20, 299], target=(3, 3.1), fixed=["b", "c"])

    assert (worst.rows.tolist(), worst.features) == ([222], ("a", "b", "c"))
    assert curves.rows.tolist() == [20, 299]
    assert_allclose(np.diff(curves.individual[..., 0]), [[1], [3]])
    assert len(options) > 0
    own = np.where(options.rows < 150, options.table["a"], 5 + 3 * options.table["a"])
    assert_allclose(options.predictions[:, 0], own + options.table["b"])
    assert_array_equal(ex.regions("b").rows, KEPT)
    assert "fold" not in ex.unusual_rows(rows=40, max_evals=100).features
    assert ex.interactions(rows=60).total == 0
    with pytest.raises(ValueError, match="out of fold"):
        ex.select_features()


def test_out_of_fold_explainers_split_and_compare():
    ex = out_of_fold(X["a"])
    parts = compare(ex.split(np.arange(300) >= 150), rows=30, max_evals=100)
    other = paribus.out_of_fold([lambda t: t["a"]] * 2, X, X["a"], FOLDS)
    models = compare({"ours": ex, "exact": other}, rows=30, max_evals=100)

    assert parts.to_frame()["rows"].tolist() == [130, 150]
    assert parts.to_frame()["loss"][0] == pytest.approx(np.mean(X["b"][20:150] ** 2))
    assert parts.shifts()["feature"].iloc[-1] == "fold"
    assert models.blend == {"ours": 0, "exact": 1}
    assert "fold" not in models.importance().index


def test_a_survival_time_is_no_observed_mean():
    times = np.exp(X["a"]) * np.where(X["c"] > 0, 1, -1)
    model = XGBRegressor(objective="survival:cox", n_estimators=3, n_jobs=1).fit(X, times)
    ex = Explainer(model, X, times)

    assert ex.m_plot("a").observed is None
    assert "observed_mean" not in compare(ex.split(X["b"] > 0), rows=20).to_frame()


@pytest.mark.parametrize("name", ["vote", "log target"])
def test_a_composed_model_gets_options_by_its_own_predictions(name):
    model, table, _ = composed(name)
    low = np.quantile(model.predict(table), 0.7)

    found = Explainer(model, table).counterfactuals(rows=4, target=(low, None))

    assert found.distances.any()
    assert model.predict(found.table).min() >= low
