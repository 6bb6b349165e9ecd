"""A distribution of bounded size that is the same however its rows are split or sorted.

Two values share a cell when their bits agree but for the last `shift`. The shift is the least
that leaves at most `limit` cells, so it is 0, and the sketch exact, up to `limit` distinct
values. A cell keeps its lowest value as it is, and gives the weight of all others to its highest.
Every kept value is therefore a real one, with exactly the right weight at or below it.
"""

from dataclasses import dataclass

import numpy as np

from paribus.data.distribution import Distribution
from paribus.data.types import Floats

_FRACTION_BITS = 52


def cell_limit(n_features: int) -> int:
    """32,768 up to 64 features, then fewer, so that all sketches together stay near 100 MB."""
    return max(256, min(2**15, 2**21 // n_features))


@dataclass(frozen=True)
class Sketch:
    distribution: Distribution
    shift: int
    limit: int

    @classmethod
    def of(cls, numbers: Floats, weights: Floats | None, limit: int) -> "Sketch":
        return cls(Distribution.of(numbers + 0.0, weights), 0, limit)._shrunk()  # -0 becomes 0

    def __add__(self, other: "Sketch") -> "Sketch":
        a, b = self.distribution, other.distribution
        values, slot = np.unique(np.r_[a.values, b.values], return_inverse=True)
        both = Distribution(
            values,
            np.bincount(slot, np.r_[a.weights, b.weights]).astype(np.float64),
            np.bincount(slot, np.r_[a.counts, b.counts]).astype(np.int64),
            a.missing_weight + b.missing_weight,
            a.missing_count + b.missing_count,
        )
        return Sketch(both, max(self.shift, other.shift), self.limit)._shrunk()

    def _shrunk(self) -> "Sketch":
        full, shift = self.distribution, self.shift
        bits = full.values.view(np.uint64)
        differences = bits[1:] ^ bits[:-1]
        if len(differences) >= self.limit:
            largest_to_close = int(np.partition(differences, -self.limit)[-self.limit])
            shift = min(_FRACTION_BITS, max(shift, largest_to_close.bit_length()))
        if not shift:
            return self
        is_lowest = np.r_[True, differences >> np.uint64(shift) > 0]
        ends = np.flatnonzero(is_lowest | np.r_[is_lowest[1:], True])
        starts = np.r_[0, ends[:-1] + 1]
        weights, counts = (np.add.reduceat(each, starts) for each in (full.weights, full.counts))
        missing = full.missing_weight, full.missing_count
        kept = Distribution(full.values[ends], weights, counts, *missing, exact=False)
        return Sketch(kept, shift, self.limit)
