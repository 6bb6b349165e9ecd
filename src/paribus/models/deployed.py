"""What a fitted model shows of how it is deployed: its cut-off, and its need of an offset."""

from copy import deepcopy
from typing import Any

import numpy as np

from paribus.data.types import Floats
from paribus.models.boosters import xgboost_booster
from paribus.models.predictor import Cutoff, Predictor
from paribus.models.statsmodels import is_statsmodels
from paribus.models.wrappers.unwrapping import PER_TARGET, is_a, library_of, overridden, unwrap


def own_cutoff(predictor: Predictor) -> Cutoff:
    """Where the model's own `predict` decides for the second of two classes."""
    model = _decider(predictor.model)
    if predictor.classes is None or len(predictor.classes) != 2:
        return Cutoff()
    if is_a(model, "CatBoostClassifier") and predictor.units == "probability":
        value = model.get_probability_threshold()
        return Cutoff(None if value == 0.5 else value)
    if is_a(model, "FixedThresholdClassifier"):
        value, label = model.threshold, model.pos_label
    elif is_a(model, "TunedThresholdClassifierCV"):
        value, label = model.best_threshold_, model._curve_scorer._get_pos_label()
    else:
        return Cutoff()
    is_score = model.response_method == "decision_function" or predictor.units == "decision score"
    cutoff = Cutoff(None if isinstance(value, str) else float(value), is_inclusive=True)
    if label == model.classes_[0]:  # inside a stack, the classes are 0 and 1
        cutoff = cutoff.for_other_class("decision score" if is_score else "probability")
    if not is_score or predictor.units == "decision score" or cutoff.value is None:
        return cutoff
    if predictor.link is None:
        return Cutoff()  # that score has no known relation to the probability
    return cutoff._replace(value=predictor.link.respond(np.array([cutoff.value])).item())


def share_decided_otherwise(predictor: Predictor, sample: Any) -> float:
    """The share of rows in which `predict` shows a cut-off that `own_cutoff` could not see."""
    model, classes = predictor.model, predictor.classes
    if len(classes or ()) != 2 or not hasattr(model, "predict_proba"):
        return 0.0
    is_plain = library_of(unwrap(model)[1]) in ("xgboost", "lightgbm", "catboost")
    if (is_plain and not overridden(unwrap(model)[1])) or not hasattr(model, "predict"):
        return 0.0
    labels = np.ravel(model.predict(deepcopy(sample)))
    ours = np.array(classes, object)[predictor.decide(predictor.predict(sample, "response"))]
    is_labels = labels.shape == ours.shape and set(labels.tolist()) <= set(classes or ())
    return float((labels != ours).mean()) if is_labels else 0.0


def _decider(model: Any) -> Any:
    """The estimator whose `predict` has the last word."""
    if is_a(model, "Pipeline"):
        return _decider(model.steps[-1][1])
    if is_a(model, "StackingClassifier"):
        return _decider(model.final_estimator_)
    if is_a(model, "FrozenEstimator"):
        return _decider(model.estimator)
    return _decider(model.best_estimator_) if is_a(model, "BaseSearchCV") else model


def unused_intercept(model: Any) -> Floats:
    """By raw score, the start that a library leaves out when it is given an offset."""
    last = unwrap(model)[1]
    if is_a(last, *PER_TARGET):
        return np.concatenate(list(map(unused_intercept, last.estimators_)))
    if library_of(last) != "xgboost":
        return np.zeros(1)
    from xgboost import DMatrix

    def margin(offset: Floats | None) -> Floats:
        row = DMatrix(np.full((1, booster.num_features()), np.nan), base_margin=offset)
        found = booster.predict(row, output_margin=True, validate_features=False)
        return np.asarray(found, np.float64).reshape(1, -1)

    booster = xgboost_booster(last)
    usual = margin(None)
    return (usual - margin(0 * usual)).ravel()


def kept_offsets(model: Any) -> list[str]:
    """Which of "offset" and "exposure" the model was fitted with, where it remembers."""
    inner = model.model if is_statsmodels(model) else None
    return [name for name in ("offset", "exposure") if np.any(getattr(inner, name, None))]
