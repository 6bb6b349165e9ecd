import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.inspection import partial_dependence

from paribus import Explainer
from tests.methods.effects.cases import boosted, by_loop, mixed_score, mixed_table

engines = pytest.mark.parametrize("engine", ["generic", "tree"])


@engines
@pytest.mark.parametrize("task", ["regression", "binary", "multiclass"])
def test_pdp_is_the_weighted_mean_of_a_plain_loop(engine, task):
    (model, predict), X = boosted(task), mixed_table(1_100)
    weights = np.random.default_rng(0).integers(0, 20, len(X))
    ex = Explainer(model, X, sample_weight=weights, engine=engine)
    effects = ex.pdp(["x", "kind", ("kind", "near")], grid=3)

    def mean(assignments):
        return np.average(by_loop(predict, X, assignments), axis=0, weights=weights)

    for name in ("x", "kind"):
        assert_allclose(effects[name].values, mean([{name: v} for v in effects[name].grid[0]]))
    assert_allclose(effects["x"].missing, mean([{"x": np.nan}])[0])
    assert effects["kind"].missing is None
    pair = effects["kind", "near"]
    cells = [{"kind": a, "near": b} for a in pair.grid[0] for b in pair.grid[1]]
    assert_allclose(pair.values, mean(cells).reshape(4, 3, -1))
    assert pair.counts.sum() == (weights > 0).sum()


@engines
def test_by_gives_each_group_its_own_pdp(engine):
    (model, _), X = boosted("regression"), mixed_table(1_500)
    grid = [-1.0, 0.5]
    effect = Explainer(model, X, engine=engine).pdp("x", by="kind", grid=grid)

    assert (effect.features, effect.by) == (("x", "kind"), "kind")
    assert_array_equal(effect.counts.sum(axis=0), X.dropna()["kind"].value_counts(sort=False))
    for group, label in enumerate(effect.grid[1]):
        alone = Explainer(model, X[X["kind"] == label], engine=engine).pdp("x", grid=grid)
        assert_allclose(effect.values[:, group], alone.values)
        assert_allclose(effect.missing[group], alone.missing)
        tolerance = 1e-9 if label == "d" else 0.1  # a rare group's error uses all its rows
        assert_allclose(effect.std_error[:, group], alone.std_error, rtol=tolerance)


def test_by_a_number_groups_by_quartile_and_keeps_missing_apart():
    X = pd.DataFrame({"a": 0.0, "b": np.r_[np.arange(1.0, 13), np.nan]})
    effects = Explainer(lambda rows: rows["b"].fillna(-1), X).pdp(by="b")

    assert list(effects) == ["a"]
    assert effects["a"].grid[1][1] == pd.Interval(3.0, 6.0)
    assert effects["a"].grid[1][-1] is None
    assert_allclose(effects["a"].values[0, :, 0], [2, 5, 8, 11, -1])


@pytest.mark.parametrize("by", [None, "kind"])
def test_errors_agree_between_engines_and_threads(by):
    (model, _), X = boosted("regression"), mixed_table(2_500)
    weights = np.random.default_rng(0).exponential(size=len(X))
    tree, generic, threaded = (
        Explainer(model, X, sample_weight=weights, engine=engine, n_jobs=n_jobs).pdp(
            "x", by=by, grid=20
        )
        for engine, n_jobs in [("tree", 1), ("generic", 1), ("generic", 2)]
    )
    assert_allclose(tree.values, generic.values)
    assert_allclose(tree.std_error, generic.std_error)
    assert_array_equal(threaded.values, generic.values)
    assert_array_equal(threaded.std_error, generic.std_error)


@pytest.mark.parametrize("n_rows", [300, 1_001, 4_000])
@pytest.mark.parametrize("by", [None, "kind"])
def test_generic_engine_predicts_no_row_twice(n_rows, by):
    sizes = []
    ex = Explainer(lambda rows: sizes.append(len(rows)) or mixed_score(rows), mixed_table(n_rows))
    sizes.clear()
    ex.pdp("near", grid=7, by=by)
    assert sum(sizes) == 7 * n_rows


