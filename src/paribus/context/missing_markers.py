"""Rebuilt rows spell a gap as X does. Where another table's own spelling matters, it is refused."""

from typing import Any

import numpy as np
import pandas as pd

from paribus.data.dataset import Table
from paribus.data.precision import agree
from paribus.data.reading import Source, open_table
from paribus.data.types import Ints
from paribus.models.predictor import Predictor

_ROWS = 64
"""Tried for each column."""


def check_missing_markers(predictor: Predictor, given: Any, table: Table, argument: str) -> None:
    """`table` was read from `given`, which the user passed as `argument`."""
    source, schema = open_table(given), table.schema
    if source.library == "sparse" == schema.library:
        entries = source.native.tocoo()
        rows = np.unique(entries.row[entries.data == 0])[:_ROWS]
        if len(rows) and _differs(predictor, table, rows, source.take(rows)):
            raise ValueError(
                f"{argument} stores some zeros, which the model tells from absent entries. Call "
                "its eliminate_zeros() to have them explained as absent."
            )
    elif {source.library, schema.library} <= {"pandas", "numpy"}:
        order = schema.order_in(source, argument)
        for j, usual in _own_marks(table).items():
            _check_gaps(predictor, source, order[j], table, j, usual, argument)


def _check_gaps(
    predictor: Predictor,
    source: Source,
    place: int,
    table: Table,
    j: int,
    usual: Any,
    argument: str,
) -> None:
    """Column `place` of `source` is feature j, whose gaps we write as `usual`."""
    rows = np.flatnonzero(np.isnan(table.column(j)))[:_ROWS]
    for mark in source.series(place).iloc[source.rows_by_missing_marker(place) or rows[:1]]:
        is_other = type(mark) is not type(usual)
        if is_other and _differs(predictor, table, rows, _with_marker(table, rows, j, mark)):
            raise ValueError(
                f"{argument} marks a missing {table.schema.names[j]!r} with {mark!r}, but the "
                f"Explainer uses {usual!r}, and the model tells them apart. Use the mark "
                "of training here, and build the Explainer on a table that has it too."
            )


def _own_marks(table: Table) -> dict[int, Any]:
    """How we write a gap, in each column with gaps that the model gets as objects or labels."""
    gappy = np.flatnonzero(np.isnan(table.numbers).any(axis=0)).tolist()
    if not gappy:
        return {}
    row = table.rows(slice(1)).copy()
    row[:, gappy] = np.nan
    written = open_table(table.schema.write(row))
    return {j: written.series(j).iloc[0] for j in gappy if written.series(j).dtype.kind == "O"}


def _with_marker(table: Table, rows: Ints, feature: int, mark: Any) -> Any:
    written = table.schema.write(table.rows(rows))
    if isinstance(written, pd.DataFrame):
        written.isetitem(feature, pd.Series([mark] * len(rows), written.index, object))
    else:
        written = written.astype(object)
        written[:, feature] = mark
    return written


def _differs(predictor: Predictor, table: Table, rows: Ints, as_given: Any) -> bool:
    try:
        theirs = predictor.predict(as_given, "response")
    except Exception:  # the model has no answer for that spelling, so ours is the only one
        return False
    return not agree(theirs, predictor.predict(table.schema.write(table.rows(rows)), "response"))
