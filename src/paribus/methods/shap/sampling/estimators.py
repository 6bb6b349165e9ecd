"""How background rows are picked, and how the draws made with them become one estimate.

A draw is `(g, k)` values that add up to f(row) - f(background row), and whose expectation is
the row's Shapley values against that one background row. An estimator `picks` background rows, in
multiples of its `step`, and turns their draws into values that add up to `total`, with errors.

It serves n rows of t draws each at once: draws are `(g, k, n, t)`, and results `(g, k, n)`.
"""

from dataclasses import dataclass

import numpy as np

from paribus.data.moments import widening
from paribus.data.types import Floats, Ints
from paribus.methods.shap.background import BackgroundPool
from paribus.methods.shap.players import portions_of
from paribus.methods.shap.sampling.controls import Controls, RareValues
from paribus.methods.shap.sampling.draws import Draws

_DRAWS_PER_CONTROL = 8
_BATCHES = 128
_RIDGE = 0.25
"""In draws. It tames a control that hardly varies among the rows that were picked."""


@dataclass(frozen=True)
class EveryRow:
    """A small background: each pass uses all its rows, so only the orders are sampled."""

    shares: Floats

    @property
    def step(self) -> int:
        return len(self.shares)

    def picks(self, random: np.random.Generator, count: int) -> Ints:
        return np.arange(count) % self.step

    def __call__(self, draws: Draws, total: Floats) -> tuple[Floats, Floats]:
        passes = draws.gains.reshape(*draws.gains.shape[:3], -1, self.step)
        squares, count = self.shares**2, passes.shape[3]
        variance = passes.var(axis=3, ddof=1) @ squares / count
        freedom = (count - 1) * squares.sum() ** 2 / (squares @ squares)
        return passes.mean(axis=3) @ self.shares, np.sqrt(variance) * widening(freedom + 1)