@engines
def test_pdp_equals_scikit_learn_brute_force(engine):
    X = np.random.default_rng(0).normal(size=(150, 3))
    model = RandomForestRegressor(5, max_depth=4, random_state=0).fit(X, X[:, :2] * X[:, 1:])
    ex = Explainer(model, X, engine=engine)
    for features in [(0,), (2, 0)]:
        theirs = partial_dependence(model, X, features, grid_resolution=4, method="brute")
        ours = ex.pdp(features, grid=dict(zip(features, theirs["grid_values"], strict=True)))
        assert_allclose(np.moveaxis(ours.values, -1, 0), theirs["average"])


def test_training_background_is_recursion_with_the_baseline():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 3)) + rng.normal(size=(300, 1))
    y = 5 + X[:, 0] * X[:, 1]
    model = GradientBoostingRegressor(n_estimators=10, random_state=0).fit(X, y)
    ex = Explainer(model, X)
    for features in [(0,), (1, 0)]:
        theirs = partial_dependence(model, X, features, grid_resolution=4, method="recursion")
        grid = dict(zip(features, theirs["grid_values"], strict=True))
        ours = ex.pdp(features, grid=grid, background="training")
        assert_allclose(ours.values[..., 0], theirs["average"][0] + y.mean())
    assert not np.allclose(ex.pdp(0, background="training").values, ex.pdp(0).values, atol=0.01)


def test_training_background_is_refused_where_it_has_no_meaning():
    (model, _), X = boosted("binary"), mixed_table(50)
    with pytest.raises(ValueError, match='scale="raw"'):
        Explainer(model, X).pdp("x", background="training")
    assert Explainer(model, X).pdp("x", background="training", scale="raw").units == "log-odds"
    generic = Explainer(mixed_score, X)
    with pytest.raises(ValueError, match="needs the tree engine") as caught:
        generic.pdp("x", background="training")
    assert generic.engine_reason.rstrip(".") in str(caught.value)


@engines
def test_a_background_table_replaces_the_rows_but_not_the_grid(engine):
    (model, predict), X, other = boosted("regression"), mixed_table(80), mixed_table(30, seed=5)
    ex = Explainer(model, X, sample_weight=np.arange(80), engine=engine)
    effect = ex.pdp("near", grid=4, background=other[other.columns[::-1]])

    assert effect.n_rows == 30
    assert_array_equal(effect.grid[0], ex.pdp("near", grid=4).grid[0])
    expected = by_loop(predict, other, [{"near": v} for v in effect.grid[0]])
    assert_allclose(effect.values, expected.mean(axis=0))
    assert_allclose(effect.std_error, expected.std(axis=0, ddof=1) / np.sqrt(30))


def test_a_background_may_have_levels_that_x_lacks():
    ex = Explainer(lambda t: t["a"] + t["s"].str.len(), pd.DataFrame({"a": [0.0, 1], "s": "x"}))
    effect = ex.pdp("a", by="s", background=pd.DataFrame({"a": 0.0, "s": ["x", "long"]}))
    assert list(effect.grid[1]) == ["x", "long"]
    assert_allclose(effect.values[..., 0], [[1, 4], [2, 5]])


@pytest.mark.parametrize(("size", "offset"), [(1, 0), (1e-12, 0), (1, 1e12)])
def test_a_linear_model_has_a_straight_pdp_at_any_magnitude(size, offset):
    X = np.random.default_rng(0).normal(size=(1_200, 2))
    effect = Explainer(lambda rows: offset + size * (rows @ [2, 3]), X).pdp(0)
    line = 2 * effect.grid[0] + 3 * X[:, 1].mean()
    assert_allclose((effect.values[:, 0] - offset) / size, line, atol=1e-9 + 1e-14 * offset)
    assert_allclose(effect.std_error / size, 3 / np.sqrt(len(X)), rtol=0.1)


