import pickle
from functools import partial

import numpy as np
import pytest
from sklearn import metrics
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import LinearSVC

from paribus import Explainer
from paribus.methods.losses.choosing import resolve_loss

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(150, 3))
SIGNAL = X[:, 0] + 0.5 * RANDOM.normal(size=150)
WEIGHTS = RANDOM.integers(1, 4, 150).astype(float)
THREE = np.array(["low", "mid", "top"])[np.digitize(SIGNAL, [-0.5, 0.5])]
FLAGS = np.c_[SIGNAL > 0, SIGNAL > 0.5, SIGNAL > -1].astype(int)

ERRORS = "neg_mean_squared_error neg_root_mean_squared_error neg_mean_absolute_error r2 "
PROBLEMS = [
    (
        PoissonRegressor(),
        np.exp(SIGNAL),
        ERRORS + "neg_mean_absolute_percentage_error neg_mean_squared_log_error explained_variance "
        "neg_mean_poisson_deviance neg_mean_gamma_deviance neg_median_absolute_error",
    ),
    (LinearRegression(), np.c_[SIGNAL, 9 * SIGNAL**2], ERRORS),
    (LogisticRegression(), SIGNAL > 0, "neg_log_loss neg_brier_score accuracy roc_auc f1 recall"),
    (LogisticRegression(), THREE, "neg_log_loss accuracy roc_auc_ovr f1_macro balanced_accuracy"),
    (LinearSVC(), (SIGNAL > 0).astype(int), "accuracy roc_auc average_precision"),
    (OneVsRestClassifier(LogisticRegression()), FLAGS, "accuracy f1_micro roc_auc"),
    (OneVsRestClassifier(LogisticRegression()), FLAGS[:, :2], "f1_macro average_precision"),
]


@pytest.fixture(autouse=True)
def _short_jackknife(request, monkeypatch):
    """Its calls of scikit-learn's metrics take most of the time, and one test reads its errors."""
    if "errors" not in request.node.originalname:
        monkeypatch.setattr("paribus.methods.losses.resampling._PARTS", 2)


@pytest.mark.parametrize(("model", "y", "names"), PROBLEMS)
@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_scorers_become_losses_that_match_scikit_learn(model, y, names, weights):
    explainer = Explainer(model.fit(X, y), X, y, sample_weight=weights)

    for name in names.split():
        score = metrics.get_scorer(name)(model, X, y, sample_weight=weights)
        result = explainer.importance(loss=name, n_repeats=2)
        assert result.baseline == pytest.approx(-score if "neg_" in name else 1 - score), name
        assert result["x0"] > max(0, result["x1"]), name


def test_string_labels_score_the_explained_class_unless_the_scorer_names_another():
    y = np.where(SIGNAL > 0.5, "yes", "no")
    model = LogisticRegression().fit(X, y)
    explainer = Explainer(model, X, y)
    f1 = {label: metrics.f1_score(y, model.predict(X), pos_label=label) for label in ("yes", "no")}
    for_no = metrics.make_scorer(metrics.f1_score, pos_label="no")

    assert explainer.importance(loss="f1").baseline == pytest.approx(1 - f1["yes"])
    assert explainer.importance(loss=for_no).baseline == pytest.approx(-f1["no"])


def test_a_class_may_be_absent_from_y():
    model, kept = LogisticRegression().fit(X, THREE), THREE != "low"
    expected = metrics.log_loss(THREE[kept], model.predict_proba(X[kept]), labels=model.classes_)

    assert Explainer(model, X[kept], THREE[kept]).importance().baseline == pytest.approx(expected)


@pytest.mark.parametrize("absent", ["low", "mid"])
def test_ranking_scores_average_over_the_classes_that_are_present(absent):
    model, kept = LogisticRegression().fit(X, THREE), absent != THREE
    y, explainer = THREE[kept], Explainer(model, X[kept], THREE[kept])
    chances = dict(zip(model.classes_, model.predict_proba(X[kept]).T, strict=True))

    for name, score in [
        ("roc_auc_ovr", metrics.roc_auc_score),
        ("average_precision", metrics.average_precision_score),
    ]:
        expected = np.mean([score(y == label, chances[label]) for label in set(y)])
        assert explainer.importance(loss=name).baseline == pytest.approx(1 - expected)
    missed = np.mean(model.classes_[model.predict_proba(X[kept]).argmin(axis=1)] == y)
    assert explainer.importance(loss="top_k_accuracy").baseline == pytest.approx(missed)


