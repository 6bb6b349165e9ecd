"""Means, rates and losses of some rows, with errors and limits that hold for few rows too."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from paribus.data.dataset import Table
from paribus.data.folds import deal
from paribus.data.moments import ClusteredMoments, Moments, jackknife_error, widening
from paribus.data.types import Bools, Floats, Ints
from paribus.methods.losses.loss import Loss
from paribus.plots.data.text import Z95

_JACKKNIFE_PARTS = 20


class Estimate(NamedTuple):
    value: float = np.nan
    error: float = np.nan
    low: float = np.nan
    high: float = np.nan
    """The 95% limits."""
    shifts: Floats | None = None
    """How far the value moves without each cluster. Parts that share clusters move together."""


class Scored(NamedTuple):
    predictions: Floats
    loss: Loss
    """With the model's own cut-off."""


def mean_of(values: Floats, table: Table, lump: float = 0.0) -> Estimate:
    """The weighted mean, with Student's limits.

    Counts and amounts, which have a `lump` from `lump_of`, get the score limits of a variance that
    grows with the mean, as if one more lump had been seen. So no event in ten rows is no certain 0.
    """
    moments = Moments.of(values, table.weights, table.clusters)
    mean, error = float(moments.mean), float(moments.std_error)
    t = Z95 if table.clusters is not None else Z95 * float(widening(moments.count))
    middle, reach = mean, t * error
    if step := lump / float(moments.weight):
        dispersion = t**2 * (error**2 + step**2) / (mean + step)
        middle, reach = mean + dispersion / 2, np.sqrt(dispersion * mean + dispersion**2 / 4)
    return Estimate(mean, error, middle - reach, middle + reach, _shifts(moments))


def lump_of(values: Floats, table: Table) -> float:
    """What a typical event adds to Σ w · value: 1 for Poisson counts; 0 if any is negative."""
    moments = Moments.of(values, table.weights, table.clusters)
    if values.min() < 0 or not values.any():
        return 0.0
    return float(np.nan_to_num(moments.std_error**2 * moments.weight / moments.mean))


def rate_of(happens: Bools, table: Table, among: Bools | bool = True) -> Estimate:
    """With Agresti and Coull's error and Wilson's limits, by which 0 of 5 is not a certain 0%."""
    weights = table.weights * among
    if not weights.any():
        return Estimate()
    moments = Moments.of(happens.astype(np.float64), weights, table.clusters)
    rate, count = float(moments.mean), _effective_rows(moments)
    padded = count + Z95**2
    middle = (rate * count + Z95**2 / 2) / padded
    reach = Z95 * np.sqrt(rate * (1 - rate) * count + Z95**2 / 4) / padded
    low, high = middle - reach if rate > 0 else 0.0, middle + reach if rate < 1 else 1.0
    return Estimate(rate, np.sqrt(middle * (1 - middle) / padded), low, high, _shifts(moments))


def _effective_rows(flags: Moments) -> float:
    """As many independent rows would pin the rate down as well (Korn and Graubard)."""
    rows = float(flags.weight**2 / flags.weight_squares)
    if isinstance(flags, ClusteredMoments) and flags.std_error > 0:
        return min(rows, float((flags.spread / flags.std_error) ** 2))
    return float(flags.effective_size)


def loss_of(loss: Loss, table: Table, predictions: Floats, lump: float = 0.0) -> Estimate:
    """NaN where these rows have no such loss, as one class has no AUC."""
    if loss.per_row is None:
        return _jackknife(_loss_of_rows(loss, table, predictions), table, loss.is_size_free)
    found = mean_of(_linear_terms(loss, table, predictions), table, lump)
    if not loss.is_root:
        return found
    value, low, high = loss.of_mean([found.value, found.low, found.high])
    return Estimate(value, found.error / (2 * value or 1), low, high, found.shifts)


def difference_error(table: Table, first: Scored, second: Scored) -> float:
    """The paired error of the first loss less the second, on the same rows."""
    (a, one), (b, other) = first, second
    if one.per_row is None or other.per_row is None:
        left, right = _loss_of_rows(one, table, a), _loss_of_rows(other, table, b)
        return _jackknife(lambda rows: left(rows) - right(rows), table, one.is_size_free).error
    terms = [_linear_terms(one, table, a), _linear_terms(other, table, b)]
    if one.is_root:  # the slope of √m is 1 / 2√m
        terms = [
            each / (2 * one.of_mean(np.average(each, 0, table.weights)) or 1) for each in terms
        ]
    return mean_of(terms[0] - terms[1], table).error


def correlations(estimates: list[Estimate]) -> Floats:
    """Between the errors of the same figure in several parts, through the clusters they share."""
    own = [np.zeros(0) if each.shifts is None else each.shifts for each in estimates]
    width = max(map(len, own))
    shifts = np.nan_to_num([np.pad(each, (0, width - len(each))) for each in own])
    sizes = np.linalg.norm(shifts, axis=1, keepdims=True)
    units = shifts / np.where(sizes > 0, sizes, 1)
    return np.asarray(units @ units.T)


def _shifts(moments: Moments) -> Floats | None:
    return moments.shifts if isinstance(moments, ClusteredMoments) else None


def _linear_terms(loss: Loss, table: Table, predictions: Floats) -> Floats:
    """Each row's loss, less what the row adds to a divisor such as the variance in R²."""
    assert table.y is not None
    assert loss.per_row is not None
    losses = loss.per_row(table.y, predictions)
    if loss.divisor is None:
        return losses
    divisor = loss.divisor(table.y)
    mean, usual = np.average([losses, divisor], 1, table.weights)
    return np.asarray(losses - mean * (divisor - usual))


def _loss_of_rows(loss: Loss, table: Table, predictions: Floats) -> Callable[[Ints], float]:
    def total(rows: Ints) -> float:
        assert table.y is not None
        weights = None if table.given_weights is None else table.weights[rows]
        try:
            return loss.total(table.y[rows], predictions[rows], weights)
        except ValueError:
            return np.nan

    return total


def _jackknife(figure: Callable[[Ints], float], table: Table, is_size_free: bool) -> Estimate:
    """A figure that is no mean over rows, measured again without each of a few parts of them."""
    value = figure(np.arange(table.n_rows))
    if np.isnan(value) or not is_size_free:
        return Estimate(value)
    is_clustered, shifts = table.clusters is not None, np.zeros(_JACKKNIFE_PARTS)
    units = deal(table, None, _JACKKNIFE_PARTS, 0) if table.clusters is None else table.clusters
    present = np.unique(parts := units % _JACKKNIFE_PARTS)
    if len(present) > 1:
        shifts[present] = [figure(np.flatnonzero(parts != part)) - value for part in present]
    error = float(jackknife_error(shifts, len(present)))
    limits = value - Z95 * error, value + Z95 * error
    return Estimate(value, error, *limits, shifts if is_clustered else None)
