"""What would have to change for a row to get another decision, or an average prediction."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from paribus.context.context import Context
from paribus.context.waiting import warn_of_wait
from paribus.data.arguments.checks import is_whole
from paribus.data.arguments.messages import Argument, Message
from paribus.data.dataset import Table
from paribus.data.types import Floats, Name
from paribus.methods.counterfactuals.constraints import read_changeable
from paribus.methods.counterfactuals.method import counterfactuals
from paribus.plots.data.text import cell
from paribus.report.sections.decisions import beside_cutoff
from paribus.report.study import Study
from paribus.report.words import listed, named
from paribus.results.rows.counterfactuals import Change, Counterfactuals

_OPTIONS = 2
_PREDICTIONS = 15_000
"""About what one row's search asks of a model that has to be called."""
_NONE = "None was found among changes to up to three of the features that may change."


def read_rules(context: Context, changeable: Any) -> dict[Name, Any]:
    """The `changeable` argument as a mapping, with names in place of positions."""
    if changeable is None:
        return {}
    read_changeable(context, changeable)
    schema = context.schema
    if not isinstance(changeable, Mapping):
        is_name = isinstance(changeable, tuple) and changeable in schema.names
        is_list = pd.api.types.is_list_like(changeable) and not is_name
        changeable = dict.fromkeys(changeable if is_list else [changeable])
    return {
        schema.names[schema.position(key)] if is_whole(key) and rule is None else key: rule
        for key, rule in changeable.items()
    }


def about_options(study: Study) -> str:
    if not study.changeable:
        return ""
    return (
        f"The nearest changes are sought only in {listed(map(named, study.changeable))}. They say "
        "what this model would answer: going further may undo them, and they promise nothing "
        "about the world."
    )


def nearest_options(
    study: Study, table: Table, predictions: Floats, outputs: Sequence[int]
) -> list[tuple[str, list[str]]]:
    """For each row, a heading with its sentences. Rows with one goal are searched together."""
    goals = [_goal(study, own, k) for own, k in zip(predictions, outputs, strict=True)]
    context = _holding(study, table)
    rows = table.positions
    if context is not study.whole:
        rows = pd.Index(context.data.whole("report").positions).get_indexer(rows)
    rules, what = _rules(study), f"The options of {table.n_rows:,} rows"
    calls = table.n_rows * _PREDICTIONS * context.engine.calls_model
    warn_of_wait(context, what, Message("Put fewer in ", Argument("lookup"), "."), calls)
    sentences: list[list[str]] = [[] for _ in goals]
    for heading, (target, output) in dict(goals).items():
        own = np.flatnonzero([each == heading for each, _ in goals])
        found = counterfactuals(
            context, rows=rows[own], target=target, changeable=rules, n=_OPTIONS, quick=True
        )
        for option, changes in enumerate(found._changes):
            if not any(_names_rare_label(study, each) for each in changes):
                sentences[own[found._owners[option]]].append(_said(study, found, option, output))
    return [(heading, own or [_NONE]) for (heading, _), own in zip(goals, sentences, strict=True)]


def _holding(study: Study, table: Table) -> Context:
    """A context in memory that has these rows. Of two samples of Dask, one holds the other."""
    if isinstance(study.whole.data, Table):
        return study.whole
    return replace(study.context, data=max(study.table, table, key=lambda each: each.n_rows))


def _goal(study: Study, predictions: Floats, output: int) -> tuple[str, tuple[Any, int]]:
    """A heading, and for it the `target` with the output to speak of."""
    classes = study.context.predictor.classes
    if classes is None or len(classes) < 2 or not study.decides:
        level = float(study.mean_prediction[output])
        way, ends = (
            ("down", (None, level)) if predictions[output] > level else ("up", (level, None))
        )
        heading = (
            f"Nearest changes that bring the {study.quantity(output)} {way} to its average of "
            f"{study.unit.amount(level)}"
        )
        return heading, ({study.key(output): ends}, output)
    decided = int(study.decide(predictions))
    wanted = 1 - decided
    if not study.has_one_output:  # the class that the row's chart is about, or else the runner-up
        others = np.where(np.arange(len(classes)) == decided, -np.inf, predictions)
        wanted = output = int(others.argmax()) if output == decided else output
    heading = f"Nearest changes that make the decision {named(classes[wanted])}"
    return heading, (classes[wanted], output)


def _rules(study: Study) -> dict[Name, Any]:
    """Any label means any that is not rare: a new value is other rows' too."""
    rules = dict(study.changeable)
    for name in rules.keys() & study.names:
        if rules[name] is None and study.column(name).is_categorical:
            rules[name] = list(study.column(name).to_values(study.span(name).common)) or None
    return rules


def _names_rare_label(study: Study, change: Change) -> bool:
    if change.feature not in study.names or not study.column(change.feature).is_categorical:
        return False
    span = study.span(change.feature)
    return all(change.after != cell(span.column, each, np.inf) for each in span.common)


def _change(study: Study, change: Change) -> str:
    is_label = change.feature in study.names and study.column(change.feature).is_categorical
    after, before = (f"“{each}”" if is_label else each for each in (change.after, change.before))
    return f"{named(change.feature)} at {after} in place of {before}"


def _said(study: Study, found: Counterfactuals, option: int, output: int) -> str:
    prediction, changes = found.predictions[option, output], found._changes[option]
    if not changes:
        return "It is there already."
    text = listed(_change(study, each) for each in changes)
    amount = beside_cutoff(study, prediction, study.unit.amount(prediction))
    doubt = " No similar row has such values." * (not found.supported[option])
    return f"With {text}, the {study.quantity(output)} would be {amount}.{doubt}"
