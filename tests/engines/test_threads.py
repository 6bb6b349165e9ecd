"""Idle threads take pieces of a block, within their number, and change no result."""

import pickle
import threading
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor

from paribus import Explainer
from paribus.context.reading import read_table
from paribus.data import dataset
from paribus.data.dataset import BLOCK_CELLS
from paribus.data.table.schema import Schema
from paribus.engines.threads import in_order, parallel_map, submit, thread_pool
from paribus.engines.tree import pieces
from paribus.engines.tree.shapley import background, game, planning
from paribus.models.trees import forest


def meeting(n_threads):
    """Work that ends only once this many threads are doing it together."""
    barrier = threading.Barrier(n_threads, timeout=60)

    def work(item):
        barrier.wait()
        return item, threading.current_thread()

    return work


def test_pieces_run_at_once_and_come_back_in_order():
    with thread_pool(3):
        items, threads = zip(*parallel_map(meeting(3), range(3)), strict=True)
    assert items == (0, 1, 2)
    assert len(set(threads)) == 3
    assert threading.current_thread() in threads


def test_a_thread_without_a_block_takes_pieces_from_the_one_that_has():
    (found,) = in_order(lambda block: list(parallel_map(meeting(2), block)), ["ab"], 2)
    assert [item for item, _ in found] == ["a", "b"]
    assert len({thread for _, thread in found}) == 2


def test_nested_pieces_run_once_each_on_no_more_threads_than_allowed():
    done = []

    def piece(number):
        done.append((number, threading.current_thread()))
        return number

    def part(start):
        return list(parallel_map(piece, range(start, start + 10)))

    def block(start):
        return list(parallel_map(part, range(start, start + 100, 10)))

    found = list(in_order(block, range(0, 700, 100), 3))
    assert np.ravel(found).tolist() == sorted(number for number, _ in done) == list(range(700))
    assert len({thread for _, thread in done}) <= 3


@pytest.mark.parametrize("faulty", [0, 1, 7])
def test_an_error_in_a_piece_reaches_the_caller(faulty):
    with pytest.raises(ZeroDivisionError), thread_pool(2):
        list(parallel_map(lambda number: 1 / (number - faulty), range(8)))


def test_idle_threads_do_not_run_far_ahead_with_large_results():
    begun = []
    with thread_pool(16):
        assert next(parallel_map(begun.append, range(100), cells=BLOCK_CELLS)) is None
    assert len(begun) <= 4


def test_a_pool_ends_with_its_job():
    with thread_pool(2):
        pass
    threads = set(parallel_map(lambda _: threading.current_thread(), range(9)))
    assert threads == {threading.current_thread()}


def test_a_model_that_sets_warning_filters_on_two_threads_leaves_none_behind():
    first_is_in, second_is_in, first_is_out = (threading.Event() for _ in range(3))

    def first():
        with warnings.catch_warnings(action="ignore", category=BytesWarning):
            first_is_in.set()
            assert second_is_in.wait(60)
        first_is_out.set()

    def second():
        assert first_is_in.wait(60)
        with warnings.catch_warnings():
            second_is_in.set()
            assert first_is_out.wait(60)

    before = list(warnings.filters)
    list(in_order(lambda call: call(), [first, second], 2))
    assert warnings.filters == before


def test_a_pool_within_a_pool_adds_no_thread():
    with thread_pool(2):
        first = {thread for _, thread in parallel_map(meeting(2), range(2))}
        with thread_pool(5):
            assert {thread for _, thread in parallel_map(meeting(2), range(2))} == first


def test_a_submitted_call_runs_beside_its_caller():
    meet = meeting(2)
    with thread_pool(2):
        result = submit(lambda: meet("submitted"))
        meet("caller")
        item, thread = result()
    assert item == "submitted"
    assert thread is not threading.current_thread()


def test_the_caller_makes_a_submitted_call_that_finds_no_idle_thread():
    assert submit(threading.current_thread)() is threading.current_thread()
    meet = meeting(2)
    with thread_pool(2):
        submit(lambda: meet("keeps the other thread busy"))
        assert submit(threading.current_thread)() is threading.current_thread()
        meet("frees it")


@pytest.mark.parametrize("sizes", [[], [5], [1, 1, 90, 1], [90, 1], [0, 0], [3] * 20])
def test_runs_hold_every_item_once(sizes):
    runs = [list(range(len(sizes)))[run] for run in pieces.runs(np.array(sizes, int), 10)]
    assert all(runs)
    assert [item for run in runs for item in run] == list(range(len(sizes)))


