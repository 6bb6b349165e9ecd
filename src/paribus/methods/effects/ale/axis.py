"""A feature as ALE sees it: points in order, steps between them, and a slot for each row."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from paribus.data.types import Array, Floats, Ints
from paribus.methods.axes.bins import locate
from paribus.methods.axes.grids import nearest


class Place(IntEnum):
    """Where a row's feature is put for one prediction."""

    LOWER = 0
    OWN = 1
    UPPER = 2


class Side(NamedTuple):
    """One way in which rows cross a step."""

    start: Place
    end: Place
    steps: Ints
    """The step that the rows of each slot cross, or -1."""


@dataclass(frozen=True, eq=False)
class Axis:
    """A row's slot is its bin or its level. Two more follow: missing, and outside the points."""

    feature: int
    points: Floats
    has_levels: bool
    """Whether the rows are on the points: a category, or a number with two values."""
    anchor: int
    """A typical point, from which the effect of a missing value is measured."""
    exact: bool
    """False where the points are quantiles of a sketch."""
    notes: tuple[str, ...] = ()

    @property
    def is_binned(self) -> bool:
        """Whether slots lie between the points, not on them. A constant has no bin."""
        return not self.has_levels and len(self.points) > 1

    @property
    def n_steps(self) -> int:
        return max(len(self.points) - 1, 0)

    @property
    def n_slots(self) -> int:
        return self.n_steps if self.is_binned else len(self.points)

    @property
    def sides(self) -> list[Side]:
        """A row crosses its own bin, or the steps on both sides of its level."""
        steps, none = np.arange(self.n_steps), np.full(3, -1)
        if self.is_binned:
            return [Side(Place.LOWER, Place.UPPER, np.r_[steps, none[:2]])]
        if len(self.points) <= 2:
            only_step = np.full(self.n_slots, self.n_steps - 1)
            return [Side(Place.LOWER, Place.UPPER, np.r_[only_step, none[:2]])]
        return [
            Side(Place.LOWER, Place.OWN, np.r_[-1, steps, none[:2]]),
            Side(Place.OWN, Place.UPPER, np.r_[steps, none]),
        ]

    @property
    def widths(self) -> Floats:
        """Of each step, as a share of the whole axis."""
        widths = np.diff(self.points / 2) if self.is_binned else np.ones(self.n_steps)
        return np.asarray(widths / widths.sum())

    def locate(self, numbers: Floats) -> Ints:
        if self.is_binned:
            return locate(self.points, numbers)
        return nearest(self.points, numbers, are_levels=True)

    def moves(self, place: Place) -> Floats:
        """The point below or above each slot. A missing value is a step up from the anchor."""
        anchor = self.points[self.anchor] if len(self.points) else np.nan
        if place is Place.LOWER:
            first = self.points[: 0 if self.is_binned else 1]
            return np.concatenate([first, self.points[:-1], [anchor, anchor]])
        last = self.points[:0] if self.is_binned else self.points[-1:]
        return np.concatenate([self.points[1:], last, [np.nan, anchor]])

    def at_slots(self, values: Array, dimension: int) -> Array:
        """From values at the points: a bin has the mean of its two edges."""
        return _neighbour_sums(values, dimension) / 2 if self.is_binned else values

    def at_steps(self, weights: Array, dimension: int) -> Array:
        """From weights of the slots: a step between levels has those of both."""
        return weights if self.is_binned else _neighbour_sums(weights, dimension)


def _neighbour_sums(values: Array, dimension: int) -> Array:
    moved = values.swapaxes(0, dimension)
    return np.asarray(moved[:-1] + moved[1:]).swapaxes(0, dimension)
