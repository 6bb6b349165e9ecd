"""Background values of trees of any depth: one row walks down with a list of background rows.

Where a background row takes the same branch, it does not matter whose value is used. Where it
takes the other, the walk forks: in one fork the player is present and follows the row, in the
other it is absent and follows the background. Later splits by that player keep to the choice.
"""

from typing import NamedTuple

import numpy as np

from paribus.data.types import Floats, Ints
from paribus.engines.tree.compiling import kernel, step
from paribus.engines.tree.shapley.game import Game, Paths, cell
from paribus.engines.tree.splits import goes_left, partition
from paribus.models.forest import Forest

_OPEN, _PRESENT, _ABSENT = 0, 1, 2


class _Jobs(NamedTuple):
    """Job j explains `columns[:, row[j]]` against the `size` background rows from `first[j]` on."""

    columns: Floats
    row: Ints
    background: Floats
    weights: Floats
    first: Ints
    size: int


class _Scratch(NamedTuple):
    order: Ints
    """The background rows; those at a node are one run of it."""
    pending: Ints
    """Forks to come back to: node, start and end of the run, players chosen, the next choice."""
    chosen: Ints
    """The players that the current fork has made present or absent."""
    choice: Ints
    """By player."""


def walk_all(
    game: Game,
    trees: Ints,
    columns: Floats,
    n_rows: int,
    background: Floats,
    weights: Floats,
    pairs: bool,
    sums: Floats,
) -> None:
    """Add the weighted sum, over the background, of the values of `trees` to `sums`."""
    first = np.zeros(n_rows, np.int64)
    jobs = _Jobs(columns, np.arange(n_rows), background, weights, first, len(weights))
    _run(game, trees, jobs, pairs, sums)


def walk_each(game: Game, columns: Floats, donors: Floats, picks: Ints, sums: Floats) -> None:
    """Fill `sums` with the values of row i against `picks[i, t]` alone, in the order of `picks`."""
    row = np.repeat(np.arange(len(picks)), picks.shape[1])
    jobs = _Jobs(columns, row, donors, np.ones(donors.shape[1]), picks.astype(np.int64).ravel(), 1)
    _run(game, np.arange(len(game.forest.output)), jobs, False, sums)


def _run(game: Game, trees: Ints, jobs: _Jobs, pairs: bool, sums: Floats) -> None:
    levels = int(game.forest.depth.max()) + 1
    scratch = _Scratch(
        order=np.arange(len(jobs.weights), dtype=np.uint32),
        pending=np.zeros((2 * levels, 5), np.int64),
        chosen=np.zeros(levels, np.int64),
        choice=np.zeros(len(game.players), np.int64),
    )
    _walk(game.forest, game.paths.player, trees, jobs, game.beta, scratch, pairs, sums)


@step
def _push(
    pending: Ints, top: int, node: int, start: int, end: int, chosen: int, choice: int
) -> int:
    """Remember a fork, unless it has no rows."""
    pending[top, 0], pending[top, 1], pending[top, 2] = node, start, end
    pending[top, 3], pending[top, 4] = chosen, choice
    return top + (start < end)


@step
def _credit(
    scratch: _Scratch,
    n_chosen: int,
    beta: Floats,
    amount: float,
    pairs: bool,
    sums: Floats,
    k: int,
    output: int,
    job: int,
) -> None:
    """Share a leaf's `amount` among the chosen players, as `Game.beta` describes."""
    absent = 0
    for i in range(n_chosen):
        absent += scratch.choice[scratch.chosen[i]] == _ABSENT
    present = n_chosen - absent
    gain, loss = amount * beta[present - 1, absent], -amount * beta[present, absent - 1]
    for i in range(n_chosen):
        player = scratch.chosen[i]
        is_absent = scratch.choice[player] == _ABSENT
        sums[cell(player, player, pairs) * k + output, job] += loss if is_absent else gain
        for j in range(i if pairs else 0):
            both = is_absent + (scratch.choice[scratch.chosen[j]] == _ABSENT)
            weight = beta[present - 2 + both, absent - both] * (-1 if both == 1 else 1)
            sums[cell(player, scratch.chosen[j], pairs) * k + output, job] += amount * weight


@step
def _fork(
    forest: Forest,
    node: int,
    jobs: _Jobs,
    job: int,
    scratch: _Scratch,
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


@kernel
def _walk(
    forest: Forest,
    player: Ints,
    trees: Ints,
    jobs: _Jobs,
    beta: Floats,
    scratch: _Scratch,
    pairs: bool,
    sums: Floats,
) -> None:
    pending, chosen, choice, k = scratch.pending, scratch.chosen, scratch.choice, len(forest.base)
    n_chosen = 0
    for tree_job in range(len(trees) * len(jobs.row)):
        tree, job = trees[tree_job // len(jobs.row)], tree_job % len(jobs.row)
        first = jobs.first[job]
        top = _push(pending, 0, forest.roots[tree], first, first + jobs.size, 0, _OPEN)
        while top:
            top -= 1
            node, start, end = pending[top, 0], pending[top, 1], pending[top, 2]
            while n_chosen > pending[top, 3]:
                n_chosen -= 1
                choice[chosen[n_chosen]] = _OPEN
            if pending[top, 4] != _OPEN:
                chosen[n_chosen], choice[player[node]] = player[node], pending[top, 4]
                n_chosen += 1
            if forest.right[node] >= 0:
                made = choice[player[node + 1]]
                top = _fork(forest, node, jobs, job, scratch, top, start, end, n_chosen, made)
                continue
            weight = 0.0
            for i in range(start, end):
                weight += jobs.weights[scratch.order[i]]
            for part in range(forest.value.shape[1]):
                amount, output = weight * forest.value[node, part], forest.output[tree] + part
                _credit(scratch, n_chosen, beta, amount, pairs, sums, k, output, job)


def walk_steps(game: Game, n_background: int) -> tuple[Floats, Floats]:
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

    However many background rows there are, a player that the row passes makes two forks at most,
    and one that it misses makes one: 1 + c.
    """
    for tree in range(len(forks)):
        for node in range(roots[tree] + 1, roots[tree + 1]):
            level, now, before = (
                paths.level[node],
                paths.cover[node],
                paths.cover[paths.earlier[node]],
            )
            change = now * (2 - now) / (before * (2 - before)) if before > 0 else 0.0
            stack[level, 0] = stack[level - 1, 0] * change
            stack[level, 1] = stack[level - 1, 1] * (1 + now) / (1 + before)
            rows, most = n_background * stack[level, 0], stack[level, 1]
            moves[tree] += rows
            forks[tree] += rows * most / (rows + most)
