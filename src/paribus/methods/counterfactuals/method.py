"""The counterfactuals method: from its arguments to its result."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from paribus.context.context import Context
from paribus.context.waiting import warn_of_wait
from paribus.data.arguments.checks import flag, whole_number
from paribus.data.arguments.messages import Argument, Message
from paribus.data.dataset import Block
from paribus.data.table.column import Column
from paribus.data.table.schema import Schema
from paribus.data.types import Array, Bools, Floats, Ints, Name
from paribus.engines.contract import Engine
from paribus.methods.axes.conditions import exact_text
from paribus.methods.axes.rows import asked_rows
from paribus.methods.counterfactuals.choices import Choices, LevelChoices, differs
from paribus.methods.counterfactuals.constraints import read_changeable, read_choices
from paribus.methods.counterfactuals.goals import ClassGoal, RangeGoal, read_target, rows_by_goal
from paribus.methods.counterfactuals.search import Question, are_supported, search
from paribus.methods.counterfactuals.shrinking import shrink, with_one_undone
from paribus.methods.counterfactuals.values import FewValues
from paribus.methods.counterfactuals.where import Where
from paribus.methods.dependence.support import support_of
from paribus.plots.data.text import cell
from paribus.results.labels import RowLabels
from paribus.results.rows.counterfactuals import Change, Counterfactuals

_BLOCK_ROWS, _QUICK_BLOCK_ROWS = 8, 64
_ROW_SECONDS, _ROW_PREDICTIONS = 0.02, 10_000
"""A usual search, and what it adds where the model itself is called."""


class _Options(NamedTuple):
    rows: Ints
    """Positions in the table that was searched."""
    changed: Floats
    distances: Floats
    predictions: Floats


def counterfactuals(
    context: Context,
    X: Any = None,
    *,
    rows: Any = None,
    target: Any = None,
    fixed: Any = (),
    allowed: Any = None,
    max_changes: int = 3,
    n: int = 3,
    within_support: bool = False,
    where: Any = None,
    changeable: Any = None,
    quick: bool = False,
) -> Counterfactuals:
    """See `Explainer.counterfactuals`.

    The report passes `changeable` in place of `fixed` and `allowed`. Its search is `quick`, so
    that thousands of rows can be served.
    """
    max_changes, n = whole_number("max_changes", max_changes), whole_number("n", n)
    predictor, stays_inside = context.predictor, flag("within_support", within_support)
    wanted = read_target(predictor, target)
    if changeable is None:
        choices = read_choices(context, fixed, allowed, with_unused=where is not None)
    else:
        choices = read_changeable(context, changeable)
    wider, table = asked_rows(context, X, rows, "counterfactuals() of all rows, or by position,")
    if where is not None:
        where = Where(where, wider.schema)
        choices = where.adapted(context, choices)
    if not quick:
        _warn_of_wait(context, table.n_rows)
    before = replace(wider, engine=wider.engine.by_model()).predict(table, "response")
    columns = (j for each in choices for j in each.columns)
    supports = {j: support_of(context, j) for j in columns} if stays_inside else None

    parts: list[_Options] = []
    goals = np.empty(table.n_rows, object)
    for goal, own in rows_by_goal(predictor, wanted, before):
        question = Question(goal, choices, max_changes, n, supports, where, quick)
        task = partial(_block_options, question, own, before)
        size = _QUICK_BLOCK_ROWS if quick else _BLOCK_ROWS
        parts += wider.map(task, size, "counterfactuals", table.take(own))
        goals[own] = goal
    found = _Options(*map(np.concatenate, zip(*parts, strict=True)))
    found = _Options._make(each[np.argsort(found.rows, kind="stable")] for each in found)

    originals = table.rows(found.rows)
    changed_columns = np.flatnonzero(differs(originals, found.changed).any(axis=0)).tolist()
    supports = {j: support_of(context, j) for j in changed_columns}
    return Counterfactuals(
        distances=found.distances,
        predictions=found.predictions,
        supported=are_supported(supports, originals, found.changed),
        _table=wider.schema.write(found.changed),
        _changes=tuple(map(partial(_changes, wider.schema, choices), originals, found.changed)),
        _rounded=_rounded(wider.schema, originals, found.changed),
        _owners=found.rows,
        _positions=table.positions,
        _before=before,
        _labels=RowLabels.of(table),
        **_targets(context, goals),
        **context.provenance("response", table.n_rows),
    )


def _warn_of_wait(context: Context, n_rows: int) -> None:
    what = f"The options of {n_rows:,} rows"
    remedy = Message("Choose some with ", Argument("rows", ...), ".")
    predictions = n_rows * _ROW_PREDICTIONS * context.engine.calls_model
    warn_of_wait(context, what, remedy, predictions, seconds=n_rows * _ROW_SECONDS)


def _block_options(
    question: Question, places: Ints, before: Floats, engine: Engine, block: Block
) -> _Options:
    """The block's rows are at `places[block.positions]` in the table that `before` predicts."""
    places = places[block.positions]
    is_there = question.is_met(engine, block.rows, before[places])
    parts: list[tuple[Ints, Floats]] = [(np.flatnonzero(is_there), block.rows[is_there])]
    for each in _variants(question):
        parts += _found(engine, each, block.rows, np.flatnonzero(~is_there))
    owners, changed = map(np.concatenate, zip(*parts, strict=True))
    rows = block.rows[owners]

    # The model itself has the last word: an engine may differ from it by rounding.
    option, undone = with_one_undone(question, rows, changed)
    checked, predictions = np.r_[changed, undone], np.empty((0, engine.n_outputs))
    if len(changed):
        predictions = engine.by_model().predict(checked, "response")
    meets = question.is_met(engine, checked, predictions)
    is_valid = meets[: len(changed)]
    is_valid[option[meets[len(changed) :]]] = False

    lines = [each.distances(rows, changed) for each in question.choices]
    by_feature = np.reshape(lines, (len(lines), len(rows))).T
    distances = by_feature.sum(axis=1)
    kept = _nearest(owners, by_feature > 0, distances, is_valid, question.n)
    return _Options(places[owners[kept]], changed[kept], distances[kept], predictions[kept])


