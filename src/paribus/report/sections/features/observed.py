"""Predicted against observed along a feature: the means of real rows, never of too few."""

from dataclasses import replace

import numpy as np

from paribus.data.moments import Moments
from paribus.data.types import Floats, Ints
from paribus.report.charts.curves import Curve, Curves
from paribus.report.charts.points import ChartPoints
from paribus.report.disclosure import is_enough, joined, pooled
from paribus.report.spans import Span
from paribus.report.study import Study
from paribus.report.words import ranges

_BINS = 12


def observed_curves(study: Study, span: Span, output: int) -> Curves | None:
    """On the feature's own axis. Every row is in one bin, so none is left to get by subtraction."""
    if not study.estimates_mean or not is_enough(study.subjects):
        return None
    table, points = study.table, span.points
    numbers = table.column(study.names.index(span.column.name))
    if points.places is None:
        slots, points = _by_level(study, span, numbers)
    elif is_enough(study.subjects[~np.isnan(numbers)]):
        slots, points = _by_range(study, span, numbers)
    else:
        return None
    both = np.c_[study.predictions[:, output], study.observations[:, output]]
    moments = Moments.by_bin(both, table.weights, slots, len(points.texts), table.clusters)
    curves = [
        Curve("Predicted", moments.mean[:, 0]),
        Curve("Observed", moments.mean[:, 1], moments.std_error[:, 1]),
    ]
    points = replace(points, counts=moments.count[:, 0])
    return Curves(points, curves, study.observed(output), study.unit)


def _by_level(study: Study, span: Span, numbers: Floats) -> tuple[Ints, ChartPoints]:
    slots, texts = pooled(study.subjects, span.slots(numbers), span.points.texts, "rarer values")
    return slots, replace(span.points, texts=texts, has_missing=False)


def _by_range(study: Study, span: Span, numbers: Floats) -> tuple[Ints, ChartPoints]:
    """The outer bins are open. A few missing values join the commonest bin."""
    points = span.points
    assert points.places is not None
    is_known, cuts = ~np.isnan(numbers), span.numbers[:-1]
    if len(cuts) > _BINS:
        cuts = cuts[(np.arange(len(cuts)) % 2 == 1) | (cuts == span.numbers[span.typical])]
    known = numbers[is_known]
    bins = joined(study.subjects[is_known], cuts.searchsorted(known))
    count, weights = bins.max() + 1, study.table.weights[is_known]
    members = [known[bins == each] for each in range(count)]
    texts = ranges(span.column, cuts[cuts.searchsorted([m.max() for m in members[:-1]])], members)
    inside = np.interp(known, span.numbers, points.places)
    places = np.bincount(bins, weights * inside) / np.bincount(bins, weights)
    slots = np.full(len(numbers), count if span.has_missing else np.bincount(bins).argmax())
    slots[is_known] = bins
    if not span.has_missing and not is_known.all():
        texts[np.bincount(bins).argmax()] += ", or missing"
    return slots, replace(points, texts=texts + ["missing"] * span.has_missing, places=places)
