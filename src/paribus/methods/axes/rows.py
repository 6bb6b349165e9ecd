"""The rows that the arguments `X` and `rows` ask about."""

from typing import Any

from paribus.context.context import Context
from paribus.data.arguments.messages import Argument, Message
from paribus.data.dataset import Table


def asked_rows(context: Context, X: Any, rows: Any, purpose: str) -> tuple[Context, Table]:
    """Some rows of the table `X`, or else of the Explainer's, and a context for them."""
    other = None
    if X is not None:
        context, other = context.including(X, "X")
    return context, context.rows(rows, purpose, other)


def require_weight(table: Table) -> None:
    """For the methods that average over the rows."""
    if not table.weights.any():
        problem = " has zero weight, so they have no mean. Add others."
        raise ValueError(Message("Every row in ", Argument("rows", ...), problem))
