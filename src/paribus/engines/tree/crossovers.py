"""Where lists of rows overtake bitsets. A wrong choice costs time, never accuracy.

Bitsets cost a step per node, and lists a step per row and level. The numbers were measured on
random forests of 12 and 40 features, with 500 to 130,000 nodes a tree and 100 to 2,048 rows.
"""

import numpy as np

from paribus.data.types import Ints
from paribus.engines.tree.bitsets.rowsets import SET_ROWS

SMALL_TREE_NODES = 1_000
"""Up to this mean size of a tree, bitsets serve any number of rows."""

_SMALL_JOB_STEPS = 2**19
_ROWS_PER_NODE, _LEAST_NODES = 4, 128
_FEATURES_PER_WALK = 12
_CHEAP_POINTS, _MOST_POINTS = 100, 2_000


def is_small_job(tree_nodes: Ints, n_predictions: int, width: int) -> bool:
    """Whether it takes only milliseconds with the kernel that checked the reading.

    That spares a first, small example the seconds in which a quicker one would compile.
    """
    return n_predictions * (len(tree_nodes) + width) <= _SMALL_JOB_STEPS


def bitsets_swap_faster(tree_nodes: Ints) -> bool:
    return bool(tree_nodes.mean() <= SMALL_TREE_NODES)


def bitsets_predict_faster(tree_nodes: Ints, n_rows: int) -> bool:
    return bool(min(n_rows, SET_ROWS) >= _ROWS_PER_NODE * max(tree_nodes.mean(), _LEAST_NODES))


def bitsets_sum_faster(
    tree_nodes: Ints, n_rows: int = SET_ROWS, n_features: float = np.inf, n_points: float = 1
) -> bool:
    """Whether one walk for `n_features` beats making each row's curves, of `n_points` each."""
    per_curve = np.clip(n_points, _CHEAP_POINTS, _MOST_POINTS) / _CHEAP_POINTS
    by_lists = min(n_rows, SET_ROWS) * min(n_features, _FEATURES_PER_WALK) * per_curve
    return bool(tree_nodes.mean() <= max(SMALL_TREE_NODES, by_lists))
