"""Changed rows in the columns that a model's encoding gives, for engines that encode once."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from paribus.data.dataset import BLOCK_CELLS
from paribus.data.types import Bools, Floats, Groups, Ints
from paribus.engines.contract import Sweep, group_of_feature


def mixed_rows(
    own: Floats, others: Floats, pairs: Ints, present: Bools, groups: Groups, owner: Ints
) -> Callable[[slice], Floats]:
    """A builder of any part of the rows of `Engine.coalitions`, in encoded columns."""
    player = group_of_feature(groups, sum(map(len, groups)))[owner]
    is_one_each = np.array_equal(player, np.arange(len(groups)))
    own_bits, other_bits = (np.ascontiguousarray(each).view(np.uint64) for each in (own, others))

    def build(part: slice) -> Floats:
        # A choice by bits, since `np.where` would mispredict its branch for every other cell.
        mixed, changes = other_bits.take(pairs[part, 1], 0), own_bits.take(pairs[part, 0], 0)
        changes ^= mixed
        changes *= present[part] if is_one_each else present[part].take(player, axis=1)
        mixed ^= changes
        return mixed.view(np.float64)

    return build


def encoded_points(
    sweeps: Sequence[Sweep], row: Floats, encode: Callable[[Floats], Floats], owner: Ints
) -> list[Floats]:
    """Each sweep's points in the encoded columns that its features own, in ascending order.

    Sweeps of different features share their rows, and so one call of a pipeline.
    """
    found: dict[Sweep, Floats] = {}
    size = max(1, BLOCK_CELLS // max(len(row), len(owner)))
    for together in disjoint_runs(sweeps):
        parts: list[list[Floats]] = [[] for _ in together]
        owned = [np.isin(owner, sweep.features) for sweep in together]
        longest = max(1, *(len(sweep.points) for sweep in together))
        for start in range(0, longest, size):
            rows = np.tile(row, (min(size, longest - start), 1))
            pieces = [sweep.points[start : start + size] for sweep in together]
            for sweep, piece in zip(together, pieces, strict=True):
                rows[: len(piece), sweep.features] = piece
            encoded = encode(rows)
            for part, piece, columns in zip(parts, pieces, owned, strict=True):
                part.append(encoded[: len(piece), columns])
        found.update(zip(together, map(np.concatenate, parts), strict=True))
    return [found[sweep] for sweep in sweeps]


def disjoint_runs(sweeps: Sequence[Sweep]) -> Iterator[list[Sweep]]:
    """The sweeps in order, cut into runs within which no two share a feature."""
    run: list[Sweep] = []
    taken: set[int] = set()
    for sweep in sweeps:
        if taken.intersection(sweep.features):
            yield run
            run, taken = [], set()
        run.append(sweep)
        taken.update(sweep.features)
    if run:
        yield run
