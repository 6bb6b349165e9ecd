"""Both engines equal a plain loop, on random forests."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paribus.engines.contract import Sweep
from paribus.engines.generic import engine as generic
from paribus.engines.tree import crossovers, pieces
from paribus.engines.tree.statistics.oblivious import is_oblivious
from paribus.models.links import SOFTMAX
from paribus.models.trees import forest
from paribus.models.trees.forest import Tree
from tests.engines.random_forests import (
    N_FEATURES,
    WithNegatedFirst,
    engines_for,
    next_node,
    random_engines,
    random_tree,
    random_values,
)

seeds = st.integers(0, 2**32)
links = st.sampled_from([None, SOFTMAX])
scales = st.sampled_from(["response", "raw"])
GROUPS = [(0,), (3, 1), (2,)]


@pytest.fixture(autouse=True, scope="module")
def _small_batches():
    """So that small cases cross the boundaries of predict calls and of batches of trees."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(generic, "CALL_ROWS", 150)
        patch.setattr(crossovers, "_SMALL_JOB_STEPS", 0)
        patch.setattr(pieces, "_RUN_NODES", 16)
        patch.setattr(forest, "_NODES_AT_ONCE", 24)
        yield


@pytest.fixture(params=["bitsets", "lists", "small job"])
def tree_size(request, monkeypatch):
    """The same forests through the kernels for small trees, and through those for large ones."""
    if request.param == "small job":
        monkeypatch.setattr(crossovers, "_SMALL_JOB_STEPS", 2**19)
    elif request.param == "lists":
        monkeypatch.setattr(crossovers, "SMALL_TREE_NODES", 0)
        monkeypatch.setattr(crossovers, "_FEATURES_PER_WALK", 0)
    else:
        monkeypatch.setattr(crossovers, "_ROWS_PER_NODE", 0.01)


def close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-11, atol=1e-11)


def replaced(rows, features, values):
    changed = rows.copy()
    changed[:, features] = values
    return changed


@pytest.mark.usefixtures("tree_size")
@given(seeds, links, scales, st.sampled_from([(1, 64), (3, 130), (64, 3), (70, 5)]), st.booleans())
def test_curves_and_their_sums(seed, link, scale, sizes, weighted):
    rng = np.random.default_rng(seed)
    *_, engines = random_engines(rng, link)
    rows = random_values(rng, (sizes[0], N_FEATURES))
    weights = rng.integers(0, 3, len(rows)) / 2 if weighted else np.ones(len(rows))
    sweeps = [Sweep(group, random_values(rng, (sizes[1], len(group)))) for group in GROUPS]
    predict = engines[0].predictor.predict
    expected = [
        np.stack([predict(replaced(rows, s.features, point), scale) for point in s.points], axis=1)
        for s in sweeps
    ]
    for engine in engines:
        close(list(engine.curves(rows, sweeps, scale)), expected)
        close(
            engine.sums(scale).of(rows, weights, sweeps),
            np.einsum("n,sngk->sgk", weights, expected),
        )


@pytest.mark.usefixtures("tree_size")
@given(seeds, links, scales, st.sampled_from([1, 40, 200]))
def test_predictions_and_swaps(seed, link, scale, n_rows):
    rng = np.random.default_rng(seed)
    *_, engines = random_engines(rng, link)
    rows, *donors = random_values(rng, (3, n_rows, N_FEATURES))
    predict = engines[0].predictor.predict
    expected = [[predict(replaced(rows, g, d[:, g]), scale) for d in donors] for g in GROUPS]
    for engine in engines:
        close(engine.predict(rows, scale), predict(rows, scale))
        close(list(engine.swapped(rows, donors, GROUPS, scale)), expected)


@pytest.mark.usefixtures("tree_size")
@given(seeds)
def test_a_swap_that_changes_nothing_gives_the_bits_of_the_prediction(seed):
    rng = np.random.default_rng(seed)
    trees = [random_tree(rng, depth=4, width=1, output=0) for _ in range(12)]
    engine, _ = engines_for(trees, rng.normal(size=1))
    rows = random_values(rng, (40, N_FEATURES))
    for (found,) in engine.swapped(rows, [rows], GROUPS, "raw"):
        np.testing.assert_array_equal(found, engine.predict(rows, "raw"))
        np.testing.assert_array_equal(found[:1], engine.predict(rows[:1], "raw"))


@given(seeds, links, scales)
def test_coalitions(seed, link, scale):
    rng = np.random.default_rng(seed)
    *_, engines = random_engines(rng, link)
    rows, donors = random_values(rng, (2, 5, N_FEATURES))
    pairs, present = rng.integers(0, 5, (200, 2)), rng.random((200, len(GROUPS))) < 0.5
    mixed = donors[pairs[:, 1]]
    for i, g in np.argwhere(present):
        mixed[i, GROUPS[g]] = rows[pairs[i, 0], GROUPS[g]]
    for engine in engines:
        found = engine.coalitions(rows, donors, pairs, present, GROUPS, scale)
        close(found, engine.predictor.predict(mixed, scale))


