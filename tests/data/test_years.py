"""Amounts are never written like years, nor years like amounts."""

import numpy as np
import pandas as pd
import pytest

from paribus.data.table.schema import Schema
from paribus.plots.data.text import cell, label


@pytest.mark.parametrize(
    ("name", "values", "texts"),
    [
        ("x", [1200, 2000, 4000], "1,200 2,000 4,000"),
        ("x", [1200, 1850, 2000], "1,200 1,850 2,000"),
        ("income_per_year", [1510, 2000], "1,510 2,000"),
        ("year_end_balance", [2000, 52000], "2,000 52,000"),
        ("x", [1780, 1975, 2010], "1780 1975 2010"),
        ("GarageYrBlt", [0, 1900, 2207], "0 1900 2207"),
        ("zipCode", [1999, 90210], "1999 90210"),
    ],
)
def test_the_numbers_of_one_column_are_written_alike(name, values, texts):
    for table in (pd.DataFrame({name: values}), np.array(values)[:, None]):
        (column,) = Schema.of(table, feature_names=[name]).columns

        assert [cell(column, value) for value in values] == texts.split()
        assert label(pd.Interval(*values[-2:]), column=column).split(" to ") == texts.split()[-2:]
