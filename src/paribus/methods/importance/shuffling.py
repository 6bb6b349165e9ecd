"""The losses after shuffling: the core of permutation importance, for any donors and loss."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import groupby
from operator import add

import numpy as np

from paribus.context.context import Context
from paribus.data.dataset import BLOCK_CELLS, Block, Table
from paribus.data.moments import Moments
from paribus.data.precision import is_single, relative_rounding
from paribus.data.types import Array, Bools, Floats, Groups, Ints
from paribus.engines.contract import Engine
from paribus.engines.runner import merge
from paribus.methods.dependence.donors import Closeness, Donors, sampled_units
from paribus.methods.importance.pair_sums import PairSums
from paribus.methods.losses.loss import Loss
from paribus.methods.losses.resampling import Resampler

_GROUPS_PER_PASS = 128
_HELD_PREDICTIONS = 4 * BLOCK_CELLS


@dataclass(frozen=True)
class Shuffled:
    baseline: float
    """The loss on the unchanged rows."""
    increases: Floats
    """`(groups, repeats)`."""
    difference_error: Floats
    """`(groups,)`: the standard error of the mean increase."""
    ratio_error: Floats
    """`(groups,)`: that of the mean increase over the baseline, times the baseline."""
    p_values: Floats
    """`(groups,)`: NaN unless the loss has a value for each row."""

    def __add__(self, later: "Shuffled") -> "Shuffled":
        """These groups, then the later ones."""
        parts = zip(self._by_group, later._by_group, strict=True)
        return Shuffled(self.baseline, *map(np.concatenate, parts))

    def among(self, positions: Ints, count: int) -> "Shuffled":
        """These groups at `positions` among `count`, of which the others change nothing."""
        untested = np.nan if np.isnan(self.p_values).all() else 1.0
        wholes = []
        for part, nothing in zip(self._by_group, (0.0, 0.0, 0.0, untested), strict=True):
            wholes.append(np.full((count, *part.shape[1:]), nothing))
            wholes[-1][positions] = part
        return Shuffled(self.baseline, *wholes)

    @property
    def _by_group(self) -> tuple[Floats, ...]:
        return self.increases, self.difference_error, self.ratio_error, self.p_values


def shuffle(
    context: Context,
    groups: Groups,
    loss: Loss,
    donors: Donors | Sequence[Donors],
    resample: bool = False,
    closeness: Sequence[Closeness | None] = (),
) -> Shuffled:
    """How the loss rises when each group takes its values from `donors`: one source, or one each.

    On Dask, a loss that is no mean over rows is measured on the donors' pool. Its errors cover only
    the shuffles, unless `resample` pays for a jackknife, which needs a size-free loss.
    `closeness` has one entry per group, if any, and weights the pairs of rows in its test.
    """
    sources = list(donors) if isinstance(donors, Sequence) else [donors] * len(groups)
    measure, step = _by_rows, _GROUPS_PER_PASS
    if loss.per_row is None:
        per_group = sources[0].pool.n_rows * sources[0].n_repeats * context.engine.n_outputs
        measure = partial(_as_a_whole, resample=resample)
        step = max(1, min(step, _HELD_PREDICTIONS // per_group))
    parts = (slice(start, start + step) for start in range(0, len(groups), step))
    repeats = range(sources[0].n_repeats)
    jobs = (_ShuffleJob(groups[part], sources[part], repeats, closeness[part]) for part in parts)
    return reduce(add, (measure(context, job, loss) for job in jobs))


@dataclass(frozen=True)
class _ShuffleJob:
    groups: Groups
    sources: Sequence[Donors]
    repeats: range
    closeness: Sequence[Closeness | None]

    def block_rows(self, context: Context) -> int:
        copies, engine = len(self.groups) * len(self.repeats) + 1, context.engine
        widest = max(len(self.repeats) * len(context.schema.columns), copies * engine.n_outputs)
        return max(1, min(engine.block_rows(copies), BLOCK_CELLS // widest))

    def picks(self, block: Block) -> list[Ints]:
        """One `(repeats, n)` array for all groups, or one for each."""
        is_one_source = all(source is self.sources[0] for source in self.sources)
        sources = self.sources[:1] if is_one_source else self.sources
        return [source.picks(block, self.repeats) for source in sources]

    def predict(self, engine: Engine, block: Block, picks: list[Ints]) -> tuple[Floats, Floats]:
        """`(n, k)` predictions of the rows, and `(groups, repeats, n, k)` of their shuffles."""
        pool = self.sources[0].pool
        donors = [pool.rows(each) for each in picks[0]]
        for group, own_picks in zip(self.groups[1:], picks[1:], strict=False):
            for j in group:
                for donor, values in zip(donors, pool.column(j)[own_picks], strict=True):
                    donor[:, j] = values
        swapped = engine.swapped(block.rows, donors, self.groups, "response")
        return engine.predict(block.rows, "response"), np.stack(list(swapped))


@dataclass(frozen=True)
class _Movement:
    """How far shuffling moved the predictions, to tell an unused group from a weak one."""

    largest: Floats
    """`(groups, k)`."""
    low: Floats
    high: Floats
    is_single: bool
    is_whole: bool

    @classmethod
    def of(cls, own: Floats, swapped: Floats) -> "_Movement":
        above, below = swapped.max(axis=1) - own, own - swapped.min(axis=1)
        largest, is_whole = np.maximum(above, below).max(axis=1), bool((own % 1 == 0).all())
        return cls(largest, own.min(axis=0), own.max(axis=0), is_single(own), is_whole)

    def __add__(self, other: "_Movement") -> "_Movement":
        return _Movement(
            np.maximum(self.largest, other.largest),
            np.minimum(self.low, other.low),
            np.maximum(self.high, other.high),
            self.is_single and other.is_single,
            self.is_whole and other.is_whole,
        )

    @property
    def is_real(self) -> Bools:
        """`(groups,)`: beyond the last bits, which can depend on a row's place in a call."""
        rounding = relative_rounding(self.is_single and not self.is_whole)
        noise = np.minimum(
            rounding * np.maximum(-self.low, self.high), 1e-3 * (self.high - self.low)
        )
        return np.asarray((self.largest > noise).any(axis=1))


