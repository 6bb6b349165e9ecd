"""Friedman's H statistic: how much of a prediction is more than a sum of separate effects."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from paribus.context.context import Context, refuse_large_result
from paribus.context.waiting import warn_of_wait
from paribus.data.arguments.messages import Argument, Message
from paribus.data.dataset import Block, Table
from paribus.data.precision import relative_rounding
from paribus.data.types import Floats, Ints, Scale
from paribus.engines.contract import Engine, Sweep
from paribus.methods.axes.features import select
from paribus.methods.axes.rows import require_weight
from paribus.results.effects.interactions import Interactions

DEFAULT_ROWS = 1_000
PAIRED_FEATURES = 10
_CELL_SECONDS = 1e-8
"""For one point of one row's curve, on trees."""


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
    has_rest = len(chosen) < len(names) or bool(context.schema.places("offset"))
    if has_rest and len(chosen) > 1:
        sets.append(tuple(chosen))
    _warn_of_wait(sample, chosen)
    found = sample.with_complements(sets)
    own = {j: each.own for j, each in zip(chosen, found, strict=False)}
    rest = found[-1].others if has_rest else 0.0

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


def warn_of_curves(context: Context, what: str, remedy: str, cells: int, scale: Scale) -> None:
    """Warn if so many points of rows' curves will take long."""
    if context.engine.calls_model:
        warn_of_wait(context, what, remedy, cells, scale)
    else:
        warn_of_wait(
            context, what, remedy, 0, seconds=cells * context.engine.n_outputs * _CELL_SECONDS
        )


def _warn_of_wait(sample: "_Sample", features: Sequence[int]) -> None:
    """Every row is predicted at every distinct value of each feature, and of each pair."""
    context, n = sample.context, sample.table.n_rows
    sizes = sorted(len(np.unique(sample.table.column(j))) for j in features)
    pairs = (min(n, a * b) for a, b in combinations(sizes[-PAIRED_FEATURES:], 2))
    cells = n * (sum(sizes) + sum(pairs))
    what = f"The interactions of {len(features):,} features"
    remedy = Message("Name fewer features, or pass ", Argument("rows", max(1, n // 5)), ".")
    warn_of_curves(context, what, remedy, cells, sample.scale)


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
    """The rows that serve as both background and points. Predictions are less `base`.

    Out of fold, each row's own model is averaged over the whole sample and measured from its own
    mean. Otherwise the differences between the models would count as interactions.
    """

    context: Context
    table: Table
    scale: Scale
    base: Floats
    predictions: Floats
    shifts: Floats
    """`(n, k)`: how far the mean of each row's model is from `base`."""

    @classmethod
    def of(cls, context: Context, rows: Any, scale: Scale, n_features: int) -> "_Sample":
        table = context.rows(DEFAULT_ROWS if rows is None else rows, "interactions")
        require_weight(table)
        cells = 2 * table.n_rows * n_features * context.engine.n_outputs
        refuse_large_result(cells, "interactions", "Pass fewer rows= or features.")
        predictions = context.predict(table, scale)
        base = np.average(predictions, axis=0, weights=table.weights)
        shifts = np.zeros_like(predictions)
        for own, rows in _by_model(table) if context.schema.places("fold") else ():
            shifts[own] = np.average(context.predict(rows, scale), 0, table.weights) - base
        return cls(context, table, scale, base, predictions - base - shifts, shifts)

    def with_complements(self, sets: Sequence[tuple[int, ...]]) -> list[_Dependence]:
        """One table of rows by distinct values gives both: its column means and its row means."""
        sweeps, slots = zip(*(_sweep(self.table, each) for each in sets), strict=True)
        weight = self.table.weights.sum()
        shares = [np.bincount(slot, self.table.weights) / weight for slot in slots]
        task = partial(_both_means, sweeps, shares, self.base, self.scale)
        sums = [np.zeros((len(share), len(self.base))) for share in shares]
        others = []
        size = self._block_rows(sweeps)
        for by_value, by_row in self.context.map(task, size, "interactions", self.table):
            sums = [a + b for a, b in zip(sums, by_value, strict=True)]
            others.append(by_row)
        own = [total[slot] / weight for total, slot in zip(sums, slots, strict=True)]
        own = self.dependence(sets) if self.context.schema.places("fold") else own
        rests = np.concatenate(others, axis=1) - self.shifts
        return [_Dependence(*pair) for pair in zip(own, rests, strict=True)]

    def dependence(self, sets: Sequence[tuple[int, ...]]) -> list[Floats]:
        """For each set of features, its partial dependence at each row."""
        found = [np.empty_like(self.shifts) for _ in sets]
        for own, rows in _by_model(self.table) if sets else ():
            points = self.table.take(own)
            sweeps, slots = zip(*(_sweep(points, each) for each in sets), strict=True)
            task = partial(_sums, sweeps, self.base, self.scale)
            fast = self.context.engine.sums(self.scale).are_fast
            size = self.context.engine.block_rows(1) if fast else self._block_rows(sweeps)
            sums = self.context.sum(task, size, "pairs", rows)
            for values, total, slot in zip(found, sums, slots, strict=True):
                values[own] = total[slot] / rows.weights.sum() - self.shifts[own]
        return found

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

    def _block_rows(self, sweeps: Sequence[Sweep]) -> int:
        points = [len(sweep.points) for sweep in sweeps]
        return self.context.engine.block_rows(sum(points), max(points))


def _sweep(table: Table, features: tuple[int, ...]) -> tuple[Sweep, Ints]:
    """The distinct values of these features, and which of them each row has."""
    values = np.column_stack([table.column(j) for j in features])
    slot = np.zeros(len(values), dtype=np.intp)
    for column in values.T:  # one at a time, since only then does NaN equal NaN
        codes = slot * len(values) + np.unique(column, return_inverse=True)[1]
        _, first, slot = np.unique(codes, return_index=True, return_inverse=True)
    return Sweep(features, values[first]), slot


def _by_model(table: Table) -> Iterator[tuple[Ints, Table]]:
    """For each fold, its rows' positions, and all rows as if they were in it."""
    if not table.schema.places("fold"):
        yield np.arange(table.n_rows), table
        return
    (place,) = table.schema.places("fold")
    for fold in np.unique(table.column(place)):
        rows = table.rows().copy()
        rows[:, place] = fold
        yield np.flatnonzero(table.column(place) == fold), replace(table, numbers=rows)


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
    sums = engine.sums(scale).of(block.rows, block.weights, sweeps)
    return [each - block.weights.sum() * base for each in sums]
