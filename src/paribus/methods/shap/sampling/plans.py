"""Fitting a sampler to a game and a budget."""

from dataclasses import replace

import numpy as np

from paribus.data.arguments.messages import InPython, Message
from paribus.data.dataset import BLOCK_CELLS, Dataset
from paribus.engines.contract import Member
from paribus.methods.shap.background import background_pool
from paribus.methods.shap.game import Game, Plan
from paribus.methods.shap.sampling.controls import Controls
from paribus.methods.shap.sampling.draws import PairedOrders, differing_players, paired_cost
from paribus.methods.shap.sampling.estimators import Estimator, EveryRow, RandomRows
from paribus.methods.shap.sampling.rounds import FIRST_ROUND, Rounds
from paribus.methods.shap.sampling.tree_means import TreeMeans
from paribus.methods.shap.sampling.walks import parts

MIN_DRAWS = 4
DEFAULT_EVALS = 2**14
DEFAULT_DRAWS = 16

_CHEAP_DRAWS = 16
"""Draws that cost less than the most may buy up to this many times more of them."""
_BLOCK_ROWS = 64
_BLOCK_EVALS = 2**18
_TRIAL_ROWS = 24
_TRIAL_MARGIN = 1.3
"""A trial has few rows, and its few draws flatter a control."""
_STEP_SECONDS = 5e-8
"""What one step of a walk costs beside the trees, for each part of the model."""


def sampling_plan(game: Game, background: Dataset, max_evals: int | None) -> Plan:
    """It is the same for any number of rows."""
    return game.remembered("sampler", lambda: _by_orders(game, background, max_evals), max_evals)


def _by_orders(game: Game, background: Dataset, max_evals: int | None) -> Plan:
    g = len(game.groups)
    cost = paired_cost(g)
    least = MIN_DRAWS * cost + 1
    if max_evals is not None and max_evals < least:
        problem = (
            f"max_evals={max_evals:,} is too few for {g:,} features: values with standard errors "
            f"need at least {least:,}."
        )
        raise ValueError(Message(problem, InPython(" Raise it, or join features with groups=.")))
    budget = (max_evals or max(DEFAULT_EVALS, DEFAULT_DRAWS * cost + 1)) - 1  # less the row's own
    donors = background_pool(game, background)
    paired_orders = PairedOrders(donors, game.groups, game.scale)
    passes = min(budget // cost, _room_for_draws(game)) // len(donors.rows)
    if passes >= 2 and not donors.pool_variance:
        return _plan(
            game, _sampler(game, paired_orders, EveryRow(donors.shares), budget), "feature orders"
        )
    controls = game.remembered(
        "controls", lambda: Controls.of(donors, game.context.schema, game.groups)
    )
    sampler = _sampler(game, paired_orders, RandomRows.of(donors, controls), budget)
    means = TreeMeans.of(game, donors, budget)
    if means.chosen:
        paired_orders = replace(paired_orders, controlling=means.chosen)
        sampler = replace(sampler, paired_orders=paired_orders, tree_means=means)
        if max_evals is None and budget // cost > FIRST_ROUND:
            sampler = _shortened(game, sampler)
    return _plan(game, sampler, "feature orders and background rows")


def _sampler(game: Game, paired_orders: PairedOrders, estimator: Estimator, budget: int) -> Rounds:
    max_draws = min(_room_for_draws(game), budget, _CHEAP_DRAWS * budget // paired_orders.max_cost)
    seed = int(game.context.random("shap").integers(2**63))
    return Rounds(paired_orders, estimator, budget, max_draws, seed)


def _shortened(game: Game, sampler: Rounds) -> Rounds:
    """One round of as many draws as give the error that the whole budget gives without the trees.

    A trial on some background rows measures the variance both with and without their control.
    """
    paired_orders, donors = sampler.paired_orders, sampler.paired_orders.donors
    picks = game.context.random("shap trial").choice(len(donors.rows), _TRIAL_ROWS, p=donors.shares)
    trial = replace(sampler, max_draws=min(FIRST_ROUND, sampler.max_draws))
    rows, costs = trial.sample(game.context.engine, donors.rows[picks]), []
    controlled = sum(np.square(each.std_error).sum() for each in rows)
    for each in rows:
        assert each.draws is not None
        differing = differing_players(each.row, donors.rows[each.draws.picks], game.groups)
        costs.append(paired_orders.costs(differing).mean())
        each.draws = each.draws._replace(tree_gains=each.draws.tree_gains[:, :0])
    trial.estimate(rows)
    plain = np.dot([np.square(each.std_error).sum() for each in rows], costs) / sampler.budget
    needed = int(_TRIAL_MARGIN * controlled / plain) if plain else 0
    draws = min(max(needed, FIRST_ROUND), sampler.max_draws)
    return replace(sampler, first_round=draws, max_draws=draws)


def _room_for_draws(game: Game) -> int:
    """How many draws one block may hold: all of them are kept until it is done."""
    cells = max(len(game.groups) * game.context.engine.n_outputs, game.context.schema.width)
    return max(DEFAULT_DRAWS, BLOCK_CELLS // 4 // cells)


def _plan(game: Game, sampler: Rounds, sampled: str) -> Plan:
    members, walkers = zip(
        *parts(Member(game.context.engine, game.scale), game.groups), strict=True
    )
    evals = min(sampler.budget, sampler.max_draws * sampler.paired_orders.max_cost)
    fitting = min(_BLOCK_EVALS, BLOCK_CELLS // sum(each.engine.n_outputs for each in members))
    return Plan(
        sampler,
        max(1, min(_BLOCK_ROWS, fitting // evals, _room_for_draws(game) // sampler.max_draws)),
        sampler.paired_orders.donors.base,
        exact=False,
        method=f"estimated, by sampling {sampled}",
        seconds=evals * sum(each.seconds + _STEP_SECONDS for each in walkers if each),
        predictions=0 if all(walkers) else evals,
    )
