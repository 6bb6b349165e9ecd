"""The pass over the data: every row's local effects, summed by slot."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from math import prod

import numpy as np

from paribus.data.dataset import BLOCK_CELLS, Block
from paribus.data.types import Floats, Ints, Scale
from paribus.engines.contract import Engine
from paribus.methods.ale.axis import Place
from paribus.methods.ale.design import Corner, Design
from paribus.methods.context import Context
from paribus.methods.moments import Moments

_COPIES_PER_BLOCK = 4
"""Blocks are sized for this many predictions per row; smaller ones cost more than they save."""


def measure(context: Context, designs: Sequence[Design], scale: Scale) -> list[Moments]:
    """For each design, moments of shape `(slots, columns * k)`."""
    copies = max(len(design.corners) for design in designs)
    held = max(copies, *(design.n_columns for design in designs))
    size = min(
        context.engine.block_rows(max(copies, _COPIES_PER_BLOCK), held),
        max(1, 2 * BLOCK_CELLS // (copies * len(context.schema.columns))),
    )
    return context.sum(partial(_block_moments, designs, scale), size, "ale")


def _block_moments(
    designs: Sequence[Design], scale: Scale, engine: Engine, block: Block
) -> list[Moments]:
    unchanged = cache(lambda: engine.predict(block.rows, scale))
    found = {}
    for batch in _batches(designs):
        slots = [[axis.locate(block.rows[:, axis.feature]) for axis in d.axes] for d in batch]
        corners = _changed_corners(batch[0])
        donors = [_moved_rows(block.rows, batch, slots, corner) for corner in corners]
        swapped = engine.swapped(block.rows, donors, [each.features for each in batch], scale)
        for design, own_slots, changed in zip(batch, slots, swapped, strict=True):
            predictions = dict(zip(corners, changed, strict=True))
            if len(corners) < len(design.corners):
                predictions[(Place.OWN,) * len(design.axes)] = unchanged()
            found[design] = _slot_moments(design, predictions, own_slots, block.weights)
    return [found[design] for design in designs]


def _batches(designs: Sequence[Design]) -> Iterator[list[Design]]:
    """Designs that can share donors: the same corners, and no feature in common."""
    batches: list[tuple[list[Design], set[int]]] = []
    for design in designs:
        corners = _changed_corners(design)
        for batch, taken in batches:
            if taken.isdisjoint(design.features) and _changed_corners(batch[0]) == corners:
                batch.append(design)
                taken.update(design.features)
                break
        else:
            batches.append(([design], set(design.features)))
    return (batch for batch, _ in batches)


def _changed_corners(design: Design) -> list[Corner]:
    return [corner for corner in design.corners if set(corner) != {Place.OWN}]


def _moved_rows(
    rows: Floats, batch: Sequence[Design], slots: Sequence[Sequence[Ints]], corner: Corner
) -> Floats:
    moved = rows.copy(order="F")
    for design, own_slots in zip(batch, slots, strict=True):
        for axis, slot, place in zip(design.axes, own_slots, corner, strict=True):
            if place is not Place.OWN:
                moved[:, axis.feature] = axis.moved(slot, place)
    return moved


def _slot_moments(
    design: Design, predictions: dict[Corner, Floats], slots: Sequence[Ints], weights: Floats
) -> Moments:
    columns = [difference.of(predictions) for difference in design.differences]
    columns += [columns[a] + columns[b] for a, b in design.couples.T]
    flat = np.asarray(np.ravel_multi_index(tuple(slots), design.slot_shape))
    return Moments.by_bin(np.hstack(columns), weights, flat, prod(design.slot_shape))
