"""How the cost grows with the rows, and what is spent beside the model's own work."""

import os
import subprocess
import sys
import tempfile
import tracemalloc

from benchmarks import problems
from benchmarks.race import explainer, timed

HEADER = "| Measure | Value | Must |\n|---|--:|--:|"

JOBS = {
    "PDP": lambda ex: ex.pdp(),
    "ALE": lambda ex: ex.ale(),
    "importance": lambda ex: ex.importance(),
    "SHAP": lambda ex: ex.shap(),
}


def report(measure, value, unit, at_most):
    held, must = value <= at_most, f"at most {at_most}"
    print(
        f"| {measure} | {value:.3g}{unit}{'' if held else ' MISSED'} | {must}{unit} |", flush=True
    )
    return held


def _seconds(job, X, y, repeats):
    model = problems.boosted()[0]
    return timed(lambda: job(explainer(model, X, y)), repeats)[0]


def rows():
    X, y = problems.correlated(1_000_000, 20)
    held = True
    for name, job in JOBS.items():
        small, large = _seconds(job, X[:100_000], y[:100_000], 3), _seconds(job, X, y, 1)
        measure = f"1,000,000 rows ({large:.1f} s) against 100,000: {name}"
        held &= report(measure, large / small, "x", at_most=11)
    return held


def memory():
    """Kernels allocate nothing, so tracing numpy sees all working memory."""
    model, X, y = problems.boosted()[0], *problems.correlated(1_000_000, 20)
    held = True
    for name, job in JOBS.items():
        tracemalloc.start()
        result = job(explainer(model, X, y, n_jobs=2))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        peak -= result.values.nbytes if name == "SHAP" else 0
        held &= report(f"Working memory at 1,000,000 x 20: {name}", peak / 1e6, " MB", at_most=500)
    return held


def generic_overhead():
    model, X, y = problems.boosted()
    inside = []

    def predict(table):
        seconds, predictions = timed(lambda: model.predict(table))
        inside.append(seconds)
        return predictions

    explainer(predict, X[:50]).shap(X[:1], max_evals=200)  # imports
    held = True
    jobs = {
        **JOBS,
        "PDP": lambda ex: ex.pdp(grid=5),
        "SHAP": lambda ex: ex.shap(X[:100]),
    }
    for name, job in jobs.items():
        inside.clear()
        total, _ = timed(lambda job=job: job(explainer(predict, X[:10_000], y[:10_000])))
        extra = 100 * (total / sum(inside) - 1)
        at_most = 20 if name == "SHAP" else 15
        held &= report(f"Generic engine on top of predict: {name}", extra, "%", at_most)
    return held


_FIRST_CALL = """
import time
import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor
from paribus import Explainer
X = np.random.default_rng(0).normal(size=(1000, 5))
model = HistGradientBoostingRegressor(max_iter=20).fit(X, X[:, 0])
start = time.perf_counter()
Explainer(model, X, X[:, 0]).{method}()
print(time.perf_counter() - start)
"""
_README = """
import time
from sklearn.datasets import load_diabetes
from sklearn.ensemble import HistGradientBoostingRegressor
from paribus import Explainer
X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
model = HistGradientBoostingRegressor(max_depth=3, max_iter=50).fit(X[:300], y[:300])
start = time.perf_counter()
ex = Explainer(model, X[300:], y[300:])
ex.importance(), ex.ale("bmi"), ex.shap()
print(time.perf_counter() - start)
"""
_IMPORT = "import time; t = time.perf_counter(); import paribus; print(time.perf_counter() - t)"


def _printed_by(script, **environment):
    command, env = [sys.executable, "-c", script], {**os.environ, **environment}
    return float(subprocess.run(command, env=env, capture_output=True, check=True).stdout)


def start_up():
    held = report("import paribus", _printed_by(_IMPORT), " s", at_most=0.3)
    calls = {f"{each}()": _FIRST_CALL.format(method=each) for each in ("pdp", "importance", "shap")}
    for name, script in {**calls, "run of the README's example": _README}.items():
        with tempfile.TemporaryDirectory() as cache:
            first, later = (_printed_by(script, NUMBA_CACHE_DIR=cache) for _ in range(2))
        held &= report(f"First {name} ever, with compilation", first, " s", at_most=20)
        held &= report(f"First {name} of a later process", later, " s", at_most=1.5)
    return held


MEASURES = [rows, memory, generic_overhead, start_up]
