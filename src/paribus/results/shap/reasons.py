"""The leading reasons for each prediction, as a table with a sentence each."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from paribus.data.arguments.checks import preview
from paribus.data.arguments.messages import Argument, Message
from paribus.data.precision import relative_rounding
from paribus.data.types import Array, Floats, Ints, Name
from paribus.plots.data.text import Z95, cell, factor, label, number
from paribus.results.shap.contributions import Contributions
from paribus.results.shap.rows import ExplainedRows
from paribus.results.tables import objects, one_type

Wording = Mapping[Any, str]
_LISTED = 3
"""The most members of a group whose values a sentence gives."""
_CELLS_AT_ONCE = 2**16
_FEW_REASONS = 16
"""Up to here, taking the largest again and again is quicker than sorting."""


def reasons(
    result: Contributions, n: int, direction: str, names: Wording | None, output: Name, text: bool
) -> pd.DataFrame:
    """See `ShapValues.reasons`."""
    wording, is_predicted = _checked(names, result), output is None and result._are_classes
    outputs = np.full(len(result), result._output(output))
    if is_predicted:
        outputs = result.predictions.argmax(axis=1)
    leading, rounding = _leading(result, outputs, min(n, result._n_ranked), direction)
    rows, ranks = np.nonzero(leading >= 0)
    players, outputs = leading[rows, ranks], outputs[rows]
    values = result.values[rows, players, outputs]
    own, labels = result._rows.typed_cells(rows, players)
    errors = None if result.exact else result.std_error[rows, players, outputs]
    sentences = None
    if text:
        real = np.where(np.abs(values) > rounding[rows], values, 0)
        subjects = _subjects(result, rows, players, wording)
        sentences = _sentences(result, subjects, outputs, real, errors)
    table = {
        "row": result._rows.positions[rows],
        "rank": ranks + 1,
        "feature": one_type(objects(result.features)).take(players),
        "value": own,
        "value_label": labels,
        "contribution": values,
        "std_error": errors,
        "text": sentences,
        "output": one_type(objects(result.outputs)).take(outputs) if is_predicted else None,
        "conditional": np.ones(len(rows), bool) if result.conditional else None,
        **result._rows.labels.column(rows),
    }
    return pd.DataFrame({name: c for name, c in table.items() if c is not None}, copy=False)


def _leading(result: Contributions, outputs: Ints, n: int, direction: str) -> tuple[Ints, Floats]:
    """By row: its first n players, with -1 for those that do not count, and its rounding error."""
    leading, rounding = np.empty((len(result), n), np.intp), np.empty(len(result))
    step = max(1, _CELLS_AT_ONCE // len(result.features))
    for start in range(0, len(result), step):
        part = np.arange(start, min(start + step, len(result)))
        values = result.values[part, : result._n_ranked, outputs[part]]
        rounding[part] = relative_rounding() * np.einsum("ng->n", np.abs(values))
        if direction == "both":
            leading[part] = _largest(np.abs(values), n)
        else:
            sizes = values if direction == "up" else -values
            first = _largest(sizes.copy(), n)
            counts = np.take_along_axis(sizes, first, 1) > rounding[part, None]
            leading[part] = np.where(counts, first, -1)
    return leading, rounding


def _largest(sizes: Floats, n: int) -> Ints:
    """The places of each row's n largest, the earlier first among equals. It overwrites `sizes`."""
    if n > _FEW_REASONS:
        return np.argsort(-sizes, axis=1, kind="stable")[:, :n]
    places, rows = np.empty((len(sizes), n), np.intp), np.arange(len(sizes))
    for rank in range(n):
        places[:, rank] = sizes.argmax(axis=1)
        sizes[rows, places[:, rank]] = -np.inf
    return places


def _checked(names: Wording | None, result: Contributions) -> Wording:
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


def _subjects(result: Contributions, rows: Ints, players: Ints, wording: Wording) -> Array:
    """For each line, the start of the sentence."""
    explained, subjects = result._rows, np.empty(len(rows), object)
    for player in np.unique(players).tolist():
        lines, group = np.flatnonzero(players == player), explained.groups[player]
        name = _word(result.features[player], wording)
        numbers = explained.numbers_of(rows[lines], player)
        if len(group) == 1:
            column = explained.columns[group[0]]
            distinct, slots = np.unique(numbers[:, 0], return_inverse=True)
            texts = [f"{name} is {cell(column, each, math.inf, 6)}, which" for each in distinct]
            subjects[lines] = np.array(texts, dtype=object)[slots]
        else:
            subjects[lines] = [name + _members(explained, group, each, wording) for each in numbers]
    return subjects


def _members(rows: ExplainedRows, group: tuple[int, ...], numbers: Floats, wording: Wording) -> str:
    """A group's values, if they are few."""
    if len(group) > _LISTED:
        return ""
    cells = ((rows.columns[j], value) for j, value in zip(group, numbers, strict=True))
    texts = (f"{_word(c.name, wording)} is {cell(c, value, math.inf, 6)}" for c, value in cells)
    return f" ({', '.join(texts)})"


def _word(name: Name, wording: Wording) -> str:
    return str(wording[name]) if name in wording else label(name, math.inf)


def _sentences(
    result: Contributions, subjects: Array, outputs: Ints, values: Floats, errors: Floats | None
) -> Any:
    """A step on a log scale is told as a factor: on the odds, or on the prediction itself."""
    units, are_factors = result.units, result._is_logarithm
    if are_factors and result._response:
        units = result._response.units
    elif units.startswith("log-odds"):
        units, are_factors = units.removeprefix("log-"), True
    quantities = [result._quantity(k, units) for k in range(len(result.outputs))]
    margins = np.zeros(len(values)) if errors is None else Z95 * errors
    lines = zip(subjects, outputs.tolist(), values.tolist(), margins.tolist(), strict=True)
    texts = [
        f"{subject} {_effect(value, margin, quantities[k], are_factors)}."
        for subject, k, value, margin in lines
    ]
    return pd.Series(texts, dtype=str).array


def _effect(contribution: float, margin: float, quantity: str, are_factors: bool) -> str:
    """`margin` is half the 95% interval of a sampled value."""
    size, write = abs(contribution), factor if are_factors else number
    if margin > size:
        return f"changes the {quantity} too little for this estimate to tell in which direction"
    if not size:
        return f"leaves the {quantity} as it is"
    change = f"{'raises' if contribution > 0 else 'lowers'} the {quantity} by "
    change += "a factor of " * are_factors
    if not margin:
        return change + write(size)
    low, high = write(size - margin), write(size + margin)
    return (
        f"{change}about {write(size)} (an estimate{f', between {low} and {high}' * (low != high)})"
    )
