"""Background values of deep trees for many rows, which walk down together with 64 background rows.

A row and a background row reach a node as a pair if, for each player on the way, one of the two
passes all of that player's splits. So each row carries a word of the background rows with which it
has come this far, and drops out when that is empty. A node's decisions on the background are made
once for all rows.

At a leaf of value v, the a players that the background row misses must be present, and each gains
v beta[a - 1, b]. The b players that the row misses must be absent, and each loses v beta[a, b - 1].

Players are numbered along each path as they first appear. Their credits are summed under those
numbers, and paid out when the walk leaves the split where they appeared.
"""

from typing import NamedTuple

import numpy as np

from paribus.data.types import Floats, Ints, Words
from paribus.engines.tree.compiling import kernel, step
from paribus.engines.tree.shapley.game import ForestGame, Paths, signed, unsigned
from paribus.engines.tree.shapley.walk import Jobs
from paribus.engines.tree.simd.bits import WORD, count_ones, lowest_one
from paribus.engines.tree.simd.lanes import LANES, add_to, aligned_zeros, load, zeros
from paribus.engines.tree.splits import goes_left, left_word
from paribus.models.trees.forest import Forest

MAX_PLAYERS = WORD
"""On one path."""

_TILE = 1024
"""Jobs in one walk."""
_NONE, _ONE, _ALL = np.uint64(0), np.uint64(1), ~np.uint64(0)


class _Scratch(NamedTuple):
    """A list of jobs for each side of each level (see `_list_of`), and the state of the path."""

    size: Ints
    job: Ints
    partners: Words
    """The background rows with which the job's row reaches the node."""
    missed: Words
    """The players that the job's row misses."""
    passing: Words
    """By list: the background rows that pass every split of the edge's player."""
    number: Ints
    """By level: that of the edge's player."""
    edge: Ints
    """By level: the current list."""
    missed_by: Words
    """By level and background row: the players that it misses."""
    credits: Floats
    """By job and part of the leaf's value, then by number."""
    bits: Floats
    """By byte: its eight bits."""


