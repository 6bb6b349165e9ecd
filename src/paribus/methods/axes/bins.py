"""Intervals of a numeric feature, shared by ALE and the M-plot."""

from typing import Any

import numpy as np
import pandas as pd

from paribus.data.distribution import Distribution
from paribus.data.table.column import Column
from paribus.data.types import Floats, Ints
from paribus.methods.axes.requests import given_numbers, point_count
from paribus.methods.axes.times import needs_steps, time_edges


def bin_edges(
    column: Column, distribution: Distribution, request: Any, for_means: bool = False
) -> Floats:
    """Ascending finite edges, for a number of bins or from the user's own edges.

    Timestamps get whole steps, and anything else quantiles.
    """
    finite = distribution.finite()
    if pd.api.types.is_list_like(request):
        return _given_edges(column, finite.values, request)
    count, values = point_count("bins", request, 1), finite.values
    if len(values) < 2 or not needs_steps(column, values[-1] - values[0], count):
        return quantile_edges(finite, count)
    return time_edges(column, finite, count, for_means) if len(values) > count + 1 else values


def quantile_edges(finite: Distribution, count: int) -> Floats:
    """The minimum and the quantiles 1/count, ..., 1.

    Each edge is an observed value, and ties leave fewer bins. A constant has one edge; an empty
    column has none.
    """
    if not len(finite.values):
        return finite.values
    return np.unique(np.r_[finite.values[0], finite.cuts(count), finite.values[-1]])


def locate(edges: Floats, numbers: Floats) -> Ints:
    """Each number's bin, from 0 to m - 1; m if it is missing; m + 1 if it is outside the edges.

    Bins are closed on the right, and the first takes its left edge too.
    """
    m = max(len(edges) - 1, 0)
    missing, outside = m, m + 1
    ranks = np.append(edges[1:], np.inf).searchsorted(numbers)  # NaN ranks above infinity
    bins = np.append(np.arange(m), [outside, missing]).take(ranks)
    if m:
        bins[numbers < edges[0]] = outside
    return bins


def _given_edges(column: Column, observed: Floats, values: Any) -> Floats:
    """An open end, as in `[-inf, 0, inf]`, reaches to the outermost of the `observed` values."""
    edges = given_numbers(column, values, "bins")
    if len(edges) < 2 or not (edges[1:] > edges[:-1]).all():
        raise ValueError(
            f"bins for {column.name!r} must be a number, or at least two edges in strictly "
            f"ascending order, not {values!r:.80}."
        )
    known = np.r_[edges[np.isfinite(edges)], observed[:1], observed[-1:]]
    edges = np.unique(edges.clip(known.min(), known.max())) if len(known) else known
    # Rounded as the column's values were, so that a row on an edge stays on it.
    return edges if column.is_integer else np.unique(column.snap(edges))
