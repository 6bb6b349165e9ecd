"""The shortcut for a few rows gives the pipeline's own columns."""

import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler, TargetEncoder

from paribus import Explainer
from tests.methods.shap.definition import mixed_model, mixed_table

X = mixed_table(80)
X.loc[::7, "city"] = np.nan


def one_hot(**options):
    return OneHotEncoder(handle_unknown="ignore", **options), ["city", "member"]


ENCODERS = {
    "dense": lambda: make_column_transformer(one_hot(), remainder=SimpleImputer()),
    "sparse": lambda: make_column_transformer(
        (StandardScaler(), ["age"]), one_hot(), sparse_threshold=1
    ),
    "frame": lambda: make_column_transformer(
        one_hot(sparse_output=False), remainder="passthrough"
    ).set_output(transform="pandas"),
    "labels alone": lambda: make_column_transformer((TargetEncoder(), ["city"])),
}


@pytest.mark.filterwarnings("ignore:X has labels")
@pytest.mark.parametrize("kind", ENCODERS)
def test_lone_rows_get_the_values_of_the_whole_table_without_the_encoder(kind, monkeypatch):
    forest = RandomForestRegressor(3, max_depth=5, random_state=0)
    model = make_pipeline(ENCODERS[kind](), forest).fit(X, mixed_model(X))
    explainer, rows = Explainer(model, X), mixed_table(20, 1)
    rows.loc[1, "city"], rows.loc[2, "city"] = np.nan, "Rome"
    together = explainer.shap(rows)
    for i in range(3):
        alone = explainer.shap(rows[i : i + 1])
        np.testing.assert_allclose(alone.values, together.values[i : i + 1], atol=1e-12)
        np.testing.assert_allclose(alone.predictions[0], model.predict(rows[i : i + 1]))

    explainer.shap(rows[:1])
    for encoder in (OneHotEncoder, TargetEncoder):
        monkeypatch.setattr(encoder, "transform", lambda *_: pytest.fail("it was encoded again"))
    np.testing.assert_allclose(explainer.shap(rows[3:4]).values, together.values[3:4], atol=1e-12)
