"""Questions about single rows, which go by their number in the file or by --id."""

import warnings
from pathlib import Path

import joblib
import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

import paribus
from paribus.cli import jobs
from paribus.data.arguments.messages import Urgent

LINEAR = "keyed.csv -m m.pkl --trust-pickle"


@pytest.fixture
def linear(houses, tmp_path):
    houses.assign(key=[f"{n:04}" for n in range(240, 0, -1)]).to_csv(
        tmp_path / "keyed.csv", index=False
    )
    model = LinearRegression().fit(houses[["floor area", "rooms"]], houses["price"])
    joblib.dump(model, tmp_path / "m.pkl")
    return model


def test_any_row_is_explained_against_the_held_out_ones(run, houses):
    held = run("shap houses.csv -t price")
    own = held.table().query("row == row.min()")
    fitted_on = min(set(range(240)) - set(held.table()["row"]))
    same, other = (run(f"shap houses.csv -t price --row {n}") for n in (own["row"][0], fitted_on))
    np.testing.assert_allclose(same.table()["value"], own["value"])
    assert "was not fitted on row" in same.err
    assert f"was fitted on row {fitted_on}" in other.err
    shown = other.table().set_index("feature")
    assert shown["feature_value"]["floor area"] == houses["floor area"][fitted_on]
    assert other.err.splitlines()[-1] == held.err.splitlines()[-1]  # the base value


def test_a_saved_result_keeps_the_files_rows_and_their_names(run, linear):
    assert run(f"shap {LINEAR} --id key --row 17 -o why.paribus").status == 0
    table = paribus.load("why.paribus").to_frame()
    assert set(zip(table["row"], table["row_label"], strict=True)) == {(17, "0223")}
    assert "row_label" not in run(f"shap {LINEAR} --rows 2").table()


def test_conditional_shap_is_marked_as_such(run, linear):
    assert run(f"shap {LINEAR} --row 3 --conditional").table()["conditional"].all()


def test_reasons_come_in_the_users_words(run, houses, linear):
    row = houses["floor area"].idxmax()
    table = run(f"reasons {LINEAR} --row {row} -n 1 --name", "floor area=Living space").table()
    size = houses["floor area"].max() - houses["floor area"].mean()
    assert table["contribution"].item() == pytest.approx(linear.coef_[0] * size)
    assert "Living space" in table["text"].item()
    assert (run(f"reasons {LINEAR} --direction down").table()["contribution"] < 0).all()


def test_counterfactuals_reach_the_goal_within_the_rules(run, houses, linear):
    row = houses["floor area"].idxmin()
    command = f"counterfactuals {LINEAR} --row {row} --to 1500: --fixed rooms"
    table = run(command).table()
    assert table["row"].item() == row
    assert table["prediction"].item() == pytest.approx(1500, abs=1)
    stuck = run(f"{command} --allowed floor_area=:500")
    assert stuck.table().empty
    assert f"No option was found for the rows [{row}]" in stuck.err


def test_counterfactuals_take_classes_and_levels_by_their_text(run, houses):
    houses.assign(price=houses["price"] > 1500).to_csv("dear.csv", index=False)
    command = "counterfactuals dear.csv -t price --rows 9 --to true --allowed city=Porto,Malmö"
    table = run(command).table()
    assert (table["prediction"] > 0.5).all()
    assert not table["text"].str.contains("Zürich in place").any()
    listed = run(f"{command} --allowed floor_area=1900,1990").table()["text"]
    assert set(listed.str.extract(r"floor area ([\d,.]+) in")[0].dropna()) <= {"1,900", "1,990"}
    assert listed.str.contains("floor area").any()


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("counterfactuals --row 0", "as in --to 0.5:"),
        ("counterfactuals --to high", "--to takes a range"),
        ("counterfactuals --to 9: --allowed rooms", "--allowed takes a column"),
        ("counterfactuals --to 9: --allowed rooms=up --fixed rooms", "--fixed"),
        ("counterfactuals --to 9: --allowed rooms=up --allowed rooms=1:2", "one column twice"),
        ("reasons -o r.png", "ends in .csv"),
        ("report --lookup --static", "--static"),
    ],
)
def test_a_refusal_names_the_flag(run, linear, words, expected):
    assert expected in run(f"{words} {LINEAR}").error()


def test_a_long_wait_is_told_before_it_starts(run, linear, monkeypatch):
    def interrupted(*_):
        warnings.warn("later", stacklevel=1)
        warnings.warn(Urgent("It takes a day."), stacklevel=1)
        raise OSError("stopped")

    monkeypatch.setattr(jobs, "write_result", interrupted)
    lines = run(f"shap {LINEAR}").err.splitlines()
    assert lines == ["paribus: note: It takes a day.", "paribus: error: stopped"]


def test_a_report_embeds_named_rows_and_compares_groups_outside_the_model(run, linear):
    assert run(f"report {LINEAR} -t price --lookup --id key --by city").status == 0
    page = Path("paribus-report.html").read_text("utf-8")
    assert '"0223"' in page
    assert "Porto" in page


def test_warm_up_names_the_folder_of_the_kernels(run, monkeypatch):
    monkeypatch.setattr("paribus.engines.tree.warm_up.warm_up", lambda: "the/cache")
    assert run("warm-up").out == "The compiled kernels are in the/cache\n"
