"""Small operations on arrays that have the players on their second axis."""

import numpy as np

from paribus.data.types import Array, Floats, Groups


def sum_by_group(values: Array, groups: Groups) -> Array:
    """`(n, g, ...)` from `(n, p, ...)`."""
    members = [feature for group in groups for feature in group]
    ordered = values if members == list(range(values.shape[1])) else values.take(members, axis=1)
    if len(groups) == len(members):
        return ordered
    return np.add.reduceat(ordered, np.cumsum([0, *map(len, groups)])[:-1], axis=1)


def without_rounding_noise(values: Floats, base: Floats) -> Floats:
    """`(n, ..., k)` values, with zero for those below the last digit of a prediction.

    A matrix product may round one row differently from call to call, and a feature that the
    model ignores would collect that difference.
    """
    sizes = np.abs(values)
    total = sizes.sum(axis=tuple(range(1, values.ndim - 1)), keepdims=True)
    return np.where(sizes <= np.finfo(np.float64).eps * (np.abs(base) + total), 0.0, values)


def with_last_player(values: Floats, own: Floats) -> Floats:
    """`(n, g, k)` or `(n, g, g, k)` values, and the `(n, k)` of a player without interactions."""
    axes = values.ndim - 2
    wider = np.pad(values, [(0, 0), *[(0, 1)] * axes, (0, 0)])
    np.moveaxis(wider, 0, -2)[(-1,) * axes] = own
    return wider


def portions_of(claims: Floats) -> Floats:
    """Parts of one along the first axis, in proportion to the claims; equal if there are none."""
    claims = np.where(claims.any(axis=0), claims, 1.0)
    return np.asarray(claims / claims.sum(axis=0))
