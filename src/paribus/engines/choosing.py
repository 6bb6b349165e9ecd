"""Choosing the fastest engine that gives the model's own predictions."""

import warnings
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from paribus.data.arguments.messages import Argument, Message
from paribus.data.dataset import Table
from paribus.data.precision import agree, is_rounded
from paribus.engines.composite.engine import CompositeEngine
from paribus.engines.contract import Engine, Formula, Member
from paribus.engines.generic.encoded import EncodedEngine, encode_once
from paribus.engines.generic.engine import GenericEngine
from paribus.models.linear import is_additive
from paribus.models.predictor import Predictor
from paribus.models.tree_model import Unsupported
from paribus.models.trees.candidate import read_trees
from paribus.models.wrappers.composition import Composition, compose


class _Choice(NamedTuple):
    engine: Engine
    reason: str
    summary: str
    """The reason in a few words, for a composed model's list of its members."""
    is_unread: bool = False
    """Whether it, or one of its members, has trees that could not be read."""


def choose_engine(predictor: Predictor, check_rows: Table, wanted: str) -> tuple[Engine, str]:
    """The engine and the reason for it. `check_rows` are real rows to check a reading on."""
    if wanted == "generic":
        return _generic(predictor, check_rows, 'engine="generic" was asked for')
    choice = _choose(predictor, check_rows)
    if wanted == "tree" and choice.engine.name != "tree":
        problem = f"The tree engine cannot serve {choice.reason}. Pass "
        raise ValueError(
            Message(problem, Argument("engine", "auto"), " to call the model instead.")
        )
    return choice[:2]


def _choose(predictor: Predictor, check_rows: Table) -> _Choice:
    name = getattr(predictor.model, "__name__", type(predictor.description.estimator).__name__)
    has_trees = predictor.description.read is not None
    try:
        return _tree(predictor, check_rows, "its forest" if name == "LeafTables" else name)
    except Exception as error:  # a new layout can break a reader anywhere; the model still works
        cause = _cause(error)
    try:
        if composition := compose(predictor, check_rows.schema.write(check_rows.rows())):
            return _composite(predictor, composition, check_rows, name)
    except Exception as error:
        cause = _cause(error)
    engine, reason = _generic(predictor, check_rows, f"{name}: {cause}")
    summary = reason if has_trees else f"{name} on the generic engine"
    return _Choice(engine, reason, summary, is_unread=has_trees)


def _cause(error: Exception) -> str:
    return str(error) if isinstance(error, Unsupported) else f"reading it failed with {error!r}"


def _tree(predictor: Predictor, check_rows: Table, name: str) -> _Choice:
    candidate = read_trees(predictor, own_columns := check_rows.unfolded())
    if candidate.mixes:
        with suppress(Exception):  # only a shortcut is lost
            return _behind_first_steps(encode_once(predictor, check_rows), check_rows, name)
    # Only now, so that other models never load numba.
    from paribus.engines.tree.checking.verifying import verified_engine

    with warnings.catch_warnings(action="ignore"):  # about probes, which are not the user's rows
        engine, count = verified_engine(predictor, candidate, own_columns, check_rows.schema)
    reason = f"{name}: its trees reproduce its predictions on {count:,} check rows"
    if candidate.mixes:
        reason += f"; its steps run on every changed row, since {candidate.mixes}"
    return _Choice(engine, reason, f"{name} on the tree engine")


def _behind_first_steps(first: EncodedEngine, check_rows: Table, name: str) -> _Choice:
    """Steps that act column by column, ahead of one that mixes them, need to run only once."""
    encoded = Table(first.rest.schema, first.encode(check_rows.rows()))
    rest = _tree(first.rest.predictor, encoded, name)
    engine = EncodedEngine(first.predictor, first.schema, first.encoding, rest.engine)
    return rest._replace(engine=engine)


def _generic(predictor: Predictor, check_rows: Table, reason: str) -> tuple[Engine, str]:
    try:
        return encode_once(predictor, check_rows), f"{reason}; its columns are encoded once"
    except Exception:  # only a shortcut is lost
        return GenericEngine(predictor, check_rows.schema), reason


def _composite(
    predictor: Predictor, composition: Composition, check_rows: Table, name: str
) -> _Choice:
    schema, choices = check_rows.schema, list[_Choice]()

    def build(composed: Composition) -> Engine:
        members = []
        for part in composed.parts:
            if isinstance(part, Composition):
                members.append(Member(build(part), "response"))
            else:
                choices.append(_choose(part.predictor, check_rows))
                members.append(Member(choices[-1].engine, part.scale))
        weights = None if composed.weights is None else tuple(composed.weights)
        formula = Formula(tuple(members), weights, composed.bias, finish=composed.finish)
        return CompositeEngine(
            predictor, schema, {"response": formula.simplified(check_rows.rows())}
        )

    engine = build(composition)
    kinds = Counter(each.summary for each in choices)
    listed = "; ".join(kind if n == 1 else f"{n} × {kind}" for kind, n in kinds.items())
    if not (engine.reads_trees or any(map(_is_linear, engine.leaves()))):
        raise Unsupported(f"none of its members has a faster engine ({listed})")
    count = _verify(engine, check_rows)
    is_unread = any(each.is_unread for each in choices)
    if is_unread:
        engine.name = "generic"
    reason = f"{name}: its members reproduce its predictions on {count:,} check rows ({listed})"
    return _Choice(engine, reason, f"{name} ({listed})", is_unread)


def _is_linear(engine: Engine) -> bool:
    return is_additive(engine.predictor, engine.schema, "raw")


def _verify(engine: Engine, check_rows: Table) -> int:
    """Hold the whole against the model, on real rows and on mixtures of them."""
    real = check_rows.rows()
    mixed = np.take_along_axis(
        real, np.random.default_rng(0).integers(len(real), size=real.shape), 0
    )
    rows, write = np.vstack([real, mixed]), engine.schema.write
    with warnings.catch_warnings(action="ignore"):
        try:
            expected = engine.predictor.predict(write(rows), "response")
        except Exception:  # it refuses mixed rows, as any method would find
            rows, expected = real, engine.predictor.predict(write(real), "response")
        found = engine.predict(rows, "response")
        if agree(expected, found, share_of_range=1e-9):
            return len(rows)
        # A steep calibrator magnifies the rounding of a member that adds in single precision.
        answers = (each.predictor.predict(write(real), "raw") for each in engine.leaves())
        is_near = agree(expected, found, 1e-3) or np.allclose(expected, found, rtol=1e-6, atol=0)
        if is_near and any(map(is_rounded, answers)):
            return len(rows)
    raise Unsupported("its members as read do not reproduce its predictions on the check rows")
