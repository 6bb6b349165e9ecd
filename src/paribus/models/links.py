"""Links: the functions that turn a model's raw scores into its response."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from paribus.data.types import Floats, Ints


@dataclass(frozen=True)
class Link:
    units: str
    """What the raw score is, for an axis label."""
    respond: Callable[[Floats], Floats]
    """From raw scores to the response, with outputs on the last axis. Must be picklable."""


def sigmoid(raw: Floats, slope: float = 1.0) -> Floats:
    values = np.asarray(np.multiply(raw, -slope))  # in place from here on, which is twice as quick
    with np.errstate(over="ignore"):
        np.exp(values, out=values)
    values += 1
    return np.reciprocal(values, out=values)


def softmax(raw: Floats) -> Floats:
    shifted = np.exp(raw - raw.max(axis=-1, keepdims=True))
    return np.asarray(shifted / shifted.sum(axis=-1, keepdims=True))


def _normalised_sigmoid(raw: Floats) -> Floats:
    return softmax(-np.logaddexp(0, -raw))


def _signed_square(raw: Floats) -> Floats:
    return np.asarray(raw * np.abs(raw))


def _step(raw: Floats) -> Floats:
    return (raw > 0).astype(np.float64)


def _mean_and_variance(raw: Floats) -> Floats:
    return np.stack([raw[..., 0], np.exp(2 * raw[..., 1])], axis=-1)


def logit(slope: float) -> Link:
    """The link of a model whose log-odds are `slope` times its raw score."""
    return LOGIT if slope == 1 else Link(f"log-odds / {slope:g}", partial(sigmoid, slope=slope))


def side_by_side(parts: Sequence[Link], widths: Sequence[int]) -> Link:
    """One link per target, each for its own run of outputs."""
    units = " or ".join(dict.fromkeys(part.units for part in parts))
    return Link(units, partial(_by_target, parts, np.cumsum(widths)[:-1]))


def _by_target(parts: Sequence[Link], ends: Ints, raw: Floats) -> Floats:
    pairs = zip(parts, np.split(raw, ends, axis=-1), strict=True)
    return np.concatenate([part.respond(scores) for part, scores in pairs], axis=-1)


def reproduces(link: Link, raw: Floats, response: Floats) -> bool:
    """Whether `link` turns `raw` into `response`, to single precision."""
    if raw.shape != response.shape:
        return False
    slack = 1e-6 if link.units.startswith(("log-odds", "softmax")) else 0.0
    with np.errstate(over="ignore"):
        return bool(np.allclose(link.respond(raw), response, rtol=1e-5, atol=slack))


LOGIT = Link("log-odds", sigmoid)
SOFTMAX = Link("softmax score", softmax)
LOG = Link("log of prediction", np.exp)
ONE_VS_REST = Link("log-odds against the rest", _normalised_sigmoid)
SOFTPLUS = Link("softplus score", partial(np.logaddexp, 0))
SQUARE_ROOT = Link("square root of prediction", _signed_square)
STEP = Link("decision score", _step)
SORTED = Link("quantile before sorting", np.sort)
UNCERTAINTY = Link("mean, or log of standard deviation", _mean_and_variance)
