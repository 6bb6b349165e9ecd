"""The names and kinds of X's columns, from X, `feature_names` and `categorical`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from paribus.data.arguments.checks import position_of, preview
from paribus.data.arguments.labels import matched
from paribus.data.table.column import Column, describe
from paribus.data.table.reading import Source
from paribus.data.table.years import are_years
from paribus.data.types import Name


def described(source: Source, position: int, name: Name, categorical: bool) -> Column:
    if source.labels is None and source.native.dtype.kind in "iuf" and not categorical:
        has_years = source.library == "numpy" and are_years(name, source.native[:, position])
        return Column(name, "numeric", source.native.dtype, has_years=has_years)
    if source.library == "sparse" and source.native.dtype.kind == "b":
        return Column(name, "categorical", levels=(False, True))
    column = describe(name, series := source.series(position), categorical)
    if column.kind != "numeric":
        return column
    return replace(column, has_years=are_years(name, column.to_numbers(series)))


def column_names(source: Source, feature_names: Any) -> tuple[Name, ...]:
    count = source.shape[1]
    if source.labels is not None:
        refuse_duplicates(source.labels, "X")
    if feature_names is None:
        return source.labels or tuple(f"x{j}" for j in range(count))
    names = tuple(_as_list(matched("feature_names", feature_names, source.labels)))
    if len(names) != count:
        raise ValueError(f"feature_names has {len(names)} names, but X has {count} columns.")
    refuse_duplicates(names, "feature_names")
    return names


def refuse_duplicates(names: Sequence[Name], argument: str) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(
            f"{argument} has duplicate column names, which would make results ambiguous: "
            f"{preview(repeated)}. Give each column its own name."
        )


def flagged_columns(categorical: Any, names: Sequence[Name], source: Source) -> set[int]:
    if isinstance(categorical, pd.Series) and categorical.dtype.kind == "b":
        labels = names if set(names) <= set(categorical.index) else source.labels or names
        categorical = matched("categorical", categorical, labels)
    items = [] if categorical is None else _as_list(categorical)
    if not items or not all(isinstance(item, bool | np.bool_) for item in items):
        return {position_of(item, names) for item in items}
    if len(items) != len(names):
        raise ValueError(
            f"categorical is a mask of {len(items)} entries, but X has {len(names)} columns."
        )
    return {j for j, flag in enumerate(items) if flag}


def _as_list(items: Any) -> list[Any]:
    if not pd.api.types.is_list_like(items):
        return [items]
    return list(items.tolist() if hasattr(items, "tolist") else items)
