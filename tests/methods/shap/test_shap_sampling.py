"""The sampler: the same quantity as enumeration, with honest errors and a hard budget."""

import pickle

import numpy as np
import pytest
from scipy import sparse
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from paribus import Explainer
from paribus.methods.shap import background, make_plan, read_game
from tests.methods.shap.definition import assert_adds_up, mixed_model, mixed_table


def tangled(rows):
    a, b, c, d, e, f = rows[:, :6].T
    return np.tanh(a + b * c) + np.maximum(c, d * e) + 0.5 * np.sin(a * e + f) + 0.3 * b


def rare(rows):
    return 1 / (1 + np.exp(-(rows[:, :6] @ [2.0, 1.5, 1, 1, 0.5, 0.5] - 6)))


def flagged(rows):
    return rows[:, 0] + rows[:, 1] * rows[:, 3:].sum(axis=1) + rows[:, 2] ** 2


def normal_table(n, p=6):
    return np.random.default_rng(0).normal(size=(n, p))


EXACT = {}


def exact_values(model, X, weights):
    key = model, X.tobytes(), None if weights is None else weights.tobytes()
    if key not in EXACT:
        EXACT[key] = Explainer(model, X, sample_weight=weights).shap(X[:30], method="exact").values
    return EXACT[key]


def coverage(model, X, max_evals, weights=None, seeds=4):
    exact, hits = exact_values(model, X, weights), []
    for seed in range(seeds):
        explainer = Explainer(model, X, sample_weight=weights, random_state=seed)
        result = explainer.shap(X[:30], method="sampling", max_evals=max_evals)
        assert_adds_up(result)
        hits.append(np.abs(result.values - exact) <= 1.96 * result.std_error)
    return np.mean(hits)


@pytest.mark.parametrize("max_evals", [61, 200, 500, 2500])
@pytest.mark.parametrize("model", [tangled, rare])
def test_intervals_cover_the_exact_values_95_times_in_100(model, max_evals):
    assert 0.92 <= coverage(model, normal_table(500), max_evals) <= 0.98


@pytest.mark.parametrize("max_evals", [60, 200, 600])
def test_intervals_cover_for_rare_flags(max_evals):
    flags = np.random.default_rng(1).random((600, 4)) < [0.005, 0.02, 0.05, 0.1]
    assert 0.92 <= coverage(flagged, np.c_[normal_table(600, 3), flags], max_evals) <= 0.98


def test_intervals_cover_with_very_uneven_weights():
    weights = np.random.default_rng(1).lognormal(0, 2, 500) * (np.arange(500) % 5 > 0)
    assert 0.92 <= coverage(tangled, normal_table(500), 1500, weights) <= 0.98


def test_intervals_cover_despite_the_stopping_rule_on_a_small_background():
    assert 0.92 <= coverage(tangled, normal_table(30), None) <= 0.98


def test_intervals_cover_where_draws_come_from_a_part_of_the_background(monkeypatch):
    monkeypatch.setattr(background, "MAX_DONORS", 256)
    X = normal_table(1000)
    assert 0.92 <= coverage(tangled, X, 1000, seeds=8) <= 0.98
    base = Explainer(tangled, X).shap(X[:1], method="sampling").base_values
    np.testing.assert_allclose(base, tangled(X).mean())


@pytest.mark.parametrize("max_evals", [33, 100, 3000])
def test_values_add_up_and_an_unused_feature_gets_exactly_zero(max_evals):
    X = mixed_table(150)
    result = Explainer(mixed_model, X).shap(X[:20], method="sampling", max_evals=max_evals)

    assert not result.exact
    assert_adds_up(result)
    np.testing.assert_allclose(result.base_values, mixed_model(X).mean())
    assert not result.values[:, -1].any()
    assert not result.std_error[:, -1].any()


@pytest.mark.parametrize("max_evals", [233, 1000, 20_000])
def test_max_evals_is_a_hard_cap_and_no_feature_is_dropped(max_evals):
    X, counts = normal_table(200, 30), []
    explainer = Explainer(lambda rows: counts.append(len(rows)) or np.sin(rows.sum(axis=1)), X)
    counts.clear()
    result = explainer.shap(X[:1] + 1, max_evals=max_evals)

    assert max_evals / 2 < sum(counts) - len(X) <= max_evals
    assert result.values.all()


