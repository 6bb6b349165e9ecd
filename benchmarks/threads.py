"""Two threads against one, by wall time. Runs take turns, so both meet the same noise."""

import statistics
import time

from benchmarks import problems
from benchmarks.race import explainer, timed
from benchmarks.scaling import JOBS

HEADER = (
    "| Job | One thread, s | Two, s | Ratio | Without building the Explainer | Must |\n"
    "|---|--:|--:|--:|--:|--:|"
)
_TURNS = 5


def _seconds(job, model, X, y, n_jobs):
    """Of the whole call, and of the method alone."""
    building, built = timed(lambda: explainer(model, X, y, n_jobs=n_jobs), clock=time.perf_counter)
    method, _ = timed(lambda: job(built), clock=time.perf_counter)
    return building + method, method


def _compare(case, jobs, model, X, y, must=None):
    held = True
    for name, job in jobs.items():
        job(explainer(model, X[:50], y[:50]))  # loads the compiled kernels
        turns = [
            [*_seconds(job, model, X, y, 1), *_seconds(job, model, X, y, 2)] for _ in range(_TURNS)
        ]
        one, one_method, two, two_method = map(statistics.median, zip(*turns, strict=True))
        missed = must is not None and one / two < must
        print(
            f"| {case}: {name} | {one:.3g} | {two:.3g} | {one / two:.2f}x{' MISSED' * missed} "
            f"| {one_method / two_method:.2f}x | {f'{must}x' if must else ''} |",
            flush=True,
        )
        held &= not missed
    return held


def threads():
    model, X, y = problems.boosted()
    held = _compare("500,000 rows", JOBS, model, *problems.correlated(500_000, 20), must=1.7)
    return held & _compare("50,000 rows", JOBS, model, X, y)


def threads_on_few_rows():
    """One block of rows, so the threads must share features and trees."""
    model, X, y = problems.grown_forest(100)
    jobs = {**JOBS, "SHAP": lambda ex: ex.shap(background="training")}
    return _compare("100 fully grown trees, 1,000 rows", jobs, model, X[:1000], y[:1000])


MEASURES = [threads, threads_on_few_rows]
