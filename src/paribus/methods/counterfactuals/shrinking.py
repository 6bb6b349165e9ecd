"""Pulling each change back towards the row, as far as the goal stays met."""

from collections.abc import Callable
from functools import partial

import numpy as np

from paribus.data.types import Bools, Floats, Ints
from paribus.engines.contract import Engine
from paribus.methods.counterfactuals.choices import NumberChoices, differs
from paribus.methods.counterfactuals.goals import with_ties
from paribus.methods.counterfactuals.search import Question, are_supported

_PASSES = 3
_FRACTIONS = np.arange(1, 16) / 16


def shrink(engine: Engine, question: Question, rows: Floats, changed: Floats) -> Floats:
    """`changed`, nearer to `rows`. A change that has become needless is undone."""
    changed, accepts = changed.copy(), partial(_accepts, engine, question)
    active = np.arange(len(rows))
    for _ in range(_PASSES):
        before = changed.copy()
        for choices in question.choices:
            own = active[choices.distances(rows[active], changed[active]) > 0]
            if isinstance(choices, NumberChoices) and choices.precision and len(own):
                changed[own] = _pulled_back(choices, rows[own], changed[own], accepts)
        active = np.flatnonzero(differs(before, changed).any(axis=1))
        while len(active):
            option, undone = with_one_undone(question, rows[active], changed[active])
            works = accepts(rows[active][option], undone)
            if not works.any():
                break
            changed[active[option[works]]] = undone[works]
    return changed


def with_one_undone(question: Question, rows: Floats, changed: Floats) -> tuple[Ints, Floats]:
    """For every change of every option: the option's position, and the option without it."""
    options, undone = [np.empty(0, np.intp)], [changed[:0]]
    for choices in question.choices:
        options.append(np.flatnonzero(choices.distances(rows, changed)))
        undone.append(changed[options[-1]])
        undone[-1][:, choices.columns] = rows[options[-1]][:, choices.columns]
    return np.concatenate(options), np.concatenate(undone)


def _accepts(engine: Engine, question: Question, rows: Floats, changed: Floats) -> Bools:
    if not len(changed):
        return np.zeros(0, np.bool_)
    predictions = with_ties(engine, question.goal, engine.predict(changed, "response"))
    meets = question.is_met(engine, changed, predictions)
    if question.supports is not None:
        meets[meets] = are_supported(question.supports, rows[meets], changed[meets])
    return meets


def _pulled_back(
    choices: NumberChoices,
    rows: Floats,
    changed: Floats,
    accepts: Callable[[Floats, Floats], Bools],
) -> Floats:
    """Bisection with many cuts, until `near`, which misses, and `far` are neighbours."""
    assert choices.precision is not None
    (j,), (low, high) = choices.columns, choices.bounds
    near, far = rows[:, [j]], changed[:, [j]]
    near = np.where(np.isfinite(near), near, far)
    while True:
        last_step = 1 - choices.precision.step / np.maximum(abs(far - near), choices.precision.step)
        fractions = np.sort(np.c_[np.tile(_FRACTIONS, (len(far), 1)), last_step])
        ends = np.minimum(near, far), np.maximum(near, far)
        tried = choices.precision.round(near + (far - near) * fractions).clip(*ends)
        is_between = (tried > ends[0]) & (tried < ends[1])
        if not is_between.any():
            break
        works = is_between & (tried >= low) & (tried <= high)
        option = np.nonzero(works)[0]
        trials = changed[option]
        trials[:, j] = tried[works]
        works[works] = accepts(rows[option], trials)
        ladder = np.c_[near, tried, far]
        first = np.c_[works | (tried == far), np.ones(len(far))].argmax(axis=1)
        near, far = (np.take_along_axis(ladder, first[:, None] + step, 1) for step in (0, 1))
    changed[:, j] = far[:, 0]
    return changed
