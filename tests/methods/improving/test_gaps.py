"""Differences and ratios between parts, and the paired difference between two models' losses."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import r2_score

import paribus
from paribus import Explainer, compare
from paribus.data.dataset import Table
from paribus.methods.improving.estimates import (
    Scored,
    correlations,
    difference_error,
    lump_of,
    mean_of,
    rate_of,
)
from paribus.methods.losses.choosing import resolve_loss
from paribus.results.comparing.gaps import Limited, difference, ratio


def approvals(*parts, **options):
    """Parts of so many rows, of which so many are approved."""
    score = np.concatenate([np.arange(n) < k for k, n in parts]) * 0.6 + 0.2
    ex = Explainer(lambda t: t["score"], pd.DataFrame({"score": score}), threshold=0.5, **options)
    labels = np.repeat(np.arange(len(parts))[::-1], [n for _, n in parts])
    return compare(ex.split(labels), features=[], rows=2)


def line(gaps, part, measure="decision_rate"):
    return gaps.set_index(["part", "measure"]).loc[part, measure]


@pytest.mark.parametrize(
    ("first", "second", "limits"),
    [
        ((56, 70), (48, 80), (0.0524, 0.3339)),
        ((5, 56), (0, 29), (-0.0381, 0.1926)),
        ((0, 10), (0, 20), (-0.1611, 0.2775)),
    ],
)
def test_limits_of_a_difference_in_rates_are_newcombes(first, second, limits):
    found = line(approvals(first, second).gaps(reference=0), 1)

    assert found["difference"] == pytest.approx(first[0] / first[1] - second[0] / second[1])
    assert_allclose(found[["difference_low", "difference_high"]], limits, atol=1e-4)


def test_the_reference_is_the_largest_part_unless_a_label_names_another():
    found = approvals((5, 10), (20, 80), (0, 5))

    assert line(found.gaps(), 1).tolist() == pytest.approx([0.25, 0, 1, 0, 0, 1, 1])
    assert line(found.gaps(), 2)["ratio"] == pytest.approx(2)
    assert line(found.gaps(), 0)["ratio_low"] == 0 < 1 < line(found.gaps(), 0)["ratio_high"]
    assert 0 < line(found.gaps(0), 2)["ratio_low"] < line(found.gaps(0), 2)["ratio_high"] == np.inf
    with pytest.raises(ValueError, match=r"reference must be one of the parts .*0, 1, 2"):
        found.gaps("men")


def test_gaps_are_saved_and_drawn(tmp_path):
    found = approvals((5, 10), (20, 80), (0, 5), clusters=np.arange(95) % 30)
    found.save(tmp_path / "parts.paribus")

    pd.testing.assert_frame_equal(paribus.load(tmp_path / "parts.paribus").gaps(), found.gaps())
    rates = found.plot(view="gaps")[1]
    assert rates.lines[1].get_xdata().tolist() == pytest.approx([-0.25, 0.25])
    without_limits = replace(found, _limits={}, _correlations={})
    assert line(without_limits.gaps(), 2)["difference_low"] < 0.25


def rows(n, clusters=None):
    return Table(None, np.empty((n, 0)), clusters=clusters)


def coverage(pairs, first, second):
    """Of the true difference and the true ratio, by pairs of estimates."""
    a, b = (Limited(*np.array([p[i][:4] for p in pairs]).T[[0, 2, 3]]) for i in (0, 1))
    shared = np.array([correlations(list(pair))[0, 1] for pair in pairs])
    found = {first - second: difference(a, b, shared), first / second: ratio(a, b, shared)}
    return [np.mean((each.low <= truth) & (truth <= each.high)) for truth, each in found.items()]


@pytest.mark.parametrize(("size", "rate"), [(8, 0.05), (15, 0.5), (40, 0.02), (300, 0.3)])
def test_limits_of_rates_cover_in_small_parts_too(size, rate):
    random = np.random.default_rng(0)
    parts = (size, rate), (200, 0.1)
    pairs = [[rate_of(random.random(n) < p, rows(n)) for n, p in parts] for _ in range(500)]

    assert all(0.92 <= each <= 0.99 for each in coverage(pairs, rate, 0.1))


@pytest.mark.parametrize("size", [5, 20, 200])
@pytest.mark.parametrize("kind", ["poisson", "exponential", "chisquare"])
def test_limits_of_counts_and_amounts_cover_in_small_parts_too(size, kind):
    draw, pairs = getattr(np.random.default_rng(0), kind), []
    for _ in range(300):
        parts = 1.0 * draw(0.2, size), 1.0 * draw(0.3, 400)
        lump = lump_of(np.concatenate(parts), rows(size + 400))
        pairs.append([mean_of(each, rows(len(each)), lump) for each in parts])

    assert all(each >= 0.92 for each in coverage(pairs, 0.2, 0.3))
    assert size < 200 or max(coverage(pairs, 0.2, 0.3)) <= 0.98


@pytest.mark.parametrize("is_shared", [False, True])
def test_limits_cover_whether_or_not_parts_share_their_clusters(is_shared):
    random, pairs = np.random.default_rng(0), []
    for _ in range(400):
        codes = np.repeat(np.arange(30), 1 + random.lognormal(2, 0.8, 30).astype(int))
        levels, pair = random.normal(size=60), []
        for own, cut in ((codes, 0.0), (codes + 30 * (not is_shared), 0.5)):
            scores = (levels[own] + random.normal(size=len(own))) / np.sqrt(2)
            pair.append(rate_of(scores > cut, rows(len(own), own)))
        pairs.append(pair)

    assert all(0.92 <= each <= 0.98 for each in coverage(pairs, 0.5, stats.norm.sf(0.5)))


def test_r2_of_a_part_is_about_its_own_variance():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)), columns=["a", "b"])
    X["group"] = [0, 1] * 100
    y, predictions = 10 * X["group"] + X["a"] + X["b"], 10 * X["group"] + X["a"]
    parts = Explainer(lambda t: 10 * t["group"] + t["a"], X, y).split("group")

    expected = [1 - r2_score(y[part::2], predictions[part::2]) for part in (0, 1)]
    assert_allclose(compare(parts, loss="r2", rows=2).to_frame()["loss"], expected)


def test_the_loss_difference_has_the_error_of_a_paired_t_test():
    X = np.random.default_rng(0).normal(size=(100, 2))
    y = X.sum(axis=1)
    models = {"a": lambda t: t[:, 0], "b": lambda t: 0.9 * t[:, 0]}
    found = compare({name: Explainer(each, X, y) for name, each in models.items()}, rows=2)

    test = stats.ttest_rel(*((each(X) - y) ** 2 for each in models.values()))
    first = found.to_frame().iloc[0]
    assert first["loss_difference"] == pytest.approx(first["loss_a"] - first["loss_b"])
    assert first["loss_difference"] / first["loss_difference_std_error"] == pytest.approx(test[0])
    assert "The difference could be chance" in repr(found)
    with pytest.raises(ValueError, match="parts of one split"):
        found.gaps()


@pytest.mark.parametrize(
    ("loss", "repeats"), [("log_loss", 1), ("rmse", 5), ("r2", 1), ("mine", 5)]
)
def test_limits_of_the_loss_difference_cover(loss, repeats):
    random = np.random.default_rng(0)

    def draw(n):
        x = random.normal(size=(n, 2)).repeat(repeats, axis=0)
        y = (x.sum(axis=1) + random.logistic(size=n).repeat(repeats) > 0).astype(int)
        return x, y, [stats.logistic.cdf(x @ each)[:, None] for each in ([1, 0.3], [0.6, 0.6])]

    x, y, large = draw(40_000)
    context = Explainer(lambda t: stats.logistic.cdf(t[:, 0]), x, y)._context
    chosen = resolve_loss(context, "mae" if loss == "mine" else loss)
    if loss == "mine":  # as a loss without a value per row, such as the AUC, but quicker
        chosen = replace(chosen, per_row=None, whole=chosen.total, is_size_free=True)
    truth, hits = chosen.total(y, large[0]) - chosen.total(y, large[1]), []
    for _ in range(200):
        x, y, (a, b) = draw(100)
        table = Table(None, x, y=y, clusters=np.arange(100).repeat(5) if repeats > 1 else None)
        error = difference_error(table, Scored(a, chosen), Scored(b, chosen))
        hits.append(abs(chosen.total(y, a) - chosen.total(y, b) - truth) <= 1.96 * error)

    assert 0.91 <= np.mean(hits) <= 0.985


def test_all_models_are_measured_by_one_loss_and_for_one_class():
    X = np.random.default_rng(0).normal(size=(100, 2))
    y = (X[:, 0] + np.sin(99 * X[:, 1]) > 0).astype(int)
    model = LogisticRegression().fit(X, y)
    function = Explainer(lambda t: model.predict_proba(t)[:, 1], X, y)

    found = compare({"function": function, "model": Explainer(model, X, y, threshold=0.3)}, rows=2)

    assert found.to_frame()["loss_difference"][0] == pytest.approx(0, abs=1e-12)
    with pytest.raises(ValueError, match="same pos_label"):
        compare({"function": function, "model": Explainer(model, X, y, pos_label=0)})


def test_a_model_whose_cut_off_is_unknown_has_losses_but_no_decisions():
    class Cautious(LogisticRegression):
        def predict(self, X):
            return (self.predict_proba(X)[:, 1] > 0.2).astype(int)

    X = np.random.default_rng(0).normal(size=(200, 2))
    y = (X[:, 0] + np.sin(99 * X[:, 1]) > 0).astype(int)
    ex = Explainer(Cautious().fit(X, y), X, y)

    measures = compare(ex.split("x1"), features=[]).gaps()["measure"]
    assert set(measures) == {"mean_prediction", "observed_mean", "loss"}
    assert ex.errors().misclassified is None