def by_covers(tree, node, encoded, free):
    if tree.left[node] < 0:
        return tree.value[node]
    if free[tree.column[node]]:
        return by_covers(tree, next_node(tree, node, encoded[tree.column[node]]), encoded, free)
    children = [tree.left[node], tree.right[node]]
    covers = tree.cover[children]
    below = [by_covers(tree, child, encoded, free) for child in children]
    return np.average(below, axis=0, weights=covers if covers.any() else None)


@given(seeds, st.sampled_from(GROUPS))
def test_training_curves_follow_free_splits_and_average_the_others(seed, features):
    rng = np.random.default_rng(seed)
    trees, base, (engine, _) = random_engines(rng)
    points = random_values(rng, (9, len(features)))
    rows = replaced(np.zeros((9, N_FEATURES)), features, points)
    free = np.isin(WithNegatedFirst.owner, features)
    expected = np.tile(base, (9, 1))
    for encoded, score in zip(WithNegatedFirst()(None, rows), expected, strict=True):
        for tree in trees:
            score[tree.output : tree.output + tree.value.shape[1]] += by_covers(
                tree, 0, encoded, free
            )
    close(engine.covers("raw").curves(rows[0], [Sweep(features, points)])[0], expected)


@pytest.mark.usefixtures("tree_size")
@pytest.mark.parametrize("n_rows", [2100, 8300])
def test_more_rows_than_one_bitset_holds(n_rows):
    rng = np.random.default_rng(3)
    *_, (tree, plain) = random_engines(rng)
    rows, donor = random_values(rng, (2, n_rows, N_FEATURES))
    sweeps, weights = [Sweep((0,), random_values(rng, (3, 1)))], rng.random(n_rows)
    close(*(list(each.swapped(rows, [donor], GROUPS, "raw")) for each in (tree, plain)))
    close(tree.predict(rows, "raw"), plain.predict(rows, "raw"))
    for shares in (weights, np.ones(n_rows)):
        close(*(each.sums("raw").of(rows, shares, sweeps) for each in (tree, plain)))


@given(seeds)
def test_a_column_with_many_thresholds(seed):
    """Past 64 thresholds, rows are placed by a search."""
    rng = np.random.default_rng(seed)
    cuts = np.append(rng.normal(size=rng.integers(100, 200)), [-np.inf, np.inf][: rng.integers(3)])
    stumps = [
        Tree(
            *np.array([[1, -1, -1], [2, -1, -1], [1, 0, 0]]),
            threshold=np.full(3, cut),
            missing_left=rng.random(3) < 0.5,
            value=rng.normal(size=(3, 1)),
            cover=np.ones(3),
        )
        for cut in rng.choice(cuts, 300)
    ]
    engine, _ = engines_for(stumps, np.zeros(1))
    rows, donor = rng.choice([*cuts, *cuts + 1e-9, np.nan, np.inf, -np.inf], (2, 70, N_FEATURES))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pieces, "_RUN_NODES", 10_000)
        found = list(engine.swapped(rows, [donor], [(0,), (1,)], "raw"))
    close(found, [[engine.predictor.predict(each, "raw")] for each in (rows, donor)])


@given(seeds, st.integers(0, N_FEATURES - 1))
def test_no_curve_jumps_more_often_than_the_splits_say(seed, feature):
    rng = np.random.default_rng(seed)
    *_, (engine, _) = random_engines(rng)
    rows, fine = random_values(rng, (30, N_FEATURES)), np.arange(-3, 4.1, 0.125)[:, None]
    (curves,) = engine.curves(rows, [Sweep((feature,), fine)], "raw")
    seen = (np.abs(np.diff(curves, axis=1)) > 1e-9).any(axis=(0, 2)).reshape(-1, 4).sum(axis=1)
    counts = engine.splits().may_jump(rows[0], Sweep((feature,), fine[::4]))
    assert (np.minimum(seen, 2) <= counts).all()


@given(seeds, st.booleans())
def test_symmetric_trees_are_told_from_those_that_differ_in_one_split(seed, differs):
    rng, trees = np.random.default_rng(seed), []
    for depth in [3, *rng.integers(0, 4, 3)]:
        nodes = np.arange(2 ** (depth + 1) - 1)
        left, level = np.where(nodes < 2**depth - 1, 2 * nodes + 1, -1), np.frexp(nodes + 1)[1] - 1
        asked = [rng.integers(0, 2, 4)[level].astype(kind) for kind in (int, float, bool)]
        if differs and not trees:
            field, node = asked[rng.integers(3)], rng.integers(1, 7)
            field[node] = not field[node]
        trees.append(Tree(left, left + 1, *asked, rng.normal(size=(len(nodes), 2)), nodes * 1.0))
    engine, plain = engines_for(trees, rng.normal(size=2))
    rows = random_values(rng, (600, N_FEATURES))

    assert is_oblivious(engine.trees.forest) != differs
    close(found := engine.predict(rows, "raw"), plain.predict(rows, "raw"))
    np.testing.assert_array_equal(found[:9], engine.predict(rows[:9], "raw"))
