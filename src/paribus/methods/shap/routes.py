"""Choosing a route. The choice rests on counts, so the same call always takes the same one."""

from typing import Any

from paribus.data.arguments import one_of, whole_number
from paribus.data.dataset import Dataset
from paribus.engines.contract import ExactShapley
from paribus.methods.shap.additive import additive_plan, on_the_diagonal
from paribus.methods.shap.background import distinct_rows
from paribus.methods.shap.enumeration import enumeration_plan
from paribus.methods.shap.game import Game, Plan
from paribus.methods.shap.sampling import (
    DEFAULT_EVALS,
    TREE_DRAWS,
    sampling_plan,
    tree_sampling_plan,
)
from paribus.methods.shap.trees import tree_plan
from paribus.models.linear import is_additive

AFFORDABLE_EVALS = 2**25
"""Predicted rows, over all explained rows, that "auto" spends on an exact answer."""
AFFORDABLE_SECONDS = 30.0
"""The same for the tree algorithms, by their own estimate from counts."""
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
    return game.remembered(
        "plan", lambda: _choose(game, n_rows, method, max_evals, False), n_rows, method, max_evals
    )


def make_pair_plan(game: Game, n_rows: int) -> Plan:
    """The way to exact interaction values for about `n_rows` rows."""
    return _choose(game, n_rows, "exact", None, pairs=True)


def _choose(game: Game, n_rows: int, method: str, max_evals: int | None, pairs: bool) -> Plan:
    context, background = game.context, game.background
    if method == "sampling":
        if background is None:
            raise ValueError(
                "background='training' is always exact, so there is nothing to sample. "
                "Leave method at 'auto', or pass a table as background."
            )
        return sampling_plan(game, background, max_evals)
    trees = context.engine.shapley(game.scale)
    if trees is not None:
        if background is not None and method == "auto" and not _trees_afford(game, trees, n_rows):
            return tree_sampling_plan(game, background, max_evals)
        return _exact_on_trees(game, trees, n_rows, pairs)
    assert background is not None
    if is_additive(context.predictor, context.schema, game.scale):
        plan = additive_plan(game, background)
        return on_the_diagonal(plan, len(game.groups)) if pairs else plan
    if method == "exact" or _enumeration_affords(game, background, n_rows, max_evals):
        return _enumerated(game, background, n_rows, max_evals, pairs)
    return sampling_plan(game, background, max_evals)


def _remedy(pairs: bool) -> str:
    if pairs:
        return "Explain fewer rows, pass a smaller background, or use interactions() for any model."
    return "Use method='sampling', pass a smaller background, or join features with groups=."


def _trees_afford(game: Game, trees: ExactShapley, n_rows: int) -> bool:
    """Whether exact values are quick, or cost little more than an estimate of them would."""
    assert game.background is not None

    def seconds(rows: int, background_rows: int) -> float:
        return trees.seconds(game.groups, rows, background_rows, False)

    m = game.background.n_rows
    exact = seconds(n_rows, m)
    if exact <= AFFORDABLE_SECONDS:
        return True
    return exact <= min(MAX_SECONDS, 4 * (seconds(n_rows, TREE_DRAWS) + seconds(1, m)))


def _exact_on_trees(game: Game, trees: ExactShapley, n_rows: int, pairs: bool) -> Plan:
    m = None if game.background is None else game.background.n_rows
    if m is not None and trees.seconds(game.groups, n_rows, m, pairs) > MAX_SECONDS:
        raise ValueError(
            f"Exact values for {n_rows:,} rows against {m:,} background rows would take these "
            f"trees more than {MAX_SECONDS / 3600:.0f} hours. {_remedy(pairs)}"
        )
    return tree_plan(game, trees, n_rows, pairs)


def _enumeration_affords(
    game: Game, background: Dataset, n_rows: int, max_evals: int | None
) -> bool:
    if len(game.groups) > MAX_PLAYERS:
        return False
    distinct = distinct_rows(game, background)
    per_row = (len(distinct.index) << len(game.groups)) + 1
    allowed = max_evals or max(2 * DEFAULT_EVALS, AFFORDABLE_EVALS // n_rows)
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
