"""Round trips by sets of leaves, held against the trees themselves."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from paribus import Explainer
from paribus.data.table.schema import Schema
from paribus.engines.tree.orders import TreeWalker, leaf_sets, leaves
from paribus.models.tree_model import TreeModel
from paribus.models.trees.forest import flatten
from tests.engines.tree.shapley.forests import Copies, alone, expected, random_rows, random_tree
from tests.methods.shap.definition import mixed_table


def walker_of(trees, base, owner, groups):
    model = TreeModel(flatten(trees, base), Copies(owner), None)
    return TreeWalker(leaf_sets(model.forest), model, Schema.of(np.zeros((1, 6))), groups)


@pytest.mark.parametrize(("run_nodes", "deepest"), [(100, 5), (100, 9), (2**13, 9)])
@pytest.mark.parametrize(("width", "n_outputs"), [(1, 1), (1, 3), (2, 2)])
@pytest.mark.parametrize("groups", [alone(6), [(4, 0), (), (1, 2, 5), (3,)]])
def test_every_step_predicts_its_mixed_row(
    monkeypatch, groups, width, n_outputs, run_nodes, deepest
):
    monkeypatch.setattr(leaves, "_RUN_NODES", run_nodes)
    random = np.random.default_rng(width + n_outputs)
    owner, base, g = random.integers(6, size=9), random.normal(size=n_outputs), len(groups)
    trees = [
        random_tree(random, 9, depth, width=width, output=depth % (n_outputs - width + 1), stop=0)
        for depth in (0, 1, 3, 6, 7, 4, 5, 2)
        if depth <= deepest
    ]
    trees += [random_tree(random, 9, deepest, width=width, stop=0.1)]
    rows, donors = (random_rows(random, 12, 6) + 0.5 * (random.random((12, 6)) < 0.2) for _ in "ab")
    pairs, orders = random.integers(12, size=(40, 2)), random.random((40, g)).argsort(axis=1)
    found = walker_of(trees, base, owner, groups)(rows, donors, pairs, orders)

    player = np.array([next(i for i, each in enumerate(groups) if j in each) for j in range(6)])
    turns, steps = orders.argsort(axis=1)[:, None, player], np.arange(2 * g + 1)[:, None]
    is_own = (turns < steps) & (turns + g >= steps)
    mixed = np.where(is_own, rows[pairs[:, :1]], donors[pairs[:, 1:]]).reshape(-1, 6)
    assert_allclose(found, expected(trees, base, mixed[:, owner]).reshape(found.shape), atol=1e-12)


def test_a_forest_without_splits_is_constant():
    random = np.random.default_rng(0)
    trees, rows = [random_tree(random, 6, 0)], random_rows(random, 2, 6)
    walk = walker_of(trees, [2, 5], np.arange(6), alone(6))
    found = walk(rows, rows, np.array([[0, 1]]), np.arange(6)[None])
    assert_array_equal(found, np.tile([2 + trees[0].value[0, 0], 5], (1, 13, 1)))


def test_very_large_trees_or_sets_are_left_to_the_other_kernels(monkeypatch):
    random = np.random.default_rng(0)
    assert leaf_sets(flatten([random_tree(random, 6, 11, stop=0)], [0])) is None
    monkeypatch.setattr(leaves, "MAX_BYTES", 5)
    assert leaf_sets(flatten([random_tree(random, 6, 5, stop=0)], [0])) is None


@pytest.mark.parametrize("n_classes", [2, 3])
def test_walks_through_catboosts_combinations_are_its_own_predictions(n_classes):
    catboost, X = pytest.importorskip("catboost"), mixed_table(200)
    X["job"] = np.random.default_rng(1).choice(list("abcd"), 200)
    y = ((X.city == "Lima") ^ (X.job < "c")) * (1 + (X.age > 50)) % n_classes
    quiet = {"thread_count": 1, "verbose": 0, "allow_writing_files": False}
    model = catboost.CatBoostClassifier(
        20, depth=4, cat_features=["city", "job"], max_ctr_complexity=3, **quiet
    )
    context = Explainer(model.fit(X, y), X)._context
    engine, rows, groups = context.engine, context.data.rows(), [(5,), (0, 3), (2,), (1,), (4,)]
    random = np.random.default_rng(0)
    pairs, orders = random.integers(200, size=(30, 2)), random.random((30, 5)).argsort(axis=1)
    found = engine.walker(groups, "raw")(rows, rows, pairs, orders)

    assert engine.shapley("raw") is None
    turns = orders.argsort(axis=1)[:, [1, 3, 2, 1, 4, 0]]
    for step in range(11):
        is_own = (turns < step) & (step <= turns + 5)
        mixed = context.schema.write(np.where(is_own, rows[pairs[:, 0]], rows[pairs[:, 1]]))
        own = model.predict(mixed, prediction_type="RawFormulaVal")
        assert_allclose(found[:, step], own.reshape(30, -1), atol=1e-9)
