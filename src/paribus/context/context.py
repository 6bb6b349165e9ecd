"""What every method works with: the data, an engine, and a way to run over row blocks."""

import zlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from narwhals.dependencies import is_dask_dataframe

from paribus.context.missing_markers import check_missing_markers
from paribus.data.arguments import is_whole, one_of, whole_number
from paribus.data.dataset import Block, Dataset, Table
from paribus.data.distribution import Distribution
from paribus.data.histogram import Histogram
from paribus.data.messages import Message
from paribus.data.schema import Schema
from paribus.data.types import Floats, Scale
from paribus.engines.contract import Engine
from paribus.engines.runner import Runner, Task
from paribus.engines.threads import parallel_map, thread_pool
from paribus.models.predictor import Predictor
from paribus.results.base import Provenance

T = TypeVar("T")
_Surveyed = tuple[int, Distribution, Histogram]

MAX_RESULT_CELLS = 500_000_000
"""The most numbers in one result: 4 GB."""

_SORTED_CELLS = 2_000_000
"""Each thread that sorts holds several copies of a column, so past this only two of them do."""


@dataclass(frozen=True)
class Context:
    data: Dataset
    engine: Engine
    engine_reason: str
    runner: Runner
    seed: int
    name: str
    memo: dict[Any, Any] = field(default_factory=dict, init=False)
    """Costly things that later calls can reuse. Threads may compute one twice, harmlessly."""

    @property
    def schema(self) -> Schema:
        return self.engine.schema

    @property
    def predictor(self) -> Predictor:
        return self.engine.predictor

    def scale(self, scale: Any) -> Scale:
        """Check a `scale` argument."""
        choices: tuple[Scale, Scale] = ("response", "raw")
        return one_of("scale", scale, choices)

    def provenance(self, scale: Scale, n_rows: int | None = None) -> Provenance:
        """The fields that every result records: pass them with `**`."""
        return Provenance(
            scale=scale,
            units=self.predictor.units_of(scale),
            engine=self.engine.name,
            n_rows=self.data.n_rows if n_rows is None else n_rows,
            outputs=self.predictor.outputs,
        )

    def random(self, purpose: str, *keys: int) -> np.random.Generator:
        """A stream of its own for each purpose, the same at every call."""
        return np.random.default_rng([self.seed, zlib.crc32(purpose.encode()), *keys])

    def sample(self, size: int) -> Table:
        """Up to `size` rows of X. A smaller sample is part of a larger one."""
        return self.data.sample(size, self.seed)

    def sorting(self) -> AbstractContextManager[None]:
        """Threads for work on whole columns, where these are long and in memory."""
        if not (isinstance(self.data, Table) and self.data.is_long):
            return nullcontext()
        return thread_pool(min(self.runner.n_threads, max(2, _SORTED_CELLS // self.data.n_rows)))

    @contextmanager
    def survey(self, features: Iterable[int]) -> Iterator[Iterator[_Surveyed]]:
        """Each feature with its distribution and histogram, while threads sort the next ones."""

        def one(feature: int) -> _Surveyed:
            distribution = self.data.distribution(feature)
            return feature, distribution, Histogram.of(self.schema.columns[feature], distribution)

        with self.sorting():
            yield parallel_map(one, list(features))

    def rows(self, rows: Any, purpose: str) -> Table:
        """The rows that a `rows` argument means: all, a seeded sample, or those at positions."""
        if rows is None:
            return self.data.whole(purpose)
        if is_whole(rows):
            return self.sample(whole_number("rows", rows))
        table, index = self.data.whole(purpose), np.asarray(rows)
        if index.dtype == np.bool_ and index.shape == (table.n_rows,):
            index = np.flatnonzero(index)
        if index.ndim != 1 or not len(index) or index.dtype.kind not in "iu":
            raise ValueError(f"rows must be a number or a list of positions, not {rows!r:.60}.")
        if index.min() < -table.n_rows or index.max() >= table.n_rows:
            raise ValueError(
                f"rows has positions from {index.min()} to {index.max()}, "
                f"but X has {table.n_rows:,} rows."
            )
        return table.take(index)

    def including(self, table: Any, argument: str) -> tuple["Context", Table]:
        """Read another table with the columns of X, and give a context that knows its levels."""
        if is_dask_dataframe(table):
            raise TypeError(
                f"{argument} must be in memory here, not a Dask table. Pass a sample of it, such "
                f"as {argument}.sample(frac=0.01).compute()."
            )
        if isinstance(table, pd.Series):
            table = table.to_frame().T
        elif isinstance(table, dict):
            table = pd.DataFrame(table if any(map(np.ndim, table.values())) else [table])
        elif isinstance(table, list | tuple) and table and not np.ndim(table[0]):
            table = [table]
        elif isinstance(table, np.ndarray) and table.ndim == 1:
            table = table[None]
        schema = self.schema.including(table, argument)
        other = Table(schema, schema.read(table, argument))
        if not other.n_rows:
            raise ValueError(f"{argument} is empty: it has no rows.")
        check_missing_markers(self.predictor, table, other, argument)
        if schema is self.schema:
            return self, other
        return replace(self, engine=self.engine.with_schema(schema)), other

    def sum(self, task: Task[T], size: int, label: str, data: Dataset | None = None) -> T:
        """Merge `task` over blocks of X, or of `data`. `engine.block_rows` gives the size."""
        return self.runner.sum(self.engine, task, data or self.data, size, label)

    def map(self, task: Task[T], size: int, label: str, table: Table) -> Iterator[T]:
        """`task` on each block of `table`, in order."""
        return self.runner.map(self.engine, task, table, size, label)

    def predict(self, table: Table, scale: Scale) -> Floats:
        """`(n, k)`."""
        task = partial(_predict, scale)
        return np.concatenate(list(self.map(task, self.engine.block_rows(1), "predict", table)))


def refuse_large_result(cells: int, what: str, remedy: str) -> None:
    """Stop before allocating a result past the limit."""
    if cells > MAX_RESULT_CELLS:
        problem = f"{what} would hold {cells:,} numbers; the limit is {MAX_RESULT_CELLS:,}. "
        raise ValueError(Message(problem, remedy))


def _predict(scale: Scale, engine: Engine, block: Block) -> Floats:
    return engine.predict(block.rows, scale)
