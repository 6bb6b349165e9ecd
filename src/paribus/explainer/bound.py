"""What the groups of an explainer's questions share."""

from copy import copy
from types import FunctionType
from typing import Self

from paribus.context.context import Context


class Bound:
    _context: Context

    def _current(self) -> Context:
        """The context, once it is sure that the model has not been refitted since."""
        context = self._context
        # Of a plain function nothing can go stale but the answers that were kept.
        if context.memo or not isinstance(context.predictor.model, FunctionType):
            for check in context.engine.checks:
                check()
        return context

    def _on(self, context: Context) -> Self:
        other = copy(self)
        other._context = context
        return other
