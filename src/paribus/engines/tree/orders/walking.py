"""Round trips between two rows x and z. After s steps of the way there, the trees are at

    leaves(s) = (allowed by x's first s players) & (allowed by z's other players)

Both factors are running products, so a step costs two ANDs and one look-up per tree.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from paribus.data.schema import Schema
from paribus.data.types import Floats, Groups, Ints, Words
from paribus.engines.contract import group_of_feature
from paribus.engines.threads import parallel_map
from paribus.engines.tree.compiling import kernel, step
from paribus.engines.tree.orders.leaves import LeafSets, bins_of
from paribus.engines.tree.simd.bits import aligned
from paribus.engines.tree.simd.lanes import LANES
from paribus.models.tree_model import TreeModel

_WORD_SECONDS = 1e-9
_ALL = ~np.uint64(0)


class _Trips(NamedTuple):
    rows: Ints
    """The bin of each row and column."""
    pairs: Ints
    orders: Ints
    columns: Ints
    """The columns, sorted by player."""
    start: Ints
    """By player: its first entry in `columns`."""


class _TripScratch(NamedTuple):
    changing: Ints
    """The columns whose bins differ between the two rows, in their order of changing."""
    changed: Ints
    """By step: how many of those have changed after it."""
    rest: Words
    """Line i: the leaves allowed by the unchanged columns, while i changes are to come."""
    so_far: Words
    """The leaves allowed by the changed columns."""
    reached: Words


@dataclass(frozen=True)
class TreeWalker:
    """Implements `Walker`."""

    sets: list[LeafSets]
    trees: TreeModel
    schema: Schema
    groups: Groups

    @property
    def seconds(self) -> float:
        return _WORD_SECONDS * sum(each.allowed.shape[1] for each in self.sets)

    def __call__(self, rows: Floats, donors: Floats, pairs: Ints, orders: Ints) -> Floats:
        base, encoding, g = self.trees.forest.base, self.trees.encoding, len(self.groups)
        encoded = encoding(self.schema, np.concatenate([rows, donors]))
        player = group_of_feature(self.groups, len(self.schema.columns))[encoding.owner]
        pairs, orders = pairs + np.array([0, len(rows)]), np.ascontiguousarray(orders, np.int64)

        def walk(sets: LeafSets) -> Floats:
            players, words = player[sets.bins.columns], sets.allowed.shape[1]
            columns = np.argsort(players)
            start = np.searchsorted(players[columns], np.arange(g + 1))
            trips = _Trips(bins_of(sets.bins, encoded), pairs, orders, columns, start)
            so_far, reached = aligned(2, words, dtype=np.uint64)
            rest = aligned(len(columns) + 1, words, dtype=np.uint64)
            scratch = _TripScratch(columns.copy(), np.zeros_like(start), rest, so_far, reached)
            sums = np.empty((len(pairs), 2 * g + 1))
            _walk(sets.allowed, sets.values, trips, scratch, sums)
            return sums

        scores = np.full((len(pairs), 2 * g + 1, len(base)), base)
        walked = parallel_map(walk, self.sets, scores[..., 0].size)
        for sets, sums in zip(self.sets, walked, strict=True):
            scores[..., sets.output] += sums
        return scores


@intrinsic  # type: ignore[untyped-decorator]
def _assign_both(typing: Any, target: Any, first: Any, second: Any) -> Any:
    """target = first & second, by eight words. A numba loop this short is slow to get started."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sets = [context.make_array(target)(context, builder, each) for each in arguments]
        size, lanes = sets[0].nitems, ir.VectorType(ir.IntType(64), LANES).as_pointer()
        with cgutils.for_range_slice(builder, size.type(0), size, size.type(LANES)) as (word, _):
            out, *given = (builder.bitcast(builder.gep(each.data, [word]), lanes) for each in sets)
            both = builder.and_(*(builder.load(each, align=8) for each in given))
            builder.store(both, out, align=8)

    return types.void(*[types.uint64[::1]] * 3), build


@step
def _value(values: Floats, leaves: Words, word: int) -> float:
    return float(values[np.uint64(word), trailing_zeros(leaves[np.uint64(word)])])


@step
def _total(values: Floats, leaves: Words) -> float:
    """In four sums, so that no addition waits for the one before."""
    a = b = c = d = 0.0
    for word in range(0, len(leaves), 4):
        a += _value(values, leaves, word)
        b += _value(values, leaves, word + 1)
        c += _value(values, leaves, word + 2)
        d += _value(values, leaves, word + 3)
    return (a + b) + (c + d)


@step
def _list_changes(allowed: Words, trips: _Trips, trip: int, scratch: _TripScratch) -> int:
    """Count the changing columns, and put the leaves that the others allow in `rest[0]`."""
    own, other = trips.rows[trips.pairs[trip, 0]], trips.rows[trips.pairs[trip, 1]]
    scratch.rest[0, :], count = _ALL, 0
    for turn in range(trips.orders.shape[1]):
        player = trips.orders[trip, turn]
        for column in trips.columns[trips.start[player] : trips.start[player + 1]]:
            if own[column] == other[column]:
                _assign_both(scratch.rest[0], scratch.rest[0], allowed[own[column]])
            else:
                scratch.changing[count] = column
                count += 1
        scratch.changed[turn + 1] = count
    return count


@step
def _leg(allowed: Words, values: Floats, new: Ints, scratch: _TripScratch, sums: Floats) -> None:
    """The steps to the bins `new`, once `sums[0]` and `scratch.rest` are known."""
    changing, changed, rest, so_far, reached = scratch
    count = changed[-1]
    so_far[:] = _ALL
    for turn in range(len(sums) - 1):
        if changed[turn + 1] == changed[turn]:
            sums[turn + 1] = sums[turn]
            continue
        for i in range(changed[turn], changed[turn + 1]):
            _assign_both(so_far, so_far, allowed[new[changing[i]]])
        _assign_both(reached, so_far, rest[count - changed[turn + 1]])
        sums[turn + 1] = _total(values, reached)


@kernel
def _walk(
    allowed: Words, values: Floats, trips: _Trips, scratch: _TripScratch, sums: Floats
) -> None:
    g, rest = trips.orders.shape[1], scratch.rest
    for trip in range(len(sums)):
        count = _list_changes(allowed, trips, trip, scratch)
        for leg in range(2):
            old, new = trips.rows[trips.pairs[trip, 1 - leg]], trips.rows[trips.pairs[trip, leg]]
            for i in range(count):
                _assign_both(rest[i + 1], rest[i], allowed[old[scratch.changing[count - 1 - i]]])
            if leg == 0:
                sums[trip, 0] = _total(values, rest[count])
            _leg(allowed, values, new, scratch, sums[trip, leg * g : (leg + 1) * g + 1])
