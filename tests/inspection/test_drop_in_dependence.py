import inspect

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import ensemble
from sklearn import inspection as theirs
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris, make_hastie_10_2
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeRegressor

from paribus import inspection as ours

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(150, 4))
X[:, 3] = RANDOM.integers(0, 3, 150)
SIGNAL = 10 + X[:, 0] * X[:, 1] + X[:, 0] + X[:, 3]
TARGETS = {
    "number": SIGNAL,
    "two": np.where(SIGNAL > 11.5, "yes", "no"),
    "three": np.digitize(SIGNAL, [10, 12]),
    "pair": np.c_[SIGNAL, X[:, 1]],
}
TAKES_GRIDS = "custom_values" in inspect.signature(theirs.partial_dependence).parameters  # from 1.7


class OwnForest(ensemble.RandomForestRegressor):
    def predict(self, X):
        return 2 * super().predict(X)


def assert_same(result, expected, tolerance=1e-9):
    assert result.keys() == expected.keys()
    for grid, expected_grid in zip(result.grid_values, expected.grid_values, strict=True):
        assert_array_equal(grid, expected_grid)
    for key in expected.keys() - {"grid_values"}:
        assert result[key].shape == expected[key].shape
        assert_allclose(result[key], expected[key], rtol=tolerance, atol=tolerance)


def means_by_hand(predict, table, feature, grid):
    return [predict(table.assign(**{feature: point})).mean() for point in grid]


@pytest.mark.parametrize(
    "name",
    ["partial_dependence", "permutation_importance", "PartialDependenceDisplay.from_estimator"],
)
def test_signatures_and_defaults_are_those_of_scikit_learn(name):
    def parameters(found):
        for part in name.split("."):
            found = getattr(found, part)
        return [(p.name, p.kind, p.default) for p in inspect.signature(found).parameters.values()]

    later = () if TAKES_GRIDS else ("custom_values",)
    assert [each for each in parameters(ours) if each[0] not in later] == parameters(theirs)


@pytest.mark.parametrize(
    ("model", "target"),
    [
        (ensemble.GradientBoostingRegressor(n_estimators=5), "number"),
        (ensemble.GradientBoostingClassifier(n_estimators=5), "two"),
        (ensemble.GradientBoostingClassifier(n_estimators=5, loss="exponential"), "two"),
        (ensemble.GradientBoostingClassifier(n_estimators=3), "three"),
        (ensemble.HistGradientBoostingRegressor(max_iter=5, loss="poisson"), "number"),
        (ensemble.HistGradientBoostingClassifier(max_iter=3), "three"),
        (ensemble.RandomForestRegressor(3), "number"),
        (ensemble.RandomForestClassifier(3), "two"),
        (OwnForest(3), "number"),
        (DecisionTreeRegressor(max_depth=4), "number"),
        (LinearRegression(), "pair"),
        (LogisticRegression(), "three"),
        (RidgeClassifier(), "two"),
        (SVC(), "three"),
        (ensemble.AdaBoostRegressor(n_estimators=3), "number"),
    ],
    ids=str,
)
def test_results_equal_those_of_scikit_learn(model, target):
    model.fit(X, TARGETS[target])
    calls = [
        {"features": [0]},
        {"features": [3, 1]},
        {"features": [1], "method": "brute"},
        {"features": [1, 0], "kind": "both", "sample_weight": np.arange(150)},
    ]
    if TAKES_GRIDS:
        calls.append(
            {"features": [0], "kind": "individual", "custom_values": {0: [2.0, -1.0, 2.0]}}
        )
    if hasattr(model, "decision_function"):
        calls.append({"features": [0], "response_method": "decision_function", "method": "brute"})
    for call in calls:
        options = {"grid_resolution": 5, **call}
        expected = theirs.partial_dependence(model, X, **options)
        assert_same(ours.partial_dependence(model, X, **options), expected)


