"""Exact Shapley values of a forest's raw sum."""

import weakref
from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any

import numpy as np

from paribus.data.table.schema import Schema
from paribus.data.types import Bools, Floats, Groups, Ints
from paribus.engines.contract import group_of_feature
from paribus.engines.threads import parallel_map
from paribus.engines.tree.row_lists.routing import raw_scores
from paribus.engines.tree.shapley.background import Chunk, Summary, counts_of, summarise
from paribus.engines.tree.shapley.dealing import TreeSampler
from paribus.engines.tree.shapley.game import ForestGame
from paribus.engines.tree.shapley.indexing import look_up
from paribus.engines.tree.shapley.joint_walk import walk_jointly
from paribus.engines.tree.shapley.patches import Patches
from paribus.engines.tree.shapley.planning import BATCH_ENTRIES, Planner
from paribus.engines.tree.shapley.quadrature import integrate
from paribus.engines.tree.shapley.tables import Tables, tabulate
from paribus.engines.tree.shapley.walk import Jobs, walk_apart
from paribus.engines.tree.simd.lanes import LANES
from paribus.models.pipelines.few_rows import for_few_rows
from paribus.models.tree_model import TreeModel

MAX_KEPT_CELLS = 50_000_000
"""The most cells of background rows (400 MB) held for trees that are too large to be counted."""

_LATEST: dict[int, tuple[tuple[int, bytes, bool], Planner]] = {}
"""For each live model, its analysis under the latest groups: every block of a job needs it."""

_Batch = tuple[Patches, Floats | None]
"""Patches, with the background's counts unless there is no room to hold them."""


@dataclass(frozen=True, eq=False)
class TreeSolver:
    game: ForestGame
    trees: TreeModel
    schema: Schema
    pairs: bool
    block_rows: int
    base: Floats
    kept: list[_Batch]
    remade: list[_Batch]
    walked: Ints
    is_joint: Bools
    """By tree: whether rows walk it together."""
    background: tuple[Chunk, ...] | None
    """None means training covers."""
    weight: float
    """Of the background."""
    tables: list[Tables] = field(init=False)
    """Those of `kept`. They are not pickled, being eight times the size of their counts."""

    def __post_init__(self) -> None:
        make = partial(_tables, self.game, self.background, self.pairs)
        object.__setattr__(self, "tables", list(parallel_map(make, self.kept)))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(getattr(self, each.name) for each in fields(self) if each.init)

    def __call__(self, rows: Floats) -> Floats:
        return self._values(self.trees.encoding(self.schema, rows))

    def with_predictions(self, rows: Floats, schema: Schema) -> tuple[Floats, Floats]:
        encoded = self.trees.encoding(schema, rows)
        return self._values(encoded), raw_scores(self.trees.forest, encoded)

    def _values(self, encoded: Floats) -> Floats:
        game, n_rows, pairs = self.game, len(encoded), self.pairs
        columns, sums = game.tested(encoded), game.new_sums(n_rows, pairs)
        for tables in self.tables:
            look_up(game, tables, columns, n_rows, sums)
        remake = partial(_tables, game, self.background, pairs)
        for tables in parallel_map(remake, self.remade, BATCH_ENTRIES * LANES):
            look_up(game, tables, columns, n_rows, sums)
        pieces = game.pieces(self.walked, pairs)
        for walked in parallel_map(partial(self._walk, columns, n_rows), pieces, sums.size):
            sums += walked
        sums /= self.weight
        return game.values(sums, n_rows, pairs)

    def _walk(self, columns: Floats, n_rows: int, trees: Ints) -> Floats:
        game, pairs, sums = self.game, self.pairs, self.game.new_sums(n_rows, self.pairs)
        if self.background is None:
            integrate(game, trees, columns, n_rows, pairs, sums)
        joint, apart = trees[self.is_joint[trees]], trees[~self.is_joint[trees]]
        for background, weights in self.background or ():
            jobs = Jobs.against_all(columns, n_rows, background, weights)
            if len(joint) and n_rows:
                walk_jointly(game, joint, jobs, sums)
            if len(apart):
                walk_apart(game, apart, jobs, sums, pairs)
        return sums


