"""The strongest interactions."""

from typing import Any

import numpy as np

from paribus.data.moments import Moments
from paribus.data.types import Array, Name, Scale
from paribus.methods.dependence.associations import STRONG
from paribus.methods.effects.interactions import interactions
from paribus.methods.effects.pdp import pdp
from paribus.plots.data.text import percent
from paribus.report.charts.bands import bars
from paribus.report.charts.curves import Curve, Curves
from paribus.report.charts.points import ChartPoints
from paribus.report.parts import Card, Chart, Finding, Section
from paribus.report.sizes import POINTS
from paribus.report.spans import Span
from paribus.report.study import Study
from paribus.report.words import Unit, full, named, rows_used
from paribus.results.effects.interactions import Interactions

_BARS = 8
_LINES = 4
_NOTABLE = 0.03
"""A pair gets a chart if its interaction is this share of the spread of the predictions."""
_LARGE, _LARGE_IN_PAIR = 0.17, 0.05
"""It is a finding from this share of the spread, and of the variance of the pair's joint effect."""


def find_interactions(study: Study) -> Interactions | None:
    if len(study.names) < 2:
        return None
    count = 6 if study.context.engine.calls_model else 10
    by_rank = zip(*map(study.ranked, study.outputs), strict=True)
    leading = list(dict.fromkeys(name for names in by_rank for name in names))[:count]
    return interactions(study.context, leading, rows=study.sizes.paired)


def pairs_section(study: Study, found: Interactions, output: int) -> Section:
    sizes = {pair: float(size[output]) for pair, size in found.pairwise_size.items()}
    ranked = sorted(sizes, key=lambda pair: -sizes[pair])[:_BARS]
    most, least = 3 if len(study.outputs) == 1 else 1, _NOTABLE * study.spread(output)
    notable = [
        pair
        for pair in ranked
        if sizes[pair] > least
        and all(study.matters(name, output) and len(study.span(name).numbers) > 1 for name in pair)
    ][:most]
    sentence = _overall(study, found, output, ranked[0], sizes[ranked[0]])
    if sizes[ranked[0]] and study.context.predictor.link:
        sentence += " Turning the model's inner score into a prediction makes some or all of this."
    cards = {pair: _pair_card(study, pair, output) for pair in notable}
    findings = [
        Finding(cards[pair].charts[0].sentence, f"interactions-{output}")
        for pair in _large(study, notable, output)
        if cards[pair].charts
    ]
    values = np.array([sizes[pair] for pair in ranked])
    shift = study.unit.title("Typical shift of the prediction", is_change=True)
    drawing = bars(ranked, study.unit.factor * values, None, ("Pair", shift), Unit())
    basis = f"Measured on {rows_used(found.n_rows, study.n_counted)}"
    if len(found.overall) < len(study.names):
        basis += f", for the {len(found.overall)} most important features"
    return study.section(
        "interactions",
        "Where features interact",
        output,
        introduction=(
            "Two features interact when the effect of one depends on the value of the other. Their "
            "average curves then tell only part of the story."
        ),
        cards=[Card([Chart("", sentence, drawing)], "The strongest pairs"), *cards.values()],
        findings=findings[:1],
        basis=f"{basis}.",
    )


def _large(study: Study, pairs: list[tuple[Name, Name]], output: int) -> list[tuple[Name, Name]]:
    """Those that are large beside the main effects before the link, which makes all interact."""
    if not pairs:
        return []
    scale: Scale = "raw" if study.context.predictor.link else "response"
    found = interactions(study.context, pairs, rows=study.sizes.paired, scale=scale)
    table = study.context.sample(study.sizes.local)
    spread = Moments.of(study.context.predict(table, scale), table.weights).spread[output]
    return [
        pair
        for pair in pairs
        if found.pairwise[pair][output] >= _LARGE_IN_PAIR
        and found.pairwise_size[pair][output] >= _LARGE * spread
    ]


