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
        pending += getattr(part, "__dict__", {}).values()
        if isinstance(part, np.ndarray) and part.dtype == object:
            pending += part.flat
        elif isinstance(part, dict | list | tuple | set):
            pending += part.values() if isinstance(part, dict) else part
