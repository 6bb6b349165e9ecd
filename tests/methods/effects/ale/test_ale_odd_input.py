"""Missing values, odd columns, the order of levels, and bad arguments."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from paribus import Explainer
from tests.methods.effects.ale.tables import additive, mixed_table, odd_table, tangled


@pytest.mark.parametrize("dtype", ["float64", "Float64", "double[pyarrow]"])
def test_missing_rows_stay_out_of_the_bins_and_share_the_centring(dtype):
    x = pd.Series(np.random.default_rng(0).uniform(size=200), dtype=dtype)
    x[:30] = None
    effect = Explainer(lambda t: t.x.fillna(9).to_numpy(float), x.to_frame("x")).ale("x")

    shifts = effect.values[:, 0] - effect.grid[0]
    assert effect.counts.sum() == 170
    assert_allclose(shifts, shifts[0])
    assert_allclose(effect.missing, 9 + shifts[0])


def test_missing_label_has_the_effect_that_the_model_gives_it():
    effect = Explainer(additive, mixed_table(missing=True)).ale("colour")

    assert_allclose(effect.missing - effect.values[list(effect.grid[0]).index("red")], 7 - 1)


@pytest.mark.parametrize("total", [False, True])
def test_odd_columns_never_fail_a_call_over_all_features(total):
    X = odd_table()

    def model(table):
        assert list(table.dtypes) == list(X.dtypes)
        return table.x + 5 * table.two + np.tanh(table.infinite)

    effects = Explainer(model, X).ale(total=total)

    level = model(X).mean() if total else 0
    for effect in effects.values():
        assert np.isfinite(effect.values).all()
        assert not pd.isna(effect.grid[0]).any()
    for name in ("constant", "one label", "zeros", "outlier", "id", "day"):
        assert_allclose(effects[name].values, level)
    assert effects["nothing"].values.shape == (0, 1)
    assert_allclose(effects["nothing"].missing, level)
    assert_allclose(np.diff(effects["two"].values[:, 0]), 5)
    assert effects["infinite"].counts.sum() == len(X) - 2
    assert effects["constant"].counts.tolist() == [len(X)]
    assert set(effects.to_frame()["feature"]) == set(X)


def test_pair_with_a_constant_is_zero_and_one_without_rows_is_nan():
    explainer = Explainer(lambda t: t.x * t.constant, odd_table())

    assert not explainer.ale(("x", "constant")).values.any()
    with pytest.warns(UserWarning, match="No row"):
        assert np.isnan(explainer.ale(("x", "two"), bins={"x": [50, 60]}).values).all()
    with pytest.warns(UserWarning, match="No row"):
        assert explainer.ale(("x", "nothing")).values.shape == (21, 0, 1)


def test_one_row_has_no_effect():
    effects = Explainer(tangled, mixed_table(1)).ale(["a", "colour", ("a", "colour")])

    assert [effect.values.ravel().tolist() for effect in effects.values()] == [[0]] * 3


def test_sparse_matrix_equals_its_dense_form():
    X = sparse.random(80, 6, density=0.4, random_state=0, format="csr")
    slopes = np.arange(6.0)
    first, second = (Explainer(lambda t: (t @ slopes) ** 2, each) for each in (X, X.toarray()))

    assert_allclose(first.ale((1, 2)).values, second.ale((1, 2)).values, atol=1e-12)
    assert_allclose(first.interactions().total, second.interactions().total)


def test_column_of_identifiers_is_cut_to_its_commonest_levels():
    X = pd.DataFrame({"id": np.arange(6000).astype(str), "x": np.arange(6000.0)})
    explainer = Explainer(lambda t: t.id.astype(float), X)

    with pytest.warns(UserWarning, match="6,000 levels"):
        effect = explainer.ale()["id"]

    assert len(effect.grid[0]) == 20
    assert_allclose(np.diff(effect.values[:, 0]), np.diff(effect.grid[0].astype(float)))


def test_similar_levels_become_neighbours_whatever_their_declared_order():
    X = mixed_table(1000)
    for declared in (["blue", "unused", "red", "grey", "green"], ["grey", "green", "red", "blue"]):
        X["colour"] = pd.Categorical(X.colour.astype(str), declared)
        walked = list(Explainer(tangled, X).ale("colour").grid[0])
        assert ["red", "green", "blue", "grey"] in (walked, walked[::-1])


@pytest.mark.parametrize("others", [{}, {"twin": list("pqrst")}])
def test_levels_that_nothing_tells_apart_keep_their_declared_order(others):
    X = pd.DataFrame({"level": pd.Categorical(list("abcde"), list("dbeac")), **others})

    assert list(Explainer(lambda t: t.level == "a", X).ale("level").grid[0]) == list("dbeac")


def test_levels_too_rare_to_place_come_last(monkeypatch):
    monkeypatch.setattr("paribus.methods.effects.ale.level_order.MAX_ORDERED_LEVELS", 3)
    X = pd.DataFrame({"level": list("abbccdd"), "x": [3, 1, 2, 5, 6, 2, 5]})

    assert list(Explainer(lambda t: t.x, X).ale("level").grid[0]) == list("bdca")


def test_own_order_and_given_order_are_kept():
    own, given = ["grey", "red", "blue", "green"], ["blue", "grey", "unused", "green", "red"]
    X = mixed_table()
    X["colour"] = pd.Categorical(X.colour, [*own, "unused"], ordered=True)
    explainer = Explainer(tangled, X)

    assert_array_equal(explainer.ale("colour").grid[0], own)
    for order in (given, {"colour": given}):
        effect = explainer.ale(("a", "colour"), order=order)
        assert_array_equal(effect.grid[1], ["blue", "grey", "green", "red"])


@pytest.mark.parametrize(
    ("features", "options", "message"),
    [
        ("size", {"order": ["S", "M"]}, r"lacks \['L'\]"),
        ("size", {"order": ["S", "M", "L", "S"]}, "twice"),
        ("size", {"order": ["S", "M", "XL"]}, "no level 'XL'"),
        ("size", {"order": "SML"}, "list of its levels"),
        ("a", {"order": {"a": [1, 2]}}, "for categorical features"),
        (None, {"order": ["S", "M", "L"]}, "this call has 3"),
        ("a", {"bins": 0}, "at least 1"),
        ("a", {"bins": [2, 1]}, "ascending"),
        ("a", {"total": "yes"}, "True or False"),
        ("a", {"scale": "logit"}, "scale must be"),
        (("a", "b"), {"bins": np.arange(2000)}, "the limit is"),
        (("a", "b"), {"bins": np.arange(1000), "total": True}, "running means"),
    ],
)
def test_bad_arguments_name_their_fault(features, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Explainer(tangled, mixed_table()).ale(features, **options)
