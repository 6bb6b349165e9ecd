"""Two threads against one, by wall time.

A shared machine's speed drifts within seconds, so each ratio is of two runs back to back, and the
median of many such turns counts.
"""

import time

import numpy as np

from benchmarks import problems
from benchmarks.race import explainer, timed
from benchmarks.scaling import JOBS

HEADER = "| Job | One thread, s | Two, s | Ratio | Must |\n|---|--:|--:|--:|--:|"
_LEAST_TURNS, _MOST_TURNS, _SECONDS = 3, 15, 6
_MUST = 1.5


def _seconds(job, model, X, y, n_jobs):
    return timed(lambda: job(explainer(model, X, y, n_jobs=n_jobs)), clock=time.perf_counter)[0]


def _turns(job, model, X, y):
    """`(turns, 2)` seconds, on one thread and on two."""
    turns, end = [], time.perf_counter() + _SECONDS
    while len(turns) < (_MOST_TURNS if time.perf_counter() < end else _LEAST_TURNS):
        turns.append([_seconds(job, model, X, y, n_jobs) for n_jobs in (1, 2)])
    return np.array(turns)


def _compare(case, jobs, model, X, y, must=None):
    held = True
    for name, job in jobs.items():
        job(explainer(model, X[:50], y[:50]))  # loads the compiled kernels
        turns = _turns(job, model, X, y)
        one, two = np.median(turns, axis=0)
        ratio = np.median(turns[:, 0] / turns[:, 1])
        missed = must is not None and bool(ratio < must)
        print(
            f"| {case}: {name} | {one:.3g} | {two:.3g} | {ratio:.2f}x{' MISSED' * missed} "
            f"| {f'{must}x' if must else ''} |",
            flush=True,
        )
        held &= not missed
    return held


def threads_on_many_rows():
    model, X, y = problems.boosted()
    held = _compare("500,000 rows", JOBS, model, *problems.correlated(500_000, 20), must=_MUST)
    return held & _compare("50,000 rows", JOBS, model, X, y)


def threads_on_few_rows():
    """One block of rows, so the threads must share features and trees."""
    model, X, y = problems.grown_forest(100)
    jobs = {**JOBS, "SHAP": lambda ex: ex.shap(background="training")}
    return _compare("100 fully grown trees, 1,000 rows", jobs, model, X[:1000], y[:1000])


MEASURES = [threads_on_many_rows, threads_on_few_rows]
