"""Giving each column its type. Text that could be read in two ways is refused."""

import re
import shlex
import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from paribus.cli.data.names import tidy
from paribus.cli.data.tables import is_parquet
from paribus.cli.inputs import Options
from paribus.cli.wording import note
from paribus.data.arguments.checks import preview

_DIGITS = r"[.,]?\d[\d.,'’\s]*(?:[eE][-+]?\d+)?"
_UNIT = r"(?!(?:st|nd|rd|th)$)[^\d\s]{1,8}[23]?"
_NUMBER_LIKE = re.compile(
    rf"[-+−(<>~]?\s?(?:[A-Z]{{0,2}}[$€£¥₹₩]\s?|(?:USD|EUR|GBP|CHF|JPY)\s?)?[-−]?{_DIGITS}(?:{_UNIT})?"
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY, _WEEKDAY = r"\d\d?(?:st|nd|rd|th)?", r"(?i:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DATE_LIKE = re.compile(
    rf"{_WEEKDAY}(?:\d{{4}}([-/.])(?:\d\d?|{_MONTH})\1\d\d?|\d\d?([-/.] ?)\d\d?\2(?:\d\d|\d{{4}})"
    rf"|{_DAY}[-./ ]*{_MONTH}[-,/ ]*\d{{2,4}}|{_MONTH}[- ]+{_DAY},?[- ](?:[\d:]+ )?\d{{4}}"
    r"|\d{4}年\d\d?月\d\d?日)(?:[T ,]+\d\d?:.*)?",
    re.IGNORECASE,
)
_CLOCK = r"\d\d?(:[\d:.]+ ?)[AP]M"
_GROUPED = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
_SHORTEST = re.compile(r"(?=.{,15}$)-?(0|[1-9]\d*)(\.0|\.\d*[1-9])?")
_BOOLEANS = {"true": True, "false": False}
_MARKERS = ["NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "None"]
_JUDGED = 1_000
"""So many cells tell what a column looks like. All of them must then fit."""


def typed(
    column: pd.Series, inputs: Options, is_labels: bool = False, known: Sequence[Any] | None = ()
) -> pd.Series:
    """The cells as numbers, dates or labels.

    `known` are the labels that a model learned for this column, or None if it takes any text.
    """
    if holds_text(column) and inputs.decimal == "." and not is_labels and known in ([], ()):
        with suppress(
            ValueError, TypeError, AttributeError
        ):  # plain fractions, the bulk of a large file
            numbers = column.astype(object).astype(float)
            is_plain = (numbers % 1 > 0).any() and not column.str.match(r"0\d", na=False).any()
            column = numbers if is_plain else column
    if is_text := holds_text(column):
        # Each distinct cell is read once, under the number of its first line.
        codes, distinct = pd.factorize(column.to_numpy(object))
        lines = column.index[(codes >= 0) & ~pd.Series(codes).duplicated().to_numpy()]
        mark = inputs.decimal or "."  # a workbook can mix text with true numbers
        texts = [str(c).replace(".", mark) if type(c) is float else tidy(c) for c in distinct]
        cells = pd.Series(texts, lines, object, column.name)
        cells = cells[~cells.isin(["", *map(tidy, inputs.missing)])]
        cells = cells if known is None else _values(cells, column, inputs, is_labels, known)
        column = cells.reindex(lines).reset_index(drop=True).reindex(codes).set_axis(column.index)
    if inputs.missing and column.dtype.kind not in "bmM":
        numbers = pd.to_numeric(pd.Series(inputs.missing), errors="coerce").dropna()
        column = column.mask(column.isin([*inputs.missing, *numbers]))
    if is_parquet(inputs) and not is_text:
        return column
    column = column.infer_objects()  # an empty line, or 12 saved as 12.0, must not change the type
    is_whole = column.dtype.kind == "f" and ((column % 1 == 0) & (column.abs() < 2**53)).all()
    return column.astype(np.int64) if is_whole else column


def holds_text(column: pd.Series) -> bool:
    return pd.api.types.infer_dtype(column) in ("string", "mixed", "mixed-integer")


def holds_dates(column: pd.Series) -> bool:
    if holds_text(column):
        return _mostly(_DATE_LIKE, column)
    return bool(column.dtype.kind == "M" or pd.api.types.infer_dtype(column) == "date")


def decimal_mark(cells: pd.DataFrame, separator: str | None, inputs: Options) -> str:
    """The mark that these columns show before decimals. 1.250 shows none: it may be 1250."""
    if inputs.decimal or inputs.thousands in (".", ","):
        return inputs.decimal or ("." if inputs.thousands == "," else ",")
    marks, fraction = {"."}, re.compile(rf"(?!{_GROUPED}$)[-+]?\d+([.,])\d+")
    if separator not in (None, ","):
        found = (fraction.fullmatch(tidy(cell)) for cell in cells.head(_JUDGED).to_numpy().flat)
        marks = {each[1] for each in found if each}
    whole_or_grouped = re.compile(rf"[-+]?\d+|{_GROUPED}")
    for column in (c for _, c in cells.items() if holds_text(c) and _mostly(whole_or_grouped, c)):
        texts = column.dropna().drop_duplicates().map(tidy)
        pointed, is_whole = texts[texts.str.contains(r"\.")], texts.str.isdigit()
        # Whatever writes the fraction 1.250 also writes 980.000.
        is_doubtful = marks != {"."} or (is_whole.any() and pointed.str.endswith("0").any())
        if is_doubtful and len(pointed) and pointed.str.fullmatch(_GROUPED).all():
            remedy = "If that is a fraction, pass --decimal '.', and otherwise --thousands '.'."
            raise _refusal(pointed, "numbers", remedy, inputs)
    return "," if marks == {","} else "."


def utc_offsets(texts: pd.Series) -> pd.Series:
    pattern = r":\d\d(?:\.\d+)? ?(?:UTC|GMT)??(Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)$"
    return texts.str.extract(pattern)[0]


def refuse_totals(frame: pd.DataFrame) -> None:
    numbers = frame.select_dtypes("number", exclude="timedelta").astype(float)
    above, last = numbers.iloc[:-1], numbers.iloc[-1]
    judged = last.notna() & ((above.fillna(0) != 0).sum() >= 3)
    is_sum = np.isclose(above.sum()[judged], last[judged], rtol=1e-4, atol=0) & (last[judged] != 0)
    if is_sum.sum() > judged.sum() / 2:
        raise ValueError(
            f"Line {last.name} holds the totals of the rows above it. Pass --skip-footer 1."
        )


def _values(
    texts: pd.Series, column: pd.Series, inputs: Options, is_labels: bool, known: Sequence[Any]
) -> pd.Series:
    """Markers such as NA are missing among numbers and dates, and labels among labels."""
    if learned := {tidy(label) for label in known if isinstance(label, str)}:
        return texts[~texts.isin(set(_MARKERS) - learned)]
    plain, cells = texts[~texts.isin(_MARKERS)], column[~column.isin([*_MARKERS, *inputs.missing])]
    if all(text.lower() in _BOOLEANS for text in plain) and (len(plain) or not is_labels):
        return plain.str.lower().map(_BOOLEANS)
    if is_labels and not known:  # as numbers they sort better, if that loses no 0
        if len(plain) and all(map(_SHORTEST.fullmatch, plain)) and not is_parquet(inputs):
            return plain.astype(float)
    elif _mostly(_DATE_LIKE, cells):
        return _dates(plain, inputs)
    elif _mostly(_NUMBER_LIKE, cells):
        return _numbers(plain, inputs)
    elif known:
        bad = plain[~plain.str.lower().isin(_BOOLEANS)]
        raise _refusal(bad, "labels", f"The model knows only {preview(known)}.", inputs)
    for marker in texts.drop(plain.index)[:1]:
        note(f"{marker!r} is a label in {texts.name!r}; --missing {marker!r} makes it missing.")
    return texts


def _mostly(pattern: re.Pattern[str], texts: pd.Series) -> bool:
    """Whether half of the cells match, or half of the distinct texts."""
    counts = texts.dropna().sample(min(texts.count(), _JUDGED), random_state=0).value_counts()
    matches = np.array([pattern.fullmatch(str(text).strip()) is not None for text in counts.index])
    return bool(matches.any() and max(matches.mean(), np.average(matches, weights=counts)) >= 0.5)


def _numbers(texts: pd.Series, inputs: Options) -> pd.Series:
    plain, decimal = texts, inputs.decimal or "."
    if inputs.thousands:  # only before three digits: 12,5 is not 125
        mark = r"\s" if inputs.thousands.isspace() else re.escape(inputs.thousands)
        plain = plain.str.replace(rf"(?<=\d){mark}(?=\d{{3}}(?!\d))", "", regex=True)
    # Swapping the two makes a point an error where the decimal mark is another.
    if decimal != "." or not "".join(plain).isascii():
        plain = plain.str.translate({ord(decimal): ".", ord("."): decimal, ord("−"): "-"})
    numbers = pd.to_numeric(plain, errors="coerce")
    if len(bad := texts[numbers.isna()]):
        text, remedy = bad.iloc[0], "Write plain numbers there, without units or words."
        if text.startswith("#") or not any(letter.isdigit() for letter in text):
            remedy = f"If that means a missing value, pass --missing {shlex.quote(text)}."
        elif re.fullmatch(r"[-+]?[\d.,'\s]+", text, re.ASCII) or re.search(r"\d\s\d", text):
            remedy = "Pass its marks, such as --decimal ',' or --thousands ',' (or '.' or ' ')."
        raise _refusal(bad, "numbers", remedy, inputs)
    twins = texts[numbers.duplicated(keep=False)].drop_duplicates()
    if len(bad := twins[twins.str.match(r"0\d") & (twins.str.len() > 2)]):
        raise _refusal(bad, "numbers", f"That would merge with {bad.iloc[0].lstrip('0')}.", inputs)
    # to_numeric can miss the last bit.
    return plain.astype(float) if numbers.dtype.kind == "f" else numbers


def _dates(texts: pd.Series, inputs: Options) -> pd.Series:
    """In the one order of day, month and year that fits all of them."""
    remedy = "Pass their format, such as --date-format '%d/%m/%Y' (%y for a year of two digits)."
    plain = texts.str.replace(r" ?(?:UTC|GMT)(?=[-+]\d\d)", "", regex=True)
    offsets = utc_offsets(texts)
    if offsets.hasnans and offsets.count():
        raise _refusal(texts[offsets.isna()], "dates", "Others have a UTC offset.", inputs)
    if (in_utc := offsets.nunique() > 1) and inputs.timezone is None:
        note(f"The times in {texts.name!r} have several UTC offsets, so they are given in UTC.")
    forms = [inputs.date_format] if inputs.date_format else _guessed_formats(plain)
    forms += ["ISO8601"] * bool(plain.str.match(r"\d{4}-").mean() > 0.5)
    tried: dict[str, pd.Series] = {}
    for form in forms or ["%Y-%m-%d"]:  # those that differ only in the time fill each other's gaps
        dates = pd.to_datetime(plain, "coerce", utc=in_utc, format=form)
        day = re.split("[ T,]*%[HI]", form)[0]
        tried[day] = pd.concat([tried.get(day, dates).dropna(), dates]).groupby(level=0).first()
    best, *others = sorted(
        (each[plain.index] for each in tried.values()), key=lambda dates: -dates.count()
    )
    if best.hasnans:
        raise _refusal(texts[best.isna()], "dates", remedy, inputs)
    for other in (each for each in others if not each.hasnans and (each != best).any()):
        raise _refusal(texts[other != best], "dates", f"Day and month could swap. {remedy}", inputs)
    return best.dt.tz_convert(inputs.timezone) if inputs.timezone and offsets.count() else best


def _guessed_formats(texts: pd.Series) -> list[str]:
    """None has a year of two digits, whose century is unknown, or a zone such as CST."""
    with warnings.catch_warnings(action="ignore"):
        # pandas tells the hours of AM and PM only in the morning.
        some = texts.iloc[:: 1 + len(texts) // 20].str.replace(_CLOCK, r"11\1AM", regex=True)
        forms = {guess_datetime_format(text, first) for text in some for first in (False, True)}
    doubtful = re.compile(r"^%Y\W%d|(?!GMT)\b[A-Z]{3}")  # older pandas reads past a zone's name
    return sorted(f for f in forms if f and "%Y" in f and not doubtful.search(f))


def _refusal(bad: pd.Series, kind: str, remedy: str, inputs: Options) -> ValueError:
    place = "row" if is_parquet(inputs) else "line"
    labels = f" If the column holds labels, pass --categorical {shlex.quote(bad.name)}."
    return ValueError(
        f"Column {bad.name!r} looks like {kind}, but {place} {bad.index[0]} has "
        f"{bad.iloc[0][:40]!r}. {remedy} If that is no row of data, delete it or, at the end, pass "
        f"--skip-footer 1.{labels * (bad.name not in inputs.categorical)}"
    )
