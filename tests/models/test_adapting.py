"""What the response, its names and its link are, for each kind of model."""

import subprocess
import sys

import catboost as cb
import lightgbm as lgb
import numpy as np
import pytest
import xgboost as xgb
from scipy.special import logit
from sklearn import linear_model as lm
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor, VotingClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from paribus import Explainer
from paribus.data.table.schema import Schema
from paribus.models.adapting import adapt
from paribus.models.linear import is_additive
from tests.models.zoo import BINARY, BITS, CLASSES, LABELS, PLAIN, POSITIVE, WITH_NAN, Y, case

pytestmark = pytest.mark.filterwarnings("ignore")


def adapted(model, targets=None):
    return adapt(model, PLAIN, targets)


@pytest.mark.parametrize(
    ("name", "units"),
    [
        ("forest-binary", "probability"),
        ("boosting-classes", "softmax score"),
        ("boosting-exponential", "log-odds / 2"),
        ("hist-poisson", "log of prediction"),
        ("xgboost", "prediction"),
        ("xgboost-two-softmax", "log-odds"),
        ("xgboost-booster", "log-odds"),
        ("lightgbm-binary", "log-odds / 0.7"),
        ("lightgbm-square-root", "square root of prediction"),
        ("catboost-poisson", "log of prediction"),
        ("search", "log-odds"),
        ("logistic", "softmax score"),
        ("support-vectors", "decision score"),
    ],
)
def test_raw_scale_is_named_by_the_models_link(name, units):
    assert adapt(case(name).model, case(name).X, None).units_of("raw") == units


@pytest.mark.parametrize("name", ["lightgbm-forest-binary", "catboost-two-softmax", "search"])
def test_raw_score_of_a_binary_model_is_the_log_odds_of_its_positive_class(name):
    model, X = case(name).model, case(name).X
    predictor = adapt(model, X, None)

    assert (predictor.outputs, predictor.classes) == (("yes",), ("no", "yes"))
    expected = logit(model.predict_proba(X)[:, 1:])
    np.testing.assert_allclose(predictor.predict(X, "raw"), expected, atol=1e-9)


def test_link_is_dropped_where_a_subclass_changes_the_response():
    class Tempered(lm.LogisticRegression):
        def predict_proba(self, X):
            return 0.25 + super().predict_proba(X) / 2

    assert adapted(Tempered().fit(PLAIN, BINARY)).link is None


def test_link_survives_a_step_that_changes_its_input():
    X = PLAIN.to_numpy()
    model = make_pipeline(StandardScaler(copy=False), lm.LogisticRegression()).fit(X.copy(), BITS)

    assert adapt(model, X.copy(), None).units_of("raw") == "log-odds"


def test_statsmodels_formula_model_has_its_link():
    formulas = pytest.importorskip("statsmodels.formula.api")
    fitted = formulas.logit("y ~ a + b", PLAIN.assign(y=BITS)).fit(disp=0)

    raw = adapted(fitted).predict(PLAIN, "raw")
    np.testing.assert_allclose(raw[:, 0], logit(fitted.predict(PLAIN)))


@pytest.mark.parametrize(
    "build",
    [
        lambda: lm.LogisticRegression().fit(PLAIN, CLASSES * 10).predict,
        lambda: VotingClassifier([("ridge", lm.RidgeClassifier())]).fit(PLAIN, CLASSES * 10),
        lambda: SVC(decision_function_shape="ovo").fit(PLAIN, CLASSES * 10),
        lambda: KMeans(3, n_init=1, random_state=0).fit(PLAIN),
    ],
)
def test_hard_labels_become_class_indicators(build):
    model = build()
    predictor = adapted(model)

    labels = getattr(model, "predict", model)(PLAIN)
    assert (predictor.units, len(predictor.outputs)) == ("class share", 3)
    expected = labels[:, None] == np.array(predictor.outputs)
    np.testing.assert_array_equal(predictor.predict(PLAIN, "response"), expected)


