"""Long tables hold their text as categories, and behave as short ones do."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

from paribus import Explainer
from paribus.results import tables


@pytest.fixture(scope="module")
def curves():
    X = pd.DataFrame({"x": np.arange(5_000.0), "kind": pd.Categorical(list("zyxw") * 1_250)})
    X = X.set_axis([f"applicant number {i}" for i in range(len(X))])
    return Explainer(lambda rows: rows.x + rows.kind.cat.codes, X).ice(grid=40)


def test_a_long_table_takes_little_more_than_its_numbers(curves):
    tracemalloc.start()
    frame = curves["x"].to_frame()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    numbers = curves["x"].individual.nbytes
    assert frame.memory_usage(deep=True).sum() < 4 * numbers  # row, x and value are three
    assert peak < 5 * numbers


def test_a_long_table_sorts_groups_and_compares_as_text_does(curves, monkeypatch):
    frame = curves.to_frame()
    monkeypatch.setattr(tables, "LONG", np.inf)
    plain = curves.to_frame()

    assert list(frame.select_dtypes("category")) == ["feature", "level", "output", "row_label"]
    pd.testing.assert_frame_equal(frame.astype(plain.dtypes), plain)
    for ask in (
        lambda table: table.sort_values("row_label", kind="stable").index[::999],
        lambda table: table.groupby("feature", observed=True).value.mean(),
        lambda table: [table.feature.min(), (table.feature == "other").sum()],
        lambda table: table.feature.str.upper().unique(),
    ):
        assert list(ask(frame)) == list(ask(plain))
