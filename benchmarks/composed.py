"""Default calls on composed models and pipelines, beside the generic engine and shap.

Sampled SHAP runs on the first rows of X, and its time is scaled up to all rows.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks import composed_problems as problems
from benchmarks.problems import ratio_pipeline
from benchmarks.race import explainer, timed

HEADER = (
    "| Model | Job | Paribus, s | Generic engine, s | shap, s | Ratio | Must | Check |\n"
    "|---|---|--:|--:|--:|--:|--:|---|"
)

_OUR_ROWS, _SLOW_ROWS, _SHAP_ROWS = 200, 20, 2
_LEAST_AGREEMENT = 0.88
"""Two right estimates agree within their joint 95% interval in 95% of some 200 values, or so."""


class Run(NamedTuple):
    pdp_seconds: float
    curves: np.ndarray
    shap_seconds: float
    values: np.ndarray
    """Of the first `_SLOW_ROWS` rows."""
    errors: np.ndarray


def _steady(call):
    """As `timed`, with more turns for a call that is too short to be timed once."""
    seconds, result = timed(call)
    return timed(call, 3) if seconds < 0.5 else (seconds, result)


def measure(model, X, engine, scale, n_rows, method):
    """Whole calls, with the building of the `Explainer`. SHAP explains `n_rows` rows."""
    build = partial(explainer, model, X, engine=engine)
    with threadpool_limits(1):
        warm = build()  # loads the compiled kernels
        warm.pdp(X.columns[0], grid=2)
        if warm.engine != "generic":
            warm.shap(X[:2], scale=scale, method=method)
        first = _steady(lambda: build().shap(X[:1], scale=scale, method=method))[0]
        pdp_seconds, effects = _steady(lambda: build().pdp())
        seconds, found = _steady(lambda: build().shap(X[:n_rows], scale=scale, method=method))
    errors = np.zeros_like(found.values) if found.exact else found.std_error
    return Run(
        pdp_seconds,
        np.concatenate([effect.values.ravel() for effect in effects.values()]),
        first + (seconds - first) * (len(X) - 1) / (n_rows - 1),  # preparing is paid once
        found.values[:_SLOW_ROWS],
        errors[:_SLOW_ROWS],
    )


def shap_seconds(model, X, scale):
    """shap's explainer for any model, with its defaults. It takes only numbers."""
    import shap

    codes = {name: pd.factorize(X[name]) for name in X.select_dtypes(exclude="number")}
    numbers = X.assign(**{name: code for name, (code, _) in codes.items()}).to_numpy(float)

    def predict(rows):
        table = pd.DataFrame(rows, columns=X.columns)
        table = table.assign(
            **{name: levels[table[name].astype(int)] for name, (_, levels) in codes.items()}
        )
        if scale == "raw":
            return model.predict(table, raw_score=True)
        if hasattr(model, "predict_proba"):
            return model.predict_proba(table)[:, 1]
        return getattr(model, "decision_function", model.predict)(table)

    theirs = shap.PermutationExplainer(predict, numbers, seed=0)
    theirs(numbers[:1], silent=True)  # compiles its masker
    return timed(lambda: theirs(numbers[:_SHAP_ROWS], silent=True))[0] * len(X) / _SHAP_ROWS


def _root_mean_square(values):
    return np.sqrt(np.mean(np.square(values)))


@dataclass
class Case:
    title: str
    problem: object
    pdp_must: float
    shap_must: float
    exact: bool = False
    """Whether our SHAP values must be exact. They are then made for all rows."""
    scale: str = "auto"

    @property
    def __name__(self):
        return self.problem.__name__ + "_in_probability" * (self.scale == "response")

    def __call__(self):
        model, X, _ = self.problem()
        ours = measure(model, X, "auto", self.scale, len(X) if self.exact else _OUR_ROWS, "auto")
        generic = measure(model, X, "generic", self.scale, _SLOW_ROWS, "sampling")
        return self._pdp(ours, generic) & self._shap(ours, generic)

    def _pdp(self, ours, generic):
        difference = np.abs(ours.curves - generic.curves).max() / np.ptp(generic.curves)
        seconds = ours.pdp_seconds, generic.pdp_seconds, None
        check = f"differs by {difference:.0e}"
        return self._line("PDP", seconds, self.pdp_must, check, difference < 1e-3)

    def _shap(self, ours, generic):
        """Our error may be no larger than the generic engine's, and must explain the difference."""
        allowed = 1.96 * np.hypot(ours.errors, generic.errors) + 1e-6 * np.ptp(generic.values)
        agreement = np.mean(np.abs(ours.values - generic.values) <= allowed)
        error = _root_mean_square(ours.errors) / _root_mean_square(generic.errors)
        is_right = agreement >= _LEAST_AGREEMENT and error <= (0 if self.exact else 1.05)
        check = f"{f'error {error:.2f}x' if error else 'exact'}; {agreement:.0%} agree"
        theirs = shap_seconds(*self.problem()[:2], self.scale)
        seconds = ours.shap_seconds, generic.shap_seconds, theirs
        return self._line("SHAP", seconds, self.shap_must, check, is_right)

    def _line(self, job, seconds, must, check, is_right):
        """The must holds against the generic engine and, where it ran, against shap too."""
        ours, generic, theirs = seconds
        is_slow = min(generic, theirs or generic) < must * ours
        faults = ["TOO SLOW"] * bool(is_slow) + ["WRONG"] * (not is_right)
        times = ["" if each is None else f"{each:,.{0 if each > 99 else 2}f}" for each in seconds]
        cells = *times, f"{generic / ours:,.1f}x", f"{must}x", " ".join([check, *faults])
        print(f"| {self.title} | {job} | {' | '.join(cells)} |", flush=True)
        return not faults


MEASURES = [
    Case("LightGBM classifier", problems.classifier, 10, 100, exact=True, scale="raw"),
    Case("The same, in probability", problems.classifier, 10, 8, scale="response"),
    Case("The same, calibrated", problems.calibrated, 10, 8),
    Case("Five isotonic folds of it", problems.isotonic_folds, 10, 8),
    Case("Soft vote with a logistic pipeline", problems.soft_vote, 5, 5),
    Case("LightGBM on a log target", problems.log_target, 10, 8),
    Case("Vote of three boosters", problems.vote, 10, 100, exact=True),
    Case("Stack of two boosters", problems.stack, 10, 100, exact=True),
    Case("AdaBoost regressor", problems.adaboost, 3, 2.5),
    Case("Isolation forest", problems.isolation_forest, 10, 8),
    Case("LightGBM behind ratios", ratio_pipeline, 5, 3),
    Case("CatBoost with text columns", problems.catboost_with_text, 5, 5),
]
