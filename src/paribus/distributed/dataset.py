"""A dataset that stays on the cluster."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import dask
import distributed
import numpy as np
import pandas as pd

from paribus.data.arguments.messages import InCommand, InPython, Message, X
from paribus.data.dataset import Block, Table
from paribus.data.distribution import Distribution
from paribus.data.keys import scramble
from paribus.data.table.schema import Schema
from paribus.data.types import Array, Floats, Ints, Words
from paribus.distributed.broadcast import Broadcast, Shelf, send
from paribus.distributed.copies import earlier_copies, keys_of, tally
from paribus.distributed.graphs import merged
from paribus.distributed.partitions import RawPartition
from paribus.distributed.sketch import Sketch, cell_limit
from paribus.engines.runner import merge

_SCHEMAS = Shelf(4)


@dataclass(frozen=True, eq=False)
class Partitioned:
    """The `Dataset` of a Dask frame. Each pass reads the partitions anew, and keeps none."""

    client: Any
    schema: Schema
    frame: Any
    pieces: list[Any]
    sizes: list[int]
    empty_index: pd.Index
    """The form of the frame's index."""
    has_y: bool = False
    has_weights: bool = False
    n_clusters: int | None = None
    _draws: dict[int, tuple[int, "_Draw"]] = field(default_factory=dict, init=False)

    @property
    def n_rows(self) -> int:
        return sum(self.sizes)

    @property
    def is_weighted(self) -> bool:
        return self.has_weights or self.schema.is_per_unit

    def in_totals(self) -> "Partitioned":
        return replace(self, schema=replace(self.schema, is_per_unit=False))

    def distribution(self, feature: int) -> Distribution:
        return self._distributions[feature]

    def sample(self, size: int, seed: int) -> Table:
        drawn, draw = self._draws.get(seed, (0, None))
        if draw is None or drawn < size:  # a smaller sample is part of a larger one
            parts = self.each(_draw, size, seed, keyed=True)
            draw = merged(parts, partial(_merge_draws, size)).compute(scheduler=self.client)
            self._draws[seed] = size, draw
        _, numbers, weights, y, positions, index, clusters = draw.first(size).arrays
        labels = pd.Index(index, self.empty_index.dtype, name=self.empty_index.name)
        is_default = labels.equals(pd.Index(positions))
        table = Table(self.schema, numbers, weights, y, positions, labels, is_default)
        return table if clusters is None else table.with_clusters(clusters, self.n_clusters)

    def whole(self, purpose: str) -> Table:
        problem = f" is a Dask frame of {self.n_rows:,} rows. "
        remedy = InPython(
            "Pass rows=1000 for a sample, where the method takes it. Otherwise use a part of X as "
            "a pandas frame, such as X.sample(frac=0.01).compute()."
        )
        flags = InCommand("Leave out --scheduler, or take a sample with the command's --rows.")
        raise ValueError(
            Message(purpose, " needs its rows in memory, but ", X, problem, remedy, flags)
        )

    def each(self, function: Callable[..., Any], *arguments: Any, keyed: bool = False) -> list[Any]:
        """Lazy `function(partition, *arguments)` for each partition that has rows.

        A function that uses the rows' keys needs `keyed`, which costs a pass the first time.
        """
        self._forget_failures()
        copies = self._earlier if keyed else [None] * len(self._places)
        return [
            dask.delayed(_read_and_call)(function, *place, earlier, *arguments)
            for place, earlier in zip(self._places, copies, strict=True)
        ]

    def mapped(self, function: Callable[..., Any], meta: pd.DataFrame, *arguments: Any) -> Any:
        """A Dask frame of `function(partition, *arguments)`, which gives each row a line.

        It derives from X, so it stays in step with X however Dask's optimizer joins partitions.
        """
        lazy = map(dask.delayed, (self._places[0][0], *arguments))
        call = partial(_read_and_map, function, meta)
        return self.frame.map_partitions(call, *lazy, meta=meta, enforce_metadata=False)

    def _forget_failures(self) -> None:
        """A task that stays on the cluster keeps its error, however brief the cause was."""
        kept = distributed.futures_of(vars(self).get("_earlier", [])) if self.client else []
        if any(future.status in ("error", "cancelled") for future in kept):
            self.client.cancel(kept)
            del vars(self)["_earlier"]

    @cached_property
    def _places(self) -> list[tuple[Any, Any, int, int]]:
        schema, starts = send(self.client, self.schema), np.cumsum([0, *self.sizes]).tolist()
        places = zip(self.pieces, starts, self.sizes, strict=False)
        return [(schema, piece, start, size) for piece, start, size in places if size]

    @cached_property
    def _earlier(self) -> list[Any]:
        tallies = [
            dask.delayed(_read_and_call)(_tally, *place, None, number)
            for number, place in enumerate(self._places)
        ]
        return earlier_copies(self.client, tallies, self.n_rows)

    @cached_property
    def _distributions(self) -> list[Distribution]:
        sketches = merged(self.each(_sketches), merge).compute(scheduler=self.client)
        return [sketch.distribution for sketch in sketches]


