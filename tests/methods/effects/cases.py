"""Tables, models and a plain loop that the tests of effects share."""

from functools import cache

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor


def by_loop(predict, X, assignments):
    """`(n, G, k)`: the predictions for X with each `{column: value}` assigned in turn."""
    copies = []
    for assignment in assignments:
        copies.append(X.copy())
        for name, value in assignment.items():
            copies[-1][name] = pd.Series([value] * len(X), X.index, X[name].dtype)
    predictions = np.asarray(predict(pd.concat(copies, ignore_index=True)))
    return predictions.reshape(len(copies), len(X), -1).swapaxes(0, 1)


def mixed_table(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=n_rows)
    return pd.DataFrame(
        {
            "x": np.where(rng.random(n_rows) < 0.15, np.nan, x),
            "near": x + rng.normal(size=n_rows) / 2,
            "count": rng.integers(0, 5, n_rows),
            "kind": pd.Categorical(rng.choice(list("abcd"), n_rows, p=[0.5, 0.3, 0.185, 0.015])),
        }
    )


def mixed_score(X):
    return X["x"].fillna(1) * (1 + (X["kind"] == "b")) + np.sin(X["near"]) * X["count"]


@cache
def boosted(task):
    """A small model of `mixed_table`, and its predictions as `(n, k)`."""
    X = mixed_table(500, seed=1)
    score, options = mixed_score(X), {"max_iter": 8, "max_depth": 3, "learning_rate": 0.4}
    if task == "regression":
        model = HistGradientBoostingRegressor(**options).fit(X, score)
        return model, model.predict
    labels = np.array(["low", "mid", "top"])[
        np.digitize(score, [0] if task == "binary" else [0, 1])
    ]
    model = HistGradientBoostingClassifier(**options).fit(X, labels)
    return model, lambda rows: model.predict_proba(rows)[:, int(task == "binary") :]


def odd_table(n_rows=200):
    """One column of each awkward kind."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=n_rows)
    days = pd.to_timedelta(rng.integers(0, 900, n_rows), "D")
    return pd.DataFrame(
        {
            "$x^$ <b>": np.where(rng.random(n_rows) < 0.15, np.nan, x),
            "skewed": rng.lognormal(10, 2, n_rows),
            "label": rng.choice(["$a^$", "_b", "c", None], n_rows),
            "day": pd.Timestamp("2020-01-01") + days,
            "local": (pd.Timestamp("2020-01-01") + days).tz_localize("Europe/Berlin"),
            "wait": pd.to_timedelta(rng.integers(0, 90_000, n_rows), "s"),
            "zeros": np.where(np.arange(n_rows) % 25, 0, rng.exponential(5, n_rows)),
            "nullable": pd.array(np.where(x > 1, None, rng.integers(0, 99, n_rows)), "Int64"),
            "single": x.astype(np.float32),
            "flag": x > 0,
            "constant": 1.0,
            "empty": np.nan,
            "no labels": pd.Series([None] * n_rows, dtype="category"),
            "infinite": np.inf,
            "outlier": np.r_[1e12, np.inf, -np.inf, rng.random(n_rows - 3)],
            "value": rng.integers(0, 2, n_rows),
        }
    )


def odd_model(X):
    return X.iloc[:, 0].fillna(3) * (1 + X["value"]) + np.log(X["skewed"]) + X["zeros"]
