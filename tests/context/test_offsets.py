"""Offsets and exposures, against each library's own prediction with an offset."""

import warnings
from functools import cache

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import xgboost
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import (
    RandomForestClassifier,
    RandomForestRegressor,
    StackingRegressor,
    VotingClassifier,
    VotingRegressor,
)
from sklearn.feature_selection import SelectFromModel
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import PoissonRegressor
from sklearn.metrics import mean_poisson_deviance
from sklearn.pipeline import make_pipeline

import paribus
from paribus import Explainer

_random = np.random.default_rng(0)
X = pd.DataFrame(_random.normal(size=(200, 3)), columns=list("abc"))
YEARS = _random.uniform(2, 20, len(X))
LOGS = np.log(YEARS)
CLAIMS = _random.poisson(YEARS * np.exp(-1 + X["a"] / 2))
WEIGHTS = _random.integers(1, 4, len(X))
GRID = [-1.0, 0.0, 1.0]
LIGHT = {"num_leaves": 4, "verbose": -1, "num_threads": 1}


@cache
def claims_model(library):
    """The model, and its own prediction of a table at given offsets."""
    if library == "xgboost":
        model = xgboost.XGBRegressor(objective="count:poisson", n_estimators=30, max_depth=2)
        model.set_params(n_jobs=1).fit(X, CLAIMS, base_margin=LOGS)
        return model, lambda rows, offset: model.predict(rows, base_margin=offset)
    if library == "lightgbm":
        data = lightgbm.Dataset(X, CLAIMS, init_score=LOGS)
        model = lightgbm.train({"objective": "poisson", **LIGHT}, data, 60)
        return model, lambda rows, offset: np.exp(model.predict(rows, raw_score=True) + offset)
    if library == "catboost":
        model = catboost.CatBoostRegressor(
            30,
            0.1,
            2,
            loss_function="Poisson",
            thread_count=1,
            verbose=0,
            allow_writing_files=False,
        ).fit(catboost.Pool(X, CLAIMS, baseline=LOGS))
        return model, lambda rows, offset: model.predict(catboost.Pool(rows, baseline=offset))
    if library == "glum":
        model = pytest.importorskip("glum").GeneralizedLinearRegressor(family="poisson")
        model.fit(X, CLAIMS, offset=LOGS)
        return model, lambda rows, offset: model.predict(rows, offset=offset)
    model = sm.GLM(CLAIMS, X, sm.families.Poisson(), offset=LOGS - 1).fit()
    return model, lambda rows, offset: np.asarray(model.predict(rows, offset=offset))


@pytest.mark.parametrize("engine", ["auto", "generic"])
@pytest.mark.parametrize("library", ["xgboost", "lightgbm", "catboost", "statsmodels", "glum"])
def test_an_offset_stays_with_its_row(library, engine):
    (model, predict), offset = claims_model(library), LOGS - (library == "statsmodels")
    with warnings.catch_warnings(action="error", category=UserWarning):
        ex = Explainer(model, X, CLAIMS, offset=offset, engine=engine)
    curves = np.column_stack([predict(X.assign(a=value), offset) for value in GRID])

    assert_allclose(ex.ice("a", grid=GRID).individual[..., 0], curves, rtol=1e-5)
    assert_allclose(ex.pdp("a", grid=GRID).values[:, 0], curves.mean(axis=0), rtol=1e-5)
    raw = ex.pdp("a", grid=GRID, scale="raw").values[:, 0]
    assert_allclose(raw, np.log(curves).mean(axis=0), atol=1e-5)
    found = ex.importance(loss="poisson")
    assert_allclose(found.baseline, mean_poisson_deviance(CLAIMS, predict(X, offset)), rtol=1e-4)
    assert found["a"] > 1


@pytest.mark.parametrize("library", ["xgboost", "lightgbm", "catboost", "glum"])
def test_an_exposure_gives_rates_weighted_by_it(library):
    model, predict = claims_model(library)
    ex = Explainer(model, X, CLAIMS, exposure=YEARS, sample_weight=WEIGHTS)
    rates = np.column_stack([predict(X.assign(a=value), 0 * LOGS) for value in GRID])
    expected = np.average(rates, axis=0, weights=WEIGHTS * YEARS)
    assert_allclose(ex.pdp("a", grid=GRID).values[:, 0], expected, rtol=1e-5)

    observed = ex.m_plot("a", bins=1).observed
    assert_allclose(observed, [[WEIGHTS @ CLAIMS / (WEIGHTS @ YEARS)]])
    totals = ex._context.for_losses()
    assert_allclose(totals.predict(totals.data, "response")[:, 0], predict(X, LOGS), rtol=1e-5)
    assert (totals.data.y == CLAIMS).all()
    assert_allclose(totals.data.weights, WEIGHTS)


