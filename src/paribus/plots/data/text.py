"""Numbers, names and cells as text."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import takewhile
from typing import Any
from unicodedata import east_asian_width

import numpy as np
import pandas as pd

from paribus.data.table.column import Column
from paribus.data.table.years import words_in

Z95 = 1.959964
"""Standard errors in half a 95% interval."""

_CODES = {"id", "zip", "code", "zipcode", "postcode"}
"""Words in the names of features whose numbers are not amounts."""


def number(value: float, digits: int = 3) -> str:
    """A number for reading: thousands separated, to about `digits` significant digits."""
    if not 1e-4 <= abs(value) < 1e15:
        return f"{value + 0.0:.{digits}g}".replace("-", "−")
    decimals = max(0, digits - 1 - math.floor(math.log10(abs(value))))
    text = f"{value:,.{decimals}f}"
    return (text.rstrip("0").rstrip(".") if decimals else text).replace("-", "−")


def signed(value: float, digits: int = 3) -> str:
    return "+" * bool(value > 0) + number(value, digits)


def percent(share: float) -> str:
    """Never 0% or 100% for a share that is neither."""
    if 0 < share < 1e-4:
        return "<0.01%"
    if 1 - 1e-4 < share < 1:
        return ">99.99%"
    return number(100 * share, 2 + (share > 0.99) + (share > 0.999)) + "%"


def factor(logarithm: float) -> str:
    """What a step on the log scale multiplies by, with the digits that tell it from 1."""
    digits = 4 if abs(logarithm) < 0.01 else 3
    return number(math.exp(min(logarithm, 709)), digits)


def width(text: str) -> int:
    """In letters, of which East Asian ones count twice."""
    wide = 0 if text.isascii() else sum(east_asian_width(letter) in "WF" for letter in text)
    return len(text) + wide


def label(value: Any, limit: float = 28, column: Column | None = None) -> str:
    """A name, a level or a range as text on one line, with its middle left out if it is long.

    For a feature's value or range, pass its `column`, which tells amounts from years and codes.
    """
    text = _whole(value, column)
    if width(text) <= limit:
        return text
    letters = _letters(text, limit)
    return f"{text[: letters // 2]}…{text[1 - (letters + 1) // 2 :]}"


def labels(values: Iterable[Any], limit: float = 28, column: Column | None = None) -> list[str]:
    """Short labels, of which no two are the same unless their values are."""
    values = list(values)
    found = [label(value, limit, column) for value in values]
    remedies: list[Callable[[list[Any]], list[str]]] = [
        lambda alike: _around_difference([_whole(value, column) for value in alike], limit),
        lambda alike: [_whole(value, column) for value in alike],
        lambda alike: [repr(value) if isinstance(value, str) else str(value) for value in alike],
    ]
    for remedy in remedies:
        places = defaultdict(list)
        for place, text in enumerate(found):
            places[text].append(place)
        for alike in (each for each in places.values() if len(each) > 1):
            if len({repr(values[place]) for place in alike}) > 1:
                for place, text in zip(alike, remedy([values[p] for p in alike]), strict=True):
                    found[place] = text
    return found


def cell(column: Column, value: float, limit: float = 28, digits: int = 4) -> str:
    """One of a feature's numbers in the user's terms. Codes and years get no separator."""
    if math.isnan(value):
        return "missing"
    if column.is_categorical:
        level = column.levels[int(value)]
        text = label(level, math.inf)
        if isinstance(level, str) and (text != level or text == "missing"):
            text = repr(level)  # or it would read as another level, or as no value
        return text if width(text) <= limit else labels(column.levels, limit)[int(value)]
    if column.is_time:
        time, zone = column.times(np.array([value]))[0], column.timezone
        return label(time if zone is None else pd.Timestamp(time, tz="UTC").tz_convert(zone))
    if is_amount(column, value):
        return number(value, digits)
    return str(int(value)) if float(value).is_integer() else number(value, digits).replace(",", "")


def is_amount(column: Column, value: float) -> bool:
    """Whether a feature's numbers take thousands separators, which years and codes do not.

    `value` decides only where nothing is known of the column's other values.
    """
    if words_in(column.name) & _CODES:
        return False
    if column.has_years is None:
        return not 1800 <= value <= 2100
    return not column.has_years


def _whole(value: Any, column: Column | None = None) -> str:
    if isinstance(value, str | tuple):
        return " ".join(str(value).split())
    if pd.isna(value):
        return "missing"
    if isinstance(value, pd.Interval):
        column = column or Column(None, "numeric")
        return " to ".join(_whole(end, column) for end in dict.fromkeys((value.left, value.right)))
    if column is not None and column.kind == "numeric" and pd.api.types.is_number(value):
        return cell(column, float(value))
    if isinstance(value, np.datetime64 | pd.Timestamp):
        time = pd.Timestamp(value)
        if time.second or time.microsecond:
            return str(time.strftime("%Y-%m-%d %H:%M:%S.%f")).rstrip("0").removesuffix(".")
        return str(time.strftime("%Y-%m-%d" if time == time.normalize() else "%Y-%m-%d %H:%M"))
    if isinstance(value, np.timedelta64 | pd.Timedelta):
        return str(pd.Timedelta(value)).removeprefix("0 days ").removesuffix(" 00:00:00")
    if isinstance(value, float | np.floating):
        real = float(value)
        return str(int(real)) if real.is_integer() and 0 < real < 1e15 else number(real, 4)
    return " ".join(str(value).split())


def _letters(text: str, limit: float) -> int:
    """How many of this text's letters fit in the limit."""
    return max(4, int(limit * len(text) / width(text)))


def _around_difference(texts: list[str], limit: float) -> list[str]:
    """Each text's start, and the stretch in which the texts begin to differ."""
    same = len(list(takewhile(lambda each: len(set(each)) == 1, zip(*texts, strict=False))))
    shortened = []
    for text in texts:
        if width(text) <= limit:
            shortened.append(text)
            continue
        letters = _letters(text, limit)
        head = letters // 3
        start = max(head, same - letters // 4)
        end = max(start + letters - head - 2, same + 1)
        shortened.append(
            text[:head] + "…" * (start > head) + text[start:end] + "…" * (end < len(text))
        )
    return shortened
