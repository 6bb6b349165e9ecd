"""The values of a weighted sum: those of its members, weighted alike, and then the offset's.

A model that is not composed is the sum of itself alone.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from paribus.data.dataset import Block
from paribus.data.moments import Moments
from paribus.data.types import Floats, Scale
from paribus.engines.contract import Engine, ExactShapley, Formula, Member, weighted
from paribus.engines.runner import Task
from paribus.methods.shap.additive import additive_plan, has_additive_terms, on_the_diagonal
from paribus.methods.shap.dealing import dealt_plan
from paribus.methods.shap.game import Explained, Game, Plan
from paribus.methods.shap.players import with_last_player
from paribus.methods.shap.trees import tree_plan, trees_of

_SUM_ROWS = 2**15


def as_sum(engine: Engine, scale: Scale) -> Formula:
    """The predictions as one weighted sum, of members that are no such sums themselves."""
    if (outer := engine.formula(scale)) is None or not outer.is_sum:
        return Formula.of(Member(engine, scale))
    members: list[Member] = []
    weights: list[Floats] = []
    bias, offset_weights = outer.bias, outer.offset_weights
    for member, weight in zip(outer.members, outer.weights or (), strict=True):
        inner = as_sum(*member)
        members += inner.members
        weights += [each @ weight for each in inner.weights or ()]
        bias = bias + np.broadcast_to(inner.bias, len(weight)) @ weight
        if inner.offset_weights is not None:
            so_far = 0.0 if offset_weights is None else offset_weights
            offset_weights = so_far + inner.offset_weights @ weight
    return Formula(tuple(members), tuple(weights), bias, offset_weights)


def exact_members(game: Game) -> list[ExactShapley | None] | None:
    """The trees of each member, or None for an additive one. None if any member is neither."""
    members = as_sum(game.context.engine, game.scale).members
    found = [trees_of(game, member) for member in members]
    others = [member for member, trees in zip(members, found, strict=True) if trees is None]
    is_exact = not others or (game.background is not None and all(map(has_additive_terms, others)))
    return found if is_exact else None


def sum_plan(
    game: Game,
    n_rows: int,
    pairs: bool,
    exact_seconds: float = np.inf,
    max_evals: int | None = None,
) -> Plan:
    """For a game that has `exact_members`. Trees that take over `exact_seconds` may be sampled."""
    context, whole = game.context, Member(game.context.engine, game.scale)
    formula, games = as_sum(*whole), [game]
    if formula.members != (whole,):
        games = game.remembered("members", lambda: [_of_member(game, m) for m in formula.members])
    plans = []
    for place, (each, weights) in enumerate(zip(games, formula.weights or (), strict=True)):
        trees, dealt = trees_of(each, Member(each.context.engine, each.scale)), None
        if trees and game.background and exact_seconds < np.inf:
            seconds = trees.seconds(each.groups, n_rows, game.background.n_rows, pairs)
            if seconds > exact_seconds / len(games):
                dealt = dealt_plan(each, trees, weights, n_rows, max_evals, place)
        plans.append(dealt or _exact_plan(each, trees, n_rows, pairs))
    if formula.members == (whole,):
        return plans[0]
    carried = np.zeros(len(context.schema.carried))
    if formula.offset_weights is not None:
        average = partial(context.sum, _carried_moments, _SUM_ROWS, "background", game.background)
        carried = game.remembered("mean offset", average).mean
    task = _WeightedSum(tuple(each.task for each in plans), game.scale, carried)
    ways = dict.fromkeys(each.method.partition(", from ")[2] for each in plans)
    exact = all(each.exact for each in plans)
    return Plan(
        task,
        min(each.block_rows for each in plans),
        formula([each.base for each in plans], carried),
        exact=exact,
        method=f"{'exact' if exact else 'estimated'}, from {' and '.join(ways)}",
        seconds=sum(each.seconds for each in plans),
    )


def _of_member(game: Game, member: Member) -> Game:
    """Its rows stay those of the whole, so its tasks cut off the columns that these carry."""
    context, groups = replace(game.context, engine=member.engine), game.feature_groups
    return replace(game, context=context, groups=groups, scale=member.scale)


def _exact_plan(game: Game, trees: ExactShapley | None, n_rows: int, pairs: bool) -> Plan:
    if trees is not None:
        return tree_plan(game, trees, n_rows, pairs)
    assert game.background is not None
    plan = additive_plan(game, game.background)
    return on_the_diagonal(plan, len(game.groups)) if pairs else plan


def _carried_moments(engine: Engine, block: Block) -> Moments:
    return Moments.of(block.rows[:, len(engine.schema.columns) :], block.weights)


@dataclass(frozen=True)
class _WeightedSum:
    tasks: tuple[Task[Explained], ...]
    scale: Scale
    mean_carried: Floats

    def __call__(self, engine: Engine, block: Block) -> Explained:
        formula, outputs, variances = as_sum(engine, self.scale), [], []
        total: Floats | float = 0.0
        for task, member, weights in zip(
            self.tasks, formula.members, formula.weights or (), strict=True
        ):
            part = task(member.engine, replace(block, rows=member.own(block.rows)))
            total += weighted(part.values, weights)
            outputs.append(part.predictions)
            variances += [] if part.std_error is None else [part.std_error**2]
        values, carried = np.asarray(total), block.rows[:, len(engine.schema.columns) :]
        std_error = np.sqrt(sum(variances)) if variances else None
        if formula.offset_weights is not None:
            offsets = (carried - self.mean_carried)[:, : len(formula.offset_weights)]
            values = with_last_player(values, offsets @ formula.offset_weights)
            std_error = None if std_error is None else with_last_player(std_error, np.zeros(1))
        return Explained(values, formula(outputs, carried), std_error)
