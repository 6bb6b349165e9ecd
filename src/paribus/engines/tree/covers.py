"""The PDP by training covers, which needs no rows.

score(point) = sum over leaves of value * [point passes the leaf's free splits]
                                        * product of the training shares at its other splits
"""

import numpy as np

from paribus.data.types import Floats, Words
from paribus.engines.tree.compiling import kernel, step
from paribus.engines.tree.points import Points, add_steps, is_free, points_reaching
from paribus.models.trees.forest import Forest


def cover_scores(forest: Forest, points: Points) -> Floats:
    """`(G, k)` raw scores."""
    steps = np.zeros((len(forest.base), points.size + 1))
    _add_leaves(forest, points, np.empty_like(points.everything), steps)
    return forest.base + np.cumsum(steps[:, :-1], axis=1).T


@kernel
def _add_leaves(forest: Forest, points: Points, members: Words, steps: Floats) -> None:
    for tree in range(len(forest.output)):
        for node in range(forest.roots[tree], forest.roots[tree + 1]):
            if forest.right[node] < 0 and points_reaching(forest, points, node, members):
                share = _fixed_share(forest, points, node)
                add_steps(forest.value[node], share, members, steps[forest.output[tree] :])


@step
def _fixed_share(forest: Forest, points: Points, node: int) -> float:
    share = 1.0
    while forest.parent[node] >= 0:
        if not is_free(forest, points, forest.parent[node]):
            share *= forest.share[node]
        node = forest.parent[node]
    return share
