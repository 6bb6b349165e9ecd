"""Losses that are means over rows: each maps y and `(..., n, k)` predictions to `(..., n)`."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import xlogy

from paribus.data.dataset import Block
from paribus.data.types import Array, Floats
from paribus.engines.contract import Engine
from paribus.methods.moments import Moments
from paribus.methods.truth import Truth

_EPSILON = np.finfo(np.float64).eps


def squared_error(truth: Truth, y: Array, predictions: Floats) -> Floats:
    return _mean((predictions - truth.numbers(y)) ** 2)


def scaled_squared_error(truth: Truth, spread: Floats, y: Array, predictions: Floats) -> Floats:
    return _mean(((predictions - truth.numbers(y)) / spread) ** 2)


def absolute_error(truth: Truth, y: Array, predictions: Floats) -> Floats:
    return _mean(np.abs(predictions - truth.numbers(y)))


def relative_error(truth: Truth, y: Array, predictions: Floats) -> Floats:
    wanted = truth.numbers(y)
    return _mean(np.abs(predictions - wanted) / np.maximum(np.abs(wanted), _EPSILON))


@np.errstate(all="ignore")
def squared_log_error(truth: Truth, y: Array, predictions: Floats) -> Floats:
    return _mean((np.log1p(predictions) - np.log1p(truth.numbers(y))) ** 2)


@np.errstate(all="ignore")
def poisson_deviance(truth: Truth, y: Array, predictions: Floats) -> Floats:
    wanted = truth.numbers(y)
    means = np.where(predictions > 0, predictions, np.nan)
    return 2 * _mean(xlogy(wanted, wanted / means) - wanted + means)


@np.errstate(all="ignore")
def gamma_deviance(truth: Truth, y: Array, predictions: Floats) -> Floats:
    ratio = truth.numbers(y) / predictions
    return 2 * _mean(ratio - np.log(ratio) - 1)


def log_loss(truth: Truth, y: Array, predictions: Floats) -> Floats:
    return -_mean(np.log(np.clip(truth.chance_of(y, predictions), _EPSILON, 1 - _EPSILON)))


def brier_score(truth: Truth, y: Array, predictions: Floats) -> Floats:
    """Summed over the classes where there are more than two, as scikit-learn does."""
    is_multiclass = truth.classes is not None and len(truth.classes) > 2
    return squared_error(truth, y, predictions) * (truth.n_outputs if is_multiclass else 1)


def error_rate(truth: Truth, y: Array, predictions: Floats) -> Floats:
    """A multilabel row is wrong if any of its labels is."""
    chosen = truth.chosen(predictions)
    if truth.is_multilabel:
        return np.asarray((chosen != truth.numbers(y)).any(axis=-1), dtype=np.float64)
    return np.asarray(chosen != truth.codes(y), dtype=np.float64)


def moments_of_y(truth: Truth, engine: Engine, block: Block) -> Moments:
    assert block.y is not None
    return Moments.of(truth.numbers(block.y), block.weights)


def _mean(per_output: Floats) -> Floats:
    return per_output[..., 0] if per_output.shape[-1] == 1 else per_output.mean(axis=-1)


class Form(NamedTuple):
    label: str
    rows: Callable[[Truth, Array, Floats], Floats]
    needs: Literal["numbers", "classes", "probabilities"] = "numbers"


_NAMES = {
    "mse squared_error neg_mean_squared_error": Form("mean squared error", squared_error),
    "mae absolute_error neg_mean_absolute_error": Form("mean absolute error", absolute_error),
    "mape neg_mean_absolute_percentage_error": Form("mean relative error", relative_error),
    "msle neg_mean_squared_log_error": Form("mean squared log error", squared_log_error),
    "poisson neg_mean_poisson_deviance": Form("Poisson deviance", poisson_deviance),
    "gamma neg_mean_gamma_deviance": Form("gamma deviance", gamma_deviance),
    "log_loss neg_log_loss": Form("log loss", log_loss, "probabilities"),
    "brier neg_brier_score": Form("Brier score", brier_score, "probabilities"),
    "error_rate zero_one accuracy": Form("error rate", error_rate, "classes"),
}
FORMS = {name: form for names, form in _NAMES.items() for name in names.split()}
