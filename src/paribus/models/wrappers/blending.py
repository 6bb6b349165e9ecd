"""The weighted mean of several models, as a model."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from paribus.data.arguments.checks import preview
from paribus.data.arguments.labels import matched
from paribus.data.table.reading import open_table
from paribus.data.types import Array, Floats
from paribus.models.adapting import adapt, gives_probabilities
from paribus.models.description import Description, Objective
from paribus.models.libraries import describe
from paribus.models.predictor import Predictor
from paribus.models.wrappers.composition import Composition, Site

_TRIAL_ROWS = 16


def blend(
    models: Iterable[object] | Mapping[Any, object],
    weights: Iterable[float] | Mapping[Any, float] | None = None,
) -> "BlendedModel":
    """One model from several: the weighted mean of their predictions or probabilities.

    An `Explainer` runs each member on its own fastest engine. A blend has no raw score.

    Parameters
    ----------
    models : list of models, or mapping from name to model
        Fitted, with the same outputs or classes. Each gets the same table.
    weights : list of numbers, or mapping or Series from name to number, optional
        Not negative, and divided by their sum. Equal by default. A mapping, such as
        `Comparison.blend`, leaves out the models that it does not name.

    Returns
    -------
    A model with `predict`, and for classifiers `predict_proba` and `classes_`.

    Examples
    --------
    >>> import numpy as np
    >>> from paribus import blend
    >>> low, high = (lambda rows: rows[:, 0]), (lambda rows: 5 * rows[:, 0])
    >>> blend([low, high], [3, 1]).predict(np.array([[1.0], [2.0]]))
    array([2., 4.])
    """
    if not isinstance(models, Iterable) or hasattr(models, "predict"):
        raise TypeError(f"models must be a list or a mapping of models, not {models!r:.60}.")
    named = dict(models if isinstance(models, Mapping | pd.Series) else enumerate(models))
    if isinstance(weights, Mapping):
        if unknown := [name for name in weights if name not in named]:
            raise ValueError(f"weights names {preview(unknown)}, but models has {preview(named)}.")
        weights = [weights.get(name, 0.0) for name in named]
    shares = _shares(matched("weights", weights, list(named)), len(named))
    members = [
        as_model(model) for model, share in zip(named.values(), shares, strict=True) if share
    ]
    kind = BlendedClassifier if any(map(_classifies, members)) else BlendedModel
    return kind(members, shares[shares > 0])


def as_model(model: Any) -> Any:
    """Of the models of a cross-validation, users take the mean."""
    return blend(folds) if (folds := describe(model).fold_models) else model


def _shares(weights: Any, count: int) -> Floats:
    if not count:
        raise ValueError("models is empty. A blend needs at least one.")
    try:
        numbers = np.ones(count) if weights is None else np.array(list(weights), np.float64)
    except (TypeError, ValueError) as error:
        raise TypeError(f"weights must hold one number per model, not {weights!r:.60}.") from error
    if numbers.shape != (count,):
        raise ValueError(f"weights has {numbers.size} numbers, but there are {count} models.")
    if not (np.isfinite(numbers).all() and (numbers >= 0).all() and numbers.any()):
        raise ValueError(f"weights must be finite, not negative and not all zero: {numbers}.")
    return np.asarray(numbers / numbers.sum())


def _classifies(model: Any) -> bool:
    described = describe(model)
    has_classes = len(_classes_of(model)) > 0  # some regressors have an empty list
    return has_classes or described.classifies or gives_probabilities(model, described)


def _classes_of(model: Any) -> Any:
    classes = getattr(model, "classes_", None)
    return () if classes is None else classes


class BlendedModel:
    def __init__(self, models: Sequence[Any], weights: Floats) -> None:
        self.models, self.weights = tuple(models), weights
        self._predictors: list[Predictor] | None = None

    def __repr__(self) -> str:
        kinds = (getattr(model, "__name__", type(model).__name__) for model in self.models)
        terms = (f"{weight:.3g} × {kind}" for weight, kind in zip(self.weights, kinds, strict=True))
        return f"blend({' + '.join(terms)})"

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_predictors": None}

    def describe(self) -> Description:
        members = [describe(getattr(model, "__self__", model)) for model in self.models]
        objective = Objective.common(each.objective for each in members)
        mean_of = self.models, self.weights
        return Description(
            self, objective=objective, compose=self._composition, mean_of=mean_of, takes_offset=True
        )

    def _composition(self, method: str, site: Site) -> Composition:
        return Composition.mean(list(map(site.part, self.models)), site.width, self.weights)

    def predict(self, X: Any) -> Array:
        mean = self._mean(X)
        return mean[:, 0] if mean.shape[1] == 1 else mean

    def _mean(self, X: Any) -> Floats:
        members = zip(self.weights, self._members(X), strict=True)
        return np.asarray(sum(weight * each.predict(X, "response") for weight, each in members))

    def _members(self, X: Any) -> list[Predictor]:
        if self._predictors is None:
            source = open_table(X)
            sample = source.take(np.arange(min(_TRIAL_ROWS, source.shape[0])))
            predictors = [adapt(model, sample, None) for model in self.models]
            check_same_outputs(predictors, "A blend")
            self._predictors = predictors
        return self._predictors


class BlendedClassifier(BlendedModel):
    def __init__(self, models: Sequence[Any], weights: Floats) -> None:
        super().__init__(models, weights)
        known = [model.classes_ for model in models if len(_classes_of(model))]
        if other := [each for each in known if not np.array_equal(each, known[0])]:
            listed = f"{preview(np.asarray(known[0]).tolist())} and "
            raise ValueError(
                f"A blend needs models with the same classes, not {listed}"
                f"{preview(np.asarray(other[0]).tolist())}."
            )
        if known:
            self.classes_ = known[0]

    def predict_proba(self, X: Any) -> Floats:
        if scored := [each for each in self._members(X) if each.units == "decision score"]:
            raise ValueError(
                f"A blend of classifiers needs probabilities, and {type(scored[0].model).__name__} "
                "gives decision scores. Calibrate it first."
            )
        mean = self._mean(X)
        return np.hstack([1 - mean, mean]) if mean.shape[1] == 1 else mean

    def predict(self, X: Any) -> Array:
        chances = self.predict_proba(X)
        if all(each.classes is None for each in self._members(X)):  # several labels at once
            return (chances > 0.5).astype(np.int64)
        classes = np.asarray(getattr(self, "classes_", np.arange(chances.shape[1])))
        return np.asarray(classes[chances.argmax(axis=1)])


def check_same_outputs(predictors: Sequence[Predictor], whole: str) -> None:
    """A function may stand among classifiers, since it does not say what it predicts."""
    if len(counts := {len(each.outputs) for each in predictors}) > 1:
        raise ValueError(
            f"{whole} needs models with the same outputs, not {sorted(counts)} of them."
        )
    known = dict.fromkeys(each.classes for each in predictors if each.classes)
    if len(named := [each for each in known if each != tuple(range(len(each)))]) > 1:
        raise ValueError(f"{whole} needs the same classes in the same order, not {preview(named)}.")
    estimators = [each for each in predictors if hasattr(each.model, "predict")]
    if len({each.units == "prediction" for each in estimators}) > 1:
        raise ValueError(f"{whole} needs models of one kind, not classifiers and regressors.")
