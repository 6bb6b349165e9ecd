"""SHAP values of fully grown forests against a background, beside shap for the same quantity."""

import shap
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from benchmarks import problems
from benchmarks.race import Peer, explainer, race
from benchmarks.races import HEADER as HEADER


def _peer(model, rows, background, part, tolerance):
    """shap on the first rows, and for the last class if there are two."""
    some = rows[: len(rows) // part]
    masker = shap.maskers.Independent(background, max_samples=len(background))

    def run(_):
        return shap.TreeExplainer(model, masker).shap_values(some, check_additivity=False)

    def pair(ours, theirs):
        return ours.values[: len(some)], theirs[..., -1] if theirs.ndim == 3 else theirs

    return Peer("shap", run, pair, part, tolerance)


def small_background():
    model, X, _ = problems.grown_forest()
    rows, background = X[:1000], X[-100:]
    return race(
        "Exact SHAP, 10 fully grown trees, 1,000 x 100 rows",
        lambda: explainer(model, background).shap(rows),
        _peer(model, rows, background, part=4, tolerance=1e-3),
        must=5,
    )


def _by_default(job, model, X):
    """Our values are estimates, and shap's are exact."""
    rows = X[:200]
    peer = _peer(model, rows, X, part=200, tolerance=0.05)
    return race(f"{job}, 200 x 10,000 rows", lambda: explainer(model, X).shap(rows), peer, must=100)


def default_classifier():
    X, y = problems.correlated(40_000, 12)
    model = RandomForestClassifier(random_state=0).fit(X[:30_000], y[:30_000] > y.mean())
    return _by_default("Default SHAP, default forest classifier", model, X[30_000:])


def default_regressor():
    X, y = problems.correlated(10_000, 30)
    model = RandomForestRegressor(random_state=0).fit(X, y)
    return _by_default("Default SHAP, default forest regressor on 30 features", model, X)


MEASURES = [small_background, default_classifier, default_regressor]
