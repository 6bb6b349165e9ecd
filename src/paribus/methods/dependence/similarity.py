"""Which rows are alike in all that predicts some features: the leaves of a pruned tree.

The tree predicts the features from the others. It gets only inputs that are related to them
beyond chance, plus a linear prediction, since a tree alone follows sums badly. Splits that chance
could explain are undone, so an independent feature has a single leaf. Every row of positive
weight counts once: weights change how common a row is, and not whether it is possible.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import chdtri

from paribus.context.context import Context
from paribus.data.dataset import BLOCK_CELLS, Table
from paribus.data.table.column import Column
from paribus.data.types import Floats, Ints

_MAX_ROWS = 5_000
_BINS = 8
_MAX_TARGETS = 8
_MAX_INPUTS = 24
_MAX_TREE_INPUTS = 6
_FEWEST_CLUSTERS = 5
"""In a stratum, for a feature that is constant within clusters."""
_FENCE = 5
"""Outliers are clipped this many times the range of the middle values away from them."""
_FALSE_INPUT = 1e-3
"""The chance that any unrelated feature becomes an input."""
_FALSE_SPLIT = 1e-4
"""The chance that one given cut passes by luck."""


@dataclass(frozen=True)
class _Number:
    """A numeric feature, standardised after clipping its outliers; NaN stays."""

    feature: int
    low: float
    high: float
    centre: float
    spread: float

    @classmethod
    def of(cls, feature: int, numbers: Floats) -> "_Number":
        distinct = np.unique(numbers[np.isfinite(numbers)])
        if not len(distinct):
            return cls(feature, -1.0, 1.0, 0.0, 1.0)
        trim = len(distinct) // 20
        low, high = distinct[trim], distinct[-1 - trim]
        reach = _FENCE * (high - low or 1 + abs(low))
        low, high = low - reach, high + reach
        scaled = np.clip(numbers[~np.isnan(numbers)], low, high) / reach  # squares stay finite
        spread = scaled.std() if np.ptp(scaled) else 1
        return cls(feature, low, high, scaled.mean() * reach, spread * reach)

    def __call__(self, numbers: Floats) -> Floats:
        return np.asarray((np.clip(numbers, self.low, self.high) - self.centre) / self.spread)


@dataclass(frozen=True)
class _Levels:
    """A categorical feature, with each level at the mean of the targets among its rows."""

    feature: int
    places: Floats
    """One per level, then one for a missing value, then one for levels that X lacks."""

    @classmethod
    def of(cls, feature: int, column: Column, numbers: Floats, targets: Floats) -> "_Levels":
        codes, size = column.codes(numbers), len(column.levels) + 2
        sums = np.stack([np.bincount(codes, target, size) for target in targets.T], axis=1)
        means = sums / np.maximum(np.bincount(codes, minlength=size), 1)[:, None]
        direction = np.linalg.eigh(means.T @ sums)[1][:, -1]
        # A slight tilt parts levels that differ only across the main direction.
        return cls(feature, means @ (direction + 0.01 * np.cos(np.arange(len(direction)))))

    def __call__(self, numbers: Floats) -> Floats:
        count = len(self.places) - 2
        codes = np.where(np.isnan(numbers), count, np.where(numbers < count, numbers, count + 1))
        return self.places[codes.astype(np.intp)]


@dataclass(frozen=True)
class SimilarRows:
    """A division of all possible rows into sets of similar ones. Picklable."""

    inputs: tuple[_Number | _Levels, ...] = ()
    slopes: Floats | None = None
    tree: Any = None
    stratum_of_node: Ints | None = None

    @property
    def count(self) -> int:
        return 1 if self.stratum_of_node is None else int(self.stratum_of_node.max()) + 1

    def of(self, rows: Floats) -> Ints:
        """`(n,)`: the stratum of each row."""
        if self.stratum_of_node is None:
            return np.zeros(len(rows), dtype=np.intp)
        return np.asarray(self.stratum_of_node[self.tree.apply(self.design(rows))])

    def design(self, rows: Floats) -> Any:
        """What the tree sees: the strongest inputs, then the linear predictions."""
        beyond_any_value = 1e4
        encoded = [each(rows[:, each.feature]) for each in self.inputs[:_MAX_TREE_INPUTS]]
        direct = np.nan_to_num(np.stack(encoded, axis=1), nan=beyond_any_value)
        return np.hstack([direct, self.linear(rows)], dtype=np.float32)

    def linear(self, rows: Floats) -> Floats:
        """`(n, targets)`: linear predictions of the features, which differ within a stratum too."""
        if self.slopes is None:
            return np.zeros((len(rows), 0))
        encoded = np.stack([each(rows[:, each.feature]) for each in self.inputs], axis=1)
        return np.asarray(np.nan_to_num(encoded) @ self.slopes)


@dataclass(frozen=True)
class Neighbourhood:
    """A sample of X with every feature in bins, from which strata are learned."""

    table: Table
    rows: Floats
    members: sparse.csr_array
    """`(bins of all features, n)`: ones at each bin's rows."""
    owner: Ints
    """The feature of each bin."""

    @classmethod
    def of(cls, context: Context) -> "Neighbourhood":
        if cls not in context.memo:
            columns = context.schema.columns
            table = context.sample(min(_MAX_ROWS, max(100, BLOCK_CELLS // len(columns))))
            rows = table.rows()[:, : len(columns)]
            bins = [_bin_members(column, rows[:, j]) for j, column in enumerate(columns)]
            owner = np.repeat(np.arange(len(bins)), [each.shape[0] for each in bins])
            context.memo[cls] = cls(table, rows, sparse.vstack(bins, format="csr"), owner)
        found: Neighbourhood = context.memo[cls]
        return found

    @cached_property
    def ranked(self) -> Floats:
        """Each column of `rows` in ascending order, with missing values last."""
        return np.sort(np.asfortranarray(self.rows), axis=0)

    def strata(self, features: tuple[int, ...], smallest: int) -> SimilarRows:
        """Strata for `features`, each with at least `smallest` rows of the sample."""
        from sklearn.tree import DecisionTreeRegressor

        targets = self._targets(features)
        strata = self._linear_fit(features, targets) if targets.size else SimilarRows()
        if not strata.inputs:
            return strata
        alike = self._design_effect(targets)
        smallest = max(smallest, int(_FEWEST_CLUSTERS * alike)) if alike > 1 else smallest
        grower = DecisionTreeRegressor(min_samples_leaf=smallest, random_state=0)
        tree = grower.fit(strata.design(self.rows), targets).tree_
        return replace(strata, tree=tree, stratum_of_node=_pruned(tree, targets.shape[1], alike))

    def _design_effect(self, targets: Floats) -> float:
        """How many rows tell as much of these standardised columns as one independent row."""
        if self.table.clusters is None:
            return 1.0
        sums = np.array([np.bincount(self.table.clusters, target) for target in targets.T])
        return max(1.0, float((sums**2).sum() / targets.size))

    def _targets(self, features: tuple[int, ...]) -> Floats:
        """A few standardised columns that tell the features' values apart."""
        random, parts = np.random.default_rng(0), []
        for j in features:
            column, numbers = self.table.schema.columns[j], self.rows[:, j]
            if column.is_categorical:
                codes = pd.factorize(column.codes(numbers))[0]  # whatever their declared order
                count = codes.max() + 1
                few = count <= _MAX_TARGETS
                marks = np.eye(count)[:, 1:] if few else random.normal(size=(count, _MAX_TARGETS))
                parts.append(marks[codes])
            else:
                scaled = np.nan_to_num(_Number.of(j, numbers)(numbers))
                parts.append(np.column_stack([scaled, _extremeness(scaled), np.isnan(numbers)]))
        targets = _standardised(np.hstack(parts))
        if targets.shape[1] > _MAX_TARGETS:
            targets = _standardised(targets @ random.normal(size=(targets.shape[1], _MAX_TARGETS)))
        return targets

    def _linear_fit(self, features: tuple[int, ...], targets: Floats) -> SimilarRows:
        """Inputs related to the targets, then inputs related to what those leave unexplained."""
        inputs: list[_Number | _Levels] = []
        slopes, left = None, targets
        for _ in range(3):
            taken = [*features, *(each.feature for each in inputs)]
            found = self._related(_standardised(left), taken)[: _MAX_INPUTS - len(inputs)]
            if not found:
                break
            inputs += [self._input(j, targets) for j in found]
            encoded = np.nan_to_num([each(self.rows[:, each.feature]) for each in inputs]).T
            slopes = np.linalg.lstsq(encoded, targets, rcond=1e-8)[0]
            left = np.round(targets - encoded @ slopes, 8)
        return SimilarRows(tuple(inputs), slopes)

    def _related(self, targets: Floats, taken: list[int]) -> list[int]:
        """Features whose bins differ in their mean targets by a χ² test, strongest first."""
        if not targets.size:
            return []
        between = ((self.members @ targets) ** 2).sum(axis=1) / np.diff(self.members.indptr)
        statistic = np.bincount(self.owner, between) / self._design_effect(targets)
        freedom = np.maximum(np.bincount(self.owner) - 1, 1) * targets.shape[1]
        distinct, slot = np.unique(freedom, return_inverse=True)
        excess = statistic - chdtri(distinct, _FALSE_INPUT / len(freedom))[slot]
        excess[taken] = 0
        return [int(j) for j in np.argsort(-excess, kind="stable")[: (excess > 0).sum()]]

    def _input(self, feature: int, targets: Floats) -> _Number | _Levels:
        column, numbers = self.table.schema.columns[feature], self.rows[:, feature]
        if column.is_categorical:
            return _Levels.of(feature, column, numbers, targets)
        return _Number.of(feature, numbers)


def _bin_members(column: Column, numbers: Floats) -> sparse.csr_array:
    """Levels, or quantile bins. Missing values get their own bin, as does a very common one."""
    order = np.argsort(numbers, kind="stable").astype(np.int32)
    ranked = numbers[order]
    if column.is_categorical:
        starts = np.searchsorted(ranked, ranked)
    else:
        edges = ranked[np.arange(1, _BINS) * len(ranked) // _BINS]
        common = edges[1:][edges[1:] == edges[:-1]]
        starts = np.r_[
            np.searchsorted(ranked, [*edges, np.nan]), np.searchsorted(ranked, common, "right")
        ]
    bounds = np.unique(np.r_[0, starts, len(ranked)]).astype(np.int32)
    return sparse.csr_array((np.ones(len(order)), order, bounds), (len(bounds) - 1, len(order)))


def _extremeness(scaled: Floats) -> Floats:
    """The distance from the mean, less its linear part: it shows where only the spread changes."""
    distance, line = np.abs(scaled), np.column_stack([np.ones(len(scaled)), scaled])
    return np.asarray(np.round(distance - line @ np.linalg.lstsq(line, distance)[0], 8))


def _standardised(columns: Floats) -> Floats:
    varying = columns[:, np.ptp(columns, axis=0) > 0]
    return np.asarray((varying - varying.mean(axis=0)) / varying.std(axis=0))


def _pruned(tree: Any, n_targets: int, design_effect: float) -> Ints:
    """The stratum of each leaf, once splits that chance could explain are undone."""
    left, right, sizes = tree.children_left, tree.children_right, tree.n_node_samples
    squares = tree.impurity * sizes
    gain = squares - squares[left] - squares[right]
    is_real = gain * n_targets > chdtri(n_targets, _FALSE_SPLIT) * design_effect * tree.impurity
    is_real &= (left >= 0) & (tree.impurity > 1e-12)
    stratum, count = np.full(tree.node_count, -1), 0
    for node in range(tree.node_count):  # parents come before their children
        if stratum[node] < 0 and not is_real[node]:
            stratum[node], count = count, count + 1
        if left[node] >= 0:
            stratum[left[node]] = stratum[right[node]] = stratum[node]
    return stratum
