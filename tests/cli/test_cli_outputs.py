"""What the commands write, and how they fail."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from paribus.cli.output.writing import write_table

LINEAR = "houses.csv -t price -m linear.pkl --trust-pickle"


@pytest.fixture
def linear(houses, tmp_path):
    model = LinearRegression().fit(houses[["floor area", "rooms"]], houses["price"])
    (tmp_path / "linear.pkl").write_bytes(pickle.dumps(model))
    return model


@pytest.mark.parametrize("command", ["pdp", "ale"])
def test_a_linear_model_has_its_slope(run, linear, command):
    table = run(f"{command} {LINEAR} -f rooms").table()
    np.testing.assert_allclose(np.diff(table["value"]) / np.diff(table["rooms"]), linear.coef_[1])


def test_two_names_with_a_comma_give_a_joint_effect(run, linear):
    table = run(f"pdp {LINEAR} --grid 5 -f", "floor area,rooms").table()
    np.testing.assert_allclose(table["value"], linear.predict(table[["floor area", "rooms"]]))
    assert len(table) == 25


def test_rows_keep_their_numbers_in_the_file(run, houses, linear):
    houses.assign(price=houses["price"].mask(houses.index < 40)).to_csv("houses.csv", index=False)
    shap = run(f"shap {LINEAR}").table().query("feature == 'rooms'")
    rooms = houses["rooms"][40:]
    assert shap["row"].tolist() == list(range(40, 240))
    np.testing.assert_allclose(shap["value"], linear.coef_[1] * (rooms - rooms.mean()))
    one = run(f"shap {LINEAR} --row 50").table().query("feature == 'rooms'")
    assert one["value"].item() == pytest.approx(shap["value"].iloc[10])
    early = run(f"shap {LINEAR} --row 3").table().query("feature == 'rooms'")
    assert early["row"].item() == 3
    assert early["value"].item() == pytest.approx(
        linear.coef_[1] * (houses["rooms"][3] - rooms.mean())
    )
    assert "240 rows" in run(f"shap {LINEAR} --row 240").error()

    ice = run(f"ice {LINEAR} -f rooms --rows 7").table()
    changed = houses.loc[ice["row"], ["floor area"]].assign(rooms=ice["rooms"].to_numpy())
    np.testing.assert_allclose(ice["value"], linear.predict(changed))
    assert ice["row"].nunique() == 7


@pytest.mark.parametrize("command", ["pdp", "shap"])
def test_every_table_format_holds_the_same_numbers(run, houses, command):
    printed = run(f"{command} houses.csv -t price").table()
    readers = {
        "csv": pd.read_csv,
        "TSV": lambda path: pd.read_csv(path, sep="\t"),
        "parquet": pd.read_parquet,
        "json": lambda path: pd.DataFrame(json.loads(Path(path).read_text("utf-8"))),
    }
    for suffix, read in readers.items():
        assert run(f"{command} houses.csv -t price -o out.{suffix}").status == 0
        table = read(f"out.{suffix}")
        assert table["feature"].tolist() == printed["feature"].tolist()
        np.testing.assert_allclose(table["value"], printed["value"], rtol=1e-12)


@pytest.mark.parametrize(
    ("command", "name", "start"),
    [
        ("pdp", "a.png", b"\x89PNG"),
        ("ice -f rooms", "a.svg", b"<?xml"),
        ("ale -f rooms", "a.pdf", b"%PDF"),
        ("importance", "a.png", b"\x89PNG"),
        ("shap", "a.png", b"\x89PNG"),
    ],
)
def test_a_picture_has_the_format_of_its_extension(run, linear, command, name, start):
    assert run(f"{command} {LINEAR} -o {name}").status == 0
    assert Path(name).read_bytes().startswith(start)


def test_a_waterfall_names_its_row(run, linear):
    run(f"shap {LINEAR} --row 17 -o row.svg")
    assert "row 17" in Path("row.svg").read_text("utf-8")


def test_text_in_csv_cannot_become_a_formula_and_numbers_stay_numbers(tmp_path):
    cells = ["=1+1", "+x", "-x", "@x", " =x", "a;=x", "plain", -1.5]
    write_table([pd.DataFrame({"=name": cells, "value": -2.0})], tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().splitlines() == [
        "'=name,value",
        *(
            f"{text},-2.0"
            for text in ("'=1+1", "'+x", "'-x", "'@x", "' =x", "a;'=x", "plain", -1.5)
        ),
    ]


def test_json_keeps_tiny_numbers_and_stays_valid(tmp_path):
    write_table([pd.DataFrame({"v": [1.25e-15, np.nan, np.inf]})], tmp_path / "out.json")
    rows = json.loads((tmp_path / "out.json").read_text())
    assert rows == [{"v": 1.25e-15}, {"v": None}, {"v": "inf"}]


@pytest.mark.parametrize("name", ["out.csv", "out.json", "out.parquet"])
def test_a_failure_halfway_leaves_the_old_file_whole(tmp_path, name):
    def parts():
        yield pd.DataFrame({"a": [1]})
        raise OSError("No space left on device")

    (tmp_path / name).write_text("old")
    with pytest.raises(OSError, match="No space"):
        write_table(parts(), tmp_path / name)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "old")]


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ("explain", 2, "No such command"),
        ("pdp", 2, "DATA"),
        ("pdp absent.csv -t price", 2, "absent.csv"),
        ("pdp houses.csv -t price --grid many", 2, "--grid"),
        ("pdp houses.csv --tagret price", 2, "--target"),
        ("pdp houses.csv", 1, "--target"),
        ("pdp houses.csv -t prize", 1, "['price']"),
        ("pdp houses.csv -t price -f room", 1, "['rooms']"),
        ("pdp houses.csv -t price -o out.docx", 1, ".parquet"),
        ("pdp houses.csv -t price -o absent/out.csv", 1, "absent does not exist"),
        ("pdp houses.csv -t price -o houses.csv", 1, "overwrite an input"),
        ("pdp houses.csv -t city --class Oslo -o a.png", 1, "'Porto'"),
        ("pdp linear.pkl -t price", 1, "expected a .csv"),
        ("pdp . -t price", 1, "Parquet"),
        ("importance houses.csv -m linear.pkl", 1, "--target"),
        ("report houses.csv -t price -o page.csv", 1, ".html"),
    ],
)
def test_an_error_is_one_line_with_its_cause(run, linear, words, status, cause):
    outcome = run(words)
    assert cause in outcome.error()
    assert outcome.status == status


def test_help_loads_no_heavy_library():
    script = (
        "import sys; from paribus.cli import main; main(['report', '--help']); "
        "sys.exit(len({'numpy', 'pandas', 'sklearn', 'matplotlib'} & set(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0
    assert "Usage" in done.stdout
