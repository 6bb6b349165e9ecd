"""The composite engine gives what calls of the whole model give."""

import pickle
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import VotingRegressor
from sklearn.neighbors import KNeighborsRegressor

from paribus import Explainer
from paribus.engines.contract import Sweep
from tests.models.wrappers.compositions import (
    AMOUNT,
    MIXED,
    NAMES,
    LGBMRegressor,
    X,
    composed,
    light,
    named,
)


@cache
def explainer(name):
    if "temperature" in name and "temperature" not in CalibratedClassifierCV.__doc__:
        pytest.skip("this scikit-learn has no temperature scaling")
    return Explainer(*composed(name), engine="tree", n_jobs=1)


def answers(engine, rows):
    random = np.random.default_rng(0)
    donors, sweeps = random.permuted(rows, axis=0), [Sweep((j,), rows[:4, [j]]) for j in (0, 2)]
    pairs, present = random.integers(len(rows), size=(50, 2)), random.random((50, 2)) < 0.5
    return [
        engine.predict(rows, "response"),
        *engine.curves(rows, sweeps, "response"),
        *engine.sums("response").of(rows, np.arange(len(rows)) / 100, sweeps),
        *engine.swapped(rows, [donors], [(0,), (1, 2)], "response"),
        engine.coalitions(rows, donors, pairs, present, [(0, 2), (1,)], "response"),
    ]


@pytest.mark.parametrize("name", NAMES)
def test_every_call_of_the_engine_equals_calls_of_the_model(name):
    context = explainer(name)._context
    engine, rows = pickle.loads(pickle.dumps(context.engine)), context.data.rows(slice(25))
    for found, expected in zip(
        answers(engine, rows), answers(engine.by_model(), rows), strict=True
    ):
        assert_allclose(found, expected, atol=5e-6)


@pytest.mark.parametrize("name", ["scaled target", "vote", "stack", "stack with passthrough"])
def test_a_linear_wrapper_is_seen_as_a_weighted_sum(name):
    assert explainer(name)._context.engine.formula("response").is_sum


def test_a_clipped_target_is_no_weighted_sum_though_no_row_is_clipped():
    clip = {"func": np.positive, "inverse_func": lambda y: y.clip(0), "check_inverse": False}
    model = TransformedTargetRegressor(light(LGBMRegressor), **clip).fit(X, AMOUNT - 0.6)
    assert model.regressor_.predict(X).min() > 0
    assert not Explainer(model, X)._context.engine.formula("response").is_sum


def test_the_reason_says_how_each_member_runs():
    reason = explainer("vote with neighbours").engine_reason
    assert "LGBMRegressor on the tree engine" in reason
    assert "KNeighborsRegressor on the generic engine" in reason


def test_a_member_whose_trees_are_not_read_makes_the_engine_generic():
    members = named(light(LGBMRegressor), light(LGBMRegressor, linear_tree=True))
    model = VotingRegressor(members).fit(X, AMOUNT)
    assert Explainer(model, X).engine == "generic"
    with pytest.raises(ValueError, match="cannot serve VotingRegressor"):
        Explainer(model, X, engine="tree")


def test_members_without_a_faster_engine_leave_the_model_whole():
    model = VotingRegressor(named(KNeighborsRegressor(), KNeighborsRegressor(2))).fit(X, AMOUNT)
    assert "none of its members has a faster engine" in Explainer(model, X).engine_reason


def test_a_wrong_reading_of_the_wrapper_never_serves(monkeypatch):
    model = composed("vote")[0]
    monkeypatch.setattr(type(model), "predict", lambda self, rows: self.transform(rows).max(axis=1))
    found = Explainer(model, X)
    assert found.engine == "generic"
    assert "do not reproduce" in found.engine_reason


def test_members_learn_of_a_level_that_another_table_adds():
    model, seen = composed("vote with a linear member")[0], MIXED[MIXED["c"] != "q"]
    with pytest.warns(UserWarning, match="c = 'q'"):
        found = Explainer(model, seen).pdp("a", grid=[1.0], background=MIXED)
    assert_allclose(found.values[0, 0], model.predict(MIXED.assign(a=1.0)).mean())
