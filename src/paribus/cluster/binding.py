"""Binding a model to a Dask frame."""

from typing import Any

from paribus.cluster.dataset import Partitioned
from paribus.cluster.graphs import active_client
from paribus.cluster.partitions import pieces_of
from paribus.cluster.runner import ClusterRunner
from paribus.cluster.survey import survey, whole_schema, widened_schema
from paribus.context.binding import bind, read_table
from paribus.context.missing_markers import check_missing_markers
from paribus.data.targets import NO_WEIGHT
from paribus.engines.contract import Engine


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
) -> tuple[Partitioned, Engine, str, ClusterRunner]:
    """The dataset, the engine, the reason for it, and the runner. Few rows reach this process."""
    runner = ClusterRunner(active_client() if client is None else client, progress)
    pieces, divisions = pieces_of(X, y, sample_weight)
    found = survey(runner.client, pieces)
    schema, check_rows = whole_schema(
        runner.client, pieces, X, found.check_rows, categorical, feature_names
    )
    if not found.n_positive:
        raise ValueError(NO_WEIGHT)
    chosen, reason = bind(model, check_rows, y, read_table(check_rows, None, None, schema), engine)
    has_y, is_weighted = y is not None, sample_weight is not None
    data = Partitioned(
        runner.client, schema, pieces, divisions, found.sizes, found.empty_index, has_y, is_weighted
    )
    return data, chosen, reason, runner


def read_partitioned(client: Any, X: Any, engine: Engine) -> Partitioned:
    """Another Dask frame with the columns of X; its own schema adds its new levels."""
    pieces, divisions = pieces_of(X)
    found = survey(client, pieces)
    if not sum(found.sizes):
        raise ValueError("X is empty: it has no rows.")
    rows = found.check_rows  # absent columns and wrong kinds of value show in these
    table = read_table(rows, None, None, engine.schema.including(rows))
    check_missing_markers(engine.predictor, rows, table, "X")
    wider = widened_schema(client, pieces, engine.schema)
    return Partitioned(client, wider, pieces, divisions, found.sizes, found.empty_index)
