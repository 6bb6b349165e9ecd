"""One small result of each class, from a table with every kind of column."""

import warnings
from functools import cache

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline

import paribus

CLASSES = [
    each.__name__
    for each in (getattr(paribus, name) for name in paribus.__all__)
    if isinstance(each, type) and issubclass(each, paribus.Result) and not each.__abstractmethods__
]


def table(n=40):
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "age": random.integers(18, 80, n),
            "income": np.where(np.arange(n) % 8, random.integers(10, 60, n) * 1e3, np.nan),
            "city": pd.Categorical(random.choice(["Lima", "Oslo", "東京"], n)),
            "day": pd.date_range("2024-03-01", periods=n, freq="D", tz="Europe/Oslo"),
        }
    )
    return X.set_axis(pd.Index([f"A-{i}" for i in range(n)], name="id"))


def cost(rows):
    return rows.age * (1 + (rows.city == "Lima")) + rows.income.fillna(0) / 1e3 + rows.day.dt.day


@cache
def results():
    X = table()
    y = (cost(X) + 9 * np.sin(np.arange(len(X)))).rename("cost")
    ex = paribus.Explainer(cost, X, y)
    by_age = make_column_transformer(("passthrough", ["age"]))
    is_high = y > y.median()
    classifier = paribus.Explainer(
        make_pipeline(by_age, LogisticRegression()).fit(X, is_high), X, is_high
    )
    numbers = X[["age", "income"]].fillna(0)
    linear = paribus.Explainer(LinearRegression().fit(numbers, y), numbers, y)
    other = paribus.Explainer(lambda rows: 3.0 * rows.age, numbers, y)
    with warnings.catch_warnings(action="ignore"):
        found = [
            ex.pdp("income", by="city", grid=3),
            ex.ice("income", grid=3, rows=3),
            ex.ale(("age", "city"), bins=2),
            ex.m_plot("day", bins=3),
            ex.overlay("income", bins=3),
            ex.extrapolation("age", grid=3),
            ex.pdp(["city", ("age", "day")], grid=3),
            ex.importance(),
            ex.associations(),
            ex.interactions(),
            classifier.shap(X[:3]),
            ex.shap_interactions(X[:2]),
            ex.errors(top=3),
            linear.unusual_rows(),
            linear.select_features(),
            paribus.compare({"linear": linear, "other": other}, features=["age"]),
            classifier.counterfactuals(rows=2),
            paribus.Explainer(cost, table(200)).regions("age", grid=3),
            paribus.compare(linear.split(X.city == "Lima"), features=["age"]),
            ex.monotonicity({"age": "down", "day": "up"}),
            linear.drift(numbers * [1, 9], y),
        ]
    return {type(each).__name__: each for each in found}
