"""The arguments that say what a model's predictions mean where it is deployed."""

from collections.abc import Iterable
from copy import deepcopy
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from paribus.context.stated_link import SomeY, as_classifier, with_link, with_predictor
from paribus.data.arguments.checks import one_of, preview
from paribus.data.arguments.messages import Argument, InPython, Message
from paribus.data.arguments.warning import warn
from paribus.data.dataset import Table
from paribus.data.table.schema import Schema
from paribus.data.types import Floats
from paribus.engines.choosing import choose_engine
from paribus.engines.composite import deploying
from paribus.engines.contract import Engine, Formula, Member
from paribus.models.adapting import adapt
from paribus.models.description import Cutoff, Objective
from paribus.models.links import LOG
from paribus.models.predictor import Predictor
from paribus.models.wrappers.blending import BlendedModel, blend
from paribus.models.wrappers.composition import members_of

_OFFSET, _EXPOSURE = Argument("offset"), Argument("exposure")
_FEW_DECISIONS = 0.03
"""A support vector machine's labels and probabilities can differ on about this share of rows."""


@dataclass(frozen=True)
class Deployment:
    link: str | None = None
    returns: str = "response"
    pos_label: Any = None
    threshold: float | None = None

    def __post_init__(self) -> None:
        if self.link is not None:
            one_of("link", self.link, ("log", "logit", "identity"))
        if one_of("returns", self.returns, ("response", "raw")) == "raw" and self.link is None:
            need = Message(" needs ", Argument("link", ...), ", which makes the response of it.")
            raise ValueError(Message(Argument("returns", "raw"), need))
        value: Any = self.threshold
        if value is not None and (isinstance(value, bool) or not isinstance(value, Real)):
            raise TypeError(Message(Argument("threshold"), f" must be a number, not {value!r}."))

    def engine(
        self, predictor: Predictor, check_rows: Table, schema: Schema, wanted: str, y: SomeY
    ) -> tuple[Engine, str]:
        """The engine for rows of `schema`, and its reason. The check rows carry nothing."""
        engine, reason = self._on_own_scale(predictor, check_rows, schema, wanted, y)
        if self.pos_label is not None or self.threshold is not None:
            engine = self._binary(engine, check_rows, y)
        if self.threshold is None:
            engine = _with_own_cutoff(engine, check_rows)
        classes = engine.predictor.classes
        if self.pos_label is not None and classes and self.pos_label == classes[0]:
            engine = deploying.for_other_class(engine)
        if self.threshold is not None:
            engine = with_predictor(engine, cutoff=Cutoff(float(self.threshold), is_inclusive=True))
        return engine, reason

    def _on_own_scale(
        self, predictor: Predictor, check_rows: Table, schema: Schema, wanted: str, y: SomeY
    ) -> tuple[Engine, str]:
        described = predictor.description
        if schema.carried and described.mean_of and not described.steps:
            return self._blended(
                blend(*described.mean_of), predictor, check_rows, schema, wanted, y
            )
        engine, reason = choose_engine(predictor, check_rows, wanted)
        if self.link is not None:
            engine = with_link(engine, self.link, self.returns == "raw", check_rows.rows(), y)
        if schema.carried and predictor.units == "prediction":
            sample = schema.write(check_rows.rows())
            _refuse_offset_inside(members_of(predictor, sample), schema)
        return _with_offset(engine, schema) if schema.carried else engine, reason

    def _blended(
        self,
        mean: BlendedModel,
        predictor: Predictor,
        check_rows: Table,
        schema: Schema,
        wanted: str,
        y: SomeY,
    ) -> tuple[Engine, str]:
        """A blend has no raw score, so each member takes the offset before its own link."""
        sample = schema.write(check_rows.rows())
        each_wants = "generic" if wanted == "generic" else "auto"
        found = [
            self._on_own_scale(adapt(model, sample, None), check_rows, schema, each_wants, y)
            for model in mean.models
        ]
        members = tuple(Member(engine, "response") for engine, _ in found)
        first = members[0].engine.predictor
        weights = tuple(weight * np.eye(len(first.outputs)) for weight in mean.weights)
        objective = Objective.common(each.engine.predictor.objective for each in members)
        like = predictor if self.link is None else replace(first, model=predictor.model, link=None)
        like = replace(like, description=replace(predictor.description, objective=objective))
        engine = deploying.around({"response": Formula(members, weights)}, like, schema)
        if wanted == "tree":
            choose_engine(predictor, check_rows, wanted)  # it raises, with the reason, if need be
        reasons = "; ".join(dict.fromkeys(reason for _, reason in found))
        return engine, f"{type(predictor.model).__name__} ({reasons})"

    def _binary(self, engine: Engine, check_rows: Table, y: SomeY) -> Engine:
        """The engine as a classifier of two classes, which `pos_label` and `threshold` need."""
        argument = Argument("threshold" if self.pos_label is None else "pos_label")
        if engine.predictor.units == "prediction":  # on a cluster, y costs a pass
            responses = engine.predictor.predict(engine.schema.write(check_rows.rows()), "response")
            if responses.min() >= 0 and responses.max() <= 1 and _may_hold_classes(y()):
                engine = as_classifier(engine, y)
        classes, units = engine.predictor.classes, engine.predictor.units
        if classes is None or len(classes) != 2:
            has = "no single target of classes" if classes is None else f"{len(classes)} classes"
            hint = Message(" A function becomes a classifier with ", Argument("link", "logit"), ".")
            problem = f" is for two classes, but the model has {has}."
            raise ValueError(Message(argument, problem, "" if classes else hint))
        if self.pos_label is not None and self.pos_label not in classes:
            problem = f" must be one of the model's classes {preview(classes)}, not "
            raise ValueError(Message(Argument("pos_label"), problem, f"{self.pos_label!r}."))
        if self.threshold is not None:
            if units == "class share":
                problem = " needs probabilities or scores, but the model gives only labels."
                raise ValueError(Message(Argument("threshold"), problem))
            is_score = units == "decision score" and np.isfinite(self.threshold)
            if not is_score and not 0 <= self.threshold <= 1:
                problem = f" must be a probability from 0 to 1, not {self.threshold}."
                raise ValueError(Message(Argument("threshold"), problem))
        return engine


