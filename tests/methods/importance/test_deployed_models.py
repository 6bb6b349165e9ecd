"""Importance of a model as it is deployed: offsets, exposure, links, cut-offs, blends and folds."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn import metrics
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor, Ridge
from sklearn.model_selection import FixedThresholdClassifier, KFold, cross_validate

import paribus
from paribus import Explainer
from paribus.methods.dependence.donors import ShuffledDonors
from paribus.methods.losses.choosing import own_loss, resolve_loss

RANDOM, N = np.random.default_rng(0), 200
X = pd.DataFrame(RANDOM.normal(size=(N, 2)), columns=["a", "b"])
YEARS = np.exp(0.5 * X["b"] + 0.1 * RANDOM.normal(size=N)).to_numpy()
CLAIMS = RANDOM.poisson(YEARS * np.exp(0.6 * X["a"]))
WEIGHTS = RANDOM.integers(1, 4, N).astype(float)
LABELS = np.where(X["a"] + RANDOM.normal(size=N) > 0.5, "churn", "stay")


def assert_equals_a_plain_loop(explainer, result, loss_of):
    context = explainer._context.for_losses()
    donors = ShuffledDonors.of(context.data, np.zeros(N, int), 5, context.random("importance"))
    shuffles = donors.picks(next(context.data.blocks(N)), range(5))
    losses = [
        [loss_of(X.assign(**{name: X[name].to_numpy()[picks]})) for picks in shuffles] for name in X
    ]

    assert result.features == ("a", "b")
    assert result.baseline == pytest.approx(loss_of(X), rel=1e-5)
    np.testing.assert_allclose(result.repeats, np.array(losses) - loss_of(X), atol=1e-5)


@pytest.mark.parametrize("engine", ["tree", "generic"])
@pytest.mark.parametrize("role", ["offset", "exposure"])
def test_offset_and_exposure_stay_with_their_row_and_losses_compare_counts(role, engine):
    xgboost = pytest.importorskip("xgboost")
    model = xgboost.XGBRegressor(
        objective="reg:tweedie", tweedie_variance_power=1.2, n_estimators=20, max_depth=2, n_jobs=1
    ).fit(X, CLAIMS, base_margin=np.log(YEARS))
    table = X.assign(years=YEARS if role == "exposure" else np.log(YEARS))
    explainer = Explainer(
        model, table, CLAIMS, sample_weight=WEIGHTS, engine=engine, **{role: "years"}
    )
    tweedie = partial(metrics.mean_tweedie_deviance, power=1.2)

    def loss_of(metric, rows):
        return metric(CLAIMS, model.predict(rows, base_margin=np.log(YEARS)), sample_weight=WEIGHTS)

    for loss, metric in [
        (None, tweedie if role == "exposure" else metrics.mean_squared_error),
        ("r2", lambda *given, **options: 1 - metrics.r2_score(*given, **options)),
        ("neg_median_absolute_error", metrics.median_absolute_error),
    ]:
        result = explainer.importance(loss=loss)
        assert_equals_a_plain_loop(explainer, result, partial(loss_of, metric))
    # The years go with b, but are no feature: they make no rows similar, and no pair associated.
    assert not result.notes
    assert explainer.associations().features == ("a", "b")
    assert explainer.importance(conditional=True, groups="auto").values == pytest.approx(
        explainer.importance().values
    )


def test_the_default_with_an_exposure_is_poisson_deviance_where_the_model_does_not_tell():
    explainer = Explainer(lambda t: np.exp(0.6 * t["a"]), X, CLAIMS, exposure=YEARS, link="log")
    expected = metrics.mean_poisson_deviance(CLAIMS, YEARS * np.exp(0.6 * X["a"]))

    assert explainer.importance().baseline == pytest.approx(expected)


def test_a_loss_on_the_scale_before_a_stated_link_is_not_the_models_own():
    model = LinearRegression().fit(X, np.log(YEARS))
    logs = Explainer(model, X, YEARS, link="log", returns="raw")
    plain = Explainer(model, X, np.log(YEARS), link="identity", offset=np.zeros(N))

    assert own_loss(logs._context) is None
    assert own_loss(plain._context).name == "mean squared error"


def test_a_function_with_a_logit_link_gets_log_loss():
    y = (LABELS == "churn").astype(int)
    explainer = Explainer(lambda t: t["a"], X, y, link="logit", returns="raw")

    assert explainer.importance().baseline == pytest.approx(metrics.log_loss(y, expit(X["a"])))


@pytest.mark.parametrize("label", ["churn", "stay"])
@pytest.mark.parametrize("threshold", [None, 0.7])
def test_every_loss_follows_the_cut_off_and_the_explained_class(label, threshold):
    model = FixedThresholdClassifier(LogisticRegression(), threshold=0.2, pos_label="churn")
    chances = model.fit(X, LABELS).predict_proba(X)
    chance, is_label = chances[:, int(label == "stay")], label == LABELS
    decided = model.predict(X) == label if threshold is None else chance >= threshold
    explainer = Explainer(model, X, LABELS, pos_label=label, threshold=threshold)

    for loss, expected in [
        ("error_rate", np.mean(decided != is_label)),
        ("recall", 1 - metrics.recall_score(is_label, decided)),
        (partial(metrics.f1_score, pos_label=label), 1 - metrics.f1_score(is_label, decided)),
        ("average_precision", 1 - metrics.average_precision_score(is_label, chance)),
        ("brier", metrics.brier_score_loss(is_label, chance)),
        (None, metrics.log_loss(LABELS, chances)),
        (partial(metrics.log_loss, labels=["churn", "stay"]), metrics.log_loss(LABELS, chances)),
    ]:
        found = resolve_loss(explainer._context, loss)
        assert found.total(LABELS, chance[:, None]) == pytest.approx(expected)
    assert explainer.importance(loss="accuracy").baseline == np.mean(decided != is_label)


def test_out_of_fold_each_shuffled_row_is_predicted_by_the_model_that_did_not_see_it():
    options = {"return_estimator": True, "return_indices": True}
    fitted = cross_validate(PoissonRegressor(alpha=0), X, CLAIMS, cv=KFold(3), **options)
    explainer = paribus.out_of_fold(fitted, X, CLAIMS)

    def deviance(rows):
        pairs = zip(fitted["estimator"], fitted["indices"]["test"], strict=True)
        predictions = np.concatenate([model.predict(rows.iloc[held]) for model, held in pairs])
        return metrics.mean_poisson_deviance(CLAIMS, predictions)

    assert_equals_a_plain_loop(explainer, explainer.importance(loss="own"), deviance)
    assert explainer.importance(conditional=True).features == ("a", "b")


def test_a_blend_has_an_own_loss_only_if_its_members_agree():
    linear, ridge, counts = (
        each().fit(X, CLAIMS) for each in (LinearRegression, Ridge, PoissonRegressor)
    )

    assert own_loss(Explainer(paribus.blend([linear, ridge]), X, CLAIMS)._context) is not None
    assert own_loss(Explainer(paribus.blend([linear, counts]), X, CLAIMS)._context) is None
