"""What every method works with: the data, an engine, and a way to run over row blocks."""

import zlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from paribus.context.deployment import Deployment, hides_link, in_totals
from paribus.context.other_tables import read_other_table
from paribus.data.arguments.checks import is_whole, one_of, preview, whole_number
from paribus.data.arguments.labels import chosen_rows, matched
from paribus.data.arguments.messages import Argument, Message
from paribus.data.arguments.warning import warn
from paribus.data.dataset import Block, Dataset, Table
from paribus.data.distribution import Distribution
from paribus.data.histogram import Histogram
from paribus.data.table.schema import Schema
from paribus.data.table.vectors import Vector
from paribus.data.types import Floats, Ints, Name, Scale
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
    deployment: Deployment = field(default_factory=Deployment)
    target: Name | None = None
    """The name of y."""
    n_given: int | None = None
    """The rows of X, where some of them are left out of `data`."""
    given_labels: pd.Index | None = None
    """The labels of all those rows."""
    part_of: Any = None
    """The split that this is a part of."""
    memo: dict[Any, Any] = field(default_factory=dict, init=False)
    """Costly things that later calls can reuse. Threads may compute one twice, harmlessly."""

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "memo": {}}

    @property
    def schema(self) -> Schema:
        return self.engine.schema

    @property
    def predictor(self) -> Predictor:
        return self.engine.predictor

    def scale(self, scale: Any) -> Scale:
        """Check a `scale` argument, and give the scale that the answer will have."""
        choices: tuple[Scale, Scale] = ("response", "raw")
        chosen = one_of("scale", scale, choices)
        if chosen == "response" or not hides_link(self.predictor):
            return chosen
        problem = f" gives the {self.predictor.units} itself, since this model shows no link. "
        remedy = Message("If it has one, name it with ", Argument("link", ...), ".")
        warn(Message(Argument("scale", "raw"), problem, remedy))
        return "response"

    def for_losses(self) -> "Context":
        """The context in which predictions compare with y: with an exposure, not that of rates."""
        if not self.schema.is_per_unit:
            return self
        if "totals" not in self.memo:
            data, engine = self.data.in_totals(), in_totals(self.engine)
            self.memo["totals"] = replace(self, data=data, engine=engine)
        totals: Context = self.memo["totals"]
        return totals

    def take(self, index: Ints) -> "Context":
        """The same model on some rows of `data`, which count their positions from 0."""
        part = replace(self.data.whole("split").take(index), origin=None)
        return replace(self, data=part, n_given=None, given_labels=None, part_of=None)

    def in_unknown_clusters(self, other: Table) -> Table:
        """Rows that lack the clusters of X count as one, so that they get no standard error."""
        if self.data.n_clusters is None or other.n_rows == 1 or other.clusters is not None:
            return other
        return other.with_clusters(np.zeros(other.n_rows, np.intp))

    def own_entries(self, argument: str, given: Any) -> Any:
        """From a Series or array with one entry per row of X, to one per row of `data`."""
        table, count = self.data.whole(argument), self.n_given or self.data.n_rows
        given = matched(argument, given, self._labels_for(given, table))
        if len(given) == table.n_rows:
            return given
        if len(given) != count:
            problem = f" has {len(given):,} entries, but there are {count:,} rows."
            raise ValueError(Message(Argument(argument), problem))
        return given.take(table.positions, axis=0)

    def _labels_for(self, given: Any, table: Table) -> pd.Index | None:
        """The labels of X, unless `given` speaks only of the rows that are left in `table`."""
        if self.given_labels is None or table is not self.data:
            return table.labels
        is_of_rest = isinstance(given, pd.Series) and len(given) == table.n_rows
        return table.labels if is_of_rest else self.given_labels

    def provenance(self, scale: Scale, n_rows: int | None = None) -> Provenance:
        """The fields that every result records: pass them with `**`."""
        return Provenance(
            scale=scale,
            units=self.predictor.units_of(scale),
            engine=self.engine.name,
            n_rows=self.data.n_rows if n_rows is None else n_rows,
            outputs=self.predictor.outputs,
            _is_rate=self.schema.is_per_unit,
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

    def rows(self, rows: Any, purpose: str, table: Table | None = None) -> Table:
        """What `rows` means, in X or in another table: all, a sample, or those chosen."""
        if is_whole(rows):
            return (table or self.data).sample(whole_number("rows", rows), self.seed)
        count = table.n_rows if table else self.n_given or self.data.n_rows
        table = table or self.data.whole(purpose)
        if rows is None:
            return table
        index = np.asarray(chosen_rows("rows", rows, self._labels_for(rows, table)))
        if index.dtype == np.bool_ and index.shape in ((table.n_rows,), (count,)):
            is_marked = index if len(index) == table.n_rows else index[table.positions]
            if not is_marked.any():
                raise ValueError("rows is a mask that selects no row.")
            return table.take(np.flatnonzero(is_marked))
        if index.ndim != 1 or not len(index) or index.dtype.kind not in "iu":
            raise ValueError(f"rows must be a number or a list of positions, not {rows!r:.60}.")
        if index.min() < -count or index.max() >= count:
            raise ValueError(
                f"rows has positions from {index.min()} to {index.max()}, but X has {count:,} rows."
            )
        if count == table.n_rows:
            return table.take(index)
        if len(lost := np.setdiff1d(index % count, table.positions)):
            raise ValueError(
                f"rows has the positions {preview(lost.tolist())}, which are in no fold."
            )
        return table.take(table.positions.searchsorted(index % count))

    def including(
        self, table: Any, argument: str, lenient: bool = False
    ) -> tuple["Context", Table]:
        """Read another table with the columns of X, and give a context that knows its levels.

        If `lenient`, a row with two dummies of a block set, or one missing, is a level too.
        """
        other = read_other_table(self.predictor, self.schema, table, argument, lenient)
        schema = other.schema
        if schema is self.schema:
            return self, other
        if not lenient:
            _note_new_labels(self.schema, schema, argument)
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


def _note_new_labels(known: Schema, wider: Schema, argument: str) -> None:
    """A mistyped label would otherwise be explained as the model's answer to an unknown one."""
    pairs = zip(known.columns, wider.columns, strict=True)
    added = ((b.name, label) for a, b in pairs if a.levels for label in b.levels[len(a.levels) :])
    new = [f"{name} = {label!r}" for name, label in added if not isinstance(label, Vector)]
    if new:
        more = f" and {len(new) - 3:,} more" * (len(new) > 3)
        warn(
            f"{argument} has labels that the Explainer's table never had: {', '.join(new[:3])}"
            f"{more}. They reach the model as they are."
        )


def refuse_large_result(cells: int, what: str, remedy: str) -> None:
    """Stop before allocating a result past the limit."""
    if cells > MAX_RESULT_CELLS:
        problem = f"{what} would hold {cells:,} numbers; the limit is {MAX_RESULT_CELLS:,}. "
        raise ValueError(Message(problem, remedy))


def _predict(scale: Scale, engine: Engine, block: Block) -> Floats:
    return engine.predict(block.rows, scale)
