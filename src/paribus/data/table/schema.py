"""The columns of X, and the way between a user's table and a matrix of numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from paribus.data.arguments.checks import is_key, position_of, preview
from paribus.data.arguments.messages import Argument, Message
from paribus.data.table.carried import Carried, Role, carried_by, checked, without_columns
from paribus.data.table.column import Column
from paribus.data.table.describing import (
    column_names,
    described,
    flagged_columns,
    refuse_duplicates,
)
from paribus.data.table.reading import Library, Source, open_table
from paribus.data.table.writing import Writer, writer_for
from paribus.data.types import Bools, Floats, Ints, Name


@dataclass(frozen=True, eq=False)
class Schema:
    columns: tuple[Column, ...]
    library: Library
    labels: tuple[Name, ...] | None
    """The column names that the model sees; `feature_names` can show the user others."""
    writer: Writer
    carried: tuple[Carried, ...] = ()
    """The columns of numbers that follow the features."""
    is_per_unit: bool = False
    """Whether y and the weights of its tables are those of the rate per unit of exposure."""
    cluster_column: Carried | None = None
    """The column of X that holds its clusters. Other tables need not have it."""

    @classmethod
    def of(
        cls,
        table: Any,
        categorical: Any = None,
        feature_names: Any = None,
        carrying: Mapping[Role, Any] | None = None,
        clusters: Any = None,
    ) -> "Schema":
        """`carrying` holds the arguments that name or give the carried columns."""
        source = open_table(table)
        names = column_names(source, feature_names)
        flagged = {names[j] for j in flagged_columns(categorical, names, source)}
        given = (carrying or {}).items()
        carried = tuple(c for role, each in given for c in carried_by(role, each, source, names))
        aside = carried_by("clusters", clusters, source, names) if is_key(clusters) else []
        if places := [each.place for each in (*carried, *aside) if each.place is not None]:
            names = tuple(name for j, name in enumerate(names) if j not in places)
            features = without_columns(source, places)
            table = type(table)(features) if source.library == "sparse" else features
            source = open_table(table)
        if 0 in source.shape:
            rows, count = source.shape
            raise ValueError(f"X is empty: it has {rows} rows and {count} columns.")
        columns = tuple(described(source, j, name, name in flagged) for j, name in enumerate(names))
        writer = writer_for(source, columns, table)
        has_exposure = any(each.role == "exposure" for each in carried)
        return cls(columns, source.library, source.labels, writer, carried, has_exposure, *aside)

    @property
    def width(self) -> int:
        """The numbers in a row: the features, then what it carries."""
        return len(self.columns) + len(self.carried)

    @cached_property
    def all_columns(self) -> tuple[Column, ...]:
        return (*self.columns, *(Column(each.role, "numeric") for each in self.carried))

    def places(self, role: Role) -> tuple[int, ...]:
        """Where a row has its offsets, its exposure or its fold."""
        start = len(self.columns)
        return tuple(start + j for j, each in enumerate(self.carried) if each.role == role)

    def carrying(self, carried: tuple[Carried, ...] = ()) -> "Schema":
        """The same features, with other carried columns or with none."""
        return self if carried == self.carried else replace(self, carried=carried)

    @cached_property
    def names(self) -> tuple[Name, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def names_in_x(self) -> list[Name]:
        """The names of all of X's columns, also of those that are no features."""
        names = list(self.unfolded.names)
        others = {each.place: each for each in (*self._named, self.cluster_column) if each}
        for place in sorted(place for place in others if place is not None):
            names.insert(place, others[place].label or others[place].role)
        return names

    def position(self, feature: Any) -> int:
        """From a user's name or position. Those of a dummy column lead to its block."""
        return position_of(feature, self.names)

    # These six do nothing here. `FoldedSchema` has blocks of dummy columns among its features.

    @property
    def unfolded(self) -> "Schema":
        """The schema in which each of X's own columns is a feature."""
        return self

    @property
    def owner(self) -> Ints:
        """The feature behind each of X's own columns."""
        return np.arange(len(self.columns))

    @property
    def blocks(self) -> dict[Name, tuple[Name, ...]]:
        """The columns of each feature that is a block of dummies."""
        return {}

    def level_of(self, feature: Any) -> int | None:
        """Where a user's name or position is that of a dummy column: its level in its block."""
        return None

    def unfold(self, rows: Floats) -> Floats:
        """The same rows as numbers of `unfolded`."""
        return rows

    def fold(
        self,
        plain: "Schema",
        numbers: Any,
        index: pd.Index | None,
        argument: str = "X",
        lenient: bool = False,
    ) -> tuple["Schema", Any]:
        """From numbers of `unfolded`, or of a `plain` with more levels, to a schema and its own.

        A row that is no level of a block is refused or, if `lenient`, becomes a level.
        """
        return plain, numbers

    def write(self, rows: Floats) -> Any:
        """A new table for the model, with the container, column order and dtypes of X."""
        return self.writer.write(rows[:, : len(self.columns)] if self.carried else rows)

    def widens(self, values: Floats, features: Sequence[int] | None = None) -> Bools:
        """By column of `values`: whether it is of integers, and gets a number that it cannot hold.

        The columns are those of `features`, or else all.
        """
        limits = self._integer_limits if features is None else self._integer_limits[list(features)]
        is_integer, found = ~np.isnan(limits[:, 0]), np.zeros(len(limits), np.bool_)
        cells = values[:, np.flatnonzero(is_integer)]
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

    def read(self, table: Any, argument: str = "X", given: Sequence[Floats] | None = None) -> Any:
        """The numbers of a table with the columns of X: `(n, width)`, sparse if the table is.

        `given` holds the carried columns that came as arrays, which only X has.
        """
        source = open_table(table, argument)
        order = self.order_in(source, argument)
        carried = self._read_carried(source, order[len(self.columns) :], argument, given)
        if source.library == "sparse":
            return self._read_sparse(open_table(self.for_model(table, argument)), carried)
        rows = np.empty((source.shape[0], self.width), order="F")
        for j, column in enumerate(self.columns):
            cells = source.numbers_of(order[j], column)
            rows[:, j] = column.to_numbers(source.series(order[j])) if cells is None else cells
        for j, numbers in enumerate(carried, len(self.columns)):
            rows[:, j] = numbers
        return rows

    def for_model(self, table: Any, argument: str = "X") -> Any:
        """A user's table without the columns that it carries."""
        if not self._named and self.cluster_column is None:
            return table
        source = open_table(table, argument)
        others = self.order_in(source, argument)[len(self.unfolded.columns) :]
        return without_columns(source, others) if others else table

    def clusters_in(self, table: Any, argument: str = "X") -> pd.Series | None:
        """The column of clusters, if X had one and `table` has it too."""
        source = open_table(table, argument)
        places = self.order_in(source, argument)[len(self.unfolded.columns) + len(self._named) :]
        return source.series(places[0]) if places else None

    def including(self, table: Any, argument: str = "X") -> "Schema":
        """This schema, with the levels that `table` adds. Present numbers keep their meaning."""
        source = open_table(table, argument)
        order = self.order_in(source, argument)
        return self.with_columns(
            [
                column.including(source.series(order[j]))
                if column.is_categorical and source.numbers_of(order[j], column) is None
                else column
                for j, column in enumerate(self.columns)
            ]
        )

    def with_columns(self, columns: Sequence[Column]) -> "Schema":
        if all(new is old for new, old in zip(columns, self.columns, strict=True)):
            return self
        return replace(self, columns=tuple(columns), writer=self.writer.for_columns(columns))

    def order_in(self, source: Source, argument: str) -> Sequence[int]:
        """Where each feature is, then each carried column of X's own, and last any clusters.

        That is by name if both tables have names, else by position.
        """
        names, named = self.unfolded.names, self._named
        count = len(names) + len(named)
        optional = [] if self.cluster_column is None else [self.cluster_column]
        if source.labels is not None:
            refuse_duplicates(source.labels, argument)
            found = {label: j for j, label in enumerate(source.labels)}
            carried = [c.label for c in named] + [c.label for c in optional if c.label in found]
            for wanted in (self.labels, names):
                if wanted is not None and all(label in found for label in (*wanted, *carried)):
                    return [found[label] for label in (*wanted, *carried)]
            if self.labels is not None or found.keys() & set(names):
                absent = [x for x in (*(self.labels or names), *carried) if x not in found]
                raise ValueError(f"{argument} lacks the columns {preview(absent)}.")
        if source.shape[1] not in (count, count + len(optional)):
            raise ValueError(f"{argument} has {source.shape[1]} columns, but {count} are expected.")
        places = [each.place for each in (*named, *optional) if each.place is not None]
        if optional and source.shape[1] == count:
            places = [place - (place > places[-1]) for place in places[:-1]]
        order = range(source.shape[1])
        return [*(j for j in order if j not in places), *places] if places else order

    @property
    def _named(self) -> list[Carried]:
        return [each for each in self.carried if each.place is not None]

    def _read_carried(
        self, source: Source, places: Sequence[int], argument: str, given: Sequence[Floats] | None
    ) -> list[Floats]:
        named, arrays, columns = iter(places), iter(given or ()), []
        for role, place, _ in self.carried:
            if place is not None:
                columns.append(checked(role, source.series(next(named))))
            elif given is not None:
                columns.append(next(arrays))
            elif role == "exposure":  # a rate is the same at any exposure
                columns.append(np.ones(source.shape[0]))
            else:
                raise ValueError(_lacking(role, argument))
        return columns

    def _read_sparse(self, source: Source, carried: Sequence[Floats]) -> Any:
        matrix = source.native.astype(np.float64)
        if carried:
            matrix = sparse.hstack([matrix, sparse.csr_array(np.array(carried).T)], format="csr")
        coded = [j for j, column in enumerate(self.columns) if column.is_categorical]
        if not coded:
            return matrix
        matrix = matrix.tolil()
        for j in coded:
            matrix[:, [j]] = self.columns[j].to_numbers(source.series(j))[:, None]
        return matrix.tocsr()


def _lacking(role: Role, argument: str) -> str:
    if role == "fold":
        return (
            f"Out of fold, each row is predicted by the model that did not see it, so the rows of "
            f"another table ({argument}) have no model. Choose rows of X with rows=, or explain "
            "paribus.blend(models) on new rows."
        )
    problem = f" was given as an array, so the rows of another table ({argument}) have none. "
    return Message(Argument(role), problem, "Put it in a column of both tables, and pass its name.")
