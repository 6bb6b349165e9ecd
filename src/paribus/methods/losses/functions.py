"""A user's function `(y, prediction)` as a loss."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from paribus.data.arguments.messages import InPython, Message
from paribus.data.types import Array, Floats
from paribus.methods.losses.loss import Loss
from paribus.methods.losses.target import as_given
from paribus.methods.losses.trial import LossTrial


def function_loss(function: Callable[..., Any], trial: LossTrial) -> Loss:
    name = getattr(function, "__name__", "<>")
    loss = Loss("loss" if name.startswith("<") else name, trial.unmatched_target())
    if _is_per_row(function, trial):
        return replace(loss, per_row=partial(_call_per_row, function))
    if trial.context.data.is_weighted:
        need_weights(function, loss.name)
    return replace(loss, whole=partial(_call_whole, function))


def _is_per_row(function: Callable[..., Any], trial: LossTrial) -> bool:
    y = trial.y[: len(trial.predictions)]
    try:
        return np.ndim(function(y.copy(), as_given(trial.predictions))) > 0
    except ValueError:
        return False  # a few rows can lack a class; a real fault shows again on all rows
    except TypeError as error:
        raise TypeError(
            f"The loss is called as loss(y, prediction), which failed: {error}. For a scorer "
            "(model, X, y), pass its name or the result of sklearn.metrics.make_scorer."
        ) from error


def need_weights(function: Callable[..., Any], name: str) -> None:
    if "sample_weight" not in inspect.signature(function).parameters:
        problem = f"The rows have weights, but the loss ({name}) takes no sample_weight argument."
        remedy = InPython(", or a function that returns one loss per row")
        raise TypeError(Message(problem, " Use a loss that takes one", remedy, "."))


def _call_per_row(function: Callable[..., Any], y: Array, predictions: Floats) -> Floats:
    losses = np.empty(predictions.shape[:-1])
    for copy in np.ndindex(predictions.shape[:-2]):
        returned = np.asarray(function(y.copy(), as_given(predictions[copy])), dtype=np.float64)
        if returned.shape not in ((len(y),), predictions.shape[-2:]):
            raise ValueError(
                f"The loss returned shape {returned.shape} for {len(y):,} rows. Expected one "
                "number, one per row, or one per row and output."
            )
        losses[copy] = returned.reshape(len(y), -1).mean(axis=1)
    return losses


def _call_whole(
    function: Callable[..., Any], y: Array, predictions: Floats, weights: Floats | None
) -> Any:
    options = {} if weights is None else {"sample_weight": weights.copy()}
    return function(y.copy(), as_given(predictions), **options)
