"""Votes, stacks, bags and other models that hold models."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from paribus.data.types import Floats
from paribus.models.predictor import Predictor
from paribus.models.tree_model import Unsupported
from paribus.models.wrappers import boosting
from paribus.models.wrappers.blending import BlendedModel
from paribus.models.wrappers.calibration import calibrated
from paribus.models.wrappers.composition import (
    Composition,
    Part,
    Site,
    explained,
    method_of,
    shares,
)
from paribus.models.wrappers.unwrapping import is_a, overridden, unwrap

Composer = Callable[[Any, str, Site], Composition]
"""From a model, the method that gives its response, and its site."""


def compose(predictor: Predictor, sample: Any) -> Composition | None:
    """The members of a composed model, or None for any other. `sample` is some of its input."""
    steps, last = unwrap(estimator_of(predictor))
    site = Site(steps, sample, len(predictor.outputs))
    if isinstance(last, BlendedModel):
        return Composition.mean(list(map(site.part, last.models)), site.width, last.weights)
    composer = next((each for kind, each in _COMPOSERS.items() if is_a(last, kind)), None)
    if composer is None or overridden(last):
        return None
    return composer(last, method_of(predictor), site)


def members_of(predictor: Predictor, sample: Any) -> Iterator[Predictor]:
    """The models inside a composed one, at any depth."""
    with suppress(Unsupported):
        waiting = [composed] if (composed := compose(predictor, sample)) else []
        while waiting:
            for part in waiting.pop().parts:
                if isinstance(part, Composition):
                    waiting.append(part)
                else:
                    yield from (part.predictor, *members_of(part.predictor, sample))


def estimator_of(predictor: Predictor) -> Any:
    """The model, also where the user gave one of its methods."""
    is_method = getattr(predictor.model, "__name__", None) == method_of(predictor)
    return getattr(predictor.model, "__self__", predictor.model) if is_method else predictor.model


def _transformed_target(model: Any, method: str, site: Site) -> Composition:
    back = partial(_inverse_transform, model.transformer_)
    return Composition([site.part(model.regressor_, "predict")], finish=back)


def _inverse_transform(transformer: Any, scores: Floats) -> Floats:
    return np.asarray(transformer.inverse_transform(scores))


def _voting(model: Any, method: str, site: Site) -> Composition:
    if is_a(model, "VotingRegressor") or method == "predict_proba":
        parts = [site.part(member, method) for member in model.estimators_]
        return Composition.mean(parts, site.width, model._weights_not_none)
    if model.voting != "hard":
        raise Unsupported("only its probabilities are read")
    parts = list(map(site.part, model.estimators_))
    weights = model._weights_not_none or np.ones(len(parts))
    return Composition(parts, finish=partial(_majority, parts, weights, len(model.classes_)))


def _majority(parts: list[Part], weights: Any, n_classes: int, outputs: Floats) -> Floats:
    votes, each = np.eye(n_classes), np.split(outputs, len(parts), axis=1)
    members = zip(parts, weights, each, strict=True)
    tally = np.sum([w * votes[part.predictor.decide(own)] for part, w, own in members], axis=0)
    return explained(votes[tally.argmax(axis=1)])


def _stacking(model: Any, method: str, site: Site) -> Composition:
    members = zip(model.estimators_, model.stack_method_, strict=True)
    parts = [site.part(member, how) for member, how in members if member != "drop"]
    if model.passthrough:
        parts.append(site.passed_through())
    last = getattr(model.final_estimator_, method)
    if method == "predict" and is_a(model, "StackingClassifier"):
        raise Unsupported("only its probabilities and scores are read")
    return Composition(parts, finish=partial(_last_outputs, last, site.width))


def _last_outputs(call: Callable[[Floats], Any], width: int, outputs: Floats) -> Floats:
    return np.asarray(call(outputs)).reshape(len(outputs), -1)[:, -width:]


def _bagging(model: Any, method: str, site: Site) -> Composition:
    if method == "predict" and is_a(model, "BaggingClassifier"):
        raise Unsupported("only its probabilities and scores are read")
    if not hasattr(model.estimators_[0], method):  # its probabilities are then shares of votes
        method = "predict"
    members = zip(model.estimators_, model.estimators_features_, strict=True)
    parts = [site.on_columns(columns).part(member, method) for member, columns in members]
    if any(part.width != site.width for part in parts):
        raise Unsupported("one of its members saw only some of the classes")
    return Composition.mean(parts, site.width)


def _one_vs_rest(model: Any, method: str, site: Site) -> Composition:
    if method == "predict":
        raise Unsupported("only its probabilities and scores are read")
    parts = [site.part(member, method) for member in model.estimators_]
    if method == "predict_proba" and len(parts) > 1 and not model.multilabel_:
        return Composition(parts, finish=shares)
    return Composition(parts, list(np.eye(len(parts))[:, None]))


_COMPOSERS: dict[str, Composer] = {
    "AdaBoostClassifier": boosting.adaboost_classifier,
    "AdaBoostRegressor": boosting.adaboost_regressor,
    "BaggingClassifier": _bagging,
    "BaggingRegressor": _bagging,
    "CalibratedClassifierCV": calibrated,
    "IsolationForest": boosting.isolation_forest,
    "OneVsRestClassifier": _one_vs_rest,
    "TransformedTargetRegressor": _transformed_target,
    "_BaseStacking": _stacking,
    "_BaseVoting": _voting,
}
