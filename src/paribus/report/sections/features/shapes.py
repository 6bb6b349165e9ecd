"""A feature's curves in words. A number is always said to be the feature's or the prediction's."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression

from paribus.data.distribution import Distribution
from paribus.data.precision import relative_rounding
from paribus.data.types import Floats, Ints
from paribus.plots.data.text import Z95
from paribus.report.charts.curves import Curves
from paribus.report.spans import Span
from paribus.report.words import named

_CYCLES = "A cycle between the points, as within a day or week, does not show."
_CLEAR = 3.0
"""Standard errors by which an observed mean must miss, since many means are looked at."""
_WIGGLES, _TURN = 0.3, 0.1
"""Shares of a curve's variance: that a one-way course may miss, and that a turn must explain."""
_MOSTLY_RARE = 0.15
"""An effect with less of its range among ordinary values is measured between rare ones."""
_LARGE_IF_MISSING = 1 / 3
"""The share of the effect from which that of a missing value is named too."""


@dataclass(frozen=True)
class Contrast:
    """The two points of a feature's ALE between which its effect is measured."""

    chart: Curves
    low: int
    high: int
    trend: str = ""
    is_rare: bool = False

    @property
    def size(self) -> float:
        values = self.chart.curves[0].values
        return float(values[self.high] - values[self.low])

    @property
    def is_clear(self) -> bool:
        errors = self.chart.curves[0].errors
        return errors is None or self.size > Z95 * float(np.nansum(errors[[self.low, self.high]]))

    def amount(self) -> str:
        """ALE adds up steps of different rows, which can come to more than a probability can."""
        unit = self.chart.unit
        return "far" if unit.is_share and self.size > 1 else unit.size(self.size)

    @property
    def doubt(self) -> str:
        return ", which could be chance" * (not self.is_clear)

    def text(self) -> str:
        said, name = self.chart.points.said, named(self.chart.points.name)
        where = f"where {name} is {said(self.high)} than where it is {said(self.low)}"
        return f"{self.amount()} higher {where}{self.doubt}"


def contrasts(chart: Curves, span: Span) -> list[Contrast]:
    """That of the ordinary values, and that of a missing value where it is large."""
    values, n_known = chart.curves[0].values, chart.points.n_known
    found = [_extremes(chart, span.ordinary), _extremes(chart, np.arange(n_known), is_rare=True)]
    ordinary, whole = (each.size if each else 0.0 for each in found)
    main = found[ordinary < _MOSTLY_RARE * whole]
    missing = None
    if span.has_missing and n_known and not _is_flat(values[[span.typical, -1]]):
        low, high = sorted([span.typical, n_known], key=values.__getitem__)
        missing = Contrast(chart, low, high)
    if main and missing and not (missing.size > _LARGE_IF_MISSING * main.size and missing.is_clear):
        missing = None
    return [each for each in (main, missing) if each]


def _extremes(chart: Curves, places: Ints, is_rare: bool = False) -> Contrast | None:
    values = chart.curves[0].values[places]
    if len(values) < 2 or _is_flat(values):
        return None
    trend = "" if chart.points.places is None else _trend(values)
    # Of equal extremes the outermost are named, so that a step is not tied to one point.
    first, last = (np.flatnonzero(values == end) for end in (values.min(), values.max()))
    ends = (first[0], last[-1]) if first[0] < last[0] else (first[-1], last[0])
    low, high = places[list(ends)].tolist()
    return Contrast(chart, low, high, trend, is_rare)


def direction(chart: Curves, found: list[Contrast]) -> str:
    """Which way a feature's ALE goes, and how far."""
    points, name = chart.points, named(chart.points.name)
    if not found and points.is_time:
        return f"The {chart.quantity} has no trend over {name}. {_CYCLES}"
    if not found:
        return f"Over this range, small changes in {name} leave the {chart.quantity} as it is."
    first, *others = found
    sentence = f"Other things held equal, the {chart.quantity} is {first.text()}."
    if first.trend and first.is_clear:
        sentence = (
            f"Other things held equal, the {chart.quantity} {first.trend} as {name} grows. It is "
            f"{first.text()}."
        )
    sentence += " Few rows have such values; elsewhere it has little effect." * first.is_rare
    for each in others:
        way = "higher" if each.high == points.n_known else "lower"
        usual = points.said(min(each.low, each.high))
        sentence += f" Where {name} is missing, it is {each.amount()} {way} than at {usual}."
    return sentence


def gist(found: list[Contrast]) -> str:
    """The same in a few words, beside the feature's name."""
    if not found:
        return "No effect on average."
    largest = max(found, key=lambda each: each.size)
    high, low = (largest.chart.points.said(each) for each in (largest.high, largest.low))
    high, low = ("when missing" if each == "missing" else f"at {each}" for each in (high, low))
    contrast = f"{largest.amount()} higher {high} than {low}{largest.doubt}"
    return f"Other things equal, the prediction is {contrast}."