@dataclass(frozen=True)
class TreeShapley:
    """Implements `ExactShapley`."""

    trees: TreeModel
    schema: Schema
    counts_all: bool = False

    def from_counts(self, groups: Groups) -> "TreeShapley | None":
        counting = replace(self, counts_all=True)
        return None if counting._planner(groups).needs_rows else counting

    def seconds(self, groups: Groups, n_rows: int, n_background: int | None, pairs: bool) -> float:
        """A rough cost on one core; infinite if the background would not fit in memory."""
        planner = self._planner(groups)
        cells = (n_background or 0) * len(planner.game.columns)
        if cells > MAX_KEPT_CELLS and planner.needs_rows:
            return np.inf
        return float(planner.plan(n_rows, n_background, pairs).seconds)

    def summarise(self, groups: Groups, rows: Floats, weights: Floats) -> Summary:
        planner = self._planner(groups)
        counted, encoded = planner.patches_of(planner.counted), self._encode(rows)
        return summarise(planner.game, counted, planner.needs_rows, encoded, weights)

    def solver(
        self, groups: Groups, summary: Summary | None, n_rows: int, pairs: bool
    ) -> TreeSolver:
        planner = self._planner(groups)
        game = planner.game
        plan = planner.plan(n_rows, summary.n_rows if summary else None, pairs)
        return TreeSolver(
            game=game,
            trees=replace(self.trees, encoding=for_few_rows(self.trees.encoding, self.schema)),
            schema=self.schema,
            pairs=pairs,
            block_rows=plan.block_rows,
            base=game.forest.base + (summary.total / summary.weight if summary else 0),
            kept=list(_batches(planner, plan.kept, summary, pairs)),
            remade=list(_batches(planner, plan.remade, summary, pairs)),
            walked=np.flatnonzero(plan.walked),
            is_joint=plan.is_joint,
            background=summary.chunks if summary else None,
            weight=summary.weight if summary else 1.0,
        )

    def sampling_seconds(self, groups: Groups, n_rows: int, n_background: int, draws: int) -> float:
        return self._planner(groups).sampling_seconds(n_rows, n_background, draws)

    def sampler(self, groups: Groups, rows: Floats, shares: Floats, seed: int) -> TreeSampler:
        game, background = self._planner(groups).game, np.ascontiguousarray(self._encode(rows))
        return TreeSampler(game, self.trees.encoding, background, shares.cumsum(), seed)

    def _planner(self, groups: Groups) -> Planner:
        owners = group_of_feature(groups, sum(map(len, groups)))[self.trees.encoding.owner]
        model, grouping = id(self.trees), (len(groups), owners.tobytes(), self.counts_all)
        known, planner = _LATEST.get(model, (None, None))
        if planner is None:
            weakref.finalize(self.trees, _LATEST.pop, model, None)
        if planner is None or known != grouping:
            planner = Planner(
                ForestGame.of(self.trees.forest, owners, len(groups)), self.counts_all
            )
            _LATEST[model] = grouping, planner
        return planner

    def _encode(self, rows: Floats) -> Floats:
        return self.trees.encoding(self.schema, rows)


def _batches(
    planner: Planner, trees: Bools, summary: Summary | None, pairs: bool
) -> Iterator[_Batch]:
    if summary is None:
        yield from ((patches, None) for patches in planner.batches(trees, pairs))
        return
    for patches in planner.batches(trees & ~planner.counted & ~planner.counted_later, pairs):
        yield patches, None
    for patches in planner.batches(trees & planner.counted_later, pairs):
        yield patches, counts_of(planner.game, patches, summary.chunks)
    counted = planner.patches_of(planner.counted)
    counts = summary.counts[np.repeat(trees[counted.tree], counted.entries())]
    for patches in planner.batches(trees & planner.counted, pairs):
        own, counts = np.split(counts, [patches.entries().sum()])
        yield patches, own


def _tables(
    game: ForestGame, background: tuple[Chunk, ...] | None, pairs: bool, batch: _Batch
) -> Tables:
    patches, counts = batch
    if counts is None and background is not None:
        counts = counts_of(game, patches, background)
    return tabulate(game, patches, counts, pairs)
