"""Exact values from the structure of a tree model."""

from functools import partial
from math import log10
from typing import Any

from paribus.data.dataset import BLOCK_CELLS, Block
from paribus.data.types import Groups, Scale
from paribus.engines.contract import Engine, ExactShapley, Member, Solver
from paribus.engines.threads import thread_pool
from paribus.methods.shap.game import Explained, Game, Plan

_SUMMARY_ROWS = 2**15
"""Each summary first analyses the forest, which large blocks make up for."""


def trees_of(game: Game, member: Member) -> ExactShapley | None:
    engine, scale = member
    if game.background is not None:
        return _against_rows(game.feature_groups, scale, game.keeps_no_rows, engine)
    covers = engine.covers(scale)
    return covers.shapley() if covers and covers.shapley else None


def tree_plan(game: Game, trees: ExactShapley, n_rows: int, pairs: bool) -> Plan:
    def make() -> Solver:
        if game.background and not pairs:
            small = trees.small_solver(game.groups, game.background, n_rows)
            if small is not None:
                return small
        summary = game.remembered("tree summary", lambda: _summary(game))
        with thread_pool(game.context.runner.n_threads):
            return trees.solver(game.groups, summary, n_rows, pairs)

    solver = game.remembered("tree solver", make, n_rows.bit_length(), pairs)
    by = "the trees and their training covers" if game.background is None else "the trees"
    task = partial(_explain, solver, game.scale)
    return Plan(task, solver.block_rows, solver.base, True, f"exact, from {by}")


def _summary(game: Game) -> Any:
    if game.background is None:
        return None
    context, task = game.context, partial(_summarise, game.groups, game.scale, game.keeps_no_rows)
    size = max(1, min(_SUMMARY_ROWS, BLOCK_CELLS // len(context.schema.columns)))
    return context.sum(task, size, "background", game.background)


def _against_rows(
    groups: Groups, scale: Scale, counts: bool, engine: Engine
) -> ExactShapley | None:
    trees = engine.shapley(scale)
    return trees.from_counts(groups) if trees and counts else trees


def _summarise(groups: Groups, scale: Scale, counts: bool, engine: Engine, block: Block) -> Any:
    trees = _against_rows(groups, scale, counts, engine)
    assert trees is not None
    return trees.summarise(groups, block.rows[:, : engine.schema.width], block.weights)


def _explain(solver: Solver, scale: Scale, engine: Engine, block: Block) -> Explained:
    values, predictions = solver(block.rows, engine.schema)
    if step := engine.resolution(scale):  # equal votes stay equal, as in the engine's predictions
        predictions = predictions.round(round(-log10(step)))
    return Explained(values, predictions)
