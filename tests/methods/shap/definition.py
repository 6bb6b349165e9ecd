"""Shapley values straight from their definition, for small cases."""

from functools import cache
from itertools import combinations, permutations
from math import factorial

import numpy as np
import pandas as pd


def worth_function(predict, row, background, weights, groups):
    """The mean prediction with the columns of some groups taken from a one-row frame."""

    @cache
    def worth(players):
        mixed = background.copy()
        for name in (name for player in players for name in groups[player]):
            mixed[name] = row[name].repeat(len(mixed)).set_axis(mixed.index)
        predictions = np.asarray(predict(mixed), dtype=float).reshape(len(mixed), -1)
        return np.average(predictions, axis=0, weights=weights)

    return worth


def by_all_orders(predict, rows, background, weights=None, groups=None):
    """`(n, g, k)`: the mean gain of each player over all orders."""
    rows, background = pd.DataFrame(rows), pd.DataFrame(background)
    groups = groups or [[name] for name in rows.columns]
    players, values = range(len(groups)), []
    for i in range(len(rows)):
        worth = worth_function(predict, rows.iloc[[i]], background, weights, groups)
        gains = [[] for _ in players]
        for order in permutations(players):
            for turn, player in enumerate(order):
                before = frozenset(order[:turn])
                gains[player].append(worth(before | {player}) - worth(before))
        values.append(np.mean(gains, axis=1))
    return np.array(values)


def interaction_index(predict, row, background, i, j):
    """`(k,)`: the Shapley interaction index of the features at two positions."""
    p = row.shape[1]
    worth = worth_function(predict, row, background, None, [[name] for name in row.columns])
    total = 0
    for size in range(p - 1):
        for others in map(frozenset, combinations(set(range(p)) - {i, j}, size)):
            gain = (
                worth(others | {i, j}) - worth(others | {i}) - worth(others | {j}) + worth(others)
            )
            total += gain * factorial(size) * factorial(p - size - 2) / factorial(p - 1)
    return total


def assert_adds_up(result, rtol=1e-9):
    total = result.base_values + result.values.sum(axis=1)
    atol = rtol * np.abs(result.predictions).max()
    np.testing.assert_allclose(total, result.predictions, rtol=0, atol=atol)


def mixed_table(n, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "age": random.integers(18, 80, n),
            "income": np.where(random.random(n) < 0.15, np.nan, random.lognormal(3, 0.5, n)),
            "city": random.choice(["Oslo", "Lima", "Pune"], n),
            "member": random.random(n) < 0.4,
            "noise": random.normal(size=n),
        }
    )


def mixed_model(table):
    """Has an interaction of four features, and ignores `noise`."""
    age, member = np.asarray(table["age"], dtype=float), np.asarray(table["member"], dtype=float)
    income = np.nan_to_num(np.asarray(table["income"], dtype=float), nan=50.0)
    in_lima = np.asarray(table["city"]) == "Lima"
    return age / 10 + 3 * in_lima + np.sqrt(income) * (1 + member * in_lima * (age > 40))
