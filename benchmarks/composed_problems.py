"""Models as people deploy them, with default settings. Each function gives (model, X, y)."""

from functools import cache

import numpy as np
import pandas as pd
from catboost import CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from xgboost import XGBRegressor

from benchmarks.problems import bike_table, correlated

_LIGHTGBM = {"n_jobs": 1, "verbose": -1}


def _mixed(n_rows, n_features, n_labelled):
    """Correlated features: some cut into 3 to 9 unordered labels, some whole, one incomplete."""
    X, y = correlated(n_rows, n_features)
    rng = np.random.default_rng(1)
    for j in rng.choice(n_features, n_labelled, replace=False):
        labels = rng.permutation(list("abcdefghi")[: rng.integers(3, 10)])
        X[f"x{j}"] = pd.qcut(X[f"x{j}"], len(labels), labels).astype(str)
    numeric = X.select_dtypes("number").columns
    X[numeric[1::3]] = (10 * X[numeric[1::3]]).round().astype(int)
    X.loc[rng.random(n_rows) < 0.05, numeric[0]] = np.nan
    return X, y


@cache
def applicants():
    """1,400 rows of 13 features, 4 of them categories, and two classes."""
    X, y = _mixed(1400, 13, 4)
    labelled = X.select_dtypes(exclude="number").columns
    return X.astype(dict.fromkeys(labelled, "category")), (y > np.quantile(y, 0.7)).astype(int)


@cache
def rentals():
    """5,000 hours of bike rentals, with 9 numeric features."""
    table = bike_table("hour.csv").sample(5000, random_state=0, ignore_index=True)
    names = ["season", "yr", "hr", "weekday", "workingday", "weathersit", "temp", "hum"]
    return table[[*names, "windspeed"]], table["cnt"].astype(float)


def _fitted(model, table):
    return model.fit(*table), *table


@cache
def classifier():
    return _fitted(LGBMClassifier(**_LIGHTGBM), applicants())


@cache
def calibrated():
    model = CalibratedClassifierCV(LGBMClassifier(**_LIGHTGBM), ensemble=False)
    return _fitted(model, applicants())


@cache
def isotonic_folds():
    model = CalibratedClassifierCV(LGBMClassifier(**_LIGHTGBM), method="isotonic")
    return _fitted(model, applicants())


@cache
def soft_vote():
    X = applicants()[0]
    encode = make_column_transformer(
        (OneHotEncoder(), list(X.select_dtypes("category"))),
        remainder=make_pipeline(SimpleImputer(), StandardScaler()),
    )
    members = [
        ("trees", LGBMClassifier(**_LIGHTGBM)),
        ("logistic", make_pipeline(encode, LogisticRegression())),
    ]
    return _fitted(ensemble.VotingClassifier(members, voting="soft"), applicants())


@cache
def log_target():
    model = TransformedTargetRegressor(LGBMRegressor(**_LIGHTGBM), func=np.log, inverse_func=np.exp)
    return _fitted(model, rentals())


def _boosters():
    return [
        ("lightgbm", LGBMRegressor(**_LIGHTGBM)),
        ("xgboost", XGBRegressor(n_jobs=1)),
        ("histogram", ensemble.HistGradientBoostingRegressor(random_state=0)),
    ]


@cache
def vote():
    return _fitted(ensemble.VotingRegressor(_boosters()), rentals())


@cache
def stack():
    return _fitted(ensemble.StackingRegressor(_boosters()[:2]), rentals())


@cache
def adaboost():
    return _fitted(ensemble.AdaBoostRegressor(random_state=0), rentals())


@cache
def isolation_forest():
    X = rentals()[0]
    return ensemble.IsolationForest(random_state=0).fit(X), X, None


@cache
def catboost_with_text():
    """600 rows of 73 features, 36 of them text."""
    X, y = _mixed(600, 73, 36)
    text = list(X.select_dtypes(exclude="number"))
    quiet = {"thread_count": 1, "verbose": 0, "allow_writing_files": False}
    return _fitted(CatBoostRegressor(cat_features=text, **quiet), (X, y))
