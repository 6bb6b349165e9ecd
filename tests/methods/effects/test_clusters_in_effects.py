"""Bands count clusters, where the rows of a cluster are not independent."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.ensemble import HistGradientBoostingRegressor

from paribus import Explainer
from tests.dask_frames.frames import in_parts
from tests.methods.effects.ale.tables import additive, mixed_table, tangled
from tests.methods.effects.cases import odd_model, odd_table

EDGES = [0, 0.3, 0.7, 1]
CALLS = {
    "pdp": lambda ex: ex.pdp("a", grid=[-1, 1]),
    "pdp by": lambda ex: ex.pdp("a", grid=[-1, 1], by="flag"),
    "pdp of a pair": lambda ex: ex.pdp(("a", "flag"), grid=[-1, 1]),
    "ice": lambda ex: ex.ice("a", grid=[-1, 1], centered=True, rows=10**6),
    "ale": lambda ex: ex.ale("a", bins=4),
    "ale of levels": lambda ex: ex.ale("size", order=["S", "M", "L"]),
    "ale of a pair": lambda ex: ex.ale(("a", "size"), bins=3, order=["S", "M", "L"], total=True),
    "m_plot": lambda ex: ex.m_plot("a", bins=4),
    "regions": lambda ex: ex.regions("a", grid=[-1, 1]).effects[0],
}


def errors_of(effect):
    errors = effect.std_error.ravel()
    return errors if effect.missing is None else np.r_[errors, effect._missing_error.ravel()]


@pytest.mark.parametrize("call", CALLS)
def test_repeating_every_row_leaves_the_errors_where_they_were(call):
    X = mixed_table(300, missing=True)
    repeated = X.loc[X.index.repeat(9)].rename_axis("id").reset_index()
    model = additive if call == "regions" else tangled  # which then has one region

    once = CALLS[call](Explainer(model, X))
    found = CALLS[call](Explainer(model, repeated, clusters="id"))

    assert_allclose(found.values, once.values, atol=1e-12)
    assert_allclose(errors_of(found), errors_of(once), rtol=0.1)


@pytest.mark.parametrize("call", ["pdp by", "ale", "ale of a pair", "m_plot"])
def test_dask_counts_clusters_that_span_partitions(call):
    X = mixed_table(400, missing=True).assign(id=np.arange(400) % 8 * 7)
    with pytest.warns(UserWarning, match="8 clusters"):
        both = [Explainer(tangled, each, clusters="id") for each in (X, in_parts(X, [90, 90, 250]))]
    assert_allclose(*(errors_of(CALLS[call](ex)) for ex in both))


@pytest.mark.parametrize("term", ["a", ("a", "size")])
def test_the_errors_of_ale_are_those_of_leaving_out_each_cluster(term):
    X, clusters = mixed_table(400, missing=True), np.arange(400) ** 2 % 41
    weights = np.random.default_rng(0).uniform(0.5, 2, 400)
    options = {"bins": {"a": [-4, -0.5, 0.1, 0.5, 4]}, "order": {"size": ["S", "M", "L"]}}

    found = Explainer(tangled, X, sample_weight=weights, clusters=clusters).ale(term, **options)

    without = (
        Explainer(tangled, X, sample_weight=weights * (clusters != g)) for g in set(clusters)
    )
    moves = np.array([ex.ale(term, **options).values - found.values for ex in without])
    count = len(moves)
    widening = stats.t.ppf(0.975, count - 1) / stats.norm.ppf(0.975)
    assert_allclose(found.std_error, widening * np.sqrt((moves**2).sum(0) * (1 - 1 / count)))


def test_a_bin_that_rests_on_one_cluster_borrows_an_error():
    clusters = np.repeat(np.arange(25), 8)
    slopes = np.random.default_rng(0).normal(size=25)[clusters]
    X = np.c_[np.where(clusters, np.arange(200) % 8 / 8, 2), slopes]

    found = Explainer(lambda t: t[:, 0] * t[:, 1], X, clusters=clusters).ale(0, bins=[0, 1, 2])

    assert found.std_error[-1] == pytest.approx(slopes.std(), rel=0.2)


@pytest.mark.parametrize("n_clusters", [30, 300])
def test_intervals_cover_the_truth_with_clusters_of_unequal_sizes(n_clusters):
    """The slope of x is the customer's own, with a mean of 1."""
    random, hits = np.random.default_rng(0), []
    for _ in range(120):
        sizes = np.ceil(random.lognormal(1.5, 0.8, n_clusters)).astype(int)
        clusters = np.repeat(np.arange(n_clusters), sizes)
        X = np.c_[random.random((len(clusters), 2)), random.normal(1, 2, n_clusters)[clusters]]
        ex = Explainer(
            lambda t: t[:, 0] * t[:, 2] * (t[:, 1] + 0.5), X, clusters=clusters, n_jobs=1
        )
        effects = [
            (ex.pdp(0, grid=[1]), 1),
            (ex.ice(0, grid=[0, 1], centered=True), 1),
            (ex.ale(0, bins=EDGES), 0.5),
            (ex.ale((0, 1), bins=[0, 0.5, 1]), 0.25),
            (ex.m_plot(0, bins=EDGES), 0.85),
        ]
        hits.append([abs(e.values.flat[-1] - t) < 1.96 * e.std_error.flat[-1] for e, t in effects])
    assert 0.92 <= np.mean(hits) <= 0.98
    assert np.mean(hits, axis=0).min() >= 0.9


