"""The sum of all rows' curves without the curves themselves: the kernel of the PDP.

For a leaf, let F0 be the weight of the rows that pass all its splits, and Fs that of the rows that
fail only splits on the features of sweep s. Then, over the leaves with such a split on their path:

    sum_s(point) = own sum + sum of value * ([point passes those splits] * (F0 + Fs) - F0)

One walk per tree finds these weights for all sweeps, with rows as bitsets. Which points pass is
settled at the last split of s on the path, so each leaf is booked to the branch that it took there.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from operator import iadd
from typing import NamedTuple

import numpy as np

from paribus.data.types import Floats, Ints, Words
from paribus.engines.threads import parallel_map
from paribus.engines.tree.bitsets.decisions import TreeBatch, answer_all
from paribus.engines.tree.bitsets.row_walks import all_rows, first_row, last_below, new_row_sets
from paribus.engines.tree.bitsets.rowsets import (
    SET_ROWS,
    assign,
    assign_both,
    assign_either,
    assign_without,
    count,
    drop_lowest,
)
from paribus.engines.tree.compiling import kernel, step
from paribus.engines.tree.index import GroupSplits, group_of_column
from paribus.engines.tree.pieces import slices
from paribus.engines.tree.points import Points, add_steps, points_reaching
from paribus.engines.tree.splits import side_by_side
from paribus.models.trees.forest import Forest

PART_ROWS = 4 * SET_ROWS
"""Much of a walk's time is the branching at each node, which the rows of a part share."""


class _Sums(NamedTuple):
    own: Floats
    """`(k,)`."""
    gained: Floats
    """`(nodes, width)`: the sum of value * (F0 + Fs) over the leaves booked to a branch."""
    lost: Floats
    """Likewise, the sum of value * F0."""


class _NodeStack(NamedTuple):
    """A depth-first walk. Each entry has a slot for every sweep on its path, counted from 1."""

    rows: Words
    """`(entries, slots, sets, words)`: slot 0 has the rows of F0, and the others those of Fs."""
    sweep: Ints
    branch: Ints
    used: Ints
    """By entry: how many slots it has, with slot 0."""


class EncodedRows(NamedTuple):
    """The sets of rows that take one walk together."""

    columns: Floats
    rows: Words
    uneven: Floats
    """Their weights, or nothing where all are 1."""
    weight: float


def make_part(encode: Callable[[Floats], Floats], rows: Floats, weights: Floats) -> EncodedRows:
    """From up to `PART_ROWS` rows."""
    encoded, sets = encode(rows), slices(len(weights), SET_ROWS)
    return EncodedRows(
        side_by_side([encoded[each] for each in sets]),
        np.array([all_rows(len(weights[each])) for each in sets]),
        np.empty(0) if (weights == 1).all() else np.array(weights),
        weights.sum(),
    )


def score_sums(
    forest: Forest,
    batches: Sequence[TreeBatch],
    parts: Sequence[Callable[[], EncodedRows]],
    sweeps: Sequence[tuple[GroupSplits, Points]],
) -> list[Floats]:
    """For each sweep, `(G, k)`: the weighted sum of raw scores. No two sweeps share a feature."""
    sweep_of = group_of_column([splits for splits, _ in sweeps])
    walk = partial(_walk, forest, batches, sweep_of, len(sweeps))
    sums = reduce(_added, parallel_map(lambda part: walk(part()), parts, 2 * forest.value.size))
    each = parallel_map if len(batches) > 1 else map  # a small forest's curves are too quick
    return list(each(lambda sweep: _curve(forest, sums, *sweep), sweeps))


def _added(total: _Sums, part: _Sums) -> _Sums:
    return _Sums(*map(iadd, total, part))


def _walk(
    forest: Forest, batches: Sequence[TreeBatch], sweep_of: Ints, n_sweeps: int, part: EncodedRows
) -> _Sums:
    columns, rows, uneven, weight = part
    gained, lost = np.zeros((2, *forest.value.shape))

    def book(batch: TreeBatch) -> Floats:
        """Batches have no node in common, so threads can book them at once."""
        sums = _Sums(np.zeros(len(forest.base)), gained, lost)
        answers, stack = answer_all(forest, batch, columns), _new_stack(forest, n_sweeps, rows)
        _book_leaves(forest, batch, answers, rows, uneven, sweep_of, stack, sums)
        return sums.own

    return _Sums(sum(parallel_map(book, batches), forest.base * weight), gained, lost)


def _new_stack(forest: Forest, n_sweeps: int, rows: Words) -> _NodeStack:
    depth = int(forest.depth.max())
    shape = depth + 2, min(depth, n_sweeps) + 2
    sweep, branch = np.empty((2, *shape), int)
    return _NodeStack(new_row_sets(*shape, len(rows)), sweep, branch, np.empty(shape[0], int))


