"""How far a feature's distribution lies from that of the reference rows, bin by bin."""

import numpy as np
from scipy.special import chdtrc

from paribus.data.dataset import Table
from paribus.data.types import Floats, Ints

_BINS = 10
_OWN_BINS = 30
"""So many of the commonest levels get a bin each, as do the numbers of a feature with no more."""
_UNSEEN, _MISSING = _OWN_BINS + 1, _OWN_BINS + 2
_LEAST_MOVE, _CHANCE = 0.05, 1e-3
_FEWEST_ROWS = 20
_STUCK = 0.2
"""A number, or a missing value, that gains this share of the rows is no mere new mix of them."""


class Stability:
    """One feature's bins, and the reference rows in them."""

    def __init__(self, reference: Table, feature: int) -> None:
        self.feature, known = feature, reference.distribution(feature)
        self.known, is_categorical = known, reference.schema.all_columns[feature].is_categorical
        self.has_levels = is_categorical or len(known.values) <= _OWN_BINS
        if self.has_levels:
            self.edges, ranks = known.values, np.argsort(np.argsort(-known.weights, kind="stable"))
        else:
            self.edges = np.append(known.cuts(_BINS), known.values[-1])
            ranks = np.arange(len(self.edges))
        self.bin_of_edge = np.append(np.minimum(ranks, _OWN_BINS), _UNSEEN).astype(np.int8)
        self.bins = self._bins(reference)
        self.shares, self.size = _shares(self.bins, reference.weights)

    def index(self, rows: Table) -> float:
        """The population stability index, less what sampling alone adds to it on average."""
        now, size = _shares(self._bins(rows), rows.weights)
        # An empty bin counts as at most half a row, so that the index stays finite.
        b = np.where(self.shares > 0, self.shares, 0.5 / self.size)
        a = np.where(now > 0, now, np.minimum(b, 0.5 / size))
        chance = (np.count_nonzero(self.shares) - 1) * (1 / size + 1 / self.size)
        return max(0.0, float((a - b) @ np.log(a / b) - chance))

    def has_moved(self, rows: Table) -> bool:
        """By more than a trifle, and by more than chance in Pearson's test."""
        now, size = _shares(self._bins(rows), rows.weights)
        pooled = (now * size + self.shares * self.size) / (size + self.size)
        used = pooled > 0
        squares = ((now - self.shares)[used] ** 2 / pooled[used]).sum() / (1 / size + 1 / self.size)
        return self.index(rows) > _LEAST_MOVE and chdtrc(used.sum() - 1, squares) < _CHANCE

    def reweighting(self, rows: Table) -> Floats:
        """Factors on the reference rows that give them the mix of `rows`, as far as they can."""
        now, _ = _shares(self._bins(rows), rows.weights)
        is_covered = (self.shares * self.size >= _FEWEST_ROWS) & (not self._is_stuck(rows))
        is_covered[_MISSING] &= now[_MISSING] - self.shares[_MISSING] <= _STUCK
        factors = np.divide(now, self.shares, out=np.zeros(len(now)), where=is_covered)
        return np.asarray(factors[self.bins] + now[~is_covered].sum())

    def _is_stuck(self, rows: Table) -> bool:
        own = rows.distribution(self.feature)
        if self.has_levels or not len(own.values):
            return False
        top = own.weights.argmax()
        before = self.known.weights[self.known.values == own.values[top]].sum() / self.known.weight
        return bool(own.weights[top] / own.weight - before > _STUCK)

    def _bins(self, rows: Table) -> Ints:
        numbers = rows.column(self.feature)
        place = self.edges.searchsorted(numbers)
        if self.has_levels:
            is_seen = np.append(self.edges, np.nan)[place] == numbers
        else:
            is_seen = numbers >= self.known.values[0]
        bins = np.where(is_seen, self.bin_of_edge[place], _UNSEEN)
        return np.where(np.isnan(numbers), _MISSING, bins)


def _shares(bins: Ints, weights: Floats) -> tuple[Floats, float]:
    """Of each bin, and the effective number of rows."""
    total = weights.sum()
    return np.bincount(bins, weights, _MISSING + 1) / total, float(total**2 / (weights @ weights))
