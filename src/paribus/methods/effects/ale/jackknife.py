"""The standard error of accumulated values, where clusters of rows are the sampled units.

The effect is made again without each cluster in turn, from the sums of the others. A cluster's
moves thus add up along the bins before they are squared.
"""

import numpy as np

from paribus.data.moments import ClusteredMoments, jackknife_error, widening
from paribus.data.types import Floats
from paribus.methods.effects.ale.accumulating import effect_values
from paribus.methods.effects.ale.donors import borrowing
from paribus.methods.effects.ale.pooling import Pool


def cluster_errors(pool: Pool, values: Floats) -> tuple[Floats, Floats]:
    """The errors of `values`, and that of a lone feature's effect of a missing value."""
    design, slots, steps = pool.design, pool.slots, pool.steps
    assert isinstance(slots, ClusteredMoments)
    assert isinstance(steps, ClusteredMoments)
    local = pool.borrowing.fill(steps.centre[..., None] + _shifts(pool, steps))
    weights = slots.weight[..., None] - slots.cluster_weights
    with np.errstate(invalid="ignore", divide="ignore"):  # one cluster may hold all the rows
        moves = effect_values(design, local, weights) - values[..., None]
    has_rows = slots.cluster_weights.reshape(*design.slot_shape, -1) > 0
    count = int(has_rows[design.inside].reshape(-1, has_rows.shape[-1]).any(axis=0).sum())
    errors = jackknife_error(moves, count)
    axis, *others = design.axes
    if others:
        return errors, np.full(values.shape[-1], np.nan)
    missing = slots[axis.n_slots]
    change = missing.shifts[: values.shape[-1]]
    return errors, jackknife_error(moves[axis.anchor] + change, np.minimum(count, missing.n_units))


def _shifts(pool: Pool, steps: ClusteredMoments) -> Floats:
    """`(steps, k, clusters)`. A step's only cluster is as far off as its neighbours' are."""
    count = steps.n_units
    is_alone = (steps.cluster_weights > 0) & (count == 1)[..., None]
    if not is_alone.any():
        return steps.shifts
    spread = steps.std_error / widening(count) * np.sqrt(count)
    borrowed = borrowing(pool.design, count[:, 0] > 1).fill(spread)
    return np.where(is_alone, borrowed[..., None], steps.shifts)
