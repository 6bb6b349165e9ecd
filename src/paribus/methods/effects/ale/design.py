"""Which differences of predictions one effect is made of."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product
from math import prod
from typing import NamedTuple, TypeAlias

import numpy as np

from paribus.data.types import Floats, Ints
from paribus.methods.effects.ale.axis import Axis, Place, Side

Corner: TypeAlias = tuple[Place, ...]
"""One place on each axis."""
_BOTH_EDGES = {Place.LOWER: 1, Place.UPPER: 1}


class Summand(NamedTuple):
    """One summand of an effect: differences along both axes, along one, or none (the level)."""

    dimensions: tuple[int, ...]
    axes: tuple[Axis, ...]
    steps: slice
    """Its run among the steps of all parts."""

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(axis.n_steps for axis in self.axes)


class Difference(NamedTuple):
    """One local effect of each row: a first or second difference, or its level.

    The level is the mean prediction at the corners of the row's cell. That is where the centring
    puts the row, so the total of an additive model is exact at every edge.
    """

    part: Summand
    sides: tuple[Side, ...]
    signs: dict[Corner, int]

    def of(self, predictions: Callable[[Corner], Floats]) -> Floats:
        *others, last = self.signs  # the last corner is the upper one, whose sign is 1
        total = predictions(last)
        for corner in others:
            total = (np.add if self.signs[corner] > 0 else np.subtract)(total, predictions(corner))
        return total if self.part.dimensions else total / len(self.signs)


@dataclass(frozen=True, eq=False)
class Design:
    axes: tuple[Axis, ...]
    total: bool
    has_clusters: bool = False

    @property
    def features(self) -> tuple[int, ...]:
        return tuple(axis.feature for axis in self.axes)

    @property
    def slot_shape(self) -> tuple[int, ...]:
        return tuple(axis.n_slots + 2 for axis in self.axes)

    @property
    def n_slots(self) -> int:
        return prod(self.slot_shape)

    @property
    def inside(self) -> tuple[slice, ...]:
        """The slots of rows that are neither missing nor outside."""
        return tuple(slice(axis.n_slots) for axis in self.axes)

    @cached_property
    def parts(self) -> list[Summand]:
        """The effect proper comes first."""
        everything = range(len(self.axes))
        sizes = range(len(self.axes), -1, -1) if self.total else [len(self.axes)]
        parts, start = [], 0
        for dimensions in (each for size in sizes for each in combinations(everything, size)):
            axes = tuple(self.axes[d] for d in dimensions)
            stop = start + prod(axis.n_steps for axis in axes)
            parts.append(Summand(dimensions, axes, slice(start, stop)))
            start = stop
        return parts

    @property
    def n_steps(self) -> int:
        return int(self.parts[-1].steps.stop)

    @cached_property
    def differences(self) -> list[Difference]:
        return [
            Difference(part, sides, self._signs(part, sides))
            for part in self.parts
            for sides in product(*(axis.sides for axis in part.axes))
        ]

    @cached_property
    def couples(self) -> Ints:
        """`(2, count)`: all pairs of differences. The variance of a sum gives their covariance.

        Sums by cluster need none.
        """
        pairs = [] if self.has_clusters else list(combinations(range(len(self.differences)), 2))
        return np.array(pairs, np.intp).reshape(-1, 2).T

    @property
    def n_columns(self) -> int:
        """Numbers kept per slot and output: each difference, then each couple's sum."""
        return len(self.differences) + int(self.couples.shape[1])

    @cached_property
    def corners(self) -> list[Corner]:
        return sorted({corner for each in self.differences for corner in each.signs})

    def steps_of_slots(self) -> Ints:
        """`(slots, differences)`: the step that each difference measures; `n_steps` if none."""
        slots = np.indices(self.slot_shape).reshape(len(self.axes), -1)
        is_inside = (slots.transpose() < [axis.n_slots for axis in self.axes]).all(axis=1)
        columns = []
        for part, sides, _ in self.differences:
            flat, valid = np.zeros(slots.shape[1], np.intp), is_inside | bool(part.dimensions)
            for dimension, axis, side in zip(part.dimensions, part.axes, sides, strict=True):
                step = side.steps[slots[dimension]]
                flat, valid = flat * axis.n_steps + step, valid & (step >= 0)
            columns.append(np.where(valid, part.steps.start + flat, self.n_steps))
        return np.stack(columns, axis=1)

    def _signs(self, part: Summand, sides: tuple[Side, ...]) -> dict[Corner, int]:
        ends = [{Place.OWN: 1}] * len(self.axes)
        if not part.dimensions:
            ends = [_BOTH_EDGES if axis.is_binned else {Place.OWN: 1} for axis in self.axes]
        for dimension, side in zip(part.dimensions, sides, strict=True):
            ends[dimension] = {side.start: -1, side.end: 1}
        return {
            corner: prod(signs[place] for signs, place in zip(ends, corner, strict=True))
            for corner in product(*ends)
        }
