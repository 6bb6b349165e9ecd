"""The raw score is the library's own, however the model was made or wrapped."""

import pickle

import catboost as cb
import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.cluster import Birch
from sklearn.linear_model import LogisticRegression, PoissonRegressor
from sklearn.mixture import GaussianMixture
from sklearn.multioutput import MultiOutputClassifier, MultiOutputRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from paribus import Explainer
from paribus.models.adapting import adapt
from tests.models.zoo import BINARY, BITS, CAT, CLASSES, LGB, PLAIN, TARGETS, WITH_NAN, Y, case

sm = pytest.importorskip("statsmodels.api")
pytestmark = pytest.mark.filterwarnings("ignore")

X = PLAIN[["a", "b"]].astype(float)
COUNTS = np.random.default_rng(0).poisson(np.exp(Y / 4))
SHARES = 1 / (1 + np.exp(-Y / 2))
LINKS = sm.families.links


def assert_raw(model, table, expected, units):
    predictor = pickle.loads(pickle.dumps(adapt(model, table, None)))
    raw = predictor.predict(table, "raw")
    assert predictor.units_of("raw") == units
    assert_allclose(raw, np.reshape(expected, raw.shape), atol=1e-9)
    assert_allclose(predictor.link.respond(raw), predictor.predict(table, "response"), atol=1e-9)
    return predictor


def beta():
    from statsmodels.othermod.betareg import BetaModel

    return BetaModel(SHARES, X)


@pytest.mark.parametrize(
    ("build", "units", "classes"),
    [
        (lambda: sm.Logit(BITS, X), "log-odds", (0, 1)),
        (lambda: sm.Probit(BITS, X), "linear predictor", (0, 1)),
        (
            lambda: sm.GLM(BITS, X, sm.families.Binomial(LINKS.CLogLog())),
            "linear predictor",
            (0, 1),
        ),
        (lambda: sm.GLM(SHARES, X, sm.families.Binomial()), "log-odds", None),
        (
            lambda: sm.GLM(np.c_[2 * BITS, 2 - 2 * BITS], X, sm.families.Binomial()),
            "log-odds",
            None,
        ),
        (
            lambda: sm.GEE(COUNTS, X, CLASSES, family=sm.families.Poisson()),
            "log of prediction",
            None,
        ),
        (lambda: sm.NegativeBinomial(COUNTS, X), "log of prediction", None),
        (beta, "log-odds", None),
    ],
)
def test_statsmodels_raw_score_is_the_linear_predictor(build, units, classes):
    results = build().fit()
    predictor = assert_raw(results, X, X @ results.params[["a", "b"]], units)

    assert predictor.classes == classes
    assert_allclose(predictor.predict(X, "response")[:, 0], results.predict(X))


def test_statsmodels_keeps_its_link_without_its_data():
    results = sm.Poisson(COUNTS, X).fit()
    results.remove_data()
    assert_raw(results, X, X @ np.asarray(results.params), "log of prediction")


@pytest.mark.parametrize(
    "kind", ["Poisson", "NegativeBinomialP", "GeneralizedPoisson", "ZeroInflatedPoisson"]
)
def test_count_models_take_the_exposure_of_each_row_and_not_that_of_training(kind):
    years, counts = np.resize([0.5, 1, 3], len(X)), COUNTS * (np.arange(len(X)) % 4 > 0)
    results = getattr(sm, kind)(counts, X, exposure=years).fit(method="nm", disp=0)
    rates = results.predict(X, exposure=1.0)
    assert_raw(results, X, np.log(rates), "log of prediction")
    found = Explainer(results, X, counts, exposure=years).importance(loss="mse")
    assert_allclose(found.baseline, np.mean((counts - years * rates) ** 2))


def test_the_classes_of_an_ordered_model_share_one_offset():
    from statsmodels.miscmodels.ordinal_model import OrderedModel

    offset = np.resize([-1.0, 0.5], len(X))
    results = OrderedModel(CLASSES, X, offset=offset).fit(method="bfgs", disp=0)
    found = Explainer(results, X, offset=offset).m_plot("a", bins=1)
    assert_allclose(found.values[0], results.predict(X.to_numpy(), offset=offset).mean(axis=0))


@pytest.mark.parametrize(
    "labels", [["01", "02", "03"], ["1", "2", "3"], [-1.5, 2.0, 3.5], ["a [g]", "b [g]", "c [g]"]]
)
def test_a_multinomial_model_takes_the_labels_that_it_keeps_as_text(labels):
    y = pd.Series(np.array(labels)[CLASSES], name="y")
    results = sm.MNLogit(y, X).fit(disp=0)
    assert_allclose(
        Explainer(results, X, y).importance(loss="log_loss").baseline, -results.llf / len(X)
    )


def test_an_identity_link_is_no_link():
    assert adapt(sm.GLM(Y, X).fit(), X, None).link is None
    assert adapt(sm.OLS(Y, X).fit(), X, None).link is None


