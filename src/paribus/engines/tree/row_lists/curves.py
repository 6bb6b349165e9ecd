"""Every row's score at every point of a sweep: the kernel of ICE.

A point leaves a row's own path at one free split. So for each such split, its rows cross to the
other side together with the points that go there, and descend to the leaves:

    score(row, point) = own score + sum over those trees of (leaf reached - own leaf)
"""

from typing import NamedTuple

import numpy as np

from paribus.data.types import Floats, Ints, Words
from paribus.engines.tree.compiling import kernel, step
from paribus.engines.tree.index import GroupSplits
from paribus.engines.tree.points import (
    Points,
    copy,
    first_edge,
    is_free,
    keep_side,
    points_reaching,
    run_edges,
)
from paribus.engines.tree.row_lists.routing import Routes, new_stack, push
from paribus.engines.tree.splits import partition
from paribus.models.trees.forest import Forest


class _Walk(NamedTuple):
    stack: Ints
    point_sets: Words
    """The points that go with each entry of the stack."""
    rows: Ints
    changes: Floats


def curve_scores(
    forest: Forest, columns: Floats, routes: Routes, splits: GroupSplits, points: Points
) -> Floats:
    """`(k, G, n)` raw scores."""
    n_outputs, n_rows = routes.scores.shape
    stack = new_stack(forest)
    point_sets = np.empty((len(stack), len(points.everything)), np.uint64)
    walk = _Walk(stack, point_sets, np.empty(n_rows, np.uint32), np.empty(n_rows))
    steps = np.zeros((n_outputs, points.size + 1, n_rows))
    _add_crossings(forest, columns, routes, splits, points, walk, steps)
    _accumulate(steps, routes.scores)
    return steps[:, :-1]


@kernel
def _accumulate(steps: Floats, own: Floats) -> None:
    """Turn steps into scores, in place."""
    for output in range(len(steps)):
        before = own[output]
        for point in range(steps.shape[1] - 1):
            scores = steps[output, point]
            for row in range(len(scores)):
                scores[row] += before[row]
            before = scores


@kernel
def _add_crossings(
    forest: Forest,
    columns: Floats,
    routes: Routes,
    splits: GroupSplits,
    points: Points,
    walk: _Walk,
    steps: Floats,
) -> None:
    for i in range(len(splits.nodes)):
        node, tree = splits.nodes[i], splits.trees[i]
        if routes.start[node] == routes.stop[node]:
            continue
        for side in range(2):
            old, new = (forest.right[node], node + 1) if side else (node + 1, forest.right[node])
            rows = routes.order[tree, routes.start[old] : routes.stop[old]]
            if len(rows) and points_reaching(forest, points, new, walk.point_sets[0]):
                copy(rows, walk.rows)
                push(walk.stack, 0, new, 0, len(rows))
                _descend(forest, columns, routes.leaf[tree], tree, points, walk, steps)


@step
def _descend(
    forest: Forest,
    columns: Floats,
    own_leaf: Ints,
    tree: int,
    points: Points,
    walk: _Walk,
    steps: Floats,
) -> None:
    """Work off a stack of one entry: free splits divide the points, others divide the rows."""
    stack, sets, size = walk.stack, walk.point_sets, 1
    while size:
        size -= 1
        node, start, stop = stack[size, 0], stack[size, 1], stack[size, 2]
        rows = walk.rows[start:stop]
        if forest.right[node] < 0:
            _add_leaf(forest, tree, node, own_leaf, rows, sets[size], walk.changes, steps)
            continue
        copy(sets[size], sets[size + 1])
        if is_free(forest, points, node):
            any_left = keep_side(forest, points, node, True, sets[size])
            any_right = keep_side(forest, points, node, False, sets[size + 1])
            if not any_left:
                copy(sets[size + 1], sets[size])
            left_stop, right_start = stop if any_left else start, start if any_right else stop
        else:
            left_stop = start + partition(forest, node, columns[forest.column[node]], rows)
            right_start = left_stop
        size = push(stack, size, node + 1, start, left_stop)
        size = push(stack, size, forest.right[node], right_start, stop)


@step
def _add_leaf(
    forest: Forest,
    tree: int,
    leaf: int,
    own_leaf: Ints,
    rows: Ints,
    members: Words,
    changes: Floats,
    steps: Floats,
) -> None:
    for w in range(forest.value.shape[1]):
        value = forest.value[leaf, w]
        for i in range(len(rows)):
            changes[i] = value - forest.value[own_leaf[rows[i]], w]
        for word in range(len(members)):
            edges = run_edges(members, word)
            while edges:
                point, sign, edges = first_edge(members, word, edges)
                out = steps[forest.output[tree] + w, point]
                for i in range(len(rows)):
                    out[rows[i]] += sign * changes[i]
