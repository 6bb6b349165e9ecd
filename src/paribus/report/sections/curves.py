"""What each feature does: its ICE curves with their mean, and its accumulated local effect."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from paribus.data.distribution import Distribution
from paribus.data.precision import relative_rounding
from paribus.data.types import Array, Floats, Name
from paribus.methods.effects.ale import ale
from paribus.methods.effects.extrapolation import extrapolation
from paribus.methods.effects.ice import ice
from paribus.plots.core.style import label, number
from paribus.report.parts import Card, Section, chart
from paribus.report.study import Study
from paribus.report.words import apart, cell, named, percent, rows_used, signed
from paribus.results.effect import Effect

_POINTS = 30
_BINS = 20
_LEVELS = 24
_LINES = 60
_OUTSIDE = 0.25
"""The mean share of unrealistic rows behind a curve at which the report warns."""


@dataclass(frozen=True)
class Curves:
    """The effects of the features that any output charts."""

    ice: Any
    ale: Any
    outside: Any

    @classmethod
    def of(cls, study: Study) -> "Curves":
        context = study.context
        charted = (name for k in study.outputs for name in study.ranked(k)[: study.n_charted])
        names = list(dict.fromkeys(charted))
        grid = {name: _LEVELS if study.column(name).is_categorical else _POINTS for name in names}
        bins = {name: _bins(study, name) for name in names}
        return cls(
            ice(context, names, grid=grid, rows=study.sizes.curves),
            ale(context, names, bins=bins),
            extrapolation(context, names, grid=grid),
        )


def _bins(study: Study, name: Name) -> Any:
    """A feature with few values gets a step between each two, as its ICE curves do."""
    column = study.column(name)
    values = study.table.distribution(study.names.index(name)).finite().values
    if column.is_categorical:
        return _LEVELS
    return column.to_values(values) if 2 <= len(values) <= _POINTS else _BINS


def feature_anchor(study: Study, name: Name, output: int) -> str:
    return f"feature-{study.names.index(name)}-{output}"


def curves_section(study: Study, curves: Curves, output: int) -> Section:
    names, width = study.ranked(output)[: study.n_charted], len(study.names)
    cards = [_card(study, curves, name, output) for name in names]
    basis = (
        f"The first chart averages {rows_used(curves.ice.n_rows, study.n_rows)}, and draws up to "
        f"{_LINES} of them; the second uses {rows_used(study.table.n_rows, study.n_rows)}."
    )
    if len(names) < width:
        basis += f" Only the {len(names)} most important of the {width:,} features are shown."
    if any(len(study.column(name).levels) > _LEVELS for name in names):
        basis += f" A feature with many labels shows its {_LEVELS} commonest."
    return Section(
        f"features-{output}",
        "What each feature does",
        "In the first chart of each pair, a faint line follows one row as only this feature is "
        "changed (ICE), and the strong line is their average (partial dependence). The second "
        "(ALE) makes only small changes to each row, so it stays realistic when features go "
        "together; zero marks its middle. Grey marks show where the data is: trust a curve less "
        "where there is little.",
        cards,
        finding=cards[0].charts[1].sentence,
        basis=basis,
    )


def _card(study: Study, curves: Curves, name: Name, output: int) -> Card:
    lines, local, outside = curves.ice[name], curves.ale[name], curves.outside[name]
    key, quantity = study.key(output), study.quantity(output)
    # Rare values are left out here, because the grey marks already warn of those.
    shares = outside.values[outside.counts >= 0.01 * outside.counts.sum(), 0]
    is_outside = shares.size > 0 and shares.mean() >= _OUTSIDE
    draw = partial(
        lines.plot, output=key, lines=_LINES, extrapolation=outside if is_outside else None
    )
    charts = [
        chart(f"ICE curves of {name}", ice_sentence(lines, output, quantity), draw),
        chart(
            f"Accumulated local effect of {name}",
            ale_sentence(local, output, quantity, study.column(name).is_categorical),
            partial(local.plot, output=key),
        ),
    ]
    warning = _warning(study, outside) if is_outside else ""
    return Card(charts, label(name, 200), feature_anchor(study, name, output), warning)


def ice_sentence(effect: Any, output: int, quantity: str) -> str:
    name, points, mean = named(effect.features[0]), effect.grid[0], effect.values[:, output]
    if len(points) < 2:
        return f"{name} has too few different values to draw a curve.{_missing(effect, output)}"
    low, high = int(mean.argmin()), int(mean.argmax())
    rows = effect.individual[:, :, output]
    if _is_flat(mean):
        if _is_flat((rows - rows[:, :1]).ravel(), np.abs(rows).max()):
            return f"Over this range, {name} changes no prediction.{_missing(effect, output)}"
        return f"{name} raises some predictions and lowers others, which cancels on average."
    start, end = sorted((low, high))
    before, after = apart(mean[start], mean[end])
    sentence = (
        f"With {name} set to {cell(points[start])} in every row, the {quantity} averages {before}; "
        f"at {cell(points[end])} it averages {after}."
    )
    changes = Distribution.of(rows[:, end] - rows[:, start]).quantiles(np.array([0.1, 0.9]))
    if np.ptp(changes) <= 0.25 * (mean[high] - mean[low]):
        sentence += " Most rows change by about the same amount."
    else:
        sentence += (
            f" Rows differ: for 8 in 10 the change is between {signed(changes[0])} and "
            f"{signed(changes[1])}."
        )
    return sentence + _missing(effect, output)


def ale_sentence(effect: Effect, output: int, quantity: str, is_categorical: bool) -> str:
    name, points, values = named(effect.features[0]), effect.grid[0], effect.values[:, output]
    if len(points) < 2:
        return f"These rows cannot show an effect of {name}, because it does not vary."
    if _is_flat(values):
        return f"Small changes in {name} leave the {quantity} as it is, on average."
    low, high, size = int(values.argmin()), int(values.argmax()), number(np.ptp(values))
    lowest, highest = cell(points[low]), cell(points[high])
    if is_categorical:
        return (
            f"Among similar rows, the {quantity} is {size} higher where {name} is {highest} than "
            f"where it is {lowest}."
        )
    trend = _trend(values)
    return (
        f"Among similar rows, the {quantity} {trend} as {name} grows. It is lowest at {lowest} and "
        f"highest at {highest}, a difference of {size}."
    )


def _trend(values: Floats) -> str:
    """The shape of a curve, ignoring reversals of less than a fifth of its range."""
    slack = np.ptp(values) / 5

    def climbs(part: Array) -> bool:
        return bool((np.maximum.accumulate(part) - part).max() <= slack)

    peak, trough = int(values.argmax()), int(values.argmin())
    if climbs(values):
        return "rises" if (np.diff(values) >= 0).all() else "mostly rises"
    if climbs(-values):
        return "falls" if (np.diff(values) <= 0).all() else "mostly falls"
    if climbs(values[: peak + 1]) and climbs(-values[peak:]):
        return "rises and then falls"
    if climbs(-values[: trough + 1]) and climbs(values[trough:]):
        return "falls and then rises"
    return "goes up and down"


def _is_flat(values: Floats, size: float | None = None) -> bool:
    scale = np.abs(values).max() if size is None else size
    return bool(np.ptp(values) <= relative_rounding() * scale)


def _missing(effect: Effect, output: int) -> str:
    if effect.missing is None:
        return ""
    return f" With the value missing, the average is {number(effect.missing[output])}."


def _warning(study: Study, outside: Effect) -> str:
    name, links, cause = outside.features[0], study.associations, ""
    others = [other for other in links.features if other != name]
    if name in links.features and others:
        partner = max(others, key=lambda other: links[name, other])
        if links[name, partner] >= 0.5:
            cause = f", because {named(name)} goes with {named(partner)}"
    advice = "Prefer the second chart." if len(outside.values) > 2 else "Read both with care."
    return (
        f"Extrapolation: where the first chart is orange, up to {percent(outside.values.max())} of "
        f"the changed rows are unlike any in the data{cause}. {advice}"
    )
