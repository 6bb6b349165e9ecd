"""Sending rows down the trees.

Rows travel together, as a list that each split partitions. One node then meets many rows in a
tight loop with no branch to mispredict, at any depth.
"""

from typing import NamedTuple

import numpy as np

from paribus.data.types import Floats, Ints
from paribus.engines.tree.compiling import kernel, step
from paribus.engines.tree.rowsets import SET_ROWS
from paribus.engines.tree.splits import by_column, partition
from paribus.models.forest import Forest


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
    parts = [np.empty((len(forest.base), 0))]
    for start in range(0, len(encoded), SET_ROWS):
        block = encoded[start : start + SET_ROWS]
        parts.append(_base_scores(forest, len(block)))
        rows = np.arange(len(block), dtype=np.uint32)
        _add_trees(forest, by_column(block), rows, new_stack(forest), parts[-1])
    return np.ascontiguousarray(np.concatenate(parts, axis=1).T)


def route(forest: Forest, columns: Floats, n_rows: int) -> Routes:
    n_trees, n_nodes = len(forest.output), len(forest.right)
    routes = Routes(
        order=np.tile(np.arange(n_rows, dtype=np.uint32), (n_trees, 1)),
        start=np.zeros(n_nodes, np.int32),
        stop=np.zeros(n_nodes, np.int32),
        leaf=np.empty((n_trees, n_rows), np.uint32),
        scores=_base_scores(forest, n_rows),
    )
    _route(forest, columns, new_stack(forest), routes)
    return routes


def new_stack(forest: Forest) -> Ints:
    """Room for the pending (node, start, stop) entries of a depth-first walk."""
    return np.empty((int(forest.depth.max()) + 2, 3), np.int64)


def _base_scores(forest: Forest, n_rows: int) -> Floats:
    return np.repeat(forest.base[:, None], n_rows, axis=1)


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
def _add_trees(forest: Forest, columns: Floats, rows: Ints, stack: Ints, scores: Floats) -> None:
    for tree in range(len(forest.output)):
        add_subtree(forest, columns, tree, forest.roots[tree], rows, stack, scores)


@kernel
def _route(forest: Forest, columns: Floats, stack: Ints, routes: Routes) -> None:
    for tree in range(len(forest.output)):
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
