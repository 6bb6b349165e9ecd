import pickle
import tracemalloc
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

from paribus import Explainer
from paribus.data.dataset import Block, Table
from paribus.methods.dependence.associations import association_tiles
from paribus.methods.dependence.donors import PooledDonors, ShuffledDonors
from paribus.methods.dependence.similarity import SimilarRows
from paribus.methods.importance import permutation
from paribus.methods.importance.shuffling import shuffle
from paribus.methods.losses.choosing import resolve_loss

SLOPES = np.array([2.0, 0.5, 0.0])


@dataclass(frozen=True)
class GivenDonors:
    """In repeat r, row i of `pool` takes from row `orders[r, i]`."""

    pool: Table
    orders: np.ndarray

    @property
    def n_repeats(self):
        return len(self.orders)

    def picks(self, block, repeats):
        return self.orders[repeats.start : repeats.stop, block.positions]

    def identities(self, block, picks):
        return block.positions.astype(np.uint64), picks.astype(np.uint64)


def linear(rows):
    return np.asarray(rows) @ SLOPES


def sample(n, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n, 3))
    return X, linear(X) + random.normal(size=n)


def test_linear_model_scores_twice_its_squared_slope_times_the_variance():
    X, _ = sample(400)
    result = Explainer(linear, X, linear(X)).importance(n_repeats=200)

    np.testing.assert_allclose(result.values, 2 * SLOPES**2 * X.var(axis=0, ddof=1), rtol=0.015)
    np.testing.assert_allclose(result.repeats.mean(axis=1), result.values)
    assert result.repeats.shape == (3, 200)


def test_no_row_is_paired_with_itself():
    result = Explainer(lambda t: t[:, 0], np.array([[0.0], [3.0]]), [0.0, 3.0]).importance()

    assert result.repeats.tolist() == [[9.0] * 5]


@pytest.mark.parametrize("name", ["mae", "neg_median_absolute_error"])
def test_given_shuffles_equal_a_plain_loop(name):
    X, y = sample(61)
    context = Explainer(linear, X, y)._context
    orders = np.array([np.random.default_rng(r).permutation(61) for r in range(3)])
    average, groups = np.mean if name == "mae" else np.median, [(0, 2), (1,)]

    found = shuffle(context, groups, resolve_loss(context, name), GivenDonors(context.data, orders))

    for place, group in enumerate(groups):
        for repeat, order in enumerate(orders):
            changed = X.copy()
            changed[:, group] = X[order][:, group]
            rise = average(abs(y - linear(changed))) - average(abs(y - linear(X)))
            assert found.increases[place, repeat] == pytest.approx(rise)


def test_ratio_is_the_difference_over_the_baseline_plus_one():
    explainer = Explainer(linear, *sample(100))
    difference, ratio = explainer.importance(), explainer.importance(compare="ratio")

    np.testing.assert_allclose(ratio.values, 1 + difference.values / difference.baseline)
    assert ratio["x2"] == 1


@pytest.mark.parametrize("precision", [np.float32, np.float64])
@pytest.mark.parametrize("loss", ["mse", "neg_median_absolute_error"])
def test_unused_feature_is_exactly_zero_even_if_last_bits_depend_on_place(precision, loss):
    def jittery(rows):
        exact = linear(rows).astype(precision)
        return np.where(np.arange(len(rows)) % 7 == 0, np.nextafter(exact, precision(99)), exact)

    result = Explainer(jittery, *sample(100)).importance(loss=loss)

    assert result["x2"] == result.std_error[2] == 0
    assert result["x1"] > 0


@pytest.mark.parametrize(("factor", "offset"), [(1e12, 0), (1e-12, 0), (1, 1e12)])
def test_extreme_targets_keep_their_relative_accuracy(factor, offset):
    X, y = sample(200)
    plain = Explainer(linear, X, y).importance()
    moved = Explainer(lambda t: linear(t) * factor + offset, X, y * factor + offset).importance()

    np.testing.assert_allclose(moved.values / factor**2, plain.values, rtol=1e-3)
    np.testing.assert_allclose(moved.std_error / factor**2, plain.std_error, rtol=1e-3)


