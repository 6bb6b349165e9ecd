"""Running a task over row blocks: in order, on threads, with a progress bar."""

import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, TypeVar

from paribus.data.dataset import Block, Dataset, Table
from paribus.engines.contract import Engine

T = TypeVar("T")
Item = TypeVar("Item")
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
        calls_model = engine.name == "generic"
        alone = table.n_rows <= size or (calls_model and engine.predictor.has_own_threads)
        n_threads = 1 if alone else self.n_threads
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


def in_order(
    work: Callable[[Item], T], items: Iterable[Item], n_threads: int, calls_model: bool = False
) -> Generator[T, None, None]:
    """`work` on each item, on threads that run only a few items ahead."""
    if n_threads == 1:
        yield from map(work, items)
        return
    pending: deque[Future[T]] = deque()
    with ExitStack() as stack:
        limit = stack.enter_context(_NATIVE_THREADS.held_back()) if calls_model else None
        pool = ThreadPoolExecutor(n_threads, "paribus", initializer=limit)
        # No waiting, so that Ctrl-C returns at once; the running items end by themselves.
        stack.callback(pool.shutdown, wait=False, cancel_futures=True)
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * n_threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
        pool.shutdown()


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class _NativeThreads:
    """Keeps a model's BLAS and OpenMP to one thread while our own threads call it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._blas_limit: Any = None

    @contextmanager
    def held_back(self) -> Iterator[Callable[[], Any]]:
        """Yields what each worker must call: OpenMP's limit is per thread, BLAS's per process."""
        from threadpoolctl import ThreadpoolController

        libraries = ThreadpoolController()
        with self._lock:
            if not self._users:
                self._blas_limit = libraries.select(user_api="blas").limit(limits=1)
            self._users += 1
        try:
            yield lambda: libraries.select(user_api="openmp").limit(limits=1)
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._blas_limit.restore_original_limits()


_NATIVE_THREADS = _NativeThreads()
