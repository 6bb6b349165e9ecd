"""Finding the blocks of 0/1 columns that encode one categorical feature each."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import reduce
from operator import or_

import numpy as np

from paribus.data.dataset import Table

_SURPRISE = 7.0
"""Where independent columns would share this many ones, sharing none has a chance of e⁻⁷."""

_Ones = dict[int, int]
"""For each column still free, the rows that hold a one, as the bits of an integer."""


def one_hot_blocks(table: Table) -> list[tuple[int, ...]]:
    """Sets of 0/1 columns of which no row has two set, where that is no accident.

    The evidence is a shared start of their names, or a one in every row, or so many ones that
    independent columns would have met. Blocks that dropped a level pass by the first or the last.
    """
    ones, blocks = _indicators(table), []
    for search in (_by_name, _complete_runs, _by_surprise):
        for block in search(ones, table):
            blocks.append(tuple(block))
            for j in block:
                del ones[j]
    return blocks


def _indicators(table: Table) -> _Ones:
    ones = {}
    for j, column in enumerate(table.schema.columns):
        numbers = table.column(j)
        if column.is_categorical and set(column.levels) <= {0, 1}:
            numbers = np.array([*column.levels, np.nan], dtype=float)[column.codes(numbers)]
        elif column.kind != "numeric":
            continue
        is_zero, is_one = numbers == 0, numbers == 1
        if is_zero.any() and (is_zero | is_one | np.isnan(numbers)).all():
            ones[j] = int.from_bytes(np.packbits(is_one).tobytes())
    return ones


def _by_name(ones: _Ones, table: Table) -> Iterator[list[int]]:
    families = defaultdict(list)
    for j in ones:
        name = str(table.schema.names[j])
        for separator in re.finditer(r"[\W_]", name):
            families[name[: separator.end()]].append(j)
    for stem in sorted(families, key=len):
        block = [j for j in families[stem] if j in ones]
        covered = reduce(or_, (ones[j] for j in block), 0).bit_count()
        if len(block) > 1 and 0 < covered == sum(ones[j].bit_count() for j in block):
            yield block


def _complete_runs(ones: _Ones, table: Table) -> Iterator[list[int]]:
    for start in list(ones):
        covered, stop = 0, start
        while stop in ones and not covered & ones[stop] and covered.bit_count() < table.n_rows:
            covered, stop = covered | ones[stop], stop + 1
        if covered.bit_count() == table.n_rows:
            yield list(range(start, stop))


def _by_surprise(ones: _Ones, table: Table) -> Iterator[list[int]]:
    """Grow a block by neighbours, and by distant columns that are convincing on their own."""
    counts = {j: bits.bit_count() for j, bits in ones.items()}
    largest = max(counts.values(), default=0)
    for start in list(ones):
        if start not in ones:
            continue
        block, covered, size, surprise = [start], ones[start], counts[start], 0.0
        for j in (j for j in ones if j > start):
            meetings, is_next = size * counts[j] / table.n_rows, j == block[-1] + 1
            if not is_next and size * largest < 2 * _SURPRISE * table.n_rows:
                break
            if (is_next or meetings >= 2 * _SURPRISE) and not covered & ones[j]:
                block.append(j)
                covered, size, surprise = covered | ones[j], size + counts[j], surprise + meetings
        if surprise >= _SURPRISE:
            yield block
