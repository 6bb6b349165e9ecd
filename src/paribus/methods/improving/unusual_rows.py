"""Rows whose pattern of SHAP values is far from that of any other rows."""

from dataclasses import replace
from typing import Any

import numpy as np

from paribus.context.context import Context
from paribus.data.dataset import BLOCK_CELLS
from paribus.data.moments import Moments
from paribus.data.types import Floats, Ints
from paribus.methods.axes.rows import require_weight
from paribus.methods.improving.contributions import affordable_rows, contributions
from paribus.methods.shap import read_game
from paribus.results.rows.unusual_rows import UnusualRows
from paribus.results.shap.values import ShapValues

_NEIGHBOURS = 10
_REFERENCE_ROWS = 5_000
_MAX_AXES = 512
_FLOOR = 0.02
"""No direction counts as varying less than this share of the variance of a typical feature."""


def unusual_rows(context: Context, *, rows: Any, groups: Any, max_evals: int | None) -> UnusualRows:
    """See `Explainer.unusual_rows`."""
    total = np.count_nonzero(context.data.whole("unusual_rows").weights)
    game = read_game(context, None, groups, "auto")
    table = context.rows(affordable_rows(game) if rows is None else rows, "unusual_rows")
    require_weight(table)
    shap = contributions(game, table, max_evals)
    reference = replace(table, origin=None).sample(_REFERENCE_ROWS, context.seed).positions
    points, owners = _whitened(shap, table.weights)
    parts = np.zeros((shap._n_ranked, table.n_rows))
    np.add.at(parts, owners, _squared_distances(points, reference, table.weights).T)
    squares = parts.sum(axis=0)
    order = np.argsort(-squares, kind="stable")
    return UnusualRows(
        rows=table.positions[order],
        scores=np.sqrt(squares[order]),
        features=shap.features[: shap._n_ranked],
        shares=(parts / np.where(squares > 0, squares, 1)).T[order],
        shap=shap[order],
        _total=int(total),
        **context.provenance(game.scale, table.n_rows),
    )


def _whitened(shap: ShapValues, weights: Floats) -> tuple[Floats, Ints]:
    """The rows as points with unit covariance, and the feature that each axis belongs to.

    The symmetric root of the covariance keeps each axis as near to its own feature as can be.
    """
    values = shap.values[:, : shap._n_ranked].reshape(len(shap), -1)
    axes = np.argsort(-np.ptp(values, axis=0), kind="stable")[:_MAX_AXES]
    owners, shares = axes // len(shap.outputs), weights / weights.sum()
    values = values[:, axes]
    values -= shares @ values
    size = np.abs(values).max()
    if size <= 1e-14 * np.abs(shap.predictions).max():  # only rounding tells the rows apart
        return np.zeros_like(values), owners
    values /= size
    noise = shares @ (shap.std_error.reshape(len(shap), -1)[:, axes] / size) ** 2
    floor = _FLOOR * _typical_variance(values, weights) + noise
    variances, directions = np.linalg.eigh((values.T * shares) @ values + np.diag(floor))
    scales = np.sqrt(np.maximum(variances, 1e-14))
    return values @ (directions / scales @ directions.T), owners


def _typical_variance(values: Floats, weights: Floats) -> float:
    """The variance of the features that matter, which neither idle ones nor a few rows sway."""
    ends = np.quantile(values[weights > 0], [0.005, 0.995], axis=0)
    variances = Moments.of(np.clip(values, *ends), weights).spread ** 2
    return float(variances @ variances / variances.sum()) if variances.any() else 1.0


def _squared_distances(points: Floats, reference: Ints, weights: Floats) -> Floats:
    """Along each axis, a point's mean squared distance to its nearest other reference points."""
    from sklearn.neighbors import NearestNeighbors

    count = min(_NEIGHBOURS + 1, len(reference))
    squares = np.zeros_like(points)
    if count == 1:
        return np.asarray((points - points[reference]) ** 2)
    index = NearestNeighbors(n_neighbors=count, algorithm="brute").fit(points[reference])
    step = max(1, BLOCK_CELLS // (count * points.shape[1]))
    for own in np.split(np.arange(len(points)), range(step, len(points), step)):
        near = reference[index.kneighbors(points[own], return_distance=False)]
        is_other = near != own[:, None]
        counted = weights[near] * (is_other & (is_other.cumsum(axis=1) < count))
        counted /= counted.sum(axis=1, keepdims=True)
        squares[own] = np.einsum("nm,nmd->nd", counted, (points[near] - points[own, None]) ** 2)
    return squares
