"""Recognising what kind of model the user gave."""

from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from paribus.data.table.reading import as_array, is_tensor, open_table
from paribus.data.types import Array, Name
from paribus.models.column_order import check_column_order, check_hidden_order
from paribus.models.description import Call, Description
from paribus.models.libraries import describe, library_of, naming_unfitted
from paribus.models.libraries.torch import without_gradients
from paribus.models.links import LOGIT, SOFTMAX, reproduces
from paribus.models.predictor import Predictor, as_predictions
from paribus.models.wrappers.parts import working_parts
from paribus.models.wrappers.steps import call_behind, transform


@dataclass(frozen=True)
class _Trial:
    """The rows on which a model is tried, and the names in y."""

    sample: Any
    targets: tuple[Name, ...] | None

    def __call__(self, call: Call) -> Any:
        return call(deepcopy(self.sample))  # the model may change its input

    def shaped(self, returned: Any) -> Array:
        return as_predictions(returned, self.sample.shape[0])

    def names(self, count: int) -> tuple[Name, ...]:
        if self.targets and len(self.targets) == count:
            return self.targets
        return ("prediction",) if count == 1 else tuple(range(count))


def adapt(model: Any, sample: Any, targets: tuple[Name, ...] | None) -> Predictor:
    """Wrap `model`, trying it on `sample`: a few rows of X. `targets` are the names in y."""
    methods = ("predict", "predict_proba", "decision_function")
    if isinstance(model, type):
        raise TypeError(f"model is the class {model.__name__}. Pass a fitted instance of it.")
    if not callable(model) and not any(
        hasattr(type(model), m) or hasattr(model, m) for m in methods
    ):
        raise TypeError(
            "model must be a fitted estimator, a booster, or a function from a table to "
            f"predictions, not {type(model).__name__}."
        )
    owner, method = getattr(model, "__self__", None), getattr(model, "__name__", None)
    is_forward = method == "forward" or (callable(owner) and model == owner.__call__)
    if is_forward and describe(owner).around_calls:  # a network
        method = None
    elif owner is None or method not in methods:
        owner, method = model, None
    with naming_unfitted(owner):
        predictor = _adapt(owner, method, _Trial(sample, targets))
    check_hidden_order(owner, sample, lambda table: predictor.predict(deepcopy(table), "response"))
    return predictor


def _adapt(model: Any, method: str | None, trial: _Trial) -> Predictor:
    """`method` is the name of the bound method that the user gave in place of the model."""
    described = describe(model)
    if described.names and described.by_position:
        labels = open_table(trial(partial(transform, described.steps))).labels or ()
        check_column_order(described.names, [x for x in labels if x != described.spare_column])
    if described.around_calls is not None:
        return replace(_network(model, method, described, trial), description=described)
    predictor = _face(model, method, described, trial)
    if predictor.model is not model:  # all else that is known holds for its usual method
        kept = Description(
            predictor.model, is_known=described.is_known, objective=described.objective
        )
        return replace(
            predictor, description=replace(kept, has_own_threads=described.has_own_threads)
        )
    return _with_link(replace(predictor, description=described), trial)


def _with_link(predictor: Predictor, trial: _Trial) -> Predictor:
    described = predictor.description
    if described.score is None or described.link is None:
        return predictor
    score, link = partial(call_behind, described.steps, described.score), described.link
    if link is SOFTMAX and len(predictor.outputs) == 1:
        score, link = partial(_contrast, score), LOGIT
    response = trial.shaped(trial(predictor.respond))
    with suppress(
        TypeError, ValueError
    ):  # a subclass's predict need not take the library's options
        if reproduces(link, trial.shaped(trial(score)), response):
            return replace(predictor, link=link, score=score)
    return predictor.described_with(link=None, is_linear=False, takes_offset=False)


def _network(module: Any, method: str | None, described: Description, trial: _Trial) -> Predictor:
    around = described.around_calls
    assert around is not None
    if described.respond is None:
        own: Predictor = around(lambda _: _face(module, method, described, trial), None)
        return replace(own, respond=partial(around, own.respond))
    try:
        return _regressor(module, described.respond, trial)
    except Exception as error:
        with suppress(Exception):  # its forward may make its own tensors of a frame or an array
            return _regressor(module, partial(around, module), trial)
        raise error


def _face(model: Any, method: str | None, described: Description, trial: _Trial) -> Predictor:
    """The response and its names. `Predictor.model` is a bound method where that is another."""
    classes = list(described.classes) or _classes(model)
    scoring = partial(
        _classifier, classes=classes, is_multilabel=described.is_multilabel, trial=trial
    )
    if described.respond is not None:
        respond = partial(call_behind, described.steps, described.respond)
        if described.classifies:
            return scoring(model, respond, described.units)
        return _regressor(model, respond, trial)
    if method == "predict" and classes is not None:
        return _voter(model.predict, model.predict, classes, trial)
    if method in (None, "predict_proba") and gives_probabilities(model, described):
        return scoring(model, model.predict_proba, described.units)
    if method != "predict" and hasattr(model, "decision_function") and described.scores_classes:
        call = model.decision_function
        return scoring(call if method else model, call, "decision score")
    if classes is not None:
        return _voter(model, model.predict, classes, trial)
    call = getattr(model, "predict", model)
    if not described.is_known and (classes := _served_classes(model, call, trial)):
        return _voter(model, call, classes, trial)
    return _regressor(model, call, trial)


