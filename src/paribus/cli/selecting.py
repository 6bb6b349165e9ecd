"""Taking from a file the rows and columns that the options and the model ask for."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from paribus.cli.data.columns import refuse_totals, typed
from paribus.cli.data.leaks import may_be_left_out
from paribus.cli.data.names import Names
from paribus.cli.data.tables import DataFile, is_parquet, read_file
from paribus.cli.inputs import Options
from paribus.cli.models.expectations import Expected
from paribus.cli.models.matching import model_columns
from paribus.cli.scheduler import open_parquet
from paribus.cli.wording import note

_Typing = Callable[[DataFile], pd.DataFrame]
_ONE_COLUMN = ("target", "weight", "exposure", "id", "by")
_SEVERAL_COLUMNS = ("categorical", "drop", "keep", "offset")


def select(
    inputs: Options, expected: Expected, classes: Iterable[Any] = ()
) -> tuple[Any, Any, list[str], Options]:
    """The typed table, its target, its features, and the options with the file's own names.

    In memory, the index counts the file's rows from 0. Only --row may lack a target.
    """
    file = _open(inputs, expected)
    inputs = _with_names_of(file.cells.columns, inputs)
    numeric = [*filter(None, (inputs.weight, inputs.exposure)), *inputs.offset]
    gone = {inputs.target, *inputs.drop, *(() if expected.names else (*numeric, inputs.id))}
    features = [name for name in file.cells.columns if name not in gone]
    if inputs.model:
        features = model_columns(expected, features)
        declared = [features[j] for j in expected.categorical]
        inputs = replace(inputs, categorical=[*inputs.categorical, *declared])
        unparsed = [features[j] for j in expected.levels if expected.texts(j)]
    else:
        spare = set(features) - set(inputs.keep)
        unparsed = [
            name for name, cells in file.cells.items() if name in spare and may_be_left_out(cells)
        ]
    learned = {name: expected.texts(j) for j, name in enumerate(features)}
    if inputs.target and (texts := [label for label in classes if isinstance(label, str)]):
        learned[inputs.target], unparsed = texts, [*unparsed, inputs.target]
    naming = set(filter(None, (inputs.id, inputs.by))) - {inputs.target, *features, *numeric}
    learned |= {name: None for name in naming if name == inputs.id}
    used = filter(None, [*features, *numeric, inputs.target, inputs.id, inputs.by])
    file = replace(file, cells=file.cells[list(dict.fromkeys(used))])
    read = partial(
        typed, labels={*inputs.categorical, *unparsed, *naming}, inputs=inputs, learned=learned
    )
    frame, y = (_in_memory if isinstance(file.cells, pd.DataFrame) else _lazy)(file, read, inputs)
    if inputs.weight and frame[inputs.weight].dtype.kind not in "biuf":
        raise ValueError(f"--weight names {inputs.weight!r}, which does not hold numbers.")
    return frame, y, features, inputs


def _open(inputs: Options, expected: Expected) -> DataFile:
    if inputs.scheduler is None or not is_parquet(inputs):
        named = (*(getattr(inputs, flag) for flag in _ONE_COLUMN), *inputs.categorical)
        return read_file(inputs, [*filter(None, named), *(expected.names or inputs.drop)])
    frame = open_parquet(inputs)
    return DataFile(frame, lambda: frame)


def _with_names_of(columns: Any, inputs: Options) -> Options:
    names, given = Names(columns), vars(inputs)
    found: dict[str, Any] = {
        flag: given[flag] and names.find(given[flag], f"--{flag}") for flag in _ONE_COLUMN
    }
    found |= {flag: names.find_all(given[flag], f"--{flag}") for flag in _SEVERAL_COLUMNS}
    return replace(inputs, **found)


def _in_memory(file: DataFile, read: _Typing, inputs: Options) -> tuple[pd.DataFrame, Any]:
    lines, target = file.cells.index, inputs.target
    rows = pd.Series(lines - 1 if is_parquet(inputs) else range(len(lines)), lines)
    if inputs.row is not None and inputs.row not in rows.to_numpy():
        raise ValueError(
            f"--row {inputs.row} is not among the {len(rows):,} rows, which count from 0."
        )
    if target:  # first, since a row that is left out may hold anything
        is_kept = _has_value(read(replace(file, cells=file.cells[[target]]))[target])
        file = replace(file, cells=file.cells[is_kept | (rows == inputs.row)])
    frame = read(file)
    if not is_parquet(inputs):
        refuse_totals(frame)
    frame.index = rows[frame.index].to_numpy()
    return frame, target and frame[target].dropna().infer_objects()


def _lazy(file: DataFile, read: _Typing, inputs: Options) -> tuple[Any, Any]:
    frame, head = file.cells, file.cells.head(1000, npartitions=1).dropna(axis=1, how="all")
    if inputs.row is not None:
        raise ValueError("--row needs the table in memory. Leave out --scheduler for one row.")
    for name, column in read(DataFile(head, lambda: head)).items():
        if column.dtype.kind in "iufM" and head[name].dtype.kind in "OU":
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
