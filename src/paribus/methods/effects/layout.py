"""The axes of a partial dependence, and the way between them and an engine's flat sweeps."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from paribus.context.context import Context
from paribus.data.dataset import Block, Table
from paribus.data.types import Floats, Ints
from paribus.engines.contract import Engine, Sweep
from paribus.methods.axes.features import Term
from paribus.methods.axes.grids import Grid, nearest
from paribus.methods.axes.strata import Strata
from paribus.methods.effects.averaging import Average


@dataclass(frozen=True)
class Layout:
    """The axes of one result: one grid, two grids, or one grid and the groups."""

    grids: tuple[Grid, ...]
    strata: Strata

    @property
    def term(self) -> Term:
        return tuple(grid.feature for grid in self.grids)

    @property
    def shape(self) -> tuple[int, ...]:
        groups = () if self.strata.feature is None else (len(self.strata),)
        return (*(len(grid) for grid in self.grids), *groups)

    def sweep(self) -> Sweep:
        if len(self.grids) == 1:
            return Sweep(self.term, self.grids[0].points_and_missing[:, None])
        mesh = np.meshgrid(*(grid.points for grid in self.grids), indexing="ij")
        return Sweep(self.term, np.stack(mesh, axis=-1).reshape(-1, 2))

    def axes(self) -> dict[str, Any]:
        """The result's fields that describe its axes."""
        axes = [(grid.values, grid.histogram) for grid in self.grids]
        by = self.strata.histogram
        axes += [] if by is None else [(self.strata.labels, by)]
        return {
            "features": tuple(histogram.column.name for _, histogram in axes),
            "grid": tuple(values for values, _ in axes),
            "exact_grid": self.strata.exact and all(grid.exact for grid in self.grids),
            "by": None if by is None else by.column.name,
            "_histograms": tuple(histogram for _, histogram in axes),
        }

    def numbers(self, average: Average, k: int, notes: tuple[str, ...]) -> dict[str, Any]:
        """Cut the flat means and errors into the grid's part and the missing value's."""
        notes += tuple(note for grid in self.grids for note in grid.notes)
        fields: dict[str, Any] = {"notes": notes + average.notes}
        has_missing = len(self.grids) == 1 and self.grids[0].has_missing
        names = ("values", "missing"), ("std_error", "_missing_error")
        for flat, (on_grid, of_missing) in zip(average[:2], names, strict=True):
            by_point = flat.reshape(len(self.strata), flat.shape[1] // k, k).swapaxes(0, 1)
            fields[on_grid] = by_point[: len(by_point) - has_missing].reshape(*self.shape, k)
            if has_missing:
                fields[of_missing] = by_point[-1].reshape(*self.shape[1:], k)
        return fields

    def dots(self, sample: Table) -> Floats | None:
        """Some rows' own values of a pair, to show where the data are."""
        is_pair = len(self.grids) == 2
        return np.column_stack([sample.column(j) for j in self.term]) if is_pair else None


def count_rows(context: Context, layouts: Sequence[Layout]) -> list[dict[str, Any]]:
    """The fields that count the rows nearest to each point. Only two axes need a pass for it."""
    crossed = [layout for layout in layouts if len(layout.shape) == 2]
    size = context.engine.block_rows(1)
    tables = iter(context.sum(partial(_cell_counts, crossed), size, "counts") if crossed else [])
    fields: list[dict[str, Any]] = []
    for layout in layouts:
        if len(layout.shape) == 1:
            fields.append({"counts": layout.grids[0].counts})
        else:
            table = next(tables)
            fields.append({"counts": table[:-2, :-2], "_missing_counts": table[-2, :-2, None]})
    return fields


def _cell_counts(layouts: Sequence[Layout], engine: Engine, block: Block) -> list[Ints]:
    """Each axis has two more slots, as `nearest` numbers them."""
    rows = block.rows if block.weights.all() else block.rows[block.weights > 0]
    tables: list[Ints] = []
    for layout in layouts:
        cells = [
            nearest(g.numbers, rows[:, g.feature], g.column.is_categorical) for g in layout.grids
        ]
        first, second = cells if len(cells) == 2 else (cells[0], layout.strata.of(rows))
        height, width = (size + 2 for size in layout.shape)
        counts = np.bincount(first * width + second, minlength=height * width)
        tables.append(counts.reshape(height, width))
    return tables
