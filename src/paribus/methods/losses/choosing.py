"""The `loss` argument: names, scikit-learn scorers and functions. Smaller is always better."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from paribus.context.context import Context
from paribus.context.offsets import kept_offsets
from paribus.data.arguments.checks import preview
from paribus.data.arguments.messages import Argument, InPython, Message, Y
from paribus.data.types import Name
from paribus.methods.losses import row_losses
from paribus.methods.losses.concordance import discordance, holds_lifetimes
from paribus.methods.losses.functions import function_loss, need_weights
from paribus.methods.losses.level import for_ranking, unlike_y
from paribus.methods.losses.loss import Loss
from paribus.methods.losses.target import Target
from paribus.methods.losses.trial import LossTrial

if TYPE_CHECKING:
    from paribus.methods.losses.scorers import Scorer

__all__ = ["Loss", "check_shared", "own_loss", "resolve_loss", "why_no_loss"]

_LOSS = Argument("loss", ...)
_OF_RANKS = Message(
    Argument("loss", "roc_auc"),
    " where rows are relevant or not",
    InPython(", or loss=lambda y, score: 1 - sklearn.metrics.ndcg_score([y], [score])"),
)
_OF_ROWS = InPython(" Pass as loss a function (y, prediction) that gives a residual for each row.")
_NO_DEFAULT = {
    "rank": Message("A ranker's scores do not estimate ", Y, ". Name a loss: ", _OF_RANKS, "."),
    "lifetime": Message(
        Y,
        " holds events and times, but the model does not say whether it predicts a risk or a time.",
        InPython(" Pass the survival model itself, or a function (y, prediction) as loss."),
    ),
    **dict.fromkeys(
        ("risk", "time"),
        Message("A survival model's loss, concordance, has no value for one row.", _OF_ROWS),
    ),
}


def resolve_loss(
    context: Context,
    loss: Any = None,
    purpose: str = "importance",
    per_row: bool = False,
    ranks: bool = False,
) -> Loss:
    """The loss that a `loss` argument means. `purpose` names the caller where y is missing.

    With `per_row`, the default is a loss that has a value for each row. With `ranks` it serves to
    rank features, and so takes the shift of reweighted classes. The predictions to give it are
    those of `context.for_losses()`.
    """
    if ranks:
        return for_ranking(context, resolve_loss(context, loss, purpose, per_row))
    if not context.data.has_y:
        remedy = InPython(": Explainer(model, X, y)")
        raise ValueError(Message(f"{purpose} needs the true targets. Pass ", Y, remedy, "."))
    if isinstance(loss, Loss):
        return loss
    if loss is not None and not isinstance(loss, str) and not callable(loss):
        raise TypeError(f"loss must be a name or a function (y, prediction), not {loss!r:.60}.")
    if problem := _lacking_offset(context):
        raise ValueError(problem)
    trial = LossTrial.of(context)
    if loss is None:
        if problem := unlike_y(trial):
            raise ValueError(Message(problem, " To measure it as it is, name a ", _LOSS, "."))
        return replace(_named(_default_name(trial, per_row), trial), is_implied=True)
    if isinstance(loss, str):
        return _named(loss, trial)
    return _callable(loss, trial)


def check_shared(loss: Loss, name: Name, context: Context) -> None:
    """Raise unless the loss that was resolved for another model suits this one too."""
    problem = why_no_loss(context) if loss.is_implied else _lacking_offset(context)
    if problem:
        raise ValueError(Message(f"The loss of {name!r} cannot be measured. ", problem))
    classes, is_function = loss.target.classes, context.predictor.classes is None
    if classes and is_function and loss.target.n_outputs == 1:
        own = LossTrial.of(context).target(as_classes=True).classes
        if own == classes[::-1]:
            problem = Message(f"{name!r} speaks of the class {own[1]!r}, and another model of ")
            remedy = Message("Give all of them the same ", Argument("pos_label", ...), ".")
            raise ValueError(Message(problem, f"{classes[1]!r}. ", remedy))


def own_loss(context: Context) -> Loss | None:
    """The loss that the model was trained for, if that is known and can be measured on this y."""
    return _usable_own(LossTrial.of(context)) if context.data.has_y else None


def why_no_loss(context: Context) -> Message | None:
    """Why the predictions cannot be held against y as they are, if there is a sign of that."""
    return _lacking_offset(context) or unlike_y(LossTrial.of(context))


def _lacking_offset(context: Context) -> Message | None:
    kept, schema = kept_offsets(context.engine), context.schema
    # One offset can stand for both, and the log of an exposure for a lone offset.
    if schema.places("offset") or len(kept) <= len(schema.places("exposure")):
        return None
    name = "offset" if "offset" in kept else "exposure"
    problem = f"The model was fitted with an {name}, and a loss needs that of each row. Pass "
    return Message(problem, Argument(name, ...), ".")


def _usable_own(trial: LossTrial) -> Loss | None:
    with suppress(ValueError):
        loss = _named("own", trial)
        predictions = np.resize(trial.predictions, (len(trial.y), loss.target.n_outputs))
        loss.finite(loss.total(trial.y, predictions))
        return loss
    return None


def _default_name(trial: LossTrial, per_row: bool) -> str:
    objective = trial.objective
    if trial.has_quantiles or (objective.is_survival and not per_row):
        return "own"
    if objective.predicts != "y":
        raise ValueError(_NO_DEFAULT[objective.predicts])
    if trial.has_exposure:
        return "poisson" if objective.loss is None else "own"
    target = trial.target()
    if target.classes is None and not target.is_multilabel:
        return "own" if objective.loss == "log_loss" and not trial.has_shares else "mse"
    if target.units == "prediction" and not trial.looks_like_probabilities:
        if target.n_outputs > 1:
            return "error_rate"  # one score per class
        if trial.y.dtype == np.bool_:
            return "mse"  # a regression on a flag
    return "log_loss" if target.has_probabilities else "error_rate"


def _own(trial: LossTrial) -> Loss:
    name, parameter = trial.objective.loss, trial.objective.parameter
    if name is None:
        problem = " needs the loss that the model was trained for, which this model does not tell. "
        remedy = "Name one, such as 'mse', 'poisson' or 'log_loss'."
        raise ValueError(Message(Argument("loss", "own"), problem, remedy))
    if name == "log_loss" and trial.has_shares:
        name = "cross_entropy"
    is_special = name in row_losses.TRAINING_FORMS
    loss = _training_loss(name, parameter, trial) if is_special else _named(name, trial)
    return replace(loss, is_implied=True)


def _training_loss(name: str, parameter: tuple[float, ...], trial: LossTrial) -> Loss:
    form, target = row_losses.TRAINING_FORMS[name], trial.target()
    if form.needs == "probabilities":
        trial.need_probabilities(target, "own")
    label = form.label.format(", ".join(f"{each:.4g}" for each in parameter))
    given = [np.array(parameter)] if trial.has_quantiles else parameter
    return Loss(label, target, partial(form.rows, target, *given))


def _tweedie(trial: LossTrial) -> Loss:
    if trial.objective.loss not in ("tweedie", "poisson", "gamma"):
        problem = " takes its power from the model, which was not fitted with one that it tells. "
        remedy = InPython(
            ", or functools.partial(sklearn.metrics.mean_tweedie_deviance, power=1.5)"
        )
        parts = problem, "Try 'poisson' or 'gamma'", remedy, "."
        raise ValueError(Message(Argument("loss", "tweedie"), *parts))
    return _own(trial)


def _concordance(trial: LossTrial) -> Loss:
    if not trial.objective.is_survival:
        problem = " needs a survival model that says whether it predicts a risk or a time."
        remedy = InPython(" Pass a function (y, prediction) that gives 1 − C.")
        raise ValueError(Message(Argument("loss", "concordance"), problem, remedy))
    if not holds_lifetimes(trial.y):
        forms = (
            " must hold times, negative where censored, or two columns with their bounds. Of a "
            "time and an event, pass np.where(event, time, -time)."
        )
        raise ValueError(Message("For a survival model, ", Y, forms))
    whole = partial(discordance, trial.objective.predicts == "risk")
    return Loss("1 − concordance", trial.unmatched_target(), whole=whole, is_size_free=True)


_FROM_THE_MODEL = {"own": _own, "tweedie": _tweedie, "concordance": _concordance}


def _named(name: str, trial: LossTrial) -> Loss:
    if name in _FROM_THE_MODEL:
        return _FROM_THE_MODEL[name](trial)
    form = row_losses.FORMS.get(name)
    if form is None:
        if name in ("r2", "rmse", "neg_root_mean_squared_error"):
            return _from_squares(name, trial)
        return _scorer_by_name(name, trial)
    target = trial.target(as_classes=form.needs != "numbers")
    if form.needs == "probabilities":
        trial.need_probabilities(target, name)
    if form.needs == "numbers":
        _refuse_scores(target, name)
    return Loss(form.label, target, partial(form.rows, target))


def _refuse_scores(target: Target, name: str) -> None:
    if target.units == "decision score" and (target.classes is not None or target.is_multilabel):
        raise ValueError(
            f"The loss {name!r} would compare class labels with decision scores. "
            "Try 'error_rate' or 'roc_auc'."
        )


def _from_squares(name: str, trial: LossTrial) -> Loss:
    """RMSE and R², which are functions of the mean squared error."""
    target = trial.target()
    _refuse_scores(target, name)
    if name == "r2":
        return _unexplained(target, trial)
    if name != "rmse" and target.n_outputs > 1:  # scikit-learn averages the outputs' roots
        return _scorer_by_name(name, trial)
    rows = partial(row_losses.squared_error, target)
    return Loss("root mean squared error", target, rows, is_root=True)


def _unexplained(target: Target, trial: LossTrial) -> Loss:
    context = trial.context
    size = context.engine.block_rows(1)
    moments = context.sum(partial(row_losses.moments_of_y, target), size, "variance of y")
    if not moments.spread.all():
        raise ValueError(
            Message(
                "R² is undefined, because ", Y, " is constant. Try ", Argument("loss", "mse"), "."
            )
        )
    rows = partial(row_losses.scaled_squared_error, target, moments.spread)
    return Loss("1 − R²", target, rows, divisor=partial(rows, predictions=moments.mean))


def _scorer_by_name(name: str, trial: LossTrial) -> Loss:
    from sklearn.metrics import get_scorer_names

    from paribus.methods.losses.scorers import Scorer

    if name not in get_scorer_names():
        closest = get_close_matches(
            name, [*row_losses.FORMS, *_FROM_THE_MODEL, "rmse", *get_scorer_names()]
        )
        some = preview(closest or ["mse", "rmse", "mae", "log_loss", "brier", "error_rate"])
        problem = f"There is no loss {name!r}. Try one of {some}, or a scikit-learn scorer's name."
        raise ValueError(Message(problem, InPython(" A function (y, prediction) serves too.")))
    return _scorer(Scorer.named(name), name, trial)


def _callable(loss: Callable[..., Any], trial: LossTrial) -> Loss:
    """scikit-learn's metrics go through scorers, which know their input and their direction."""
    from paribus.methods.losses.scorers import METRIC_SCORER, Scorer, is_metric, scorer_name

    if isinstance(loss, METRIC_SCORER):
        scorer = Scorer.of(loss)
        return _scorer(scorer, getattr(scorer.metric, "__name__", "score"), trial)
    function, options = loss, {}
    if isinstance(loss, partial) and not loss.args:
        function, options = loss.func, loss.keywords
    if not is_metric(function) or not inspect.isfunction(function):
        return function_loss(loss, trial)
    if not options and (name := scorer_name(function)):
        return _named(name, trial)
    return _scorer(Scorer.of_metric(function, options), function.__name__, trial)


def _scorer(scorer: "Scorer", name: str, trial: LossTrial) -> Loss:
    """The shortfall from a perfect score of 1, or else the score with its sign turned."""
    target = trial.target(as_classes=scorer.needs_classes)
    if scorer.methods == ("predict_proba",):
        trial.need_probabilities(target, name)
    if scorer.methods == ("decision_function",) and target.units == "probability":
        raise ValueError(
            f"The loss {name!r} needs decision scores, but the model gives probabilities. "
            "Try 'log_loss', or explain the model's decision_function as a function."
        )
    if trial.context.data.is_weighted:
        need_weights(scorer.metric, name)
    plain = name.removeprefix("neg_") if scorer.sign < 0 else f"−{name}"
    label, whole = f"1 − {name}" if scorer.best else plain, partial(scorer.loss, target)
    return Loss(label, target, whole=whole, is_size_free=scorer.is_size_free)
