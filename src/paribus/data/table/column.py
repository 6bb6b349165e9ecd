"""A column's kind, and the translation between its values and numbers.

Inside the library every cell is one float64: a numeric value itself, the position of a
categorical level, or a time in microseconds (dates count from 1970, in UTC). NaN is missing.
"""

import zlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from paribus.data.arguments.checks import preview
from paribus.data.table.vectors import Vector, as_labels
from paribus.data.types import Array, Floats, Name

Kind = Literal["numeric", "date", "duration", "categorical"]

DAY = 86_400e6
_MICROSECONDS = {"D": DAY, "s": 1e6, "ms": 1e3, "us": 1.0, "ns": 1e-3}
_FEW_CELLS = 32
_PLAIN_NUMBERS = ("integer", "floating", "mixed-integer-float", "mixed-integer")


@dataclass(frozen=True)
class Column:
    name: Name
    kind: Kind
    dtype: np.dtype[Any] = field(default=np.dtype(np.float64))
    """The precision of the values: float32, int8, datetime64[s] and so on."""
    levels: tuple[Any, ...] = ()
    """A categorical column's labels: as declared, else sorted. Some may have no rows."""
    ordered: bool = False
    timezone: Any = None
    has_years: bool | None = field(default=None, compare=False)
    """Whether its numbers are calendar years; None where nobody has looked at all of them."""

    @property
    def is_categorical(self) -> bool:
        return self.kind == "categorical"

    @property
    def is_integer(self) -> bool:
        return self.kind == "numeric" and self.dtype.kind in "iu"

    @property
    def is_time(self) -> bool:
        return self.kind in ("date", "duration")

    @property
    def holds_days(self) -> bool:
        """Whether these are dates without a time of day."""
        return bool(self.dtype == "datetime64[D]")

    def to_numbers(self, values: Any) -> Floats:
        """Translate values in the user's terms. An unknown level is an error."""
        if self.is_time and isinstance(values, np.ndarray) and values.dtype.kind in "mM":
            values = pd.Series(values)  # as objects, pandas 2 would force them into nanoseconds
        series = values if isinstance(values, pd.Series) else pd.Series(list(values), dtype=object)
        if self.is_categorical:
            return self._level_numbers(series)
        try:
            if self.is_time:
                return self._time_numbers(series)
            if series.dtype.kind in "mM":
                raise TypeError("these are times")
            return np.asarray(series.to_numpy(dtype=np.float64, na_value=np.nan))
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"Feature {self.name!r} holds {self.kind} values, but got "
                f"{preview(series.head(3))}: {error}"
            ) from error

    def to_values(self, numbers: Floats) -> Array:
        """Translate back, for results: labels, times, integers where all are whole, or floats."""
        if self.is_categorical:
            return self._labels[self.codes(numbers)]
        if not self.is_time:
            fits = self.is_integer and self.holds(numbers) and self.dtype != np.uint64
            return numbers.astype(np.int64) if fits else numbers
        times = self.times(numbers)
        if self.timezone is None:
            return times
        local = pd.DatetimeIndex(times.ravel(), tz="UTC").tz_convert(self.timezone)
        return np.asarray(local.astype(object)).reshape(numbers.shape)

    def snap(self, numbers: Floats) -> Floats:
        """The nearest numbers that the column's dtype can hold."""
        if self.is_time:
            return np.round(numbers / self._tick) * self._tick
        if self.is_integer or self.is_categorical:
            return np.round(numbers)
        return numbers.astype(self.dtype).astype(np.float64)

    def holds(self, numbers: Floats) -> bool:
        """Whether an integer column's dtype holds all these numbers."""
        limits = np.iinfo(self.dtype)
        inside = (numbers >= limits.min) & (numbers < float(limits.max) + 1)
        return bool((inside & (numbers == np.round(numbers))).all())

    def codes(self, numbers: Floats) -> Array:
        """Level positions as integers, with missing values one past the last level."""
        return np.fmin(numbers, len(self.levels)).astype(np.intp)

    def times(self, numbers: Floats) -> Array:
        """Times in the column's own resolution, without a zone."""
        with np.errstate(invalid="ignore"):
            if self._tick < 1:  # as one float, nanoseconds since 1970 would lose their last digits
                whole = np.floor(numbers)
                ticks = whole.astype(np.int64) * 1000 + np.round((numbers - whole) * 1e3).astype(
                    int
                )
            else:
                ticks = np.round(numbers / self._tick).astype(np.int64)
        times: Array = ticks.view(self.dtype)
        times[np.isnan(numbers)] = "NaT"
        return times

    def including(self, values: pd.Series) -> "Column":
        """This column, with any levels that `values` adds placed after the present ones."""
        if not self.is_categorical or self._few_known(values) is not None:
            return self
        new = [label for label in distinct_labels(values) if label not in self._positions]
        return replace(self, levels=(*self.levels, *new)) if new else self

    @cached_property
    def cells(self) -> tuple[Any, ...]:
        """What a table holds for each level."""
        return tuple(label.cell if isinstance(label, Vector) else label for label in self.levels)

    @cached_property
    def level_keys(self) -> Floats:
        """By code, a number of its own for each label, whatever the order of the levels."""
        sums = [zlib.crc32(str(label).encode(errors="replace")) for label in self.levels]
        keys = np.array([*sums, np.nan])
        shared = np.flatnonzero(pd.Index(sums).duplicated(keep=False))
        for rank, code in enumerate(sorted(shared, key=lambda code: repr(self.levels[code]))):
            keys[code] += rank * 2**32
        return keys

    @property
    def _tick(self) -> float:
        return _MICROSECONDS[np.datetime_data(self.dtype)[0]]

    @cached_property
    def _positions(self) -> dict[Any, int]:
        return {label: position for position, label in enumerate(self.levels)}

    @cached_property
    def _labels(self) -> Array:
        return np.fromiter((*self.levels, None), dtype=object)

    def _few_known(self, values: pd.Series) -> Floats | None:
        """The numbers of a few cells that all hold a level. pandas is slow to start on so few."""
        if len(values) > _FEW_CELLS:
            return None
        try:
            return np.array([self._positions[label] for label in values.tolist()], np.float64)
        except (KeyError, TypeError):
            return None

    def _level_numbers(self, series: pd.Series) -> Floats:
        if (numbers := self._few_known(series)) is not None:
            return numbers
        codes, found = pd.factorize(as_labels(series))
        labels = found.tolist()
        if unknown := [label for label in labels if label not in self._positions]:
            raise ValueError(
                f"Feature {self.name!r} has no level {unknown[0]!r}. "
                f"Its levels are {preview(self.levels)}."
            )
        return np.asarray(np.array([*map(self._positions.get, labels), np.nan])[codes])

    def _time_numbers(self, series: pd.Series) -> Floats:
        if pd.api.types.infer_dtype(series) in _PLAIN_NUMBERS and series.notna().any():
            raise TypeError("plain numbers have no unit of time")
        if self.kind == "duration":
            index = pd.TimedeltaIndex(series)
        else:
            index = pd.DatetimeIndex(series)
            if index.tz is None and self.timezone is not None:
                index = index.tz_localize(self.timezone)
            elif index.tz is not None and self.timezone is None:
                raise TypeError("these have a time zone, and the column has none")
        ticks = index.asi8
        if index.unit == "ns":
            micro = ticks // 1000 + (ticks % 1000) / 1000
        else:
            micro = ticks * _MICROSECONDS[index.unit]
        return np.where(index.isna(), np.nan, micro)


