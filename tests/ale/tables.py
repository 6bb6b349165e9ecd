"""A small table with every kind of feature, and two models of it."""

import numpy as np
import pandas as pd

TERMS = ["a", "colour", "flag", ("a", "b"), ("colour", "a"), ("b", "flag"), ("colour", "size")]
_TINTS = {"red": 1.0, "green": -2.0, "blue": 0.5, "grey": 3.0}


def mixed_table(n=200, gaps=False, seed=0):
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
    if gaps:
        table.loc[::9, "a"] = np.nan
        table.loc[::13, "colour"] = None
    return table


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
