"""The schema of a table in which some features are blocks of dummy columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from paribus.data.arguments.checks import is_whole, position_of, preview
from paribus.data.arguments.messages import Argument, Message
from paribus.data.one_hot.block import OneHot, with_both_flags
from paribus.data.table.column import Column
from paribus.data.table.reading import open_table
from paribus.data.table.schema import Schema
from paribus.data.types import Floats, Ints, Name


@dataclass(frozen=True, eq=False, kw_only=True)
class FoldedSchema(Schema):
    """`columns` are the features. `labels` and `writer` are still those of X's own columns."""

    own_columns: tuple[Column, ...]
    one_hots: tuple[OneHot, ...]

    @classmethod
    def around(cls, plain: Schema, blocks: Sequence[OneHot]) -> "FoldedSchema":
        """Each block takes the place of its first column."""
        members = {j for block in blocks for j in block.members.tolist()}
        own = [with_both_flags(c) if j in members else c for j, c in enumerate(plain.columns)]
        plain, blocks = plain.with_columns(own), sorted(blocks, key=lambda each: each.members.min())
        features = {j: column for j, column in enumerate(own) if j not in members}
        features |= {int(block.members.min()): block.column for block in blocks}
        columns = tuple(features[j] for j in sorted(features))
        rest = plain.library, plain.labels, plain.writer, plain.carried, plain.is_per_unit
        return cls(
            columns, *rest, plain.cluster_column, own_columns=tuple(own), one_hots=tuple(blocks)
        )

    @cached_property
    def unfolded(self) -> Schema:
        rest = self.library, self.labels, self.writer, self.carried, self.is_per_unit
        return Schema(self.own_columns, *rest, self.cluster_column)

    @cached_property
    def owner(self) -> Ints:
        leader = np.arange(len(self.own_columns))
        for block in self.one_hots:
            leader[block.members] = block.members.min()
        return np.unique(leader, return_inverse=True)[1]

    @property
    def blocks(self) -> dict[Name, tuple[Name, ...]]:
        names = self.unfolded.names
        return {each.column.name: tuple(names[j] for j in each.members) for each in self.one_hots}

    def position(self, feature: Any) -> int:
        own = self.unfolded.names
        is_column = is_whole(feature) or (isinstance(feature, Name) and feature in own)
        if is_column and feature not in self.names:
            return int(self.owner[position_of(feature, own)])
        return position_of(feature, self.names)

    def level_of(self, feature: Any) -> int | None:
        if feature in self.names:
            return None
        j = position_of(feature, self.unfolded.names)
        found = (each.members.tolist().index(j) for each in self.one_hots if j in each.members)
        return next(found, None)

    def unfold(self, rows: Floats) -> Floats:
        count = len(self.own_columns)
        out = np.empty((len(rows), count + rows.shape[1] - len(self.columns)), order="F")
        out[:, self._single] = rows[:, self.owner[self._single]]
        out[:, count:] = rows[:, len(self.columns) :]
        for block in self.one_hots:
            block.unfold(rows[:, self._place(block)], out)
        return out

    def write(self, rows: Floats) -> Any:
        return self.writer.write(self.unfold(rows[:, : len(self.columns)]))

    def read(self, table: Any, argument: str = "X", given: Sequence[Floats] | None = None) -> Any:
        source = open_table(table, argument)
        numbers = self.unfolded.read(source, argument, given)
        return self.fold(self.unfolded, numbers, source.index, argument)[1]

    def including(self, table: Any, argument: str = "X") -> Schema:
        source = open_table(table, argument)
        plain = self.unfolded.including(source, argument)
        return self.fold(plain, plain.read(source, argument), source.index, argument)[0]

    def with_columns(self, columns: Sequence[Column]) -> Schema:
        if all(new is old for new, old in zip(columns, self.columns, strict=True)):
            return self
        own = list(self.own_columns)
        for j in self._single.tolist():
            own[j] = columns[self.owner[j]]
        blocks = [replace(each, column=columns[self._place(each)]) for each in self.one_hots]
        return self.around(self.unfolded.with_columns(own), blocks)

    def fold(
        self,
        plain: Schema,
        numbers: Any,
        index: pd.Index | None,
        argument: str = "X",
        lenient: bool = False,
    ) -> tuple[Schema, Any]:
        blocks, codes = [], []
        for block in self.one_hots:
            found = block.codes(numbers)
            if len(rows := np.flatnonzero(np.isnan(found))):
                names = None if lenient else rows if index is None else index[rows]
                block = _widened(block, block.cells(numbers, rows), plain, names, argument)
                found = block.codes(numbers)
            blocks.append(block)
            codes.append(found)
        is_same = plain is self.unfolded and tuple(blocks) == self.one_hots
        return self if is_same else self.around(plain, blocks), self._joined(numbers, codes)

    def _joined(self, numbers: Any, codes: Sequence[Floats]) -> Any:
        """The folded numbers, from the unfolded ones and each block's codes."""
        width, places = numbers.shape[1], [self._place(block) for block in self.one_hots]
        first = np.unique(self.owner, return_index=True)[1]
        taken = np.append(first, np.arange(len(self.own_columns), width))
        if sparse.issparse(numbers):
            taken[places] = width + np.arange(len(codes))
            return sparse.hstack([numbers, sparse.csr_array(np.array(codes).T)], "csr")[:, taken]
        folded = np.asfortranarray(numbers[:, taken])
        folded[:, places] = np.array(codes).T
        return folded

    def _place(self, block: OneHot) -> int:
        return int(self.owner[block.members[0]])

    @cached_property
    def _single(self) -> Ints:
        """The positions of X's columns that are in no block."""
        members = np.concatenate([block.members for block in self.one_hots])
        return np.setdiff1d(np.arange(len(self.own_columns)), members)


def _widened(block: OneHot, cells: Floats, plain: Schema, names: Any, argument: str) -> OneHot:
    """With a level for each of some rows. If these have `names`, an invalid one is refused."""
    is_invalid = (cells != block.off).any(axis=1)
    if not is_invalid.all():
        block = block.with_other()
    if is_invalid.any() and names is not None:
        row = int(is_invalid.argmax())
        problem = (
            f" has {preview(block.describe(cells[row], plain.columns), 3)} in row {names[row]}, "
            f"but these columns are the one feature {block.column.name!r}: each must be 0 or 1, "
            "and at most one of them 1. Correct the row, or keep the columns apart with "
        )
        raise ValueError(Message(Argument(argument), problem, Argument("one_hot", False), "."))
    for pattern in pd.DataFrame(cells[is_invalid]).drop_duplicates().to_numpy():
        block = block.with_level(f"({', '.join(block.describe(pattern, plain.columns))})", pattern)
    return block
