"""What each feature does: its ALE first, then its ICE curves and the fit along it, on one axis."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from paribus.context.context import Context
from paribus.data.precision import relative_rounding
from paribus.data.types import Floats, Name
from paribus.methods.effects.ale import ale
from paribus.methods.effects.extrapolation import extrapolation
from paribus.methods.effects.ice import ice
from paribus.plots.data.text import percent
from paribus.report.charts.curves import Curve, Curves
from paribus.report.disclosure import FEWEST
from paribus.report.parts import Card, Chart, Finding, Section
from paribus.report.sections.features import regions, shapes
from paribus.report.sections.features.observed import observed_curves
from paribus.report.sizes import POINTS
from paribus.report.spans import Span, with_rows_between
from paribus.report.study import Study
from paribus.report.words import full, named, rows_used

_FINDINGS = 3
_FAINT_LINES = 24
"""Several classes share this number."""
_DOUBTFUL, _SERIOUS = 0.25, 0.5
"""Mean shares of unrealistic rows behind a curve: for a remark, and for a warning."""
_MATERIAL = 0.1
"""A curve whose range is less than this share of the largest one's gets no warning."""
_MOST_WARNINGS = 3
_WITH_REGIONS = 6
"""The leading features whose regions are sought. Several classes get half as many each."""
_LOCAL = "Its effect"
_AVERAGE = "If every row had this value"
_OBSERVED = "Predicted against observed"
_TERMS = {
    _LOCAL: (
        "Each row is changed a little, in this feature alone (accumulated local effects, or ALE). "
        "Real rows differ in other ways too. Zero is the average over the rows."
    ),
    _AVERAGE: (
        "The strong line is the average prediction (partial dependence). A faint line follows one "
        "row as only this feature changes (ICE)."
    ),
    _OBSERVED: "Nothing is changed here. Where the two averages part, the model misses the data.",
    regions.TITLE: "The average prediction again, for the kinds of row in which it acts alike.",
}


@dataclass(frozen=True)
class FeatureEffects:
    """The effects of the features that any output charts, and that have something to draw."""

    ice: Any
    ale: Any
    outside: Any

    @classmethod
    def of(cls, study: Study) -> "FeatureEffects":
        charted = dict.fromkeys(name for k in study.outputs for name in study.charted(k))
        spans = {name: span for name in charted if (span := study.span(name)).is_drawn}
        if not spans:
            return cls({}, {}, {})
        names, grid = list(spans), {name: span.values for name, span in spans.items()}
        local = study.on(study.sizes.local)
        return cls(
            ice(study.context, names, grid=grid, rows=study.sizes.curves),
            ale(local, names, bins={name: _bins(local, span) for name, span in spans.items()}),
            extrapolation(study.context, names, grid=grid),
        )

    def unrealistic(self, name: Name) -> float:
        """The mean share of such rows. Rare values are left out: the density warns of those."""
        outside = self.outside[name]
        shares = outside.values[outside.counts >= 0.01 * outside.counts.sum(), 0]
        return float(shares.mean()) if shares.size else 0.0

    def most_doubtful(self, names: list[Name], output: int) -> list[Name]:
        """The few curves that are both large and mostly made of unrealistic rows."""
        ranges = {name: np.ptp(self.ice[name].values[:, output]) for name in names}
        least = _MATERIAL * max(ranges.values(), default=0)
        serious = [n for n in names if ranges[n] > least and self.unrealistic(n) >= _SERIOUS]
        return sorted(serious, key=lambda n: -ranges[n] * self.unrealistic(n))[:_MOST_WARNINGS]


def _bins(context: Context, span: Span) -> Any:
    if span.column.is_categorical:
        return span.values
    distribution = context.data.distribution(context.schema.names.index(span.column.name))
    edges = with_rows_between(span.numbers, distribution, 1)
    return span.column.to_values(edges) if len(edges) > 1 else 2


def curves_section(study: Study, effects: FeatureEffects, output: int) -> Section:
    names = study.charted(output)
    doubtful = effects.most_doubtful([n for n in names if study.span(n).is_drawn], output)
    cards, findings = [], []
    for rank, name in enumerate(names, 1):
        card = Card(title=full(name), anchor=study.anchor(name, output), feature=full(name))
        if study.span(name).is_drawn:
            local = _local(study, effects, name, output)
            found = shapes.contrasts(local, study.span(name))
            card = _filled(card, study, effects, name, output, local, found, name in doubtful)
            if rank <= _FINDINGS and study.matters(name, output) and any(c.is_clear for c in found):
                findings.append(Finding(card.charts[0].sentence, card.anchor))
        else:
            card = replace(card, gist=_without_charts(study.span(name)))
        cards.append(replace(card, rank=rank))
    titles = {chart.title for card in cards for chart in card.charts}
    return study.section(
        "features",
        "What each feature does",
        output,
        introduction=(
            "The most important come first; open one for its charts. Sizes are taken between "
            "ordinary values, and the most extreme values are left out. A band or a line around a "
            "value is its margin of error: with other rows of the same kind, the value would lie "
            "that close 19 times in 20. On an “uneven scale” far values are squeezed together, so "
            "a straight effect looks bent."
        ),
        cards=cards,
        terms=[(title, meaning) for title, meaning in _TERMS.items() if title in titles],
        findings=findings,
        basis=_basis(study, names),
    )


