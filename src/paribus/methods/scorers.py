"""Running a scikit-learn scorer on predictions that an engine has already made."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from paribus.data.types import Array, Floats
from paribus.methods.truth import Truth


def uses_probabilities(scorer: Any) -> bool:
    return _methods(scorer) == ["predict_proba"]


def needs_classes(scorer: Any) -> bool:
    module = getattr(scorer._score_func, "__module__", "")
    return _methods(scorer) != ["predict"] or module == "sklearn.metrics._classification"


def score_predictions(
    scorer: Any, truth: Truth, best: float, y: Array, predictions: Floats, weights: Floats | None
) -> float:
    """`best` minus the score."""
    options = {} if weights is None else {"sample_weight": weights}
    if truth.classes is None and not truth.is_multilabel:
        return best - float(scorer(_Regressor(), predictions, y, **options))
    if truth.classes is None:
        return best - float(scorer(_Classifier(truth, None), predictions, y, **options))
    # Positions for labels make the explained class the positive one, unless the scorer names its
    # own labels or reads them as numbers.
    names_labels = scorer._kwargs.get("pos_label") is not None or "labels" in scorer._kwargs
    as_given = names_labels or not needs_classes(scorer)
    labels = np.array(truth.classes) if as_given else np.arange(len(truth.classes))
    stand_in = _Classifier(truth, labels)
    return best - float(scorer(stand_in, predictions, labels[truth.codes(y)], **options))


def _methods(scorer: Any) -> list[str]:
    methods = scorer._response_method
    return [methods] if isinstance(methods, str) else list(methods)


class _Regressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Takes predictions in place of rows, and hands them back."""

    def predict(self, predictions: Floats) -> Floats:
        return _flat(predictions)


class _Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Takes predictions in place of rows, and hands them back in the form that is asked for."""

    def __init__(self, truth: Truth, labels: Array | None) -> None:
        self.truth, self.labels = truth, labels
        self.classes_ = np.arange(truth.n_outputs) if labels is None else labels
        if labels is None:
            self.classes_ = np.tile([0, 1], (max(3, truth.n_outputs), 1))  # reads as multilabel

    def predict(self, predictions: Floats) -> Array:
        chosen = self.truth.chosen(predictions)
        return chosen.astype(np.intp) if self.labels is None else np.asarray(self.labels[chosen])

    def predict_proba(self, predictions: Floats) -> Floats:
        is_binary = predictions.shape[1] == 1
        return np.hstack([1 - predictions, predictions]) if is_binary else predictions

    def decision_function(self, predictions: Floats) -> Floats:
        if self.labels is not None and predictions.shape[1] == 2:
            return predictions[:, 1] - predictions[:, 0]
        return _flat(predictions)


def _flat(predictions: Floats) -> Floats:
    return predictions[:, 0] if predictions.shape[1] == 1 else predictions
