"""The stretches of a feature between the places where a tree model's prediction can jump."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from paribus.context.context import Context
from paribus.data.types import Floats
from paribus.engines.contract import Sweep

_PARTS, _ROUNDS = 8, 20
_MAX_POINTS = 2**22
"""Trees that split a number by level may jump between any two values, however close."""


class Stretches(NamedTuple):
    """Ascending ranges of a feature. Within each, one value is as good as another."""

    lows: Floats
    highs: Floats
    is_complete: bool
    """Whether they cover every value, as on trees. Otherwise they are a few single points."""


def between_jumps(
    context: Context,
    feature: int,
    seeds: Floats,
    rounded: Callable[[Floats], Floats],
    closely: bool = True,
) -> Stretches | None:
    """From the first to the last of the ascending `seeds`; None where the engine cannot tell.

    It closes in on each jump until its two sides are neighbours among the `rounded` numbers, or
    if not `closely`, until no two jumps lie between the same points. Stretches then leave gaps.
    That needs no inverse of a pipeline's steps, as reading the trees' thresholds would.
    """
    splits, points = context.engine.splits(), seeds
    if splits is None:
        return None
    row = context.sample(1).rows()[0]
    for _ in range(_ROUNDS):
        if len(points) > _MAX_POINTS:
            return None
        jumps = splits.may_jump(row, Sweep((feature,), points[:, None]))
        before, after = points[:-1][jumps > 0], points[1:][jumps > 0]
        if not closely and jumps.max(initial=0) <= 1:
            break
        kept = np.unique(np.r_[points[0], before, after, points[-1]])
        cuts = rounded(np.linspace(before, after, _PARTS + 1)).clip(before, after)
        points = np.union1d(kept, cuts)
        if len(points) == len(kept):
            break
    return Stretches(np.r_[points[0], after], np.r_[before, points[-1]], True)