@pytest.mark.parametrize("conditional", [False, True])
@pytest.mark.parametrize("classify", [False, True])
def test_engines_agree(classify, conditional):
    X, y = sample(300)
    X[:, 1] += X[:, 0]
    trained_on = X * [1, 1, 0]
    if classify:
        y = np.where(y > 0, "yes", "no")
        model = HistGradientBoostingClassifier(max_iter=10).fit(trained_on, y)
    else:
        model = RandomForestRegressor(5, max_depth=4, random_state=0).fit(trained_on, y)
    tree, generic = (
        Explainer(model, X, y, engine=engine).importance(conditional=conditional)
        for engine in ("tree", "generic")
    )

    np.testing.assert_allclose(tree.repeats, generic.repeats, rtol=1e-7)
    np.testing.assert_allclose(tree.std_error, generic.std_error, rtol=1e-7)
    assert tree["x2"] == generic["x2"] == 0


def test_threads_do_not_change_the_result():
    X, y = sample(9_000)
    one, three = (Explainer(linear, X, y, n_jobs=count).importance() for count in (1, 3))

    assert np.array_equal(one.repeats, three.repeats)
    assert np.array_equal(one.std_error, three.std_error)


@pytest.mark.parametrize("loss", ["mse", "explained_variance"])
@pytest.mark.parametrize("conditional", [False, True])
def test_rows_of_zero_weight_are_as_good_as_absent(loss, conditional):
    X, y = sample(6_000)
    X[:, 1] += X[:, 0]
    weights = np.r_[np.zeros(4_500), np.random.default_rng(1).integers(0, 4, 1_500)]
    X[weights == 0] = 1e9
    padded, clean = (
        Explainer(linear, X[rows], y[rows], sample_weight=weights[rows]).importance(
            loss=loss, conditional=conditional
        )
        for rows in (slice(None), weights > 0)
    )

    np.testing.assert_allclose(padded.repeats, clean.repeats)
    np.testing.assert_allclose(padded.std_error, clean.std_error)


def test_weights_apply_to_receivers_and_donors():
    X, _ = sample(200)
    weights = np.where(X[:, 0] > 0.5, 20.0, 1.0)
    variance = np.diag(np.cov(X.T, aweights=weights, ddof=0))

    result = Explainer(linear, X, linear(X), sample_weight=weights).importance(n_repeats=400)

    np.testing.assert_allclose(result.values, 2 * SLOPES**2 * variance, rtol=0.03)


@pytest.mark.parametrize("weights", [np.ones(40), np.arange(40.0) % 4])
def test_each_row_donates_as_often_as_its_weight_says(weights):
    table = Explainer(linear, sample(40)[0], sample_weight=weights)._context.data
    kept = np.flatnonzero(weights)
    donors = ShuffledDonors.of(table, np.zeros(40, int), 6, np.random.default_rng(0))

    for picks in donors.picks(Block(table.rows(kept), weights[kept], None, kept), range(6)):
        due = weights / weights.sum() * len(kept)
        assert (np.abs(np.bincount(picks, minlength=40) - due) < 1).all()


def test_pooled_donors_follow_keys_and_weights_and_not_the_order():
    X, _ = sample(3)
    pool = Explainer(linear, X, sample_weight=[1, 2, 7])._context.data
    keys = np.arange(5_000, dtype=np.uint64)
    block = Block(np.zeros((5_000, 3)), np.ones(5_000), None, np.arange(5_000), keys)
    picks = PooledDonors(pool, SimilarRows(), 2, 0).picks(block, range(2))
    turned = PooledDonors(pool.take(np.array([2, 1, 0])), SimilarRows(), 2, 0)

    assert np.array_equal(
        2 - turned.picks(replace(block, keys=keys[::-1]), range(2)), picks[:, ::-1]
    )
    np.testing.assert_allclose(np.bincount(picks.ravel()) / 10_000, [0.1, 0.2, 0.7], atol=0.015)


@cache
def simulated(seed, weighted):
    weights = np.random.default_rng([seed, 1]).gamma(2, size=500) if weighted else None
    return Explainer(linear, *sample(500, seed), sample_weight=weights, random_state=seed, n_jobs=1)


