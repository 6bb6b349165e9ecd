"""Dummy columns are one feature, and the rows of one customer belong together."""

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

MODEL = "-m m.pkl --trust-pickle"


@pytest.fixture
def dummies(run, houses):
    frame = pd.get_dummies(houses.drop(columns="garden"), dtype=int)
    frame.to_csv("dummies.csv", index=False)
    model = LinearRegression().fit(frame.drop(columns="price"), frame["price"])
    joblib.dump(model, "m.pkl")
    return pd.Series(model.coef_, model.feature_names_in_)


@pytest.mark.parametrize(
    ("flags", "features"),
    [
        ("", {"city"}),
        ("--one-hot city", {"city"}),
        ("--one-hot north=city_Malmö,city_Zürich", {"north", "city_Porto"}),
        ("--no-one-hot", {"city_Malmö", "city_Porto", "city_Zürich"}),
    ],
)
def test_dummies_are_folded_as_the_flags_say(run, dummies, flags, features):
    table = run(f"shap dummies.csv {MODEL} --row 0 --wide {flags}").table()
    assert set(table) - {"row", "base_value", "prediction"} == {"floor area", "rooms", *features}


def test_a_block_serves_wherever_a_column_does(run, dummies):
    curve = run(f"pdp dummies.csv {MODEL} -f city").table().set_index("city")["value"]
    step = dummies["city_Zürich"] - dummies["city_Porto"]
    assert curve["Zürich"] - curve["Porto"] == pytest.approx(step)
    assert "Porto" in run(f"pdp dummies.csv {MODEL} -f rooms --by city").out

    asked = f"counterfactuals dummies.csv {MODEL} --rows 9 --to 1200: --fixed floor_area"
    for rule, offered in (("", True), ("city=Porto,Malmö", False), ("city_Zürich=0", False)):
        assert ("city Zürich in" in run(asked, *["--allowed", rule] * bool(rule)).out) == offered


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--one-hot town", "--one-hot town=COL,COL"),
        ("--one-hot c=city_Porto,rooms", "rooms"),
        ("--one-hot city --no-one-hot", "not both"),
    ],
)
def test_a_wrong_block_is_refused(run, dummies, flags, message):
    assert message in run(f"pdp dummies.csv {MODEL} {flags}").error()


@pytest.fixture
def visits(run):
    """Each of 40 customers has an age and an outcome of their own, and the two are unrelated."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"who": [f"{n:03}" for n in range(40)], "age": random.random(40)})
    frame = frame.assign(y=random.normal(size=40)).loc[np.repeat(range(40), 25)]
    frame.to_csv("visits.csv", index=False)
    return frame.reset_index(drop=True)


def test_the_commands_own_split_keeps_clusters_whole(run, visits):
    outcome = run("shap visits.csv -t y --clusters who")
    assert set(outcome.table()["feature"]) == {"age"}
    assert visits["who"][outcome.table()["row"]].value_counts().tolist() == [25] * 10
    assert "Likely leak" not in outcome.err


def test_repeating_the_rows_of_a_cluster_does_not_shrink_the_errors(run, visits):
    joblib.dump(LinearRegression().fit(visits[["age"]].to_numpy(), 3 * visits["age"]), "m.pkl")
    visits.drop_duplicates().to_csv("once.csv", index=False)
    repeated, once = (
        run(f"pdp {name} {MODEL} -t y --clusters who --offset y --link identity").table()
        for name in ("visits.csv", "once.csv")
    )
    assert repeated["std_error"][0] == pytest.approx(once["std_error"][0], rel=0.1)
    assert once["std_error"][0] > 0.1


def test_bad_clusters_are_refused(run, visits):
    visits.assign(who=visits["who"].mask(visits.index == 7)).to_csv("gap.csv", index=False)
    assert "--clusters has no label in row 7" in run("pdp gap.csv -t y --clusters who").error()
    visits.head(100).to_csv("few.csv", index=False)
    assert "gives 4 clusters" in run("pdp few.csv -t y --clusters who").error()
