"""Every way to the values, held against the definition."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import reduce
from operator import add
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from paribus.data.dataset import Table
from paribus.engines.tree.shapley import planning
from tests.engines.tree.shapley.forests import (
    alone,
    by_definition,
    chain,
    expected,
    random_rows,
    random_tree,
    shapley_of,
    solve,
    worths,
)

MANY = 10**9
WAYS = {
    "tables": {"_LOOK_UP": 0, "_INDEX": 0},
    "tables in batches": {"_LOOK_UP": 0, "_INDEX": 0, "BATCH_ENTRIES": 20},
    "some tables remade": {"KEPT_ENTRIES": 100, "BATCH_ENTRIES": 50},
    "some trees uncounted": {
        "SUMMARY_COUNTS": 20,
        "SOLVER_COUNTS": 50,
        "KEPT_ENTRIES": 50,
        "_FORK": 1e6,
    },
    "walks": {"PATCH_ENTRIES": 0, "_JOINT_MOVE": 1e9},
    "joint walks": {"PATCH_ENTRIES": 0, "_JOINT_MOVE": 0, "_JOINT_NODE": 0},
}
seeds = st.integers(0, 2**32)
seeded = settings(max_examples=15, deadline=None, derandomize=True, database=None)


def random_case(random):
    """Trees, base, the features behind their columns, and groups of six features."""
    owner = random.integers(6, size=random.integers(1, 12))
    width, n_outputs = [(1, 1), (1, 3), (2, 2)][random.integers(3)]
    trees = [
        random_tree(
            random,
            len(owner),
            random.integers(7),
            width=width,
            output=random.integers(n_outputs - width + 1),
            symmetric=random.random() < 0.2,
        )
        for _ in range(random.integers(1, 5))
    ]
    label = random.permutation(6) if random.random() < 0.6 else random.integers(4, size=6)
    groups = [tuple(np.flatnonzero(label == each)) for each in np.unique(label)]
    return trees, random.normal(size=n_outputs), owner, groups


def solver_of(shapley, groups, background, pairs, way, weights=None):
    shapley = replace(shapley, trees=replace(shapley.trees))  # forgets the trees counted before
    with patch.multiple(planning, **WAYS[way]):
        summary = None
        if background is not None:
            weights = np.ones(len(background)) if weights is None else weights
            blocks = zip(np.array_split(background, 3), np.array_split(weights, 3), strict=True)
            summary = reduce(add, (shapley.summarise(groups, *block) for block in blocks))
        return shapley.solver(groups, summary, MANY, pairs)


@pytest.mark.parametrize("training", [True, False])
@seeded
@given(seeds)
def test_values_pairs_and_base_equal_the_definition(training, seed):
    random = np.random.default_rng(seed)
    trees, base, owner, groups = random_case(random)
    rows = random_rows(random, 11, 6)
    background = None if training else random_rows(random, 9, 6)
    weights = np.array([0, 0, 0, 1, 2.5, 0, 1e-3, 7, 1])
    worth = worths(trees, base, owner, groups, rows, background, weights)
    shapley = shapley_of(trees, base, 6, owner)
    for pairs in (False, True):
        defined = by_definition(worth, pairs)
        for way in WAYS:
            solver = solver_of(shapley, groups, background, pairs, way, weights)
            assert_allclose(solve(solver, rows), defined, atol=1e-12, err_msg=way)
            assert_allclose(solver.base, worth[frozenset()][0], atol=1e-12)
    if not training:
        small = shapley.small_solver(groups, Table(shapley.schema, background, weights), 11)
        assert_allclose(solve(small, rows), by_definition(worth, False), atol=1e-12)
        assert_allclose(small.base, worth[frozenset()][0], atol=1e-12)


@seeded
@given(seeds)
def test_samples_that_hold_each_background_row_give_the_definition(seed):
    random = np.random.default_rng(seed)
    trees, base, owner, groups = random_case(random)
    rows, background, shares = random_rows(random, 4, 6), random_rows(random, 2, 6), [0.25, 0.75]
    shapley = shapley_of(trees, base, 6, owner)
    sampler = shapley.sampler(groups, background, np.array(shares), 0)
    estimates = sampler(rows, shapley.schema, 20 * 128).sum(axis=2)
    defined = by_definition(worths(trees, base, owner, groups, rows, background, shares), False)
    assert_allclose(estimates, np.stack([defined] * 2, axis=1), atol=1e-12)


@pytest.mark.parametrize("depth", [40, 64, 65])
def test_joint_walks_and_samples_serve_paths_with_any_number_of_players(depth):
    random = np.random.default_rng(0)
    shapley, groups = shapley_of([chain(random, np.arange(depth))], [0], depth), alone(depth)
    rows, background = (1.0 * (random.random((n, depth)) < 0.03) for n in (1100, 70))
    apart, jointly = (
        solver_of(shapley, groups, background, False, way) for way in ("walks", "joint walks")
    )
    assert list(jointly.routes.is_joint) == [depth <= 64]
    assert_allclose(solve(jointly, rows), solve(apart, rows), atol=1e-12)
    sampler = shapley.sampler(groups, background[:1], np.ones(1), 0)
    estimates = sampler(rows[:9], shapley.schema, 4).sum(axis=2)
    exact = solve(solver_of(shapley, groups, background[:1], False, "walks"), rows[:9])
    assert_allclose(estimates[:, 0], exact, atol=1e-12)


@pytest.mark.parametrize("pairs", [False, True])
@pytest.mark.parametrize(("n_rows", "n_background"), [(2200, None), (2200, 5), (3, 26_000)])
def test_tables_and_walks_agree_on_many_rows_and_players(n_rows, n_background, pairs):
    random = np.random.default_rng(0)
    trees = [random_tree(random, 14, 9, stop=0.1, symmetric=each) for each in (False, True)]
    shapley, rows = shapley_of(trees, [0], 14), random_rows(random, n_rows, 14)
    background = n_background and random_rows(random, n_background, 14)
    tables, walks = (
        solver_of(shapley, alone(14), background, pairs, way) for way in ("tables", "walks")
    )
    assert not tables.routes.walked.any()
    assert not walks.kept
    assert_allclose(solve(tables, rows), solve(walks, rows), atol=1e-11)


@pytest.mark.parametrize("way", ["tables", "walks", "joint walks"])
@pytest.mark.parametrize("training", [True, False])
def test_a_tree_1500_levels_deep_equals_the_definition(training, way):
    random = np.random.default_rng(1)
    trees = [chain(random, np.sort(random.integers(3, size=1500)))]
    rows = np.array([[0, 0, 0], [0, 0, 1], [0, 1, 0], [1, 0, 1.0]])
    background = None if training else rows[[0, 1, 3]]
    defined = by_definition(worths(trees, [0], np.arange(3), alone(3), rows, background), True)
    solver = solver_of(shapley_of(trees, [0], 3), alone(3), background, True, way)
    assert_allclose(solve(solver, rows), defined, atol=1e-11)


@pytest.mark.parametrize("training", [True, False])
def test_150_players_that_are_all_needed_share_equally(training):
    tree = chain(np.random.default_rng(2), np.arange(150))
    tree = replace(tree, value=np.eye(len(tree.left))[:, -1:])
    background = None if training else np.ones((3, 150))
    solver = solver_of(shapley_of([tree], [0], 150), alone(150), background, False, "tables")
    share = (1 - (30 / 31) ** 150 * training) / 150
    assert_allclose(solve(solver, np.zeros((1, 150))), share, rtol=1e-11)


@pytest.mark.parametrize("way", ["tables", "walks", "joint walks"])
@pytest.mark.parametrize("training", [True, False])
def test_among_5000_players_the_unused_get_exactly_zero(training, way):
    random = np.random.default_rng(3)
    trees = [random_tree(random, 5000, 5, stop=0) for _ in range(60)]
    rows, background = (
        random_rows(random, 5, 5000),
        None if training else random_rows(random, 6, 5000),
    )
    solver = solver_of(shapley_of(trees, [1], 5000), alone(5000), background, False, way)
    values = solve(solver, rows)
    used = np.concatenate([tree.column[tree.left >= 0] for tree in trees])
    assert not np.delete(values, used, axis=1).any()
    assert_allclose(solver.base + values.sum(axis=1), expected(trees, [1], rows), atol=1e-11)


@pytest.mark.parametrize("way", ["tables", "walks", "joint walks"])
@pytest.mark.parametrize("training", [True, False])
def test_a_huge_constant_in_the_leaves_costs_no_accuracy(training, way):
    random = np.random.default_rng(4)
    tree = random_tree(random, 4, 6, stop=0)
    rows, background = random_rows(random, 9, 4), None if training else random_rows(random, 6, 4)
    plain, shifted = (
        shapley_of([replace(tree, value=np.round(9 * tree.value) + shift)], [0], 4)
        for shift in (0, 1e12)
    )
    defined = solve(solver_of(plain, alone(4), background, False, way), rows)
    assert_allclose(
        solve(solver_of(shifted, alone(4), background, False, way), rows), defined, atol=1e-11
    )


@pytest.mark.parametrize("pairs", [False, True])
@pytest.mark.parametrize("training", [True, False])
def test_a_forest_without_splits_gives_zeros(training, pairs):
    random = np.random.default_rng(5)
    trees, rows = [random_tree(random, 2, 0)], random_rows(random, 3, 2)
    solver = solver_of(
        shapley_of(trees, [2], 2), alone(2), None if training else rows, pairs, "tables"
    )
    assert_array_equal(solve(solver, rows), np.zeros((3, 2, 2, 1) if pairs else (3, 2, 1)))
    assert_allclose(solver.base, 2 + trees[0].value[0])


@pytest.mark.parametrize("way", WAYS)
def test_a_solver_gives_the_same_after_pickling_and_from_threads(way):
    random = np.random.default_rng(6)
    shapley = shapley_of([random_tree(random, 5, 5) for _ in range(8)], [0], 5)
    rows = random_rows(random, 300, 5)
    solver = solver_of(shapley, alone(5), rows[:20], False, way)
    with ThreadPoolExecutor(4) as pool:
        for values in pool.map(solve, [pickle.loads(pickle.dumps(solver))] * 8, [rows] * 8):
            assert_array_equal(values, solve(solver, rows))


def test_one_model_can_be_explained_under_several_groupings():
    random = np.random.default_rng(7)
    trees, rows = [random_tree(random, 3, 4, stop=0)], random_rows(random, 5, 3)
    shapley = shapley_of(trees, [0], 3)
    for groups in (alone(3), [(0, 2), (1,)], [(1,), (0, 2)], alone(3)):
        defined = by_definition(worths(trees, [0], np.arange(3), groups, rows), False)
        assert_allclose(solve(shapley.solver(groups, None, 5, False), rows), defined, atol=1e-12)


def test_shallow_trees_need_no_more_memory_or_time_per_row_for_a_larger_background():
    random = np.random.default_rng(8)
    shapley = shapley_of([random_tree(random, 8, 6) for _ in range(20)], [0], 8)
    few, many = (
        len(pickle.dumps(shapley.summarise(alone(8), random_rows(random, n, 8), np.ones(n))))
        for n in (1000, 20_000)
    )
    assert few == many
    small, large = (shapley.seconds(alone(8), n, n, False) for n in (10**4, 10**6))
    assert large <= 100 * small


def test_deep_trees_with_a_huge_background_are_estimated_as_hopeless():
    shapley = shapley_of([chain(np.random.default_rng(9), np.arange(100))], [0], 100)
    assert shapley.seconds(alone(100), 10, 10, False) < 1
    assert shapley.seconds(alone(100), 10**6, 10**5, False) > 3600
    assert shapley.seconds(alone(100), 1, 10**7, False) == np.inf


def test_a_symmetric_tree_is_one_table():
    random = np.random.default_rng(10)
    shapley = shapley_of([random_tree(random, 30, 6, symmetric=True)], [0], 30)
    (tables,) = shapley.solver(alone(30), None, 10_000, False).tables
    assert len(tables.entries) <= 2**6
