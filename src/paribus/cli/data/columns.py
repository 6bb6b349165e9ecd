"""Giving each column its type. Text that looks like numbers or dates never becomes labels."""

import re
import shlex
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from paribus.cli.data.names import tidy
from paribus.cli.data.tables import DataFile, is_parquet
from paribus.cli.inputs import Options
from paribus.cli.wording import note
from paribus.data.arguments.checks import preview

Learned = Mapping[str, list[str] | None]
"""By column, the texts that a model knows as labels; None where it takes any text."""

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
_BOOLEANS = {"true": True, "false": False}


def typed(
    file: DataFile, labels: Collection[str], inputs: Options, learned: Learned
) -> pd.DataFrame:
    """The cells as numbers, dates and labels. The columns in `labels` may hold anything."""
    cells, inputs = file.cells, replace(inputs, decimal=file.decimal)
    if repeated := list(cells.columns[cells.columns.duplicated()].unique()):
        raise ValueError(f"The header repeats the column names {preview(repeated)}. Rename them.")
    if inputs.decimal == inputs.thousands:
        raise ValueError(f"--thousands and --decimal are both {inputs.decimal!r}. Set both.")
    columns = {}
    for name, column in cells.items():
        known, is_intact = learned.get(name, []), holds_text(column) and not column.hasnans
        if known != [] and holds_text(raw := column if is_intact else file.verbatim()[name]):
            texts = _tidied(raw[cells.index], inputs)
            is_known = texts.notna() if known is None else texts.isin(set(map(tidy, known)))
            if name in labels or is_known.sum() > column.count() / 2:
                columns[name] = texts.where(is_known | column.notna())
                continue
        columns[name] = _typed(column, name in labels, inputs)
    return pd.DataFrame(columns)


def holds_text(column: pd.Series) -> bool:
    return pd.api.types.infer_dtype(column) in ("string", "mixed", "mixed-integer")


def holds_dates(column: pd.Series) -> bool:
    if holds_text(column):
        return _mostly(_DATE_LIKE, column)
    return bool(column.dtype.kind == "M" or pd.api.types.infer_dtype(column) == "date")


def refuse_totals(frame: pd.DataFrame) -> None:
    numbers = frame.select_dtypes("number", exclude="timedelta").astype(float)
    above, last = numbers.iloc[:-1], numbers.iloc[-1]
    judged = last.notna() & ((above.fillna(0) != 0).sum() >= 3)
    is_sum = np.isclose(above.sum()[judged], last[judged], rtol=1e-4, atol=0) & (last[judged] != 0)
    if is_sum.sum() > judged.sum() / 2:
        raise ValueError(
            f"Line {last.name} holds the totals of the rows above it. Pass --skip-footer 1."
        )


def _typed(column: pd.Series, is_labels: bool, inputs: Options) -> pd.Series:
    if holds_text(column):
        column = _from_text(_tidied(column, inputs), is_labels, inputs)
    elif is_parquet(inputs):
        return column
    # An empty line, or 12 saved as 12.0, must not change a column's type.
    column = column.infer_objects()
    if column.dtype.kind == "f" and ((column % 1 == 0) & (column.abs() < 2**53)).all():
        return column.astype(np.int64)
    return column


def _tidied(column: pd.Series, inputs: Options) -> pd.Series:
    cells = column.astype(object).map(
        # A workbook's column can mix text with true numbers, which no flag applies to.
        lambda cell: cell if isinstance(cell, int | float) else tidy(cell),
        na_action="ignore",
    )
    return cells.mask(cells.isin({"", *map(tidy, inputs.missing)}) | cells.isna(), np.nan)


def _from_text(cells: pd.Series, is_labels: bool, inputs: Options) -> pd.Series:
    texts = cells.map(str, na_action="ignore").astype(object)
    if not texts.count():
        return pd.Series(np.nan, cells.index)
    if is_labels and is_parquet(inputs):
        return texts
    if all(text.lower() in _BOOLEANS for text in texts.dropna().unique()):
        return texts.str.lower().map(_BOOLEANS)
    if is_labels:
        return texts
    if _mostly(_DATE_LIKE, texts):
        return _dates(texts, inputs)
    return _numbers(cells, inputs) if _mostly(_NUMBER_LIKE, texts) else texts


