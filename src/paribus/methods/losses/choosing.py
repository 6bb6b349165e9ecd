"""The `loss` argument: names, scikit-learn scorers and functions. Smaller is always better."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from paribus.context.context import Context
from paribus.data.arguments import preview
from paribus.data.dataset import BLOCK_CELLS, Table
from paribus.data.messages import InPython, Message
from paribus.data.types import Array, Floats
from paribus.methods.losses import row_losses
from paribus.methods.losses.target import Target, as_given, match_target

if TYPE_CHECKING:
    from paribus.methods.losses.scorers import Scorer

_TRIAL_ROWS = 256
_TARGET_ROWS = 50_000


@dataclass(frozen=True)
class Loss:
    """A loss on response-scale predictions, with y as the user gave it. Picklable."""

    name: str
    """For a label: "mean squared error", "1 − roc_auc"."""
    target: Target
    per_row: Callable[[Array, Floats], Floats] | None = None
    """From y and `(..., n, k)` predictions to `(..., n)` losses, if the loss is their mean."""
    whole: Callable[[Array, Floats, Floats | None], Any] | None = None
    """Otherwise, from y, `(n, k)` predictions and weights to one number."""
    is_size_free: bool = False
    """Whether `whole` is known to measure the same thing on any number of rows."""
    is_root: bool = False
    """Whether the loss is the square root of the mean of `per_row`."""
    divisor: Callable[[Array], Floats] | None = None
    """Where `per_row` is divided by a mean over y, each row's term of it, scaled to average 1."""

    def of_mean(self, mean: Any) -> Any:
        """The loss, given the weighted mean of `per_row`."""
        return np.sqrt(np.maximum(mean, 0)) if self.is_root else mean

    def total(self, y: Array, predictions: Floats, weights: Floats | None = None) -> float:
        """The loss of `(n, k)` predictions."""
        if self.per_row is not None:
            return float(self.of_mean(np.average(self.per_row(y, predictions), weights=weights)))
        assert self.whole is not None
        return float(self.finite(self.whole(y, predictions, weights)))

    def finite(self, losses: Any) -> Any:
        if not np.isfinite(losses).all():
            raise ValueError(
                f"The loss ({self.name}) is NaN or infinite for some predictions. Choose a loss "
                "that is defined for all the values of y and all that the model can predict."
            )
        return losses


def resolve_loss(context: Context, loss: Any = None, purpose: str = "importance") -> Loss:
    """The loss that a `loss` argument means. `purpose` names the caller where y is missing."""
    if not context.data.has_y:
        raise ValueError(f"{purpose} needs the true targets. Pass y: Explainer(model, X, y).")
    if isinstance(loss, Loss):
        return loss
    if loss is not None and not isinstance(loss, str) and not callable(loss):
        raise TypeError(f"loss must be a name or a function (y, prediction), not {loss!r:.60}.")
    trial = _Trial.of(context)
    if loss is None:
        return _named(_default_name(trial), trial)
    if isinstance(loss, str):
        return _named(loss, trial)
    return _callable(loss, trial)


