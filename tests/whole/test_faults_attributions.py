"""Awkward tables and models, for importance, SHAP values and SHAP interaction values.

Most models here are sums of one term per column. A SHAP value is then the term less its mean,
and with y equal to the prediction, importance is twice the variance of the term.
"""

import io
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from matplotlib.figure import Figure
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from paribus import Explainer

N = 40
RANDOM = np.random.default_rng(0)
NUMBERS = RANDOM.normal(size=(N, 3))
MISSING = np.arange(N) % 7 == 0
COUNTS = pd.Series(RANDOM.integers(0, 5, N))
WORDS = pd.Series(RANDOM.choice(["b", "a", "東京"], N))
DAYS = pd.to_timedelta(COUNTS, "D")
COLUMNS = {
    "partly missing": pd.Series(NUMBERS[:, 1]).mask(MISSING),
    "all missing": pd.Series(np.full(N, np.nan)),
    "nullable": COUNTS.astype("Int64").mask(MISSING),
    "nullable flag": (COUNTS > 2).astype("boolean").mask(MISSING),
    "arrow": COUNTS.astype("int32[pyarrow]").mask(MISSING),
    "partly missing strings": WORDS.astype(object).mask(MISSING, None),
    "unused level": WORDS.astype(pd.CategoricalDtype(["東京", "never", "b", "a"])),
    "a level per row": pd.Series([f"id{row}" for row in range(N)]),
    "int8": COUNTS.astype(np.int8),
    "flag": COUNTS > 2,
    "float32": pd.Series(NUMBERS[:, 1], dtype=np.float32),
    "date": pd.Timestamp("2024-01-01") + DAYS,
    "zoned": (pd.Timestamp("2024-01-01", tz="Asia/Tokyo") + DAYS).mask(MISSING),
    "duration": DAYS,
    "constant": pd.Series(np.ones(N)),
    "mostly zero": pd.Series(np.arange(N) == 3, dtype=float),
    "extreme": pd.Series(np.r_[np.inf, -np.inf, 1e300, NUMBERS[3:, 1]]),
}


def assert_is_additive(explainer, terms, weights=None):
    centred = terms - np.average(terms, axis=0, weights=weights)
    close = {"atol": 1e-9 * np.abs(centred).max(), "rtol": 0}
    np.testing.assert_allclose(explainer.shap().values[..., 0], centred, **close)
    pairs = explainer.shap_interactions().values[..., 0]
    np.testing.assert_allclose(pairs, centred[:, :, None] * np.eye(terms.shape[1]), **close)
    variance = np.average(centred**2, axis=0, weights=weights)
    expected = 2 * variance * (N / (N - 1) if weights is None else 1)
    np.testing.assert_allclose(explainer.importance(n_repeats=400).values, expected, rtol=0.08)


def odd_explainer(kind):
    X = pd.DataFrame({"plain": NUMBERS[:, 0], "odd": COLUMNS[kind]})
    known = pd.Index(X["odd"].dropna().unique())

    def terms(table):
        assert table.dtypes.equals(X.dtypes)
        return np.c_[table["plain"], known.get_indexer(table["odd"])]

    return Explainer(lambda t: terms(t).sum(axis=1), X, terms(X).sum(axis=1)), X, terms(X)


@pytest.mark.parametrize("kind", COLUMNS)
def test_an_odd_column_reaches_the_model_as_it_is_and_gets_its_own_term(kind):
    explainer, X, terms = odd_explainer(kind)
    centred = terms - terms.mean(axis=0)

    assert_is_additive(explainer, terms)
    for row in (X.iloc[7], X.iloc[7:8, ::-1]):
        sampled = explainer.shap(row, method="sampling")
        np.testing.assert_allclose(sampled.values[0, :, 0], centred[7], atol=1e-9)
    assert explainer.importance(conditional=True)["plain"] > 0


@pytest.mark.parametrize(
    "kind", ["nullable flag", "partly missing strings", "zoned", "duration", "extreme"]
)
def test_results_of_an_odd_column_are_written_and_drawn(kind):
    explainer, X, _ = odd_explainer(kind)
    result = pickle.loads(pickle.dumps(explainer.shap()))

    frame = pd.read_parquet(io.BytesIO(result.to_frame().to_parquet()))
    own = frame.query("feature == 'odd'").filter(like="feature_").iloc[:, -1]
    assert own.isna().tolist() == X["odd"].isna().tolist()
    assert own.dropna().map(str).tolist() == X["odd"].dropna().map(str).tolist()
    np.testing.assert_array_equal(frame.query("feature == 'plain'")["feature_value"], X["plain"])
    labels = [
        each.get_text() for each in result.waterfall(1, Figure().subplots()).get_yticklabels()
    ]
    assert any(label.startswith("odd = ") for label in labels)
    assert result.dependence("odd", Figure().subplots()).collections


