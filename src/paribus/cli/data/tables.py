"""Reading a data file, and refusing one that is not a header with rows under it."""

import re
import warnings
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from paribus.cli.data.names import tidy
from paribus.cli.extras import require
from paribus.cli.inputs import Options
from paribus.cli.wording import note
from paribus.data.arguments import preview

_SEPARATORS = {".csv": ",", ".txt": ",", ".tsv": "\t", ".tab": "\t"}
_ABOVE = "If there are lines above the header, pass their number with --skip-rows."


def is_parquet(inputs: Options) -> bool:
    return inputs.data.is_dir() or inputs.data.suffix.lower() in (".parquet", ".pq")


def read_file(inputs: Options) -> pd.DataFrame:
    """The file's cells. The index holds each row's line number, for messages."""
    suffix = inputs.data.suffix.lower()
    if is_parquet(inputs):
        frame = _read_parquet(inputs)
    elif suffix == ".xlsx":
        frame = _read_workbook(inputs)
    elif suffix in _SEPARATORS:
        frame = _read_text(inputs, inputs.separator or _SEPARATORS[suffix])
    else:
        raise ValueError(
            f"Cannot read {inputs.data.name}: expected a .csv, .tsv, .xlsx or .parquet file, or a "
            "folder of Parquet files."
        )
    if frame.empty:
        raise ValueError(f"{inputs.data.name} has no rows of data.{_sheet_hint(inputs)}")
    return frame


def _read_parquet(inputs: Options) -> pd.DataFrame:
    require("pyarrow", "Reading Parquet")
    try:
        frame = pd.read_parquet(inputs.data)
    except (ValueError, OSError) as error:
        raise ValueError(f"Cannot read {inputs.data} as Parquet: {error}") from error
    frame = frame.reset_index(drop=not any(frame.index.names)).rename(columns=str)
    if inputs.missing:
        numbers = pd.to_numeric(pd.Series(inputs.missing), errors="coerce").dropna().tolist()
        for name in frame.select_dtypes("number", exclude="timedelta"):
            frame[name] = frame[name].mask(frame[name].isin(numbers))
        for name in frame.select_dtypes("category"):
            frame[name] = frame[name].mask(frame[name].isin([*inputs.missing, *numbers]))
    return frame.set_axis(frame.index + 1)


def _read_workbook(inputs: Options) -> pd.DataFrame:
    require("openpyxl", "Reading .xlsx")
    try:
        book = pd.ExcelFile(inputs.data, engine="openpyxl")
    except Exception as error:
        raise ValueError(f"{inputs.data.name} is not an .xlsx workbook: {error}") from error
    with book:
        sheet, sheets = inputs.sheet or book.sheet_names[0], book.sheet_names
        if sheet not in sheets:
            raise ValueError(f"There is no sheet {sheet!r}. Pass one of {preview(sheets)}.")
        if len(sheets) > 1 and inputs.sheet is None:
            note(f"Read the sheet {sheet!r}; --sheet picks another of {preview(sheets)}.")
        return _header_and_rows(partial(pd.read_excel, book, sheet), inputs)


def _read_text(inputs: Options, separator: str) -> pd.DataFrame:
    name = inputs.data.name
    separator = "\t" if separator in ("tab", "\\t") else separator
    _check_marks(separator, inputs)
    read = partial(
        pd.read_csv,
        inputs.data,
        sep=separator,
        decimal=inputs.decimal,
        encoding=inputs.encoding,
        skipinitialspace=True,
        skip_blank_lines=False,
        index_col=False,
        low_memory=False,
    )
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", pd.errors.ParserWarning)  # it would drop fields
            return _header_and_rows(read, inputs)
    except UnicodeError as error:
        raise ValueError(
            f"{name} is not {inputs.encoding} text. Pass its encoding, such as --encoding cp1252 "
            "(Western Windows), cp932 (Japanese Windows) or utf-16."
        ) from error
    except pd.errors.EmptyDataError as error:
        raise ValueError(f"{name} is empty, or starts with an empty line. {_ABOVE}") from error
    except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
        cause = str(error).partition("C error: ")[2].strip() or "rows are wider than the header"
        raise ValueError(
            f"{name} is not a table with {separator!r} between fields: {cause}. Pass another "
            f"--separator, or mend that line. {_ABOVE}"
        ) from error


