"""Round walks between two rows x and z. After s steps of the way there, the trees are at

    leaves(s) = (allowed by x's first s players) & (allowed by z's other players)

Both factors are running products, so a step costs two ANDs and one look-up per tree.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from paribus.data.table.schema import Schema
from paribus.data.types import Floats, Groups, Ints, Words
from paribus.engines.contract import group_of_feature
from paribus.engines.threads import parallel_map
from paribus.engines.tree.compiling import kernel, step
from paribus.engines.tree.orders.leaves import LINE_BYTES, LeafSets, bins_of
from paribus.engines.tree.pieces import slices
from paribus.engines.tree.shapley.game import signed, unsigned
from paribus.engines.tree.simd.bits import WORD, aligned
from paribus.engines.tree.simd.lanes import LANES, load, store
from paribus.models.tree_model import TreeModel

_WORD_SECONDS = 1e-9
_PIECE = 4096
"""Walks in one thread's piece."""


class _Walks(NamedTuple):
    rows: Ints
    """The bin of each row and column."""
    pairs: Ints
    orders: Ints
    columns: Ints
    """The columns, sorted by player."""
    start: Ints
    """By player: its first entry in `columns`."""


class _WalkScratch(NamedTuple):
    bins: Ints
    """Of the donor and of the row: those that differ, in the order of changing, then the rest."""
    changed: Ints
    """By step: how many bins have changed after it."""
    reached: Words
    """Line i: the leaves after i changes."""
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
            walks = _Walks(bins_of(sets.bins, encoded), pairs, orders, columns, start)
            list(parallel_map(partial(_walk_some, sets, walks, scores), slices(len(pairs), _PIECE)))
        return scores


def _walk_some(sets: LeafSets, walks: _Walks, scores: Floats, some: slice) -> None:
    count, words = len(walks.columns), sets.allowed.shape[1]
    scratch = _WalkScratch(
        bins=np.zeros((2, count), np.uint32),
        changed=np.zeros(len(walks.start), np.uint32),
        reached=aligned(count + 1, words, dtype=sets.allowed.dtype.type),
        totals=np.zeros(len(sets.start) - 1),
    )
    walks = walks._replace(pairs=walks.pairs[some], orders=walks.orders[some])
    _walk(sets, walks, scratch, scores[some])


@intrinsic  # type: ignore[untyped-decorator]
def _both(typing: Any, first: Any, second: Any) -> Any:
    """The bits that two cache lines have in common."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        words = ir.VectorType(ir.IntType(WORD), LANES)
        both = builder.and_(*(builder.bitcast(each, words) for each in arguments))
        return builder.bitcast(both, arguments[0].type)

    return first(first, second), build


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
    if sets.has_word_each:  # as before a median of small trees; a loop for each would be slow
        for i in range(len(totals)):
            totals[i] = _value(sets.values, leaves, i)
    else:
        for i in range(len(totals)):
            totals[i] = _total(sets.values, leaves, sets.start[i], sets.start[i + 1])


@step
def _list_changes(walks: _Walks, walk: int, scratch: _WalkScratch) -> None:
    own, other = walks.rows[walks.pairs[walk, 0]], walks.rows[walks.pairs[walk, 1]]
    count, last = 0, len(own) - 1
    for turn in range(walks.orders.shape[1]):
        player = unsigned(walks.orders[walk, turn])
        for i in range(walks.start[player], walks.start[player + 1]):
            column = unsigned(walks.columns[unsigned(i)])
            differs = own[column] != other[column]
            place = unsigned(count if differs else last)
            scratch.bins[0, place], scratch.bins[1, place] = other[column], own[column]
            count, last = count + differs, last - (not differs)
        scratch.changed[turn + 1] = count


@step
def _reach(allowed: Words, old: Ints, new: Ints, count: int, reached: Words) -> None:
    """Fill `reached` for the `count` changes from the bins `old` to the bins `new`."""
    for word in range(0, allowed.shape[1], LINE_BYTES // allowed.itemsize):
        everything = leaves = load(allowed, len(allowed) - 1, word)
        for i in range(len(old) - 1, -1, -1):
            store(reached, i + 1, word, leaves)
            leaves = _both(leaves, load(allowed, old[unsigned(i)], word))
        store(reached, 0, word, leaves)
        leaves = everything
        for i in range(count):
            leaves = _both(leaves, load(allowed, new[i], word))
            store(reached, i + 1, word, _both(leaves, load(reached, i + 1, word)))


@kernel
def _walk(sets: LeafSets, walks: _Walks, scratch: _WalkScratch, scores: Floats) -> None:
    g, (bins, changed, reached, totals) = walks.orders.shape[1], scratch
    for walk in range(len(scores)):
        _list_changes(walks, walk, scratch)
        for leg in range(2):
            _reach(sets.allowed, bins[leg], bins[1 - leg], signed(changed[g]), reached)
            for turn in range(leg, g + 1):  # the way back starts where the way there ends
                if turn == 0 or changed[turn] > changed[turn - 1]:
                    _look_up(sets, reached[changed[turn]], totals)
                out = scores[walk, unsigned(leg * g + turn), sets.first_output :]
                for i in range(len(totals)):
                    out[i] += totals[i]
