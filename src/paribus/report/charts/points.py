"""The points at which a chart has values: where they are across it, and what they are called."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from paribus.data.table.column import DAY, Column
from paribus.data.types import Floats, Ints
from paribus.plots.data.axis import Density, FeatureAxis
from paribus.plots.data.text import label, labels, number
from paribus.report.words import LONGEST, digits_for, value_texts

END = 1_000
"""Places run from 0 to this, so that they are short whole numbers whatever the feature holds."""

_MOST_TICKS = 6
_DATE_STEPS = (
    *("min", "15min", "h", "6h", "D", "3D", "7D", "SMS", "MS", "QS", "2QS"),
    *("YS", "2YS", "5YS", "20YS", "100YS"),
)
_NO_DENSITY = Density(*np.empty((3, 0)))


@dataclass(frozen=True)
class ChartPoints:
    name: str
    title: str
    texts: Sequence[str]
    """Ends with "missing" if `has_missing`; so does `counts`."""
    places: Floats | None = None
    """None for levels."""
    ticks: Mapping[int, str] = field(default_factory=dict)
    density: Density = _NO_DENSITY
    counts: Ints | None = None
    """0 where the count is withheld."""
    has_missing: bool = False
    is_cut: bool = False
    """Whether the feature has rarer levels too."""
    is_time: bool = False

    @property
    def n_known(self) -> int:
        return len(self.texts) - self.has_missing

    def said(self, point: int) -> str:
        """Within a sentence. A label is quoted; a number or a date is not."""
        text = self.texts[point]
        return f"“{text}”" if self.places is None and point < self.n_known else text

    @classmethod
    def of(cls, axis: FeatureAxis, has_missing: bool) -> Self:
        """The shown points of a feature. One with only two values has levels too."""
        column, missing = axis.histogram.column, ["missing"] * has_missing
        texts = [*value_texts(column, axis.numbers[axis.shown]), *missing]
        marks = axis.histogram.marks
        is_flag = len(marks) == 2 and np.array_equal(marks, axis.numbers[axis.shown])
        if axis.has_levels or is_flag or len(axis.positions) < 2:
            is_cut = axis.has_levels and len(axis.shown) < len(marks)
            return cls(axis.name, axis.title, texts, has_missing=has_missing, is_cut=is_cut)

        def place(positions: Any) -> Floats:
            forward = axis.uneven.forward if axis.uneven else np.asarray
            return np.interp(forward(positions), forward(axis.limits()), [0, END])

        ticks, bars = _ticks(axis, column), axis.density()
        return cls(
            axis.name,
            axis.title,
            texts,
            place(axis.positions),
            ticks={round(float(place(at))): text for at, text in ticks.items()},
            density=Density(place(bars.left), place(bars.right), bars.shares),
            is_time=column.kind == "date",
            has_missing=has_missing,
        )

    @classmethod
    def named(cls, title: str, names: Sequence[Any], counts: Ints | None = None) -> Self:
        """Things that are no feature's levels."""
        return cls(title, title, labels(names, LONGEST), counts=counts)

    @classmethod
    def plain(
        cls, name: str, title: str, values: Floats, texts: Sequence[str], counts: Ints | None = None
    ) -> Self:
        """Ascending numbers that are no feature."""
        margin = 0.03 * np.ptp(values) or 0.5
        limits, ticks = [values[0] - margin, values[-1] + margin], _round_numbers(values)
        places = np.interp(ticks, limits, [0, END]).round().astype(int).tolist()
        marks = [number(tick, digits_for(ticks, 3)) for tick in ticks]
        where = np.interp(values, limits, [0, END])
        return cls(
            name, title, texts, where, ticks=dict(zip(places, marks, strict=True)), counts=counts
        )


def _ticks(axis: FeatureAxis, column: Column) -> dict[float, str]:
    at = axis.positions
    if axis.kind == "date":
        return _date_ticks(at, column, is_even=not axis.uneven)
    ticks = axis.uneven.ticks(4) if axis.uneven else _round_numbers(at, column.is_integer)
    digits = 8 if axis.uneven else digits_for(ticks, 3)
    if axis.kind == "duration":
        return {tick: number(tick, digits) for tick in ticks}
    return dict(zip(ticks, value_texts(column, ticks, digits), strict=True))


def _round_numbers(at: Floats, is_whole: bool = False) -> Floats:
    """A few round numbers between the first and the last."""
    if len(at) <= 2 or not np.ptp(at):
        return np.unique(at)
    least = max(np.ptp(at) / _MOST_TICKS, is_whole or bool((at == at.round()).all()))
    steps = 10 ** np.floor(np.log10(least)) * np.array([1, 2, 5, 10])
    step = steps[steps >= least][0]
    return np.asarray(step * np.arange(np.ceil(at[0] / step), np.floor(at[-1] / step) + 1))


def _date_ticks(days: Floats, column: Column, is_even: bool) -> dict[float, str]:
    """Round dates where some fit, else the first, the middle and the last point."""
    times = pd.DatetimeIndex(column.to_values(days[[0, len(days) // 2, -1]] * DAY))
    for step in _DATE_STEPS if is_even else ():
        if times[0] + _MOST_TICKS * pd.tseries.frequencies.to_offset(step) > times[-1]:
            start = times[0].tz_localize(None).normalize()
            local = pd.date_range(start, times[-1].tz_localize(None), freq=step)
            found = local.tz_localize(column.timezone, ambiguous="NaT", nonexistent="NaT")
            times = found[found >= times[0]] if (found >= times[0]).sum() > 1 else times
            break
    are_years = (times.is_year_start & (times == times.normalize())).all()
    texts = [str(time.year) if are_years else label(time) for time in times]
    return dict(zip(column.to_numbers(times.to_series()) / DAY, texts, strict=True))
