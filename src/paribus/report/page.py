"""Putting the sections in order, under a summary."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from paribus.data.dataset import Table
from paribus.methods.losses.choosing import why_no_loss
from paribus.report.disclosure import FEWEST
from paribus.report.parts import Page, Section
from paribus.report.sections.contributions import contributions_section
from paribus.report.sections.facts import facts_section
from paribus.report.sections.features.curves import FeatureEffects, curves_section
from paribus.report.sections.fit import fit_section
from paribus.report.sections.groups import Groups, compare_groups, groups_section
from paribus.report.sections.overview import associations_section, importance_section
from paribus.report.sections.pairs import find_interactions, pairs_section
from paribus.report.sections.rows.choosing import (
    Example,
    choose_examples,
    found_rows,
    labels_come_first,
    rows_section,
)
from paribus.report.study import Study
from paribus.report.words import counted, full, listed, named

_POINTS = "differ by points: from 20% to 25% is 5 points."
_MEANINGS = {
    "probability": f" Probabilities {_POINTS}",
    "class share": f" A class share says how often it picks a class. Shares {_POINTS}",
    "decision score": " It gives a decision score: the higher, the more it favours the class.",
}
_SCORES = {
    "risk": "a risk: the higher it is, the sooner the event",
    "rank": "a ranking score: the higher it is, the earlier a row is listed",
}


class Contents(NamedTuple):
    """What the user chose to have on the page."""

    title: str | None
    notes: Sequence[str]
    by: Any
    has_examples: bool
    embedded: Table | None
    lookup_note: str


def make_page(study: Study, contents: Contents) -> Page:
    title, notes, by, has_examples, embedded, lookup_note = contents
    groups = None if by is None else compare_groups(study, by)  # first, since `by` may be wrong
    examples = choose_examples(study) if has_examples else []
    sections: list[Section | None] = [fit_section(study), importance_section(study)]
    effects, interactions = FeatureEffects.of(study), find_interactions(study)
    for k in study.outputs:
        sections.append(curves_section(study, effects, k))
        sections.append(pairs_section(study, interactions, k) if interactions else None)
        sections.append(contributions_section(study, k))
        sections.append(groups_section(study, groups, k) if groups else None)
    sections.append(rows_section(study, examples))
    sections += [associations_section(study), facts_section(study)]
    classes = {k: full(study.name_of(k)) for k in study.outputs}
    size = f"{counted(study.n_rows, 'row')} · {counted(len(study.names), 'feature')}"
    return Page(
        title or "What drives the model’s predictions",
        f"{study.context.name} · {size}",
        _opening(study),
        [
            f"{_real_rows(study, examples, embedded, lookup_note)} {_labels(study, groups)}",
            *notes,
            *_left_out(study),
        ],
        [section for section in sections if section],
        {} if study.has_one_output else classes,
        study.noun.capitalize(),
        [] if embedded is None else found_rows(study, embedded),
        labels_come_first(study),
        lookup_note,
    )


def _opening(study: Study) -> str:
    """What is predicted, from what."""
    if study.classes is not None:
        of = "" if study.target is None else f" of {named(study.target)}"
        subject = f"one of {len(study.classes):,} classes{of}"
        if len(study.classes) == 2:
            what = "a row" if study.target is None else named(study.target)
            subject = f"whether {what} is {named(study.classes[1])} or {named(study.classes[0])}"
    elif study.objective.predicts in _SCORES:
        subject = _SCORES[study.objective.predicts]
    elif len(names := study.context.predictor.outputs) > len(study.outputs):
        subject = f"{len(names):,} outputs"
    else:
        subject = "a number" if names == ("prediction",) else listed(map(named, names))
    meaning = _MEANINGS.get(study.units, "")
    return (
        f"The model predicts {subject}, from {counted(len(study.names), 'feature')}: the columns "
        f"of a table with a row for each case.{meaning}"
    )


def _left_out(study: Study) -> list[str]:
    notes, shown, count = [], len(study.outputs), study.context.engine.n_outputs
    if study.table.n_rows < min(study.sizes.rows, study.n_rows):
        notes.append("Rows of zero weight are left out.")
    elif study.table.n_rows < study.n_rows:
        notes.append(
            f"This page rests on a random sample of {study.table.n_rows:,} of the "
            f"{study.n_rows:,} rows. Each section says how many of those it uses."
        )
    if shown < count:
        which = f"{shown} likeliest" if study.predicts_classes else f"first {shown}"
        plural = "classes" if study.predicts_classes else "outputs"
        notes.append(f"Only the {which} of the {count:,} {plural} have charts of their own.")
    if blocks := study.context.schema.blocks:
        folded = (f"{named(name)} ({len(columns):,} columns)" for name, columns in blocks.items())
        notes.append(
            f"Columns of 0 and 1 that code one category are one feature: {listed(folded)}."
        )
    if study.table.clusters is not None:
        clusters = counted(len(np.unique(study.subjects)), "cluster")
        notes.append(
            f"The rows belong together in {clusters}, and the margins of error count those."
        )
    if not study.table.has_y:
        notes.append("No true values were given, so this page cannot say how well the model fits.")
    elif study.loss is None and (reason := why_no_loss(study.whole)):
        notes.append(f"This page cannot say how well the model fits. {reason}")
    elif study.loss is None:
        notes.append("The model's scores only rank rows, and this page does not judge how well.")
    return notes


def _real_rows(study: Study, examples: Sequence[Example], embedded: Table | None, note: str) -> str:
    if not examples:
        return "This file holds no real row of the data."
    positions = {study.table.positions[each.row] for each in examples}
    which = "the examples under “Single rows”"
    if embedded is not None:
        positions |= set(embedded.positions)
        which = f"the examples, and {embedded.n_rows:,} to look up with “Find a row”"
        which = "“Find a row” shows any of them" if len(positions) == embedded.n_rows else which
    held = f"This file holds {counted(len(positions), 'real row')} of the data: {which}. {note}"
    return f"{held.strip()} Share it only with those who may see them."


def _labels(study: Study, groups: Groups | None) -> str:
    """Which text the page shows apart from whole rows."""
    names = [
        named(name)
        for name, span in study.spans.items()
        if span.column.is_categorical and span.column.levels != (False, True) and len(span.numbers)
    ]
    if groups is not None and groups.by not in study.names:
        names.append("the groups" if groups.by is None else named(groups.by))
    classes = " It may name the model's classes, even rare ones." * bool(study.rare_classes)
    if not names:
        return f"Its summaries show no label of a text feature.{classes}"
    units = "rows" if study.table.clusters is None else "clusters"
    shown = f"Its summaries show labels of {listed(names)}"
    return f"{shown}, but none of fewer than {FEWEST} {units}.{classes}"
