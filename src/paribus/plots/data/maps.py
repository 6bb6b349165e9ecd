"""Heat maps: of cells over two features, and of a number for each pair of features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paribus.data.types import Bools, Floats, Ints, Name
from paribus.plots.data.axis import FeatureAxis


@dataclass(frozen=True, eq=False)
class CellMap:
    across: FeatureAxis
    up: FeatureAxis
    edges: tuple[Floats, Floats]
    """Of the cells, as positions."""
    values: Floats
    """`(across, up)`."""
    empty: Bools
    title: str
    quantity: str
    notes: Sequence[str] = ()
    diverging: bool = False
    counts: Ints | None = None
    """Each cell's rows, to write where there is room."""
    dots: tuple[Floats, Floats] | None = None
    """The positions of some rows."""
    has_contours: bool = False
    """Whether the values are better drawn as a surface through the axes' own positions."""

    @property
    def limits(self) -> tuple[float, float]:
        """The ends of the colour scale. A diverging one is centred on zero."""
        seen = self.values if self.empty.all() else self.values[~self.empty]
        seen = seen[np.isfinite(seen)]
        low, high = (seen.min(), seen.max()) if seen.size else (0.0, 0.0)
        if self.diverging:
            reach = max(-low, high) or 1.0
            return -reach, reach
        if is_flat(low, high):
            half = 0.05 * abs(high) or 0.5
            return low - half * (low != 0), high + half  # no negative counts or errors
        return low, high


@dataclass(frozen=True, eq=False)
class Matrix:
    names: Sequence[Name]
    labels: Sequence[str]
    values: Floats
    limit: float
    """The top of the colour scale, which starts at 0. The diagonal stays off it."""
    title: str
    quantity: str
    notes: Sequence[str] = ()
    shows_diagonal: bool = False


def is_flat(low: float, high: float) -> bool:
    """Whether a range is nothing but rounding."""
    return bool(high - low <= 1e-14 * max(-low, high))
