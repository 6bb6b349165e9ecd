"""The report's options, regions and groups, for models whose workings are known."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from paribus import Explainer
from tests.report.reading import drawings_of, text_of

N = 300
_random = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "amount": _random.integers(0, 100, N),
        "hour": _random.integers(0, 12, N),
        "weekend": _random.random(N) < 0.4,
    }
)
DECLINED = X["amount"] > 60
MODEL = DecisionTreeClassifier().fit(X, np.where(DECLINED, "declined", "approved"))


def test_each_example_of_a_classifier_gets_the_nearest_change_to_the_other_decision():
    text = text_of(Explainer(MODEL, X).report(max_features=1, changeable=["amount"]))
    found = re.findall(r"make the decision “(\w+)” With “amount” at (\d+) in place of (\d+)", text)
    assert len(found) == len(re.findall(r": row \d+", text)) > 1
    for decision, after, before in found:
        assert (decision, after) == (("approved", "60") if int(before) > 60 else ("declined", "61"))


def test_a_feature_shows_its_regions_only_where_they_explain_much():
    def riders(rows):
        return rows["hour"] * np.where(rows["weekend"], -2, 3) + rows["amount"] / 9

    page = Explainer(riders, X).report()
    assert (
        "“hour” acts differently depending on “weekend”" in text_of(page).partition("not causes")[0]
    )
    assert "Nearest changes" not in text_of(page)
    assert len(drawings_of(page, "feature-0-0")) == 2
    curves = np.reshape(drawings_of(page, "feature-1-0")[2]["data"]["points"]["value"], (2, 12))
    assert sorted(np.diff(curves).mean(axis=1)) == pytest.approx([-2, 3], abs=0.01)


def test_groups_get_their_own_rates_and_the_feature_that_sets_them_apart():
    branch = pd.Series(
        np.where(X["amount"] + _random.normal(0, 30, N) > 50, "north", "south"), name="branch"
    )
    y = np.where(X["amount"] > 70, "declined", "approved")
    page = Explainer(MODEL, X, y).report(by=branch, max_features=1)
    decisions, _, _, mistakes = drawings_of(page, "groups-0")
    assert [line[0] for line in decisions["lines"]] == ["north", "south"]
    assert decisions["data"]["points"]["value"] == pytest.approx(
        100 * DECLINED.groupby(branch).mean(), abs=0.06
    )
    wrongly = DECLINED[y == "approved"].groupby(branch).mean()
    assert mistakes["data"]["points"]["value"] == pytest.approx([*100 * wrongly, 0, 0], abs=0.06)
    assert "“amount” sets the groups apart most" in text_of(page)
    assert "in groups by “branch”" in text_of(page).partition("not causes")[0]


@pytest.mark.parametrize("by", ["weekend", X["weekend"].to_numpy()])
def test_groups_keep_their_rows_in_a_sample(by):
    page = Explainer(lambda rows: 1.0 + rows["weekend"], X).report(
        by=by, max_rows=40, max_features=1
    )
    means = drawings_of(page, "groups-0")[0]["lines"]
    assert [line[:2] for line in means] == [["False", "1"], ["True", "2"]]
    assert sum(int(line[2]) for line in means) == 40


@pytest.mark.parametrize(
    ("by", "message"), [("height", "must be a feature"), ([0] * N, "one group")]
)
def test_a_bad_by_is_named(by, message):
    with pytest.raises(ValueError, match=f"^by .*{message}"):
        Explainer(MODEL, X).report(by=by)