def scope(chart: Curves) -> str:
    """To follow a sentence that does not speak for all of a feature's levels."""
    count = chart.points.n_known
    return f" That is among its {count} commonest labels; others may differ." * chart.points.is_cut


def ice_sentence(chart: Curves, rows: Floats, found: list[Contrast]) -> str:
    """`rows` holds every row's curve. It speaks of the same two points as the ALE does."""
    points, unit, name = chart.points, chart.unit, named(chart.points.name)
    values = chart.curves[0].values
    mean, missing = values[: points.n_known], ""
    if points.has_missing:
        missing = f" With the value missing, the average is {unit.amount(values[-1])}."
    if len(mean) < 2:
        return f"With {name} set to {points.said(0)}, it averages {unit.amount(mean[0])}.{missing}"
    if _is_flat(mean):
        if _is_flat((rows - rows[:, :1]).ravel(), np.abs(rows).max()):
            if points.is_time:
                return f"Each row's prediction is the same at all these times. {_CYCLES}{missing}"
            return f"Over this range, {name} changes no prediction.{missing}"
        return f"{name} raises some predictions and lowers others, which cancels on average."
    start, end = sorted((int(mean.argmin()), int(mean.argmax())))
    if found and max(found[0].low, found[0].high) < len(mean):
        start, end = sorted((found[0].low, found[0].high))
    before, after = unit.apart(mean[start], mean[end])
    sentence = (
        f"With {name} set to {points.said(start)}, the {chart.quantity} averages {before}; with it "
        f"set to {points.said(end)}, the average is {after}."
    )
    low, high = Distribution.of(rows[:, end] - rows[:, start]).quantiles(np.array([0.1, 0.9]))
    if high - low <= 0.25 * abs(mean[end] - mean[start]):
        return f"{sentence} Most rows change by about the same amount.{missing}"
    return (
        f"{sentence} Rows differ: for 8 in 10 the change is between {unit.change(low)} and "
        f"{unit.change(high)}.{missing}"
    )


def fit_sentence(chart: Curves) -> str:
    """Name the point at which the observed mean is most clearly not the predicted one."""
    predicted, observed = chart.curves
    assert observed.errors is not None
    assert chart.points.counts is not None
    errors = observed.errors
    if chart.unit.is_share:  # a few rows that are all of one class show no spread of their own
        expected = predicted.values * (1 - predicted.values) / chart.points.counts.clip(1)
        errors = np.fmax(errors, np.sqrt(expected.clip(0)))
    misses = np.abs(observed.values - predicted.values)
    # Where y hardly varies within a bin, a miss can be clear and yet too small to matter.
    least = 0.05 * (np.nanmax(observed.values) - np.nanmin(observed.values))
    is_clear = misses > np.fmax(
        _CLEAR * errors, least + relative_rounding() * np.abs(observed.values)
    )
    if not is_clear.any():
        return "No clear miss: the model's averages agree with the data's, allowing for chance."
    worst = int(np.where(is_clear, misses, 0).argmax())
    expects, finds = chart.unit.apart(predicted.values[worst], observed.values[worst])
    return (
        f"The largest clear miss is where {named(chart.points.name)} is "
        f"{chart.points.said(worst)}: the model predicts {expects} on average, and the data shows "
        f"{finds}."
    )


def _trend(values: Floats) -> str:
    """The simplest shape that fits a curve, so that a booster's wiggles do not hide its course."""

    def miss(part: Floats, is_rising: bool) -> float:
        fitted = isotonic_regression(part, increasing=is_rising).x
        return float(((part - fitted) ** 2).sum() / (len(values) * values.var()))

    one_way = {"rises": miss(values, True), "falls": miss(values, False)}
    peak, trough = int(values.argmax()), int(values.argmin())
    two_ways = {
        "rises and then falls": miss(values[: peak + 1], True) + miss(values[peak:], False),
        "falls and then rises": miss(values[: trough + 1], False) + miss(values[trough:], True),
    }
    straight, bent = (min(each, key=each.__getitem__) for each in (one_way, two_ways))
    if one_way[straight] <= _WIGGLES and one_way[straight] - two_ways[bent] <= _TURN:
        return "mostly " * (one_way[straight] > 1e-12) + straight
    return bent if two_ways[bent] <= _TURN else "goes up and down"


def _is_flat(values: Floats, size: float | None = None) -> bool:
    scale = np.abs(values).max() if size is None else size
    return not np.ptp(values) > relative_rounding() * scale
