"""Splitting the rows into parts, each with a context of its own on the same engine."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from paribus.context.context import Context
from paribus.data.arguments.messages import Argument, Message
from paribus.data.table.column import describe
from paribus.data.types import Array, Ints, Name
from paribus.methods.axes.strata import MAX_GROUPS, stratify

_BY = Argument("by")


@dataclass(frozen=True, eq=False)
class Subgroups:
    """One call of `split`."""

    parent: Context
    by: Name
    """The name of what the rows were split by, if it has one."""


@dataclass(frozen=True, eq=False)
class SplitPart:
    partition: Subgroups
    positions: Ints
    """In the parent's rows."""


def split(context: Context, by: Any) -> dict[Name, Context]:
    """See `Explainer.split`."""
    table, names = context.data.whole("split"), context.schema.names
    if not pd.api.types.is_list_like(by) or (isinstance(by, tuple) and by in names):
        try:
            j = context.schema.position(by)
        except (TypeError, ValueError) as error:
            problem = f" must be a feature, or hold one label per row. {error}"
            raise type(error)(Message(_BY, problem)) from None
        strata = stratify(context, j)
        name, labels, groups = names[j], strata.labels, strata.of_numbers(table.column(j))
    else:
        name, labels, groups = _from_labels(context, by)
    partition, parts = Subgroups(context, name), {}
    for group, positions in sorted(pd.Series(groups).groupby(groups).indices.items()):
        if table.weights[positions].any():
            own = context.take(positions)
            # Positions start again from 0, so even a default index now says something.
            data = replace(own.data.whole("split"), has_default_labels=False)
            parts[labels[group]] = replace(own, data=data, part_of=SplitPart(partition, positions))
    return parts


def _from_labels(context: Context, by: Any) -> tuple[Name, Array, Ints]:
    """The labels' name, the distinct ones with None last, and each row's place among those."""
    if isinstance(by, set | frozenset | dict) or len(getattr(by, "shape", ())) > 1:
        raise TypeError(Message(_BY, f" must hold one label per row, not a {type(by).__name__}."))
    series = by.to_pandas() if hasattr(by, "to_pandas") else pd.Series(by)
    if isinstance(by, pd.Series):
        series = context.own_entries("by", by)
    else:
        series = series.iloc[context.own_entries("by", np.arange(len(series)))]
    column = describe("by", series, categorical=True)
    groups = column.codes(column.to_numbers(series))
    if (count := len(np.unique(groups))) > MAX_GROUPS:
        problem = f" would make {count:,} groups; the limit is {MAX_GROUPS:,}. Use coarser labels."
        raise ValueError(Message(_BY, problem))
    return series.name, np.fromiter((*column.levels, None), object), groups
