"""Threads, forks, interrupts and the progress bar."""

import multiprocessing
import os
import signal
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import sklearn
from sklearn.ensemble import ExtraTreesRegressor
from threadpoolctl import threadpool_info, threadpool_limits

from paribus import Explainer

X = np.random.default_rng(0).normal(size=(5000, 3))
Y = X[:, 0] * X[:, 1] + X[:, 2]
MODEL = ExtraTreesRegressor(3, max_depth=5, random_state=0).fit(X, Y)
MAIN = threading.main_thread()
WIDE = np.random.default_rng(0).normal(size=(200, 14))
both_engines = pytest.mark.parametrize("engine", ["tree", "generic"])


def answers(explainer):
    effects = [explainer.pdp(0), explainer.ale((0, 1), bins=4), explainer.importance()]
    sampled = explainer.shap(X[:70], method="sampling", max_evals=600)
    arrays = [explainer.ice(1, grid=20).individual, explainer.shap(X, background=X[:4]).values]
    return arrays + [a for result in [*effects, sampled] for a in (result.values, result.std_error)]


def assert_identical(first, second):
    for a, b in zip(first, second, strict=True):
        np.testing.assert_array_equal(a, b)


@both_engines
def test_results_do_not_depend_on_the_number_of_threads(engine):
    one, three = (answers(Explainer(MODEL, X, Y, engine=engine, n_jobs=n)) for n in (1, 3))
    assert_identical(one, three)


@both_engines
def test_threads_can_share_one_explainer(engine):
    expected = answers(Explainer(MODEL, X, Y, engine=engine, n_jobs=1))
    with ThreadPoolExecutor(3) as pool:
        for found in pool.map(answers, [Explainer(MODEL, X, Y, engine=engine, n_jobs=2)] * 3):
            assert_identical(found, expected)


@both_engines
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_an_explainer_works_after_a_fork(engine):
    explainer = Explainer(MODEL, X, Y, engine=engine, n_jobs=2)
    expected = answers(explainer)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: assert_identical(answers(explainer), expected), daemon=True
    )
    child.start()
    child.join(120)
    assert child.exitcode == 0


def test_a_model_gets_one_native_thread_while_ours_call_it():
    seen = set()

    def model(rows):
        if threading.current_thread() is not MAIN:
            seen.update(library["num_threads"] for library in threadpool_info())
        return rows[:, 0]

    with threadpool_limits(2):
        before = threadpool_info()
        Explainer(model, X, n_jobs=2).pdp(0)
        assert threadpool_info() == before
    assert seen == {1}


def test_ctrl_c_returns_while_the_model_is_still_busy():
    release, first, finished = threading.Event(), threading.Lock(), []

    def stuck(rows):
        if threading.current_thread() is not MAIN:
            if first.acquire(blocking=False):
                signal.pthread_kill(MAIN.ident, signal.SIGINT)
            finished.append(release.wait(60))
        return rows[:, 0]

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            Explainer(stuck, X, n_jobs=2).pdp()
        assert not finished
    finally:
        release.set()
        signal.signal(signal.SIGINT, handler)


@pytest.mark.parametrize(
    "job", [lambda ex: ex.shap(WIDE[:8], method="exact"), lambda ex: ex.pdp(grid=600)]
)
def test_workers_stop_calling_the_model_after_ctrl_c(job):
    release, busy, late = threading.Event(), set(), []
    both = threading.Barrier(2, lambda: signal.pthread_kill(MAIN.ident, signal.SIGINT), 60)

    def model(rows):
        if threading.current_thread() is not MAIN:
            late.append(release.is_set())
            busy.add(threading.current_thread())
            if not release.is_set():
                both.wait()
            release.wait(60)
        return np.sin(rows.sum(axis=1))

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            job(Explainer(model, WIDE, n_jobs=2))
    finally:
        release.set()
        signal.signal(signal.SIGINT, handler)
    for thread in list(busy):
        thread.join(60)
    assert busy
    assert not any(late)


def test_workers_have_the_callers_settings_for_scikit_learn_and_numpy():
    seen = set()

    def model(rows):
        is_main = threading.current_thread() is MAIN
        seen.add((is_main, sklearn.get_config()["transform_output"], np.geterr()["under"]))
        return rows[:, 0]

    explainer = Explainer(model, X, n_jobs=2)
    with sklearn.config_context(transform_output="pandas"), np.errstate(under="warn"):
        explainer.pdp(0)
    assert {each[1:] for each in seen if not each[0]} == {("pandas", "warn")}


@pytest.mark.parametrize("message", ["", "mine"])
def test_a_warning_filter_set_during_a_call_stays(message):
    def model(rows):
        if threading.current_thread() is not MAIN:
            warnings.filterwarnings("error", message, BytesWarning)
        return rows[:, 0]

    Explainer(model, X, n_jobs=2).pdp(0)
    with pytest.raises(BytesWarning):
        warnings.warn("mine", BytesWarning, stacklevel=1)


@pytest.mark.parametrize(("progress", "shown"), [(True, True), (False, False), (None, False)])
def test_the_bar_shows_on_request_and_not_by_itself_off_a_terminal(capsys, progress, shown):
    Explainer(MODEL, X, engine="generic", progress=progress).pdp(0)
    assert ("%|" in capsys.readouterr().err) == shown
