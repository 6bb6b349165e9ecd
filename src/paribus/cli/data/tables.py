"""Reading a data file: its header, and the cells under it."""

import csv
import re
import warnings
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import islice
from statistics import mode
from typing import Any

import pandas as pd

from paribus.cli.data.names import loose, tidy
from paribus.cli.extras import require
from paribus.cli.inputs import Options
from paribus.cli.wording import note
from paribus.data.arguments.checks import preview

_SEPARATORS = {".csv": None, ".txt": None, ".tsv": "\t", ".tab": "\t"}
_HEADER_WITHIN = 50
_FRACTION = re.compile(r"-?(?![1-9]\d{0,2}(?:[.,]\d{3})$)\d[\d.\s]*?([.,])\d+")

_Line = tuple[Sequence[str], int, str]
"""Its cells, the number of lines above it, and its separator or sheet."""


@dataclass(frozen=True)
class DataFile:
    cells: pd.DataFrame
    """As pandas types them. The index holds each row's line number, for messages."""
    verbatim: Callable[[], pd.DataFrame]
    """The same cells before pandas took any for a number or a missing value."""
    decimal: str = "."


def is_parquet(inputs: Options) -> bool:
    return inputs.data.is_dir() or inputs.data.suffix.lower() in (".parquet", ".pq")


def read_file(inputs: Options, wanted: Collection[str] = ()) -> DataFile:
    """The table whose header holds the `wanted` columns."""
    suffix = inputs.data.suffix.lower()
    if is_parquet(inputs):
        file = _read_parquet(inputs)
    elif suffix == ".xlsx":
        file = _read_workbook(inputs, wanted)
    elif suffix in _SEPARATORS:
        file = _read_text(inputs, wanted, inputs.separator or _SEPARATORS[suffix])
    else:
        raise ValueError(
            f"Cannot read {inputs.data.name}: expected a .csv, .tsv, .xlsx or .parquet file, or a "
            "folder of Parquet files."
        )
    cells = file.cells.iloc[: -inputs.skip_footer or None]
    if cells.empty:
        raise ValueError(f"{inputs.data.name} has no rows of data.")
    return replace(file, cells=cells, decimal=inputs.decimal or file.decimal)


def _read_parquet(inputs: Options) -> DataFile:
    require("pyarrow", "Reading Parquet")
    try:
        frame = pd.read_parquet(inputs.data)
    except (ValueError, OSError) as error:
        raise ValueError(f"Cannot read {inputs.data} as Parquet: {error}") from error
    is_unnamed = set(frame.index.names) <= {None, "__null_dask_index__"}
    frame = frame.reset_index(drop=is_unnamed).rename(columns=str)
    if inputs.missing:
        numbers = pd.to_numeric(pd.Series(inputs.missing), errors="coerce").dropna().tolist()
        for name in frame.select_dtypes(["number", "category"], exclude="timedelta"):
            frame[name] = frame[name].mask(frame[name].isin([*inputs.missing, *numbers]))
    frame.index += 1
    return DataFile(frame, lambda: frame)


def _read_workbook(inputs: Options, wanted: Collection[str]) -> DataFile:
    require("openpyxl", "Reading .xlsx")
    read, places = partial(pd.read_excel, inputs.data, engine="openpyxl"), _header_places(inputs)
    try:
        tops = read(None, header=None, nrows=places.stop, dtype=str, na_filter=False)
    except Exception as error:
        raise ValueError(f"{inputs.data.name} is not an .xlsx workbook: {error}") from error
    if inputs.sheet not in (None, *tops):
        raise ValueError(f"There is no sheet {inputs.sheet!r}. Pass one of {preview(tops)}.")
    lines = (
        (cells, above, sheet)
        for sheet in ([inputs.sheet] if inputs.sheet else tops)
        for above, *cells in tops[sheet][places.start :].itertuples()
    )
    names, above, sheet = _header(lines, wanted, inputs, list(tops))
    if len(tops) > 1 and inputs.sheet is None:
        note(f"Read the sheet {sheet!r}; --sheet picks another of {preview(tops)}.")
    return _rows(partial(read, sheet, skiprows=above), names, above, inputs)


