"""The pass over the data: every row's local effects, summed by slot."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import islice

import numpy as np

from paribus.context.context import Context
from paribus.data.dataset import BLOCK_CELLS, Block
from paribus.data.moments import Moments
from paribus.data.types import Floats, Scale
from paribus.engines.contract import Engine
from paribus.methods.effects.ale.design import Corner, Design
from paribus.methods.effects.ale.stacks import DesignBatch, make_batches
from paribus.methods.effects.clusters import block_size, bucket_count, in_buckets

_COPIES_PER_BLOCK = 4
"""Blocks are sized for this many predictions per row; smaller ones cost more than they save."""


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
    k = context.engine.n_outputs
    buckets = bucket_count(context, k * sum(each.n_slots * each.n_columns for each in designs))
    size = block_size(context, size, buckets)
    batches = make_batches(designs, size * k)
    sums, magnitudes = context.sum(partial(_block_moments, batches, scale, buckets), size, "ale")

    found: dict[Design, Moments] = {}
    for stack, moments in zip((s for batch in batches for s in batch.stacks), sums, strict=True):
        found.update(stack.by_design(moments))
    return [found[design] for design in designs], magnitudes / context.data.n_rows


def _block_moments(
    batches: Sequence[DesignBatch], scale: Scale, buckets: int, engine: Engine, block: Block
) -> tuple[list[Moments], Floats]:
    block = in_buckets(block, buckets)
    unchanged = cache(partial(engine.predict, block.rows, scale))
    sums = []
    for corners, stacks in batches:
        slots = [stack.locate(block.rows) for stack in stacks]
        donors = [block.rows.copy(order="K") for _ in corners]
        for stack, own_slots in zip(stacks, slots, strict=True):
            for donor, corner in zip(donors, corners, strict=True):
                stack.move(donor, own_slots, corner)
        groups = [design.features for stack in stacks for design in stack.designs]
        swapped = engine.swapped(block.rows, donors, groups, scale)
        for stack, own_slots in zip(stacks, slots, strict=True):
            moved = np.array(list(islice(swapped, len(stack.designs))))
            predictions = partial(_at_corner, corners, moved, unchanged)
            sums.append(stack.moments(predictions, own_slots, block))
    return sums, np.abs(moved[0, 0]).sum(axis=0)  # any of the predictions shows their size


def _at_corner(
    corners: list[Corner], moved: Floats, unchanged: Callable[[], Floats], corner: Corner
) -> Floats:
    """From `moved`, `(designs, corners, n, k)`; the one corner that it lacks is the row itself."""
    return moved[:, corners.index(corner)] if corner in corners else unchanged()
