"""From the effect of a pair of features to its chart."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from paribus.data.types import Array, Floats, Ints
from paribus.plots.data.axis import FeatureAxis, title_of
from paribus.plots.data.curves import MAX_SERIES, CurveChart, Series
from paribus.plots.data.maps import CellMap, is_flat

_FEW_NUMBERS = 4
_NO_ROWS = "Grey cells have no rows."


@dataclass(frozen=True, eq=False)
class Surface:
    """Values at the points of two grids."""

    across: FeatureAxis
    up: FeatureAxis
    values: Floats
    errors: Floats
    counts: Ints
    dots: Floats
    """`(n, 2)`: the numbers of some rows."""
    title: str
    quantity: str
    notes: Sequence[str]

    @property
    def natural_view(self) -> str:
        axes = self.across, self.up
        if all(axis.has_levels for axis in axes):
            return "heatmap"
        if any(len(a.numbers) <= (MAX_SERIES if a.has_levels else _FEW_NUMBERS) for a in axes):
            return "lines"
        return "heatmap" if any(axis.has_levels for axis in axes) else "contours"

    def lines(self) -> CurveChart:
        """A line for each point of the feature with levels, or else with fewer points."""
        across, up, values, errors = self.across, self.up, self.values.T, self.errors.T
        if (not across.has_levels, len(across.numbers)) < (not up.has_levels, len(up.numbers)):
            across, up, values, errors = up, across, self.values, self.errors
        up = replace(up, max_levels=MAX_SERIES)
        picks = np.unique(np.linspace(0, len(up.shown) - 1, MAX_SERIES).round().astype(int))
        points, shown = up.labels(20), up.shown
        series = [
            Series.on(across, values[shown[i]], errors[shown[i]], label=points[i]) for i in picks
        ]
        cut = [f"{len(series)} of {len(up.numbers):,} lines."] * (len(series) < len(up.numbers))
        words = self.title, self.quantity, [*self.notes, *cut]
        return CurveChart(across, series, *words, heading=up.name, shows_missing=False)

    def cells(self, as_contours: bool = False) -> CellMap:
        across, up, shown = self.across, self.up, np.ix_(self.across.shown, self.up.shown)
        values = self.values[shown]
        if as_contours and values.size:
            if across.has_levels or up.has_levels or min(values.shape) < 2:
                raise ValueError(
                    'view="contours" needs two numeric features with at least two points each. '
                    'Try view="heatmap" or view="lines".'
                )
            as_contours = not is_flat(values.min(), values.max())
        # A fine grid leaves cells empty by chance, so there dots say better where the rows are.
        has_dots = as_contours or any(
            not axis.has_levels and len(axis.numbers) < len(axis.histogram.marks)
            for axis in (across, up)
        )
        empty = (self.counts[shown] == 0) & (not has_dots)
        key = ["Dots: a sample of the rows."] if has_dots else [_NO_ROWS] * bool(empty.any())
        if not values.size:
            key = ["One of the features has no values to draw."]
        return CellMap(
            across,
            up,
            (across.cell_edges, up.cell_edges),
            values,
            empty,
            self.title,
            self.quantity,
            [*self.notes, *key],
            dots=self._dots() if has_dots and values.size else None,
            has_contours=as_contours,
        )

    def _dots(self) -> tuple[Floats, Floats]:
        x, y = self.across.place(self.dots[:, 0]), self.up.place(self.dots[:, 1])
        jitter = 0.6 * (np.arange(len(x)) * 0.618034 % 1 - 0.5)  # spreads evenly across a level
        return x + jitter * self.across.has_levels, y + jitter * self.up.has_levels


@dataclass(frozen=True, eq=False)
class PairBins:
    """The bins or levels of a pair's ALE. Arrays come in whole, and leave cut to shown levels."""

    across: FeatureAxis
    up: FeatureAxis
    all_counts: Ints
    notes: Sequence[str]

    def effect_map(self, values: Floats, method: str, quantity: str, total: bool) -> CellMap:
        """From values at the bins' edges: a bin has the mean of its own."""
        counts = self.all_counts
        # In the middle of a lone bin every interaction is zero, so each of its edges gets a half.
        for dimension, size in enumerate(counts.shape):
            if size == 1 and values.shape[dimension] == 2:
                counts = counts.repeat(2, dimension)
        bins = replace(self, all_counts=counts)
        for _, binned in bins._axes:
            values = ((values[:-1] + values[1:]) / 2 if binned else values).T
        note = "With the mean and main effects." if total else "The interaction only."
        return bins._map(bins._shown(values), method, quantity, [note], diverging=not total)

    def count_map(self) -> CellMap:
        values = self._counts.astype(np.float64)
        return self._map(values, "ALE", "rows", [], counts=self._counts)

    def noise_map(self, local: Floats, what: str, quantity: str) -> CellMap:
        """From a number for each step: a level has the larger of the steps on its two sides."""
        for axis, binned in self._axes:
            if not binned:
                padded = np.pad(local, [(1, 1), (0, 0)], constant_values=np.nan)
                local = np.fmax(padded[:-1], padded[1:])[: len(axis.numbers)]
            local = local.T
        values = self._shown(local)
        notes = [f"{what.capitalize()} of local effects."]
        if (np.isnan(values) & (self._counts > 0)).any():
            notes.append("Blank cells have one row.")
        return self._map(values, "ALE", f"{what} ({quantity})", notes, counts=self._counts)

    def _map(
        self, values: Floats, method: str, quantity: str, notes: list[str], **fields: Any
    ) -> CellMap:
        x, y = (axis.positions if binned else axis.cell_edges for axis, binned in self._axes)
        empty, title = self._counts == 0, title_of(method, self.across, self.up)
        notes = [*self.notes, *notes, *[_NO_ROWS] * bool(empty.any())]
        return CellMap(
            self.across, self.up, (x, y), values, empty, title, quantity, notes, **fields
        )

    @cached_property
    def _counts(self) -> Ints:
        return self._shown(self.all_counts)

    @property
    def _axes(self) -> list[tuple[FeatureAxis, bool]]:
        """Each axis, and whether its cells lie between its points."""
        sizes = zip((self.across, self.up), self.all_counts.shape, strict=True)
        return [(axis, size < len(axis.numbers)) for axis, size in sizes]

    def _shown(self, values: Array) -> Array:
        for axis, _ in self._axes:
            values = (values[axis.shown] if axis.has_levels else values).T
        return values
