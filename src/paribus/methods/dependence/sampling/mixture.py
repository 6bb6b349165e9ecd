"""A mixture in which each component is Gaussian in the scores and has frequencies of the levels.

scikit-learn's takes no weights, levels or missing values, so this is EM written out. Missing scores
are drawn anew in each round, given the row's component and its other scores.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from paribus.data.types import Bools, Floats, Ints

_MAX_COMPONENTS = 32
_PATIENCE = 3
"""The splits in a row that may gain nothing: a curve can need many components to show."""
_ROUNDS = 30
_CONVERGED = 1e-3
"""The gain in mean log likelihood at which EM stops."""
_PRIOR_ROWS = 0.5
"""Each component counts this many rows more, with the levels of the whole table."""


@dataclass(frozen=True)
class Observations:
    scores: Floats
    """`(n, b)`, with a draw wherever one is missing. Fitting replaces those draws."""
    is_missing: Bools
    levels: sparse.csr_array
    """`(n, levels of all columns)`: ones and zeros."""
    least_variance: Floats

    def head(self, count: int) -> "Observations":
        return Observations(
            self.scores[:count], self.is_missing[:count], self.levels[:count], self.least_variance
        )


@dataclass(frozen=True)
class Mixture:
    shares: Floats
    """`(K,)`."""
    means: Floats
    covariances: Floats
    evidence: Floats
    """`(levels, K)`: the log of a level's frequency in a component over that in all rows."""

    @classmethod
    def of(cls, data: Observations, masses: Floats) -> "Mixture":
        """The M step, from the `(n, K)` weight that each row gives each component."""
        totals = masses.sum(axis=0)
        masses = masses[:, totals >= min(1, totals.max())]  # less than a row is no component
        totals, b = masses.sum(axis=0), data.scores.shape[1]
        means = masses.T @ data.scores / totals[:, None]
        squares = np.stack([(data.scores.T * each) @ data.scores for each in masses.T])
        scatter = squares - totals[:, None, None] * means[:, :, None] * means[:, None]
        # A small component leans on the covariance that all have in common.
        prior = 2 * (b + 1)
        covariances = scatter + prior * scatter.sum(axis=0) / totals.sum()
        covariances /= (totals + prior)[:, None, None]
        variances = (
            covariances.diagonal(axis1=1, axis2=2) * 1.0001
        )  # so that copies can be factored
        covariances[:, range(b), range(b)] = np.maximum(variances, data.least_variance)
        counts = data.levels.T @ masses
        overall = counts.sum(axis=1, keepdims=True) / totals.sum()
        with np.errstate(divide="ignore", invalid="ignore"):
            evidence = np.log((counts / overall + _PRIOR_ROWS) / (totals + _PRIOR_ROWS))
        return cls(totals / totals.sum(), means, covariances, np.nan_to_num(evidence))

    def memberships(self, data: Observations) -> tuple[Floats, Floats]:
        """The E step: each row's `(n, K)` chances of the components, and its log likelihood."""
        logs = np.asfortranarray(data.levels @ self.evidence) + np.log(self.shares)
        for k, (mean, whitening) in enumerate(zip(self.means, self._whitening, strict=True)):
            standard = whitening @ data.scores.T - (whitening @ mean)[:, None]
            squares = np.einsum("bn,bn->n", standard, standard)
            logs[:, k] += np.log(whitening.diagonal()).sum() - squares / 2
        top = logs.max(axis=1, keepdims=True)
        chances = np.exp(np.maximum(logs - top, -50))  # denormal numbers are slow
        total = chances.sum(axis=1, keepdims=True)
        return chances / total, (top + np.log(total))[:, 0]

    def impute(self, data: Observations, random: np.random.Generator) -> Floats:
        """Draw the missing scores anew. Returns the log density of each row's draws."""
        logs = np.zeros(len(data.scores))
        if not data.is_missing.any():
            return logs
        component = pick(self.memberships(data)[0], random.random(len(logs)))
        precisions = self._whitening.swapaxes(1, 2) @ self._whitening
        for j, is_missing in enumerate(data.is_missing.T):
            rows, k = np.flatnonzero(is_missing), component[is_missing]
            precision, noise = precisions[k, j, j], random.normal(size=len(rows))
            pull = np.einsum("nb,nb->n", data.scores[rows] - self.means[k], precisions[k, j])
            data.scores[rows, j] += noise / np.sqrt(precision) - pull / precision
            logs[rows] += (np.log(precision) - noise**2) / 2
        return logs

    @cached_property
    def _whitening(self) -> Floats:
        return np.asarray(np.linalg.inv(np.linalg.cholesky(self.covariances)))


def pick(chances: Floats, uniforms: Floats) -> Ints:
    """A draw from each row of chances, which lie on the last axis."""
    return np.asarray((np.cumsum(chances, axis=-1)[..., :-1] < uniforms[..., None]).sum(axis=-1))


def choose_mixture(
    data: Observations, weights: Floats, is_held_out: Bools, random: np.random.Generator
) -> tuple[Mixture, float]:
    """Split every component in two, for as long as the held-out rows become likelier.

    The number is their mean log likelihood.
    """
    training, testing = weights * ~is_held_out, weights * is_held_out
    best, chances, best_logs = refine(data, training, np.ones((len(weights), 1)), random)
    failures = 0
    while failures < _PATIENCE and testing.any() and chances.shape[1] * 2 <= _most_components(data):
        count = chances.shape[1]
        mixture, chances, logs = refine(data, training, _split(data, chances, training), random)
        gains = (logs - best_logs) * testing
        if gains.sum() > np.sqrt(gains @ gains):  # by a standard error
            best, best_logs, failures = mixture, logs, 0
        else:
            failures += 1
        if chances.shape[1] <= count:
            break
    return best, float(best_logs @ testing / (testing.sum() or 1))


def _most_components(data: Observations) -> int:
    return min(_MAX_COMPONENTS, len(data.scores) // 10)


def refine(
    data: Observations,
    weights: Floats,
    chances: Floats,
    random: np.random.Generator,
    rounds: int = _ROUNDS,
) -> tuple[Mixture, Floats, Floats]:
    """EM from these memberships: the mixture, the new ones, and each row's log likelihood."""
    last = -np.inf
    for _ in range(rounds):
        mixture = Mixture.of(data, chances * weights[:, None])
        drawn = mixture.impute(data, random)
        chances, logs = mixture.memberships(data)
        logs -= drawn  # which leaves the likelihood of the known scores
        mean = np.average(logs, weights=weights)
        if abs(mean - last) < _CONVERGED:
            break
        last = mean
    return mixture, chances, logs


def _split(data: Observations, chances: Floats, weights: Floats) -> Floats:
    """Each component's rows on either side of its mean, along its first principal direction."""
    levels = data.levels.toarray()
    # A flag scaled by 1.5 spreads about as much as a score.
    columns, halves = np.hstack([data.scores, 1.5 * levels]), []
    for each in chances.T:
        mass = each * weights + 1e-12
        centred = columns - mass @ columns / mass.sum()
        direction = np.cos(np.arange(columns.shape[1]))
        for _ in range(8):  # power iteration
            direction = (mass * (centred @ direction)) @ centred
            direction /= np.linalg.norm(direction) or 1
        is_above = centred @ direction > 0
        halves += [each * is_above, each * ~is_above]
    return np.column_stack(halves)
