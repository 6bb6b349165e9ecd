"""Rows built to expose a misread tree: on and beside thresholds, zero, missing, every level.

A probe starts as a real row, is steered along the path to one node, and then takes a telling
value in the column that this node tests.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from paribus.data.dataset import BLOCK_CELLS, Table
from paribus.data.table.column import Column
from paribus.data.types import Array, Bools, Floats, Ints
from paribus.models.pipelines.encodings import DirectEncoding
from paribus.models.trees.forest import Forest

_AT_THRESHOLDS = 1280
_AT_MISSING = 384
_MAX_STEERED_LEVELS = 256
_LARGEST = float(np.finfo(np.float32).max)


class Probes(NamedTuple):
    rows: Floats
    feature: Ints
    """The feature that each row puts to the test."""

    @property
    def are_missing(self) -> bool:
        return bool(np.isnan(self.rows[np.arange(len(self.rows)), self.feature]).all())


def cell_probes(check_rows: Table, features: Ints) -> Iterator[Probes]:
    """Real rows with one cell changed: to every level or to zero, then to a missing value."""
    columns = check_rows.schema.columns
    features = _at_most(np.unique(features), _room(check_rows) // 2)
    values = [_plain_values(columns[j]) for j in features]
    feature = np.repeat(features, [len(each) for each in values])
    chosen = _at_most(np.arange(len(feature)), _room(check_rows))
    yield _changed(check_rows, feature[chosen], np.concatenate(values)[chosen])
    features = np.repeat(features[[_can_be_missing(columns[j]) for j in features]], 2)
    yield _changed(check_rows, features, np.full(len(features), np.nan))


def node_probes(forest: Forest, encoding: DirectEncoding, check_rows: Table) -> Iterator[Probes]:
    """Rows that reach a node: with values around its split, then with missing ones."""
    inner = np.flatnonzero(forest.right >= 0)
    if not len(inner):
        return
    rng = np.random.default_rng(0)
    steering = _Steering(forest, encoding, check_rows, rng)
    count = min(_AT_THRESHOLDS, _room(check_rows), 12 * len(inner))
    nodes = np.resize(_at_most(inner, count // 2), count)  # each node at least twice
    yield steering.probes(nodes, turn=np.arange(count) // min(len(inner), count // 2))
    columns = check_rows.schema.columns
    allowed = np.array([_can_be_missing(columns[j]) for j in encoding.owner])
    nodes = _at_most(inner[allowed[forest.column[inner]]], min(_AT_MISSING, _room(check_rows)))
    if len(nodes):
        yield steering.probes(nodes, turn=None)


def without_refused(probes: Iterable[Probes], encoding: DirectEncoding) -> Iterator[Probes]:
    """Without missing labels where the reading refuses them, as it will for every method."""
    refusing = []
    for position, feature in zip(encoding.positions.tolist(), encoding.owner, strict=True):
        try:
            if labels := encoding.inputs.labels.get(position):
                labels.codes(position, [None])
        except ValueError:
            refusing.append(feature)
    for rows, feature in probes:
        kept = ~(np.isin(feature, refusing) & np.isnan(rows[np.arange(len(rows)), feature]))
        yield Probes(rows[kept], feature[kept])


def _room(check_rows: Table) -> int:
    return max(16, min(4096, BLOCK_CELLS // len(check_rows.schema.columns)))


def _at_most(items: Ints, count: int) -> Ints:
    if len(items) <= count:
        return items
    return np.sort(np.random.default_rng(0).choice(items, count, replace=False))


def _plain_values(column: Column) -> Floats:
    return np.arange(len(column.levels) if column.is_categorical else 1, dtype=np.float64)


def _can_be_missing(column: Column) -> bool:
    """A missing value would change a boolean column's dtype, and so how the model reads it."""
    return not any(isinstance(level, bool) for level in column.levels[:1])


def _real_rows(check_rows: Table, count: int) -> Floats:
    return check_rows.rows(np.arange(count) % check_rows.n_rows)


def _changed(check_rows: Table, feature: Ints, values: Floats) -> Probes:
    rows = _real_rows(check_rows, len(feature))
    rows[np.arange(len(rows)), feature] = values
    return Probes(rows, feature)


class _Turns(NamedTuple):
    """The turns that the probes must take, sorted by probe."""

    probe: Ints
    node: Ints
    left: Bools

    def where(self, chosen: Bools) -> "_Turns":
        return _Turns(self.probe[chosen], self.node[chosen], self.left[chosen])