def test_recursion_with_an_init_model_warns_and_covers_the_trees_alone():
    model = ensemble.GradientBoostingRegressor(n_estimators=4, init=LinearRegression())
    model.fit(X, SIGNAL)
    with pytest.warns(UserWarning, match="non-constant init"):
        result = ours.partial_dependence(model, X, [0], method="recursion")
    with pytest.warns(UserWarning, match="non-constant init"):
        assert_same(result, theirs.partial_dependence(model, X, [0], method="recursion"))
    assert isinstance(model.init_, LinearRegression)


def test_default_curve_is_the_right_features_when_a_category_is_not_first():
    table = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "c": pd.Categorical(X[:, 3].astype(str))})
    model = ensemble.HistGradientBoostingRegressor(max_iter=40).fit(table, 3 * X[:, 0] + X[:, 3])
    result = ours.partial_dependence(model, table, ["a"], grid_resolution=6)
    curve, expected = (
        result.average[0],
        means_by_hand(model.predict, table, "a", *result.grid_values),
    )
    assert_allclose(curve - curve.mean(), expected - np.mean(expected), atol=0.15)
    assert np.ptp(curve) > 7


def test_a_forests_probability_is_exactly_zero_where_scikit_learns_is():
    model = ensemble.RandomForestClassifier(10, random_state=0).fit(X, TARGETS["three"])
    found, expected = (
        module.partial_dependence(model, X, [0], kind="individual", grid_resolution=20).individual
        for module in (ours, theirs)
    )
    assert_allclose(found, expected, rtol=1e-12, atol=0)


def test_recursion_gives_every_output_of_a_forest():
    model = DecisionTreeRegressor(max_depth=3).fit(X[:, :1], TARGETS["pair"])
    result = ours.partial_dependence(model, X[:, :1], [0], grid_resolution=6)
    assert_allclose(result.average.T, model.predict(result.grid_values[0][:, None]))


@pytest.mark.parametrize("dtype", ["int64", "float32", "Int64"])
@pytest.mark.parametrize("model", [LinearRegression(), ensemble.RandomForestRegressor(3)], ids=str)
def test_integer_and_single_precision_columns_act_as_their_values(model, dtype, make_frame):
    table = pd.DataFrame((X * 20).round(), columns=list("abcd"))
    model.fit(table, SIGNAL)
    options = {"grid_resolution": 7, "kind": "both"}
    result = ours.partial_dependence(model, make_frame(table.astype(dtype)), ["a"], **options)
    expected = theirs.partial_dependence(model, table, ["a"], **options)
    assert_allclose(result.grid_values, expected.grid_values, rtol=1e-6)
    assert_allclose(result.individual, expected.individual, rtol=1e-5)


def test_strings_with_missing_values_give_their_sorted_labels_and_take_new_ones():
    table = pd.DataFrame({"x": X[:, 0], "word": np.array(["b", None, "a"])[X[:, 3].astype(int)]})
    encoder = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["word"]))
    model = make_pipeline(encoder, DecisionTreeRegressor()).fit(table, SIGNAL)
    result = ours.partial_dependence(model, table, "word", categorical_features=["word"])
    assert result.grid_values[0].tolist() == ["a", "b"]
    assert_allclose(result.average[0], means_by_hand(model.predict, table, "word", "ab"))
    with pytest.warns(UserWarning, match=r"\['z'\] for 'word', which X never has"):
        custom = ours.partial_dependence(model, table, "word", custom_values={"word": ["z", None]})
    assert_allclose(custom.average[0, 0], model.predict(table.assign(word="z")).mean())
    assert_allclose(custom.average[0, 1], model.predict(table[table["word"].isna()]).mean())
    display = ours.PartialDependenceDisplay.from_estimator(model, table, ["word", "x"])
    assert_allclose([bar.get_height() for bar in display.axes_[0, 0].patches], result.average[0])


