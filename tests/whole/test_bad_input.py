"""Bad input gets one error that names the cause."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from paribus import Explainer

X = pd.DataFrame({"age": [20.0, 35, 50, 41], "income": [3.0, 1, 2, 8]})
Y = np.array([40.0, 70, 100, 82])


def double_age(rows):
    return 2 * rows["age"]


@pytest.mark.parametrize(
    ("arguments", "error", "cause"),
    [
        ({"model": LinearRegression()}, ValueError, "fitted"),
        ({"model": "model.pkl"}, TypeError, "model"),
        ({"X": X[:0]}, ValueError, "X is empty"),
        ({"X": X[[]]}, ValueError, "X is empty"),
        ({"X": X["age"]}, TypeError, "not Series"),
        ({"X": np.ones(4)}, ValueError, "reshape"),
        ({"X": X.set_axis(["age", "age"], axis=1)}, ValueError, "duplicate column names"),
        ({"X": X.assign(tags=[[1], [2], [], [3]])}, TypeError, "'tags' holds nested"),
        ({"y": Y[:3]}, ValueError, "y has 3 rows, but X has 4"),
        ({"y": [1, None, 2, 3]}, ValueError, "y has 1 missing"),
        ({"y": pd.Series(Y, index=[3, 1, 2, 0])}, ValueError, "index of X in another order"),
        ({"sample_weight": [1, -2, 1, 1]}, ValueError, "negative, but row 1"),
        ({"sample_weight": [0, 0, 0, 0]}, ValueError, "zero for every row"),
        ({"sample_weight": pd.date_range("2024-01-01", periods=4)}, TypeError, "not dates"),
        ({"sample_weight": [1, np.nan, 1, 1]}, ValueError, "missing or infinite"),
        ({"model": lambda rows: np.ones(3)}, ValueError, r"shape \(3,\) for 4 rows"),
        ({"model": lambda rows: np.ones((len(rows), 2, 2))}, ValueError, "shape"),
        ({"model": lambda rows: rows["age"].where(rows["age"] > 30)}, ValueError, "NaN"),
        ({"model": lambda rows: ["yes"] * len(rows)}, TypeError, "labels"),
        ({"categorical": ["aeg"]}, ValueError, r"no feature 'aeg'.*'age'"),
        ({"categorical": [True]}, ValueError, "mask of 1"),
        ({"feature_names": ["a"]}, ValueError, "1 names, but X has 2"),
        ({"engine": "fast"}, ValueError, "engine must be one of"),
        ({"engine": "tree"}, ValueError, "tree engine"),
        ({"n_jobs": 0}, ValueError, "n_jobs"),
        ({"random_state": -1}, ValueError, "random_state"),
    ],
)
def test_construction_names_the_cause(arguments, error, cause):
    with pytest.raises(error, match=cause):
        Explainer(**{"model": double_age, "X": X, **arguments})


def test_an_unknown_feature_gets_the_closest_name():
    with pytest.raises(ValueError, match=r"no feature 'incme'.*'income'"):
        Explainer(double_age, X).pdp("incme")


def test_a_model_that_reads_the_index_is_refused():
    with pytest.raises(ValueError, match="index"):
        Explainer(lambda rows: rows["age"] + rows.index, X.set_axis([5, 9, 7, 2]))


def test_a_model_that_tells_none_from_nan_is_refused():
    table = pd.DataFrame({"note": pd.Series(["a", np.nan, *["b"] * 998, None, "a"], dtype=object)})
    with pytest.raises(ValueError, match="None from NaN"):
        Explainer(lambda rows: [float(cell is None) for cell in rows["note"]], table)


def test_a_random_model_is_warned_about():
    rng = np.random.default_rng(0)
    with pytest.warns(UserWarning, match="random"):
        Explainer(lambda rows: rows["age"] + rng.normal(size=len(rows)), X)


def test_a_model_that_depends_on_the_other_rows_is_warned_about():
    with pytest.warns(UserWarning, match="other rows"):
        Explainer(lambda rows: rows["age"] - rows["age"].mean(), X)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_an_error_halfway_keeps_its_cause(n_jobs):
    table = pd.DataFrame({"age": np.arange(5000.0), "income": np.arange(5000.0)})

    def fragile(rows):
        if ((rows["income"] == 3000) & (rows["age"] != 3000)).any():
            raise ZeroDivisionError("the model's own words")
        return rows["age"]

    with pytest.raises(ZeroDivisionError, match="own words"):
        Explainer(fragile, table, n_jobs=n_jobs).pdp("age")


@pytest.mark.parametrize("as_array", [False, True])
def test_a_model_that_changes_its_input_harms_nothing(as_array):
    def rude(rows):
        predictions = 2 * np.asarray(rows)[:, 0]
        rows[:] = 0
        return predictions

    table, y = X.to_numpy(copy=True) if as_array else X.copy(), Y.copy()
    explainer = Explainer(rude, table, y)
    for _ in range(2):
        effect = explainer.pdp(0)
        np.testing.assert_allclose(effect.values[:, 0], 2 * effect.grid[0])
        np.testing.assert_allclose(explainer.shap().values[:, 0, 0], Y - Y.mean())
        assert explainer.importance().baseline == 0
    np.testing.assert_array_equal(table, X)
    np.testing.assert_array_equal(y, Y)
