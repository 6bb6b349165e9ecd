"""The grids and deciles that the installed scikit-learn would use."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import sklearn

from paribus.data.arguments.checks import whole_number
from paribus.data.dataset import Table
from paribus.data.table.column import Column, distinct_labels
from paribus.data.types import Array, Floats

_SKLEARN = tuple(int(part) for part in sklearn.__version__.split(".")[:2])


@dataclass(frozen=True)
class GridRule:
    resolution: int
    percentiles: tuple[float, float]
    categorical: set[int]

    def __post_init__(self) -> None:
        if np.shape(self.percentiles) != (2,):
            raise ValueError("'percentiles' must be a sequence of 2 elements: lowest and highest.")
        low, high = self.percentiles
        if not (0 <= low <= 1 and 0 <= high <= 1):
            raise ValueError(f"'percentiles' values must be in [0, 1], not {low} and {high}.")
        if low >= high:
            raise ValueError(f"percentiles[0] must be strictly less than {high}, not {low}.")
        if whole_number("grid_resolution", self.resolution) == 1:
            raise ValueError("'grid_resolution' must be strictly greater than 1.")

    def axis(self, table: Table, feature: int) -> Array:
        """A feature's grid, in the user's terms."""
        column, numbers = table.schema.columns[feature], table.column(feature)
        distinct = np.unique(numbers)
        if column.is_categorical:
            return _labels(column, distinct)
        if feature in self.categorical or len(distinct) < self.resolution:
            return _in_own_dtype(column, distinct)
        points = np.linspace(*self._span(column, numbers), self.resolution)
        return column.to_values(np.unique(column.snap(points))) if column.is_time else points

    def _span(self, column: Column, numbers: Floats) -> tuple[Any, Any]:
        low, high = quantiles(column, numbers, self.percentiles)
        if np.allclose(low, high) and self.percentiles[1] - self.percentiles[0] < 0.5:
            raise ValueError(
                f"The percentiles are too close to each other: both fall at {low:g} in feature "
                f"{column.name!r}. Widen them, or pass custom_values."
            )
        # Where one value fills the whole span, as with 96% zeros, the curve lies outside it.
        return (low, high) if low < high else tuple(quantiles(column, numbers, (0.0, 1.0)))


def quantiles(column: Column, numbers: Floats, shares: Any) -> Array:
    """Quantiles of the finite numbers. scikit-learn changed their definition in 1.10."""
    finite = numbers[np.isfinite(numbers)]
    if not len(finite):
        return finite
    if column.dtype.kind == "f":
        finite = finite.astype(column.dtype)
    if _SKLEARN >= (1, 10):
        return np.asarray(np.quantile(finite, shares))
    from scipy.stats.mstats import mquantiles

    return np.asarray(mquantiles(finite, shares))


def custom_axis(values: Any, position: int) -> Array:
    has_text = np.iterable(values) and any(isinstance(value, str) for value in values)
    axis = np.asarray(values, dtype=object if has_text else None)
    if axis.ndim != 1 or not len(axis):
        raise ValueError(
            "The custom grid for some features is not a one-dimensional array. "
            f"Feature {position}: {axis.ndim} dimensions and {axis.size} values."
        )
    return axis


def to_points(column: Column, axis: Array) -> Floats:
    """The numbers that a model sees for a grid. Integer columns keep fractional points."""
    numbers = column.to_numbers(pd.Series(axis))
    return numbers if column.is_integer else column.snap(numbers)


def _labels(column: Column, distinct: Floats) -> Array:
    """The levels that occur, sorted. As in scikit-learn, only numbers can have NaN among them."""
    present = column.to_values(distinct[~np.isnan(distinct)])
    labels = pd.Series(distinct_labels(pd.Series(present)), dtype=object)
    if pd.api.types.infer_dtype(labels) not in ("boolean", "integer", "floating"):
        return np.asarray(labels if len(labels) else [np.nan], dtype=object)
    axis = np.asarray(labels.infer_objects())
    has_missing = len(present) < len(distinct) and axis.dtype != np.bool_
    return np.append(axis, np.nan) if has_missing else axis


def _in_own_dtype(column: Column, distinct: Floats) -> Array:
    if column.is_time:
        return column.to_values(distinct[~np.isnan(distinct)])
    return column.to_values(distinct) if column.is_integer else distinct.astype(column.dtype)
