"""The first look at a Dask frame: its size, its levels, and a few rows that stand for it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import dask
import numpy as np
import pandas as pd

from paribus.context.check_rows import even_spread, most_check_rows
from paribus.data.table.clusters import ENOUGH_CLUSTERS, cluster_hashes, cluster_labels
from paribus.data.table.column import Column, describe, distinct_labels
from paribus.data.table.schema import Schema
from paribus.distributed.broadcast import Broadcast, send
from paribus.distributed.graphs import merged
from paribus.distributed.partitions import RawPartition
from paribus.engines.runner import merge

MAX_LABELS = 1_000_000

Levels = tuple[Any, ...]


@dataclass(frozen=True)
class Survey:
    sizes: list[int]
    """The rows in each partition."""
    n_positive: int
    """The rows of positive weight."""
    empty: pd.DataFrame
    """The form of the first partition that has rows."""
    check_rows: pd.DataFrame
    """Real rows that show each column's dtype, missing values and extremes."""
    some_clusters: tuple[int, ...] = ()
    """The lowest hashes of the clusters that have weight: enough to tell whether they are few."""

    def __add__(self, other: "Survey") -> "Survey":
        frames = [frame for frame in (self.check_rows, other.check_rows) if len(frame)]
        rows = _check_rows(pd.concat(frames)) if frames else self.check_rows
        empty = (self if len(self.check_rows) else other).empty
        clusters = tuple(sorted({*self.some_clusters, *other.some_clusters})[:ENOUGH_CLUSTERS])
        n_positive = self.n_positive + other.n_positive
        return Survey(self.sizes + other.sizes, n_positive, empty, rows, clusters)


@dataclass(frozen=True)
class FoundLevels:
    """The levels that some partitions give a column."""

    found: frozenset[Any]
    longest: Levels
    """The longest list of levels that one partition has, in its order."""

    def __add__(self, other: "FoundLevels") -> "FoundLevels":
        found = self.found | other.found
        if len(found) > MAX_LABELS:
            raise ValueError(
                f"A column has more than {MAX_LABELS:,} labels, such as {next(iter(found))!r}. "
                "It looks like an identifier: make it the index, or drop it."
            )
        return FoundLevels(found, max(self.longest, other.longest, key=len))

    def levels(self) -> Levels:
        """As declared where one partition knows them all, else sorted, as pandas would."""
        if len(self.longest) == len(self.found):
            return self.longest
        return tuple(distinct_labels(pd.Series(list(self.found), dtype=object)))


def survey(client: Any, pieces: Sequence[Any]) -> Survey:
    parts = [dask.delayed(_survey)(piece) for piece in pieces]
    result: Survey = merged(parts, Survey.__add__).compute(scheduler=client)
    return result


def widened_schema(client: Any, pieces: Sequence[Any], schema: Schema) -> Schema:
    """`schema`, with the levels that another frame adds."""
    if not any(column.is_categorical for column in schema.columns):
        return schema
    added = _gather_levels(client, pieces, partial(_added_levels, schema))
    return schema.with_columns(
        [
            replace(column, levels=column.levels + new) if new else column
            for column, new in zip(schema.columns, added, strict=True)
        ]
    )


def whole_schema(
    client: Any, pieces: Sequence[Any], X: Any, found: Survey, schema_of: Callable[[Any], Schema]
) -> tuple[Schema, pd.DataFrame]:
    """The schema that X would have in memory, and its check rows in the dtypes of that table."""
    rows = found.check_rows.copy()
    schema = schema_of(rows)
    declared = {c: d for c, d in X.dtypes.items() if isinstance(d, pd.CategoricalDtype)}
    features = list(schema.for_model(rows).columns)
    columns = zip(features, schema.columns, strict=True)
    coded = [label for label, column in columns if column.is_categorical or label in declared]
    gathered = _gather_levels(client, pieces, partial(_own_levels, coded)) if coded else []
    levels = dict(zip(coded, gathered, strict=True))
    for label in declared.keys() & levels.keys():
        categories = _categories(levels[label], found.empty[label])
        rows[label] = pd.Categorical(
            rows[label].astype(object), categories, declared[label].ordered
        )
    schema = schema_of(rows)
    complete: list[Column] = [
        replace(column, levels=levels[label]) if label in levels else column
        for label, column in zip(features, schema.columns, strict=True)
    ]
    return schema.with_columns(complete), rows


def _categories(levels: Levels, column: pd.Series) -> pd.Index:
    """The levels in the dtype of a partition's own categories, which a model may insist on."""
    plain = pd.Index(levels)
    typed = plain.astype(column.astype("category").cat.categories.dtype)
    return typed if list(typed) == list(plain) else plain


def _survey(piece: RawPartition) -> Survey:
    n_rows = len(piece.X)
    if not n_rows:
        return Survey([0], 0, piece.X, piece.X)
    piece.targets()  # a fault in y shows now, and not in the middle of a long job
    weights = piece.weights()
    counted = np.ones(n_rows, np.bool_) if weights is None else weights > 0
    clusters: tuple[int, ...] = ()
    if piece.clusters is not None:
        hashes = cluster_hashes(cluster_labels(piece.clusters, piece.X, n_rows))
        clusters = tuple(np.unique(hashes[counted])[:ENOUGH_CLUSTERS].tolist())
    return Survey([n_rows], int(counted.sum()), piece.X.take([]), _check_rows(piece.X), clusters)


def _check_rows(frame: pd.DataFrame) -> pd.DataFrame:
    """Rows that show each column's kinds of cell, then an even spread, then the extremes."""
    kinds: list[int] = []
    extremes: list[int] = []
    for _, values in frame.items():
        is_missing = values.isna().to_numpy()
        kinds += [int(is_missing.argmin()), int(is_missing.argmax())]
        if values.dtype == object:
            kinds += np.unique(pd.factorize(values.map(type))[0], return_index=True)[1].tolist()
        elif values.dtype.kind in "iufmM" and not is_missing.all():
            extremes += [int(values.argmin()), int(values.argmax())]
    limit = max(len(set(kinds)), most_check_rows(frame.shape[1]))
    chosen = list(dict.fromkeys([*kinds, *even_spread(len(frame)), *extremes]))[:limit]
    return frame.take(sorted(chosen))


def _gather_levels(
    client: Any, pieces: Sequence[Any], find: Callable[[pd.DataFrame], list[Levels]]
) -> list[Levels]:
    """The union over all partitions of each list of levels that `find` gives."""
    sent = send(client, find)
    parts = [dask.delayed(_labels)(piece, sent) for piece in pieces]
    return [labels.levels() for labels in merged(parts, merge).compute(scheduler=client)]


def _labels(piece: RawPartition, find: Broadcast) -> list[FoundLevels] | None:
    if not len(piece.X):
        return None
    return [FoundLevels(frozenset(levels), levels) for levels in find.open()(piece.X)]


def _own_levels(labels: list[Any], frame: pd.DataFrame) -> list[Levels]:
    return [describe(label, frame[label], categorical=True).levels for label in labels]


def _added_levels(schema: Schema, frame: pd.DataFrame) -> list[Levels]:
    pairs = zip(schema.columns, schema.including(frame).columns, strict=True)
    return [wider.levels[len(column.levels) :] for column, wider in pairs]