def answers(explainer, X):
    results = [
        explainer.pdp(grid=5),
        explainer.ice(grid=5, rows=40),
        explainer.ale(bins=4),
    ]
    arrays = [effect.values for effects in results for effect in effects.values()]
    return [
        *arrays,
        explainer.importance(n_repeats=2).values,
        explainer.shap(X[:9], background=X[9:15]).values,
        explainer.shap_interactions(X[:9], background=X[9:15]).values,
        explainer.interactions(rows=30).total,
    ]


@pytest.mark.parametrize("depth", [4, None])
def test_a_forest_in_many_pieces_gives_the_same_bits_on_any_threads(monkeypatch, depth):
    for module, name in [
        (forest, "_NODES_AT_ONCE"),
        (pieces, "_RUN_NODES"),
        (game, "_PIECE_NODES"),
        (background, "_PIECE_COUNTS"),
        (planning, "BATCH_ENTRIES"),
    ]:
        monkeypatch.setattr(module, name, 20)
    X = np.random.default_rng(0).normal(size=(1500, 4))
    y = X[:, 0] * X[:, 1] + np.sin(X[:, 2]) + X[:, 3]
    model = RandomForestRegressor(12, max_depth=depth, random_state=0).fit(X, y)
    explainers = [Explainer(model, X, y, engine="tree", n_jobs=n) for n in (1, 3)]
    references = answers(Explainer(model, X, y, engine="generic"), X)
    for one, three, expected in zip(
        *(answers(each, X) for each in explainers), references, strict=True
    ):
        np.testing.assert_array_equal(one, three)
        np.testing.assert_allclose(one, expected, atol=1e-9)
    one, three = (each.shap(X[:9], background="training").values for each in explainers)
    np.testing.assert_array_equal(one, three)


@pytest.fixture(scope="module")
def long_table():
    """Long enough for threads to sort its columns, and for several walks of the trees."""
    rng, n = np.random.default_rng(0), 20_000
    X = pd.DataFrame(
        {
            "distinct": rng.normal(size=n),
            "few": rng.integers(4, size=n) / 2,
            "incomplete": np.where(rng.random(n) < 0.1, np.nan, rng.random(n).round(3)),
            "level": pd.Categorical(rng.choice(list("abc"), n)),
        }
    )
    y = X["distinct"] * X["few"] + X["incomplete"].fillna(2) * (X["level"] == "b")
    return HistGradientBoostingRegressor(max_iter=5, random_state=0).fit(X, y), X


def curves(explainer):
    pairs = [("distinct", "few"), ("few", "level")]
    results = explainer.pdp(grid=4), explainer.ale(bins=4), explainer.pdp(pairs, grid=3)
    effects = [effect for result in results for effect in result.values()]
    return [array for effect in effects for array in (effect.values, effect.counts)]


@pytest.mark.parametrize("is_weighted", [False, True])
def test_a_long_table_gives_the_same_bits_on_any_threads(long_table, is_weighted):
    model, X = long_table
    weights = np.arange(len(X)) % 3 if is_weighted else None
    one, three, references = (
        curves(Explainer(model, X, sample_weight=weights, engine=engine, n_jobs=n_jobs))
        for engine, n_jobs in [("tree", 1), ("tree", 3), ("generic", 1)]
    )
    for alone, together, expected in zip(one, three, references, strict=True):
        np.testing.assert_array_equal(alone, together)
        np.testing.assert_allclose(alone, expected, atol=1e-9)


def test_no_thread_outlives_the_building_of_an_explainer(long_table):
    before = set(threading.enumerate())
    Explainer(*long_table, n_jobs=3)
    assert set(threading.enumerate()) <= before


def test_sorted_columns_are_kept_up_to_a_limit_and_are_not_pickled(monkeypatch, long_table):
    X = long_table[1]
    monkeypatch.setattr(dataset, "_KEPT_CELLS", 2 * len(X))
    table = read_table(X, None, None, Schema.of(X))
    size, first = len(pickle.dumps(table)), [table.distribution(j) for j in range(4)]
    assert [table.distribution(j) is first[j] for j in range(4)] == [True, True, False, False]
    assert len(pickle.dumps(table)) == size
