"""What each feature does: its ICE curves with their mean, its ALE, and the fit along it."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from paribus.data.precision import relative_rounding
from paribus.data.types import Floats, Name
from paribus.methods.effects.ale import ale
from paribus.methods.effects.extrapolation import extrapolation
from paribus.methods.effects.ice import ice
from paribus.methods.effects.m_plot import m_plot
from paribus.plots.data.text import percent
from paribus.report.charts.curves import Curve, Curves
from paribus.report.charts.points import ChartPoints
from paribus.report.parts import Card, Chart, Finding, Section
from paribus.report.sections.features import regions, shapes
from paribus.report.sizes import POINTS
from paribus.report.study import FEWEST_ROWS, Study
from paribus.report.words import full, listed, named, rows_used, value_texts

_BINS = 20
_FIT_BINS = 10
_FAINT_LINES = 24
"""Several classes share this number."""
_DOUBTFUL, _SERIOUS = 0.25, 0.5
"""Mean shares of unrealistic rows behind a curve: for a remark, and for a warning."""
_MATERIAL = 0.1
"""A curve whose range is less than this share of the largest one's gets no warning."""
_MOST_WARNINGS = 3
_WITH_REGIONS = 6
"""The leading features whose regions are sought. Several classes get half as many each."""
_TERMS = {
    "If every row had this value": (
        "The strong line is the average prediction (known as partial dependence). A faint line "
        "follows one row as only this feature changes (ICE)."
    ),
    "Among similar rows": (
        "It makes only small changes to each row, so it stays realistic when features go together "
        "(accumulated local effects, or ALE). Zero is the average effect."
    ),
    "Predicted against observed": (
        "Nothing is changed here. Where the two averages part, the model misses the data."
    ),
    regions.TITLE: "The first chart again, for the kinds of row in which the feature acts alike.",
}


@dataclass(frozen=True)
class FeatureEffects:
    """The effects of the features that any output charts."""

    ice: Any
    ale: Any
    means: Any
    outside: Any

    @classmethod
    def of(cls, study: Study) -> "FeatureEffects":
        context = study.context
        names = list(dict.fromkeys(name for k in study.outputs for name in study.charted(k)))
        grid, bins = dict.fromkeys(names, POINTS), {name: _bins(study, name) for name in names}
        groups = {name: POINTS if _few_values(study, name) else _FIT_BINS for name in names}
        return cls(
            ice(context, names, grid=grid, rows=study.sizes.curves),
            ale(study.on(study.sizes.local), names, bins=bins),
            m_plot(context, names, bins=groups, scale="response") if study.estimates_mean else None,
            extrapolation(context, names, grid=grid),
        )

    def unrealistic(self, name: Name) -> float:
        """The mean share of such rows. Rare values are left out: the density warns of those."""
        outside = self.outside[name]
        shares = outside.values[outside.counts >= 0.01 * outside.counts.sum(), 0]
        return float(shares.mean()) if shares.size else 0.0

    def most_doubtful(self, names: list[Name], output: int) -> list[Name]:
        """The few curves that are both large and mostly made of unrealistic rows."""
        curves = {name: self.ice[name].values[:, output] for name in names}
        ranges = {name: np.ptp(curve) if curve.size else 0.0 for name, curve in curves.items()}
        least = _MATERIAL * max(ranges.values())
        serious = [n for n in names if ranges[n] > least and self.unrealistic(n) >= _SERIOUS]
        return sorted(serious, key=lambda n: -ranges[n] * self.unrealistic(n))[:_MOST_WARNINGS]


def _few_values(study: Study, name: Name) -> bool:
    values = study.table.distribution(study.names.index(name)).values
    return study.column(name).is_categorical or len(values) <= POINTS


def _bins(study: Study, name: Name) -> Any:
    """A feature with few values gets a step between each two, as its ICE curves do."""
    column = study.column(name)
    values = study.table.distribution(study.names.index(name)).finite().values
    if column.is_categorical:
        return POINTS
    return column.to_values(values) if 2 <= len(values) <= POINTS else _BINS


def curves_section(study: Study, effects: FeatureEffects, output: int) -> Section:
    names = study.charted(output)
    doubtful = effects.most_doubtful(names, output)
    cards = {name: _card(study, effects, name, output, name in doubtful) for name in names}
    leading = {
        name: _local(study, effects, name, output)
        for name in study.leading(output)
        if name in cards
    }
    findings = [
        Finding(shapes.direction(local) + shapes.scope(local), cards[name].anchor)
        for name, local in leading.items()
        if shapes.has_effect(local)
    ]
    findings += [
        Finding(chart.sentence, card.anchor)
        for card in cards.values()
        for chart in card.charts
        if chart.title == regions.TITLE
    ][:2]
    if doubtful:
        caution = (
            f"Read the charts of {listed(map(named, doubtful))} with care: changing such a feature "
            "alone makes rows that do not occur."
        )
        findings.append(Finding(caution, cards[doubtful[0]].anchor))
    titles = {chart.title for card in cards.values() for chart in card.charts}
    return study.section(
        "features",
        "What each feature does",
        output,
        introduction=(
            "The most important come first; open one for its charts. A band or a line around a "
            "value is its margin of error: with other rows of the same kind, the value would lie "
            "that close 19 times in 20. Trust a curve less where there is little data. On an "
            "“uneven scale” far values are squeezed together, so a straight effect looks bent."
        ),
        cards=list(cards.values()),
        terms=[(title, meaning) for title, meaning in _TERMS.items() if title in titles],
        findings=findings,
        basis=_basis(study, effects, names),
    )


