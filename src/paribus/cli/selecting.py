"""Taking from a file the rows and columns that the options and the model ask for."""

from dataclasses import replace
from typing import Any

import pandas as pd

from paribus.cli.clusters import open_parquet, sample_to_fit
from paribus.cli.data.columns import Learned, refuse_totals, typed
from paribus.cli.data.leaks import may_be_left_out
from paribus.cli.data.names import Names
from paribus.cli.data.tables import DataFile, is_parquet, read_file
from paribus.cli.inputs import Options
from paribus.cli.models.expectations import Expected
from paribus.cli.models.matching import model_columns
from paribus.cli.wording import note

_ONE_COLUMN = ("target", "weight")
_SEVERAL_COLUMNS = ("categorical", "drop", "keep")


def select(inputs: Options, expected: Expected) -> tuple[Any, list[str], Options]:
    """The typed table, the names of its features, and the options with the file's own names.

    In memory, the table's index counts the file's rows from 0.
    """
    file = _open(inputs, expected)
    inputs = _with_names_of(file.cells.columns, inputs)
    roles = [name for flag in _ONE_COLUMN if (name := getattr(inputs, flag))]
    gone = {inputs.target, *inputs.drop, *(() if expected.names else roles)}
    features = [name for name in file.cells.columns if name not in gone]
    learned: dict[str, Any] = {}
    if inputs.model:
        features = model_columns(expected, features)
        declared = [features[j] for j in expected.categorical]
        inputs = replace(inputs, categorical=[*inputs.categorical, *declared])
        learned = {name: expected.texts(j) for j, name in enumerate(features)}
        unparsed = [features[j] for j in expected.levels if expected.texts(j)]
        if inputs.target and (classes := list(inputs.classes) or expected.classes):
            learned[inputs.target] = classes
            unparsed.append(inputs.target)
    else:
        spare = set(features) - set(inputs.keep)
        unparsed = [
            name for name, cells in file.cells.items() if name in spare and may_be_left_out(cells)
        ]
    file = replace(file, cells=file.cells[list(dict.fromkeys([*features, *roles]))])
    frame = _typed(file, {*inputs.categorical, *unparsed}, inputs, learned)
    if inputs.weight and frame[inputs.weight].dtype.kind not in "biuf":
        raise ValueError(f"--weight names {inputs.weight!r}, which does not hold numbers.")
    return frame, features, inputs


def _open(inputs: Options, expected: Expected) -> DataFile:
    if inputs.scheduler is None or not is_parquet(inputs):
        named = (getattr(inputs, flag) for flag in _ONE_COLUMN)
        return read_file(inputs, [*filter(None, named), *(expected.names or inputs.drop)])
    frame = (
        open_parquet(inputs) if inputs.model else sample_to_fit(open_parquet(inputs), inputs.seed)
    )
    return DataFile(frame, lambda: frame)


def _with_names_of(columns: Any, inputs: Options) -> Options:
    names, given = Names(columns), vars(inputs)
    found: dict[str, Any] = {
        flag: given[flag] and names.find(given[flag], f"--{flag}") for flag in _ONE_COLUMN
    }
    found |= {flag: names.find_all(given[flag], f"--{flag}") for flag in _SEVERAL_COLUMNS}
    return replace(inputs, **found)


def _typed(file: DataFile, labels: set[str], inputs: Options, learned: Learned) -> Any:
    if not isinstance(file.cells, pd.DataFrame):
        head = file.cells.head(1000, npartitions=1).dropna(axis=1, how="all")
        for name, column in typed(DataFile(head, lambda: head), labels, inputs, learned).items():
            if column.dtype.kind in "iufM" and head[name].dtype.kind in "OU":
                raise ValueError(
                    f"Column {name!r} stores numbers or dates as text. Convert it in the Parquet "
                    "files or, if it holds labels, name it with --categorical."
                )
        return _with_target(file.cells, file.cells[inputs.target]) if inputs.target else file.cells
    lines = file.cells.index
    if inputs.target:  # first, since a row that is left out may hold anything
        y = typed(replace(file, cells=file.cells[[inputs.target]]), labels, inputs, learned)
        file = replace(file, cells=_with_target(file.cells, y[inputs.target]))
    frame = typed(file, labels, inputs, learned)
    if is_parquet(inputs):
        return frame.set_axis(frame.index - 1)
    refuse_totals(frame)
    return frame.set_axis(lines.get_indexer(frame.index))


def _with_target(frame: Any, y: Any) -> Any:
    if not (count := len(y[y.isna()])):
        return frame
    if count == len(y):
        raise ValueError(f"The target {y.name!r} has no values.")
    note(f"Rows left out for lack of a value in {y.name!r}: {count:,}.")
    return frame[~y.isna()]
