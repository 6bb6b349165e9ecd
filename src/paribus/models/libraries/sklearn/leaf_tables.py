"""Trees with other numbers at their leaves: the sums inside AdaBoost and isolation forests."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from paribus.data.types import Floats, Ints
from paribus.models.description import Description
from paribus.models.libraries.sklearn.trees import read
from paribus.models.trees.reading import Reading


class LeafTables(BaseEstimator):  # type: ignore[misc]
    """Tree t reads `columns[t]`, and adds its leaf's row of `values[t]` from `outputs[t]` on."""

    def __init__(
        self,
        trees: Sequence[Any],
        values: Sequence[Floats],
        outputs: Sequence[int],
        columns: Sequence[Ints],
    ) -> None:
        self.trees, self.values, self.outputs, self.columns = trees, values, outputs, columns

    @property
    def width(self) -> int:
        return max(self.outputs) + int(self.values[0].shape[1])

    def fit(self, *data: Any) -> None:
        """A pipeline predicts only through a last step that has this method."""
        raise TypeError("These trees are fitted already.")

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def predict(self, table: Any) -> Floats:
        cells = np.asarray(table.toarray() if sparse.issparse(table) else table, np.float32)
        sums = np.zeros((len(cells), self.width))
        members = zip(self.trees, self.values, self.outputs, self.columns, strict=True)
        for tree, values, first, columns in members:
            leaves = tree.tree_.apply(np.ascontiguousarray(cells[:, columns]))
            sums[:, first : first + values.shape[1]] += values[leaves]
        return sums

    def describe(self) -> Description:
        return Description(self, read=self._read)

    def _read(self, table: Any) -> Reading:
        parts = [read(tree, table) for tree in self.trees]
        members = zip(parts, self.values, self.outputs, self.columns, strict=True)
        trees = [
            replace(tree, value=value, output=output, column=columns[np.maximum(tree.column, 0)])
            for part, value, output, columns in members
            for tree in part.trees
        ]
        return replace(parts[0], trees=trees, base=np.zeros(self.width))
