"""Links: the functions that turn a model's raw scores into its response."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from paribus.data.types import Floats


@dataclass(frozen=True)
class Link:
    units: str
    """What the raw score is, for an axis label."""
    respond: Callable[[Floats], Floats]
    """From raw scores to the response, with outputs on the last axis. Must be picklable."""


def sigmoid(raw: Floats, slope: float = 1.0) -> Floats:
    with np.errstate(over="ignore"):
        return np.asarray(1 / (1 + np.exp(-slope * raw)))


def softmax(raw: Floats) -> Floats:
    shifted = np.exp(raw - raw.max(axis=-1, keepdims=True))
    return np.asarray(shifted / shifted.sum(axis=-1, keepdims=True))


LOGIT = Link("log-odds", sigmoid)
SOFTMAX = Link("softmax score", softmax)
LOG = Link("log of prediction", np.exp)
