"""Points and bin edges over timestamps, at which a daily or weekly cycle cannot pose as a trend.

Points that are 13.4 days apart drift slowly through the day and the week, and so draw a slow wave
that is not there. A step is therefore a whole number of weeks, one day, or at most a quarter of a
day that divides it. Steps are taken on the local clock, here called the wall clock.
"""

import numpy as np
import pandas as pd

from paribus.data.distribution import Distribution
from paribus.data.table.column import DAY, Column
from paribus.data.types import Floats
from paribus.plots.data.text import label

_SECOND, _MINUTE, _HOUR, _WEEK = 1e6, 60e6, 3_600e6, 7 * DAY
_SHORT_STEPS = (
    *(n * unit for unit in (_SECOND, _MINUTE) for n in (1, 2, 5, 10, 15, 20, 30)),
    *(n * _HOUR for n in (1, 2, 3, 4, 6, 24)),
)


def needs_steps(column: Column, span: float, count: int) -> bool:
    """Whether these are timestamps, and so many steps over the span are a second or longer."""
    return column.kind == "date" and span >= count * _SECOND


def time_points(
    column: Column, values: Floats, low: float, high: float, count: int, heap: float | None
) -> Floats:
    """About `count` even points from `low` to `high`. One is `heap`, if that is given."""
    low, high = _wall_clock(column, np.array([low, high]))
    step = _step(values, high - low, count - 1)
    if heap is None:
        start = _start(column, values, low, high, step)
    else:
        start = low + (_wall_clock(column, np.array([heap]))[0] - low) % step
    return np.unique(_instants(column, start + step * np.arange((high - start) // step + 1)))


def time_edges(column: Column, finite: Distribution, count: int) -> Floats:
    """The edges of about `count` bins that hold all values: at quantiles where they are weeks."""
    values = finite.values
    first, last = np.sort(_wall_clock(column, values[[0, -1]]))
    unit = min(_step(values, last - first, count), _WEEK)
    start = _start(column, values, first, last + unit, unit)
    length = (last - start) / unit
    inner = np.arange(1, length)
    if unit == _WEEK:
        inner = np.round((_wall_clock(column, finite.cuts(count)) - start) / unit)
        inner = inner[inner <= length - 6 / 7]  # a few days alone would show their weekdays
    edges = np.unique(_instants(column, start + unit * np.r_[0, inner, np.ceil(length)]))
    # An empty bin joins the next. Its borrowed slope would add up to a trend, weekend by weekend.
    is_filled = np.diff(values.searchsorted(edges[1:-1], "right"), prepend=0) > 0
    return np.r_[min(edges[0], values[0]), edges[1:-1][is_filled], max(edges[-1], values[-1])]


def time_notes(
    column: Column, values: Floats, points: Floats, what: str = "points"
) -> tuple[str, ...]:
    """Where in the week the points lie, unless they are simply all the `values`."""
    if column.kind != "date" or len(points) < 2 or np.array_equal(points, values):
        return ()
    wall = _wall_clock(column, points)
    first, steps = pd.Timestamp(np.datetime64(int(wall[0]), "us")), np.diff(wall)
    start, in_days = f"The {what} of {label(column.name, 60)}", are_days(column, values)
    hour = "" if in_days else f" at {first:%H:%M}"
    if not (steps % _WEEK).any():
        cycle = "weekly" if in_days else "daily or weekly"
        return (f"{start} lie on {first.day_name()}s{hour}, so no {cycle} cycle shows.",)
    if not (steps % DAY).any():
        shown = "a weekly cycle shows" + ", but no daily one" * (not in_days)
        return (f"{start} lie on every day{hour}, so {shown}.",)
    if np.median(steps) < _SECOND or steps.max() > _WEEK:
        return ()
    step = label(pd.Timedelta(np.median(steps), "us"))
    return (f"{start} are {step} apart from {first.day_name()}{hour}, so a daily cycle shows.",)


def are_days(column: Column, times: Floats) -> bool:
    return not any((_wall_clock(column, part) % DAY).any() for part in (times[:8], times))


def nearest_midnights(column: Column, times: Floats) -> Floats:
    days = np.round(_wall_clock(column, times.ravel()) / DAY)
    return _instants(column, days * DAY + 0.0).reshape(times.shape)


def _step(values: Floats, span: float, count: int) -> float:
    """The shortest step that gives at most `count`, unless that leaves under a quarter of them."""
    weeks = max(np.ceil(span / count / _WEEK), 1)
    finest = min(np.diff(values).min(), DAY)
    steps = [step for step in _SHORT_STEPS if step >= finest]
    steps += [n * _WEEK for n in (weeks - 1, weeks) if n]
    place = next((i for i, step in enumerate(steps) if step >= span / count), len(steps) - 1)
    is_too_long = span / steps[place] < max(count / 4, 1)
    return float(steps[max(place - is_too_long, 0)])


def _start(column: Column, values: Floats, first: float, last: float, step: float) -> float:
    """A plain time at or just before `first`, from which no step meets summer time's lost hour."""
    if first % min(step, _MINUTE):
        first -= first % min(step, _HOUR)
    if column.timezone is None or step <= _HOUR or are_days(column, values):
        return first
    for start in first - _HOUR * np.arange(3):
        wall = np.arange(start, last + 1, step)
        if (_wall_clock(column, _instants(column, wall)) == wall).all():
            return float(start)
    return first


def _wall_clock(column: Column, times: Floats) -> Floats:
    if column.timezone is None:
        return times
    local = pd.DatetimeIndex(column.times(times), tz="UTC").tz_convert(column.timezone)
    return np.asarray(local.tz_localize(None).as_unit("us").asi8, dtype=np.float64)


def _instants(column: Column, wall: Floats) -> Floats:
    """Back from the wall clock. Of an hour that comes twice, the first is meant."""
    latest = np.datetime64("2262-04-10" if column.dtype == "M8[ns]" else "9999-12-31", "us")
    wall = np.minimum(wall, latest.astype(np.int64))  # tables use these dates for "never"
    if column.timezone is None:
        return wall
    local = pd.DatetimeIndex(wall.astype(np.int64).view("M8[us]")).tz_localize(
        column.timezone, ambiguous=np.ones(len(wall), bool), nonexistent="shift_forward"
    )
    return column.to_numbers(pd.Series(local))
