"""Exact values of a weighted sum: those of its members, weighted alike, and then the offset's.

A model that is not composed is the sum of itself alone.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from paribus.context.moments import Moments
from paribus.data.dataset import Block
from paribus.data.types import Floats, Groups, Ints, Scale
from paribus.engines.contract import Engine, ExactShapley, Formula, Member, weighted
from paribus.engines.runner import Task
from paribus.methods.shap.additive import additive_plan, has_additive_terms, on_the_diagonal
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


def sum_plan(game: Game, n_rows: int, pairs: bool) -> Plan:
    """For a game that has `exact_members`."""
    context, whole = game.context, Member(game.context.engine, game.scale)
    formula = as_sum(*whole)
    if formula.members == (whole,):
        return _member_plan(game, n_rows, pairs)
    games = game.remembered("members", lambda: [_of_member(game, m) for m in formula.members])
    plans = [_member_plan(each, n_rows, pairs) for each in games]
    carried = np.zeros(len(context.schema.carried))
    if formula.offset_weights is not None:
        average = partial(context.sum, _carried_moments, _SUM_ROWS, "background", game.background)
        carried = game.remembered("mean offset", average).mean
    task = _WeightedSum(tuple(each.task for each in plans), game.scale, carried)
    ways = dict.fromkeys(each.method.removeprefix("exact, from ") for each in plans)
    return Plan(
        task,
        min(each.block_rows for each in plans),
        formula([each.base for each in plans], carried),
        exact=True,
        method=f"exact, from {' and '.join(ways)}",
        seconds=sum(each.seconds for each in plans),
    )


def values_against(
    engine: Engine, scale: Scale, groups: Groups, rows: Floats, donors: Floats, picks: Ints
) -> Floats:
    """`ExactShapley.against`, for a weighted sum whose members are all trees."""
    formula = as_sum(engine, scale)
    values = np.zeros((*picks.shape, len(groups), engine.n_outputs))
    for member, weights in zip(formula.members, formula.weights or (), strict=True):
        trees, (own, kept) = member.engine.shapley(member.scale), member.engine.own_groups(groups)
        assert trees is not None
        found = trees.against(own, member.own(rows), member.own(donors), picks)
        values[:, :, : len(kept)] += weighted(found, weights)
    if formula.offset_weights is not None:
        places = list(groups[-1])
        values[:, :, -1] = (
            rows[:, None, places] - donors[:, places][picks]
        ) @ formula.offset_weights
    return values


def _of_member(game: Game, member: Member) -> Game:
    """Its rows stay those of the whole, so its tasks cut off the columns that these carry."""
    context, groups = replace(game.context, engine=member.engine), game.feature_groups
    return replace(game, context=context, groups=groups, scale=member.scale)


def _member_plan(game: Game, n_rows: int, pairs: bool) -> Plan:
    if (trees := trees_of(game, Member(game.context.engine, game.scale))) is not None:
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
        formula, outputs = as_sum(engine, self.scale), []
        total: Floats | float = 0.0
        for task, member, weights in zip(
            self.tasks, formula.members, formula.weights or (), strict=True
        ):
            part = task(member.engine, replace(block, rows=member.own(block.rows)))
            total += weighted(part.values, weights)
            outputs.append(part.predictions)
        values, carried = np.asarray(total), block.rows[:, len(engine.schema.columns) :]
        if formula.offset_weights is not None:
            offsets = (carried - self.mean_carried)[:, : len(formula.offset_weights)]
            values = with_last_player(values, offsets @ formula.offset_weights)
        return Explained(values, formula(outputs, carried))
