"""Reading a data file: its header, and the cells under it. Text stays as it is written."""

import csv
import re
import warnings
from collections.abc import Collection, Mapping, Sequence
from itertools import islice

import pandas as pd

from paribus.cli.data.names import loose, tidy
from paribus.cli.extras import require
from paribus.cli.inputs import Options
from paribus.cli.wording import note
from paribus.data.arguments.checks import preview

_SEPARATORS = {".csv": "\t;|,", ".txt": "\t;|,", ".tsv": "\t", ".tab": "\t"}
"""Of two that fit equally well the first wins, since names and numbers often hold commas."""
_HEADER_WITHIN = 50

_Tops = Mapping[str, Sequence[Sequence[str]]]
"""The first rows of each sheet, or of a text file as each separator would split it."""


def is_parquet(inputs: Options) -> bool:
    return inputs.data.is_dir() or inputs.data.suffix.lower() in (".parquet", ".pq")


def read_file(inputs: Options, wanted: Collection[str] = ()) -> tuple[pd.DataFrame, str | None]:
    """The table whose header holds the `wanted` columns, by line number, and its separator."""
    suffix, separator = inputs.data.suffix.lower(), None
    if is_parquet(inputs):
        cells = _read_parquet(inputs)
    elif suffix == ".xlsx":
        cells = _read_workbook(inputs, wanted)
    elif suffix in _SEPARATORS:
        cells, separator = _read_text(inputs, wanted, inputs.separator or _SEPARATORS[suffix])
    else:
        raise ValueError(
            f"Cannot read {inputs.data.name}: expected a .csv, .tsv, .xlsx or .parquet file, or a "
            "folder of Parquet files."
        )
    if (cells := cells.iloc[: -inputs.skip_footer or None]).empty:
        raise ValueError(f"{inputs.data.name} has no rows of data.")
    return cells, separator


def _read_parquet(inputs: Options) -> pd.DataFrame:
    require("pyarrow", "Reading Parquet")
    try:
        frame = pd.read_parquet(inputs.data)
    except (ValueError, OSError) as error:
        raise ValueError(f"Cannot read {inputs.data} as Parquet: {error}") from error
    is_unnamed = set(frame.index.names) <= {None, "__null_dask_index__"}
    frame = frame.reset_index(drop=is_unnamed).rename(columns=str)
    return frame.set_axis(frame.index + 1)


def _read_workbook(inputs: Options, wanted: Collection[str]) -> pd.DataFrame:
    require("openpyxl", "Reading .xlsx")
    options = {"engine": "openpyxl", "header": None, "dtype": object, "keep_default_na": False}
    try:
        top = (inputs.skip_rows or 0) + _HEADER_WITHIN
        found = pd.read_excel(inputs.data, None, nrows=top, **options)
    except Exception as error:
        raise ValueError(f"{inputs.data.name} is not an .xlsx workbook: {error}") from error
    if inputs.sheet not in (None, *found):
        raise ValueError(f"There is no sheet {inputs.sheet!r}. Pass one of {preview(found)}.")
    tops = {n: found[n].map(str).to_numpy().tolist() for n in found if inputs.sheet in (None, n)}
    sheet, above = _header(tops, wanted, inputs)
    if len(tops) > 1:
        note(f"Read the sheet {sheet!r}; --sheet picks another of {preview(tops)}.")
    cells = pd.read_excel(inputs.data, sheet, na_values=[""], **options).iloc[above + 1 :]
    return _named(cells, tops[sheet][above], above)


def _read_text(inputs: Options, wanted: Collection[str], marks: str) -> tuple[pd.DataFrame, str]:
    name, separator, top = inputs.data.name, marks[-1], (inputs.skip_rows or 0) + _HEADER_WITHIN
    try:
        with inputs.data.open(encoding=inputs.encoding) as file:
            lines = [line.removeprefix("\ufeff") for line in islice(file, top)]
        csv.field_size_limit(2**31 - 1)  # under the wrong separator, a whole line is one field
        tops = {mark: [*csv.reader(lines, delimiter=mark, skipinitialspace=True)] for mark in marks}
        separator, above = _header(tops, wanted, inputs)
        with warnings.catch_warnings():
            warnings.simplefilter("error", pd.errors.ParserWarning)  # it would drop fields
            cells = pd.read_csv(
                inputs.data,
                sep=separator,
                encoding=inputs.encoding,
                header=above,
                dtype=str,
                keep_default_na=False,
                na_values=[""],
                skipinitialspace=True,
                skip_blank_lines=False,
                index_col=False,
            )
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
    return _named(cells, tops[separator][above], above), separator


def _header(tops: _Tops, wanted: Collection[str], inputs: Options) -> tuple[str, int]:
    """The first row with the most `wanted` columns: its key in `tops`, and the rows above it."""
    asked, skip = set(map(loose, wanted)), inputs.skip_rows

    def merit(place: tuple[str, int]) -> tuple[int, int, int]:
        row = tops[place[0]][place[1]]
        held = len(asked & set(map(loose, row)))
        width = sum(map(bool, row)) + (any(row) and not row[0])  # an index has no name
        return held, min(width, 2), 0 if held else -place[1]  # a title has one cell

    places = [(key, i) for key in tops for i in range(len(tops[key])) if skip in (None, i)]
    if not places or not merit(best := max(places, key=merit))[1]:
        raise ValueError(f"{inputs.data.name} is empty where its header should be.")
    above, (row, *rows) = best[1], tops[best[0]][best[1] :]
    below = {cell for each in rows for cell in each} - {""}
    odd = [cell for cell in row if cell in below or re.fullmatch(r"[-+.,\deE]*\d", cell)]
    if odd and skip is None and asked.isdisjoint(loose(c) for c in row if c not in below):
        raise ValueError(
            f"Line {above + 1} of {inputs.data.name} has {odd[0][:40]!r}, which looks like data. "
            f"Add a header of column names or, if that line is one, pass --skip-rows {above}."
        )
    if above and skip is None:
        note(f"Line {above + 1} is taken as the header; --skip-rows picks another.")
    return best


def _named(cells: pd.DataFrame, header: Sequence[str], above: int) -> pd.DataFrame:
    """Without empty rows and spare columns. pandas would number the names that repeat."""
    names = {j: tidy(cell) for j, cell in enumerate(header) if tidy(cell)}
    cells.index = pd.RangeIndex(len(cells)) + above + 2
    cells.columns = pd.Index([names.get(j, f"Unnamed: {j}") for j in range(cells.shape[1])])
    cells = cells.dropna(how="all")
    return cells.loc[:, cells.columns.isin(names.values()) | cells.notna().any().to_numpy()]