@pytest.mark.parametrize("method", ["pdp", "ice", "m_plot"])
def test_integer_weights_equal_repeated_rows(method):
    X = mixed_table(600)
    weights = np.random.default_rng(0).integers(0, 5, len(X))
    weighted = getattr(Explainer(mixed_score, X, sample_weight=weights), method)()
    repeated = getattr(Explainer(mixed_score, X.loc[X.index.repeat(weights)]), method)()
    for name in ("x", "near", "count"):
        assert_allclose(weighted[name].grid[0], repeated[name].grid[0])
    for name in X:
        assert_allclose(weighted[name].values, repeated[name].values, atol=1e-12)
    assert_allclose(weighted["x"].missing, repeated["x"].missing)


@pytest.mark.parametrize(("n_rows", "is_weighted"), [(200, False), (2_000, True)])
def test_nominal_95_percent_bands_cover_the_population_value(n_rows, is_weighted):
    rng, grid, covered = np.random.default_rng(0), np.array([-1.0, 0, 2]), []
    for _ in range(250):
        X = rng.normal(1, 1, size=(n_rows, 3))
        weights = rng.exponential(size=n_rows) if is_weighted else None
        ex = Explainer(lambda t: t[:, 0] * t[:, 1] + t[:, 2], X, sample_weight=weights, n_jobs=1)
        effect = ex.pdp(0, grid=grid)
        covered.append(np.abs(effect.values[:, 0] - (grid + 1)) <= 1.96 * effect.std_error[:, 0])
    assert 0.92 <= np.mean(covered) <= 0.98


def test_containers_agree(make_frame):
    data = {"a": [1, 2, 4], "s": ["x", "yy", None]}

    def model(rows):
        return np.asarray(rows["a"]) * (np.asarray(rows["s"]) == "yy")

    effects = Explainer(model, make_frame(data)).pdp()
    assert_allclose(effects["a"].values[:, 0], np.array([1, 2, 4]) / 3)
    assert_allclose(effects["s"].values[:, 0], [0, 7 / 3])
    assert effects["s"].missing == 0


def test_a_sparse_matrix_gives_the_dense_result():
    X = sparse.random(1_100, 4, density=0.05, format="csr", random_state=0)
    terms, slopes = [0, (1, 2)], np.arange(1.0, 5)
    ours, dense = (
        Explainer(lambda t: t @ slopes, each).pdp(terms, grid=4) for each in (X, X.toarray())
    )
    for term in terms:
        assert_allclose(ours[term].values, dense[term].values)
        assert_allclose(ours[term].std_error, dense[term].std_error)


def test_one_row_has_a_pdp_but_no_error():
    effect = Explainer(lambda rows: 2 * rows[:, 0], np.array([[3.0]])).pdp(0)
    assert effect.values.tolist() == [[6]]
    assert np.isnan(effect.std_error).all()


@pytest.mark.parametrize(("n_rows", "events"), [(500, 0), (500, 2), (20_000, 3), (20_000, 12)])
def test_a_band_that_rests_on_a_few_rare_rows_says_so(n_rows, events):
    X = np.c_[np.linspace(-1, 1, n_rows), np.arange(n_rows) < events]
    effect = Explainer(lambda t: 100 * t[:, 0] * t[:, 1], X).pdp(0, grid=[0, 1])

    assert effect.notes
    assert effect.notes[0] in repr(effect)
    assert (effect.std_error[1, 0] > 0) == (events > 0)


@pytest.mark.parametrize("by", [None, "kind"])
@pytest.mark.parametrize("n_rows", [200, 3_000])
def test_an_ordinary_band_has_no_note(n_rows, by):
    effects = Explainer(mixed_score, mixed_table(n_rows)).pdp(by=by, grid=5)
    assert not any(effect.notes for effect in effects.values())


def test_a_mistyped_or_empty_level_in_a_grid_is_named():
    X = mixed_table(30)
    ex = Explainer(mixed_score, X.assign(kind=X["kind"].cat.add_categories("z")))
    with pytest.raises(ValueError, match="no level 'B'"):
        ex.pdp("x", grid={"kind": ["a", "B"]})
    with pytest.warns(UserWarning, match=r"\['z'\] for 'kind', which no row"):
        ex.pdp("kind", grid=["a", "z"])
