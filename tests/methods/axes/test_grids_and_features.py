import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from paribus import Explainer
from paribus.data.distribution import Distribution
from paribus.data.histogram import Histogram
from paribus.data.table.column import Column
from paribus.methods.axes.bins import bin_edges, locate
from tests.methods.effects.cases import mixed_score, mixed_table, odd_model, odd_table


def _grid(values, **options):
    X = pd.DataFrame({"a": values})
    return Explainer(lambda rows: np.zeros(len(rows)), X).pdp("a", **options).grid[0]


def test_a_grid_is_even_between_quantiles_or_takes_few_values_as_they_are():
    assert_allclose(_grid(np.arange(1, 101) + 0.5, grid=3), [5.5, 50.5, 95.5])
    assert_array_equal(_grid([7.5, 1e9, 0.1, np.nan, np.inf]), [0.1, 7.5, 1e9])


def test_whole_numbers_and_whole_days_get_whole_grids():
    assert _grid(np.arange(1_000)).dtype.kind == "i"
    assert (_grid(np.r_[np.arange(1_000.0), np.nan]) % 1 == 0).all()
    for zone in (None, "America/New_York"):
        days = pd.DatetimeIndex(_grid(pd.date_range("2020-01-01", periods=700, tz=zone)))
        assert set(days.tz_localize(None).diff()[1:]) == {pd.Timedelta(weeks=2)}
        assert (days == days.normalize()).all()
        assert str(days.tz) == str(zone)


def test_a_feature_that_is_nearly_all_zeros_is_tried_where_it_varies():
    grid = _grid(np.r_[np.zeros(4_800), np.linspace(-10, 30, 200)])
    assert len(grid) == 50
    assert 0 in grid
    assert grid[0] < -7
    assert grid[-1] > 27


def test_given_values_keep_their_order_and_their_fractions():
    ex = Explainer(lambda rows: 2.0 * rows["a"], pd.DataFrame({"a": [1, 2, 3]}))
    effect = ex.pdp("a", grid=[2.5, 1])
    assert effect.grid[0].tolist() == [2.5, 1]
    assert effect.values[:, 0].tolist() == [5, 2]
    assert effect.counts.tolist() == [2, 1]


def test_unused_levels_are_left_out_unless_asked_for():
    values = pd.Categorical(list("bbac"), categories=list("cxba"))
    assert list(_grid(values, grid=2)) == ["c", "b", "a"]
    assert list(_grid(values, grid=["x", "a"])) == ["x", "a"]
    assert list(_grid(values, grid={"a": 1})) == ["b"]


def test_the_model_receives_the_dtypes_of_x():
    X = odd_table()

    def model(rows):
        assert rows.dtypes.equals(X.dtypes)
        return odd_model(rows)

    assert len(Explainer(model, X).pdp(grid=5)) == X.shape[1]


@pytest.mark.parametrize("method", ["pdp", "ice", "m_plot", "extrapolation", "overlay"])
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_no_odd_column_fails_a_call_over_all_features(method):
    X = odd_table()
    effects = getattr(Explainer(odd_model, X, odd_model(X)), method)()
    assert list(effects) == list(X)
    for effect in effects.values():
        assert not pd.isna(effect.grid[0]).any()
        assert np.isfinite(effect.values).all()
        assert len(effect.values) == len(effect.grid[0])
        assert len(effect.to_frame()) >= effect.values.size
        assert "<b>" not in effect._repr_html_().removeprefix(
            '<div class="tex2jax_ignore mathjax_ignore"><b>'
        )
    assert len(effects["empty"].values) == 0
    assert set(effects.to_frame()["feature"]) >= set(X) - {"empty", "infinite", "no labels"}


def test_an_identifier_column_is_cut_short_with_a_warning_or_refused_by_name():
    X = pd.DataFrame({"id": [f"row {i}" for i in range(6_000)]})
    ex = Explainer(lambda rows: np.zeros(len(rows)), X)
    with pytest.warns(UserWarning, match="6,000 levels"):
        assert len(ex.pdp(grid=3)["id"].values) == 3
    with pytest.raises(ValueError, match="limit is 5,000"):
        ex.pdp("id")


@pytest.mark.parametrize("count", [1, 7, 11, 43, 500])
def test_bin_edges_are_the_values_at_integer_ranks(count):
    values = np.sort(np.random.default_rng(0).integers(0, 300, 473)).astype(float)
    ranks = (len(values) * np.arange(1, count + 1) + count - 1) // count
    edges = bin_edges(Column("a", "numeric"), Distribution.of(values), count)
    assert_array_equal(edges, np.unique(values[np.r_[0, ranks - 1]]))


def test_bins_are_closed_on_the_right_and_the_first_on_both_sides():
    numbers = np.array([0, 1, 1.5, 2, np.nan, 3, -np.inf])
    assert locate(np.array([0.0, 1, 2]), numbers).tolist() == [0, 0, 1, 1, 2, 3, 3]


