"""Whether predictions come true on average, from the lowest to the highest."""

import numpy as np

from paribus.data.distribution import Distribution
from paribus.data.moments import Moments
from paribus.data.types import Floats
from paribus.report.charts.curves import Curve, Curves
from paribus.report.charts.points import ChartPoints
from paribus.report.parts import Card, Chart
from paribus.report.study import FEWEST_ROWS, Study
from paribus.report.words import digits_for, full

_GROUPS = 10


def calibration_card(study: Study, observed: Floats, output: int) -> Card:
    """`observed` is y, or whether each row has the class."""
    predicted, weights, unit = study.predictions[:, output], study.table.weights, study.unit
    count = int(np.clip(len(predicted) // (2 * FEWEST_ROWS), 1, _GROUPS))
    groups = np.searchsorted(Distribution.of(predicted, weights).cuts(count), predicted)
    is_large = np.bincount(groups) >= FEWEST_ROWS  # ties can leave a small group: it joins another
    groups = (is_large.cumsum() - 1).clip(0)[groups]
    moments = Moments.by_bin(np.c_[predicted, observed], weights, groups, groups.max() + 1)
    (expected, found), digits = moments.mean.T, digits_for(moments.mean[:, 0])
    quantity = study.quantity(output)
    texts = [unit.amount(each, digits) for each in expected]
    points = ChartPoints.plain(
        "Group", unit.title(quantity), unit.factor * expected, texts, moments.count[:, 0]
    )
    curves = [Curve("Predicted", expected), Curve("Observed", found, moments.std_error[:, 1])]

    def compared(group: int) -> str:
        return f"{texts[group]} and the data shows {unit.amount(found[group], digits)}"

    sentence = f"On average the model predicts {compared(0)}."
    if len(texts) > 1:
        sentence = (
            f"The rows are put in {len(texts)} groups by their prediction. In the lowest the model "
            f"predicts {compared(0)}; in the highest it predicts {compared(-1)}. The closer the "
            "two lines, the more a prediction can be taken at its word. The band is the "
            "margin of error: how far chance alone could move the observed line."
        )
    title = "Calibration" if unit.is_share else "Predicted against observed"
    title += "" if study.has_one_output else f": {full(study.name_of(output))}"
    drawing = Curves(points, curves, study.observed(output), unit).drawing()
    return Card([Chart("", sentence, drawing)], title)
