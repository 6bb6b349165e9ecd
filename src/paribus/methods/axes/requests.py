"""What the arguments `grid` and `bins` ask of each feature: a number of points, or values."""

from collections.abc import Mapping, Sized
from math import prod
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from paribus.context.context import Context
from paribus.data.arguments.checks import is_whole, preview, whole_number
from paribus.data.arguments.messages import Argument, Message
from paribus.data.arguments.warning import warn
from paribus.data.distribution import Distribution
from paribus.data.histogram import heaviest
from paribus.data.table.column import Column
from paribus.data.types import Floats
from paribus.methods.axes.features import Selection

MAX_LEVELS = 5_000
MAX_CELLS = 1_000_000
"""The most points, bins or cells in one effect."""


class Request(NamedTuple):
    argument: str
    value: Any
    is_own: bool
    """Whether a mapping gave it to this very feature."""

    @property
    def lists_values(self) -> bool:
        return bool(pd.api.types.is_list_like(self.value))


def read_requests(
    context: Context, selection: Selection, argument: str, value: Any, default: int
) -> dict[int, Request]:
    """One for each selected feature. Values that numeric features share are not levels."""
    value = named(context, value)
    if isinstance(value, Mapping):
        own = by_position(context, value)
        for j in own.keys() - selection.features:  # a mistake counts also where it is not used
            if pd.api.types.is_list_like(own[j]) and isinstance(own[j], Sized) and len(own[j]):
                given_numbers(context.schema.columns[j], own[j], argument)
        return {j: Request(argument, own.get(j, default), j in own) for j in selection.features}
    common, columns = Request(argument, value, False), context.schema.columns
    categorical = [j for j in selection.features if columns[j].is_categorical]
    requests = dict.fromkeys(selection.features, common)
    if common.lists_values and len(categorical) < len(requests):
        _refuse_couple_of_counts(selection, common)
        requests |= dict.fromkeys(categorical, Request(argument, default, False))
    return requests


def named(context: Context, given: Any) -> Any:
    """A Series whose labels are names of features is a mapping. Any other lists values."""
    if not isinstance(given, pd.Series) or pd.api.types.is_numeric_dtype(given.index):
        return given
    if not given.index.isin(context.schema.names).any():
        return given
    if not given.index.is_unique:
        twice = preview(given.index[given.index.duplicated()].unique())
        raise ValueError(f"The Series names {twice} more than once. Give each feature one entry.")
    return given.to_dict()


def by_position(context: Context, by_feature: Mapping[Any, Any]) -> dict[int, Any]:
    return {context.schema.position(key): item for key, item in by_feature.items()}


def _refuse_couple_of_counts(selection: Selection, request: Request) -> None:
    argument, value, _ = request
    pairs = [selection.names_of(term) for term in selection.terms if len(term) == 2]
    is_couple = isinstance(value, tuple) and len(value) == 2
    if pairs and is_couple and all(is_whole(each) and each > 1 for each in value):
        raise ValueError(
            f"{argument}={value} could mean two values or two numbers of points. Pass "
            f"{argument}={list(value)} for the first, or "
            f"{argument}={dict(zip(pairs[0], value, strict=True))} for the second."
        )


def point_count(argument: str, value: Any, minimum: int) -> int:
    count = whole_number(argument, value, minimum)
    if count > MAX_CELLS:
        problem = f" is past the limit of {MAX_CELLS:,}. Pass fewer."
        raise ValueError(Message(Argument(argument, count), problem))
    return count


def refuse_many_cells(names: tuple[Any, ...], shape: list[int], argument: str) -> None:
    if prod(shape) > MAX_CELLS:
        cells = " × ".join(f"{n:,}" for n in shape)
        problem = (
            f"The effect of {list(names)} would have {cells} cells; the limit is {MAX_CELLS:,}"
        )
        fewer = Argument(argument, {names[0]: 20})
        raise ValueError(Message(problem, ". Pass fewer, as in ", fewer, "."))


def given_numbers(column: Column, values: Any, argument: str) -> Floats:
    """The user's own values, in their order, but for missing ones: those have their own slot."""
    if isinstance(values, Sized):
        refuse_many_cells((column.name,), [len(values)], argument)
    items = list(values)
    if not column.is_categorical and any(pd.api.types.is_list_like(item) for item in items):
        raise TypeError(
            f"{argument} for {column.name!r} must be one flat list of values. To give each "
            f"feature its own, pass a mapping: {argument}={{{column.name!r}: [...]}}."
        )
    numbers = column.to_numbers(items)
    if np.isnan(numbers).all():
        raise ValueError(
            f"{argument} for {column.name!r} must hold some values, not {preview(items)}. "
            "The effect of a missing value is in the result's `missing`."
        )
    return numbers[~np.isnan(numbers)]


def choose_levels(
    column: Column, distribution: Distribution, selection: Selection, request: Request
) -> Floats:
    """The listed levels, or else those with rows. Only a feature's own number limits them.

    Of far too many, a call over all features takes the commonest.
    """
    argument, present = request.argument, len(distribution.values)
    if request.lists_values:
        levels = np.asarray(pd.unique(given_numbers(column, request.value, argument)))
        if len(unseen := levels[~np.isin(levels, distribution.values)]):
            problem = (
                f" lists {preview(column.to_values(unseen))} for {column.name!r}, which no row of "
                "X has. The model may not know such a level."
            )
            warn(Message(Argument(argument), problem))
        return levels
    count = point_count(argument, request.value, 1)
    if request.is_own:
        return distribution.values[heaviest(distribution.weights, count)]
    if present <= MAX_LEVELS:
        return distribution.values
    problem = f"Feature {column.name!r} has {present:,} levels; the limit is {MAX_LEVELS:,}."
    remedy = f"{argument}={{{column.name!r}: ...}} takes the levels, or how many of the commonest."
    if not selection.is_everything:
        raise ValueError(f"{problem} {remedy}")
    warn(f"{problem} Only its {count:,} commonest are used. {remedy}")
    return distribution.values[heaviest(distribution.weights, count)]