def _curve(forest: Forest, sums: _Sums, splits: GroupSplits, points: Points) -> Floats:
    steps = np.zeros((len(sums.own), points.size + 1))
    _add_branches(forest, sums, splits, points, np.empty_like(points.everything), steps)
    return sums.own + np.cumsum(steps[:, :-1], axis=1).T


@kernel
def _add_branches(
    forest: Forest, sums: _Sums, splits: GroupSplits, points: Points, members: Words, steps: Floats
) -> None:
    for i in range(len(splits.nodes)):
        node, out = splits.nodes[i], steps[forest.output[splits.trees[i]] :]
        for side in range(2):
            branch = forest.right[node] if side else node + 1
            for w in range(sums.lost.shape[1]):
                out[w, 0] -= sums.lost[branch, w]
            if points_reaching(forest, points, branch, members):
                add_steps(sums.gained[branch], 1.0, members, out)


@kernel
def _book_leaves(
    forest: Forest,
    batch: TreeBatch,
    answers: Words,
    rows: Words,
    weights: Floats,
    sweep_of: Ints,
    stack: _NodeStack,
    sums: _Sums,
) -> None:
    for tree in range(batch.first, batch.stop):
        node, top = forest.roots[tree], 0
        for i in range(len(rows)):
            assign(stack.rows[0, 0, i], rows[i])
        stack.used[0] = 1
        while top >= 0:
            if forest.right[node] < 0:
                _book_leaf(forest.value[node], forest.output[tree], weights, stack, top, sums)
                top -= 1
            else:
                goes_left = answers[batch.question[node - batch.offset]]
                if _split(forest, node, sweep_of[forest.column[node]], goes_left, stack, top):
                    top += 1
                else:
                    node, top = last_below(forest, node), top - 1
            node += 1


@step
def _split(
    forest: Forest, node: int, sweep: int, goes_left: Words, stack: _NodeStack, top: int
) -> bool:
    """Turn the top entry into the right child, and put the left one on it; say if rows came."""
    right, left, used = stack.rows[top], stack.rows[top + 1], stack.used[top]
    own_slot, filled = used, np.uint64(0)
    for slot in range(used):
        stack.sweep[top + 1, slot] = stack.sweep[top, slot]
        stack.branch[top + 1, slot] = stack.branch[top, slot]
        if slot and stack.sweep[top, slot] == sweep:
            own_slot = slot
        else:
            for i in range(len(goes_left)):
                filled |= assign_both(left[slot, i], right[slot, i], goes_left[i])
                filled |= assign_without(right[slot, i], right[slot, i], goes_left[i])
    if sweep >= 0:
        # Each side's Fs keeps the rows that it had, and gains those of F0 that went the other way.
        for i in range(len(goes_left)):
            if own_slot == used:
                assign_without(right[used, i], goes_left[i], goes_left[i])
            filled |= assign_either(left[own_slot, i], right[own_slot, i], right[0, i])
            assign_either(right[own_slot, i], right[own_slot, i], left[0, i])
        used = max(used, own_slot + 1)
        stack.sweep[top, own_slot] = stack.sweep[top + 1, own_slot] = sweep
        stack.branch[top, own_slot], stack.branch[top + 1, own_slot] = forest.right[node], node + 1
    stack.used[top] = stack.used[top + 1] = used
    return bool(filled)


@step
def _book_leaf(
    value: Floats, output: int, weights: Floats, stack: _NodeStack, top: int, sums: _Sums
) -> None:
    passing = _take_weight(stack.rows[top, 0], weights)
    for w in range(len(value)):
        sums.own[output + w] += value[w] * passing
    for slot in range(1, stack.used[top]):
        branch, failing = stack.branch[top, slot], _take_weight(stack.rows[top, slot], weights)
        for w in range(len(value)):
            sums.gained[branch, w] += value[w] * (passing + failing)
            sums.lost[branch, w] += value[w] * passing


@step
def _take_weight(sets: Words, weights: Floats) -> float:
    """The weight of some sets, which it may empty. No weights means that each is 1."""
    total = 0.0
    for i in range(len(sets)):
        if len(weights):
            total += _take_uneven(sets[i], weights[i * SET_ROWS :])
        else:
            total += np.int64(count(sets[i]))
    return total


@step
def _take_uneven(rows: Words, weights: Floats) -> float:
    total, filled = 0.0, assign(rows, rows)
    while filled:
        while filled:
            row, filled = first_row(rows, filled)
            total += weights[row]
        filled = drop_lowest(rows)
    return total
