import pickle

import numpy as np
import pandas as pd
import pytest

from paribus import Explainer
from paribus.methods.dependence.support import plausible, support_of


def context_of(X, **options):
    return Explainer(lambda t: np.zeros(t.shape[0]), X, **options)._context


def implausible_share(context, feature):
    points = context.data.distribution(feature).quantiles(np.linspace(0.05, 0.95, 20))
    return 1 - plausible(context, context.data.rows(), feature, points).mean()


@pytest.mark.parametrize("n_rows", [60, 2_000])
def test_independent_features_are_plausible_everywhere(n_rows):
    context = context_of(np.random.default_rng(0).lognormal(size=(n_rows, 10)))

    assert max(implausible_share(context, j) for j in range(10)) < 0.01


@pytest.mark.parametrize(
    "relation", [lambda x: x[:, 0], lambda x: 4 * (x[:, 0] - 0.5) ** 2, lambda x: x.sum(axis=1)]
)
def test_dependent_feature_is_mostly_implausible(relation):
    random = np.random.default_rng(0)
    others = random.random((2_000, 8))
    context = context_of(np.c_[others, relation(others) + 0.03 * random.normal(size=2_000)])

    assert implausible_share(context, 8) > 0.6
    assert implausible_share(context, 0) > 0.25


def test_band_is_found_despite_an_outlier():
    random = np.random.default_rng(0)
    x = random.random(2_000)
    context = context_of(np.c_[np.r_[1e15, x[1:]], x + random.uniform(-0.1, 0.1, 2_000)])
    points = np.linspace(0, 1, 21)

    inside = plausible(context, context.data.rows(), 1, points)[1:]

    distance = abs(points - x[1:, None])
    assert inside[distance < 0.08].mean() > 0.97
    assert inside[distance > 0.25].mean() < 0.01


def test_levels_and_missing_values_are_plausible_where_they_occur():
    town = np.random.default_rng(0).integers(0, 100, 4_000)
    X = pd.DataFrame({"town": pd.Categorical(town, range(101)), "state": (town % 4).astype(str)})
    context = context_of(X.assign(tide=np.where(town % 4 == 0, 1.0, np.nan)))
    rows, state = context.data.rows(), town[:, None] % 4

    towns = pickle.loads(pickle.dumps(support_of(context, 0))).holds(rows, np.arange(101.0))

    assert np.array_equal(towns, (np.arange(101) % 4 == state) & (np.arange(101) < 100))
    assert np.array_equal(plausible(context, rows, 1, np.arange(4.0)), np.arange(4) == state)
    assert np.array_equal(plausible(context, rows, 2, np.array([np.nan])), state > 0)


def test_rows_of_zero_weight_give_no_support():
    context = context_of(np.arange(100.0)[:, None], sample_weight=np.arange(100) < 50)

    inside = plausible(context, context.data.rows(slice(1)), 0, np.array([40.0, 80.0]))

    assert inside.tolist() == [[True, False]]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_rows", [1, 300])
def test_every_row_is_plausible_as_it_is(odd_table, n_rows):
    context = context_of(odd_table.head(n_rows))
    rows = context.data.rows()

    for j in range(rows.shape[1]):
        assert plausible(context, rows, j, rows[:, j]).diagonal().all()


@pytest.mark.parametrize("n_rows", [600, 20_000])
@pytest.mark.parametrize("kind", [str, float])
def test_a_rare_level_is_plausible_only_in_the_range_of_its_own_rows(kind, n_rows):
    age, noise = np.random.default_rng(0).random((2, n_rows))
    level = np.zeros(n_rows, int)
    level[np.flatnonzero(age > 0.98)[:3]] = 1
    X = pd.DataFrame({"noise": noise, "level": level.astype(kind), "age": age})
    context, seen = context_of(X), X[level == 1]
    ranges = [X[name].between(seen[name].min(), seen[name].max()) for name in ("age", "noise")]

    inside = plausible(context, context.data.rows(), 1, np.arange(2.0))

    assert inside[:, 0].all()
    assert inside[:, 1].tolist() == min(ranges, key=sum).tolist()
