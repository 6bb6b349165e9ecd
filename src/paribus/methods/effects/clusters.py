"""What effects need so that their bands count clusters, and not rows."""

from dataclasses import replace
from typing import Any

import numpy as np

from paribus.context.context import Context
from paribus.data.dataset import BLOCK_CELLS, Block, Table
from paribus.data.moments import MAX_CLUSTERS

_FEWEST_BUCKETS = 32
_UNKNOWN = (
    "There is no band, since the clusters of these rows are not known. For one, name a column in "
    "the Explainer's clusters=, and keep that column in this table."
)


def bucket_count(context: Context, cells: int) -> int:
    """How many sums to keep in each of so many cells: one per cluster, as far as memory allows.

    Clusters that share a bucket count as one. That keeps the band valid, but makes its width vary.
    """
    affordable = np.clip(BLOCK_CELLS // max(cells, 1), _FEWEST_BUCKETS, MAX_CLUSTERS)
    return min(context.data.n_clusters or 1, int(affordable))


def block_size(context: Context, size: int, buckets: int) -> int:
    """Every block pays for a sum per bucket, so the small blocks of trees are made larger."""
    return size if context.engine.calls_model else size * (1 + buckets // 150)


def in_buckets(block: Block, count: int) -> Block:
    return block if block.clusters is None else replace(block, clusters=block.clusters % count)


def other_rows(
    context: Context, given: Any, argument: str
) -> tuple[Context, Table, tuple[str, ...]]:
    """A context that knows the table's levels, the table, and any note on its band."""
    wider, table = context.including(given, argument)
    marked = context.in_unknown_clusters(table)
    return wider, marked, (_UNKNOWN,) * (marked is not table)
