"""Designs that are measured together, so that one NumPy call serves many features."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from paribus.data.dataset import Block
from paribus.data.moments import Moments
from paribus.data.types import Floats, Ints
from paribus.methods.effects.ale.axis import Axis, Place
from paribus.methods.effects.ale.design import Corner, Design

_STACK_CELLS = 2**16
"""The most local effects of one stack and block, so that they stay in the cache."""


class _AxisStack:
    """The first axes of some designs, or their second ones. Slots are `(designs, n)`."""

    def __init__(self, axes: Sequence[Axis]) -> None:
        self.axes, self._features = axes, [axis.feature for axis in axes]
        self.sizes = np.array([axis.n_slots + 2 for axis in axes])[:, None]
        self._starts = np.cumsum(self.sizes, axis=0) - self.sizes
        self._points = {
            place: np.concatenate([axis.moves(place) for axis in axes])
            for place in (Place.LOWER, Place.UPPER)
        }

    def locate(self, rows: Floats) -> Ints:
        return np.array([axis.locate(rows[:, axis.feature]) for axis in self.axes])

    def move(self, rows: Floats, slots: Ints, place: Place) -> None:
        if place is not Place.OWN:
            rows.T[self._features] = self._points[place].take(slots + self._starts)


class Stack:
    """Designs with the same differences. Their slots are numbered in one run."""

    def __init__(self, designs: Sequence[Design]) -> None:
        self.designs = designs
        self._axes = [_AxisStack(axes) for axes in zip(*(d.axes for d in designs), strict=True)]
        self._starts = np.cumsum([0, *(design.n_slots for design in designs)])

    def locate(self, rows: Floats) -> list[Ints]:
        return [axes.locate(rows) for axes in self._axes]

    def move(self, rows: Floats, slots: list[Ints], corner: Corner) -> None:
        """Put every design's features at this corner of the row's slot, in place."""
        for axes, own_slots, place in zip(self._axes, slots, corner, strict=True):
            axes.move(rows, own_slots, place)

    def moments(
        self, predictions: Callable[[Corner], Floats], slots: list[Ints], block: Block
    ) -> Moments:
        """`(slots, columns * k)`, from predictions that broadcast to `(designs, n, k)`."""
        design = self.designs[0]
        columns = [difference.of(predictions) for difference in design.differences]
        columns += [columns[a] + columns[b] for a, b in design.couples.T]
        effects = np.dstack(np.broadcast_arrays(*columns)) if len(columns) > 1 else columns[0]
        flat = slots[0] if len(slots) == 1 else slots[0] * self._axes[1].sizes + slots[1]
        bins, count = (flat + self._starts[:-1, None]).ravel(), len(self.designs)
        weights = np.tile(block.weights, count)
        clusters = None if block.clusters is None else np.tile(block.clusters, count)
        return Moments.by_bin(
            effects.reshape(bins.size, -1), weights, bins, self._starts[-1], clusters
        )

    def by_design(self, moments: Moments) -> Iterator[tuple[Design, Moments]]:
        for design, start, stop in zip(self.designs, self._starts, self._starts[1:], strict=False):
            yield design, moments[start:stop]


class DesignBatch(NamedTuple):
    """Designs with no feature in common that move to the same corners, and so share donors."""

    corners: list[Corner]
    stacks: list[Stack]


def make_batches(designs: Sequence[Design], cells_per_column: int) -> list[DesignBatch]:
    groups: list[tuple[list[Corner], set[int], list[Design]]] = []
    for design in designs:
        changed = [corner for corner in design.corners if set(corner) != {Place.OWN}]
        for corners, taken, members in groups:
            if corners == changed and taken.isdisjoint(design.features):
                members.append(design)
                taken.update(design.features)
                break
        else:
            groups.append((changed, set(design.features), [design]))
    return [
        DesignBatch(corners, list(_stacks(each, cells_per_column))) for corners, _, each in groups
    ]


def _stacks(designs: list[Design], cells_per_column: int) -> Iterator[Stack]:
    kinds: dict[object, list[Design]] = {}
    for design in designs:
        signs = tuple(tuple(difference.signs.items()) for difference in design.differences)
        kinds.setdefault(signs, []).append(design)
    for alike in kinds.values():
        size = max(1, _STACK_CELLS // (alike[0].n_columns * cells_per_column))
        yield from (Stack(alike[start : start + size]) for start in range(0, len(alike), size))
