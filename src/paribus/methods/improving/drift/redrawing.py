"""The part of a change in loss that comes through each feature.

A feature is redrawn, in the new rows and in the reference, from reference rows that are similar in
the other features. If it alone was spoilt, the two tables are now alike and no gap in loss is left:

    left = gap + rise in the new rows - rise in the reference
    part = gap - |left|, or gap + |left| where the loss fell
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from paribus.context.context import Context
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
from paribus.methods.improving.estimates import Estimate
from paribus.methods.losses.loss import Loss

_REFERENCE_ROWS = (5_000, 50_000)
"""At least those from which similar rows are learned, so that every stratum has donors."""
_PAIRS = (500, 20_000)
_MOST_REPEATS = 10
_TREE_PREDICTIONS, _MODEL_PREDICTIONS = 2**23, 2**21


class Redrawing:
    """`context` holds the reference rows, as losses see them."""

    def __init__(self, context: Context, groups: Groups, loss: Loss, n_periods: int) -> None:
        self.context, self.loss, self.n_groups = context, loss, len(groups)
        self.used = used_groups(context, groups)
        self.groups = [groups[g] for g in self.used]
        budget = _TREE_PREDICTIONS if context.engine.reads_trees else _MODEL_PREDICTIONS
        self.n_pairs = int(np.clip(budget // (len(self.groups) * (n_periods + 2)), *_PAIRS))
        self.pool = replace(
            context.sample(int(np.clip(2 * self.n_pairs, *_REFERENCE_ROWS))), origin=None
        )
        self.strata = similar_rows(context, self.groups)

    def parts(self, rows: Table, gap: Estimate) -> Floats:
        """`(3, groups)`: the parts of `gap`, their errors, and the z of the rise in these rows."""
        sample = replace(rows.sample(self.n_pairs, self.context.seed), origin=None)
        repeats, seed = self._repeats(sample), self.context.seed
        rise, own_error = self._rises(
            sample, [PooledDonors(self.pool, each, repeats, seed) for each in self.strata]
        )
        before, error_before = self._rises_in_reference
        left, error = gap.value + rise - before, np.hypot(own_error, error_before)
        overshoots = left * gap.value < 0
        found = np.zeros((3, self.n_groups))
        found[0, self.used] = gap.value - np.copysign(left, gap.value)
        found[1, self.used] = np.where(overshoots, np.maximum(error, gap.error), error)
        found[2, self.used] = rise / np.where(own_error > 0, own_error, np.inf)
        return found

    @cached_property
    def _rises_in_reference(self) -> Floats:
        """These rows are their own donors, so they are shuffled: none keeps its own value."""
        pool, random = self.pool, self.context.random("drift")
        strata = (of_every_row(pool, each.of) for each in self.strata)
        repeats = self._repeats(pool)
        return self._rises(pool, [ShuffledDonors.of(pool, e, repeats, random) for e in strata])

    def _repeats(self, table: Table) -> int:
        return int(
            np.clip(self.n_pairs // table.n_rows, 1 + (self.loss.per_row is None), _MOST_REPEATS)
        )

    def _rises(self, table: Table, donors: list[Donors]) -> Floats:
        context, loss = replace(self.context, data=table), self.loss
        found = shuffle(context, self.groups, loss, donors, loss.is_size_free)
        return np.array([found.increases.mean(axis=1), found.difference_error])
