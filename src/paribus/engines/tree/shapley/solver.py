"""Exact Shapley values of a forest's raw sum."""

import weakref
from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from paribus.data.dataset import Dataset
from paribus.data.table.schema import Schema
from paribus.data.types import Bools, Floats, Groups, Ints
from paribus.engines.contract import group_of_feature
from paribus.engines.threads import parallel_map
from paribus.engines.tree.row_lists.routing import raw_scores
from paribus.engines.tree.shapley.background import Summary, counts_of, summarise
from paribus.engines.tree.shapley.dealing import TreeSampler
from paribus.engines.tree.shapley.game import ForestGame
from paribus.engines.tree.shapley.indexing import look_up
from paribus.engines.tree.shapley.joint_walk import MAX_PLAYERS, walk_jointly
from paribus.engines.tree.shapley.patches import Patches
from paribus.engines.tree.shapley.planning import BATCH_ENTRIES, BLOCK_ROWS, Planner, TreeRoutes
from paribus.engines.tree.shapley.quadrature import integrate
from paribus.engines.tree.shapley.tables import Tables, tabulate
from paribus.engines.tree.shapley.walk import Jobs, walk_apart
from paribus.engines.tree.simd.lanes import LANES
from paribus.models.pipelines.few_rows import for_few_rows
from paribus.models.tree_model import TreeModel

MAX_KEPT_CELLS = 50_000_000
"""The most cells of background rows (400 MB) held for trees that are too large to be counted."""

_SMALL_ROW, _SMALL_JOB = 250_000, 50_000_000
"""Nodes times background rows, for one row and for all: then a walk takes next to no time."""

_LATEST: dict[int, tuple[tuple[int, bytes, bool], Planner]] = {}
"""For each live model, its analysis under the latest groups: every block of a job needs it."""

_Batch = tuple[Patches, Floats | None]
"""Patches, with the background's counts unless there is no room to hold them."""


@dataclass(eq=False)
class TreeSolver:
    """Implements `Solver`."""

    game: ForestGame
    trees: TreeModel
    pairs: bool
    routes: TreeRoutes
    kept: list[_Batch]
    remade: list[_Batch]
    summary: Summary | None
    """Without its counts, which are in the batches. None means training covers."""
    tables: list[Tables] = field(init=False)
    """Those of `kept`. They are not pickled, being eight times the size of their counts."""

    def __post_init__(self) -> None:
        self.summary = self.summary and replace(self.summary, counts=np.empty(0))
        self.tables = list(parallel_map(self._tabulate, self.kept))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(getattr(self, each.name) for each in fields(self) if each.init)

    @property
    def block_rows(self) -> int:
        return self.routes.block_rows

    @property
    def base(self) -> Floats:
        return self.game.forest.base + (self.summary.mean if self.summary else 0)

    def __call__(self, rows: Floats, schema: Schema) -> tuple[Floats, Floats]:
        game, n_rows, pairs = self.game, len(rows), self.pairs
        encoded = self.trees.encoding(schema, rows)
        columns, sums = game.tested(encoded), game.new_sums(n_rows, pairs)
        remade = parallel_map(self._tabulate, self.remade, BATCH_ENTRIES * LANES)
        for tables in chain(self.tables, remade):
            look_up(game, tables, columns, n_rows, sums)
        pieces = game.pieces(np.flatnonzero(self.routes.walked), pairs)
        for walked in parallel_map(partial(self._walk, columns, n_rows), pieces, sums.size):
            sums += walked
        sums /= self.summary.weight if self.summary else 1.0
        return game.values(sums, n_rows, pairs), raw_scores(self.trees.forest, encoded)

    def _tabulate(self, batch: _Batch) -> Tables:
        patches, counts = batch
        if counts is None and self.summary:
            counts = counts_of(self.game, patches, self.summary.chunks)
        return tabulate(self.game, patches, counts, self.pairs)

    def _walk(self, columns: Floats, n_rows: int, trees: Ints) -> Floats:
        game, pairs, sums = self.game, self.pairs, self.game.new_sums(n_rows, self.pairs)
        if self.summary is None:
            integrate(game, trees, columns, n_rows, pairs, sums)
            return sums
        is_joint = self.routes.is_joint[trees]
        for background, weights in self.summary.chunks:
            jobs = Jobs.against_all(columns, n_rows, background, weights)
            if is_joint.any():
                walk_jointly(game, trees[is_joint], jobs, sums)
            if not is_joint.all():
                walk_apart(game, trees[~is_joint], jobs, sums, pairs)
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
        if n_background and not pairs and self._is_small(n_rows, n_background):
            return 0.0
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
        routes = planner.plan(n_rows, summary.n_rows if summary else None, pairs)
        kept, remade = (list(_batches(planner, each, summary, pairs)) for each in routes[:2])
        return TreeSolver(planner.game, self._for_few_rows(), pairs, routes, kept, remade, summary)

    def small_solver(self, groups: Groups, background: Dataset, n_rows: int) -> TreeSolver | None:
        """It only walks, so a first call compiles one kernel where tables would need five."""
        if not self._is_small(n_rows, background.n_rows):
            return None
        game, table = self._planner(groups).game, background.sample(background.n_rows, 0)
        encoded = self._encode(table.rows()[:, : self.schema.width])
        summary = summarise(game, None, True, encoded, table.weights)
        none = np.zeros(len(game.most_players), np.bool_)
        is_joint = game.most_players <= MAX_PLAYERS
        routes = TreeRoutes(none, none, game.most_players > 0, is_joint, BLOCK_ROWS, 0.0)
        return TreeSolver(game, self._for_few_rows(), False, routes, [], [], summary)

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

    def _is_small(self, n_rows: int, n_background: int) -> bool:
        size = len(self.trees.forest.right) * n_background
        return not self.counts_all and size <= min(_SMALL_ROW, _SMALL_JOB // max(1, n_rows))

    def _for_few_rows(self) -> TreeModel:
        return replace(self.trees, encoding=for_few_rows(self.trees.encoding, self.schema))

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
