"""--scheduler gives the results of one machine, on a cluster that the test starts."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from tests.report.reading import text_of

distributed = pytest.importorskip("distributed")
MODEL = "-t price -m model.pkl --trust-pickle"


@pytest.fixture(scope="module")
def address():
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(
        n_workers=1, processes=False, protocol="tcp", **options
    ) as cluster:
        yield cluster.scheduler_address


@pytest.fixture
def model(houses, tmp_path):
    """Also writes the folder `parts`, in which each city has its own file."""
    (tmp_path / "parts").mkdir()
    for number, (_, part) in enumerate(houses.groupby("city")):
        part.iloc[:, ::-1].to_parquet(tmp_path / f"parts/{number}.parquet", index=False)
    steps = make_column_transformer((OneHotEncoder(), ["city"]), remainder="passthrough")
    fitted = make_pipeline(steps, LinearRegression())
    fitted.fit(houses[["city", "rooms"]], houses["price"])
    (tmp_path / "model.pkl").write_bytes(pickle.dumps(fitted))
    return fitted


@pytest.mark.parametrize(
    "command", [f"pdp parts {MODEL}", f"ale houses.csv {MODEL}", "pdp parts -t price -f city"]
)
def test_a_cluster_gives_the_table_of_one_machine(run, model, address, command):
    spread, local = run(f"{command} --scheduler {address}").table(), run(command).table()
    np.testing.assert_allclose(spread["value"], local["value"])


def test_a_booster_gets_its_categories_in_every_partition(run, houses, model, address):
    lightgbm = pytest.importorskip("lightgbm")
    X = houses[["city", "rooms"]].astype(
        {"city": pd.CategoricalDtype(["Porto", "Zürich", "Malmö"])}
    )
    booster = (
        lightgbm.LGBMRegressor(n_estimators=5, verbose=-1, n_jobs=1)
        .fit(X, houses["price"])
        .booster_
    )
    booster.save_model("model.txt")
    table = run(f"pdp parts -m model.txt -f rooms --engine generic --scheduler {address}").table()
    assert table["value"][0] == pytest.approx(booster.predict(X.assign(rooms=1)).mean())


def test_shap_of_a_folder_is_written_in_the_order_of_its_rows(run, model, address):
    assert run(f"shap parts {MODEL} --scheduler {address} -o shap.parquet").status == 0
    values = pd.read_parquet("shap.parquet")
    total = values[["city", "rooms", "base_value"]].sum(axis=1)
    np.testing.assert_allclose(total, model.predict(pd.read_parquet("parts")))


def test_a_report_of_a_folder_states_its_sample(run, model, address):
    outcome = run(f"report parts {MODEL} --scheduler {address} --max-rows 100 --max-features 1")
    assert outcome.status == 0, outcome.err
    assert "a random sample of 100 of the 240 rows" in text_of(Path("paribus-report.html"))


def test_dummies_and_clusters_work_as_on_one_machine(run, houses, address):
    frame = pd.get_dummies(houses.drop(columns="garden"), dtype=int)
    fitted = LinearRegression().fit(frame.drop(columns="price"), frame["price"])
    Path("model.pkl").write_bytes(pickle.dumps(fitted))
    frame.assign(street=[f"s{n % 24}" for n in range(240)]).to_parquet("d.parquet")
    for model in (MODEL, "-t price"):
        command = f"pdp d.parquet {model} -f city --one-hot city --clusters street"
        spread, local = run(f"{command} --scheduler {address}").table(), run(command).table()
        np.testing.assert_allclose(spread["value"], local["value"])
        np.testing.assert_allclose(spread["std_error"], local["std_error"], rtol=0.15)
    check = f"monotonicity d.parquet {MODEL} --down rooms --scheduler {address}"
    assert run(check).status == 3
    watch = f"drift d.parquet d.parquet {MODEL} --by rooms --clusters street --periods"
    spread, local = run(f"{watch} --scheduler {address}").table(), run(watch).table()
    np.testing.assert_allclose(spread["loss"], local["loss"])


def test_numbers_stored_as_text_are_refused(run, houses, model, address):
    houses.astype({"rooms": str}).to_parquet("text.parquet")
    assert (
        "'rooms' stores numbers" in run(f"pdp text.parquet {MODEL} --scheduler {address}").error()
    )


def test_a_bad_address_is_one_line(run, model):
    assert "--scheduler" in run(f"pdp parts {MODEL} --scheduler nonsense://127.0.0.1:1").error()


def test_rows_keep_their_names_and_offsets_on_a_cluster(run, houses, model, address):
    houses.assign(key=[f"k{n}" for n in range(240)]).to_parquet("keyed.parquet")
    options = f"keyed.parquet {MODEL} --id key --offset floor_area --link identity"
    spread = run(f"shap {options} --scheduler {address}").table().set_index("row_label")
    assert spread["prediction"]["k7"] == pytest.approx(
        model.predict(houses)[7] + houses["floor area"][7]
    )
    every = run(f"reasons {options} -n 1 --no-text --scheduler {address}").table()
    assert every["row_label"].tolist() == [f"k{n}" for n in range(240)]
    assert "text" not in every
    sampled, local = (
        run(f"reasons {options} --rows 3 {where}").table()
        for where in (f"--scheduler {address}", "")
    )
    pd.testing.assert_frame_equal(sampled, local)
