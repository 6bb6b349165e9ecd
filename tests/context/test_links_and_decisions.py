"""`link`, `returns`, `pos_label` and `threshold`, and the cut-offs that models bring."""

import numpy as np
import pytest
from catboost import CatBoostClassifier
from numpy.testing import assert_allclose
from scipy.special import expit, logit, softmax
from sklearn.ensemble import StackingClassifier
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from paribus import Explainer
from tests.models.wrappers.compositions import AMOUNT, GRADE, LABELS, YES_NO, X, composed, forest

SCORE = (X["a"] - X["b"]).to_numpy()


def score(rows):
    return rows["a"] - rows["b"]


def predictions(ex, scale="response"):
    """By the engine, which must agree with calls of the model."""
    engine, rows = ex._context.engine, ex._context.data.rows()
    found = engine.predict(rows, scale)
    assert_allclose(found, engine.by_model().predict(rows, scale), atol=1e-8)
    return found


def decisions(ex):
    model = ex._context.predictor
    return np.array(model.classes)[model.decide(predictions(ex))]


@pytest.mark.parametrize(
    ("link", "respond"), [("log", np.exp), ("logit", expit), ("identity", np.asarray)]
)
@pytest.mark.parametrize("returns", ["raw", "response"])
def test_a_stated_link_gives_both_scales(link, respond, returns):
    model = score if returns == "raw" else lambda rows: respond(score(rows))
    ex = Explainer(model, X, link=link, returns=returns)
    assert_allclose(predictions(ex)[:, 0], respond(SCORE), atol=1e-11)
    assert_allclose(predictions(ex, "raw")[:, 0], SCORE, atol=1e-9)
    assert ex.shap(X[:1]).scale == "raw"


def test_logit_makes_a_classifier_unless_y_holds_fractions():
    options = {"link": "logit", "returns": "raw"}
    curve = Explainer(score, X, YES_NO, **options).pdp("a")
    assert (curve.units, curve.outputs) == ("probability", ("yes",))
    assert Explainer(score, X, expit(SCORE), **options).pdp("a").units == "prediction"


def test_several_scores_are_a_softmax_or_separate_sigmoids():
    options, scores = {"link": "logit", "returns": "raw"}, X.to_numpy()
    classes = Explainer(np.asarray, X, GRADE, **options)
    assert_allclose(predictions(classes), softmax(scores, axis=1), atol=1e-11)
    one_hot = Explainer(np.asarray, X, np.eye(3)[GRADE], **options)
    assert_allclose(predictions(one_hot), softmax(scores, axis=1), atol=1e-11)
    labels = Explainer(np.asarray, X, LABELS, **options)
    assert_allclose(predictions(labels), expit(scores), atol=1e-11)
    two = Explainer(lambda rows: rows[["b", "a"]], X, YES_NO, **options)
    assert_allclose(predictions(two, "raw")[:, 0], SCORE)
    back = Explainer(lambda rows: softmax(rows, axis=1), X, GRADE, link="logit")
    assert_allclose(
        predictions(back, "raw"), scores - scores.mean(axis=1, keepdims=True), atol=1e-9
    )


@pytest.mark.parametrize(
    ("name", "link", "inverse"), [("log target", "log", np.log), ("one sigmoid", "logit", logit)]
)
def test_a_link_that_undoes_a_wrapper_leaves_a_sum(name, link, inverse):
    ex = Explainer(*composed(name), link=link)
    assert ex._context.engine.formula("raw").is_sum
    assert_allclose(predictions(ex, "raw"), inverse(predictions(ex)), atol=1e-8)


@pytest.mark.parametrize("name", ["log target", "one sigmoid"])
def test_the_raw_scale_without_a_link_warns_and_says_response(name):
    with pytest.warns(UserWarning, match="link="):
        assert Explainer(*composed(name)).pdp("a", scale="raw").scale == "response"


def test_a_certain_prediction_has_no_log_odds():
    ex = Explainer(lambda rows: expit(score(rows)).round(1), X, link="logit")
    with pytest.raises(ValueError, match='link="logit" has no raw score for a prediction of'):
        ex.pdp("a", scale="raw")


