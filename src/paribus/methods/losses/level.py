"""Whether a model predicts, on average, what y holds; and the shift that makes a classifier do so.

Class weights and resampling leave probabilities far from the shares of their classes. A loss then
rewards whatever lowers the prediction, and can rank a true cause last.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import expit, logit, logsumexp

from paribus.context.context import Context
from paribus.data.arguments.messages import Argument, Message, Y
from paribus.data.dataset import BLOCK_CELLS, Block
from paribus.data.moments import Moments
from paribus.data.types import Array, Bools, Floats
from paribus.engines.contract import Engine
from paribus.methods.losses.loss import Loss
from paribus.methods.losses.row_losses import FORMS
from paribus.methods.losses.target import Target
from paribus.methods.losses.trial import LossTrial, whole_of
from paribus.models.description import UNKNOWN
from paribus.models.links import softmax

_FAR_ODDS, _FAR_ERRORS = 2.0, 4.0
_FAR_DEVIATIONS, _FEWEST_ROWS = 3.0, 10
_FAR_FROM_HALF = 1.5
_SOLVED_ROWS = 100_000
_LEAST = float(np.finfo(np.float64).eps)
_OF_CLASSES = (None, "log_loss", "cross_entropy", "brier", "mse")
_OF_MEANS = ("mse", "poisson", "gamma", "tweedie", "negative_binomial")


@dataclass(frozen=True, eq=False)
class ClassShift:
    """By output: the mean probability, the share of the class, and the shift between them."""

    predicted: Floats
    observed: Floats
    log_odds: Floats
    """Negative where the model's probabilities are too high."""
    is_joint: bool
    """Whether the outputs are classes of one target, whose probabilities add up to 1."""

    def __call__(self, probabilities: Floats) -> Floats:
        """The shifted `(..., k)` probabilities."""
        chances = probabilities.clip(_LEAST, 1 - _LEAST)
        scaled = chances * np.exp(self.log_odds)
        return np.asarray(
            scaled / (scaled.sum(-1, keepdims=True) if self.is_joint else scaled + (1 - chances))
        )


def class_shift(context: Context) -> ClassShift | None:
    """None unless some class's odds are off by a factor of 2, and by four standard errors.

    It is measured once, on all of X; a part of a split has that of the whole.
    """
    whole = whole_of(context)
    if ClassShift not in whole.memo:
        whole.memo[ClassShift] = _class_shift(whole) if whole.data.has_y else None
    found: ClassShift | None = whole.memo[ClassShift]
    return found


def for_ranking(context: Context, loss: Loss) -> Loss:
    """The loss by which to rank features: after the class shift, unless the user named it."""
    if not loss.is_implied or loss.per_row is None:
        return loss
    if loss.name == FORMS["error_rate"].label and loss.target.classes is not None:
        return _balanced(context, loss)
    if (shift := class_shift(context)) is None:
        return loss
    name = f"{loss.name} of probabilities shifted to the class shares"
    return replace(
        loss, name=name, per_row=partial(_shifted, loss.per_row, shift), is_implied=False
    )


def _shifted(
    per_row: Callable[..., Floats], shift: ClassShift, y: Array, chances: Floats
) -> Floats:
    return per_row(y, shift(chances))


def _balanced(context: Context, loss: Loss) -> Loss:
    """Decisions cannot be shifted. Where they favour a rare class, all classes weigh the same."""
    whole, target = whole_of(context), loss.target
    if "decisions" not in whole.memo:
        whole.memo["decisions"] = _means(whole, target, of_decisions=True)
    means = whole.memo["decisions"]
    shares, gap = means.mean[1:]
    is_favoured = _are_odds_far(means) & (gap > 0) & (shares < 1 / len(shares))
    if not is_favoured.any() or loss.per_row is None:
        return loss
    weights = np.divide(1 / np.count_nonzero(shares), shares, out=0 * shares, where=shares > 0)
    per_row = partial(_weighted_by_class, loss.per_row, target, weights)
    return replace(loss, name=f"balanced {loss.name}", per_row=per_row, is_implied=False)


def _weighted_by_class(
    per_row: Callable[..., Floats], target: Target, weights: Floats, y: Array, scores: Floats
) -> Floats:
    return np.asarray(per_row(y, scores) * weights[target.codes(y)])


def _are_odds_far(means: Moments) -> Bools:
    (predicted, observed, gap), error = means.mean, means.std_error[2]
    with np.errstate(invalid="ignore"):
        is_far = np.abs(logit(predicted.clip(0, 1)) - logit(observed)) >= np.log(_FAR_ODDS)
    occurs = (observed > 0) & (observed < 1)
    return np.asarray(is_far & occurs & (np.abs(gap) >= _FAR_ERRORS * error))


