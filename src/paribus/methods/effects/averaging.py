"""The mean of the rows' curves in each group of rows, with its standard error.

The mean uses every row. Trees give it without making each row's curve, so the spread between
curves, which the standard error needs, is taken from a sample. Both engines take the same one.
With clusters no sample would do, so the curves of all rows are summed by cluster.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from paribus.context.context import Context
from paribus.data.dataset import BLOCK_CELLS, Block, Dataset, Table
from paribus.data.moments import Moments
from paribus.data.types import Bools, Floats, Ints, Scale
from paribus.engines.contract import Engine, Sweep
from paribus.methods.axes.strata import Strata
from paribus.methods.effects.clusters import bucket_count

SPREAD_ROWS = 1_000

_ENOUGH_FOR_SPREAD = 30
"""A group with fewer rows in the sample gets its spread from all its rows."""
_ONE_ROW_SHARE = 0.3
"""Where one row makes this much of the variance, a normal interval is not to be trusted."""
_SURPRISE = 5
"""A sample whose mean is this many of its own errors off has missed some rare rows."""
_ROUNDING = 1e-6
_FAST_BUCKETS = 64
"""Trees are walked once for each bucket of clusters. So few make an error vary by 9%."""
_WALK_ROWS, _WALK_CELLS = 100, 20_000
"""The curves of so many rows, or so many points of curves, cost about as much as one walk."""
_FEW_ROWS = "A few unusual rows decide the band, so it may be too narrow."


class Average(NamedTuple):
    """Each `(groups, G * k)`."""

    mean: Floats
    std_error: Floats
    notes: tuple[str, ...] = ()
    """Why the error may be too small."""


@dataclass(frozen=True)
class _Spread:
    """The moments of the rows' curves, and what the farthest row adds to their `scatter`."""

    moments: Moments
    farthest: Floats
    """`(checked points,)`, over all groups."""

    @classmethod
    def of(cls, curves: Floats, weights: Floats, groups: Ints, n_groups: int) -> "_Spread":
        if n_groups == 1:
            moments = Moments.of(curves[:, None], weights)
        else:
            moments = Moments.by_bin(curves, weights, groups, n_groups)
        points = _checked_points(curves.shape[1])
        misses = curves[:, points] - moments.centre[:, points][groups]
        return cls(moments, np.abs(misses.T * weights).max(axis=1, initial=0) ** 2)

    def __add__(self, other: "_Spread") -> "_Spread":
        return _Spread(self.moments + other.moments, np.maximum(self.farthest, other.farthest))

    @property
    def notes(self) -> tuple[str, ...]:
        count = int(self.moments.count.sum())
        if count < 2:
            return ()
        if not self.moments.scatter.any():
            return (
                f"All {count:,} rows measured have the same curve, so the band has no width. It "
                "leaves out kinds of row too rare to be among them.",
            )
        scatter = self.moments.scatter.sum(axis=0)
        if (self.farthest > _ONE_ROW_SHARE * scatter[_checked_points(len(scatter))]).any():
            return (_FEW_ROWS,)
        return ()


@cache
def _checked_points(count: int) -> Ints:
    return np.linspace(0, count - 1, min(count, 5)).astype(np.intp)


@dataclass(frozen=True, eq=False)
class _CurveJob:
    sweeps: Sequence[Sweep]
    scale: Scale
    strata: Strata
    wanted: Bools
    """For each group, whether its rows take part."""
    done: Ints | None = None
    """The positions of rows that need no second prediction."""
    buckets: int | None = None
    """Where rows come in clusters, each group is divided into so many, by cluster."""
    may_walk: bool = True
    """Whether to ask trees for each group's sum, in place of its rows' curves."""

    @property
    def n_groups(self) -> int:
        return len(self.strata) * (self.buckets or 1)

    def part(self, block: Block) -> tuple[Floats, Floats, Ints]:
        """The rows that take part, with their weights and groups."""
        groups = self.strata.of(block.rows)
        keep = self.wanted[groups] & (block.weights > 0)
        if self.done is not None:
            keep &= ~np.isin(block.positions, self.done)
        index = slice(None) if keep.all() else keep
        if self.buckets and block.clusters is not None:
            groups = groups * self.buckets + block.clusters % self.buckets
        return block.rows[index], block.weights[index], groups[index]

    def curve_rows(self, engine: Engine) -> int:
        """The rows in a block whose curves are made."""
        sizes = [len(sweep.points) for sweep in self.sweeps]
        return engine.block_rows(sum(sizes), max(sizes))

    def sum_rows(self, engine: Engine) -> int:
        """The rows in a block whose curves are only summed."""
        return engine.sums(self.scale).block_rows or self.curve_rows(engine)


