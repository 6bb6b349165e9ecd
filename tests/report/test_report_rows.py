"""Which real rows a report holds, and what it says of them."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from paribus import Explainer
from paribus.report.sections.rows import choosing
from tests.report.reading import content_of, drawings_of, markup_of, text_of

N = 200
_random = np.random.default_rng(0)
X = pd.DataFrame(
    _random.integers(100, 1000, (N, 3)),
    pd.Index([f"A{i:03}" for i in range(N)], name="id"),
    ["amount", "income", "savings"],
)
Y = pd.Series(_random.random(N) < expit((X["amount"] - X["income"]) / 100 - 2), name="late")
MODEL = LogisticRegression().fit(X, Y)
CHANCES = MODEL.predict_proba(X)[:, 1]
EXPLAINER = Explainer(MODEL, X, Y)
QUICK = {"max_features": 1, "max_rows": 20}


@pytest.fixture(scope="module")
def plain():
    return EXPLAINER.report()


@pytest.fixture(scope="module")
def with_rows():
    return EXPLAINER.report(lookup=True)


def test_without_lookup_only_the_examples_are_in_the_file(plain):
    examples = set(re.findall(r'data-row="(\w+)"', markup_of(plain)))
    assert set(re.findall(r"\bA\d{3}\b", markup_of(plain) + str(content_of(plain)))) == examples
    assert f"holds {len(examples)} real rows" in text_of(plain)
    assert content_of(plain)["lookup"] == []


def test_no_chart_keeps_the_rows_in_an_order_that_ties_their_features_together(plain):
    dots = pd.DataFrame(drawings_of(plain, "contributions-0")[0]["data"]["dots"])
    assert dots.groupby("band")["x"].is_monotonic_increasing.all()
    for j in range(3):
        assert list(drawings_of(plain, f"feature-{j}-0")[1]["data"]["faint"]) == ["value"]


def test_lookup_holds_every_row_with_its_values_and_its_prediction(with_rows):
    rows = content_of(with_rows)["lookup"]
    assert [(row["name"], row["alias"]) for row in rows] == [
        (a, str(i)) for i, a in enumerate(X.index)
    ]
    assert [row["values"] for row in rows] == X.astype(str).to_numpy().tolist()
    said = [float(re.search(r"is (?:under |over )?([\d.]+)%", row["sentence"])[1]) for row in rows]
    assert said == pytest.approx(100 * CHANCES, abs=0.1)
    assert f"holds {N} real rows" in text_of(with_rows)


def test_a_caption_and_its_waterfall_tell_one_story(with_rows):
    start = f"{100 * expit(MODEL.decision_function(X).mean()):.3g}"
    for row in content_of(with_rows)["lookup"]:
        end, way, begin = re.search(r"is (.+%), (\w+) from .*? of (.+?%)", row["sentence"]).groups()
        notes, (first, last) = (
            row["drawing"]["data"]["bands"]["note"],
            row["drawing"]["data"]["ends"]["x"],
        )
        assert (notes[0][0], notes[-1][0]) == (begin, end)
        assert way == ("up" if last > first else "down")
        assert float(begin[:-1]) == pytest.approx(float(start), abs=0.01)


def test_an_example_has_the_reasons_of_its_shap_values(plain):
    highest = EXPLAINER.shap(X.iloc[[CHANCES.argmax()]]).reasons(1)
    card = text_of(plain).partition(f"Highest: row {X.index[CHANCES.argmax()]}")[2]
    assert card.partition("Main reasons ")[2].startswith(highest["text"][0].partition(" by ")[0])


@pytest.mark.parametrize(
    ("index", "numbers", "names"),
    [
        (pd.RangeIndex(N), None, ("5", "5")),
        (pd.RangeIndex(N), np.arange(N) + 2, ("7", "7")),
        (pd.Index(np.arange(N) + 10_000), None, ("10005", "5")),
        (pd.Index(np.arange(N) + 10_000), np.arange(N) + 2, ("7", "10005")),
        (pd.Index(np.arange(N) + 10_000, name="id"), np.arange(N) + 2, ("10005", "7")),
        (pd.MultiIndex.from_product([["a", "b"], range(N // 2)]), None, ("a / 5", "5")),
    ],
)
def test_a_row_is_known_by_its_label_and_its_number(index, numbers, names):
    explainer = Explainer(MODEL, X.set_axis(index))
    (row,) = content_of(explainer.report(lookup=[5, 5 - N], row_numbers=numbers, **QUICK))["lookup"]
    assert (row["name"], row["alias"]) == names
    assert row["values"] == X.iloc[5].astype(str).tolist()


def test_past_the_limit_all_rows_become_a_sample_and_chosen_rows_are_refused(monkeypatch):
    monkeypatch.setattr(choosing, "LOOKUP_CELLS", 90)
    with pytest.warns(UserWarning, match="at most 30 rows.*random sample of the 200"):
        assert len(content_of(EXPLAINER.report(lookup=True, **QUICK))["lookup"]) == 30
    with pytest.raises(ValueError, match="lookup holds at most 30 rows"):
        EXPLAINER.report(lookup=range(31))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lookup": True, "interactive": False}, "lookup needs the script"),
        ({"lookup": True, "examples": False}, "lookup puts real rows on the page"),
        ({"changeable": ["height"]}, "changeable.*height"),
        ({"examples": False, "max_rows": 4}, "at least 5 rows"),
        ({"lookup": [N]}, "lookup.*has 200 rows"),
        ({"lookup": "yes"}, "lookup takes"),
        ({"interactive": "no"}, "interactive"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        EXPLAINER.report(**options)


def test_series_are_matched_to_the_rows_by_label():
    numbers = pd.Series(np.arange(N) + 500, X.index)[::-1]
    is_wanted = pd.Series(X.index == "A007", X.index)[::-1]
    by = pd.Series(np.where(X["amount"] > 500, "large", "small"), X.index)[::-1]
    page = EXPLAINER.report(row_numbers=numbers, lookup=is_wanted, by=by, max_features=1)
    assert [(row["name"], row["alias"]) for row in content_of(page)["lookup"]] == [("A007", "507")]
    means = drawings_of(page, "groups-0")[2]["data"]["points"]["value"][:2]
    wanted = pd.Series(CHANCES, X.index).groupby(by).mean()
    assert means == pytest.approx(100 * wanted, abs=0.06)


def test_without_changeable_features_no_row_gets_options(plain):
    assert "Nearest changes" not in text_of(plain)


def test_every_row_gets_options_that_work_and_keep_to_the_rules():
    page = EXPLAINER.report(lookup=range(12), changeable={"amount": "down"}, **QUICK)
    solved = 0
    for (_, values), row in zip(X[:12].iterrows(), content_of(page)["lookup"], strict=True):
        heading, options = row["lists"][1]
        before = MODEL.predict(values.to_frame().T)[0]
        assert heading == f"Nearest changes that make the decision “{not before}”"
        if new := re.match(r"With “amount” at (\d+) in place of (\d+), the", options[0]):
            assert int(new[1]) < int(new[2]) == values["amount"]
            assert MODEL.predict(values.to_frame().T.assign(amount=int(new[1])))[0] != before
            solved += 1
        else:
            assert options[0].startswith("None was found")
    assert solved == MODEL.predict(X[:12]).sum() > 0


def test_the_options_of_an_amount_lead_to_the_average_prediction():
    page = Explainer(lambda rows: rows["amount"], X).report(changeable=0, max_features=1)
    mean, highest = X["amount"].mean(), X["amount"].max()
    wanted = (
        f"down to its average of {mean:.0f} With “amount” at {int(mean)} in place of {highest},"
    )
    assert wanted in text_of(page)


def test_reasons_from_sampled_values_carry_a_caution(plain):
    table = _random.normal(size=(20, 14))
    page = Explainer(lambda rows: rows.prod(axis=1), table).report(max_features=1)
    assert "estimate" in text_of(page).partition("Main reasons")[2][:200]
    assert "estimate" not in text_of(plain)
