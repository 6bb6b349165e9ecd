"""What a deployment puts around a model's engine: a link, an offset, an exposure, the other class.

Each function gives a new engine whose predictor makes the same changes to the model's own calls.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from paribus.data.table.schema import Schema
from paribus.data.types import Floats, Scale
from paribus.engines.composite.engine import CompositeEngine
from paribus.engines.contract import Engine, Formula, Member
from paribus.models.links import Link
from paribus.models.predictor import Predictor


@dataclass(frozen=True, eq=False)
class _ByModel:
    """A formula over the models themselves, at an offset of 0 and an exposure of 1."""

    formula: Formula
    members: tuple[tuple[Predictor, Scale], ...]
    carried: Floats

    def __call__(self, table: Any) -> Floats:
        outputs = (predictor.predict(table, scale) for predictor, scale in self.members)
        return self.formula(outputs, self.carried)


def around(
    formulas: Mapping[Scale, Formula], like: Predictor, schema: Schema, **changes: Any
) -> CompositeEngine:
    """`changes` are to the fields of the predictor `like`."""
    neutral = np.array([float(each.role == "exposure") for each in schema.carried])
    calls = {
        scale: _ByModel(
            replace(formula, members=()),
            tuple((engine.predictor, own) for engine, own in formula.members),
            neutral,
        )
        for scale, formula in formulas.items()
    }
    predictor = replace(like, respond=calls["response"], score=calls.get("raw"), **changes)
    return CompositeEngine(predictor, schema, formulas)


def from_raw(engine: Engine, link: Link, weights: Floats, **changes: Any) -> Engine:
    """The model gives the score before `link`; `weights`, `(its outputs, k)`, make ours of them."""
    raw = Formula((Member(engine, "response"),), (weights,))
    formulas: dict[Scale, Formula] = {"raw": raw, "response": raw.then(link.respond)}
    return around(formulas, engine.predictor, engine.schema, link=link, **changes)


def from_response(
    engine: Engine,
    link: Link,
    score: Callable[[Floats], Floats],
    weights: Floats,
    check_rows: Floats,
    **changes: Any,
) -> Engine:
    """The model gives the response, and `score` goes back from that through `link`."""
    response = Formula((Member(engine, "response"),), (weights,))
    formulas: dict[Scale, Formula] = {"response": response, "raw": response.then(score)}
    linked = around(formulas, engine.predictor, engine.schema, link=link, **changes)
    if not isinstance(engine, CompositeEngine) or weights.shape[0] != weights.shape[1]:
        return linked
    inner = engine.formula("response")  # where the link undoes a wrapper, the raw score is a sum
    is_undone = inner.finish is link.respond
    raw = replace(inner, finish=None) if is_undone else inner.then(score).simplified(check_rows)
    composite = CompositeEngine(linked.predictor, engine.schema, {"response": inner, "raw": raw})
    composite.name = engine.name
    return composite


def with_offset(
    engine: Engine, schema: Schema, offsets: Floats | None, intercept: Floats
) -> Engine:
    """The engine for rows of `schema`. Their offsets times `offsets` replace `intercept`."""
    link, member = engine.predictor.link, Member(engine, "raw")
    raw = replace(Formula.of(member), bias=-intercept, offset_weights=offsets)
    if link is None:
        return around({"response": raw}, engine.predictor, schema)
    is_unchanged = offsets is None and not intercept.any()
    response = Formula.of(Member(engine, "response")) if is_unchanged else raw.then(link.respond)
    return around({"raw": raw, "response": response}, engine.predictor, schema)


def times_exposure(engine: Engine) -> Engine:
    """From the rate to the count or amount."""
    (place,) = engine.schema.places("exposure")
    formula = replace(
        Formula.of(Member(engine, "response")), exposure=place - len(engine.schema.columns)
    )
    schema = replace(engine.schema, is_per_unit=False)
    return around({"response": formula}, engine.predictor, schema, link=None)


def for_other_class(engine: Engine) -> Engine:
    """A binary classifier that speaks of its first class: 1 - p, and the opposite score."""
    model, minus = engine.predictor, (-np.eye(1),)
    assert model.classes is not None
    total = 0.0 if model.units == "decision score" else 1.0
    formulas: dict[Scale, Formula] = {
        "response": Formula((Member(engine, "response"),), minus, total)
    }
    if model.link is not None:
        formulas["raw"] = Formula((Member(engine, "raw"),), minus)
    classes, cutoff = model.classes[::-1], model.cutoff.for_other_class(model.units)
    return around(
        formulas, model, engine.schema, classes=classes, outputs=classes[1:], cutoff=cutoff
    )
