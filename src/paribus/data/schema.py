"""The columns of X, and the way between a user's table and a matrix of numbers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from paribus.data.arguments import position_of, preview
from paribus.data.column import Column, describe
from paribus.data.reading import Library, Source, open_table
from paribus.data.types import Bools, Floats, Name
from paribus.data.writing import Writer, writer_for


@dataclass(frozen=True, eq=False)
class Schema:
    columns: tuple[Column, ...]
    library: Library
    labels: tuple[Name, ...] | None
    """The column names that the model sees; `feature_names` can show the user others."""
    writer: Writer

    @classmethod
    def of(cls, table: Any, categorical: Any = None, feature_names: Any = None) -> "Schema":
        source = open_table(table)
        if 0 in source.shape:
            rows, columns = source.shape
            raise ValueError(f"X is empty: it has {rows} rows and {columns} columns.")
        names = _names(source, feature_names)
        flagged = _flagged(categorical, names)
        columns_ = tuple(_describe(source, j, name, j in flagged) for j, name in enumerate(names))
        return cls(columns_, source.library, source.labels, writer_for(source, columns_, table))

    @cached_property
    def names(self) -> tuple[Name, ...]:
        return tuple(column.name for column in self.columns)

    def position(self, feature: Any) -> int:
        return position_of(feature, self.names)

    def write(self, rows: Floats) -> Any:
        """A new table for the model, with the container, column order and dtypes of X."""
        return self.writer.write(rows)

    def widens(self, values: Floats, features: Sequence[int] | None = None) -> Bools:
        """By column of `values`: whether it is of integers, and gets a number that it cannot hold.

        The columns are those of `features`, or else all.
        """
        limits = self._integer_limits if features is None else self._integer_limits[list(features)]
        is_integer, found = ~np.isnan(limits[:, 0]), np.zeros(len(limits), np.bool_)
        cells = values[:, is_integer]
        held = np.rint(cells).clip(*limits[is_integer].T)
        found[is_integer] = (np.abs(held - cells) > 0).any(axis=0)
        return found

    @cached_property
    def _integer_limits(self) -> Floats:
        """`(p, 2)`: each column's least and greatest integer; NaN for other kinds."""
        limits = np.full((len(self.columns), 2), np.nan)
        for j, column in enumerate(self.columns):
            if column.is_integer:
                limits[j] = np.iinfo(column.dtype).min, np.iinfo(column.dtype).max
        return limits

    def read(self, table: Any, argument: str = "X") -> Any:
        """The numbers of a table with the columns of X: `(n, p)`, sparse if the table is."""
        source = open_table(table, argument)
        order = self.order_in(source, argument)
        if source.library == "sparse":
            return self._read_sparse(source)
        rows = np.empty((source.shape[0], len(order)), order="F")
        for j, column in enumerate(self.columns):
            if (
                source.library == "numpy" == self.library
                and column.kind == "numeric"
                and source.native.dtype != object
            ):
                rows[:, j] = source.native[:, j]
            else:
                rows[:, j] = column.to_numbers(source.series(order[j]))
        return rows

    def including(self, table: Any, argument: str = "X") -> "Schema":
        """This schema, with the levels that `table` adds. Present numbers keep their meaning."""
        source = open_table(table, argument)
        order = self.order_in(source, argument)
        return self.with_columns(
            [
                column.including(source.series(order[j])) if column.is_categorical else column
                for j, column in enumerate(self.columns)
            ]
        )

    def with_columns(self, columns: Sequence[Column]) -> "Schema":
        if all(new is old for new, old in zip(columns, self.columns, strict=True)):
            return self
        return replace(self, columns=tuple(columns), writer=self.writer.for_columns(columns))

    def order_in(self, source: Source, argument: str) -> Sequence[int]:
        """Where each of our columns is: by name if both tables have names, else by position."""
        count = len(self.columns)
        if source.labels is not None:
            _refuse_duplicates(source.labels, argument)
            found = {label: j for j, label in enumerate(source.labels)}
            for wanted in (self.labels, self.names):
                if wanted is not None and all(label in found for label in wanted):
                    return [found[label] for label in wanted]
            if self.labels is not None or found.keys() & set(self.names):
                absent = [label for label in self.labels or self.names if label not in found]
                raise ValueError(f"{argument} lacks the columns {preview(absent)}.")
        if source.shape[1] != count:
            raise ValueError(f"{argument} has {source.shape[1]} columns, but {count} are expected.")
        return range(count)

    def _read_sparse(self, source: Source) -> Any:
        matrix = source.native.astype(np.float64)
        coded = [j for j, column in enumerate(self.columns) if column.is_categorical]
        if not coded:
            return matrix
        matrix = matrix.tolil()
        for j in coded:
            matrix[:, [j]] = self.columns[j].to_numbers(source.series(j))[:, None]
        return matrix.tocsr()


def _describe(source: Source, position: int, name: Name, categorical: bool) -> Column:
    if source.labels is None and source.native.dtype.kind in "iuf" and not categorical:
        return Column(name, "numeric", source.native.dtype)
    if source.library == "sparse" and source.native.dtype.kind == "b":
        return Column(name, "categorical", levels=(False, True))
    return describe(name, source.series(position), categorical)


def _names(source: Source, feature_names: Any) -> tuple[Name, ...]:
    count = source.shape[1]
    if source.labels is not None:
        _refuse_duplicates(source.labels, "X")
    if feature_names is None:
        return source.labels or tuple(f"x{j}" for j in range(count))
    names = tuple(_as_list(feature_names))
    if len(names) != count:
        raise ValueError(f"feature_names has {len(names)} names, but X has {count} columns.")
    _refuse_duplicates(names, "feature_names")
    return names


def _refuse_duplicates(names: Sequence[Name], argument: str) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(
            f"{argument} has duplicate column names, which would make results ambiguous: "
            f"{preview(repeated)}. Give each column its own name."
        )


def _flagged(categorical: Any, names: Sequence[Name]) -> set[int]:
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