def _variants(question: Question) -> Iterator[Question]:
    """A few trial values can leap over a narrow range. Shrinking such a leap lands inside it."""
    yield question
    goal, sampled = question.goal, [each for each in question.choices if not each.is_complete]
    if isinstance(goal, RangeGoal) and goal.opened and sampled:
        yield replace(question, goal=goal.opened, choices=sampled)


def _found(
    engine: Engine, question: Question, rows: Floats, wanted: Ints
) -> Iterator[tuple[Ints, Floats]]:
    """Options for the `wanted` rows, with each one's row."""
    parts = [search(engine, question, rows[i]) for i in wanted]
    owners, changed = np.repeat(wanted, [*map(len, parts)]), np.concatenate([rows[:0], *parts])
    yield owners, shrink(engine, question, rows[owners], changed)
    if not question.is_complete:
        yield owners, changed  # right on the boundary, the model's own rounding may go either way
        # The change that shrinks first takes all the slack.
        backwards = replace(question, choices=question.choices[::-1])
        several = differs(rows[owners], changed).sum(axis=1) > 1
        yield owners[several], shrink(engine, backwards, rows[owners[several]], changed[several])


def _nearest(owners: Ints, features: Bools, distances: Floats, is_valid: Bools, n: int) -> Ints:
    """For each row in turn, its `n` nearest options that change different sets of features."""
    best: dict[int, dict[bytes, int]] = {}
    order = np.lexsort((distances, owners))
    for i in order[is_valid[order]].tolist():
        best.setdefault(int(owners[i]), {}).setdefault(features[i].tobytes(), i)
    return np.array([i for own in best.values() for i in list(own.values())[:n]], np.intp)


def _targets(context: Context, goals: Array) -> dict[str, Any]:
    """The result's fields that say what was asked for."""
    predictor = context.predictor
    if not isinstance(goals[0], ClassGoal):
        return {"_bounds": goals[0].bounds}
    assert predictor.classes is not None
    return {
        "_classes": predictor.classes,
        "_wanted": np.array([goal.place for goal in goals]),
        "_cutoff": predictor.cutoff.level(predictor.units),
    }


def _changes(
    schema: Schema, choices: list[Choices], row: Floats, changed: Floats
) -> tuple[Change, ...]:
    changes, is_new = [], differs(row, changed)
    for each in (each for each in choices if is_new[list(each.columns)].any()):
        if isinstance(each, LevelChoices) and each.on is not None:
            names = [str(schema.names[j]) for j in each.columns]
            old, new = (
                next(compress(names, cells[list(each.columns)] == each.on), "none")
                for cells in (row, changed)
            )
            changes.append(Change(each.name, old, new, f"{new} in place of {old}"))
        else:
            (j,) = each.columns
            is_known = isinstance(getattr(each, "precision", None), FewValues)
            old, new = _old_and_new(schema.columns[j], row[j], changed[j], is_known)
            changes.append(Change(each.name, old, new, f"{each.name} {new} in place of {old}"))
    return tuple(changes)


def _old_and_new(column: Column, old: float, new: float, is_known: bool) -> tuple[str, str]:
    """Rounded, a new value might miss the target, unless it is known as one of a few."""
    if column.is_categorical:
        return cell(column, old, np.inf), cell(column, new, np.inf)
    exact = exact_text(column, new)
    if column.is_time:
        return "missing" if np.isnan(old) else exact_text(column, old), exact
    digits = len(Decimal(exact).as_tuple().digits)
    digits = 4 if is_known and digits > 12 else digits
    after = cell(column, new, digits=digits)
    befores = (cell(column, old, digits=count) for count in range(max(4, digits), 18))
    return next((before for before in befores if before != after), after), after


def _rounded(schema: Schema, rows: Floats, changed: Floats) -> tuple[Name, ...]:
    """The features that keep a value with more digits than our numbers hold."""
    kept = np.where(differs(rows, changed), 0, np.nan_to_num(rows)).T
    return tuple(
        column.name
        for column, cells in zip(schema.columns, kept, strict=False)
        if (column.is_integer and (abs(cells) >= 2**53).any())
        or (column.kind == "date" and (cells % 1).any())
    )
