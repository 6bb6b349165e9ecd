"""The chart of one feature: curves with bands, over the data, beside a slot for missing values."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from paribus.data.types import Floats
from paribus.plots.data.axis import FeatureAxis
from paribus.plots.data.colouring import Colouring
from paribus.plots.data.text import Z95, labels

MAX_SERIES = 8


@dataclass(frozen=True, eq=False)
class Series:
    """A curve, or a dot for each level, from left to right."""

    positions: Floats
    values: Floats
    errors: Floats | None = None
    """Standard errors."""
    missing: float | None = None
    missing_error: float = np.nan
    label: Any = ""
    """A class, a level or a name; `CurveChart.labels` has it as text."""
    colour: int | None = None
    """A place in the palette, if not the series' own place in its chart."""
    line: Literal["solid", "dashed", "none"] = "solid"
    marked: tuple[float, ...] | None = None
    """The two positions between which the curve is drawn thick."""

    @classmethod
    def on(
        cls,
        axis: FeatureAxis,
        values: Floats,
        errors: Floats | None = None,
        positions: Floats | None = None,
        **fields: Any,
    ) -> "Series":
        """From values at the axis's whole grid, or at other positions on it."""
        at = axis.place(axis.numbers) if positions is None else positions
        shown = np.argsort(at, kind="stable")[: np.count_nonzero(~np.isnan(at))]
        return cls(at[shown], values[shown], None if errors is None else errors[shown], **fields)

    @property
    def low(self) -> Floats:
        """The lower ends of the 95% intervals; NaN where there are none."""
        return self.values - Z95 * (np.nan if self.errors is None else self.errors)

    @property
    def high(self) -> Floats:
        return self.values + Z95 * (np.nan if self.errors is None else self.errors)

    @property
    def missing_interval(self) -> tuple[float, float] | None:
        if self.missing is None or np.isnan(self.missing):
            return None
        half = Z95 * np.nan_to_num(self.missing_error)
        return self.missing - half, self.missing + half


@dataclass(frozen=True, eq=False)
class Lines:
    """Single rows' curves."""

    values: Floats
    """`(lines, shown points)`; NaN where a line is left out."""
    total: int
    """The rows that these are a sample of."""
    own_positions: Floats | None = None
    own_values: Floats | None = None
    """With `own_positions`, where each row itself is. NaN marks nothing."""
    own_missing: Floats | None = None
    """The values of rows that miss the feature, for its slot; NaN for the others."""
    colouring: Colouring | None = None

    @property
    def key(self) -> str:
        count = len(self.values)
        rows = f"{count:,} of {self.total:,} rows" if count < self.total else "one per row"
        plausible = ", where plausible" * bool(np.isnan(self.values).any())
        dots = " Dots: each row's own value." * (self.own_values is not None)
        return f"Thin lines: {rows}{plausible}.{dots}"


class Shading(NamedTuple):
    """Stretches of the axis, each with the share of its synthetic rows outside the data."""

    left: Floats
    right: Floats
    shares: Floats

    @classmethod
    def on(cls, axis: FeatureAxis, positions: Floats, shares: Floats) -> "Shading":
        series = Series.on(axis, shares, positions=positions)
        at = series.positions
        if axis.has_levels or len(at) < 2:
            return cls(at - 0.5, at + 0.5, series.values)
        edges = np.r_[at[0], (at[:-1] + at[1:]) / 2, at[-1]]
        return cls(edges[:-1], edges[1:], series.values)


@dataclass(frozen=True, eq=False)
class CurveChart:
    axis: FeatureAxis
    series: Sequence[Series]
    title: str
    quantity: str
    notes: Sequence[str] = ()
    _: KW_ONLY
    heading: Any = None
    """What tells the series apart."""
    letters: float = 28
    """The length to which their labels are shortened."""
    lines: Lines | None = None
    shading: Shading | None = None
    spreads: Floats | None = None
    """The standard deviation of the rows' changes on the way to each shown point."""
    shows_missing: bool = True
    zero_line: bool = False
    are_shares: bool = False

    @property
    def labels(self) -> list[str]:
        return labels((each.label for each in self.series), self.letters)

    @property
    def has_slot(self) -> bool:
        """Whether there is a slot for missing values."""
        own = None if self.lines is None else self.lines.own_missing
        has_own = own is not None and not np.isnan(own).all()
        return has_own or (self.shows_missing and self.axis.missing_count > 0)

    @property
    def key(self) -> list[str]:
        """What the marks mean."""
        if not len(self.axis.positions):
            return ["This feature has no values to draw."]
        key = [] if self.lines is None else [self.lines.key]
        uncertain = [e for e in self.series if e.errors is not None and (e.errors > 0).any()]
        if self.series and self.lines is not None:
            key.append("Bold: their mean, with its 95% interval.")
        elif uncertain:
            has_band = not self.axis.has_levels and any(e.line != "none" for e in uncertain)
            key.append(f"{'Band' if has_band else 'Whiskers'}: 95% interval of the mean.")
        if self.spreads is not None:
            marks = "Thick bars" if self.axis.has_levels else "Wedges"
            step = "from the level before" if self.axis.has_levels else "across each bin"
            key.append(f"{marks}: ± 1 SD of the rows' changes {step}.")
        if self.shading is not None and len(self.shading.shares):
            key.append(f"Shading: rows outside the data, up to {self.shading.shares.max():.0%}.")
        return key
