"""Background values of trees of any depth: one row walks down with a list of background rows.

Where a background row takes the same branch, it does not matter whose value is used. Where it
takes the other, the walk forks: in one fork the player is present and follows the row, in the
other it is absent and follows the background. Later splits by that player keep to the choice.
"""

from typing import NamedTuple

import numpy as np

from paribus.data.types import Floats, Ints
from paribus.engines.tree.compiling import kernel, step
from paribus.engines.tree.shapley.game import ForestGame, Paths, cell
from paribus.engines.tree.splits import goes_left, partition
from paribus.models.trees.forest import Forest

_OPEN, _PRESENT, _ABSENT = 0, 1, 2


class Jobs(NamedTuple):
    """Job j explains `columns[:, row[j]]` against the `size` background rows from `first[j]` on."""

    columns: Floats
    row: Ints
    background: Floats
    weights: Floats
    first: Ints
    size: int

    @classmethod
    def against_all(cls, columns: Floats, n: int, background: Floats, weights: Floats) -> "Jobs":
        return cls(columns, np.arange(n), background, weights, np.zeros(n, np.int64), len(weights))


class _WalkScratch(NamedTuple):
    order: Ints
    """The background rows; those at a node are one run of it."""
    pending: Ints
    """Forks to come back to: node, start and end of the run, players chosen, the next choice."""
    chosen: Ints
    """The players that the current fork has made present or absent."""
    choice: Ints
    """By player."""
    owed: Floats
    """`[i, choice, part]`: what leaves below the i-th choice owe to each of the first i players."""


def walk_apart(
    game: ForestGame, trees: Ints, jobs: Jobs, sums: Floats, pairs: bool = False
) -> None:
    """Add each job's weighted sum, over its background rows, of the values of `trees` to `sums`."""
    levels = int(game.forest.depth.max()) + 1
    scratch = _WalkScratch(
        order=np.arange(len(jobs.weights), dtype=np.uint32),
        pending=np.zeros((2 * levels, 5), np.int64),
        chosen=np.zeros(levels, np.uint32),
        choice=np.zeros(len(game.players), np.uint8),
        owed=np.zeros((levels, 3, game.width)),
    )
    _walk(
        game.forest, game.paths.player.view(np.uint32), trees, jobs, game.beta, scratch, pairs, sums
    )


@step
def _push(
    pending: Ints, top: int, node: int, start: int, end: int, chosen: int, choice: int
) -> int:
    """Remember a fork, unless it has no rows."""
    pending[top, 0], pending[top, 1], pending[top, 2] = node, start, end
    pending[top, 3], pending[top, 4] = chosen, choice
    return top + (start < end)


@step
def _fork(
    forest: Forest,
    node: int,
    jobs: Jobs,
    job: int,
    scratch: _WalkScratch,
    top: int,
    start: int,
    end: int,
    n_chosen: int,
    choice: int,
) -> int:
    """Push the ways on from an inner node whose player has made `choice`; return the new top."""
    column, pending = forest.column[node], scratch.pending
    is_left = goes_left(forest, node, jobs.columns[column, jobs.row[job]])
    own, other = (node + 1, forest.right[node]) if is_left else (forest.right[node], node + 1)
    if choice == _PRESENT:
        return _push(pending, top, own, start, end, n_chosen, _OPEN)
    middle = start + partition(forest, node, jobs.background[column], scratch.order[start:end])
    agree, differ = (
        ((start, middle), (middle, end)) if is_left else ((middle, end), (start, middle))
    )
    top = _push(pending, top, own, agree[0], agree[1], n_chosen, _OPEN)
    if choice == _ABSENT:
        return _push(pending, top, other, differ[0], differ[1], n_chosen, _OPEN)
    top = _push(pending, top, own, differ[0], differ[1], n_chosen, _PRESENT)
    return _push(pending, top, other, differ[0], differ[1], n_chosen, _ABSENT)


@step
def _settle(
    scratch: _WalkScratch, i: int, sums: Floats, k: int, output: int, job: int, pairs: bool
) -> int:
    """Undo the i-th choice, counted from 1, and pay its player. Return what the choice was."""
    player, owed = scratch.chosen[i - 1], scratch.owed
    choice, scratch.choice[player] = scratch.choice[player], _OPEN
    for part in range(owed.shape[2]):
        sums[cell(player, player, pairs) * k + output + part, job] += owed[i, choice, part]
        owed[i - 1, _PRESENT, part] += owed[i, _PRESENT, part]
        owed[i - 1, _ABSENT, part] += owed[i, _ABSENT, part]
        owed[i, _PRESENT, part] = owed[i, _ABSENT, part] = 0
    return int(choice)


