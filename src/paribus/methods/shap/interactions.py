"""SHAP interaction values."""

from typing import Any

from paribus.context.context import Context, refuse_large_result
from paribus.methods.shap.explaining import result_fields, run, warn_of_wait_for
from paribus.methods.shap.game import read_game, rows_to_explain
from paribus.methods.shap.routes import make_pair_plan
from paribus.results.shap.interactions import ShapInteractions


def shap_interactions(context: Context, X: Any, *, background: Any, scale: str) -> ShapInteractions:
    """See `Explainer.shap_interactions`."""
    context, table = rows_to_explain(context, X, "shap_interactions")
    game = read_game(context, background, None, scale)
    refuse_large_result(
        table.n_rows * len(game.groups) ** 2 * context.engine.n_outputs,
        "The SHAP interaction values",
        "Pass fewer rows as X, or use interactions().",
    )
    plan = make_pair_plan(game, table.n_rows)
    warn_of_wait_for(game, plan, table, "Pass fewer rows as X, or use interactions().")
    return ShapInteractions(**result_fields(game, plan, table, run(game, plan, table)))
