"""The report judges a model as it is deployed: by its cut-off, exposure, link and own loss."""

import re

import numpy as np
import pandas as pd
import pytest
import xgboost
from scipy.special import expit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix, mean_pinball_loss, mean_poisson_deviance
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.tree import DecisionTreeRegressor

import paribus
from paribus import Explainer
from tests.report.reading import anchors_of, content_of, drawings_of, text_of

N = 200
_random = np.random.default_rng(0)
X = pd.DataFrame(_random.normal(size=(N, 2)).round(2), columns=["debt", "noise"])
STATUS = pd.Series(
    np.where(_random.random(N) < expit(2 * X["debt"] - 1), "late", "good"), name="status"
)
YEARS = _random.uniform(1, 9, N)
CLAIMS = pd.Series(_random.poisson(YEARS * np.exp(X["debt"] / 2)), name="claims")
SCORER = LogisticRegression().fit(X, STATUS)
LATE = SCORER.predict_proba(X)[:, 1]
TREES = {"n_estimators": 15, "max_depth": 2, "n_jobs": 1}


def rate(rows):
    return np.exp(rows["debt"] / 2)


def figure(page, name):
    return float(re.search(rf"([\d.]+) {name}:", text_of(page))[1])


@pytest.mark.parametrize(
    ("model", "options", "decided", "rule"),
    [
        (SCORER, {}, LATE > 0.5, "“late” is above 50%"),
        (SCORER, {"threshold": 0.2}, LATE >= 0.2, "“late” is 20% or more"),
        (SCORER, {"pos_label": "good", "threshold": 0.9}, LATE > 0.1, "“good” is 90% or more"),
        (FixedThresholdClassifier(SCORER, threshold=0.3), {}, LATE >= 0.3, "is 30% or more"),
    ],
)
def test_decisions_follow_the_cut_off(model, options, decided, rule):
    text = text_of(Explainer(model, X, STATUS, **options).report(max_features=1))
    counts = confusion_matrix(STATUS == "late", decided)
    found = re.findall(r"Truly (\w+) (\d+) \S+ (\d+)", text)
    order = slice(None, None, -1 if "pos_label" in options else 1)
    assert [name for name, *_ in found][order] == ["good", "late"]
    assert np.array([line[1:] for line in found], int)[order, order].tolist() == counts.tolist()
    assert rule in text
    assert "predicts whether “status” is" in text


def test_a_model_whose_cut_off_is_unknown_gets_no_decisions():
    class Strict(LogisticRegression):
        def predict(self, X):
            return np.where(self.predict_proba(X)[:, 1] > 0.2, "late", "good")

    page = Explainer(Strict().fit(X, STATUS), X, STATUS).report(by="noise", max_features=1)
    assert not re.search("decides “|Decided|Share decided", text_of(page))
    assert "ROC AUC" in text_of(page)


def test_a_model_that_is_far_off_y_is_judged_only_by_a_named_loss():
    explainer = Explainer(HistGradientBoostingRegressor(max_iter=5).fit(X, CLAIMS), X, CLAIMS + 99)
    assert "cannot say how well the model fits" in text_of(explainer.report(max_features=1))
    assert "error (mean absolute error) is 99" in text_of(
        explainer.report(max_features=1, loss="mae")
    )


def test_calibration_and_lift_are_those_of_the_tenths():
    calibration, lift = drawings_of(Explainer(SCORER, X, STATUS).report(max_features=1), "fit")
    tenths = pd.DataFrame({"p": LATE, "y": STATUS == "late"}).groupby(
        pd.qcut(LATE, 10), observed=True
    )
    assert calibration["data"]["points"]["value"] == pytest.approx(
        100 * tenths.mean().T.to_numpy().ravel(), abs=0.06
    )
    taken = tenths.mean()["y"][::-1].cumsum() / np.arange(1, 11)
    assert lift["data"]["points"]["value"][:10] == pytest.approx(
        taken / np.mean(STATUS == "late"), abs=1e-3
    )


def test_a_flag_is_called_by_the_name_of_its_target():
    y = (STATUS == "late").astype(int).rename("default")
    model = CalibratedClassifierCV(LogisticRegression(), cv=2).fit(X, y)
    text = text_of(Explainer(model, X, y).report(max_rows=100))
    assert "the probability of “default” rises as “debt” grows" in text
    assert "log-odds" not in text


