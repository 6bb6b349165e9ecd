"""Random forests, and Shapley values by their definition."""

from dataclasses import dataclass
from itertools import combinations
from math import factorial

import numpy as np

from paribus.data.table.schema import Schema
from paribus.engines.tree.shapley import TreeShapley
from paribus.models.tree_model import TreeModel
from paribus.models.trees.forest import Tree, flatten


@dataclass(frozen=True)
class Copies:
    """An encoding whose columns are copies of features."""

    owner: np.ndarray

    def __call__(self, schema, rows):
        return rows[:, self.owner]


def shapley_of(trees, base, n_features, owner=None):
    encoding = Copies(np.arange(n_features) if owner is None else owner)
    model = TreeModel(flatten(trees, base), encoding, None)
    return TreeShapley(model, Schema.of(np.zeros((1, n_features))))


def solve(solver, rows):
    return solver(rows, Schema.of(rows))[0]


def alone(n_features):
    return [(j,) for j in range(n_features)]


def random_rows(random, n_rows, n_features):
    return random.choice([0, 1, 2, 3, 4, np.nan, np.inf, -1], (n_rows, n_features))


def random_tree(random, n_columns, depth, *, width=1, output=0, stop=0.2, symmetric=False):
    """It has level tables, repeated and contradictory splits, and branches without cover."""
    levels, left = [0], []
    for level in levels:
        splits = level < depth and (symmetric or random.random() >= stop)
        left.append(len(levels) if splits else -1)
        levels += [level + 1] * (2 if splits else 0)
    size, left = len(left), np.array(left)
    test = np.array(levels) if symmetric else np.arange(size)
    tables = random.random((size, 4)) < 0.5
    by_level = (random.random(size) < 0.3)[test] & (left >= 0)
    return Tree(
        left=left,
        right=left + 1,
        column=random.integers(n_columns, size=size)[test],
        threshold=random.integers(4, size=size)[test].astype(float),
        missing_left=(random.random(size) < 0.5)[test],
        value=random.normal(size=(size, width)),
        cover=random.integers(6, size=size).astype(float),
        output=output,
        levels_left={node: tables[test[node]] for node in np.flatnonzero(by_level)},
    )


def chain(random, columns):
    """Each split sends values above 0 to a leaf, and the others on to the next split."""
    size = 2 * len(columns) + 1
    inner = np.arange(0, size - 1, 2)
    left, column, cover = np.full(size, -1), np.zeros(size, int), np.ones(size)
    left[inner], column[inner], cover[inner + 2] = inner + 2, columns, 30
    value = random.normal(size=(size, 1))
    return Tree(left, left - 1, column, np.zeros(size), np.zeros(size, bool), value, cover)


def _goes_left(tree, node, values):
    if node in tree.levels_left:
        table = tree.levels_left[node]
        known = (values >= 0) & (values < len(table))
        left = table[np.where(known, values, -1).astype(int)]
    else:
        left = values <= tree.threshold[node]
    return np.where(np.isnan(values), tree.missing_left[node], left)


def expected(trees, base, rows, known=None):
    """Predictions for encoded rows, averaged by the covers where a cell is not `known`."""
    total = np.tile(np.array(base, float), (len(rows), 1))
    for tree in trees:
        pending = [(0, np.ones(len(rows)))]
        while pending:
            node, reach = pending.pop()
            left, right, column = tree.left[node], tree.right[node], tree.column[node]
            if left < 0:
                outputs = slice(tree.output, tree.output + tree.value.shape[1])
                total[:, outputs] += np.outer(reach, tree.value[node])
                continue
            share = _goes_left(tree, node, rows[:, column])
            if known is not None:
                both = tree.cover[left] + tree.cover[right]
                share = np.where(known[:, column], share, tree.cover[left] / both if both else 0.5)
            pending += [(left, reach * share), (right, reach * (1 - share))]
    return total


def worths(trees, base, owner, groups, rows, background=None, weights=None):
    """The worth of every coalition of groups, `(n, k)`."""
    sizes = range(len(groups) + 1)
    coalitions = [each for size in sizes for each in combinations(range(len(groups)), size)]
    known = np.array([np.isin(owner, [j for i in each for j in groups[i]]) for each in coalitions])
    if background is None:
        copies = np.tile(rows[:, owner], (len(known), 1))
        values = expected(trees, base, copies, known.repeat(len(rows), axis=0))
    else:
        mixed = np.where(known[:, None, None], rows[:, None, owner], background[:, owner])
        each = expected(trees, base, mixed.reshape(-1, len(owner)))
        values = np.average(each.reshape(-1, len(background), len(base)), axis=1, weights=weights)
    return dict(zip(map(frozenset, coalitions), np.split(values, len(known)), strict=True))


def by_definition(worth, pairs):
    g, (n, k) = max(map(len, worth)), worth[frozenset()].shape
    values, matrix = np.zeros((n, g, k)), np.zeros((n, g, g, k))
    for members, value in worth.items():
        s, others = len(members), set(range(g)) - members
        for i in others:
            gain = worth[members | {i}] - value
            values[:, i] += gain * factorial(s) * factorial(g - s - 1) / factorial(g)
            for j in others - {i} if pairs else ():
                joint = worth[members | {i, j}] - worth[members | {j}] - gain
                matrix[:, i, j] += (
                    joint * factorial(s) * factorial(g - s - 2) / factorial(g - 1) / 2
                )
    matrix[:, range(g), range(g)] = values - matrix.sum(axis=2)
    return matrix if pairs else values
