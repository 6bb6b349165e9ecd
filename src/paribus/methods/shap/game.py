"""The quantity that is asked for, and the shape of every route to it."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any, NamedTuple, TypeVar

from paribus.context.context import Context
from paribus.data.arguments.checks import flag, is_whole, one_of
from paribus.data.arguments.messages import InPython, Message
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
    seconds: float = 0.0
    """For one row on one core, roughly and from counts, beside the `predictions`."""
    predictions: int = 0
    """The most that one row asks of the engine."""
    realism: float | None = None
    """See `ShapValues`."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Game:
    """Groups of features are the players; absent players take their values from the background."""

    context: Context
    names: tuple[Name, ...]
    """Those of the groups, and then "fold" if the rows have folds."""
    groups: Groups
    """An offset's columns are the last group."""
    scale: Scale
    background: Dataset | None
    """None stands for the training covers of a tree model."""
    background_key: Hashable
    conditional: bool = False
    keeps_no_rows: bool = False
    """Whether its plan may hold only counts and means of the background."""

    @property
    def feature_groups(self) -> Groups:
        return self.groups[:-1] if self.context.schema.places("offset") else self.groups

    @property
    def has_folds(self) -> bool:
        return bool(self.context.schema.places("fold"))

    def remembered(self, what: str, make: Callable[[], T], *details: Hashable) -> T:
        """The result of `make`, reused if the last `what` was for the same game and details.

        One entry per `what` bounds the memory that an Explainer keeps.
        """
        key = (self.groups, self.scale, self.background_key, self.conditional, details)
        last = self.context.memo.get(("shap", what))
        if last is None or last[0] != key:
            last = self.context.memo["shap", what] = key, make()
        result: T = last[1]
        return result


def read_game(
    context: Context, background: Any, groups: Any, scale: Any, conditional: Any = False
) -> Game:
    """Check the arguments that define the quantity. Use the game's context from here on."""
    if one_of("scale", scale, ("auto", "response", "raw")) == "auto":
        scale = "raw" if context.predictor.link else "response"
    scale, conditional = context.scale(scale), flag("conditional", conditional)
    names, players = _players(context, groups)
    rows: Dataset | None
    if background is None:
        rows, key = context.data, "X"
    elif isinstance(background, str):
        if background != "training":
            raise ValueError(f"background must be a table, 'training' or None, not {background!r}.")
        rows, key = None, "training"
    elif is_whole(background):
        raise TypeError(
            f"background must be a table, 'training' or None, not the number {background}. Leave "
            f"it out to use all of X, or pass that many rows, as in X.sample({background})."
        )
    else:
        context, rows = context.including(background, "background")
        key = blake2b(rows.hashes().tobytes()).hexdigest()
    return Game(context, names, players, scale, rows, key, conditional)


def _players(context: Context, groups: Any) -> tuple[tuple[Name, ...], Groups]:
    names, players = resolve_groups(context, groups)
    offsets, folds = context.schema.places("offset"), context.schema.places("fold")
    added = ["offset"] * bool(offsets) + ["fold"] * bool(folds)
    if taken := [name for name in added if name in names]:
        problem = f"The SHAP values get a last entry {taken[0]!r}, but a feature has that name. "
        raise ValueError(Message(problem, "Rename it", InPython(" with feature_names="), "."))
    return (*names, *added), (*players, offsets) if offsets else tuple(players)


def rows_to_explain(
    context: Context, X: Any, purpose: str, rows: Any = None
) -> tuple[Context, Table]:
    context, table = (context, None) if X is None else context.including(X, "X")
    table = table and context.in_unknown_clusters(table)
    return context, context.rows(rows, purpose, table)
