"""Running a task over row blocks: in order, on threads, with a progress bar."""

import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, TypeVar

from paribus.data.dataset import Block, Dataset, Table
from paribus.engines.contract import Engine
from paribus.engines.threads import in_order

T = TypeVar("T")
Task = Callable[[Engine, Block], T]
"""Work on one block. A cluster pickles it, so it must hold neither the engine nor the data."""


def merge(first: Any, second: Any) -> Any:
    """Add two partial sums; plain lists, tuples and dicts of them merge entry by entry."""
    if type(first) in (list, tuple):
        return type(first)(merge(a, b) for a, b in zip(first, second, strict=True))
    if isinstance(first, dict):
        return {key: merge(value, second[key]) for key, value in first.items()}
    return None if first is None else first + second


@dataclass(frozen=True)
class Runner:
    """Blocks are fixed and merged in order, so the number of threads never changes a result."""

    n_threads: int = 1
    progress: bool | None = False

    def sum(self, engine: Engine, task: Task[T], data: Dataset, size: int, label: str) -> T:
        """The merged results of `task` on all blocks of `size` rows."""
        with closing(self.map(engine, task, data.whole(label), size, label)) as parts:  # type: ignore[type-var]
            total: T = reduce(merge, parts)
        return total

    def map(
        self, engine: Engine, task: Task[T], table: Table, size: int, label: str
    ) -> Iterator[T]:
        """The result of `task` on each block of `size` rows, in order."""
        calls_model = engine.calls_model
        alone = engine.has_own_threads or (not engine.reads_trees and table.n_rows <= size)
        n_threads = 1 if alone or table.n_rows == 1 else self.n_threads
        results = in_order(partial(task, engine), table.blocks(size), n_threads, calls_model)
        with closing(results), self.bar(table.n_rows, label) as advance:
            for number, result in enumerate(results):
                advance(min(size, table.n_rows - number * size))
                yield result

    @contextmanager
    def bar(self, total: int, label: str, unit: str = "rows") -> Iterator[Callable[[int], Any]]:
        """A function that advances a progress bar, if one is to be shown."""
        if not (_is_watched() if self.progress is None else self.progress):
            yield lambda count: None
            return
        from tqdm import tqdm

        delay = 0 if self.progress else 1
        with tqdm(total=total, desc=label, unit=f" {unit}", delay=delay, leave=False) as bar:
            yield bar.update


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
