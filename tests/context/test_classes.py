"""Binding settles which classes a model speaks of, and where it decides."""

import numpy as np
import pandas as pd
import pytest
import xgboost
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, make_scorer
from sklearn.model_selection import FixedThresholdClassifier, KFold, cross_validate

import paribus
from paribus import Explainer

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.normal(size=(300, 2)), columns=list("ab"))
IS_BAD = RANDOM.random(len(X)) < expit(2 * X["a"].to_numpy() - 1)
STATUS = np.where(IS_BAD, "bad", "good")
GRADES = np.array([2, 0, 1])[np.digitize(X["a"], [-0.5, 0.5])]
MODEL = LogisticRegression().fit(X, STATUS)


@pytest.mark.parametrize("column", [0, 1])
def test_a_function_may_give_the_probability_of_either_label(column):
    def chance(rows):
        return MODEL.predict_proba(rows)[:, column]

    expected = log_loss(STATUS, MODEL.predict_proba(X))
    for options in ({}, {"link": "logit"}, {"pos_label": "good"}, {"threshold": 0.3}):
        assert_allclose(Explainer(chance, X, STATUS, **options).importance().baseline, expected)
    found = Explainer(chance, X, STATUS, pos_label="bad").m_plot("a", bins=1)
    assert_allclose(found.values, MODEL.predict_proba(X)[:, 0].mean())


def test_pos_label_is_refused_where_the_rows_do_not_tell_the_direction():
    with pytest.raises(ValueError, match=r"pos_label is 'bad'.*0 and 1"):
        Explainer(lambda rows: expit(rows["b"]), X, STATUS, pos_label="bad")


def test_a_part_that_lacks_a_class_keeps_the_classes_of_the_whole():
    model, y = LogisticRegression().fit(X, GRADES), GRADES + 1
    part = Explainer(lambda rows: model.predict_proba(rows), X, y).split(y < 3)[True]
    expected = log_loss(y[y < 3], model.predict_proba(X[y < 3]), labels=[1, 2, 3])
    assert_allclose(part.importance().baseline, expected)


@pytest.mark.parametrize("pos_label", ["bad", "good"])
def test_a_scorer_of_ones_own_gives_what_it_gives_in_scikit_learn(pos_label):
    def of_good(truth, chance):
        return np.mean(((truth == "good") - chance) ** 2)

    def of_bad(truth, chance, pos_label="bad"):
        return np.mean(np.abs((truth == pos_label) - chance))

    ex = Explainer(MODEL, X, STATUS, pos_label=pos_label)
    for metric in (of_good, of_bad):
        scorer = make_scorer(metric, response_method="predict_proba", greater_is_better=False)
        assert_allclose(ex.importance(loss=scorer).baseline, -scorer(MODEL, X, STATUS))


def test_a_likelihood_ratio_is_that_of_pos_label():
    decided = MODEL.predict(X) == "bad"
    found = Explainer(MODEL, X, STATUS, pos_label="bad").importance(
        loss="positive_likelihood_ratio"
    )
    assert_allclose(found.baseline, -decided[IS_BAD].mean() / decided[~IS_BAD].mean())


def test_xgboost_cuts_a_margin_where_its_predict_does():
    model = xgboost.XGBClassifier(
        objective="binary:logitraw", n_estimators=9, max_depth=2, n_jobs=1
    )
    found = Explainer(model.fit(X, IS_BAD), X, IS_BAD).importance(loss="error_rate")
    assert_allclose(found.baseline, np.mean(model.predict(X) != IS_BAD))


def test_a_predict_that_favours_one_of_several_classes_is_not_taken_for_the_likeliest():
    class Biased(LogisticRegression):
        def predict(self, rows):
            return (self.predict_proba(rows) * [1, 1, 20]).argmax(axis=1)

    model = Biased().fit(X, GRADES)
    with pytest.raises(ValueError, match=r"likeliest class.*model.predict"):
        Explainer(model, X, GRADES).importance(loss="error_rate")
    found = Explainer(model.predict, X, GRADES).importance()
    assert_allclose(found.baseline, np.mean(model.predict(X) != GRADES))


class Served:
    def __init__(self, predict):
        self._predict = predict

    def predict(self, rows):
        return self._predict(rows)


def test_class_numbers_are_classes_where_a_classifier_is_seen_and_else_refused():
    model = LogisticRegression().fit(X, GRADES)
    for served in (Served(model.predict), lambda rows: model.predict(rows)):
        ex = Explainer(served, X, GRADES)
        assert_allclose(ex.m_plot("a", bins=1).values[0], np.bincount(model.predict(X)) / len(X))
        assert_allclose(ex.importance().baseline, 1 - model.score(X, GRADES))
    remote = Served(lambda rows: np.digitize(rows["a"], [-0.5, 0.5]))
    with pytest.raises(ValueError, match=r'no classes_.*link="identity"'):
        Explainer(remote, X, GRADES)
    assert "squared" in Explainer(remote, X, GRADES, link="identity").importance().measure


def test_folds_with_different_cut_offs_decide_only_at_a_stated_one():
    folds = list(KFold(2).split(X))
    models = [FixedThresholdClassifier(MODEL, threshold=at).fit(X, STATUS) for at in (0.2, 0.7)]
    with pytest.raises(ValueError, match=r"cut-offs, \[0.2, 0.7\].*threshold="):
        paribus.out_of_fold(models, X, STATUS, folds).importance(loss="error_rate")
    found = paribus.out_of_fold(models, X, STATUS, folds, threshold=0.5).importance(loss="accuracy")
    assert_allclose(found.baseline, 1 - MODEL.score(X, STATUS))


def test_folds_may_repeat_those_of_the_cross_validation_but_not_contradict_them():
    fits = cross_validate(MODEL, X, STATUS, cv=KFold(2), return_estimator=True, return_indices=True)
    same = paribus.out_of_fold(fits, X, STATUS, list(KFold(2).split(X))).importance()
    assert same.baseline == paribus.out_of_fold(fits, X, STATUS).importance().baseline
    with pytest.raises(ValueError, match="folds differ"):
        paribus.out_of_fold(fits, X, STATUS, list(KFold(2).split(X))[::-1])


def test_folds_and_blend_weights_are_matched_by_label():
    table, models = X[::-1], {"low": lambda rows: rows["a"], "high": lambda rows: 5 * rows["a"]}
    is_low = X["b"] > 0
    expected = np.where(is_low, X["a"], 5 * X["a"]).mean()
    for folds in ([is_low, ~is_low], [X.index[is_low], X.index[~is_low]]):
        found = paribus.out_of_fold(models.values(), table, folds=folds).m_plot("a", bins=1)
        assert_allclose(found.values, expected)
    both = paribus.blend(models, pd.Series({"high": 1.0, "low": 3.0}))
    assert_allclose(both.predict(X), 2 * X["a"])
