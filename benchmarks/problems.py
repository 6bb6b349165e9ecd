"""The tables and fitted models that the benchmarks explain. Every model uses one thread."""

import os
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from catboost import CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from xgboost import XGBRegressor

BIKE_LABELS = ["season", "mnth", "weekday", "weathersit"]
BIKE_NUMBERS = ["yr", "holiday", "workingday", "temp", "hum", "windspeed"]


class NoData(Exception):
    """The bike files are not at hand."""


def correlated(n_rows, n_features, seed=0):
    """Neighbouring features correlate at 0.6; the target has curves, steps and interactions."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n_features, n_rows))
    for j in range(1, n_features):
        x[j] = 0.6 * x[j - 1] + 0.8 * x[j]
    y = np.linspace(1, 0.1, n_features) @ np.sin(x) + x[0] * x[3] + (x[5] > 0) * x[8] + x[2] ** 2
    X = pd.DataFrame(x.T, columns=[f"x{j}" for j in range(n_features)])
    return X, y + rng.normal(scale=0.5, size=n_rows)


@cache
def boosted(n_rows=50_000, n_features=20):
    X, y = correlated(n_rows, n_features)
    return XGBRegressor(n_estimators=200, max_depth=6, learning_rate=0.1, n_jobs=1).fit(X, y), X, y


@cache
def grown_forest(n_trees=10):
    X, y = correlated(10_000, 12)
    return RandomForestRegressor(n_trees, random_state=0).fit(X, y), X, y


@cache
def categorical_classifier():
    X, y = correlated(20_000, 20)
    for name in ["x1", "x5", "x9"]:
        X[name] = pd.qcut(X[name], 12, labels=list("hbkdafjclegi")).cat.as_unordered()
    y = y > np.median(y)
    return LGBMClassifier(n_estimators=200, n_jobs=1, verbose=-1).fit(X, y), X, y


@cache
def oblivious():
    X, y = correlated(50_000, 20)
    model = CatBoostRegressor(200, depth=6, thread_count=1, verbose=0, allow_writing_files=False)
    return model.fit(X, y), X, y


def _with_ratios(table):
    return table.assign(first=table["x0"] / table["x1"], second=table["x2"] / table["x3"])


@cache
def ratio_pipeline():
    """A default LightGBM on 5,000 rows of 12 positive features, and on two ratios of them."""
    X, y = correlated(5_000, 12)
    X = np.exp(X / 2)
    y = y + X["x0"] / X["x1"] - X["x2"] / X["x3"]
    model = make_pipeline(FunctionTransformer(_with_ratios), LGBMRegressor(n_jobs=1, verbose=-1))
    return model.fit(X, y), X, y


def bike_table(file):
    path = Path(os.environ.get("PARIBUS_SHARED", "unset"), "data", file)
    if not path.exists():
        raise NoData(f"set PARIBUS_SHARED to a folder with data/{file}")
    return pd.read_csv(path)


def _bike(file, last_step, extra=()):
    table = bike_table(file)
    numbers = [*BIKE_NUMBERS, *extra]
    X = table[BIKE_LABELS].astype(str).join(table[numbers].astype(float))
    encode = make_column_transformer(
        (OneHotEncoder(sparse_output=False), BIKE_LABELS), (StandardScaler(), numbers)
    )
    y = table["cnt"] / table["cnt"].std()
    return make_pipeline(encode, last_step).fit(X, y), X, y


@cache
def hourly_pipeline():
    return _bike("hour.csv", HistGradientBoostingRegressor(random_state=0), ["hr"])


@cache
def daily_network():
    return _bike("day.csv", MLPRegressor(hidden_layer_sizes=(50, 50), random_state=0))
