"""What one feature may become, and how far away each such value is."""

from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np

from paribus.data.types import Floats, Name
from paribus.methods.axes.stretches import Stretches
from paribus.methods.counterfactuals.values import Precision, with_round_numbers

_STEPS = np.outer([-1, 1], [0.005, 0.012, 0.025, 0.05, 0.09, 0.15, 0.25, 0.4, 0.65]).ravel()
"""Where a model may change anywhere, these shares of the range are tried from each row."""


@dataclass(frozen=True, eq=False)
class LevelChoices:
    """Of a category, or of a block of one-hot columns. Every change has the distance 1."""

    name: Name
    columns: tuple[int, ...]
    points: Floats
    """`(levels, len(columns))`."""
    direction: int = 0
    on: Floats | None = None
    """In a block that was not folded, each column's number where it is set."""
    is_complete = True

    def changes(self, row: Floats) -> tuple[Floats, Floats]:
        """The values to try in this row, `(G, len(columns))`, and the distance of each."""
        own = row[list(self.columns)]
        points = self.points[_leads_away(self.points, own, self.direction)]
        return points, np.ones(len(points))

    def distances(self, rows: Floats, changed: Floats) -> Floats:
        return np.asarray(differs(rows, changed)[:, self.columns].any(axis=1), np.float64)

    def denser(self) -> Self:
        return self


@dataclass(frozen=True, eq=False)
class NumberChoices:
    """Of a number or a time. A change counts in ranges of X; from a missing value it counts 1."""

    name: Name
    columns: tuple[int]
    stretches: Stretches
    span: float
    median: float
    precision: Precision | None
    """None where only listed values are allowed."""
    direction: int = 0

    @property
    def is_complete(self) -> bool:
        """Whether `changes` leaves out no value that matters."""
        return self.stretches.is_complete

    @property
    def bounds(self) -> tuple[float, float]:
        return self.stretches.lows[0], self.stretches.highs[-1]

    @property
    def points(self) -> Floats:
        return self.stretches.lows[:, None]

    def denser(self) -> Self:
        """With more values to try: both ends of each stretch, and round numbers."""
        if self.precision is None or self.bounds[0] == self.bounds[1]:
            return self
        return replace(self, stretches=with_round_numbers(self.stretches, self.precision))

    def changes(self, row: Floats) -> tuple[Floats, Floats]:
        own = row[self.columns[0]]
        start = own if np.isfinite(own) else self.median
        points = np.clip(start, self.stretches.lows, self.stretches.highs)
        if self.precision and not self.is_complete:
            steps = self.precision.round((start + self.span * _STEPS).clip(*self.bounds))
            points = np.union1d(points, steps)
        points = points[_leads_away(points[:, None], own, self.direction)]
        points = points[np.argsort(abs(points - start), kind="stable")]  # of ties, the first wins
        return points[:, None], self._distances(own, points)

    def distances(self, rows: Floats, changed: Floats) -> Floats:
        own, new = rows[:, self.columns[0]], changed[:, self.columns[0]]
        return np.where(differs(own, new), self._distances(own, new), 0.0)

    def _distances(self, own: Any, new: Floats) -> Floats:
        with np.errstate(invalid="ignore", divide="ignore"):
            shares = abs(new - own) / self.span
        return np.where(np.isfinite(shares), shares, 1.0)


Choices: TypeAlias = LevelChoices | NumberChoices


def differs(first: Floats, second: Floats) -> Any:
    return (first != second) & ~(np.isnan(first) & np.isnan(second))


def _leads_away(points: Floats, own: Any, direction: int) -> Any:
    """Nothing is up or down from a missing value."""
    return (np.sign(points - own) == direction if direction else points != own).any(axis=1)
