"""A report of 73 features with default settings: its size, its cost, and how soon it is usable.

The time to write it leaves out the second or two in which another process bundles Vega.
"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from threadpoolctl import threadpool_limits

from tests.report.browser import chromium, find_chromium

HEADER = "| Report of 73 features | Size | CPU time to write | Usable after |\n|---|--:|--:|--:|"
MOST_MEGABYTES, MOST_SECONDS = 5, 2


def _write(n_classes, path):
    """The CPU seconds that it takes, once the kernels are loaded."""
    from paribus import Explainer

    random, n = np.random.default_rng(0), 4_000
    numbers = random.normal(size=(n, 73)) + random.normal(size=(n, 8))[:, np.arange(73) % 8]
    X = pd.DataFrame(numbers).add_prefix("feature ")
    for name in X.columns[::6]:
        X[name] = pd.qcut(X[name], 5, labels=list("abcde"))
    score = numbers[:, :30] @ np.linspace(1, 0, 30) + random.normal(size=n)
    y = pd.qcut(score, n_classes, labels=False)
    with threadpool_limits(1):
        model = LGBMClassifier(n_jobs=1, verbose=-1).fit(X[: n // 2], y[: n // 2])
        explainer = Explainer(model, X[n // 2 :], y[n // 2 :], n_jobs=1)
        explainer.ice(1, rows=9), explainer.ale(1), explainer.shap(X[:9])
        start = time.process_time()
        explainer.report(path)
    return time.process_time() - start


def _seconds_until_usable(path):
    """From opening the file at a feature's address until that feature's charts are drawn."""
    with chromium() as tab:
        start = time.perf_counter()
        tab.open(path, "#feature=feature 40")
        assert tab.run("document.activeElement.parentNode.querySelectorAll('svg').length") >= 1
        return time.perf_counter() - start


def _measure(n_classes):
    with TemporaryDirectory() as folder:
        path = Path(folder, "page.html")
        seconds, megabytes = _write(n_classes, path), path.stat().st_size / 1e6
        usable = _seconds_until_usable(path) if find_chromium() else None
    held = megabytes < MOST_MEGABYTES
    held &= (usable or 0) <= MOST_SECONDS
    times = " | ".join("" if each is None else f"{each:.1f} s" for each in (seconds, usable))
    print(f"| {n_classes} classes{'' if held else ' MISSED'} | {megabytes:.1f} MB | {times} |")
    return held


def report_of_two_classes():
    return _measure(2)


def report_of_four_classes():
    return _measure(4)


MEASURES = [report_of_two_classes, report_of_four_classes]
