"""Binding a model to its data: every check that is made once, before any method runs."""

import os
import warnings
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from paribus.context.check_rows import check_positions
from paribus.context.checks import ModelWatch
from paribus.context.deployment import Deployment
from paribus.context.folds import CrossValidated, fold_engine
from paribus.context.stated_link import SomeRows
from paribus.data.arguments.checks import is_whole, one_of, whole_number
from paribus.data.arguments.messages import Argument, InPython, Message, Y
from paribus.data.arguments.warning import warn
from paribus.data.dataset import Table
from paribus.data.precision import agree
from paribus.data.table.reading import Source, open_table
from paribus.data.table.schema import Schema
from paribus.data.table.targets import is_survival, target_names
from paribus.data.types import Floats
from paribus.engines.contract import Engine
from paribus.engines.runner import Runner
from paribus.models.adapting import adapt
from paribus.models.description import Objective
from paribus.models.libraries import describe_part
from paribus.models.predictor import Predictor
from paribus.models.wrappers.blending import as_model
from paribus.models.wrappers.parts import working_parts

_CHANGED_BY_REBUILDING = Message(
    "The model's predictions change when ",
    Argument("X"),
    " is rebuilt from its values. It may read the index, tell None from NaN, ",
    InPython("tell stored zeros of a sparse matrix from absent ones (call X.eliminate_zeros()), "),
    "or need the last digits of huge integers (name those columns in ",
    Argument("categorical", ...),
    ").",
)
_MOST_CLASSES = 50


def bind(
    model: Any,
    X: Any,
    y: Any,
    table: Table,
    engine: str,
    deployment: Deployment | None = None,
    some_rows: SomeRows | None = None,
) -> tuple[Engine, str]:
    """The engine for `model` on `table`, which was read from X, and the reason for it."""
    one_of("engine", engine, ("auto", "generic", "tree"))
    schema, source = table.schema, open_table(table.schema.for_model(X))
    check_rows = table.take(check_positions(source, table))
    features = (
        check_rows.numbers[:, : len(schema.columns)] if schema.carried else check_rows.numbers
    )
    check_rows = Table(schema.carrying(), features, origin=check_rows.origin)
    deployed, known_rows = deployment or Deployment(), some_rows or (lambda: table)

    def bind_one(model: Any, schema: Schema) -> tuple[Engine, str]:
        predictor = adapt(as_model(model), schema.write(check_rows.rows()), target_names(y))
        if len(predictor.outputs) == 1 and predictor.objective.predicts == "risk":
            predictor = replace(predictor, outputs=("risk",))  # y is a time, which risk shortens
        if is_survival(y) and not predictor.objective.is_survival:
            predictor = predictor.described_with(objective=Objective(predicts="lifetime"))
        own = _checked_predictions(predictor, source, check_rows)
        if deployed.link is None:
            _refuse_class_numbers(predictor, own, known_rows)
        chosen, reason = deployed.engine(predictor, check_rows, schema, engine, known_rows)
        chosen.checks = (ModelWatch(chosen, check_rows, (predictor, own)).check,)
        return chosen, reason

    if not isinstance(model, CrossValidated):
        return bind_one(model, schema)
    within_fold = schema.carrying(schema.carried[:-1])
    return fold_engine([bind_one(each, within_fold) for each in model.models], schema)


def make_runner(n_jobs: Any, progress: Any) -> Runner:
    if n_jobs is not None and (not is_whole(n_jobs) or n_jobs == 0):
        raise ValueError(
            Message(
                Argument("n_jobs"), f" must be a number of threads, or -1 for all, not {n_jobs!r}."
            )
        )
    if progress not in (None, True, False):
        raise ValueError(f"progress must be True, False or None, not {progress!r}.")
    if n_jobs is None or n_jobs > 0:
        return Runner(int(n_jobs or 1), progress)
    from joblib import cpu_count

    return Runner(max(1, cpu_count() + 1 + int(n_jobs)), progress)


def make_seed(random_state: Any) -> int:
    if random_state is None:
        return int.from_bytes(os.urandom(4))
    if isinstance(random_state, np.random.Generator | np.random.RandomState):
        return int.from_bytes(random_state.bytes(4))
    return whole_number("random_state", random_state, minimum=0)


def _refuse_class_numbers(predictor: Predictor, own: Floats, rows: SomeRows) -> None:
    """A served classifier may lack `classes_`, and a mean of class numbers means nothing."""
    is_served = hasattr(predictor.model, "predict") and not predictor.description.is_known
    if not is_served or predictor.units != "prediction" or own.shape[1] > 1 or (own % 1).any():
        return
    inside = [each for each in map(describe_part, working_parts(predictor.model)) if each.is_known]
    if inside and not any(
        each.classifies or hasattr(each.estimator, "classes_") for each in inside
    ):
        return  # it wraps a regressor
    y = rows().y
    labels = np.unique(y) if y is not None and y.ndim == 1 and y.dtype.kind in "iuf" else ()
    if 2 < len(labels) <= _MOST_CLASSES and np.isin(own, labels).all():
        problem = (
            ", and has no classes_. If those are classes, pass the classifier itself or a function "
            "that returns its probabilities. If they are amounts, pass "
        )
        found = "The model predicts only whole numbers that occur in "
        raise ValueError(Message(found, Y, problem, Argument("link", "identity"), "."))


def _same_when_alone(predictor: Predictor, check_rows: Table, own: Floats) -> bool:
    """A step that scales by the largest value in its call shows only where that is absent."""
    described, alone = predictor.description, own.copy()
    if described.is_known and not described.steps:
        return True
    for i in own[:, 0].argsort()[[0, len(own) // 2, -1]]:
        with suppress(Exception), warnings.catch_warnings(action="ignore"):  # it may need variety
            copies = check_rows.schema.write(check_rows.rows(np.array([i, i])))
            alone[i] = predictor.predict(copies, "response")[0]
    return agree(own, alone)


def _checked_predictions(predictor: Predictor, source: Source, check_rows: Table) -> Floats:
    """Make sure that a row gets one prediction, in X itself and in the tables that we build."""
    rows, positions, schema = check_rows.rows(), check_rows.positions, check_rows.schema
    own = predictor.predict(source.take(positions), "response")
    # Each row comes in another place, and some twice, so that a model that looks across rows shows.
    mixed = np.append(np.arange(len(rows))[::-1], np.full(len(rows) // 4, own[:, 0].argmax()))
    is_steady = agree(own[mixed], predictor.predict(schema.write(rows[mixed]), "response"))
    if is_steady and _same_when_alone(predictor, check_rows, own):
        return own
    if not agree(own, predictor.predict(source.take(positions), "response")):
        problem = "is random: it gave two answers for the same rows. Fix its seed or its dropout"
    elif agree(own, predictor.predict(schema.write(rows), "response")):
        problem = "gives a row a prediction that depends on the other rows in the call"
    else:
        raise ValueError(_CHANGED_BY_REBUILDING)
    warn(f"The model {problem}. Results will contain that noise.")
    return own
