"""SHAP values for the methods that build on them, at a cost that suits a default."""

from typing import Any

from paribus.context.context import refuse_large_result
from paribus.data.dataset import Table
from paribus.data.types import Floats
from paribus.methods.shap import Game, exact_seconds, make_plan, pack, run
from paribus.methods.shap.sampling import DEFAULT_DRAWS, DEFAULT_EVALS, TREE_DRAWS, paired_cost
from paribus.results.shap.values import ShapValues

_EVALS = 2**22
"""Predicted rows, over all explained rows, for a model that has to be called."""
_TREE_SECONDS = 15.0
_CELLS = 2**22
_FEWEST_ROWS = 50


def affordable_rows(game: Game, most: int | None = None) -> int:
    """How many rows of X, or of `most`, to explain by default. It is the same at every call."""
    context, players = game.context, len(game.groups)
    total = context.data.n_rows
    count = min(most or total, _CELLS // (players * context.engine.n_outputs))
    if _calls_model(game):
        count = min(count, _EVALS // _fewest_evals(game))
    while count > _FEWEST_ROWS and all(
        (exact_seconds(game, count, donors) or 0) > _TREE_SECONDS for donors in (total, TREE_DRAWS)
    ):
        count //= 2
    return max(count, _FEWEST_ROWS)


def contributions(game: Game, table: Table, max_evals: Any) -> ShapValues:
    """The SHAP values of `table`. Without `max_evals`, its rows share one budget."""
    cells = table.n_rows * len(game.groups) * game.context.engine.n_outputs
    refuse_large_result(cells, "The SHAP values", "Ask for fewer rows.")
    if max_evals is None and _calls_model(game):
        max_evals = max(_fewest_evals(game), min(DEFAULT_EVALS, _EVALS // table.n_rows))
    plan = make_plan(game, table.n_rows, "auto", max_evals)
    return pack(game, plan, table, run(game, plan, table))


def rough_values(game: Game, table: Table) -> Floats:
    """SHAP values that are only averaged, so that a model that is called gets the fewest calls."""
    return contributions(game, table, _fewest_evals(game) if _calls_model(game) else None).values


def _calls_model(game: Game) -> bool:
    return exact_seconds(game, 1, 1) is None


def _fewest_evals(game: Game) -> int:
    return DEFAULT_DRAWS * paired_cost(len(game.groups)) + 1