def test_multinomial_and_ordered_models_keep_their_classes():
    from statsmodels.miscmodels.ordinal_model import OrderedModel

    results = sm.MNLogit(10 * CLASSES, X).fit()
    scores = np.c_[np.zeros(len(X)), X @ results.params]
    assert assert_raw(results, X, scores, "softmax score").classes == (0, 10, 20)

    grades = pd.Series(pd.Categorical.from_codes(CLASSES, ["lo", "mid", "hi"], ordered=True))
    results = OrderedModel(grades, X).fit()
    scores = np.c_[(X @ results.params[:2],) * 3]
    assert assert_raw(results, X, scores, "linear predictor").classes == ("lo", "mid", "hi")


def test_a_formulas_first_level_is_the_explained_class():
    table = X.assign(y=BINARY)
    results = sm.GLM.from_formula("y ~ a + b", table, family=sm.families.Binomial()).fit()
    predictor = adapt(results, X, None)

    assert predictor.outputs == ("no",)
    results.remove_data()
    assert adapt(results, X, None).classes == ("yes", "no")
    assert_allclose(predictor.predict(X, "response").mean(), np.mean(BINARY == "no"))


def test_a_cox_regression_gives_hazard_ratios():
    results = sm.PHReg(np.exp(-Y), X, BITS).fit()
    assert_raw(results, X[::-2], X[::-2] @ results.params, "log of prediction")


@pytest.mark.parametrize(
    ("name", "units"),
    [
        ("catboost-sum-binary", "log-odds"),
        ("catboost-native-classes", "softmax score"),
        ("catboost-native-poisson", "log of prediction"),
    ],
)
def test_native_catboost_keeps_its_link(name, units):
    model = case(name).model
    assert_raw(model, WITH_NAN, model.predict(WITH_NAN, prediction_type="RawFormulaVal"), units)


def test_a_catboost_classifier_of_an_unknown_loss_keeps_its_link():
    losses = "Logloss", "Focal:focal_alpha=0.3;focal_gamma=1"
    total = cb.sum_models([cb.CatBoostClassifier(**CAT, objective=o).fit(X, BITS) for o in losses])
    for model in (total, cb.to_classifier(total)):
        assert_raw(model, X, model.predict(X, prediction_type="RawFormulaVal"), "log-odds")


def test_any_link_is_kept_behind_multioutput():
    rooted = MultiOutputRegressor(lgb.LGBMRegressor(**LGB, reg_sqrt=True)).fit(X, TARGETS)
    scores = [part.predict(X, raw_score=True) for part in rooted.estimators_]
    assert_raw(rooted, X, np.column_stack(scores), "square root of prediction")

    piped = MultiOutputRegressor(make_pipeline(StandardScaler(), PoissonRegressor()))
    piped.fit(X, np.c_[COUNTS, BITS])
    assert_raw(piped, X, np.log(piped.predict(X)), "log of prediction")

    mixed = MultiOutputClassifier(LogisticRegression()).fit(X, np.c_[BITS, CLASSES])
    odds, softmax = (part.decision_function(X) for part in mixed.estimators_)
    assert_raw(mixed, X, np.c_[-odds, odds, softmax], "log-odds or softmax score")


def test_a_sampler_in_a_pipeline_does_not_hide_the_link():
    model, table = case("imbalanced-learn").model, case("imbalanced-learn").X
    assert_raw(model, table, model.predict(table, raw_score=True), "log-odds")


@pytest.mark.parametrize(
    "model", [Birch(n_clusters=3), GaussianMixture(3, random_state=0)], ids=str
)
def test_cluster_numbers_are_classes_and_not_amounts(model):
    shares = adapt(model.fit(X).predict, X, None).predict(X, "response")
    np.testing.assert_array_equal(shares, model.predict(X)[:, None] == np.arange(3))


@pytest.mark.parametrize(
    ("kind", "settings", "y", "units"),
    [
        ("Regressor", {"objective": "poisson_deviance"}, COUNTS, "log of prediction"),
        ("Classifier", {}, BINARY, "log-odds"),
        ("Classifier", {}, CLASSES, "softmax score"),
    ],
)
def test_explainable_boosting_keeps_its_link_and_takes_an_offset(kind, settings, y, units):
    build = getattr(pytest.importorskip("interpret.glassbox"), f"ExplainableBoosting{kind}")
    small = {"interactions": 0, "outer_bags": 1, "max_rounds": 5, "max_bins": 8, "n_jobs": 1}
    model = build(**small, **settings).fit(X, y)
    raw = getattr(model, "decision_function", lambda rows: np.log(model.predict(rows)))(X)
    assert_raw(model, X, raw, units)

    offset = np.random.default_rng(0).normal(size=raw.shape)
    expected = getattr(model, "predict_proba", model.predict)(X, init_score=offset)
    found = Explainer(model, X, offset=offset).m_plot("a", bins=1).values[0]
    assert_allclose(found, np.atleast_1d(expected.mean(axis=0))[-len(found) :])


@pytest.mark.parametrize(("task", "y"), [("regression", Y), ("classification", BINARY)])
def test_one_class_for_all_tasks_is_explained_by_its_task(task, y):
    model = pytest.importorskip("flaml").AutoML()
    model.fit(X, y, task=task, estimator_list=["rf"], max_iter=1, n_jobs=1, verbose=0)
    expected = model.predict(X) if task == "regression" else model.predict_proba(X)[:, 1]
    assert_allclose(adapt(model, X, None).predict(X, "response")[:, 0], expected)
