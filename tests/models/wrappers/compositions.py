"""Small composed models of every kind that has an engine of its own."""

from functools import cache

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier, XGBRegressor

import paribus

_random = np.random.default_rng(0)
X = pd.DataFrame(_random.normal(size=(120, 3)), columns=list("abc"))
MIXED = X.assign(c=_random.choice(list("pqr"), len(X)))
HOLED = X.mask(_random.random(X.shape) < 0.1)
AMOUNT = np.exp(X["a"] / 2 + X["a"] * X["b"] / 4 + _random.normal(size=len(X)) / 4).to_numpy()
YES_NO = np.where(AMOUNT > 1, "yes", "no")
GRADE = np.digitize(AMOUNT, [0.8, 1.3])
LABELS = np.column_stack([AMOUNT > 1, X["b"] > 0, X["c"] > 0]).astype(int)


def light(kind=LGBMClassifier, **options):
    return kind(n_estimators=4, num_leaves=4, min_child_samples=5, verbose=-1, n_jobs=1, **options)


def extreme(kind=XGBClassifier, **options):
    return kind(n_estimators=4, max_depth=2, n_jobs=1, **options)


def gradient():
    return ensemble.GradientBoostingClassifier(n_estimators=4, max_depth=2, random_state=0)


def forest():
    return ensemble.RandomForestClassifier(4, max_depth=3, random_state=0)


def encoded(model):
    encoder = make_column_transformer((OneHotEncoder(), ["c"]), remainder=StandardScaler())
    return make_pipeline(encoder, model)


def named(*models):
    return [(f"member{place}", model) for place, model in enumerate(models)]


def calibrated(model, method="sigmoid", **options):
    return CalibratedClassifierCV(model, method=method, cv=2, **options)


def on_logs(model):
    return TransformedTargetRegressor(model, func=np.log, inverse_func=np.exp)


def regressors():
    return named(light(LGBMRegressor), extreme(XGBRegressor))


def with_ridge():
    return named(light(LGBMRegressor), Ridge())


_CASES = {
    "sigmoid folds": lambda: (calibrated(light()), X, YES_NO),
    "one sigmoid": lambda: (calibrated(gradient(), ensemble=False), X, YES_NO),
    "frozen isotonic": lambda: (
        calibrated(FrozenEstimator(light().fit(X, YES_NO)), "isotonic"), X, YES_NO
    ),
    "isotonic classes": lambda: (calibrated(gradient(), "isotonic"), X, GRADE),
    "sigmoid classes in single precision": lambda: (calibrated(extreme()), X, GRADE),
    "calibrated pipeline": lambda: (calibrated(encoded(forest())), MIXED, YES_NO),
    "pipeline of a calibrator": lambda: (encoded(calibrated(gradient())), MIXED, YES_NO),
    "temperature": lambda: (calibrated(gradient(), "temperature"), X, YES_NO),
    "temperature classes": lambda: (calibrated(gradient(), "temperature"), X, GRADE),
    "temperature of probabilities": lambda: (calibrated(forest(), "temperature"), X, YES_NO),
    "log target": lambda: (on_logs(light(LGBMRegressor)), HOLED, AMOUNT),
    "scaled target": lambda: (
        TransformedTargetRegressor(light(LGBMRegressor), transformer=StandardScaler()), X, AMOUNT
    ),
    "vote": lambda: (ensemble.VotingRegressor(regressors(), weights=[1, 3]), HOLED, AMOUNT),
    "vote with a linear member": lambda: (
        encoded(ensemble.VotingRegressor(with_ridge())), MIXED, AMOUNT
    ),
    "vote with neighbours": lambda: (
        ensemble.VotingRegressor(named(light(LGBMRegressor), "drop", KNeighborsRegressor())),
        X, AMOUNT,
    ),
    "soft vote": lambda: (
        ensemble.VotingClassifier(named(light(), LogisticRegression()), voting="soft"), X, YES_NO
    ),
    "hard vote": lambda: (
        ensemble.VotingClassifier(named(light(), forest(), gradient()), weights=[2, 1, 1]), X, GRADE
    ),
    "stack": lambda: (ensemble.StackingRegressor(regressors(), cv=2), X, AMOUNT),
    "stack with passthrough": lambda: (
        ensemble.StackingRegressor(with_ridge(), cv=2, passthrough=True), X, AMOUNT
    ),
    "trees on a stack with passthrough": lambda: (
        ensemble.StackingClassifier(named(light()), forest(), cv=2, passthrough=True), HOLED, YES_NO
    ),
    "stack of classes": lambda: (
        ensemble.StackingClassifier(named(gradient(), forest()), cv=2), X, GRADE
    ),
    "bagged boosters": lambda: (
        ensemble.BaggingRegressor(light(LGBMRegressor), 3, bootstrap_features=True, random_state=0),
        X, AMOUNT,
    ),
    "bagged classifiers": lambda: (
        ensemble.BaggingClassifier(gradient(), 2, max_features=2, random_state=0), X, YES_NO
    ),
    "one against the rest": lambda: (OneVsRestClassifier(light()), X, GRADE),
    "several labels": lambda: (OneVsRestClassifier(gradient()), X, LABELS),
    "adaboost": lambda: (ensemble.AdaBoostClassifier(n_estimators=6, random_state=0), X, YES_NO),
    "adaboost of classes": lambda: (
        ensemble.AdaBoostClassifier(DecisionTreeClassifier(max_depth=2), n_estimators=6), X, GRADE
    ),
    "adaboost of forests": lambda: (
        ensemble.AdaBoostClassifier(forest(), n_estimators=3, random_state=0), X, GRADE
    ),
    "adaboost median": lambda: (
        encoded(ensemble.AdaBoostRegressor(n_estimators=7, random_state=0)), MIXED, AMOUNT
    ),
    "median of boosters": lambda: (
        ensemble.AdaBoostRegressor(light(LGBMRegressor), n_estimators=3, random_state=0), X, AMOUNT
    ),
    "isolation forest": lambda: (
        ensemble.IsolationForest(n_estimators=6, max_features=2, random_state=0), HOLED, None
    ),
    "calibrated adaboost": lambda: (
        calibrated(ensemble.AdaBoostClassifier(n_estimators=4, random_state=0)), X, YES_NO
    ),
    "stack of a vote on a log target": lambda: (
        ensemble.StackingRegressor(named(on_logs(ensemble.VotingRegressor(with_ridge()))), cv=2),
        X, AMOUNT,
    ),
}  # fmt: skip
NAMES = [*_CASES, "blend", "blend of classifiers"]


@cache
def composed(name):
    """The fitted model, its X and its y."""
    if name == "blend":
        return (
            paribus.blend([composed("vote")[0], composed("log target")[0]], [1, 2]),
            HOLED,
            AMOUNT,
        )
    if name == "blend of classifiers":
        members = [light().fit(X, YES_NO), composed("one sigmoid")[0]]
        return paribus.blend(members), X, YES_NO
    model, table, y = _CASES[name]()
    return model.fit(table, y), table, y
