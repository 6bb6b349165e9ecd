"""Numbers and names as text."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paribus.data.table.column import Column
from paribus.plots.data.text import cell, labels, percent, width


@given(st.lists(st.text("ab 東", max_size=4), unique=True), st.integers(6, 30))
def test_different_names_never_share_a_label(middles, limit):
    names = [f"{'x' * 20}{middle}{'y' * 20}" for middle in middles] + middles
    assert len(set(labels(names, limit))) == len(names)


def test_names_that_differ_in_the_middle_stay_short_and_show_the_difference():
    found = labels(f"mean balance of the {n} account over the last year" for n in ("1st", "2nd"))
    assert all(len(text) <= 28 for text in found)
    assert ("1st" in found[0], "2nd" in found[1]) == (True, True)


@pytest.mark.parametrize(
    "alike",
    [(1, "1"), (None, "missing"), (0.123411, 0.123412), pd.to_datetime([1, 2], unit="s")],
)
def test_values_that_read_the_same_are_told_apart(alike):
    first, second, first_again = labels([*alike, alike[0]])
    assert first_again == first != second


def test_japanese_letters_count_twice():
    assert width(labels(["東京都" * 10], 20)[0]) <= 20


@pytest.mark.parametrize(
    ("column", "value", "text"),
    [
        (Column("amount", "numeric"), 90210.0, "90,210"),
        (Column("zip_code", "numeric"), 90210.0, "90210"),
        (Column("built", "numeric"), 1999.0, "1999"),
        (Column("shop", "categorical", levels=(90210,)), 0.0, "90210"),
        (Column("amount", "numeric"), np.nan, "missing"),
    ],
)
def test_amounts_get_separators_and_codes_and_years_do_not(column, value, text):
    assert cell(column, value) == text


def test_a_share_is_never_rounded_to_none_or_all():
    shares = [0, 1e-9, 0.004, 0.5, 0.9996, 1 - 1e-9, 1]
    assert " ".join(map(percent, shares)) == "0% <0.01% 0.4% 50% 99.96% >99.99% 100%"
