"""The commands that check a model before its release, and watch it afterwards."""

import io
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from paribus.cli.inputs import Options
from paribus.cli.new_rows import read_new
from paribus.cli.selecting import select
from paribus.models.description import Expected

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


@pytest.fixture
def months(run, houses):
    """In March the area comes in another unit. The last prices are not known yet."""
    new = pd.concat([houses.assign(day=f"15.{month:02}.2024") for month in (1, 2, 3, 8)])
    new["floor area"] *= np.where(new["day"] == "15.03.2024", 10, 1)
    new["price"] = new["price"].mask(new["day"] == "15.08.2024")
    new.iloc[:, ::-1].rename(columns=str.upper).to_csv("new.csv", index=False)
    return new


def test_drift_blames_the_column_that_broke(run, model, months):
    asked = f"drift houses.csv new.csv {MODEL} -t price --by day"
    outcome = run(f"{asked} --periods")
    periods = outcome.table()
    assert periods["rows"].tolist() == [240] * 5
    assert periods["loss_change"][1:].tolist() == pytest.approx(
        [0, 0, periods["loss"][3] - periods["loss"][0], np.nan], abs=1e-6, nan_ok=True
    )
    assert "floor area is to blame" in outcome.err
    assert run(asked).table().nlargest(1, "psi")["feature"].item() == "floor area"
    assert run(f"{asked} -o drift.png").status == 0
    assert Path("drift.png").stat().st_size > 10_000


def test_drift_needs_no_new_targets_but_every_feature(run, model, months):
    months.drop(columns="price").to_csv("new.csv", index=False)
    assert "loss_change" not in run(f"drift houses.csv new.csv {MODEL} -t price").table()
    months.drop(columns="rooms").to_csv("new.csv", index=False)
    assert "In new.csv" in run(f"drift houses.csv new.csv {MODEL}").error()
    assert "overwrite an input" in run(f"drift houses.csv new.csv {MODEL} -o new.csv").error()


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_new_rows_are_read_as_the_reference_was(tmp_path):
    def read(rows):
        (new := tmp_path / "new.csv").write_text("code;day;amount\n" + rows)
        return read_new(reference, new)[0].iloc[0].tolist()

    (path := tmp_path / "old.csv").write_text("code;day;amount\nAB;31/01/2024;1,5\nCD;;2\n")
    reference = select(Options(path, model=path), Expected())

    assert read("007;01/02/2024;1,250") == ["007", pd.Timestamp("2024-02-01"), 1.25]
    with pytest.raises(ValueError, match=r"line 2 has '1\.5'"):
        read("AB;01/02/2024;1.5")
    with pytest.raises(ValueError, match=r"'amount' has text, such as .'low'"):
        read("".join(f"AB;01/02/2024;{word}\n" for word in ("low", "mid", "high")))


def test_drift_takes_flags_in_either_spelling_and_needs_no_clusters(run, model, houses):
    houses.assign(who=np.arange(240) // 4).to_csv("old.csv", index=False)
    houses.astype({"garden": int}).to_csv("new.csv", index=False)
    table = run(f"drift old.csv new.csv {MODEL} -t price --clusters who").table()
    assert table["psi"].max() == 0
