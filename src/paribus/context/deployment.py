"""The arguments that say what a model's predictions mean where it is deployed."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from paribus.context.decisions import class_order, own_cutoff
from paribus.context.offsets import refuse_offset_inside, with_offset
from paribus.context.stated_link import SomeRows, as_classifier, with_link, with_predictor
from paribus.data.arguments.checks import one_of, preview
from paribus.data.arguments.messages import Argument, Message
from paribus.data.dataset import Table
from paribus.data.table.schema import Schema
from paribus.engines.choosing import choose_engine
from paribus.engines.composite import deploying
from paribus.engines.contract import Engine, Formula, Member
from paribus.models.adapting import adapt
from paribus.models.description import Cutoff, Objective
from paribus.models.predictor import Predictor
from paribus.models.wrappers.blending import BlendedModel, blend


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
        self, predictor: Predictor, check_rows: Table, schema: Schema, wanted: str, rows: SomeRows
    ) -> tuple[Engine, str]:
        """The engine for rows of `schema`, and its reason. The check rows carry nothing."""
        engine, reason = self._on_own_scale(predictor, check_rows, schema, wanted, rows)
        if self.pos_label is not None or self.threshold is not None:
            engine = self._binary(engine, check_rows, rows)
        if predictor.classes is None and len(predictor.outputs) == 1 and engine.predictor.classes:
            engine = self._in_class_order(engine, rows())
        if self.threshold is None:
            cutoff = own_cutoff(engine.predictor, schema.write(check_rows.rows()))
            engine = engine if cutoff == Cutoff() else with_predictor(engine, cutoff=cutoff)
        classes = engine.predictor.classes
        if self.pos_label is not None and classes and self.pos_label == classes[0]:
            engine = deploying.for_other_class(engine)
        if self.threshold is not None:
            engine = with_predictor(engine, cutoff=Cutoff(float(self.threshold), is_inclusive=True))
        return engine, reason

    def _on_own_scale(
        self, predictor: Predictor, check_rows: Table, schema: Schema, wanted: str, rows: SomeRows
    ) -> tuple[Engine, str]:
        described = predictor.description
        if schema.carried and described.mean_of and not described.steps:
            return self._blended(
                blend(*described.mean_of), predictor, check_rows, schema, wanted, rows
            )
        engine, reason = choose_engine(predictor, check_rows, wanted)
        if self.link is not None:
            engine = with_link(engine, self.link, self.returns == "raw", check_rows.rows(), rows)
        if not schema.carried:
            return engine, reason
        refuse_offset_inside(predictor, schema)
        return with_offset(engine, schema), reason

    def _blended(
        self,
        mean: BlendedModel,
        predictor: Predictor,
        check_rows: Table,
        schema: Schema,
        wanted: str,
        rows: SomeRows,
    ) -> tuple[Engine, str]:
        """A blend has no raw score, so each member takes the offset before its own link."""
        sample = schema.write(check_rows.rows())
        each_wants = "generic" if wanted == "generic" else "auto"
        found = [
            self._on_own_scale(adapt(model, sample, None), check_rows, schema, each_wants, rows)
            for model in mean.models
        ]
        members = tuple(Member(engine, "response") for engine, _ in found)
        first = members[0].engine.predictor
        weights = tuple(weight * np.eye(len(first.outputs)) for weight in mean.weights)
        objective = Objective.common(each.engine.predictor.objective for each in members)
        is_as_given = self.link is None or predictor.classes is not None
        like = predictor if is_as_given else replace(first, model=predictor.model, link=None)
        like = replace(like, description=replace(predictor.description, objective=objective))
        engine = deploying.around({"response": Formula(members, weights)}, like, schema)
        if wanted == "tree":
            choose_engine(predictor, check_rows, wanted)  # it raises, with the reason, if need be
        reasons = "; ".join(dict.fromkeys(reason for _, reason in found))
        return engine, f"{type(predictor.model).__name__} ({reasons})"

    def _in_class_order(self, engine: Engine, table: Table) -> Engine:
        """A function that has become a classifier does not say which class it speaks of."""
        classes = engine.predictor.classes or ()
        if order := class_order(engine.predictor, table, classes):
            return with_predictor(engine, classes=order, outputs=order[1:])
        if self.pos_label == classes[0]:
            problem = (
                f" is {classes[0]!r}, but the rows do not show whether the model gives the "
                f"probability of that or of {classes[1]!r}. Code the classes as 0 and 1."
            )
            raise ValueError(Message(Argument("pos_label"), problem))
        return engine

    def _binary(self, engine: Engine, check_rows: Table, rows: SomeRows) -> Engine:
        """The engine as a classifier of two classes, which `pos_label` and `threshold` need."""
        argument = Argument("threshold" if self.pos_label is None else "pos_label")
        if engine.predictor.units == "prediction":  # on a cluster, y costs a pass
            responses = engine.predictor.predict(engine.schema.write(check_rows.rows()), "response")
            if responses.min() >= 0 and responses.max() <= 1 and _may_hold_classes(rows().y):
                engine = as_classifier(engine, rows)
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


def hides_link(model: Predictor) -> bool:
    """Whether it has a raw score in all likelihood, but none that we can see."""
    return model.link is None and (model.units != "prediction" or model.description.hides_link)
