"""A game cut loose from X, so that it can be shipped: with counts and means, or with a few rows."""

import gc
import io
import pickle
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from paribus.context.context import Context
from paribus.data.arguments.checks import whole_number
from paribus.data.arguments.messages import Argument, Message
from paribus.data.dataset import Table
from paribus.data.table.column import is_declared
from paribus.data.table.reading import open_table
from paribus.data.types import Floats
from paribus.engines.contract import Engine
from paribus.engines.runner import Runner
from paribus.methods.shap.explaining import explain
from paribus.methods.shap.game import Game, Plan, read_game
from paribus.methods.shap.routes import make_plan
from paribus.methods.shap.sums import exact_members
from paribus.methods.shap.typical import SAMPLE_ROWS, made_up_row, objections
from paribus.results.shap.values import ShapValues


@dataclass(frozen=True)
class Served:
    game: Game
    plan: Plan | None
    """None where the game has kept some rows as its background."""

    def __call__(self, X: Any) -> ShapValues:
        return explain(self.game, X, None, "auto", None, self.plan)


def for_serving(
    context: Context, background: Any, groups: Any, scale: str, keep_rows: int
) -> Served:
    """See `Explainer.for_serving`."""
    keep_rows = whole_number("keep_rows", keep_rows, 0)
    _check_new_rows_can_be_read(context)
    game = read_game(replace(context), background, groups, scale)  # with a memo of its own
    context, counted = game.context, replace(game, keeps_no_rows=True)
    sample = (game.background or context.data).sample(SAMPLE_ROWS, context.seed).rows()
    typical, plan = made_up_row(context.engine, sample), None
    if game.background is None or exact_members(counted) is not None:
        plan, numbers, weights = make_plan(counted, 1, "exact"), typical[None], None
    elif keep_rows:
        kept = game.background.sample(keep_rows, context.seed)
        numbers, weights = kept.numbers.copy(), kept.given_weights
    else:
        raise ValueError(_why_rows_are_needed(game))

    swaps: dict[int, Any] = {id(context.engine.checks): ()}
    for j in _ignored_names(context.engine, sample, typical):
        column = context.schema.columns[j]
        swaps[id(column)], numbers[:, j] = replace(column, levels=()), np.nan
    for part in _parts((context.engine, plan)):
        if (rows := getattr(part, "check_rows", None)) is not None:
            swaps[id(rows)] = _stand_ins(rows, typical)
    engine, plan = _copied((context.engine, plan), swaps)

    table, runner = Table(engine.schema, numbers, weights), Runner(context.runner.n_threads)
    loose = Context(table, engine, context.engine_reason, runner, context.seed, context.name)
    return Served(replace(game, context=loose, background=None if plan else table), plan)


def _check_new_rows_can_be_read(context: Context) -> None:
    if context.schema.places("fold"):
        raise ValueError(
            "Out of fold, each row is predicted by the model that did not see it, so new rows have "
            "no model. Serve an Explainer of paribus.blend(models)."
        )
    if any(each.role == "offset" and each.place is None for each in context.schema.carried):
        problem = " was given as an array, so new rows would have none. "
        raise ValueError(Message(Argument("offset"), problem, "Put it in a column, and name that."))


def _why_rows_are_needed(game: Game) -> str:
    cause, other = "this model is not a sum of shallow trees and linear terms", ""
    if exact_members(game) is not None:
        cause = "these trees are too deep or too many to be served from counts"
    elif game.scale == "response" and exact_members(replace(game, scale="raw")) is not None:
        cause, other = "this model adds up only on its raw scale", ', or use scale="raw"'
    return (
        f"The SHAP values need background rows, since {cause}. Pass keep_rows=1000 to let the "
        f"served object hold so many real rows{other}."
    )


def _ignored_names(engine: Engine, sample: Floats, typical: Floats) -> Iterator[int]:
    """The columns of text, such as e-mail addresses, whose labels are rare and change nothing."""
    schema = engine.schema
    written = open_table(schema.write(sample[:1]))
    for j, column in enumerate(schema.columns):
        if not column.is_categorical or not np.isnan(typical[j]):
            continue
        without = np.where(np.arange(schema.width) == j, np.nan, sample)
        if is_declared(written.series(schema.owner.tolist().index(j))):
            continue
        if objections(engine, without) < np.inf and np.array_equal(
            engine.predict(without, "response"), engine.predict(sample, "response")
        ):
            yield j


def _stand_ins(check_rows: Floats, typical: Floats) -> Floats:
    """Made-up rows with missing values in the same columns."""
    typical = typical[: check_rows.shape[1]]
    return np.array([typical, np.where(np.isnan(check_rows).any(axis=0), np.nan, typical)])


def _copied(whole: Any, swaps: dict[int, Any]) -> Any:
    """A deep copy, in which the objects with these ids are replaced.

    `deepcopy` would leave the padding of scikit-learn's tree nodes as it finds it in freed memory,
    where values of X have been.
    """
    kept: list[Any] = []

    class Writer(pickle.Pickler):
        def persistent_id(self, part: Any) -> int | None:
            if id(part) not in swaps and not isinstance(part, FunctionType | type):
                return None
            kept.append(swaps.get(id(part), part))
            return len(kept) - 1

    class Reader(pickle.Unpickler):
        def persistent_load(self, place: int) -> Any:
            return kept[place]

    Writer(file := io.BytesIO()).dump(whole)
    return Reader(io.BytesIO(file.getvalue())).load()


def _parts(whole: Any) -> Iterator[Any]:
    """Our own objects within `whole`, at any depth."""
    seen, pending = set(), [whole]
    while pending:
        part = pending.pop()
        is_ours = type(part).__module__.startswith("paribus.")
        if id(part) in seen or not (
            is_ours or isinstance(part, tuple | list | dict | partial | MethodType)
        ):
            continue
        seen.add(id(part))
        pending += gc.get_referents(part)
        if is_ours:
            yield part
