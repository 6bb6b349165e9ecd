"""`paribus.blend` as a model."""

import pickle

import lightgbm
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.svm import LinearSVC

from paribus import Explainer, blend
from tests.models.wrappers.compositions import AMOUNT, GRADE, YES_NO, X, forest, light


def test_weights_by_name_are_normalised_and_leave_out_the_rest():
    models = {name: lambda rows, name=name: rows[name] for name in "abc"}
    assert_allclose(blend(models, {"c": 3, "a": 1}).predict(X), (X["a"] + 3 * X["c"]) / 4)


@pytest.mark.parametrize("y", [YES_NO, GRADE])
def test_a_blend_of_classifiers_is_a_classifier(y):
    members = [light().fit(X, y), LogisticRegression().fit(X, y)]
    model = pickle.loads(pickle.dumps(blend(members)))
    chances = sum(each.predict_proba(X) for each in members) / 2
    assert_allclose(model.predict_proba(X), chances)
    assert (model.predict(X) == np.unique(y)[chances.argmax(axis=1)]).all()
    values = Explainer(model, X).shap(X[:1], background=X[:3])
    assert (values.units, values.outputs[-1]) == ("probability", np.unique(y)[-1])


def test_a_cross_validated_booster_is_the_mean_of_its_folds():
    options = {"objective": "binary", "num_leaves": 4, "verbose": -1, "num_threads": 1}
    data = lightgbm.Dataset(X, AMOUNT > 1)
    model = lightgbm.cv(options, data, 4, nfold=2, return_cvbooster=True)["cvbooster"]
    found = Explainer(model, X, engine="tree").pdp("a", grid=[1.0])
    assert found.units == "probability"
    assert_allclose(found.values[0, 0], np.mean(model.predict(X.assign(a=1.0))))


@pytest.mark.parametrize(
    ("members", "weights", "message"),
    [
        ([], None, "models is empty"),
        ([(Ridge(), AMOUNT)] * 2, [1], "weights has 1 numbers, but there are 2"),
        ([(Ridge(), AMOUNT)] * 2, [2, -1], "weights must be finite, not negative"),
        ([(Ridge(), AMOUNT)] * 2, [0, 0], "not all zero"),
        ([(Ridge(), AMOUNT)] * 2, {"a": 1}, r"weights names \['a'\]"),
        ([(Ridge(), AMOUNT), (Ridge(), X)], None, "the same outputs"),
        ([(Ridge(), AMOUNT), (forest(), YES_NO)], None, "classifiers and regressors"),
        ([(forest(), AMOUNT > 1), (forest(), YES_NO)], None, "the same classes"),
        ([(LinearSVC(), YES_NO), (forest(), YES_NO)], None, "LinearSVC gives decision scores"),
    ],
)
def test_a_blend_that_makes_no_sense_is_refused(members, weights, message):
    with pytest.raises(ValueError, match=message):
        Explainer(blend([model.fit(X, y) for model, y in members], weights), X)


def test_members_that_speak_of_different_classes_are_refused():
    import statsmodels.api as sm

    of_the_first = sm.formula.glm("y ~ a", X.assign(y=YES_NO), family=sm.families.Binomial()).fit()
    with pytest.raises(ValueError, match="same classes in the same order"):
        Explainer(blend([light().fit(X, YES_NO), of_the_first]), X)
