"""Which features matter, and which go together."""

from collections.abc import Sequence

import numpy as np

from paribus.data.precision import relative_rounding
from paribus.methods.dependence.associations import STRONG
from paribus.plots.data.ranking import Ranking
from paribus.plots.data.text import Z95
from paribus.report.charts.bands import bars
from paribus.report.parts import Card, Chart, Finding, Section, TextTable
from paribus.report.study import Study
from paribus.report.words import Unit, counted, full, listed, named, rows_used
from paribus.results.importance import Importance

_BARS = 20
_PAIRS = 8
_NAMED, _MOST_NAMED = 3, 5
_LEVEL = 0.05
"""Importances within this share of each other are about level, however sure they are."""
_ASSOCIATED = (
    "Some features go together, as a later section shows. Each of them can look less important "
    "than they are as a group, and shuffling one alone makes unrealistic rows."
)
_ERRORS = {
    "log loss": "Log loss is small when the model gives a high probability to what happened.",
    "mean squared error": "That error is the average of the squared misses.",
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
        basis += f", with {result.repeats.shape[1]} shuffles"
        measure = result.measure[0].upper() + result.measure[1:]
    finding = _leaders(study)
    chart = ranked_chart(result, f"{finding} {_size_of_first(study)}".strip(), measure, _BARS)
    has_associations = (np.triu(study.associations.values, 1) >= STRONG).any()
    remark = _ASSOCIATED if has_associations and study.loss else ""
    cut = f" The chart shows the first {_BARS} of {width:,} features." if width > _BARS else ""
    return Section(
        "importance",
        "Which features matter",
        introduction,
        [Card([chart], tables=[_ranks(study, measure)], remark=remark)],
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


def _ranks(study: Study, measure: str) -> TextTable:
    result, unit = study.importance, Unit()
    order = np.argsort(-result.values, kind="stable")
    lines = [
        [full(study.names[j]), f"{rank:,}", unit.amount(result.values[j])]
        for rank, j in enumerate(order, 1)
    ]
    links = [study.link_to(study.names[j]) for j in order]
    return TextTable(("Feature", "Rank", measure), lines, "Every feature's rank", links, True)


def _leaders(study: Study) -> str:
    """At least three features in order, of which those that are about level go together."""
    values, errors = study.importance.values, np.nan_to_num(study.importance.std_error)
    least = max(0, relative_rounding() * values.max())
    order = [j for j in np.argsort(-values, kind="stable")[:_MOST_NAMED] if values[j] > least]
    if not order:
        return "No feature shows any importance on these rows."
    tiers = [order[:1]]
    for count, j in enumerate(order[1:], 1):
        top = tiers[-1][0]
        margin = max(Z95 * np.hypot(errors[top], errors[j]), _LEVEL * values[top])
        if study.is_clear[[top, j]].all() and values[top] - values[j] <= margin:
            tiers[-1].append(j)
        elif count < _NAMED:
            tiers.append([j])
        else:
            break

    def said(some: Sequence[int]) -> str:
        return listed(named(study.names[j]) for j in some)

    if not study.is_clear.any():
        return f"No feature is clearly important. The first are {said(order[:_NAMED])}."
    parts = [said(tier) + ", which are about level" * (len(tier) > 1) for tier in tiers]
    unclear = [j for j in order[:_NAMED] if not study.is_clear[j]]
    doubt = f" The importance of {said(unclear)} could be chance." if unclear else ""
    return f"The model relies most on {', then on '.join(parts)}.{doubt}"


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
    sentence += _ERRORS.get(error.partition(" of ")[0], _OTHER_ERROR)
    if unclear := np.count_nonzero(~study.is_clear):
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
