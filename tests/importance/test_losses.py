import pickle

import numpy as np
import pytest
from sklearn import metrics
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import LinearSVC

from paribus import Explainer
from paribus.methods.losses import resolve_loss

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
        (np.ones(150), "r2", ValueError, "y is constant"),
        (X, None, ValueError, "y has 3 columns"),
    ],
)
def test_bad_losses_name_their_cause(y, loss, error, message):
    with pytest.raises(error, match=message):
        Explainer(lambda t: t[:, 0], X, y, sample_weight=WEIGHTS).importance(loss=loss)
