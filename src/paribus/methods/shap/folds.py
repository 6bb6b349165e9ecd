"""Out of fold: a row's own model is explained against the whole background.

Each model then starts from a base of its own. The last entry, "fold", holds its distance from the
mean out-of-fold prediction.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from paribus.data.dataset import Block, Dataset, Table
from paribus.data.types import Floats
from paribus.engines.contract import Engine
from paribus.methods.shap.background import mean_prediction
from paribus.methods.shap.game import Explained, Game, Plan
from paribus.methods.shap.players import with_last_player


def fold_games(game: Game) -> list[Game]:
    """The game of each fold's model; or this game alone, if it has no folds."""
    context = game.context
    if not (engines := context.engine.folds):
        return [game]

    def without_folds(data: Dataset) -> Table:
        table = data.whole("Out-of-fold SHAP")
        return Table(engines[0].schema, table.numbers[:, :-1], table.given_weights)

    def make() -> list[Game]:
        data = without_folds(context.data)
        background = game.background and without_folds(game.background)
        contexts = (replace(context, data=data, engine=engine) for engine in engines)
        names = game.names[:-1]
        return [
            replace(game, context=each, names=names, background=background) for each in contexts
        ]

    return game.remembered("folds", make)


def by_fold(game: Game, plan_of: Callable[[Game], Plan]) -> Plan:
    if not game.has_folds:
        return plan_of(game)
    plans = [plan_of(each) for each in fold_games(game)]
    rows = game.background or game.context.data
    base = game.remembered("mean prediction", lambda: mean_prediction(game, rows))
    return replace(
        max(plans, key=lambda plan: (not plan.exact, plan.seconds, plan.predictions)),
        task=partial(_explain, plans, base),
        block_rows=min(plan.block_rows for plan in plans),
        base=base,
    )


def _explain(plans: list[Plan], base: Floats, engine: Engine, block: Block) -> Explained:
    parts, folds = [], engine.by_fold(block.rows)
    for member, own in folds:
        plan = plans[engine.folds.index(member)]
        rows = Block(block.rows[own, :-1], block.weights[own], None, block.positions[own])
        values, predictions, std_error = plan.task(member, rows)
        std_error = np.zeros_like(values) if std_error is None else std_error
        values = with_last_player(values, plan.base - base)
        parts.append((values, predictions, with_last_player(std_error, np.zeros_like(base))))
    order = np.argsort(np.concatenate([own for _, own in folds]))
    values, predictions, std_error = (
        np.concatenate(each)[order] for each in zip(*parts, strict=True)
    )
    return Explained(values, predictions, None if all(plan.exact for plan in plans) else std_error)
