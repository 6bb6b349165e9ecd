"""The tree engine, for forests in which each split belongs to one feature."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, partial, reduce
from weakref import WeakKeyDictionary

import numpy as np

from paribus.data.dataset import BLOCK_CELLS
from paribus.data.types import Floats, Groups, Ints, Scale
from paribus.engines.contract import ExactShapley, Sums, Sweep
from paribus.engines.encoded_rows import disjoint_runs, encoded_points
from paribus.engines.runner import merge
from paribus.engines.threads import parallel_map
from paribus.engines.tree.base import ForestEngine
from paribus.engines.tree.bitsets.averages import PART_ROWS, EncodedRows, make_part, score_sums
from paribus.engines.tree.bitsets.decisions import TreeBatch, make_batches
from paribus.engines.tree.bitsets.rowsets import SET_ROWS
from paribus.engines.tree.bitsets.swaps import own_scores, swapped_scores
from paribus.engines.tree.covers import cover_scores
from paribus.engines.tree.crossovers import (
    bitsets_predict_faster,
    bitsets_sum_faster,
    bitsets_swap_faster,
    is_small_job,
)
from paribus.engines.tree.index import GroupSplits, SplitIndex
from paribus.engines.tree.orders import LeafSets, TreeWalker, leaf_sets
from paribus.engines.tree.pieces import slices
from paribus.engines.tree.points import Points, make_points
from paribus.engines.tree.row_lists.curves import curve_scores
from paribus.engines.tree.row_lists.deep_swaps import deep_swapped_scores
from paribus.engines.tree.row_lists.routing import plain_swapped_scores, raw_scores, route
from paribus.engines.tree.splits import by_column, side_by_side
from paribus.engines.tree.statistics.oblivious import ObliviousTrees, is_oblivious

_SUM_ROWS = 2**16
"""Sums pay for the points once per call and little for each row, so large blocks are quicker."""

_DONORS_AT_ONCE = 8
"""Each donor needs a bitset for every question of a batch."""


class TreeEngine(ForestEngine):
    def block_rows(self, per_row: int, held: int | None = None) -> int:
        results = (held or per_row) * self.n_outputs
        cells_per_row = max(self._width, results, len(self.trees.forest.output))
        return max(1, min(SET_ROWS, BLOCK_CELLS // cells_per_row))

    def _scores(self, encoded: Floats) -> Floats:
        if not bitsets_predict_faster(self._tree_nodes, len(encoded)):
            return raw_scores(self.trees.forest, encoded)
        blocks = [encoded[part] for part in slices(len(encoded), SET_ROWS)]
        return np.ascontiguousarray(np.concatenate(list(parallel_map(self._own_scores, blocks))))

    @cached_property
    def _own_scores(self) -> Callable[[Floats], Floats]:
        forest = self.trees.forest
        if is_oblivious(forest):  # its answers are the leaf's number, so no node is visited
            return partial(ObliviousTrees.of(forest).own_scores, forest)
        return partial(own_scores, forest, self._batches)

    def curves(self, rows: Floats, sweeps: Sequence[Sweep], scale: Scale) -> Iterator[Floats]:
        forest, columns = self.trees.forest, by_column(self._encode(rows))
        routes = route(forest, columns, len(rows))

        def curves_of(sweep: tuple[GroupSplits, Points]) -> Floats:
            return self._on_scale(curve_scores(forest, columns, routes, *sweep).T, scale)

        cells = max((len(sweep.points) for sweep in sweeps), default=0) * routes.scores.size
        return parallel_map(curves_of, self._prepared(sweeps, rows[0]), cells)

    def swapped(
        self, rows: Floats, donors: Sequence[Floats], groups: Groups, scale: Scale
    ) -> Iterator[Floats]:
        forest, own = self.trees.forest, self._encode(rows)
        find = partial(deep_swapped_scores, forest)
        if is_small_job(self._tree_nodes, len(rows) * len(donors) * len(groups), self._width):
            find = partial(plain_swapped_scores, forest)
        elif bitsets_swap_faster(self._tree_nodes):
            find = partial(swapped_scores, forest, self._batches)
        others = [self._encode(donor) for donor in donors]
        cells = max(len(donors) * len(rows) * self.n_outputs, own.shape[1])
        for some in slices(len(groups), max(1, BLOCK_CELLS // 2 // cells)):
            splits = [self._index.splits(tuple(group)) for group in groups[some]]
            scores = np.empty((len(splits), len(donors), self.n_outputs, len(rows)))
            for part in slices(len(rows), SET_ROWS):
                columns = by_column(own[part])
                for few in slices(len(donors), _DONORS_AT_ONCE):
                    values = side_by_side([each[part] for each in others[few]])
                    scores[:, few, :, part] = find(columns, len(own[part]), values, splits)
            for each in self._with_ties(scores, scale):
                yield self._on_scale(each.swapaxes(1, 2), scale)

    def sums(self, scale: Scale) -> Sums:
        are_fast = self._is_sum_of_leaves(scale) and bitsets_sum_faster(self._tree_nodes)
        block_rows = max(1, min(_SUM_ROWS, BLOCK_CELLS // self._width))
        return Sums(partial(self._sums, scale), block_rows if are_fast else None)

    def _sums(
        self, scale: Scale, rows: Floats, weights: Floats, sweeps: Sequence[Sweep]
    ) -> list[Floats]:
        walks, points = list(disjoint_runs(sweeps)), [len(sweep.points) for sweep in sweeps]
        per_walk = sum(len(sweep.features) for sweep in sweeps) / len(walks)
        pays = bitsets_sum_faster(self._tree_nodes, len(rows), per_walk, float(np.mean(points)))
        if not (pays and self._is_sum_of_leaves(scale)):
            size = self.block_rows(max(points))
            by_curves = partial(self._sums_of_curves, scale, sweeps=sweeps)
            cuts = slices(len(rows), size)
            return list(
                reduce(merge, parallel_map(lambda cut: by_curves(rows[cut], weights[cut]), cuts))
            )
        parts: list[Callable[[], EncodedRows]] = [
            partial(make_part, self._encode, rows[cut], weights[cut])
            for cut in slices(len(rows), PART_ROWS)
        ]
        if len(walks) > 1:  # a lone walk is quicker if each part takes the memory of the last
            parts = [cache(part) for part in parts]
        walk = partial(score_sums, self.trees.forest, self._batches, parts)
        found = parallel_map(walk, [self._prepared(together, rows[0]) for together in walks])
        return [sums for together in found for sums in together]

    def _cover_curves(self, row: Floats, sweeps: Sequence[Sweep]) -> list[Floats]:
        return [
            cover_scores(self.trees.forest, points) for _, points in self._prepared(sweeps, row)
        ]

    def _cover_shapley(self) -> ExactShapley:
        from paribus.engines.tree.shapley import TreeShapley

        return TreeShapley(self.trees, self.schema)

    def shapley(self, scale: Scale) -> ExactShapley | None:
        return self._cover_shapley() if self._is_sum_of_leaves(scale) else None

    def walker(self, groups: Groups, scale: Scale) -> TreeWalker | None:
        if not self._is_sum_of_leaves(scale) or self._leaf_sets is None:
            return None
        return TreeWalker(self._leaf_sets, self.trees, self.schema, groups)

    @cached_property
    def _leaf_sets(self) -> list[LeafSets] | None:
        return leaf_sets(self.trees.forest)

    @cached_property
    def _index(self) -> SplitIndex:
        return SplitIndex(self.trees.forest, self.trees.encoding.owner, len(self.schema.columns))

    @cached_property
    def _sweeps(self) -> WeakKeyDictionary[Sweep, tuple[GroupSplits, Points]]:
        """Every block meets the same sweeps, and a pipeline is slow to encode them."""
        return WeakKeyDictionary()

    def _prepared(self, sweeps: Sequence[Sweep], row: Floats) -> list[tuple[GroupSplits, Points]]:
        new = [sweep for sweep in sweeps if sweep not in self._sweeps]
        encoded = encoded_points(new, row, self._encode, self.trees.encoding.owner)
        for sweep, values in zip(new, encoded, strict=True):
            splits = self._index.splits(tuple(sweep.features))
            self._sweeps[sweep] = splits, make_points(values, splits)
        return [self._sweeps[sweep] for sweep in sweeps]

    @cached_property
    def _batches(self) -> list[TreeBatch]:
        return make_batches(self.trees.forest, len(self.trees.encoding.owner))

    @cached_property
    def _tree_nodes(self) -> Ints:
        return np.diff(self.trees.forest.roots)
