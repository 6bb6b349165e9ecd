"""Arrow dtypes and missing row labels come back from a file as they went in."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import paribus

pa = pytest.importorskip("pyarrow")
X = pd.DataFrame({"a": np.arange(6.0)})


def reloaded(result, folder):
    result.save(folder / "result.paribus")
    return paribus.load(folder / "result.paribus")


@pytest.mark.parametrize(
    "cells",
    [
        pa.array(["x", "y", None] * 2),
        pa.array(["x", "y"] * 3).dictionary_encode(),
        pa.array(map(Decimal, range(6)), pa.decimal128(10, 2)),
        pa.array(range(6), pa.timestamp("ms", "Europe/Oslo")),
    ],
    ids=lambda cells: str(cells.type),
)
def test_arrow_columns_keep_their_dtype(cells, tmp_path):
    table = X.assign(c=pd.arrays.ArrowExtensionArray(cells))
    ex = paribus.Explainer(lambda rows: rows["a"], table)
    found = ex.counterfactuals(rows=[0], target=(3, None))

    pd.testing.assert_frame_equal(reloaded(found, tmp_path).table, found.table)


@pytest.mark.filterwarnings("ignore:.*future.infer_string")
@pytest.mark.parametrize("dtype", [None, "string[python]", pd.ArrowDtype(pa.string())])
def test_a_missing_row_label_stays_missing(dtype, tmp_path):
    index = pd.Index(["r", None, *"stuv"], dtype=dtype)
    values = paribus.Explainer(lambda rows: rows["a"], X.set_axis(index)).shap()

    assert reloaded(values, tmp_path).row_labels.dtype == index.dtype
    with pd.option_context("future.infer_string", False):
        labels = paribus.load(tmp_path / "result.paribus").row_labels
    assert labels.isna().tolist() == index.isna().tolist()


def test_a_zip_version_that_python_lacks_is_reported_as_damage(tmp_path):
    path = tmp_path / "curve.paribus"
    paribus.Explainer(lambda rows: rows["a"], X).pdp("a").save(path)
    content = bytearray(path.read_bytes())
    content[content.index(b"PK\x01\x02") + 6] = 99
    path.write_bytes(content)

    with pytest.raises(ValueError, match=r"curve\.paribus is damaged"):
        paribus.load(path)
