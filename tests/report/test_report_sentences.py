"""Over several seeds, the sentences find what was planted, with its size, and nothing else."""

import re

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import mean_poisson_deviance

from paribus import Explainer
from tests.report.reading import drawings_of, summary_of, text_of

SEEDS = range(3)
SMALL = {"n_estimators": 60, "num_leaves": 6, "n_jobs": 1, "verbose": -1}
NUMBER = r"(−?[\d,.]*\d)"


def numbers(pattern, text):
    found = re.search(pattern.replace("#", NUMBER), text)
    assert found, text
    return [float(each.replace(",", "").replace("−", "-")) for each in found.groups()]


@pytest.fixture(scope="module", params=SEEDS)
def claims(request):
    """Young drivers, a bonus that is mostly 0, and an area multiply the rate. The rest is noise."""
    random, n = np.random.default_rng(request.param), 12_000
    X = pd.DataFrame(
        {
            "age": random.integers(18, 80, n),
            "bonus": np.where(random.random(n) < 0.7, 0, random.integers(1, 80, n)),
            "area": pd.Categorical(random.choice(list("ABC"), n)),
            "power": random.integers(4, 13, n),
            "noise": random.normal(size=n),
        }
    )
    years = random.uniform(0.2, 1, n)
    rate = np.exp(-1.8 + 0.9 * (X["age"] < 30) + 0.015 * X["bonus"] + 0.6 * (X["area"] == "C"))
    y = pd.Series(random.poisson(years * rate), name="claims")
    model = LGBMRegressor(objective="poisson", **SMALL)
    model.fit(X[:8000], (y / years)[:8000], sample_weight=years[:8000])
    X, y, years = X[8000:], y[8000:], years[8000:]
    explainer = Explainer(model, X, y, exposure=years)
    page = explainer.report(examples=False, by=random.integers(0, 6, len(X)))
    return page, explainer, (X, y, years, model.predict(X))


def test_the_fit_is_the_models_own_loss_against_a_constants(claims):
    page, _, (_, y, years, rates) = claims
    wanted = [mean_poisson_deviance(y, years * each) for each in (rates, y.sum() / years.sum())]
    said = numbers(r"error \(Poisson deviance\) is #, against # for", summary_of(page))
    assert said == pytest.approx(wanted, abs=1e-3)


def test_the_ranking_is_that_of_importance_and_names_the_causes(claims):
    page, explainer, _ = claims
    wanted, (chart,) = explainer.importance().to_frame(), drawings_of(page, "importance")
    assert [line[0] for line in chart["lines"]] == wanted["feature"].tolist()
    assert chart["data"]["bars"]["x"] == pytest.approx(wanted["importance"], abs=1e-4)
    leaders = re.search(r"relies most on (.*?)\. See", summary_of(page))[1]
    assert set(re.findall("“(.*?)”", leaders)) == {"age", "bonus", "area"}


def test_planted_effects_have_their_direction_and_nothing_else_is_a_finding(claims):
    summary = summary_of(claims[0])
    assert re.search("falls as “age” grows.*?“age” is 2\\d than", summary)
    assert re.search("rises as “bonus” grows.*?than where it is 0", summary)
    assert "higher where “area” is “C”" in summary
    assert not re.search("power|noise|acts differently", summary)
    assert summary.endswith("which could be chance. See chart ")  # the groups are random


def test_zero_is_the_average_effect_of_a_feature_that_is_mostly_zero(claims):
    page, _, (X, *_) = claims
    chart = drawings_of(page, "feature-1-0")[0]
    grid, values = [float(line[0]) for line in chart["lines"]], chart["data"]["points"]["value"]
    assert abs(np.interp(X["bonus"], grid, values).mean()) < 0.02 * np.ptp(values)


def test_ranges_hold_the_rows_that_they_name(claims):
    page, _, (X, *_) = claims
    for place, name in enumerate(["age", "bonus"]):
        for text, *_, count in drawings_of(page, f"feature-{place}-0")[-1]["lines"]:
            ends = list(map(int, re.findall(r"\d+", text)))
            low, high = (0 if "less" in text else ends[0]), (999 if "more" in text else ends[-1])
            assert f"{X[name].between(low, high).sum():,}" == count


def test_the_swarm_shows_the_direction_of_a_skewed_feature_and_of_labels(claims):
    ways = {line[0]: line[-1] for line in drawings_of(claims[0], "contributions-0")[0]["lines"]}
    assert (ways["bonus"], ways["age"], ways["area"][-3:]) == ("low → high", "high → low", "→ C")


