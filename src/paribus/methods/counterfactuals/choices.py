"""What each feature may become, from the arguments `fixed` and `allowed`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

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
from paribus.methods.counterfactuals.values import Precision, Stretches, stretches_of
from paribus.methods.dependence.groups import one_hot_groups

_MAX_LEVELS = 1_000
_DIRECTIONS = {"up": 1, "down": -1}
_STEPS = np.outer([-1, 1], [0.005, 0.012, 0.025, 0.05, 0.09, 0.15, 0.25, 0.4, 0.65]).ravel()
"""Where a model may change anywhere, these shares of the range are tried from each row."""


@dataclass(frozen=True, eq=False)
class LevelChoices:
    """Of a category, or of a block of one-hot columns. Every change has the distance 1."""

    name: Name
    columns: tuple[int, ...]
    levels: Floats
    """`(levels, len(columns))`."""
    direction: int = 0
    is_complete = True

    def changes(self, row: Floats) -> tuple[Floats, Floats]:
        """The values to try in this row, `(G, len(columns))`, and the distance of each."""
        own = row[list(self.columns)]
        points = self.levels[_leads_away(self.levels, own, self.direction)]
        return points, np.ones(len(points))

    def distances(self, rows: Floats, changed: Floats) -> Floats:
        return np.asarray(differs(rows, changed)[:, self.columns].any(axis=1), np.float64)


@dataclass(frozen=True, eq=False)
class NumberChoices:
    """Of a number or a time. A change counts in ranges of X; from a missing value it counts 1."""

    name: Name
    columns: tuple[int]
    stretches: Stretches
    span: float
    median: float
    precision: Precision | None
    """None where only listed values are allowed."""
    direction: int = 0

    @property
    def is_complete(self) -> bool:
        """Whether `changes` leaves out no value that matters."""
        return self.stretches.is_complete

    @property
    def bounds(self) -> tuple[float, float]:
        return self.stretches.lows[0], self.stretches.highs[-1]

    def changes(self, row: Floats) -> tuple[Floats, Floats]:
        own = row[self.columns[0]]
        start = own if np.isfinite(own) else self.median
        points = np.clip(start, self.stretches.lows, self.stretches.highs)
        if self.precision and not self.is_complete:
            steps = self.precision.round((start + self.span * _STEPS).clip(*self.bounds))
            points = np.union1d(points, steps)
        points = points[_leads_away(points[:, None], own, self.direction)]
        points = points[np.argsort(abs(points - start), kind="stable")]  # of ties, the first wins
        return points[:, None], self._distances(own, points)

    def distances(self, rows: Floats, changed: Floats) -> Floats:
        own, new = rows[:, self.columns[0]], changed[:, self.columns[0]]
        return np.where(differs(own, new), self._distances(own, new), 0.0)

    def _distances(self, own: Any, new: Floats) -> Floats:
        with np.errstate(invalid="ignore", divide="ignore"):
            shares = abs(new - own) / self.span
        return np.where(np.isfinite(shares), shares, 1.0)


Choices: TypeAlias = LevelChoices | NumberChoices


def differs(first: Floats, second: Floats) -> Any:
    return (first != second) & ~(np.isnan(first) & np.isnan(second))


def _leads_away(points: Floats, own: Any, direction: int) -> Any:
    """Nothing is up or down from a missing value."""
    return (np.sign(points - own) == direction if direction else points != own).any(axis=1)


def read_choices(context: Context, fixed: Any, allowed: Any) -> list[Choices]:
    """For each feature that can change at all, and may matter."""
    if allowed is not None and not isinstance(allowed, Mapping):
        problem = ' must map features to "up", "down", (low, high) or a list of levels, not '
        raise TypeError(Message(Argument("allowed"), problem, f"{allowed!r:.60}."))
    names, blocks = context.schema.names, one_hot_groups(context)
    block_of = {j: block for block in blocks.values() for j in block}

    def columns_of(argument: str, key: Any) -> tuple[int, ...]:
        try:
            is_block = isinstance(key, str) and key in blocks
            return blocks[key] if is_block else (position_of(key, names),)
        except (TypeError, ValueError) as error:
            raise type(error)(Message(Argument(argument), f" is not valid. {error}")) from None

    is_one = not pd.api.types.is_list_like(fixed) or (isinstance(fixed, tuple) and fixed in names)
    keys = [] if fixed is None else [fixed] if is_one else list(fixed)
    held = {i for key in keys for j in columns_of("fixed", key) for i in block_of.get(j, (j,))}
    rules = {columns_of("allowed", key): rule for key, rule in (allowed or {}).items()}
    if len(rules) < len(allowed or {}):
        raise ValueError(
            Message(Argument("allowed"), " names one feature twice. Give it one rule.")
        )
    ruled = [j for columns in rules for j in columns]
    if both := [names[j] for j in ruled if j in held]:
        held_by = Message(f"{both[0]!r} is held by ", Argument("fixed"), " and also in ")
        raise ValueError(Message(held_by, Argument("allowed"), ". Keep it in one of them."))
    features: dict[tuple[int, ...], Name] = {
        (j,): name for j, name in enumerate(names) if j not in block_of
    }
    features |= {columns: name for name, columns in blocks.items()}
    is_used = used_features(context.engine)
    found = (
        _checked(context, name, columns, rules)
        for columns, name in sorted(features.items(), key=lambda item: item[0])
        if columns[0] not in held and any(is_used[j] or j in ruled for j in columns)
    )
    return [each for each in found if each is not None]


def _checked(
    context: Context, name: Name, columns: tuple[int, ...], rules: Mapping[tuple[int, ...], Any]
) -> Choices | None:
    try:
        if len(columns) > 1:
            return _of_block(context, name, columns, rules)
        rule = _Rule.of(context.schema.columns[columns[0]], rules.get(columns))
    except (TypeError, ValueError) as error:
        problem = f" is not valid for {name!r}. {error}"
        raise type(error)(Message(Argument("allowed"), problem)) from None
    return _of_column(context, columns[0], rule)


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
        if isinstance(rule, tuple) and len(rule) == 2 and is_ordered:
            low, high = np.where(np.isnan(numbers), [-np.inf, np.inf], numbers)
            if low > high:
                raise ValueError(f"A range needs low ≤ high, unlike {rule!r}.")
            return cls(0, low, high)
        if np.isnan(numbers).any():
            raise ValueError("New values are never missing. An open range is a tuple: (low, None).")
        return cls(listed=np.unique(numbers))

    def holds(self, numbers: Floats) -> Any:
        inside = (numbers >= self.low) & (numbers <= self.high)
        return inside if self.listed is None else np.isin(numbers, self.listed)


def _of_column(context: Context, j: int, rule: _Rule) -> Choices | None:
    column, finite = context.schema.columns[j], context.data.distribution(j).finite()
    if not len(finite.values):
        return None
    if column.is_categorical:
        levels = finite.values[heaviest(finite.weights, _MAX_LEVELS)]
        levels = levels[rule.holds(levels)] if rule.listed is None else rule.listed
        return LevelChoices(column.name, (j,), levels[:, None], rule.direction)
    precision, (lows, highs, is_complete) = stretches_of(context, j)
    first, last = finite.values[[0, -1]]
    if rule.listed is not None:
        _warn_if_meant_as_range(column, rule.listed, len(finite.values))
        listed = rule.listed[(rule.listed >= first) & (rule.listed <= last)]
        listed = listed[listed == column.snap(listed)]
        stretches = Stretches(listed, listed, True)
    elif len(ends := precision.ends_within(max(first, rule.low), min(last, rule.high))):
        _, distinct = np.unique(lows.clip(*ends), return_index=True)
        inside = (highs >= ends[0]) & (lows <= ends[1]) if is_complete else distinct
        stretches = Stretches(lows[inside].clip(*ends), highs[inside].clip(*ends), is_complete)
    else:
        return None
    median = float(precision.round(finite.quantiles(np.array([0.5])))[0])
    rounding = precision if rule.listed is None else None
    choices = NumberChoices(
        column.name, (j,), stretches, last - first, median, rounding, rule.direction
    )
    return choices if len(stretches.lows) else None


def _warn_if_meant_as_range(column: Column, listed: Floats, n_values: int) -> None:
    if len(listed) == 2 and n_values > 20:
        problem = f" lists two values for {column.name!r}, so only those are tried."
        remedy = InPython(" For a range, pass a tuple: (low, high).")
        warn(Message(Argument("allowed"), problem, remedy))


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
    if block in rules:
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
