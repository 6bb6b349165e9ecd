"""Round walks through CatBoost's trees where a statistic combines several columns.

No set of leaves then belongs to one player. So a walk keeps its row's columns, the answer to each
question and the leaf of each tree, and a step updates only what follows from its player.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from paribus.data.table.schema import Schema
from paribus.data.types import Bools, Floats, Groups, Ints, Words
from paribus.engines.contract import group_of_feature
from paribus.engines.tree.compiling import kernel, step
from paribus.engines.tree.shapley.game import signed, unsigned
from paribus.engines.tree.splits import goes_left
from paribus.engines.tree.statistics.columns import refresh
from paribus.engines.tree.statistics.oblivious import ObliviousTrees
from paribus.models.tree_model import TreeModel
from paribus.models.trees.forest import Forest, Statistics

_SPLIT_SECONDS = 12e-9
"""For each split of the forest, on one way of a walk."""


class _Lists(NamedTuple):
    """List i is `items[start[i] : start[i + 1]]`."""

    start: Ints
    items: Ints


class _Reach(NamedTuple):
    """What follows from each player; and, as one more, from all of them."""

    inputs: _Lists
    combinations: _Lists
    questions: _Lists
    splits: _Lists
    """By question: the trees that ask it."""
    bit: Ints
    """By such split: its bit in the number of the leaf."""


class _RowState(NamedTuple):
    columns: Floats
    """`(columns, 1)`: the inputs and their statistics."""
    key: Words
    goes_right: Bools
    flipped: Ints
    leaf: Ints
    """By tree."""


@dataclass(frozen=True)
class CombinationsWalker:
    """Implements `Walker`."""

    trees: TreeModel
    oblivious: ObliviousTrees
    schema: Schema
    groups: Groups

    @property
    def seconds(self) -> float:
        return _SPLIT_SECONDS * self.oblivious.question.size / len(self.groups)

    def __call__(self, rows: Floats, donors: Floats, pairs: Ints, orders: Ints) -> Floats:
        forest, statistics, oblivious = self.trees.forest, self.trees.statistics, self.oblivious
        assert statistics is not None
        encoded = np.ascontiguousarray(self.trees.encoding(self.schema, np.vstack([rows, donors])))
        state = _RowState(
            columns=np.zeros((statistics.first + len(statistics.value_starts), 1)),
            key=np.zeros(1, np.uint64),
            goes_right=np.zeros(len(oblivious.asker), np.bool_),
            flipped=np.zeros(len(oblivious.asker), np.uint32),
            leaf=np.zeros(len(forest.depth), np.uint32),
        )
        pairs, orders = pairs + np.array([0, len(rows)]), np.ascontiguousarray(orders, np.int64)
        scores = np.empty((len(pairs), 2 * len(self.groups) + 1, len(forest.base)))
        reach = self._reach(statistics)
        _walk(forest, statistics, oblivious, reach, encoded, pairs, orders, state, scores)
        return scores

    def _reach(self, statistics: Statistics) -> _Reach:
        player = group_of_feature(self.groups, len(self.schema.columns))[self.trees.encoding.owner]
        has_input = np.vstack([player == np.arange(len(self.groups))[:, None], player >= 0])
        parts = has_input[:, statistics.column]
        has_combination = np.logical_or.reduceat(parts, statistics.part_starts[:-1], axis=1)
        has_statistic = has_combination.repeat(np.diff(statistics.statistic_starts), axis=1)
        asker, question = self.oblivious.asker, self.oblivious.question
        has_question = np.hstack([has_input, has_statistic])[:, self.trees.forest.column[asker]]
        order = np.argsort(question.ravel())
        bit, tree = np.divmod(order.astype(np.uint32), np.uint32(question.shape[1]))
        start = question.ravel()[order].searchsorted(np.arange(len(asker) + 1)).astype(np.uint32)
        return _Reach(
            inputs=_marked(has_input),
            combinations=_marked(has_combination),
            questions=_marked(has_question),
            splits=_Lists(start, tree),
            bit=np.uint32(1) << bit,
        )


def _marked(marks: Any) -> _Lists:
    matrix = sparse.csr_array(marks)
    return _Lists(matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32))


@step
def _span(lists: _Lists, i: int) -> slice:
    return slice(lists.start[i], lists.start[i + 1])


@step
def _flips(
    forest: Forest,
    statistics: Statistics,
    asker: Ints,
    reach: _Reach,
    player: int,
    row: Floats,
    state: _RowState,
) -> int:
    """Give a player the values of `row`; list and count the questions whose answers change."""
    count, differs = 0, player == len(reach.inputs.start) - 2
    for column in reach.inputs.items[_span(reach.inputs, player)]:
        differs |= state.columns[column, 0] != row[column]
        state.columns[column, 0] = row[column]
    if not differs:
        return 0
    for combination in reach.combinations.items[_span(reach.combinations, player)]:
        refresh(statistics, signed(combination), state.columns, state.key)
    for question in reach.questions.items[_span(reach.questions, player)]:
        node = unsigned(asker[question])
        goes_right = not goes_left(forest, node, state.columns[unsigned(forest.column[node]), 0])
        state.flipped[count] = question
        count += goes_right != state.goes_right[question]
        state.goes_right[question] = goes_right
    return count


@step
def _move(trees: ObliviousTrees, reach: _Reach, count: int, state: _RowState, out: Floats) -> None:
    """Move the trees that ask the flipped questions to their new leaves, and add the change."""
    for question in state.flipped[:count]:
        for split in range(reach.splits.start[question], reach.splits.start[question + 1]):
            tree = reach.splits.items[split]
            first, before = np.uint64(trees.leaf_starts[tree]), state.leaf[tree]
            state.leaf[tree] = after = before ^ reach.bit[split]
            for output in range(len(out)):
                out[output] += (
                    trees.values[output, first + after] - trees.values[output, first + before]
                )


@kernel
def _walk(
    forest: Forest,
    statistics: Statistics,
    trees: ObliviousTrees,
    reach: _Reach,
    encoded: Floats,
    pairs: Ints,
    orders: Ints,
    state: _RowState,
    scores: Floats,
) -> None:
    g = orders.shape[1]
    for walk in range(len(scores)):
        for turn in range(2 * g + 1):
            player = orders[walk, (turn - 1) % g] if turn else g
            row, out = encoded[pairs[walk, 0 if 0 < turn <= g else 1]], scores[walk, turn]
            for output in range(len(out)):
                out[output] = scores[walk, turn - 1, output] if turn else 0.0
            count = _flips(forest, statistics, trees.asker, reach, player, row, state)
            _move(trees, reach, count, state, out)
            for output in range(0 if turn else len(out)):  # anew, so that no rounding builds up
                leaves, out[output] = trees.values[output], forest.base[output]
                for tree in range(len(state.leaf)):
                    out[output] += leaves[trees.leaf_starts[tree] + state.leaf[tree]]