@pytest.mark.parametrize(
    ("options", "weighted", "true_values"),
    [
        ({}, False, [8, 0.5]),
        ({"n_repeats": 1}, False, [8, 0.5]),
        ({}, True, [8, 0.5]),
        ({"compare": "ratio"}, False, [9, 1.5]),
        ({"loss": "rmse"}, False, [2, 1.5**0.5 - 1]),
        ({"loss": "r2"}, False, [8 / 5.25, 0.5 / 5.25]),
    ],
)
def test_intervals_cover_the_true_value_95_percent_of_the_time(options, weighted, true_values):
    hits = []
    for seed in range(250):
        result = simulated(seed, weighted).importance(**options)
        hits.append(np.abs(result.values[:2] - true_values) <= 1.96 * result.std_error[:2])

    assert 0.92 <= np.mean(hits) <= 0.98


def test_standard_error_holds_where_rows_share_buckets():
    X, _ = sample(30_000)
    result = Explainer(linear, X, linear(X)).importance()

    # For d = 4 (x − z)², a row adds 8 x², and a pair adds −8 x z in each of five repeats.
    assert result.std_error[0] == pytest.approx(np.sqrt((128 + 64 / 5) / 30_000), rel=0.06)


@pytest.mark.parametrize("conditional", [False, True])
def test_dask_estimates_the_same_quantity_with_the_same_error(conditional):
    X, y = sample(2_000)
    X[:, 1] += X[:, 0]
    frame = pd.DataFrame(X, columns=list("abc")).assign(y=y)
    spread = pytest.importorskip("dask.dataframe").from_pandas(frame, npartitions=3)
    local, lazy = (
        Explainer(linear, table[list("abc")], table["y"]).importance(conditional=conditional)
        for table in (frame, spread)
    )

    assert (np.abs(lazy.values - local.values) <= 2 * local.std_error).all()
    np.testing.assert_allclose(lazy.std_error, local.std_error, rtol=0.15)


@pytest.fixture
def twins():
    a, other, noise = np.random.default_rng(0).normal(size=(3, 1_000))
    X = pd.DataFrame({"a": a, "other": other, "twin": a})
    return Explainer(lambda t: (t.a + t.twin) / 2 + 0.7 * t.other, X, a + 0.7 * other + noise / 9)


def test_twins_look_weak_alone_and_strong_together(twins):
    alone, together = twins.importance(), twins.importance(groups="auto")

    assert max(alone["a"], alone["twin"]) < alone["other"] < together["a + twin"]
    assert together.members == (("a", "twin"), ("other",))
    assert "a and twin (1.00)" in alone.notes[0]
    assert together.notes == ()


def test_conditional_importance_is_what_a_feature_adds(twins):
    plain, conditional = twins.importance(), twins.importance(conditional=True)

    assert conditional["a"] < 0.01 * plain["a"]
    assert conditional["other"] == pytest.approx(plain["other"])


def test_conditional_importance_matches_the_conditional_variance():
    a, b, noise = np.random.default_rng(0).normal(size=(3, 4_000))
    X = np.c_[a + b + 0.5 * noise, a, b]

    result = Explainer(lambda t: t[:, 0], X, X[:, 0]).importance(conditional=True)

    assert result["x0"] == pytest.approx(2 * 0.5**2, rel=0.12)


def test_conditional_shuffles_make_no_impossible_rows(make_frame):
    random = np.random.default_rng(0)
    city, age = random.integers(0, 40, 2_000), random.integers(1, 80, 2_000)
    data = {
        "city": [f"{c % 5}-{c}" for c in city],
        "country": (city % 5).astype(str),
        "age": age,
        "income": np.where(age < 18, np.nan, random.random(2_000)),
    }

    def is_impossible(rows):
        country = np.array([str(name)[0] for name in np.asarray(rows["city"])])
        earns = ~np.isnan(np.asarray(rows["income"], dtype=float))
        is_adult = np.asarray(rows["age"]) >= 18
        return 1.0 * ((country != np.asarray(rows["country"])) | (earns != is_adult))

    explainer = Explainer(is_impossible, make_frame(data), np.zeros(2_000))

    assert (explainer.importance(n_repeats=2).values > 0.2).all()
    assert (explainer.importance(n_repeats=2, conditional=True).values == 0).all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_rows", [1, 2, 300])
