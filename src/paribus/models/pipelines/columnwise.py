"""Pipelines that act column by column: which feature each of their output columns comes from."""

import numpy as np

from paribus.data.dataset import BLOCK_CELLS, Table
from paribus.models.libraries.sklearn.steps import owners as owners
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
            raise Unsupported("a step's output depends on other columns or on other rows")
