"""Building and running task graphs over partitions."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import dask
import distributed

_FAN_IN = 4


def active_client() -> Any:
    """The default client, or None: Dask then runs on this machine's threads."""
    try:
        return distributed.get_client()
    except ValueError:
        return None


def merged(parts: Sequence[Any], combine: Callable[[Any, Any], Any]) -> Any:
    """One lazy value from many, merged on the workers in a fixed order. None is an empty part."""
    while len(parts) > 1:
        starts = range(0, len(parts), _FAN_IN)
        parts = [dask.delayed(_merge)(combine, *parts[i : i + _FAN_IN]) for i in starts]
    return parts[0]


def _merge(combine: Callable[[Any, Any], Any], *parts: Any) -> Any:
    present = [part for part in parts if part is not None]
    return reduce(combine, present) if present else None
