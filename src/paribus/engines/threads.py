"""Two ways to use threads. Both give results in order, so their number never changes a result.

`in_order` runs a job's blocks. Where blocks are too few to keep every thread busy, the idle ones
take the pieces of a block from `parallel_map` or `submit`. `thread_pool` gives such threads to work
that has no blocks, like sorting the columns of a long table.
"""

import sys
import threading
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar, copy_context
from functools import partial
from itertools import islice
from typing import Any, Generic, NamedTuple, TypeVar, cast

from paribus.data.dataset import BLOCK_CELLS

T = TypeVar("T")
Item = TypeVar("Item")

_CELLS_AHEAD = 2 * BLOCK_CELLS


class _Workers(NamedTuple):
    pool: ThreadPoolExecutor
    n_threads: int


_WORKERS: ContextVar[_Workers | None] = ContextVar("workers", default=None)
"""The threads of the current thread's job."""
_ENDED: ContextVar[threading.Event | None] = ContextVar("ended", default=None)
"""Set once nobody waits for the current thread's work any more."""


def in_order(
    work: Callable[[Item], T], items: Iterable[Item], n_threads: int, calls_model: bool = False
) -> Generator[T, None, None]:
    """`work` on each item, on threads that run only a few items ahead."""
    if n_threads == 1:
        yield from map(work, items)
        return

    def run(item: Item) -> T:
        _WORKERS.set(_Workers(pool, n_threads))
        return work(item)

    pending: deque[Future[T]] = deque()
    with ExitStack() as stack:
        stack.callback(_drop_leaked_filters, warnings.filters, list(warnings.filters))
        limit = stack.enter_context(_NATIVE_THREADS.held_back()) if calls_model else None
        pool = stack.enter_context(_pool(n_threads, limit))
        for item in items:
            pending.append(pool.submit(run, item))
            if len(pending) > 2 * n_threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@contextmanager
def thread_pool(n_threads: int) -> Iterator[None]:
    """Give `parallel_map` this many threads, counting the current one, unless it has some."""
    with ExitStack() as stack:
        if n_threads > 1 and _WORKERS.get() is None:
            workers = _Workers(stack.enter_context(_pool(n_threads - 1)), n_threads)
            stack.callback(_WORKERS.reset, _WORKERS.set(workers))
        yield


def parallel_map(work: Callable[[Item], T], items: Sequence[Item], cells: int = 1) -> Iterator[T]:
    """`work` on each item: by an idle thread of the same job, or else by the current one.

    `cells` is the size of one result, which limits how far the others run ahead. A thread waits
    only for work that has begun, so nested calls cannot deadlock.
    """
    stop_if_abandoned()
    workers = _WORKERS.get()
    if workers is None or len(items) < 2:
        yield from map(work, items)
        return
    coming = (_Call(workers.pool, partial(work, item)) for item in items)
    calls = deque(islice(coming, min(2 * workers.n_threads, 1 + _CELLS_AHEAD // max(1, cells))))
    while calls:
        for call in calls:  # rather than wait, do a later item
            if calls[0].future.done():
                break
            call.take_back()
        calls.extend(islice(coming, 1))
        yield calls.popleft().future.result()


def submit(call: Callable[[], T]) -> Callable[[], T]:
    """Hand one call to the idle threads. Asking for its result makes the call if none did.

    A call that is neither begun nor asked for is dropped when the job ends.
    """
    workers = _WORKERS.get()
    return call if workers is None else _Call(workers.pool, call).result


def stop_if_abandoned() -> None:
    """End a worker's block if Ctrl-C or an error has ended its job. Call it between long steps."""
    ended = _ENDED.get()
    if ended is not None and ended.is_set():
        raise CancelledError


class _Call(Generic[T]):
    def __init__(self, pool: ThreadPoolExecutor, call: Callable[[], T]) -> None:
        # Whoever runs the call removes it, so the pool's queue keeps no arrays alive.
        calls = self._calls = [call]
        self.future = pool.submit(lambda: calls.pop()())

    def take_back(self) -> None:
        """Run the call here, unless it has begun."""
        if self.future.cancel():
            self.future = Future()
            self.future.set_result(self._calls.pop()())

    def result(self) -> T:
        self.take_back()
        return self.future.result()


@contextmanager
def _pool(size: int, prepare: Callable[[], Any] | None = None) -> Iterator[ThreadPoolExecutor]:
    """Threads with the settings of the current one: a model must behave alike on all of them."""
    variables, ended = copy_context(), threading.Event()
    sklearn = sys.modules.get("sklearn")
    configuration = sklearn.get_config() if sklearn else {}

    def start() -> None:
        for variable, value in [*variables.items(), (_WORKERS, None), (_ENDED, ended)]:
            variable.set(value)
        if sklearn:
            sklearn.set_config(**configuration)
        if prepare:
            prepare()

    pool = ThreadPoolExecutor(size, "paribus", start)
    try:
        yield pool
        pool.shutdown(cancel_futures=True)
    finally:  # no waiting after an error, so that Ctrl-C returns at once
        ended.set()
        pool.shutdown(wait=False, cancel_futures=True)


def _drop_leaked_filters(original: Sequence[Any], before: Sequence[Any]) -> None:
    """pandas and scikit-learn filter whole categories of warnings for a moment, in a copy of the
    list. Overlapping calls leave such a copy in place. The user's other threads may have added to
    it, so it is not simply put back.
    """
    if warnings.filters is not original:
        kept = [each for each in warnings.filters if each in before or each[1] or each[3]]
        cast(list[Any], warnings.filters)[:] = kept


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
