"""Exact routes against the definition, closed forms and the Shapley axioms."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, SplineTransformer

from paribus import Explainer
from paribus.methods.shap import enumeration
from tests.methods.shap.definition import (
    assert_adds_up,
    by_all_orders,
    interaction_index,
    mixed_model,
    mixed_table,
)


def test_values_are_the_mean_gain_over_all_orders_in_every_container(make_frame):
    X, weights = mixed_table(12), np.arange(12.0)
    result = Explainer(mixed_model, make_frame(X), sample_weight=weights).shap(make_frame(X[:3]))

    assert result.exact
    assert not result.std_error.any()
    np.testing.assert_allclose(result.values, by_all_orders(mixed_model, X[:3], X, weights))
    np.testing.assert_allclose(result.base_values, np.average(mixed_model(X), weights=weights))


def test_a_group_is_one_player():
    X = mixed_table(12)
    result = Explainer(mixed_model, X).shap(X[:3], groups={"person": ["member", "age"]})
    players = [["age", "member"], ["income"], ["city"], ["noise"]]

    assert result.features == ("person", "income", "city", "noise")
    np.testing.assert_allclose(result.values, by_all_orders(mixed_model, X[:3], X, None, players))


@pytest.mark.filterwarnings("ignore:.* has labels")
def test_a_table_replaces_the_background_and_may_bring_new_levels_and_another_column_order():
    X = mixed_table(30)
    rows, background = mixed_table(2, 1).assign(city="Rome"), mixed_table(7, 2)
    background.loc[0, "city"] = "Kyiv"
    explainer = Explainer(mixed_model, X, sample_weight=np.arange(30))
    explainer.shap(rows, background=background[:3])
    result = explainer.shap(rows[rows.columns[::-1]], background=background)

    np.testing.assert_allclose(result.values, by_all_orders(mixed_model, rows, background))
    assert result.to_frame().query("feature == 'city'")["feature_label"].tolist() == ["Rome"] * 2


def test_a_second_background_is_not_answered_from_the_first():
    X = mixed_table(20)
    explainer = Explainer(mixed_model, X)
    for background in (X[:10], X[10:], X[:10]):
        base = explainer.shap(X[:1], background=background).base_values
        np.testing.assert_allclose(base, mixed_model(background).mean())


def test_a_background_too_large_for_one_call_gives_the_same_values(monkeypatch):
    X = mixed_table(25)
    whole = Explainer(mixed_model, X).shap(X[:2])
    monkeypatch.setattr(enumeration, "_MIXED_ROWS", 10)
    np.testing.assert_allclose(Explainer(mixed_model, X).shap(X[:2]).values, whole.values)


def random_model(seed, p):
    """Any function of p features with three values each."""
    answers = np.random.default_rng(seed).normal(size=(3,) * p)
    return lambda rows: answers[tuple(rows[:, :p].T)]


@given(seed=st.integers(0, 10**6), p=st.integers(1, 4), n=st.integers(1, 9))
def test_the_shapley_axioms_hold(seed, p, n):
    random = np.random.default_rng(seed)
    X, weights = random.integers(0, 3, (n, p + 1)), random.uniform(0.1, 5, n)
    f, g = random_model(seed, p), random_model(seed + 1, p)
    order = random.permutation(p + 1)

    def explain(model, table=X):
        return Explainer(model, table, sample_weight=weights).shap()

    of_f = explain(f)
    combined = explain(lambda rows: f(rows) - 2 * g(rows))
    renamed = explain(lambda rows: f(rows[:, order.argsort()]), X[:, order])

    assert_adds_up(of_f)
    assert not of_f.values[:, -1].any()
    np.testing.assert_allclose(combined.values, of_f.values - 2 * explain(g).values, atol=1e-12)
    np.testing.assert_allclose(renamed.values, of_f.values[:, order], atol=1e-12)


def test_twins_split_what_their_group_gets_whole():
    x = np.random.default_rng(0).normal(size=40)
    explainer = Explainer(lambda rows: rows.sum(axis=1), np.column_stack([x, x]))
    alone, joined = explainer.shap(), explainer.shap(groups={"twins": [0, 1]})

    np.testing.assert_allclose(alone.values[:, 0, 0], x - x.mean())
    np.testing.assert_allclose(joined.values[:, 0, 0], 2 * (x - x.mean()))


@pytest.mark.parametrize("method", ["exact", "sampling"])
@pytest.mark.parametrize(("offset", "size"), [(1e12, 1e3), (0, 1e12), (0, 1e-12)])
def test_relative_accuracy_holds_for_huge_and_tiny_targets(method, offset, size):
    X = mixed_table(200)
    options = {"method": method, "max_evals": 1000 if method == "sampling" else None}
    plain = Explainer(mixed_model, X).shap(X[:3], **options)
    scaled = Explainer(lambda rows: offset + size * mixed_model(rows), X).shap(X[:3], **options)
    np.testing.assert_allclose(scaled.values / size, plain.values, atol=1e-5)


def test_response_scale_is_the_shapley_value_of_the_probability():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)), columns=list("abc"))
    model = LogisticRegression().fit(X, np.array(["x", "y", "z"])[X.to_numpy().argmax(axis=1)])
    explainer = Explainer(model, X)
    raw, response = explainer.shap(X[:2]), explainer.shap(X[:2], scale="response")

    assert (raw.scale, response.scale, response.outputs) == ("raw", "response", ("x", "y", "z"))
    np.testing.assert_allclose(raw.values, by_all_orders(model.decision_function, X[:2], X))
    np.testing.assert_allclose(response.values, by_all_orders(model.predict_proba, X[:2], X))


@pytest.mark.parametrize("p", [3, 60])
def test_a_linear_model_gives_its_coefficients_times_the_distance_from_the_mean(p):
    random = np.random.default_rng(0)
    X, weights = random.normal(size=(90, p)), random.random(90)
    model = LinearRegression().fit(X, random.normal(size=(90, 2)))
    model.coef_[:, 1] = 0
    result = Explainer(model, X, sample_weight=weights).shap()
    expected = (X - np.average(X, axis=0, weights=weights))[:, :, None] * model.coef_.T

    assert "additive" in result.method
    assert not result.values[:, 1].any()
    np.testing.assert_allclose(result.values, expected, atol=1e-12)


def test_an_additive_pipeline_is_explained_in_its_original_columns():
    X = mixed_table(60)
    encode = make_column_transformer(
        (SplineTransformer(), ["age"]),
        (SimpleImputer(), ["income"]),
        (OneHotEncoder(), ["city", "member"]),
    )
    model = make_pipeline(encode, Ridge()).fit(X, mixed_model(X))
    result = Explainer(model, X).shap(X[:2], groups={"both": ["age", "city"]})
    players = [["age", "city"], ["income"], ["member"], ["noise"]]

    assert "additive" in result.method
    expected = by_all_orders(model.predict, X[:2], X, None, players)
    np.testing.assert_allclose(result.values, expected, atol=1e-12)


def test_curved_terms_of_a_wide_additive_model_are_not_taken_for_slopes():
    X = np.random.default_rng(0).normal(size=(50, 40))
    model = make_pipeline(SplineTransformer(), Ridge()).fit(X, (X**2).sum(axis=1))
    terms = (model[0].transform(X) * model[1].coef_).reshape(50, 40, -1).sum(axis=2)
    result = Explainer(model, X).shap()

    assert result.exact
    np.testing.assert_allclose(result.values[:, :, 0], terms - terms.mean(axis=0), atol=1e-10)


def test_a_linear_model_of_5000_sparse_features_is_exact():
    X = sparse.random(200, 5000, density=0.005, format="csr", random_state=0)
    model = Ridge().fit(X, np.arange(200.0))
    result = Explainer(model, X).shap(X[:5])

    expected = (X[:5].toarray() - np.asarray(X.mean(axis=0))) * model.coef_
    np.testing.assert_allclose(result.values[:, :, 0], expected, atol=1e-9)


def test_one_row_and_one_feature_work():
    assert Explainer(lambda rows: rows[:, 0] ** 2, np.array([[3.0]])).shap().values == 0
    for method in ("exact", "sampling"):
        result = Explainer(lambda rows: rows[:, 0] ** 2, np.array([[1.0], [3.0]])).shap(
            method=method
        )
        np.testing.assert_allclose(result.values.ravel(), [-4, 4])


def test_pair_values_are_half_the_interaction_index_and_sum_to_shap_values():
    X = mixed_table(15)
    explainer = Explainer(mixed_model, X)
    values = explainer.shap_interactions(X[:2]).values

    for i, j in [(0, 1), (1, 3), (2, 3), (0, 4)]:
        index = interaction_index(mixed_model, X[1:2], X, i, j)
        np.testing.assert_allclose(values[1, i, j], index / 2, atol=1e-12)
    np.testing.assert_array_equal(values, values.swapaxes(1, 2))
    np.testing.assert_allclose(values.sum(axis=2), explainer.shap(X[:2]).values, atol=1e-12)


def test_a_wide_linear_model_has_no_interactions():
    X = np.random.default_rng(0).normal(size=(50, 25))
    model = LinearRegression().fit(X, X[:, 0] - X[:, 1])
    values = Explainer(model, X).shap_interactions(X[:1]).values[0, :, :, 0]
    np.testing.assert_allclose(values, np.diag((X[0] - X.mean(axis=0)) * model.coef_), atol=1e-12)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"method": "exact"}, ValueError, "40 features.*method='sampling'"),
        ({"method": "kernel"}, ValueError, "method must be one of"),
        ({"scale": "logit"}, ValueError, "scale must be one of"),
        ({"max_evals": 100}, ValueError, "at least 313"),
        ({"max_evals": 1e4}, TypeError, "whole number"),
        ({"background": "train"}, ValueError, "a table, 'training' or None"),
        ({"background": "training"}, ValueError, "needs the tree engine"),
        ({"background": np.zeros((2, 3))}, ValueError, "background has 3 columns"),
        ({"X": np.zeros((0, 40))}, ValueError, "X is empty"),
        (
            {"method": "exact", "max_evals": 50, "groups": {"most": range(37)}},
            ValueError,
            "max_evals is 50",
        ),
    ],
)
def test_a_bad_request_is_refused_before_any_prediction(options, error, message):
    calls = []
    X = np.random.default_rng(0).normal(size=(30, 40))
    explainer = Explainer(lambda rows: calls.append(1) or rows[:, 0], X)
    calls.clear()
    with pytest.raises(error, match=message):
        explainer.shap(**options)
    assert not calls


def test_jobs_past_the_limits_are_refused():
    X = np.random.default_rng(0).normal(size=(600, 1000))
    with pytest.raises(ValueError, match="predictions for 600 rows; the limit"):
        Explainer(lambda rows: rows[:, 0], X[:, :18]).shap(method="exact")
    with pytest.raises(ValueError, match="the limit is 20 features"):
        Explainer(lambda rows: rows[:, 0], X[:, :21]).shap_interactions()
    with pytest.raises(ValueError, match="would hold 600,000,000 numbers"):
        Explainer(lambda rows: rows[:, 0], X).shap_interactions()


def test_a_term_that_bends_only_outside_the_background_is_still_exact():
    X = np.random.default_rng(0).random((50, 3))
    model = make_pipeline(MinMaxScaler(clip=True), LinearRegression()).fit(X, X.sum(axis=1))
    rows = np.array([[0.5, 9.0, -4.0]])
    result = Explainer(model, X).shap(rows)

    assert "additive" in result.method
    expected = rows.clip(X.min(axis=0), X.max(axis=0)) - X.mean(axis=0)
    np.testing.assert_allclose(result.values[:, :, 0], expected)


def test_one_huge_outlier_leaves_the_other_terms_of_a_linear_model_exact():
    X = np.random.default_rng(0).normal(100, 1, size=(50, 7))
    model = LinearRegression().fit(X, X @ np.arange(7.0))
    model.coef_[0], X[3, 1] = 0, 1e30
    values = Explainer(model, X).shap().values[:, :, 0]
    np.testing.assert_allclose(values, (X - X.mean(axis=0)) * model.coef_, rtol=1e-8)


def test_rows_chooses_rows_of_x_and_keeps_their_positions_and_labels():
    X = mixed_table(20).set_axis(list("abcdefghijklmnopqrst"))
    explainer = Explainer(mixed_model, X)
    whole, chosen = explainer.shap(), explainer.shap(rows=[5, 2, 7])

    np.testing.assert_allclose(chosen.values, whole.values[[5, 2, 7]])
    assert chosen.to_frame()["row"].unique().tolist() == [5, 2, 7]
    assert list(chosen.row_labels) == ["f", "c", "h"]
    assert len(explainer.shap(rows=4)) == 4
    np.testing.assert_allclose(explainer.shap(X[10:], rows=[1]).values, whole.values[[11]])


def test_auto_enumerates_only_where_that_is_quick():
    X, counts = np.random.default_rng(0).normal(size=(500, 8)), []

    def explain(n_rows, table=X):
        explainer = Explainer(lambda rows: counts.append(len(rows)) or rows.prod(axis=1), table)
        counts.clear()
        return explainer.shap(table[:n_rows]).exact, sum(counts)

    assert explain(2)[0]
    assert not explain(3)[0]
    assert explain(12, X[:100])[0]
    exact, costs = zip(*(explain(n, np.c_[X, X[:, :4] + 1]) for n in (1, 2, 4)), strict=True)
    assert not any(exact)
    assert costs == tuple(sorted(costs))


@pytest.mark.parametrize("kind", ["OLS", "Poisson", "Logit"])
def test_a_wide_linear_predictor_of_statsmodels_is_exact(kind):
    api, random = pytest.importorskip("statsmodels.api"), np.random.default_rng(0)
    X = random.normal(size=(200, 25))
    model = getattr(api, kind)(random.integers(2, size=200), X).fit(disp=0)
    result = Explainer(model, X).shap(X[:3])

    assert result.exact
    np.testing.assert_allclose(result.values[..., 0], (X[:3] - X.mean(axis=0)) * model.params)


def test_a_formula_of_statsmodels_is_not_taken_for_additive():
    formulas = pytest.importorskip("statsmodels.formula.api")
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2)), columns=["a", "b"])
    model = formulas.ols("y ~ a * b", X.assign(y=X.a * X.b)).fit()
    values = Explainer(model, X).shap(X[:1]).values
    np.testing.assert_allclose(values, by_all_orders(model.predict, X[:1], X))
