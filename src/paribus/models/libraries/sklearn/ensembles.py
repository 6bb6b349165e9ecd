"""Votes, stacks, bags and other models that hold models."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from paribus.data.types import Floats
from paribus.models import libraries
from paribus.models.description import Description, Objective
from paribus.models.libraries import is_a
from paribus.models.libraries.sklearn import boosting
from paribus.models.libraries.sklearn.calibration import calibrated
from paribus.models.libraries.sklearn.members import on_columns, passed_through
from paribus.models.tree_model import Unsupported
from paribus.models.wrappers.composition import Composition, Part, Site, explained, shares

_VOTES = ("VotingClassifier", "VotingRegressor")
_STACKS = ("StackingClassifier", "StackingRegressor")


def describe(whole: Description) -> Description:
    """With what its members say, if it has any."""
    model = whole.estimator
    composer = next((each for kind, each in _COMPOSERS.items() if is_a(model, kind)), None)
    if composer is None:
        return whole
    is_transformed = is_a(model, "TransformedTargetRegressor")
    whole = replace(whole, compose=partial(_composed, composer, model), hides_link=is_transformed)
    if is_a(model, *_STACKS):
        last = libraries.describe(model.final_estimator_)
        whole = replace(whole, objective=last.objective, takes_likeliest=last.takes_likeliest)
        return replace(whole, cutoff=last.cutoff, cuts_score=last.cuts_score)
    if is_a(model, *_VOTES) and getattr(model, "voting", "soft") == "soft":
        whole = replace(whole, mean_of=(model.estimators_, _weights(model)))
    if is_a(model, *_VOTES, "BaggingClassifier", "BaggingRegressor", "OneVsRestClassifier"):
        objectives = (libraries.describe_part(each).objective for each in model.estimators_)
        return replace(whole, objective=Objective.common(objectives))
    return whole


def _composed(composer: Any, model: Any, method: str, site: Site) -> Composition:
    is_vote = getattr(model, "voting", None) == "hard"
    if method == "predict" and hasattr(model, "classes_") and not is_vote:
        raise Unsupported("only its probabilities and scores are read")
    composition: Composition = composer(model, method, site)
    return composition


def _weights(vote: Any) -> list[float]:
    weights = [1.0] * len(vote.estimators) if vote.weights is None else vote.weights
    return [w for w, (_, member) in zip(weights, vote.estimators, strict=True) if member != "drop"]


def _transformed_target(model: Any, method: str, site: Site) -> Composition:
    back = partial(_inverse_transform, model.transformer_)
    return Composition([site.part(model.regressor_, "predict")], finish=back)


def _inverse_transform(transformer: Any, scores: Floats) -> Floats:
    return np.asarray(transformer.inverse_transform(scores))


def _voting(model: Any, method: str, site: Site) -> Composition:
    if is_a(model, "VotingRegressor") or method == "predict_proba":
        parts = [site.part(member, method) for member in model.estimators_]
        return Composition.mean(parts, site.width, _weights(model))
    parts = list(map(site.part, model.estimators_))
    weights = _weights(model)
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
        parts.append(passed_through(site))
    last = getattr(model.final_estimator_, method)
    return Composition(parts, finish=partial(_last_outputs, last, site.width))


def _last_outputs(call: Callable[[Floats], Any], width: int, outputs: Floats) -> Floats:
    return np.asarray(call(outputs)).reshape(len(outputs), -1)[:, -width:]


def _bagging(model: Any, method: str, site: Site) -> Composition:
    if not hasattr(model.estimators_[0], method):  # its probabilities are then shares of votes
        method = "predict"
    members = zip(model.estimators_, model.estimators_features_, strict=True)
    parts = [on_columns(site, columns).part(member, method) for member, columns in members]
    if any(part.width != site.width for part in parts):
        raise Unsupported("one of its members saw only some of the classes")
    return Composition.mean(parts, site.width)


def _one_vs_rest(model: Any, method: str, site: Site) -> Composition:
    parts = [site.part(member, method) for member in model.estimators_]
    if method == "predict_proba" and len(parts) > 1 and not model.multilabel_:
        return Composition(parts, finish=shares)
    return Composition(parts, list(np.eye(len(parts))[:, None]))


_COMPOSERS: dict[str, Callable[[Any, str, Site], Composition]] = {
    "AdaBoostClassifier": boosting.adaboost_classifier,
    "AdaBoostRegressor": boosting.adaboost_regressor,
    "BaggingClassifier": _bagging,
    "BaggingRegressor": _bagging,
    "CalibratedClassifierCV": calibrated,
    "IsolationForest": boosting.isolation_forest,
    "OneVsRestClassifier": _one_vs_rest,
    "TransformedTargetRegressor": _transformed_target,
    **dict.fromkeys(_STACKS, _stacking),
    **dict.fromkeys(_VOTES, _voting),
}
