"""The method itself: read the arguments, run a plan on a table, and pack the result."""

from dataclasses import replace
from typing import Any

import numpy as np

from paribus.context.context import Context, refuse_large_result
from paribus.context.waiting import warn_of_wait
from paribus.data.arguments.messages import InCommand, InPython, Message
from paribus.data.dataset import Table
from paribus.methods.shap.game import Explained, Game, Plan, read_game, rows_to_explain
from paribus.methods.shap.routes import make_pair_plan, make_plan
from paribus.results.shap.contributions import Response
from paribus.results.shap.interactions import ShapInteractions
from paribus.results.shap.rows import ExplainedRows
from paribus.results.shap.values import ShapValues


def shap(
    context: Context,
    X: Any,
    *,
    background: Any,
    groups: Any,
    method: str,
    max_evals: int | None,
    scale: str,
    rows: Any = None,
    conditional: bool = False,
) -> ShapValues:
    """See `Explainer.shap`."""
    game = read_game(context, background, groups, scale, conditional)
    return explain(game, X, rows, method, max_evals)


def explain(
    game: Game, X: Any, rows: Any, method: str, max_evals: int | None, plan: Plan | None = None
) -> ShapValues:
    """By `plan`, or else by the route that suits so many rows."""
    context, table = rows_to_explain(game.context, X, "shap", rows)
    wider = replace(game, context=context)
    refuse_large_result(
        table.n_rows * len(game.groups) * game.context.engine.n_outputs,
        "The SHAP values",
        Message("Explain fewer rows", InPython(", or join features with groups="), "."),
    )
    # Only a conditional plan must know the labels that X adds. Others are reused as they are.
    plan = plan or make_plan(wider if game.conditional else game, table.n_rows, method, max_evals)
    other = ', or pass method="sampling"' if plan.exact else ", or lower max_evals="
    advice = InPython("rows=" + other * (game.background is not None)), InCommand("--rows")
    _warn_of_wait(game, plan, table, Message("Explain fewer rows with ", *advice, "."))
    return pack(wider, plan, table, run(wider, plan, table))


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
    _warn_of_wait(game, plan, table, "Pass fewer rows as X, or use interactions().")
    return ShapInteractions(**_result_fields(game, plan, table, run(game, plan, table)))


def _warn_of_wait(game: Game, plan: Plan, table: Table, remedy: str) -> None:
    n = table.n_rows
    what = f"The SHAP values of {n:,} row{'s' * (n != 1)}"
    warn_of_wait(
        game.context, what, remedy, n * plan.predictions, game.scale, seconds=n * plan.seconds
    )


def run(game: Game, plan: Plan, table: Table) -> Explained:
    """Explain every row of a table. Blocks are written in place, so the result exists once."""
    n, start = table.n_rows, 0
    for part in game.context.map(plan.task, plan.block_rows, "SHAP", table):
        if not start:
            values = np.empty((n, *part.values.shape[1:]))
            predictions = np.empty((n, len(plan.base)))
            std_error = None if plan.exact else np.empty_like(values)
        rows = slice(start, start + len(part.values))
        values[rows], predictions[rows], start = part.values, part.predictions, rows.stop
        if std_error is not None:
            std_error[rows] = part.std_error
    return Explained(values, predictions, std_error)


def pack(game: Game, plan: Plan, table: Table, explained: Explained) -> ShapValues:
    values, predictions, std_error = explained
    predictor, response = game.context.predictor, None
    if predictor.link and game.scale == "raw":
        response = Response.of(predictor.link.respond, predictor.units, plan.base, predictions)
    return ShapValues(
        **_result_fields(game, plan, table, explained),
        std_error=np.zeros(values.shape) if std_error is None else std_error,
        conditional=game.conditional,
        realism=plan.realism,
        notes=plan.notes,
        _response=response,
    )


def _result_fields(game: Game, plan: Plan, table: Table, explained: Explained) -> dict[str, Any]:
    """What the results for single players and for pairs have in common."""
    groups = (*game.groups, ()) if game.has_folds else game.groups
    return {
        "features": game.names,
        "values": explained.values,
        "base_values": plan.base,
        "predictions": explained.predictions,
        "exact": plan.exact,
        "method": plan.method,
        "_rows": ExplainedRows.of(table, game.context.schema.all_columns, groups),
        "_has_fold": game.has_folds,
        **game.context.provenance(game.scale, table.n_rows),
    }
