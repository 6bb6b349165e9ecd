"""Classifiers whose classes were reweighted, and regressors that are far from the mean of y."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit, softmax
from sklearn.linear_model import LinearRegression, LogisticRegression, QuantileRegressor
from sklearn.metrics import log_loss
from sklearn.multioutput import MultiOutputClassifier
from sklearn.tree import DecisionTreeClassifier

from paribus import Explainer
from paribus.methods.losses.choosing import resolve_loss
from paribus.methods.losses.level import class_shift

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.normal(size=(3000, 3)), columns=list("abc"))
RARE = (RANDOM.random(len(X)) < expit(X["a"] + 0.6 * X["b"] - 4)).to_numpy(int)
GRADES = (np.c_[0 * X["a"], X["a"] - 3, X["b"] - 2] + RANDOM.gumbel(size=X.shape)).argmax(axis=1)
BALANCED = LogisticRegression(class_weight="balanced").fit(X, RARE)


def shift_of(model, y, **options):
    return class_shift(Explainer(model, X, y, n_jobs=1, **options)._context)


@pytest.mark.parametrize("pos_label", [0, 1])
def test_the_shift_undoes_a_known_change_of_the_odds(pos_label):
    plain = LogisticRegression(tol=1e-10).fit(X, RARE)

    def inflated(rows):
        return expit(plain.decision_function(rows) + 3)

    shift = shift_of(inflated, RARE, link="logit", pos_label=pos_label)
    assert shift.log_odds.item() == pytest.approx(-3 if pos_label else 3, abs=1e-4)
    assert shift_of(plain, RARE) is None


@pytest.mark.parametrize("kind", ["classes", "labels", "tree", "function"])
def test_shifted_probabilities_average_to_the_shares_of_the_classes(kind):
    weighted = LogisticRegression(class_weight="balanced")
    model, y = {
        "classes": (weighted, GRADES),
        "labels": (MultiOutputClassifier(weighted), np.c_[RARE, GRADES == 1]),
        "tree": (DecisionTreeClassifier(max_depth=6, class_weight="balanced"), RARE),
        "function": (lambda rows: BALANCED.predict_proba(rows)[:, 1], RARE),
    }[kind]
    weights = np.resize([1.0, 3.0], len(X))
    model = model if kind == "function" else model.fit(X, y)
    context = Explainer(model, X, y, sample_weight=weights, engine="generic")._context
    shifted = class_shift(context)(context.predict(context.data, "response"))
    wanted = np.eye(3)[y] if kind == "classes" else y.reshape(len(y), -1)
    np.testing.assert_allclose(weights @ shifted, weights @ wanted, rtol=1e-4)


def test_one_class_that_is_off_moves_the_scores_of_a_softmax_by_constants():
    model = LogisticRegression(class_weight="balanced").fit(X, GRADES)
    shift = shift_of(model, GRADES)
    expected = softmax(model.decision_function(X) + shift.log_odds, axis=1)
    np.testing.assert_allclose(shift(model.predict_proba(X)), expected, rtol=1e-9)


def test_only_an_implied_loss_that_ranks_features_is_shifted():
    context = Explainer(BALANCED, X, RARE)._context
    chances = BALANCED.predict_proba(X)[:, 1:]
    moved = log_loss(RARE, expit(logit(chances) + class_shift(context).log_odds))
    for loss, ranks in [(None, True), ("own", True), ("log_loss", True), (None, False)]:
        chosen, is_shifted = resolve_loss(context, loss, ranks=ranks), ranks and loss != "log_loss"
        expected = moved if is_shifted else log_loss(RARE, chances)
        assert chosen.total(RARE, chances) == pytest.approx(expected)
        assert ("shifted" in chosen.name) == is_shifted


def test_a_gap_within_chance_or_a_missing_class_or_the_same_weights_bring_no_shift():
    assert shift_of(BALANCED, 0 * RARE) is None
    assert shift_of(BALANCED, RARE, sample_weight=np.where(RARE, 1 / RARE.mean(), 1)) is None
    few = Explainer(lambda rows: 0.3 + 0 * rows["a"], X[:10], [1] + 9 * [0], link="logit")
    assert class_shift(few._context) is None


def test_the_parts_of_a_split_keep_the_shift_of_the_whole():
    ex = Explainer(BALANCED, X, RARE)
    assert all(class_shift(p._context) is class_shift(ex._context) for p in ex.split(RARE).values())


def test_a_regressor_far_from_the_mean_needs_its_offset_or_a_named_loss():
    offset = 100 + X["c"]
    model, y = LinearRegression().fit(X, X["a"]), X["a"] + offset
    ex = Explainer(model, X, y)
    for ask in (ex.importance, ex.errors, ex.split(RARE)[1].importance):
        with pytest.raises(ValueError, match=r"on average.*offset=.*loss="):
            ask()
    assert ex.importance(loss="mse").baseline == pytest.approx(np.mean(offset**2))
    assert Explainer(model, X, y, offset=offset).importance().baseline == pytest.approx(0)


def test_a_quantile_and_a_narrow_part_are_rightly_off_the_mean():
    top = X["a"] + X["b"] > 3
    narrow = Explainer(
        LinearRegression().fit(X[["c"]], top + X["a"] / 99), X[["c"]], top + X["a"] / 99
    )
    assert narrow.split(top)[True].importance().baseline > 0.9
    high = QuantileRegressor(quantile=0.99).fit(X[:50], 100 + X["a"][:50])
    assert Explainer(high, X, X["a"]).importance().baseline > 1000


def test_lifetimes_beside_a_model_of_unknown_direction_have_no_default_loss():
    y = np.rec.fromarrays([X["b"] > 0, np.exp(X["a"])], names="died,days")
    with pytest.raises(ValueError, match="a risk or a time"):
        Explainer(lambda rows: rows["a"], X, y).importance()
