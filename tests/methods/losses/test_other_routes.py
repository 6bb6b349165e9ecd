"""Reweighted classes, offsets and classes, on the routes that do not show a plain probability."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import TunedThresholdClassifierCV, cross_val_score
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeRegressor

from paribus import Explainer, blend, compare

pytestmark = pytest.mark.filterwarnings("ignore:The model predicts")
_random, N = np.random.default_rng(0), 6000
X = pd.DataFrame(_random.normal(size=(N, 3)), columns=["a", "b", "noise"])
RARE = (_random.random(N) < expit(1.2 * X.a + 0.8 * X.b - 4.5)).astype(int)
YEARS = _random.uniform(1, 20, N)
CLAIMS = _random.poisson(YEARS * np.exp(X.a / 3))


@pytest.mark.parametrize("kind", [LinearSVC, RidgeClassifier])
def test_causes_outrank_noise_under_class_weights_without_probabilities(kind):
    found = Explainer(kind(class_weight="balanced").fit(X, RARE), X, RARE).importance()
    assert found["a"] > found["b"] > abs(found["noise"])
    assert "balanced error rate" in found.measure


def test_a_classifier_without_weights_keeps_the_plain_error_rate():
    assert "balanced" not in Explainer(LinearSVC().fit(X, RARE), X, RARE).importance().measure


def test_log_odds_are_not_scored_as_if_they_were_amounts():
    def log_odds(rows):
        return 1.2 * rows.a + 0.8 * rows.b - 4.5

    with pytest.raises(ValueError, match="If they are log-odds"):
        Explainer(log_odds, X, RARE).importance()
    found = Explainer(log_odds, X, RARE, link="logit", returns="raw").importance()
    assert found["a"] > found["b"] > found["noise"] == 0


def test_compare_does_not_score_a_function_as_if_it_spoke_of_the_other_class():
    y = np.where(RARE, "bad", "good")
    model = LogisticRegression().fit(X, y)
    models = {"model": model, "function": lambda rows: model.predict_proba(rows)[:, 0]}
    with pytest.raises(ValueError, match="same pos_label"):
        compare({name: Explainer(each, X, y) for name, each in models.items()}, rows=20)
    both = {name: Explainer(each, X, y, pos_label="bad") for name, each in models.items()}
    assert compare(both, rows=20).to_frame()["loss_difference"].item() == pytest.approx(0, abs=1e-9)


def test_a_forgotten_exposure_is_refused_wherever_the_model_stands():
    api = pytest.importorskip("statsmodels.api")
    model = api.GLM(CLAIMS, X, family=api.families.Poisson(), exposure=YEARS).fit()
    for around in (blend([model, model]), lambda rows: model.predict(rows)):
        with pytest.raises(ValueError, match="fitted with an exposure"):
            Explainer(around, X, CLAIMS).importance()
    plain = Explainer(lambda rows: 10 + rows.a, X, CLAIMS)
    with pytest.raises(ValueError, match="fitted with an exposure"):
        compare({"plain": plain, "glm": Explainer(model, X, CLAIMS)}, rows=20)
    passing = Explainer(lambda rows: model.predict(rows, exposure=np.full(len(rows), 9)), X, CLAIMS)
    assert passing.importance()["a"] > 0


def test_an_exposure_is_refused_only_where_a_hidden_intercept_would_stay():
    xgboost = pytest.importorskip("xgboost")
    counts = xgboost.XGBRegressor(n_estimators=3, objective="count:poisson")
    holder = SimpleNamespace(model=counts.fit(X, CLAIMS, base_margin=np.log(YEARS)))
    with pytest.raises(ValueError, match="cannot reach the raw scores"):
        Explainer(lambda rows: holder.model.predict(rows), X, CLAIMS, exposure=YEARS)
    rates = xgboost.XGBRegressor(n_estimators=3).fit(X, CLAIMS / YEARS)
    explainer = Explainer(lambda rows: rates.predict(rows), X, CLAIMS, exposure=YEARS)
    assert explainer.m_plot("a", bins=1).values.item() == pytest.approx(1.06, abs=0.05)


def test_a_wrapped_regressor_of_counts_is_no_classifier():
    y = CLAIMS.clip(max=9)

    class Served:
        def __init__(self):
            self.tree = DecisionTreeRegressor().fit(X, y)

        def predict(self, rows):
            return self.tree.predict(rows)

    assert Explainer(Served(), X, y).importance(n_repeats=1).baseline == 0


def test_selection_judges_each_clone_at_its_own_cut_off():
    model = TunedThresholdClassifierCV(LogisticRegression(), cv=2, thresholds=20, random_state=0)
    explainer = Explainer(model.fit(X, RARE), X, RARE)
    found = explainer.select_features(loss="balanced_accuracy", cv=3)
    alone = 1 - cross_val_score(model, X[["a"]], RARE, cv=3, scoring="balanced_accuracy").mean()
    assert found.losses[-1] == pytest.approx(alone, abs=0.04)
