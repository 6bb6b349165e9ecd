"""The flags that say what a prediction means."""

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LinearRegression, LogisticRegression

import paribus

PICKLE = "claims.csv -m m.pkl --trust-pickle"


@pytest.fixture
def claims(tmp_path):
    random, n = np.random.default_rng(0), 400
    frame = pd.DataFrame({"young": random.integers(0, 2, n), "years": random.uniform(1, 20, n)})
    frame["logs"] = np.log(frame["years"])
    frame["claims"] = random.poisson(frame["years"] * (1 + 3 * frame["young"]))
    frame["fate"] = np.where(frame["claims"] + random.normal(0, 9, n) > 30, "lost", "kept")
    frame.to_csv(tmp_path / "claims.csv", index=False)
    return frame


def test_a_boosters_offset_may_also_be_one_of_its_features(run, claims):
    xgboost = pytest.importorskip("xgboost")
    X, model = claims[["young", "logs"]], xgboost.XGBRegressor(n_estimators=5, n_jobs=1)
    model.set_params(objective="count:poisson").fit(X, claims["claims"], base_margin=claims["logs"])
    model.save_model("m.json")
    counts = model.predict(X.assign(young=1), base_margin=claims["logs"])

    def of_the_young(flag):
        return run(f"pdp claims.csv -m m.json -f young {flag}").table()["value"][1]

    assert of_the_young("--offset logs") == pytest.approx(counts.mean(), rel=1e-5)
    rate = counts.sum() / claims["years"].sum()
    assert of_the_young("--exposure years") == pytest.approx(rate, rel=1e-5)
    shap = run("shap claims.csv -m m.json --offset logs --row 7").table().set_index("feature")
    assert shap["value"]["offset"] == pytest.approx(claims["logs"][7] - claims["logs"].mean())


def test_without_a_model_an_exposure_fits_rates(run, claims):
    table = run("pdp claims.csv -t claims --exposure years --drop logs --drop fate").table()
    np.testing.assert_allclose(table["value"], [1, 4], rtol=0.1)  # and `years` is no feature
    assert "--exposure must be positive" in run("pdp claims.csv -t claims --exposure young").error()
    assert "need --model" in run("pdp claims.csv -t claims --offset logs").error()


def test_a_link_applies_to_a_model_of_an_array_that_returns_scores(run, claims):
    joblib.dump(LinearRegression().fit([[0], [1]], [-2, 1]), "m.pkl")
    command = f"pdp {PICKLE} -t fate --drop years --drop claims --offset logs --link logit"
    table = run(f"{command} --returns raw --pos-label kept").table()
    expected = [1 - expit(score + claims["logs"]).mean() for score in (-2, 1)]
    np.testing.assert_allclose(table["value"], expected)
    assert (
        "--link"
        in run(f"pdp {PICKLE} -t fate --drop years --drop claims --drop logs --returns raw").error()
    )


def test_a_threshold_decides_the_class_that_is_named(run, claims):
    X = claims[["young", "years"]]
    joblib.dump(model := LogisticRegression().fit(X, claims["fate"]), "m.pkl")
    command = f"importance {PICKLE} -t fate --loss error_rate -o i.paribus --threshold 0.9"
    assert run(f"{command} --pos-label kept").status == 0
    wrong = (model.predict_proba(X)[:, 0] >= 0.9) != (claims["fate"] == "kept")
    assert paribus.load("i.paribus").baseline == pytest.approx(wrong.mean())
    assert "--pos-label names 'gone'" in run(f"{command} --pos-label gone").error()


def test_the_class_of_a_model_fitted_here_can_be_chosen(run, claims):
    usual, other = (
        run(f"pdp claims.csv -t young -f years {flag}").table() for flag in ("", "--pos-label 0")
    )
    np.testing.assert_allclose(usual["value"] + other["value"], 1)
