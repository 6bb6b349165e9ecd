"""The M-plot: the mean prediction, and the mean of y, among the rows in each bin."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from paribus.context.context import Context
from paribus.data.arguments.options import BINS
from paribus.data.dataset import Block
from paribus.data.histogram import Histogram
from paribus.data.moments import Moments
from paribus.data.types import Array, Floats, Ints, Scale
from paribus.engines.contract import Engine
from paribus.methods.axes.bins import bin_edges, locate
from paribus.methods.axes.features import OneOrMany, Selection, select
from paribus.methods.axes.grids import nearest
from paribus.methods.axes.requests import Request, choose_levels, read_requests
from paribus.methods.axes.times import time_notes
from paribus.methods.effects.clusters import block_size, bucket_count, in_buckets
from paribus.models.predictor import Predictor
from paribus.results.effects.binned_means import BinnedMeans


def m_plot(context: Context, features: Any, *, bins: Any, scale: str) -> OneOrMany:
    """See `Explainer.m_plot`."""
    on_scale, selection = context.scale(scale), select(context, features, no_pairs_in="m_plot")
    requests = read_requests(context, selection, "bins", bins, BINS)
    cuts = [_cut(context, selection, j, requests[j]) for (j,) in selection.terms]
    with_y = _has_observed(context, on_scale)
    cells = sum(len(cut.points) for cut in cuts) * 3 * context.engine.n_outputs
    buckets = bucket_count(context, cells)
    size = block_size(context, context.engine.block_rows(1), buckets)
    moments = context.sum(partial(_block, cuts, on_scale, with_y, buckets), size, "M-plot")
    parts = zip(cuts, moments, strict=True)
    return selection.pack([_effect(context, cut, each, on_scale, with_y) for cut, each in parts])


@dataclass(frozen=True, eq=False)
class _Cut:
    """One feature's bins: between `edges`, or one for each of `points`."""

    feature: int
    histogram: Histogram
    points: Floats
    """The values or levels; with edges, the middles of the bins."""
    edges: Floats | None = None
    exact: bool = True
    notes: tuple[str, ...] = ()

    def bins(self, numbers: Floats) -> Ints:
        """As `locate`: after the bins comes one for missing values, then one for all others."""
        if self.edges is not None:
            return locate(self.edges, numbers)
        return nearest(self.points, numbers, self.histogram.column.is_categorical)


def _cut(context: Context, selection: Selection, j: int, request: Request) -> _Cut:
    column, distribution = context.schema.columns[j], context.data.distribution(j)
    histogram, finite = Histogram.of(column, distribution), distribution.finite()
    if column.is_categorical:
        return _Cut(j, histogram, choose_levels(column, finite, selection, request))
    edges = bin_edges(column, finite, request.value, for_means=True)
    notes: tuple[str, ...] = ()
    if not request.lists_values:
        notes = time_notes(column, finite.values, edges, "bin edges")
        if len(finite.values) <= request.value and finite.exact:
            return _Cut(j, histogram, finite.values)
        if finite.quantiles(np.array(1 / request.value)) == finite.values[0] == edges[0]:
            edges = np.r_[edges[0], edges]  # the minimum alone fills a bin, as zeros often do
    middles = edges[:-1] / 2 + edges[1:] / 2
    return _Cut(j, histogram, middles, edges, finite.exact or request.lists_values, notes)


def _has_observed(context: Context, scale: Scale) -> bool:
    """Whether y is in the units of the outputs."""
    predictor = context.predictor
    if not context.data.has_y or (scale == "raw" and predictor.link is not None):
        return False
    if predictor.objective.predicts != "y":
        return False
    y = np.asarray(context.sample(1_000).y)
    if predictor.classes is not None:
        is_known = y.ndim == 1 and pd.Series(y).isin(predictor.classes).any()
        return bool(is_known) and predictor.units in ("probability", "class share")
    fits = y.dtype.kind in "biuf" and y[0].size == len(predictor.outputs)
    return fits and predictor.units != "decision score"


def _observed(predictor: Predictor, y: Array) -> Floats:
    """`(n, k)`: the targets, or whether each row has each class."""
    if predictor.classes is None:
        return y.reshape(len(y), -1).astype(np.float64)
    return np.column_stack([y == label for label in predictor.outputs]).astype(np.float64)


def _block(
    cuts: Sequence[_Cut], scale: Scale, with_y: bool, buckets: int, engine: Engine, block: Block
) -> list[Moments]:
    """For each feature, the moments by bin of its own value, the predictions, and y."""
    block = in_buckets(block, buckets)
    parts = [np.zeros(len(block)), engine.predict(block.rows, scale)]
    parts += [_observed(engine.predictor, np.asarray(block.y))] if with_y else []
    values, moments = np.column_stack(parts), []
    for cut in cuts:
        numbers = block.rows[:, cut.feature]
        bins = cut.bins(numbers)
        values[:, 0] = _offsets(cut, numbers, bins)
        moments.append(
            Moments.by_bin(values, block.weights, bins, len(cut.points) + 2, block.clusters)
        )
    return moments


def _offsets(cut: _Cut, numbers: Floats, bins: Ints) -> Floats:
    """Where each number lies in its bin, in widths from the middle."""
    offsets = np.zeros(len(numbers))
    if cut.edges is not None:
        inside = bins < len(cut.points)
        widths = np.diff(cut.edges)[bins[inside]]
        offsets[inside] = (numbers[inside] - cut.points[bins[inside]]) / np.where(widths, widths, 1)
    return offsets


def _effect(
    context: Context, cut: _Cut, moments: Moments, scale: Scale, with_y: bool
) -> BinnedMeans:
    column, m, k = cut.histogram.column, len(cut.points), context.engine.n_outputs
    mean, error = moments.mean[:, 1:], moments.std_error[:, 1:]
    points = cut.points
    if cut.edges is not None:
        points = points + moments.centre[:m, 0] * np.diff(cut.edges)
    has_missing = cut.histogram.missing_count > 0
    return BinnedMeans(
        features=(column.name,),
        grid=(column.to_values(points),),
        edges=None if cut.edges is None else column.to_values(cut.edges),
        values=mean[:m, :k],
        std_error=error[:m, :k],
        counts=moments.count[:m, 0],
        missing=mean[m, :k] if has_missing else None,
        observed=mean[:m, k:] if with_y else None,
        observed_std_error=error[:m, k:] if with_y else None,
        _missing_error=error[m, :k] if has_missing else None,
        _missing_observed=(mean[m, k:], error[m, k:]) if with_y and has_missing else None,
        exact_grid=cut.exact,
        notes=cut.notes,
        _weights=moments.weight[:m, 0],
        _histograms=(cut.histogram,),
        **context.provenance(scale),
    )
