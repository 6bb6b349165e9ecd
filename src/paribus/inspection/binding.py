"""Binding an estimator so that the engine answers for the method that scikit-learn would call."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from paribus.context.binding import bind, make_runner
from paribus.context.check_rows import even_spread
from paribus.context.context import Context
from paribus.context.reading import read_table
from paribus.data.dataset import Table
from paribus.data.table.reading import Source
from paribus.data.table.schema import Schema
from paribus.data.types import Array, Floats, Scale
from paribus.engines.generic.engine import GenericEngine
from paribus.models.predictor import Predictor


def read(source: Source, sample_weight: Any = None) -> Table:
    weights = None if sample_weight is None else np.asarray(sample_weight)
    if weights is not None and weights.shape != source.shape[:1]:
        raise ValueError(
            f"sample_weight.shape == {weights.shape}, but X has {source.shape[0]:,} rows."
        )
    return read_table(source.native, None, weights, Schema.of(source.native))


def bind_estimator(
    estimator: Any, source: Source, table: Table, n_jobs: int | None, progress: bool = False
) -> Context:
    engine, reason = bind(estimator, source.native, None, table, "auto")
    # scikit-learn calls a model from one thread unless told otherwise; our kernels never call it.
    runner = make_runner(-1 if n_jobs is None and not engine.calls_model else n_jobs, progress)
    return Context(table, engine, reason, runner, 0, type(estimator).__name__)


def answering(context: Context, method: str) -> tuple[Context, Scale]:
    """A context and a scale whose predictions are those of the estimator's `method`."""
    if scale := scale_of(context, method):
        return context, scale
    estimator = context.predictor.model
    respond = partial(_respond, estimator, method)
    outputs = tuple(range(respond(context.schema.write(check_rows(context))).shape[1]))
    engine = GenericEngine(Predictor(estimator, respond, outputs), context.schema)
    return replace(context, engine=engine, runner=make_runner(None, False)), "response"


def scale_of(context: Context, method: str) -> Scale | None:
    """The scale on which the engine reproduces the estimator's `method`, if there is one."""
    has_link = context.predictor.link is not None
    scale: Scale = "raw" if method == "decision_function" and has_link else "response"
    rows = check_rows(context)
    theirs = _respond(context.predictor.model, method, context.schema.write(rows))
    ours = context.engine.predict(rows, scale)
    slack = 1e-5 * np.abs(theirs).max()
    return scale if ours.shape == theirs.shape and np.abs(ours - theirs).max() <= slack else None


def check_rows(context: Context) -> Floats:
    return context.data.whole("a check").rows(np.unique(even_spread(context.data.n_rows)))


def _respond(estimator: Any, method: str, table: Any) -> Array:
    """`(n, k)`, where two classes count as one output: the second class."""
    values = np.asarray(getattr(estimator, method)(table)).reshape(table.shape[0], -1)
    return values[:, 1:] if method == "predict_proba" and values.shape[1] == 2 else values
