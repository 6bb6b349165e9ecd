"""A feature's curves in words. A number is always said to be the feature's or the prediction's."""

import numpy as np

from paribus.data.distribution import Distribution
from paribus.data.precision import relative_rounding
from paribus.data.types import Floats
from paribus.report.charts.curves import Curves
from paribus.report.words import named

_CLEAR = 3.0
"""Standard errors by which an observed mean must miss, since many means are looked at."""


def ice_sentence(chart: Curves, rows: Floats) -> str:
    """`rows` holds every row's curve at the chart's points."""
    points, unit, name = chart.points, chart.unit, named(chart.points.name)
    values = chart.curves[0].values
    mean, missing = values[: points.n_known], ""
    if points.has_missing:
        missing = f" With the value missing, the average is {unit.amount(values[-1])}."
    if len(mean) < 2:
        return f"{name} has too few different values to draw a curve.{missing}"
    if _is_flat(mean):
        if _is_flat((rows - rows[:, :1]).ravel(), np.abs(rows).max()):
            return f"Over this range, {name} changes no prediction.{missing}"
        return f"{name} raises some predictions and lowers others, which cancels on average."
    start, end = sorted((int(mean.argmin()), int(mean.argmax())))
    before, after = unit.apart(mean[start], mean[end])
    sentence = (
        f"With {name} set to {points.said(start)}, the {chart.quantity} averages {before}; with it "
        f"set to {points.said(end)}, the average is {after}."
    )
    low, high = Distribution.of(rows[:, end] - rows[:, start]).quantiles(np.array([0.1, 0.9]))
    if high - low <= 0.25 * np.ptp(mean):
        return f"{sentence} Most rows change by about the same amount.{missing}"
    return (
        f"{sentence} Rows differ: for 8 in 10 the change is between {unit.change(low)} and "
        f"{unit.change(high)}.{missing}"
    )


def ale_sentence(chart: Curves) -> str:
    sentence = direction(chart)
    return f"Among similar rows, t{sentence[1:]}" if has_effect(chart) else sentence


def has_effect(chart: Curves) -> bool:
    return _extremes(chart) is not None


def scope(chart: Curves) -> str:
    """To follow a sentence that does not speak for all of a feature's levels."""
    count = chart.points.n_known
    return f" That is among its {count} commonest labels; others may differ." * chart.points.is_cut


def _size(chart: Curves, low: int, high: int) -> str:
    """ALE adds up steps of different rows, which can come to more than a probability can differ."""
    values = chart.curves[0].values
    size = values[high] - values[low]
    return "" if chart.unit.is_share and size > 1 else chart.unit.size(size)


def direction(chart: Curves) -> str:
    """Which way a feature's ALE goes, and how far."""
    points, name, extremes = chart.points, named(chart.points.name), _extremes(chart)
    if len(points.texts) < 2:
        return f"These rows cannot show an effect of {name}, because it does not vary."
    if extremes is None:
        return f"Small changes in {name} leave the {chart.quantity} as it is, on average."
    low, high = extremes
    contrast = (
        f"{_size(chart, low, high) or 'far'} higher where {name} is {points.said(high)} "
        f"than where it is {points.said(low)}"
    )
    if trend := _trend_of(chart):
        return f"The {chart.quantity} {trend} as {name} grows. It is {contrast}."
    return f"The {chart.quantity} is {contrast}."


def gist(chart: Curves) -> str:
    """The same in a few words, beside the feature's name."""
    if (extremes := _extremes(chart)) is None:
        return "No effect on average."
    (low, high), said = extremes, chart.points.said
    size = _size(chart, low, high)
    if trend := _trend_of(chart):
        span = f"a range of {size}" if size else "a wide range"
        return f"As it grows, the prediction {trend}, over {span}."
    return f"The prediction is {size or 'far'} higher where it is {said(high)} than {said(low)}."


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


def _extremes(chart: Curves) -> tuple[int, int] | None:
    """The lowest and the highest point; the missing value counts only if nothing else matters."""
    values = chart.curves[0].values
    for part in (values[: chart.points.n_known], values):
        if np.isfinite(part).sum() > 1 and not _is_flat(part[np.isfinite(part)]):
            return int(np.nanargmin(part)), int(np.nanargmax(part))
    return None


def _trend_of(chart: Curves) -> str:
    values = chart.curves[0].values[: chart.points.n_known]
    has_order = chart.points.places is not None and len(values) > 1
    return _trend(values) if has_order and not _is_flat(values) else ""


def _trend(values: Floats) -> str:
    """The shape of a curve, ignoring reversals of less than a quarter of its range."""
    slack = np.ptp(values) / 4

    def climbs(part: Floats) -> bool:
        return bool((np.maximum.accumulate(part) - part).max() <= slack)

    peak, trough = int(values.argmax()), int(values.argmin())
    if climbs(values):
        return "rises" if (np.diff(values) >= 0).all() else "mostly rises"
    if climbs(-values):
        return "falls" if (np.diff(values) <= 0).all() else "mostly falls"
    if climbs(values[: peak + 1]) and climbs(-values[peak:]):
        return "rises and then falls"
    if climbs(-values[: trough + 1]) and climbs(values[trough:]):
        return "falls and then rises"
    return "goes up and down"


def _is_flat(values: Floats, size: float | None = None) -> bool:
    scale = np.abs(values).max() if size is None else size
    return bool(np.ptp(values) <= relative_rounding() * scale)
