"""The standard error of accumulated values, by the delta method with rows as sampled units.

A row moves the mean of each step that it crosses, and the weight of its slot, on which the
centring and the main effects rest. Those moves are written as sums of independent sources of
unit variance. The variance of a value is then the sum of its squared responses to each source.
"""

from collections.abc import Iterator

import numpy as np

from paribus.data.types import Floats
from paribus.methods.effects.ale.accumulating import effect_values
from paribus.methods.effects.ale.donors import borrowing
from paribus.methods.effects.ale.pooling import Pool

_EXACT_WORK = 20_000_000
"""Past this many sources × slots × outputs, random mixtures of sources stand in for all."""
_MIXTURES = (32, 400)
_BATCH_CELLS = 2**19
_NUDGE = 1e-30
"""f(x + ih·v).imag / h is the derivative of f along v, with no subtraction to lose digits in."""


def standard_errors(pool: Pool, random: np.random.Generator) -> Floats:
    """`(*grid_shape, k)`; NaN where no step has two rows."""
    steps, occupied = pool.steps, np.flatnonzero(pool.slots.count)
    roots, unseen = _roots(pool, pool.products()[occupied]), _unseen_errors(pool)
    n_slots, width, k = len(pool.step_of), roots.shape[-1], roots.shape[1]
    n_of_slots = len(occupied) * width
    step_weights = np.where(steps.weight > 0, steps.weight, 1)[..., None]

    variance = np.zeros(())
    for sources in _sources(n_of_slots + len(unseen), n_slots * k, width, random):
        moves = np.zeros((n_slots, k, width, sources.shape[1]))
        moves[occupied] = roots @ sources[:n_of_slots].reshape(len(occupied), 1, width, -1)
        shifts = pool.pooled(moves[:, :, 1:].swapaxes(1, 2)) / step_weights
        shifts += unseen[..., None] * sources[n_of_slots:, None]
        local = pool.borrowing.fill(steps.centre[..., None] + 1j * _NUDGE * shifts)
        weights = pool.slots.weight[..., None] + 1j * _NUDGE * moves[:, :, 0]
        responses = effect_values(pool.design, local, weights).imag / _NUDGE
        variance = variance + (responses**2).sum(axis=-1)
    return np.sqrt(variance)


def _roots(pool: Pool, products: Floats) -> Floats:
    """For each matrix P, an R with R R' = P."""
    # In a unit of their own size, local effects of 1e12 or 1e-12 survive beside the weights.
    spread = np.nan_to_num(pool.steps.spread)
    unit = (spread + 1e-6 * np.abs(pool.steps.centre)).max(axis=0, initial=0)
    units = np.ones(products.shape[1:3])
    units[:, 1:] = np.where(unit > 0, unit, 1)[:, None]
    heights, vectors = np.linalg.eigh(products / units[:, :, None] / units[:, None])
    heights = np.where(heights > 1e-14 * heights[..., -1:], heights, 0)
    root = (vectors * np.sqrt(heights)[..., None, :]) @ vectors.swapaxes(-1, -2)
    return np.asarray(units[:, :, None] * root)


def _unseen_errors(pool: Pool) -> Floats:
    """`(steps, k)`: what squares about a step's own mean leave out of its error.

    That is Bessel's correction or, for a lone row, the whole spread of the nearest fuller step.
    """
    count, errors = pool.steps.count, pool.steps.std_error
    of_one_row = borrowing(pool.design, count[:, 0] > 1).fill(errors * np.sqrt(count))
    return np.where(count > 0, of_one_row / np.maximum(count, 1), 0.0)


def _sources(count: int, cells: int, width: int, random: np.random.Generator) -> Iterator[Floats]:
    """Batches of columns z whose outer products add up to the identity, exactly or on average."""
    mixtures = int(np.clip(_EXACT_WORK // cells, *_MIXTURES))
    is_exact = count * cells <= _EXACT_WORK or count <= mixtures
    columns, batch = count if is_exact else mixtures, max(1, _BATCH_CELLS // (cells * width))
    for start in range(0, columns, batch):
        size = min(batch, columns - start)
        if is_exact:
            yield np.eye(count, size, -start)
        else:
            yield random.choice([-1.0, 1.0], (count, size)) / np.sqrt(mixtures)