def test_each_member_of_a_blend_takes_the_offset():
    (first, one), (second, other) = claims_model("xgboost"), claims_model("lightgbm")
    changed, model = X.assign(a=1.0), paribus.blend([first, second], [1, 3])
    counts = (one(changed, LOGS) + 3 * other(changed, LOGS)) / 4
    found = Explainer(model, X, offset=LOGS, engine="tree").pdp("a", grid=[1.0])
    assert_allclose(found.values[0, 0], counts.mean(), rtol=1e-5)
    found = Explainer(model, X, exposure=YEARS).pdp("a", grid=[1.0])
    assert_allclose(found.values[0, 0], counts.sum() / YEARS.sum(), rtol=1e-5)


def test_a_vote_hands_the_offset_to_its_members_and_a_stack_refuses_it():
    model, predict = claims_model("xgboost")
    members = [(name, FrozenEstimator(model)) for name in "ab"]
    ex = Explainer(VotingRegressor(members).fit(X, CLAIMS), X, offset=LOGS)
    expected = predict(X.assign(a=1.0), LOGS).mean()
    assert_allclose(ex.pdp("a", grid=[1.0]).values[0, 0], expected, rtol=1e-5)
    stack = StackingRegressor(members, cv="prefit").fit(X, CLAIMS)
    with pytest.raises(ValueError, match="exposure cannot reach the raw scores"):
        Explainer(stack, X, exposure=YEARS, engine="generic")
    logs = TransformedTargetRegressor(members[0][1], func=np.log1p, inverse_func=np.expm1)
    with pytest.raises(ValueError, match="offset cannot reach the raw scores"):
        Explainer(logs.fit(X, CLAIMS), X, offset=LOGS, link="log")


def test_a_forgotten_offset_is_pointed_out_in_a_blend_too():
    both = sm.GLM(CLAIMS, X, sm.families.Poisson(), offset=X["b"], exposure=YEARS).fit()
    booster = claims_model("lightgbm")[0]
    with pytest.warns(UserWarning, match="on average, but the mean of y"):
        Explainer(paribus.blend([booster, booster]), X, CLAIMS)
    for model, options in [(paribus.blend([booster, both]), {}), (both, {"exposure": YEARS})]:
        with warnings.catch_warnings(action="ignore"):
            ex = Explainer(model, X, CLAIMS, **options)
        with pytest.raises(ValueError, match=r"fitted with an offset.*Pass offset="):
            ex.importance(loss="mse")
    with pytest.warns(UserWarning, match="per unit of exposure on average"):
        Explainer(lambda rows: 0 * rows["a"] + CLAIMS.mean(), X, CLAIMS, exposure=YEARS)


def test_a_named_offset_is_no_feature_and_other_tables_carry_their_own(make_frame):
    seen = []

    def model(rows):
        seen.append(rows.shape[1])
        return np.exp(np.asarray(rows["a"]))

    table = X.assign(log_years=LOGS)[["log_years", "a", "b"]]
    ex = Explainer(model, make_frame(table), link="log", offset="log_years")
    other = make_frame(table[["b", "a", "log_years"]][:5])
    assert list(ex.pdp(grid=2)) == ["a", "b"]
    assert_allclose(ex.pdp("a", grid=[0.0], background=other).values[0, 0], YEARS[:5].mean())
    assert set(seen) == {2}
    with pytest.raises(ValueError, match=r"background lacks the columns.*log_years"):
        ex.pdp("a", background=make_frame(X))


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
def test_a_column_of_an_array_can_be_the_exposure(container):
    table = np.column_stack([X["a"], YEARS, X["b"]])
    ex = Explainer(lambda rows: np.exp(rows @ np.array([1.0, 2.0])), container(table), exposure=1)
    found = ex.pdp("x0", grid=[0.0], background=container(table[:9])).values[0, 0]
    assert_allclose(found, np.average(np.exp(2 * X["b"][:9]), weights=YEARS[:9]))


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_softmax_takes_one_offset_per_class(n_classes):
    y, offset = CLAIMS % n_classes, _random.normal(size=(len(X), n_classes))
    options = {"objective": "multi:softprob", "num_class": n_classes, "nthread": 1, "max_depth": 2}
    model = xgboost.train(options, xgboost.DMatrix(X, y, base_margin=offset), 3)
    expected = model.predict(xgboost.DMatrix(X.assign(a=1.0), base_margin=offset))
    found = Explainer(model, X, offset=offset).ice("a", grid=[1.0]).individual[:, 0]
    assert_allclose(found, expected[:, -found.shape[1] :], atol=1e-6)
    with pytest.raises(ValueError, match=f"offset has 1 column.*{found.shape[1]} raw|offset has 4"):
        Explainer(model, X, offset=LOGS if n_classes == 3 else np.zeros((len(X), 4)))


def test_the_offset_is_as_fitted_whatever_the_class():
    y, offset = CLAIMS > 4, LOGS - 2
    model = lightgbm.train(
        {"objective": "binary", **LIGHT}, lightgbm.Dataset(X, y, init_score=offset), 5
    )
    second = expit(model.predict(X.assign(a=1.0), raw_score=True) + offset)
    found = Explainer(model, X, offset=offset, pos_label=0).ice("a", grid=[1.0])
    assert_allclose(found.individual.ravel(), 1 - second, atol=1e-9)


