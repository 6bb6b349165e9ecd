"""Path-dependent values of trees of any depth, in one walk for many rows.

A Shapley value is a player's mean contribution when the others join with probability t,
integrated over t. At a leaf of value v, let h_j say whether the row passes player j's splits and
let c_j be their cover. With u_j = h_j t + c_j (1 - t) and r_j = (h_j - c_j) / u_j,

    value of i = v * integral of r_i * prod(u)      pair i, j = v * integral of r_i r_j * prod(u)

These are polynomials of degree below d, the number of players on the path, so d / 2 Gauss points
are exact. Every u is at most 1, so depth costs no accuracy. Going down an edge updates one factor
of prod(u). Coming back credits its player with the leaves below times the change in r, and these
changes telescope where a player splits twice.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from paribus.data.types import Array, Bools, Floats, Ints
from paribus.engines.tree.compiling import kernel, step
from paribus.engines.tree.shapley.game import ForestGame, Paths, cell
from paribus.engines.tree.shapley.trail import Trail, decide, follow, new_trail
from paribus.engines.tree.simd.lanes import LANES, add_to, aligned_zeros, load, store, where, zeros
from paribus.models.trees.forest import Forest

_TILE = 256
"""Rows in one walk: enough to share each edge's divisions, few enough to stay in cache."""


class _GaussRule(NamedTuple):
    t: Floats
    weight: Floats
    missed: Floats
    """r of a row that has missed: -1 / (1 - t)."""


class _PathStack(NamedTuple):
    """By level of the current path. Numbers for rows are at `[level * points + point, row]`."""

    product: Floats
    """prod(u)."""
    below: Floats
    """v * prod(u), summed over the finished leaves below. Its lines start at `home`."""
    home: Ints
    """A left child sums in its parent's lines, which spares a copy; a right one in the next."""
    inverse: Floats
    """By level and point: 1 / u of the edge's player, for a row that passes."""
    passed: Floats
    """Likewise r."""
    factors: Floats
    """By point: what the current edge does to rows that pass, and to those that first miss."""
    trail: Trail
    passing: Array
    """The memory of `trail.passing`, eight rows at a time."""
    replaced: Bools
    """Whether the edge's player splits again further down."""


def n_points(game: ForestGame) -> Ints:
    """By tree."""
    return (game.most_players + 1) // 2


def integrate(
    game: ForestGame, trees: Ints, columns: Floats, n_rows: int, pairs: bool, sums: Floats
) -> None:
    """Add the values of `trees` to `sums`."""
    points = n_points(game)[trees]
    for count in np.unique(points[points > 0]).tolist():
        alike = trees[points == count]
        stack = _new_stack(int(game.forest.depth[alike].max()) + 1, count)
        _integrate(
            game.forest, game.paths, alike, _rule(count), stack, columns, n_rows, pairs, sums
        )


@cache
def _rule(count: int) -> _GaussRule:
    roots, weights = np.polynomial.legendre.leggauss(count)
    return _GaussRule((1 + roots) / 2, weights / 2, -2 / (1 - roots))


def _new_stack(levels: int, points: int) -> _PathStack:
    product, below = aligned_zeros(2, levels * points, _TILE)
    product[:points] = 1
    trail = new_trail(levels, _TILE)
    return _PathStack(
        product=product,
        below=below,
        home=np.zeros(levels, np.int64),
        inverse=np.ones((levels, points)),
        passed=np.zeros((levels, points)),
        factors=np.zeros((points, 2)),
        trail=trail,
        passing=trail.passing.view(np.uint8),
        replaced=np.zeros(levels, np.bool_),
    )


