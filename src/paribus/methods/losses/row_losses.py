"""Losses that are means over rows: each maps y and `(..., n, k)` predictions to `(..., n)`."""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import xlogy

from paribus.data.dataset import Block
from paribus.data.moments import Moments
from paribus.data.types import Array, Floats
from paribus.engines.contract import Engine
from paribus.methods.losses.target import Target

_EPSILON = float(np.finfo(np.float64).eps)


def squared_error(target: Target, y: Array, predictions: Floats) -> Floats:
    return _mean((predictions - target.numbers(y)) ** 2)


def scaled_squared_error(target: Target, spread: Floats, y: Array, predictions: Floats) -> Floats:
    return _mean(((predictions - target.numbers(y)) / spread) ** 2)


def absolute_error(target: Target, y: Array, predictions: Floats) -> Floats:
    return _mean(np.abs(predictions - target.numbers(y)))


def relative_error(
    target: Target, y: Array, predictions: Floats, floor: float = _EPSILON
) -> Floats:
    wanted = target.numbers(y)
    return _mean(np.abs(predictions - wanted) / np.maximum(np.abs(wanted), floor))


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


@np.errstate(all="ignore")
def tweedie_deviance(target: Target, power: float, y: Array, predictions: Floats) -> Floats:
    if limit := {0.0: squared_error, 1.0: poisson_deviance, 2.0: gamma_deviance}.get(power):
        return limit(target, y, predictions)
    wanted, a, b = target.numbers(y), 1 - power, 2 - power
    own = (np.maximum(wanted, 0) if power < 0 else wanted) ** b / (a * b)
    return 2 * _mean(own - wanted * predictions**a / a + predictions**b / b)


@np.errstate(all="ignore")
def negative_binomial_deviance(
    target: Target, alpha: float, y: Array, predictions: Floats
) -> Floats:
    """For the variance mean + alpha · mean²."""
    wanted, size = target.numbers(y), 1 / alpha
    excess = xlogy(wanted + size, (wanted + size) / (predictions + size))
    return 2 * _mean(xlogy(wanted, wanted / predictions) - excess)


def pinball_loss(target: Target, levels: Floats, y: Array, predictions: Floats) -> Floats:
    misses = target.numbers(y) - predictions
    return _mean(misses * (levels - (misses < 0)))


def huber_loss(target: Target, delta: float, y: Array, predictions: Floats) -> Floats:
    sizes = np.abs(predictions - target.numbers(y))
    inside = np.minimum(sizes, delta)
    return _mean(inside * (sizes - inside / 2))


def pseudo_huber_loss(target: Target, delta: float, y: Array, predictions: Floats) -> Floats:
    return _mean(delta * (np.hypot(delta, predictions - target.numbers(y)) - delta))


def log_loss(target: Target, y: Array, predictions: Floats) -> Floats:
    return -_mean(_log_chance(target, target.chance_of(y, predictions)))


def cross_entropy(target: Target, y: Array, predictions: Floats) -> Floats:
    """The log loss of each output by itself, where y may be a fraction."""
    wanted = target.numbers(y)
    yes, no = _log_chance(target, predictions), _log_chance(target, 1 - predictions)
    return -_mean(wanted * yes + (1 - wanted) * no)


def _log_chance(target: Target, chance: Floats) -> Floats:
    """Clipped at the model's precision, as in scikit-learn: past it, the model says 0 or 1."""
    least = float(np.finfo(np.float32).eps) if target.is_single else _EPSILON
    return np.log(np.clip(chance, least, 1 - least))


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
    rows: Callable[..., Floats]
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

TRAINING_FORMS = {
    "tweedie": RowLoss("Tweedie deviance of power {}", tweedie_deviance),
    "negative_binomial": RowLoss(
        "negative binomial deviance, alpha {}", negative_binomial_deviance
    ),
    "quantile": RowLoss("pinball loss at {}", pinball_loss),
    "huber": RowLoss("Huber loss of width {}", huber_loss),
    "pseudo_huber": RowLoss("pseudo-Huber loss of width {}", pseudo_huber_loss),
    "floored_mape": RowLoss("mean relative error", partial(relative_error, floor=1.0)),
    "cross_entropy": RowLoss("log loss", cross_entropy, "probabilities"),
}
"""Losses that only a model's objective names. Its parameter, if any, follows the target."""
