"""The part of a change in loss that comes through each feature.

A feature is redrawn, in the new rows and in the reference, from reference rows that are similar in
the other features. If it alone was spoilt, the two tables are now alike and no gap in loss is left:

    left = gap + rise in the new rows - rise in the reference
    part = |gap| - |left|, with the sign of the gap

That alone would also blame a strong feature when y gets noisier, when the mix of rows changes, or
when it interacts with the culprit. So each part is capped by what those explanations leave.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from paribus.data.dataset import Table
from paribus.data.types import Floats, Groups
from paribus.methods.dependence.donors import (
    Donors,
    PooledDonors,
    ShuffledDonors,
    of_every_row,
    similar_rows,
)
from paribus.methods.importance.permutation import used_groups
from paribus.methods.importance.shuffling import shuffle
from paribus.methods.improving.drift.stability import Stability
from paribus.methods.improving.estimates import Estimate
from paribus.methods.improving.figures import Figures
from paribus.methods.losses.loss import Loss
from paribus.plots.data.text import Z95

_POOL_ROWS = (5_000, 50_000)
"""At least those from which similar rows are learned, so that every stratum has donors."""
_PAIRS = (500, 20_000)
"""Of a row and a donor, for each feature and period."""
_MOST_REPEATS = 10
_TREE_PREDICTIONS, _MODEL_PREDICTIONS = 2**23, 2**21


class Redrawing:
    def __init__(self, reference: Figures, groups: Groups, loss: Loss, n_periods: int) -> None:
        self.reference, self.loss, self.n_groups = reference, loss, len(groups)
        self.context = context = reference.whole.for_losses()
        self.used = used_groups(context, groups)
        self.groups = [groups[g] for g in self.used]
        budget = _TREE_PREDICTIONS if context.engine.reads_trees else _MODEL_PREDICTIONS
        self.n_pairs = int(np.clip(budget // (len(self.groups) * (n_periods + 2)), *_PAIRS))
        size = int(np.clip(2 * self.n_pairs, *_POOL_ROWS))
        self.pool = replace(context.sample(size), origin=None)
        self.strata = similar_rows(context, self.groups)
        self.bins = [[Stability(reference.scored, j) for j in group] for group in self.groups]

    def parts(self, rows: Table, gap: Estimate) -> Floats:
        """`(2, groups)`: the parts of the `gap` in loss that these rows have, and their errors."""
        sample = replace(rows.sample(self.n_pairs, self.context.seed), origin=None)
        repeats, seed = self._repeats(sample), self.context.seed
        now = self._rises(sample, [PooledDonors(self.pool, e, repeats, seed) for e in self.strata])
        before, sign = self._rises_in_reference, np.copysign(1, gap.value)
        sizes, errors = _closed(gap, now, before)

        moved = [[each for each in bins if each.has_moved(sample)] for bins in self.bins]
        has_moved = np.array([*map(bool, moved)])
        misleads = now[0] < -Z95 * now[1]  # in any mix of rows, true values beat redrawn ones
        for g in np.flatnonzero(has_moved & ~misleads & (sizes > 0)):
            by_mix = max(sign * self._gap_by_mix(each, sample) for each in moved[g])
            sizes[g] = min(sizes[g], max(0, abs(gap.value) - by_mix))
        own, own_errors = _closed(gap, now, _as_the_others_fared(now, before))
        explained = sizes[has_moved & (sizes > Z95 * errors)].max(initial=0)
        capped = np.minimum(sizes, np.clip(own, 0, abs(gap.value) - explained))
        errors = np.where(has_moved | (sizes <= 0), errors, own_errors)

        found = np.zeros((2, self.n_groups))
        found[:, self.used] = sign * np.where(has_moved, sizes, capped) + 0.0, errors
        return found

    def _gap_by_mix(self, bins: Stability, rows: Table) -> float:
        """The gap that the reference would have, if this feature were spread as in `rows`."""
        if self.loss.per_row is None:
            return 0.0
        weights, losses = self.reference.scored.weights, self._reference_losses
        both = [np.average(losses, weights=e) for e in (weights * bins.reweighting(rows), weights)]
        return float(np.subtract(*self.loss.of_mean(np.array(both))))

    @cached_property
    def _reference_losses(self) -> Floats:
        assert self.loss.per_row is not None
        return self.loss.per_row(np.asarray(self.reference.scored.y), self.reference.totals)

    @cached_property
    def _rises_in_reference(self) -> Floats:
        """These rows are their own donors, so they are shuffled: none keeps its own value."""
        pool, random, repeats = self.pool, self.context.random("drift"), self._repeats(self.pool)
        strata = (of_every_row(pool, each.of) for each in self.strata)
        return self._rises(pool, [ShuffledDonors.of(pool, e, repeats, random) for e in strata])

    def _repeats(self, table: Table) -> int:
        fewest = 2 if self.loss.per_row is None else 1  # its error may need the repeats' spread
        return int(np.clip(self.n_pairs // table.n_rows, fewest, _MOST_REPEATS))

    def _rises(self, table: Table, donors: list[Donors]) -> Floats:
        """`(2, groups)`: how the loss rises when each group is redrawn, and the error of that."""
        context, loss = replace(self.context, data=table), self.loss
        found = shuffle(context, self.groups, loss, donors, loss.is_size_free)
        return np.array([found.increases.mean(axis=1), found.difference_error])


def _closed(gap: Estimate, now: Floats, before: Floats) -> tuple[Floats, Floats]:
    """How much of the gap each redraw closes, and the error of that."""
    left, errors = gap.value + now[0] - before[0], np.hypot(now[1], before[1])
    overshoots = left * gap.value < 0
    return abs(gap.value) - np.abs(left), np.where(overshoots, np.fmax(errors, gap.error), errors)


def _as_the_others_fared(now: Floats, before: Floats) -> Floats:
    """Each rise in the reference, times the share of theirs that the other groups have kept."""
    others_now, others_before = now[0].sum() - now[0], before[0].sum() - before[0]
    variances = np.array([now[1], before[1]]) ** 2
    error_now, error_before = np.sqrt(
        np.maximum(variances.sum(axis=1, keepdims=True) - variances, 0)
    )
    matter = others_before > 2 * Z95 * error_before
    total = np.where(matter, others_before, np.inf)
    kept = np.where(matter, others_now / total, 1)
    error = np.hypot(error_now, kept * error_before) / total
    return np.array([kept * before[0], np.hypot(kept * before[1], error * before[0])])
