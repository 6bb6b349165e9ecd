"""Matching y to a model's outputs, and reading predictions as probabilities or classes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from paribus.data.arguments.checks import preview
from paribus.data.arguments.messages import InCommand, Message, Y
from paribus.data.table.targets import classes_in
from paribus.data.types import Array, Floats, Ints
from paribus.models.description import Cutoff


@dataclass(frozen=True)
class Target:
    """How y lines up with predictions `(..., n, k)`. Picklable."""

    n_outputs: int
    units: str
    classes: tuple[Any, ...] | None = None
    """The labels of a single target; None for regression and for multilabel targets."""
    is_multilabel: bool = False
    estimates_y: bool = True
    """False for a survival model or a ranker, whose predictions only put the rows in order."""
    is_single: bool = False
    """Whether the model rounds its response to single precision, which the trees need not."""
    cutoff: Cutoff = Cutoff()  # noqa: RUF009

    @property
    def has_probabilities(self) -> bool:
        return self.units in ("probability", "prediction")

    def codes(self, y: Array) -> Ints:
        """`(n,)`: the position of each label among the classes."""
        assert self.classes is not None
        slots, found = pd.factorize(y)
        position = {label: place for place, label in enumerate(self.classes)}
        # Some libraries keep their classes only as text, and so cannot tell "1" from 1.
        position = {str(label): place for label, place in position.items()} | position
        if unknown := [label for label in found.tolist() if label not in position]:
            problem = (
                f" has the labels {preview(unknown)}, but the model's classes are "
                f"{preview(self.classes)}. Code it as in training, or drop those rows."
            )
            raise ValueError(Message(Y, problem, InCommand(" --classes names classes 0, 1...")))
        return np.asarray(np.array([position[label] for label in found.tolist()])[slots])

    def numbers(self, y: Array) -> Floats:
        """`(n, k)`: what a perfect model would predict."""
        if self.classes is None:
            # Several quantiles estimate one column, and of two bounds on a time the first serves.
            columns = y.astype(np.float64).reshape(len(y), -1)[:, : self.n_outputs]
            return np.broadcast_to(columns, (len(y), self.n_outputs))
        explained = np.arange(len(self.classes))[-self.n_outputs :]
        return np.asarray(self.codes(y)[:, None] == explained, dtype=np.float64)

    def chosen(self, predictions: Floats) -> Array:
        """The position of the predicted class, `(..., n)`; `(..., n, k)` flags if multilabel."""
        if self.is_multilabel:
            return self.cutoff.passed_by(predictions, self.units)
        return self.cutoff.chosen(predictions, self.units)

    def chance_of(self, y: Array, predictions: Floats) -> Floats:
        """The probability given to what happened: `(..., n, 1)`, or one per label."""
        if self.is_multilabel or self.n_outputs == 1:
            return np.where(self.numbers(y) > 0, predictions, 1 - predictions)
        return predictions[..., np.arange(len(y)), self.codes(y), None]


def as_given(predictions: Floats) -> Floats:
    """A copy that a user's function may change, flat where there is one output."""
    return (predictions[:, 0] if predictions.shape[1] == 1 else predictions).copy()


def match_target(y: Array, target: Target, as_classes: bool) -> Target:
    """Line up a sample of y with what the model says of its outputs.

    A function does not say whether it classifies. It is taken to where y holds labels, where it
    has several outputs for one target, or where the loss needs classes (`as_classes`).
    """
    count, units, classes = target.n_outputs, target.units, target.classes
    targets = 1 if y.ndim == 1 else y.shape[1]
    if targets > 1 and classes is not None and targets == len(classes):
        raise ValueError(
            Message(Y, f" has {targets} columns. Pass one that holds the class labels.")
        )
    if targets > 1 and (targets != count or classes is not None):
        problem = f" has {targets} columns, but the model has {count} outputs. "
        remedy = "A loss needs one column per output: explain one target at a time."
        raise ValueError(Message(Y, problem, remedy))
    classifies = as_classes or units != "prediction" or y.dtype.kind not in "iuf"
    if targets > 1:
        if classifies and not set(pd.unique(y.ravel())) <= {0, 1}:
            problem = (
                " has several columns of classes, so they must hold only 0 and 1, or booleans."
            )
            raise ValueError(Message(Y, problem, " Recode them, or explain one target at a time."))
        is_multilabel = as_classes or units in ("probability", "decision score", "class share")
        return replace(target, is_multilabel=is_multilabel)
    if classes is None and (count > 1 or as_classes or y.dtype.kind not in "iuf"):
        classes = _classes_of(y, count)
    target = replace(target, classes=classes)
    if classes is not None:
        target.codes(y)
    return target


def _classes_of(y: Array, n_outputs: int) -> tuple[Any, ...]:
    """The classes behind a function's outputs: 0, 1, 2 and so on, or else the sorted labels."""
    count = max(2, n_outputs)
    if len(labels := classes_in(y, count)) != count:
        suits = f"The model has {n_outputs} output(s), which would suit {count} classes, but "
        problem = (
            f" is one column with {len(labels):,} distinct values: {preview(labels)}. For classes, "
            "code it as 0, 1, 2 in the order of the outputs; for regression, give it one column "
            "per output and use a loss such as 'mse'."
        )
        raise ValueError(Message(suits, Y, problem))
    return labels
