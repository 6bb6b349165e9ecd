"""Losses that are means over rows: each maps y and `(..., n, k)` predictions to `(..., n)`."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import xlogy

from paribus.context.moments import Moments
from paribus.data.dataset import Block
from paribus.data.types import Array, Floats
from paribus.engines.contract import Engine
from paribus.methods.losses.target import Target

_EPSILON = np.finfo(np.float64).eps


def squared_error(target: Target, y: Array, predictions: Floats) -> Floats:
    return _mean((predictions - target.numbers(y)) ** 2)


def scaled_squared_error(target: Target, spread: Floats, y: Array, predictions: Floats) -> Floats:
    return _mean(((predictions - target.numbers(y)) / spread) ** 2)


def absolute_error(target: Target, y: Array, predictions: Floats) -> Floats:
    return _mean(np.abs(predictions - target.numbers(y)))


def relative_error(target: Target, y: Array, predictions: Floats) -> Floats:
    wanted = target.numbers(y)
    return _mean(np.abs(predictions - wanted) / np.maximum(np.abs(wanted), _EPSILON))


@np.errstate(all="ignore")
def squared_log_error(target: Target, y: Array, predictions: Floats) -> Floats:
    return _mean((np.log1p(predictions) - np.log1p(target.numbers(y))) ** 2)


@np.errstate(all="ignore")
def poisson_deviance(target: Target, y: Array, predictions: Floats) -> Floats:
    wanted = target.numbers(y)
    means = np.where(predictions > 0, predictions, np.nan)
    return 2 * _mean(xlogy(wanted, wanted / means) - wanted + means)


@np.errstate(all="ignore")
def gamma_deviance(target: Target, y: Array, predictions: Floats) -> Floats:
    ratio = target.numbers(y) / predictions
    return 2 * _mean(ratio - np.log(ratio) - 1)


def log_loss(target: Target, y: Array, predictions: Floats) -> Floats:
    return -_mean(np.log(np.clip(target.chance_of(y, predictions), _EPSILON, 1 - _EPSILON)))


def brier_score(target: Target, y: Array, predictions: Floats) -> Floats:
    """Summed over the classes where there are more than two, as scikit-learn does."""
    is_multiclass = target.classes is not None and len(target.classes) > 2
    return squared_error(target, y, predictions) * (target.n_outputs if is_multiclass else 1)


def error_rate(target: Target, y: Array, predictions: Floats) -> Floats:
    """A multilabel row is wrong if any of its labels is."""
    chosen = target.chosen(predictions)
    if target.is_multilabel:
        return np.asarray((chosen != target.numbers(y)).any(axis=-1), dtype=np.float64)
    return np.asarray(chosen != target.codes(y), dtype=np.float64)


def moments_of_y(target: Target, engine: Engine, block: Block) -> Moments:
    assert block.y is not None
    return Moments.of(target.numbers(block.y), block.weights)


def _mean(per_output: Floats) -> Floats:
    return per_output[..., 0] if per_output.shape[-1] == 1 else per_output.mean(axis=-1)


class RowLoss(NamedTuple):
    label: str
    rows: Callable[[Target, Array, Floats], Floats]
    needs: Literal["numbers", "classes", "probabilities"] = "numbers"


_NAMES = {
    "mse squared_error neg_mean_squared_error": RowLoss("mean squared error", squared_error),
    "mae absolute_error neg_mean_absolute_error": RowLoss("mean absolute error", absolute_error),
    "mape neg_mean_absolute_percentage_error": RowLoss("mean relative error", relative_error),
    "msle neg_mean_squared_log_error": RowLoss("mean squared log error", squared_log_error),
    "poisson neg_mean_poisson_deviance": RowLoss("Poisson deviance", poisson_deviance),
    "gamma neg_mean_gamma_deviance": RowLoss("gamma deviance", gamma_deviance),
    "log_loss neg_log_loss": RowLoss("log loss", log_loss, "probabilities"),
    "brier neg_brier_score": RowLoss("Brier score", brier_score, "probabilities"),
    "error_rate zero_one accuracy": RowLoss("error rate", error_rate, "classes"),
}
FORMS = {name: form for names, form in _NAMES.items() for name in names.split()}
