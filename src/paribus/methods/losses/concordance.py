"""Harrell's concordance: the share of comparable pairs of lifetimes that a model puts in order."""

import numpy as np

from paribus.data.arguments.messages import Message, Y
from paribus.data.types import Array, Floats, Ints

_TIE = 1e-11
"""Predictions this close, for their size, are sums of the same leaves in another order."""


def discordance(is_risk: bool, y: Array, predictions: Floats, weights: Floats | None) -> float:
    """1 − C. A pair counts, by the product of its weights, if one life is known to end first."""
    lower, upper = lifetimes(y)
    weights = np.ones(len(y)) if weights is None else weights
    ranks = _ranks(predictions[:, 0] if is_risk else -predictions[:, 0])
    # A row that is censored at a time outlives one that ends at that time.
    reached = np.where(lower < upper, np.nextafter(lower, np.inf), lower)
    order, ended = np.argsort(-reached), np.flatnonzero(np.isfinite(upper))
    outliving = np.searchsorted(-reached[order], -upper[ended])
    pairs = weights[ended] @ np.r_[0, np.cumsum(weights[order])][outliving]
    if not pairs:
        raise ValueError(Message(Y, " has no event that another row outlives, so no concordance."))
    in_order = _weight_below(ranks[order], weights[order], outliving, ranks[ended])
    return float(1 - weights[ended] @ in_order / pairs)


def holds_lifetimes(y: Array) -> bool:
    """Two columns are bounds, unless one of them looks like the flag of an event."""
    if y.dtype.kind not in "iuf" or y.shape[1:] not in ((), (2,)):
        return False
    has_flag = y.ndim == 2 and np.isin(y, (0, 1)).all(axis=0).any()
    return not has_flag and bool(np.less_equal(*lifetimes(y)).all())


def lifetimes(y: Array) -> tuple[Floats, Floats]:
    """The least and the most that each life lasted.

    y holds times that are negative where censored, or both bounds, with infinity or -1 for none.
    """
    times = y.astype(np.float64)
    if y.ndim == 1:
        return np.abs(times), np.where(np.signbit(times), np.inf, times)
    return times[:, 0], np.where(times[:, 1] < 0, np.inf, times[:, 1])


def _ranks(values: Floats) -> Ints:
    distinct, slot = np.unique(values, return_inverse=True)
    return np.asarray(np.r_[0, np.cumsum(np.diff(distinct) > _TIE * np.abs(distinct[1:]))][slot])


def _weight_below(ranks: Ints, weights: Floats, counts: Ints, limits: Ints) -> Floats:
    """For each count and limit: the weight of that many first rows with a lower rank; ties halved.

    This is a wavelet matrix. Each pass moves the rows with a 0 in the next bit of their rank to
    the front, and each query follows the range of those that still agree with its limit.
    """
    bounds, below = np.stack([np.zeros_like(counts), counts]), np.zeros(len(counts))
    for bit in reversed(range(int(ranks.max()).bit_length())):
        is_zero, is_above = (ranks >> bit) & 1 == 0, (limits >> bit) & 1 == 1
        zeros, mass = np.r_[0, np.cumsum(is_zero)], np.r_[0, np.cumsum(weights * is_zero)]
        below += is_above * (mass[bounds[1]] - mass[bounds[0]])
        bounds = np.where(is_above, zeros[-1] + bounds - zeros[bounds], zeros[bounds])
        order = np.argsort(~is_zero, kind="stable")
        ranks, weights = ranks[order], weights[order]
    mass = np.r_[0, np.cumsum(weights)]
    return np.asarray(below + (mass[bounds[1]] - mass[bounds[0]]) / 2)
