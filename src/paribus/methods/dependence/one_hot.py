"""Finding blocks of dummies that were not folded, because their names do not give them away."""

from collections.abc import Iterator
from functools import partial
from math import comb

import numpy as np

from paribus.data.dataset import Table
from paribus.data.one_hot.block import can_be_flag, flag_numbers
from paribus.data.one_hot.finding import MEETINGS, share_a_start
from paribus.data.table.column import Column
from paribus.data.types import Floats

_Ones = dict[int, int]
"""For each column still free, the rows that hold a one, as the bits of an integer."""


def one_hot_blocks(table: Table, bar: float) -> list[tuple[int, ...]]:
    """Sets of two-valued columns of which no row has two set, where that is no accident.

    The evidence is a one in every row, or so many ones that independent columns would have met
    `bar` times.
    """
    ones, blocks = _indicators(table), []
    for search in (_complete_runs, partial(_by_surprise, bar=bar)):
        for block in search(ones, table):
            blocks.append(tuple(block))
            for j in block:
                del ones[j]
    return blocks


def off_and_on(column: Column, numbers: Floats) -> tuple[float, float]:
    """What stands for 0 and for 1, also in a dummy that was standardised."""
    if column.is_categorical or not (numbers != 0).any():
        off, on = flag_numbers(column)
        return off, on
    return np.fmin.reduce(numbers), np.fmax.reduce(numbers)


def _indicators(table: Table) -> _Ones:
    ones = {}
    for j, column in enumerate(table.schema.columns):
        if not can_be_flag(column):
            continue
        off, on = off_and_on(column, numbers := table.column(j))
        is_zero, is_one = numbers == off, numbers == on
        if off != on and is_zero.any() and (is_zero | is_one | np.isnan(numbers)).all():
            ones[j] = int.from_bytes(np.packbits(is_one).tobytes())
    return ones


def _complete_runs(ones: _Ones, table: Table) -> Iterator[list[int]]:
    for start in list(ones):
        covered, stop = 0, start
        while stop in ones and not covered & ones[stop] and covered.bit_count() < table.n_rows:
            covered, stop = covered | ones[stop], stop + 1
        if covered.bit_count() == table.n_rows:
            yield list(range(start, stop))


def _by_surprise(ones: _Ones, table: Table, bar: float) -> Iterator[list[int]]:
    """Grow a block by neighbours, and by distant columns that are convincing on their own."""
    counts = {j: bits.bit_count() for j, bits in ones.items()}
    largest = max(counts.values(), default=0)
    # Among many pairs, some never meet by chance.
    distant = min(2 * MEETINGS, bar + np.log(max(1, comb(len(ones), 2))))
    for start in list(ones):
        if start not in ones:
            continue
        block, covered, size, surprise = [start], ones[start], counts[start], 0.0
        for j in (j for j in ones if j > start):
            meetings, is_next = size * counts[j] / table.n_rows, j == block[-1] + 1
            if not is_next and size * largest < distant * table.n_rows:
                break
            if (is_next or meetings >= distant) and not covered & ones[j]:
                block.append(j)
                covered, size, surprise = covered | ones[j], size + counts[j], surprise + meetings
        # Below the bar for folding, a mistake costs little, so telling names are enough.
        is_named = bar < MEETINGS and share_a_start([table.schema.names[j] for j in block])
        if surprise >= bar or (is_named and len(block) > 1):
            yield block
