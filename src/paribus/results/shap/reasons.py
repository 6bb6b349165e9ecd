"""The leading reasons for each prediction, as a table with a sentence each."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from paribus.data.arguments.checks import preview
from paribus.data.arguments.messages import Argument, Message
from paribus.data.precision import relative_rounding
from paribus.data.types import Array, Floats, Ints, Name
from paribus.plots.data.text import cell, factor, label, number
from paribus.results.shap.rows import ExplainedRows
from paribus.results.tables import name_column

if TYPE_CHECKING:
    from paribus.results.shap.values import ShapValues

Wording = Mapping[Any, str]
_LISTED = 3
"""The most members of a group whose values a sentence gives."""


def reasons(
    result: "ShapValues", n: int, direction: str, names: Wording | None, output: Name
) -> pd.DataFrame:
    """See `ShapValues.reasons`."""
    wording, is_predicted = _checked(names, result), output is None and result._are_classes
    outputs = np.full(len(result), result._output(output))
    if is_predicted:
        outputs = result.predictions.argmax(axis=1)
    explained = result._rows
    values = result.values[np.arange(len(result)), : result._n_ranked, outputs]
    rounding = relative_rounding() * np.abs(values).sum(axis=1, keepdims=True)
    real = np.where(np.abs(values) > rounding, values, 0)
    sizes = np.abs(values) if direction == "both" else real if direction == "up" else -real
    leading = np.argsort(-sizes, axis=1, kind="stable")[:, :n]
    counts = (np.take_along_axis(sizes, leading, 1) > 0) | (direction == "both")
    rows, ranks = np.nonzero(counts)
    players = leading[rows, ranks]
    own, subjects = _subjects(result, rows, players, wording)
    are_factors = result._is_logarithm
    units = result._response.units if are_factors and result._response else result.units
    quantities = [result._quantity(k, units) for k in range(len(result.outputs))]
    lines = zip(subjects, outputs[rows].tolist(), real[rows, players].tolist(), strict=True)
    texts = [
        f"{subject} {_effect(size, quantities[k], are_factors)}." for subject, k, size in lines
    ]
    table = {
        "row": explained.positions[rows],
        "rank": ranks + 1,
        "feature": name_column(result.features)[players],
        "value": own,
        "contribution": values[rows, players],
        "text": np.array(texts, dtype=object),
    }
    if is_predicted:
        table["output"] = name_column(result.outputs)[outputs[rows]]
    if result.conditional:
        table["conditional"] = np.ones(len(rows), bool)
    return pd.DataFrame(table | explained.labels.column(rows))


def _checked(names: Wording | None, result: "ShapValues") -> Wording:
    if names is None:
        return {}
    if not isinstance(names, Mapping):
        raise TypeError(
            Message(Argument("names"), f" must map features to their wording, not {names!r:.60}.")
        )
    known = {*result.features, *(column.name for column in result._rows.columns)}
    if unknown := [name for name in names if name not in known]:
        raise ValueError(
            Message(
                Argument("names"),
                f" has {preview(unknown)}, but the features are {preview(result.features)}.",
            )
        )
    return names


def _subjects(
    result: "ShapValues", rows: Ints, players: Ints, wording: Wording
) -> tuple[Array, Array]:
    """For each line, the feature's own value, and the start of the sentence."""
    explained = result._rows
    own = np.full(len(rows), np.nan if explained.is_numeric else None)
    subjects = np.empty(len(rows), object)
    for player in np.unique(players).tolist():
        lines, group = np.flatnonzero(players == player), explained.groups[player]
        name = _word(result.features[player], wording)
        numbers = explained.numbers_of(rows[lines], player)
        if len(group) == 1:
            column = explained.columns[group[0]]
            own[lines] = explained.own_values(group[0], numbers[:, 0])
            distinct, slots = np.unique(numbers[:, 0], return_inverse=True)
            texts = [f"{name} is {cell(column, each, math.inf, 6)}, which" for each in distinct]
            subjects[lines] = np.array(texts, dtype=object)[slots]
        else:
            subjects[lines] = [name + _members(explained, group, each, wording) for each in numbers]
    return own, subjects


def _members(rows: ExplainedRows, group: tuple[int, ...], numbers: Floats, wording: Wording) -> str:
    """A group's values, if they are few. Of a one-hot block, only the column that is set."""
    cells = [(rows.columns[j], value) for j, value in zip(group, numbers, strict=True)]
    if len(cells) > _LISTED and np.count_nonzero(numbers) == 1 == numbers.sum():
        cells = [cells[numbers.argmax()]]
    if not 0 < len(cells) <= _LISTED:
        return ""
    texts = (f"{_word(c.name, wording)} is {cell(c, value, math.inf, 6)}" for c, value in cells)
    return f" ({', '.join(texts)})"


def _word(name: Name, wording: Wording) -> str:
    return str(wording[name]) if name in wording else label(name, math.inf)


def _effect(contribution: float, quantity: str, are_factors: bool) -> str:
    if not contribution:
        return f"leaves the {quantity} as it is"
    verb = "raises" if contribution > 0 else "lowers"
    amount = (
        f"a factor of {factor(abs(contribution))}" if are_factors else number(abs(contribution))
    )
    return f"{verb} the {quantity} by {amount}"
