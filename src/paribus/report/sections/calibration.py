"""Whether predictions come true on average, from the lowest to the highest."""

import numpy as np

from paribus.data.distribution import Distribution
from paribus.data.moments import Moments
from paribus.methods.losses.level import class_shift
from paribus.report.charts.curves import Curve, Curves
from paribus.report.charts.points import ChartPoints
from paribus.report.disclosure import FEWEST, joined
from paribus.report.parts import Card, Chart
from paribus.report.study import Study
from paribus.report.words import SHARE, digits_for, full

_GROUPS = 10


def bias_sentence(study: Study) -> str:
    """Where a classifier's probabilities are clearly too high or too low on the whole."""
    if (shift := class_shift(study.whole)) is None:
        return ""
    # Of several classes that are too low, one that is too high is the cause.
    k = int(shift.log_odds.argmin() if shift.is_joint else np.abs(shift.log_odds).argmax())
    predicted, observed = SHARE.apart(shift.predicted[k], shift.observed[k])
    way = "high" if shift.predicted[k] > shift.observed[k] else "low"
    return (
        f"Its probabilities of {study.event(k)} are too {way}: they average {predicted}, but its "
        f"share of these rows is {observed}. Training with class weights can do that. Use them to "
        "rank rows, and do not take them at their word."
    )


def calibration_card(study: Study, output: int) -> Card:
    predicted, weights, unit = study.predictions[:, output], study.table.weights, study.unit
    count = int(np.clip(len(predicted) // (2 * FEWEST), 1, _GROUPS))
    tenths = np.searchsorted(Distribution.of(predicted, weights).cuts(count), predicted)
    groups, both = joined(study.subjects, tenths), np.c_[predicted, study.observations[:, output]]
    moments = Moments.by_bin(both, weights, groups, int(groups.max()) + 1, study.table.clusters)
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
