"""The `groups` argument: which columns act as one."""

from collections.abc import Mapping, Sequence
from os.path import commonprefix
from typing import Any

import numpy as np
import pandas as pd

from paribus.context.context import Context, refuse_large_result
from paribus.data.arguments.checks import preview
from paribus.data.arguments.messages import Argument, Message
from paribus.data.one_hot.finding import MEETINGS
from paribus.data.table.schema import Schema
from paribus.data.types import Groups, Name
from paribus.methods.dependence.associations import STRONG, association_matrix, association_sample
from paribus.methods.dependence.one_hot import one_hot_blocks

_Named = dict[Name, tuple[int, ...]]
_MAX_NAMED = 4


def resolve_groups(context: Context, groups: Any) -> tuple[tuple[Name, ...], Groups]:
    """The names and positions of groups that cover every feature, in column order."""
    if groups is None:
        named: _Named = {}
    elif isinstance(groups, Mapping):
        named = _given(context.schema, groups)
    elif isinstance(groups, str) and groups == "auto":
        if "groups" not in context.memo:
            context.memo["groups"] = _named(_associated(context), context.schema.names)
        named = context.memo["groups"]
    else:
        error = ValueError if isinstance(groups, str) else TypeError
        raise error(f'groups must be None, "auto" or {{"name": [columns]}}, not {groups!r:.60}.')
    grouped = {j for members in named.values() for j in members}
    alone = {name: (j,) for j, name in enumerate(context.schema.names) if j not in grouped}
    if clashes := [name for name in named if name in alone]:
        raise ValueError(
            f"The groups {preview(clashes)} are named like columns that are in no group. "
            "Rename them, or add those columns to them."
        )
    names, members = zip(*sorted((named | alone).items(), key=lambda item: item[1]), strict=True)
    return names, members


def one_hot_groups(context: Context, meetings: float = MEETINGS) -> _Named:
    """By name, the blocks of dummies that were not folded. See `one_hot_blocks`."""
    if (key := ("one-hot groups", meetings)) not in context.memo:
        blocks = one_hot_blocks(association_sample(context), meetings)
        context.memo[key] = _named(blocks, context.schema.names)
    found: _Named = context.memo[key]
    return found


def _given(schema: Schema, groups: Mapping[Name, Any]) -> _Named:
    named: _Named = {}
    home: dict[int, Name] = {}
    for name, columns in groups.items():
        is_one = not pd.api.types.is_list_like(columns) or (
            isinstance(columns, tuple) and columns in schema.names
        )
        members = sorted({schema.position(each) for each in ([columns] if is_one else columns)})
        if not members:
            raise ValueError(f"The group {name!r} is empty. Give it at least one column.")
        for j in members:
            if j in home:
                raise ValueError(
                    f"Column {schema.names[j]!r} is in two groups, {home[j]!r} and {name!r}. "
                    "Groups must not overlap: keep it in one."
                )
            home[j] = name
        named[name] = tuple(members)
    return named


def _associated(context: Context) -> list[tuple[int, ...]]:
    """Merge while the mean association between two groups is strong; blocks start merged."""
    from scipy.cluster.hierarchy import fcluster, linkage

    count = len(context.schema.columns)
    what = Message("The associations behind ", Argument("groups", "auto"))
    refuse_large_result(count**2, what, "Name the groups.")
    strengths = association_matrix(association_sample(context))
    units: dict[int, tuple[int, ...]] = {j: (j,) for j in range(count)}
    for first, *others in one_hot_groups(context).values():
        strengths[first] = strengths[:, first] = strengths[[first, *others]].max(axis=0)
        strengths[others] = strengths[:, others] = 0
        units[first] = (first, *others)
        for j in others:
            del units[j]
    linked = [j for j in units if (strengths[j] >= STRONG).sum() > 1]
    if linked:
        distances = [1 - strengths[j, linked[place + 1 :]] for place, j in enumerate(linked)]
        del strengths
        labels = fcluster(linkage(np.concatenate(distances), "average"), 1 - STRONG, "distance")
        leaders: dict[int, int] = {}
        for j, label in zip(linked, labels, strict=True):
            if (leader := leaders.setdefault(label, j)) != j:
                units[leader] += units.pop(j)
    return [tuple(sorted(members)) for members in units.values() if len(members) > 1]


def _named(groups: Groups, names: Sequence[Name]) -> _Named:
    named: _Named = {}
    for members in groups:
        name = _joint_name([str(names[j]) for j in members])
        while name in named or name in names:
            name += " (group)"
        named[name] = members
    return named


def _joint_name(names: list[str]) -> str:
    if len(names) <= _MAX_NAMED:
        return " + ".join(names)
    stem = commonprefix(names)  # noqa: RUF071 (these are names, not paths)
    if len(stem) > 1 and not stem[-1].isalnum():
        return f"{stem}* ({len(names):,} columns)"
    return " + ".join([*names[: _MAX_NAMED - 1], f"{len(names) - _MAX_NAMED + 1:,} more"])
