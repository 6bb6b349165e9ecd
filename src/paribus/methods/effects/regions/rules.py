"""The leaves of a tree as rules, such as `workingday = 1 and temp > 0.4`."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from paribus.data.dataset import Table
from paribus.data.table.column import Column
from paribus.data.types import Floats, Ints
from paribus.methods.axes.conditions import exact_text, interval_text
from paribus.methods.effects.regions.growing import Node
from paribus.methods.effects.regions.splits import Split

_Path = tuple[tuple[Split, bool], ...]
"""The splits above a leaf, each with whether the leaf is on its left."""


class Leaf(NamedTuple):
    rule: str
    features: tuple[int, ...]
    rows: Ints


def leaves(node: Node, table: Table, rows: Ints, path: _Path = ()) -> Iterator[Leaf]:
    if node.split is None:
        features = tuple(dict.fromkeys(split.feature for split, _ in path))
        conditions = [_condition(table, j, rows, path, len(features) > 1) for j in features]
        yield Leaf(" and ".join(conditions) or "all rows", features, rows)
        return
    for (child, own), is_left in zip(node.parted(table, rows), (True, False), strict=True):
        yield from leaves(child, table, own, (*path, (node.split, is_left)))


def _condition(table: Table, feature: int, rows: Ints, path: _Path, in_brackets: bool) -> str:
    """All that a path says about one feature, for the values that its leaf has."""
    column, numbers = table.schema.columns[feature], table.column(feature)
    values = np.unique(numbers[rows])
    known = values[~np.isnan(values)]
    if not len(known):
        return f"{column.name} is missing"
    if column.is_categorical:
        others = np.setdiff1d(numbers[~np.isnan(numbers)], known)
        may_negate = len(known) < len(values) or not np.isnan(numbers).any()
        text = _levels(column, known, others, may_negate)
    elif len(known) == 1:
        text = f"{column.name} = {exact_text(column, known[0])}"
    else:
        own = [(split.cut, is_left) for split, is_left in path if split.feature == feature]
        low = max((cut for cut, is_left in own if not is_left), default=None)
        high = min((cut for cut, is_left in own if is_left and cut < np.inf), default=None)
        text = interval_text(column, low, high)
    if len(known) == len(values):
        return text
    return f"({text} or missing)" if in_brackets else f"{text} or missing"


def _levels(column: Column, inside: Floats, outside: Floats, may_negate: bool) -> str:
    """A negation reads as taking in the missing values, so it is not used where they are out."""
    if not len(outside):
        return f"{column.name} is not missing"
    is_negated = may_negate and len(inside) > max(4, 2 * len(outside))
    names = [exact_text(column, level) for level in (outside if is_negated else inside)]
    if len(names) == 1:
        return f"{column.name} {'≠' if is_negated else '='} {names[0]}"
    return f"{column.name} {'not ' * is_negated}in {{{', '.join(names)}}}"
