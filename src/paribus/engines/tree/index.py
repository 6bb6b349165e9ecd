"""Finding the splits that test some features: the only places where changing them matters."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from paribus.data.types import Ints
from paribus.models.forest import Forest


class Splits(NamedTuple):
    nodes: Ints
    """Ascending, so tree by tree and parents first."""
    trees: Ints
    """The tree of each node."""
    columns: Ints
    """The encoded columns of the features."""


class SplitIndex:
    def __init__(self, forest: Forest, owner: Ints, n_features: int) -> None:
        inner = np.flatnonzero(forest.right >= 0)
        feature = owner[forest.column[inner]].astype(np.min_scalar_type(n_features))
        order = np.argsort(feature, kind="stable")
        self._nodes = inner[order]
        self._starts = np.searchsorted(feature[order], np.arange(n_features + 1))
        self._tree = np.repeat(np.arange(len(forest.output)), np.diff(forest.roots))
        self._owner = owner

    def splits(self, features: Sequence[int]) -> Splits:
        parts = [self._nodes[self._starts[j] : self._starts[j + 1]] for j in features]
        if len(features) == 1:
            nodes, owned = parts[0], self._owner == features[0]
        else:
            nodes, owned = np.sort(np.concatenate(parts)), np.isin(self._owner, features)
        return Splits(nodes, self._tree[nodes], np.flatnonzero(owned))
