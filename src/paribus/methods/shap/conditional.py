"""The route to conditional values, where absent players are drawn given the present ones."""

import numpy as np
import pandas as pd

from paribus.data.arguments.messages import Argument, InPython, Message
from paribus.data.arguments.warning import warn
from paribus.data.dataset import BLOCK_CELLS, Dataset, Table
from paribus.data.keys import scramble
from paribus.data.types import Bools, Floats, Ints
from paribus.engines.contract import group_of_feature
from paribus.methods.dependence.sampling import Fit, fit_sampler
from paribus.methods.shap.background import mean_prediction
from paribus.methods.shap.conditional_chains import FEWEST_DRAWS, ConditionalChains, Orders
from paribus.methods.shap.game import Game, Plan

MAX_PLAYERS = 64
MAX_COLUMNS = 512
POOR_REALISM = 0.75

_DEFAULT_EVALS = 2**14
_DEFAULT_DRAWS = 2_048
"""Very few players could afford more, which the error of the sampler itself would waste."""
_POOL_ROWS = 20_000
_HELD_OUT_EVERY = 4
_BLOCK_ROWS = 64
_HELD_CELLS = 2 * BLOCK_CELLS
_SECONDS_PER_CELL = 2e-7
_CONDITIONAL = Argument("conditional", True)


def conditional_plan(game: Game, method: str, max_evals: int | None) -> Plan:
    context, background, g = game.context, _checked_background(game, method), len(game.groups)
    width = sum(map(len, game.groups))
    # A chain holds each step's predictions, and its luck in single precision.
    chain_cells = (g + 1) * (context.engine.n_outputs + width // 2)
    draws = min(_draws(g, max_evals), max(FEWEST_DRAWS, _HELD_CELLS // (2 * chain_cells)))
    orders = Orders.of(g, width, draws, context.random("conditional orders"))
    pool, fit = _fitted(game, background)
    base = game.remembered("mean prediction", lambda: mean_prediction(game, background))
    predictions = context.predict(pool, game.scale)
    order, shares = _by_prediction(predictions), fit.sampler.shares
    is_whole = pool.n_rows < _pool_size(game) or pool.n_rows == background.n_rows
    task = ConditionalChains(
        sampler=fit.sampler.in_order(order),
        predictions=predictions[order],
        pool_variance=0.0 if is_whole else float(shares @ shares),
        base=base,
        player=group_of_feature(game.groups, width),
        orders=orders,
        scale=game.scale,
        seed=int(context.random("conditional draws").integers(2**63)),
    )
    evals = orders.n_chains * (g - 1) + 1
    coalitions = "every coalition" if orders.are_all else "sampled feature orders"
    return Plan(
        task,
        block_rows=max(1, min(_BLOCK_ROWS, _HELD_CELLS // (orders.n_chains * chain_cells))),
        base=base,
        exact=False,
        method=f"estimated, from {coalitions} and conditional draws",
        seconds=evals * width * _SECONDS_PER_CELL,
        predictions=evals,
        realism=fit.realism,
        notes=(_verdict(fit),),
    )


def _checked_background(game: Game, method: str) -> Dataset:
    if game.background is None:
        problem = " learns how features go together from the rows of a background, and "
        remedy = " has none. Leave it out, or pass the training table."
        raise ValueError(Message(_CONDITIONAL, problem, Argument("background", "training"), remedy))
    if method == "exact":
        problem = " draws from an estimated distribution, so its values are never exact. Leave out "
        raise ValueError(Message(_CONDITIONAL, problem, Argument("method", "exact"), "."))
    g, p = len(game.feature_groups), len(game.context.schema.columns)
    if g > MAX_PLAYERS or p > MAX_COLUMNS:
        problem = (
            f" takes at most {MAX_PLAYERS} features or groups, of {MAX_COLUMNS} columns in all, "
            f"but there are {g:,} of {p:,}."
        )
        raise ValueError(Message(_CONDITIONAL, problem, InPython(" Join features with groups=.")))
    return game.background


def _draws(g: int, max_evals: int | None) -> int:
    """The pairs of chains that one row can afford."""
    cost = 2 * max(1, g - 1)
    if max_evals is None:
        return min(_DEFAULT_DRAWS, _DEFAULT_EVALS // cost)
    if max_evals <= FEWEST_DRAWS * cost:
        problem = (
            f" is too few for {g:,} features: conditional values with standard errors need at "
            f"least {FEWEST_DRAWS * cost + 1:,}."
        )
        raise ValueError(Message(Argument("max_evals", max_evals), problem))
    return (max_evals - 1) // cost


def _pool_size(game: Game) -> int:
    return min(_POOL_ROWS, BLOCK_CELLS // 4 // game.context.schema.width)


def _fitted(game: Game, background: Dataset) -> tuple[Table, Fit]:
    """The rows that lend their values, and their sampler. It serves any groups and scale."""
    context = game.context
    last = context.memo.get("conditional sampler")
    if last is None or last[0] != game.background_key:
        sample = background.sample(_pool_size(game), context.seed)
        table = sample.take(np.argsort(scramble(sample.keys, context.seed + 1)))
        count = sum(map(len, game.groups))
        columns = context.schema.all_columns[:count]
        rows = np.ascontiguousarray(table.rows()[:, :count])
        random = context.random("conditional sampler")
        fit = fit_sampler(columns, rows, table.weights, _held_out(table), random)
        last = context.memo["conditional sampler"] = game.background_key, table, fit
    return last[1], last[2]


def _held_out(table: Table) -> Bools:
    """Every fourth of its rows, which are in random order, or every fourth cluster."""
    units = np.arange(table.n_rows) if table.clusters is None else pd.factorize(table.clusters)[0]
    return np.asarray(units % _HELD_OUT_EVERY == _HELD_OUT_EVERY - 1)


def _by_prediction(predictions: Floats) -> Ints:
    """Rows in this order lend like values at like places, which takes noise out of the gains."""
    widest = predictions[:, predictions.std(axis=0).argmax()]
    steps = (widest - widest.min()) / (np.ptp(widest) or 1) * 997  # coarse, so that engines agree
    return np.argsort(steps.round(), kind="stable")


def _verdict(fit: Fit) -> str:
    """A sentence on how far to trust the sampler. A poor one is a warning too."""
    if np.isnan(fit.realism):
        note = (
            "The background has too few rows, or too few of much weight, to learn how the features "
            "go together and to check it. Conditional SHAP values need some hundreds."
        )
    else:
        note = (
            f"The drawn rows have a realism of {fit.realism:.2f}, and ordinary SHAP's of "
            f"{fit.ordinary_realism:.2f}; at 1, a classifier cannot tell them from held-out rows."
        )
        if fit.realism >= POOR_REALISM:
            return note
        note += (
            " That is poor, so the conditional SHAP values are rough. More rows in the background "
            "help, as does leaving out a feature that others determine."
        )
    warn(note)
    return note
