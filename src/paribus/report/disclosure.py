"""The rule of five: outside the rows that it shows, the page says nothing of fewer rows than that.

`subjects` has a number for each row, which the rows of one cluster share, so clusters are counted
where there are any. `slots` has each row's label, bin or group, as a number from 0.
"""

from collections.abc import Sequence
from itertools import compress

import numpy as np
import pandas as pd

from paribus.data.dataset import Table
from paribus.data.types import Bools, Floats, Ints

FEWEST = 5


def subjects_of(table: Table) -> Ints:
    return np.arange(table.n_rows) if table.clusters is None else table.clusters


def is_enough(subjects: Ints) -> bool:
    return len(np.unique(subjects)) >= FEWEST


def _sizes(subjects: Ints, slots: Ints, count: int = 0) -> Ints:
    stride = subjects.max(initial=0) + np.int64(1)
    return np.bincount(np.unique(slots * stride + subjects) // stride, minlength=count)


def nameable(subjects: Ints, numbers: Floats) -> Floats:
    """The values that enough subjects have, ascending, with NaN last if it is one of them."""
    values, slots = np.unique(numbers, return_inverse=True)
    return np.asarray(values[_sizes(subjects, slots) >= FEWEST])


def without_extremes(subjects: Ints, numbers: Floats) -> Floats:
    """The numbers, clipped to those of the fifth subject from each end."""
    by_subject = pd.Series(numbers).groupby(subjects)
    low, high = by_subject.min().nsmallest(FEWEST).max(), by_subject.max().nlargest(FEWEST).min()
    return np.asarray(numbers.clip(low, high) if low <= high else 0 * numbers + numbers.mean())


def withheld(subjects: Ints, slots: Ints, count: int, is_hidden: Bools | bool = False) -> Bools:
    """The slots that get no figure of their own: the small ones, and those hidden already.

    The total less the other slots gives the figure of all withheld ones together. Where those are
    too few even then, the smallest of the others is withheld with them.
    """
    sizes = _sizes(subjects, slots, count)
    is_small = (sizes < FEWEST) | is_hidden
    if is_small[slots].any() and not is_enough(subjects[is_small[slots]]):
        is_small[np.where(is_small, np.inf, sizes).argmin()] = True
    return np.asarray(is_small)


def pooled(subjects: Ints, slots: Ints, names: Sequence[str], rest: str) -> tuple[Ints, list[str]]:
    """The slots and their names, after the withheld ones are made one.

    `rest` is what to call the small slots, and any slot past the last of `names`.
    """
    count = len(names)
    slots = slots.clip(max=count)
    is_past = np.arange(count + 1) == count
    is_pooled = withheld(subjects, slots, count + 1, is_past)
    is_small = is_past | (_sizes(subjects, slots, count + 1) < FEWEST)
    last = " and ".join([*compress(names, is_pooled & ~is_small), rest])
    kept = list(compress(names, ~is_pooled))
    places = np.where(is_pooled, len(kept), (~is_pooled).cumsum() - 1)[slots]
    return places, kept + [last] * bool(is_pooled[slots].any())


def joined(subjects: Ints, slots: Ints) -> Ints:
    """Slots that have an order, after each small one has joined a neighbour."""
    return np.asarray(((_sizes(subjects, slots) >= FEWEST).cumsum() - 1).clip(0)[slots])
