"""What the engines share that answer from a forest, and never call the model."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from paribus.data.precision import TIE_DECIMALS
from paribus.data.table.schema import Schema
from paribus.data.types import Bools, Floats, Groups, Ints, Scale
from paribus.engines.contract import Covers, Engine, ExactShapley, Splits, Sweep
from paribus.engines.encoded_rows import encoded_points, mixed_rows
from paribus.engines.threads import parallel_map
from paribus.engines.tree.pieces import slices
from paribus.models.predictor import Predictor
from paribus.models.tree_model import TreeModel

_SOME_JUMPS = 2
"""Stands for any number of them."""


class ForestEngine(Engine):
    name = "tree"

    def __init__(self, predictor: Predictor, schema: Schema, trees: TreeModel) -> None:
        super().__init__(predictor, schema)
        self.trees = trees

    @property
    def calls_model(self) -> bool:
        return False

    def __reduce__(self) -> tuple[Any, ...]:
        """Without what is cached, which is quicker made again than sent."""
        return type(self), (self.predictor, self.schema, self.trees)

    @abstractmethod
    def _scores(self, encoded: Floats) -> Floats:
        """`(n, k)` sums of the forest."""

    def predict(self, rows: Floats, scale: Scale) -> Floats:
        scores = self._scores(self._encode(rows))
        return self._on_scale(self._with_ties(scores, scale), scale)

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
        parts = parallel_map(lambda part: self._scores(mixed(part)), slices(len(pairs), size))
        scores = np.concatenate([np.empty((0, self.n_outputs)), *parts])
        return self._on_scale(self._with_ties(scores, scale), scale)

    def splits(self) -> Splits:
        forest, statistics = self.trees.forest, self.trees.statistics
        columns = np.flatnonzero(np.bincount(forest.column + 1)[1:])
        if statistics is not None:
            columns = np.append(columns[columns < statistics.first], statistics.column)
        owners = self.trees.encoding.owner[columns]
        return Splits(np.isin(np.arange(len(self.schema.columns)), owners), self._may_jump)

    def _may_jump(self, row: Floats, sweep: Sweep) -> Ints:
        owner = self.trees.encoding.owner
        (encoded,) = encoded_points([sweep], row, self._encode, owner)
        columns, jumps = np.isin(owner, sweep.features), np.zeros(len(encoded) - 1, np.intp)
        for column, values in zip(np.flatnonzero(columns).tolist(), encoded.T, strict=True):
            missing, cuts = np.isnan(values), self._cuts(column)
            sides = values if cuts is None else cuts.searchsorted(values)
            changes = np.abs(np.diff(np.where(missing, -1, sides)))
            is_uncounted = (cuts is None) | missing[1:] | missing[:-1]
            differs = (changes > 0) | (missing[1:] != missing[:-1])
            jumps += np.where(is_uncounted, _SOME_JUMPS * differs, changes).astype(np.intp)
        return jumps

    @cached_property
    def _cuts(self) -> Callable[[int], Floats | None]:
        return cache(partial(_cuts, self.trees))

    def covers(self, scale: Scale) -> Covers | None:
        has_covers = self.trees.has_covers and self._is_sum_of_leaves(scale)
        return Covers(self._cover_curves, self._cover_shapley) if has_covers else None

    @abstractmethod
    def _cover_curves(self, row: Floats, sweeps: Sequence[Sweep]) -> list[Floats]: ...

    @abstractmethod
    def _cover_shapley(self) -> ExactShapley: ...

    def resolution(self, scale: Scale) -> float:
        is_probability = scale == "response" and self.predictor.units == "probability"
        return 10.0**-TIE_DECIMALS if is_probability else 0.0

    def _is_sum_of_leaves(self, scale: Scale) -> bool:
        return self.trees.link is None or (scale == "raw" and self.predictor.link is not None)

    def _on_scale(self, scores: Floats, scale: Scale) -> Floats:
        link = self.trees.link
        return scores if link is None or self._is_sum_of_leaves(scale) else link.respond(scores)

    def _with_ties(self, scores: Floats, scale: Scale) -> Floats:
        """Equal votes, summed in another order, differ in their last bits. Losses such as AUC and
        accuracy would rank rows by that noise, so a classifier's scores are rounded, in place.
        """
        return scores.round(TIE_DECIMALS, out=scores) if self.resolution(scale) else scores

    @property
    def _width(self) -> int:
        return max(len(self.schema.owner), len(self.trees.encoding.owner))

    def _encode(self, rows: Floats) -> Floats:
        return self.trees.encoding(self.schema, rows)


def _cuts(trees: TreeModel, column: int) -> Floats | None:
    """The ascending thresholds on an encoded column, or None where it is read as labels."""
    forest, statistics = trees.forest, trees.statistics
    nodes = np.flatnonzero(forest.column == column)
    cuts = forest.threshold[nodes]
    if statistics is not None:
        parts = statistics.column == column
        if np.isnan(statistics.low[parts]).any():
            return None
        cuts = np.concatenate([cuts, statistics.low[parts], statistics.high[parts]])
    return None if forest.table_size[nodes].any() else np.unique(cuts)
