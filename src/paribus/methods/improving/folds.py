"""Dealing rows into folds."""

import numpy as np

from paribus.data.dataset import Table
from paribus.data.keys import scramble
from paribus.data.types import Ints


def deal(table: Table, labels: Ints | None, count: int, seed: int) -> Ints:
    """A fold for each row, by its content and evenly within each class.

    The only row of a class gets -1: it is never held out, so that every fit knows every class.
    """
    labels = np.zeros(table.n_rows, dtype=np.intp) if labels is None else labels
    folds = np.empty(table.n_rows, dtype=np.intp)
    folds[np.lexsort((scramble(table.keys, seed + 1), labels))] = np.arange(table.n_rows) % count
    return np.where(np.bincount(labels)[labels] > 1, folds, -1)
