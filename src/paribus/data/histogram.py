"""What an effect keeps of a feature's data, to draw it under the curve."""

from dataclasses import dataclass

import numpy as np

from paribus.data.distribution import Distribution
from paribus.data.table.column import Column
from paribus.data.types import Array, Floats, Ints

_MARKS = 256


@dataclass(frozen=True, eq=False)
class Histogram:
    """A small sketch of the distribution function, from which bars of any width can be cut."""

    column: Column
    marks: Floats
    """Ascending finite numbers: all that occur if `complete`, else some quantiles."""
    shares: Floats
    """The share of all weight above the mark before, up to and including each mark."""
    counts: Ints
    """The rows in the same intervals."""
    complete: bool
    missing_share: float
    missing_count: int

    @classmethod
    def of(cls, column: Column, distribution: Distribution) -> "Histogram":
        total = distribution.weights.sum() + distribution.missing_weight
        finite = distribution.finite()
        marks, weights, counts = finite.values, finite.weights, finite.counts
        complete = column.is_categorical or len(marks) <= 2 * _MARKS
        if not complete:
            ranks = finite.reaching(np.linspace(0, finite.weight, _MARKS))
            # Keeping the value before each quantile too keeps a heap of equal values sharp.
            ends = np.unique(np.concatenate([np.maximum(ranks - 1, 0), ranks, [len(marks) - 1]]))
            starts = np.append(0, ends[:-1] + 1)
            marks = marks[ends]
            weights, counts = np.add.reduceat(weights, starts), np.add.reduceat(counts, starts)
        missing = float(distribution.missing_weight / total), distribution.missing_count
        return cls(column, marks, weights / total, counts, complete, *missing)

    def between(self, edges: Floats) -> Floats:
        """The share of the weight between each two ascending edges; the first is included."""
        edges = np.r_[np.nextafter(edges[0], -np.inf), edges[1:]]
        below = np.cumsum(self.shares)
        if self.complete:
            reached: Floats = np.append(0.0, below)[np.searchsorted(self.marks, edges, "right")]
            return np.diff(reached)
        return np.diff(np.interp(edges, self.marks, below, left=0))

    def level_counts(self, numbers: Floats) -> Ints:
        """The rows at each of these levels of a categorical feature."""
        counts = np.zeros(len(self.column.levels) + 1, np.int64)
        counts[self.column.codes(self.marks)] = self.counts
        counts[-1] = self.missing_count
        return counts[self.column.codes(numbers)]


def heaviest(weights: Array, count: int) -> Ints:
    """The positions of the `count` largest weights, ascending. Of equal ones the first win."""
    return np.sort(np.argsort(-weights, kind="stable")[:count])
