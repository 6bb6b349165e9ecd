"""What the page says is true of models whose workings are known."""

import os
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from paribus import Explainer
from paribus.report import writing
from paribus.report.sections.pairs import pair_chart
from paribus.report.words import Unit
from tests.report.reading import anchors_of, drawings_of, markup_of, text_of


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
    path = tmp_path_factory.mktemp("report") / "page.html"
    assert Explainer(known, patients, y).report(str(path), max_features=4) == path
    return path


@pytest.mark.parametrize(
    "claim",
    [
        "describe the model, not causes",
        "The model predicts “risk”, from 5 features",
        "The predicted risk is off by 0.1 on average",
        "The model relies most on “dose”",
        "One pair of features is strongly associated: “weight” with “mass” (1.00)",
        "rises as “dose” grows. It is 40 higher where “dose” is 4 than where it is 0.",
        "Most rows change by about the same amount.",
        "for 8 in 10 the change is between 0 and +12.",
        "The strongest pair is “age” with “smoker”",
        "Taking it from 0 to 3 changes the average predicted risk by +12 when “smoker” is "
        "“True”, but by 0 when it is “False”.",
        "Worst predicted: row 123",
        "because “weight” goes with “mass”",
        "Only the 4 most important of the 5 features",
        "Computed for a random sample of 150 of the 400 rows",
    ],
)
def test_the_page_finds_what_was_planted(written, claim):
    assert claim in text_of(written)


def test_the_summary_gives_the_direction_of_each_leading_feature(written):
    summary = text_of(written).partition("describe the model, not causes")[0]
    assert "rises as “dose” grows" in summary
    assert "rises as “age” grows" in summary
    assert "higher where “smoker” is “True” than where it is “False”" in summary


def test_a_table_holds_the_values_of_the_curve(written, patients):
    local, average, fit = drawings_of(written, "feature-0-0")
    assert [line[0] for line in average["lines"]] == list("01234")
    assert np.diff(average["data"]["points"]["value"]) == pytest.approx(10, abs=0.02)
    assert np.diff(local["data"]["points"]["value"]) == pytest.approx(10, abs=0.02)
    by_dose = known(patients).groupby(patients["dose"])
    assert [float(line[1]) for line in fit["lines"]] == pytest.approx(by_dose.mean(), abs=0.05)
    assert [int(line[3]) for line in fit["lines"]] == by_dose.size().tolist()


def test_a_small_effect_on_unrealistic_rows_gets_a_remark_and_no_warning(written):
    assert text_of(written).count("Extrapolation:") == 1
    assert "Read with care" not in text_of(written)


def test_of_many_doubtful_curves_the_few_largest_get_a_warning(tmp_path):
    random = np.random.default_rng(0)
    X = random.normal(size=(400, 1)) + random.normal(0, 0.05, (400, 8))
    path = Explainer(lambda rows: rows @ np.arange(8), X).report(tmp_path / "page.html")
    warned = re.findall(r"<h3>(x\d)</h3>.*<mark>", markup_of(path))
    assert warned == ["x7", "x6", "x5"]
    assert text_of(path).count("Extrapolation:") == 8


def test_every_chart_has_a_sentence_and_every_link_a_target(written):
    source, anchors = markup_of(written), anchors_of(written)
    assert source.count("<figure") == len(re.findall(r"<figcaption>[^<]{20,}\.<", source)) > 15
    assert len(set(anchors)) == len(anchors)
    assert set(re.findall(r'href="([^"]*)"', source)) <= {f"#{anchor}" for anchor in anchors}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_the_report_needs_no_matplotlib_and_works_after_a_fork(tmp_path):
    program = """if True:
        import os, signal, sys, numpy as np
        sys.modules["matplotlib"] = None
        from paribus import Explainer
        explainer = Explainer(lambda X: X[:, 0], np.arange(2.0)[:, None])
        if not os.fork():
            signal.alarm(100)
            explainer.report("child.html", interactive=False)
            os._exit(0)
        os.wait()"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    assert "<svg" in markup_of(tmp_path / "child.html")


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
    size, *days = re.search(
        r"It is (\d+) higher where “day” is (\S+) than .*? is (\S+)\.", text
    ).groups()
    last, first = pd.to_datetime(days).day_of_year
    assert int(size) == last - first > 20
    assert f"averages {10**12 + first:,};" in text
    assert "Over this range, “wait” changes no prediction" in text
    assert "empty These rows cannot show an effect" in text


def test_levels_keep_their_values_and_one_order_in_all_charts():
    X = pd.DataFrame({"town": list("abc") * 20, "height": [0.0, 9.0, 1.0] * 20})
    worth = {"a": 0, "b": 10, "c": 1}
    page = Explainer(lambda rows: rows["town"].map(worth).astype(float), X).report()
    for drawing in drawings_of(page, "feature-0-0")[:2]:
        assert [line[0] for line in drawing["lines"]] == list("abc")
        assert np.diff(drawing["data"]["points"]["value"]) == pytest.approx([10, -9], abs=0.02)


def test_codes_and_years_get_no_separator_and_amounts_do(tmp_path):
    n = np.arange(60)
    X = pd.DataFrame({"built": 2001 + n % 5, "area": 10115 + n % 3, "price": 20000 * (1 + n % 4)})
    explainer = Explainer(lambda rows: rows.sum(axis=1), X, categorical=["area"])
    path = explainer.report(tmp_path / "page.html", row_numbers=n + 12000)
    text = text_of(path)
    assert "where “built” is 2005 than where it is 2001" in text
    assert "where “area” is “10117” than where it is “10115”" in text
    assert "where “price” is 80,000" in text
    assert re.search(r"Typical: row 120\d\d ", text)
    assert "2003" in drawings_of(path, "feature-0-0")[0]["data"]["ticks"]["text"]


def test_one_row_makes_a_page(tmp_path):
    explainer = Explainer(lambda rows: rows[:, 0], np.array([[1.0]]), [3])
    assert "The true value is 3." in text_of(explainer.report(tmp_path / "page.html"))


def test_a_failure_leaves_the_old_page_whole(patients, tmp_path, monkeypatch):
    path = tmp_path / "page.html"
    path.write_text("old")
    monkeypatch.setattr(writing, "as_html", lambda *_: None)  # fails once the new file is open
    with pytest.raises(TypeError):
        Explainer(known, patients).report(path, max_rows=5)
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
def test_a_curve_is_described_by_its_shape(shape, words, tmp_path):
    explainer = Explainer(lambda rows: shape(rows[:, 0]), np.arange(11.0).repeat(5)[:, None])
    assert words in text_of(explainer.report(tmp_path / "page.html"))


def test_a_pair_is_described_and_drawn_only_where_there_are_rows():
    X = pd.DataFrame([(a, b) for a in range(4) for b in range(2) if a + b < 4], columns=["a", "b"])
    effect = Explainer(lambda rows: rows["a"] * rows["b"], X).pdp(("a", "b"))
    sentence, chart = pair_chart(effect, 0, "risk", Unit())
    assert sentence.startswith(
        "“a” acts differently depending on “b”. Taking it from 0 to 2 "
        "changes the average risk by +2 when “b” is “1”"
    )
    assert chart.drawing().table.lines[-1] == ("3", "0", "too few rows")
