"""Telling a difference between predictions from the rounding of the model that made them."""

import numpy as np

from paribus.data.types import Floats

TIE_DECIMALS = 12
"""Engines round probabilities to these, so that equal sums in another order stay equal."""


def is_single(values: Floats) -> bool:
    """Whether these numbers look as if they were computed in single precision."""
    with np.errstate(over="ignore"):
        return bool((values.astype(np.float32) == values).all())


def is_rounded(values: Floats) -> bool:
    """As `is_single`, but whole numbers are taken for exact."""
    return is_single(values) and bool((values % 1).any())


def relative_rounding(single: bool = False) -> float:
    """The relative error to expect of a short computation in single or double precision."""
    return 16 * float(np.finfo(np.float32 if single else np.float64).eps)


def agree(first: Floats, second: Floats, share_of_range: float = 1e-5) -> bool:
    """Equal but for rounding, which in single precision depends on a row's place in the call."""
    noise = (1e-6 if is_single(first) else 1e-12) * np.abs(first).max(axis=0)
    return bool((np.abs(first - second) <= noise + share_of_range * np.ptp(first, axis=0)).all())
