"""A Dask frame as a list of lazy pieces, each with its own y, weights and clusters."""

from dataclasses import dataclass
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.sizeof import sizeof

from paribus.data.dataset import Table
from paribus.data.table.clusters import BUCKETS, cluster_hashes
from paribus.data.table.schema import Schema
from paribus.data.table.targets import read_weights, read_y
from paribus.data.types import Array, Floats

_ARGUMENTS = ("y", "sample_weight", "clusters")
_REMEDY = "Take it and X from one Dask frame, after any filter or repartition."


@dataclass(frozen=True, eq=False)
class RawPartition:
    """One partition, as the user's pandas objects."""

    X: pd.DataFrame
    y: Any
    sample_weight: Any
    clusters: Any = None

    def targets(self) -> Array | None:
        return None if self.y is None else read_y(self.y, self.X, len(self.X))

    def weights(self) -> Floats | None:
        given = self.sample_weight
        return None if given is None else read_weights(given, self.X, len(self.X))

    def table(self, schema: Schema) -> Table:
        table = Table.of(schema, schema.read(self.X), self.weights(), self.targets())
        if self.clusters is None:
            return table
        hashes = cluster_hashes(self.clusters.to_numpy().ravel())
        return table.with_clusters((hashes % BUCKETS).astype(np.intp), BUCKETS)


@sizeof.register(RawPartition)  # type: ignore[untyped-decorator]
def _size(piece: RawPartition) -> int:
    """Dask runs a task where its largest input is, and spills by size."""
    return int(sizeof([piece.X, piece.y, piece.sample_weight, piece.clusters]))


def pieces_of(X: Any, y: Any = None, sample_weight: Any = None, clusters: Any = None) -> list[Any]:
    """Lazy pieces from one query, so that a shuffle in it leaves X and y in the same order."""
    by_row = y, sample_weight, clusters
    for argument, given in zip(_ARGUMENTS, by_row, strict=True):
        if given is not None and not isinstance(given, dd.Series | dd.DataFrame):
            raise TypeError(
                f"X is a Dask frame, so {argument} must be a Dask series, not "
                f"{type(given).__name__}. {_REMEDY}"
            )
        if given is not None and given.npartitions != X.npartitions:
            raise ValueError(
                f"{argument} has {given.npartitions:,} partitions, but X has {X.npartitions:,}. "
                f"{_REMEDY}"
            )
    joined = dd.map_partitions(_piece, X, *by_row, meta=X, enforce_metadata=False)
    # Optimizing would join small files, and SHAP values are to be stored as X is.
    return list(joined.simplify().to_delayed(optimize_graph=False))


def _piece(X: pd.DataFrame, *by_row: Any) -> RawPartition:
    for argument, given in zip(_ARGUMENTS, by_row, strict=True):
        if given is not None and not given.index.equals(X.index):
            raise ValueError(
                f"{argument} is not aligned with X: in one partition their indexes differ "
                f"({len(given):,} and {len(X):,} rows). {_REMEDY}"
            )
    return RawPartition(X, *by_row)
