"""SHAP interaction values."""

from typing import Any

from paribus.methods.context import Context, refuse_large_result
from paribus.methods.shap.explaining import run
from paribus.methods.shap.game import read_game, rows_to_explain
from paribus.methods.shap.routes import make_pair_plan
from paribus.results.shap_interactions import ShapInteractions
from paribus.results.shap_rows import ExplainedRows


def shap_interactions(
    context: Context, X: Any = None, *, background: Any = None, scale: str = "auto"
) -> ShapInteractions:
    """Split each prediction among the features and their pairs, exactly.

    A pair's interaction is how much more the two features add together than apart, averaged as
    SHAP values are. Each of its two cells holds half of it, and the diagonal holds the rest of a
    feature's SHAP value.

    Parameters
    ----------
    X : table, optional
        The rows to explain. By default all rows of the explainer's X.
    background : table or "training", optional
        As in `shap`: by default all of the explainer's X, with its weights.
    scale : {"auto", "response", "raw"}
        "auto" is "raw" (log-odds, log) for a model with a link, and otherwise "response".

    Returns
    -------
    ShapInteractions
        With ``values`` of shape ``(rows, features, features, outputs)``.

    Notes
    -----
    Tree models, on the scale where their trees add up, and linear models may have any number of
    features. Other models take ``2**features`` predictions per row and distinct background row,
    and more than 20 features are refused.

    Examples
    --------
    >>> import numpy as np
    >>> from paribus import Explainer
    >>> X = np.array([[0.0, 0.0], [2.0, 4.0]])
    >>> result = Explainer(lambda rows: rows[:, 0] * rows[:, 1], X).shap_interactions()
    >>> result.values[1, :, :, 0].tolist()
    [[0.0, 2.0], [2.0, 0.0]]
    """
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
