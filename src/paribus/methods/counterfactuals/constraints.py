"""What each feature may become, from the arguments `fixed`, `allowed` and `changeable`."""

import re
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
from paribus.data.one_hot.block import OTHER
from paribus.data.table.column import Column
from paribus.data.types import Floats, Name
from paribus.engines.contract import used_features
from paribus.methods.axes.stretches import Stretches
from paribus.methods.counterfactuals.choices import Choices, LevelChoices, NumberChoices
from paribus.methods.counterfactuals.values import precision_of, stretches_of
from paribus.methods.dependence.associations import association_sample
from paribus.methods.dependence.groups import one_hot_groups
from paribus.methods.dependence.one_hot import off_and_on

_MAX_LEVELS = 1_000
_DIRECTIONS = {"up": 1, "down": -1}
_MEETINGS = 3
"""Flags that never meet are one category, if independent ones would have met so often."""
_MISSING_LEVEL = re.compile(r"(^|[\W_])(nan|<NA>|None)$")
"""How pandas and scikit-learn end the name of the dummy for a missing value."""
_Columns = tuple[int, ...]
_Rules = Mapping[_Columns, list[tuple[Any, int | None]]]
"""By feature: each rule, with the level's place if it was given for one dummy of a block."""


def read_choices(
    context: Context, fixed: Any, allowed: Any, with_unused: bool = False
) -> list[Choices]:
    """For each feature that can change at all, and that the model may use."""
    if allowed is not None and not isinstance(allowed, Mapping):
        problem = ' must map features to "up", "down", (low, high) or a list of levels, not '
        raise TypeError(Message(Argument("allowed"), problem, f"{allowed!r:.60}."))
    features = _Features(context)
    rules = features.rules("allowed", allowed or {})
    held = {features.find("fixed", key)[0] for key in features.keys(fixed)}
    if both := [features.names[each] for each in rules if each in held]:
        held_by = Message(f"{both[0]!r} is held by ", Argument("fixed"), " and also in ")
        raise ValueError(Message(held_by, Argument("allowed"), ". Keep it in one of them."))
    is_used = used_features(context.engine) | with_unused
    useful = {each for each in features.names if is_used[list(each)].any()}
    return features.choices("allowed", (useful | set(rules)) - held, rules)


def read_changeable(context: Context, changeable: Any) -> list[Choices]:
    """For just the features in a list, or in a mapping such as `allowed`."""
    features = _Features(context)
    if not isinstance(changeable, Mapping):
        changeable = dict.fromkeys(features.keys(changeable))
    rules = features.rules("changeable", changeable)
    return features.choices("changeable", set(rules), rules)


class _Features:
    """The columns that change together: single ones, and dummies that were not folded."""

    def __init__(self, context: Context) -> None:
        self.context, self.blocks = context, one_hot_groups(context, _MEETINGS)
        self.block_of = {j: block for block in self.blocks.values() for j in block}
        alone = ((j, name) for j, name in enumerate(context.schema.names) if j not in self.block_of)
        self.names: dict[_Columns, Name] = {(j,): name for j, name in alone}
        self.names |= {block: name for name, block in self.blocks.items()}

    def keys(self, given: Any) -> list[Any]:
        is_name = isinstance(given, tuple) and given in self.context.schema.names
        is_one = is_name or not pd.api.types.is_list_like(given)
        return [] if given is None else [given] if is_one else list(given)

    def find(self, argument: str, key: Any) -> tuple[_Columns, int | None]:
        """The feature that `key` leads to and, if it names one dummy, that level."""
        schema = self.context.schema
        if isinstance(key, str) and key in self.blocks:
            return self.blocks[key], None
        try:
            j = schema.position(key)
        except (TypeError, ValueError) as error:
            raise type(error)(Message(Argument(argument), f" is not valid. {error}")) from None
        block = self.block_of.get(j)
        return (block, block.index(j)) if block else ((j,), schema.level_of(key))

    def rules(self, argument: str, given: Mapping[Any, Any]) -> _Rules:
        rules: dict[_Columns, list[tuple[Any, int | None]]] = {}
        for key, rule in given.items():
            columns, level = self.find(argument, key)
            if any(level == other for _, other in rules.setdefault(columns, [])):
                problem = " names one feature twice. Give it one rule."
                raise ValueError(Message(Argument(argument), problem))
            rules[columns].append((rule, level))
        return rules

    def choices(self, argument: str, wanted: set[_Columns], rules: _Rules) -> list[Choices]:
        found: list[Choices | None] = []
        for columns in sorted(wanted):
            name, own = self.names[columns], rules.get(columns, [])
            try:
                if len(columns) > 1 or name in self.context.schema.blocks:
                    found.append(_of_dummies(self.context, name, columns, own))
                    continue
                rule = _Rule.of(self.context.schema.columns[columns[0]], own[0][0] if own else None)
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


def _of_dummies(
    context: Context, name: Name, columns: _Columns, rules: list[tuple[Any, int | None]]
) -> LevelChoices:
    """A block, folded or not, offers the levels that X has, except one for missing values."""
    schema = context.schema
    on: Any = None
    if len(columns) == 1:
        labels = list(schema.columns[columns[0]].levels)
        points = np.arange(len(labels), dtype=np.float64)[:, None]
        kept = np.isin(points[:, 0], context.data.distribution(columns[0]).values)
    else:
        cells = np.array([*map(association_sample(context).column, columns)])
        off, on = np.array([*map(off_and_on, (schema.columns[j] for j in columns), cells)]).T
        labels = [*(schema.names[j] for j in columns), OTHER]
        points = np.where(np.eye(len(labels), len(columns), dtype=bool), on, off)
        kept = np.append((cells == on[:, None]).any(1), (cells == off[:, None]).all(0).any())
    texts, places = [*map(str, labels)], np.arange(len(labels))
    kept &= [not _MISSING_LEVEL.search(text) for text in texts]
    for rule, level in sorted(rules, key=lambda each: each[1] is not None):
        if rule is not None and (not pd.api.types.is_list_like(rule) or isinstance(rule, Mapping)):
            raise ValueError(f"Its levels have no order. List some of them, not {rule!r:.60}.")
        if rule is not None and level is not None:  # the values that one dummy may have
            kept &= np.where(places == level, 1 in rule, 0 in rule)
        elif rule is not None:
            kept = np.isin(places, [position_of(str(key), texts, "level") for key in rule])
            kept &= np.not_equal(texts, "nan")
    return LevelChoices(name, columns, points[kept], on=on)
