"""Columns in another order are refused exactly where the model would mistake them."""

import lightgbm as lgb
import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import VotingRegressor
from sklearn.linear_model import Ridge
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputRegressor

from paribus import Explainer
from tests.models.zoo import BITS, CLASSES, LGB, PLAIN, TARGETS, Y, case, optional

pytestmark = pytest.mark.filterwarnings("ignore")

REVERSED = PLAIN.iloc[:, ::-1]


class Service:
    def __init__(self, prepare):
        self.parts, self.prepare = {"model": Ridge().fit(PLAIN, Y)}, prepare

    def predict(self, rows):
        return self.parts["model"].predict(self.prepare(rows))


def closure():
    booster = lgb.LGBMRegressor(**LGB).fit(PLAIN, Y).booster_
    return lambda rows: np.exp(booster.predict(rows))


@pytest.mark.parametrize(
    "build",
    [
        lambda: MultiOutputRegressor(lgb.LGBMRegressor(**LGB)).fit(PLAIN, TARGETS),
        lambda: CalibratedClassifierCV(lgb.LGBMClassifier(**LGB), cv=2).fit(PLAIN, BITS),
        lambda: OneVsRestClassifier(lgb.LGBMClassifier(**LGB)).fit(PLAIN, CLASSES),
        lambda: VotingRegressor([("one", lgb.LGBMRegressor(**LGB))]).fit(PLAIN, Y),
        lambda: TransformedTargetRegressor(lgb.LGBMRegressor(**LGB)).fit(PLAIN, Y),
        lambda: optional("statsmodels.api.OLS")(Y, PLAIN).fit(),
        lambda: Service(np.asarray),
        closure,
    ],
)
def test_no_wrapper_hides_the_order_of_training(build):
    with pytest.raises(ValueError, match=r"'rare' in another place.*\['a', 'b', 'count', 'rare'\]"):
        Explainer(build(), REVERSED)


def test_a_wrapper_that_picks_by_name_takes_any_order():
    formula = optional("statsmodels.formula.api.ols")("y ~ a + b + count + rare", PLAIN.assign(y=Y))
    for model in (Service(lambda rows: rows[PLAIN.columns]), formula.fit()):
        found = Explainer(model, REVERSED).shap(REVERSED[:3]).predictions[:, 0]
        np.testing.assert_allclose(found, model.predict(PLAIN[:3]))


def test_glum_is_refused_in_another_order_also_with_a_categorical_column():
    glum = case("glum-levels")
    with pytest.raises(ValueError, match="takes columns by position"):
        Explainer(glum.model, glum.X[["b", "a", "count", "city", "flag"]])