def _without_charts(span: Span) -> str:
    if len(span.axis.histogram.marks) < 2 and not span.axis.missing_count * len(span.numbers):
        return "These rows cannot show an effect, because it does not vary."
    return f"It has no chart, which would show values of fewer than {FEWEST} rows or clusters."


def _basis(study: Study, names: list[Name]) -> str:
    local, curves = (min(n, study.table.n_rows) for n in (study.sizes.local, study.sizes.curves))
    basis = (
        f"“{_LOCAL}” uses {rows_used(local, study.n_counted)}, and “{_AVERAGE}” averages "
        f"{rows_used(curves, study.n_counted)}."
    )
    if len(names) < len(study.names):
        basis += (
            f" Only the {len(names)} most important of the {len(study.names):,} features are shown."
        )
    if any(study.span(name).points.is_cut for name in names):
        basis += f" A feature shows at most its {POINTS} commonest labels, and no rare one."
    return basis


def _filled(
    card: Card,
    study: Study,
    effects: FeatureEffects,
    name: Name,
    output: int,
    local: Curves,
    found: list[shapes.Contrast],
    warns: bool,
) -> Card:
    effect, scope = effects.ice[name], shapes.scope(local)
    average = _average(study, effect, name, output)
    sentence = shapes.ice_sentence(average, effect.individual[..., output], found) + scope
    doubt = _doubt(study, effects, name) if effects.unrealistic(name) >= _DOUBTFUL else ""
    # The shading goes with the warning, so that both stand out.
    shaded = replace(average, doubts=effects.outside[name].values[:, 0]) if warns else average
    charts = [
        Chart(_LOCAL, shapes.direction(local, found) + scope, local.drawing()),
        Chart(_AVERAGE, sentence if warns else f"{sentence} {doubt}".strip(), shaded.drawing()),
    ]
    is_leading = name in study.ranked(output)[: max(3, _WITH_REGIONS // len(study.outputs))]
    if is_leading and (kinds := regions.regions_chart(study, name, output, effect, average)):
        charts.append(kinds)
    if means := observed_curves(study, study.span(name), output):
        charts.append(Chart(_OBSERVED, shapes.fit_sentence(means), means.drawing()))
    gist, remarks = shapes.gist(found) + scope, list(study.span(name).notes())
    if found and not study.is_clear[study.names.index(name)]:
        gist = "No clear importance."
        remarks.append(
            "Its importance could be chance, so this may be noise that the model learnt."
        )
    elif found and not study.matters(name, output):
        gist = f"Little importance. {gist}"
    elif not found and study.matters(name, output):
        gist = f"It matters, but not on average at the values shown.{scope}"
    advice = "Prefer the first chart." if len(local.points.texts) > 2 else "Read both with care."
    warning = f"{doubt} {advice}" if warns else ""
    return replace(card, charts=charts, warning=warning, remark=" ".join(remarks), gist=gist)


def _average(study: Study, effect: Any, name: Name, output: int) -> Curves:
    points = study.span(name).points
    # Each feature draws other rows, and marks none of their values: no row can be pieced together.
    random = study.context.random("report lines", study.names.index(name))
    drawn = random.permutation(effect.n_rows)[: max(8, _FAINT_LINES // len(study.outputs))]
    faint = None if points.places is None else effect.individual[drawn, :, output]
    curve = Curve("Average", *_at_points(study.span(name), effect, output))
    return Curves(points, [curve], study.quantity(output), study.unit, faint=faint)


def _local(study: Study, effects: FeatureEffects, name: Name, output: int) -> Curves:
    span, table = study.span(name), study.table
    values, errors = _at_points(span, effects.ale[name], output)
    # ALE is centred as if rows lay in the middle of their bins, which a heap of zeros does not.
    numbers = table.column(study.names.index(name))
    own = np.append(values, np.nan)[span.slots(numbers)]
    if span.points.places is not None:
        between = np.interp(numbers, span.numbers, values[: len(span.numbers)])
        own = np.where(np.isnan(numbers), own, between)
    if (is_drawn := ~np.isnan(own)).any():
        values = values - np.average(own[is_drawn], weights=table.weights[is_drawn])
    curve = Curve("Effect", values, errors)
    if not (
        np.abs(values) > relative_rounding() * np.abs(study.predictions[:, output]).max()
    ).any():
        curve = Curve(curve.name, np.where(np.isnan(values), np.nan, 0.0))
    return Curves(span.points, [curve], study.quantity(output), study.unit, is_change=True)


def _at_points(span: Span, effect: Any, output: int) -> tuple[Floats, Floats]:
    """An effect's values and errors in the span's order, and not that in which ALE walked it."""
    grid = span.column.to_numbers(effect.grid[0])
    order = np.argsort(grid)

    def along(values: Floats, missing: Floats | None) -> Floats:
        known = np.interp(span.numbers, grid[order], values[order, output])
        return np.append(known, [np.nan if missing is None else missing[output]] * span.has_missing)

    return along(effect.values, effect.missing), along(effect.std_error, effect._missing_error)


def _doubt(study: Study, effects: FeatureEffects, name: Name) -> str:
    links, cause = study.associations, ""
    others = [other for other in links.features if other != name]
    if name in links.features and others:
        partner = max(others, key=lambda other: links[name, other])
        if links[name, partner] >= 0.5:
            cause = f", because {named(name)} goes with {named(partner)}"
    return (
        f"Extrapolation: {percent(effects.unrealistic(name))} of the changed rows behind "
        f"“{_AVERAGE}” are unlike any in the data{cause}."
    )
