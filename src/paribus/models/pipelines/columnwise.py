"""Finding out, on real rows, what the columns that a pipeline's steps make depend on."""

import numpy as np

from paribus.data.dataset import BLOCK_CELLS, Table
from paribus.models.tree_model import Encoding, Unsupported


def confirm(encoding: Encoding, check_rows: Table) -> None:
    """Shuffle cells between real rows: each encoded column must follow its own feature's cell."""
    schema, owner = check_rows.schema, encoding.owner
    rows = check_rows.rows(slice(max(2, BLOCK_CELLS // len(owner))))
    donors = np.random.default_rng(0).integers(len(rows), size=rows.shape)
    expected = np.take_along_axis(encoding(schema, rows), donors[:, owner], axis=0)
    shuffled = np.take_along_axis(rows, donors, axis=0)
    for part in (slice(None), slice(1)):  # a lone row shows up steps that look at other rows
        found = encoding(schema, shuffled[part])
        if not np.allclose(found, expected[part], rtol=1e-12, atol=0, equal_nan=True):
            raise Unsupported("a step's output depends on other columns")


def confirm_row_by_row(encoding: Encoding, check_rows: Table) -> None:
    """Each row must get the same columns in other company: that shows up a mean, rank or draw."""
    schema, rng = check_rows.schema, np.random.default_rng(0)
    rows = check_rows.rows(slice(max(2, BLOCK_CELLS // 2 // len(encoding.owner))))
    expected = encoding(schema, rows)
    # A product of matrices, perhaps in single precision, rounds by a row's place in the call.
    noise = 1e-5 * np.median(np.abs(np.nan_to_num(expected, posinf=0, neginf=0)), axis=0)
    halves = np.array_split(rng.permutation(len(rows)), min(2, len(rows)))
    crowded = [np.append(half, np.full(len(rows), half[0])) for half in halves]  # moves a median
    for company in [*crowded, halves[0][:1]]:
        try:
            found = encoding(schema, rows[company])
        except Exception as error:
            raise Unsupported(
                f"a step depends on other rows, and fails without: {error}"
            ) from error
        if not np.isclose(found, expected[company], 1e-5, noise, equal_nan=True).all():
            raise Unsupported("a step is random, or its output depends on other rows")