def _class_shift(context: Context) -> ClassShift | None:
    trial = LossTrial.of(context)
    objective = trial.objective
    if trial.has_exposure or objective.predicts != "y" or not trial.looks_like_probabilities:
        return None
    target = trial.target()
    is_known = target.units == "probability"
    if not (is_known or (target.units == "prediction" and objective.loss in _OF_CLASSES)):
        return None
    if target.classes is None and not np.isin(trial.y, (0, 1)).all():
        return None
    means = _means(context, target)
    (predicted, observed, gap), is_far = means.mean, _are_odds_far(means)
    is_joint = target.classes is not None and len(gap) > 1
    if not is_far.any() or (is_joint and not observed.all()):
        return None
    sample = context.sample(min(_SOLVED_ROWS, BLOCK_CELLS // len(gap)))
    chances = context.predict(sample, "response").clip(_LEAST, 1 - _LEAST)
    log_odds = _closing(chances, sample.weights / sample.weights.sum(), observed, is_joint)
    return ClassShift(predicted, observed, log_odds * (is_far | is_joint), is_joint)


def _closing(chances: Floats, weights: Floats, shares: Floats, is_joint: bool) -> Floats:
    """The shifts after which the mean probabilities are `shares`. They minimise the log loss."""
    from scipy.optimize import minimize

    scores = np.log(chances) if is_joint else logit(chances)

    def loss_and_slope(shift: Floats) -> tuple[float, Floats]:
        moved = scores + shift
        totals = logsumexp(moved, axis=1) if is_joint else np.logaddexp(0, moved).sum(axis=1)
        means = weights @ (softmax(moved) if is_joint else expit(moved))
        return float(weights @ totals - shares @ shift), means - shares

    options = {"ftol": 1e-14, "gtol": 1e-10}
    found = minimize(loss_and_slope, 0 * shares, method="L-BFGS-B", jac=True, options=options)
    return np.asarray(found.x)


def unlike_y(trial: LossTrial) -> Message | None:
    """Why the predictions seem not to estimate this y, if they do not."""
    return _off_mean(trial) or _scores_beside_flags(trial)


def _off_mean(trial: LossTrial) -> Message | None:
    """A regressor of the mean that is this far from it lacks an offset, or was given another y."""
    if trial.objective.loss not in _OF_MEANS or trial.y.dtype.kind not in "iuf":
        return None
    whole, target = trial.whole, trial.target()
    wanted = target.numbers(trial.y)
    rough = np.abs(trial.predictions.mean(axis=0) - wanted.mean(axis=0))
    if len(wanted) < _FEWEST_ROWS or (rough <= wanted.std(axis=0)).all():
        return None  # the few predictions at hand spare most models a pass over X
    if "means" not in whole.memo:
        whole.memo["means"] = _means(whole, target)
    (predicted, observed, gap), spread = whole.memo["means"].mean, whole.memo["means"].spread[1]
    is_far = (np.abs(gap) > _FAR_DEVIATIONS * spread) & (spread > 0)
    if not is_far[k := is_far.argmax()]:
        return None
    found = f" has a mean of {observed[k]:.3g} and a standard deviation of {spread[k]:.3g}. "
    remedy = Message(
        "These rows may be unlike those of its training. If it was fitted with an offset, pass ",
        Argument("offset", ...),
        ".",
    )
    return Message(f"The model predicts {predicted[k]:.3g} on average, but ", Y, found, remedy)


def _scores_beside_flags(trial: LossTrial) -> Message | None:
    """The squared distance of log-odds from 0 and 1 falls when a true cause is shuffled."""
    y, model = trial.y, trial.context.predictor
    is_unknown = model.units == "prediction" and trial.objective == UNKNOWN
    if not is_unknown or trial.has_exposure or y.dtype.kind not in "biuf":
        return None
    is_far = np.abs(trial.predictions - 0.5) > _FAR_FROM_HALF
    if y[0].size != is_far.shape[1] or is_far.mean() < 0.1 or set(np.unique(y)) != {0, 1}:
        return None
    problem = (
        " holds 0 and 1, but the predictions lie far outside them. If they are log-odds, pass "
    )
    return Message(Y, problem, Argument("link", "logit"), " and ", Argument("returns", "raw"), ".")


def _means(context: Context, target: Target, of_decisions: bool = False) -> Moments:
    """`(3, k)`: of the predictions, of y, and of their difference; or `(3, classes)`."""
    task = partial(_block_means, target, of_decisions)
    return context.sum(task, context.engine.block_rows(1, 3), "level")


def _block_means(target: Target, of_decisions: bool, engine: Engine, block: Block) -> Moments:
    assert block.y is not None
    predicted, observed = engine.predict(block.rows, "response"), target.numbers(block.y)
    if of_decisions:
        classes = np.eye(len(target.classes or ()))
        predicted, observed = classes[target.chosen(predicted)], classes[target.codes(block.y)]
    values = np.stack([predicted, observed, predicted - observed], axis=1)
    return Moments.of(values, block.weights, block.clusters)
