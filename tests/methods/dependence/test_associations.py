import pickle
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.stats.contingency import association

from paribus import Explainer
from paribus.methods.dependence.associations import association_matrix, association_tiles


def associations(X, **options):
    return Explainer(lambda t: np.zeros(t.shape[0]), X, **options).associations()


@pytest.fixture
def mixed():
    random = np.random.default_rng(0)
    a, b, c, d = random.normal(size=(4, 400)) + random.normal(size=400)
    return pd.DataFrame(
        {
            "a": np.where(d > 1, np.nan, a),
            "b": np.where(c < -1, np.nan, b),
            "three": np.digitize(c, [-1, 1]).astype(str),
            "five": pd.Series(np.digitize(d, [-1, 0, 1]).astype(str)).mask(a > 1),
            "flag": a + b > 0,
        }
    )


def test_each_kind_of_pair_has_its_textbook_value(mixed, make_frame):
    result, known = associations(make_frame(mixed)), mixed.dropna(subset="a")
    eta = known.groupby("three")["a"].transform("mean").std() / known["a"].std()

    assert result["a", "b"] == pytest.approx(abs(mixed["a"].corr(mixed["b"])))
    assert result["a", "three"] == pytest.approx(eta)
    for other in ("three", "flag"):
        table = pd.crosstab(mixed["five"].fillna("missing"), mixed[other])
        assert result["five", other] == pytest.approx(association(table, "cramer"))
    assert np.array_equal(result.values, result.values.T)


def test_integer_weights_equal_repeated_rows(mixed):
    weights = np.arange(400) % 4
    repeated = associations(mixed.loc[mixed.index.repeat(weights)])

    np.testing.assert_allclose(associations(mixed, sample_weight=weights).values, repeated.values)


def test_units_do_not_matter(mixed):
    moved = mixed.assign(a=mixed["a"] + 1e12, b=mixed["b"] * 1e-12)

    np.testing.assert_allclose(associations(moved).values, associations(mixed).values, atol=1e-4)


def test_many_levels_show_real_association_and_not_chance():
    random = np.random.default_rng(0)
    town = random.integers(0, 1_000, 3_000)
    columns = {"town": town, "state": town % 7, "colour": random.integers(0, 4, 3_000)}
    X = pd.DataFrame(columns).astype(str).assign(height=np.sin(town), noise=random.random(3_000))
    result = associations(X)

    assert [result["town", "state"], result["town", "height"]] == pytest.approx([1, 1])
    assert max(result["town", "noise"], result["town", "colour"]) < 0.25


@pytest.mark.filterwarnings("error")
def test_empty_constant_and_identifier_columns_go_with_nothing(odd_table):
    result = associations(odd_table)

    assert np.isfinite(result.values).all()
    for name in ("empty", "no labels", "constant", "identifier"):
        assert result.values[result.features.index(name)].sum() == 1
    assert np.array_equal(associations(odd_table.head(1)).values, np.eye(odd_table.shape[1]))


def test_wide_table_equals_numpy_and_plots_its_strongest_features():
    X = np.random.default_rng(0).normal(size=(200, 600))
    X[:, 590] = -X[:, 2]
    result = pickle.loads(pickle.dumps(associations(X)))
    shown = [text.get_text() for text in result.plot().get_yticklabels()]

    np.testing.assert_allclose(result.values, abs(np.corrcoef(X.T)), atol=1e-9)
    assert list(result.to_frame().iloc[0, :2]) == ["x2", "x590"]
    assert len(shown) == 25
    assert abs(shown.index("x2") - shown.index("x590")) == 1


def test_long_table_states_its_sample():
    assert associations(np.random.default_rng(0).random((120_000, 2))).n_rows == 100_000


def test_look_up_needs_two_known_features(mixed):
    with pytest.raises(TypeError, match="two features"):
        associations(mixed)["a"]
    with pytest.raises(ValueError, match="no feature 'thre'"):
        associations(mixed)["a", "thre"]


@pytest.mark.parametrize("n_leading", [0, 1, 2, 3])
def test_tiles_of_leading_features_hold_each_of_their_pairs_and_no_other(mixed, n_leading):
    table = Explainer(lambda t: np.zeros(len(t)), mixed)._context.data
    whole, count = association_matrix(table), len(mixed.columns)
    for leading in map(list, combinations(range(count), n_leading)):
        found, is_wanted = np.full((count, count), np.nan), np.isin(np.arange(count), leading)
        for first, second, strengths in association_tiles(table, np.array(leading, int)):
            found[np.ix_(first, second)], found[np.ix_(second, first)] = strengths, strengths.T
        expected = np.where(is_wanted | is_wanted[:, None], whole, np.nan)
        pairs = np.triu_indices(count, 1)
        np.testing.assert_allclose(found[pairs], expected[pairs], atol=1e-7)