def test_sampling_stops_at_the_stated_precision():
    X, counts = normal_table(5000), []
    explainer = Explainer(lambda rows: counts.append(len(rows)) or tangled(rows), X)
    result = explainer.shap(np.full((1, 6), 2.0), method="sampling", max_evals=10**7)

    assert result.std_error.max() <= 0.005 * np.abs(result.values).max()
    assert sum(counts) < 10**6


def test_a_rows_values_depend_on_neither_threads_nor_other_rows_nor_their_order():
    X, options = mixed_table(150), {"method": "sampling", "max_evals": 600}
    together = Explainer(mixed_model, X, n_jobs=2).shap(**options)
    alone = Explainer(mixed_model, X[::-1], n_jobs=1).shap(X[100:101], **options)
    reseeded = Explainer(mixed_model, X, random_state=1).shap(X[100:101], **options)

    np.testing.assert_array_equal(together.values[100:101], alone.values)
    assert (reseeded.values != alone.values).any()


def test_integer_weights_equal_repeated_rows():
    X, weights = mixed_table(80), np.arange(80) % 4
    options = {"method": "sampling", "max_evals": 400}
    weighted = Explainer(mixed_model, X, sample_weight=weights).shap(X[:4], **options)
    repeated = Explainer(mixed_model, X.loc[X.index.repeat(weights)]).shap(X[:4], **options)
    np.testing.assert_allclose(weighted.values, repeated.values)


def test_pairwise_models_need_no_luck_on_a_small_background():
    X = normal_table(20, 8)
    explainer = Explainer(lambda rows: (rows[:, :4] * rows[:, 4:]).sum(axis=1), X)
    options = {"X": X[:3], "groups": {"pair": [1, 6]}}
    sampled = explainer.shap(**options, method="sampling")
    np.testing.assert_allclose(sampled.values, explainer.shap(**options).values, atol=1e-12)


def test_a_constant_prediction_on_the_background_is_no_obstacle():
    X = normal_table(300, 25)
    result = Explainer(lambda rows: 1.0 * (rows[:, 0] > 9), X).shap(X[:1] + 20, max_evals=2000)
    np.testing.assert_allclose(result.values.ravel(), np.eye(25)[0])


def test_a_single_odd_background_row_is_not_missed():
    X = normal_table(2000, 25)
    X[5, 0] = 10
    result = Explainer(lambda rows: 1.0 * (rows[:, 0] > 9), X).shap(X[:3], max_evals=2000)
    np.testing.assert_allclose(result.values[0].ravel(), -np.eye(25)[0] / 2000)


def test_wide_sparse_rows_cost_only_their_stored_values():
    X, counts = sparse.random(60, 3000, density=0.003, format="csr", random_state=0), []

    def model(rows):
        counts.append(rows.shape[0])
        return np.tanh(rows @ np.linspace(-1, 1, 3000))

    result = Explainer(model, X).shap(X[:1])
    assert_adds_up(result)
    assert sum(counts) < 6 * 3000


def test_a_plan_survives_pickling():
    X = mixed_table(100)
    explainer = Explainer(mixed_model, X)
    context = explainer._context
    plan = make_plan(read_game(context, None, None, "auto"), 2, "sampling", 300)
    part = pickle.loads(pickle.dumps(plan)).task(context.engine, next(context.data.blocks(2)))
    expected = explainer.shap(X[:2], method="sampling", max_evals=300)
    np.testing.assert_array_equal(part.values, expected.values)


def test_sampled_values_of_class_probabilities_cancel_over_the_classes():
    def classes(rows):
        return softmax(np.column_stack([tangled(rows), rows[:, 0], rows[:, 1] - 2]), axis=1)

    X = normal_table(500)
    result = Explainer(classes, X).shap(X[:5], method="sampling", max_evals=500)

    np.testing.assert_allclose(result.values.sum(axis=2), 0, atol=1e-12)
    assert 0.92 <= coverage(classes, X, 1000, seeds=2) <= 0.98


def test_a_linear_model_in_probability_is_walked_by_its_terms_to_the_same_estimate():
    X = normal_table(400)
    X[3, 1] = 1e30
    model = LogisticRegression().fit(X[4:], tangled(X[4:]) > 1)
    options = {"X": X[:4], "scale": "response", "max_evals": 500, "groups": {"both": [0, 4]}}
    walked = Explainer(model, X).shap(**options)
    called = Explainer(lambda rows: model.predict_proba(rows)[:, 1], X).shap(**options)
    np.testing.assert_allclose(walked.values, called.values, atol=1e-10)
