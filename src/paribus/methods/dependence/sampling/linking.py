"""The sets of columns that depend on each other beyond chance.

Each set gets a mixture of its own, which needs far fewer components than one for all. A column in
no set is drawn as ordinary SHAP draws it, and so gains no credit from a chance correlation.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import chdtrc, ndtr, xlogy

from paribus.data.types import Floats, Ints
from paribus.methods.dependence.sampling.margins import Margin

_FALSE_LINK = 0.005
"""The chance that each of the two tests links any independent columns."""
_BINS = 6
_FEW_ROWS = 5


def linked_sets(margins: Sequence[Margin], rows: Floats, counts: Floats) -> list[Ints]:
    """Sets of two columns or more, joined by a test of their cross table or of their ranks.

    `counts` are the rows' weights, which add up to as many rows as they are worth.
    """
    scores = [margin.to_scores(numbers) for margin, numbers in zip(margins, rows.T, strict=True)]
    bins = [_bins(*each, counts) for each in zip(margins, rows.T, scores, strict=True)]
    # A correlation finds a weak trend sooner. A column of labels takes part by its first bin.
    parts = zip(margins, scores, bins, strict=True)
    lines = np.column_stack([np.nan_to_num(z) if m.is_numeric else b == 0 for m, z, b in parts])
    chance = np.minimum(_chance_of_tables(bins, counts), _chance_of_correlations(lines, counts))
    n_pairs = max(1, len(margins) * (len(margins) - 1) // 2)
    labels = connected_components(chance < _FALSE_LINK / n_pairs, directed=False)[1]
    return [np.flatnonzero(labels == label) for label in np.flatnonzero(np.bincount(labels) > 1)]


def _bins(margin: Margin, numbers: Floats, scores: Floats, counts: Floats) -> Ints:
    """Levels and quantiles, numbered from 0. Rare ones share a bin, or join the largest."""
    n_bins = int(np.clip(np.sqrt(counts.sum() / 10), 2, _BINS))
    quantile = np.nan_to_num(margin.n_codes + ndtr(scores) * n_bins).astype(np.intp)
    bins = np.where(np.isnan(scores), margin.codes(numbers), quantile)
    totals = np.bincount(bins, counts)
    is_rare = totals[bins] < _FEW_ROWS
    pooled = np.where(is_rare, -1 if counts @ is_rare >= _FEW_ROWS else totals.argmax(), bins)
    return np.asarray(np.unique(pooled, return_inverse=True)[1])


def _chance_of_tables(bins: list[Ints], counts: Floats) -> Floats:
    """`(p, p)`: each cross table's p-value, by G = 2 Σ observed · log(observed / expected)."""
    sizes = np.array([each.max() + 1 for each in bins])
    members = indicators(np.column_stack(bins), sizes)
    cells = (members.T @ members.multiply(counts[:, None])).tocoo()
    totals, owner = members.T @ counts, np.repeat(np.arange(len(bins)), sizes)
    expected = totals[cells.row] * totals[cells.col] / counts.sum()
    statistic = np.zeros((len(bins),) * 2)
    terms = 2 * xlogy(cells.data, cells.data / expected)
    np.add.at(statistic, (owner[cells.row], owner[cells.col]), terms)
    # Williams's correction, since G runs high where cells are thinly filled.
    spread = counts.sum() * np.bincount(owner, 1 / totals) - 1
    freedom = np.maximum(np.outer(sizes - 1, sizes - 1), 1)
    statistic /= 1 + np.outer(spread, spread) / (6 * counts.sum() * freedom)
    return np.asarray(chdtrc(freedom, np.maximum(statistic, 0)))


def _chance_of_correlations(lines: Floats, counts: Floats) -> Floats:
    """`(p, p)`: the p-value of each covariance, by the spread of its own terms."""
    centred = (lines - np.average(lines, axis=0, weights=counts)) * np.sqrt(counts)[:, None]
    spread = (centred**2).T @ centred**2
    squares = (centred**2).sum(axis=0)
    spread = np.maximum(spread, np.outer(squares, squares) / counts.sum()) + 1e-9
    return np.asarray(chdtrc(1, (centred.T @ centred) ** 2 / spread))


def indicators(codes: Ints, sizes: Ints) -> sparse.csr_array:
    """From `(n, c)` codes, of which each column has `sizes`, to their one-hot matrix."""
    n, c = codes.shape
    places = (codes + np.cumsum(sizes) - sizes).ravel()
    return sparse.csr_array((np.ones(n * c), places, np.arange(n + 1) * c), (n, sizes.sum()))
