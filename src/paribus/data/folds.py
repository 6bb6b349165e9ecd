"""Dealing rows into folds, with each cluster kept whole."""

import numpy as np

from paribus.data.dataset import Table
from paribus.data.keys import scramble
from paribus.data.types import Ints


def deal(table: Table, labels: Ints | None, count: int, seed: int) -> Ints:
    """A fold for each row, by its content and evenly within each class of `labels`.

    Without clusters, each row is its own. A cluster that alone has some class gets -1: it is never
    held out, so that every fit knows every class. With too few clusters, the last folds are empty.
    """
    labels = np.zeros(table.n_rows, np.intp) if labels is None else labels
    codes = np.arange(table.n_rows) if table.clusters is None else table.clusters
    _, cluster, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    keys, counted = np.zeros(len(sizes), np.uint64), table.weights > 0
    np.add.at(keys, cluster[counted], table.keys)
    rarest, is_alone = _rarest_classes(labels, cluster, len(sizes))
    # Clusters of about one size follow each other, so the folds get about as many rows.
    order = np.lexsort((scramble(keys, seed + 1), np.log2(sizes).astype(np.intp), rarest))
    folds = np.empty(len(sizes), np.intp)
    folds[order] = np.arange(len(sizes)) % count
    return np.asarray(np.where(is_alone, -1, folds)[cluster])


def _rarest_classes(labels: Ints, cluster: Ints, n_clusters: int) -> tuple[Ints, Ints]:
    """For each cluster, its class that the fewest clusters have, and whether no other has it."""
    pairs = np.unique(labels.astype(np.int64) * n_clusters + cluster)
    label, owner = np.divmod(pairs, n_clusters)
    n_owners = np.bincount(label)
    order = np.lexsort((n_owners[label], owner))
    rarest = label[order[owner[order].searchsorted(np.arange(n_clusters))]]
    return rarest, n_owners[rarest] == 1
