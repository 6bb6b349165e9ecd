"""The standard errors of ALE."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from paribus import Explainer
from tests.methods.effects.ale.tables import TERMS, mixed_table, tangled

ORDER = {2: [0, 1, 2, 3]}


def draw(random, n):
    """Two correlated uniform features, a level that follows the first, and an independent one."""
    x = random.uniform(size=n)
    near = np.where(random.random(n) < 0.5, x, random.uniform(size=n))
    level = np.floor(4 * np.where(random.random(n) < 0.3, x, random.uniform(size=n)))
    return np.c_[x, near, level, random.normal(size=n)]


def model(rows):
    x, near, level, noise = rows.T
    return x**2 * (1 + near + noise) + (level - 1) ** 2 * (noise + x * near) + x * near * noise


@pytest.fixture(scope="module")
def population_and_samples():
    random, sizes = np.random.default_rng(0), [100_000] + [800] * 80
    return [Explainer(model, draw(random, n), categorical=[2], n_jobs=1) for n in sizes]


@pytest.mark.parametrize("total", [False, True])
def test_95_percent_bands_cover_the_population_values(total, population_and_samples):
    terms, options = [0, 2, (0, 1), (2, 0)], {"bins": np.linspace(0, 1, 5), "order": ORDER}

    expected, *samples = (
        each.ale(terms, total=total, **options) for each in population_and_samples
    )

    for term in terms:
        misses = [abs(s[term].values - expected[term].values) / s[term].std_error for s in samples]
        assert 0.92 <= np.mean(np.array(misses) < 1.96) <= 0.98


def test_bands_on_quantile_bins_cover_a_closed_form():
    random, covered = np.random.default_rng(0), []
    for _ in range(200):
        X = np.c_[random.uniform(size=600), random.normal(1, 1, 600)]
        effect = Explainer(lambda t: t[:, 0] ** 2 * t[:, 1], X).ale(0)
        expected = effect.grid[0] ** 2 - 1 / 3
        covered.append(abs(effect.values[:, 0] - expected) < 1.96 * effect.std_error[:, 0])

    assert 0.92 <= np.mean(covered) <= 0.98


@pytest.mark.parametrize("total", [False, True])
def test_errors_equal_those_from_nudging_the_weight_of_each_row(total, monkeypatch):
    monkeypatch.setattr(
        "paribus.methods.effects.ale.errors._unseen_errors", lambda pool: 0 * pool.steps.centre
    )
    X, weights = mixed_table(24, missing=True), np.random.default_rng(0).uniform(1, 3, 24)
    order = {"colour": ["red", "green", "blue", "grey"], "size": ["S", "M", "L"]}
    options = {"bins": [-4, -0.5, 0.5, 4], "order": order, "total": total}
    terms = ["colour", ("a", "b"), ("colour", "a"), ("colour", "size")]

    plain, *nudged = (
        Explainer(tangled, X, sample_weight=weights * (1 + 1e-6 * nudge)).ale(terms, **options)
        for nudge in np.eye(25, 24, -1)
    )

    for term in terms:
        influence = [(each[term].values - plain[term].values) / 1e-6 for each in nudged]
        assert_allclose(plain[term].std_error, np.linalg.norm(influence, axis=0), rtol=1e-4)


def test_mixtures_estimate_the_exact_errors_of_large_grids(monkeypatch):
    explainer = Explainer(tangled, mixed_table(1000))
    exact = explainer.ale(("a", "b"))
    monkeypatch.setattr("paribus.methods.effects.ale.errors._EXACT_WORK", 200_000)

    estimated = explainer.ale(("a", "b"))

    assert (estimated.std_error != exact.std_error).any()
    assert_allclose(estimated.std_error, exact.std_error, rtol=0.15)


def test_lone_row_counts_as_uncertain_as_one_row_of_its_neighbour():
    X = np.c_[[0.5] * 4 + [1.5], [1, 2, 3, 4, 0]]
    effect = Explainer(lambda t: t[:, 0] * t[:, 1], X).ale(0, bins=[0, 1, 2])

    assert np.isnan(effect.local_std_error[1, 0])
    assert effect.std_error[-1, 0] > 0.9 * np.std([1, 2, 3, 4], ddof=1)


@pytest.mark.parametrize(("factor", "offset"), [(1e12, 0), (1e-12, 0), (1e4, 1e12)])
def test_values_and_errors_scale_with_the_target(factor, offset):
    X = mixed_table()
    plain = Explainer(tangled, X).ale(TERMS, bins=4)
    scaled = Explainer(lambda t: offset + factor * tangled(t), X).ale(TERMS, bins=4)

    for term in TERMS:
        assert_allclose(scaled[term].values / factor, plain[term].values, atol=1e-6)
        assert_allclose(scaled[term].std_error / factor, plain[term].std_error, atol=1e-6)
