"""One row's card: its prediction, the waterfall that leads there, its reasons and its values."""

from collections.abc import Mapping, Sequence

import numpy as np

from paribus.data.dataset import Table
from paribus.data.types import Floats, Name
from paribus.plots.data.text import Z95, factor, label, labels, number
from paribus.plots.data.waterfall import Waterfall
from paribus.report.charts.bands import LABEL_WIDTH, waterfall
from paribus.report.parts import Card, Chart, Drawing, TextTable
from paribus.report.sections.contributions import contribution_unit, score_name
from paribus.report.sections.decisions import at_cutoff, beside_cutoff
from paribus.report.sections.rows.options import nearest_options
from paribus.report.study import Study
from paribus.report.words import full, named, value_texts
from paribus.results.shap.values import ShapValues

_STEPS = 7
_REASONS = 4


def row_cards(study: Study, table: Table, outputs: Sequence[int] | None = None) -> list[Card]:
    """For these outputs, or else for each row's likeliest class."""
    values, predictions = study.explain(table), study.context.predict(table, "response")
    if outputs is None:
        outputs = (predictions.argmax(axis=1) * study.predicts_classes).tolist()
    columns = study.context.schema.all_columns
    names = [full(column.name) for column in columns]
    by_column = [value_texts(column, table.column(j), 6) for j, column in enumerate(columns)]
    short = dict(zip(values.features, labels(values.features, LABEL_WIDTH), strict=True))
    reasons, cards = _reasons(values, outputs), []
    options = nearest_options(study, table, predictions, outputs) if study.changeable else []
    for row, (k, *texts) in enumerate(zip(outputs, *by_column, strict=True)):
        steps = values._waterfall(row, k, _STEPS)
        drawing = _drawing(study, steps, short, dict(zip(study.names, texts, strict=False)), k)
        sentence = _story(study, steps, k) + _outcome(study, table, row, predictions[row], k)
        own = TextTable(
            ("Feature", "Value"),
            list(zip(names, texts, strict=True)),
            "All its values",
            is_folded=True,
        )
        lists = [("Main reasons", reasons[row]), *options[row : row + 1]]
        cards.append(Card([Chart("", sentence, drawing)], lists=lists, tables=[own]))
    return cards


def _reasons(values: ShapValues, outputs: Sequence[int]) -> dict[int, list[str]]:
    """By row. A feature that contributes nothing is no reason."""
    found: dict[int, list[str]] = {}
    for k in set(outputs):
        rows = np.flatnonzero(np.equal(outputs, k))
        table = values[rows].reasons(_REASONS, output=values.outputs[k])
        table["text"] = table["text"].str.replace(" the softmax score of ", " the score of ")
        texts = (
            table["text"].where(table["contribution"] != 0, "").to_numpy().reshape(len(rows), -1)
        )
        found |= {
            row: list(filter(None, own)) for row, own in zip(rows.tolist(), texts, strict=True)
        }
    return found


def _ends(steps: Waterfall) -> tuple[float, float]:
    """The start and the end, as predictions."""
    return steps.responses or (steps.base, steps.prediction)


def _story(study: Study, steps: Waterfall, output: int) -> str:
    """From the same two numbers as the chart's ends."""
    start, end = _ends(steps)
    before, after = study.unit.apart(start, end)
    after = beside_cutoff(study, end, after)
    way = "up from" if end > start else "down from" if end < start else "the same as"
    sentence = f"The {study.quantity(output)} is {after}, {way} the starting point of {before}."
    if not study.has_one_output and (steps.prediction - steps.base) * (end - start) < 0:
        sentence += " Its own score goes the other way, but the other classes' scores move more."
    return sentence


def _outcome(study: Study, table: Table, row: int, predictions: Floats, output: int) -> str:
    sentence = ""
    if study.classes is not None and study.decides:
        decided = named(study.classes[int(study.decide(predictions))])
        sentence = f" {at_cutoff(study)}, the model decides {decided}."
    if table.y is None or study.loss is None or not study.estimates_y:
        return sentence
    if study.classes is not None:
        return f"{sentence} The true class is {named(table.y[row])}."
    actual = study.loss.target.numbers(table.y[[row]])[0, output]
    if not study.context.schema.is_per_unit:
        return f" The true value is {number(actual, 4)}."
    exposure = table.exposure[row]
    total, actual = number(predictions[output] * exposure), number(actual * exposure, 4)
    return f" Over its exposure of {number(exposure)} that is {total}; the true value is {actual}."


def _drawing(
    study: Study, steps: Waterfall, short: Mapping[Name, str], own: Mapping[Name, str], output: int
) -> Drawing:
    """Each band has a label and a note, of up to two lines."""
    unit, ends = contribution_unit(study), study.unit.apart(*_ends(steps))
    # Factors lead from one end to the other; other steps need the ends' scores beside them.
    has_scores = bool(steps.responses) and not steps.steps[0].is_logarithm
    first, last = (
        [end, number(score)][: 1 + has_scores]
        for end, score in zip(ends, (steps.base, steps.prediction), strict=True)
    )
    names, notes, lines = [["Starting point"]], [first], [["Starting point", "", ends[0]]]
    for step in steps.steps:
        value, change = own.get(step.name, ""), unit.change(step.value)
        name = step.label if step.name is None else full(step.name)
        names.append(
            [short.get(step.name, name), *[f"= {label(value, LABEL_WIDTH - 2)}"] * bool(value)]
        )
        notes.append(
            [f"×{factor(step.value)}" if step.is_logarithm else change.removesuffix(" points")]
        )
        margin = f" ± {unit.size(Z95 * step.error)}" if step.error > 0 else ""
        lines.append([name, value, (step.text if step.is_logarithm else change) + margin])
    table = TextTable(("Step", "Value", "Contribution"), [*lines, ["This row", "", ends[1]]])
    path = unit.factor * np.array([steps.base, *(step.end for step in steps.steps)])
    across = unit.title(score_name(study, output))
    return waterfall([*names, ["This row"]], [*notes, last], path, table, across)