@pytest.mark.parametrize(
    "column",
    [np.r_[np.zeros(145), 1:6], X[:, 0] * 1e-12, np.r_[X[:140, 0], [np.nan, np.inf] * 5]],
    ids=["mostly zeros", "tiny", "NaN and infinities"],
)
def test_odd_columns_get_a_finite_ascending_grid(column):
    model = ensemble.HistGradientBoostingRegressor(max_iter=2).fit(column[:, None], SIGNAL)
    result = ours.partial_dependence(model, column[:, None], 0, grid_resolution=4, method="brute")
    grid = result.grid_values[0]
    assert np.isfinite(grid).all()
    assert (np.diff(grid) > 0).all()
    assert_allclose(result.average[0], model.predict(grid[:, None]))


def test_a_missing_grid_point_takes_the_models_own_branch_under_recursion():
    model = DecisionTreeRegressor(max_depth=3).fit(X[:, :1], X[:, 0] > 1)
    result = ours.partial_dependence(model, X[:, :1], 0, custom_values={0: [np.nan, 2.0]})
    assert result.average[0].tolist() == model.predict([[np.nan], [2.0]]).tolist() == [0, 1]


def test_a_sparse_matrix_acts_as_its_array():
    dense = X * (X > 0)
    model = LinearRegression().fit(dense, SIGNAL)
    result = ours.partial_dependence(model, sparse.csr_array(dense), [0], grid_resolution=5)
    assert_same(result, theirs.partial_dependence(model, dense, [0], grid_resolution=5))


def test_a_huge_grid_is_refused_before_it_is_built():
    model = LinearRegression().fit(X, SIGNAL)
    grids = {j: np.arange(2000.0) for j in range(3)}
    with pytest.raises(ValueError, match="Lower grid_resolution"):
        ours.partial_dependence(model, X, [0, 1, 2], custom_values=grids)


def test_percentiles_that_nearly_coincide_are_an_error():
    with pytest.raises(ValueError, match="percentiles are too close"):
        ours.partial_dependence(LinearRegression().fit(X, SIGNAL), X, 0, percentiles=(0, 1e-9))


def assert_same_display(model, table, features, **options):
    shown, expected = (
        module.PartialDependenceDisplay.from_estimator(
            model, table, features, grid_resolution=8, subsample=5, random_state=0, **options
        )
        for module in (ours, theirs)
    )
    assert isinstance(shown, theirs.PartialDependenceDisplay)
    for result, expected_result in zip(shown.pd_results, expected.pd_results, strict=True):
        assert_same(result, expected_result)
    for line, expected_line in zip(shown.lines_.flat, expected.lines_.flat, strict=True):
        if expected_line is not None:
            assert_allclose(line.get_xydata(), expected_line.get_xydata(), atol=1e-9)
    for feature, deciles in expected.deciles.items():
        assert_allclose(shown.deciles[feature], deciles)


@pytest.mark.parametrize(
    ("features", "options"),
    [
        ([0, 1, (0, 1)], {}),
        ([0, 1], {"kind": "individual"}),
        ([0, 1], {"kind": "both"}),
        ([0, 1], {"kind": "both", "centered": True}),
        ([0, (0, 1)], {"kind": ["both", "average"]}),
    ],
)
def test_the_user_guides_hastie_plots_are_unchanged(features, options):
    table, y = make_hastie_10_2(n_samples=300, random_state=0)
    model = ensemble.GradientBoostingClassifier(n_estimators=20, learning_rate=1.0, max_depth=1)
    assert_same_display(model.fit(table, y), table, features, **options)


def test_the_user_guides_iris_plot_is_unchanged():
    table, y = load_iris(return_X_y=True)
    model = ensemble.GradientBoostingClassifier(n_estimators=10, max_depth=1).fit(table, y)
    assert_same_display(model, table, [3, 2, (3, 2)], target=0)


def test_the_display_takes_custom_values_by_name():
    table = pd.DataFrame(X, columns=list("abcd"))
    model = LinearRegression().fit(table, SIGNAL)
    display = ours.PartialDependenceDisplay.from_estimator(
        model, table, ["b"], custom_values={"b": [0.0, 9.0]}
    )
    assert display.lines_[0, 0].get_xdata().tolist() == [0, 9]
