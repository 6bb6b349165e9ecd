"""A Series is matched by label or refused, in every argument that has one entry per row."""

import numpy as np
import pandas as pd
import pytest

from paribus import Explainer, out_of_fold
from paribus.data.table.schema import Schema

X = pd.DataFrame({"a": np.arange(1.0, 61), "b": 1.0}, index=[f"id{i}" for i in range(60)])
SHUFFLED = X["a"].sample(frac=1, random_state=0)


def model(rows):
    return rows["a"]


def bound(argument, X, given):
    return Explainer(model, X, link="log", **{argument: given})._context.data


READERS = {
    "y": lambda X, given: bound("y", X, given).y,
    "sample_weight": lambda X, given: bound("sample_weight", X, given).weights,
    "offset": lambda X, given: bound("offset", X, given / 64).column(2) * 64,
    "by": lambda X, given: np.concatenate(
        [part._context.data.column(0) for part in Explainer(model, X).split(given > 30).values()]
    ),
}


@pytest.mark.parametrize("argument", READERS)
def test_a_series_is_matched_by_label_or_else_by_position_where_one_side_has_no_labels(argument):
    longer = pd.concat([SHUFFLED, pd.Series({"other": 5.0})])
    unlabelled = X.reset_index(drop=True), X["a"].reset_index(drop=True)

    for pair in ((X, SHUFFLED), (X, longer), (X, unlabelled[1]), (unlabelled[0], X["a"])):
        assert READERS[argument](*pair).tolist() == X["a"].tolist()


@pytest.mark.parametrize("argument", READERS)
def test_a_series_that_cannot_be_matched_is_refused(argument):
    read, twice = READERS[argument], X.set_axis(np.arange(60) // 2)

    with pytest.raises(ValueError, match=rf"{argument} is matched by label.*lacks \['id7'\]"):
        read(X, SHUFFLED.rename({"id7": "ID7"}))
    with pytest.raises(ValueError, match="its index repeats"):
        read(twice, twice["a"][::-1])
    with pytest.raises(ValueError, match="by label and by position would differ"):
        read(twice, twice["a"].reset_index(drop=True))


def test_an_index_holds_labels_and_a_series_of_integers_holds_positions():
    table = X.set_axis(np.arange(60)[::-1])
    ex = Explainer(model, table)

    assert list(ex.shap(rows=pd.Index([0, 1])).row_labels) == [0, 1]
    assert list(ex.shap(rows=pd.Series([0, 1])).row_labels) == [59, 58]
    with pytest.raises(ValueError, match=r"no row has \[60\]"):
        ex.shap(rows=pd.Index([1, 60]))
    with pytest.raises(ValueError, match=r"several rows have \[1\]"):
        Explainer(model, X.set_axis(np.arange(60) // 2)).shap(rows=pd.Index([1]))


def test_labels_hold_where_some_rows_are_in_no_fold():
    ex = out_of_fold([model, model], X, folds=[range(20, 40), range(40, 60)])

    assert list(ex.shap(rows=X.index[[25, 50]]).row_labels) == ["id25", "id50"]
    assert list(ex.shap(rows=SHUFFLED > 58).row_labels) == ["id58", "id59"]
    for by in (SHUFFLED > 30, X["a"][20:] > 30, X["a"].to_numpy() > 30):
        assert ex.split(by)[False]._context.data.column(0).tolist() == list(range(21, 31))


def test_a_mask_of_columns_and_their_new_names_are_matched_by_name():
    schema = Schema.of(X, pd.Series({"b": True, "a": False}), pd.Series({"b": "B", "a": "A"}))

    assert [(c.name, c.kind) for c in schema.columns] == [("A", "numeric"), ("B", "categorical")]


def test_folds_given_as_an_index_hold_labels():
    table = X.set_axis(np.arange(60)[::-1])
    ex = out_of_fold([model, model], table, folds=[table.index[:5], table.index[5:10]])

    assert list(ex.shap().row_labels) == list(table.index[:10])
