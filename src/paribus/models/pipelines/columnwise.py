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
    finite = np.nan_to_num(expected, posinf=0, neginf=0)
    noise = 1e-5 * (np.abs(finite) + np.median(np.abs(finite), axis=0))
    # Beside a large level, as in dates written 20240131, that would hide a real change.
    spread = np.median(np.abs(finite - np.median(finite, axis=0)), axis=0)
    noise = np.where(spread > 0, np.minimum(noise, 1e-2 * spread), noise)
    halves = np.array_split(rng.permutation(len(rows)), min(2, len(rows)))
    crowded = [np.append(half, np.full(len(rows), half[0])) for half in halves]  # moves a median
    # One row alone may be the extreme by which a step scales, so two unlike ones are tried.
    unlike = (rows != rows[halves[0][0]]).sum(axis=1).argmax(keepdims=True)
    for company in [*crowded, halves[0][:1], unlike]:
        try:
            found = encoding(schema, rows[company])
        except Exception as error:
            raise Unsupported(
                f"a step depends on other rows, and fails without: {error}"
            ) from error
        if not np.isclose(found, expected[company], 0, noise[company], equal_nan=True).all():
            raise Unsupported("a step is random, or its output depends on other rows")
