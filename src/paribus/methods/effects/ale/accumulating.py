"""From local effects to the centred curve or surface.

Arrays have the grid first and any further axes last. Only arithmetic is applied to them, so that
`errors` can differentiate these functions by passing complex numbers.
"""

from collections.abc import Sequence

import numpy as np

from paribus.data.types import Array
from paribus.methods.effects.ale.axis import Axis
from paribus.methods.effects.ale.design import Design


def effect_values(design: Design, local: Array, weights: Array) -> Array:
    """The sum of the design's parts, from `(steps, ...)` effects and `(slots, ...)` weights."""
    weights = weights.reshape(*design.slot_shape, *weights.shape[1:])[design.inside]
    values = np.zeros(())
    for part in design.parts:
        others = tuple(d for d in range(len(design.axes)) if d not in part.dimensions)
        summand = local[part.steps].reshape((*part.shape, *local.shape[1:]))
        if part.axes:
            summand = accumulate(part.axes, summand, weights.sum(axis=others))
        values = values + np.expand_dims(summand, others)
    return values


def accumulate(axes: Sequence[Axis], local: Array, weights: Array) -> Array:
    """Add up the steps, take a pair's main effects out, and centre."""
    values = local
    for dimension in range(len(axes)):
        values = _running_sum(values, dimension)
    if len(axes) == 2:
        first = _main_effect(axes[0], axes[1], values, weights)
        second = _main_effect(axes[1], axes[0], values.swapaxes(0, 1), weights.swapaxes(0, 1))
        values = values - first[:, None] - second[None]
    in_slots = values
    for dimension, axis in enumerate(axes):
        in_slots = axis.at_slots(in_slots, dimension)
    grid = tuple(range(len(axes)))
    return np.asarray(values - (weights * in_slots).sum(grid) / weights.sum(grid))


def _main_effect(axis: Axis, other: Axis, surface: Array, weights: Array) -> Array:
    """The ALE of the surface itself along its first dimension."""
    rises = other.at_slots(np.diff(surface, axis=0), 1)
    weights = axis.at_steps(weights, 0)
    weights = weights + (weights.real.sum(axis=1, keepdims=True) == 0)  # no rows: a plain mean
    return _running_sum((weights * rises).sum(axis=1) / weights.sum(axis=1), 0)


def _running_sum(steps: Array, dimension: int) -> Array:
    zero = np.zeros((*steps.shape[:dimension], 1, *steps.shape[dimension + 1 :]))
    return np.concatenate([zero, steps.cumsum(axis=dimension)], axis=dimension)
