"""Sending rows down the trees.

Rows travel together, as a list that each split partitions. One node then meets many rows in a
tight loop with no branch to mispredict, at any depth.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from paribus.data.types import Floats, Ints
from paribus.engines.threads import parallel_map
from paribus.engines.tree.bitsets.rowsets import SET_ROWS
from paribus.engines.tree.compiling import kernel, step
from paribus.engines.tree.index import GroupSplits
from paribus.engines.tree.pieces import slices, tree_runs
from paribus.engines.tree.splits import by_column, partition
from paribus.models.trees.forest import Forest


class Routes(NamedTuple):
    """Where a block's rows go when nothing is changed."""

    order: Ints
    """`(trees, n)`: the rows, arranged so that those reaching a node are `start:stop`."""
    start: Ints
    stop: Ints
    leaf: Ints
    """`(trees, n)`: the leaf of each row."""
    scores: Floats
    """`(k, n)`: the raw scores."""


def raw_scores(forest: Forest, encoded: Floats) -> Floats:
    """`(n, k)` sums of the forest for `(n, q)` encoded rows."""

    def scores_of(block: Floats) -> Floats:
        return _summed(forest, partial(_scores, forest, by_column(block), len(block))).T

    parts = parallel_map(scores_of, [encoded[part] for part in slices(len(encoded), SET_ROWS)])
    return np.ascontiguousarray(np.concatenate([np.empty((0, len(forest.base))), *parts]))


def plain_swapped_scores(
    forest: Forest, columns: Floats, n_rows: int, donors: Floats, groups: Sequence[GroupSplits]
) -> Floats:
    """`(groups, donors, k, n)` scores, by predicting every changed row."""
    changed = np.empty((len(columns), len(groups), donors.shape[1], n_rows))
    changed[:] = columns[:, None, None, :n_rows]
    for place, splits in enumerate(groups):
        changed[splits.columns, place] = donors[splits.columns, :, :n_rows]
    scores = raw_scores(forest, changed.reshape(len(columns), -1).T)
    return scores.reshape(*changed.shape[1:], -1).swapaxes(2, 3)


def _scores(forest: Forest, columns: Floats, n_rows: int, trees: slice) -> Floats:
    rows, scores = np.arange(n_rows, dtype=np.uint32), np.zeros((len(forest.base), n_rows))
    _add_trees(forest, trees.start, trees.stop, columns, rows, new_stack(forest), scores)
    return scores


def route(forest: Forest, columns: Floats, n_rows: int) -> Routes:
    n_trees, n_nodes = len(forest.output), len(forest.right)
    order, leaf = np.empty((2, n_trees, n_rows), np.uint32)
    start, stop = np.zeros((2, n_nodes), np.int32)

    def fill(trees: slice) -> Floats:
        order[trees] = np.arange(n_rows, dtype=np.uint32)
        routes = Routes(order, start, stop, leaf, np.zeros((len(forest.base), n_rows)))
        _route(forest, trees.start, trees.stop, columns, new_stack(forest), routes)
        return routes.scores

    return Routes(order, start, stop, leaf, _summed(forest, fill))


def _summed(forest: Forest, scores_of: Callable[[slice], Floats]) -> Floats:
    """`(k, n)`: the base, plus the scores of each run of trees."""
    return sum(parallel_map(scores_of, tree_runs(forest)), forest.base[:, None])


def new_stack(forest: Forest) -> Ints:
    """Room for the pending (node, start, stop) entries of a depth-first walk."""
    return np.empty((int(forest.depth.max()) + 2, 3), np.int64)


@step
def push(stack: Ints, size: int, node: int, start: int, stop: int) -> int:
    """Add an entry unless it has no rows, and return the stack's new size."""
    stack[size, 0], stack[size, 1], stack[size, 2] = node, start, stop
    return size + (stop > start)


@step
def _add_leaf(forest: Forest, tree: int, leaf: int, rows: Ints, scores: Floats) -> None:
    for w in range(forest.value.shape[1]):
        value, out = forest.value[leaf, w], scores[forest.output[tree] + w]
        for i in range(len(rows)):
            out[rows[i]] += value


@step
def add_subtree(
    forest: Forest, columns: Floats, tree: int, top: int, rows: Ints, stack: Ints, scores: Floats
) -> None:
    """Send `rows` down from node `top`, and add the leaves that they reach to their scores."""
    size = push(stack, 0, top, 0, len(rows))
    while size:
        size -= 1
        node, start, stop = stack[size, 0], stack[size, 1], stack[size, 2]
        if forest.right[node] < 0:
            _add_leaf(forest, tree, node, rows[start:stop], scores)
        else:
            middle = start + partition(forest, node, columns[forest.column[node]], rows[start:stop])
            size = push(stack, size, forest.right[node], middle, stop)
            size = push(stack, size, node + 1, start, middle)


@kernel
def _add_trees(
    forest: Forest, first: int, end: int, columns: Floats, rows: Ints, stack: Ints, scores: Floats
) -> None:
    for tree in range(first, end):
        add_subtree(forest, columns, tree, forest.roots[tree], rows, stack, scores)


@kernel
def _route(
    forest: Forest, first: int, end: int, columns: Floats, stack: Ints, routes: Routes
) -> None:
    for tree in range(first, end):
        order, leaf = routes.order[tree], routes.leaf[tree]
        size = push(stack, 0, forest.roots[tree], 0, len(order))
        while size:
            size -= 1
            node, start, stop = stack[size, 0], stack[size, 1], stack[size, 2]
            routes.start[node], routes.stop[node] = start, stop
            rows = order[start:stop]
            if forest.right[node] < 0:
                _add_leaf(forest, tree, node, rows, routes.scores)
                for i in range(len(rows)):
                    leaf[rows[i]] = node
            else:
                middle = start + partition(forest, node, columns[forest.column[node]], rows)
                size = push(stack, size, forest.right[node], middle, stop)
                size = push(stack, size, node + 1, start, middle)
