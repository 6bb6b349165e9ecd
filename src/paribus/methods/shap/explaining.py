"""The method itself: read the arguments, run a plan on a table, and pack the result."""

from typing import Any

import numpy as np

from paribus.data.dataset import Table
from paribus.methods.context import Context, refuse_large_result
from paribus.methods.shap.game import Explained, Game, Plan, read_game, rows_to_explain
from paribus.methods.shap.routes import make_plan
from paribus.results.shap_rows import ExplainedRows
from paribus.results.shap_values import ShapValues


def shap(
    context: Context,
    X: Any = None,
    *,
    background: Any = None,
    groups: Any = None,
    method: str = "auto",
    max_evals: int | None = None,
    scale: str = "auto",
) -> ShapValues:
    """Split each prediction among the features: SHAP values.

    A feature's value is what it adds to the prediction, averaged over all orders of adding the
    features. Features not yet added take their values from the rows of the background. The
    values of a row add up to its prediction less the mean prediction, sampled or not.

    Parameters
    ----------
    X : table, optional
        The rows to explain. By default all rows of the explainer's X.
    background : table or "training", optional
        By default all of the explainer's X, with its weights. "training" uses the row counts
        stored in a tree model, which gives path-dependent SHAP.
    groups : dict or "auto", optional
        ``{"name": [columns]}`` makes each group one player; "auto" joins associated features.
        Other columns stand alone.
    method : {"auto", "exact", "sampling"}
        "auto" is exact wherever that is affordable, and otherwise estimates the same quantity.
        The result's ``exact`` and ``method`` say which it was.
    max_evals : int, optional
        The most rows that enumeration or sampling may predict per explained row; for sampling
        16,384 by default, or 32 per feature if that is more. Sampling stops sooner once a row's
        standard errors are all within 0.5% of its largest value. The background itself is
        predicted once, on top of this.
    scale : {"auto", "response", "raw"}
        "auto" is "raw" (log-odds, log) for a model with a link, and otherwise "response".
        "response" gives the Shapley values of the probability or mean itself.

    Returns
    -------
    ShapValues
        With ``values`` and ``std_error`` of shape ``(rows, features, outputs)``.

    Notes
    -----
    For boosted trees on the raw scale and for linear models, time grows with rows plus
    background rows. For other models an exact row takes ``2**features`` predictions per distinct
    background row, and more than 20 features are refused.

    Examples
    --------
    >>> import numpy as np
    >>> from paribus import Explainer
    >>> X = np.array([[0.0, 0.0], [2.0, 4.0]])
    >>> result = Explainer(lambda rows: rows[:, 0] * rows[:, 1], X).shap()
    >>> result.base_values, result.values[1, :, 0]
    (array([4.]), array([2., 2.]))
    """
    context, table = rows_to_explain(context, X, "shap")
    game = read_game(context, background, groups, scale)
    refuse_large_result(
        table.n_rows * len(game.groups) * context.engine.n_outputs,
        "The SHAP values",
        "Pass fewer rows as X, or join features with groups=.",
    )
    plan = make_plan(game, table.n_rows, method, max_evals)
    return pack(game, plan, table, run(game, plan, table))


def run(game: Game, plan: Plan, table: Table) -> Explained:
    """Explain every row of a table. Blocks are written in place, so the result exists once."""
    n, start = table.n_rows, 0
    for part in game.context.map(plan.task, plan.block_rows, "SHAP", table):
        if not start:
            values, predictions = (
                np.empty((n, *part.values.shape[1:])),
                np.empty((n, len(plan.base))),
            )
            std_error = None if plan.exact else np.empty_like(values)
        rows = slice(start, start + len(part.values))
        values[rows], predictions[rows], start = part.values, part.predictions, rows.stop
        if std_error is not None:
            std_error[rows] = part.std_error
    return Explained(values, predictions, std_error)


def pack(game: Game, plan: Plan, table: Table, explained: Explained) -> ShapValues:
    values, predictions, std_error = explained
    return ShapValues(
        features=game.names,
        values=values,
        base_values=plan.base,
        predictions=predictions,
        exact=plan.exact,
        std_error=np.zeros(values.shape) if std_error is None else std_error,
        method=plan.method,
        _rows=ExplainedRows.of(table, game.context.schema.columns, game.groups),
        **game.context.provenance(game.scale, table.n_rows),
    )
