"""Small tables with every kind of feature, and two models."""

import numpy as np
import pandas as pd

TERMS = ["a", "colour", "flag", ("a", "b"), ("colour", "a"), ("b", "flag"), ("colour", "size")]
_TINTS = {"red": 1.0, "green": -2.0, "blue": 0.5, "grey": 3.0}


def mixed_table(n=200, missing=False, seed=0):
    random = np.random.default_rng(seed)
    a = random.normal(size=n)
    table = pd.DataFrame(
        {
            "a": a,
            "b": a + 0.5 * random.normal(size=n),
            "colour": np.array(list(_TINTS))[np.digitize(a + random.normal(size=n), [-1, 0, 1])],
            "size": random.choice(["S", "M", "L"], n),
            "flag": random.random(n) < 0.4,
        }
    )
    if missing:
        table.loc[::9, "a"] = np.nan
        table.loc[::13, "colour"] = None
    return table


def odd_table(n=120):
    random = np.random.default_rng(0)
    x = random.normal(size=n)
    return pd.DataFrame(
        {
            "x": x,
            "constant": 3.0,
            "nothing": np.nan,
            "no label": pd.Categorical([None] * n, ["unused"]),
            "one label": "only",
            "two": random.integers(0, 2, n),
            "zeros": np.where(np.arange(n) < 5, np.abs(x), 0),
            "outlier": np.r_[1e15, x[1:]],
            "infinite": np.r_[np.inf, -np.inf, x[2:]],
            "id": [f"$id_{i}$" for i in range(n)],
            "day": pd.date_range("2020-01-01", periods=n, tz="Asia/Tokyo"),
            "nullable": pd.array([None, *range(n - 1)], "Int8"),
            "single": x.astype(np.float32),
        }
    )


def _numbers(table):
    tint = table.colour.map(_TINTS).astype(float).fillna(7)
    columns = table.a.fillna(4), table.b, tint, table["size"] == "L", table.flag
    return [column.to_numpy(float) for column in columns]


def additive(table):
    a, b, tint, large, flag = _numbers(table)
    return np.sin(a) + b**2 + tint + 2 * large - flag


def tangled(table):
    a, b, tint, large, flag = _numbers(table)
    return additive(table) + np.sin(a * b) * (1 + large) + tint * (a + large * b) + flag * a * b