def average_curves(
    context: Context, sample: Table, sweeps: Sequence[Sweep], scale: Scale, strata: Strata
) -> list[Average]:
    """For each sweep, over the rows of `context.data`, of which `sample` holds `SPREAD_ROWS`."""
    if context.data.n_clusters is not None:
        return _over_clusters(context, sweeps, scale, strata)
    size = max(1, BLOCK_CELLS // len(context.schema.columns))
    totals = context.sum(partial(_totals, strata), size, "weights")
    in_sample = np.bincount(_sample_groups(sample, strata), minlength=len(strata))
    is_complete = in_sample == totals[0]
    is_exact = is_complete | (in_sample < _ENOUGH_FOR_SPREAD)
    probe = _CurveJob(sweeps, scale, strata, is_complete | ~is_exact)
    spreads = _spreads(context, probe, sample)
    if not probe.wanted.all():
        thin = _spreads(context, _CurveJob(sweeps, scale, strata, ~probe.wanted), context.data)
        spreads = [first + second for first, second in zip(spreads, thin, strict=True)]
    if is_exact.all():
        return [Average(each.moments.mean, each.moments.std_error, each.notes) for each in spreads]

    done = _reusable_positions(context, sample, scale)
    job = _CurveJob(sweeps, scale, strata, ~is_exact, done)
    sums = context.sum(
        partial(_block_sums, job), job.sum_rows(context.engine), "partial dependence"
    )
    if done is not None:
        moments = (each.moments for each in spreads)
        sums = [rest + each.weight * each.centre for rest, each in zip(sums, moments, strict=True)]
    return [_estimate(*pair, totals, is_exact) for pair in zip(sums, spreads, strict=True)]


def _over_clusters(
    context: Context, sweeps: Sequence[Sweep], scale: Scale, strata: Strata
) -> list[Average]:
    """The mean curve of a cluster stands for its rows, with all their weight."""
    engine, n_groups = context.engine, len(strata)
    points = sum(len(sweep.points) for sweep in sweeps) * engine.n_outputs
    buckets = bucket_count(context, n_groups * points)
    fewer = min(buckets, _FAST_BUCKETS)
    is_long = context.data.n_rows > n_groups * fewer * max(_WALK_ROWS, _WALK_CELLS // points)
    walks = is_long and engine.sums(scale).are_fast
    buckets = fewer if walks else buckets
    job = _CurveJob(sweeps, scale, strata, np.ones(n_groups, np.bool_), None, buckets, walks)
    size = max(1, 2 * BLOCK_CELLS // context.schema.width) if walks else job.curve_rows(engine)
    weights, sums = context.sum(partial(_cluster_sums, job), size, "partial dependence")
    groups, clusters = np.divmod(np.arange(job.n_groups), buckets)
    means = (each / np.where(weights > 0, weights, 1)[:, None] for each in sums)
    found = (Moments.by_bin(each, weights, groups, n_groups, clusters) for each in means)
    return [Average(each.mean, each.std_error) for each in found]


def _estimate(sums: Floats, spread: _Spread, totals: Floats, is_exact: Bools) -> Average:
    """The error is `Moments.std_error`, with the sample's Σ w² d² scaled up to all rows' Σ w²."""
    (count, weight, weight_squares), sampled = totals[:, :, None], spread.moments
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = sums / weight
        _, _, about_mean = sampled.about(mean)
        scatter = np.maximum(about_mean, 0) * weight_squares / sampled.weight_squares
        error = np.sqrt(scatter * count / (count - 1)) / weight
        # Where the sample lacks the rare rows, its miss measures their spread better than it does.
        miss = np.abs(mean - sampled.mean)
        is_off = miss > _SURPRISE * sampled.std_error + _ROUNDING * np.abs(mean)
        error = np.where(is_off, np.maximum(error, miss * np.sqrt(sampled.count / count)), error)
    exact = is_exact[:, None]
    notes = (_FEW_ROWS,) if (is_off & ~exact).any() else spread.notes
    mean, error = np.where(exact, sampled.mean, mean), np.where(exact, sampled.std_error, error)
    return Average(mean, error, notes)


def _reusable_positions(context: Context, sample: Table, scale: Scale) -> Ints | None:
    """The sample's rows, where leaving them out of the main pass is possible and pays."""
    is_in_memory = isinstance(context.data, Table) and context.data.origin is None
    return sample.positions if is_in_memory and not context.engine.sums(scale).are_fast else None


def _sample_groups(sample: Table, strata: Strata) -> Ints:
    return np.concatenate([strata.of(block.rows) for block in sample.blocks(256)])


def _spreads(context: Context, job: _CurveJob, data: Dataset) -> list[_Spread]:
    size = job.curve_rows(context.engine)
    return context.sum(partial(_block_spreads, job), size, "partial dependence", data)


def _totals(strata: Strata, engine: Engine, block: Block) -> Floats:
    """`(3, groups)`: rows of positive weight, Σ w and Σ w²."""
    w = block.weights
    if len(strata) == 1:
        return np.array([[np.count_nonzero(w)], [w.sum()], [np.einsum("n,n", w, w)]])
    groups = strata.of(block.rows)
    return np.array([np.bincount(groups, terms, len(strata)) for terms in (w > 0, w, w * w)])


def _flat_curves(job: _CurveJob, engine: Engine, rows: Floats) -> Iterator[Floats]:
    """For each sweep, `(n, G * k)`."""
    if not len(rows):
        return (np.empty((0, len(sweep.points) * engine.n_outputs)) for sweep in job.sweeps)
    return (each.reshape(len(rows), -1) for each in engine.curves(rows, job.sweeps, job.scale))


def _block_spreads(job: _CurveJob, engine: Engine, block: Block) -> list[_Spread]:
    rows, weights, groups = job.part(block)
    curves = _flat_curves(job, engine, rows)
    return [_Spread.of(each, weights, groups, len(job.strata)) for each in curves]


def _cluster_sums(job: _CurveJob, engine: Engine, block: Block) -> tuple[Floats, list[Floats]]:
    _, weights, groups = job.part(block)
    return np.bincount(groups, weights, job.n_groups), _block_sums(job, engine, block)


def _block_sums(job: _CurveJob, engine: Engine, block: Block) -> list[Floats]:
    """For each sweep, `(groups, G * k)`."""
    rows, weights, groups = job.part(block)
    n_groups = job.n_groups
    if n_groups > 1 and not (job.may_walk and engine.sums(job.scale).are_fast):
        members = sparse.csr_array((weights, (groups, np.arange(len(rows)))), (n_groups, len(rows)))
        return [members @ each for each in _flat_curves(job, engine, rows)]
    sums = [np.zeros((n_groups, len(sweep.points) * engine.n_outputs)) for sweep in job.sweeps]
    for group in np.flatnonzero(np.bincount(groups)):
        own = np.flatnonzero(groups == group) if n_groups > 1 else slice(None)
        parts = engine.sums(job.scale).of(rows[own], weights[own], job.sweeps)
        for total, part in zip(sums, parts, strict=True):
            total[group] += part.ravel()
    return sums
