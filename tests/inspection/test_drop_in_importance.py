import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import ensemble
from sklearn import inspection as theirs
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from xgboost import XGBClassifier

from paribus import inspection as ours
from paribus.inspection import permutation

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(200, 3))
SIGNAL = X[:, 0] * X[:, 1] + X[:, 0] + RANDOM.normal(size=200)
WORDS = np.where(SIGNAL > 0, "yes", "no")
THREE = np.digitize(SIGNAL, [-0.5, 0.5])
BINARY_METRICS = ["accuracy", "roc_auc", "neg_log_loss", "balanced_accuracy"]


def assert_same(model, table, y, tolerance=1e-8, **options):
    options = {"n_repeats": 3, "random_state": 1, **options}
    result = ours.permutation_importance(model, table, y, **options)
    expected = theirs.permutation_importance(model, table, y, **options)
    assert result.keys() == expected.keys()
    pairs = (
        [(result, expected)]
        if "importances" in result
        else [(result[m], expected[m]) for m in result]
    )
    for found, wanted in pairs:
        assert np.abs(wanted.importances).max() > 1e-3
        for key in wanted:
            assert_allclose(found[key], wanted[key], atol=tolerance)


@pytest.fixture
def engine_only(monkeypatch):
    """Fails the test if shuffled tables go to the model itself."""
    monkeypatch.delattr(permutation, "_scores_of_model")


@pytest.mark.usefixtures("engine_only")
@pytest.mark.parametrize(
    ("model", "y", "scoring"),
    [
        (ensemble.RandomForestRegressor(5), SIGNAL, None),
        (ensemble.RandomForestRegressor(3), X[:, :2], "neg_mean_absolute_error"),
        (ensemble.HistGradientBoostingRegressor(max_iter=5, loss="gamma"), np.exp(SIGNAL), None),
        (make_pipeline(StandardScaler(), LinearRegression()), SIGNAL, None),
        # Ten trees tie often: at one half, and between rows.
        (ensemble.RandomForestClassifier(10), WORDS, BINARY_METRICS),
        (ensemble.RandomForestClassifier(6), THREE, ["accuracy", "roc_auc_ovr", "neg_log_loss"]),
        (ensemble.GradientBoostingClassifier(n_estimators=5), WORDS, BINARY_METRICS),
        (ensemble.HistGradientBoostingClassifier(max_iter=5), THREE, None),
        (LGBMClassifier(n_estimators=5, verbose=-1), WORDS, BINARY_METRICS),
        (
            ensemble.ExtraTreesClassifier(4),
            WORDS,
            {"f1": make_scorer(f1_score, pos_label="no"), "area": "roc_auc"},
        ),
    ],
    ids=lambda value: type(value).__name__,
)
def test_the_engines_give_scikit_learns_importances(model, y, scoring):
    assert_same(model.fit(X[:120], y[:120]), X, y, scoring=scoring)


@pytest.mark.usefixtures("engine_only")
def test_xgboost_agrees_to_single_precision():
    model = XGBClassifier(n_estimators=5, n_jobs=1).fit(X, THREE)
    assert_same(model, X, THREE, 1e-5, scoring=["accuracy", "neg_log_loss"])


@pytest.mark.parametrize("max_samples", [0.5, 190, 1.0])
@pytest.mark.parametrize(
    "model", [ensemble.RandomForestClassifier(4), LogisticRegression()], ids=str
)
def test_subsamples_and_weights_follow_scikit_learn(model, max_samples):
    table = pd.DataFrame(X, columns=list("abc"), index=np.arange(200)[::-1] // 2)
    y, weights = pd.Series(WORDS, table.index), RANDOM.integers(0, 4, 200)
    assert_same(model.fit(table, y), table, y, max_samples=max_samples, sample_weight=weights)


@pytest.mark.usefixtures("engine_only")
@pytest.mark.parametrize("held", [1, 450, 1300])
def test_batches_that_bound_memory_change_nothing(monkeypatch, held):
    monkeypatch.setattr(permutation, "_HELD_PREDICTIONS", held)
    assert_same(ensemble.RandomForestRegressor(3).fit(X, SIGNAL), X, SIGNAL)


def test_a_callable_scorer_sees_the_real_model_and_table():
    def depth_weighted(model, table, y):
        return {"own": len(model.estimators_) * np.mean(model.apply(table)[:, 0] * table[:, 0] * y)}

    assert_same(ensemble.RandomForestRegressor(2).fit(X, SIGNAL), X, SIGNAL, scoring=depth_weighted)


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (FixedThresholdClassifier(ensemble.RandomForestClassifier(9), threshold=0.8), WORDS),
        (GridSearchCV(LinearRegression(), {}, scoring="neg_max_error", cv=2), SIGNAL),
        (KMeans(2, n_init=1), None),
        (
            ensemble.StackingClassifier(
                [("forest", ensemble.RandomForestClassifier(3))],
                FixedThresholdClassifier(LogisticRegression(), threshold=0.6),
                cv=2,
            ),
            WORDS,
        ),
    ],
    ids=["threshold", "search", "clusters", "stack"],
)
def test_a_models_own_way_to_decide_and_score_is_kept(model, y):
    assert_same(model.fit(X, y), X, y)


def test_cells_that_hold_lists_are_shuffled_too():
    table = pd.DataFrame({"x": X[:, 0], "items": [[0] * (n + 1) for n in THREE]})
    count = FunctionTransformer(lambda t: t.assign(items=t["items"].map(len)))
    assert_same(make_pipeline(count, LinearRegression()).fit(table, SIGNAL), table, SIGNAL)


@pytest.mark.parametrize(
    "last", [ensemble.RandomForestClassifier(4), LogisticRegression()], ids=str
)
def test_every_frame_library_gives_the_same_importances(last, make_frame):
    table = pd.DataFrame({"x": X[:, 1], "word": np.array(list("abc"))[THREE]})
    encoder = make_column_transformer((OneHotEncoder(), ["word"]), (StandardScaler(), ["x"]))
    model = make_pipeline(encoder, last).fit(table, WORDS)
    if hasattr(make_frame(table), "column_names"):
        pytest.importorskip("sklearn", "1.7", "older versions take no Arrow tables")
    result = ours.permutation_importance(model, make_frame(table), WORDS, random_state=0)
    expected = theirs.permutation_importance(model, table, WORDS, random_state=0)
    assert_allclose(result.importances, expected.importances, atol=1e-12)


@pytest.mark.parametrize("model", [LinearRegression(), LogisticRegression()], ids=str)
def test_a_sparse_matrix_acts_as_its_array(model):
    dense = X * (X > 0)
    model.fit(dense, THREE)
    result = ours.permutation_importance(model, sparse.csr_array(dense), THREE, random_state=0)
    expected = theirs.permutation_importance(model, dense, THREE, random_state=0)
    assert_allclose(result.importances, expected.importances, atol=1e-12)


def test_a_feature_that_no_tree_uses_gets_exactly_zero():
    model = ensemble.RandomForestRegressor(5).fit(X * [1, 1, 0], SIGNAL)
    assert not ours.permutation_importance(model, X, SIGNAL).importances[2].any()
