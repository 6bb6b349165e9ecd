"""Losses that come from the model: its own, Tweedie's, concordance, and the defaults."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.special import huber, pseudo_huber
from sklearn import ensemble, linear_model, metrics, svm
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from paribus import Explainer
from paribus.methods.losses.choosing import own_loss
from paribus.methods.losses.concordance import discordance

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(120, 2))
AMOUNT = np.exp(0.7 * X[:, 0]) * RANDOM.gamma(4, 0.25, 120)
COUNT = RANDOM.poisson(2 * AMOUNT)
FLAG = (AMOUNT > 1).astype(int)
SHARE = AMOUNT / (1 + AMOUNT)
HAS_ENDED = RANDOM.random(120) < 0.7
SIGNED = np.where(HAS_ENDED, AMOUNT, -AMOUNT)


def xgboost(objective, kind="XGBRegressor", **options):
    make = getattr(pytest.importorskip("xgboost"), kind)
    return make(
        **{"objective": objective, "n_estimators": 5, "max_depth": 2, "n_jobs": 1} | options
    )


def lightgbm(objective, kind="LGBMRegressor", **options):
    make = getattr(pytest.importorskip("lightgbm"), kind)
    return make(objective=objective, n_estimators=5, verbose=-1, n_jobs=1, **options)


def catboost(loss, kind="CatBoostRegressor"):
    make = getattr(pytest.importorskip("catboost"), kind)
    return make(
        10, depth=2, loss_function=loss, verbose=0, allow_writing_files=False, thread_count=1
    )


def baseline(model, y, loss="own", **options):
    return Explainer(model, X, y, engine="generic", **options).importance(loss=loss).baseline


def cross_entropy(y, p):
    return -np.mean(y * np.log(p) + (1 - y) * np.log1p(-p))


def two_pinballs(y, p):
    return np.mean([metrics.mean_pinball_loss(y, p[:, k], alpha=(0.2, 0.8)[k]) for k in (0, 1)])


tweedie = partial(metrics.mean_tweedie_deviance, power=1.3)
pinball = partial(metrics.mean_pinball_loss, alpha=0.2)
poisson = metrics.mean_poisson_deviance
Boosted = partial(ensemble.HistGradientBoostingRegressor, max_iter=3)
REGRESSORS = [
    (lambda: xgboost("reg:tweedie", tweedie_variance_power=1.3), COUNT, tweedie),
    (lambda: xgboost("count:poisson"), COUNT, poisson),
    (lambda: xgboost("reg:quantileerror", quantile_alpha=0.2), AMOUNT, pinball),
    (lambda: xgboost("reg:quantileerror", quantile_alpha=[0.2, 0.8]), AMOUNT, two_pinballs),
    (lambda: xgboost("reg:logistic"), SHARE, cross_entropy),
    (
        lambda: xgboost("reg:pseudohubererror", huber_slope=2),
        AMOUNT,
        lambda y, p: pseudo_huber(2, y - p).mean(),
    ),
    (lambda: lightgbm("tweedie", tweedie_variance_power=1.3), COUNT, tweedie),
    (lambda: lightgbm("l1"), AMOUNT, metrics.mean_absolute_error),
    (lambda: lightgbm("huber", alpha=0.3), AMOUNT, lambda y, p: huber(0.3, y - p).mean()),
    (lambda: lightgbm("mape"), AMOUNT, lambda y, p: np.mean(abs(y - p) / np.maximum(y, 1))),
    (lambda: catboost("Tweedie:variance_power=1.3"), COUNT, tweedie),
    (lambda: catboost("Quantile"), AMOUNT, metrics.mean_pinball_loss),
    (lambda: catboost("MultiQuantile:alpha=0.2,0.8"), AMOUNT, two_pinballs),
    (lambda: Boosted(loss="quantile", quantile=0.2), AMOUNT, pinball),
    (lambda: Boosted(loss="gamma"), AMOUNT, metrics.mean_gamma_deviance),
    (lambda: ensemble.GradientBoostingRegressor(loss="quantile", alpha=0.2), AMOUNT, pinball),
    (lambda: ensemble.RandomForestRegressor(2, criterion="poisson", max_depth=2), COUNT, poisson),
    (linear_model.Lasso, AMOUNT, metrics.mean_squared_error),
    (
        lambda: make_pipeline(StandardScaler(), linear_model.TweedieRegressor(power=1.3)),
        COUNT,
        tweedie,
    ),
    (
        lambda: ensemble.VotingRegressor(
            [("a", xgboost("count:poisson")), ("b", linear_model.PoissonRegressor())]
        ),
        COUNT,
        poisson,
    ),
    (
        lambda: ensemble.StackingRegressor(
            [("a", linear_model.Ridge())], linear_model.PoissonRegressor(), cv=2
        ),
        COUNT,
        poisson,
    ),
]


@pytest.mark.filterwarnings("ignore:The model predicts")  # a few trees have not reached the mean
@pytest.mark.parametrize(("make", "y", "metric"), REGRESSORS)
def test_own_is_the_loss_that_a_regressor_was_trained_for(make, y, metric):
    model = make().fit(X, y)
    predictions = model.predict(X).astype(float)

    assert baseline(model, y) == pytest.approx(metric(y, predictions))
    default = metric if predictions.ndim == 2 else metrics.mean_squared_error
    assert baseline(model, y, None) == pytest.approx(default(y, predictions))
    if metric in (tweedie, poisson):
        assert baseline(model, y, "tweedie") == baseline(model, y)


@pytest.mark.parametrize(
    ("make", "y", "metric"),
    [
        (lambda: lightgbm("binary", "LGBMClassifier"), FLAG, metrics.log_loss),
        (lambda: catboost("CrossEntropy", "CatBoostClassifier"), SHARE, cross_entropy),
        (lambda: ensemble.RandomForestClassifier(3, max_depth=1), FLAG, metrics.brier_score_loss),
    ],
)
def test_own_is_the_loss_that_a_classifier_was_trained_for(make, y, metric):
    model = make().fit(X, y)

    assert baseline(model, y) == pytest.approx(metric(y, model.predict_proba(X)[:, 1]))


def test_statsmodels_losses_are_their_mean_deviances():
    sm = pytest.importorskip("statsmodels.api")
    families = sm.families
    for family in (
        families.Poisson(),
        families.Tweedie(var_power=1.4),
        families.NegativeBinomial(alpha=0.5),
        families.Gaussian(),
    ):
        model = sm.GLM(COUNT, X, family).fit()
        assert baseline(model, COUNT) == pytest.approx(model.deviance / len(X))
    for model in (sm.Probit(FLAG, X).fit(disp=0), sm.GLM(FLAG, X, families.Binomial()).fit()):
        assert baseline(model, FLAG, None) == pytest.approx(-model.llf / len(X))
    shares = sm.GLM(SHARE, X, families.Binomial()).fit()
    assert baseline(shares, SHARE) == pytest.approx(cross_entropy(SHARE, shares.predict(X)))


@pytest.mark.parametrize(
    "make",
    [
        svm.SVR,
        lambda: xgboost(lambda y, p: (p - y, np.ones(len(y)))),
        lambda: lightgbm("regression", reg_sqrt=True),
        lambda: TransformedTargetRegressor(func=np.log, inverse_func=np.exp),
        lambda: ensemble.VotingRegressor([("a", Boosted()), ("b", Boosted(loss="gamma"))]),
    ],
)
def test_losses_from_the_model_are_refused_where_it_does_not_tell(make):
    explainer = Explainer(make().fit(X, AMOUNT), X, AMOUNT, engine="generic")

    assert own_loss(explainer._context) is None
    for name in ("own", "tweedie", "concordance"):
        with pytest.raises(ValueError, match=f'loss="{name}"'):
            explainer.importance(loss=name)


def test_own_loss_is_available_only_where_y_allows_it():
    model = linear_model.GammaRegressor().fit(X, AMOUNT)

    assert own_loss(Explainer(model, X, AMOUNT)._context).name == "gamma deviance"
    assert own_loss(Explainer(model, X, np.r_[AMOUNT[:-1], 0])._context) is None
    assert own_loss(Explainer(model, X)._context) is None


def discordance_by_pairs(lower, upper, risk, weights):
    is_first = (upper[:, None] < lower) | ((upper[:, None] == lower) & (lower < upper))
    counted = is_first * np.outer(weights, weights)
    return np.average((1 - np.sign(risk[:, None] - risk)) / 2, weights=counted)


@pytest.mark.parametrize("n_risks", [1, 2, 7, 500])
def test_concordance_equals_a_count_of_pairs_with_ties_weights_and_intervals(n_risks):
    random = np.random.default_rng(n_risks)
    lower, risk = random.integers(0, 9, 80).astype(float), random.integers(0, n_risks, 80) - 3.0
    upper, weights = lower + random.choice([0, 2, np.inf], 80), random.random(80)

    found = discordance(True, np.c_[lower, upper], risk[:, None], weights)

    assert found == pytest.approx(discordance_by_pairs(lower, upper, risk, weights))


def xgboost_aft():
    library = pytest.importorskip("xgboost")
    y = np.c_[AMOUNT, np.where(HAS_ENDED, AMOUNT, np.inf)]
    rows = library.DMatrix(X, label_lower_bound=y[:, 0], label_upper_bound=y[:, 1])
    model = library.train({"objective": "survival:aft", "max_depth": 2, "nthread": 1}, rows, 5)
    return model, y, -model.predict(rows)


def fitted(model, y, direction):
    return model.fit(X, y), y, direction * model.predict(X)


def scikit_survival(name, direction):
    model = getattr(pytest.importorskip("sksurv.linear_model"), name)()
    y = np.rec.fromarrays([HAS_ENDED, AMOUNT], names="died,days")
    return fitted(make_pipeline(StandardScaler(), model), y, direction)


@pytest.mark.parametrize(
    "make",
    [
        lambda: fitted(xgboost("survival:cox"), SIGNED, 1),
        xgboost_aft,
        lambda: fitted(catboost("Cox"), SIGNED, 1),
        lambda: fitted(catboost("SurvivalAft"), np.c_[AMOUNT, np.where(HAS_ENDED, AMOUNT, -1)], -1),
        lambda: scikit_survival("CoxPHSurvivalAnalysis", 1),
        lambda: scikit_survival("IPCRidge", -1),
    ],
)
def test_survival_models_default_to_concordance_in_their_own_code_and_direction(make):
    model, y, risk = make()
    upper = np.where(HAS_ENDED, AMOUNT, np.inf)
    explainer = Explainer(model, X, y)

    result = explainer.importance()

    assert result.baseline == pytest.approx(discordance_by_pairs(AMOUNT, upper, risk, np.ones(120)))
    assert result["x0"] > 4 * result.std_error[0] > result["x1"]
    with pytest.raises(ValueError, match="concordance, has no value for one row"):
        explainer.errors()


@pytest.mark.parametrize(
    "fit",
    [
        lambda: xgboost("rank:ndcg", "XGBRanker").fit(X, FLAG, qid=np.arange(120) // 20),
        lambda: lightgbm("lambdarank", "LGBMRanker").fit(X, FLAG, group=[20] * 6),
        lambda: catboost("YetiRank", "CatBoostRanker").fit(X, FLAG, group_id=np.arange(120) // 20),
    ],
)
def test_rankers_have_no_default_and_take_the_losses_that_the_refusal_shows(fit):
    explainer = Explainer(fit(), X, FLAG, engine="generic")

    with pytest.raises(ValueError, match=r"roc_auc.*ndcg_score"):
        explainer.importance()
    with warnings.catch_warnings(action="error"):
        for loss in ("roc_auc", lambda y, score: 1 - metrics.ndcg_score([y], [score])):
            assert explainer.importance(loss=loss, n_repeats=2)["x0"] > 0


@pytest.mark.parametrize("loss", [None, partial(metrics.log_loss, normalize=False)])
def test_engines_agree_with_scikit_learn_where_single_precision_saturates(loss):
    y = (X[:, 0] > 0).astype(int)
    sharp = {"n_estimators": 30, "learning_rate": 1, "reg_lambda": 0, "min_child_weight": 0}
    model = xgboost("binary:logistic", "XGBClassifier", **sharp).fit(X, y)
    assert (model.predict_proba(X)[:, 1] == 1).any()

    for engine in ("tree", "generic"):
        found = Explainer(model, X, 1 - y, engine=engine).importance(loss=loss).baseline
        expected = (loss or metrics.log_loss)(1 - y, model.predict_proba(X))
        assert found == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_a_time_beside_an_event_is_not_taken_for_bounds(order):
    from xgboost import XGBRegressor

    time = np.arange(1.0, 31)
    model = XGBRegressor(objective="survival:cox", n_estimators=2, n_jobs=1).fit(
        time[:, None], time
    )
    assert Explainer(model, time[:, None], pd.Series(time, name="age")).pdp(0).outputs == ("risk",)
    with pytest.raises(ValueError, match="Of a time and an event"):
        Explainer(model, time[:, None], np.c_[time, time % 2][:, order]).importance()