def test_native_softmax_booster_gives_probabilities_and_not_labels():
    model = case("xgboost-classes").model
    found = adapt(model.get_booster(), WITH_NAN, None).predict(WITH_NAN, "response")

    np.testing.assert_allclose(found, model.predict_proba(WITH_NAN), atol=1e-6)


def test_bound_methods_are_their_model_unless_they_give_labels():
    classifier, regressor = case("forest-binary").model, case("tree").model

    assert Explainer(classifier.predict_proba, WITH_NAN).engine == "tree"
    assert Explainer(regressor.predict, WITH_NAN).engine == "tree"
    assert Explainer(classifier.predict, WITH_NAN).engine == "generic"


def test_several_targets_take_their_names_from_y():
    labels = OneVsRestClassifier(lm.LogisticRegression()).fit(PLAIN, LABELS)
    mixed = RandomForestClassifier(2).fit(PLAIN, np.c_[BITS, CLASSES])

    assert adapted(labels, ("p", "q")).outputs == ("p", "q")
    assert adapted(mixed, ("p", "q")).outputs == ("p = 0", "p = 1", "q = 0", "q = 1", "q = 2")


@pytest.mark.parametrize(
    "model",
    [
        lm.LogisticRegression(),
        RandomForestRegressor(),
        make_pipeline(StandardScaler(), SVC()),
        GridSearchCV(lm.Ridge(), {}),
        xgb.XGBClassifier(),
        lgb.LGBMRegressor(),
        cb.CatBoostClassifier(),
    ],
)
def test_unfitted_model_gets_one_clear_error(model):
    with pytest.raises(ValueError, match=r"is not fitted\. Call its fit method"):
        Explainer(model, PLAIN)


@pytest.mark.parametrize("model", [None, "model.pkl", lm.Ridge])
def test_what_is_no_model_is_refused(model):
    with pytest.raises(TypeError, match="fitted"):
        Explainer(model, PLAIN)


@pytest.mark.parametrize("name", ["lightgbm", "lightgbm-booster-stopped", "xgboost"])
def test_booster_is_not_given_its_columns_in_another_order(name):
    with pytest.raises(ValueError, match="in another place"):
        Explainer(case(name).model, WITH_NAN.iloc[:, ::-1])


def test_models_that_start_their_own_threads_are_marked():
    assert adapted(RandomForestRegressor(2, n_jobs=2).fit(PLAIN, Y)).has_own_threads
    assert adapted(case("catboost").model).has_own_threads
    assert not adapted(case("tree").model).has_own_threads
    assert not adapted(case("lightgbm").model).has_own_threads


class Squared(lm.Ridge):
    def predict(self, X):
        return super().predict(X) ** 2


@pytest.mark.parametrize(
    ("model", "y", "scales"),
    [
        (lm.Ridge(), Y, {"raw", "response"}),
        (lm.RidgeClassifier(), CLASSES, {"raw", "response"}),
        (lm.PoissonRegressor(), POSITIVE, {"raw"}),
        (lm.TweedieRegressor(power=0), Y, {"raw", "response"}),
        (make_pipeline(StandardScaler(), lm.LogisticRegression()), BINARY, {"raw"}),
        (lm.SGDClassifier(loss="modified_huber"), BINARY, set()),
        (make_pipeline(PCA(2), lm.Ridge()), Y, set()),
        (Squared(), Y, set()),
    ],
)
def test_additive_scales_are_known_by_type(model, y, scales):
    predictor, schema = adapted(model.fit(PLAIN, y)), Schema.of(PLAIN)

    assert {s for s in ("raw", "response") if is_additive(predictor, schema, s)} == scales


def test_other_models_load_neither_numba_nor_a_booster():
    script = (
        "import sys, paribus; paribus.Explainer(lambda t: t[:, 0], [[1.0], [2.0]]);"
        "print(sorted({'numba', 'xgboost', 'lightgbm', 'catboost', 'torch', 'statsmodels',"
        "'imblearn', 'skrub', 'sksurv', 'feature_engine', 'category_encoders'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
