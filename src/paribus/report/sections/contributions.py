"""SHAP values: their summary, and the waterfalls of some rows."""

from functools import partial
from typing import NamedTuple

import numpy as np

from paribus.data.types import Floats
from paribus.plots.core.style import label, number
from paribus.report.parts import Card, Section, chart
from paribus.report.study import Study
from paribus.report.words import apart, cell, listed, named, percent, rows_used, signed
from paribus.results.shap_values import ShapValues

_SWARMS = 12
_STEPS = 8
_WORST = 3
_SCALES = {
    "log-odds": "Contributions are in log-odds: 0 is a probability of 50%, +1 is 73%, −1 is 27%.",
    "softmax score": "Contributions are to a class's score: the higher, the likelier the class.",
    "log of prediction": "Contributions are in logarithms: +0.1 raises a prediction by about 10%.",
}


class _Pick(NamedTuple):
    title: str
    row: int
    """A position in the study's table."""
    output: int


def summary_section(study: Study, output: int) -> Section:
    values = study.shap[..., study.key(output)]
    sizes = values.importance().values
    order = np.argsort(-sizes, kind="stable")[:_SWARMS]
    first = values.values[:, order[0], 0]
    sentence = "No feature moves any of these predictions."
    if sizes.any():
        sentence = (
            f"{named(study.names[order[0]])} moves the {values._quantity(0)} most: by "
            f"{number(sizes[order[0]])} on average, and from {signed(first.min())} to "
            f"{signed(first.max())} in single rows. That is {percent(sizes.max() / sizes.sum())} "
            "of all contributions."
        )
    picture = chart(
        "The SHAP values of each feature",
        sentence,
        partial(values.beeswarm, max_features=_SWARMS),
        1.7 + 0.36 * len(order),
        [study.names[j] for j in order],
    )
    cut = f" The chart shows {_SWARMS} of {len(sizes):,} features." if len(sizes) > _SWARMS else ""
    return Section(
        f"contributions-{output}",
        "What moves the predictions",
        "Each prediction is split into one contribution per feature (its SHAP value). A dot is one "
        "row: right of zero, the feature raised that row's prediction, and left of zero it lowered "
        f"it. The colour is the feature's own value. {_SCALES.get(values.units, '')}",
        [Card([picture])],
        basis=f"Computed for {rows_used(len(values), study.n_rows)}. {_against(study)}{cut}",
    )


def rows_section(study: Study) -> Section:
    titles: dict[tuple[int, int], list[str]] = {}
    for pick in [*_by_prediction(study), *_worst(study)]:  # a row may be notable in several ways
        titles.setdefault((pick.row, pick.output), []).append(pick.title)
    picks = [_Pick(" / ".join(each), *key) for key, each in titles.items()]
    values = study.explain(study.table.take(np.array([pick.row for pick in picks])))
    background = study.background.data.whole("the report")
    predictions = study.context.predict(background, "response")
    average = np.average(predictions, axis=0, weights=background.weights)
    return Section(
        "rows",
        "Single rows",
        "Each chart starts at the average prediction and adds what each feature contributes, "
        f"ending at the prediction for that row. {_SCALES.get(values.units, '')}",
        [_row_card(study, values, place, pick, average) for place, pick in enumerate(picks)],
        basis=(
            f"Chosen among {rows_used(study.table.n_rows, study.n_rows)}. {_against(study)} "
            "Row numbers count from 0."
        ),
    )


def _against(study: Study) -> str:
    count = study.background.data.n_rows
    how = "exact" if study.shap.exact else "estimated by sampling"
    return f"Contributions are {how}, against {rows_used(count, study.n_rows)}."


def _by_prediction(study: Study) -> list[_Pick]:
    first, is_alone = study.outputs[0], study.context.engine.n_outputs == 1
    order = np.argsort(study.predictions[:, first], kind="stable")
    weight_below = np.cumsum(study.table.weights[order])
    picks = [_Pick("Typical", order[np.searchsorted(weight_below, weight_below[-1] / 2)], first)]
    for k in study.outputs:
        title = "Highest" if is_alone else f"Highest for {label(study.key(k))}"
        picks.append(_Pick(title, int(study.predictions[:, k].argmax()), k))
    if is_alone:
        picks.append(_Pick("Lowest", order[0], first))
    return picks


def _worst(study: Study) -> list[_Pick]:
    loss, y = study.loss, study.table.y
    if loss is None or y is None or loss.per_row is None:
        return []
    losses = loss.per_row(y, study.predictions)
    wanted = loss.target.numbers(y)
    # For classes, show why the true one got too little; for targets, the one missed most.
    misses: Floats = wanted if loss.target.classes else np.abs(wanted - study.predictions)
    rows = [row for row in np.argsort(-losses, kind="stable")[:_WORST] if losses[row] > 0]
    titles = ("Worst predicted", "Second worst", "Third worst")
    return [_Pick(t, row, int(misses[row].argmax())) for t, row in zip(titles, rows, strict=False)]


def _row_card(study: Study, values: ShapValues, place: int, pick: _Pick, average: Floats) -> Card:
    parts = values.values[place, :, pick.output]
    order = np.argsort(-np.abs(parts), kind="stable")[:_STEPS]
    numbers, columns = study.table.rows(np.array([pick.row]))[0], study.context.schema.columns
    own = {j: columns[j].to_values(numbers[[j]])[0] for j in order}
    here, usual = apart(study.predictions[pick.row, pick.output], average[pick.output])
    sentence = f"The {study.quantity(pick.output)} is {here}, against an average of {usual}."
    for verb, sign in (("raised", 1), ("lowered", -1)):
        causes = [f"{named(study.names[j])} = {cell(own[j])}" for j in order if sign * parts[j] > 0]
        sentence += f" It is {verb} most by {listed(causes[:2])}." if causes else ""
    sentence += _target(study, pick)
    title = f"{pick.title}: row {study.table.positions[pick.row]:,}"
    picture = chart(
        f"Contributions to the prediction. {title}",
        sentence,
        partial(values.waterfall, place, output=study.key(pick.output), max_features=_STEPS),
        1.9 + 0.28 * min(len(parts), _STEPS + 1),
        [f"{label(study.names[j])} = {label(own[j])}" for j in order],
    )
    return Card([picture], title, f"row-{place}")


def _target(study: Study, pick: _Pick) -> str:
    if study.loss is None or study.table.y is None:
        return ""
    actual = study.table.y[pick.row]
    if study.loss.target.classes is not None:
        return f" The true class is {named(actual)}."
    return f" The true value is {number(float(np.atleast_1d(actual)[pick.output]))}."
