"""Without --model, a boosted model is fitted, and its weak points are named."""

import warnings
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from paribus.cli.inputs import Options
from paribus.cli.models.fitting import fit_default


def fit(frame, target, labels=(), keep=()):
    inputs = Options(Path(), categorical=labels, keep=keep)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model, X, rows = fit_default(
            frame.drop(columns=target), frame[target], None, None, inputs, None
        )
    return SimpleNamespace(
        model=model, held_out=X.loc[rows], notes=[str(w.message) for w in caught]
    )


def test_the_explained_rows_were_not_trained_on():
    random = np.random.default_rng(0)
    noise = pd.DataFrame(random.normal(size=(400, 4)), columns=list("abcy"))
    fitted = fit(noise, "y")
    trained = noise.drop(index=fitted.held_out.index)
    assert len(fitted.held_out) == 100
    assert fitted.model.score(trained[list("abc")], trained["y"]) > 0.2
    assert fitted.model.score(fitted.held_out, noise["y"][fitted.held_out.index]) < 0.05
    assert "fitted on 300 rows" in fitted.notes[0]


def test_an_ordinary_table_raises_no_suspicion(houses):
    assert len(fit(houses, "price").notes) == 1


def test_the_order_of_columns_does_not_change_the_model(houses):
    twins = houses.assign(twin=houses["rooms"])
    first, second = fit(twins, "price"), fit(twins.iloc[:, ::-1], "price")
    changed = [each.model.predict(each.held_out.assign(twin=1)) for each in (first, second)]
    np.testing.assert_array_equal(*changed)


def test_identifiers_are_named_and_left_out_unless_kept(houses):
    n = len(houses)
    frame = houses.assign(
        number=np.arange(n)[::-1],
        code=[f"H-{i}" for i in range(n)],
        owner_id=np.arange(n) % 50 * 977,
        line=np.where(np.arange(n) == 7, np.nan, np.arange(n)),
        sold=pd.date_range("2020-01-01", periods=n),
    )
    fitted = fit(frame, "price")
    assert list(fitted.held_out) == ["city", "floor area", "garden", "rooms"]
    assert all(repr(name) in fitted.notes[1] for name in ("number", "code", "owner_id", "sold"))
    assert fit(frame, "price", keep=["sold"]).held_out["sold"].dt.year.eq(2020).all()


def test_columns_that_leak_alone_or_together_are_named(houses):
    net = houses["price"] * np.random.default_rng(1).uniform(0.2, 0.8, len(houses))
    frame = houses.assign(log_price=np.log(houses["price"].abs()), net=net)
    notes = " ".join(fit(frame.assign(tax=houses["price"] - net), "price").notes)
    assert "'log_price' alone" in notes
    assert "--drop net --drop tax" in notes


def test_a_label_that_gives_away_the_class_is_named(houses):
    frame = houses.assign(
        country=houses["city"].map({"Zürich": "CH", "Porto": "PT", "Malmö": "SE"})
    )
    fitted = fit(frame, "city")
    assert "'country' alone" in fitted.notes[1]
    assert list(fitted.model.classes_) == ["Malmö", "Porto", "Zürich"]


def test_a_few_whole_numbers_are_amounts_until_the_user_says_otherwise(houses):
    assert "--categorical rooms" in " ".join(fit(houses, "rooms").notes)
    assert list(fit(houses, "rooms", labels=["rooms"]).model.classes_) == [1, 2, 3, 4, 5]


def test_awkward_columns_run_on_the_tree_engine(run):
    random, n = np.random.default_rng(0), 1200
    frame = pd.DataFrame(
        {
            "shop": [f"shop {i}" for i in random.integers(0, 400, n)],
            "open": np.where(random.random(n) < 0.1, None, random.random(n) < 0.5),
            "x": np.where(random.random(n) < 0.02, np.inf, random.normal(size=n)),
            "empty": np.nan,
        }
    )
    frame["y"] = np.where(frame["x"] + random.normal(0, 0.5, n) > 0, "yes", "no")
    frame.loc[:2, "y"] = None
    frame.to_csv("shops.csv", index=False)
    outcome = run("importance shops.csv -t y --engine tree")
    assert outcome.table()["feature"][0] == "x"
    for note in ("rarest labels of 'shop'", "never vary: ['empty']", "value in 'y': 3"):
        assert note in outcome.err


def test_the_bike_file_has_two_identifiers_and_one_leak(run, shared):
    err = run("pdp -t cnt -f temp", shared / "data/hour.csv").err
    assert "'instant' (a running number), 'dteday' (a date)" in err
    assert err.count("Likely leak") == 1
    assert "'casual' and 'registered' together" in err


def test_the_cervical_file_needs_its_missing_marker(run, shared):
    path = shared / "data/risk_factors_cervical_cancer.csv"
    assert "--missing '?'" in run("importance -t Biopsy", path).error()
    assert run("importance -t Biopsy --missing ?", path).table()["feature"][0] == "Schiller"


def test_columns_that_are_left_out_may_hold_anything(run, houses):
    clean = run("pdp houses.csv -t price -f rooms").out
    dirty = houses.assign(
        sold=["01/02/2024", "03/04/2024"] * 120, sale_id=[f"{n}b" for n in range(240)], x="1 kg"
    )
    dirty.iloc[:, [*range(8), 7]].to_csv("dirty.csv", index=False)
    assert run("pdp dirty.csv -t price -f rooms --drop x").out == clean
    assert "--date-format" in run("pdp dirty.csv -t price --drop x --keep sold").error()


@pytest.mark.parametrize("slip", ["GOOD", "good.", "\uff47ood", "godd"])
def test_a_mistyped_class_is_named(houses, slip):
    frame = houses.assign(garden=houses["garden"].map({True: "good", False: "bad"}))
    frame.loc[: 0 if slip == "godd" else 9, "garden"] = slip
    (doubt,) = fit(frame, "garden").notes[:-1]
    assert repr(slip) in doubt
    assert "'bad'" not in doubt


def test_its_curves_over_time_hold_a_daily_cycle_still(run):
    times = pd.date_range("2024-01-01", periods=60 * 24, freq="h")
    pd.DataFrame({"t": times, "y": 10.0 * (times.day > 15) + times.hour / 9}).to_csv(
        "hours.csv", index=False
    )
    points = pd.to_datetime(run("pdp hours.csv -t y -f t --keep t --engine tree").table()["t"])
    assert points.dt.hour.nunique() == 1
