"""Friedman's H statistic: how much of a prediction is more than a sum of separate effects."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from paribus.context.context import Context, refuse_large_result
from paribus.data.dataset import Block, Table
from paribus.data.precision import relative_rounding
from paribus.data.types import Floats, Ints, Scale
from paribus.engines.contract import Engine, Sweep
from paribus.methods.axes.features import select
from paribus.results.interactions import Interactions

DEFAULT_ROWS = 1_000
PAIRED_FEATURES = 10


def interactions(
    context: Context, features: Any = None, *, rows: Any = None, scale: str = "response"
) -> Interactions:
    """See `Explainer.interactions`."""
    checked = context.scale(scale)
    names = context.schema.names
    is_several = isinstance(features, tuple) and features not in names
    selection = select(context, list(features) if is_several else features)
    chosen = sorted(selection.features)
    sample = _Sample.of(context, rows, checked, len(chosen))

    sets: list[tuple[int, ...]] = [(j,) for j in chosen]
    if 1 < len(chosen) < len(names):
        sets.append(tuple(chosen))
    found = sample.with_complements(sets)
    own = {j: each.own for j, each in zip(chosen, found, strict=False)}
    rest = found[-1].others if len(chosen) < len(names) else 0.0

    total = sample.statistic(sample.predictions - sum(own.values()) - rest, sample.predictions)
    overall = {
        j: sample.statistic(sample.predictions - each.own - each.others, sample.predictions)
        for j, each in zip(chosen, found, strict=False)
    }
    strongest = _ranked(overall)[:PAIRED_FEATURES]
    named = [(min(term), max(term)) for term in selection.terms if len(term) == 2]
    pairs = sorted({*combinations(sorted(strongest), 2), *named})
    pairwise = {
        (a, b): sample.statistic(joint - own[a] - own[b], joint)
        for (a, b), joint in zip(pairs, sample.dependence(pairs), strict=True)
    }

    by_name = {names[j]: overall[j] for j in _ranked(overall)}
    by_names = {(names[a], names[b]): pairwise[a, b] for a, b in _ranked(pairwise)}
    return Interactions(
        total=total.share,
        overall={key: each.share for key, each in by_name.items()},
        pairwise={key: each.share for key, each in by_names.items()},
        total_size=total.size,
        overall_size={key: each.size for key, each in by_name.items()},
        pairwise_size={key: each.size for key, each in by_names.items()},
        **context.provenance(checked, sample.table.n_rows),
    )


class _Statistic(NamedTuple):
    share: Floats
    """`(k,)`: H squared."""
    size: Floats
    """`(k,)`: the root of its numerator."""


class _Dependence(NamedTuple):
    """Partial dependence at each row, `(n, k)`, on some features and on all the others."""

    own: Floats
    others: Floats


def _ranked(statistics: dict[Any, _Statistic]) -> list[Any]:
    # Rounded, so that equal values stay in column order on either engine.
    return sorted(statistics, key=lambda key: -round(float(statistics[key].share.max()), 10))


@dataclass(frozen=True)
class _Sample:
    """The rows that serve as both background and points. Predictions are less `base`."""

    context: Context
    table: Table
    scale: Scale
    base: Floats
    predictions: Floats

    @classmethod
    def of(cls, context: Context, rows: Any, scale: Scale, n_features: int) -> "_Sample":
        table = context.rows(DEFAULT_ROWS if rows is None else rows, "interactions")
        if not table.weights.any():
            raise ValueError("rows holds only rows of zero weight. Choose other rows.")
        cells = 2 * table.n_rows * n_features * context.engine.n_outputs
        refuse_large_result(cells, "interactions", "Pass fewer rows= or features.")
        predictions = context.predict(table, scale)
        base = np.average(predictions, axis=0, weights=table.weights)
        return cls(context, table, scale, base, predictions - base)

    def with_complements(self, sets: Sequence[tuple[int, ...]]) -> list[_Dependence]:
        """One table of rows by distinct values gives both: its column means and its row means."""
        sweeps, slots = zip(*map(self._sweep, sets), strict=True)
        weight = self.table.weights.sum()
        shares = [np.bincount(slot, self.table.weights) / weight for slot in slots]
        task = partial(_both_means, sweeps, shares, self.base, self.scale)
        sums = [np.zeros((len(share), len(self.base))) for share in shares]
        others = []
        size = self._block_rows(sweeps)
        for by_value, by_row in self.context.map(task, size, "interactions", self.table):
            sums = [a + b for a, b in zip(sums, by_value, strict=True)]
            others.append(by_row)
        parts = zip(sums, slots, np.concatenate(others, axis=1), strict=True)
        return [_Dependence(total[slot] / weight, rest) for total, slot, rest in parts]

    def dependence(self, sets: Sequence[tuple[int, ...]]) -> list[Floats]:
        """For each set of features, its partial dependence at each row."""
        if not sets:
            return []
        sweeps, slots = zip(*map(self._sweep, sets), strict=True)
        task = partial(_sums, sweeps, self.base, self.scale)
        fast = self.context.engine.sums_are_fast(self.scale)
        size = self.context.engine.block_rows(1) if fast else self._block_rows(sweeps)
        sums = self.context.sum(task, size, "pairs", self.table)
        weight = self.table.weights.sum()
        return [total[slot] / weight for total, slot in zip(sums, slots, strict=True)]

    def statistic(self, unexplained: Floats, whole: Floats) -> _Statistic:
        """H² = var(unexplained) / var(whole), and exactly 0 where that is only rounding."""
        size, spread = self._spread(unexplained), self._spread(whole)
        rounding = 2 * relative_rounding() * np.abs(self.base)
        real = size > rounding + 1e-6 * self._spread(self.predictions)
        size = np.where(real, size, 0.0)
        # Effects that cancel can leave nothing to divide by.
        ratio = np.divide(size, spread, out=np.where(real, np.inf, 0.0), where=spread > 0)
        return _Statistic(ratio**2, size)

    def _spread(self, values: Floats) -> Floats:
        mean = partial(np.average, axis=0, weights=self.table.weights)
        return np.asarray(np.sqrt(mean((values - mean(values)) ** 2)))

    def _sweep(self, features: tuple[int, ...]) -> tuple[Sweep, Ints]:
        """The distinct values of these features, and which of them each row has."""
        values = np.column_stack([self.table.column(j) for j in features])
        slot = np.zeros(len(values), dtype=np.intp)
        for column in values.T:  # one at a time, since only then does NaN equal NaN
            codes = slot * len(values) + np.unique(column, return_inverse=True)[1]
            _, first, slot = np.unique(codes, return_index=True, return_inverse=True)
        return Sweep(features, values[first]), slot

    def _block_rows(self, sweeps: Sequence[Sweep]) -> int:
        points = [len(sweep.points) for sweep in sweeps]
        return self.context.engine.block_rows(sum(points), max(points))


def _both_means(
    sweeps: Sequence[Sweep],
    shares: Sequence[Floats],
    base: Floats,
    scale: Scale,
    engine: Engine,
    block: Block,
) -> tuple[list[Floats], Floats]:
    by_value, by_row = [], []
    for share, curves in zip(shares, engine.curves(block.rows, sweeps, scale), strict=True):
        centred = curves - base
        by_value.append(np.einsum("n,ngk->gk", block.weights, centred))
        by_row.append(np.einsum("g,ngk->nk", share, centred))
    return by_value, np.stack(by_row)


def _sums(
    sweeps: Sequence[Sweep], base: Floats, scale: Scale, engine: Engine, block: Block
) -> list[Floats]:
    sums = engine.curve_sums(block.rows, block.weights, sweeps, scale)
    return [each - block.weights.sum() * base for each in sums]
