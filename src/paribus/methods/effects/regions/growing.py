"""A small regression tree from the other features to the centred curves.

Half of the rows choose the splits, a quarter prunes them, and the last quarter scores the result.
A cluster stays whole, in one of these parts.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from paribus.data.dataset import BLOCK_CELLS, Table
from paribus.data.folds import deal
from paribus.data.moments import Moments
from paribus.data.types import Bools, Floats, Ints
from paribus.methods.effects.regions.splits import Gain, Split, Splitter, settled

_SEARCHED_ROWS = 20_000
_CLEAN = 0.9
"""A split that removes this share of its rows' disagreement stays, however small that is."""
_OF_DISAGREEMENT, _OF_EFFECT = 0.02, 0.01
"""Any other must remove this share of all disagreement, and either that share of the curves' whole
size or half of all disagreement. Less is the noise of fitting."""
_WEAK = 0.15
"""Where the best first split removes less than this share, a hidden one is looked for."""
_PROBED_FEATURES, _PROBED_ROWS = 30, 500


@dataclass(frozen=True, eq=False)
class Node:
    mean: Floats
    """The curve of the rows that chose the splits."""
    split: Split | None = None
    children: tuple["Node", ...] = ()

    def parted(self, table: Table, rows: Ints) -> Iterator[tuple["Node", Ints]]:
        if self.split is not None:
            left = self.split.goes_left(table.column(self.split.feature)[rows])
            yield from zip(self.children, (rows[left], rows[~left]), strict=True)


