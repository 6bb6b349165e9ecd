"""Features that act differently in a few kinds of row."""

from dataclasses import replace
from typing import Any

import numpy as np

from paribus.data.dataset import Table
from paribus.data.types import Name
from paribus.methods.effects.regions import regions
from paribus.plots.data.text import percent
from paribus.report.charts.curves import Curve, Curves
from paribus.report.disclosure import is_enough, subjects_of
from paribus.report.parts import Chart
from paribus.report.study import Study
from paribus.report.words import listed, named
from paribus.results.effects.regions import Regions

TITLE = "By kind of row"

_EXPLAINED = 0.5
"""The least share of the rows' disagreement that the regions must remove."""
_DISAGREEMENT = 0.1
"""The least disagreement, as a share of the whole effect, that is worth explaining."""


def regions_chart(study: Study, name: Name, output: int, ice: Any, average: Curves) -> Chart | None:
    """Regions are sought before the link, which bends all curves, and drawn as predictions."""
    if len(study.names) < 2 or average.points.n_known < 2 or not study.matters(name, output):
        return None
    size, key, grid = study.sizes.curves, study.key(output), {name: study.span(name).values}
    found = regions(study.context, name, grid=grid, rows=size, output=key)
    table = study.context.sample(size)
    if found.explained < _EXPLAINED or found.disagreement < _DISAGREEMENT:
        return None
    if not all(study.matters(each, output) for each in found.split_features):
        return None
    if not _may_be_shown(study, found, table):
        return None
    weights = found.masks * table.weights
    means = weights @ ice.individual[..., output] / weights.sum(axis=1)[:, None]
    means = np.c_[means, np.full((len(means), int(average.points.has_missing)), np.nan)]
    curves = [
        Curve(f"{rule} ({percent(share)} of rows)", mean)
        for rule, share, mean in zip(found.rules, found.shares, means, strict=True)
    ]
    sentence = (
        f"{named(name)} acts differently depending on {listed(map(named, found.split_features))}. "
        f"These {len(curves)} kinds of row account for {percent(found.explained)} of the "
        "differences between the rows' curves."
    )
    return Chart(TITLE, sentence, replace(average, curves=curves, faint=None, blank="").drawing())


def _may_be_shown(study: Study, found: Regions, table: Table) -> bool:
    """Whether every region is large enough, and no rule names a rare label."""
    rules = " ".join(found.rules)
    for name in found.split_features:
        j, column = study.names.index(name), study.column(name)
        rare = np.setdiff1d(table.column(j), study.span(name).common)
        labels = column.to_values(rare[~np.isnan(rare)]) if column.is_categorical else ()
        if any(str(label) in rules for label in labels):
            return False
    return all(is_enough(subjects_of(table)[mask]) for mask in found.masks)