def _weighty(block: Block) -> Block:
    """The rows of positive weight."""
    kept = block.weights > 0
    if kept.all():
        return block
    parts = {name: part[kept] for name, part in vars(block).items() if part is not None}
    return replace(block, **parts)


def _by_rows(context: Context, job: _ShuffleJob, loss: Loss) -> Shuffled:
    total = context.sum(partial(_sum_block, job, loss), job.block_rows(context), "importance")
    assert total.parts is not None
    sums, movement, own_rises = total.parts
    before, rises = sums.baseline, sums.rises * movement.is_real[:, None]
    baseline, mean_rise = float(loss.of_mean(before)), rises.mean(axis=1)
    is_clustered = context.data.n_clusters is not None
    # The delta method: each estimate's slopes in the mean rise and in the baseline's mean.
    increases, slope, base_slope = rises, np.ones(len(rises)), np.zeros(len(rises))
    with np.errstate(divide="ignore", invalid="ignore"):
        if loss.is_root:
            increases = loss.of_mean(before + rises) - baseline
            slope = np.nan_to_num(0.5 / loss.of_mean(before + mean_rise), posinf=0)
            base_slope = slope - (0.5 / baseline if baseline else 0)
        difference = sums.std_error(slope, base_slope, -mean_rise, is_clustered)
        ratio = sums.std_error(slope, -slope * mean_rise / before, 0 * mean_rise, is_clustered)
    difference, ratio = np.where(movement.is_real, [difference, ratio], 0.0)
    p_values = np.where(movement.is_real, own_rises.p_value, 1.0)
    return Shuffled(baseline, increases + 0.0, difference, ratio, p_values)


@dataclass(frozen=True)
class _Partial:
    """The sums of some blocks; empty where all their weights are zero."""

    parts: tuple[PairSums, _Movement, Moments] | None = None
    """The moments are those of the rows' own rises, for the test."""

    def __add__(self, other: "_Partial") -> "_Partial":
        if self.parts is None or other.parts is None:
            return _Partial(self.parts or other.parts)
        return _Partial(merge(self.parts, other.parts))


