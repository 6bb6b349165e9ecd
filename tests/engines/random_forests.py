"""Random forests with every kind of split, and a plain walk that defines their predictions."""

import math
from dataclasses import dataclass

import numpy as np

from paribus.data.table.schema import Schema
from paribus.engines.generic.engine import GenericEngine
from paribus.engines.tree.engine import TreeEngine
from paribus.models.predictor import Predictor
from paribus.models.tree_model import TreeModel
from paribus.models.trees.forest import Tree, flatten

N_FEATURES = 4


@dataclass(frozen=True)
class WithNegatedFirst:
    """The first feature owns two encoded columns, as it would after one-hot encoding."""

    owner = np.array([*range(N_FEATURES), 0])

    def __call__(self, schema, rows):
        return np.column_stack([rows, -rows[:, 0]])


def random_values(rng, shape):
    return rng.choice([-np.inf, -1, 0, 0.5, 1, 2, 3, 7, np.inf, np.nan], shape)


def random_tree(rng, depth, width, output):
    children, pending = [], [0]
    for level in pending:
        splits = bool(level < depth and rng.random() < 0.8)
        children.append(len(pending) if splits else -1)
        pending += [level + 1] * 2 * splits
    left, size = np.array(children), len(children)
    return Tree(
        left=left,
        right=left + 1,
        column=rng.integers(0, N_FEATURES + 1, size),
        threshold=rng.choice([-1, 0, 0.5, 1, 2, np.inf], size),
        missing_left=rng.random(size) < 0.5,
        value=rng.normal(size=(size, width)),
        cover=rng.integers(0, 4, size).astype(float),
        output=output,
        levels_left={
            n: rng.random(4) < 0.5 for n in np.flatnonzero(left > 0) if rng.random() < 0.3
        },
    )


def next_node(tree, node, value):
    if math.isnan(value):
        left = tree.missing_left[node]
    elif node in tree.levels_left:
        left = tree.levels_left[node][int(value) if 0 <= value < 3 else 3]
    else:
        left = value <= tree.threshold[node]
    return tree.left[node] if left else tree.right[node]


def leaf_of(tree, row):
    node = 0
    while tree.left[node] >= 0:
        node = next_node(tree, node, row[tree.column[node]])
    return node


def walk(trees, base, rows):
    scores, encoded = np.tile(base, (len(rows), 1)), WithNegatedFirst()(None, rows).tolist()
    for tree in trees:
        leaves = [leaf_of(tree, row) for row in encoded]
        scores[:, tree.output : tree.output + tree.value.shape[1]] += tree.value[leaves]
    return scores


def random_engines(rng, link=None):
    """The trees, their base, and both engines for them."""
    k = int(rng.integers(1, 4))
    width = k if rng.random() < 0.5 else 1
    trees = [
        random_tree(rng, rng.integers(0, 7), width, int(rng.integers(k - width + 1)))
        for _ in range(rng.integers(1, 5))
    ]
    base = rng.normal(size=k)
    return trees, base, engines_for(trees, base, link)


def engines_for(trees, base, link=None):
    def score(rows):
        return walk(trees, base, rows)

    respond = (lambda rows: link.respond(score(rows))) if link else score
    predictor = Predictor(None, respond, tuple(range(len(base))), link=link, score=score)
    schema = Schema.of(np.zeros((1, N_FEATURES)))
    model = TreeModel(flatten(trees, base), WithNegatedFirst(), link)
    return TreeEngine(predictor, schema, model), GenericEngine(predictor, schema)
