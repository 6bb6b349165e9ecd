"""Reading `clusters`: the customers, patients or shops whose rows are not independent."""

from typing import Any

import numpy as np
import pandas as pd

from paribus.data.arguments.messages import Argument, Message
from paribus.data.arguments.warning import warn
from paribus.data.keys import scramble
from paribus.data.table.targets import per_row
from paribus.data.types import Array, Ints, Words

ENOUGH_CLUSTERS = 20
BUCKETS = 500
"""On Dask, where a cluster may span partitions, its code is a hash of its label below this."""

_CLUSTERS = Argument("clusters")


def cluster_labels(clusters: Any, X: Any, n_rows: int) -> Array:
    labels = per_row("clusters", clusters, X, n_rows)
    if labels.ndim != 1:
        problem = f" must be one column, but its shape is {labels.shape}."
        raise ValueError(Message(_CLUSTERS, problem))
    if (is_missing := pd.isna(labels)).any():
        first = int(is_missing.argmax())
        row = X.index[first] if isinstance(X, pd.DataFrame) else first
        problem = f" has no label in row {row}. Give each such row a label, or drop it."
        raise ValueError(Message(_CLUSTERS, problem))
    return labels


def cluster_codes(labels: Array) -> Ints:
    """Numbers from 0, in an order that looks random and does not depend on that of the rows.

    A row without a label, as a new customer's in another table, is a cluster of its own.
    """
    codes, distinct = pd.factorize(labels)
    ranks = cluster_hashes(distinct).argsort(kind="stable").argsort()
    is_alone = codes < 0
    after_last = len(ranks) - 1 + is_alone.cumsum()
    return np.asarray(np.where(is_alone, after_last, np.append(ranks, 0)[codes]))


def cluster_hashes(labels: Array) -> Words:
    """The same for a label in every partition."""
    return scramble(pd.util.hash_array(labels))


def check_cluster_count(count: int) -> None:
    """`count` is the number of clusters that have any weight."""
    if count < 2:
        problem = " puts all rows in one cluster, but a standard error needs at least two."
        raise ValueError(Message(_CLUSTERS, problem))
    if count < ENOUGH_CLUSTERS:
        note = (
            f" has only {count} clusters. With fewer than {ENOUGH_CLUSTERS}, standard errors, "
            "intervals and p-values are themselves uncertain."
        )
        warn(Message(_CLUSTERS, note))
