"""The commands that check a model before its release, and watch it afterwards."""

import io

import joblib
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

MODEL = "-m m.pkl --trust-pickle"


@pytest.fixture
def model(run, houses):
    fitted = LinearRegression().fit(houses[["floor area", "rooms"]], houses["price"])
    joblib.dump(fitted, "m.pkl")
    return fitted


def test_monotonicity_has_a_status_of_its_own_where_it_does_not_hold(run, model):
    holds = run(f"monotonicity houses.csv {MODEL} --up rooms --up floor_area")
    assert holds.table()["share"].tolist() == [0, 0]

    fails = run(f"monotonicity houses.csv {MODEL} --up floor_area --down rooms")
    table = pd.read_csv(io.StringIO(fails.out)).set_index("feature")
    assert fails.status == 3
    assert table["worst"]["rooms"] == pytest.approx(4 * model.coef_[1])
    assert "rises somewhere as rooms grows" in fails.err


@pytest.mark.parametrize(
    ("flags", "message"),
    [(MODEL, "--up COL"), (f"{MODEL} --up rooms --down ROOMS", "both"), ("--up rooms", "--model")],
)
def test_a_check_that_cannot_run_is_an_ordinary_failure(run, model, flags, message):
    outcome = run(f"monotonicity houses.csv {flags}")
    assert message in outcome.error()
    assert outcome.status == 1
