"""What moves the predictions: the SHAP values of many rows."""

import numpy as np

from paribus.data.types import Floats, Ints, Name
from paribus.plots.data.colouring import rank_shares
from paribus.plots.data.text import percent
from paribus.report.charts.bands import Dots, swarms
from paribus.report.disclosure import subjects_of, without_extremes
from paribus.report.parts import Card, Chart, Section
from paribus.report.sections.overview import ranked_chart
from paribus.report.spans import Span
from paribus.report.study import Study
from paribus.report.words import Unit, named, rows_used, value_texts
from paribus.results.shap.values import ShapValues

_SWARMS = 12
_DOTS = 300
_SCALES = {
    "log-odds": (
        "Contributions add up in log-odds. +0.7 doubles the odds: it "
        "takes a probability from 50% to 67%, or from 10% to 18%. −0.7 halves them."
    ),
    "softmax score": (
        "Contributions are to a class's score: the further it is above the other classes' scores, "
        "the likelier the class."
    ),
    "log of prediction": (
        "Contributions are in logarithms, a scale on which they add up: +0.1 multiplies the "
        "prediction by about 1.1."
    ),
}
_OTHER_SCALE = (
    "Contributions are to the model's inner score, which it then turns into a prediction."
)


def contributions_section(study: Study, output: int) -> Section:
    values, unit = study.shap[..., study.key(output)], contribution_unit(study)
    means = values.importance()
    sizes = dict(zip(means.features, means.values, strict=True))
    shown = _swarms(study, values, sizes)
    first, sentence = shown[0], "No feature moves any of these predictions."
    if sizes[first.name]:
        sentence = (
            f"{named(first.name)} moves the {score_name(study, output)} most: by "
            f"{unit.size(sizes[first.name])} on average, and from "
            f"{unit.change(first.values.min())} to {unit.change(first.values.max())} in all but a "
            "few rows. That is "
            f"{percent(sizes[first.name] / sum(sizes.values()))} of all contributions."
        )
    across = f"contribution to the {score_name(study, output)}"
    drawing = swarms(shown, across, unit)
    cards = [Card([Chart("", sentence, drawing)], "Contributions in single rows")]
    if not study.has_one_output:
        about = f"{named(study.ranked(output)[0])} matters most to this {study.noun}."
        chart = ranked_chart(
            study.importance_for(output), about, "Average size of its contribution", _SWARMS
        )
        cards.insert(0, Card([chart], f"Importance for this {study.noun}"))
    cut = f" The chart shows {_SWARMS} of {len(sizes):,} features." if len(sizes) > _SWARMS else ""
    cut += f" It draws {_DOTS} of the rows." if len(values) > _DOTS else ""
    cut += " The outermost few dots are drawn together, so that no single row stands out."
    return study.section(
        "contributions",
        "What moves the predictions",
        output,
        introduction=(
            "Each prediction is split into one contribution per feature (its SHAP value). A dot is "
            "one row: right of zero, the feature raised that row's prediction, and left of zero it "
            "lowered it. The colour says if the feature's own value is low or high. Of labels, "
            f"those that lower and raise the prediction most are named. {about_scale(study)}"
        ),
        cards=cards,
        basis=f"Computed for {rows_used(len(values), study.n_counted)}. {about_method(study)}{cut}",
    )


def _swarms(study: Study, values: ShapValues, sizes: dict[Name, float]) -> list[Dots]:
    table = study.context.sample(study.sizes.explained)
    drawn = study.context.random("report dots").permutation(table.n_rows)[:_DOTS]
    found = []
    for name in sorted(study.names, key=lambda each: -sizes[each])[:_SWARMS]:
        j = study.names.index(name)
        own, numbers = values.values[drawn, j, 0], table.column(j)[drawn]
        own = without_extremes(subjects_of(table)[drawn], own)
        found.append(Dots(name, own, sizes[name], *_shades(study.span(name), numbers, own)))
    return found


def _shades(span: Span, numbers: Floats, values: Floats) -> tuple[Ints, tuple[str, ...]]:
    """Low, middling, high or none; and for labels the names of the low and the high one."""
    if not span.column.is_categorical or span.column.ordered:
        shades = np.digitize(rank_shares(numbers), [1 / 3, 2 / 3])
        return np.where(np.isnan(numbers), 3, shades), ()
    means = {n: values[numbers == n].mean() for n in span.numbers[span.ordinary] if n in numbers}
    if len(set(means.values())) < 2:
        return np.full(len(numbers), 3), ()
    ends = np.array([min(means, key=means.__getitem__), max(means, key=means.__getitem__)])
    shades = np.select([numbers == ends[0], numbers == ends[1]], [0, 2], 3)
    return shades, tuple(value_texts(span.column, ends))


def is_on_score(study: Study) -> bool:
    """Whether contributions add up to a score before a link, and not to the prediction."""
    return study.shap.units != study.context.predictor.units


def contribution_unit(study: Study) -> Unit:
    return Unit() if is_on_score(study) else study.unit


def score_name(study: Study, output: int) -> str:
    """What contributions add up to."""
    if not is_on_score(study):
        return study.quantity(output)
    if study.unit.is_share:
        return f"{study.shap.units.removeprefix('softmax ')} of {study.event(output)}"
    return study.shap._quantity(output)


def about_scale(study: Study) -> str:
    return _SCALES.get(study.shap.units, _OTHER_SCALE) if is_on_score(study) else ""


def about_method(study: Study) -> str:
    count = study.background.data.n_rows
    how = "exact" if study.shap.exact else "estimated by sampling"
    return f"Contributions are {how}, against {rows_used(count, study.n_counted)}."
