"""From the sums of each slot to the local effect of each step."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from paribus.data.moments import ClusteredMoments, Moments
from paribus.data.types import Array, Floats, Ints
from paribus.methods.effects.ale.design import Design
from paribus.methods.effects.ale.donors import Borrowing, borrowing


@dataclass(frozen=True, eq=False)
class Pool:
    """Neighbouring levels pool their rows, so a slot can serve several steps, and the reverse."""

    design: Design
    slots: Moments
    """`(slots, columns * k)`."""

    @cached_property
    def step_of(self) -> Ints:
        return self.design.steps_of_slots()

    @cached_property
    def steps(self) -> Moments:
        """`(steps, k)`."""
        count, weight, weight_squares = (
            self.pooled(np.broadcast_to(each[:, None], (*self.step_of.shape, 1)))
            for each in (self.slots.count, self.slots.weight, self.slots.weight_squares)
        )
        own = slice(self.step_of.shape[1])
        totals = self.pooled(self._by_column(self.slots.weight * self.slots.centre)[:, own])
        centre = totals / np.where(weight > 0, weight, 1)
        sums = (self.pooled(each[:, own]) for each in self._about(centre))
        plain = Moments(count.astype(np.int64), weight, weight_squares, centre, *sums)
        if not isinstance(slots := self.slots, ClusteredMoments):
            return plain
        size = slots.cluster_weights.shape[-1]
        weights = np.broadcast_to(slots.cluster_weights[:, None], (*self.step_of.shape, 1, size))
        about = slots.cluster_sums_about(self._by_slot(centre))
        return ClusteredMoments(
            **vars(plain),
            cluster_weights=self.pooled(weights),
            cluster_sums=self.pooled(about.reshape(*self.step_of.shape, -1, size)),
        )

    @cached_property
    def borrowing(self) -> Borrowing:
        return borrowing(self.design, self.steps.count[:, 0] > 0)

    def pooled(self, terms: Array) -> Floats:
        """Add `(slots, differences, ...)` terms up by step."""
        total = self._incidence @ terms.reshape(self.step_of.size, -1)
        return np.asarray(total[:-1]).reshape(self.design.n_steps, *terms.shape[2:])

    def products(self) -> Floats:
        """`(slots, k, 1 + differences, 1 + differences)`: Σ w² u u' over each slot's rows.

        u is 1, then each of the row's local effects less the mean of its step.
        """
        _, lean, scatter = self._about(self.steps.centre)
        n_slots, count = self.step_of.shape
        (a, b), own = self.design.couples, np.arange(count)
        table = np.empty((n_slots, 1 + count, 1 + count, lean.shape[-1]))
        table[:, 0, 0] = self.slots.weight_squares
        table[:, 0, 1:] = table[:, 1:, 0] = lean[:, own]
        table[:, 1 + own, 1 + own] = scatter[:, own]
        crossed = (scatter[:, count:] - scatter[:, a] - scatter[:, b]) / 2
        table[:, 1 + a, 1 + b] = table[:, 1 + b, 1 + a] = crossed
        used = np.c_[np.ones(n_slots, bool), self.step_of < self.design.n_steps]
        return np.asarray(np.moveaxis(table, -1, 1) * (used[:, :, None] & used[:, None])[:, None])

    @cached_property
    def _incidence(self) -> Any:
        from scipy.sparse import csc_array

        size = self.step_of.size
        entries = np.ones(size), self.step_of.ravel(), np.arange(size + 1)
        return csc_array(entries, shape=(self.design.n_steps + 1, size))

    def _by_column(self, values: Floats) -> Floats:
        return values.reshape(len(values), self.design.n_columns, -1)

    def _about(self, step_means: Floats) -> list[Floats]:
        """The slots' squares, lean and scatter about the means of their steps."""
        return [self._by_column(each) for each in self.slots.about(self._by_slot(step_means))]

    def _by_slot(self, step_means: Floats) -> Floats:
        """`(slots, columns * k)`: the means of the steps that each slot's columns measure."""
        means = np.vstack([step_means, np.zeros(step_means.shape[1])])[self.step_of]
        centre = np.concatenate([means, means[:, self.design.couples].sum(axis=1)], axis=1)
        return centre.reshape(len(means), -1)
