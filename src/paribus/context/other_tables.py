"""Rows from another table reach the model in the form of X: with its missing markers, time zones
and levels. Where that changes their predictions, they are refused.

The model is asked only about columns that lose something on the way, so most calls cost nothing.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from narwhals.dependencies import is_dask_dataframe

from paribus.data.arguments.messages import Argument, InPython, Message
from paribus.data.dataset import Table
from paribus.data.table.clusters import cluster_codes
from paribus.data.table.column import Column, describe, is_declared
from paribus.data.table.reading import Source, is_tensor, open_table
from paribus.data.table.schema import Schema
from paribus.data.types import Floats, Ints
from paribus.models.predictor import Predictor

_ROWS = 64
"""Tried for each column."""
_MARKER_REMEDY = InPython(
    " Use the marker of training here, and build the Explainer on a table with it."
)


@dataclass(frozen=True)
class _Change:
    """What rebuilding does to one column."""

    rows: Ints
    problem: str
    remedy: str = " Convert it to the dtype that it has in the Explainer's table."
    alters_values: bool = False


def read_other_table(
    predictor: Predictor, schema: Schema, given: Any, argument: str, lenient: bool = False
) -> Table:
    """A table with the columns of X. Its schema adds its new levels to `schema`."""
    source = open_table(_as_table(given, argument), argument)
    plain = schema.unfolded.including(source, argument)
    table = Table.of(plain, plain.read(source, argument), index=source.index)
    if not table.n_rows:
        raise ValueError(f"{argument} is empty: it has no rows.")
    folded = table.folded(schema, argument, lenient)
    _check(predictor, plain.for_model(source, argument), table, argument)
    if table.n_rows > 1 and (labels := plain.clusters_in(source, argument)) is not None:
        return folded.with_clusters(cluster_codes(labels.to_numpy()))
    return folded


def _as_table(rows: Any, argument: str) -> Any:
    """One row as a service or a person would give it, or a list of records, as a table."""
    if is_dask_dataframe(rows):
        raise TypeError(
            f"{argument} must be in memory here, not a Dask table. Pass a sample of it, such "
            f"as {argument}.sample(frac=0.01).compute()."
        )
    if isinstance(rows, pd.Series):
        return rows.to_frame().T
    if isinstance(rows, Mapping):
        return pd.DataFrame(dict(rows) if any(map(np.ndim, rows.values())) else [rows])
    if isinstance(rows, list | tuple) and rows and isinstance(rows[0], Mapping):
        return pd.DataFrame(list(rows))
    if isinstance(rows, list | tuple) and rows and not np.ndim(rows[0]):
        return [rows]
    is_array = isinstance(rows, np.ndarray) or is_tensor(rows)
    return rows[None] if is_array and rows.ndim == 1 else rows


def _check(predictor: Predictor, given: Any, table: Table, argument: str) -> None:
    """`table` was read from `given`, which the user passed as `argument`.

    `given` holds the features alone, without any carried columns.
    """
    source = open_table(given)
    if source.library == "sparse":
        _check_stored_zeros(predictor, source, table, argument)
        return
    # The libraries' estimators go by a category's label; a user's code may go by its position.
    minds_levels = predictor.description.library is None
    for j, place in enumerate(table.schema.carrying().order_in(source, argument)):
        for change in _changes(source, place, table, j, minds_levels):
            rows = np.unique(
                np.append(change.rows[:: len(change.rows) // _ROWS + 1], change.rows[-1])
            )
            as_given = partial(_with_given_column, source, place, table, j, rows)
            if _differs(predictor, table, rows, as_given, change.alters_values):
                problem = f" {change.problem}. The model's predictions depend on that."
                raise ValueError(Message(Argument(argument), problem, change.remedy))


def _check_stored_zeros(predictor: Predictor, source: Source, table: Table, argument: str) -> None:
    entries = source.native.tocoo()
    rows = np.unique(entries.row[entries.data == 0])[:_ROWS]
    if table.schema.library != "sparse" or not len(rows):
        return
    if _differs(predictor, table, rows, partial(source.take, rows)):
        raise ValueError(
            f"{argument} stores some zeros, which the model tells from absent entries. Call "
            "its eliminate_zeros() to have them explained as absent."
        )


def _changes(
    source: Source, place: int, table: Table, j: int, minds_levels: bool
) -> Iterator[_Change]:
    """Column `place` of `source` is feature j."""
    column, numbers = table.schema.columns[j], table.column(j)
    if (
        column.is_categorical
        and not column.ordered
        and source.numbers_of(place, column) is not None
    ):
        return  # plain booleans
    if (missing := np.isnan(numbers)).any() and not _is_from_records(source, place, table, j):
        usual = table.schema.writer.marker(j)
        for row, marker in source.missing_markers(place).items():
            if _marker_kind(marker) is not _marker_kind(usual):
                problem = (
                    f"marks a missing {column.name!r} with {marker!r}, but the rows that are "
                    f"built have {usual!r}"
                )
                yield _Change(np.append(np.flatnonzero(missing), row), problem, _MARKER_REMEDY)
    if column.is_time:
        yield from _time_changes(column, source.series(place), numbers)
    elif column.is_categorical and (column.ordered or minds_levels):
        yield from _level_changes(column, source.series(place), numbers)
    elif column.is_integer and (huge := np.abs(numbers) >= 2**53).any():
        problem = f"has integers in {column.name!r} whose last digits the rows that are built lack"
        yield _Change(np.flatnonzero(huge), problem, " Name that column in categorical=.")


def _is_from_records(source: Source, place: int, table: Table, j: int) -> bool:
    """Whether a column of plain numbers comes as objects, as from a dict with None for NaN."""
    is_plain = table.schema.columns[j].kind == "numeric" and j not in table.schema.writer.objects
    return is_plain and source.library == "pandas" and source.series(place).dtype == object


def _marker_kind(marker: Any) -> type:
    return float if isinstance(marker, np.floating) else type(marker)


def _time_changes(column: Column, values: pd.Series, numbers: Floats) -> Iterator[_Change]:
    given, name = describe(column.name, values), repr(column.name)
    rounded = np.flatnonzero(np.abs(column.snap(numbers) - numbers) > 1)
    if len(rounded):
        problem = (
            f"has finer times in {name} than the Explainer's table, which holds {column.dtype}"
        )
        yield _Change(rounded, problem, alters_values=column.holds_days)
    if given.is_time and str(given.timezone) != str(column.timezone):
        problem = f"has {name} in the time zone {given.timezone}, and not {column.timezone}"
        yield _Change(np.arange(len(numbers)), problem)
    elif given.is_time and given.holds_days != column.holds_days:
        problem = f"and the Explainer's table differ in whether {name} holds dates or times"
        yield _Change(np.arange(len(numbers)), problem)


def _level_changes(column: Column, values: pd.Series, numbers: Floats) -> Iterator[_Change]:
    given = describe(column.name, values) if is_declared(values) else column
    if (given.levels, given.ordered) != (column.levels, column.ordered):
        problem = f"has the levels of {column.name!r} in other places than the Explainer's table"
        remedy = " Give both tables the same categories, in the same order."
        yield _Change(np.unique(numbers, return_index=True)[1], problem, remedy)


def _with_given_column(source: Source, place: int, table: Table, j: int, rows: Ints) -> Any:
    """The rebuilt rows with one column as given; or all columns, if the libraries do not mix."""
    given, written = open_table(source.take(rows)), table.schema.write(table.rows(rows))
    if {source.library, table.schema.library} <= {"pandas", "numpy"}:
        if isinstance(written, pd.DataFrame):
            written.isetitem(j, given.series(place).set_axis(written.index))
        else:
            written = written.astype(object)
            written[:, j] = given.series(place)
        return written
    frame = nw.from_native(given.native, eager_only=True)
    if source.library != table.schema.library:
        return frame[:, list(table.schema.carrying().order_in(source, "X"))].to_native()
    rebuilt = nw.from_native(written, eager_only=True)
    return rebuilt.with_columns(frame[:, place].alias(rebuilt.columns[j])).to_native()


def _differs(
    predictor: Predictor,
    table: Table,
    rows: Ints,
    as_given: Callable[[], Any],
    alters_values: bool = False,
) -> bool:
    def ours() -> Floats:
        return predictor.predict(table.schema.write(table.rows(rows)), "response")

    try:
        theirs = predictor.predict(as_given(), "response")
    except Exception:  # the model has no answer for that form, so ours is the only one
        return alters_values
    first = ours()
    # One row has no range by which to judge rounding. A random model cannot be judged at all.
    close = partial(np.allclose, first, rtol=0, atol=1e-6 * np.abs(first).max())
    return not close(theirs) and close(ours())
