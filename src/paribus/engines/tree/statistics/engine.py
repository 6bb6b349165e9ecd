"""The engine for CatBoost's trees where a statistic combines several columns.

A split then belongs to no one feature, which the other kernels rely on. So rows are changed as
the generic engine changes them, and only what follows from the changed columns is found again.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from paribus.data.dataset import BLOCK_CELLS
from paribus.data.table.schema import Schema
from paribus.data.types import Bools, Floats, Groups, Ints, Scale, Words
from paribus.engines.contract import ExactShapley, Sweep, Walker
from paribus.engines.encoded_rows import encoded_points
from paribus.engines.tree.base import ForestEngine
from paribus.engines.tree.orders.combinations import CombinationsWalker
from paribus.engines.tree.pieces import slices
from paribus.engines.tree.statistics.columns import all_columns, look_up
from paribus.engines.tree.statistics.oblivious import ObliviousTrees
from paribus.models.predictor import Predictor
from paribus.models.tree_model import TreeModel

_BLOCK_ROWS = 1024


class CombinationsEngine(ForestEngine):
    def __init__(self, predictor: Predictor, schema: Schema, trees: TreeModel) -> None:
        super().__init__(predictor, schema, trees)
        assert trees.statistics is not None
        self.statistics, self.oblivious = trees.statistics, ObliviousTrees.of(trees.forest)

    def block_rows(self, per_row: int, held: int | None = None) -> int:
        width = self._width + len(self.statistics.value_starts)
        cells_per_row = max(width, (held or per_row) * self.n_outputs)
        return max(1, min(_BLOCK_ROWS, BLOCK_CELLS // cells_per_row))

    def _scores(self, encoded: Floats) -> Floats:
        parts = [_Rows(self, encoded[part]).scores for part in slices(len(encoded), _BLOCK_ROWS)]
        return np.concatenate([np.empty((0, self.n_outputs)), *parts])

    def curves(self, rows: Floats, sweeps: Sequence[Sweep], scale: Scale) -> Iterator[Floats]:
        own, owner = self._encode(rows), self.trees.encoding.owner
        block, encoded = _Rows(self, own), encoded_points(sweeps, rows[0], self._encode, owner)
        for sweep, points in zip(sweeps, encoded, strict=True):
            inputs = self._inputs(sweep.features)
            scores = np.empty((len(points), *block.scores.shape))
            answers, before = block.answers, block.scores
            for point, out in zip(points, scores, strict=True):
                # From one point to the next, few trees change.
                answers, change = block.changed(inputs, point, answers)
                before = np.add(before, change, out=out)
            block.put(inputs, own[:, inputs])
            yield self._on_scale(scores.swapaxes(0, 1), scale)

    def swapped(
        self, rows: Floats, donors: Sequence[Floats], groups: Groups, scale: Scale
    ) -> Iterator[Floats]:
        own, others = self._encode(rows), [self._encode(donor) for donor in donors]
        block = _Rows(self, own)
        for inputs in map(self._inputs, groups):
            changes = [block.changed(inputs, each[:, inputs], block.answers)[1] for each in others]
            block.put(inputs, own[:, inputs])
            yield self._on_scale(self._with_ties(block.scores + changes, scale), scale)

    def _cover_curves(self, row: Floats, sweeps: Sequence[Sweep]) -> list[Floats]:
        raise ValueError(
            'background="training" gives no curves for a CatBoost model whose target statistics '
            "combine columns. Leave background out, or pass a table."
        )

    def _cover_shapley(self) -> ExactShapley:
        from paribus.engines.tree.statistics.shares import SharedShapley

        return SharedShapley(self.trees, self.schema)

    def walker(self, groups: Groups, scale: Scale) -> Walker | None:
        if not self._is_sum_of_leaves(scale):
            return None
        return CombinationsWalker(self.trees, self.oblivious, self.schema, groups)

    def _inputs(self, features: Sequence[int]) -> Ints:
        return np.flatnonzero(np.isin(self.trees.encoding.owner, features))


class _Rows:
    """Encoded rows whose inputs are changed in place. `answers` and `scores` stay the first."""

    def __init__(self, engine: CombinationsEngine, encoded: Floats) -> None:
        self._forest, self._trees = engine.trees.forest, engine.oblivious
        self._statistics, self._n_rows = engine.statistics, len(encoded)
        self._columns = all_columns(self._statistics, encoded)
        self.answers = self._trees.answers(self._forest, self._columns)
        self.scores = self._forest.base + self._sum(
            self.answers, np.arange(len(self._forest.depth))
        )

    def put(self, inputs: Ints, values: Floats) -> Bools:
        """Give some inputs new values, by row or for all rows; mark the columns that may differ."""
        self._columns[inputs, : self._n_rows] = np.atleast_2d(values).T
        return look_up(self._statistics, self._columns, inputs)

    def changed(self, inputs: Ints, values: Floats, before: Words) -> tuple[Words, Floats]:
        """The answers with new values, and `(n, k)`: what that adds to the scores of `before`."""
        answers, is_changed = before.copy(), self.put(inputs, values)
        trees = self._trees.answer_again(self._forest, self._columns, is_changed, answers)
        return answers, self._sum(answers, trees) - self._sum(before, trees)

    def _sum(self, answers: Words, trees: Ints) -> Floats:
        return self._trees.scores(answers, trees)[:, : self._n_rows].T
