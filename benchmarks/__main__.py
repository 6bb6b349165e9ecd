"""Run all benchmarks, or the groups and jobs named: `python -m benchmarks composed pdp`.

A group is a module with a table's `HEADER` and its `MEASURES`: functions that print their lines
and say whether their musts held.
"""

import platform
import sys
import warnings
from importlib import import_module
from importlib.metadata import distributions

from threadpoolctl import threadpool_limits

from benchmarks.problems import NoData

GROUPS = [
    "races",
    "forests",
    "composed",
    "threads",
    "scaling",
    "one_row",
    "shap_accuracy",
    "questions",
    "conditional",
    "report",
]
PACKAGES = [
    *("numba", "scikit-learn", "xgboost", "xgboost-cpu", "lightgbm", "catboost"),
    *("shap", "shapiq", "woodelf-explainer", "pyale"),
]


def _chosen(names):
    """Each group that has jobs to run, with those jobs."""
    wanted = names if names and set(names) <= set(GROUPS) else GROUPS
    groups = {name: import_module(f"benchmarks.{name}") for name in wanted}
    known = [*GROUPS, *(job.__name__ for group in groups.values() for job in group.MEASURES)]
    if unknown := set(names) - set(known):
        sys.exit(f"There is no benchmark {unknown.pop()!r}. Choose from {', '.join(known)}.")
    for name, group in groups.items():
        if jobs := [job for job in group.MEASURES if not names or {name, job.__name__} & {*names}]:
            yield group, jobs


def main(names):
    installed = {each.name.lower().replace("_", "-"): each.version for each in distributions()}
    versions = ", ".join(f"{name} {installed[name]}" for name in PACKAGES if name in installed)
    print(f"Python {platform.python_version()}, {versions}")
    held = True
    for group, jobs in _chosen(names):
        print(f"\n{group.HEADER}")
        for job in jobs:
            try:
                with threadpool_limits(1):
                    held &= job()
            except NoData as reason:
                print(f"| {job.__name__} skipped: {reason} |")
    return 0 if held else 1


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    sys.exit(main(sys.argv[1:]))