@pytest.mark.filterwarnings("ignore:.* has labels that")
@pytest.mark.parametrize("engine", ["tree", "generic"])
def test_reordered_and_unseen_levels_and_new_missing_values_get_the_models_own_prediction(engine):
    X = pd.DataFrame({"city": WORDS.astype("category"), "count": COUNTS})
    model = HistGradientBoostingRegressor(max_iter=5, min_samples_leaf=2)
    model.fit(X, X["city"].cat.codes * COUNTS)
    reordered = X.assign(city=X["city"].cat.reorder_categories(["東京", "b", "a"]))
    rows = pd.DataFrame({"city": pd.Categorical(["Rome", None, "a"]), "count": [1, 2, np.nan]})
    explainer = Explainer(model, reordered, engine=engine)

    for method in (explainer.shap, explainer.shap_interactions):
        np.testing.assert_allclose(method(rows).predictions[:, 0], model.predict(rows))
        np.testing.assert_allclose(method(background=rows).base_values, model.predict(rows).mean())
        np.testing.assert_allclose(
            method().values, getattr(Explainer(model, X), method.__name__)().values, atol=1e-12
        )


@pytest.mark.parametrize("engine", ["tree", "generic"])
@pytest.mark.parametrize(
    "container",
    [
        lambda X: X.set_axis(np.arange(N)[::-1] // 2),
        lambda X: X.set_axis(pd.MultiIndex.from_product([range(N // 2), ["a", "b"]])),
        lambda X: X.set_axis([2, 0, 1], axis=1),
        pl.from_pandas,
        pa.table,
        lambda X: sparse.csr_array(X.to_numpy()),
    ],
)
def test_any_index_names_or_container_gives_the_result_of_the_plain_array(container, engine):
    X, y = container(pd.DataFrame(NUMBERS, columns=list("abc"))), NUMBERS[:, 0] * NUMBERS[:, 1]
    plain, other = (
        Explainer(
            DecisionTreeRegressor(max_depth=4, random_state=0).fit(table, y),
            table,
            y,
            engine=engine,
        )
        for table in (NUMBERS, X)
    )
    for method in ("importance", "shap", "shap_interactions"):
        expected = getattr(plain, method)().values
        np.testing.assert_allclose(getattr(other, method)().values, expected, atol=1e-12)


def test_a_named_group_among_integer_names_is_written_to_parquet():
    explainer = Explainer(lambda t: t[0] + 9 * t[2], pd.DataFrame(NUMBERS), NUMBERS @ [1, 0, 9])

    for result in (
        explainer.importance(groups={"g": [0, 1]}),
        explainer.shap(groups={"g": [0, 1]}),
    ):
        frame = pd.read_parquet(io.BytesIO(result.to_frame().to_parquet()))
        assert set(frame["feature"]) == {"g", "2"}


def test_one_row_is_its_own_background_and_cannot_be_shuffled():
    explainer = Explainer(lambda t: t[:, 0] * t[:, 1], np.array([[1.0, 2.0]]), [5.0])

    assert explainer.shap(np.array([3.0, 4.0])).values.ravel().tolist() == [6, 4]
    assert not explainer.shap_interactions().values.any()
    assert not explainer.importance().values.any()
    assert "One row" in explainer.importance().notes[0]


def test_one_feature_gets_everything():
    X = NUMBERS[:, :1]
    assert_is_additive(Explainer(np.sin, X, np.sin(X[:, 0])), np.sin(X))


def test_5000_sparse_features_stay_sparse_and_their_pairs_are_refused():
    X = sparse.random_array((30, 5000), density=0.002, format="csr", rng=0)
    model = Ridge().fit(X, NUMBERS[:30, 0])
    explainer = Explainer(model, X)

    expected = (X[:2].toarray() - X.mean(axis=0)) * model.coef_
    np.testing.assert_allclose(explainer.shap(X[:2]).values[..., 0], expected, atol=1e-12)
    with pytest.raises(ValueError, match="fewer rows"):
        explainer.shap_interactions()


@pytest.mark.parametrize("labels", [["no", "yes"], [False, True], ["a", "b", "c"]])
def test_outputs_carry_class_names_and_hard_labels_count_as_shares(labels):
    class Voter(ClassifierMixin, BaseEstimator):
        def fit(self, X, y):
            self.tree_ = DecisionTreeClassifier(random_state=0).fit(X, y)
            self.classes_ = self.tree_.classes_
            return self

        def predict(self, X):
            return self.tree_.predict(X)

    y = np.array(labels)[COUNTS % len(labels)]
    model = Voter().fit(NUMBERS, y)
    hard, soft = Explainer(model, NUMBERS, y), Explainer(model.tree_, NUMBERS, y)

    assert list(hard.shap().outputs) == (labels if len(labels) > 2 else labels[1:])
    np.testing.assert_allclose(hard.shap().values, soft.shap().values, atol=1e-12)
    np.testing.assert_allclose(hard.importance().values, soft.importance(loss="accuracy").values)


def test_zero_and_very_uneven_weights_follow_their_rows():
    weights = np.where(MISSING, 0, 10.0 ** (COUNTS - 2))
    X = np.where(MISSING[:, None], 100, NUMBERS)
    explainer = Explainer(lambda t: t.sum(axis=1), X, X.sum(axis=1), sample_weight=weights)
    assert_is_additive(explainer, X, weights)


@pytest.mark.parametrize("wrap", [pd.DataFrame, lambda total: total.to_numpy()[:, None]])
def test_a_model_may_change_its_input_and_return_a_frame_or_a_column(wrap):
    def careless(table):
        total = table.sum(axis=1)
        table.iloc[:, :] = 0.0
        return wrap(total)

    X = pd.DataFrame(NUMBERS.copy())
    assert_is_additive(Explainer(careless, X, NUMBERS.sum(axis=1)), NUMBERS)
    np.testing.assert_array_equal(X, NUMBERS)


@pytest.mark.parametrize("method", ["importance", "shap", "shap_interactions"])
def test_a_model_that_raises_halfway_keeps_its_error(method):
    def fussy(table):
        if len(table) > 2 * N:
            raise MemoryError("too many rows")
        return table[:, 0]

    explainer = Explainer(fussy, NUMBERS, NUMBERS[:, 0])
    with pytest.raises(MemoryError, match="too many rows"):
        getattr(explainer, method)()


@pytest.mark.parametrize("size", [1e12, 1e-12])
def test_huge_and_tiny_targets_keep_their_relative_accuracy(size):
    terms = NUMBERS * size
    explainer = Explainer(lambda t: (t * size).sum(axis=1), NUMBERS, terms.sum(axis=1))
    assert_is_additive(explainer, terms)


@pytest.mark.parametrize("engine", ["tree", "generic"])
def test_small_effects_on_a_level_of_1e12_are_kept(engine):
    X = np.c_[COUNTS, NUMBERS[:, 0]]
    y = 1e12 + 2.0**20 * X[:, 0]
    explainer = Explainer(DecisionTreeRegressor().fit(X, y), X, y, engine=engine)
    assert_is_additive(explainer, X * [2.0**20, 0])


def test_pairs_that_would_take_hours_are_refused_before_any_prediction():
    X, calls = np.random.default_rng(0).normal(size=(1000, 12)), []
    explainer = Explainer(lambda t: calls.append(len(t)) or t.prod(axis=1), X)
    calls.clear()

    with pytest.raises(ValueError, match="Explain fewer rows"):
        explainer.shap_interactions()
    assert not calls


def test_a_number_as_background_names_the_remedy():
    with pytest.raises(TypeError, match=r"X.sample\(100\)"):
        Explainer(np.sin, NUMBERS).shap(background=100)


@pytest.mark.parametrize("row", [{"b": 1.0, "a": 5.0}, {"a": [5.0], "b": [1.0]}, [5.0, 1.0]])
def test_one_row_can_be_a_dict_or_a_flat_list(row):
    table = pd.DataFrame({"a": [0.0, 2.0], "b": [3.0, 5.0]})
    found = Explainer(lambda rows: 2 * rows["a"] + rows["b"], table).shap(row)
    np.testing.assert_allclose(found.values[..., 0], [[8.0, -3.0]])
