"""Scores of rows in which a few columns have changed, for large trees, on which `swaps` is slower.

A tree's answer changes only if a split on the row's own path now sends it the other way. From
the first such split the row descends anew:

    new score = own score + sum over those trees of (new leaf - own leaf)
"""

from collections.abc import Sequence

import numpy as np

from paribus.data.types import Floats, Ints
from paribus.engines.threads import parallel_map
from paribus.engines.tree.compiling import kernel, step
from paribus.engines.tree.index import GroupSplits
from paribus.engines.tree.pieces import slices
from paribus.engines.tree.points import copy
from paribus.engines.tree.row_lists.routing import Routes, add_subtree, new_stack, route
from paribus.engines.tree.splits import partition
from paribus.models.trees.forest import Forest

_PIECES = 32
"""The most pieces, since each copies all columns."""


def deep_swapped_scores(
    forest: Forest, columns: Floats, n_rows: int, donors: Floats, groups: Sequence[GroupSplits]
) -> Floats:
    """`(groups, donors, k, n)` scores, from `donors` of shape `(q, donors, rows)`."""
    routes = route(forest, columns, n_rows)

    def scores_of(some: slice) -> Floats:
        changes = np.zeros((len(groups[some]), donors.shape[1], *routes.scores.shape))
        changed, scratch, stack = columns.copy(), np.empty(n_rows, np.uint32), new_stack(forest)
        for splits, by_donor in zip(groups[some], changes, strict=True):
            for donor, out in enumerate(by_donor):
                changed[splits.columns] = donors[splits.columns, donor]
                left_tree = np.full(n_rows, -1, np.int32)
                _add_changes(forest, routes, splits, changed, left_tree, scratch, stack, out)
            changed[splits.columns] = columns[splits.columns]
        return np.add(changes, routes.scores, out=changes)

    return np.concatenate(
        list(parallel_map(scores_of, slices(len(groups), 1 + len(groups) // _PIECES)))
    )


@kernel
def _add_changes(
    forest: Forest,
    routes: Routes,
    splits: GroupSplits,
    changed: Floats,
    left_tree: Ints,
    scratch: Ints,
    stack: Ints,
    changes: Floats,
) -> None:
    for i in range(len(splits.nodes)):
        node, tree = splits.nodes[i], splits.trees[i]
        if routes.start[node] == routes.stop[node]:
            continue
        values = changed[forest.column[node]]
        for side in range(2):
            to_left = side == 0
            old, new = (forest.right[node], node + 1) if to_left else (node + 1, forest.right[node])
            rows = routes.order[tree, routes.start[old] : routes.stop[old]]
            copy(rows, scratch)
            n_left = partition(forest, node, values, scratch[: len(rows)])
            moved = scratch[:n_left] if to_left else scratch[n_left : len(rows)]
            moved = moved[: _keep_first_departures(tree, moved, left_tree)]
            _remove_own_leaves(forest, routes, tree, moved, changes)
            add_subtree(forest, changed, tree, new, moved, stack, changes)


@step
def _keep_first_departures(tree: int, rows: Ints, left_tree: Ints) -> int:
    """Drop the rows that already left their path higher up in this tree, and mark the rest."""
    count = np.uint64(0)
    for i in range(len(rows)):
        rows[count] = row = rows[i]
        count += np.uint64(left_tree[row] != tree)
        left_tree[row] = tree
    return int(np.int64(count))


@step
def _remove_own_leaves(
    forest: Forest, routes: Routes, tree: int, rows: Ints, changes: Floats
) -> None:
    leaf = routes.leaf[tree]
    for w in range(forest.value.shape[1]):
        out = changes[forest.output[tree] + w]
        for i in range(len(rows)):
            out[rows[i]] -= forest.value[leaf[rows[i]], w]
