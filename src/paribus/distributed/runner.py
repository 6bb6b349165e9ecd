"""Running tasks on a cluster: over a Dask frame's partitions, or over the blocks of a table."""

import sys
from collections import deque
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial, reduce
from itertools import cycle
from threading import Semaphore
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import dask
import distributed

from paribus.data.dataset import Block, Dataset, Table
from paribus.distributed.broadcast import Broadcast, Shelf, large_arguments, send
from paribus.distributed.dataset import Partition, Partitioned
from paribus.distributed.graphs import merged
from paribus.engines.contract import Engine
from paribus.engines.runner import Runner, Task, merge

T = TypeVar("T")

# Apart, so that a stream of jobs never pushes a model off a worker.
_ENGINES, _TASKS = Shelf(4), Shelf(1)


@dataclass(frozen=True, init=False, eq=False)
class ClusterRunner(Runner):
    """Blocks and the order of merging are fixed, so the workers never change a result."""

    client: Any = None
    """A `distributed.Client`, or None for Dask's threads on this machine."""
    n_jobs: int | None = -1
    """If it is positive, at most so many of a process's threads use the model at once."""
    _sent: WeakKeyDictionary[Engine, Any] = field(default_factory=WeakKeyDictionary)

    def __init__(self, client: Any, progress: bool | None, n_jobs: int | None = -1) -> None:
        if client is not None and not isinstance(client, distributed.Client):
            raise TypeError(
                f"client must be a distributed.Client, not {client!r:.60}. "
                "Pass Client(address), or cluster.get_client()."
            )
        super().__init__(1, progress)
        vars(self).update(client=client, n_jobs=n_jobs, _sent=WeakKeyDictionary())

    def sum(self, engine: Engine, task: Task[T], data: Dataset, size: int, label: str) -> T:
        if not isinstance(data, Partitioned):
            return super().sum(engine, task, data, size, label)
        parts = data.each(_sum_partition, *self.job(engine, task), size, keyed=True)
        total: T = self.finish(merged(parts, merge), parts, data, label)
        return total

    def map(
        self, engine: Engine, task: Task[T], table: Table, size: int, label: str
    ) -> Iterator[T]:
        if self.client is None:
            yield from super().map(engine, task, table, size, label)
            return
        job, pending = self.job(engine, task), deque[Any]()
        # Left to itself, the scheduler keeps short tasks on the one worker that has the model.
        slots = [worker for worker, count in self.client.nthreads().items() for _ in range(count)]
        window, turns = 3 * max(1, len(slots)), cycle(slots or [None])
        with self.bar(table.n_rows, label) as advance:

            def oldest() -> Any:
                future, n_rows = pending.popleft()
                result = future.result()
                advance(n_rows)
                return result

            for block, worker in zip(table.blocks(size), turns, strict=False):
                wish = {"workers": worker, "allow_other_workers": worker is not None}
                with large_arguments():
                    future = self.client.submit(run_block, block, *job, pure=False, **wish)
                pending.append((future, len(block)))
                if len(pending) > window:
                    yield oldest()
            while pending:
                yield oldest()

    def job(self, engine: Engine, task: Task[T]) -> tuple[Any, Any]:
        """The two arguments with which `run_block` runs the task on a worker."""
        if engine not in self._sent:
            self._sent[engine] = send(self.client, _Guarded(engine, self.n_jobs or 1))
        sklearn = sys.modules.get("sklearn")
        if sklearn and (settings := sklearn.get_config())["transform_output"] != "default":
            task = partial(_configured, settings, task)
        return self._sent[engine], send(self.client, task)

    def finish(self, total: Any, parts: list[Any], data: Partitioned, label: str) -> Any:
        """Compute `total`, showing progress as its `parts`, one per partition, come in."""
        if self.client is None:
            return total.compute(scheduler="sync" if self.n_jobs in (None, 1) else None)
        # Waiting on the parts themselves would keep all of them in the workers' memory.
        sizes = filter(None, data.sizes)
        marks = [dask.delayed(_mark)(*each) for each in zip(parts, sizes, strict=True)]
        result, *futures = self.client.compute([total, *marks])
        try:
            with self.bar(data.n_rows, label) as advance:
                for _, n_rows in distributed.as_completed(
                    futures, self.client.loop, with_results=True
                ):
                    advance(n_rows)
            return result.result()
        except BaseException:  # also Ctrl-C: the cluster must not work on for nobody
            self.client.cancel([result, *futures])
            raise


class _Guarded:
    """An engine, and the turns that the threads of one process take at it."""

    def __init__(self, engine: Engine, n_jobs: int) -> None:
        self.engine, self.n_jobs = engine, n_jobs
        self.turn = Semaphore(n_jobs) if n_jobs > 0 else nullcontext()

    def __reduce__(self) -> Any:
        return _Guarded, (self.engine, self.n_jobs)


def _configured(settings: dict[str, Any], task: Task[T], engine: Engine, block: Block) -> T:
    """scikit-learn's settings belong to one thread, and a pipeline may need them on Dask's too."""
    from sklearn import config_context

    with config_context(**settings):
        return task(engine, block)


def run_block(block: Block, engine: Broadcast, task: Broadcast) -> Any:
    guarded, work = _ENGINES.open(engine), _TASKS.open(task)
    with guarded.turn:
        return work(guarded.engine, block)


def _sum_partition(partition: Partition, engine: Broadcast, task: Broadcast, size: int) -> Any:
    return reduce(merge, (run_block(block, engine, task) for block in partition.blocks(size)))


def _mark(part: Any, n_rows: int) -> int:
    return n_rows
