"""The quantity that is asked for, and the shape of every route to it."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any, NamedTuple, TypeVar

from paribus.context.context import Context
from paribus.data.arguments import is_whole, one_of
from paribus.data.dataset import Dataset, Table
from paribus.data.types import Floats, Groups, Name, Scale
from paribus.engines.runner import Task
from paribus.methods.dependence.groups import resolve_groups

T = TypeVar("T")


class Explained(NamedTuple):
    """The answer for some rows."""

    values: Floats
    """`(n, g, k)`, or `(n, g, g, k)` for pairs."""
    predictions: Floats
    std_error: Floats | None = None


@dataclass(frozen=True)
class Plan:
    """A route with its background prepared. It pickles, and serves any block of rows."""

    task: Task[Explained]
    block_rows: int
    base: Floats
    exact: bool
    method: str


@dataclass(frozen=True)
class Game:
    """Groups of features are the players; absent players take their values from the background."""

    context: Context
    names: tuple[Name, ...]
    groups: Groups
    scale: Scale
    background: Dataset | None
    """None stands for the training covers of a tree model."""
    background_key: Hashable

    def remembered(self, what: str, make: Callable[[], T], *details: Hashable) -> T:
        """The result of `make`, reused if the last `what` was for the same game and details.

        One entry per `what` bounds the memory that an Explainer keeps.
        """
        key = (self.groups, self.scale, self.background_key, details)
        last = self.context.memo.get(("shap", what))
        if last is None or last[0] != key:
            last = self.context.memo["shap", what] = key, make()
        result: T = last[1]
        return result


def read_game(context: Context, background: Any, groups: Any, scale: Any) -> Game:
    """Check the arguments that define the quantity. Use the game's context from here on."""
    if one_of("scale", scale, ("auto", "response", "raw")) == "auto":
        scale = "raw" if context.predictor.link else "response"
    names, players = resolve_groups(context, groups)
    rows: Dataset | None
    if background is None:
        rows, key = context.data, "X"
    elif isinstance(background, str):
        _check_training(context, background, scale)
        rows, key = None, "training"
    elif is_whole(background):
        raise TypeError(
            f"background must be a table, 'training' or None, not the number {background}. Leave "
            f"it out to use all of X, or pass that many rows, as in X.sample({background})."
        )
    else:
        context, rows = context.including(background, "background")
        key = blake2b(rows.hashes().tobytes()).hexdigest()
    return Game(context, tuple(names), tuple(players), scale, rows, key)


def rows_to_explain(context: Context, X: Any, purpose: str) -> tuple[Context, Table]:
    return (context, context.data.whole(purpose)) if X is None else context.including(X, "X")


def _check_training(context: Context, background: str, scale: Scale) -> None:
    if background != "training":
        raise ValueError(f"background must be a table, 'training' or None, not {background!r}.")
    if context.engine.name != "tree":
        raise ValueError(
            "background='training' reads the row counts stored in a tree model, which needs the "
            f"tree engine. It is not in use: {context.engine_reason.rstrip('.')}. "
            "Pass the training table as background instead."
        )
    if context.engine.shapley(scale) is None:
        raise ValueError(
            f"background='training' needs a scale on which the trees add up, and {scale!r} is not "
            "one for this model. Use scale='raw', or pass the training table as background."
        )
