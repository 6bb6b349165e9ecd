"""The arguments `link` and `returns`: a link that we cannot see in the model, or do not assume."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from paribus.data.arguments.checks import preview
from paribus.data.arguments.messages import Argument, Message, Y
from paribus.data.dataset import Table
from paribus.data.table.targets import classes_in
from paribus.data.types import Array, Floats
from paribus.engines.composite.deploying import from_raw, from_response
from paribus.engines.contract import Engine
from paribus.models.description import Objective
from paribus.models.links import LOG, LOGIT, SOFTMAX, Link
from paribus.models.predictor import Predictor

SomeRows = Callable[[], Table]
"""Enough of X and y to show the classes. On Dask that costs a pass, so it is asked for late."""

_SLACK = 1e-6
_RAW = Argument("returns", "raw")


def with_link(
    engine: Engine, name: str, gives_raw: bool, check_rows: Floats, rows: SomeRows
) -> Engine:
    model = engine.predictor
    if model.link is not None:
        _check_against_own(model, name, gives_raw)
        return as_classifier(engine, rows) if name == "logit" else engine
    if name != "logit" and model.units not in ("prediction", "decision score"):
        raise ValueError(Message(Argument("link", name), f" cannot give a {model.units}."))
    if gives_raw and model.units == "probability":
        raise ValueError(Message(_RAW, " does not hold: the model gives probabilities."))
    weights, changes = np.eye(engine.n_outputs), dict[str, Any]()
    if name == "identity":
        return with_predictor(engine, link=Link(model.units, np.asarray), score=model.respond)
    responses = None if gives_raw else engine.predict(check_rows, "response")
    link = LOG
    if name == "logit":
        link, changes = _logit_form(model, rows().y, responses)
        if len(changes["outputs"]) < engine.n_outputs:  # two columns for two classes
            weights = np.array([[-1.0 if gives_raw else 0.0], [1.0]])
    if responses is None:  # the loss that it was trained for is then none of the response
        objective = Objective(predicts=model.objective.predicts)
        changes["description"] = replace(model.description, objective=objective)
        return from_raw(engine, link, weights, **changes)
    _check_responses(name, link, responses)
    return from_response(engine, link, partial(_score, name, link), weights, check_rows, **changes)


def with_predictor(engine: Engine, **changes: Any) -> Engine:
    """The same predictions under another description."""
    other = copy(engine)
    other.predictor = replace(engine.predictor, **changes)
    return other


def as_classifier(engine: Engine, rows: SomeRows) -> Engine:
    """A model whose numbers are probabilities, though its type does not say so."""
    if engine.predictor.units != "prediction":
        return engine
    changes = _logit_form(engine.predictor, rows().y, None)[1]
    is_same = len(changes["outputs"]) == engine.n_outputs
    return with_predictor(engine, **changes) if is_same else engine


def _check_against_own(model: Predictor, name: str, gives_raw: bool) -> None:
    assert model.link is not None
    own = model.link.units
    is_logit = own == SOFTMAX.units or own.startswith("log-odds")
    if not {"log": own == LOG.units, "logit": is_logit, "identity": False}[name]:
        problem = f" contradicts the model, whose raw score is the {own}. Leave it out."
        raise ValueError(Message(Argument("link", name), problem))
    if gives_raw:
        problem = f" does not hold: the model applies its own link to the {own}. Leave it out."
        raise ValueError(Message(_RAW, problem))


def _logit_form(
    model: Predictor, y: Array | None, responses: Floats | None
) -> tuple[Link, dict[str, Any]]:
    """A sigmoid or a softmax, and the fields of a predictor that gives its probabilities."""
    count, classes = len(model.outputs), model.classes
    if classes is None:
        is_fraction = y is not None and y.dtype.kind == "f" and bool((y % 1).any())
        has_columns = y is not None and y.ndim == 2
        is_one_hot = y is not None and has_columns and y.dtype.kind in "biuf" and _sum_to_one(y)
        is_multilabel = model.units != "prediction" or (has_columns and not is_one_hot)
        if y is None and responses is not None and count > 1:
            is_multilabel = not _sum_to_one(responses)
        if is_fraction:
            return SOFTMAX if is_one_hot else LOGIT, {"outputs": model.outputs}
        if is_multilabel:
            return LOGIT, {"outputs": model.outputs, "units": "probability"}
        classes = _classes(None if is_one_hot else y, count)
    outputs = classes[1:] if len(classes) == 2 else classes
    link = LOGIT if len(classes) == 2 else SOFTMAX
    return link, {"outputs": outputs, "units": "probability", "classes": classes}


def _classes(y: Array | None, n_outputs: int) -> tuple[Any, ...]:
    count = max(2, n_outputs)
    if len(labels := classes_in(y, count)) != count:
        problem = f" makes a classifier of {count} classes, but "
        found = f" has {len(labels):,}: {preview(labels)}."
        raise ValueError(Message(Argument("link", "logit"), problem, Y, found))
    return labels


def _sum_to_one(responses: Floats) -> bool:
    return bool(np.allclose(responses.sum(axis=1), 1, atol=1e-4))


def _check_responses(name: str, link: Link, responses: Floats) -> None:
    low, high = responses.min(), responses.max()
    if name == "log" and low <= 0:
        needed = "positive predictions"
    elif name == "logit" and (low < -_SLACK or high > 1 + _SLACK):
        needed = "probabilities"
    elif link is SOFTMAX and not _sum_to_one(responses):
        needed = "probabilities that add up to 1"
    else:
        return
    problem = f" needs {needed}, but the model gives {low:.3g} to {high:.3g}. If those are scores "
    raise ValueError(Message(Argument("link", name), problem, "before the link, pass ", _RAW, "."))


def _score(name: str, link: Link, responses: Floats) -> Floats:
    """The raw score. A softmax fixes it only up to a constant, so there each row averages 0."""
    scores = np.log(responses)
    if link.units == LOGIT.units:
        scores -= np.log1p(-responses)
    if not np.isfinite(scores).all():
        bad = responses[~np.isfinite(scores)][0]
        problem = (
            f" has no raw score for a prediction of {bad:g}, which the model gives some rows. "
        )
        remedy = Message("Leave it out, or pass ", Argument("scale", "response"), ".")
        raise ValueError(Message(Argument("link", name), problem, remedy))
    is_softmax = link.units == SOFTMAX.units
    return np.asarray(scores - scores.mean(axis=1, keepdims=True) if is_softmax else scores)