@pytest.mark.parametrize(
    ("metric", "method", "is_score"),
    [
        (metrics.zero_one_loss, "predict", False),
        (metrics.matthews_corrcoef, "predict", True),
        (metrics.cohen_kappa_score, "predict", True),
        (partial(metrics.fbeta_score, beta=2, average="macro"), "predict", True),
        (partial(metrics.roc_auc_score, multi_class="ovr"), "predict_proba", True),
        (metrics.log_loss, "predict_proba", False),
        (metrics.d2_log_loss_score, "predict_proba", True),
    ],
)
def test_metrics_get_the_input_they_need_and_point_the_right_way(metric, method, is_score):
    model = LogisticRegression().fit(X, THREE)
    value = metric(THREE, getattr(model, method)(X), sample_weight=WEIGHTS)

    result = Explainer(model, X, THREE, sample_weight=WEIGHTS).importance(loss=metric, n_repeats=1)

    assert result.baseline == pytest.approx(1 - value if is_score else value)
    assert result["x0"] > 0


def test_a_scorer_of_probabilities_may_name_the_first_class():
    y = np.where(SIGNAL > 0.5, "yes", "no")
    model, options = LogisticRegression().fit(X, y), {"pos_label": "no"}
    scorer = metrics.make_scorer(
        metrics.brier_score_loss,
        response_method="predict_proba",
        greater_is_better=False,
        **options,
    )
    expected = np.mean((model.predict_proba(X)[:, 0] - (y == "no")) ** 2)

    assert Explainer(model, X, y).importance(loss=scorer).baseline == pytest.approx(expected)


def test_hinge_loss_takes_decision_scores_only():
    y = SIGNAL > 0
    model = LinearSVC().fit(X, y)
    result = Explainer(model, X, y).importance(loss=metrics.hinge_loss)

    assert result.baseline == pytest.approx(metrics.hinge_loss(y, model.decision_function(X)))
    with pytest.raises(ValueError, match="needs decision scores"):
        Explainer(LogisticRegression().fit(X, y), X, y).importance(loss=metrics.hinge_loss)


@pytest.mark.parametrize("n_rows", [500, 5000])
@pytest.mark.parametrize("options", [{}, {"compare": "ratio"}, {"conditional": True}])
def test_errors_of_whole_sample_scores_cover_the_rows_too(n_rows, options):
    random = np.random.default_rng(0)
    table, weights = random.normal(size=(n_rows, 6)), random.integers(0, 4, n_rows)
    y = table.sum(axis=1) + random.normal(size=n_rows)
    explainer = Explainer(lambda t: t.sum(axis=1), table, y, sample_weight=weights)

    by_rows = explainer.importance(loss="mae", **options)
    scorer = metrics.make_scorer(metrics.mean_absolute_error, greater_is_better=False)
    as_a_whole = explainer.importance(loss=scorer, **options)

    np.testing.assert_allclose(as_a_whole.values, by_rows.values)
    assert 0.85 < as_a_whole.std_error.mean() / by_rows.std_error.mean() < 1.35


def test_a_score_given_as_a_loss_is_pointed_out():
    explainer = Explainer(lambda t: t[:, 0], X, SIGNAL)

    assert "made the loss smaller" in repr(explainer.importance(loss=lambda y, p: -abs(y - p)))
    assert not explainer.importance(loss=lambda y, p: abs(y - p)).notes


def test_a_label_that_the_model_lacks_is_an_error():
    model = LogisticRegression().fit(X, THREE)
    with pytest.raises(ValueError, match=r"labels \['odd'\]"):
        Explainer(model, X, np.r_[THREE[:-1], ["odd"]]).importance()