def _read_text(inputs: Options, wanted: Collection[str], given: str | None) -> DataFile:
    name, places = inputs.data.name, _header_places(inputs)
    try:
        with inputs.data.open(encoding=inputs.encoding) as file:
            top = [*islice(file, places.start), *file.readlines(2**17)[: 2 * _HEADER_WITHIN]]
        top = [line.removeprefix("\ufeff") for line in top]
        lines = (_split(top, above, given) for above in places if above < len(top))
        names, above, separator = _header(lines, wanted, inputs)
        used = set(wanted) - set(inputs.drop)
        may_be_comma = separator == ";" and inputs.thousands != ","
        decimal = inputs.decimal or (_decimal_mark(top[above:], used) if may_be_comma else ".")
        read = partial(
            pd.read_csv,
            inputs.data,
            sep=separator,
            decimal=decimal,
            encoding=inputs.encoding,
            header=len(list(csv.reader(top[:above], delimiter=separator))),  # a cell may span lines
            skipinitialspace=True,
            skip_blank_lines=False,
            index_col=False,
            low_memory=False,
        )
        with warnings.catch_warnings():
            warnings.simplefilter("error", pd.errors.ParserWarning)  # it would drop fields
            return replace(_rows(read, names, above, inputs), decimal=decimal)
    except UnicodeError as error:
        raise ValueError(
            f"{name} is not {inputs.encoding} text. Pass its encoding, such as --encoding cp1252 "
            "(Western Windows), cp932 (Japanese Windows) or utf-16."
        ) from error
    except LookupError as error:
        raise ValueError(f"--encoding {inputs.encoding} is unknown. Try cp1252.") from error
    except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
        cause = str(error).partition("C error: ")[2].strip() or "rows are wider than the header"
        raise ValueError(
            f"{name} is not a table with {separator!r} between fields: {cause}. Mend that line, "
            "or pass --separator, or --skip-rows for the lines above the header."
        ) from error


def _split(top: list[str], above: int, separator: str | None) -> _Line:
    sample = "".join(top[above:]).replace("'", "")  # apostrophes quote nothing
    with suppress(csv.Error):  # a single column has no separator
        separator = separator or csv.Sniffer().sniff(sample, ",;	|").delimiter
    cells = next(csv.reader(top[above:], delimiter=separator or ",", skipinitialspace=True))
    return cells, above, separator or ","


def _decimal_mark(lines: list[str], wanted: Collection[str]) -> str:
    """The commonest in the `wanted` columns, or else in any. 5,130 is evidence of neither."""
    header, *rows = csv.reader(lines, delimiter=";")
    asked = set(map(loose, wanted))
    cells = [
        (loose(name) in asked, x) for row in rows for name, x in zip(header, row, strict=False)
    ]
    marks = [(is_asked, m[1]) for is_asked, x in cells if (m := _FRACTION.fullmatch(x.strip()))]
    return mode([mark for is_asked, mark in marks if is_asked] or [m for _, m in marks] or ".")


def _header_places(inputs: Options) -> range:
    skip = inputs.skip_rows
    return range(_HEADER_WITHIN) if skip is None else range(skip, skip + 1)


def _header(
    lines: Iterable[_Line], wanted: Collection[str], inputs: Options, sheets: Sequence[str] = ()
) -> _Line:
    """The first line that holds the most of the `wanted` columns."""
    asked = set(map(loose, wanted))

    def merit(line: _Line) -> tuple[int, ...]:
        names = set(map(loose, line[0])) - {""}
        width = len(names) + (len(names) > 1 and not line[0][0])  # an index has no name
        place = sheets.index(line[2]) if sheets else 0
        return len(names & asked), min(width, 2), -place, min(width, 3)  # a title has few cells

    best = max(lines, key=merit, default=([], 0, ""))
    held, width, *_ = merit(best)
    if not width:
        raise ValueError(f"{inputs.data.name} is empty where its header should be.")
    if not held and all(re.fullmatch(r"-?\d+\.\d+", cell) for cell in best[0][:2]):
        raise ValueError(f"{inputs.data.name} starts with numbers. Add a header of column names.")
    return best


def _rows(read: Callable[..., Any], header: Sequence[str], above: int, inputs: Options) -> DataFile:
    def table(**options: Any) -> pd.DataFrame:
        frame = read(**options)
        frame.index += above + 2
        return frame.set_axis(
            [names.get(j, f"Unnamed: {j}") for j in range(frame.shape[1])], axis=1
        )

    # pandas numbers repeated names, so they are taken from the header as it stands.
    names = {j: tidy(cell) for j, cell in enumerate(header) if tidy(cell)}
    cells = table(na_values=list(inputs.missing)).dropna(how="all")
    is_column = cells.columns.isin(names.values()) | cells.notna().any().to_numpy()
    return DataFile(cells.loc[:, is_column], cache(partial(table, dtype=str, na_filter=False)))