@step
def _pay_pairs(
    scratch: _WalkScratch,
    present: int,
    absent: int,
    beta: Floats,
    amount: float,
    sums: Floats,
    k: int,
    output: int,
    job: int,
) -> None:
    for i in range(present + absent):
        for j in range(i):
            one, other = scratch.chosen[i], scratch.chosen[j]
            away = (scratch.choice[one] == _ABSENT) + (scratch.choice[other] == _ABSENT)
            weight = beta[present - 2 + away, absent - away] * (-1 if away == 1 else 1)
            sums[cell(one, other, True) * k + output, job] += amount * weight


@step
def _walk_tree(
    forest: Forest,
    player: Ints,
    tree: int,
    jobs: Jobs,
    job: int,
    beta: Floats,
    scratch: _WalkScratch,
    pairs: bool,
    sums: Floats,
) -> None:
    pending, k, output = scratch.pending, len(forest.base), forest.output[tree]
    top = _push(
        pending, 0, forest.roots[tree], jobs.first[job], jobs.first[job] + jobs.size, 0, _OPEN
    )
    n_chosen = absent = 0
    while True:
        top -= 1
        while n_chosen > (pending[top, 3] if top >= 0 else 0):
            absent -= _settle(scratch, n_chosen, sums, k, output, job, pairs) == _ABSENT
            n_chosen -= 1
        if top < 0:
            return
        node, choice = pending[top, 0], pending[top, 4]
        start, end = pending[top, 1], pending[top, 2]
        if choice != _OPEN:
            scratch.chosen[n_chosen], scratch.choice[player[node]] = player[node], choice
            n_chosen, absent = n_chosen + 1, absent + (choice == _ABSENT)
        if forest.right[node] >= 0:
            choice = scratch.choice[player[node + 1]]
            top = _fork(forest, node, jobs, job, scratch, top, start, end, n_chosen, choice)
            continue
        weight, present = 0.0, n_chosen - absent
        for i in range(start, end):
            weight += jobs.weights[scratch.order[i]]
        for part in range(forest.value.shape[1]):
            amount = weight * forest.value[node, part]
            scratch.owed[n_chosen, _PRESENT, part] += amount * beta[present - 1, absent]
            scratch.owed[n_chosen, _ABSENT, part] -= amount * beta[present, absent - 1]
            if pairs:
                _pay_pairs(scratch, present, absent, beta, amount, sums, k, output + part, job)


@kernel
def _walk(
    forest: Forest,
    player: Ints,
    trees: Ints,
    jobs: Jobs,
    beta: Floats,
    scratch: _WalkScratch,
    pairs: bool,
    sums: Floats,
) -> None:
    for tree in trees:
        for job in range(len(jobs.row)):
            _walk_tree(forest, player, tree, jobs, job, beta, scratch, pairs, sums)


def walk_steps(game: ForestGame, n_background: float) -> tuple[Floats, Floats]:
    """By tree, for one row: the expected forks visited, and background rows moved at them."""
    forks, moves = np.zeros((2, len(game.forest.output)))
    stack = np.ones((int(game.forest.depth.max()) + 1, 2))
    _expect_steps(game.forest.roots, game.paths, float(n_background), stack, forks, moves)
    return forks, moves


@kernel
def _expect_steps(
    roots: Ints, paths: Paths, n_background: float, stack: Floats, forks: Floats, moves: Floats
) -> None:
    """Two rows reach a node if one or the other passes for each player: c (2 - c) by its cover.

    However many background rows there are, a player that the row passes makes about two forks,
    and one that it misses makes one: 1 + c.
    """
    for tree in range(len(forks)):
        for node in range(roots[tree] + 1, roots[tree + 1]):
            level = paths.level[node]
            now, before = paths.cover[node], paths.cover[paths.earlier[node]]
            change = now * (2 - now) / (before * (2 - before)) if before > 0 else 0.0
            stack[level, 0] = stack[level - 1, 0] * change
            is_first = paths.level[paths.earlier[node]] == 0
            stack[level, 1] = stack[level - 1, 1] * (1 + now) / (1 if is_first else 1 + before)
            rows, most = n_background * stack[level, 0], stack[level, 1]
            moves[tree] += rows
            forks[tree] += rows * most / (rows + most)
