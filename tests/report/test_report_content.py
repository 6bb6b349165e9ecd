"""What the page says is true of models whose workings are known."""

import re

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

from paribus import Explainer
from paribus.report import page
from paribus.report.sections.curves import ale_sentence, ice_sentence
from paribus.report.sections.pairs import pair_sentence
from tests.report.reading import anchors_of, text_of


def known(rows):
    return 10 * rows["dose"] + 4 * rows["age"] * rows["smoker"] + rows["weight"]


@pytest.fixture(scope="module")
def patients():
    random, n = np.random.default_rng(0), 400
    weight = random.random(n)
    return pd.DataFrame(
        {
            "dose": random.integers(0, 5, n),
            "age": random.integers(0, 4, n),
            "smoker": random.random(n) < 0.5,
            "weight": weight,
            "mass": weight + random.normal(0, 0.01, n),
        }
    )


@pytest.fixture(scope="module")
def written(patients, tmp_path_factory):
    y = known(patients).rename("risk")
    y[123] += 40
    settings, figures = dict(matplotlib.rcParams), pyplot.get_fignums()
    path = tmp_path_factory.mktemp("report") / "page.html"
    assert Explainer(known, patients, y).report(str(path), max_features=4) == path
    assert (dict(matplotlib.rcParams), pyplot.get_fignums()) == (settings, figures)
    return path


@pytest.mark.parametrize(
    "claim",
    [
        "describe the model, not causes",
        "The predicted risk is off by 0.1 on average",
        "The model relies most on “dose”",
        "One pair of features is strongly associated: “weight” with “mass” (1.00)",
        "rises as “dose” grows. It is lowest at 0 and highest at 4, a difference of 40.",
        "The strongest pair is “age” with “smoker”",
        "Worst predicted: row 123",
        "because “weight” goes with “mass”",
        "Only the 4 most important of the 5 features",
        "Computed for a random sample of 150 of the 400 rows",
    ],
)
def test_the_page_finds_what_was_planted(written, claim):
    assert claim in text_of(written)


def test_only_the_feature_with_a_twin_has_an_extrapolation_warning(written):
    assert text_of(written).count("Extrapolation:") == 1


def test_every_chart_has_a_sentence_and_every_link_a_target(written):
    source, anchors = written.read_text("utf-8"), anchors_of(written)
    assert source.count("<img") == len(re.findall(r"<figcaption>[^<]{20,}\.<", source)) > 15
    assert len(set(anchors)) == len(anchors)
    assert set(re.findall(r'href="([^"]*)"', source)) <= {f"#{anchor}" for anchor in anchors}


def test_without_y_a_large_table_is_sampled_and_the_fit_left_out(tmp_path):
    X, predicted = np.random.default_rng(0).normal(size=(50_000, 12)), []

    def model(rows):
        predicted.append(len(rows))
        return rows[:, 7] ** 3

    path = Explainer(model, X).report(tmp_path / "page.html", max_features=1)
    text = text_of(path)
    assert sum(predicted) < 400_000
    assert "a random sample of 2,000 of the 50,000 rows" in text
    assert "relies most on “x7”" in text
    assert "No true values were given" in text
    assert "fit" not in anchors_of(path)
    assert "Worst" not in text


def test_rows_of_zero_weight_play_no_part(tmp_path):
    X, y = np.arange(6.0)[:, None], [0, 1, 2, 3, 8, 1000]
    explainer = Explainer(lambda rows: rows[:, 0], X, y, sample_weight=[1, 1, 1, 1, 4, 0])
    text = text_of(explainer.report(tmp_path / "page.html", row_numbers=np.arange(6) + 70))
    assert "off by 2 on average" in text
    assert "Highest / Worst predicted: row 74" in text
    assert "row 75" not in text


def test_odd_columns_do_not_fail_the_page(tmp_path):
    n = 40
    X = pd.DataFrame(
        {
            "day": pd.date_range("2020-01-01", periods=n, tz="Asia/Tokyo"),
            "wait": pd.to_timedelta(np.arange(n) % 7, "h"),
            "empty": np.nan,
            "ratio": np.where(np.arange(n) % 9, np.arange(n) % 5, np.inf),
        }
    )
    explainer = Explainer(lambda rows: 1e12 + rows["day"].dt.day_of_year, X)
    text = text_of(explainer.report(tmp_path / "page.html"))
    assert "lowest at 2020-01-01 and highest at 2020-02-09, a difference of 39." in text
    assert "averages 1,000,000,000,002" in text
    assert "cannot show an effect of “empty”" in text


def test_one_row_makes_a_page(tmp_path):
    explainer = Explainer(lambda rows: rows[:, 0], np.array([[1.0]]), [3])
    assert "The true value is 3." in text_of(explainer.report(tmp_path / "page.html"))


def test_a_failure_leaves_the_old_page_whole(patients, tmp_path, monkeypatch):
    path = tmp_path / "page.html"
    path.write_text("old")
    monkeypatch.setattr(page, "render", lambda *_: None)  # fails once the new file is open
    with pytest.raises(TypeError):
        Explainer(known, patients).report(path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("absent/page.html", {}, "does not exist"),
        (".", {}, "not a file"),
        ("page.html", {"max_features": 0}, "at least 1"),
        ("page.html", {"row_numbers": [1, 2]}, "one per row"),
    ],
)
def test_bad_arguments_are_refused(patients, tmp_path, name, options, message):
    with pytest.raises(ValueError, match=message):
        Explainer(known, patients).report(tmp_path / name, **options)


@pytest.mark.parametrize(
    ("shape", "words"),
    [
        (lambda x: -x, "falls as"),
        (lambda x: -((x - 5) ** 2), "rises and then falls"),
        (lambda x: np.abs(x - 5), "falls and then rises"),
        (lambda x: x + 1.5 * (x == 4), "mostly rises"),
        (lambda x: x % 2, "goes up and down"),
        (lambda x: 0 * x, "leave the prediction as it is"),
    ],
)
def test_a_curve_is_described_by_its_shape(shape, words):
    effect = Explainer(lambda rows: shape(rows[:, 0]), np.arange(11.0)[:, None]).ale(0)
    assert words in ale_sentence(effect, 0, "prediction", is_categorical=False)


def test_sentences_tell_when_rows_differ(patients):
    explainer = Explainer(known, patients)
    assert "about the same amount" in ice_sentence(explainer.ice("dose"), 0, "risk")
    assert "between 0 and +12." in ice_sentence(explainer.ice("age"), 0, "risk")
    assert "changes no prediction" in ice_sentence(explainer.ice("mass"), 0, "risk")
    assert pair_sentence(explainer.pdp(("age", "smoker")), 0, "risk") == (
        "Taking “age” from 0 to 3 changes the average risk by +12 when “smoker” is True, "
        "but by 0 when it is False."
    )
