"""ALE against closed forms, plain loops and invariants."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestRegressor

from paribus import Explainer
from tests.methods.effects.ale.tables import TERMS, additive, mixed_table, tangled

PAIRS = [term for term in TERMS if isinstance(term, tuple)]
FIELDS = ["values", "std_error", "counts", "local_effects", "local_std_error", "local_spread"]


def assert_same(first, second, fields=FIELDS, atol=1e-9):
    for key in first:
        for a, b in zip(first[key].grid, second[key].grid, strict=True):
            assert_array_equal(a, b)
        for field in fields:
            assert_allclose(getattr(first[key], field), getattr(second[key], field), atol=atol)


def test_linear_model_has_its_coefficients_as_slopes(make_frame):
    X = mixed_table()[["a", "b"]]
    effects = Explainer(
        lambda t: 3 * np.asarray(t["a"]) - 2 * np.asarray(t["b"]), make_frame(X)
    ).ale()

    for name, slope in [("a", 3), ("b", -2)]:
        edges, counts = effects[name].grid[0], effects[name].counts
        centre = np.average((edges[:-1] + edges[1:]) / 2, weights=counts)
        assert_allclose(effects[name].values[:, 0], slope * (edges - centre), atol=1e-12)
        assert effects[name].missing is None


def test_ale_is_straight_where_pdp_is_bent_by_impossible_rows():
    random = np.random.default_rng(0)
    x1 = random.uniform(size=500)
    X = pd.DataFrame({"x1": x1, "x2": x1 + random.uniform(-0.1, 0.1, 500)})
    explainer = Explainer(lambda t: np.where((t.x1 > 0.7) & (t.x2 < 0.3), 2, t.x1 + t.x2), X)

    for name in X:
        ale, pdp = explainer.ale(name), explainer.pdp(name)
        assert np.ptp(ale.values[:, 0] - ale.grid[0]) < 1e-12
        assert np.ptp(pdp.values[:, 0] - pdp.grid[0]) > 0.15


def test_ignored_feature_has_a_sloped_m_plot_and_a_flat_ale():
    explainer = Explainer(lambda t: t.a, mixed_table())

    assert np.ptp(explainer.m_plot("b").values) > 1
    assert not explainer.ale("b").values.any()


def test_additive_model_has_zero_ale_for_every_kind_of_pair():
    for effect in Explainer(additive, mixed_table()).ale(PAIRS, bins=6).values():
        assert_allclose(effect.values, 0, atol=1e-12)
        assert_allclose(effect.std_error, 0, atol=1e-12)


def test_two_categories_in_a_full_design_give_the_anova_interaction():
    table = np.random.default_rng(0).normal(size=(4, 3))
    X = np.indices(table.shape).reshape(2, -1).T
    explainer = Explainer(lambda rows: table[rows[:, 0], rows[:, 1]], X, categorical=[0, 1])
    order = {0: [2, 0, 3, 1], 1: [1, 2, 0]}

    pure, total = (explainer.ale((0, 1), order=order, total=each) for each in (False, True))

    cells = np.ix_(order[0], order[1])
    interaction = table - table.mean(0) - table.mean(1)[:, None] + table.mean()
    assert_allclose(pure.local_effects[..., 0], np.diff(np.diff(table[cells], axis=0), axis=1))
    assert_allclose(pure.values[..., 0], interaction[cells], atol=1e-12)
    assert_allclose(total.counts, 1)


@pytest.mark.parametrize("pair", PAIRS)
def test_total_is_a_level_plus_both_main_effects_plus_the_interaction(pair):
    explainer = Explainer(tangled, mixed_table(missing=True))
    first, second, joint = explainer.ale([*pair, pair], bins=5).values()

    parts = first.values[:, None] + second.values[None] + joint.values
    assert np.ptp(explainer.ale(pair, bins=5, total=True).values - parts) < 1e-12
    assert np.ptp(explainer.ale(pair[0], bins=5, total=True).values - first.values) < 1e-12


@pytest.mark.parametrize("bins", [3, [-0.5, 0, 1]], ids=["quantiles", "own edges"])
@pytest.mark.parametrize("term", [("a",), ("colour",), *PAIRS])
def test_total_of_an_additive_model_is_the_partial_dependence_of_the_rows_in_its_bins(term, bins):
    X = mixed_table(missing=True)
    bins = {name: bins for name in term if name in ("a", "b")}
    found = Explainer(additive, X).ale(term, bins=bins, total=True)

    grid, inside = dict(zip(term, found.grid, strict=True)), X.dropna(subset=list(term))
    for name in bins:
        inside = inside[inside[name].between(*grid[name][[0, -1]])]
    expected = Explainer(additive, X).pdp(term, grid=grid, background=inside)
    assert_allclose(found.values, expected.values, atol=1e-12)
    if expected.missing is not None:
        assert_allclose(found.missing, expected.missing, atol=1e-12)


@pytest.mark.parametrize("pair", PAIRS)
def test_naming_a_pair_the_other_way_round_transposes_it(pair):
    X = mixed_table(60).assign(a=np.arange(60.0) % 10, b=np.arange(60.0) % 5)  # tied donors
    one, other = Explainer(tangled, X).ale([pair, pair[::-1]]).values()

    for field in FIELDS:
        assert_allclose(getattr(one, field), getattr(other, field).swapaxes(0, 1), atol=1e-10)


def test_empty_cell_borrows_from_the_lowest_of_equally_near_cells():
    X = np.array([[0.0, 0.0], [2.0, 2.0]])
    effect = Explainer(lambda t: (t[:, 0] * t[:, 1]) ** 2, X).ale((0, 1), bins=[0, 1, 2])

    assert_array_equal(effect.counts, [[1, 0], [0, 1]])
    assert_array_equal(effect.local_effects[..., 0], [[1, 1], [1, 9]])


def test_bin_without_rows_borrows_the_slope():
    X = np.array([[0.5], [0.7], [8.0], [9.0], [50.0]])
    effect = Explainer(lambda t: 2 * t[:, 0], X).ale(0, bins=[0, 1, 7, 10])

    assert_array_equal(effect.counts, [2, 0, 2])
    assert_allclose(np.diff(effect.values[:, 0]), [2, 12, 6])


def test_local_effects_of_levels_equal_a_loop_over_the_rows_of_both():
    X = mixed_table()
    effect = Explainer(tangled, X).ale("colour")

    for step, (low, high) in enumerate(zip(effect.grid[0], effect.grid[0][1:], strict=False)):
        rows = X[X.colour.isin([low, high])]
        changes = tangled(rows.assign(colour=high)) - tangled(rows.assign(colour=low))
        assert effect.local_counts[step] == len(rows)
        assert_allclose(effect.local_effects[step], changes.mean())
        assert_allclose(effect.local_spread[step], changes.std(), atol=1e-12)
        assert_allclose(effect.local_std_error[step], pd.Series(changes).sem(), atol=1e-12)


def test_integer_weights_equal_repeated_rows():
    X = mixed_table(missing=True)
    weights = np.random.default_rng(1).integers(0, 4, len(X))
    weighted = Explainer(tangled, X, sample_weight=weights)
    repeated = Explainer(tangled, X.loc[X.index.repeat(weights)])

    for total in (False, True):
        first, second = (each.ale(TERMS, bins=5, total=total) for each in (weighted, repeated))
        assert_same(first, second, ["values", "local_effects", "local_spread"])
        assert_allclose(first["a"].missing, second["a"].missing)


def test_row_order_blocks_and_threads_change_nothing(monkeypatch):
    X = mixed_table(missing=True)
    whole = Explainer(tangled, X, n_jobs=1).ale(TERMS, bins=5)
    monkeypatch.setattr("paribus.engines.generic.engine.CALL_ROWS", 256)

    shuffled = Explainer(tangled, X.sample(frac=1, random_state=0), n_jobs=2)

    assert_same(whole, shuffled.ale(TERMS, bins=5))


def test_each_output_is_explained_as_if_alone():
    X = mixed_table()
    both = Explainer(lambda t: np.c_[additive(t), tangled(t)], X).ale(TERMS, bins=4)

    for key, alone in Explainer(tangled, X).ale(TERMS, bins=4).items():
        assert_allclose(both[key].values[..., 1:], alone.values, atol=1e-12)
        assert_allclose(both[key].std_error[..., 1:], alone.std_error, atol=1e-9)


@pytest.mark.parametrize("is_classifier", [False, True])
def test_engines_agree(is_classifier):
    X = mixed_table(missing=True)
    y = tangled(X)
    if is_classifier:
        X, y = X.astype({"colour": "category", "size": "category"}), pd.qcut(y, 3, labels=False)
        model = HistGradientBoostingClassifier(max_iter=8, min_samples_leaf=5).fit(X, y)
    else:
        X = X.assign(**{name: pd.factorize(X[name])[0] for name in ("colour", "size")})
        model = RandomForestRegressor(8, max_depth=5, random_state=0).fit(X, y)
    options = {"categorical": ["colour", "size"], "sample_weight": np.arange(len(X)) % 3}
    tree, generic = (Explainer(model, X, engine=e, **options) for e in ("tree", "generic"))

    for scale in ("response", "raw"):
        assert_same(*(each.ale(TERMS, bins=4, scale=scale) for each in (tree, generic)), atol=1e-7)
        subset = ["a", "b", "colour"]
        first, second = (e.interactions(subset, rows=40, scale=scale) for e in (tree, generic))
        pd.testing.assert_frame_equal(first.to_frame(), second.to_frame())


@pytest.mark.parametrize(
    ("features", "per_row"),
    [("a", 2), ("flag", 2), ("colour", 3), (("a", "b"), 4), (("colour", "a"), 6), (None, 11)],
)
def test_predicted_rows_stay_within_the_stated_cost(features, per_row):
    X, seen = mixed_table(missing=True), []
    explainer = Explainer(lambda t: seen.append(len(t)) or tangled(t), X)
    seen.clear()

    explainer.ale(features)

    assert sum(seen) == per_row * len(X)


def test_frame_has_each_row_counted_once_and_survives_pickling():
    X = mixed_table(missing=True)
    effects = pickle.loads(pickle.dumps(Explainer(tangled, X).ale(TERMS, bins=4)))

    for name in ("a", "colour"):
        frame = effects[name].to_frame()
        assert frame["count"].sum() == len(X)
        assert_allclose(frame["local_effect"][1:-1], np.diff(frame["value"][:-1]))
    assert effects["colour", "a"].to_frame()["count"].sum() == len(X.dropna(subset=["colour", "a"]))
    assert len(effects.to_frame()) == sum(len(each.to_frame()) for each in effects.values())
    assert "ALE of a" in repr(effects["a"])


@pytest.mark.parametrize("total", [False, True])
def test_a_number_with_two_values_is_centred_like_two_levels(total):
    X = mixed_table(missing=True)
    terms, numeric = ["flag", ("b", "flag"), ("flag", "colour")], X.astype({"flag": int})
    order = {"colour": ["red", "green", "blue", "grey"]}
    found, expected = (
        Explainer(tangled, t).ale(terms, bins=3, order=order, total=total) for t in (numeric, X)
    )

    assert_same(found, expected, ["values", "std_error", "local_effects"])
    assert [found[term].counts.shape for term in terms] == [(1,), (3, 1), (1, 4)]
    if not total:
        assert_allclose(found["flag"].values[numeric["flag"]].mean(), 0, atol=1e-12)
