"""Tables whose conditional distributions are known, and their true conditional SHAP values.

In each, a hidden state is drawn first. Given it, some hidden numbers are Gaussian and the labels
are independent. Each numeric column is a rising function of one hidden number.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import ndtri, softmax
from scipy.stats.qmc import Sobol

from paribus.methods.shap.enumeration import shapley_values


@dataclass
class Known:
    means: np.ndarray
    """`(states, numbers)`. The states are equally likely."""
    covariance: np.ndarray
    frequencies: list = field(default_factory=list)
    """For each column of labels, `(states, levels)`."""
    margins: Callable = np.positive

    def hidden(self, n_rows, seed):
        random = np.random.default_rng(seed)
        state = random.integers(len(self.means), size=n_rows)
        noise = random.multivariate_normal(0 * self.means[0], self.covariance, n_rows)
        labels = [_pick(each[state], random.random(n_rows)) for each in self.frequencies]
        return np.column_stack([self.means[state] + noise, *labels])

    def cells(self, hidden):
        count = len(self.covariance)
        return np.column_stack([self.margins(hidden[:, :count]), hidden[:, count:]])

    def frame(self, hidden):
        table = pd.DataFrame(self.cells(hidden)).add_prefix("x")
        labels = table.columns[len(self.covariance) :]
        return table.astype(dict.fromkeys(labels, int)).astype(dict.fromkeys(labels, "category"))

    def true_values(self, model, hidden, base, n_draws=2048):
        """`(rows, features)`, from every coalition and quasi-random true draws."""
        p = hidden.shape[1]
        uniforms = Sobol(p + 1, seed=0).random(n_draws)
        worth = np.zeros((len(hidden), 2**p, 1))
        for coalition in range(1, 2**p):
            is_present = (coalition >> np.arange(p)) & 1 == 1
            for at, row in enumerate(hidden):
                worth[at, coalition] = (
                    model(self.cells(self._given(row, is_present, uniforms))).mean() - base
                )
        return shapley_values(worth)[..., 0]

    def _given(self, row, is_present, uniforms):
        count = len(self.covariance)
        seen, hidden = np.flatnonzero(is_present[:count]), np.flatnonzero(~is_present[:count])
        precision, distances = (
            np.linalg.inv(self.covariance[np.ix_(seen, seen)]),
            row[seen] - self.means[:, seen],
        )
        logs = -((distances @ precision) * distances).sum(axis=1) / 2
        for j, frequencies in enumerate(self.frequencies, count):
            logs += is_present[j] * np.log(frequencies[:, int(row[j])])
        state = np.cumsum(softmax(logs))[:-1].searchsorted(uniforms[:, 0])
        across = self.covariance[np.ix_(seen, hidden)]
        spread = np.linalg.cholesky(
            self.covariance[np.ix_(hidden, hidden)] - across.T @ precision @ across
        )
        drawn = np.tile(row, (len(uniforms), 1))
        centres = self.means[:, hidden] + distances @ precision @ across
        drawn[:, hidden] = centres[state] + ndtri(uniforms[:, 1 + hidden]) @ spread.T
        for j, frequencies in enumerate(self.frequencies, count):
            if not is_present[j]:
                drawn[:, j] = _pick(frequencies[state], uniforms[:, 1 + j])
        return drawn


def _pick(chances, uniforms):
    return (np.cumsum(chances, axis=1)[:, :-1] < uniforms[:, None]).sum(axis=1)


def skewed(p=8):
    """Neighbours correlate at 0.7, and every other column is log-normal."""
    covariance = 0.7 ** np.abs(np.subtract.outer(range(p), range(p)))
    return Known(
        np.zeros((1, p)), covariance, [], lambda z: np.where(np.arange(p) % 2, z, np.exp(0.6 * z))
    )


def mixed(p=8):
    """Two columns of labels go with a hidden level, which moves all the numbers too."""
    level = ndtri((np.arange(60) + 0.5) / 60)[:, None]
    means = level * np.resize([0.9, -0.7, 0.8, 0.5], p - 2)
    labels = [softmax(level * slopes, axis=1) for slopes in ([-2.5, 0, 2.5], [2, 0.5, -0.5, -2])]
    return Known(means, 0.3 * np.eye(p - 2) + 0.1, labels)


def clustered(p=8):
    """Each of four kinds of row has its own centre, and mostly its own labels."""
    means = np.random.default_rng(0).normal(size=(4, p - 2))
    labels = [0.05 + 0.8 * np.eye(4), np.array([[0.9, 0.1], [0.2, 0.8], [0.7, 0.3], [0.1, 0.9]])]
    return Known(means, 0.35 * np.eye(p - 2) + 0.15, labels)


def curved(p=8):
    """All columns follow one hidden number: along a line, a parabola, waves and a kink."""
    t = np.linspace(-2, 2, 200)
    shapes = [
        t,
        t**2 - 1,
        1.2 * np.sin(2 * t),
        1.5 * abs(t) - 1,
        np.tanh(2 * t),
        np.cos(2 * t),
        t**3 / 3,
        -t,
    ]
    return Known(np.column_stack(shapes[:p]), 0.3**2 * np.eye(p))


def model(rows):
    """Slopes, a curve, a step and an interaction. It ignores the fourth column."""
    x = np.asarray(rows, float).T
    return x[0] + np.sin(x[1]) + 0.5 * x[2] * x[0] + 0.6 * (x[-1] > 0.5) + 0.4 * x[4:-1].sum(axis=0)
