"""Run the installed scikit-learn's own inspection tests on `paribus.inspection`.

    python -m tests.sklearn_suite [pytest arguments]

It fails if under 95% pass, or if a failure is not one of the documented differences.
"""

import functools
import os
import sys
import tempfile
from collections import Counter

import matplotlib
import pytest
import sklearn
from sklearn import inspection

MODULES = [
    "sklearn.inspection.tests.test_partial_dependence",
    "sklearn.inspection.tests.test_permutation_importance",
    "sklearn.inspection._plot.tests.test_plot_partial_dependence",
]
REQUIRED_SHARE = 0.95
# Each is a row of "Differences" in docs/from-scikit-learn-and-shap.md.
DIFFERENCES = {
    "test_reject_array_with_integer_dtype": "integer columns work",
    "test_reject_pandas_with_integer_dtype": "integer columns work",
    "test_mixed_type_categorical": "string columns with missing values work",
}


class Tally:
    """A pytest plugin that records each test's outcome, and whether it called our code."""

    def __init__(self):
        self.outcomes = {}
        self.reached = set()
        self.current = None

    def watch(self, function):
        @functools.wraps(function)
        def watched(*args, **options):
            self.reached.add(self.current)
            return function(*args, **options)

        return watched

    def pytest_runtest_logstart(self, nodeid):
        self.current = nodeid

    def pytest_runtest_logreport(self, report):
        if report.when == "call" or not report.passed:
            self.outcomes[report.nodeid] = report.outcome


def swap_in(tally):
    """Replace scikit-learn's three entry points, so that no test can pass by their work."""

    def forbidden(*args, **options):
        raise AssertionError("scikit-learn's own implementation ran")

    inspection.partial_dependence = inspection.permutation_importance = forbidden
    inspection.PartialDependenceDisplay.from_estimator = forbidden
    from paribus import inspection as ours

    display = ours.PartialDependenceDisplay
    display.from_estimator = classmethod(tally.watch(display.from_estimator.__func__))
    inspection.PartialDependenceDisplay = display
    inspection.partial_dependence = tally.watch(ours.partial_dependence)
    inspection.permutation_importance = tally.watch(ours.permutation_importance)


def summarise(tally):
    """Print the counts and each failure; say whether the suite is good."""
    ran = {test: outcome for test, outcome in tally.outcomes.items() if outcome != "skipped"}
    ours = {t: outcome for t, outcome in ran.items() if t in tally.reached or outcome == "failed"}
    passed = Counter(ours.values())["passed"]
    share = passed / max(1, len(ours))
    print(
        f"\nscikit-learn {sklearn.__version__}: {passed} of {len(ours)} tests pass ({share:.1%})."
    )
    print(f"Not counted: {len(ran) - len(ours)} that only exercise its private helpers, ", end="")
    print(f"and {len(tally.outcomes) - len(ran)} skipped.")
    failures = [test.split("::")[-1] for test, outcome in ours.items() if outcome == "failed"]
    reasons = [DIFFERENCES.get(name.split("[")[0]) for name in failures]
    for name, reason in zip(failures, reasons, strict=True):
        print(f"  {name}: {reason or 'NOT A DOCUMENTED DIFFERENCE'}")
    return share >= REQUIRED_SHARE and all(reasons)


def main(arguments=()):
    matplotlib.use("Agg")
    tally = Tally()
    swap_in(tally)
    options = ["-q", "--tb=no", "--disable-warnings", "-p", "no:cacheprovider", "-c", os.devnull]
    with tempfile.TemporaryDirectory() as root:
        status = pytest.main(
            [*options, "--rootdir", root, *arguments, "--pyargs", *MODULES], [tally]
        )
    finished = status in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)
    return 0 if summarise(tally) and finished else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