def test_each_class_has_its_own_importance():
    y = np.where(X["debt"] > 0.5, "a", np.where(X["noise"] > 0, "b", "c"))
    page = Explainer(LogisticRegression().fit(X, y), X, y).report()
    leaders = [drawings_of(page, f"contributions-{k}")[0]["lines"][0][0] for k in range(3)]
    assert leaders == ["debt", "noise", "noise"]


def test_with_an_exposure_curves_are_rates_and_errors_are_of_totals():
    page = Explainer(rate, X, CLAIMS, exposure=YEARS, link="log").report(lookup=[0])
    text, totals = text_of(page), rate(X) * YEARS
    assert "predicted claims per unit of exposure rises as “debt” grows" in text
    assert figure(page, "Mean absolute error") == pytest.approx(
        np.abs(totals - CLAIMS).mean(), rel=5e-3
    )
    assert figure(page, "Poisson deviance") == pytest.approx(
        mean_poisson_deviance(CLAIMS, totals), rel=5e-3
    )
    (row,) = content_of(page)["lookup"]
    assert f"that is {totals[0]:.3g}; the true value is {CLAIMS[0]}." in row["sentence"]
    assert row["drawing"]["data"]["bands"]["note"][1][0].startswith("×")


def test_an_offset_is_a_step_of_the_waterfall_and_no_feature():
    page = Explainer(rate, X, CLAIMS, offset=np.log(YEARS), link="log").report(lookup=[0])
    (row,) = content_of(page)["lookup"]
    assert f" is {rate(X)[0] * YEARS[0]:.3g}, " in row["sentence"]
    assert "offset" in [line[0] for line in row["drawing"]["lines"]]
    assert [line[0] for line in drawings_of(page, "importance")[0]["lines"]] == ["debt", "noise"]


def test_out_of_fold_each_row_is_judged_by_the_model_that_did_not_see_it():
    folds, y = [np.arange(50, 120), np.arange(120, N)], CLAIMS.to_numpy()
    models = [DecisionTreeRegressor(random_state=0).fit(X.drop(f), np.delete(y, f)) for f in folds]
    unseen = np.concatenate([m.predict(X.iloc[f]) for m, f in zip(models, folds, strict=True)])
    explainer = paribus.out_of_fold(models, X, CLAIMS, folds)
    page = explainer.report(lookup=[199], row_numbers=np.arange(N) + 1000)
    assert figure(page, "Mean absolute error") == pytest.approx(
        np.abs(unseen - y[50:]).mean(), rel=5e-3
    )
    (row,) = content_of(page)["lookup"]
    assert row["name"] == "1199"
    assert f" is {unseen[-1]:.3g}, " in row["sentence"]
    assert "If the model was trained on these rows" not in text_of(page)


def test_a_quantile_model_is_judged_by_its_own_loss():
    model = HistGradientBoostingRegressor(loss="quantile", quantile=0.9, max_iter=20).fit(X, CLAIMS)
    page = Explainer(model, X, CLAIMS).report()
    own = mean_pinball_loss(CLAIMS, model.predict(X), alpha=0.9)
    assert figure(page, "Pinball loss at 0.9") == pytest.approx(own, rel=5e-3)
    constant = mean_pinball_loss(
        CLAIMS, np.full(N, np.quantile(CLAIMS, 0.9, method="inverted_cdf")), alpha=0.9
    )
    assert f"(pinball loss at 0.9) is {own:.3g}, against {constant:.3g} for" in text_of(page)
    assert "Predicted against observed" not in text_of(page)


def test_a_survival_model_is_judged_by_concordance():
    times = _random.exponential(np.exp(-2 * X["debt"])) * np.where(np.arange(N) % 4, 1, -1)
    model = xgboost.XGBRegressor(objective="survival:cox", **TREES).fit(X, times)
    page = Explainer(model, X, times).report()
    assert "a risk: the higher it is, the sooner the event" in text_of(page)
    assert figure(page, "Concordance") > 0.75
    assert "relies most on “debt”" in text_of(page)
    assert not re.search("true value|observed|off by", text_of(page))


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_ranker_is_not_judged_by_squared_error():
    y = STATUS == "late"
    model = xgboost.XGBRanker(**TREES).fit(X, y, qid=np.arange(N) // 20)
    page = Explainer(model, X, y.astype(int)).report(by=np.arange(N) % 2)
    assert "fit" not in anchors_of(page)
    assert "only rank rows" in text_of(page)
    assert "relies most on “debt”" in text_of(page)
