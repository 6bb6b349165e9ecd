"""A dot for each row's SHAP value: in a swarm per feature, or against the feature's own value."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from paribus.data.distribution import Distribution
from paribus.data.histogram import Histogram
from paribus.data.table.column import Column
from paribus.data.types import Floats, Name
from paribus.plots.data.axis import FeatureAxis
from paribus.plots.data.colouring import Colouring

_AXIS_POINTS = 50
_BINS = 80


class Swarm(NamedTuple):
    name: Name
    label: str
    values: Floats
    offsets: Floats
    """Sideways, within ±1."""
    colouring: Colouring | None
    """None for a group or an offset."""


@dataclass(frozen=True, eq=False)
class SwarmChart:
    swarms: Sequence[Swarm]
    title: str
    quantity: str
    notes: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Scatter:
    column: Column
    numbers: Floats
    values: Floats
    colouring: Colouring | None
    title: str
    quantity: str
    notes: Sequence[str] = ()

    def axis(self) -> FeatureAxis:
        distribution = Distribution.of(self.numbers)
        points = distribution.finite().values
        if not self.column.is_categorical and len(points) > _AXIS_POINTS:
            shares = np.linspace(0, 1, _AXIS_POINTS)
            points = np.unique(np.quantile(points, shares, method="nearest"))
        return FeatureAxis(Histogram.of(self.column, distribution), points)


def swarm_offsets(values: Floats) -> Floats:
    """For `(swarms, dots)` values on one axis, offsets that are wider where more dots meet."""
    low = values.min(initial=0)
    places = np.round((values - low) / (values.max(initial=0) - low or 1) * _BINS)
    offsets = np.empty(values.shape)
    for bins, own in zip(places, offsets, strict=True):
        order = np.argsort(bins, kind="stable")
        rank = np.arange(len(bins)) - np.searchsorted(bins[order], bins[order])
        own[order] = np.ceil(rank / 2) * np.where(rank % 2, 1, -1)
    return np.asarray(offsets / np.abs(offsets).max(axis=1, initial=4, keepdims=True))
