"""Choosing a route. The choice rests on counts, so the same call always takes the same one."""

from dataclasses import replace
from functools import partial
from typing import Any

from paribus.data.arguments.checks import one_of, whole_number
from paribus.data.dataset import Dataset
from paribus.methods.shap.background import distinct_rows
from paribus.methods.shap.conditional import conditional_plan
from paribus.methods.shap.enumeration import enumeration_plan
from paribus.methods.shap.folds import by_fold, fold_games
from paribus.methods.shap.game import Game, Plan
from paribus.methods.shap.sampling import DEFAULT_EVALS, sampling_plan
from paribus.methods.shap.sums import as_sum, exact_members, sum_plan

QUICK_EVALS = 2**18
"""Predicted rows in all that "auto" spends on being exact, though sampling would be cheaper."""
AFFORDABLE_SECONDS = 4.0
"""What it spends on the tree algorithms, by their own estimate from counts."""
MAX_PLAYERS = 20
MAX_EVALS = 10**10
MAX_PAIR_EVALS = 10**9
"""Lower, since nobody asked for enumeration there: it is the only route to pairs."""
MAX_SECONDS = 4 * 3600.0


def make_plan(game: Game, n_rows: int, method: Any = "auto", max_evals: Any = None) -> Plan:
    """The way to explain about `n_rows` rows."""
    one_of("method", method, ("auto", "exact", "sampling"))
    if max_evals is not None:
        max_evals = whole_number("max_evals", max_evals)
    choose = partial(_choose, n_rows=n_rows, method=method, max_evals=max_evals, pairs=False)
    return game.remembered("plan", lambda: by_fold(game, choose), n_rows, method, max_evals)


def make_pair_plan(game: Game, n_rows: int) -> Plan:
    """The way to exact interaction values for about `n_rows` rows."""
    return by_fold(
        game, partial(_choose, n_rows=n_rows, method="exact", max_evals=None, pairs=True)
    )


def exact_seconds(
    game: Game, n_rows: int, n_background: int | None, pairs: bool = False
) -> float | None:
    """The rough cost of exact values from the model's structure; None if it has no such structure.

    Additive terms count as free. With folds, it is the cost for the first model.
    """
    game = fold_games(game)[0]
    if (members := exact_members(game)) is None:
        return None
    groups = game.feature_groups
    return sum(trees.seconds(groups, n_rows, n_background, pairs) for trees in members if trees)


def _choose(game: Game, n_rows: int, method: str, max_evals: int | None, pairs: bool) -> Plan:
    if game.conditional:
        return conditional_plan(game, method, max_evals)
    background = game.background
    seconds = exact_seconds(game, n_rows, background.n_rows if background else None, pairs)
    if background is None:
        if seconds is None:
            raise ValueError(_why_no_covers(game))
        if method == "sampling":
            raise ValueError(
                "background='training' is always exact, so there is nothing to sample. "
                "Leave method at 'auto', or pass a table as background."
            )
    elif method == "sampling":
        return sampling_plan(game, background, max_evals)
    elif seconds is None:
        if method == "exact" or _enumeration_affords(game, background, n_rows, max_evals):
            return _enumerated(game, background, n_rows, max_evals, pairs)
        return sampling_plan(game, background, max_evals)
    elif method == "auto" and seconds > AFFORDABLE_SECONDS:
        plan = sum_plan(game, n_rows, pairs, AFFORDABLE_SECONDS, max_evals)
        return replace(plan, seconds=seconds / n_rows) if plan.exact else plan
    elif seconds > MAX_SECONDS:
        raise ValueError(
            f"Exact values for {n_rows:,} rows against {background.n_rows:,} background rows would "
            f"take these trees more than {MAX_SECONDS / 3600:.0f} hours. {_remedy(pairs)}"
        )
    return replace(sum_plan(game, n_rows, pairs), seconds=seconds / n_rows)


def _remedy(pairs: bool) -> str:
    if pairs:
        return "Explain fewer rows, pass a smaller background, or use interactions() for any model."
    return "Use method='sampling', pass a smaller background, or join features with groups=."


def _why_no_covers(game: Game) -> str:
    context, instead = game.context, "pass the training table as background"
    if context.engine.calls_model:
        return (
            "background='training' reads the covers stored in a tree model, which needs the tree "
            "engine for all of it, with each split on one feature of X. That is not so here "
            f"({context.engine_reason.rstrip('.')}). Instead, {instead}."
        )
    if game.scale == "response" and context.predictor.link:
        return (
            "background='training' needs a scale on which the trees add up, and 'response' is not "
            f"one for this model. Use scale='raw', or {instead}."
        )
    if all(engine.shapley(scale) for engine, scale in as_sum(context.engine, game.scale).members):
        problem = "the covers of the training data, and this model does not store them"
    else:
        problem = "a weighted sum of trees that store their covers, and this model is not one"
    return f"background='training' needs {problem}. Instead, {instead}."


def _enumeration_affords(
    game: Game, background: Dataset, n_rows: int, max_evals: int | None
) -> bool:
    if len(game.groups) > MAX_PLAYERS:
        return False
    distinct = distinct_rows(game, background)
    per_row = (len(distinct.index) << len(game.groups)) + 1
    allowed = max_evals or max(2 * DEFAULT_EVALS, QUICK_EVALS // n_rows)
    return not distinct.pool_variance and per_row <= min(allowed, MAX_EVALS // n_rows)


def _enumerated(
    game: Game, background: Dataset, n_rows: int, max_evals: int | None, pairs: bool
) -> Plan:
    g, remedy = len(game.groups), _remedy(pairs)
    if g > MAX_PLAYERS:
        raise ValueError(
            f"Exact values for {g:,} features need 2**{g} coalitions of this model; the limit is "
            f"{MAX_PLAYERS} features. {remedy}"
        )
    distinct = distinct_rows(game, background)
    if distinct.pool_variance:
        raise ValueError(
            f"Exact values of this model need the background in memory, and it has "
            f"{background.n_rows:,} rows on a cluster. {remedy}"
        )
    m = len(distinct.index)
    per_row = (m << g) + 1
    need = f"Exact values for {g} features against {m:,} distinct background rows need"
    if max_evals is not None and per_row > max_evals:
        raise ValueError(
            f"{need} {per_row:,} predictions per row, but max_evals is {max_evals:,}. {remedy}"
        )
    limit = MAX_PAIR_EVALS if pairs else MAX_EVALS
    if per_row * n_rows > limit:
        raise ValueError(
            f"{need} {per_row * n_rows:,} predictions for {n_rows:,} rows; the limit is "
            f"{limit:,}. {remedy}"
        )
    return enumeration_plan(game, distinct.table(), pairs)
