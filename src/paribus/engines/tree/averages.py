"""The sum of all rows' curves without the curves themselves: the kernel of the PDP.

    sum(point) = sum over leaves of value * [point passes the leaf's free splits]
                                          * weight of the rows that pass its other splits

Only the weight of a set of rows matters, so rows are bitsets too, and 64 take one instruction.
Each split's decisions are found once and serve all sweeps. A sweep changes nothing above its
topmost free splits, so only their subtrees are walked again.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from paribus.data.types import Floats, Ints, Words
from paribus.engines.tree.bits import WORD, count_ones, lowest_one
from paribus.engines.tree.compiling import kernel, step
from paribus.engines.tree.index import Splits
from paribus.engines.tree.points import (
    Points,
    add_steps,
    copy_set,
    full_set,
    is_free,
    keep_side,
    new_sets,
)
from paribus.engines.tree.splits import left_word
from paribus.models.forest import Forest

MAX_TREE_NODES = 100_000
"""Past this, most words of a node's bitset are empty, and lists of rows are quicker."""
_BATCH_NODES = 4096


class _Paths(NamedTuple):
    """Where the unchanged rows go in a batch of trees. Arrays count nodes from `first`."""

    first: int
    goes_left: Words
    reaches: Words
    total: Floats
    """`(nodes, width)`: the weighted sum of the leaf values of the rows that reach the node."""
    weights: Floats
    """Empty where every row has weight 1."""


class _Walk(NamedTuple):
    nodes: Ints
    row_sets: Words
    point_sets: Words


def score_sums(
    forest: Forest, columns: Floats, weights: Floats, sweeps: Sequence[tuple[Splits, Points]]
) -> list[Floats]:
    """For each sweep, `(G, k)`: the weighted sum over rows of the raw score."""
    rows = full_set(len(weights))
    own = forest.base * weights.sum()
    uneven = np.empty(0) if (weights == 1).all() else np.array(weights)
    steps = [np.zeros((len(own), points.size + 1)) for _, points in sweeps]
    nodes, row_sets = np.empty(forest.depth.max() + 2, np.int64), new_sets(forest, len(rows))
    walks = [_Walk(nodes, row_sets, new_sets(forest, len(p.everything))) for _, p in sweeps]
    batches = _batches(forest)
    n_nodes = int(np.diff(forest.roots[batches]).max())
    goes_left, reaches = np.empty((2, n_nodes, len(rows)), np.uint64)
    total = np.empty((n_nodes, forest.value.shape[1]))
    for first, stop in zip(batches[:-1], batches[1:], strict=True):
        paths = _Paths(int(forest.roots[first]), goes_left, reaches, total, uneven)
        _trace(forest, columns, rows, first, stop, paths, own)
        for (splits, points), walk, out in zip(sweeps, walks, steps, strict=True):
            if len(splits.nodes):
                _add_changes(forest, splits, points, first, stop, paths, walk, out)
    return [own + np.cumsum(each[:, :-1], axis=1).T for each in steps]


