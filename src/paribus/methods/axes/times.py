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

_SECOND, _MINUTE, _HOUR, _WEEK = 1e6, 60e6, 3_600e6, 7 * DAY
_UNITS = {"hour": _HOUR, "minute": _MINUTE, "second": _SECOND}
_WEDNESDAY_NOON = 6.5 * DAY
"""Times count from a Thursday."""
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
    step = _step(values, high - low, max(count - 1, 2))
    unit = min(step, _WEEK)
    if heap is None:
        start = low + (_anchor(column, values, unit) - low) % unit
    else:
        start = low + (_wall_clock(column, np.array([heap]))[0] - low) % step
    return np.unique(_instants(column, start + step * np.arange((high - start) // step + 1)))


def time_edges(column: Column, finite: Distribution, count: int, from_first: bool) -> Floats:
    """The edges of about `count` bins that hold all values: at quantiles where they are weeks.

    Bins that start `from_first` value hold whole days or weeks of rows, which suits their means.
    """
    values = finite.values
    first, last = np.sort(_wall_clock(column, values[[0, -1]]))
    unit = min(_step(values, last - first, count), _WEEK)
    anchor = first - first % min(unit, _HOUR) if from_first else _anchor(column, values, unit)
    start = first - (first - anchor) % unit
    length = (last - start) / unit
    inner = np.arange(1, length)
    if unit == _WEEK:
        inner = np.round((_wall_clock(column, finite.cuts(count)) - start) / unit)
        if from_first:  # a few last days alone would show their weekdays
            inner = inner[inner <= length - 6 / 7]
    edges = np.unique(_instants(column, start + unit * np.r_[0, inner, np.ceil(length)]))
    # An empty bin joins the next. Its borrowed slope would add up to a trend, weekend by weekend.
    is_filled = np.diff(values.searchsorted(edges[1:-1], "right"), prepend=0) > 0
    return np.hstack([min(edges[0], values[0]), edges[1:-1][is_filled], max(edges[-1], values[-1])])


def time_notes(
    column: Column, values: Floats, points: Floats, what: str = "points"
) -> tuple[str, ...]:
    """Where in the week the points lie, unless they are simply all the `values`."""
    if column.kind != "date" or len(points) < 2 or np.array_equal(points, values):
        return ()
    wall = _wall_clock(column, points)
    first, steps = pd.Timestamp(np.datetime64(int(wall[0]), "us")), np.diff(wall)
    start, in_days = f"The {what} of {column.name!r}", are_days(column, values)
    hour = "" if in_days else f" at {first:%H:%M}"
    if not (steps % _WEEK).any():
        cycle = "weekly" if in_days else "daily or weekly"
        return (f"{start} lie on {first.day_name()}s{hour}, so no {cycle} cycle shows.",)
    if not (steps % DAY).any():
        shown = "a weekly cycle shows" + ", but no daily one" * (not in_days)
        return (f"{start} lie one day apart{hour}, so {shown}.",)
    if np.median(steps) < _SECOND or steps.max() > _WEEK:
        return ()
    step = np.median(steps)
    name, unit = next(each for each in _UNITS.items() if step >= each[1])
    apart = f"{step / unit:g} {name}{'s' * int(step != unit)} apart"
    return (f"{start} lie {apart}, from {first.day_name()}{hour}, so a daily cycle can show.",)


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
    is_too_long = span / steps[place] < max(count / 4, min(count, 2))
    return float(steps[max(place - is_too_long, 0)])


def _anchor(column: Column, values: Floats, unit: float) -> float:
    """A time from which to step: as near to a Wednesday's noon as the rows come.

    That is an ordinary time, whereas a trend may hardly show on a Sunday night.
    """
    wall = _wall_clock(column, values)
    lags = (wall - _WEDNESDAY_NOON + unit / 2) % unit - unit / 2
    lag = lags[np.abs(lags).argmin()]
    anchor = _WEDNESDAY_NOON + (0 if abs(lag) < _HOUR / 2 else np.round(lag / _MINUTE) * _MINUTE)
    if column.timezone is None or unit <= _HOUR or not (wall % DAY).any():
        return float(anchor)
    for earlier in anchor - _HOUR * np.arange(3):  # no step may meet the hour that summer skips
        steps = np.arange(wall[0] - (wall[0] - earlier) % unit, wall[-1] + unit, unit)
        if (_wall_clock(column, _instants(column, steps)) == steps).all():
            return float(earlier)
    return float(anchor)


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
