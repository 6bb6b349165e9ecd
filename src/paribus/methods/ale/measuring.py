"""The pass over the data: every row's local effects, summed by slot."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import groupby, islice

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
_STACK_CELLS = 2**15


@dataclass(frozen=True)
class _Batch:
    """Designs with the same corners and no feature in common, which can share donors."""

    corners: list[Corner]
    stacks: list[list[Design]]
    """The designs of a stack have equally many columns, and are summed in one go."""

    @property
    def designs(self) -> list[Design]:
        return [design for stack in self.stacks for design in stack]


def measure(
    context: Context, designs: Sequence[Design], scale: Scale
) -> tuple[list[Moments], Floats]:
    """For each design, moments `(slots, columns * k)`; and a prediction's usual size, `(k,)`."""
    copies = max(len(design.corners) for design in designs)
    held = max(copies, *(design.n_columns for design in designs))
    size = min(
        context.engine.block_rows(max(copies, _COPIES_PER_BLOCK), held),
        max(1, 2 * BLOCK_CELLS // (copies * len(context.schema.columns))),
    )
    batches = _batches(designs, size * context.engine.n_outputs)
    sums, magnitudes = context.sum(partial(_block_moments, batches, scale), size, "ale")

    found = {}
    for stack, moments in zip((s for batch in batches for s in batch.stacks), sums, strict=True):
        starts = _starts(stack)
        for design, start, stop in zip(stack, starts, starts[1:], strict=False):
            found[design] = Moments(**{name: a[start:stop] for name, a in vars(moments).items()})
    return [found[design] for design in designs], magnitudes / context.data.n_rows


def _batches(designs: Sequence[Design], cells_per_column: int) -> list[_Batch]:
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
    return [_Batch(corners, list(_stacks(each, cells_per_column))) for corners, _, each in groups]


def _stacks(designs: list[Design], cells_per_column: int) -> Iterator[list[Design]]:
    by_width = sorted(designs, key=lambda design: design.n_columns)
    for width, group in groupby(by_width, lambda design: design.n_columns):
        alike, size = list(group), max(1, _STACK_CELLS // (width * cells_per_column))
        yield from (alike[start : start + size] for start in range(0, len(alike), size))


def _starts(stack: Sequence[Design]) -> Ints:
    """Where each design's slots start in its stack; last, their total."""
    return np.cumsum([0, *(design.n_slots for design in stack)])


def _block_moments(
    batches: Sequence[_Batch], scale: Scale, engine: Engine, block: Block
) -> tuple[list[Moments], Floats]:
    unchanged = cache(partial(engine.predict, block.rows, scale))
    sums = []
    for batch in batches:
        designs = batch.designs
        slots = {d: [axis.locate(block.rows[:, axis.feature]) for axis in d.axes] for d in designs}
        donors = [_moved_rows(block.rows, slots, corner) for corner in batch.corners]
        swapped = engine.swapped(block.rows, donors, [d.features for d in designs], scale)
        predictions = (dict(zip(batch.corners, each, strict=True)) for each in swapped)
        for stack in batch.stacks:
            found = list(islice(predictions, len(stack)))
            effects = [_local_effects(*each, unchanged) for each in zip(stack, found, strict=True)]
            starts = _starts(stack)
            bins = [at + d.flat_slots(slots[d]) for d, at in zip(stack, starts, strict=False)]
            weights = np.tile(block.weights, len(stack))
            sums.append(Moments.by_bin(np.vstack(effects), weights, np.hstack(bins), starts[-1]))
    return sums, np.abs(found[0][batch.corners[0]]).sum(axis=0)


def _moved_rows(rows: Floats, slots: dict[Design, list[Ints]], corner: Corner) -> Floats:
    moved = rows.copy(order="K")
    for design, own_slots in slots.items():
        for axis, slot, place in zip(design.axes, own_slots, corner, strict=True):
            if place is not Place.OWN:
                moved[:, axis.feature] = axis.moved(slot, place)
    return moved


def _local_effects(
    design: Design, predictions: dict[Corner, Floats], unchanged: Callable[[], Floats]
) -> Floats:
    """`(n, columns * k)`."""
    if len(predictions) < len(design.corners):
        predictions[(Place.OWN,) * len(design.axes)] = unchanged()
    columns = [difference.of(predictions) for difference in design.differences]
    return np.hstack(columns + [columns[a] + columns[b] for a, b in design.couples.T])
