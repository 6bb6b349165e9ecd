"""Chains of draws: a row's features become present in turn, and the absent ones follow them.

A chain starts from a row of the background. At each step, a component of the mixture is chosen by
the present features, and a real row of that component lends the absent ones, moved by the
component's regression slopes times its distance from the row in the present ones. The same random
numbers serve all steps, so a draw changes only as far as the new feature tells something.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from paribus.data.keys import scramble
from paribus.data.types import Bools, Floats, Ints, Words
from paribus.methods.dependence.sampling.bounds import Bound
from paribus.methods.dependence.sampling.factors import Factors
from paribus.methods.dependence.sampling.margins import Margin
from paribus.methods.dependence.sampling.mixture import Mixture, pick
from paribus.models.links import softmax

_BY_ROW = ("cells", "scores", "is_missing", "masses")


class Completions(NamedTuple):
    rows: Floats
    """`(n, chains, steps, p)`, where step s has the columns of the first s turns present."""
    luck: Floats
    """Like `rows`: how far each number lies from its conditional mean, in scores. Labels have 0."""


@dataclass(frozen=True)
class Sampler:
    """A background, and what its columns tell of each other. Picklable."""

    rows: Floats
    shares: Floats
    scores: Floats
    """Like `rows`: their luck when nothing is present."""
    linked: Sequence["LinkedColumns"]
    bounds: Sequence[Bound]

    def in_order(self, order: Ints) -> "Sampler":
        """With its rows in this order. A chain that changes component keeps its place in it."""
        linked = [
            replace(each, **{name: getattr(each, name)[order] for name in _BY_ROW})
            for each in self.linked
        ]
        return Sampler(
            self.rows[order], self.shares[order], self.scores[order], linked, self.bounds
        )

    def starts(self, uniforms: Floats) -> Ints:
        """Rows of the background by their shares, from numbers between 0 and 1."""
        return np.cumsum(self.shares)[:-1].searchsorted(uniforms, "right")

    def chains(self, rows: Floats, turns: Ints, starts: Ints, keys: Words) -> Iterator[Completions]:
        """For each order, the draws before every turn.

        `turns`, `(orders, p)`, says when each column becomes present, counting from 0. `starts` and
        `keys`, `(n, orders, chains)`, give each chain its first row and its random numbers.
        """
        given = [each.given(rows[:, each.columns]) for each in self.linked]
        steps = np.arange(turns.max() + 1)
        for turn, start, key in zip(turns, starts.swapaxes(0, 1), keys.swapaxes(0, 1), strict=True):
            drawn, luck = (
                each[start][:, :, None].repeat(len(steps), 2) for each in (self.rows, self.scores)
            )
            for salt, (each, known) in enumerate(zip(self.linked, given, strict=True)):
                own = turn[each.columns]
                changes = np.unique(own)[:-1]
                if len(changes):
                    states = each.draw(known, own <= changes[:, None], start, scramble(key, salt))
                    later = slice(changes[0] + 1, None)
                    state = changes.searchsorted(steps[later]) - 1
                    drawn[:, :, later, each.columns] = states.rows[:, :, state]
                    luck[:, :, later, each.columns[each.numeric]] = states.luck[:, :, state]
            is_present = turn < steps[:, None]
            np.copyto(drawn, rows[:, None, None], where=is_present)
            for bound in self.bounds:
                bound.enforce(drawn, is_present)
            yield Completions(drawn, luck * ~is_present)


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

    @cached_property
    def ends(self) -> Floats:
        """`(K · m,)`: the component's number, plus the running sum of its masses."""
        return (np.cumsum(self.masses, axis=0) + np.arange(self.masses.shape[1])).T.ravel()

    @cached_property
    def numeric(self) -> Ints:
        return np.flatnonzero([margin.is_numeric for margin in self.margins])

    def given(self, rows: Floats) -> _Given:
        scores, codes = encoded(self.margins, rows)
        patterns, pattern = np.unique(~np.isnan(scores), axis=0, return_inverse=True)
        sizes = np.array([margin.n_codes for margin in self.margins])
        evidence = self.mixture.evidence[codes + np.cumsum(sizes) - sizes]
        return _Given(np.nan_to_num(scores), patterns, pattern, evidence)

    def draw(self, given: _Given, is_present: Bools, starts: Ints, keys: Words) -> Completions:
        """A step for each row of `is_present`, of which each has more columns than the last."""
        numeric, mixture, m = self.numeric, self.mixture, len(self.cells)
        factors = Factors.of(mixture.covariances, is_present[:, numeric], given.patterns)
        standard = factors.standardised(given.scores, given.pattern, mixture.means)
        logs = is_present @ given.evidence + factors.log_densities(standard, given.pattern)
        delays, places = self._race(starts, keys)
        component = (logs[:, None] - delays[:, :, None]).argmax(axis=-1)
        donors = (self.ends.searchsorted(component + places[:, :, None]) - component * m).clip(
            0, m - 1
        )
        drawn, scores = self.cells[donors], self.scores[donors]
        scores += factors.moves(given.scores[:, None, None] - scores, component, given.pattern)
        for b, j in enumerate(numeric):
            absent = slice(np.count_nonzero(~is_present[:, j]))
            moved = self.margins[j].to_values(scores[:, :, absent, b])
            is_known = ~self.is_missing[donors[:, :, absent], b]
            np.copyto(drawn[:, :, absent, j], moved, where=is_known)
        chances = softmax(logs + np.log(mixture.shares))
        expected = chances @ mixture.means + factors.mean_move(standard, chances, given.pattern)
        return Completions(drawn, scores - expected[:, None])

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


def encoded(margins: Sequence[Margin], rows: Floats) -> tuple[Floats, Ints]:
    """The `(n, b)` scores of the numeric columns, and the `(n, c)` codes of all."""
    pairs = list(zip(margins, rows.T, strict=True))
    scores = [margin.to_scores(numbers) for margin, numbers in pairs if margin.is_numeric]
    codes = [margin.codes(numbers) for margin, numbers in pairs]
    return np.reshape(scores, (len(scores), len(rows))).T, np.column_stack(codes)
