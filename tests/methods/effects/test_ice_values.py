import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from paribus import Explainer
from tests.methods.effects.cases import boosted, by_loop, mixed_score, mixed_table


@pytest.mark.parametrize("engine", ["generic", "tree"])
@pytest.mark.parametrize("task", ["regression", "multiclass"])
def test_ice_is_a_plain_loop_and_its_mean_is_the_pdp(engine, task):
    (model, predict), X = boosted(task), mixed_table(150)
    ex = Explainer(model, X, sample_weight=np.arange(150) % 4, engine=engine)
    curves, means = ex.ice(["x", "kind"], grid=4), ex.pdp(["x", "kind"], grid=4)
    for name, effect in curves.items():
        assert_allclose(effect.individual, by_loop(predict, X, [{name: v} for v in effect.grid[0]]))
        assert_allclose(effect.values, means[name].values)
        assert_allclose(effect.std_error, means[name].std_error)
    assert_allclose(curves["x"].missing, means["x"].missing)


def test_curves_keep_their_rows_across_blocks_and_threads():
    X = np.random.default_rng(0).normal(size=(2_000, 2))
    effect = Explainer(lambda t: t[:, 0] * t[:, 1], X, n_jobs=2).ice(0)
    assert_allclose(effect.individual[..., 0], np.outer(X[:, 1], effect.grid[0]))


def test_centred_curves_start_at_zero_and_missing_moves_with_them():
    ex = Explainer(mixed_score, mixed_table(60))
    plain, centred = ex.ice("x"), ex.ice("x", centered=True)
    assert_allclose(centred.individual, plain.individual - plain.individual[:, :1])
    assert_allclose(centred.missing, plain.missing - plain.values[0])


def test_derivative_of_a_parabola_is_exact_inside_an_uneven_unsorted_grid():
    X = np.random.default_rng(0).normal(size=(20, 2))
    ex = Explainer(lambda t: t[:, 0] ** 2 * t[:, 1], X)
    slopes = ex.ice(0, grid=[1, 4, 0, 1.5], derivative=True).individual[..., 0]
    assert_allclose(slopes, np.outer(X[:, 1], [2, 4 + 1.5, 0 + 1, 3]))


def test_derivative_of_a_date_is_per_day_and_levels_have_none():
    X = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=5, freq="2D"), "s": list("aabbc")})
    ex = Explainer(lambda rows: 3.0 * rows["day"].dt.day, X)
    effects = ex.ice(derivative=True)
    assert list(effects) == ["day"]
    assert_allclose(effects["day"].individual, 3)
    with pytest.raises(ValueError, match="'s' is categorical"):
        ex.ice("s", derivative=True)


@pytest.mark.parametrize("rows", [10, [5, 2, -1]])
def test_weights_follow_chosen_rows(rows):
    X, weights = mixed_table(50), np.arange(50.0)
    ex = Explainer(mixed_score, X, sample_weight=weights)
    part, whole = ex.ice("near", rows=rows), ex.ice("near")
    assert part.n_rows == len(part.rows) == (10 if rows == 10 else 3)
    assert_array_equal(part.individual, whole.individual[part.rows])
    assert_allclose(part.values, np.average(part.individual, axis=0, weights=weights[part.rows]))


def test_a_result_past_the_limit_is_refused_before_any_prediction():
    calls = []
    ex = Explainer(lambda t: calls.append(1) or t[:, 0], np.arange(20_000.0)[:, None])
    calls.clear()
    with pytest.raises(ValueError, match="rows=1000"):
        ex.ice(0, grid=np.arange(30_000))
    assert not calls


def _correlated(strength):
    x, noise = np.random.default_rng(0).random((2, 800))
    X = np.c_[x, strength * x + (1 - strength) * noise]
    return X, Explainer(lambda t: t.sum(axis=1), X)


def test_within_support_keeps_each_curve_near_its_own_row():
    X, ex = _correlated(0.9)
    kept, whole = ex.ice(0, within_support=True), ex.ice(0)
    present, distance = ~np.isnan(kept.individual[..., 0]), np.abs(X[:, :1] - kept.grid[0])
    assert present[distance < 0.01].mean() > 0.9
    assert not present[distance > 0.5].any()
    assert_array_equal(kept.individual[present], whole.individual[present])
    assert_array_equal(kept.values, whole.values)


def test_extrapolation_is_small_for_independent_features_and_large_for_correlated_ones():
    assert _correlated(0)[1].extrapolation(0).values.mean() < 0.05
    ex = _correlated(0.9)[1]
    share = ex.extrapolation(0)
    assert share.values.shape == (50, 1)
    assert share.values.min() > 0.5
    assert_allclose(share.values, np.isnan(ex.ice(0, within_support=True).individual).mean(axis=0))


@pytest.mark.parametrize("engine", ["generic", "tree"])
@pytest.mark.parametrize("centered", [False, True])
def test_other_rows_get_curves_on_the_grid_of_x_and_a_mark_at_their_own_value(engine, centered):
    (model, predict), X = boosted("regression"), mixed_table(100)
    other = mixed_table(3, seed=4).assign(near=[-9, 0.1, 9]).set_axis(list("uvw"))
    ex = Explainer(model, X, engine=engine)

    effect = ex.ice("near", X=other, rows=[2, 1], grid=5, centered=centered)

    chosen = other.iloc[[2, 1]]
    curves = by_loop(predict, chosen, [{"near": v} for v in ex.pdp("near", grid=5).grid[0]])
    starts = curves[:, :1] * centered
    assert_allclose(effect.individual, curves - starts, atol=1e-12)
    assert (effect.rows.tolist(), effect.row_labels.tolist()) == ([2, 1], ["w", "v"])
    marks = effect._chart(0).lines
    expected = zip(chosen["near"], predict(chosen) - starts[:, 0, 0], strict=True)
    assert_allclose(
        sorted(zip(marks.own_positions, marks.own_values, strict=True)), sorted(expected)
    )


@pytest.mark.parametrize(
    ("method", "flag"),
    [("ice", "centered"), ("ice", "derivative"), ("ice", "within_support"), ("ale", "total")],
)
def test_text_is_no_flag(method, flag):
    with pytest.raises(TypeError, match=f"{flag} must be True or False"):
        getattr(Explainer(mixed_score, mixed_table(20)), method)("near", **{flag: "no"})