def _overall(
    study: Study, found: Interactions, output: int, pair: tuple[Name, Name], size: float
) -> str:
    share, quantity = float(found.total[output]), study.quantity(output)
    if not share and not size:
        return f"No interaction shows on these rows: the effects on the {quantity} simply add up."
    part = f"about {percent(share)}" if 0.001 <= share < 1 else "little" if share < 1 else "most"
    sentence = (
        f"Interactions, where one feature's effect depends on another, make up {part} of the "
        f"variation in the {quantity}."
    )
    if not size:
        return sentence
    return (
        f"{sentence} The strongest pair is {named(pair[0])} with {named(pair[1])}, which typically "
        f"shifts it by {study.unit.size(size)}."
    )


def _pair_card(study: Study, pair: tuple[Name, Name], output: int) -> Card:
    """The feature with more values goes across, and each of a few of the other's gets a line."""

    def fineness(name: Name) -> tuple[bool, int]:
        count = len(study.table.distribution(study.names.index(name)).values)
        return count > _LINES and not study.column(name).is_categorical, count

    across, other = sorted(pair, key=fineness, reverse=True)
    is_quick = not study.context.engine.calls_model
    grid = {
        across: _some(
            study.span(across), POINTS if is_quick and study.table.n_rows > 1_000 else 10
        ),
        other: _some(study.span(other), _LINES),
    }
    context = study.context if is_quick else study.on(4 * study.sizes.paired)
    effect = pdp(context, (across, other), grid=grid)
    sentence, chart = pair_chart(effect, output, study.quantity(output), study.unit)
    links, remark = study.associations, ""
    if set(pair) <= set(links.features) and links[pair] >= STRONG:
        remark = "These two go together, so many of their combinations do not occur."
    title = f"{full(across)} and {full(other)}"
    charts = [Chart("", sentence, chart.drawing())] if chart else []
    return Card(charts, title, remark=remark if chart else sentence)


def _some(span: Span, count: int) -> Array:
    """Ordinary values: all such labels, or up to `count` numbers from one end to the other."""
    steps = np.linspace(0, len(span.ordinary) - 1, count).round().astype(int)
    places = span.ordinary if span.column.is_categorical else span.ordinary[np.unique(steps)]
    return span.column.to_values(span.numbers[places])


def pair_chart(effect: Any, output: int, quantity: str, unit: Unit) -> tuple[str, Curves | None]:
    """Name the step in one feature whose effect depends most on the other, among real cells."""
    first, second = (ChartPoints.of(effect._axis(side), False) for side in (0, 1))
    shown = np.ix_(effect._axis(0).shown, effect._axis(1).shown)
    counts = effect.counts[shown]
    surface = np.where(counts > 0, effect.values[..., output][shown], np.nan)
    steps = surface[None, :, :] - surface[:, None, :]  # from, to, the other feature
    contrasts = np.abs(steps[..., :, None] - steps[..., None, :])
    if not (contrasts > 0).any():
        both = f"{named(first.name)} and {named(second.name)}"
        return f"{both} interact only where a value is rare or missing.", None
    start, end, *sides = map(int, np.unravel_index(np.nanargmax(contrasts), contrasts.shape))
    strong, weak = sorted(sides, key=lambda side: -abs(steps[start, end, side]))
    sentence = (
        f"{named(first.name)} acts differently depending on {named(second.name)}. "
        f"Taking it from {first.said(start)} to {first.said(end)} changes the "
        f"average {quantity} by {unit.change(steps[start, end, strong])} when {named(second.name)} "
        f"is {second.said(strong)}, but by {unit.change(steps[start, end, weak])} when it is "
        f"{second.said(weak)}."
    )
    commonest = np.argsort(-counts.sum(axis=0), kind="stable").tolist()
    lines = sorted(list(dict.fromkeys([strong, weak, *commonest]))[:_LINES])
    curves = [Curve(f"{second.name} = {second.texts[j]}", surface[:, j]) for j in lines]
    return sentence, Curves(first, curves, quantity, unit)