def walk_jointly(game: ForestGame, trees: Ints, jobs: Jobs, sums: Floats) -> None:
    """Add each job's weighted sum, over its background rows, of the values of `trees` to `sums`."""
    levels, size = int(game.forest.depth[trees].max()) + 1, min(_TILE, len(jobs.row))
    numbers = -(-int(game.most_players[trees].max()) // (2 * LANES)) * 2 * LANES
    scratch = _Scratch(
        size=np.zeros(2 * levels, np.int64),
        job=np.empty((2 * levels, size), np.uint32),
        partners=np.empty((2 * levels, size), np.uint64),
        missed=np.zeros((2 * levels, size), np.uint64),
        passing=np.full(2 * levels, _ALL),
        number=np.zeros(levels, np.int64),
        edge=np.zeros(levels, np.int64),
        missed_by=aligned_zeros(levels, WORD, dtype=np.uint64),
        credits=aligned_zeros(size * game.width, numbers),
        bits=_BITS,
    )
    _walk(game.forest, game.paths, trees, jobs, game.beta, scratch, sums)


_BITS = aligned_zeros(256, LANES)
_BITS[:] = np.arange(256)[:, None] >> np.arange(LANES) & 1


@step
def _start(jobs: Jobs, start: int, word: int, s: _Scratch) -> None:
    """List at the root the jobs from `start` on that have background rows in this word."""
    count = 0
    for job in range(min(_TILE, len(jobs.row) - start)):
        low = jobs.first[start + job] - WORD * word
        low, high = max(low, 0), min(low + jobs.size, WORD)
        if low < high:
            s.job[0, count] = job
            s.partners[0, count] = _ALL >> np.uint64(WORD - high + low) << np.uint64(low)
            count += 1
    s.size[0] = count


@step
def _split(
    forest: Forest, paths: Paths, node: int, jobs: Jobs, start: int, word: int, s: _Scratch
) -> None:
    """From the list of an inner node, make those of its children."""
    level, earlier = paths.level[node], paths.level[paths.earlier[node + 1]]
    own, left, right = unsigned(s.edge[level]), unsigned(2 * level + 2), unsigned(2 * level + 3)
    s.number[level + 1] = s.number[earlier] if earlier else paths.n_players[node]
    bit, column = _ONE << np.uint64(s.number[level + 1]), unsigned(forest.column[node])
    decided, before = left_word(forest, node, jobs.background[column], word), s.edge[earlier]
    s.passing[left], s.passing[right] = s.passing[before] & decided, s.passing[before] & ~decided
    values, rows = jobs.columns[column], jobs.row[start:]
    pass_left, pass_right, n_left, n_right = s.passing[left], s.passing[right], _NONE, _NONE
    for i in range(s.size[own]):
        job, partners, missed = s.job[own, i], s.partners[own, i], s.missed[own, i]
        is_left = _NONE - np.uint64(goes_left(forest, node, values[unsigned(rows[job])]))
        passed = _NONE - np.uint64(missed & bit == _NONE)
        to_left, to_right = passed & is_left, passed & ~is_left
        s.job[left, n_left] = s.job[right, n_right] = job
        s.missed[left, n_left] = missed | bit & ~to_left
        s.missed[right, n_right] = missed | bit & ~to_right
        s.partners[left, n_left] = with_left = partners & (to_left | pass_left)
        s.partners[right, n_right] = with_right = partners & (to_right | pass_right)
        n_left += np.uint64(with_left != _NONE)
        n_right += np.uint64(with_right != _NONE)
    s.size[left], s.size[right] = n_left, n_right


@step
def _mark_misses(level: int, s: _Scratch) -> None:
    missing, number = ~s.passing[s.edge[level]], np.uint64(s.number[level])
    before, now = s.missed_by[level - 1], s.missed_by[level]
    for z in range(WORD):
        now[z] = before[z] | (missing >> np.uint64(z) & _ONE) << number


@step
def _byte(word: np.uint64, first_bit: int) -> int:
    return signed(word >> np.uint64(first_bit) & np.uint64(255))


@step
def _credit(
    value: Floats, level: int, n_players: int, weights: Floats, beta: Floats, s: _Scratch
) -> None:
    """Credit the pairs at a leaf, sixteen players at a time."""
    own, missed_by = unsigned(s.edge[level]), s.missed_by[level]
    for first in range(0, n_players, 2 * LANES):
        for i in range(s.size[own]):
            partners, missed = s.partners[own, i], s.missed[own, i]
            b, low, high, loss = count_ones(missed), zeros(), zeros(), 0.0
            while partners:
                z = unsigned(lowest_one(partners))
                partners &= partners - _ONE
                a = count_ones(missed_by[z])
                gain = weights[z] * beta[a - 1, b]
                loss -= weights[z] * beta[a, b - 1]
                low += load(s.bits, _byte(missed_by[z], first), 0) * gain
                high += load(s.bits, _byte(missed_by[z], first + LANES), 0) * gain
            low += load(s.bits, _byte(missed, first), 0) * loss
            high += load(s.bits, _byte(missed, first + LANES), 0) * loss
            for part in range(len(value)):
                line = s.job[own, i] * len(value) + part
                add_to(s.credits, line, first, low * value[part])
                add_to(s.credits, line, first + LANES, high * value[part])


@step
def _pay(level: int, width: int, s: _Scratch, sums: Floats, line: int, start: int) -> None:
    """On leaving a node whose player first appears there, move its credits to `line` of `sums`."""
    own, number = unsigned(s.edge[level]), unsigned(s.number[level + 1])
    for part in range(width):
        out = sums[line + part, start:]
        for i in range(s.size[own]):
            job = s.job[own, i]
            out[job] += s.credits[unsigned(job * width + part), number]
            s.credits[unsigned(job * width + part), number] = 0


@step
def _walk_tree(
    forest: Forest,
    paths: Paths,
    tree: int,
    jobs: Jobs,
    start: int,
    word: int,
    beta: Floats,
    s: _Scratch,
    sums: Floats,
) -> None:
    node, level, weights = signed(forest.roots[tree]), signed(0), jobs.weights[WORD * word :]
    while True:
        if s.size[s.edge[level]]:
            if level:
                _mark_misses(level, s)
            if forest.right[node] >= 0:
                _split(forest, paths, node, jobs, start, word, s)
                node, level = node + 1, level + 1
                s.edge[level] = 2 * level
                continue
            _credit(forest.value[node], level, signed(paths.n_players[node]), weights, beta, s)
        while s.edge[level] % 2:  # a right child finishes its parent
            node, level = signed(forest.parent[node]), level - 1
            if s.number[level + 1] == paths.n_players[node]:
                line = paths.player[node + 1] * len(forest.base) + forest.output[tree]
                _pay(level, forest.value.shape[1], s, sums, line, start)
        if not level:
            return
        node = signed(forest.right[forest.parent[node]])
        s.edge[level] += 1


@kernel
def _walk(
    forest: Forest, paths: Paths, trees: Ints, jobs: Jobs, beta: Floats, s: _Scratch, sums: Floats
) -> None:
    for tree in trees:
        for start in range(0, len(jobs.row), _TILE):
            for word in range((len(jobs.weights) + WORD - 1) // WORD):
                _start(jobs, start, word, s)
                _walk_tree(forest, paths, tree, jobs, start, word, beta, s, sums)
