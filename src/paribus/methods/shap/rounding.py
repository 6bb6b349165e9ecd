"""Telling a value from the rounding of the predictions behind it."""

import numpy as np

from paribus.data.types import Floats


def without_dust(values: Floats, base: Floats) -> Floats:
    """`(n, ..., k)` values, with zero for those below the last digit of a prediction.

    A matrix product may round one row differently from call to call, and a feature that the
    model ignores would collect that difference.
    """
    sizes = np.abs(values)
    total = sizes.sum(axis=tuple(range(1, values.ndim - 1)), keepdims=True)
    return np.where(sizes <= np.finfo(np.float64).eps * (np.abs(base) + total), 0.0, values)
