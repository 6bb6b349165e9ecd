"""Combining changes to one row, one feature at a time.

A state is a set of changes that misses the goal. One call of `Engine.curves` prices every further
change in every state. All states go on while the budget lasts, which on trees usually makes the
search exhaustive for one and two changes; past it, the most promising do (a beam search). Whatever
is already farther than the options in hand is not tried.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from paribus.data.dataset import BLOCK_CELLS
from paribus.data.types import Bools, Floats, Ints
from paribus.engines.contract import Engine, Sweep
from paribus.methods.counterfactuals.choices import Choices, differs
from paribus.methods.counterfactuals.goals import Goal, with_ties
from paribus.methods.counterfactuals.where import Where
from paribus.methods.dependence.support import Support

_TREE_BUDGETS = (2**20, 2**17)
_MODEL_BUDGETS = (2**13, 2**12)
"""The predictions spent on second changes, and on each later one."""
_WHERE_BUDGETS = (2**16, 2**14)
"""A condition brings more values to try, and is asked about many of them."""
_QUICK_BUDGETS = (2**14, 2**12)
_MAX_STATES = 1_024
_WIDER = 8
"""A search that was cut short and found nothing is repeated with this many times the budget."""
_BLIND_CHANGES = 3
"""Past this many changes, a search ends once every state has one that brought nothing."""
_CHECKED_FOR_SUPPORT = 10_000


@dataclass(frozen=True, eq=False)
class Question:
    """All that is asked about each row. Picklable."""

    goal: Goal
    choices: Sequence[Choices]
    max_changes: int
    n: int
    supports: Mapping[int, Support] | None
    """By column, where options must stay within the data."""
    where: Where | None = None
    is_quick: bool = False
    """Fewer states go on, and a third change is tried only where two give too few options."""

    def is_met(self, engine: Engine, rows: Floats, predictions: Floats) -> Bools:
        """Whether these rows reach the goal and pass `where`."""
        meets = self.goal.is_met(engine.predictor, predictions)
        if self.where is not None:
            meets[meets] = self.where.holds(rows[meets])
        return meets

    def budgets(self, engine: Engine) -> tuple[int, int]:
        if self.where is not None:
            return _WHERE_BUDGETS
        if engine.calls_model or not self.is_complete:
            return _MODEL_BUDGETS
        return _QUICK_BUDGETS if self.is_quick else _TREE_BUDGETS

    @property
    def is_complete(self) -> bool:
        return all(each.is_complete for each in self.choices)


def are_supported(supports: Mapping[int, Support], rows: Floats, changed: Floats) -> Bools:
    """Whether each new value occurs among rows of X that are like the changed row otherwise."""
    found, is_new = np.ones(len(rows), np.bool_), differs(rows, changed)
    for j in np.flatnonzero(is_new.any(axis=0)).tolist():
        own = np.flatnonzero(is_new[:, j])
        others = changed[own]
        points, slots = np.unique(others[:, j], return_inverse=True)
        others[:, j] = rows[own, j]
        found[own] &= supports[j].holds(others, points)[np.arange(len(own)), slots]
    return found


def search(engine: Engine, question: Question, row: Floats) -> Floats:
    """Changed copies of a row that misses the goal: the best found for each set of features.

    There may be more than `question.n`, since shrinking reorders them.
    """
    for width in (1, _WIDER):
        found = _Search(engine, question, row, width)
        found.run()
        if found.options or not found.was_cut:
            break
    best = sorted(found.options.values(), key=lambda option: option[0])[: 2 * question.n + 2]
    return np.concatenate(
        [np.empty((0, len(row))), *(found.rows(state[None]) for _, state in best)]
    )


class _Search:
    """All single changes are numbered, feature by feature. States are `(S, depth)` such numbers."""

    def __init__(self, engine: Engine, question: Question, row: Floats, width: int) -> None:
        self.engine, self.question, self.row, self.width = engine, question, row, width
        changes = [each.changes(row) for each in question.choices]
        sizes = np.array([len(points) for points, _ in changes], np.intp)
        self.points, self.starts = [points for points, _ in changes], np.cumsum(sizes) - sizes
        self.costs = np.concatenate([np.empty(0), *(costs for _, costs in changes)])
        self.feature = np.repeat(np.arange(len(sizes)), sizes)
        self.options: dict[frozenset[int], tuple[float, Ints]] = {}
        self.reaches: dict[tuple[int, ...], Bools] = {}
        """By state: which further changes meet the goal."""
        self.was_cut = False

    def run(self) -> None:
        goal, states = self.question.goal, np.zeros((1, 0), np.intp)
        start = goal.closeness(
            self.engine.predictor, self.engine.predict(self.row[None], "response")
        )
        closeness, is_stalled = start, np.zeros(1, np.bool_)
        for depth in range(1, self.question.max_changes + 1):
            tried = self._affordable(states)
            if not len(tried) or (depth > _BLIND_CHANGES and is_stalled.all()):
                return
            (meets, reached), totals = self._price(states, tried), self._totals(states, tried)
            is_option = meets & self._needed(states, tried)
            self._keep_best(states, tried, np.where(is_option, totals, np.inf))
            has_enough = self.question.is_quick and depth > 1 and self._bound() < np.inf
            if depth == self.question.max_changes or has_enough:
                return
            parents, added = np.nonzero(~meets & (totals < self._bound()))
            is_idle = reached <= self._best_before(tried, reached, closeness)
            stalls = is_stalled[parents] | is_idle[parents, added]
            reached, totals = reached[parents, added], totals[parents, added]
            kept = self._promising(totals, reached - start, stalls, self._room(depth, len(tried)))
            states = np.sort(np.c_[states[parents[kept]], tried[added[kept]]], axis=1)
            states, first = np.unique(states, axis=0, return_index=True)
            closeness, is_stalled = reached[kept][first], stalls[kept][first]

    def rows(self, states: Ints) -> Floats:
        rows = np.tile(self.row, (len(states), 1))
        for feature in np.unique(self.feature[states]).tolist():
            state, place = np.nonzero(self.feature[states] == feature)
            points = self.points[feature][states[state, place] - self.starts[feature]]
            rows[np.ix_(state, self.question.choices[feature].columns)] = points
        return rows

    def _bound(self) -> float:
        """The distance that a further option has to beat."""
        costs = sorted(cost for cost, _ in self.options.values())
        return costs[self.question.n - 1] if len(costs) >= self.question.n else np.inf

    def _affordable(self, states: Ints) -> Ints:
        """The changes worth adding."""
        spent = self.costs[states].sum(axis=1)
        return np.flatnonzero(self.costs + spent.min(initial=np.inf) < self._bound())

    def _totals(self, states: Ints, tried: Ints) -> Floats:
        """`(S, len(tried))` distances: infinite for a feature in use."""
        totals: Floats = self.costs[states].sum(axis=1)[:, None] + self.costs[tried]
        for used in self.feature[states].T:
            totals[used[:, None] == self.feature[tried]] = np.inf
        return totals

    def _price(self, states: Ints, tried: Ints) -> tuple[Bools, Floats]:
        """`(S, len(tried))`: whether each further change meets the goal, and how near it comes."""
        engine, goal, features = self.engine, self.question.goal, self.feature[tried]
        sweeps = [
            Sweep(
                self.question.choices[f].columns,
                self.points[f][tried[features == f] - self.starts[f]],
            )
            for f in np.unique(features).tolist()
        ]
        meets, closeness, size = [], [], engine.block_rows(len(tried))
        for start in range(0, len(states), size):
            curves = engine.curves(self.rows(states[start : start + size]), sweeps, "response")
            predictions = with_ties(engine, goal, np.concatenate(list(curves), axis=1))
            meets.append(goal.is_met(engine.predictor, predictions))
            if states.shape[1] + 1 < self.question.max_changes:
                closeness.append(goal.closeness(engine.predictor, predictions))
        lines = np.zeros((len(states), len(self.costs)), np.bool_)
        lines[:, tried] = self._passing(states, tried, np.concatenate(meets))
        self.reaches.update(zip(map(tuple, states.tolist()), lines, strict=True))
        return lines[:, tried], np.concatenate(closeness or [np.empty(0)])

    def _passing(self, states: Ints, tried: Ints, meets: Bools) -> Bools:
        """`meets`, less those that fail `where`. Those go on: another change may mend them."""
        if (where := self.question.where) is not None:
            meets &= self._totals(states, tried) < self._bound()
            parents, added = np.nonzero(meets)
            size = 1 + BLOCK_CELLS // len(self.row)
            for start in range(0, len(parents), size):
                own, more = parents[start : start + size], added[start : start + size]
                meets[own, more] = where.holds(self.rows(np.c_[states[own], tried[more]]))
        return meets

    def _needed(self, states: Ints, tried: Ints) -> Bools:
        """Whether each further change would miss the goal without any one of a state's own."""
        depth = states.shape[1]
        if not depth:
            return np.ones((1, len(tried)), np.bool_)
        smaller = [list(combinations(state, depth - 1)) for state in states.tolist()]
        if unknown := {each for own in smaller for each in own} - self.reaches.keys():
            self._price(np.array(sorted(unknown), np.intp), tried)
        lines = np.array([[self.reaches[each] for each in own] for own in smaller])
        return ~np.asarray(lines.any(axis=1))[:, tried]

    def _keep_best(self, states: Ints, tried: Ints, totals: Floats) -> None:
        """`totals` are the distances of options, and infinite elsewhere."""
        parents, added = np.nonzero(totals < self._bound())
        order = np.argsort(totals[parents, added], kind="stable")
        if self.question.supports is not None:
            order = order[:_CHECKED_FOR_SUPPORT]
            changed = self.rows(np.c_[states[parents[order]], tried[added[order]]])
            own = np.broadcast_to(self.row, changed.shape)
            order = order[are_supported(self.question.supports, own, changed)]
        # A parent's features, and the added one, tell the set: only its nearest option counts.
        _, kind = np.unique(self.feature[states], axis=0, return_inverse=True)
        kinds = kind[parents[order]] * len(self.points) + self.feature[tried[added[order]]]
        for i in order[np.sort(np.unique(kinds, return_index=True)[1])].tolist():
            state = np.append(states[parents[i]], tried[added[i]])
            features = frozenset(self.feature[state].tolist())
            self.options.setdefault(features, (float(totals[parents[i], added[i]]), state))

    def _best_before(self, tried: Ints, reached: Floats, closeness: Floats) -> Floats:
        """How near a state comes as it is, or with a smaller change of the same feature."""
        lines = np.split(reached, np.flatnonzero(np.diff(self.feature[tried])) + 1, axis=1)
        shifted = (np.concatenate([closeness[:, None], each[:, :-1]], axis=1) for each in lines)
        return np.concatenate([np.maximum.accumulate(each, axis=1) for each in shifted], axis=1)

    def _room(self, depth: int, n_tried: int) -> int:
        """How many states of `depth` changes can go on."""
        budget = self.question.budgets(self.engine)[min(depth, 2) - 1]
        per_state = n_tried * max(1, depth - 1)  # each is also priced without each of its changes
        return self.width * int(np.clip(budget // per_state, 2, _MAX_STATES))

    def _promising(self, costs: Floats, gains: Floats, is_stalled: Bools, room: int) -> Ints:
        """Those that gain most for their distance, and those that gain most at any distance.

        States with a change that brought no more than a smaller one come last.
        """
        if len(costs) <= room:
            return np.arange(len(costs))
        self.was_cut = True
        by_gain = np.where(is_stalled, -costs, gains)
        by_rate = np.where(is_stalled, -costs, gains / costs)
        return np.union1d(
            *(np.argpartition(-each, room // 2)[: room // 2] for each in (by_rate, by_gain))
        )