def _batches(forest: Forest) -> list[int]:
    """The first trees of batches whose bitsets stay in the cache, then the number of trees."""
    firsts = np.unique(forest.roots[:-1] // _BATCH_NODES, return_index=True)[1]
    return [*firsts.tolist(), len(forest.output)]


@kernel
def _trace(
    forest: Forest, columns: Floats, rows: Words, first: int, stop: int, paths: _Paths, own: Floats
) -> None:
    """Fill `paths` for some trees, and add their weighted scores to `own`."""
    for tree in range(first, stop):
        root, end = forest.roots[tree], forest.roots[tree + 1]
        copy_set(rows, paths.reaches[root - paths.first])
        for node in range(root, end):
            if forest.right[node] >= 0:
                _trace_split(forest, columns[forest.column[node]], node, paths)
        for node in range(end - 1, root - 1, -1):
            _trace_total(forest, node, paths)
        for w in range(forest.value.shape[1]):
            own[forest.output[tree] + w] += paths.total[root - paths.first, w]


@step
def _trace_split(forest: Forest, values: Floats, node: int, paths: _Paths) -> None:
    at = node - paths.first
    goes_left = paths.goes_left[at]
    for word in range(len(goes_left)):
        goes_left[word] = left_word(forest, node, values, word)
    left, right = paths.reaches[at + 1], paths.reaches[forest.right[node] - paths.first]
    copy_set(paths.reaches[at], left)
    _divide(goes_left, left, right)


@step
def _trace_total(forest: Forest, node: int, paths: _Paths) -> None:
    at, right = node - paths.first, forest.right[node]
    weight = _weight(paths.reaches[at], paths.weights) if right < 0 else 0.0
    for w in range(forest.value.shape[1]):
        if right < 0:
            paths.total[at, w] = weight * forest.value[node, w]
        else:
            paths.total[at, w] = paths.total[at + 1, w] + paths.total[right - paths.first, w]


@step
def _divide(goes_left: Words, rows: Words, right: Words) -> tuple[bool, bool]:
    """Move the rows that go right out of `rows`; say whether each side has any."""
    on_left = on_right = np.uint64(0)
    for word in range(len(rows)):
        staying, moving = rows[word] & goes_left[word], rows[word] & ~goes_left[word]
        rows[word], right[word] = staying, moving
        on_left |= staying
        on_right |= moving
    return bool(on_left != 0), bool(on_right != 0)


@step
def _weight(rows: Words, weights: Floats) -> float:
    if not len(weights):
        count = 0
        for word in range(len(rows)):
            count += count_ones(rows[word])
        return float(count)
    total = 0.0
    for word in range(len(rows)):
        bits = rows[word]
        while bits:
            total += weights[WORD * word + lowest_one(bits)]
            bits &= bits - np.uint64(1)
    return total


@kernel
def _add_changes(
    forest: Forest,
    splits: Splits,
    points: Points,
    first: int,
    stop: int,
    paths: _Paths,
    walk: _Walk,
    steps: Floats,
) -> None:
    """Replace each topmost free split's own total by its sum at every point."""
    for i in range(len(splits.nodes)):
        node, tree = splits.nodes[i], splits.trees[i]
        if first <= tree < stop and _is_topmost(forest, points, node):
            for w in range(forest.value.shape[1]):
                steps[forest.output[tree] + w, 0] -= paths.total[node - paths.first, w]
            walk.nodes[0] = node
            copy_set(paths.reaches[node - paths.first], walk.row_sets[0])
            copy_set(points.everything, walk.point_sets[0])
            _descend(forest, tree, points, paths, walk, steps)


@step
def _is_topmost(forest: Forest, points: Points, node: int) -> bool:
    above = forest.parent[node]
    while above >= 0 and not is_free(forest, points, above):
        above = forest.parent[above]
    return bool(above < 0)


@step
def _descend(
    forest: Forest, tree: int, points: Points, paths: _Paths, walk: _Walk, steps: Floats
) -> None:
    """Work off a stack of one entry: free splits divide the points, others divide the rows."""
    rows, sets, size = walk.row_sets, walk.point_sets, 1
    while size:
        size -= 1
        node = walk.nodes[size]
        if forest.right[node] < 0:
            add_steps(forest, tree, node, _weight(rows[size], paths.weights), sets[size], steps)
            continue
        copy_set(sets[size], sets[size + 1])
        if is_free(forest, points, node):
            copy_set(rows[size], rows[size + 1])
            any_left = keep_side(forest, points, node, True, sets[size])
            any_right = keep_side(forest, points, node, False, sets[size + 1])
        else:
            goes_left = paths.goes_left[node - paths.first]
            any_left, any_right = _divide(goes_left, rows[size], rows[size + 1])
        if any_left:
            walk.nodes[size] = node + 1
            size += 1
        else:
            copy_set(rows[size + 1], rows[size])
            copy_set(sets[size + 1], sets[size])
        walk.nodes[size] = forest.right[node]
        size += any_right
