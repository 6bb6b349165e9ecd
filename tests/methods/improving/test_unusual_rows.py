import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression

from paribus import Explainer


def twins(n=600):
    random = np.random.default_rng(0)
    X = random.normal(size=(n, 6))
    X[:, 1] = X[:, 0] + 0.2 * X[:, 1]
    return X, random


def linear(X, slopes, **options):
    return Explainer(LinearRegression().fit(X, X @ slopes), X, **options)


@pytest.mark.parametrize("unit", [1e-12, 1, 1e12])
def test_a_planted_odd_row_ranks_first_with_its_feature(unit):
    X, _ = twins()
    X[17, 3] = 8

    first = linear(X, unit * np.ones(6)).unusual_rows().to_frame().iloc[0]

    assert (first["row"], first["feature_1"], first["value_1"]) == (17, "x3", 8)


@pytest.mark.parametrize("engine", ["tree", "generic"])
def test_an_odd_combination_of_ordinary_values_ranks_first(engine):
    X, _ = twins()
    model = HistGradientBoostingRegressor(max_iter=40, max_depth=3).fit(X, X[:, :4].sum(axis=1))
    X[40] = 1.3, -1.3, 0, 0, 0, 0

    result = Explainer(model, X, engine=engine).unusual_rows(max_evals=200)

    first = result.to_frame().iloc[0]
    assert (first["row"], {first["feature_1"], first["feature_2"]}) == (40, {"x0", "x1"})
    np.testing.assert_allclose(result.shares.sum(axis=1), 1)


def test_contributions_that_are_nearly_always_zero_do_not_take_over():
    X, random = twins()
    X[:, 4] = np.arange(len(X)) == 3
    X[:, 5] = random.random(len(X)) < 0.03
    X[17, 2] = 6

    result = linear(X, [1, 1, 1, 1, 0.05, 3]).unusual_rows()

    assert result.rows[0] == 17
    assert 3 not in result.rows[:20]


def test_rows_without_weight_are_nobodys_neighbours():
    X, _ = twins()
    X[:30] = 0, 0, 7, 0, 0, 0
    weights = np.arange(len(X)) >= 29

    assert linear(X, np.ones(6), sample_weight=weights).unusual_rows().rows[0] == 29
    assert linear(X, np.ones(6)).unusual_rows().rows[0] >= 30


def test_a_sample_is_stated_and_keeps_positions_in_x():
    X, _ = twins()
    result = linear(X, np.ones(6)).unusual_rows(rows=100)

    assert "Only 100 of 600 rows" in repr(result)
    np.testing.assert_allclose(result.shap.predictions[:, 0], X[result.rows].sum(axis=1))