def _sum_block(job: _ShuffleJob, loss: Loss, engine: Engine, block: Block) -> _Partial:
    block = _weighty(block)
    if not len(block):
        return _Partial()
    assert block.y is not None
    assert loss.per_row is not None
    picks = job.picks(block)
    own, swapped = job.predict(engine, block, picks)
    before = loss.finite(loss.per_row(block.y, own))
    rises = loss.finite(loss.per_row(block.y, swapped)) - before
    pairs = [sampled_units(job.sources[place], block, each) for place, each in enumerate(picks)]
    divisor = np.ones(len(block)) if loss.divisor is None else loss.divisor(block.y)
    sums = PairSums.of(rises, before, divisor, block.weights, pairs)
    for group, closeness in enumerate(job.closeness):
        if closeness is not None:
            rises[group] *= closeness(block, picks[group])
    own_rises = Moments.of(rises.mean(axis=1).T, block.weights, block.clusters)
    return _Partial((sums, _Movement.of(own, swapped), own_rises))


def _as_a_whole(context: Context, job: _ShuffleJob, loss: Loss, resample: bool) -> Shuffled:
    table = context.data if isinstance(context.data, Table) else job.sources[0].pool
    _, y, weights = _counted_rows(table)
    step = max(1, _HELD_PREDICTIONS // (len(y) * len(job.groups) * context.engine.n_outputs))
    columns, errors = [], np.zeros((2, len(job.groups)))
    for start in job.repeats[::step]:
        part = replace(job, repeats=job.repeats[start : start + step])
        own, swapped, is_real = _gather(context, part, table, len(y))
        baseline = loss.total(y, own, weights)
        rises = np.zeros(swapped.shape[:2])
        for group in np.flatnonzero(is_real):
            rises[group] = [loss.total(y, each, weights) - baseline for each in swapped[group]]
        columns.append(rises)
        if resample and not start:
            used = np.flatnonzero(is_real)
            for group, resampler in zip(
                used, _resamplers(part, table, used, loss, own), strict=True
            ):
                errors[:, group] = resampler.errors(swapped[group])
    increases = np.hstack(columns)
    if not resample:
        count = len(job.repeats)
        errors[:] = increases.std(axis=1, ddof=1) / np.sqrt(count) if count > 1 else np.nan
    return Shuffled(baseline, increases, errors[0], errors[1], np.full(len(job.groups), np.nan))


def _counted_rows(table: Table) -> tuple[Ints, Array, Floats | None]:
    """The positions of the rows of positive weight, their y, and their weights if given."""
    kept = np.flatnonzero(table.weights > 0)
    assert table.y is not None
    return kept, table.y[kept], table.weights[kept] if table.is_weighted else None


def _resamplers(
    job: _ShuffleJob, table: Table, used: Ints, loss: Loss, own: Floats
) -> Iterator[Resampler]:
    """One for each of the `used` groups; the same one while they share their donors."""
    kept, y, weights = _counted_rows(table)
    clusters = None if table.clusters is None else table.clusters[kept]
    block = Block(np.empty((len(kept), 0)), table.weights[kept], y, kept, clusters=clusters)
    for _, run in groupby((job.sources[group] for group in used), key=id):
        source, *others = run
        pairs = sampled_units(source, block, source.picks(block, job.repeats))
        yield from [Resampler(loss, y, weights, own, *pairs, clusters is not None)] * (
            1 + len(others)
        )


def _gather(
    context: Context, job: _ShuffleJob, table: Table, n_rows: int
) -> tuple[Floats, Floats, Bools]:
    own = np.empty((n_rows, context.engine.n_outputs))
    swapped, start, movements = np.empty((len(job.groups), len(job.repeats), *own.shape)), 0, []
    blocks = context.map(partial(_predict_block, job), job.block_rows(context), "importance", table)
    for before, after in filter(None, blocks):
        part = slice(start, start := start + len(before))
        own[part], swapped[:, :, part] = before, after
        movements.append(_Movement.of(before, after))
    return own, swapped, reduce(add, movements).is_real


def _predict_block(job: _ShuffleJob, engine: Engine, block: Block) -> tuple[Floats, Floats] | None:
    block = _weighty(block)
    return job.predict(engine, block, job.picks(block)) if len(block) else None
