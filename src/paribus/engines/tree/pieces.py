"""Cutting a block's work into pieces for `threads.parallel_map`.

The cuts depend on the job alone, never on the threads, so sums always add up in the same order.
"""

from itertools import pairwise

import numpy as np

from paribus.data.types import Ints
from paribus.models.trees.forest import Forest

_RUN_NODES = 2**15
"""Also bounds the memory for the bitsets of a run's splits."""


def tree_runs(forest: Forest) -> list[slice]:
    """Every kernel sums a row's own score by these runs, so an unchanged row has the same bits."""
    return runs(np.diff(forest.roots), _RUN_NODES)


def runs(sizes: Ints, least: int) -> list[slice]:
    """Consecutive items, in runs of about equal total size that is about `least` or more."""
    ends = np.cumsum(sizes)
    total = int(ends[-1]) if len(ends) else 0
    if 0 < total < 2 * least:
        return [slice(0, len(sizes))]
    cuts = np.linspace(0, total, max(1, total // least) + 1)[1:-1]
    edges = sorted({0, *ends.searchsorted(cuts, "right").tolist(), len(sizes)})
    return [slice(start, stop) for start, stop in pairwise(edges)]


def slices(count: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, count, size)]