def _check_marks(separator: str, inputs: Options) -> None:
    marks = {"separator": separator, "decimal": inputs.decimal, "thousands": inputs.thousands}
    for flag, mark in marks.items():
        if mark is not None and len(mark) != 1:
            raise ValueError(f"--{flag} must be one character, not {mark!r}.")
    if inputs.decimal == inputs.thousands:
        raise ValueError(f"--thousands and --decimal are both {inputs.decimal!r}. Set both.")
    try:
        "".encode(inputs.encoding)
    except LookupError as error:
        raise ValueError(f"--encoding {inputs.encoding} is unknown. Try cp1252.") from error


def _header_and_rows(read: Callable[..., Any], inputs: Options) -> pd.DataFrame:
    # pandas renames repeated and empty names, so the header is also read as it stands.
    top = read(skiprows=inputs.skip_rows, header=None, nrows=1, dtype=str, keep_default_na=False)
    names = [tidy(name) for name in top.to_numpy().ravel()]
    if len(names) == 1 and (mark := re.search(r"[;\t|,]", names[0])):
        raise ValueError(
            f"The header of {inputs.data.name} is one field, {names[0][:40]!r}. Pass --separator "
            f"{'tab' if mark[0].isspace() else repr(mark[0])}. {_ABOVE}"
        )
    frame = read(skiprows=inputs.skip_rows, na_values=inputs.missing)
    frame.index += inputs.skip_rows + 2
    names += [""] * (frame.shape[1] - len(names))
    frame = _named(frame, names, inputs).dropna(how="all")
    _refuse_totals(frame)
    return frame


def _named(frame: pd.DataFrame, names: list[str], inputs: Options) -> pd.DataFrame:
    """The columns under their names, without those that have neither name nor values."""
    header = f"Line {inputs.skip_rows + 1} of {inputs.data.name}"
    used = [j for j, name in enumerate(names) if name or frame.iloc[:, j].notna().any()]
    # A table saved with its index has no name for the first column.
    if unnamed := [j + 1 for j in used if j and not names[j]]:
        raise ValueError(
            f"{header} has no name for column {unnamed[0]}. {_ABOVE}{_sheet_hint(inputs)}"
        )
    kept = [names[j] or "Unnamed: 0" for j in used]
    if repeated := [name for name, count in Counter(kept).items() if count > 1]:
        raise ValueError(
            f"{header} repeats the column names {preview(repeated)}. Give each column its own "
            f"name. {_ABOVE}"
        )
    if kept and all(re.fullmatch(r"-?\d+\.\d+", name) for name in kept[: 1 + len(kept) // 2]):
        raise ValueError(f"{header} holds numbers. Add a header line that names the columns.")
    return frame.iloc[:, used].set_axis(kept, axis=1)


def _refuse_totals(frame: pd.DataFrame) -> None:
    if len(frame) < 4:
        return
    numbers = frame.select_dtypes("number")
    above, last = numbers.iloc[:-1], numbers.iloc[-1]
    judged = last.notna() & ((above.fillna(0) != 0).sum() >= 3)
    is_sum = np.isclose(above.sum()[judged], last[judged], rtol=1e-4, atol=0) & (last[judged] != 0)
    if is_sum.sum() > judged.sum() / 2:
        raise ValueError(
            f"Line {frame.index[-1]} holds the totals of the rows above it. Delete that line."
        )


def _sheet_hint(inputs: Options) -> str:
    is_workbook = inputs.data.suffix.lower() == ".xlsx"
    return " If the table is on another sheet, name it with --sheet." if is_workbook else ""