def in_totals(engine: Engine) -> Engine:
    """The engine whose predictions compare with y: with an exposure, not that of rates."""
    return deploying.times_exposure(engine) if engine.schema.places("exposure") else engine


def _may_hold_classes(y: Any) -> bool:
    return y is None or (y.ndim == 1 and len(set(y.tolist())) <= 2)


def _with_own_cutoff(engine: Engine, check_rows: Table) -> Engine:
    cutoff = _own_cutoff(engine.predictor)
    engine = engine if cutoff == Cutoff() else with_predictor(engine, cutoff=cutoff)
    share = _share_decided_otherwise(engine.predictor, engine.schema.write(check_rows.rows()))
    if share > _FEW_DECISIONS:
        problem = (
            f"The model's predict decides {share:.0%} of some rows otherwise than at a probability "
            f"of {cutoff.value or 0.5:g}, which is where decisions are made here. "
        )
        warn(Message(problem, Argument("threshold", ...), " sets another cut-off."))
    return engine


def _own_cutoff(model: Predictor) -> Cutoff:
    """Where the model's own `predict` decides for the second of two classes."""
    cutoff = model.description.cutoff() if len(model.classes or ()) == 2 else Cutoff()
    if not model.description.cuts_score or model.units == "decision score" or cutoff.value is None:
        return cutoff
    if model.link is None:
        return Cutoff()  # that score has no known relation to the probability
    return cutoff._replace(value=model.link.respond(np.array([cutoff.value])).item())


def _share_decided_otherwise(predictor: Predictor, sample: Any) -> float:
    """The share of rows in which `predict` shows a cut-off that its description does not."""
    model, classes = predictor.model, predictor.classes or ()
    has_both = hasattr(model, "predict") and hasattr(model, "predict_proba")
    if len(classes) != 2 or not has_both or predictor.description.takes_likeliest:
        return 0.0
    labels = np.ravel(model.predict(deepcopy(sample)))
    ours = np.array(classes, object)[predictor.decide(predictor.predict(sample, "response"))]
    is_labels = labels.shape == ours.shape and set(labels.tolist()) <= set(classes)
    return float((labels != ours).mean()) if is_labels else 0.0


def _refuse_offset_inside(members: Iterable[Predictor], schema: Schema) -> None:
    """A wrapper's own calls give its members no offset, and leave their intercepts in."""
    has_offset = bool(schema.places("offset"))
    for member in members:
        if (has_offset and member.link) or member.description.intercept:
            problem = " cannot reach the raw scores of this model's members."
            remedy = InPython(
                " Use paribus.blend for a mean of models. Of a log target, explain its regressor_ "
                'with link="log" and returns="raw".'
            )
            raise ValueError(Message(_OFFSET if has_offset else _EXPOSURE, problem, remedy))


def _with_offset(engine: Engine, schema: Schema) -> Engine:
    model, count = engine.predictor, len(schema.places("offset"))
    link = model.link
    is_log = link is not None and link.units == LOG.units
    if schema.places("exposure") and not is_log and (link or model.units != "prediction"):
        problem = " is for a model of counts or amounts with a log link. For a rate that was "
        remedy = Message("fitted with weights, pass ", Argument("sample_weight", ...), ".")
        raise ValueError(Message(_EXPOSURE, problem, remedy))
    if count and hides_link(model) and model.units != "decision score":
        problem = " is added to the raw score, and this model shows no link. Name it with "
        raise ValueError(Message(_OFFSET, problem, Argument("link", ...), "."))
    replaced = model.description.intercept
    intercept = replaced() if replaced and (count or is_log) else np.zeros(1)
    if len(intercept) > 1:
        intercept = intercept @ _to_outputs(len(intercept), model)
    offsets = _to_outputs(count, model) if count else None
    return deploying.with_offset(engine, schema, offsets, intercept)


def _to_outputs(n_scores: int, model: Predictor) -> Floats:
    """From raw scores as they were fitted to ours, where two softmax scores are one log-odds."""
    count = len(model.outputs)
    if n_scores == 2 and count == 1 and model.classes is not None:
        return np.array([[-1.0], [1.0]])
    if n_scores != count:
        problem = f" has {n_scores} column(s), but the model has {count} raw score(s)."
        raise ValueError(Message(_OFFSET, problem))
    return np.eye(count)


def hides_link(model: Predictor) -> bool:
    """Whether it has a raw score in all likelihood, but none that we can see."""
    return model.link is None and (model.units != "prediction" or model.description.hides_link)
