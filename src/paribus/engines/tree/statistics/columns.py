"""Looking up the statistics of rows. `Statistics` describes the tables."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from paribus.data.table.schema import Schema
from paribus.data.types import Bools, Floats, Ints, Words
from paribus.engines.tree.compiling import kernel, step
from paribus.engines.tree.simd.bits import WORD, aligned
from paribus.models.tree_model import Encoding, TreeModel
from paribus.models.trees.forest import MIXER, Statistics

_MIXER = np.uint64(MIXER)


def combines_columns(statistics: Statistics | None) -> bool:
    return statistics is not None and bool(np.diff(statistics.part_starts).max() > 1)


def first_labels(statistics: Statistics) -> Ints:
    """By column: the input that it is, or for a statistic, the first one whose label it reads."""
    firsts = statistics.column[statistics.part_starts[:-1]]
    return np.append(
        np.arange(statistics.first), firsts.repeat(np.diff(statistics.statistic_starts))
    )


def with_statistics_encoded(trees: TreeModel) -> TreeModel:
    """As an ordinary model. Its owners hold only where no statistic combines columns."""
    if trees.statistics is None:
        return trees
    encoding = StatisticsEncoding(trees.encoding, trees.statistics)
    return replace(trees, encoding=encoding, statistics=None)


@dataclass(frozen=True, eq=False)
class StatisticsEncoding:
    inputs: Encoding
    statistics: Statistics

    @cached_property
    def owner(self) -> Ints:
        return self.inputs.owner[first_labels(self.statistics)]

    def __call__(self, schema: Schema, rows: Floats) -> Floats:
        return all_columns(self.statistics, self.inputs(schema, rows))[:, : len(rows)].T


def all_columns(statistics: Statistics, inputs: Floats) -> Floats:
    """`(n, q)` encoded inputs and their statistics, by column and padded to whole words of rows."""
    n_rows, n_columns = len(inputs), statistics.first + len(statistics.value_starts)
    columns = aligned(n_columns, n_rows + -n_rows % WORD)
    columns[: statistics.first, :n_rows], columns[: statistics.first, n_rows:] = inputs.T, 0
    look_up(statistics, columns, np.arange(statistics.first))
    return columns


def look_up(statistics: Statistics, columns: Floats, changed: Ints) -> Bools:
    """Bring the statistics up to date with some changed inputs, and mark all that was touched."""
    is_changed = np.zeros(len(columns), np.bool_)
    is_changed[changed] = True
    _look_up(statistics, columns, is_changed, np.empty(columns.shape[1], np.uint64))
    return is_changed


@kernel
def _look_up(statistics: Statistics, columns: Floats, is_changed: Bools, found: Words) -> None:
    for combination in range(len(statistics.part_starts) - 1):
        first, stop = statistics.part_starts[combination], statistics.part_starts[combination + 1]
        is_stale = False
        for part in range(first, stop):
            is_stale |= is_changed[statistics.column[part]]
        if is_stale:
            refresh(statistics, combination, columns, found)
            starts = statistics.statistic_starts
            for statistic in range(starts[combination], starts[combination + 1]):
                is_changed[statistics.first + statistic] = True


@step
def refresh(statistics: Statistics, combination: int, columns: Floats, found: Words) -> None:
    """Write one combination's statistics, for as many rows as the scratch `found` has."""
    for row in range(len(found)):
        found[row] = 0
    for part in range(statistics.part_starts[combination], statistics.part_starts[combination + 1]):
        _mix_in(statistics, part, columns[statistics.column[part]], found)
    _find_entries(statistics, combination, found)
    starts = statistics.statistic_starts
    for statistic in range(starts[combination], starts[combination + 1]):
        values = statistics.values[statistics.value_starts[statistic] :]
        out = columns[statistics.first + statistic]
        for row in range(len(found)):
            out[row] = values[found[row]]


@step
def _mix_in(statistics: Statistics, part: int, values: Floats, keys: Words) -> None:
    low, high = statistics.low[part], statistics.high[part]
    is_label, takes_missing = low != low, statistics.takes_missing[part]
    for row in range(len(keys)):
        value = values[row]
        is_inside = ((low < value) & (value <= high)) | (takes_missing & (value != value))
        number = np.int64(value) if is_label else np.int64(is_inside)
        keys[row] = _MIXER * (keys[row] + _MIXER * np.uint64(number))


@step
def _find_entries(statistics: Statistics, combination: int, keys: Words) -> None:
    """Replace each key by its entry."""
    for row in range(len(keys)):
        key = keys[row] + _MIXER * np.uint64(combination)
        at = np.uint64(statistics.directory[key >> np.uint64(statistics.shift)])
        while statistics.keys[at] < key:
            at += np.uint64(1)
        keys[row] = statistics.entry[at] * np.uint32(statistics.keys[at] == key)
