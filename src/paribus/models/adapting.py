"""Recognising what kind of model the user gave."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from paribus.data.table.reading import as_array, is_tensor, open_table
from paribus.data.types import Array, Name
from paribus.models.boosters import Traits, catboost_loss, query_column
from paribus.models.column_order import check_column_order, check_hidden_order
from paribus.models.links import LOGIT, SOFTMAX, reproduces, side_by_side
from paribus.models.networks import (
    evaluated,
    evaluation_mode,
    forward,
    is_module,
    without_gradients,
)
from paribus.models.predictor import Predictor, as_predictions
from paribus.models.traits import traits_of
from paribus.models.wrappers.unwrapping import (
    PER_TARGET,
    call_behind,
    is_a,
    library_of,
    transform,
    unwrap,
)

Call = Callable[[Any], Any]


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
    if is_module(owner) and method in ("forward", "_wrapped_call_impl"):
        method = None
    elif owner is None or method not in methods:
        owner, method = model, None
    trial = _Trial(sample, targets)
    try:
        predictor = _adapt(owner, method, trial)
    except Exception as error:
        if _is_unfitted(owner, error):
            raise ValueError(
                f"The {type(owner).__name__} is not fitted. Call its fit method before "
                "explaining it."
            ) from error
        raise
    check_hidden_order(owner, sample, lambda table: predictor.predict(deepcopy(table), "response"))
    return predictor


def _adapt(model: Any, method: str | None, trial: _Trial) -> Predictor:
    """`method` is the name of the bound method that the user gave in place of the model."""
    steps, last = unwrap(model)
    traits = traits_of(last)
    if traits.names:
        labels = list(open_table(trial(partial(transform, steps))).labels or ())
        if (query := query_column(last, labels)) is not None:
            del labels[query]
        check_column_order(traits.names, labels)
    if is_module(model):
        return replace(_network(model, method, traits, trial), has_own_threads=True)
    predictor = replace(_face(model, method, traits, trial), has_own_threads=traits.has_own_threads)
    if is_a(last, *PER_TARGET):
        traits = _per_target(last, trial(partial(transform, steps)))
    if predictor.model is not model or traits.score is None or traits.link is None:
        return predictor
    score, link = partial(call_behind, steps, traits.score), traits.link
    if link is SOFTMAX and len(predictor.outputs) == 1:
        score, link = partial(_contrast, score), LOGIT
    response = trial.shaped(trial(predictor.respond))
    try:
        raw = trial.shaped(trial(score))
    except (TypeError, ValueError):  # a subclass's predict need not take the library's options
        return predictor
    return (
        replace(predictor, link=link, score=score) if reproduces(link, raw, response) else predictor
    )


def _network(module: Any, method: str | None, traits: Traits, trial: _Trial) -> Predictor:
    if hasattr(module, "predict") or hasattr(module, "predict_proba"):  # these take X as it is
        with evaluation_mode(module):
            own = _face(module, method, traits, trial)
        return replace(own, respond=partial(evaluated, module, own.respond))
    try:
        return _regressor(module, forward(module), trial)
    except Exception as error:
        try:  # its forward may make its own tensors of a frame or an array
            return _regressor(module, partial(evaluated, module, module), trial)
        except Exception:
            raise error from None


def _per_target(model: Any, table: Any) -> Traits:
    """The scores and links of a `MultiOutput*` model, from those of its estimators."""
    parts = [adapt(part, table, None) for part in model.estimators_]
    found = [part.link for part in parts if part.link]
    if len(found) < len(parts):
        return Traits()
    # Once a target has over two classes, every class of every target is an output.
    every_class = any(len(part.outputs) > 1 for part in parts)
    widths = [len(part.classes or part.outputs) if every_class else 1 for part in parts]
    is_one = not every_class and len({link.units for link in found}) == 1
    link = found[0] if is_one else side_by_side(found, widths)
    return Traits(partial(_scores_by_target, parts, widths), link)


def _scores_by_target(parts: list[Predictor], widths: list[int], table: Any) -> Array:
    scores = [part.predict(table, "raw") for part in parts]
    pairs = zip(scores, widths, strict=True)
    return np.hstack([each if each.shape[1] == width else each * [-1, 1] for each, width in pairs])


def _face(model: Any, method: str | None, traits: Traits, trial: _Trial) -> Predictor:
    """The response and its names. `Predictor.model` is a bound method where that is another."""
    steps, last = unwrap(model)
    classes = list(traits.classes) or _classes(model, last)
    if traits.respond is not None:
        respond = partial(call_behind, steps, traits.respond)
        if traits.classifies:
            return _classifier(model, respond, classes, traits.units, trial)
        return _regressor(model, respond, trial)
    if method == "predict" and classes is not None:
        return _voter(model.predict, model.predict, classes, trial)
    if method in (None, "predict_proba") and hasattr(model, "predict_proba"):
        return _classifier(model, model.predict_proba, classes, traits.units, trial)
    if method != "predict" and hasattr(model, "decision_function") and not _scores_pairs(last):
        call = model.decision_function
        return _classifier(call if method else model, call, classes, "decision score", trial)
    if classes is not None:
        return _voter(model, model.predict, classes, trial)
    return _regressor(model, getattr(model, "predict", model), trial)


def _classes(model: Any, last: Any) -> list[Any] | None:
    """The labels that `predict` gives: a list of them, or one such list per target."""
    if is_a(last, "BaseMixture"):
        return list(range(last.n_components))
    if is_a(last, "ClusterMixin") and hasattr(last, "cluster_centers_"):
        return list(range(len(last.cluster_centers_)))
    if is_a(last, "ClusterMixin") or getattr(last, "_estimator_type", None) == "clusterer":
        found = getattr(last, "subcluster_labels_", getattr(last, "labels_", None))
        return None if found is None else np.unique(found).tolist()
    if is_a(last, "OutlierMixin"):
        return [-1, 1]
    classes = getattr(model, "classes_", None)
    if classes is None or not len(classes):
        return None
    if isinstance(classes[0], np.ndarray):
        return [each.tolist() for each in classes]
    return list(classes.tolist() if hasattr(classes, "tolist") else classes)


def _scores_pairs(model: Any) -> bool:
    """Whether its decision scores belong to pairs of classes, and not to classes."""
    return getattr(model, "decision_function_shape", None) == "ovo" and len(model.classes_) > 2


def _regressor(model: Any, call: Call, trial: _Trial) -> Predictor:
    if is_tensor(returned := trial(call)):
        call, returned = partial(without_gradients, call), as_array(returned)
    return Predictor(model, call, trial.names(trial.shaped(returned).shape[1]))


def _classifier(
    model: Any, call: Call, classes: list[Any] | None, units: str, trial: _Trial
) -> Predictor:
    """From a call that scores every class, the positive class, or every label."""
    returned = trial(call)
    if classes and isinstance(classes[0], list):
        if isinstance(returned, list):
            return _several_targets(model, call, classes, units, trial)
        return Predictor(model, call, trial.names(trial.shaped(returned).shape[1]), units)
    scores = trial.shaped(returned)
    count = scores.shape[1]
    if _is_multilabel(model, scores, trial):
        return Predictor(model, call, trial.names(count), units)
    if classes is None or len(classes) not in (count, max(count, 2)):
        classes = list(range(max(count, 2)))
    if len(classes) != 2:
        return Predictor(model, call, tuple(classes), units, tuple(classes))
    positive = call if count == 1 else partial(_last_column, call)
    return Predictor(model, positive, (classes[1],), units, tuple(classes))


def _is_multilabel(model: Any, scores: Array, trial: _Trial) -> bool:
    if scores.shape[1] == 1 or np.allclose(scores.sum(axis=1), 1):
        return False
    model = getattr(model, "__self__", model)
    last = unwrap(model)[1]
    if is_a(last, "Booster"):  # of the native boosters, only XGBoost's takes several labels
        return library_of(last) == "xgboost"
    if is_a(last, "CatBoost"):
        return catboost_loss(last) in ("MultiLogloss", "MultiCrossEntropy")
    if is_a(last, "LGBMModel") or not hasattr(model, "predict"):
        return False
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


def _is_unfitted(model: Any, error: Exception) -> bool:
    if any(kind.__name__ == "NotFittedError" for kind in type(error).__mro__):
        return True
    last = unwrap(model)[1]
    if is_a(last, "CatBoost"):
        return not last.is_fitted()
    if library_of(last) != type(last).__module__.partition(".")[0] or not hasattr(last, "fit"):
        return False  # other classes need not mark themselves as fitted
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    try:
        check_is_fitted(last)
    except NotFittedError:
        return True
    return False