def test_trees_that_sum_few_buckets_give_about_the_error_of_all_clusters():
    random = np.random.default_rng(0)
    clusters = random.integers(0, 200, 9_000)
    X = np.c_[random.random(9_000), random.normal(size=200)[clusters]]
    model = HistGradientBoostingRegressor(max_iter=5).fit(X, X[:, 0] * X[:, 1])
    ex, grid = Explainer(model, X, clusters=clusters), np.linspace(0, 1, 400)

    found, exact = ex.pdp(0, grid=grid), ex.ice(0, grid=grid)

    assert_allclose(found.values, exact.values, atol=1e-12)
    assert_allclose(found.std_error, exact.std_error, rtol=0.25)


def test_regions_are_not_kept_for_what_only_tells_customers_apart():
    random, customers = np.random.default_rng(0), np.repeat(np.arange(40), 25)
    slopes = random.normal(size=40)
    X = pd.DataFrame({"x": random.random(1_000), "code": random.permutation(40)[customers]})
    by_code = pd.Series(slopes[customers], X["code"]).groupby(level=0).first()

    def regions(**options):
        return Explainer(lambda t: t["x"] * t["code"].map(by_code), X, **options).regions("x")

    assert len(regions()) > 1
    assert len(regions(clusters=customers)) == 1


def test_the_rows_of_another_table_get_a_band_only_with_their_clusters():
    X = mixed_table(100).assign(id=np.arange(100) // 4)
    ex = Explainer(tangled, X, clusters="id")

    for call in (lambda t: ex.pdp("a", background=t), lambda t: ex.ice("a", X=t)):
        assert_allclose(call(X).std_error, ex.pdp("a").std_error)
        unknown = call(X.drop(columns="id"))
        assert np.isnan(unknown.std_error).all()
        assert "clusters" in unknown.notes[0]


def test_customers_that_repeat_do_not_make_independent_features_look_tied():
    random, customers = np.random.default_rng(0), np.repeat(np.arange(150), 20)
    X = pd.DataFrame(random.normal(size=(150, 3))[customers], columns=["a", "b", "c"])
    X["near c"] = X["c"] + random.normal(size=150)[customers] / 10

    outside = Explainer(lambda t: t["a"], X, clusters=customers).extrapolation(["a", "c"])

    assert not outside["a"].values.any()
    assert outside["c"].values.mean() > 0.3
    assert Explainer(lambda t: t["a"], X).extrapolation("a").values.mean() > 0.3


@pytest.mark.filterwarnings("ignore::UserWarning", "error::RuntimeWarning")
@pytest.mark.parametrize("n_clusters", [2, 25])
def test_odd_columns_and_several_outputs_keep_their_values(n_clusters):
    X = odd_table(75)

    def model(rows):
        return np.c_[odd_model(rows), rows["value"]]

    weights = np.arange(75) % 4
    plain = Explainer(model, X, sample_weight=weights)
    ex = Explainer(model, X, sample_weight=weights, clusters=np.arange(75) % n_clusters)
    pairs = [("label", "local"), ("constant", "value"), ("empty", "flag")]
    for call in (
        lambda ex: ex.pdp(grid=3, by="label"),
        lambda ex: ex.ice(grid=3, derivative=True),
        lambda ex: ex.ale([*X.columns, *pairs], bins=3, total=True),
        lambda ex: ex.m_plot(bins=3),
        lambda ex: ex.regions("zeros", grid=3, min_share=0.5, output=1),
    ):
        assert_allclose(call(ex).to_frame()["value"], call(plain).to_frame()["value"], atol=1e-9)
