"""Taking from a file the rows and columns that the options and the model ask for."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from paribus.cli.data.columns import decimal_mark, holds_text, refuse_totals, typed
from paribus.cli.data.leaks import may_be_left_out
from paribus.cli.data.names import Names
from paribus.cli.data.tables import is_parquet, read_file
from paribus.cli.inputs import Options
from paribus.cli.models.matching import model_columns
from paribus.cli.scheduler import open_parquet
from paribus.cli.wording import note
from paribus.data.arguments.checks import preview
from paribus.models.description import Expected

_Typing = Callable[[pd.Series], pd.Series]
_ONE_COLUMN = ("target", "weight", "exposure", "id", "clusters")
_SEVERAL_COLUMNS = ("categorical", "drop", "keep", "offset")


class Selection(NamedTuple):
    frame: Any
    """The typed columns. In memory, the index counts the file's rows from 0."""
    y: Any
    """Of the rows of `frame`, only that of --row may lack a target."""
    features: list[str]
    inputs: Options
    """With the file's own names for its columns."""
    cells: pd.DataFrame
    """As the file has them; on a cluster, only the first rows."""
    known: dict[str, list[Any] | None]
    """By column, the labels that the model learned. None stands for any text."""


def select(inputs: Options, expected: Expected, classes: Iterable[Any] = ()) -> Selection:
    named = (*(getattr(inputs, flag) for flag in _ONE_COLUMN), inputs.by, *inputs.categorical)
    cells, separator = open_data(inputs, [*filter(None, named), *(expected.names or inputs.drop)])
    inputs = _with_names_of(cells.columns, inputs)
    numeric = [*filter(None, (inputs.weight, inputs.exposure)), *inputs.offset]
    aside = [*numeric, *filter(None, (inputs.id, inputs.clusters))]
    gone = {inputs.target, *inputs.drop, *(() if expected.names else aside)}
    features = [name for name in cells.columns if name not in gone]
    features = model_columns(expected, features) if inputs.model else features
    by = inputs.by if inputs.by in cells.columns else None  # or else it names a block of dummies
    cells = only(cells, [*features, *aside, inputs.target, by])
    is_lazy = not isinstance(cells, pd.DataFrame)
    head = cells.head(1000, npartitions=1) if is_lazy else cells

    known = {name: _learned(expected, j, head[name]) for j, name in enumerate(features)}
    naming = set(filter(None, (inputs.id, inputs.clusters, by))) - {
        inputs.target,
        *features,
        *numeric,
    }
    known |= dict.fromkeys(naming & {inputs.id})
    if inputs.target:
        known[inputs.target] = [label for label in classes if isinstance(label, str)]
    declared = [features[j] for j in expected.categorical]
    inputs = replace(inputs, categorical=[*inputs.categorical, *declared])
    spare = () if inputs.model else set(features) - set(inputs.keep)
    labels = {*inputs.categorical, *naming}
    amounts = head[[name for name in head if name not in labels and not known.get(name)]]
    inputs = replace(inputs, decimal=decimal_mark(amounts, separator, inputs))
    if inputs.decimal == inputs.thousands:
        raise ValueError(f"--thousands and --decimal are both {inputs.decimal!r}. Change one.")

    def read(column: pd.Series) -> pd.Series:
        try:
            return typed(column, inputs, column.name in labels, known.get(column.name, ()))
        except ValueError:
            if column.name in spare and may_be_left_out(column):
                return column
            raise

    frame, y = _lazy(cells, head, read, inputs) if is_lazy else _in_memory(cells, read, inputs)
    if inputs.weight and frame[inputs.weight].dtype.kind not in "biuf":
        raise ValueError(f"--weight names {inputs.weight!r}, which does not hold numbers.")
    return Selection(frame, y, features, inputs, head, known)


def open_data(inputs: Options, wanted: list[str]) -> tuple[Any, str | None]:
    """The cells, which are lazy for Parquet on a cluster, and the separator between them."""
    if inputs.scheduler is not None and is_parquet(inputs):
        return open_parquet(inputs), None
    return read_file(inputs, wanted)


def only(cells: Any, names: list[str | None]) -> Any:
    cells = cells[list(dict.fromkeys(filter(None, names)))]
    if repeated := list(cells.columns[cells.columns.duplicated()].unique()):
        raise ValueError(f"The header repeats the column names {preview(repeated)}. Rename them.")
    return cells


def _learned(expected: Expected, position: int, cells: pd.Series) -> list[Any] | None:
    """The model's labels for a column. Of lists that name no column, those that most cells fit."""
    if position in expected.levels:
        return expected.levels[position]
    texts = [label for each in expected.unplaced for label in each if isinstance(label, str)]
    fits = holds_text(cells) and cells.dropna().isin(texts).mean() > 0.5
    return texts if fits else []


def _with_names_of(columns: Any, inputs: Options) -> Options:
    names, given = Names(columns), vars(inputs)
    found: dict[str, Any] = {
        flag: given[flag] and names.find(given[flag], f"--{flag}") for flag in _ONE_COLUMN
    }
    found |= {flag: names.find_all(given[flag], f"--{flag}") for flag in _SEVERAL_COLUMNS}
    return replace(inputs, by=inputs.by and (names.get(inputs.by) or inputs.by), **found)


def _in_memory(cells: pd.DataFrame, read: _Typing, inputs: Options) -> tuple[pd.DataFrame, Any]:
    lines, target = cells.index, inputs.target
    rows = pd.Series(lines - 1 if is_parquet(inputs) else range(len(lines)), lines)
    if inputs.row is not None and inputs.row not in rows.to_numpy():
        raise ValueError(
            f"--row {inputs.row} is not among the {len(rows):,} rows, which count from 0."
        )
    if target:  # first, since a row that is left out may hold anything
        cells = cells[_has_value(read(cells[target])) | (rows == inputs.row)]
    frame = pd.DataFrame({name: read(column) for name, column in cells.items()})
    if not is_parquet(inputs):
        refuse_totals(frame)
    frame.index = rows[frame.index].to_numpy()
    return frame, target and frame[target].dropna().infer_objects()


def _lazy(frame: Any, head: pd.DataFrame, read: _Typing, inputs: Options) -> tuple[Any, Any]:
    if inputs.row is not None:
        raise ValueError("--row needs the table in memory. Leave out --scheduler for one row.")
    for name, column in head.dropna(axis=1, how="all").items():
        if column.dtype.kind in "OU" and read(column).dtype.kind in "iufM":
            raise ValueError(
                f"Column {name!r} stores numbers or dates as text. Convert it in the Parquet "
                "files or, if it holds labels, name it with --categorical."
            )
    if inputs.id:
        frame = frame.map_partitions(
            pd.DataFrame.set_index, inputs.id, drop=False, clear_divisions=True
        )
    frame = frame[_has_value(frame[inputs.target])] if inputs.target else frame
    return frame, inputs.target and frame[inputs.target]


def _has_value(y: Any) -> Any:
    if count := len(y[y.isna()]):
        if count == len(y):
            raise ValueError(f"The target {y.name!r} has no values.")
        note(f"Rows left out for lack of a value in {y.name!r}: {count:,}.")
    return ~y.isna()
