"""The tree engine: it answers from the forest itself, and never calls the model."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from paribus.data.dataset import BLOCK_CELLS
from paribus.data.schema import Schema
from paribus.data.types import Bools, Floats, Groups, Ints, Scale
from paribus.engines.contract import Engine, ExactShapley, Sweep, encoded_points, mixed_rows
from paribus.engines.tree.averages import MAX_TREE_NODES, score_sums
from paribus.engines.tree.covers import cover_scores
from paribus.engines.tree.curves import curve_scores
from paribus.engines.tree.index import SplitIndex, Splits
from paribus.engines.tree.points import Points, make_points
from paribus.engines.tree.routing import BLOCK_ROWS, raw_scores, route
from paribus.engines.tree.splits import by_column
from paribus.engines.tree.swaps import swapped_scores
from paribus.models.predictor import Predictor
from paribus.models.tree_model import TreeModel


class TreeEngine(Engine):
    name = "tree"

    def __init__(self, predictor: Predictor, schema: Schema, trees: TreeModel) -> None:
        super().__init__(predictor, schema)
        self.trees = trees

    def __getstate__(self) -> dict[str, Any]:
        return {name: vars(self)[name] for name in ("predictor", "schema", "trees")}

    def block_rows(self, per_row: int, held: int | None = None) -> int:
        width = max(len(self.schema.columns), len(self.trees.encoding.owner))
        results = (held or per_row) * self.n_outputs
        cells_per_row = max(width, results, len(self.trees.forest.output))
        return max(1, min(BLOCK_ROWS, BLOCK_CELLS // cells_per_row))

    def predict(self, rows: Floats, scale: Scale) -> Floats:
        return self._on_scale(raw_scores(self.trees.forest, self._encode(rows)), scale)

    def curves(self, rows: Floats, sweeps: Sequence[Sweep], scale: Scale) -> Iterator[Floats]:
        forest, columns = self.trees.forest, by_column(self._encode(rows))
        routes = route(forest, columns, len(rows))
        for sweep in sweeps:
            scores = curve_scores(forest, columns, routes, *self._prepared(sweep, rows[0]))
            yield self._on_scale(scores.T, scale)

    def swapped(
        self, rows: Floats, donors: Sequence[Floats], groups: Groups, scale: Scale
    ) -> Iterator[Floats]:
        forest, columns = self.trees.forest, by_column(self._encode(rows))
        routes = route(forest, columns, len(rows))
        others = [self._encode(donor).T for donor in donors]
        for group in groups:
            splits = self._index.splits(group)
            own = columns[splits.columns]
            scores = np.empty((len(donors), len(rows), self.n_outputs))
            for other, out in zip(others, scores, strict=True):
                columns[splits.columns, : len(rows)] = other[splits.columns]
                out[:] = swapped_scores(forest, routes, splits, columns).T
            columns[splits.columns] = own
            yield self._on_scale(scores, scale)

    def coalitions(
        self,
        rows: Floats,
        donors: Floats,
        pairs: Ints,
        present: Bools,
        groups: Groups,
        scale: Scale,
    ) -> Floats:
        owner, size = self.trees.encoding.owner, self.block_rows(1)
        mixed = mixed_rows(self._encode(rows), self._encode(donors), pairs, present, groups, owner)
        scores = np.empty((len(pairs), self.n_outputs))
        for start in range(0, len(pairs), size):
            part = slice(start, start + size)
            scores[part] = raw_scores(self.trees.forest, mixed(part))
        return self._on_scale(scores, scale)

    def sums_are_fast(self, scale: Scale) -> bool:
        largest_tree = np.diff(self.trees.forest.roots).max()
        return self._is_sum_of_leaves(scale) and bool(largest_tree <= MAX_TREE_NODES)

    def curve_sums(
        self, rows: Floats, weights: Floats, sweeps: Sequence[Sweep], scale: Scale
    ) -> list[Floats]:
        if not self.sums_are_fast(scale):
            return super().curve_sums(rows, weights, sweeps, scale)
        prepared = [self._prepared(sweep, rows[0]) for sweep in sweeps]
        return score_sums(self.trees.forest, by_column(self._encode(rows)), weights, prepared)

    def training_curves(self, row: Floats, sweeps: Sequence[Sweep]) -> list[Floats]:
        return [cover_scores(self.trees.forest, self._prepared(sweep, row)[1]) for sweep in sweeps]

    def shapley(self, scale: Scale) -> ExactShapley | None:
        from paribus.engines.tree.shapley import TreeShapley

        return TreeShapley(self.trees, self.schema) if self._is_sum_of_leaves(scale) else None

    def _is_sum_of_leaves(self, scale: Scale) -> bool:
        return self.trees.link is None or (scale == "raw" and self.predictor.link is not None)

    def _on_scale(self, scores: Floats, scale: Scale) -> Floats:
        link = self.trees.link
        return scores if link is None or self._is_sum_of_leaves(scale) else link.respond(scores)

    def _encode(self, rows: Floats) -> Floats:
        return self.trees.encoding(self.schema, rows)

    @cached_property
    def _index(self) -> SplitIndex:
        return SplitIndex(self.trees.forest, self.trees.encoding.owner, len(self.schema.columns))

    @cached_property
    def _sweeps(self) -> WeakKeyDictionary[Sweep, tuple[Splits, Points]]:
        """Every block meets the same sweeps, and a pipeline is slow to encode them."""
        return WeakKeyDictionary()

    def _prepared(self, sweep: Sweep, row: Floats) -> tuple[Splits, Points]:
        if sweep not in self._sweeps:
            splits = self._index.splits(sweep.features)
            encoded = encoded_points(sweep, row, self._encode, splits.columns)
            points = make_points(encoded, splits, len(self.trees.encoding.owner))
            self._sweeps[sweep] = splits, points
        return self._sweeps[sweep]
