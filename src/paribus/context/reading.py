"""Reading X, and all that comes with one entry per row, into a table."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from paribus.data.arguments.checks import is_key
from paribus.data.arguments.messages import Argument, Message
from paribus.data.dataset import Table
from paribus.data.one_hot.finding import folded_schema
from paribus.data.table.carried import Role, checked, names_columns
from paribus.data.table.clusters import check_cluster_count, cluster_codes, cluster_labels
from paribus.data.table.reading import open_table
from paribus.data.table.schema import Schema
from paribus.data.table.targets import NO_WEIGHT, per_row, read_weights, read_y

_FIRST_ROWS = 64


@dataclass(frozen=True)
class Given:
    """X, and the other arguments of an `Explainer` that say what it holds."""

    X: Any
    y: Any
    sample_weight: Any
    categorical: Any
    feature_names: Any
    carrying: Mapping[Role, Any]
    clusters: Any
    one_hot: Any

    def schema_of(self, rows: Any) -> Schema:
        """For X or some of its rows, with each of its columns apart."""
        return Schema.of(rows, self.categorical, self.feature_names, self.carrying, self.clusters)

    def table(self) -> Table:
        """For an X in memory."""
        plain = read_table(
            self.X, self.y, self.sample_weight, self.schema_of(self.X), self.carrying
        )
        first_rows = plain.take(np.arange(min(plain.n_rows, _FIRST_ROWS)))
        schema = folded_schema(self.one_hot, first_rows, lambda count: count(plain))
        table = plain.folded(schema)
        if self.clusters is None:
            return table
        column = schema.clusters_in(self.X)
        given = self.clusters if column is None else column.to_numpy()
        return table.with_clusters(cluster_codes(cluster_labels(given, self.X, table.n_rows)))

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        """A model that was fitted on the column of clusters fails without it, in its own words."""
        try:
            yield
        except Exception as error:
            if is_key(self.clusters):
                error.add_note(
                    f"The model does not get the column {self.clusters!r}, since clusters names "
                    "it. If the model needs that column, pass its values as clusters."
                )
            raise


def read_table(
    X: Any, y: Any, sample_weight: Any, schema: Schema, carrying: Mapping[Role, Any] | None = None
) -> Table:
    """`carrying` holds the arguments from which the schema's carried columns were made."""
    n_rows = open_table(X).shape[0]
    arrays = [
        checked(role, column)
        for role, given in (carrying or {}).items()
        if given is not None and not names_columns(given)
        for column in per_row(role, given, X, n_rows).reshape(n_rows, -1).T
    ]
    if len(schema.places("exposure")) > 1:
        raise ValueError(Message(Argument("exposure"), " must be one column."))
    numbers = schema.read(X, given=None if carrying is None else arrays)
    weights = None if sample_weight is None else read_weights(sample_weight, X, n_rows)
    if weights is not None and not weights.any():
        raise ValueError(NO_WEIGHT)
    index = X.index if isinstance(X, pd.DataFrame) else None
    return Table.of(schema, numbers, weights, None if y is None else read_y(y, X, n_rows), index)


def checked_clusters(table: Table) -> Table:
    """The Explainer's own table. Where each row is a cluster of its own, it needs none."""
    if table.clusters is None:
        return table
    check_cluster_count(int(np.count_nonzero(np.bincount(table.clusters, table.weights))))
    is_shared = np.bincount(table.clusters).max() > 1
    return table if is_shared else replace(table, clusters=None, n_clusters=None)
