"""What users type for `grid` and `bins`, and the tables that they get back."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from paribus import Explainer
from tests.methods.effects.cases import mixed_score, mixed_table, odd_model, odd_table


@pytest.fixture(scope="module")
def explainer():
    return Explainer(odd_model, odd_table(60))


def test_a_nan_among_a_columns_unique_values_goes_to_the_missing_slot(explainer):
    labels = odd_table(60)["label"].unique()
    for effect in (explainer.pdp("label", grid=labels), explainer.ale("label", order=labels)):
        assert list(effect.grid[0]) == list(labels[pd.notna(labels)])
        assert effect.missing is not None


def test_shared_values_are_for_the_numeric_features_if_there_are_any(explainer):
    for method, argument in [("pdp", "grid"), ("ale", "bins"), ("m_plot", "bins")]:
        call = getattr(explainer, method)
        assert len(call(["skewed", "label"], **{argument: [1, 1e5]})["label"].grid[0]) == 3
        assert set(call("label", **{argument: ["c", "_b"]}).grid[0]) == {"c", "_b"}


def test_open_ends_of_bins_reach_to_the_outermost_rows(explainer):
    skewed = odd_table(60)["skewed"]
    effect = explainer.ale("skewed", bins=[-np.inf, 2e4, np.inf])
    assert_array_equal(effect.grid[0], [skewed.min(), 2e4, skewed.max()])
    assert_array_equal(effect.counts, [(skewed <= 2e4).sum(), (skewed > 2e4).sum()])


def test_two_counts_for_a_pair_are_not_silently_taken_as_values(explainer):
    with pytest.raises(ValueError, match=r"grid=\{'skewed': 5, 'single': 7}"):
        explainer.pdp(("skewed", "single"), grid=(5, 7))


def test_a_long_list_is_refused_before_it_is_read(explainer):
    with pytest.raises(ValueError, match="the limit is"):
        explainer.pdp("skewed", grid=range(10**15))
    with pytest.raises(ValueError, match="the limit is"):
        explainer.ale("skewed", bins=range(10**15))


def test_dates_may_be_text_but_not_numbers_or_of_a_zone_that_the_column_lacks(explainer):
    found = explainer.pdp("local", grid=["2020-06-01"]).grid[0]
    assert list(found) == [pd.Timestamp("2020-06-01", tz="Europe/Berlin")]
    with pytest.raises(ValueError, match="no unit of time"):
        explainer.pdp("day", grid=[2020, 2021.5])
    with pytest.raises(ValueError, match="time zone"):
        explainer.pdp("day", grid=found)


def test_named_pairs_are_measured_however_weak_they_are():
    X = np.random.default_rng(0).normal(size=(8, 12))
    model = Explainer(lambda rows: rows[:, :10].sum(axis=1) ** 2, X)
    assert model.interactions([*range(10), (11, 10)]).pairwise["x10", "x11"] == 0


def test_a_table_of_several_effects_keeps_numbers_levels_and_times_apart(explainer):
    effects = explainer.pdp(["skewed", "label", "day", ("label", "single")], grid=3)
    table = effects.to_frame()
    assert list(table)[:6] == ["feature", "point", "level", "time", "feature_2", "point_2"]
    for name, column in [("skewed", "point"), ("day", "time")]:
        rows = table[table["feature"] == name]
        assert rows[column].dtype == effects[name].grid[0].dtype
        assert_array_equal(rows[column], effects[name].grid[0])
        assert_array_equal(rows["value"], effects[name].values[:, 0])
    pair = table.dropna(subset="feature_2").pivot(index="level", columns="point_2", values="value")
    assert_array_equal(pair, effects["label", "single"].values[..., 0])


def test_groups_by_quartile_survive_parquet(tmp_path):
    effect = Explainer(mixed_score, mixed_table(60)).pdp("count", by="x")
    effect.to_frame().to_parquet(tmp_path / "table")
    groups = pd.read_parquet(tmp_path / "table")["x"].dropna().unique()
    assert list(groups) == [str(group) for group in effect.grid[1][:-1]]


def test_a_series_by_feature_is_matched_by_name_and_any_other_lists_values():
    X = pd.DataFrame({"a": np.arange(100.0), "b": np.arange(100.0) ** 2})
    ex, counts = Explainer(lambda rows: rows["a"], X), pd.Series({"b": 3, "a": 7})

    assert [len(each.grid[0]) for each in ex.pdp(grid=counts).values()] == [7, 3]
    assert [len(each.counts) for each in ex.ale(bins=counts).values()] == [7, 3]
    assert ex.pdp("a", grid=X["a"].agg(["min", "max"])).grid[0].tolist() == [0, 99]
    assert ex.monotonicity(pd.Series({"b": "down", "a": "up"})).holds
    with pytest.raises(ValueError, match="no feature 'c'"):
        ex.pdp(grid=counts.rename({"b": "c"}))