@dataclass(frozen=True)
class RandomRows:
    """A fresh background row for each draw, and a regression of the draws on its controls."""

    cumulative: Floats
    """The running sum of each row's chance to be picked."""
    weights: Floats
    """Each row's share of the background over its chance."""
    controls: Controls
    rare: RareValues
    pool_variance: float
    step: int = 1

    @classmethod
    def of(cls, donors: BackgroundPool, controls: Controls) -> "RandomRows":
        # Rows with unusual predictions are picked more often and count for less. Otherwise a few
        # draws would miss a rare class altogether, and the errors would not show it.
        distance = np.abs(controls.prediction).mean(axis=(0, 1))
        boost = distance + (donors.shares @ distance or 1.0)
        boost /= donors.shares @ boost
        cumulative, rare = np.cumsum(donors.shares * boost), RareValues.of(donors, controls)
        return cls(cumulative, 1 / boost, controls, rare, donors.pool_variance)

    def picks(self, random: np.random.Generator, count: int) -> Ints:
        return np.searchsorted(self.cumulative[:-1], random.random(count), side="right")

    def __call__(self, made: Draws, total: Floats) -> tuple[Floats, Floats]:
        picks, draws, tree_gains = made
        t, weights, rest = picks.shape[1], self.weights[picks], draws
        count = max(1, t // _DRAWS_PER_CONTROL)
        controls = self.controls.at(picks)
        if tree_gains.size:
            foretold = _foretold(draws, tree_gains)
            rest, others = draws - foretold, controls[: count - 1]
            weights, (series, foretold, *others) = _in_batches(weights, [rest, foretold, *others])
            values, influence = _intercepts(series, [_unit_size(foretold), *others], weights)
        else:
            values, influence = _intercepts(draws, controls[:count], weights)
        shortfall = total - values.sum(axis=0)
        noise = np.vecdot(influence, influence)
        portions = portions_of(np.where(noise.any(axis=0), noise, np.abs(values)))
        influence -= portions[..., None] * influence.sum(axis=0)
        values += portions * shortfall
        if len(total) > 1:
            _cancel_over_outputs(draws, values, influence)
        influence -= influence.mean(axis=3, keepdims=True)
        variance = np.vecdot(influence, influence) * (1 - 1 / weights.shape[1])
        # The jackknife sees neither whose the shortfall is, nor values that few draws have met.
        variance += (portions * shortfall) ** 2 + self.rare.variance(rest, values, picks)
        if self.pool_variance:
            variance += self.pool_variance * draws.var(axis=3)
        # Draws have long tails, which make a variance about as uncertain as 40% as many would.
        return values, np.sqrt(variance) * widening(0.4 * t + 1)


Estimator = EveryRow | RandomRows


def _foretold(draws: Floats, tree_gains: Floats) -> Floats:
    """The best linear fit to the draws, with slopes that a row's players have in common.

    The gains of the trees come less their true means, so the fit's true mean is zero.
    """
    given = tree_gains[:, :, None]
    products = np.vecdot(given, tree_gains[:, None]).sum(axis=0).T
    wanted = np.vecdot(given, draws[:, None]) - given.sum(axis=4) * draws.mean(axis=3)[:, None]
    slopes = np.linalg.pinv(products, 1e-10, hermitian=True) @ np.moveaxis(wanted.sum(axis=0), 2, 0)
    return np.asarray(np.einsum("nsk,gsnt->gknt", slopes, tree_gains, order="C"))


def _in_batches(weights: Floats, arrays: list[Floats]) -> tuple[Floats, list[Floats]]:
    """The weights and weighted means of batches of draws, on which a regression costs far less."""
    size = max(1, weights.shape[1] // _BATCHES)
    used = weights.shape[1] // size * size
    weights, *arrays = (a[..., :used].reshape(*a.shape[:-1], size, -1) for a in (weights, *arrays))
    totals = weights.sum(axis=1)
    shares = weights / totals[:, None]
    return totals, [np.einsum("gknsb,nsb->gknb", each, shares) for each in arrays]


def _unit_size(control: Floats) -> Floats:
    size = np.sqrt(np.vecdot(control, control) / control.shape[3])
    varies = size > 1e-9 * size.max(axis=(0, 1))
    return np.asarray(control / np.where(varies, size, np.inf)[..., None])


def _intercepts(draws: Floats, controls: list[Floats], weights: Floats) -> tuple[Floats, Floats]:
    """Regress each series of draws on its controls.

    Returns the fits where the controls are at their true mean, zero, and for the jackknife the
    change in those fits that leaving each draw out would make.
    """
    anchor, roots = draws[..., :1], np.sqrt(weights)  # the anchor keeps equal draws exact
    series = (draws - anchor) * roots
    design = np.empty((*draws.shape[:3], 1 + len(controls), draws.shape[3]))
    design[..., 0, :] = roots
    for place, control in enumerate(controls, 1):
        np.multiply(control, roots, out=design[..., place, :])
    ridge = np.diag([0.0] + [_RIDGE] * len(controls))
    reach = np.linalg.inv(design @ design.mT + ridge) @ design
    coefficients = reach @ series[..., None]
    residuals = series - (coefficients.mT @ design)[..., 0, :]
    leverage = np.einsum("...ct,...ct->...t", reach, design)
    return anchor[..., 0] + coefficients[..., 0, 0], reach[..., 0, :] * residuals / (1 - leverage)


def _cancel_over_outputs(draws: Floats, values: Floats, influence: Floats) -> None:
    """Where the outputs have a fixed sum, as probabilities do, what one gains the others lose."""
    cancels = np.abs(draws.sum(axis=1)).max(axis=(0, 2)) <= 1e-5 * np.abs(draws).max(axis=(0, 1, 3))
    excess = values.sum(axis=1)
    excess -= portions_of(np.abs(excess)) * excess.sum(axis=0)  # keeps each output's total
    portions = cancels * portions_of(np.vecdot(influence, influence).sum(axis=0))
    influence -= portions[..., None] * influence.sum(axis=1, keepdims=True)
    values -= excess[:, None] * portions
