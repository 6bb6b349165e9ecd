"""Giving each column its type. Text that looks like numbers or dates never becomes labels."""

import re
import shlex
from collections.abc import Collection

import numpy as np
import pandas as pd

from paribus.cli.data.names import tidy
from paribus.cli.data.tables import is_parquet
from paribus.cli.inputs import Options

_DIGITS = r"[.,]?\d[\d.,'’\s]*(?:[eE][-+]?\d+)?"
_UNIT = r"(?!(?:st|nd|rd|th)$)[^\d\s]{1,8}[23]?"
_NUMBER_LIKE = re.compile(
    rf"[-+−(<>~]?\s?(?:[A-Z]{{0,2}}[$€£¥₹₩]\s?|(?:USD|EUR|GBP|CHF|JPY)\s?)?[-−]?{_DIGITS}(?:{_UNIT})?"
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE_LIKE = re.compile(
    rf"(?:\d{{4}}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:\d\d|\d{{4}})"
    rf"|\d\d?[-. ]+{_MONTH}[-, ]+\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})(?:[T ,]+\d\d?:.*)?",
    re.IGNORECASE,
)
_BOOLEANS = {"true": True, "false": False}


def typed(frame: pd.DataFrame, labels: Collection[str], inputs: Options) -> pd.DataFrame:
    """`frame` as numbers, dates and labels. The columns named in `labels` may hold anything."""
    return pd.DataFrame({name: _typed(frame[name], name in labels, inputs) for name in frame})


def holds_text(column: pd.Series) -> bool:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return False
    return pd.api.types.infer_dtype(column) in ("string", "mixed", "mixed-integer")


def _typed(column: pd.Series, is_labels: bool, inputs: Options) -> pd.Series:
    if holds_text(column):
        column = _from_text(column, is_labels, inputs)
    elif is_parquet(inputs):
        return column
    # An empty line, or 12 saved as 12.0, must not change a column's type.
    column = column.infer_objects()
    if column.dtype.kind == "f" and ((column % 1 == 0) & (column.abs() < 2**53)).all():
        return column.astype(np.int64)
    return column


def _from_text(column: pd.Series, is_labels: bool, inputs: Options) -> pd.Series:
    markers = {"", *map(tidy, inputs.missing or ())}
    cells = column.astype(object).map(
        # A workbook's column can mix text with true numbers, which no flag applies to.
        lambda cell: cell if isinstance(cell, int | float) else tidy(cell),
        na_action="ignore",
    )
    cells = cells.mask(cells.isin(markers) | cells.isna(), np.nan)
    texts = cells.map(str, na_action="ignore").astype(object)
    counts = texts.value_counts()
    if counts.empty:
        return pd.Series(np.nan, column.index)
    if all(text.lower() in _BOOLEANS for text in counts.index):
        return texts.map(lambda text: _BOOLEANS[text.lower()], na_action="ignore")
    if not is_labels and _mostly(_DATE_LIKE, counts):
        return _dates(texts, inputs)
    if not is_labels and _mostly(_NUMBER_LIKE, counts):
        return _numbers(cells, inputs)
    return texts


def _mostly(pattern: re.Pattern[str], counts: pd.Series) -> bool:
    """Whether half of the cells match, or half of the distinct texts."""
    matches = np.array([pattern.fullmatch(text) is not None for text in counts.index])
    return bool(max(matches.mean(), np.average(matches, weights=counts)) >= 0.5)


def _numbers(cells: pd.Series, inputs: Options) -> pd.Series:
    def plain(cell: str | float) -> str | float:
        if not isinstance(cell, str):
            return cell
        if inputs.thousands:  # only before three digits: pandas would read 12,5 as 125
            mark = r"\s" if inputs.thousands.isspace() else re.escape(inputs.thousands)
            cell = re.sub(rf"(?<=\d){mark}(?=\d{{3}}(?!\d))", "", cell)
        # Swapping the two makes a point an error where the decimal mark is another.
        return cell.translate({ord(inputs.decimal): ".", ord("."): inputs.decimal, ord("−"): "-"})

    numbers = pd.to_numeric(cells.map(plain, na_action="ignore"), errors="coerce")
    bad = cells[numbers.isna() & cells.notna()]
    if bad.empty:
        return numbers
    raise _refusal(bad, "numbers", _number_remedy(bad.iloc[0]), inputs)


def _number_remedy(text: str) -> str:
    if text.startswith("#") or not any(letter.isdigit() for letter in text):
        return (
            f"If that means a missing value, pass --missing {shlex.quote(text)}. If the line is "
            "not data, delete it, or pass --skip-rows for lines above the header."
        )
    if re.fullmatch(r"[-+]?[\d.,'\s]+", text, re.ASCII) or re.search(r"\d\s\d", text):
        return "Pass its marks, such as --decimal ',' or --thousands ',' (or '.' or ' ')."
    return "Write plain numbers there, without units or words."


def _dates(texts: pd.Series, inputs: Options) -> pd.Series:
    present = texts.dropna()
    is_iso = present.str.match(r"\d{4}[-/]").mean() >= 0.5
    form = inputs.date_format or "ISO8601"
    if is_iso and not form.startswith("%Y"):
        form = "ISO8601"
    zoned = bool(present.str.contains(r":\d\d(?:\.\d+)? ?(?:Z|[-+]\d\d:?\d\d)$").any())
    dates = pd.to_datetime(texts, format=form, errors="coerce", utc=zoned)
    bad = texts[dates.isna() & texts.notna()]
    if bad.empty:
        return dates
    remedy = (
        "Pass their format, such as --date-format '%d/%m/%Y'. If that cell is no date, mend or "
        "delete the line, or name its text with --missing."
    )
    raise _refusal(bad, "dates", remedy, inputs)


def _refusal(bad: pd.Series, kind: str, remedy: str, inputs: Options) -> ValueError:
    place = "row" if is_parquet(inputs) else "line"
    return ValueError(
        f"Column {bad.name!r} looks like {kind}, but {place} {bad.index[0]} has "
        f"{bad.iloc[0][:40]!r}. {remedy} If the column holds labels, pass --categorical "
        f"{shlex.quote(str(bad.name))}."
    )
