"""The axis of each feature, from the arguments `bins` and `order`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from paribus.context.context import Context
from paribus.data.arguments.checks import preview
from paribus.data.arguments.options import BINS
from paribus.data.distribution import Distribution
from paribus.data.histogram import Histogram
from paribus.data.table.column import Column
from paribus.data.types import Floats
from paribus.methods.axes.bins import bin_edges
from paribus.methods.axes.features import Selection
from paribus.methods.axes.requests import (
    by_position,
    choose_levels,
    given_numbers,
    named,
    read_requests,
)
from paribus.methods.axes.times import time_notes
from paribus.methods.effects.ale.axis import Axis
from paribus.methods.effects.ale.level_order import similarity_order


def make_axes(
    context: Context, selection: Selection, bins: Any, order: Any
) -> tuple[dict[int, Axis], dict[int, Histogram]]:
    orders = _orders(context, selection, named(context, order))
    axes, histograms = {}, {}
    requests = read_requests(context, selection, "bins", bins, BINS)
    with context.survey(requests) as surveyed:
        for j, distribution, histogram in surveyed:
            column, request = context.schema.columns[j], requests[j]
            if not column.is_categorical:
                points = bin_edges(column, distribution, request.value)
            else:
                chosen = choose_levels(column, distribution, selection, request)
                points = np.intersect1d(chosen, distribution.values)
                if j in orders:
                    points = _in_given_order(column, points, orders[j])
                elif not column.ordered:
                    points = similarity_order(context, j, points, distribution)
            anchor = _anchor(column, points, distribution)
            exact = distribution.exact or request.lists_values
            values = distribution.finite().values
            has_levels = column.is_categorical or (
                len(points) == 2 and np.array_equal(points, values)
            )
            notes = () if request.lists_values else time_notes(column, values, points, "bin edges")
            axes[j] = Axis(j, points, has_levels, anchor, exact, notes)
            histograms[j] = histogram
    return axes, histograms


def _orders(context: Context, selection: Selection, order: Any) -> dict[int, Any]:
    if order is None:
        return {}
    columns = context.schema.columns
    if not isinstance(order, Mapping):
        categorical = [j for j in selection.features if columns[j].is_categorical]
        if len(categorical) == 1:
            return {categorical[0]: order}
        raise ValueError(
            f"order lists the levels of one categorical feature, but this call has "
            f"{len(categorical)}. Pass order={{feature: [levels]}}; a column of numbers must "
            "also be named in the Explainer's categorical=."
        )
    orders = by_position(context, order)
    if numeric := [columns[j].name for j in orders if not columns[j].is_categorical]:
        raise ValueError(
            f"order is for categorical features, but {preview(numeric)} hold numbers or times. "
            "Name them in the Explainer's categorical= to treat their values as levels."
        )
    return orders


def _in_given_order(column: Column, present: Floats, order: Any) -> Floats:
    """Levels without rows are dropped, since no row measures the steps to them."""
    if not pd.api.types.is_list_like(order, allow_sets=False):
        raise TypeError(f"order for {column.name!r} must be a list of its levels, not {order!r}.")
    labels = list(order)
    numbers = given_numbers(column, labels, "order")
    if len(np.unique(numbers)) < len(numbers):
        raise ValueError(f"order for {column.name!r} names a level twice: {preview(labels)}.")
    if len(absent := np.setdiff1d(present, numbers)):
        raise ValueError(
            f"order for {column.name!r} lacks {preview(column.to_values(absent))}. "
            "It must list every level that has rows."
        )
    return numbers[np.isin(numbers, present)]


def _anchor(column: Column, points: Floats, distribution: Distribution) -> int:
    """The commonest level, or the edge nearest to the median."""
    if not (len(points) and len(distribution.values)):
        return 0
    if column.is_categorical:
        weights = distribution.weights[np.searchsorted(distribution.values, points)]
        labels = column.to_values(points)
        return int(min(np.flatnonzero(weights == weights.max()), key=lambda i: str(labels[i])))
    return int(np.abs(points - distribution.quantiles(np.array([0.5]))).argmin())