def test_classifier_without_probabilities_defaults_to_the_error_rate():
    model = LinearSVC().fit(X, THREE)
    explainer = Explainer(model, X, THREE)

    assert explainer.importance().baseline == pytest.approx(1 - model.score(X, THREE))
    with pytest.raises(ValueError, match="needs probabilities"):
        explainer.importance(loss="log_loss")
    with pytest.raises(ValueError, match="decision scores"):
        explainer.importance(loss="mse")


@pytest.mark.parametrize(
    ("y", "loss"),
    [(THREE, None), (SIGNAL > 0, None), (SIGNAL > 0, "roc_auc"), (FLAGS[:, 0], "log_loss")],
)
def test_function_of_probabilities_equals_its_classifier(y, loss):
    model = LogisticRegression().fit(X, y)
    expected = Explainer(model, X, y).importance(loss=loss).values

    result = Explainer(lambda t: model.predict_proba(t), X, y).importance(loss=loss)

    np.testing.assert_allclose(result.values, expected, atol=1e-12)


def test_multilabel_default_is_the_mean_log_loss_of_the_labels():
    model = OneVsRestClassifier(LogisticRegression()).fit(X, FLAGS)
    each = [metrics.log_loss(FLAGS[:, k], model.predict_proba(X)[:, k]) for k in range(3)]

    assert Explainer(model, X, FLAGS).importance().baseline == pytest.approx(np.mean(each))


def test_functions_equal_the_named_loss():
    def careless(y, prediction):
        prediction -= y
        return abs(prediction)

    explainer = Explainer(lambda t: t[:, 0], X, SIGNAL, sample_weight=WEIGHTS)
    named, per_row = (explainer.importance(loss=loss) for loss in ("mae", careless))
    scalar = explainer.importance(loss=metrics.mean_absolute_error)

    np.testing.assert_allclose(per_row.std_error, named.std_error)
    np.testing.assert_allclose(per_row.repeats, named.repeats)
    np.testing.assert_allclose(scalar.repeats, named.repeats)
    assert explainer.importance(loss=metrics.r2_score)["x0"] > 0


@pytest.mark.parametrize("name", [None, "r2", "explained_variance"])
def test_losses_pickle(name):
    loss = resolve_loss(Explainer(lambda t: t[:, 0], X, SIGNAL)._context, name)

    assert pickle.loads(pickle.dumps(loss)).total(SIGNAL, X[:, :1]) == loss.total(SIGNAL, X[:, :1])


@pytest.mark.parametrize(
    ("y", "loss", "error", "message"),
    [
        (None, None, ValueError, "Pass y"),
        (SIGNAL, "msee", ValueError, "'mse'"),
        (SIGNAL, 3, TypeError, "a name or a function"),
        (SIGNAL, "log_loss", ValueError, "150 distinct values"),
        (SIGNAL, "poisson", ValueError, "NaN or infinite"),
        (SIGNAL, lambda y, p: abs(y - p).mean(), TypeError, "no sample_weight"),
        (SIGNAL, lambda y, p: y[:2], ValueError, r"returned shape \(2,\)"),
        (SIGNAL, lambda model, X, y: 0, TypeError, "make_scorer"),
        (np.ones(150), "r2", ValueError, "y is constant"),
        (X, None, ValueError, "y has 3 columns"),
    ],
)
def test_bad_losses_name_their_cause(y, loss, error, message):
    with pytest.raises(error, match=message):
        Explainer(lambda t: t[:, 0], X, y, sample_weight=WEIGHTS).importance(loss=loss)


@pytest.mark.parametrize("loss", ["accuracy", "roc_auc", "average_precision"])
@pytest.mark.parametrize(
    "model",
    [
        RandomForestClassifier(10, random_state=0),
        GradientBoostingClassifier(n_estimators=5, max_depth=2, random_state=0),
    ],
)
def test_tied_predictions_stay_tied_on_the_tree_engine(model, loss):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(900, 3))
    y = rows[:, 0] + rows[:, 1] + rng.normal(size=900) > 0
    model.fit(rows[:400], y[:400])
    tree, generic = (
        Explainer(model, rows[400:], y[400:], engine=engine).importance(loss=loss).values
        for engine in ("tree", "generic")
    )
    np.testing.assert_allclose(tree, generic, atol=1e-12)
