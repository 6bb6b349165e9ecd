"""scikit-learn's scorers and metrics, run on predictions that an engine has already made."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from sklearn import metrics

from paribus.data.types import Array, Floats
from paribus.methods.losses.target import Target, as_given

METRIC_SCORER: Any = type(metrics.get_scorer("r2"))
"""The class of what `make_scorer` gives."""

_UNBOUNDED = ("mutual_info_score", "positive_likelihood_ratio")
_METHODS = {
    "hinge_loss": "decision_function",
    "d2_log_loss_score": "predict_proba",
    "d2_brier_score": "predict_proba",
}
"""What the metrics need that, in some version, have no named scorer to say so."""


@dataclass(frozen=True)
class Scorer:
    """A metric, with what it must be given and which way it points."""

    metric: Callable[..., Any]
    sign: int
    """1 if larger is better, else -1."""
    methods: tuple[str, ...] = ("predict",)
    """The model's methods whose output would suit it."""
    options: dict[str, Any] = field(default_factory=dict)
    best: float = 0.0
    """The loss is this less the signed metric."""

    @classmethod
    def of(cls, scorer: Any) -> "Scorer":
        """From the result of `make_scorer` or `get_scorer`."""
        methods = tuple(np.atleast_1d(scorer._response_method).tolist())
        return cls(scorer._score_func, scorer._sign, methods, scorer._kwargs)

    @classmethod
    def named(cls, name: str) -> "Scorer":
        is_bounded = not name.startswith("neg_") and name not in _UNBOUNDED
        return replace(cls.of(metrics.get_scorer(name)), best=float(is_bounded))

    @classmethod
    def of_metric(cls, metric: Callable[..., Any], options: dict[str, Any]) -> "Scorer":
        """From a function of `sklearn.metrics`."""
        if name := scorer_name(metric):
            scorer = cls.named(name)
            return replace(scorer, options=scorer.options | options)
        is_score = metric.__name__.endswith("_score")
        method = _METHODS.get(metric.__name__, "predict")
        return cls(metric, 1 if is_score else -1, (method,), options, float(is_score))

    @property
    def needs_classes(self) -> bool:
        homes = (
            metrics.f1_score.__module__,
            METRIC_SCORER.__module__,
        )  # the second: likelihood ratios
        return self.methods != ("predict",) or getattr(self.metric, "__module__", "") in homes

    @property
    def is_size_free(self) -> bool:
        """Whether it is known to measure the same thing on any number of rows."""
        is_sum = self.options.get("normalize") is False
        return is_metric(self.metric) and self.metric is not metrics.max_error and not is_sum

    def loss(self, target: Target, y: Array, predictions: Floats, weights: Floats | None) -> float:
        options = self.options | ({} if weights is None else {"sample_weight": weights})
        if target.is_single and target.units == "probability" and self.methods != ("predict",):
            predictions = predictions.astype(np.float32)  # to tie and be clipped as the model's are
        if target.classes is not None:
            value = self._of_classes(target, y, predictions, options)
        elif target.is_multilabel and self.methods == ("predict",):
            value = self.metric(y, target.chosen(predictions).astype(np.intp), **options)
        else:
            value = self.metric(y, as_given(predictions), **options)
        return self.best - self.sign * float(value)

    def _of_classes(
        self, target: Target, y: Array, predictions: Floats, options: dict[str, Any]
    ) -> Any:
        assert target.classes is not None
        # Positions for labels make the explained class the positive one. A scorer that is the
        # user's own, names its labels or reads them as numbers gets the labels themselves.
        positive, codes = options.get("pos_label"), target.codes(y)
        parameters, is_own = inspect.signature(self.metric).parameters, not is_metric(self.metric)
        if is_own and positive is None and "pos_label" in parameters:
            positive = next(
                (c for c in target.classes if c == parameters["pos_label"].default), None
            )
        as_given = is_own or positive is not None or "labels" in options or not self.needs_classes
        labels = np.array(target.classes) if as_given else np.arange(len(target.classes))
        if self.methods == ("predict",):
            return self.metric(labels[codes], labels[target.chosen(predictions)], **options)
        if len(labels) == 2:
            if as_given and positive is None:
                positive = max(target.classes)  # as scikit-learn assumes
            scores = self._for_one_class(target, predictions, positive == target.classes[0])
            return self.metric(labels[codes], scores, **options)
        if self.metric is metrics.average_precision_score or options.get("multi_class") == "ovr":
            # Each class against the rest. One that is absent from y has no curve to average.
            present = np.unique(codes)
            options = {name: value for name, value in options.items() if name != "labels"}
            return self.metric(codes[:, None] == present, predictions[:, present], **options)
        if "labels" in parameters:
            options = {"labels": labels} | options
        return self.metric(labels[codes], predictions, **options)

    def _for_one_class(self, target: Target, predictions: Floats, is_first: bool) -> Floats:
        scores = predictions[:, -1]
        if predictions.shape[1] == 2 and self.methods != ("predict_proba",):
            scores = scores - predictions[:, 0]  # the two columns may be logits
        elif target.has_probabilities:
            return 1 - scores if is_first else scores
        return -scores if is_first else scores


def is_metric(function: Any) -> bool:
    return str(getattr(function, "__module__", "")).startswith("sklearn.metrics")


def scorer_name(metric: Callable[..., Any]) -> str | None:
    """The plainest of the named scorers that run this function: "f1" rather than "f1_macro"."""
    names = metrics.get_scorer_names()
    running = [name for name in names if metrics.get_scorer(name)._score_func is metric]
    return min(running, key=len, default=None)
