import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from paribus import Explainer
from tests.methods.effects.cases import boosted, mixed_score, mixed_table


@pytest.mark.parametrize("engine", ["generic", "tree"])
def test_m_plot_is_a_group_by(engine):
    (model, predict), X = boosted("regression"), mixed_table(300)
    table = X.assign(y=mixed_score(X), predicted=predict(X))
    effects = Explainer(model, X, table["y"], engine=engine).m_plot(bins=6)
    bins = pd.cut(X["x"], effects["x"].edges, include_lowest=True)
    for name, keys in [("x", bins), ("count", "count"), ("kind", "kind")]:
        groups, effect = table.groupby(keys, observed=True), effects[name]
        assert_allclose(effect.values[:, 0], groups["predicted"].mean())
        assert_allclose(effect.std_error[:, 0], groups["predicted"].sem())
        assert_allclose(effect.observed[:, 0], groups["y"].mean())
        assert_array_equal(effect.counts, groups.size())
    assert_allclose(effects["x"].grid[0], X["x"].groupby(bins, observed=True).mean())
    assert_allclose(effects["x"].missing, table["predicted"][X["x"].isna()].mean())


@pytest.mark.parametrize("task", ["binary", "multiclass"])
def test_observed_is_the_share_of_each_class_and_has_no_raw_scale(task):
    X = mixed_table(100)
    y = np.where(X["near"] > 0, "mid", "low")  # "top" is absent
    ex = Explainer(boosted(task)[0], X, y)
    effect = ex.m_plot("count")
    for k, label in enumerate(effect.outputs):
        assert_allclose(effect.observed[:, k], pd.Series(y == label).groupby(X["count"]).mean())
    assert ex.m_plot("count", scale="raw").observed is None


def test_labels_are_never_averaged_as_numbers():
    ex = Explainer(lambda rows: rows[:, 0], np.array([[0.0], [1.0]]), ["no", "yes"])
    assert ex.m_plot(0).observed is None


def test_given_edges_leave_out_rows_beyond_them_and_may_be_empty():
    effect = Explainer(lambda t: t[:, 0], np.arange(10.0)[:, None]).m_plot(0, bins=[1, 3, 3.5, 5])
    assert effect.counts.tolist() == [3, 0, 2]
    assert_allclose(effect.values[:, 0], [2, np.nan, 4.5])


def test_a_heap_of_zeros_gets_its_own_bin():
    X = np.r_[np.zeros(960), np.arange(1.0, 41)][:, None]
    effect = Explainer(lambda t: t[:, 0], X).m_plot(0)
    assert effect.counts.tolist() == [960, 40]
    assert_allclose(effect.grid[0], [0, 20.5])


def test_an_ignored_correlated_feature_has_a_sloped_m_plot_and_flat_pdp_and_ale():
    used, noise = np.random.default_rng(0).normal(size=(2, 500))
    overlay = Explainer(lambda t: t[:, 0], np.c_[used, used + noise / 5], used).overlay(1)
    assert np.polyfit(overlay.m_plot.grid[0], overlay.m_plot.values[:, 0], 1)[0] > 0.9
    curves = overlay.to_frame().groupby("curve")["value"]
    assert set(curves.groups) == {"observed", "M-plot", "PDP", "ALE + mean"}
    assert_allclose(curves.get_group("PDP"), used.mean())
    assert_allclose(curves.get_group("ALE + mean"), used.mean())


def test_ale_plus_mean_meets_the_pdp_of_an_additive_model_level_by_level():
    def additive(rows):
        return rows["near"] + rows["kind"].cat.codes.astype(float) ** 2

    table = Explainer(additive, mixed_table(300)).overlay("kind").to_frame()
    wide = table.pivot(index="kind", columns="curve", values="value")
    assert_allclose(wide["ALE + mean"], wide["PDP"])


def test_ale_plus_mean_meets_the_pdp_of_a_linear_model_on_a_heap_of_zeros():
    X = np.r_[np.zeros(96), 1, 2, 3, 20][:, None]
    curves = Explainer(lambda t: 5 + t[:, 0], X).overlay(0).to_frame().groupby("curve")["value"]
    assert_allclose(curves.get_group("ALE + mean"), curves.get_group("PDP"))
