"""Tables have dtypes that Parquet can hold, and that do not depend on their length."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

from paribus import Explainer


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


def test_a_long_table_sorts_groups_and_compares_as_text_does(curves):
    frame = curves.to_frame()
    plain = frame.astype(dict.fromkeys(frame.select_dtypes("category"), object))

    assert list(frame.select_dtypes("category")) == ["feature", "level", "output", "row_label"]
    for ask in (
        lambda table: table.sort_values("row_label", kind="stable").index[::999],
        lambda table: table.groupby("feature", observed=True).value.mean(),
        lambda table: [table.feature.min(), (table.feature == "other").sum()],
        lambda table: table.feature.str.upper().unique(),
    ):
        assert list(ask(frame)) == list(ask(plain))


def test_dtypes_do_not_depend_on_the_length():
    X = pd.DataFrame({"x": np.arange(3_000.0)}, index=[f"row {i}" for i in range(3_000)])
    ex = Explainer(lambda rows: rows.x, X)
    short, long = (ex.ice("x", rows=rows).to_frame() for rows in (1, 3_000))

    assert list(map(str, short.dtypes)) == list(map(str, long.dtypes))
