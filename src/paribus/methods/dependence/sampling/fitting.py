"""From a background to its sampler, and a measure of how far to trust it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from paribus.data.column import Column
from paribus.data.types import Floats, Ints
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
_HELD_OUT_EVERY = 4
_LAST_ROUNDS = 8


class Fit(NamedTuple):
    sampler: Sampler
    realism: float
    """From 1, where held-out rows cannot be told from draws, to 0; NaN if there are too few."""
    ordinary_realism: float
    """The same for rows that are mixed as if the columns were independent."""


def fit_sampler(
    columns: Sequence[Column], rows: Floats, weights: Floats, random: np.random.Generator
) -> Fit:
    """`rows` are in random order, and their weights are positive."""
    weights = weights * weights.sum() / (weights @ weights)  # as many rows as they are worth
    margins = [Margin.of(*each, weights) for each in zip(columns, rows.T, strict=True)]
    count = min(len(rows), _SEARCH_ROWS)
    is_held_out = np.arange(count) % _HELD_OUT_EVERY == _HELD_OUT_EVERY - 1
    training = weights[:count] * ~is_held_out
    tested, final = [], []
    for linked in linked_sets(margins, rows, weights):
        own, cells = [margins[j] for j in linked], rows[:, linked]
        data = _observations(own, cells)
        some = data.head(count)
        mixture = choose_mixture(some, weights[:count], is_held_out, random)
        for _ in range(_LAST_ROUNDS * data.is_missing.any()):  # the draws are another mixture's
            mixture.impute(data, mixture.memberships(data)[0], random)
        tested.append(_linked(linked, own, mixture, cells[:count], some, training))
        mixture = refine(data, weights, mixture.memberships(data)[0], random, _LAST_ROUNDS)[0]
        final.append(_linked(linked, own, mixture, cells, data, weights))
    held_out = rows[:count][is_held_out], weights[:count][is_held_out]
    samplers = (Sampler(rows[:count], training / training.sum(), each) for each in (tested, []))
    found, ordinary = (realism(each, margins, *held_out, random) for each in samplers)
    return Fit(Sampler(rows, weights / weights.sum(), final), found, ordinary)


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
    ends = (np.cumsum(masses, axis=0) + np.arange(len(totals))).T.ravel()
    mixture = replace(mixture, shares=totals / totals.sum())
    scores = np.array(data.scores, order="C")
    return LinkedColumns(columns, margins, mixture, cells, scores, data.is_missing, masses, ends)
