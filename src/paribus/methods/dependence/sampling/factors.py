"""Conditioning Gaussian components on more and more scores, with one factorisation each."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from paribus.data.types import Bools, Floats, Ints


@dataclass(frozen=True)
class Factors:
    """Cholesky factors of the covariances, with the scores in the order that they become present.

    The first entries of `whitening @ (z − mean)` are then the present scores, standardised one
    given another, and `colouring` turns them into what they predict of all scores. A row's missing
    scores go last and never count as present, so each pattern of them has its own factors.
    """

    whitening: Floats
    """`(P, K, b, b)`, like `colouring`."""
    colouring: Floats
    log_spreads: Floats
    """`(P, K, b)`."""
    counts: Floats
    """`(P, states, b)`: ones at the entries that count in each state."""

    @classmethod
    def of(cls, covariances: Floats, is_present: Bools, patterns: Bools) -> "Factors":
        counts = is_present & patterns[:, None]
        orders = np.argsort(-counts.sum(axis=1), axis=1, kind="stable")
        ordered = covariances[:, orders[:, :, None], orders[:, None]].swapaxes(0, 1)
        lower = np.asarray(np.linalg.cholesky(ordered), np.float64)
        inverse = np.asarray(np.linalg.inv(lower), np.float64)
        back = np.argsort(orders, axis=1)
        return cls(
            np.take_along_axis(inverse, back[:, None, None, :], axis=3),
            np.take_along_axis(lower, back[:, None, :, None], axis=2),
            np.log(lower.diagonal(axis1=2, axis2=3)),
            np.take_along_axis(counts, orders[:, None], axis=2).astype(np.float64),
        )

    def standardised(self, scores: Floats, pattern: Ints, means: Floats) -> Floats:
        """`(n, K, b)`."""
        standard = np.empty((len(scores), *means.shape))
        for number, whitening in enumerate(self.whitening):
            rows = pattern == number
            standard[rows] = (whitening @ (scores[rows].T - means[:, :, None])).transpose(2, 0, 1)
        return standard

    def log_densities(self, standard: Floats, pattern: Ints) -> Floats:
        """`(n, states, K)`: of the present scores."""
        terms = standard**2 / 2 + self.log_spreads[pattern]
        return -(self.counts[pattern] @ terms.swapaxes(1, 2))

    def mean_move(self, standard: Floats, chances: Floats, pattern: Ints) -> Floats:
        """`(n, states, b)`: what the present scores predict, over the `(n, states, K)` chances."""
        terms = chances[..., None] * standard[:, None] * self.counts[pattern][:, :, None]
        moves = np.empty((*chances.shape[:2], standard.shape[2]))
        for number, colouring in enumerate(self.colouring):
            rows = pattern == number
            moves[rows] = np.tensordot(terms[rows], colouring, ([2, 3], [0, 2]))
        return moves

    def moves(self, distances: Floats, component: Ints, pattern: Ints) -> Floats:
        """What the present ones of the `(n, chains, states, b)` distances predict of all."""
        n_components, (n_states, b) = self.whitening.shape[1], self.counts.shape[1:]
        kinds = (pattern[:, None, None] * n_components + component).ravel()
        order = np.argsort(kinds.astype(np.uint16), kind="stable")
        kinds, flat = kinds[order], distances.reshape(len(order), b)[order]
        counts = self.counts[kinds // n_components, order % n_states]
        bounds = np.r_[0, np.flatnonzero(np.diff(kinds)) + 1, len(kinds)].tolist()
        for start, stop in pairwise(bounds):
            at, part = divmod(kinds[start], n_components), slice(start, stop)
            flat[part] = (flat[part] @ self.whitening[at].T * counts[part]) @ self.colouring[at].T
        moves = np.empty_like(flat)
        moves[order] = flat
        return np.asarray(moves.reshape(distances.shape))