def gives_probabilities(model: Any, described: Description) -> bool:
    """One class may serve all tasks. After a regression it lacks the `classes_` it declares."""
    is_declared = isinstance(getattr(type(described.estimator), "classes_", None), property)
    return hasattr(model, "predict_proba") and not (is_declared and _classes(model) is None)


def _served_classes(model: Any, call: Call, trial: _Trial) -> list[Any] | None:
    """The classes of a classifier inside a wrapper or function that passes on its labels."""
    inner = (part for part in working_parts(model) if library_of(part))
    classes = next(filter(None, map(_classes, inner)), None)
    if classes is None or classes == [0, 1] or isinstance(classes[0], list):
        return None  # a mean of 0 and 1 is the share of a class already
    labels = as_array(trial(call))
    is_labels = labels.size == len(labels) and set(labels.ravel().tolist()) <= set(classes)
    return (
        classes
        if is_labels and (labels.dtype.kind != "f" or isinstance(classes[0], float))
        else None
    )


def _classes(model: Any) -> list[Any] | None:
    """The labels that `predict` gives: a list of them, or one such list per target."""
    classes = getattr(model, "classes_", None)
    if classes is None and hasattr(model, "fit_predict") and hasattr(model, "labels_"):
        classes = np.unique(model.labels_)
    if classes is None or not len(classes):
        return None
    if isinstance(classes[0], np.ndarray):
        return [each.tolist() for each in classes]
    return list(classes.tolist() if hasattr(classes, "tolist") else classes)


def _regressor(model: Any, call: Call, trial: _Trial) -> Predictor:
    if is_tensor(returned := trial(call)):
        call, returned = partial(without_gradients, call), as_array(returned)
    return Predictor(model, call, trial.names(trial.shaped(returned).shape[1]))


def _classifier(
    model: Any, call: Call, units: str, classes: Any, is_multilabel: bool | None, trial: _Trial
) -> Predictor:
    """From a call that scores every class, the positive class, or every label."""
    returned = trial(call)
    if classes and isinstance(classes[0], list):
        if isinstance(returned, list):
            return _several_targets(model, call, classes, units, trial)
        return Predictor(model, call, trial.names(trial.shaped(returned).shape[1]), units)
    scores = trial.shaped(returned)
    count = scores.shape[1]
    if _is_multilabel(model, scores, is_multilabel, trial):
        return Predictor(model, call, trial.names(count), units)
    if classes is None or len(classes) not in (count, max(count, 2)):
        classes = list(range(max(count, 2)))
    if len(classes) != 2:
        return Predictor(model, call, tuple(classes), units, tuple(classes))
    positive = call if count == 1 else partial(_last_column, call)
    return Predictor(model, positive, (classes[1],), units, tuple(classes))


def _is_multilabel(model: Any, scores: Array, known: bool | None, trial: _Trial) -> bool:
    if scores.shape[1] == 1 or np.allclose(scores.sum(axis=1), 1):
        return False
    model = getattr(model, "__self__", model)
    if known is not None or not hasattr(model, "predict"):
        return bool(known)
    return bool(np.shape(trial(model.predict)) == scores.shape)


def _several_targets(
    model: Any, call: Call, classes: list[list[Any]], units: str, trial: _Trial
) -> Predictor:
    """From a call that gives a list of class scores, one entry per target."""
    targets = trial.names(len(classes))
    if all(len(each) == 2 for each in classes):
        return Predictor(model, partial(_joined, call, 1), targets, units)
    pairs = zip(targets, classes, strict=True)
    outputs = tuple(f"{target} = {label}" for target, each in pairs for label in each)
    return Predictor(model, partial(_joined, call, 0), outputs, units)


def _voter(model: Any, predict: Call, classes: list[Any], trial: _Trial) -> Predictor:
    """From hard labels: one indicator per class, whose mean over rows is that class's share."""
    labels = _dense(trial(predict))
    if labels.ndim == 2 and labels.shape[1] > 1 and not isinstance(classes[0], list):
        classes = [[0, 1]] * labels.shape[1]
    if isinstance(classes[0], list):
        by_target = partial(_indicators_by_target, predict, classes)
        return _several_targets(model, by_target, classes, "class share", trial)
    shown = classes[1:] if len(classes) == 2 else classes
    call = partial(_indicators, predict, shown)
    return Predictor(model, call, tuple(shown), "class share", tuple(classes))


def _dense(labels: Any) -> Array:
    return np.asarray(labels.toarray() if sparse.issparse(labels) else labels)


def _indicators(predict: Call, classes: list[Any], table: Any) -> Array:
    labels = _dense(predict(table)).ravel()
    return np.stack([labels == label for label in classes], axis=1)


def _indicators_by_target(predict: Call, classes: list[list[Any]], table: Any) -> list[Array]:
    labels = _dense(predict(table))
    return [labels[:, [target]] == np.array(each) for target, each in enumerate(classes)]


def _joined(call: Call, first: int, table: Any) -> Array:
    return np.hstack([scores[:, first:] for scores in call(table)])


def _last_column(call: Call, table: Any) -> Array:
    return np.asarray(call(table))[:, -1]


def _contrast(score: Call, table: Any) -> Array:
    """The log-odds of the second of two classes, from their softmax scores."""
    return np.diff(np.asarray(score(table), np.float64), axis=1)
