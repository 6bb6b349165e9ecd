"""Weighted means of two models' predictions, with the weight chosen and scored on separate rows."""

import numpy as np

from paribus.context.moments import Moments
from paribus.data.dataset import Table
from paribus.data.types import Floats, Ints
from paribus.methods.losses.choosing import Loss
from paribus.results.comparison import BLEND_WEIGHTS, Blend


def blend(first: Floats, second: Floats, table: Table, folds: Ints, loss: Loss) -> Blend:
    """Each fold's rows are blended with the weight that was best on the other folds."""
    assert table.y is not None
    y, weights = table.y, table.given_weights

    def curve(rows: Ints) -> Floats:
        a, b, target = first[rows], second[rows], y[rows]
        own = None if weights is None else weights[rows]
        return np.array([loss.total(target, w * a + (1 - w) * b, own) for w in BLEND_WEIGHTS])

    held_out = np.empty_like(first)
    for fold in np.unique(folds):
        own = folds == fold
        weight = BLEND_WEIGHTS[curve(np.flatnonzero(~own)).argmin()]
        held_out[own] = weight * first[own] + (1 - weight) * second[own]
    losses, total = curve(np.arange(table.n_rows)), loss.total(y, held_out, weights)
    alone, better = min((losses[-1], first), (losses[0], second), key=lambda pair: pair[0])
    error = np.nan
    if loss.per_row is not None:
        gains = loss.per_row(y, better) - loss.per_row(y, held_out)
        error = float(Moments.of(gains, table.weights).std_error)
        if loss.is_root and error:
            error /= alone + total  # √a − √b = (a − b) / (√a + √b)
    return Blend(float(BLEND_WEIGHTS[losses.argmin()]), total, alone - total, error, losses)
