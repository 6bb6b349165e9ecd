"""Single rows: which to show, and what to call them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from paribus.context.context import Context
from paribus.data.arguments.checks import is_whole
from paribus.data.arguments.messages import Argument, InPython, Message
from paribus.data.arguments.warning import warn
from paribus.data.dataset import Table
from paribus.data.table.carried import Role
from paribus.data.types import Floats
from paribus.report.parts import FoundRow, Section
from paribus.report.sections.contributions import about_method, about_scale, is_on_score
from paribus.report.sections.rows.cards import row_cards
from paribus.report.sections.rows.options import about_options
from paribus.report.study import Study
from paribus.report.words import full, rows_used

LOOKUP_ROWS = 5_000
LOOKUP_CELLS = 250_000

_WORST = ("Worst predicted", "Second worst", "Third worst")
_CARRIED: tuple[tuple[Role, str], ...] = (
    ("offset", "The step “offset” is a fixed part of the row's score, which the model was given."),
    ("fold", "The step “fold” is how far the version of the model for this row starts from there."),
)


class Example(NamedTuple):
    title: str
    row: int
    """A position in the study's table."""
    output: int


def rows_to_embed(context: Context, lookup: Any) -> Table | None:
    """The rows that a `lookup` argument means."""
    limit = max(1, min(LOOKUP_ROWS, LOOKUP_CELLS // len(context.schema.columns)))
    capacity = Argument("lookup"), f" holds at most {limit:,} rows of a table this wide"
    if lookup is None or isinstance(lookup, bool | np.bool_):
        if lookup and context.data.n_rows > limit:
            some = f", so the page has a random sample of the {context.data.n_rows:,}."
            advice = InPython(" Pass positions to choose them.")
            warn(Message(*capacity, some, advice))
        return context.sample(limit) if lookup else None
    try:
        table = context.rows(min(lookup, limit + 1) if is_whole(lookup) else lookup, "lookup")
    except (TypeError, ValueError) as error:
        raise ValueError(f"lookup takes True, or what rows= takes elsewhere: {error}") from error
    if table.n_rows > limit:
        raise ValueError(Message(*capacity, ". Choose fewer."))
    return table.take(np.unique(table.positions, return_index=True)[1])


def choose_examples(study: Study) -> list[Example]:
    titles: dict[tuple[int, int], list[str]] = {}
    for each in [*_by_prediction(study), *_worst(study)]:  # a row may be notable in several ways
        titles.setdefault((each.row, each.output), []).append(each.title)
    return [Example(" / ".join(each), *key) for key, each in titles.items()]


def rows_section(study: Study, examples: Sequence[Example]) -> Section | None:
    if not examples:
        return None
    table = study.table.take(np.array([each.row for each in examples]))
    plain, cards = row_cards(study, table, [each.output for each in examples]), []
    for place, (each, name) in enumerate(zip(examples, _names(study, table), strict=True)):
        title, anchor = f"{each.title}: row {name.first}", f"row-{place}"
        cards.append(replace(plain[place], title=title, anchor=anchor, row=name.first))
    return Section(
        "rows",
        "Single rows",
        _introduction(study),
        cards,
        basis=(
            f"The examples are chosen among {rows_used(study.table.n_rows, study.n_counted)}. "
            f"{about_method(study)} {_about_names(study)}"
        ),
    )


def _introduction(study: Study) -> str:
    start = "the average prediction"
    if is_on_score(study):
        start = "the prediction at the average score, which can differ from the average prediction"
    sentences = [
        f"Each chart goes from a starting point, {start}, and adds what each feature contributes, "
        "ending at the prediction for that row.",
        about_scale(study),
        *(text for role, text in _CARRIED if study.context.schema.places(role)),
        about_options(study),
    ]
    return " ".join(filter(None, sentences))


def found_rows(study: Study, table: Table) -> list[FoundRow]:
    """Each row's card, for the class that it is given."""
    return [
        FoundRow(replace(card, title=f"Row {name.first}", row=name.first), name.second)
        for card, name in zip(row_cards(study, table), _names(study, table), strict=True)
    ]


class _Name(NamedTuple):
    first: str
    second: str


def _names(study: Study, table: Table) -> list[_Name]:
    """A row's label and its number, in the order in which a reader knows them."""
    positions = table.positions
    numbers = list(
        map(str, positions if study.row_numbers is None else study.row_numbers[positions])
    )
    if table.labels is None or table.has_default_labels:
        return [_Name(number, number) for number in numbers]
    pairs = list(zip(map(_label_text, table.labels), numbers, strict=True))
    if labels_come_first(study):
        return [_Name(label, number) for label, number in pairs]
    return [_Name(number, label) for label, number in pairs]


def labels_come_first(study: Study) -> bool:
    """An unnamed index of numbers is mostly what a split left behind, so `row_numbers` beats it."""
    labels = study.table.labels
    if labels is None or study.table.has_default_labels:
        return False
    return study.row_numbers is None or labels.name is not None or labels.dtype.kind not in "iu"


def _label_text(label: Any) -> str:
    if isinstance(label, tuple):
        return " / ".join(map(_label_text, label))
    return str(label).removesuffix(".0") if isinstance(label, float) else full(label)


def _about_names(study: Study) -> str:
    if labels_come_first(study):
        return "Rows are named by their labels in the data."
    return "Row numbers count from 0."


def _by_prediction(study: Study) -> list[Example]:
    first = study.outputs[0]
    order = np.argsort(study.predictions[:, first], kind="stable")
    weight_below = np.cumsum(study.table.weights[order])
    typical = order[np.searchsorted(weight_below, weight_below[-1] / 2)]
    likeliest = int(study.predictions[typical].argmax()) if study.predicts_classes else first
    found = [Example("Typical", typical, likeliest)]
    for k in study.outputs:
        title = "Highest" if study.has_one_output else f"Highest for {full(study.name_of(k))}"
        found.append(Example(title, int(study.predictions[:, k].argmax()), k))
    return [*found, Example("Lowest", order[0], first)] if study.has_one_output else found


def _worst(study: Study) -> list[Example]:
    loss, (table, predictions) = study.loss, study.totals
    y = table.y
    if loss is None or y is None or loss.per_row is None or not study.estimates_y:
        return []
    losses = loss.per_row(y, predictions)
    wanted = loss.target.numbers(y)
    # For classes, show why the true one got too little; for targets, the one missed most.
    misses: Floats = wanted if loss.target.classes else np.abs(wanted - predictions)
    rows = [row for row in np.argsort(-losses, kind="stable")[: len(_WORST)] if losses[row] > 0]
    return [
        Example(t, row, int(misses[row].argmax())) for t, row in zip(_WORST, rows, strict=False)
    ]
