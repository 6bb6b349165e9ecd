"""Binding a model to a Dask frame."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from dask.base import is_dask_collection

from paribus.context.binding import bind
from paribus.context.deployment import Deployment
from paribus.context.folds import CrossValidated
from paribus.context.other_tables import check_other_table
from paribus.context.reading import read_table
from paribus.data.table.carried import Role, carried_by, names_columns
from paribus.data.table.clusters import BUCKETS, check_cluster_count
from paribus.data.table.reading import open_table
from paribus.data.table.schema import Schema
from paribus.data.table.targets import NO_WEIGHT
from paribus.data.types import Array, Floats
from paribus.distributed.dataset import Partitioned
from paribus.distributed.graphs import active_client
from paribus.distributed.missing_text import check_missing_text
from paribus.distributed.partitions import pieces_of
from paribus.distributed.runner import ClusterRunner
from paribus.distributed.survey import survey, whole_schema, widened_schema
from paribus.engines.contract import Engine

_ROWS_OF_Y = 50_000
"""From these a stated link learns whether y holds classes, and which."""


def bind_partitioned(
    model: Any,
    X: Any,
    y: Any,
    sample_weight: Any,
    categorical: Any,
    feature_names: Any,
    engine: str,
    progress: bool | None,
    client: Any = None,
    carrying: Mapping[Role, Any] | None = None,
    deployment: Deployment | None = None,
    n_jobs: int | None = -1,
    clusters: Any = None,
) -> tuple[Partitioned, Engine, str, ClusterRunner]:
    """The dataset, the engine, the reason for it, and the runner. Few rows reach this process."""
    if isinstance(model, CrossValidated):
        raise TypeError("Folds are positions in X, so X must be in memory. Pass X.compute().")
    for role, given in (carrying or {}).items():
        if not names_columns(given):
            raise TypeError(
                f"X is a Dask frame, so {role} must name one of its columns. Add it with "
                f"X.assign({role}=...), and pass {role}={role!r}."
            )
    runner = ClusterRunner(active_client() if client is None else client, progress, n_jobs)
    column = (
        None if pd.api.types.is_list_like(clusters) or is_dask_collection(clusters) else clusters
    )
    if column is not None:
        names = list(X.columns if feature_names is None else feature_names)
        (named,) = carried_by(
            "clusters", column, open_table(pd.DataFrame(columns=X.columns)), names
        )
        clusters = X[named.label]
    pieces = pieces_of(X, y, sample_weight, clusters)
    found = survey(runner.client, pieces)
    naming = categorical, feature_names, carrying, column
    schema, rows = whole_schema(runner.client, pieces, X, found, *naming)
    if not found.n_positive:
        raise ValueError(NO_WEIGHT)
    if clusters is not None:
        check_cluster_count(len(found.some_clusters))
    targets = y is not None, sample_weight is not None, None if clusters is None else BUCKETS
    data = Partitioned(runner.client, schema, X, pieces, found.sizes, found.empty.index, *targets)

    def some_y() -> Array | None:
        return data.sample(_ROWS_OF_Y, 0).y if data.has_y else None

    def predict(rows: Any) -> Floats:
        own = Schema.of(rows, *naming)
        table = read_table(rows, None, None, own, carrying)
        bound, _ = bind(model, rows, y, table, "generic", deployment, some_y)
        return bound.predict(table.rows(), "response")

    check_missing_text(rows, predict)
    table = read_table(rows, None, None, schema, carrying)
    return data, *bind(model, rows, y, table, engine, deployment, some_y), runner


def read_partitioned(client: Any, X: Any, engine: Engine) -> Partitioned:
    """Another Dask frame with the columns of X; its own schema adds its new levels."""
    pieces = pieces_of(X)
    found = survey(client, pieces)
    if not sum(found.sizes):
        raise ValueError("X is empty: it has no rows.")
    rows = found.check_rows  # absent columns and wrong kinds of value show in these
    table = read_table(rows, None, None, engine.schema.including(rows))
    check_other_table(engine.predictor, engine.schema.for_model(rows), table, "X")
    wider = widened_schema(client, pieces, engine.schema)
    return Partitioned(client, wider, X, pieces, found.sizes, found.empty.index)