class Grower:
    def __init__(
        self, table: Table, feature: int, curves: Floats, noise: float, min_share: float, seed: int
    ) -> None:
        """`curves` are `(n, points)`. Differences up to `noise` are only rounding."""
        self.table, self.curves, self.noise = table, curves, noise
        self.least_weight = max(min_share * (1 - 1e-12), 1e-12) * table.weights.sum()
        plain, n_features = replace(table, origin=None), len(table.schema.columns)
        size = min(_SEARCHED_ROWS, max(1_000, BLOCK_CELLS // max(n_features, curves.shape[1])))
        self.searched = plain.sample(size, seed).positions
        self.learns, self.prunes, self.scores = _roles(plain, self.searched, seed)
        sample, others = table.take(self.searched), (j for j in range(n_features) if j != feature)
        learning = sample.weights * self.learns[self.searched]
        least = min_share * sample.weights.sum()
        self.splitter = Splitter(sample, others, curves[self.searched], learning, least)

    def tree(self, max_depth: int) -> tuple[Node, float]:
        """The tree, and the share of the disagreement that it removes on the scoring rows."""
        everything = np.arange(self.table.n_rows)
        root = self._grown(np.arange(len(self.searched)), max_depth, looks_ahead=max_depth > 1)
        root, flat = self._settled(root, everything, self.learns), Node(root.mean)
        disagreement = self._loss(flat, self.prunes)
        notable = min(_OF_EFFECT * self._loss(Node(0 * root.mean), self.prunes), disagreement / 2)
        least_gain = max(_OF_DISAGREEMENT * disagreement, notable)
        root = self._pruned(root, everything[self.prunes], least_gain)
        root = self._settled(root, everything, self.learns | self.prunes)
        before, after = (self._loss(each, self.scores) for each in (flat, root))
        explained = max(0.0, 1 - after / before) if before else 0.0
        return self._settled(root, everything, self.table.weights > 0), explained

    def _loss(self, node: Node, mask: Bools) -> float:
        return float(self.table.weights[mask] @ self._misses(node, np.flatnonzero(mask)))

    def _grown(self, places: Ints, depth: int, looks_ahead: bool = False) -> Node:
        """`places` are positions among the searched rows."""
        rows = self.searched[places]
        rows = rows[self.learns[rows]]
        moments = Moments.of(self.curves[rows], self.table.weights[rows])
        if not depth or moments.spread.max() <= self.noise:
            return Node(moments.mean)
        best = self.splitter.best(places)
        if looks_ahead and best and best.size < _WEAK * moments.squares.sum():
            best = self._hidden(places, best)
        if best is None:
            return Node(moments.mean)
        sides = self._sides(best.split, places)
        return Node(moments.mean, best.split, tuple(self._grown(each, depth - 1) for each in sides))

    def _sides(self, split: Split, places: Ints) -> tuple[Ints, Ints]:
        left = split.goes_left(self.splitter.table.column(split.feature)[places])
        return places[left], places[~left]

    def _hidden(self, places: Ints, best: Gain) -> Gain:
        """Opposite corners cancel in either feature alone, but not within one half of the other."""
        halves = [self._half(j, places) for j in self.splitter.features[:_PROBED_FEATURES]]
        probes = (self.splitter.best(each[:: 1 + len(each) // _PROBED_ROWS], 0) for each in halves)
        sizes = [probe.size if probe else 0.0 for probe in probes]
        other = self.splitter.best(halves[int(np.argmax(sizes))])
        if other is None or self._two_deep(other.split, places) <= best.size + self._two_deep(
            best.split, places
        ):
            return best
        return other

    def _half(self, feature: int, places: Ints) -> Ints:
        numbers = self.splitter.table.column(feature)[places]
        below = numbers < (middle := np.sort(numbers)[len(places) // 2])
        return np.asarray(places[below if below.any() else numbers == middle])

    def _two_deep(self, split: Split, places: Ints) -> float:
        gains = (self.splitter.best(side) for side in self._sides(split, places))
        return sum(gain.size for gain in gains if gain)

    def _misses(self, node: Node, rows: Ints) -> Floats:
        """Each row's squared distance from the curve of its leaf."""
        if node.split is None:
            differences = self.curves[rows] - node.mean
            return np.asarray(np.einsum("ng,ng->n", differences, differences))
        misses = np.empty(len(rows))
        for child, own in node.parted(self.table, rows):
            misses[np.searchsorted(rows, own)] = self._misses(child, own)
        return misses

    def _pruned(self, node: Node, rows: Ints, least_gain: float) -> Node:
        if node.split is None:
            return node
        parts = node.parted(self.table, rows)
        node = replace(node, children=tuple(self._pruned(*part, least_gain) for part in parts))
        leaf, weights = Node(node.mean), self.table.weights[rows]
        before = self._misses(leaf, rows)
        gains = before - self._misses(node, rows)
        clusters = None if self.table.clusters is None else self.table.clusters[rows]
        moments, gain = Moments.of(gains, weights, clusters), weights @ gains
        is_clear = gain >= least_gain and moments.mean > 2 * moments.std_error
        return node if is_clear or gain > _CLEAN * (weights @ before) > 0 else leaf

    def _settled(self, node: Node, rows: Ints, has_say: Bools) -> Node:
        """The same tree, with the rows that have a say on their right sides of each boundary."""
        if node.split is None:
            return node
        j, weights = node.split.feature, self.table.weights[rows]
        numbers, column = self.table.column(j)[rows], self.table.schema.columns[j]
        left, right = (self._misses(child, rows) for child in node.children)
        leaning = weights * has_say[rows] * (right - left)
        split = settled(node.split, column, numbers, weights, leaning, self.least_weight)
        if split is None:
            return Node(node.mean)
        node = replace(node, split=split)
        parts = node.parted(self.table, rows)
        return replace(node, children=tuple(self._settled(*part, has_say) for part in parts))


def _roles(table: Table, searched: Ints, seed: int) -> tuple[Bools, Bools, Bools]:
    """The rows that choose the splits, those that prune them, and those that score the result."""
    counted = table.weights > 0
    if table.clusters is not None:
        quarter = deal(table, None, 4, seed)
        learns = _mask(table, searched) & (quarter % 2 == 0)
        return learns, counted & (quarter == 1), counted & (quarter == 3)
    sizes = (-(-len(searched) // 2), 3 * len(searched) // 4)
    learns, chooses = (_mask(table, table.sample(each, seed).positions) for each in sizes)
    return learns, chooses & ~learns, counted & ~chooses & ~learns


def _mask(table: Table, positions: Ints) -> Bools:
    mask = np.zeros(table.n_rows, np.bool_)
    mask[positions] = True
    return mask