@pytest.mark.parametrize("seed", SEEDS)
def test_a_size_is_that_between_ordinary_values_and_a_missing_value_is_named(seed):
    random, n = np.random.default_rng(seed), 600
    X = pd.DataFrame({"amount": random.lognormal(7, 0.6, n), "debt": random.normal(size=n)})
    X["owner"] = random.random(n) < 0.5
    X.loc[0, "amount"], X.loc[1:60, "debt"] = 1e6, np.nan

    def model(rows):
        return rows["amount"].clip(upper=2e4) / 500 + rows["debt"].fillna(6) * (1 + rows["owner"])

    page = Explainer(model, X).report(examples=False, by="owner")
    summary = summary_of(page)
    size, high, low = numbers("It is # higher where “amount” is # than where it is #", summary)
    assert [low, high] == pytest.approx(X["amount"].quantile([0.05, 0.95]), rel=0.03)
    assert size == pytest.approx((high - low) / 500, rel=0.01)
    assert float(drawings_of(page, "feature-0-0")[0]["lines"][-1][0].replace(",", "")) < 6000
    size, usual = numbers("Where “debt” is missing, it is # higher than at #", summary)
    assert size == pytest.approx(1.5 * (6 - usual), rel=0.15)
    assert "“debt” acts differently depending on “owner”" in summary


@pytest.mark.parametrize("seed", SEEDS)
def test_a_planted_gap_is_found_and_explained_for_the_same_two_groups(seed):
    random, n = np.random.default_rng(seed), 3000
    branch = random.choice(["east", "north", "west"], n, p=[0.2, 0.5, 0.3])
    X = pd.DataFrame(random.normal(size=(n, 3)), columns=["debt", "age", "noise"])
    X["debt"] += branch == "west"
    y = np.where(random.random(n) < expit(X["debt"] - X["age"] - 1), "late", "good")
    model = LGBMClassifier(**SMALL).fit(X[:2000], y[:2000])
    X, y, branch = X[2000:], y[2000:], branch[2000:]
    page = Explainer(model, X, y).report(examples=False, by=branch, max_features=1)
    rates = pd.Series(model.predict(X) == "late").groupby(branch).mean()
    said = numbers("cut-off of 50%: #% for “west” against #% for “north”. That", summary_of(page))
    assert said == pytest.approx(100 * rates[["west", "north"]], abs=0.06)
    assert "Why “west” and “north” differ “debt” sets the groups apart most" in text_of(page)
    assert re.search("This rests on a random sample of .* of the two groups", text_of(page))
    assert "are too" not in summary_of(page)


def test_rows_that_repeat_a_customer_do_not_make_a_gap_clear():
    random = np.random.default_rng(1)
    customer = np.arange(1200) // 40
    X = pd.DataFrame({"debt": random.normal(size=30)[customer] + random.normal(0, 0.1, 1200)})
    options = {"examples": False, "by": customer % 2}
    alone, together = (
        summary_of(Explainer(lambda rows: rows["debt"], X, clusters=each).report(**options))
        for each in (None, customer)
    )
    assert "could be chance" not in alone.partition("put in groups")[2]
    assert "could be chance" in together.partition("put in groups")[2]


def test_reweighted_classes_are_called_too_likely_and_dummies_one_feature():
    random, n = np.random.default_rng(0), 2000
    X = pd.DataFrame({"debt": random.normal(size=n), "town": random.choice(list("abc"), n)})
    y = np.where(random.random(n) < expit(X["debt"] - 3), "late", "good")
    X = pd.get_dummies(X)
    model = LogisticRegression(class_weight="balanced").fit(X, y)
    page = Explainer(model, X, y).report(examples=False, max_features=1)
    said = numbers("“late” are too high: they average #%, but .*? is #%", summary_of(page))
    wanted = [model.predict_proba(X)[:, 1].mean(), np.mean(y == "late")]
    assert said == pytest.approx(100 * np.array(wanted), abs=0.06)
    assert "relies most on “debt”" in summary_of(page)
    assert "are one feature: “town” (3 columns)" in text_of(page)


def test_features_that_are_level_are_called_so_and_each_has_its_rank():
    X = np.random.default_rng(0).normal(size=(200, 22))
    X, slopes = X / X.std(axis=0), np.r_[9, 9, 4, np.linspace(1, 0.1, 19)]
    page = Explainer(lambda rows: rows @ slopes, X, X @ slopes).report(max_features=1)
    assert re.search(
        "on “x[01]” and “x[01]”, which are about level, then on “x2”\\.", text_of(page)
    )
    assert " x21 22 " in text_of(page)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_feature_that_is_nearly_always_zero_gets_the_size_of_its_other_values(seed):
    random = np.random.default_rng(seed)
    X = np.where(random.random((900, 1)) < 0.96, 0, random.lognormal(8, 1, (900, 1)))
    summary = summary_of(Explainer(lambda rows: np.log1p(rows[:, 0]), X).report(examples=False))
    size, high = numbers("It is # higher where “x0” is # than where it is 0", summary)
    assert size == pytest.approx(np.log1p(high), rel=0.01)
    assert high == pytest.approx(np.median(X[X > 0]), rel=0.5)
