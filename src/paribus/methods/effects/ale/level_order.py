"""An order for the levels of a category, in which neighbours have similar rows.

The distance between two levels adds up, over the other features, how differently each is
distributed in the two. Classical scaling then puts the levels on a line.
"""

from typing import NamedTuple

import numpy as np

from paribus.context.context import Context
from paribus.data.dataset import Table
from paribus.data.distribution import Distribution
from paribus.data.histogram import heaviest
from paribus.data.types import Floats, Ints

MAX_ORDERED_LEVELS = 1_000
_PROBES = 100
_COMPANION_LEVELS = 200
_COMPANIONS = 500
_COMPARISONS = 4_000_000_000


class _Companion(NamedTuple):
    """Another feature, coded into few groups. The last group holds the missing values."""

    codes: Ints
    n_codes: int
    is_numeric: bool


def similarity_order(
    context: Context, feature: int, levels: Floats, distribution: Distribution
) -> Floats:
    """Ascending `levels`, rearranged. Those too rare to be placed follow in declared order."""
    if len(levels) <= 2:
        return levels
    key = ("level order", feature, levels.tobytes())
    if key not in context.memo:
        weights = distribution.weights[np.searchsorted(distribution.values, levels)]
        commonest = levels[heaviest(weights, MAX_ORDERED_LEVELS)]
        placed, distances = level_distances(context, feature, commonest)
        line = placed[np.argsort(principal_coordinate(distances), kind="stable")]
        context.memo[key] = np.concatenate([line, np.setdiff1d(levels, placed)])
    return np.asarray(context.memo[key])


def level_distances(context: Context, feature: int, levels: Floats) -> tuple[Floats, Floats]:
    """Those of the ascending `levels` that the sample holds, and their matrix of distances."""
    sample, companions = _coded_sample(context)
    numbers = sample.column(feature)
    placed = levels[np.isin(levels, numbers)]
    rows = np.flatnonzero(np.isin(numbers, placed))
    level, weights = np.searchsorted(placed, numbers[rows]), sample.weights[rows]

    distances = np.zeros((len(placed), len(placed)))
    if len(placed) > 1:
        others = [each for j, each in companions.items() if j != feature]
        affordable = _COMPARISONS // (len(placed) ** 2 * _PROBES)
        for j in _evenly(len(others), affordable):
            codes, n_codes, is_numeric = others[j]
            table = np.bincount(level * n_codes + codes[rows], weights, len(placed) * n_codes)
            distances += _distances(table.reshape(-1, n_codes).astype(float), is_numeric)
    return placed, distances


def principal_coordinate(distances: Floats) -> Floats:
    """Classical scaling to one dimension, up to a positive factor.

    The leading eigenvector has no sign, and is not even unique when levels are equidistant.
    Projecting the declared order onto the leading eigenspace settles both.
    """
    if len(distances) < 2:
        return np.zeros(len(distances))
    squares = np.round(distances, 12) ** 2
    centred = squares - squares.mean(0) - squares.mean(1)[:, None] + squares.mean()
    heights, vectors = np.linalg.eigh(-centred / 2)
    leading = vectors[:, heights >= heights[-1] - 1e-9 * abs(heights[-1])]
    # With roots, unlike plain ranks, a symmetric layout does not project to zero.
    coordinate = leading @ (leading.T @ np.sqrt(np.arange(len(distances))))
    return np.asarray(np.round(coordinate / (np.ptp(coordinate) or 1.0), 9))


def _distances(table: Floats, is_numeric: bool) -> Floats:
    """Between the rows of a table of weights: the Kolmogorov distance, or total variation."""
    from scipy.spatial.distance import pdist, squareform

    shares = table / table.sum(axis=1, keepdims=True)
    if is_numeric:
        return np.asarray(squareform(pdist(shares.cumsum(axis=1), "chebyshev")))
    return np.asarray(squareform(pdist(shares, "cityblock")) / 2)


def _coded_sample(context: Context) -> tuple[Table, dict[int, _Companion]]:
    if "level companions" not in context.memo:
        n_features = len(context.schema.columns)
        sample = context.sample(min(max(2**22 // n_features, 2_000), 100_000))
        companions = {int(j): _companion(sample, int(j)) for j in _evenly(n_features, _COMPANIONS)}
        context.memo["level companions"] = sample, companions
    coded: tuple[Table, dict[int, _Companion]] = context.memo["level companions"]
    return coded


def _companion(sample: Table, feature: int) -> _Companion:
    numbers, distribution = sample.column(feature), sample.distribution(feature)
    is_numeric = not sample.schema.columns[feature].is_categorical
    if is_numeric:
        marks = _probes(distribution)
    else:
        marks = distribution.values[heaviest(distribution.weights, _COMPANION_LEVELS)]
    codes = np.searchsorted(marks, numbers)
    if not is_numeric:
        codes[~np.isin(numbers, marks)] = len(marks)
    codes[np.isnan(numbers)] = len(marks) + 1
    return _Companion(codes.astype(np.uint8), len(marks) + 2, is_numeric)


def _probes(distribution: Distribution) -> Floats:
    """Where CDFs are compared: the observed value at or below each interpolated quantile."""
    weights = distribution.weights
    if not len(weights):
        return distribution.values
    if (weights != np.round(weights)).any():  # only whole weights count as rows
        weights = weights * (distribution.counts.sum() / weights.sum())
    below = np.cumsum(weights)
    ranks = np.floor(np.arange(_PROBES) * (below[-1] - 1) / (_PROBES - 1) + 1e-6)
    found = np.searchsorted(below, ranks + 1e-6, side="right")
    return np.unique(distribution.values[np.minimum(found, len(below) - 1)])


def _evenly(count: int, limit: int) -> Ints:
    return np.linspace(0, count - 1, min(count, limit)).round().astype(np.intp)
