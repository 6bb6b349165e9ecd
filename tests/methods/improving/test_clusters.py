"""Importance, segments, subgroups, blends and selection, where rows come in clusters."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GroupKFold, TimeSeriesSplit
from sklearn.neighbors import KNeighborsRegressor

from paribus import Explainer, compare

SLOPES = np.array([1, 1, 0.3, 0.3])


def model(rows):
    return np.asarray(rows) @ SLOPES


def customers(count, random):
    """x0 and x2 are traits of a customer. Only x0 and x1 are causes, each of importance 2."""
    ids = np.repeat(np.arange(count), 1 + random.lognormal(1.5, 0.8, count).astype(int))
    traits, own = random.normal(size=(count, 3))[ids], random.normal(size=(len(ids), 3))
    X = np.c_[traits[:, 0], own[:, 0], traits[:, 1], own[:, 1]]
    return X, X[:, 0] + X[:, 1] + traits[:, 2] + own[:, 2] / 2, ids


def importance_errors(**options):
    return lambda explain: explain(model).importance(**options).std_error


def subgroup_errors(explain):
    found = compare(
        explain(LinearRegression().fit(np.eye(5, 4), [*SLOPES, 0])).split("x0"),
        features=[],
        rows=5_000,
    )
    reach = found.gaps().eval("difference_high - difference_low")
    return np.r_[found.to_frame()["loss_std_error"], found._shifts[1].ravel(), reach]


def model_errors(explain):
    both = {"a": explain(model), "b": explain(lambda rows: rows[:, 0] + rows[:, 1] / 2)}
    return compare(both, features=[], rows=2).to_frame().filter(like="std_error").iloc[0]


@pytest.mark.parametrize(
    "errors",
    [
        importance_errors(n_repeats=20),
        importance_errors(n_repeats=20, compare="ratio", loss="rmse"),
        importance_errors(n_repeats=20, conditional=True),
        lambda explain: importance_errors(loss="explained_variance")(explain).mean(),
        lambda explain: explain(model).errors(top=1)._segments[-1].std_error,
        subgroup_errors,
        model_errors,
    ],
)
def test_repeating_every_row_leaves_the_errors_about_where_they_were(errors):
    X = np.random.default_rng(0).normal(size=(300, 5))
    X, y = X[:, :4], X[:, 0] + X[:, 1] + X[:, 4]
    ids = np.arange(300).repeat(9)

    once = errors(lambda each: Explainer(each, X, y))
    repeated = errors(lambda each: Explainer(each, X[ids], y[ids], clusters=ids))

    assert_allclose(repeated, once, rtol=0.3)


@pytest.mark.parametrize(("count", "runs"), [(30, 200), (300, 80)])
def test_intervals_of_importance_cover_and_useless_features_are_seldom_found(count, runs):
    random, covers, found = np.random.default_rng(0), [], []
    for _ in range(runs):
        X, y, ids = customers(count, random)
        result = Explainer(model, X, y, clusters=ids, n_jobs=1).importance()
        covers.append(np.abs(result.values - [2, 2, 0, 0]) <= 1.96 * result.std_error)
        found.append(result.p_values < 0.05)

    assert 0.9 <= np.mean(covers, axis=0)[:2].mean() <= 0.98
    assert 0.9 <= np.mean(covers, axis=0)[2:].mean() <= 0.98
    assert np.mean(found, axis=0)[2:].mean() <= 0.08
    assert np.mean(found, axis=0)[:2].min() > 0.85


def test_a_trait_keeps_its_conditional_importance_beside_other_traits():
    X, y, ids = customers(100, np.random.default_rng(0))
    ex = Explainer(model, X.repeat(4, axis=0), y.repeat(4), clusters=ids.repeat(4))

    assert ex.importance(conditional=True)["x0"] == pytest.approx(ex.importance()["x0"], rel=0.15)


def test_dask_gives_about_the_errors_of_the_table_in_memory():
    X, y, ids = customers(200, np.random.default_rng(0))
    frame = pd.DataFrame(X).add_prefix("x").assign(id=ids, y=y).sample(frac=1, random_state=0)
    spread = pytest.importorskip("dask.dataframe").from_pandas(frame, npartitions=3, sort=False)

    local, far = (
        Explainer(model, each.drop(columns="y"), each["y"], clusters="id").importance()
        for each in (frame, spread)
    )

    assert_allclose(far.std_error, local.std_error, rtol=0.25)


def test_a_customer_with_large_errors_is_no_segment_but_a_real_one_is_found():
    random, false_alarms, found = np.random.default_rng(0), [], []
    for _ in range(12):
        X, y, ids = customers(40, random)
        X, y, ids = (each.repeat(3, axis=0) for each in (X, y, ids))
        for noise, results in ((0, false_alarms), (5 * (X[:, 3] > 0.5), found)):
            ex = Explainer(lambda rows: rows[:, 0] + rows[:, 1], X, y + noise, clusters=ids)
            results.append(ex.errors(top=1).segments()["segment"].to_list())

    assert false_alarms.count([]) >= 11
    assert sum("x3 >" in str(each[:1]) for each in found) >= 11


@pytest.mark.parametrize("route", ["clusters", "splitter", "folds"])
def test_selection_does_not_rank_on_subjects_that_the_clone_has_seen(route):
    random, ids = np.random.default_rng(0), np.tile(np.arange(150), 8)
    X = np.c_[random.normal(size=(150, 2))[ids] * 3, random.integers(2, size=len(ids))]
    y = X[:, 2] + random.normal(size=150)[ids]
    cv = {"clusters": 4, "splitter": GroupKFold(4), "folds": list(GroupKFold(4).split(X, y, ids))}
    fitted = KNeighborsRegressor(3).fit(X, y)

    ex = Explainer(fitted, X, y, clusters=None if route == "folds" else ids)

    assert ex.select_features(cv=cv[route]).sets[-1] == ("x2",)


def test_selection_takes_folds_in_time_and_says_what_a_grouped_splitter_lacks():
    X = np.random.default_rng(0).normal(size=(100, 4))
    X, y = X[:, :3], X[:, 1] + X[:, 3] / 4
    ex = Explainer(LinearRegression().fit(X, y), X, y)

    assert ex.select_features(cv=TimeSeriesSplit(4)).selected == ("x1",)
    with pytest.raises(ValueError, match="clusters="):
        ex.select_features(cv=GroupKFold(3))
