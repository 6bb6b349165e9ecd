"""The strongest interactions."""

from functools import partial
from typing import Any

import numpy as np

from paribus.data.types import Name
from paribus.methods.dependence.associations import STRONG
from paribus.methods.effects.interactions import interactions
from paribus.methods.effects.pdp import pdp
from paribus.plots.core.style import number
from paribus.report.parts import Card, Section, chart
from paribus.report.study import Study
from paribus.report.words import cell, named, percent, rows_used, signed
from paribus.results.interactions import Interactions

_BARS = 6
_NOTABLE = 0.03
"""A pair gets a chart if its interaction is this share of the spread of the predictions."""


def find_interactions(study: Study) -> Interactions | None:
    if len(study.names) < 2:
        return None
    count = 10 if study.context.engine.name == "tree" else 6
    by_rank = zip(*map(study.ranked, study.outputs), strict=True)
    leading = list(dict.fromkeys(name for names in by_rank for name in names))[:count]
    return interactions(study.context, leading, rows=study.sizes.paired)


def pairs_section(study: Study, found: Interactions, output: int) -> Section:
    sizes = {pair: float(size[output]) for pair, size in found.pairwise_size.items()}
    ranked = sorted(sizes, key=lambda pair: -sizes[pair])
    predictions = study.predictions[:, output]
    spread = np.sqrt(study.mean((predictions - study.mean(predictions)) ** 2))
    most = 3 if len(study.outputs) == 1 else 1
    notable = [pair for pair in ranked[:most] if sizes[pair] > _NOTABLE * spread]
    sentence = _overall(study, found, output, ranked[0], sizes[ranked[0]])
    bars = min(_BARS, len(found.overall)) + min(_BARS, len(ranked))
    overview = chart(
        "The strength of interactions",
        sentence,
        partial(found.plot, output=study.key(output), top=_BARS, measure="size"),
        1.9 + 0.24 * bars,
        [f"{a} × {b}" for a, b in ranked[:_BARS]],
    )
    basis = f"Measured on {rows_used(found.n_rows, study.n_rows)}"
    if len(found.overall) < len(study.names):
        basis += f", for the {len(found.overall)} most important features"
    return Section(
        f"interactions-{output}",
        "Where features interact",
        "Two features interact when the effect of one depends on the value of the other. Their "
        "average curves then tell only part of the story.",
        [Card([overview]), *(_pair_card(study, pair, output) for pair in notable)],
        finding=sentence if notable else "",
        basis=f"{basis}.",
    )


def _overall(
    study: Study, found: Interactions, output: int, pair: tuple[Name, Name], size: float
) -> str:
    share, quantity = float(found.total[output]), study.quantity(output)
    if not share and not size:
        return f"No interaction shows on these rows: the effects on the {quantity} simply add up."
    part = f"about {percent(share)}" if 0.001 <= share < 1 else "little" if share < 1 else "most"
    sentence = f"Interactions make up {part} of the variation in the {quantity}."
    if not size:
        return sentence
    return (
        f"{sentence} The strongest pair is {named(pair[0])} with {named(pair[1])}, which typically "
        f"shifts it by {number(size)}."
    )


def _pair_card(study: Study, pair: tuple[Name, Name], output: int) -> Card:
    points = 24 if study.context.engine.name == "tree" else 12
    effect: Any = pdp(study.on(study.sizes.paired), pair, grid=dict.fromkeys(pair, points))
    picture = chart(
        f"The joint effect of {pair[0]} and {pair[1]}",
        pair_sentence(effect, output, study.quantity(output)),
        partial(effect.plot, output=study.key(output)),
        4.2,
    )
    links, warning = study.associations, ""
    if set(pair) <= set(links.features) and links[pair] >= STRONG:
        warning = "These two go together, so much of this chart shows rows that do not occur."
    return Card([picture], warning=warning)


def pair_sentence(effect: Any, output: int, quantity: str) -> str:
    """Name the step in one feature whose effect depends most on the other."""
    surface, (first, second) = effect.values[..., output], map(named, effect.features)
    if min(surface.shape) < 2:
        return f"{first} and {second} interact only where a value is rare or missing."
    steps = surface[None, :, :] - surface[:, None, :]  # from, to, the other feature
    start, end = sorted(np.unravel_index(np.ptp(steps, axis=2).argmax(), steps.shape[:2]))
    changes = steps[start, end]
    strong = int(np.abs(changes).argmax())
    weak = int(np.abs(changes - changes[strong]).argmax())
    points, others = effect.grid
    return (
        f"Taking {first} from {cell(points[start])} to {cell(points[end])} changes the average "
        f"{quantity} by {signed(changes[strong])} when {second} is {cell(others[strong])}, but by "
        f"{signed(changes[weak])} when it is {cell(others[weak])}."
    )