@step
def _descend(
    paths: Paths,
    node: int,
    share: float,
    scale: float,
    rule: _GaussRule,
    stack: _PathStack,
    is_leaf: bool,
    size: int,
) -> None:
    """Write the parent's product, updated for this edge and times `scale`: a leaf's to `below`."""
    level, earlier, points = paths.level[node], paths.level[paths.earlier[node]], len(rule.t)
    cover = paths.cover[node]
    out = stack.below if is_leaf else stack.product
    first = stack.home[level] if is_leaf else level * points
    stack.replaced[earlier] = True
    for q in range(points):
        absent, before = cover * (1 - rule.t[q]), scale * stack.inverse[earlier, q]
        u = rule.t[q] + absent
        stack.inverse[level, q] = 1 / u
        stack.passed[level, q] = (1 - cover) * (1 / u)
        passes, misses, above = u * before, absent * before, (level - 1) * points + q
        for i in range((size + LANES - 1) // LANES):
            factor = where(stack.passing[earlier, i], misses, scale * share)
            factor = where(stack.passing[level, i], passes, factor)
            store(out, first + q, i * LANES, load(stack.product, above, i * LANES) * factor)


@step
def _ascend(
    paths: Paths,
    node: int,
    is_left: bool,
    rule: _GaussRule,
    stack: _PathStack,
    sums: Floats,
    line: int,
    start: int,
    size: int,
) -> None:
    """Credit the edge's player, at `line` of the sums, and hand the leaves below to the parent."""
    level, earlier, points = paths.level[node], paths.level[paths.earlier[node]], len(rule.t)
    for q in range(points):
        passes = rule.weight[q] * (stack.passed[level, q] - stack.passed[earlier, q])
        misses = rule.weight[q] * (rule.missed[q] - stack.passed[earlier, q])
        stack.factors[q, 0], stack.factors[q, 1], own = passes, misses, stack.home[level] + q
        for i in range((size + LANES - 1) // LANES):
            change = where(stack.passing[earlier, i], misses, 0.0)
            change = where(stack.passing[level, i], passes, change)
            below = load(stack.below, own, i * LANES)
            add_to(sums, line, start + i * LANES, below * change)
            if not is_left:
                add_to(stack.below, own - points, i * LANES, below)


@step
def _credit_pair(
    paths: Paths,
    node: int,
    other: int,
    rule: _GaussRule,
    stack: _PathStack,
    sums: Floats,
    line: int,
    start: int,
    size: int,
) -> None:
    """After `_ascend`, credit the edge's player jointly with that of the edge at level `other`."""
    level, earlier, points = paths.level[node], paths.level[paths.earlier[node]], len(rule.t)
    for i in range((size + LANES - 1) // LANES):
        passing, credit = stack.passing[level, i], zeros()
        for q in range(points):
            change = where(passing, stack.factors[q, 0], stack.factors[q, 1])
            r = where(stack.passing[other, i], stack.passed[other, q], rule.missed[q])
            credit += load(stack.below, stack.home[level] + q, i * LANES) * change * r
        add_to(sums, line, start + i * LANES, where(stack.passing[earlier, i], credit, 0.0))


@kernel
def _integrate(
    forest: Forest,
    paths: Paths,
    trees: Ints,
    rule: _GaussRule,
    stack: _PathStack,
    columns: Floats,
    n_rows: int,
    pairs: bool,
    sums: Floats,
) -> None:
    k, width, n_tiles = len(forest.base), forest.value.shape[1], (n_rows + _TILE - 1) // _TILE
    for job in range(len(trees) * width * n_tiles):
        tree, part, start = trees[job // n_tiles // width], job // n_tiles % width, job % n_tiles
        start *= _TILE
        root, output = forest.roots[tree], forest.output[tree] + part
        size = min(_TILE, n_rows - start)
        for node in range(root + 1, forest.roots[tree + 1]):
            is_leaf = forest.right[node] < 0
            scale = forest.value[node, part] if is_leaf else 1.0
            is_left = node == forest.parent[node] + 1
            if is_left:
                decide(forest, node - 1, columns, start, size, stack.trail.left[paths.level[node]])
            follow(paths, node, is_left, stack.trail, size)
            home = stack.home[paths.level[node] - 1]
            stack.home[paths.level[node]] = home if is_left else home + len(rule.t)
            _descend(paths, node, forest.share[node], scale, rule, stack, is_leaf, size)
            edge, finished = node, is_leaf
            while finished:
                player, above = paths.player[edge], forest.parent[edge]
                line = cell(player, player, pairs) * k + output
                _ascend(paths, edge, edge == above + 1, rule, stack, sums, line, start, size)
                other = above
                while pairs and other != root:
                    level = paths.level[other]
                    if not stack.replaced[level]:
                        line = cell(player, paths.player[other], pairs) * k + output
                        _credit_pair(paths, edge, level, rule, stack, sums, line, start, size)
                    other = forest.parent[other]
                stack.replaced[paths.level[paths.earlier[edge]]] = False
                edge, finished = above, edge != above + 1 and above != root
