"""Which quantity scikit-learn means by a `method` and a `response_method`.

"brute" averages predictions over X. "recursion" averages a tree model's raw score over its
training data, and leaves out the constant from which a boosted model starts.
"""

import warnings
from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn.base import is_classifier, is_regressor
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.validation import check_is_fitted

from paribus.data.arguments.checks import one_of

_BOOSTED = (ensemble.GradientBoostingClassifier, ensemble.GradientBoostingRegressor)
_RECURSIVE = (
    *_BOOSTED,
    ensemble.HistGradientBoostingClassifier,
    ensemble.HistGradientBoostingRegressor,
    ensemble.RandomForestRegressor,
    DecisionTreeRegressor,
)


def check_estimator(estimator: Any) -> None:
    check_is_fitted(estimator)
    if not is_classifier(estimator) and not is_regressor(estimator):
        raise ValueError(
            f"'estimator' must be a fitted regressor or classifier, not {type(estimator).__name__}."
            " paribus.Explainer takes any model."
        )
    if is_classifier(estimator) and np.ndim(estimator.classes_[0]):
        raise ValueError("Multiclass-multioutput estimators are not supported. Fit one per target.")


def prediction_method(estimator: Any, response_method: str) -> str:
    """The name of the estimator's method that "brute" averages."""
    one_of("response_method", response_method, ("auto", "predict_proba", "decision_function"))
    if is_regressor(estimator):
        if response_method != "auto":
            raise ValueError("The response_method parameter is ignored for regressors: omit it.")
        return "predict"
    if response_method == "auto":
        return "predict_proba" if hasattr(estimator, "predict_proba") else "decision_function"
    return response_method


def uses_recursion(
    estimator: Any, features: Sequence[int], method: str, kind: str, weighted: bool
) -> bool:
    one_of("kind", kind, ("average", "individual", "both"))
    flags = getattr(estimator, "is_categorical_", None)
    categorical = flags is not None and any(flags[feature] for feature in features)
    if one_of("method", method, ("auto", "brute", "recursion")) != "recursion":
        needs_rows = method == "brute" or kind != "average" or weighted or categorical
        return isinstance(estimator, _RECURSIVE) and not (needs_rows or _has_init(estimator))
    remedy = "Pass method='brute'."
    if kind != "average":
        raise ValueError(
            f"The 'recursion' method only applies when 'kind' is set to 'average'. {remedy}"
        )
    if weighted:
        raise ValueError(
            f"'recursion' method can only be applied when rows are unweighted. {remedy}"
        )
    if not isinstance(estimator, _RECURSIVE):
        names = ", ".join(each.__name__ for each in _RECURSIVE)
        raise ValueError(
            f"Only the following estimators support the 'recursion' method: {names}. {remedy}"
        )
    if categorical:
        raise NotImplementedError(
            f"Recursion is not supported for categorical target features. {remedy}"
        )
    return True


def trees_alone(estimator: Any, response_method: str) -> Any:
    """The part of the estimator that "recursion" walks."""
    if response_method == "predict_proba":
        raise ValueError(
            "Under the 'recursion' method, the response_method must be 'decision_function'. "
            "Pass method='brute' for probabilities."
        )
    if getattr(estimator, "_fitted_with_sw", False):
        raise NotImplementedError(
            f"{type(estimator).__name__} does not support partial dependence by recursion after a "
            "weighted fit, as its trees count rows without their weights. Pass method='brute'."
        )
    if not _has_init(estimator):
        return estimator
    warnings.warn(
        "Using recursion method with a non-constant init predictor leaves that predictor's effect "
        "out. Pass method='brute' to include it.",
        stacklevel=4,
    )
    trees = copy(estimator)
    trees.init = trees.init_ = "zero"
    return trees


def _has_init(estimator: Any) -> bool:
    return isinstance(estimator, _BOOSTED) and estimator.init is not None
