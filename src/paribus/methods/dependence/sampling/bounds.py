"""Rules that one column never exceeds another: a part and its total, a start and an end.

A mixture's smooth components spill over such an edge, above all where many rows lie right on it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paribus.data.types import Bools, Floats, Ints
from paribus.methods.dependence.sampling.margins import Margin

_BROKEN_BY_CHANCE = 10
"""A rule counts if this many rows break it once the columns are shuffled apart."""
_FIRST_ROWS = 32


@dataclass(frozen=True)
class Bound:
    lesser: int
    greater: int
    lesser_values: Floats
    """All that occur, ascending."""
    greater_values: Floats

    def enforce(self, drawn: Floats, is_present: Bools) -> None:
        """Move an absent value that breaks the rule to the nearest one that occurs and keeps it."""
        low, high = drawn[..., self.lesser], drawn[..., self.greater]
        at = (low > high) & ~is_present[:, self.lesser]
        low[at] = self.lesser_values[self.lesser_values[1:].searchsorted(high[at], "right")]
        at = (low > high) & ~is_present[:, self.greater]
        high[at] = self.greater_values[self.greater_values[:-1].searchsorted(low[at])]


def bounds_among(columns: Ints, margins: Sequence[Margin], rows: Floats) -> list[Bound]:
    """The rules that all `rows` keep, which are in random order."""
    numeric = columns[[margins[j].is_numeric for j in columns]]
    first = rows[:_FIRST_ROWS, numeric]
    bounds = []
    for pair in numeric[np.argwhere(~(first[:, :, None] > first[:, None]).any(axis=0))]:
        low, high = rows[:, pair].T
        is_rule = pair[0] != pair[1] and not (low > high).any()
        if is_rule and (low > np.roll(high, 1)).sum() >= _BROKEN_BY_CHANCE:
            values = (np.unique(each[~np.isnan(each)]) for each in (low, high))
            bounds.append(Bound(int(pair[0]), int(pair[1]), *values))
    return bounds
