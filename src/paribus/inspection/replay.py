"""Stand-ins that hand an engine's predictions to scikit-learn's own scorers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin, is_classifier, is_regressor
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from paribus.context.context import Context
from paribus.data.types import Array, Floats, Ints, Scale
from paribus.inspection.binding import check_rows, scale_of
from paribus.methods.losses.scorers import METRIC_SCORER

_METHODS = ("predict", "predict_proba", "decision_function")
_CLOSE_CALL = 1e-5


def prediction_scoring(estimator: Any, scoring: Any) -> Any:
    """`scoring` in a form that reads nothing but predictions, or None if it may need more."""
    if scoring is None:
        if not isinstance(estimator, Pipeline):
            usual = {RegressorMixin.score: "r2", ClassifierMixin.score: "accuracy"}
            return usual.get(getattr(type(estimator), "score", None))
        return prediction_scoring(estimator[-1], None)
    several = scoring.values() if isinstance(scoring, dict) else scoring
    each = several if isinstance(scoring, dict | list | tuple | set) else [scoring]
    return scoring if all(type(one) in (str, METRIC_SCORER) for one in each) else None


@dataclass(frozen=True)
class Replayer:
    """Makes stand-ins for one bound estimator."""

    context: Context
    scale: Scale
    """The scale of the predictions that it wants."""
    forms: dict[str, Array]
    """By method: a small answer of the estimator's own, to show the shape and dtype."""

    @classmethod
    def of(cls, context: Context) -> "Replayer | None":
        estimator = context.predictor.model
        methods = [name for name in _METHODS if hasattr(estimator, name)]
        if is_regressor(estimator):
            methods, scale = ["predict"], scale_of(context, "predict")
        elif not context.engine.reads_trees or context.predictor.classes is None:
            return None
        elif "predict_proba" in methods and all(scale_of(context, m) for m in methods[1:]):
            scale = "response" if context.predictor.link is None else "raw"
        else:
            return None
        rows = context.schema.write(check_rows(context)[:2])
        forms = {name: np.asarray(getattr(estimator, name)(rows)) for name in methods}
        return None if scale is None else cls(context, scale, forms)

    def stand_in(self, predictions: Floats, rows: Callable[[Ints], Floats]) -> Any:
        """An estimator that answers with `predictions`; `rows` gives the rows behind them."""
        estimator = self.context.predictor.model
        if is_regressor(estimator):
            return _StandIn(estimator, {"predict": lambda: self._shaped("predict", predictions)})
        # Equal scores that were summed in another order must tie again, for metrics that rank.
        scores = predictions.round(11) + 0.0
        answers = {
            "predict": lambda: self._labels(scores, rows),
            "predict_proba": lambda: self._shaped("predict_proba", self._probabilities(scores)),
            "decision_function": lambda: self._shaped("decision_function", scores),
        }
        return _StandIn(estimator, {name: answers[name] for name in self.forms})

    def _shaped(self, method: str, values: Array) -> Array:
        form = self.forms[method]
        return values.astype(form.dtype, copy=False).reshape(-1, *form.shape[1:])

    def _probabilities(self, scores: Floats) -> Floats:
        link = self.context.predictor.link
        shares = scores if link is None else link.respond(scores)
        return np.hstack([1 - shares, shares]) if shares.shape[1] == 1 else shares

    def _labels(self, scores: Floats, rows: Callable[[Ints], Floats]) -> Array:
        estimator, shares = self.context.predictor.model, self._probabilities(scores)
        labels: Array = np.asarray(estimator.classes_)[shares.argmax(axis=1)]
        leaders = shares >= shares.max(axis=1, keepdims=True) - _CLOSE_CALL
        # Rounding decides a close call, so the model itself must make it.
        close = np.flatnonzero(leaders.sum(axis=1) > 1)
        size = self.context.engine.block_rows(1)
        for start in range(0, len(close), size):
            part = close[start : start + size]
            labels[part] = np.ravel(estimator.predict(self.context.schema.write(rows(part))))
        return labels


class _StandIn:
    """Has an estimator's kind, classes and prediction methods; they ignore the rows given."""

    def __init__(self, estimator: Any, answers: dict[str, Callable[[], Array]]) -> None:
        self._estimator = estimator
        if is_classifier(estimator):
            self.classes_ = estimator.classes_
        for name, answer in answers.items():
            setattr(self, name, _named(name, answer))

    def __sklearn_tags__(self) -> Any:
        return get_tags(self._estimator)


def _named(name: str, answer: Callable[[], Array]) -> Callable[[Any], Array]:
    def method(X: Any) -> Array:
        return answer()

    method.__name__ = name  # scorers tell the methods apart by name
    return method