def distinct_labels(values: pd.Series) -> list[Any]:
    """The labels that occur, sorted; by their text where they cannot be compared."""
    labels = pd.factorize(as_labels(values))[1].tolist()
    try:
        return sorted(labels)
    except TypeError:
        return sorted(labels, key=str)


def is_declared(values: pd.Series) -> bool:
    """Whether the dtype lists the column's levels."""
    return isinstance(values.dtype, pd.CategoricalDtype)


def describe(name: Name, values: pd.Series, categorical: bool = False) -> Column:
    """Work out a column's kind from its dtype or, for an object column, from its values."""
    dtype = values.dtype
    if is_declared(values):
        levels = tuple(dtype.categories.tolist())
        return Column(name, "categorical", levels=levels, ordered=bool(dtype.ordered))
    try:
        column = None if categorical else _measured(name, values)
    except NotImplementedError as error:
        raise TypeError(
            f"Column {name!r} has the dtype {dtype}, which is only a form of storage. Cast it to "
            "plain numbers, text or dates."
        ) from error
    try:
        return column or Column(name, "categorical", levels=tuple(distinct_labels(values)))
    except (TypeError, NotImplementedError) as error:
        raise TypeError(
            f"Column {name!r} holds nested values such as lists ({dtype}). Expected numbers, "
            "labels, dates or vectors of one length: spread it over several columns, or drop it."
        ) from error


def _measured(name: Name, values: pd.Series) -> Column | None:
    """The column as numbers or times, or None where it holds labels."""
    dtype = values.dtype
    plain = getattr(dtype, "numpy_dtype", getattr(dtype, "subtype", dtype))
    if isinstance(dtype, pd.IntervalDtype):
        return None
    if plain.kind in "iuf":
        return Column(name, "numeric", np.dtype(plain))
    if plain.kind == "c":
        raise TypeError(f"Column {name!r} holds complex numbers. Split it into two real columns.")
    content = pd.api.types.infer_dtype(values, skipna=True)
    if content == "date":
        return Column(name, "date", np.dtype("datetime64[D]"))
    if plain.kind == "M" or content == "datetime":
        try:
            index = pd.DatetimeIndex(values)
        except ValueError as error:
            raise ValueError(
                f"Column {name!r} holds times that fit no one dtype, as with several time zones. "
                f"Convert it, for example with pd.to_datetime(column, utc=True): {error}"
            ) from error
        return Column(name, "date", np.dtype(f"datetime64[{index.unit}]"), timezone=index.tz)
    if plain.kind == "m" or content == "timedelta":
        unit = pd.TimedeltaIndex(values).unit
        return Column(name, "duration", np.dtype(f"timedelta64[{unit}]"))
    if content == "integer":
        return Column(name, "numeric", np.dtype(np.int64))
    if content in ("floating", "mixed-integer-float", "decimal", "integer-na"):
        return Column(name, "numeric")
    return None
