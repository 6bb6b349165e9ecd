"""The names of a result's rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from paribus.data.arguments.checks import preview
from paribus.data.dataset import Table
from paribus.data.types import Ints
from paribus.plots.data import text
from paribus.results.tables import one_type


@dataclass(frozen=True, eq=False)
class RowLabels:
    index: pd.Index | None = None
    """None unless the rows came from pandas."""
    is_default: bool = True
    """Whether the labels are only the rows' positions, which tables and titles give anyway."""

    @classmethod
    def of(cls, table: Table) -> "RowLabels":
        return cls(table.labels, table.has_default_labels)

    def take(self, rows: Ints) -> "RowLabels":
        return self if self.index is None else replace(self, index=self.index[rows])

    def column(self, rows: Ints | slice = slice(None)) -> dict[str, Any]:
        """The last column of a table with a line for each of `rows`, if it gets one."""
        if self.index is None or self.is_default:
            return {}
        labels = self.index.to_flat_index()
        is_mixed = labels.dtype == object and not _are_tuples_of_one_type(self.index)
        return {"row_label": (one_type(labels.to_numpy()) if is_mixed else labels.array)[rows]}

    def find(self, label: Any) -> int:
        if self.index is None:
            raise ValueError("label= needs rows from a pandas table. Give a position as row=.")
        try:
            found = np.atleast_1d(np.arange(len(self.index))[self.index.get_loc(label)])
        except (KeyError, TypeError, pd.errors.InvalidIndexError):
            some = preview(self.index[:9].tolist()[:8]) + " and more" * (len(self.index) > 8)
            raise ValueError(f"No row has the label {label!r:.60}. There are {some}.") from None
        if len(found) != 1:
            raise ValueError(
                f"{len(found):,} rows have the label {label!r:.60}. Give one of their positions "
                f"as row=: {preview(found.tolist())}."
            )
        return int(found[0])

    def name(self, row: int, position: int) -> str:
        """For a title: "row 17", or "id 1043 (row 17)"."""
        if self.index is None or self.is_default:
            return f"row {position:,}"
        label = self.index[row]
        parts = label if isinstance(label, tuple) else [label]
        kind = self.index.name or "label" * pd.api.types.is_number(label)
        words = ", ".join(text.label(part, 60) for part in parts)
        return f"{kind} {words} (row {position:,})".lstrip()


def _are_tuples_of_one_type(index: pd.Index) -> bool:
    """Parquet holds those as lists. Other tuples become text."""
    levels = index.levels if isinstance(index, pd.MultiIndex) else ()
    return len({level.inferred_type for level in levels}) == 1


NO_LABELS = RowLabels()
