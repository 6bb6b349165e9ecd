"""The decision at a node, for one value, for 64 at once, and for a list of rows.

Kernels take encoded rows by column: a C-ordered `(columns, rows)` array.
"""

import numpy as np

from paribus.data.types import Floats, Ints
from paribus.engines.tree.bits import WORD, at_most, at_most_or_nan
from paribus.engines.tree.compiling import step
from paribus.models.forest import Forest


def by_column(encoded: Floats) -> Floats:
    """`(n, q)` as `(q, n)`, padded with zeros to whole words of rows."""
    n_rows, n_columns = encoded.shape
    columns = np.zeros((n_columns, n_rows + -n_rows % WORD))
    columns[:, :n_rows] = encoded.T
    return columns


@step
def _level_goes_left(forest: Forest, node: int, value: float) -> bool:
    if value != value:
        return bool(forest.missing_left[node])
    last = forest.table_size[node] - 1
    code = int(value) if 0 <= value < last else last
    return bool(forest.tables[forest.table_start[node] + code])


@step
def goes_left(forest: Forest, node: int, value: float) -> bool:
    if forest.table_size[node]:
        return _level_goes_left(forest, node, value)
    return bool((value <= forest.threshold[node]) | ((value != value) & forest.missing_left[node]))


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

    Every row is swapped whichever way it goes: a branch would be mispredicted half the time.
    """
    count = np.uint64(0)  # unsigned indices spare numba its check for negative ones
    if forest.table_size[node]:
        for i in range(len(rows)):
            row = rows[i]
            rows[i], rows[count] = rows[count], row
            count += np.uint64(_level_goes_left(forest, node, values[row]))
        return int(count)
    threshold, missing_left = forest.threshold[node], forest.missing_left[node]
    for i in range(len(rows)):
        row = rows[i]
        value = values[row]
        rows[i], rows[count] = rows[count], row
        count += np.uint64((value <= threshold) | ((value != value) & missing_left))
    return int(count)


@step
def select(forest: Forest, node: int, values: Floats, rows: Ints, left: bool, out: Ints) -> int:
    """Copy to `out` those of `rows` that go left (or right), and return their number."""
    count = np.uint64(0)
    if forest.table_size[node]:
        for i in range(len(rows)):
            out[count] = row = rows[i]
            count += np.uint64(_level_goes_left(forest, node, values[row]) == left)
        return int(count)
    threshold, missing_left = forest.threshold[node], forest.missing_left[node]
    for i in range(len(rows)):
        out[count] = row = rows[i]
        value = values[row]
        count += np.uint64(((value <= threshold) | ((value != value) & missing_left)) == left)
    return int(count)
