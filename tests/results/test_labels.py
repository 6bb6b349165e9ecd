"""Results with a line per row keep the rows' names."""

import numpy as np
import pandas as pd
import pytest

from paribus import Explainer
from tests.results.samples import cost, table

X = table()


@pytest.fixture(scope="module")
def ex():
    return Explainer(cost, X, cost(X) + np.sin(np.arange(len(X))))


@pytest.fixture(scope="module")
def values(ex):
    return ex.shap()


def numbers(index):
    frame = pd.DataFrame({"a": [1.0, 2.0, 3.0]}, index)
    return Explainer(lambda rows: rows.a, frame).shap()


@pytest.mark.parametrize(
    "make",
    [
        lambda ex: ex.shap()[[7, 2]],
        lambda ex: ex.shap_interactions()[5:7],
        lambda ex: ex.ice("age", rows=[9, 4], grid=2),
        lambda ex: ex.errors(top=3),
        lambda ex: ex.unusual_rows(),
    ],
)
def test_tables_end_with_each_rows_label(ex, make):
    result = make(ex)
    frame = result.to_frame()
    assert frame.columns[-1] == "row_label"
    assert list(frame.row_label) == list(X.index[frame.row])
    pd.testing.assert_index_equal(result.row_labels, X.index[frame.row.unique()])


def test_several_effects_and_reasons_end_with_the_label_too(ex, values):
    for frame in (ex.ice(["age", "city"], rows=4, grid=2).to_frame(), values[3:5].reasons()):
        assert list(frame.iloc[:, -1]) == list(X.index[frame.row])


def test_the_default_index_is_kept_but_adds_no_column():
    assert list(numbers(None)[1:].row_labels) == [1, 2]
    assert "row_label" not in numbers(None)[1:].to_frame()
    assert "row_label" in numbers([0, 1, 5])[:2].to_frame()
    assert Explainer(lambda rows: rows[:, 0], np.eye(2)).shap().row_labels is None


def test_a_series_selects_by_label_and_any_other_mask_by_position(values):
    is_old = X.age > 50
    for mask in (is_old[::-1], is_old.to_numpy(), is_old.reset_index(drop=True)):
        assert list(values[mask].row_labels) == list(X.index[is_old])
    assert list(values[:9][is_old].row_labels) == list(X.index[:9][is_old[:9]])


def test_a_waterfall_finds_its_row_by_label(values):
    ax = values[::-1].waterfall(label="A-7")
    assert ax.get_title() == "Why this prediction: id A-7 (row 7)"
    assert sum(bar.get_width() for bar in ax.patches) == pytest.approx(values.values[7].sum())


@pytest.mark.parametrize(
    ("index", "label"),
    [
        ([2, 0, 1], 0),
        (pd.date_range("2020-01-01", periods=3), "2020-01-02"),
        (pd.MultiIndex.from_arrays([list("aab"), [1, 2, 1]]), ("a", 2)),
    ],
)
def test_labels_of_any_kind_are_found(index, label):
    assert numbers(index).waterfall(label=label).get_title().endswith("(row 1)")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label": "c"}, "No row has the label 'c'"),
        ({"label": "a"}, r"2 rows have the label 'a'.*\[0, 2\]"),
        ({"label": "b", "row": 1}, "not both"),
    ],
)
def test_a_label_that_names_no_single_row_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        numbers(list("aba")).waterfall(**options)