def test_a_function_of_scores_takes_offsets_too():
    scores, offset = X.to_numpy(), _random.normal(size=X.shape)
    ex = Explainer(lambda rows: rows, scores, link="logit", returns="raw", offset=offset)
    found = ex._context.predict(ex._context.data, "response")
    assert_allclose(found, softmax(scores + offset, axis=1), atol=1e-9)


def test_a_forgotten_offset_is_pointed_out():
    with pytest.warns(UserWarning, match=r"on average, but the mean of y.*offset= or exposure="):
        Explainer(claims_model("lightgbm")[0], X, CLAIMS)
    with pytest.warns(UserWarning, match="Check that it was fitted with this offset"):
        Explainer(claims_model("lightgbm")[0], X, CLAIMS, offset=YEARS / 20)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"offset": LOGS[1:]}, "offset has 199 rows, but X has 200"),
        ({"offset": np.append(LOGS[1:], np.nan)}, "offset must be a finite number.*row 199"),
        ({"offset": "years"}, "offset must name a column.*no column 'years'"),
        ({"offset": 0.5}, "offset must name a column"),
        ({"offset": np.array(["x"] * 200)}, "offset must hold numbers"),
        ({"exposure": np.append(0, YEARS[1:])}, "exposure must be positive.*row 0 has 0"),
        ({"exposure": "a"}, "exposure must be positive"),
        ({"exposure": np.ones((200, 2))}, "exposure must be one column"),
    ],
)
def test_a_bad_offset_or_exposure_is_named(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Explainer(lambda rows: rows["b"], X, **options)


def test_an_offset_needs_a_raw_score_and_rows_that_have_one():
    forest = RandomForestClassifier(2, random_state=0).fit(X, CLAIMS > 4)
    with pytest.raises(ValueError, match=r"offset is added to the raw score.*link="):
        Explainer(forest, X, offset=LOGS)
    with pytest.raises(ValueError, match="exposure is for a model of counts"):
        Explainer(forest, X, exposure=YEARS)
    with pytest.raises(ValueError, match="offset was given as an array"):
        Explainer(lambda rows: rows["a"], X, offset=LOGS, link="identity").shap(X[:2])


class Service:
    def __init__(self, model):
        self.model = model

    def predict(self, rows):
        return self.model.predict(rows)


def test_an_offset_is_not_added_to_a_count_of_unknown_link():
    booster, predict = claims_model("lightgbm")
    forest = RandomForestRegressor(2, criterion="poisson", max_depth=2).fit(X, CLAIMS)
    stack = StackingRegressor([("forest", forest)], forest, cv="prefit").fit(X, CLAIMS)
    for model in (Service(booster), lambda rows: booster.predict(rows), forest, stack):
        with pytest.raises(ValueError, match=r"shows no link.*link="):
            Explainer(model, X, offset=LOGS)
    ex = Explainer(Service(booster), X, offset=LOGS, link="log")
    assert_allclose(ex.m_plot("a", bins=1).values, predict(X, LOGS).mean())


@pytest.mark.parametrize("carried", [{"offset": LOGS, "link": "log"}, {"exposure": YEARS}])
def test_a_wrapper_that_leaves_the_intercept_of_xgboost_in_is_refused(carried):
    booster, predict = claims_model("xgboost")
    for model in (Service(booster), lambda rows: booster.predict(rows)):
        with pytest.raises(ValueError, match="cannot reach the raw scores"):
            Explainer(model, X, **carried)

    def at_zero(rows):
        return booster.predict(rows, base_margin=np.zeros(len(rows)))

    totals = Explainer(at_zero, X, **carried)._context.for_losses()
    assert_allclose(totals.predict(totals.data, "response")[:, 0], predict(X, LOGS), rtol=1e-5)


@pytest.mark.parametrize("link", [None, "logit"])
def test_a_soft_vote_hands_the_offset_to_its_members(link):
    offset, y = X["b"] / 2, np.where(CLAIMS > 8, "many", "normal")
    model = xgboost.XGBClassifier(n_estimators=5, max_depth=2, n_jobs=1)
    model.fit(X, y == "normal", base_margin=offset)
    vote = VotingClassifier([(n, FrozenEstimator(model)) for n in "ab"], voting="soft").fit(X, y)
    found = Explainer(vote, X, y, offset=offset, link=link).m_plot("a", bins=1)
    assert found.outputs == ("normal",)
    assert_allclose(found.values, model.predict_proba(X, base_margin=offset)[:, 1].mean(), 1e-5)


def test_a_booster_that_only_selects_columns_does_not_stand_in_the_way_of_an_offset():
    selector = SelectFromModel(xgboost.XGBRegressor(n_estimators=2, n_jobs=1))
    model = make_pipeline(selector, PoissonRegressor()).fit(X, CLAIMS / YEARS)
    for given in (model, Service(model)):
        found = Explainer(given, X, offset=LOGS, link="log").m_plot("a", bins=1)
        assert_allclose(found.values, np.mean(YEARS * model.predict(X)))