@dataclass(frozen=True, eq=False)
class Partition:
    """One partition as numbers, on a worker."""

    table: Table
    index: pd.Index
    start: int
    """The position of its first row in the whole frame."""
    earlier: pd.DataFrame | None

    def keys(self) -> Words:
        return keys_of(self.table, self.earlier)

    def blocks(self, size: int) -> Iterator[Block]:
        keys = None if self.earlier is None else self.keys()
        for block in self.table.blocks(size):
            own = None if keys is None else keys[block.positions]
            yield replace(block, positions=block.positions + self.start, keys=own)


def _read_and_call(
    function: Callable[..., Any],
    schema: Broadcast,
    piece: RawPartition,
    start: int,
    size: int,
    earlier: pd.DataFrame | None,
    *arguments: Any,
) -> Any:
    if len(piece.X) != size:
        raise ValueError(
            f"A partition of X had {size:,} rows, and now has {len(piece.X):,}. X must give the "
            "same rows each time that it is computed: call persist() on it."
        )
    table = piece.table(_SCHEMAS.open(schema))
    return function(Partition(table, piece.X.index, start, earlier), *arguments)


def _read_and_map(
    function: Callable[..., Any],
    meta: pd.DataFrame,
    X: pd.DataFrame,
    schema: Broadcast,
    *arguments: Any,
) -> Any:
    piece = RawPartition(X, None, None)
    return _read_and_call(function, schema, piece, 0, len(X), None, *arguments) if len(X) else meta


def _tally(partition: Partition, number: int) -> pd.DataFrame:
    return tally(partition.table, number)


def _sketches(partition: Partition) -> list[Sketch]:
    table = partition.table
    limit = cell_limit(len(table.schema.columns))
    return [
        Sketch.of(table.column(j), table.given_weights, max(limit, len(column.levels)))
        for j, column in enumerate(table.schema.columns)
    ]


@dataclass(frozen=True)
class _Draw:
    """Rows in the order of the frame, with the ranks by which a sample picks them."""

    arrays: tuple[Words, Floats, Floats | None, Array | None, Ints, Array, Ints | None]
    """Ranks, and then a table's numbers, weights, y, positions, labels and clusters."""

    def take(self, rows: Ints) -> "_Draw":
        return _Draw(tuple(None if each is None else each[rows] for each in self.arrays))  # type: ignore[arg-type]

    def first(self, size: int) -> "_Draw":
        return self.take(_lowest(self.arrays[0], size))


def _lowest(ranks: Words, size: int) -> Ints:
    return np.sort(np.argpartition(ranks, min(size, len(ranks)) - 1)[:size])


def _draw(partition: Partition, size: int, seed: int) -> _Draw | None:
    table, ranks = partition.table, scramble(partition.keys(), seed)
    candidates = np.flatnonzero(table.weights > 0)
    if not len(candidates):
        return None
    places = table.positions + partition.start, partition.index.to_numpy()
    everything = _Draw(
        (ranks, table.numbers, table.given_weights, table.y, *places, table.clusters)
    )
    return everything.take(candidates[_lowest(ranks[candidates], size)])


def _merge_draws(size: int, first: _Draw, second: _Draw) -> _Draw:
    pairs: Any = zip(first.arrays, second.arrays, strict=True)
    both: Any = tuple(None if a is None else np.concatenate([a, b]) for a, b in pairs)
    return _Draw(both).first(size)
