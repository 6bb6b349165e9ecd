"""Features that act differently in a few kinds of row."""

from dataclasses import replace
from typing import Any

from paribus.data.types import Name
from paribus.methods.effects.regions import regions
from paribus.plots.data.text import percent
from paribus.report.charts.curves import Curve, Curves
from paribus.report.parts import Chart
from paribus.report.sizes import POINTS
from paribus.report.study import Study
from paribus.report.words import listed, named

TITLE = "By kind of row"

_EXPLAINED = 0.5
"""The least share of the rows' disagreement that the regions must remove."""
_DISAGREEMENT = 0.1
"""The least disagreement, as a share of the whole effect, that is worth explaining."""


def regions_chart(study: Study, name: Name, output: int, ice: Any, average: Curves) -> Chart | None:
    """Regions are sought before the link, which bends all curves, and drawn as predictions."""
    if len(study.names) < 2 or average.points.n_known < 2:
        return None
    size, key = study.sizes.curves, study.key(output)
    found = regions(study.context, name, grid={name: POINTS}, rows=size, output=key)
    if found.explained < _EXPLAINED or found.disagreement < _DISAGREEMENT:
        return None
    weights = found.masks * study.context.sample(size).weights
    means = weights @ ice.individual[:, ice._axis().shown, output] / weights.sum(axis=1)[:, None]
    points = replace(
        average.points, texts=average.points.texts[: means.shape[1]], has_missing=False
    )
    if points.counts is not None:
        points = replace(points, counts=points.counts[: means.shape[1]])
    curves = [
        Curve(f"{rule} ({percent(share)} of rows)", mean)
        for rule, share, mean in zip(found.rules, found.shares, means, strict=True)
    ]
    sentence = (
        f"{named(name)} acts differently depending on {listed(map(named, found.split_features))}. "
        f"These {len(curves)} kinds of row account for {percent(found.explained)} of the "
        "differences between the rows' curves."
    )
    return Chart(
        TITLE, sentence, replace(average, points=points, curves=curves, faint=None).drawing()
    )
