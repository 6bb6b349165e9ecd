"""The commands that write a page."""

import os
import re
import subprocess
import sys
from pathlib import Path

import joblib
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from tests.report.reading import text_of

CORE_ONLY = """
import socket, sys
from importlib.machinery import PathFinder

absent = "xgboost lightgbm catboost polars pyarrow openpyxl skops dask distributed shap".split()
find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *rest: None if name in absent else find(name, *rest)
socket.socket.connect = None

from paribus.cli import main
sys.exit(main(["demo"]))
"""


def test_the_demo_needs_no_optional_package_and_no_network(tmp_path):
    options = {"cwd": tmp_path, "env": {**os.environ, "PARIBUS_TRACEBACK": "1"}, "text": True}
    done = subprocess.run([sys.executable, "-c", CORE_ONLY], capture_output=True, **options)
    assert done.returncode == 0, done.stderr
    found = dict(line.split(maxsplit=1) for line in done.stdout.splitlines() if line)
    assert found["Engine"] == "tree"
    assert {"Importance", "PDP", "ICE", "ALE", "SHAP"} <= set(found)
    assert "body mass index" in found["Importance"]
    (page,) = tmp_path.iterdir()
    assert page.stat().st_size < 2_000_000
    assert "What each feature does" in text_of(page)


def test_a_report_without_a_model_says_how_it_was_fitted(run, shared):
    outcome = run("report -t cnt --max-features 1 -o bikes.html", shared / "data/day.csv")
    assert outcome.out == "Wrote bikes.html\n"
    text = text_of(Path("bikes.html"))
    for words in ("What drives the predicted cnt", "held out", "'instant'", "--drop casual"):
        assert words in text


def test_a_report_offers_options_and_says_which_rows_can_be_looked_up(run, houses):
    asked = "report houses.csv -t price --max-features 1 --lookup"
    assert run(f"{asked} --changeable rooms --changeable floor_area=100:900").status == 0
    text = text_of(Path("paribus-report.html"))
    assert "only the 60 held-out rows, and not the 180" in text
    assert set(re.findall(r"With (\D+?) at ", text)) == {"“floor area”"}
    assert "--no-examples" in run(f"{asked} --no-examples").error()
    assert "--changeable" in run(f"{asked} --changeable city=up").error()


def test_a_note_keeps_rare_labels_off_the_page(run, houses):
    encoder = OneHotEncoder(handle_unknown="ignore")
    joblib.dump(make_pipeline(encoder, Ridge()).fit(houses[["city"]], houses["price"]), "m.pkl")
    houses.loc[0, "city"] = "Little Snoring"
    houses.to_csv("more.csv", index=False)
    assert "Snoring" in run("report more.csv -m m.pkl --trust-pickle --no-examples").err
    assert "never saw" in text_of(Path("paribus-report.html"))
    assert "Snoring" not in Path("paribus-report.html").read_text(encoding="utf-8")
