"""The groups of rows that `by=` asks for."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from paribus.context.context import Context
from paribus.data.arguments.messages import Argument, InPython, Message
from paribus.data.distribution import Distribution
from paribus.data.histogram import Histogram
from paribus.data.table.column import Column
from paribus.data.types import Array, Floats, Ints
from paribus.methods.axes.bins import quantile_edges

MAX_GROUPS = 1_000

_FEW_VALUES = 8
_QUANTILE_GROUPS = 4


@dataclass(frozen=True, eq=False)
class Strata:
    """A division of the rows by one feature. The default puts them all in one group."""

    feature: int | None = None
    tops: Floats | None = None
    """The largest number in each group, ascending. NaN, if last, is the group of missing values."""
    labels: Array = field(default_factory=lambda: np.empty(0))
    histogram: Histogram | None = None
    exact: bool = True

    def __len__(self) -> int:
        return 1 if self.tops is None else len(self.tops)

    def of(self, rows: Floats) -> Ints:
        """The group of each row."""
        if self.tops is None:
            return np.zeros(len(rows), np.intp)
        return self.of_numbers(rows[:, self.feature])

    def of_numbers(self, numbers: Floats) -> Ints:
        assert self.tops is not None
        return np.searchsorted(self.tops, numbers).clip(max=len(self) - 1)


def stratify(context: Context, feature: int) -> Strata:
    """Groups by level, by value where values are few, else by quartile."""
    column, distribution = context.schema.columns[feature], context.data.distribution(feature)
    tops = distribution.values
    if column.is_categorical or len(tops) <= _FEW_VALUES:
        labels = pd.Series(column.to_values(tops)).tolist()
    else:
        tops, labels = _quartiles(column, distribution)
    if len(tops) > MAX_GROUPS:
        problem = f" would make {len(tops):,} groups; the limit is {MAX_GROUPS:,}. Group by a "
        remedy = InPython(", or use ice() for a curve per row")
        raise ValueError(
            Message(Argument("by", column.name), problem, "coarser feature", remedy, ".")
        )
    has_missing = distribution.missing_count > 0
    return Strata(
        feature,
        np.append(tops, [np.nan] * has_missing),
        np.fromiter(labels + [None] * has_missing, object),
        Histogram.of(column, distribution),
        distribution.exact,
    )


def _quartiles(column: Column, distribution: Distribution) -> tuple[Floats, list[Any]]:
    edges = quantile_edges(distribution.finite(), _QUANTILE_GROUPS)
    values = distribution.values
    if distribution.weights[0] >= distribution.weights.sum() / _QUANTILE_GROUPS:
        edges = np.r_[values[0], edges[edges >= values[0]]]  # a heap of zeros stands alone
    edges[[0, -1]] = values[[0, -1]]  # infinities join the outer groups
    ends = pd.Series(column.to_values(edges)).tolist()
    labels = [
        pd.Interval(low, high, "right" if rank else "both")
        for rank, (low, high) in enumerate(pairwise(ends))
    ]
    return edges[1:], labels
