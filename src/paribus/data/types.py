"""Type names used throughout."""

from collections.abc import Hashable, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Words: TypeAlias = NDArray[np.uint64]
Array: TypeAlias = NDArray[Any]

Name: TypeAlias = Hashable
Scale: TypeAlias = Literal["response", "raw"]
Groups: TypeAlias = Sequence[tuple[int, ...]]
"""Disjoint sets of feature positions."""
