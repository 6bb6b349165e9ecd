"""One block of dummy columns, and the translation between its cells and the codes of its levels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from paribus.data.dataset import BLOCK_CELLS
from paribus.data.table.column import Column
from paribus.data.types import Floats, Ints, Name

OTHER = "(other)"


class Pattern(str):
    """A level whose rows do not have exactly one dummy set: "(other)", or an invalid row's."""

    cells: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class OneHot:
    column: Column
    """The feature. Its first levels are those of the members, and any further ones `Pattern`s."""
    members: Ints
    """The positions of its columns among X's own."""
    off: Floats
    on: Floats
    """By member, the numbers of a 0 and a 1. They are codes where the member is categorical."""

    @classmethod
    def of(
        cls, name: Name, levels: Sequence[Any], members: Sequence[int], columns: Sequence[Column]
    ) -> Self:
        off, on = np.array([flag_numbers(columns[j]) for j in members]).T
        return cls(Column(name, "categorical", levels=tuple(levels)), np.array(members), off, on)

    def with_level(self, label: str, cells: Floats) -> Self:
        while label in self.column.levels:
            label += "'"
        pattern = Pattern(label)
        pattern.cells = tuple(cells.tolist())
        return replace(self, column=replace(self.column, levels=(*self.column.levels, pattern)))

    def with_other(self) -> Self:
        return self if _key(self.off) in self._patterns else self.with_level(OTHER, self.off)

    def codes(self, numbers: Any) -> Floats:
        """From a table's unfolded numbers. NaN where a row has none of the levels."""
        size = max(1, BLOCK_CELLS // len(self.members))
        starts = range(0, numbers.shape[0], size)
        parts = (self._codes(self.cells(numbers, slice(start, start + size))) for start in starts)
        return np.concatenate([np.empty(0), *parts])

    def cells(self, numbers: Any, rows: Ints | slice) -> Floats:
        part = numbers[rows][:, self.members]
        return np.asarray(part if isinstance(part, np.ndarray) else part.toarray())

    def unfold(self, codes: Floats, out: Floats) -> None:
        """Write the members' cells into their columns of `out`."""
        out[:, self.members] = self.off
        is_member = codes < len(self.members)
        rows = np.flatnonzero(is_member)
        which = codes[rows].astype(np.intp)
        out[rows, self.members[which]] = self.on[which]
        if len(rows) < len(codes):
            rows = np.flatnonzero(~is_member & (codes != self._patterns.get(_key(self.off))))
            known = [level.cells for level in self.column.levels[len(self.members) :]]
            cells = np.array([*known, self.off * np.nan])
            out[rows[:, None], self.members] = cells[self.column.codes(codes[rows]) - len(self.on)]

    def describe(self, cells: Floats, columns: Sequence[Column]) -> list[str]:
        """What a row has in the members that are not 0, such as "city_Oslo = 1"."""
        shown = np.flatnonzero(cells != self.off)
        values = [columns[self.members[i]].to_values(cells[[i]])[0] for i in shown]
        return [
            f"{columns[j].name} " + ("is missing" if pd.isna(value) else f"= {value}")
            for j, value in zip(self.members[shown], values, strict=True)
        ]

    def _codes(self, cells: Floats) -> Floats:
        is_on = cells == self.on
        n_changed = np.count_nonzero(cells != self.off, axis=1)
        codes = np.einsum("nm,m->n", is_on, np.arange(1.0, len(self.on) + 1)) - 1
        codes[n_changed == 0] = self._patterns.get(_key(self.off), np.nan)
        for row in np.flatnonzero((n_changed > 1) | ((n_changed == 1) & (codes < 0))):
            codes[row] = self._patterns.get(_key(cells[row]), np.nan)
        return np.asarray(codes)

    @cached_property
    def _patterns(self) -> dict[bytes, int]:
        further = list(enumerate(self.column.levels))[len(self.members) :]
        return {_key(np.array(level.cells)): code for code, level in further}


def flag_numbers(column: Column) -> tuple[float, float]:
    """The numbers of a 0 and a 1. A level that the column lacks counts as if it were added."""
    levels = with_both_flags(column).levels or (0, 1)
    return levels.index(0), levels.index(1)


def with_both_flags(column: Column) -> Column:
    """A categorical dummy needs both its levels, also where X has only one of them."""
    if not column.is_categorical:
        return column
    kind = type(column.levels[0]) if column.levels else int
    absent = [kind(flag) for flag in (0, 1) if flag not in column.levels]
    return replace(column, levels=(*column.levels, *absent)) if absent else column


def can_be_flag(column: Column) -> bool:
    if column.is_categorical:
        return len(column.levels) <= 2 and set(column.levels) <= {0, 1}
    return column.kind == "numeric"


def _key(cells: Floats) -> bytes:
    return np.where(np.isnan(cells), np.nan, cells + 0.0).tobytes()
