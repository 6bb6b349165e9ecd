"""The population stability index: how far a feature's distribution lies from the reference's."""

import numpy as np
from scipy.special import chdtrc

from paribus.data.dataset import Table
from paribus.data.types import Floats, Ints

_BINS = 10
_OWN_BINS = 30
"""So many of the commonest levels get a bin each, as do the numbers of a feature with no more."""
_LEAST_SHARE = 1e-4
"""An empty bin counts as having this share, so that the index stays finite."""


def stability(reference: Table, new: Table, members: list[Ints], feature: int) -> Floats:
    """`(2, periods)`: the index, and the chance of one as high if nothing had moved."""
    (before, after), count = _bins(reference, new, feature)
    old, size = _shares(before, reference.weights, count)
    found = []
    for rows in members:
        now, own_size = _shares(after[rows], new.weights[rows], count)
        a, b = np.maximum([now, old], _LEAST_SHARE)
        pooled = (now * own_size + old * size) / (own_size + size)
        used = pooled > 0
        pearson = ((now - old)[used] ** 2 / pooled[used]).sum() / (1 / size + 1 / own_size)
        found.append(((a - b) @ np.log(a / b), chdtrc(max(1, used.sum() - 1), pearson)))
    return np.array(found).T


def _shares(bins: Ints, weights: Floats, count: int) -> tuple[Floats, float]:
    """With the effective number of rows."""
    return np.bincount(bins, weights, count) / weights.sum(), weights.sum() ** 2 / (
        weights @ weights
    )


def _bins(reference: Table, new: Table, feature: int) -> tuple[list[Ints], int]:
    """The rows' bins in both tables. The last two are for what the reference lacks, and missing."""
    known = reference.distribution(feature)
    values = known.values
    if reference.schema.columns[feature].is_categorical or len(values) <= _OWN_BINS:
        ranks = np.argsort(np.argsort(-known.weights, kind="stable"))
        edges, bin_of = values, np.minimum(ranks, _OWN_BINS)
    else:
        edges = np.append(known.cuts(_BINS), values[-1])
        bin_of = np.arange(len(edges))
    is_exact, unseen, found = edges is values, _OWN_BINS + 1, []
    for numbers in (reference.column(feature), new.column(feature)):
        place = edges.searchsorted(numbers)
        is_seen = np.append(edges, np.nan)[place] == numbers if is_exact else numbers >= values[0]
        bins = np.where(is_seen, np.append(bin_of, unseen)[place], unseen)
        found.append(np.where(np.isnan(numbers), unseen + 1, bins))
    return found, unseen + 2
