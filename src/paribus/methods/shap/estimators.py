"""How background rows are picked, and how the draws made with them become one estimate.

A draw is `(g, k)` values that add up to f(row) - f(background row), and whose expectation is
the row's Shapley values against that one background row. An estimator `picks` background rows, in
multiples of its `step`, and turns their draws into values that add up to `total`, with errors.
"""

from dataclasses import dataclass

import numpy as np

from paribus.data.types import Floats, Ints
from paribus.methods.shap.background import BackgroundPool
from paribus.methods.shap.controls import Controls, RareValues

_DRAWS_PER_CONTROL = 8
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

    def __call__(self, draws: Floats, picks: Ints, total: Floats) -> tuple[Floats, Floats]:
        passes = draws.reshape(-1, self.step, *draws.shape[1:])
        squares = self.shares**2
        variance = np.tensordot(squares, passes.var(axis=0, ddof=1), 1) / len(passes)
        freedom = (len(passes) - 1) * squares.sum() ** 2 / (squares @ squares)
        values = np.tensordot(self.shares, passes.mean(axis=0), 1)
        return values, np.sqrt(variance) * _widening(freedom)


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
        distance = np.abs(controls.prediction).mean(axis=(1, 2))
        boost = distance + (donors.shares @ distance or 1.0)
        boost /= donors.shares @ boost
        cumulative, rare = np.cumsum(donors.shares * boost), RareValues.of(donors, controls)
        return cls(cumulative, 1 / boost, controls, rare, donors.pool_variance)

    def picks(self, random: np.random.Generator, count: int) -> Ints:
        return np.searchsorted(self.cumulative[:-1], random.random(count), side="right")

    def __call__(self, draws: Floats, picks: Ints, total: Floats) -> tuple[Floats, Floats]:
        t, g, k = draws.shape
        weights = self.weights[picks]
        controls = self.controls.at(picks, max(1, t // _DRAWS_PER_CONTROL))
        values, influence = _intercepts(
            draws.reshape(t, -1).T, controls.reshape(t, g * k, -1), weights
        )
        values, influence = values.reshape(g, k), influence.reshape(g, k, t)
        shortfall = total - values.sum(axis=0)
        noise = (influence**2).sum(axis=2)
        portions = _portions(np.where(noise.any(axis=0), noise, np.abs(values)))
        influence -= portions[:, :, None] * influence.sum(axis=0)
        values += portions * shortfall
        if k > 1 and np.abs(draws.sum(axis=2)).max() <= 1e-5 * np.abs(draws).max():
            values, influence = _cancelling_over_outputs(values, influence)
        variance = influence.var(axis=2) * (t - 1)
        # The jackknife sees neither whose the shortfall is, nor values that few draws have met.
        variance += (portions * shortfall) ** 2 + self.rare.variance(draws - values, picks)
        if self.pool_variance:
            variance += self.pool_variance * draws.var(axis=0)
        # Draws have long tails, which make a variance about as uncertain as 40% as many would.
        return values, np.sqrt(variance) * _widening(0.4 * t)


Estimator = EveryRow | RandomRows


def _intercepts(draws: Floats, controls: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Regress each series of `(s, t)` draws on its `(t, s, c)` controls.

    Returns the `(s,)` fits where the controls are at their true mean, zero, and the `(s, t)`
    changes in those fits that leaving each draw out would make, for the jackknife.
    """
    anchor = draws[:, :1]  # keeps equal draws exact
    draws = draws - anchor
    design = np.concatenate([np.ones((*draws.shape, 1)), controls.swapaxes(0, 1)], axis=2)
    weighted = design * weights[:, None]
    ridge = np.diag([0.0] + [_RIDGE] * controls.shape[2])
    reach = weighted @ np.linalg.inv(design.swapaxes(1, 2) @ weighted + ridge)
    coefficients = np.einsum("stc,st->sc", reach, draws)
    residuals = draws - np.einsum("stc,sc->st", design, coefficients)
    leverage = np.einsum("stc,stc->st", reach, design)
    return anchor[:, 0] + coefficients[:, 0], reach[:, :, 0] * residuals / (1 - leverage)


def _cancelling_over_outputs(values: Floats, influence: Floats) -> tuple[Floats, Floats]:
    """Where the outputs have a fixed sum, as probabilities do, what one gains the others lose."""
    excess = values.sum(axis=1)
    excess -= _portions(np.abs(excess)) * excess.sum()  # keeps each output's total
    portions = _portions((influence**2).sum(axis=(0, 2)))
    influence = influence - portions[:, None] * influence.sum(axis=1, keepdims=True)
    return values - np.outer(excess, portions), influence


def _portions(claims: Floats) -> Floats:
    """Parts of one along the first axis, in proportion to the claims; equal if there are none."""
    claims = np.where(claims.any(axis=0), claims, 1.0)
    return np.asarray(claims / claims.sum(axis=0))


def _widening(freedom: float) -> float:
    """Student's t over the normal quantile: 1.96 errors then cover 95% with few draws too."""
    from scipy.special import ndtri, stdtrit

    return float(stdtrit(freedom, 0.975) / ndtri(0.975))
