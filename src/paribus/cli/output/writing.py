"""Writing a result as a table or a picture, by the extension of its path."""

import json
import re
import sys
from collections.abc import Callable, Iterable
from functools import partial
from io import TextIOWrapper
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd

from paribus.cli.extras import require
from paribus.cli.inputs import Options
from paribus.cli.wording import printable
from paribus.results.storage.replacing import check_destination, replacing

TABLES = (".csv", ".tsv", ".parquet", ".json")
PICTURES = (".png", ".svg", ".pdf")
WHOLE = ".paribus"
RESULTS = (*TABLES, *PICTURES, WHOLE)
PAGES = (".html", ".htm")
# A spreadsheet may also start a cell after a semicolon, a tab or a line break.
_BEFORE_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[-=+@\uff0d\uff1d\uff0b\uff20])")


def check_output(path: Path | None, kinds: tuple[str, ...], inputs: Options | None = None) -> None:
    """Refuse, before any work is done, an output that cannot or must not be written."""
    if path is None:
        return
    if path.suffix.lower() not in kinds:
        raise ValueError(f"-o {path}: expected a name that ends in {', '.join(kinds)}.")
    check_destination(path)
    if path.suffix.lower() == ".parquet":
        require("pyarrow", "Writing Parquet")
    sources = (inputs.data, inputs.new, inputs.model) if inputs else ()
    if path.exists() and any(source and path.samefile(source) for source in sources):
        raise ValueError(f"-o {path} would overwrite an input. Choose another name.")


def is_picture(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() in PICTURES


def write_picture(draw: Callable[[], Any], path: Path) -> None:
    """Save the figure of the axes that `draw` returns."""
    import matplotlib

    matplotlib.use("Agg")
    from matplotlib import pyplot

    figure = np.ravel(draw())[0].figure
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=150)
    pyplot.close(figure)


def write_table(parts: Iterable[pd.DataFrame], path: Path | None) -> None:
    """Write the rows of all `parts`, holding one at a time. No path means standard output."""
    if path is not None:
        with replacing(path) as scratch:
            _write_file(parts, scratch)
    elif sys.stdout.isatty():
        for part in parts:
            print(_with_texts(part, printable).to_string(index=False, na_rep=""))
    else:
        if isinstance(sys.stdout, TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")  # as in a file, whatever the locale
        _write_csv(parts, sys.stdout, ",")


def _write_file(parts: Iterable[pd.DataFrame], path: Path) -> None:
    if (suffix := path.suffix.lower()) == ".parquet":
        return _write_parquet(parts, path)
    with path.open("w", encoding="utf-8", newline="") as file:
        if suffix == ".json":
            return _write_json(parts, file)
        return _write_csv(parts, file, "\t" if suffix == ".tsv" else ",")


def _write_csv(parts: Iterable[pd.DataFrame], file: TextIO, separator: str) -> None:
    # A spreadsheet shows a cell that starts with an apostrophe as text.
    for number, part in enumerate(parts):
        safe = _with_texts(part, partial(_BEFORE_FORMULA.sub, r"\1'"))
        safe.to_csv(file, sep=separator, index=False, header=not number, lineterminator="\n")


def _write_json(parts: Iterable[pd.DataFrame], file: TextIO) -> None:
    def plain(cell: Any) -> Any:
        cell = cell.item() if isinstance(cell, np.number | np.bool_) else cell
        if pd.isna(cell) is True:
            return None
        return str(cell) if isinstance(cell, float) and np.isinf(cell) else cell

    file.write("[")
    # pandas' own writer would round the numbers to ten decimals, and turn 1e-12 into 0.
    for number, row in enumerate(row for part in parts for row in part.to_dict("records")):
        cells = {str(name): plain(cell) for name, cell in row.items()}
        file.write("," * bool(number) + "\n" + json.dumps(cells, ensure_ascii=False, default=str))
    file.write("\n]\n")


def _write_parquet(parts: Iterable[pd.DataFrame], path: Path) -> None:
    from pyarrow import Table, parquet

    tables = (Table.from_pandas(_one_type_each(part), preserve_index=False) for part in parts)
    first = next(tables)
    with parquet.ParquetWriter(path, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(first.schema))


def _one_type_each(frame: pd.DataFrame) -> pd.DataFrame:
    """A Parquet column has one type, so a mix of numbers and labels becomes text."""
    plain = frame.astype(dict.fromkeys(frame.select_dtypes("category"), object)).infer_objects()
    mixed = [name for name in plain if plain[name].dtype == object]
    return plain.astype(dict.fromkeys(mixed, "string"))


def _with_texts(frame: pd.DataFrame, change: Callable[[str], str]) -> pd.DataFrame:
    """`frame` with `change` applied to every text, in the header too. Numbers stay numbers."""

    def cell(value: Any) -> Any:
        return change(value) if isinstance(value, str) else value

    changed = frame.copy()
    for name in frame:
        if frame[name].dtype.kind not in "biufmM":
            changed[name] = pd.Series(map(cell, frame[name]), frame.index, dtype=object)
    return changed.rename(columns=cell)
