"""From a background to its sampler, and a measure of how far to trust it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from paribus.data.table.column import Column
from paribus.data.types import Bools, Floats, Ints
from paribus.methods.dependence.sampling.bounds import bounds_among
from paribus.methods.dependence.sampling.linking import indicators, linked_sets
from paribus.methods.dependence.sampling.margins import Margin
from paribus.methods.dependence.sampling.mixture import (
    Mixture,
    Observations,
    choose_mixture,
    refine,
)
from paribus.methods.dependence.sampling.realism import realism
from paribus.methods.dependence.sampling.sampler import LinkedColumns, Sampler, encoded

_SEARCH_ROWS = 5_000
"""The rows on which the number of components is chosen. All rows then refine the choice."""
_LAST_ROUNDS = 8


class Fit(NamedTuple):
    sampler: Sampler
    realism: float
    """From 1, where held-out rows cannot be told from draws, to 0; NaN if there are too few."""
    ordinary_realism: float
    """The same for rows that are mixed as if the columns were independent."""


def fit_sampler(
    columns: Sequence[Column],
    rows: Floats,
    weights: Floats,
    is_held_out: Bools,
    random: np.random.Generator,
) -> Fit:
    """`rows` are in random order, with positive weights. Those held out choose and judge it."""
    weights = weights * weights.sum() / (weights @ weights)  # as many rows as they are worth
    margins = [Margin.of(*each, weights) for each in zip(columns, rows.T, strict=True)]
    count = min(len(rows), _SEARCH_ROWS)
    is_held_out = is_held_out[:count]
    training = weights[:count] * ~is_held_out
    tested, final = [], []
    for linked in linked_sets(margins, rows, weights):
        cells = rows[:, linked]
        own, mixture = _choose(
            [margins[j] for j in linked], cells[:count], weights[:count], is_held_out, random
        )
        data = _observations(own, cells)
        for _ in range(_LAST_ROUNDS):
            mixture.impute(data, random)
        tested.append(_linked(linked, own, mixture, cells[:count], data.head(count), training))
        mixture = refine(data, weights, mixture.memberships(data)[0], random, _LAST_ROUNDS)[0]
        final.append(_linked(linked, own, mixture, cells, data, weights))
    samplers = (_sampler(margins, rows[:count], training, each) for each in (tested, []))
    found, ordinary = (
        realism(each, margins, weights[:count], is_held_out, random) for each in samplers
    )
    return Fit(_sampler(margins, rows, weights, final), found, ordinary)


def _choose(
    margins: Sequence[Margin],
    cells: Floats,
    weights: Floats,
    is_held_out: Bools,
    random: np.random.Generator,
) -> tuple[Sequence[Margin], Mixture]:
    """The mixture on normal scores, or on the values themselves if held-out rows prefer that."""
    data = _observations(margins, cells)
    mixture, likelihood = choose_mixture(data, weights, is_held_out, random)
    straight, stretches = zip(*(margin.straightened() for margin in margins), strict=True)
    if not any(stretches):
        return margins, mixture
    other, rival = choose_mixture(_observations(straight, cells), weights, is_held_out, random)
    is_numeric = [margin.is_numeric for margin in margins]
    stretch = np.compress(is_numeric, stretches) @ np.average(
        ~data.is_missing, axis=0, weights=weights
    )
    return (straight, other) if rival + stretch > likelihood else (margins, mixture)


def _sampler(
    margins: Sequence[Margin], rows: Floats, weights: Floats, linked: Sequence[LinkedColumns]
) -> Sampler:
    scores = np.nan_to_num(
        [margin.to_scores(each) for margin, each in zip(margins, rows.T, strict=True)]
    ).T.copy()
    for each in linked:
        scores[:, each.columns[each.numeric]] = each.scores
    shares = weights / weights.sum()
    bounds = [
        bound for each in linked for bound in bounds_among(each.columns, margins, rows[weights > 0])
    ]
    return Sampler(rows, shares, scores - shares @ scores, linked, bounds)


def _observations(margins: Sequence[Margin], cells: Floats) -> Observations:
    scores, codes = encoded(margins, cells)
    levels = indicators(codes, np.array([margin.n_codes for margin in margins]))
    least_variance = np.array([margin.least_variance for margin in margins if margin.is_numeric])
    return Observations(np.nan_to_num(scores), np.isnan(scores), levels, least_variance)


def _linked(
    columns: Ints,
    margins: Sequence[Margin],
    mixture: Mixture,
    cells: Floats,
    data: Observations,
    weights: Floats,
) -> LinkedColumns:
    masses = mixture.memberships(data)[0] * weights[:, None]
    totals = masses.sum(axis=0)
    masses /= totals
    mixture = replace(mixture, shares=totals / totals.sum(), means=masses.T @ data.scores)
    scores = np.array(data.scores, order="C")
    return LinkedColumns(columns, margins, mixture, cells, scores, data.is_missing, masses)
