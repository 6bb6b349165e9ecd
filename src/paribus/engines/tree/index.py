"""Finding the splits that test some features: the only places where changing them matters."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from paribus.data.types import Ints
from paribus.engines.contract import group_of_feature
from paribus.models.trees.forest import Forest

_REMEMBERED = 256
"""Every block asks for the same groups of features."""


class GroupSplits(NamedTuple):
    nodes: Ints
    """Ascending, so tree by tree and parents first."""
    trees: Ints
    """The tree of each node."""
    columns: Ints
    """The encoded columns of the features."""
    slot: Ints
    """By encoded column: its place in `columns`, or -1."""


class SplitIndex:
    def __init__(self, forest: Forest, owner: Ints, n_features: int) -> None:
        inner = np.flatnonzero(forest.right >= 0)
        feature = owner[forest.column[inner]].astype(np.min_scalar_type(n_features))
        order = np.argsort(feature, kind="stable")
        self._nodes = inner[order]
        self._starts = np.searchsorted(feature[order], np.arange(n_features + 1))
        self._tree = np.repeat(np.arange(len(forest.output), dtype=np.int32), np.diff(forest.roots))
        self._owner = owner
        self._known: dict[tuple[int, ...], GroupSplits] = {}

    def splits(self, features: tuple[int, ...]) -> GroupSplits:
        found = self._known.get(features) or self._find(features)
        if len(self._known) < _REMEMBERED:
            self._known[features] = found
        return found

    def _find(self, features: tuple[int, ...]) -> GroupSplits:
        parts = [self._nodes[self._starts[j] : self._starts[j + 1]] for j in features]
        parts = parts or [self._nodes[:0]]
        if len(features) == 1:
            nodes, owned = parts[0], self._owner == features[0]
        else:
            nodes, owned = np.sort(np.concatenate(parts)), np.isin(self._owner, features)
        columns, slot = np.flatnonzero(owned), np.full(len(owned), -1, np.int32)
        slot[columns] = np.arange(len(columns))
        return GroupSplits(nodes, self._tree[nodes], columns, slot)


def group_of_column(groups: Sequence[GroupSplits]) -> Ints:
    """By encoded column: the position of its group, or -1."""
    return group_of_feature([splits.columns.tolist() for splits in groups], len(groups[0].slot))
