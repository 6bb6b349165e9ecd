"""Which features matter, and which go together."""

import numpy as np

from paribus.methods.dependence.associations import STRONG
from paribus.plots.data.ranking import Ranking
from paribus.report.charts.bands import bars
from paribus.report.parts import Card, Chart, Finding, Section
from paribus.report.sizes import REPEATS
from paribus.report.study import Study, clear_features
from paribus.report.words import Unit, counted, listed, named, rows_used
from paribus.results.importance import Importance

_BARS = 20
_PAIRS = 8
_ASSOCIATED = (
    "Some features go together, as a later section shows. Each of them can look less important "
    "than they are as a group, and shuffling one alone makes unrealistic rows."
)
_ERRORS = {
    "log loss": "Log loss is small when the model gives a high probability to what happened.",
    "root mean squared error": "That error is a typical miss, in which large misses count more.",
}
_OTHER_ERROR = "That is a measure of error: the smaller, the better the model."


def importance_section(study: Study) -> Section:
    result, width = study.importance, len(study.names)
    basis = f"Measured on {rows_used(result.n_rows, study.n_counted)}"
    if study.loss is None:
        introduction = "A long bar means that the feature moves predictions far from the average."
        measure = "Average size of its contribution"
    else:
        introduction = (
            "Each feature in turn was shuffled between the rows. A long bar means that the model's "
            "error then grew a lot, so it relies on that feature. The thin line is the margin of "
            "error: how far the bar might move with other rows of the same kind."
        )
        basis += f", with {REPEATS} shuffles"
        measure = result.measure[0].upper() + result.measure[1:]
    finding = _leaders(result)
    chart = ranked_chart(result, f"{finding} {_size_of_first(study)}".strip(), measure, _BARS)
    has_associations = (np.triu(study.associations.values, 1) >= STRONG).any()
    cut = f" The chart shows the first {_BARS} of {width:,} features." if width > _BARS else ""
    return Section(
        "importance",
        "Which features matter",
        introduction,
        [Card([chart], remark=_ASSOCIATED if has_associations and study.loss else "")],
        findings=[Finding(finding, "importance")],
        basis=f"{basis}.{cut}",
    )


def ranked_chart(result: Importance, sentence: str, measure: str, top: int) -> Chart:
    ranking = Ranking.of(
        result.features, result.values, result.std_error, title="", quantity=measure, top=top
    )
    names = [(name,) for name in ranking.names]
    return Chart(
        "", sentence, bars(names, ranking.values, ranking.errors, ("Feature", measure), Unit())
    )


def _leaders(result: Importance) -> str:
    if result.values.max() <= 0:
        return "No feature shows any importance on these rows."
    first, *others = clear_features(result)[:3] or [None]
    strongest = result.features[int(result.values.argmax())]
    sentence = f"The model relies most on {named(strongest)}"
    if first != strongest:
        return f"{sentence}, but these rows are too few to be sure."
    return f"{sentence}, then on {listed(map(named, others))}." if others else f"{sentence}."


def _size_of_first(study: Study) -> str:
    result = study.importance
    first, largest = named(result.features[result.values.argmax()]), result.values.max()
    if largest <= 0:
        return ""
    if study.loss is None:
        return f"On average {first} contributes {Unit().amount(largest)}, up or down."
    error = result.measure.removeprefix("increase in ")
    before, after = Unit().apart(result.baseline, result.baseline + largest)
    sentence = f"Shuffling {first} raises the {error} from {before} to {after}. "
    sentence += _ERRORS.get(error, _OTHER_ERROR)
    if unclear := np.count_nonzero(result.values <= 2 * np.nan_to_num(result.std_error)):
        sentence += f" For {counted(int(unclear), 'feature')}, the rise is not clearly above zero."
    return sentence


def associations_section(study: Study) -> Section | None:
    if len(study.names) < 2:
        return None
    result = study.associations
    pairs = result.to_frame()
    strong = pairs[pairs["association"] >= STRONG]
    shown = list(pairs.head(_PAIRS).itertuples(index=False))
    texts = [f"{named(a)} with {named(b)} ({value:.2f})" for a, b, value in shown[:3]]
    if strong.empty:
        sentence = f"No two features are strongly associated. The closest are {texts[0]}."
    elif len(strong) == 1:
        sentence = f"One pair of features is strongly associated: {texts[0]}."
    else:
        lead = "led by" if len(strong) > len(texts) else "namely"
        sentence = (
            f"{len(strong):,} pairs of features are strongly associated, {lead} "
            f"{listed(texts[: len(strong)])}."
        )
    strengths = np.array([pair[2] for pair in shown]).round(2)
    drawing = bars([pair[:2] for pair in shown], strengths, None, ("Pair", "Association"), Unit())
    basis = f"Measured on {rows_used(result.n_rows, study.n_counted)}"
    if len(result.features) < len(study.names):
        basis += f", among the {len(result.features)} most important features"
    return Section(
        "associations",
        "Which features go together",
        "An association of 0 means no straight-line link between two features, and 1 that one "
        f"fixes the other. From about {STRONG}, the model can use either, so they share their "
        "importance and their effects are hard to tell apart.",
        [Card([Chart("", sentence, drawing)])],
        basis=f"{basis}. The chart shows the closest pairs.",
    )
