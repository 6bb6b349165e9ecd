"""Rebuilt rows have the missing markers of X. Where another marker matters, it is refused."""

from typing import Any

import numpy as np
import pandas as pd

from paribus.data.dataset import Table
from paribus.data.messages import Argument, InPython, Message
from paribus.data.precision import agree
from paribus.data.reading import open_table
from paribus.data.types import Ints
from paribus.models.predictor import Predictor

_ROWS = 64
"""Tried for each column."""
_REMEDY = InPython(" Use the marker of training here, and build the Explainer on a table with it.")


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
        for j, usual in _own_markers(table).items():
            place = schema.order_in(source, argument)[j]
            rows = np.flatnonzero(np.isnan(table.column(j)))[:_ROWS]
            for mark in source.series(place).iloc[source.rows_by_missing_marker(place) or rows[:1]]:
                is_other = type(mark) is not type(usual)
                if is_other and _differs(predictor, table, rows, _marked(table, rows, j, mark)):
                    problem = (
                        f" marks a missing {schema.names[j]!r} with {mark!r}, but the rows that "
                        f"are built have {usual!r}, and the model tells them apart."
                    )
                    raise ValueError(Message(Argument(argument), problem, _REMEDY))


def _own_markers(table: Table) -> dict[int, Any]:
    """The marker that we write, in each incomplete column that holds objects or labels."""
    incomplete = np.flatnonzero(np.isnan(table.numbers).any(axis=0)).tolist()
    if not incomplete:
        return {}
    row = table.rows(slice(1)).copy()
    row[:, incomplete] = np.nan
    written = open_table(table.schema.write(row))
    return {j: written.series(j).iloc[0] for j in incomplete if written.series(j).dtype.kind == "O"}


def _marked(table: Table, rows: Ints, feature: int, mark: Any) -> Any:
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
    except Exception:  # the model has no answer for that marker, so ours is the only one
        return False
    return not agree(theirs, predictor.predict(table.schema.write(table.rows(rows)), "response"))
