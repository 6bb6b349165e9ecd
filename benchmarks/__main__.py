"""Run all benchmarks, or those named: `python -m benchmarks pdp threads`."""

import platform
import sys
import warnings
from importlib.metadata import version

from threadpoolctl import threadpool_limits

from benchmarks import race, races, scaling, shap_accuracy, threads
from benchmarks.problems import NoData

PACKAGES = ["numba", "scikit-learn", "lightgbm", "catboost", "shap", "woodelf-explainer", "PyALE"]


def accuracy():
    shap_accuracy.main()
    return True


def main(names):
    sections = {
        race.HEADER: races.RACES,
        threads.HEADER: threads.MEASURES,
        scaling.HEADER: scaling.MEASURES,
        "": [accuracy],
    }
    known = [job.__name__ for jobs in sections.values() for job in jobs]
    if unknown := set(names) - set(known):
        sys.exit(f"There is no benchmark {unknown.pop()!r}. Choose from {known}.")
    versions = ", ".join(f"{name} {version(name)}" for name in PACKAGES)
    xgboost = sys.modules["xgboost"].__version__
    print(f"Python {platform.python_version()}, xgboost {xgboost}, {versions}")
    held = True
    for header, jobs in sections.items():
        chosen = [job for job in jobs if not names or job.__name__ in names]
        if chosen:
            print(f"\n{header}")
        for job in chosen:
            try:
                held &= job()
            except NoData as reason:
                print(f"| {job.__name__} skipped: {reason} |")
    return 0 if held else 1


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        sys.exit(main(sys.argv[1:]))