def _mostly(pattern: re.Pattern[str], texts: pd.Series) -> bool:
    """Whether half of the cells match, or half of the distinct texts."""
    counts = texts.value_counts()
    matches = np.array([pattern.fullmatch(str(text).strip()) is not None for text in counts.index])
    return bool(matches.any() and max(matches.mean(), np.average(matches, weights=counts)) >= 0.5)


def _numbers(cells: pd.Series, inputs: Options) -> pd.Series:
    decimal = inputs.decimal or "."

    def plain(cell: str | float) -> str | float:
        if not isinstance(cell, str):
            return cell
        if inputs.thousands:  # only before three digits: pandas would read 12,5 as 125
            mark = r"\s" if inputs.thousands.isspace() else re.escape(inputs.thousands)
            cell = re.sub(rf"(?<=\d){mark}(?=\d{{3}}(?!\d))", "", cell)
        # Swapping the two makes a point an error where the decimal mark is another.
        return cell.translate({ord(decimal): ".", ord("."): decimal, ord("−"): "-"})

    numbers = pd.to_numeric(cells.map(plain, na_action="ignore"), errors="coerce")
    bad = cells[numbers.isna() & cells.notna()]
    if bad.empty:
        return numbers
    text, remedy = bad.iloc[0], "Write plain numbers there, without units or words."
    if text.startswith("#") or not any(letter.isdigit() for letter in text):
        remedy = f"If that means a missing value, pass --missing {shlex.quote(text)}."
    elif re.fullmatch(r"[-+]?[\d.,'\s]+", text, re.ASCII) or re.search(r"\d\s\d", text):
        remedy = "Pass its marks, such as --decimal ',' or --thousands ',' (or '.' or ' ')."
    raise _refusal(bad, "numbers", remedy, inputs)


def _dates(texts: pd.Series, inputs: Options) -> pd.Series:
    readable, form, day_first = texts.dropna(), inputs.date_format, False
    remedy = "Pass their format, such as --date-format '%d/%m/%Y', or that text with --missing."
    if readable.str.match(r"\d{4}[-/.]").mean() >= 0.5:
        usual = "mixed" if readable.str.contains("[A-Za-z]{2}").any() else "ISO8601"
        form = form if form and form.startswith("%Y") else usual
    elif form is None:
        numeric = rf"^{_WEEKDAY}(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d+)"
        fields = readable.str.extract(numeric).dropna().astype(int)
        readable = readable[fields.index if len(fields) else readable.str.fullmatch(_DATE_LIKE)]
        day_first, month_first = (fields[[0, 1]] > 12).any()
        if day_first == month_first and len(bad := texts[fields.index[fields[0] != fields[1]]]):
            raise _refusal(bad, "dates", f"Day and month could swap. {remedy}", inputs)
        if day_first and fields[2].max() < 32:
            note(f"The dates in {texts.name!r} are read with the year last; see --date-format.")
    offsets = readable.str.extract(r":\d\d(?:\.\d+)? ?(Z|[-+]\d\d:?\d\d)$")[0]
    if in_utc := offsets.nunique(dropna=False) > 1:
        note(f"The times in {texts.name!r} have several UTC offsets, so they are given in UTC.")
    dates = pd.to_datetime(readable, "coerce", day_first, utc=in_utc, format=form or "mixed")
    if len(bad := texts.dropna().drop(dates.dropna().index)):
        raise _refusal(bad, "dates", remedy, inputs)
    return dates.reindex(texts.index)


def _refusal(bad: pd.Series, kind: str, remedy: str, inputs: Options) -> ValueError:
    place = "row" if is_parquet(inputs) else "line"
    return ValueError(
        f"Column {bad.name!r} looks like {kind}, but {place} {bad.index[0]} has "
        f"{bad.iloc[0][:40]!r}. {remedy} If that is no row of data, delete it or, at the end, pass "
        f"--skip-footer 1. If the column holds labels, pass --categorical {shlex.quote(bad.name)}."
    )
