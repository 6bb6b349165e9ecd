"""A long call says at once how long it will take."""

import time
import warnings

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor

from paribus import Explainer
from paribus.context import waiting

X = np.random.default_rng(0).normal(size=(6000, 14))


def test_a_slow_model_is_warned_of_before_the_work_starts():
    seen = []

    def model(rows):
        seen.append(len(rows))
        time.sleep(2e-5 * len(rows))
        return np.sin(rows.sum(axis=1))

    explainer = Explainer(model, X, n_jobs=1)
    expected = r"6,000 rows may take about [3-9]\d minutes.*rows=.*max_evals="
    with warnings.catch_warnings(action="error"), pytest.raises(UserWarning, match=expected):
        explainer.shap()
    assert sum(seen) < 3 * len(X)


def test_a_quick_call_gets_no_warning():
    with warnings.catch_warnings(action="error"):
        result = Explainer(lambda rows: np.sin(rows.sum(axis=1)), X).shap(X[:5])
    assert not result.exact


@pytest.mark.parametrize("method", ["shap", "shap_interactions"])
def test_work_on_trees_is_estimated_from_counts_and_blames_the_callers_line(monkeypatch, method):
    model = ExtraTreesRegressor(2, random_state=0).fit(X[:200], X[:200, 0])
    explain = getattr(Explainer(model, X), method)  # a small job would not be estimated at all
    monkeypatch.setattr(waiting, "LONG_SECONDS", 1e-9)
    with pytest.warns(UserWarning, match="2 rows may take about") as caught:
        explain(X[:2])
    assert caught[0].filename == __file__
