"""Sending an object to the workers once, however many tasks need it."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from threading import Lock
from typing import Any
from uuid import uuid4

import cloudpickle  # type: ignore[import-untyped]
import dask


class Broadcast:
    """A pickled object. Dask does not look inside it, and a worker can know it again."""

    def __init__(self, content: Any) -> None:
        self.token = uuid4().hex
        try:
            self.pickled = cloudpickle.dumps(content)
        except Exception as error:
            raise TypeError(
                f"The model or function cannot be pickled, so it cannot reach the workers: {error}"
            ) from error

    def __hash__(self) -> int:
        return hash(self.token)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Broadcast) and other.token == self.token

    def open(self) -> Any:
        return cloudpickle.loads(self.pickled)


def send(client: Any, content: Any) -> Any:
    """A stand-in that becomes `content`'s broadcast when it is an argument of a task."""
    broadcast = Broadcast(content)
    if client is None:
        return dask.delayed(broadcast, name=f"broadcast-{broadcast.token}")
    # Unlike scattered data, a submitted task's result outlives the workers that hold it.
    with large_arguments():
        return client.submit(_arrive, broadcast, key=f"broadcast-{broadcast.token}")


@contextmanager
def large_arguments() -> Iterator[None]:
    """Silences Dask's advice to scatter, which would lose the data with a worker."""
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
        yield


class Shelf:
    """A process's latest opened broadcasts."""

    def __init__(self, size: int) -> None:
        self._open = lru_cache(size)(Broadcast.open)
        self._lock = Lock()

    def open(self, broadcast: Broadcast) -> Any:
        with self._lock:
            return self._open(broadcast)


def _arrive(broadcast: Broadcast) -> Broadcast:
    return broadcast
