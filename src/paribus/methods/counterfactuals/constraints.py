"""What each feature may become, from the arguments `fixed`, `allowed` and `changeable`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from paribus.context.context import Context
from paribus.data.arguments.checks import position_of
from paribus.data.arguments.messages import Argument, InPython, Message
from paribus.data.arguments.warning import warn
from paribus.data.histogram import heaviest
from paribus.data.table.column import Column
from paribus.data.types import Floats, Name
from paribus.engines.contract import used_features
from paribus.methods.axes.stretches import Stretches
from paribus.methods.counterfactuals.choices import Choices, LevelChoices, NumberChoices
from paribus.methods.counterfactuals.values import precision_of, stretches_of
from paribus.methods.dependence.groups import one_hot_groups

_MAX_LEVELS = 1_000
_DIRECTIONS = {"up": 1, "down": -1}
_Columns = tuple[int, ...]


def read_choices(
    context: Context, fixed: Any, allowed: Any, with_unused: bool = False
) -> list[Choices]:
    """For each feature that can change at all, and that the model may use."""
    if allowed is not None and not isinstance(allowed, Mapping):
        problem = ' must map features to "up", "down", (low, high) or a list of levels, not '
        raise TypeError(Message(Argument("allowed"), problem, f"{allowed!r:.60}."))
    features = _Features(context)
    rules = features.rules("allowed", allowed or {})
    held = {features.holding(features.columns("fixed", key)) for key in features.keys(fixed)}
    if both := [features.names[each] for each in map(features.holding, rules) if each in held]:
        held_by = Message(f"{both[0]!r} is held by ", Argument("fixed"), " and also in ")
        raise ValueError(Message(held_by, Argument("allowed"), ". Keep it in one of them."))
    is_used = used_features(context.engine) | with_unused
    useful = {each for each in features.names if is_used[list(each)].any()}
    return features.choices("allowed", (useful | {*map(features.holding, rules)}) - held, rules)


def read_changeable(context: Context, changeable: Any) -> list[Choices]:
    """For just the features in a list, or in a mapping such as `allowed`."""
    features = _Features(context)
    if not isinstance(changeable, Mapping):
        changeable = dict.fromkeys(features.keys(changeable))
    rules = features.rules("changeable", changeable)
    return features.choices("changeable", set(map(features.holding, rules)), rules)


class _Features:
    """The columns that change together: single ones, and dummies that were not folded."""

    def __init__(self, context: Context) -> None:
        self.context, self.blocks = context, one_hot_groups(context)
        self.block_of = {j: block for block in self.blocks.values() for j in block}
        alone = ((j, name) for j, name in enumerate(context.schema.names) if j not in self.block_of)
        self.names: dict[_Columns, Name] = {(j,): name for j, name in alone}
        self.names |= {block: name for name, block in self.blocks.items()}

    def keys(self, given: Any) -> list[Any]:
        is_name = isinstance(given, tuple) and given in self.context.schema.names
        is_one = is_name or not pd.api.types.is_list_like(given)
        return [] if given is None else [given] if is_one else list(given)

    def columns(self, argument: str, key: Any) -> _Columns:
        try:
            is_block = isinstance(key, str) and key in self.blocks
            return self.blocks[key] if is_block else (self.context.schema.position(key),)
        except (TypeError, ValueError) as error:
            raise type(error)(Message(Argument(argument), f" is not valid. {error}")) from None

    def holding(self, columns: _Columns) -> _Columns:
        return self.block_of.get(columns[0], columns)

    def rules(self, argument: str, given: Mapping[Any, Any]) -> dict[_Columns, Any]:
        rules = {self.columns(argument, key): rule for key, rule in given.items()}
        if len(rules) < len(given):
            problem = " names one feature twice. Give it one rule."
            raise ValueError(Message(Argument(argument), problem))
        return rules

    def choices(
        self, argument: str, wanted: set[_Columns], rules: Mapping[_Columns, Any]
    ) -> list[Choices]:
        found: list[Choices | None] = []
        for columns in sorted(wanted):
            name, column = self.names[columns], self.context.schema.columns[columns[0]]
            try:
                if len(columns) > 1:
                    found.append(_of_block(self.context, name, columns, rules))
                    continue
                rule = _Rule.of(column, rules.get(columns))
            except (TypeError, ValueError) as error:
                problem = f" is not valid for {name!r}. {error}"
                raise type(error)(Message(Argument(argument), problem)) from None
            found.append(_of_column(self.context, columns[0], rule, argument))
        return [each for each in found if each is not None and len(each.points)]


@dataclass(frozen=True)
class _Rule:
    """One entry of `allowed`, in the column's numbers."""

    direction: int = 0
    low: float = -np.inf
    high: float = np.inf
    listed: Floats | None = None

    @classmethod
    def of(cls, column: Column, rule: Any) -> "_Rule":
        is_ordered = not column.is_categorical or column.ordered or column.levels == (False, True)
        if rule is None:
            return cls()
        if isinstance(rule, str) and rule in _DIRECTIONS and is_ordered:
            return cls(_DIRECTIONS[rule])
        if not pd.api.types.is_list_like(rule) or isinstance(rule, Mapping):
            takes = '"up", "down", (low, high) or a list' if is_ordered else "a list of levels"
            reason = "" if is_ordered else ", since they have no order"
            raise ValueError(f"It takes {takes}{reason}, not {rule!r:.60}.")
        numbers = column.to_numbers(list(rule))
        numbers = numbers if column.is_integer or column.is_time else column.snap(numbers)
        held = f"The column holds {column.dtype} values, and"
        if isinstance(rule, tuple) and len(rule) == 2 and is_ordered:
            low, high = np.where(np.isnan(numbers), [-np.inf, np.inf], numbers)
            if low > high:
                raise ValueError(f"A range needs low ≤ high, unlike {rule!r}.")
            if column.is_integer and np.ceil(low) > high:
                raise ValueError(f"{held} none of those lies in {rule!r}.")
            return cls(0, low, high)
        if np.isnan(numbers).any():
            raise ValueError("New values are never missing. An open range is a tuple: (low, None).")
        if (numbers != column.snap(numbers)).any():
            raise ValueError(f"{held} cannot hold all of {rule!r:.60}.")
        return cls(listed=np.unique(numbers))

    def holds(self, numbers: Floats) -> Any:
        inside = (numbers >= self.low) & (numbers <= self.high)
        return inside if self.listed is None else np.isin(numbers, self.listed)


