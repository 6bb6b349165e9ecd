"""Walking the objects inside a fitted estimator."""

from collections.abc import Iterator
from typing import Any

import numpy as np


def parts_of(model: Any) -> Iterator[Any]:
    """`model`, and every object that it holds, once each."""
    pending, seen = [model], set()
    while pending:
        part = pending.pop()
        if isinstance(part, str | int | float | type) or id(part) in seen:
            continue
        seen.add(id(part))
        yield part
        pending += [*_items(part), *getattr(part, "__dict__", {}).values()]


def _items(part: Any) -> list[Any]:
    if isinstance(part, dict):
        return list(part.values())
    if isinstance(part, np.ndarray):
        return list(part.flat) if part.dtype == object else []
    return list(part) if isinstance(part, list | tuple | set) else []
