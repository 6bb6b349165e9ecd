"""Rows with their weights and targets: the view that every method has of the data."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import pandas as pd

from paribus.data.arguments.labels import counts_rows
from paribus.data.arguments.messages import Argument, Message, Y
from paribus.data.distribution import Distribution
from paribus.data.keys import content_hashes, copy_numbers, row_keys, scramble
from paribus.data.table.schema import Schema
from paribus.data.types import Array, Floats, Ints, Words

BLOCK_CELLS = 2**22
"""The most numbers in one working array: 32 MB."""

_LONG_ROWS = 10_000
_KEPT_CELLS = 2**21
"""A table keeps the distributions of this many cells, at up to 32 bytes each."""


@dataclass(frozen=True)
class Block:
    """Some rows, dense and in memory."""

    rows: Floats
    """`(n, width)` numbers, as `paribus.data.table.column` defines them. Never write to them."""
    weights: Floats
    """`(n,)`; ones where the user gave none."""
    y: Array | None
    positions: Ints
    """Where these rows are in their table."""
    keys: Words | None = None
    """On Dask: one per row, whatever the order and partitions (see `paribus.data.keys`)."""
    clusters: Ints | None = None
    """Each row's cluster, as a code below the dataset's `n_clusters`."""

    def __len__(self) -> int:
        return len(self.rows)


class Dataset(Protocol):
    """What holds for a table in memory and for a Dask frame."""

    @property
    def schema(self) -> Schema: ...
    @property
    def n_rows(self) -> int: ...
    @property
    def has_y(self) -> bool: ...
    @property
    def is_weighted(self) -> bool: ...
    @property
    def n_clusters(self) -> int | None:
        """The number of possible codes of clusters, of which some may have no rows."""

    def distribution(self, feature: int) -> Distribution: ...

    def sample(self, size: int, seed: int) -> "Table":
        """Up to `size` rows of positive weight, drawn evenly, each keeping its weight.

        The draw depends on the rows' content, and not on their order or partitions.
        """

    def in_totals(self) -> "Dataset":
        """The same rows with y and the weights as the user gave them, and not per unit."""

    def whole(self, purpose: str) -> "Table":
        """Every row, in memory; an error that names `purpose` where that is not possible."""


@dataclass(frozen=True, eq=False)
class Table:
    """A dataset in memory."""

    schema: Schema
    numbers: Any
    """`(n, width)`: a float64 array, or a CSR matrix that is made dense one block at a time."""
    given_weights: Floats | None = None
    y: Array | None = None
    origin: Ints | None = None
    """The positions of these rows in the table that they were taken from."""
    labels: pd.Index | None = None
    """The index of a pandas table."""
    has_default_labels: bool = True
    """Whether the labels, in the table that these rows were taken from, were the positions."""
    clusters: Ints | None = None
    """Each row's cluster. Rows that are taken from the table keep their codes."""
    n_clusters: int | None = None
    _distributions: dict[int, Distribution] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(
        cls,
        schema: Schema,
        numbers: Any,
        weights: Floats | None = None,
        y: Array | None = None,
        index: pd.Index | None = None,
    ) -> "Table":
        """From y and the weights as the user gave them."""
        is_default = index is None or counts_rows(index)
        table = cls(schema, numbers, weights, y, None, index, is_default)
        if not schema.is_per_unit:
            return table
        if y is not None and y.dtype.kind not in "biuf":
            raise TypeError(Message(Argument("exposure"), " needs counts or amounts in ", Y, "."))
        exposure = table.exposure
        rate = None if y is None else (y.T / exposure).T
        return replace(table, given_weights=table.weights * exposure, y=rate)

    def in_totals(self) -> "Table":
        if not self.schema.is_per_unit:
            return self
        exposure, y = self.exposure, self.y
        weights = self.weights / exposure
        if y is not None:  # counts come back whole
            y = (y.T * exposure).T
            y = np.where(np.isclose(y, y.round(), rtol=1e-15, atol=0), y.round(), y)
        schema = replace(self.schema, is_per_unit=False)
        given = None if (weights == 1).all() else weights
        return replace(self, schema=schema, given_weights=given, y=y)

    @property
    def exposure(self) -> Floats:
        (place,) = self.schema.places("exposure")
        return self.column(place)

    def __getstate__(self) -> dict[str, Any]:
        """Without anything that was cached."""
        return {each.name: getattr(self, each.name) for each in fields(self)} | {
            "_distributions": {}
        }

    @property
    def n_rows(self) -> int:
        return int(self.numbers.shape[0])

    @property
    def is_long(self) -> bool:
        """Whether work on one column is worth handing to another thread."""
        return self.n_rows > _LONG_ROWS

    @property
    def has_y(self) -> bool:
        return self.y is not None

    @property
    def is_weighted(self) -> bool:
        return self.given_weights is not None

    @cached_property
    def weights(self) -> Floats:
        return np.ones(self.n_rows) if self.given_weights is None else self.given_weights

    @property
    def positions(self) -> Ints:
        return np.arange(self.n_rows) if self.origin is None else self.origin

    def rows(self, index: Ints | slice = slice(None)) -> Floats:
        """Dense numbers of some rows. Ask for a bounded number: the table may be sparse."""
        part = self.numbers[index]
        return np.asarray(part if isinstance(part, np.ndarray) else part.toarray())

    def column(self, feature: int) -> Floats:
        if isinstance(self.numbers, np.ndarray):
            return self.numbers[:, feature]
        return np.asarray(self._by_column[:, [feature]].toarray().ravel())

    def blocks(self, size: int) -> Iterator[Block]:
        """Consecutive blocks. Their `positions` count rows of this table, from 0."""
        for start in range(0, self.n_rows, size):
            part = slice(start, min(start + size, self.n_rows))
            y = None if self.y is None else self.y[part]
            clusters = None if self.clusters is None else self.clusters[part]
            positions = np.arange(part.start, part.stop)
            yield Block(self.rows(part), self.weights[part], y, positions, clusters=clusters)

    def take(self, index: Ints) -> "Table":
        weights = None if self.given_weights is None else self.given_weights[index]
        y = None if self.y is None else self.y[index]
        return replace(
            self,
            numbers=self.numbers[index],
            given_weights=weights,
            y=y,
            origin=self.positions[index],
            labels=None if self.labels is None else self.labels[index],
            clusters=None if self.clusters is None else self.clusters[index],
        )

    def unfolded(self) -> "Table":
        """With each of X's own columns as a feature. For few rows, since they become dense."""
        if self.schema.unfolded is self.schema:
            return self
        return replace(self, schema=self.schema.unfolded, numbers=self.schema.unfold(self.rows()))

    def folded(self, schema: Schema, argument: str = "X", lenient: bool = False) -> "Table":
        """This table of X's own columns, with the blocks of `schema`. See `Schema.fold`."""
        wider, numbers = schema.fold(self.schema, self.numbers, self.labels, argument, lenient)
        return self if wider is self.schema else replace(self, schema=wider, numbers=numbers)

    def with_clusters(self, codes: Ints, count: int | None = None) -> "Table":
        """`count` is the number of possible codes, where these rows may lack the last."""
        return replace(self, clusters=codes, n_clusters=count or int(codes.max()) + 1)

    def distribution(self, feature: int) -> Distribution:
        kept = self._distributions
        found = kept.get(feature) or Distribution.of(self.column(feature), self.given_weights)
        if len(kept) < _KEPT_CELLS // max(1, self.n_rows):
            for array in (found.values, found.weights, found.counts):
                array.flags.writeable = False
            kept[feature] = found
        return found

    def sample(self, size: int, seed: int) -> "Table":
        candidates = np.flatnonzero(self.weights > 0)
        if len(candidates) > size:
            ranks = scramble(self.keys, seed)
            candidates = np.sort(candidates[np.argpartition(ranks, size)[:size]])
        return self if len(candidates) == self.n_rows else self.take(candidates)

    def whole(self, purpose: str) -> "Table":
        return self

    def hashes(self) -> Words:
        """One content hash per row."""
        # Small enough to stay in the cache, unless the work per column would then outweigh it.
        size = max(1, 2**16 // self.schema.width, min(256, BLOCK_CELLS // self.schema.width))
        parts = [content_hashes(self.schema.all_columns, block.rows) for block in self.blocks(size)]
        return np.concatenate([np.empty(0, np.uint64), *parts])

    def variants(self) -> Words:
        """One hash per row of its y and weight, which tell equal rows apart."""
        parts = pd.DataFrame(index=range(self.n_rows))
        if self.y is not None:
            parts = pd.DataFrame(self.y.astype(float) if self.y.dtype.kind in "biuf" else self.y)
        parts["weight"] = self.weights
        return np.asarray(pd.util.hash_pandas_object(parts, index=False))

    @cached_property
    def keys(self) -> Words:
        """One key per row of positive weight."""
        counted = self.weights > 0
        hashes = self.hashes()[counted]
        return row_keys(hashes, copy_numbers(hashes, lambda: self.variants()[counted]))

    @cached_property
    def _by_column(self) -> Any:
        return self.numbers.tocsc()
