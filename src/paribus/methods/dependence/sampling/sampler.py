"""Chains of draws: a row's features become present in turn, and the absent ones follow them.

A chain starts from a row of the background. At each step, a component of the mixture is chosen by
the present features, and a real row of that component lends the absent ones, moved by the
component's regression slopes times its distance from the row in the present ones. The same random
numbers serve all steps, so a draw changes only as far as the new feature tells something.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from paribus.data.keys import scramble
from paribus.data.types import Bools, Floats, Ints, Words
from paribus.methods.dependence.sampling.margins import Margin
from paribus.methods.dependence.sampling.mixture import Mixture, pick


@dataclass(frozen=True)
class Sampler:
    """A background, and what its columns tell of each other. Picklable."""

    rows: Floats
    shares: Floats
    linked: Sequence["LinkedColumns"]

    def starts(self, uniforms: Floats) -> Ints:
        """Rows of the background by their shares, from numbers between 0 and 1."""
        return np.cumsum(self.shares)[:-1].searchsorted(uniforms, "right")

    def chains(self, rows: Floats, turns: Ints, starts: Ints, keys: Words) -> Iterator[Floats]:
        """For each order, `(n, chains, steps, p)`: the draws after every turn but the last.

        `turns`, `(orders, p)`, says when each column becomes present, counting from 0. `starts` and
        `keys`, `(orders, n, chains)`, give each chain its first row and its random numbers.
        """
        given = [each.given(rows[:, each.columns]) for each in self.linked]
        steps = np.arange(turns.max())
        for turn, start, key in zip(turns, starts, keys, strict=True):
            drawn = np.repeat(self.rows[start][:, :, None], len(steps), axis=2)
            for salt, (each, known) in enumerate(zip(self.linked, given, strict=True)):
                own = turn[each.columns]
                changes = np.unique(own)[:-1]
                if len(changes):
                    states = each.draw(known, own <= changes[:, None], start, scramble(key, salt))
                    state = changes.searchsorted(steps[changes[0] :], "right") - 1
                    drawn[:, :, changes[0] :, each.columns] = states[:, :, state]
            np.copyto(drawn, rows[:, None, None], where=turn <= steps[:, None])
            yield drawn


@dataclass(frozen=True)
class _Given:
    """Some rows, as the mixture sees them."""

    scores: Floats
    """`(n, b)`, with zeros where there is none."""
    patterns: Bools
    """`(P, b)`: the distinct sets of scores that rows have."""
    pattern: Ints
    evidence: Floats
    """`(n, c, K)`: that of each column's level."""


