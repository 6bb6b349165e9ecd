"""The decision at a node, for one value, for 64 at once, and for a list of rows.

Kernels take encoded rows by column: a C-ordered `(columns, rows)` array.
"""

from collections.abc import Sequence

import numpy as np

from paribus.data.types import Floats, Ints
from paribus.engines.tree.compiling import step
from paribus.engines.tree.simd.bits import WORD, aligned, at_most, at_most_or_nan
from paribus.models.trees.forest import Forest

_NAN_LEFT, _NAN_RIGHT, _BY_LEVEL = range(3)


def by_column(encoded: Floats) -> Floats:
    """`(n, q)` as `(q, n)`, padded with zeros to whole words of rows."""
    return side_by_side([encoded])[:, 0]


def side_by_side(tables: Sequence[Floats]) -> Floats:
    """Several `(n, q)` tables as one `(q, tables, n)` array, padded likewise to the first's n."""
    n_rows, n_columns = tables[0].shape
    columns = aligned(n_columns, len(tables), n_rows + -n_rows % WORD)
    for position, table in enumerate(tables):
        columns[:, position, : len(table)], columns[:, position, len(table) :] = table.T, 0
    return columns


@step
def _level_goes_left(forest: Forest, node: int, value: float) -> bool:
    if value != value:
        return bool(forest.missing_left[node])
    last = forest.table_size[node] - 1
    code = int(value) if 0 <= value < last else last
    return bool(forest.tables[forest.table_start[node] + code])


@step
def _rule(forest: Forest, node: int) -> int:
    if forest.table_size[node]:
        return _BY_LEVEL
    return _NAN_LEFT if forest.missing_left[node] else _NAN_RIGHT


@step
def _decide(rule: int, forest: Forest, node: int, threshold: float, value: float) -> bool:
    if rule == _BY_LEVEL:
        return _level_goes_left(forest, node, value)
    return bool(not value > threshold if rule == _NAN_LEFT else value <= threshold)


@step
def goes_left(forest: Forest, node: int, value: float) -> bool:
    return _decide(_rule(forest, node), forest, node, forest.threshold[node], value)


@step
def left_word(forest: Forest, node: int, values: Floats, word: int) -> np.uint64:
    """Bit i says whether `values[64 * word + i]` goes left."""
    start = WORD * word
    bits = np.uint64(0)
    if forest.table_size[node]:
        for i in range(WORD):
            bits |= np.uint64(_level_goes_left(forest, node, values[start + i])) << np.uint64(i)
    elif forest.missing_left[node]:
        bits = at_most_or_nan(values, start, forest.threshold[node])
    else:
        bits = at_most(values, start, forest.threshold[node])
    return bits


@step
def partition(forest: Forest, node: int, values: Floats, rows: Ints) -> int:
    """Reorder `rows` so that those going left come first, and return their number.

    No branch depends on a row, as it would be mispredicted half the time. Unsigned indices spare
    numba's check for negative ones.
    """
    count, rule, threshold = np.uint64(0), _rule(forest, node), forest.threshold[node]
    for i in range(len(rows)):
        row = rows[i]
        rows[i], rows[count] = rows[count], row
        count += np.uint64(_decide(rule, forest, node, threshold, values[row]))
    return int(np.int64(count))
