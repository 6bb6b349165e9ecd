"""The scripts in examples/ run on the UCI files, and make the pictures of the manual."""

import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("script", "data", "count"),
    [
        ("bike_daily.py", "day.csv", 9),
        ("bike_hourly.py", "hour.csv", 3),
        ("questions.py", "hour.csv", 3),
        ("cervical_cancer.py", "risk_factors_cervical_cancer.csv", 2),
    ],
)
def test_example_writes_its_pictures(shared, tmp_path, monkeypatch, script, data, count):
    monkeypatch.syspath_prepend(ROOT / "examples")
    monkeypatch.setattr("sys.argv", [script, str(shared / "data" / data), str(tmp_path)])

    runpy.run_path(str(ROOT / "examples" / script), run_name="__main__")

    pictures = list(tmp_path.glob("*.png"))
    assert len(pictures) == count
    for picture in pictures:
        assert 5_000 < picture.stat().st_size < 100_000
        assert (ROOT / "docs" / "images" / picture.name).is_file()
