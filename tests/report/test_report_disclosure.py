"""Outside the rows that it shows, the page says nothing of fewer than five rows."""

import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from paribus import Explainer
from paribus.report.disclosure import pooled
from tests.report.reading import content_of, drawings_of, source_of, text_of

N = 240
_random = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "email": [f"person{i}@example.org" for i in range(N)],
        "town": _random.permutation(["SECRET-A"] * 3 + ["SECRET-B"] + ["Oslo", "Rome"] * 118),
        "debt": _random.normal(size=N),
        "phone": 47_000_000 + _random.permutation(999_999)[:N] * 7.0,
    }
)
X.loc[:1, "debt"] = np.nan
BRANCH = pd.Series(
    ["SECRET-C"] * 2 + ["north"] * 150 + ["south"] * 60 + ["west"] * 28, name="branch"
)


def chance(rows):
    """The rare towns and the addresses matter, so every section has reason to name them."""
    is_secret, debt = rows["town"].str.startswith("SECRET"), rows["debt"].fillna(0)
    slope = np.where(is_secret | (rows["town"] == "Oslo"), 2, -2)
    return expit(slope * debt + 9 * is_secret + rows["email"].str.len() - 21)


Y = _random.random(N) < chance(X)
Y[212:] = np.arange(28) < 3  # so "west" has three rows of one class
EXPLAINER = Explainer(chance, X, Y, link="logit")


@pytest.fixture(scope="module")
def bare():
    return EXPLAINER.report(examples=False, by=BRANCH)


def planted_in(page):
    return set(re.findall(r"person\d+@|SECRET-\w", source_of(page)))


def test_a_page_without_examples_holds_no_rare_label_and_no_rows_own_number(bare):
    assert planted_in(bare) == set()
    digits = source_of(bare).replace(",", "")
    assert not any(f"{phone:.0f}" in digits for phone in X["phone"] if phone % 100)
    assert "holds no real row" in text_of(bare)
    assert "show labels of “town” and “branch”, but none of fewer than 5 rows" in text_of(bare)
    assert "Oslo" in text_of(bare)


def test_rare_labels_are_only_those_of_the_rows_that_the_page_counts():
    page = EXPLAINER.report(lookup=[5, 6], changeable=["email", "town"], max_features=2)
    shown = sorted({5, 6, *map(int, re.findall(r'data-row="(\d+)"', source_of(page)))})
    assert f"holds {len(shown)} real rows" in text_of(page)
    own = " ".join([*X["email"][shown], *X["town"][shown]])
    assert planted_in(page) == set(re.findall(r"person\d+@|SECRET-\w", own))
    assert re.search("With “town” at “(Oslo|Rome)”", text_of(page))
    assert not re.search("at “(SECRET|person)", source_of(page))


def test_no_chart_leaves_a_few_rows_to_get_from_its_total(bare):
    charts = [each for each in content_of(bare)["drawings"] if each["header"][-1] == "Rows"]
    assert len(charts) > 8
    for chart in charts:
        counts = [int(line[-1]) for line in chart["lines"] if line[-1] and line[1] != "withheld"]
        assert min(counts) >= 5
        assert not 0 < N - sum(counts) < 5, chart["lines"]


def test_an_error_rate_of_few_rows_is_withheld_with_another_and_called_so(bare):
    mistakes = drawings_of(bare, "groups-0")[-1]["lines"]
    assert [line[0] for line in mistakes] == ["north", "south", "west and rarer groups"]
    assert [line[1:3] == ["withheld"] * 2 for line in mistakes] == [False, True, True]
    assert "The rates of 2 groups are withheld" in text_of(bare)
    assert "in each group" not in text_of(bare)


def test_with_clusters_a_label_needs_five_of_them():
    customer = np.arange(N) // 6
    table = pd.DataFrame(
        {"town": np.select([customer < 4, customer < 20], ["SECRET-A", "Oslo"], "Rome")}
    )
    explainer = Explainer(
        lambda rows: 1.0 * (rows["town"] < "P"), table, customer, clusters=customer
    )
    page = explainer.report(examples=False, by="town")
    assert planted_in(page) == set()
    assert "none of fewer than 5 clusters" in text_of(page)


def test_tied_predictions_leave_no_row_alone_in_the_calibration():
    table, y = np.arange(50.0)[:, None], np.append(np.zeros(49), 988)
    page = Explainer(lambda rows: 988.0 * (rows[:, 0] == 49), table, y).report(examples=False)
    assert [line[-1] for line in drawings_of(page, "fit")[0]["lines"]] == ["50"]
    assert "988" not in text_of(page)


@settings(max_examples=100, derandomize=True)
@given(st.lists(st.integers(0, 9), min_size=1, max_size=6), st.integers(0, 6), st.integers(1, 3))
def test_pooled_slots_hold_every_row_and_five_subjects_each(sizes, n_unnamed, per_subject):
    slots = np.repeat(np.arange(len(sizes) + 1), [*sizes, n_unnamed])
    subjects, names = np.arange(len(slots)) // per_subject, list("ABCDEF"[: len(sizes)])
    places, found = pooled(subjects, slots, names, "rest")
    assert set(places) == set(range(len(found)))
    for place, name in enumerate(found):
        assert len(set(subjects[places == place])) >= 5 or found == ["rest"]
        if name[0] in names:
            own = slots == names.index(name[0])
            assert len(set(subjects[own])) >= 5
            assert (places[own] == place).all()


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on the address space")
def test_under_a_limit_on_virtual_memory_charts_are_bundled_or_refused_and_python_lives():
    program = """if True:
        import resource
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (8 * 2**30, 8 * 2**30))
        from paribus.report.charts.rendering import _convert, vega_bundle
        assert "vegaEmbed" in vega_bundle()
        try:
            assert "<svg" in _convert("vegalite_to_svg", [{"vl_spec": {"mark": "point"}}])[0]
        except RuntimeError as error:
            assert "ulimit -v" in str(error)"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_a_lone_outlier_and_a_rare_class_get_no_figures_of_their_own():
    pay = np.r_[987_654.0, np.random.default_rng(0).normal(50_000, 5_000, 199)]
    X = pd.DataFrame({"pay": pay})
    page = Explainer(lambda rows: rows.pay / 1e4, X).report(examples=False)
    (drawing,) = drawings_of(page, "contributions-0")
    assert 0 < max(drawing["data"]["dots"]["x"]) < 2

    y = np.where(np.arange(200) < 2, "RARE", np.where(pay > 50_000, "high", "low"))
    model = LogisticRegression().fit(X / 1e4, y)
    text = text_of(Explainer(model, X / 1e4, y).report(examples=False))
    assert "share of “RARE”" not in text
    assert "share of “high”" in text
    assert "may name the model's classes" in text


def test_a_cycle_that_the_grid_holds_still_is_not_denied():
    X = pd.DataFrame({"t": pd.date_range("2024-01-01", periods=24 * 200, freq="h")})
    text = text_of(Explainer(lambda rows: 1.0 * rows.t.dt.hour, X).report(examples=False))
    assert "changes no prediction" not in text
    assert "A cycle between the points" in text
