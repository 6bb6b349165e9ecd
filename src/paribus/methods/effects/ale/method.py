"""The ALE method: from its arguments to its result."""

from math import prod
from typing import Any

import numpy as np

from paribus.context.context import Context
from paribus.data.arguments.checks import flag
from paribus.data.arguments.messages import Argument, Message
from paribus.data.arguments.options import BINS
from paribus.data.arguments.warning import warn
from paribus.data.histogram import Histogram
from paribus.data.precision import relative_rounding
from paribus.data.types import Array, Floats, Scale
from paribus.methods.axes.features import OneOrMany, select
from paribus.methods.axes.requests import refuse_many_cells
from paribus.methods.effects.ale.accumulating import effect_values
from paribus.methods.effects.ale.design import Design
from paribus.methods.effects.ale.errors import standard_errors
from paribus.methods.effects.ale.jackknife import cluster_errors
from paribus.methods.effects.ale.layout import make_axes
from paribus.methods.effects.ale.measuring import measure
from paribus.methods.effects.ale.pooling import Pool
from paribus.methods.effects.clusters import bucket_count
from paribus.results.effects.ale import AccumulatedEffect

MAX_SUMS = 8_000_000
"""The most running means behind one effect: about 250 MB with their squares."""


def ale(
    context: Context,
    features: Any = None,
    *,
    bins: Any = BINS,
    order: Any = None,
    total: bool = False,
    scale: str = "response",
) -> OneOrMany:
    """See `Explainer.ale`."""
    checked = context.scale(scale)
    total, selection = flag("total", total), select(context, features)
    axes, histograms = make_axes(context, selection, bins, order)
    has_clusters = context.data.n_clusters is not None
    designs = [
        Design(tuple(axes[j] for j in term), total, has_clusters) for term in selection.terms
    ]
    for design in designs:
        _refuse_large(context, design)
    sums, magnitude = measure(context, designs, checked)
    effects = [
        _effect(context, Pool(design, moments), histograms, magnitude, checked)
        for design, moments in zip(designs, sums, strict=True)
    ]
    return selection.pack(effects)


def _refuse_large(context: Context, design: Design) -> None:
    names = tuple(context.schema.names[j] for j in design.features)
    shape = [axis.n_slots for axis in design.axes]
    refuse_many_cells(names, shape, "bins")
    sums = prod(shape) * design.n_columns * context.engine.n_outputs
    if (sums := sums * bucket_count(context, sums)) > MAX_SUMS:
        problem = (
            f"The ALE of {list(names)} needs {sums:,} running means for its {prod(shape):,} cells; "
            f"the limit is {MAX_SUMS:,}. Keep fewer bins or levels, as in "
        )
        raise ValueError(Message(problem, Argument("bins", {names[np.argmax(shape)]: 20}), "."))


def _effect(
    context: Context, pool: Pool, histograms: dict[int, Histogram], magnitude: Floats, scale: Scale
) -> AccumulatedEffect:
    design, steps = pool.design, pool.steps
    columns = [context.schema.columns[j] for j in design.features]
    counts = pool.slots.count.reshape(design.slot_shape)[design.inside]
    for dimension, (column, axis) in enumerate(zip(columns, design.axes, strict=True)):
        if axis.has_levels and not column.is_categorical:  # two values are the edges of one bin
            counts = counts.sum(axis=dimension, keepdims=True)
    local = pool.borrowing.fill(steps.centre)
    missing_error = None
    if counts.any():
        values = effect_values(design, local, pool.slots.weight)
        if design.has_clusters:
            errors, missing_error = cluster_errors(pool, values)
        else:
            errors = standard_errors(pool, context.random("ale errors"))
    else:  # one odd column must not fail a call over many
        shape = (*(len(axis.points) for axis in design.axes), context.engine.n_outputs)
        values = errors = np.full(shape, np.nan)
        if values.size or len(columns) == 2:
            names = [column.name for column in columns]
            warn(f"No row lies in the bins of {names}, so the ALE is NaN.")
    missing, missing_error = _missing(pool, values, errors, missing_error)

    def by_step(flat: Array) -> Array:
        part = design.parts[0]
        return flat[part.steps].reshape(*part.shape, *flat.shape[1:])

    return AccumulatedEffect(
        features=tuple(column.name for column in columns),
        grid=tuple(c.to_values(axis.points) for c, axis in zip(columns, design.axes, strict=True)),
        values=values,
        std_error=errors,
        counts=counts,
        missing=missing,
        exact_grid=all(axis.exact for axis in design.axes),
        notes=tuple(note for axis in design.axes for note in axis.notes),
        total=design.total,
        local_effects=by_step(local if counts.any() else steps.mean),
        local_std_error=by_step(steps.std_error),
        local_spread=by_step(steps.spread),
        local_counts=by_step(steps.count[:, 0]),
        _histograms=tuple(histograms[j] for j in design.features),
        _missing_error=missing_error,
        _rounding=relative_rounding() * magnitude + 2 * context.engine.resolution(scale),
        **context.provenance(scale),
    )


def _missing(
    pool: Pool, values: Floats, errors: Floats, known_error: Floats | None
) -> tuple[Floats | None, Floats | None]:
    """The curve at the anchor, plus the mean change from there to a missing value."""
    axis, *others = pool.design.axes
    if others or not pool.slots.count[axis.n_slots].any():
        return None, None
    k = values.shape[-1]
    if not len(axis.points):  # every row is missing, so they are the centre
        if pool.design.total:
            return pool.slots.mean[0, k : 2 * k], pool.slots.std_error[0, k : 2 * k]
        return np.zeros(k), np.zeros(k)
    change, error = (each[axis.n_slots, :k] for each in (pool.slots.mean, pool.slots.std_error))
    if known_error is None:  # other rows than the curve's, and so independent of it
        known_error = np.hypot(errors[axis.anchor], error)
    return values[axis.anchor] + change, known_error