@pytest.mark.parametrize(
    ("model", "y", "options", "message"),
    [
        (score, None, {"link": "probit"}, "link must be one of"),
        (score, None, {"returns": "raw"}, 'returns="raw" needs link='),
        (score, None, {"link": "log"}, 'link="log" needs positive.*returns="raw"'),
        (score, None, {"link": "logit"}, 'link="logit" needs probabilities'),
        (score, GRADE, {"link": "logit", "returns": "raw"}, "of 2 classes, but y has 3"),
        (PoissonRegressor(), AMOUNT, {"link": "logit"}, 'link="logit" contradicts'),
        (PoissonRegressor(), AMOUNT, {"link": "log", "returns": "raw"}, "applies its own link"),
        (LogisticRegression(), YES_NO, {"link": "identity"}, "contradicts"),
        (forest(), YES_NO, {"link": "log"}, 'link="log" cannot give a probability'),
        (LogisticRegression(), YES_NO, {"pos_label": "Yes"}, r"pos_label must be one of.*'yes'"),
        (LogisticRegression(), GRADE, {"pos_label": 1}, "pos_label is for two classes"),
        (Ridge(), AMOUNT, {"threshold": 0.5}, "threshold is for two classes"),
        (LogisticRegression(), YES_NO, {"threshold": 15}, "threshold must be a probability"),
        (LogisticRegression(), YES_NO, {"threshold": "0.2"}, "threshold must be a number"),
    ],
)
def test_a_contradiction_names_its_argument(model, y, options, message):
    model = model.fit(X, y) if hasattr(model, "fit") else model
    with pytest.raises((ValueError, TypeError), match=message):
        Explainer(model, X, y, **options)


def test_the_other_class_has_the_complement_and_the_opposite_score():
    model = LogisticRegression().fit(X, YES_NO)
    ex = Explainer(model, X, YES_NO, pos_label="no")
    assert ex.pdp("a").outputs == ("no",)
    assert_allclose(predictions(ex)[:, 0], model.predict_proba(X)[:, 0], atol=1e-11)
    assert_allclose(predictions(ex, "raw")[:, 0], -model.decision_function(X))


def cut_catboost():
    model = CatBoostClassifier(5, 0.5, 2, thread_count=1, verbose=0, allow_writing_files=False)
    model.fit(X, YES_NO).set_probability_threshold(0.3)
    return model


def cut(model, **options):
    return FixedThresholdClassifier(model, **options).fit(X, YES_NO)


def stepped(**options):
    """Its probabilities are quarters, so many rows lie exactly on a cut-off."""
    return cut(forest().set_params(max_depth=None), **options)


@pytest.mark.parametrize("pos_label", [None, "no"])
@pytest.mark.parametrize(
    "make",
    [
        lambda: forest().set_params(max_depth=None).fit(X, YES_NO),
        lambda: stepped(threshold=0.25),
        lambda: stepped(threshold=0.25, pos_label="no"),
        lambda: cut(LogisticRegression(), threshold=1.0, response_method="decision_function"),
        lambda: cut(LinearSVC(), threshold=0.4, pos_label="no"),
        lambda: make_pipeline(
            StandardScaler(), TunedThresholdClassifierCV(LogisticRegression(), thresholds=9, cv=2)
        ).fit(X, YES_NO),
        lambda: StackingClassifier(
            [("forest", forest())],
            FixedThresholdClassifier(LogisticRegression(), threshold=0.2),
            cv=2,
        ).fit(X, YES_NO),
        cut_catboost,
    ],
)
def test_decisions_are_the_models_own(make, pos_label):
    model = make()
    assert (decisions(Explainer(model, X, pos_label=pos_label)) == model.predict(X)).all()


@pytest.mark.parametrize(("pos_label", "column"), [("yes", 1), ("no", 0)])
def test_a_threshold_decides_the_explained_class_from_that_probability_on(pos_label, column):
    model = stepped(threshold=0.9)
    found = decisions(Explainer(model, X, pos_label=pos_label, threshold=0.25))
    assert ((found == pos_label) == (model.predict_proba(X)[:, column] >= 0.25)).all()


def test_a_threshold_shows_that_a_function_gives_probabilities():
    ex = Explainer(lambda rows: expit(score(rows)), X, YES_NO, threshold=0.2)
    assert ((decisions(ex) == "yes") == (expit(SCORE) >= 0.2)).all()


def test_a_cut_off_that_cannot_be_seen_refuses_decisions_and_nothing_else():
    class Service(LogisticRegression):
        def predict(self, rows):
            return self.classes_[(self.predict_proba(rows)[:, 1] >= 0.15).astype(int)]

    model = Service().fit(X, YES_NO)
    ex = Explainer(model, X, YES_NO, pos_label="no")
    assert ex.importance()["a"] > 0
    with pytest.raises(ValueError, match=r"probability of 0.5, but between 0.1.*threshold="):
        ex.importance(loss="error_rate")
    assert (decisions(Explainer(model, X, threshold=0.15)) == model.predict(X)).all()
