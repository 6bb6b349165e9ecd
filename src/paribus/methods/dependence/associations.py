"""How strongly each pair of features is associated, whatever their kinds."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice, product

import numpy as np
from scipy import sparse

from paribus.context.context import Context, refuse_large_result
from paribus.data.dataset import BLOCK_CELLS, Table
from paribus.data.types import Floats, Ints
from paribus.results.associations import Associations

STRONG = 0.7
"""From here on, one feature explains about half of the other's variance."""

_MAX_ROWS = 100_000
_MANY_LEVELS = 50
_FEW_COMPLETE_ROWS = 10
_PANEL = 512


def associations(context: Context) -> Associations:
    """See `Explainer.associations`."""
    names = context.schema.names
    refuse_large_result(len(names) ** 2, "The matrix of associations", "Pass fewer columns.")
    table = association_sample(context)
    return Associations(
        features=names,
        values=association_matrix(table),
        **context.provenance("response", table.n_rows),
    )


def association_sample(context: Context, max_rows: int = _MAX_ROWS) -> Table:
    """A sample that is small enough to make dense."""
    return context.sample(min(max_rows, max(100, 2 * BLOCK_CELLS // len(context.schema.columns))))


def association_matrix(table: Table) -> Floats:
    """`(p, p)`, symmetric, with ones on the diagonal."""
    values = np.zeros((len(table.schema.columns),) * 2)
    for first, second, strengths in association_tiles(table):
        values[np.ix_(first, second)] = strengths
        values[np.ix_(second, first)] = strengths.T
    np.fill_diagonal(values, 1.0)
    return values


def association_tiles(
    table: Table, leading: Ints | None = None
) -> Iterator[tuple[Ints, Ints, Floats]]:
    """The matrix in pieces: two sets of features, and the associations between them.

    With `leading`, only the pairs that hold one of those features.
    """
    weights, features = table.weights / table.weights.sum(), np.arange(len(table.schema.columns))
    leading = features if leading is None else leading
    panels, factors = _split(table, weights, leading)
    other_panels, other_factors = _split(table, weights, np.setdiff1d(features, leading))
    for place, panel in enumerate(panels):
        for other in panels[place:] + other_panels:
            squares = _squared_correlations(panel, other, weights)
            if other is panel:
                squares = (squares + squares.T) / 2
            yield panel.features, other.features, _root(squares)
    mixed = chain(product(factors + other_factors, panels), product(factors, other_panels))
    for factor, panel in mixed:
        yield np.array([factor.feature]), panel.features, _root(_squared_eta(factor, panel))
    yield from islice(_factor_tiles(factors + other_factors, weights), len(factors))


@dataclass(frozen=True)
class _Numerics:
    """Some numeric features, centred and scaled, with zeros for missing values."""

    features: Ints
    values: Floats
    present: Floats
    """Ones and zeros like `values`, or one column of ones where nothing is missing."""

    @classmethod
    def of(cls, features: list[int], columns: list[Floats], weights: Floats) -> "_Numerics":
        values = np.array(columns).T
        present = np.isfinite(values)
        # Measuring from a real value makes a constant column exactly zero.
        values -= np.nan_to_num(values[present.argmax(axis=0), np.arange(len(features))])
        values[~present] = 0
        values = _share(values, np.abs(values).max(axis=0))
        values -= present * _share(weights @ values, weights @ present)
        kept = present[:, :1] if present.all() else present
        return cls(np.array(features), values, kept.astype(np.float64))


@dataclass(frozen=True)
class _Factor:
    """A categorical feature with three levels or more, counting missing as one."""

    feature: int
    codes: Ints
    n_levels: int
    weights: Floats

    @property
    def by_level(self) -> sparse.csr_array:
        """`(levels, n)`: each row's weight, at its level."""
        return sparse.csr_array((self.weights, (self.codes, np.arange(len(self.codes)))))


def _split(table: Table, weights: Floats, features: Ints) -> tuple[list[_Numerics], list[_Factor]]:
    """Two levels act as the numbers 0 and 1, for which all three measures agree."""
    panels, factors = [], []
    for start in range(0, len(features), _PANEL):
        some, numeric = features[start : start + _PANEL], {}
        cells = table.numbers[:, some]
        by_column = (cells.toarray() if sparse.issparse(cells) else cells).T
        for j, numbers in zip(some.tolist(), by_column, strict=True):
            column = table.schema.columns[j]
            if not column.is_categorical:
                numeric[j] = numbers
                continue
            levels, codes = np.unique(column.codes(numbers), return_inverse=True)
            is_identifier = len(levels) > max(10, table.n_rows / 2)
            if len(levels) <= 2:
                numeric[j] = codes.astype(np.float64)
            elif not is_identifier:
                factors.append(_Factor(j, codes, len(levels), weights))
        if numeric:
            panels.append(_Numerics.of(list(numeric), list(numeric.values()), weights))
    return panels, factors


def _squared_correlations(a: _Numerics, b: _Numerics, weights: Floats) -> Floats:
    """Each pair on the rows that have both."""
    weighted, has_a = a.values.T * weights, a.present.T * weights
    total, sum_a, sum_b = has_a @ b.present, weighted @ b.present, has_a @ b.values
    spread_a = _spread((weighted * a.values.T) @ b.present, sum_a, total)
    spread_b = _spread(has_a @ b.values**2, sum_b, total)
    covariance = weighted @ b.values - _share(sum_a * sum_b, total)
    enough = a.present.T @ b.present >= min(_FEW_COMPLETE_ROWS, len(weights) / 2)
    return np.asarray(_share(covariance**2, spread_a * spread_b) * enough)


def _squared_eta(factor: _Factor, panel: _Numerics) -> Floats:
    """`(1, features)`: the share of each variance that lies between the levels' means."""
    by_level, weights = factor.by_level, factor.weights
    sums, totals = by_level @ panel.values, by_level @ panel.present
    explained = _share(_share(sums**2, totals).sum(axis=0), weights @ panel.values**2)
    if factor.n_levels > _MANY_LEVELS:
        size = _share(totals.sum(axis=0) ** 2, weights**2 @ panel.present)
        explained = _beyond_chance(explained, (totals > 0).sum(axis=0), size)
    enough = panel.present.sum(axis=0) >= min(_FEW_COMPLETE_ROWS, len(weights) / 2)
    return np.asarray(explained * enough)[None]


def _factor_tiles(factors: list[_Factor], weights: Floats) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Cramér's V² = (Σ p_ab² / (p_a p_b) − 1) / (fewer levels − 1), from sparse cross tables."""
    if len(factors) < 2:
        return
    features = np.array([factor.feature for factor in factors])
    sizes = np.array([factor.n_levels for factor in factors])
    owner, ends = np.repeat(np.arange(len(factors)), sizes), np.cumsum(sizes)
    scaled = sparse.vstack([factor.by_level for factor in factors], format="csr")
    scaled.data = np.sqrt(scaled.data / np.repeat(scaled.sum(axis=1), np.diff(scaled.indptr)))
    by_row = scaled.T.tocsr()
    for place, size in enumerate(sizes[:-1]):
        cells = scaled[ends[place] - size : ends[place]] @ by_row
        later = slice(place + 1, None)
        totals = np.bincount(owner[cells.indices], cells.data**2, len(factors))[later]
        explained = (totals - 1) / (np.minimum(size, sizes[later]) - 1)
        most = np.maximum(size, sizes[later])
        adjusted = _beyond_chance(explained, most, np.asarray(1 / (weights @ weights)))
        squares = np.where(most > _MANY_LEVELS, adjusted, explained)
        yield features[[place]], features[later], _root(squares)[None]


def _beyond_chance(explained: Floats, n_levels: Ints, n_rows: Floats) -> Floats:
    """Adjusted R²: unrelated levels explain (levels − 1) / (rows − 1) of any variance."""
    chance = _share(n_levels.astype(np.float64) - 1, n_rows - 1)
    return _share(explained - chance, 1 - chance)


def _spread(squares: Floats, sums: Floats, total: Floats) -> Floats:
    """Σ w (x − mean)², or 0 where only rounding is left of it."""
    spread = squares - _share(sums**2, total)
    return np.where(spread > 1e-12 * squares, spread, 0.0)


def _share(top: Floats, bottom: Floats) -> Floats:
    out = np.zeros(np.broadcast_shapes(top.shape, bottom.shape))
    return np.asarray(np.divide(top, bottom, out=out, where=bottom > 0))


def _root(squares: Floats) -> Floats:
    return np.sqrt(np.clip(squares, 0, 1))