def _of_column(context: Context, j: int, rule: _Rule, argument: str) -> Choices | None:
    column, finite = context.schema.columns[j], context.data.distribution(j).finite()
    if not len(finite.values):
        return None
    # X's range stands in only for the ends that the rule leaves open.
    first, last = finite.values[[0, -1]]
    low = rule.low if np.isfinite(rule.low) else min(first, rule.high)
    high = rule.high if np.isfinite(rule.high) else max(last, rule.low)
    if column.is_categorical:
        levels = finite.values[heaviest(finite.weights, _MAX_LEVELS)]
        if np.isfinite([rule.low, rule.high]).any():
            levels = np.arange(low, high + 1)
        levels = levels if rule.listed is None else rule.listed
        return LevelChoices(column.name, (j,), levels[:, None], rule.direction)
    precision = precision_of(column, finite, low, high)
    if rule.listed is not None:
        if len(rule.listed) == 2 and len(finite.values) > 20:
            problem = f" lists two values for {column.name!r}, so only those are tried."
            remedy = InPython(" For a range, pass a tuple: (low, high).")
            warn(Message(Argument(argument), problem, remedy))
        stretches = Stretches(rule.listed, rule.listed, True)
    elif len(ends := precision.ends_within(low, high)):
        stretches = stretches_of(context, j, precision, ends)
    else:  # the range is narrower than X's decimals, so its own ends are tried
        ends = np.unique(column.snap(np.array([low, high])))
        inside = ends[(ends >= low) & (ends <= high)]
        stretches, ends = Stretches(inside, inside, True), ends[:0]
    median = float(precision.round(finite.quantiles(np.array([0.5])))[0])
    rounding = precision if rule.listed is None and len(ends) else None
    return NumberChoices(
        column.name, (j,), stretches, last - first, median, rounding, rule.direction
    )


_MISSING_LEVELS = ("_nan", "_<NA>", "_None")
"""How pandas and scikit-learn end the name of the column for a missing value."""


def _of_block(
    context: Context, name: Name, block: tuple[int, ...], rules: Mapping[tuple[int, ...], Any]
) -> LevelChoices:
    """Its levels are the columns that X sets, and "none of them" if X has such rows."""
    columns = [context.schema.columns[j] for j in block]
    sample = context.sample(10_000)
    cells = np.column_stack([sample.column(j) for j in block])
    zeros, ones = np.array([_zero_and_one(column) for column in columns]).T
    is_set = np.eye(len(block) + bool((cells == zeros).all(axis=1).any()), len(block), dtype=bool)
    levels = np.asarray(np.where(is_set, ones, zeros), np.float64)
    kept = np.asarray(~np.isnan(levels).any(axis=1))
    for place, (j, column) in enumerate(zip(block, columns, strict=True)):
        is_missing = str(column.name).endswith(_MISSING_LEVELS)
        kept[place] &= ones[place] in context.data.distribution(j).values and not is_missing
    if rules.get(block) is not None:
        if not pd.api.types.is_list_like(rules[block]):
            raise ValueError("A one-hot block takes a list of the columns that may be set.")
        names = [column.name for column in columns]
        kept &= is_set[:, [position_of(key, names, "column") for key in rules[block]]].any(axis=1)
    for place, (j, column) in enumerate(zip(block, columns, strict=True)):
        rule = _Rule.of(column, rules.get((j,)))
        if rule.direction:
            raise ValueError(f"{column.name!r} is one of its levels, which have no order.")
        kept &= rule.holds(levels[:, place])
    return LevelChoices(name, block, levels[kept])


def _zero_and_one(column: Column) -> list[float]:
    """As the column's numbers; NaN for a level that it lacks."""
    if not column.is_categorical:
        return [0, 1]
    return [column.levels.index(each) if each in column.levels else np.nan for each in (0, 1)]
