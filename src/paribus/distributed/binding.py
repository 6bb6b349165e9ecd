"""Binding a model to a Dask frame."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

import pandas as pd

from paribus.context.binding import bind
from paribus.context.deployment import Deployment
from paribus.context.other_tables import read_other_table
from paribus.context.reading import Given, read_table
from paribus.data.arguments.checks import is_key
from paribus.data.dataset import Table
from paribus.data.one_hot.finding import folded_schema
from paribus.data.table.carried import carried_by, names_columns
from paribus.data.table.clusters import BUCKETS, check_cluster_count
from paribus.data.table.reading import open_table
from paribus.data.table.targets import NO_WEIGHT
from paribus.data.types import Floats, Ints
from paribus.distributed.dataset import Partition, Partitioned
from paribus.distributed.graphs import merged
from paribus.distributed.missing_text import check_missing_text
from paribus.distributed.partitions import pieces_of
from paribus.distributed.survey import survey, whole_schema, widened_schema
from paribus.engines.contract import Engine
from paribus.engines.runner import merge

_ROWS_OF_Y = 50_000
"""From these a stated link learns whether y holds classes, and which."""


def bind_partitioned(
    model: Any, given: Given, engine: str, deployment: Deployment, client: Any
) -> tuple[Partitioned, Engine, str]:
    """The dataset, the engine and the reason for it. Few rows reach this process."""
    data, rows = _read(given, client)

    some_rows = cache(partial(data.sample, _ROWS_OF_Y, 0)) if data.has_y else None

    def predict(rows: Any) -> Floats:
        table = read_table(rows, None, None, given.schema_of(rows), given.carrying)
        bound, _ = bind(model, rows, given.y, table, "generic", deployment, some_rows)
        return bound.predict(table.rows(), "response")

    check_missing_text(rows, predict)
    table = read_table(rows, None, None, data.schema, given.carrying)
    return data, *bind(model, rows, given.y, table, engine, deployment, some_rows)


def read_partitioned(client: Any, X: Any, engine: Engine) -> Partitioned:
    """Another Dask frame with the columns of X; its own schema adds its new levels."""
    pieces = pieces_of(X)
    found = survey(client, pieces)
    if not sum(found.sizes):
        raise ValueError("X is empty: it has no rows.")
    # Absent columns and wrong kinds of value show in these rows.
    read_other_table(engine.predictor, engine.schema, found.check_rows, "X")
    wider = widened_schema(client, pieces, engine.schema)
    data = Partitioned(client, wider, X, pieces, found.sizes, found.empty.index)
    if wider.clusters_in(found.check_rows) is None:
        return data
    column = X.columns[wider.order_in(open_table(found.check_rows), "X")[-1]]
    return replace(data, pieces=pieces_of(X, clusters=X[column]), n_clusters=BUCKETS)


def _read(given: Given, client: Any) -> tuple[Partitioned, pd.DataFrame]:
    """The dataset, and real rows that show each column's kinds of cell."""
    for role, each in given.carrying.items():
        if not names_columns(each):
            raise TypeError(
                f"X is a Dask frame, so {role} must name one of its columns. Add it with "
                f"X.assign({role}=...), and pass {role}={role!r}."
            )
    X, clusters = given.X, _clusters(given)
    pieces = pieces_of(X, given.y, given.sample_weight, clusters)
    found = survey(client, pieces)
    plain, rows = whole_schema(client, pieces, X, found, given.schema_of)
    if not found.n_positive:
        raise ValueError(NO_WEIGHT)
    if clusters is not None:
        check_cluster_count(len(found.some_clusters))
    has = given.y is not None, given.sample_weight is not None
    n_clusters = None if clusters is None else BUCKETS
    data = Partitioned(client, plain, X, pieces, found.sizes, found.empty.index, *has, n_clusters)

    def total(count: Callable[[Table], Ints]) -> Ints:
        counts: Ints = merged(data.each(_counted, count), merge).compute(scheduler=client)
        return counts

    schema = folded_schema(given.one_hot, Table(plain, plain.read(rows)), total)
    return replace(data, schema=schema), rows


def _clusters(given: Given) -> Any:
    """The labels as a Dask series, also where the argument names a column."""
    if not is_key(given.clusters):
        return given.clusters
    source = open_table(pd.DataFrame(columns=given.X.columns))
    names = list(given.X.columns if given.feature_names is None else given.feature_names)
    (named,) = carried_by("clusters", given.clusters, source, names)
    return given.X[named.label]


def _counted(partition: Partition, count: Callable[[Table], Ints]) -> Ints:
    return count(replace(partition.table, labels=partition.index))
