"""SHAP interaction values."""

from typing import Any

from paribus.context.context import Context, refuse_large_result
from paribus.methods.shap.explaining import run
from paribus.methods.shap.game import read_game, rows_to_explain
from paribus.methods.shap.routes import make_pair_plan
from paribus.results.shap_interactions import ShapInteractions
from paribus.results.shap_rows import ExplainedRows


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
    explained = run(game, plan, table)
    return ShapInteractions(
        features=game.names,
        values=explained.values,
        base_values=plan.base,
        predictions=explained.predictions,
        exact=True,
        method=plan.method,
        _rows=ExplainedRows.of(table, game.context.schema.columns, game.groups),
        **game.context.provenance(game.scale, table.n_rows),
    )
