"""Telling rows apart by a feature: a ramp for numbers and times, a colour for each level."""

from dataclasses import dataclass

import numpy as np

from paribus.data.histogram import heaviest
from paribus.data.table.column import Column
from paribus.data.types import Bools, Floats, Ints
from paribus.plots.data.text import cell, label, labels

MAX_LEVELS = 7
_MIN_SHARE = 0.02
"""Among many levels, one with fewer of the rows is not worth a colour."""


@dataclass(frozen=True, eq=False)
class Colouring:
    """It has either `shares` or `codes`."""

    name: str
    missing: Bools
    shares: Floats | None = None
    """Each row's place on the ramp, from 0 to 1."""
    ends: tuple[str, ...] = ()
    """The values at the ends of the ramp."""
    codes: Ints | None = None
    """Each row's place in `levels`; -1 for the others."""
    levels: tuple[str, ...] = ()
    others: str = ""
    """What to call the levels without a colour, if there are any."""

    @classmethod
    def of(cls, column: Column, numbers: Floats, few: int = 4) -> "Colouring":
        """Numbers that take only `few` values are coloured as levels."""
        finite, name = numbers[np.isfinite(numbers)], label(column.name, 120)
        if column.is_categorical or len(np.unique(finite)) <= few:
            return _by_level(name, column, numbers)
        ends = tuple(cell(column, end) for end in np.unique([finite.min(), finite.max()]))
        return cls(name, np.isnan(numbers), rank_shares(numbers), ends)


def rank_shares(numbers: Floats) -> Floats:
    """Ranks from 0 to 1, so that neither an outlier nor a long tail washes the colours out."""
    is_known = ~np.isnan(numbers)
    _, places, counts = np.unique(numbers[is_known], return_inverse=True, return_counts=True)
    shares = np.full(len(numbers), 0.5)
    if len(counts) > 1:
        ranks = counts.cumsum() - counts / 2
        shares[is_known] = ((ranks - ranks[0]) / np.ptp(ranks))[places]
    return shares


def _by_level(name: str, column: Column, numbers: Floats) -> Colouring:
    """The commonest levels get a colour each."""
    missing = np.isnan(numbers)
    used, counts = np.unique(numbers[~missing], return_counts=True)
    room = len(used)
    if room > MAX_LEVELS:
        room = min(MAX_LEVELS - 1, int((counts >= _MIN_SHARE * len(numbers)).sum()))
    named = used[heaviest(counts, room)]
    others = "others" if room else f"{len(used):,} rare levels"
    return Colouring(
        name,
        missing,
        codes=np.where(np.isin(numbers, named), np.searchsorted(named, numbers), -1),
        levels=tuple(labels(column.to_values(named), 18, column=column)),
        others=others * (room < len(used)),
    )
