"""Standard errors where rows come in clusters, against a jackknife by brute force."""

from functools import reduce
from operator import add

import numpy as np
import pytest
from scipy import stats

from paribus.data.moments import MAX_CLUSTERS, Moments, jackknife_error


def clustered(n_clusters=12, n_rows=200, seed=0):
    random = np.random.default_rng(seed)
    clusters = random.integers(n_clusters, size=n_rows)
    values = random.normal(size=(n_clusters, 2))[clusters] + random.normal(size=(n_rows, 2))
    return values, random.uniform(0.2, 3, n_rows), clusters


def by_brute_force(figure, clusters):
    left_out = np.array([figure(clusters != each) for each in np.unique(clusters)])
    count = len(left_out)
    variance = ((left_out - figure(clusters >= 0)) ** 2).sum(axis=0) * (count - 1) / count
    return np.sqrt(variance), stats.t(count - 1)


def test_limits_and_p_values_are_those_of_the_jackknife_with_students_t():
    values, weights, clusters = clustered()
    error, t = by_brute_force(lambda kept: np.average(values[kept], 0, weights[kept]), clusters)
    moments = Moments.of(values, weights, clusters)

    np.testing.assert_allclose(stats.norm.ppf(0.975) * moments.std_error, t.ppf(0.975) * error)
    effective = weights.sum() ** 2 / (np.bincount(clusters, weights) ** 2).sum()
    np.testing.assert_allclose(moments.p_value, stats.t.sf(moments.mean / error, effective - 1))


def test_blocks_merge_to_the_whole_even_far_from_zero():
    values, weights, clusters = clustered()
    bins = np.arange(200) % 3
    blocks = np.split(np.argsort(clusters), [0, 5, 90])
    far = values + 1e9
    plain = reduce(add, (Moments.of(far[b], weights[b], clusters[b]) for b in blocks))
    binned = reduce(
        add, (Moments.by_bin(far[b], weights[b], bins[b], 4, clusters[b]) for b in blocks)
    )

    np.testing.assert_allclose(
        plain.std_error, Moments.of(values, weights, clusters).std_error, 1e-5
    )
    for number in range(3):
        own = bins == number
        expected = Moments.of(values[own], weights[own], clusters[own]).std_error
        np.testing.assert_allclose(binned[number].std_error, expected, 1e-5)
    assert np.isnan(binned.std_error[3]).all()


def test_shifts_add_along_the_bins_of_an_accumulated_curve():
    values, weights, clusters = clustered()
    bins = np.arange(200) % 3

    def curve(kept):
        return Moments.by_bin(values[kept], weights[kept], bins[kept], 3).mean.cumsum(axis=0)

    error, t = by_brute_force(curve, clusters)
    shifts = Moments.by_bin(values, weights, bins, 3, clusters).shifts.cumsum(axis=0)

    np.testing.assert_allclose(1.959964 * jackknife_error(shifts, 12), t.ppf(0.975) * error, 1e-6)


def test_one_cluster_gives_no_error():
    moments = Moments.of(np.arange(5.0), np.array([1, 1, 1, 1, 0.0]), np.array([3, 3, 3, 3, 1]))

    assert np.isnan(moments.std_error)


def test_very_many_clusters_share_buckets_and_keep_their_error():
    values = np.random.default_rng(0).normal(size=20_000)
    moments = Moments.of(values.repeat(3), np.ones(60_000), np.arange(20_000).repeat(3))

    assert moments.cluster_sums.shape == (MAX_CLUSTERS,)
    assert moments.std_error == pytest.approx(stats.sem(values), rel=0.07)