def _basis(study: Study, effects: FeatureEffects, names: list[Name]) -> str:
    first, second = (rows_used(each.n_rows, study.n_counted) for each in (effects.ice, effects.ale))
    basis = f"The first chart of a feature averages {first}; the second uses {second}."
    if len(names) < len(study.names):
        basis += (
            f" Only the {len(names)} most important of the {len(study.names):,} features are shown."
        )
    if any(len(study.column(name).levels) > POINTS for name in names):
        basis += f" A feature with many labels shows its {POINTS} commonest."
    return basis


def _card(study: Study, effects: FeatureEffects, name: Name, output: int, warns: bool) -> Card:
    average, local = _average(study, effects, name, output), _local(study, effects, name, output)
    doubt = _doubt(study, effects, name) if effects.unrealistic(name) >= _DOUBTFUL else ""
    rows = effects.ice[name].individual[:, effects.ice[name]._axis().shown, output]
    first, second, third, _ = _TERMS
    charts = [
        Chart(first, shapes.ice_sentence(average, rows) + shapes.scope(average), average.drawing()),
        Chart(second, shapes.ale_sentence(local) + shapes.scope(local), local.drawing()),
    ]
    if means := _means(study, effects, name, output):
        charts.append(Chart(third, shapes.fit_sentence(means), means.drawing()))
    if name in study.ranked(output)[: max(3, _WITH_REGIONS // len(study.outputs))] and (
        kinds := regions.regions_chart(study, name, output, effects.ice[name], average)
    ):
        charts.insert(2, kinds)
    if warns:  # the shading goes with the warning, so that both stand out
        outside = effects.outside[name]
        shaded = replace(average, doubts=outside.values[outside._axis().shown, 0])
        charts[0] = replace(charts[0], drawing=shaded.drawing())
    advice = "Prefer the second chart." if len(local.points.texts) > 2 else "Read both with care."
    return Card(
        charts if average.points.texts and local.points.texts else (),
        full(name),
        study.anchor(name, output),
        warning=f"{doubt} {advice}" if warns else "",
        remark=" ".join([doubt] * (not warns) + list(effects.ice[name].notes)).strip(),
        feature=str(name),
        gist=shapes.gist(local) + shapes.scope(local),
    )


def _average(study: Study, effects: FeatureEffects, name: Name, output: int) -> Curves:
    effect = effects.ice[name]
    chart, has_missing = effect._chart(output, own_values=False), effect.missing is not None
    # Each feature draws other rows, and marks none of their values: no row can be pieced together.
    random = study.context.random("report lines", study.names.index(name))
    drawn = random.permutation(effect.n_rows)[: max(8, _FAINT_LINES // len(study.outputs))]
    points, curve = (
        ChartPoints.of(chart.axis, has_missing),
        Curve.of("Average", chart.series[0], has_missing),
    )
    faint = None if points.places is None else effect.individual[drawn][:, chart.axis.shown, output]
    return Curves(points, [curve], study.quantity(output), study.unit, faint=faint)


def _local(study: Study, effects: FeatureEffects, name: Name, output: int) -> Curves:
    effect = effects.ale[name]
    # Levels keep the order of the other charts, and not that in which they were walked.
    walked, has_missing = effect._axis(), effect.missing is not None
    shown, (series,) = walked.numbers[walked.shown], effect._chart(output).series
    axis, order = replace(walked, numbers=np.sort(shown)), np.argsort(shown)
    series = replace(series, values=series.values[order], errors=series.errors[order])
    points, curve = ChartPoints.of(axis, has_missing), Curve.of("Effect", series, has_missing)
    noise = relative_rounding() * np.abs(study.predictions[:, output]).max()
    if not (np.abs(curve.values) > noise).any():
        curve = Curve(curve.name, np.where(np.isnan(curve.values), np.nan, 0.0))
    return Curves(points, [curve], study.quantity(output), study.unit, is_change=True)


def _means(study: Study, effects: FeatureEffects, name: Name, output: int) -> Curves | None:
    effect = None if effects.means is None else effects.means[name]
    if effect is None or effect.observed is None:
        return None
    chart, has_missing = effect._chart(output), effect.missing is not None
    axis = effect._axis()
    points = ChartPoints.of(axis, has_missing)
    counts = np.array([*effect.counts[axis.shown], *[axis.missing_count] * has_missing], np.int64)
    if not (counts >= FEWEST_ROWS).any():
        return None
    if effect.edges is not None:
        column = study.column(name)
        edges = pairwise(value_texts(column, column.to_numbers(effect.edges)))
        ranges = [" to ".join(dict.fromkeys(ends)) for ends in edges]
        points = replace(points, texts=[ranges[i] for i in axis.shown] + ["missing"] * has_missing)
    hidden: Floats = np.where(counts >= FEWEST_ROWS, 0.0, np.nan)
    predicted, observed = (Curve.of("", series, has_missing) for series in chart.series)
    curves = [
        Curve("Predicted", predicted.values + hidden),
        Curve("Observed", observed.values + hidden, observed.errors),
    ]
    return Curves(replace(points, counts=counts), curves, study.observed(output), study.unit)


def _doubt(study: Study, effects: FeatureEffects, name: Name) -> str:
    links, cause = study.associations, ""
    others = [other for other in links.features if other != name]
    if name in links.features and others:
        partner = max(others, key=lambda other: links[name, other])
        if links[name, partner] >= 0.5:
            cause = f", because {named(name)} goes with {named(partner)}"
    return (
        f"Extrapolation: {percent(effects.unrealistic(name))} of the changed rows behind the first "
        f"chart are unlike any in the data{cause}."
    )
