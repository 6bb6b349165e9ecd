"""Friedman's H squared."""

import pickle
from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from paribus import Explainer
from tests.methods.effects.ale.tables import additive, mixed_table, tangled

SIGNS = np.array(list(product([-1.0, 1.0], repeat=4)))


def two_products(rows):
    """On SIGNS, terms of variance 1, 4 and 9 that do not correlate."""
    return rows[:, 0] + 2 * rows[:, 0] * rows[:, 1] + 3 * rows[:, 2] * rows[:, 3]


@pytest.mark.parametrize(("factor", "offset"), [(1, 0), (1e12, 0), (1e-12, 0), (1, 1e12)])
def test_h_is_the_share_of_variance_in_product_terms(factor, offset):
    found = Explainer(lambda t: offset + factor * two_products(t), SIGNS).interactions()

    assert_allclose(found.total, [13 / 14])
    assert list(found.overall) == ["x2", "x3", "x0", "x1"]
    assert_allclose(list(found.overall.values()), np.c_[[9, 9, 4, 4]] / 14)
    assert list(found.pairwise)[:2] == [("x2", "x3"), ("x0", "x1")]
    assert_allclose(list(found.pairwise.values()), np.c_[[1, 4 / 5, 0, 0, 0, 0]])
    assert_allclose(found.pairwise_size["x0", "x1"], 2 * factor)


@pytest.mark.parametrize(("factor", "offset"), [(1, 0), (1e-12, 0), (1, 1e12), (0, 0.1)])
def test_additive_model_has_exactly_zero(factor, offset):
    explainer = Explainer(lambda t: offset + factor * additive(t), mixed_table(80, missing=True))

    assert not explainer.interactions().to_frame()[["h2", "size"]].any(axis=None)


@pytest.mark.parametrize(
    ("features", "share"), [("x0", 4), (["x1", "x0"], 4), (("x3", "x0"), 13), ([2, 3], 9)]
)
def test_total_of_a_subset_counts_the_interactions_that_it_takes_part_in(features, share):
    found = Explainer(two_products, SIGNS).interactions(features)

    assert_allclose(found.total, share / 14)
    assert all(a < b for a, b in found.pairwise)
    assert len(found.pairwise) == len(found.overall) - 1


def test_h_equals_a_plain_loop_with_missing_values():
    X = mixed_table(25, missing=True)

    def dependence(names):
        rows = (X.assign(**X.loc[i, names]).astype(X.dtypes) for i in X.index)
        return np.array([tangled(each).mean() for each in rows])

    found = Explainer(tangled, X).interactions(["a", "colour"])

    a, colour, joint = dependence(["a"]), dependence(["colour"]), dependence(["a", "colour"])
    rest = dependence(list(X.columns.drop("a")))
    assert_allclose(found.pairwise["a", "colour"], np.var(joint - a - colour) / np.var(joint))
    assert_allclose(found.overall["a"], np.var(tangled(X) - a - rest) / np.var(tangled(X)))


def test_integer_weights_equal_repeated_rows():
    X, weights = mixed_table(40), np.arange(40) % 4
    weighted = Explainer(tangled, X, sample_weight=weights).interactions()
    repeated = Explainer(tangled, X.loc[X.index.repeat(weights)]).interactions()

    pd.testing.assert_frame_equal(weighted.to_frame(), repeated.to_frame())


def test_pairs_of_many_features_are_taken_among_the_strongest():
    X = np.random.default_rng(0).normal(size=(30, 25))
    found = Explainer(lambda t: t.sum(axis=1) + t[:, 17] * t[:, 23], X).interactions()

    assert (len(found.overall), len(found.pairwise)) == (25, 45)
    assert next(iter(found.pairwise)) == ("x17", "x23")


def test_rows_are_a_sample_of_1000_by_default_or_those_asked_for():
    X = np.random.default_rng(0).choice([-1.0, 1.0], (1500, 4))
    explainer = Explainer(two_products, X)

    assert explainer.interactions().n_rows == 1000
    assert explainer.interactions(rows=50).n_rows == 50
    alone = Explainer(two_products, X[5:40]).interactions()
    assert_allclose(explainer.interactions(rows=range(5, 40)).total, alone.total)
    assert explainer.interactions(rows=1).total == 0


def test_result_has_one_entry_per_output_and_survives_pickling():
    found = Explainer(lambda t: np.c_[two_products(t), t[:, 0]], SIGNS).interactions()
    copy = pickle.loads(pickle.dumps(found))

    assert_allclose(copy.overall["x0"], [4 / 14, 0])
    assert len(copy.to_frame()) == 2 * (1 + 4 + 6)
    assert "pairwise" in repr(copy)


def test_a_long_wait_is_announced_with_the_way_to_shorten_it(monkeypatch):
    monkeypatch.setattr("paribus.context.waiting.LONG_SECONDS", 1e-9)
    with pytest.warns(UserWarning, match=r"interactions of 5 features may take .* rows=20\."):
        Explainer(additive, mixed_table(100)).interactions()