@dataclass(frozen=True)
class _Trial:
    """Some of y and a few predictions, which show what kind of problem this is."""

    context: Context
    sample: Table
    y: Array
    predictions: Floats
    """Of the first rows of `sample`."""

    @classmethod
    def of(cls, context: Context) -> "_Trial":
        data, width = context.data, len(context.schema.columns)
        sample = data if isinstance(data, Table) else context.sample(_TARGET_ROWS)
        kept = np.flatnonzero(sample.weights > 0)
        rows = sample.rows(kept[: max(2, min(_TRIAL_ROWS, BLOCK_CELLS // width))])
        assert sample.y is not None
        return cls(context, sample, sample.y[kept], context.engine.predict(rows, "response"))

    @property
    def looks_like_probabilities(self) -> bool:
        return bool(((self.predictions > -1e-6) & (self.predictions < 1 + 1e-6)).all())

    def target(self, as_classes: bool = False) -> Target:
        model = self.context.predictor
        return match_target(self.y, self.predictions, model.units, model.classes, as_classes)

    def need_probabilities(self, target: Target, name: str) -> None:
        if not target.has_probabilities or not self.looks_like_probabilities:
            gives = "values outside 0 to 1" if target.has_probabilities else f"a {target.units}"
            raise ValueError(
                f"The loss {name!r} needs probabilities, but the model gives {gives}. "
                "Try 'error_rate' for a classifier, or 'mse' for a regression."
            )


def _default_name(trial: _Trial) -> str:
    target = trial.target()
    if target.classes is None and not target.is_multilabel:
        return "mse"
    if target.units == "prediction" and not trial.looks_like_probabilities:
        if target.n_outputs > 1:
            return "error_rate"  # one score per class
        if trial.y.dtype == np.bool_:
            return "mse"  # a regression on a flag
    return "log_loss" if target.has_probabilities else "error_rate"


def _named(name: str, trial: _Trial) -> Loss:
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


def _from_squares(name: str, trial: _Trial) -> Loss:
    """RMSE and R², which are functions of the mean squared error."""
    target = trial.target()
    _refuse_scores(target, name)
    if name == "r2":
        return _unexplained(target, trial)
    if name != "rmse" and target.n_outputs > 1:  # scikit-learn averages the outputs' roots
        return _scorer_by_name(name, trial)
    rows = partial(row_losses.squared_error, target)
    return Loss("root mean squared error", target, rows, is_root=True)


def _unexplained(target: Target, trial: _Trial) -> Loss:
    context = trial.context
    size = context.engine.block_rows(1)
    moments = context.sum(partial(row_losses.moments_of_y, target), size, "variance of y")
    if not moments.spread.all():
        raise ValueError("R² is undefined, because y is constant. Try loss='mse'.")
    rows = partial(row_losses.scaled_squared_error, target, moments.spread)
    return Loss("1 − R²", target, rows, divisor=partial(rows, predictions=moments.mean))


def _scorer_by_name(name: str, trial: _Trial) -> Loss:
    from sklearn.metrics import get_scorer_names

    from paribus.methods.losses.scorers import Scorer

    if name not in get_scorer_names():
        closest = get_close_matches(name, [*row_losses.FORMS, "rmse", *get_scorer_names()])
        some = preview(closest or ["mse", "rmse", "mae", "log_loss", "brier", "error_rate"])
        problem = f"There is no loss {name!r}. Try one of {some}, or a scikit-learn scorer's name."
        raise ValueError(Message(problem, InPython(" A function (y, prediction) serves too.")))
    return _scorer(Scorer.named(name), name, trial)


def _callable(loss: Callable[..., Any], trial: _Trial) -> Loss:
    """scikit-learn's metrics go through scorers, which know their input and their direction."""
    from paribus.methods.losses.scorers import Scorer, is_metric, scorer_name

    if hasattr(loss, "_score_func"):
        return _scorer(Scorer.of(loss), getattr(loss._score_func, "__name__", "score"), trial)
    function, options = loss, {}
    if isinstance(loss, partial) and not loss.args:
        function, options = loss.func, loss.keywords
    if not is_metric(function) or not inspect.isfunction(function):
        return _function(loss, trial)
    if not options and (name := scorer_name(function)):
        return _named(name, trial)
    return _scorer(Scorer.of_metric(function, options), function.__name__, trial)


def _scorer(scorer: "Scorer", name: str, trial: _Trial) -> Loss:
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
        _need_weights(scorer.metric, name)
    plain = name.removeprefix("neg_") if scorer.sign < 0 else f"−{name}"
    label, whole = f"1 − {name}" if scorer.best else plain, partial(scorer.loss, target)
    return Loss(label, target, whole=whole, is_size_free=scorer.is_size_free)


def _function(function: Callable[..., Any], trial: _Trial) -> Loss:
    name = getattr(function, "__name__", "<>")
    model = trial.context.predictor
    target = Target(len(model.outputs), model.units, model.classes)
    loss = Loss("loss" if name.startswith("<") else name, target)
    if _is_per_row(function, trial):
        return replace(loss, per_row=partial(_call_per_row, function))
    if trial.context.data.is_weighted:
        _need_weights(function, loss.name)
    return replace(loss, whole=partial(_call_whole, function))


def _is_per_row(function: Callable[..., Any], trial: _Trial) -> bool:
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


def _need_weights(function: Callable[..., Any], name: str) -> None:
    if "sample_weight" not in inspect.signature(function).parameters:
        raise TypeError(
            f"The rows have weights, but the loss ({name}) takes no sample_weight argument. Use "
            "a loss that takes one, or a function that returns one loss per row."
        )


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