def test_the_histogram_sketch_matches_the_data_and_keeps_a_heap_sharp():
    values = np.r_[np.random.default_rng(0).normal(size=9_000), np.full(1_000, 0.52)]
    edges = np.linspace(-3, 3, 61)
    sketch = Histogram.of(Column("a", "numeric"), Distribution.of(values))
    assert_allclose(sketch.between(edges), np.histogram(values, edges)[0] / 10_000, atol=0.0015)


def test_effects_are_keyed_as_asked_and_found_by_name_or_position():
    effects = Explainer(mixed_score, mixed_table(30)).pdp([1, "x", ("count", 3)], grid=3)
    assert list(effects) == [1, "x", ("count", 3)]
    assert effects["near"] is effects[1]
    assert effects[0] is effects["x"]
    assert effects[2, "kind"].features == ("count", "kind")
    assert "kind" not in effects
    with pytest.raises(KeyError, match="no effect of 'nope'"):
        effects["nope"]


def test_integer_and_tuple_column_names_come_before_positions_and_pairs():
    X = pd.DataFrame([[1.0, 2.0], [3.0, 4.0]])
    numbered = Explainer(lambda rows: rows[0], X.set_axis([1, 0], axis=1))
    assert numbered.pdp(0).grid[0].tolist() == numbered.pdp()[0].grid[0].tolist() == [2, 4]
    names = [("a", "x"), ("a", "y")]
    nested = Explainer(lambda rows: rows["a", "y"], X.set_axis(pd.Index(names), axis=1))
    assert nested.pdp(("a", "y")).values.shape == (2, 1)
    assert nested.pdp(tuple(names)).to_frame().columns[:2].tolist() == names


def test_a_tidy_table_has_a_row_per_point_and_output_and_survives_a_clash_of_names():
    X = pd.DataFrame({"value": [1.0, 2.0, np.nan]})
    effect = Explainer(lambda rows: np.outer(rows["value"].fillna(9), [1, 10]), X).pdp(0)
    table = effect.to_frame()
    assert list(table) == ["value (feature)", "output", "value", "std_error", "count"]
    assert_array_equal(table["value (feature)"], [1, 1, 2, 2, np.nan, np.nan])
    assert table["value"].tolist() == [1, 10, 2, 20, 9, 90]


@pytest.mark.parametrize("method", ["pdp", "ice", "m_plot", "extrapolation", "overlay"])
def test_results_pickle_without_the_model_and_stay_read_only(method):
    effects = getattr(Explainer(lambda rows: mixed_score(rows), mixed_table(40)), method)()
    copy = pickle.loads(pickle.dumps(effects))
    pd.testing.assert_frame_equal(copy.to_frame(), effects.to_frame())
    assert repr(copy) == repr(effects)
    with pytest.raises(ValueError, match="read-only"):
        copy["x"].values[0] = 0


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("pdp", {"features": "neer"}, "near"),
        ("pdp", {"features": []}, "empty"),
        ("pdp", {"features": {"x"}}, "not a set"),
        ("pdp", {"features": [True, False]}, "mask"),
        ("pdp", {"features": ("x", 0)}, "twice"),
        ("pdp", {"features": (0, 1, 2)}, "pass a list"),
        ("pdp", {"features": "x", "grid": 1}, "at least 2"),
        ("pdp", {"features": "x", "grid": 10**9}, "limit"),
        ("pdp", {"features": "x", "grid": [0, np.inf]}, "finite"),
        ("pdp", {"features": "x", "grid": [np.nan]}, "missing"),
        ("pdp", {"features": "kind", "grid": ["z"]}, "no level 'z'"),
        ("pdp", {"features": (0, 1), "grid": [[0, 1], [0, 1]]}, "mapping"),
        ("pdp", {"features": (0, 1), "grid": np.arange(2_000)}, "2,000 × 2,000"),
        ("pdp", {"grid": {"nope": 3}}, "no feature 'nope'"),
        ("pdp", {"percentiles": (5, 95)}, "from 0 to 1"),
        ("pdp", {"features": "x", "by": "x"}, "both"),
        ("pdp", {"features": (0, 1), "by": "kind"}, "not pairs"),
        ("pdp", {"background": "train"}, "training"),
        ("ice", {"features": (0, 1)}, "one feature at a time"),
        ("m_plot", {"features": "x", "bins": [2, 1]}, "ascending"),
    ],
)
def test_bad_arguments_are_named(method, arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        getattr(Explainer(mixed_score, mixed_table(30)), method)(**arguments)


@pytest.mark.parametrize("most_edges", [4, 99, 101, 300])
def test_each_number_is_in_the_bin_whose_edges_hold_it(most_edges):
    edges = [np.array([0.0, 1]), np.array([-2.0, 0, 5]), np.arange(most_edges) - 1.0]
    numbers = np.r_[np.arange(-3, most_edges + 1, 0.5), -0.0, np.nan, np.inf, -np.inf]
    for own in edges:
        bins = pd.cut(numbers, own, labels=False, include_lowest=True)
        expected = np.where(np.isnan(numbers), len(own) - 1, np.nan_to_num(bins, nan=len(own)))
        np.testing.assert_array_equal(locate(own, numbers), expected)
