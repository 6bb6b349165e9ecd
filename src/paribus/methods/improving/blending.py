"""Weighted means of two models' predictions, with the weight chosen and scored on separate rows."""

import numpy as np

from paribus.data.dataset import Table
from paribus.data.types import Floats, Ints
from paribus.methods.improving.estimates import Scored, difference_error
from paribus.methods.losses.loss import Loss
from paribus.results.comparing.comparison import BLEND_WEIGHTS, Blend


def blend(one: Scored, other: Scored, table: Table, folds: Ints, loss: Loss) -> Blend:
    """Each fold's rows are blended with the weight that was best on the other folds."""
    assert table.y is not None
    y, weights, first, second = table.y, table.given_weights, one.predictions, other.predictions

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
    losses[[-1, 0]] = [each.loss.total(y, each.predictions, weights) for each in (one, other)]
    alone, better = min((losses[-1], one), (losses[0], other), key=lambda pair: pair[0])
    error = difference_error(table, better, Scored(held_out, loss))
    return Blend(float(BLEND_WEIGHTS[losses.argmin()]), total, alone - total, error, losses)
