"""Reading the new rows of `drift`, with their periods and the targets that are known so far."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from paribus.context.context import Context
from paribus.data.arguments.checks import is_key, position_of
from paribus.data.arguments.messages import Argument, Message, Y
from paribus.data.dataset import Table
from paribus.data.table.carried import without_columns
from paribus.data.table.clusters import cluster_codes, cluster_labels
from paribus.data.table.column import describe
from paribus.data.table.reading import open_table
from paribus.data.table.schema import Schema
from paribus.data.table.targets import NO_WEIGHT, is_survival, per_row, read_weights, read_y
from paribus.data.types import Bools, Ints, Name
from paribus.results.comparing.drift import REFERENCE

MAX_PERIODS = 400
_MOST_DATED_PERIODS = 31
_FORMATS = {"D": "%Y-%m-%d", "W": "%Y-%m-%d", "M": "%Y-%m", "Q": "%YQ%q", "Y": "%Y"}
_BY = Argument("by")


class Batch(NamedTuple):
    """The arguments of `drift` that have one entry per row."""

    X: Any
    y: Any
    by: Any
    sample_weight: Any
    clusters: Any


@dataclass(frozen=True)
class NewRows:
    context: Context
    """It knows the levels that are new. Its data are still the explainer's."""
    table: Table
    labelled: Table | None
    """The rows whose y is known, if any."""
    by: Name
    periods: tuple[str, ...]
    members: list[Ints]
    """For each period, its rows of positive weight in `table`."""
    labelled_members: list[Ints]
    """The same, in `labelled`."""


def read_new_rows(context: Context, batch: Batch) -> NewRows:
    X, y, by, sample_weight, clusters = batch
    X, (by, clusters) = _taken_out(X, [by, clusters], context.schema)
    context, table = context.including(X, "X", lenient=True)
    if sample_weight is not None:  # an exposure is a weight already
        weights = table.weights * read_weights(sample_weight, X, table.n_rows)
        table = replace(table, given_weights=weights)
    if not table.weights.any():
        raise ValueError(NO_WEIGHT)
    if clusters is not None:
        table = table.with_clusters(cluster_codes(cluster_labels(clusters, X, table.n_rows)))
    everything = ("new",), np.zeros(table.n_rows, np.intp)
    periods, codes = everything if by is None else periods_of(_labels(by, X, table.n_rows))
    codes = np.where(table.weights > 0, codes, -1)
    labelled, is_known = (None, codes < -1) if y is None else _labelled(table, y, X)
    present = np.unique(codes[codes >= 0])
    return NewRows(
        context,
        table if labelled is None or not is_known.all() else labelled,
        labelled,
        getattr(by, "name", None) or None,
        tuple(periods[code] for code in present),
        [np.flatnonzero(codes == code) for code in present],
        [np.flatnonzero(codes[is_known] == code) for code in present],
    )


def periods_of(labels: pd.Series) -> tuple[tuple[str, ...], Ints]:
    """The names of the periods, in order, and each row's place among them."""
    labels = by_day(labels)
    if labels.dtype.kind == "M" and labels.notna().any():
        ends = pd.DatetimeIndex([labels.min(), labels.max()])
        fitting = (u for u in _FORMATS if np.ptp(ends.to_period(u).asi8) < _MOST_DATED_PERIODS)
        unit = next(fitting, "Y")
        codes, found = pd.factorize(labels.dt.to_period(unit), sort=True)
        names = list((found.start_time if unit == "W" else found).strftime(_FORMATS[unit]))
    else:
        column = describe("by", labels, categorical=True)
        numbers = np.nan_to_num(column.to_numbers(labels), nan=-1).astype(np.intp)
        present, codes = np.unique(np.append(numbers, -1), return_inverse=True)
        codes, names = codes[:-1] - 1, [_text(column.levels[each]) for each in present[1:]]
    if len(names) > MAX_PERIODS:
        problem = f" would make {len(names):,} periods; the limit is {MAX_PERIODS}. "
        raise ValueError(
            Message(_BY, problem, "Use coarser labels, or dates as dates, not as text.")
        )
    return (*names, "missing"), np.where(codes < 0, len(names), codes)


def by_day(labels: pd.Series) -> pd.Series:
    """Dates and times as the day on their own clock; other labels as they are."""
    if describe("by", labels).kind != "date":
        return labels
    return pd.Series(pd.DatetimeIndex(labels).tz_localize(None).normalize())


def _text(label: Any) -> str:
    text = str(int(label) if isinstance(label, float) and label.is_integer() else label)
    return repr(text) if text in (REFERENCE, "missing") else text


def _labels(by: Any, X: Any, n_rows: int) -> pd.Series:
    if isinstance(by, set | Mapping) or len(getattr(by, "shape", ())) > 1:
        raise TypeError(Message(_BY, f" must hold one label per row, not a {type(by).__name__}."))
    series = by.to_pandas() if hasattr(by, "to_pandas") else pd.Series(by)
    places = np.arange(len(series))
    given = pd.Series(places, by.index) if isinstance(by, pd.Series) else places
    return series.iloc[per_row("by", given, X, n_rows)]


def _taken_out(X: Any, arguments: list[Any], schema: Schema) -> tuple[Any, list[Any]]:
    """The arguments with columns in place of their names, and X without those that it adds."""
    if not any(map(is_key, arguments)):
        return X, arguments
    source = open_table(X)
    names = source.labels or tuple(range(source.shape[1]))
    places = [position_of(each, names, "column") if is_key(each) else None for each in arguments]
    own = {*schema.names_in_x, *(schema.labels or ())}
    is_wider = source.shape[1] > len(schema.names_in_x)
    added = [
        j for j in places if j is not None and is_wider and not (source.labels and names[j] in own)
    ]
    columns = [
        given if j is None else source.series(j).rename(source.labels and names[j])
        for given, j in zip(arguments, places, strict=True)
    ]
    return without_columns(source, added) if added else X, columns


def _labelled(table: Table, y: Any, X: Any) -> tuple[Table | None, Bools]:
    """The rows whose y is known, and which those are."""
    if any(role == "exposure" and place is None for role, place, _ in table.schema.carried):
        problem = " was given as an array, so the new rows have none to compare "
        remedy = " with. Put it in a column of both tables, and pass its name."
        raise ValueError(Message(Argument("exposure"), problem, Y, remedy))
    values = read_y(y, X, table.n_rows) if is_survival(y) else per_row("y", y, X, table.n_rows)
    is_known = ~pd.isna(values).reshape(len(values), -1).any(axis=1)
    if not table.weights[is_known].any():
        return None, is_known
    known = (table if is_known.all() else table.take(np.flatnonzero(is_known))).in_totals()
    targets = read_y(values[is_known], None, known.n_rows)
    found = Table.of(table.schema, known.numbers, known.given_weights, targets)
    return replace(found, clusters=known.clusters, n_clusters=known.n_clusters), is_known