@dataclass(frozen=True)
class LinkedColumns:
    """Columns that depend on each other, with their mixture and the background's part in it."""

    columns: Ints
    margins: Sequence[Margin]
    mixture: Mixture
    cells: Floats
    """`(m, c)`: the background in these columns."""
    scores: Floats
    """`(m, b)`: the scores of the numeric ones, with a draw where `is_missing`."""
    is_missing: Bools
    masses: Floats
    """`(m, K)`: each row's part of each component."""
    ends: Floats
    """`(K · m,)`: the component's number, plus the running sum of its masses."""

    @property
    def numeric(self) -> Ints:
        return np.flatnonzero([margin.is_numeric for margin in self.margins])

    def given(self, rows: Floats) -> _Given:
        scores, codes = encoded(self.margins, rows)
        patterns, pattern = np.unique(~np.isnan(scores), axis=0, return_inverse=True)
        sizes = np.array([margin.n_codes for margin in self.margins])
        evidence = self.mixture.evidence[codes + np.cumsum(sizes) - sizes]
        return _Given(np.nan_to_num(scores), patterns, pattern, evidence)

    def draw(self, given: _Given, is_present: Bools, starts: Ints, keys: Words) -> Floats:
        """`(n, chains, states, c)`. Each state has more present columns than the last."""
        numeric = self.numeric
        factors = _Factors.of(self.mixture.covariances, is_present[:, numeric], given.patterns)
        logs = is_present @ given.evidence + factors.log_densities(given, self.mixture.means)
        delays, places = self._race(starts, keys)
        component = (logs[:, None] - delays[:, :, None]).argmax(axis=-1)
        donors = self.ends.searchsorted(component + places[:, :, None]) - component * len(
            self.cells
        )
        donors = donors.clip(0, len(self.cells) - 1)
        drawn, scores = self.cells[donors], self.scores[donors]
        scores += factors.moves(given.scores[:, None, None] - scores, component, given.pattern)
        for b, j in enumerate(numeric):
            absent = slice(np.count_nonzero(~is_present[:, j]))
            moved, cells = (
                self.margins[j].to_values(scores[:, :, absent, b]),
                drawn[:, :, absent, j],
            )
            np.copyto(cells, moved, where=~self.is_missing[donors[:, :, absent], b])
        return drawn

    def _race(self, starts: Ints, keys: Words) -> tuple[Floats, Floats]:
        """Each chain's log waiting time for every component, and its place among the members.

        A component with the rate share x likelihood comes first as often as it is probable. With
        nothing present, the winner is one of the start's, and the member at that place the start.
        """
        shares = self.mixture.shares
        counters = np.arange(len(shares) + 2, dtype=np.uint64)
        uniforms = ((scramble(keys[..., None] + counters) >> np.uint64(12)) + 0.5) / 2**52
        chances = self.masses[starts] * shares
        first = pick(chances / chances.sum(axis=-1, keepdims=True), uniforms[..., -1])
        waits = -np.log(uniforms[..., :-2])
        least = np.take_along_axis(waits, first[..., None], axis=-1)
        delays = least + (np.arange(len(shares)) != first[..., None]) * waits / shares
        end = self.ends[first * len(self.cells) + starts] - first
        return np.log(delays), end - uniforms[..., -2] * self.masses[starts, first]


@dataclass(frozen=True)
class _Factors:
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
    counts: Bools
    """`(P, states, b)`: the entries that count in each state."""

    @classmethod
    def of(cls, covariances: Floats, is_present: Bools, patterns: Bools) -> "_Factors":
        counts = is_present & patterns[:, None]
        orders = np.argsort(-counts.sum(axis=1), axis=1, kind="stable")
        lower = np.linalg.cholesky(
            covariances[:, orders[:, :, None], orders[:, None]].swapaxes(0, 1)
        )
        back = np.argsort(orders, axis=1)
        return cls(
            np.take_along_axis(np.linalg.inv(lower), back[:, None, None, :], axis=3),
            np.take_along_axis(lower, back[:, None, :, None], axis=2),
            np.log(lower.diagonal(axis1=2, axis2=3)),
            np.take_along_axis(counts, orders[:, None], axis=2),
        )

    def log_densities(self, given: _Given, means: Floats) -> Floats:
        """`(n, states, K)`: of the present scores."""
        terms = np.empty((len(given.scores), *means.shape))
        for pattern, whitening in enumerate(self.whitening):
            rows = given.pattern == pattern
            standard = whitening @ (given.scores[rows].T - means[:, :, None])
            terms[rows] = standard.transpose(2, 0, 1) ** 2 / 2 + self.log_spreads[pattern]
        return -(self.counts[given.pattern].astype(np.float64) @ terms.swapaxes(1, 2))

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
        return moves.reshape(distances.shape)


def encoded(margins: Sequence[Margin], rows: Floats) -> tuple[Floats, Ints]:
    """The `(n, b)` scores of the numeric columns, and the `(n, c)` codes of all."""
    pairs = list(zip(margins, rows.T, strict=True))
    scores = [margin.to_scores(numbers) for margin, numbers in pairs if margin.is_numeric]
    codes = [margin.codes(numbers) for margin, numbers in pairs]
    return np.reshape(scores, (len(scores), len(rows))).T, np.column_stack(codes)
