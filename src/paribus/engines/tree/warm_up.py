"""Compiling every kernel ahead of its use, by putting each kind of question to a toy forest."""

import os
from dataclasses import replace

import numpy as np

from paribus.data.table.schema import Schema
from paribus.data.types import Floats
from paribus.engines.contract import Engine, Sweep
from paribus.engines.tree.compiling import KERNELS
from paribus.engines.tree.engine import TreeEngine
from paribus.engines.tree.index import SplitIndex
from paribus.engines.tree.row_lists.deep_swaps import deep_swapped_scores
from paribus.engines.tree.shapley.game import ForestGame
from paribus.engines.tree.shapley.joint_walk import walk_jointly
from paribus.engines.tree.shapley.walk import Jobs, walk_apart, walk_steps
from paribus.engines.tree.splits import by_column, side_by_side
from paribus.engines.tree.statistics.engine import CombinationsEngine
from paribus.models.libraries.catboost.statistics import Combination, Component, join_combinations
from paribus.models.pipelines.encodings import Unchanged
from paribus.models.predictor import Predictor
from paribus.models.tree_model import TreeModel
from paribus.models.trees.forest import Tree, flatten

_FEATURES = 12
_COLUMNS = np.arange(_FEATURES)
_GROUPS = [(j,) for j in range(_FEATURES)]


def warm_up() -> str:
    """Fill the kernels' cache, and give the folder that holds it. `OSError` if there is none."""
    if not KERNELS:
        raise OSError("No kernel can be compiled while NUMBA_DISABLE_JIT is set. Unset it.")
    folders = [each._cache.cache_path for each in KERNELS]
    if None in folders:
        raise OSError("No folder for compiled kernels can be written. Name one in NUMBA_CACHE_DIR.")
    rows = np.random.default_rng(0).normal(size=(64, _FEATURES))
    _effects(_engine(rows, depth=3), rows)
    _combinations(_engine(rows, depth=3), rows)
    for depth in 3, 6, _FEATURES:  # the size of its trees decides how a forest's SHAP is found
        _shapley(_engine(rows, depth), rows)
    return str(os.path.commonpath(folders))


def _engine(rows: Floats, depth: int) -> TreeEngine:
    """One symmetric tree, whose level d asks whether feature d is at most zero."""
    nodes = np.arange(2 ** (depth + 1) - 1)
    left = np.where(nodes < 2**depth - 1, 2 * nodes + 1, -1)
    level, zeros = np.log2(nodes + 1).astype(int), np.zeros(len(nodes))
    tree = Tree(left, left + 1, level, zeros, zeros == 0, np.sin(nodes)[:, None], 0.5**level)
    trees = TreeModel(flatten([tree], np.zeros(1)), Unchanged(_COLUMNS), None)
    return TreeEngine(Predictor(None, np.sum, ("y",)), Schema.of(rows), trees)


def _effects(engine: TreeEngine, rows: Floats) -> None:
    sweeps, forest = [Sweep((0,), rows[:, :1])], engine.trees.forest
    engine.predict(rows, "raw")
    list(engine.curves(rows, sweeps, "raw"))
    many = np.tile(rows, (64, 1))  # a small job would not take the bitsets
    list(engine.swapped(many, [many], _GROUPS, "raw"))
    engine.sums("raw").of(rows, np.ones(len(rows)), sweeps)
    if covers := engine.covers("raw"):
        covers.curves(rows[0], sweeps)
    splits = SplitIndex(forest, _COLUMNS, _FEATURES).splits((0,))
    deep_swapped_scores(forest, by_column(rows), len(rows), side_by_side([rows]), [splits])


def _combinations(engine: TreeEngine, rows: Floats) -> None:
    only = Combination([Component(0), Component(1, 0.0)], np.zeros(1, np.uint64), [np.zeros(2)])
    trees = replace(engine.trees, statistics=join_combinations(_FEATURES, [only]))
    combining = CombinationsEngine(engine.predictor, engine.schema, trees)
    combining.predict(rows, "raw")
    _walk(combining, rows)


def _shapley(engine: TreeEngine, rows: Floats) -> None:
    shapley = engine.shapley("raw")
    assert shapley is not None
    for background in None, shapley.summarise(_GROUPS, rows, np.ones(len(rows))):
        for n_rows in 1, 10**6:  # few rows walk the trees, and many pay for tables
            shapley.solver(_GROUPS, background, n_rows, False)(rows, engine.schema)
    game = ForestGame.of(engine.trees.forest, _COLUMNS, _FEATURES)
    jobs = Jobs.against_all(game.tested(rows), 1, game.tested(rows), np.ones(len(rows)))
    for walk in walk_apart, walk_jointly:
        walk(game, np.arange(1), jobs, game.new_sums(1, pairs=False))
    walk_steps(game, len(rows))
    _walk(engine, rows)


def _walk(engine: Engine, rows: Floats) -> None:
    if walker := engine.walker(_GROUPS, "raw"):
        walker(rows, rows, np.zeros((1, 2), np.int64), np.arange(_FEATURES)[None])
