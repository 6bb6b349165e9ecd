"""The page claims no more than its numbers show."""

import numpy as np
import pandas as pd
from scipy.special import expit

from paribus import Explainer
from tests.report.reading import content_of, drawings_of, summary_of, text_of

N = 200
_random = np.random.default_rng(0)
X = pd.DataFrame(_random.normal(size=(N, 2)), columns=["a", "b"])
Y = (_random.random(N) < expit(2 * X["a"] + 2 * X["b"])).astype(int)


def chance(rows):
    return expit(2 * rows["a"] + 2 * rows["b"])


def test_an_option_says_on_which_side_of_the_cut_off_it_is():
    text = text_of(Explainer(chance, X, Y, link="logit", threshold=0.3).report(changeable="a"))
    assert "would be just under 30%" in text
    assert "would be 30%" not in text


def test_an_interaction_that_only_the_link_makes_is_no_headline():
    page = Explainer(chance, X, Y, link="logit").report()
    assert "acts differently" not in summary_of(page)
    assert "makes some or all of this" in text_of(page)


def test_sentences_say_when_they_cover_only_the_commonest_labels():
    shops = pd.DataFrame({"shop": [f"s{i:02}" for i in [*range(24)] * 5 + [*range(24, 50)]]})
    page = Explainer(lambda rows: 100.0 * (rows["shop"] >= "s24"), shops).report()
    assert "not on average at the values shown. That is among its 24 commonest labels" in text_of(
        page
    )
    assert "small changes" not in summary_of(page)


def test_no_probability_differs_by_more_than_a_hundred_points():
    table = pd.DataFrame({"a": np.arange(40.0), "b": np.arange(40.0)})
    explainer = Explainer(
        lambda rows: 9 * (rows["a"] - rows["b"]), table, link="logit", returns="raw"
    )
    assert "rises as “a” grows. It is far higher where" in text_of(explainer.report())


def test_rounding_noise_is_no_effect():
    page = Explainer(lambda rows: 100 * rows["a"] + rows["b"] - rows["b"], X).report()
    assert "small changes in “b” leave the prediction as it is" in text_of(page)
    assert set(drawings_of(page, "feature-1-0")[0]["data"]["points"]["value"]) == {0}


def test_labels_that_are_times_keep_their_seconds():
    table = X.set_axis(pd.date_range("2024-01-01 09:30:09", periods=N, freq="500ms"))
    rows = content_of(Explainer(chance, table).report(lookup=[1, 2], max_rows=20))["lookup"]
    assert [row["name"] for row in rows] == ["2024-01-01 09:30:09.5", "2024-01-01 09:30:10"]


def test_levels_that_would_read_alike_are_told_apart():
    towns = pd.DataFrame({"town": ["Oslo", "Oslo ", "missing", None] * 6})
    page = Explainer(lambda rows: 1.0 * (rows["town"] == "Oslo"), towns).report()
    names = [line[0] for line in drawings_of(page, "feature-0-0")[0]["lines"]]
    assert names == ["Oslo", "'Oslo '", "'missing'", "missing"]


def test_leaving_out_rows_of_zero_weight_is_not_called_sampling():
    page = Explainer(chance, X, Y, sample_weight=np.arange(N) > 4).report()
    assert "Measured on all 195 rows" in text_of(page)