@pytest.mark.parametrize("options", [{}, {"conditional": True}, {"groups": "auto"}])
def test_odd_columns_never_fail_a_call(odd_table, options, n_rows):
    X = odd_table.head(n_rows)
    before = X.copy()

    result = Explainer(lambda t: t["x"], X, X["x"] + 1).importance(**options)

    assert [value != 0 for value in result.values] == [
        "x" in members and n_rows > 1 for members in result.members
    ]
    pd.testing.assert_frame_equal(X, before)


def test_wide_sparse_table_is_never_dense_as_a_whole():
    X = sparse.random(4_000, 5_000, 0.001, "csr", random_state=np.random.default_rng(0))

    def model(rows):
        return np.asarray(rows[:, :10].sum(axis=1))

    explainer = Explainer(model, X, model(X), n_jobs=1)
    context, orders = explainer._context, np.roll(np.arange(4_000), 1)[None]
    tracemalloc.start()
    groups = [tuple(range(10)), tuple(range(10, 5_000))]
    found = shuffle(context, groups, resolve_loss(context), GivenDonors(context.data, orders))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert found.increases[0, 0] > 0 == found.increases[1, 0]
    assert peak < 4_000 * 5_000 * 8


def test_work_on_a_wide_table_is_spent_on_the_columns_that_the_trees_read(monkeypatch):
    X = sparse.random_array((200, 3_000), density=0.05, format="csr", rng=0)
    X = sparse.hstack([X, 2 * X[:, [7]]], format="csr")
    y = X[:, [7]].toarray().ravel()
    model = DecisionTreeRegressor(max_depth=1).fit(X, y)
    pairs, groups = [], []

    def counted_tiles(*given):
        for tile in association_tiles(*given):
            pairs.append(tile[2].size)
            yield tile

    def counted_shuffle(context, some, *given, **options):
        groups.extend(some)
        return shuffle(context, some, *given, **options)

    monkeypatch.setattr(permutation, "association_tiles", counted_tiles)
    monkeypatch.setattr(permutation, "shuffle", counted_shuffle)
    result = Explainer(model, X, y).importance()

    assert "x7 and x3000 (1.00)" in result.notes[0]
    assert groups == [(j,) for j in np.flatnonzero(result.values)] == [(model.tree_.feature[0],)]
    assert sum(pairs) == X.shape[1]
    assert np.count_nonzero(result.p_values != 1) == 1


def test_groups_beyond_one_pass_keep_their_places():
    X = np.random.default_rng(0).normal(size=(30, 140))
    explainer = Explainer(lambda t: t[:, 3] + t[:, 135], X, X[:, 3] + X[:, 135])

    for conditional in (False, True):
        values = explainer.importance(conditional=conditional).values
        assert np.flatnonzero(values).tolist() == [3, 135]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"compare": "percent"}, ValueError, "compare must be one of"),
        ({"compare": "ratio"}, ValueError, "needs a positive loss"),
        ({"n_repeats": 0}, ValueError, "at least 1"),
        ({"n_repeats": 10**9}, ValueError, "Lower n_repeats"),
        ({"conditional": "yes"}, TypeError, "True or False"),
    ],
)
def test_bad_arguments_name_their_cause(options, error, message):
    X = np.arange(9.0).reshape(3, 3)
    with pytest.raises(error, match=message):
        Explainer(linear, X, linear(X)).importance(**options)


def test_result_pickles_and_plots_sorted_with_its_note(twins):
    result = pickle.loads(pickle.dumps(twins.importance()))
    ax = result.plot()

    assert [text.get_text() for text in ax.get_yticklabels()] == list(result.to_frame()["feature"])
    assert result.to_frame()["feature"][0] == "other"
    assert any("permuted separately" in text.get_text() for text in ax.texts)
    assert "permuted separately" in repr(result)


def test_plot_takes_a_colour_and_a_size(twins):
    bars = twins.importance().plot(color="#ff0000", top=2).patches
    assert [bar.get_facecolor() for bar in bars] == [(1, 0, 0, 1)] * 2
