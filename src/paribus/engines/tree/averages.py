"""The sum of all rows' curves without the curves themselves: the kernel of the PDP.

    sum(point) = sum over leaves of value * [point passes the leaf's free splits]
                                          * weight of the rows that pass its other splits

Only the weight of a set of rows matters, which for equal weights is a count of bits.
"""

from collections.abc import Sequence

import numpy as np

from paribus.data.types import Floats, Ints, Words
from paribus.engines.tree.compiling import kernel, step
from paribus.engines.tree.decisions import Batch
from paribus.engines.tree.index import Splits
from paribus.engines.tree.paths import Paths, Walk, first_row, new_walk, push_children, trace
from paribus.engines.tree.points import Points, add_steps, copy_set, is_free, keep_side, new_sets
from paribus.engines.tree.rowsets import assign, count, drop_lowest
from paribus.models.forest import Forest


def score_sums(
    forest: Forest,
    batches: Sequence[Batch],
    columns: Floats,
    weights: Floats,
    sweeps: Sequence[tuple[Splits, Points]],
) -> list[Floats]:
    """For each sweep, `(G, k)`: the weighted sum of the raw scores of up to `SET_ROWS` rows."""
    own = forest.base * weights.sum()
    uneven = np.empty(0) if (weights == 1).all() else np.array(weights)
    steps = [np.zeros((len(own), points.size + 1)) for _, points in sweeps]
    point_sets = [new_sets(forest, len(points.everything)) for _, points in sweeps]
    walk = new_walk(forest)
    for batch in batches:
        paths = trace(forest, batch, columns, len(weights))
        totals = np.empty((len(paths.reaches), forest.value.shape[1]))
        _find_totals(forest, paths, uneven, walk.rows[0], totals, own)
        for (splits, points), sets, out in zip(sweeps, point_sets, steps, strict=True):
            tops, trees = splits.tops_in(batch.first, batch.stop)
            if len(tops):
                _add_changes(forest, paths, tops, trees, points, uneven, totals, walk, sets, out)
    return [own + np.cumsum(each[:, :-1], axis=1).T for each in steps]


@kernel
def _find_totals(
    forest: Forest, paths: Paths, weights: Floats, scratch: Words, totals: Floats, own: Floats
) -> None:
    """Sum each node's rows' weighted leaf values, and add the roots' totals to `own`."""
    for tree in range(paths.batch.first, paths.batch.stop):
        root = forest.roots[tree]
        for node in range(forest.roots[tree + 1] - 1, root - 1, -1):
            at, right = node - paths.batch.offset, forest.right[node] - paths.batch.offset
            if forest.right[node] < 0:
                assign(scratch, paths.reaches[at])
                weight = _take_weight(scratch, weights)
                for w in range(totals.shape[1]):
                    totals[at, w] = weight * forest.value[node, w]
            else:
                for w in range(totals.shape[1]):
                    totals[at, w] = totals[at + 1, w] + totals[right, w]
        for w in range(totals.shape[1]):
            own[forest.output[tree] + w] += totals[root - paths.batch.offset, w]


@step
def _take_weight(rows: Words, weights: Floats) -> float:
    """The weight of a set, which it may empty. No weights means that each is 1."""
    if not len(weights):
        return float(count(rows))
    total, filled = 0.0, assign(rows, rows)
    while filled:
        while filled:
            row, filled = first_row(rows, filled)
            total += weights[row]
        filled = drop_lowest(rows)
    return total


@kernel
def _add_changes(
    forest: Forest,
    paths: Paths,
    tops: Ints,
    trees: Ints,
    points: Points,
    weights: Floats,
    totals: Floats,
    walk: Walk,
    point_sets: Words,
    steps: Floats,
) -> None:
    """Replace each topmost free split's own total by its sum at every point."""
    for i in range(len(tops)):
        at, tree = tops[i] - paths.batch.offset, trees[i]
        for w in range(totals.shape[1]):
            steps[forest.output[tree] + w, 0] -= totals[at, w]
        walk.nodes[0] = tops[i]
        copy_set(points.everything, point_sets[0])
        size = int(assign(walk.rows[0], paths.reaches[at]) != 0)
        while size:
            size -= 1
            node = walk.nodes[size]
            if forest.right[node] < 0:
                weight = _take_weight(walk.rows[size], weights)
                add_steps(forest, tree, node, weight, point_sets[size], steps)
                continue
            copy_set(point_sets[size], point_sets[size + 1])
            if is_free(forest, points, node):
                size = _divide_points(forest, node, points, walk, point_sets, size)
            else:
                question = paths.batch.question[node - paths.batch.offset]
                size = push_children(forest, node, paths.answers[question, 0], walk, size)


@step
def _divide_points(
    forest: Forest, node: int, points: Points, walk: Walk, point_sets: Words, size: int
) -> int:
    """At a free split all rows take both sides, each with its points. Returns the stack's size."""
    assign(walk.rows[size + 1], walk.rows[size])
    walk.nodes[size] = forest.right[node]
    if keep_side(forest, points, node, False, point_sets[size]):
        size += 1
    else:
        copy_set(point_sets[size + 1], point_sets[size])
    walk.nodes[size] = node + 1
    return int(size + keep_side(forest, points, node, True, point_sets[size]))