class _Steering:
    def __init__(
        self, forest: Forest, encoding: DirectEncoding, check_rows: Table, rng: np.random.Generator
    ) -> None:
        self.forest, self.encoding, self.check_rows, self.rng = forest, encoding, check_rows, rng
        self.columns = [check_rows.schema.columns[j] for j in encoding.owner]
        self.is_discrete = np.zeros(len(self.columns), np.bool_)
        self.is_discrete[forest.column[forest.table_size > 0]] = True
        pairs = zip(encoding.positions.tolist(), self.columns, strict=True)
        self.is_discrete |= np.array([encoding.inputs.translates(*pair) for pair in pairs])
        self.is_whole = np.array([column.is_integer for column in self.columns])
        self.is_single = np.array([column.dtype == np.float32 for column in self.columns])

    def probes(self, nodes: Ints, turn: Ints | None) -> Probes:
        """Even `turn`s go left at their node, odd ones right; without any, the value is missing."""
        rows, each = _real_rows(self.check_rows, len(nodes)), np.arange(len(nodes))
        column = self.forest.column[nodes]
        feature = self.encoding.owner[column]
        turns = self._path(nodes, None if turn is None else turn % 2 == 0)
        tested = self.forest.column[turns.node]
        self._steer_numbers(rows, turns.where(~self.is_discrete[tested]))
        for i in np.unique(tested[self.is_discrete[tested]]).tolist():
            self._steer_levels(rows, i, turns.where(tested == i))
        if turn is None:
            rows[each, feature] = np.nan
        else:
            at = each[~self.is_discrete[column]]
            rows[at, feature[at]] = self._telling_values(nodes[at], turn[at])
        return Probes(rows, feature)

    def _path(self, nodes: Ints, last_left: Bools | None) -> _Turns:
        probe = np.arange(len(nodes))
        steps = [] if last_left is None else [(probe, nodes, last_left)]
        while len(nodes):
            parent = self.forest.parent[nodes]
            below_root = parent >= 0
            left = (nodes == parent + 1)[below_root]
            probe, nodes = probe[below_root], parent[below_root]
            steps.append((probe, nodes, left))
        probe, node, left = (np.concatenate(parts) for parts in zip(*steps, strict=True))
        order = np.argsort(probe, kind="stable")
        return _Turns(probe[order], node[order], left[order])

    def _beside(self, nodes: Ints) -> tuple[Floats, Floats]:
        """The values nearest to each threshold that go left and right, and that X can hold."""
        column = self.forest.column[nodes]
        threshold = np.clip(self.forest.threshold[nodes], -_LARGEST / 2, _LARGEST / 2)
        low = threshold.astype(np.float32)
        low = np.where(low > threshold, np.nextafter(low, np.float32(-np.inf)), low)
        single = self.is_single[column] | (self.encoding.inputs.precision is np.float32)
        below = np.where(single, low, threshold)
        above = np.where(single, np.nextafter(low, np.float32(np.inf)), np.nextafter(below, np.inf))
        whole = self.is_whole[column] & (np.abs(threshold) < 2**31)
        return np.where(whole, np.floor(below), below), np.where(whole, np.ceil(above), above)

    def _telling_values(self, nodes: Ints, turn: Ints) -> Floats:
        """Either side of the threshold; then, now and again, what only rounding or zero decides."""
        below, above = self._beside(nodes)
        column = self.forest.column[nodes]
        is_double = ~(self.is_single | self.is_whole)[column]
        between = below + (above - below) * np.where(turn % 2, 0.625, 0.375)
        rounded = is_double & (self.rng.random(len(nodes)) < 0.25) & (np.abs(above) < 2**31)
        values = np.where(rounded, between, np.where(turn % 2, above, below))
        return np.where(turn == 4, 0.0, values)

    def _steer_numbers(self, rows: Floats, turns: _Turns) -> None:
        below, above = self._beside(turns.node)
        cells = turns.probe, self.encoding.owner[self.forest.column[turns.node]]
        np.fmin.at(rows, (cells[0][turns.left], cells[1][turns.left]), below[turns.left])
        np.fmax.at(rows, (cells[0][~turns.left], cells[1][~turns.left]), above[~turns.left])
        # Only NaN gets past an infinite threshold. It would widen a column of integers.
        by_nan = ~turns.left & np.isposinf(self.forest.threshold[turns.node])
        by_nan &= ~self.is_whole[self.forest.column[turns.node]]
        rows[cells[0][by_nan], cells[1][by_nan]] = np.nan

    def _steer_levels(self, rows: Floats, i: int, turns: _Turns) -> None:
        """Give each probe a random level among those that take most of its turns."""
        options, encoded = self._options(i)
        if not len(options):
            return
        follows = _goes_left(self.forest, turns.node, encoded) == turns.left[:, None]
        probe, starts = np.unique(turns.probe, return_index=True)
        score = np.add.reduceat(follows, starts, dtype=np.int32)
        best = (score + self.rng.random(score.shape, np.float32)).argmax(axis=1)
        rows[probe, self.encoding.owner[i]] = options[best]

    def _options(self, i: int) -> tuple[Floats, Floats]:
        """Numbers that column i can take, and their codes. Refused ones are left out."""
        inputs, column = self.encoding.inputs, self.columns[i]
        position, seen = self.encoding.positions[i : i + 1], self._seen(i)
        options: Array = seen
        if column.is_categorical:
            options = np.arange(len(column.levels), dtype=np.float64)
        elif labels := inputs.labels.get(int(position[0])):
            options = np.union1d(seen, [x for x in labels.known if isinstance(x, int | float)])
        options = options[_at_most(np.arange(len(options)), _MAX_STEERED_LEVELS)]
        try:
            return options, inputs.encode(options[:, None], position, {0: column})[:, 0]
        except ValueError:
            return seen, inputs.encode(seen[:, None], position, {0: column})[:, 0]

    def _seen(self, i: int) -> Floats:
        seen = np.unique(self.check_rows.column(int(self.encoding.owner[i])))
        return seen[~np.isnan(seen)]


def _goes_left(forest: Forest, nodes: Ints, values: Floats) -> Bools:
    """`(nodes, values)`."""
    last = forest.table_size[nodes, None] - 1
    code = np.where((values >= 0) & (values < last), values, np.maximum(last, 0)).astype(np.int64)
    by_level = forest.tables[forest.table_start[nodes, None] + code]
    left = np.where(last >= 0, by_level, values <= forest.threshold[nodes, None])
    return np.where(np.isnan(values), forest.missing_left[nodes, None], left)
