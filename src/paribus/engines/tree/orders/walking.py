"""Round trips between two rows x and z. After s steps of the way there, the trees are at

    leaves(s) = (allowed by x's first s players) & (allowed by z's other players)

Both factors are running products, so a step costs two ANDs and one look-up per tree.
"""

from dataclasses import dataclass
from functools import partial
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
from paribus.engines.tree.orders.leaves import LINE_BYTES, LeafSets, bins_of
from paribus.engines.tree.pieces import slices
from paribus.engines.tree.simd.bits import aligned
from paribus.models.tree_model import TreeModel

_WORD_SECONDS = 1e-9
_PIECE = 4096
"""Trips in one thread's piece."""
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
    totals: Floats
    """By output: the values of the leaves reached."""


@dataclass(frozen=True)
class TreeWalker:
    """Implements `Walker`."""

    sets: list[LeafSets]
    trees: TreeModel
    schema: Schema
    groups: Groups

    @property
    def seconds(self) -> float:
        return _WORD_SECONDS * sum(len(each.values) for each in self.sets)

    def __call__(self, rows: Floats, donors: Floats, pairs: Ints, orders: Ints) -> Floats:
        base, encoding, g = self.trees.forest.base, self.trees.encoding, len(self.groups)
        encoded = encoding(self.schema, np.concatenate([rows, donors]))
        player = group_of_feature(self.groups, len(self.schema.columns))[encoding.owner]
        pairs, orders = pairs + np.array([0, len(rows)]), np.ascontiguousarray(orders, np.int64)

        scores = np.full((len(pairs), 2 * g + 1, len(base)), base)
        for sets in self.sets:
            players = player[sets.bins.columns]
            columns = np.argsort(players)
            start = np.searchsorted(players[columns], np.arange(g + 1))
            trips = _Trips(bins_of(sets.bins, encoded), pairs, orders, columns, start)
            list(parallel_map(partial(_walk_some, sets, trips, scores), slices(len(pairs), _PIECE)))
        return scores


def _walk_some(sets: LeafSets, trips: _Trips, scores: Floats, some: slice) -> None:
    lines = aligned(len(trips.columns) + 3, sets.allowed.shape[1], dtype=sets.allowed.dtype.type)
    scratch = _TripScratch(
        changing=np.zeros_like(trips.columns),
        changed=np.zeros_like(trips.start),
        rest=lines[2:],
        so_far=lines[0],
        reached=lines[1],
        totals=np.zeros(len(sets.outputs)),
    )
    trips = trips._replace(pairs=trips.pairs[some], orders=trips.orders[some])
    _walk(sets, trips, scratch, scores[some])


@intrinsic  # type: ignore[untyped-decorator]
def _assign_both(typing: Any, target: Any, first: Any, second: Any) -> Any:
    """target = first & second, a cache line at a time. A numba loop is slow to get started."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sets = [context.make_array(target)(context, builder, each) for each in arguments]
        size, count = sets[0].nitems, 8 * LINE_BYTES // target.dtype.bitwidth
        lanes = ir.VectorType(ir.IntType(target.dtype.bitwidth), count).as_pointer()
        with cgutils.for_range_slice(builder, size.type(0), size, size.type(count)) as (word, _):
            out, *given = (builder.bitcast(builder.gep(each.data, [word]), lanes) for each in sets)
            both = builder.and_(*(builder.load(each, align=8) for each in given))
            builder.store(both, out, align=8)

    return types.void(target, target, target), build


@step
def _value(values: Floats, leaves: Words, word: int) -> float:
    return float(values[np.uint64(word), trailing_zeros(leaves[np.uint64(word)])])


@step
def _total(values: Floats, leaves: Words, start: int, stop: int) -> float:
    """In four sums, so that no addition waits for the one before."""
    a = b = c = d = 0.0
    while start + 4 <= stop:
        a += _value(values, leaves, start)
        b += _value(values, leaves, start + 1)
        c += _value(values, leaves, start + 2)
        d += _value(values, leaves, start + 3)
        start += 4
    for word in range(start, stop):
        a += _value(values, leaves, word)
    return (a + b) + (c + d)


@step
def _look_up(sets: LeafSets, leaves: Words, totals: Floats) -> None:
    for i in range(len(totals)):
        totals[i] = _total(sets.values, leaves, sets.start[i], sets.start[i + 1])


@step
def _record(sets: LeafSets, totals: Floats, scores: Floats) -> None:
    for i in range(len(totals)):
        scores[np.uint64(sets.outputs[i])] += totals[i]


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
def _leg(sets: LeafSets, new: Ints, scratch: _TripScratch, scores: Floats) -> None:
    """Add the scores after each step towards the bins `new`, once `scratch.rest` is known."""
    changing, changed, rest, so_far, reached, totals = scratch
    so_far[:] = _ALL
    for turn in range(len(scores)):
        for i in range(changed[turn], changed[turn + 1]):
            _assign_both(so_far, so_far, sets.allowed[new[changing[i]]])
        if changed[turn + 1] > changed[turn]:
            _assign_both(reached, so_far, rest[changed[-1] - changed[turn + 1]])
            _look_up(sets, reached, totals)
        _record(sets, totals, scores[turn])


@kernel
def _walk(sets: LeafSets, trips: _Trips, scratch: _TripScratch, scores: Floats) -> None:
    g, rest, allowed = trips.orders.shape[1], scratch.rest, sets.allowed
    for trip in range(len(scores)):
        count = _list_changes(allowed, trips, trip, scratch)
        for leg in range(2):
            old, new = trips.rows[trips.pairs[trip, 1 - leg]], trips.rows[trips.pairs[trip, leg]]
            for i in range(count):
                _assign_both(rest[i + 1], rest[i], allowed[old[scratch.changing[count - 1 - i]]])
            if leg == 0:
                _look_up(sets, rest[count], scratch.totals)
                _record(sets, scratch.totals, scores[trip, 0])
            _leg(sets, new, scratch, scores[trip, 1 + leg * g : 1 + (leg + 1) * g])
