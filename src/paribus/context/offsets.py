"""Offsets and exposures. They go in only where the model's description, or `link`, says how."""

from collections.abc import Iterator
from types import FunctionType
from typing import Any

import numpy as np

from paribus.data.arguments.messages import Argument, InPython, Message
from paribus.data.table.schema import Schema
from paribus.data.types import Floats
from paribus.engines.composite import deploying
from paribus.engines.contract import Engine
from paribus.models.description import Description
from paribus.models.libraries import describe_part
from paribus.models.links import LOG
from paribus.models.predictor import Predictor
from paribus.models.wrappers.parts import working_parts

_OFFSET, _EXPOSURE = Argument("offset"), Argument("exposure")


def refuse_offset_inside(model: Predictor, schema: Schema) -> None:
    """A wrapper's own calls give its members no offset, and leave their intercepts in."""
    described, has_offset = model.description, bool(schema.places("offset"))
    parts = [] if described.intercept else list(_described_parts(described.estimator))
    is_composed = described.compose is not None and model.units == "prediction"
    is_unreached = has_offset and is_composed and any(part.link for part in parts)
    # Without a link, an exposure multiplies the prediction, and replaces no intercept.
    needed = {p.offset_argument for p in parts if p.offset_argument and (has_offset or p.link)}
    if is_unreached or _not_passed(needed, parts):
        problem = (
            " cannot reach the raw scores of the models inside this one. Pass such a model itself, "
            "or a pipeline that ends in it."
        )
        remedy = InPython(
            " Use paribus.blend for a mean of models. Of a log target, explain its regressor_ "
            'with link="log" and returns="raw".'
        )
        raise ValueError(Message(_OFFSET if has_offset else _EXPOSURE, problem, remedy))


def _described_parts(model: Any) -> Iterator[Description]:
    """Of all that it may predict with. A model that only selects a pipeline's columns is none."""
    for part in working_parts(model, is_leaf=lambda part: bool(describe_part(part).steps)):
        described = describe_part(part)
        yield from _described_parts(described.estimator) if described.steps else [described]


def kept_offsets(engine: Engine) -> set[str]:
    """Which of "offset" and "exposure" a model was fitted with, also one inside another."""
    found = set()
    for leaf in engine.leaves():
        whole = leaf.predictor.description
        is_plain = whole.is_known and whole.mean_of is None
        parts = [whole] if is_plain else [whole, *_described_parts(whole.estimator)]
        found |= set(whole.kept_offsets)
        found |= _not_passed({name for part in parts for name in part.kept_offsets}, parts)
    return found


def _not_passed(arguments: set[str], parts: list[Description]) -> set[str]:
    """Those that the user's own code around the models never names, and so cannot pass them."""
    own = " ".join(_words_in(part.estimator) for part in parts if not part.is_known)
    return {argument for argument in arguments if argument not in own}


def _words_in(part: Any) -> str:
    """The names and constants in a function, or in the methods of an object's class."""
    functions = (f for f in (part, *vars(type(part)).values()) if isinstance(f, FunctionType))
    return str([(f.__code__.co_names, f.__code__.co_consts) for f in functions])


def with_offset(engine: Engine, schema: Schema) -> Engine:
    """The engine for rows that carry offsets or an exposure."""
    model, count = engine.predictor, len(schema.places("offset"))
    link = model.link
    is_log = link is not None and link.units == LOG.units
    if schema.places("exposure") and not is_log and (link or model.units != "prediction"):
        problem = " is for a model of counts or amounts with a log link. For a rate that was "
        remedy = Message("fitted with weights, pass ", Argument("sample_weight", ...), ".")
        raise ValueError(Message(_EXPOSURE, problem, remedy))
    is_plain = model.units in ("prediction", "decision score") and not model.description.hides_link
    if count and link is None and not (is_plain and model.description.takes_offset):
        problem = " is added to the raw score, and this model shows no link. Name it with "
        choices = ': "log", "logit", or "identity" where it adds to the prediction itself.'
        raise ValueError(Message(_OFFSET, problem, Argument("link", ...), choices))
    replaced = model.description.intercept
    intercept = replaced() if replaced and (count or is_log) else np.zeros(1)
    if len(intercept) > 1:
        intercept = intercept @ _to_outputs(len(intercept), model)
    offsets = _to_outputs(count, model) if count else None
    return deploying.with_offset(engine, schema, offsets, intercept)


def _to_outputs(n_scores: int, model: Predictor) -> Floats:
    """From raw scores as they were fitted to ours, where two softmax scores are one log-odds."""
    count = len(model.outputs)
    if n_scores == 1 and model.description.shares_score:
        return np.ones((1, count))
    if n_scores == 2 and count == 1 and model.classes is not None:
        return np.array([[-1.0], [1.0]])
    if n_scores != count:
        problem = f" has {n_scores} column(s), but the model has {count} raw score(s)."
        raise ValueError(Message(_OFFSET, problem))
    return np.eye(count)
