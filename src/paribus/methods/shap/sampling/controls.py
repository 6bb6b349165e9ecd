"""Control variates: numbers that are known for every background row, at no cost in predictions.

Most of the noise in a sampled value comes from which background rows were drawn. A control
that moves with a draw's value, and whose true mean is known, takes that noise out. A poor
control costs a little precision, and never changes the quantity that is estimated.
"""

from dataclasses import dataclass

import numpy as np

from paribus.data.moments import Moments
from paribus.data.table.schema import Schema
from paribus.data.types import Bools, Floats, Groups, Ints
from paribus.methods.shap.background import BackgroundPool
from paribus.methods.shap.players import sum_by_group

_MAX_KNOTS = 12
_MAX_LEVELS = 256
_RARE_SHARE = 0.25


@dataclass(frozen=True)
class Controls:
    """All have mean 0 and variance 1 over the background, or are 0 throughout."""

    prediction: Floats
    """`(1, k, m)`."""
    term: Floats
    """`(g, k, m)`: each player's part in an additive fit to the background's predictions."""
    position: Floats
    """`(g, 1, m)`: the player's own value, on a scale without outliers."""
    product: Floats
    """Of the term and the prediction."""

    @classmethod
    def of(cls, donors: BackgroundPool, schema: Schema, groups: Groups) -> "Controls":
        shares = donors.shares
        prediction = _standard(donors.predictions - donors.base, shares)[:, None]
        knots = int(np.clip(len(shares) // (4 * len(schema.columns)), 2, _MAX_KNOTS))
        places = np.column_stack(
            [
                _places(numbers, column.is_categorical, knots)
                for numbers, column in zip(donors.rows.T, schema.all_columns, strict=True)
            ]
        )
        terms = sum_by_group(_additive_fit(places, prediction[:, 0], shares), groups)
        term = _standard(terms, shares)
        position = _standard(sum_by_group(places[:, :, None], groups), shares)
        controls = prediction, term, position, _standard(term * prediction, shares)
        return cls(*(np.moveaxis(each, 0, -1).copy() for each in controls))

    def at(self, picks: Ints) -> list[Floats]:
        """The controls of some rows, the most useful first. They broadcast to `(g, k, n, t)`."""
        controls = self.term, self.prediction, self.product, self.position
        return [each.take(picks, axis=2) for each in controls]


@dataclass(frozen=True)
class RareValues:
    """Players that hold one value in most of the background, such as flags and sparse columns.

    Few draws meet their other values, so the scatter of the draws understates the error.
    """

    is_rare: Bools
    """`(g, 1, m)`: whether a background row holds one of a player's other values."""
    share: Floats
    """`(g, 1)`: the share of the background that does."""
    guess: Floats
    """`(k,)`: the size of an effect that no draw has met: the spread of the predictions."""

    @classmethod
    def of(cls, donors: BackgroundPool, controls: Controls) -> "RareValues":
        position, shares = controls.position, donors.shares
        usual = np.quantile(position, 0.5, axis=2, weights=shares, method="inverted_cdf")
        is_rare = position != usual[..., None]
        is_rare &= (is_rare @ shares < _RARE_SHARE)[..., None]
        return cls(is_rare, is_rare @ shares, Moments.of(donors.predictions, shares).spread)

    def variance(self, draws: Floats, values: Floats, picks: Ints) -> Floats:
        """`(g, k, n)`: as if one more draw had met a rare value, and had a typical effect."""
        variance, players = np.zeros_like(values), np.flatnonzero(self.share)
        if not len(players):
            return variance
        met = self.is_rare.take(picks, axis=2)[players]
        count = met.sum(axis=3)
        squares = np.vecdot((draws[players] - values[players, ..., None]) ** 2, met)
        typical = np.where(count > 0, squares / np.maximum(count, 1), self.guess[:, None] ** 2)
        variance[players] = typical * (self.share[players, None] / (count + 1)) ** 2
        return variance


def _places(numbers: Floats, is_categorical: bool, n_knots: int) -> Floats:
    """Where each number lies among the feature's knots, counted from 1; 0 for missing."""
    places, known = np.zeros(len(numbers)), ~np.isnan(numbers)
    values, first, slot = np.unique(numbers[known], return_index=True, return_inverse=True)
    if is_categorical:
        # By first appearance, so that the declared order of the levels changes nothing.
        places[known] = 1 + np.minimum(first.argsort().argsort(), _MAX_LEVELS)[slot]
    elif len(values) <= 2 * n_knots + 1:
        places[known] = 1 + slot
    else:
        finite = numbers[np.isfinite(numbers)]
        knots = np.unique(np.quantile(finite, np.linspace(0, 1, n_knots), method="nearest"))
        places[known] = 1 + np.interp(numbers[known], knots, np.arange(len(knots)))
    return places


def _additive_fit(places: Floats, targets: Floats, shares: Floats) -> Floats:
    """`(m, p, k)`: terms that are linear between knots, fitted by ridge regression."""
    from scipy import sparse
    from scipy.sparse.linalg import lsqr

    m, p = places.shape
    whole = places.astype(np.int32)
    ends = np.cumsum(whole.max(axis=0) + 2, dtype=np.int32)
    below, beyond = whole + np.append(0, ends[:-1]).astype(np.int32), places - whole
    root = np.sqrt(shares * m)[:, None]
    entries = np.hstack([(1 - beyond) * root, beyond * root]).ravel()
    columns = np.hstack([below, below + 1]).ravel()
    design = sparse.csr_array((entries, columns, np.arange(m + 1) * 2 * p), shape=(m, ends[-1]))
    fits = [
        lsqr(design, y, damp=1.0, atol=1e-9, btol=1e-9, iter_lim=150) for y in (targets * root).T
    ]
    heights = np.column_stack([fit[0] for fit in fits])
    return np.asarray(heights[below] + beyond[:, :, None] * np.diff(heights, axis=0)[below])


def _standard(values: Floats, shares: Floats) -> Floats:
    """With mean 0 and variance 1 over the first axis, or 0 where they are constant."""
    mean = np.tensordot(shares, values, 1)
    spread = np.sqrt(np.tensordot(shares, (values - mean) ** 2, 1))
    return np.asarray((values - mean) / np.where(spread > 1e-9 * np.abs(mean), spread, np.inf))
