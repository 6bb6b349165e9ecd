"""Which column of X is behind each column that another library's step makes."""

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from paribus import Explainer
from paribus.data.table.schema import Schema
from paribus.models.pipelines.columnwise import owners
from paribus.models.tree_model import Unsupported
from tests.models.zoo import optional

pytestmark = pytest.mark.filterwarnings("ignore")

# The level "b_y" of "a" would pass for the level "y" of "a_b".
X = pd.DataFrame({"a": ["b_y", "c"] * 10, "a_b": list("xxzz") * 5, "u": np.arange(20.0), "v": 1.5})
Y = np.arange(20.0) % 7


@pytest.mark.parametrize(
    ("path", "settings", "expected"),
    [
        ("category_encoders.OneHotEncoder", {"use_cat_names": True}, [0, 0, 1, 1, 2, 3]),
        ("category_encoders.SumEncoder", {}, [0, 1, 2, 3]),
        ("category_encoders.MultiHotEncoder", {"cols": ["a_b"]}, [0, 1, 1, 2, 3]),
        ("category_encoders.CatBoostEncoder", {}, [0, 1, 2, 3]),
        ("feature_engine.encoding.OneHotEncoder", {}, [2, 3, 0, 0, 1, 1]),
        ("feature_engine.creation.CyclicalFeatures", {"variables": ["u"]}, [0, 1, 2, 3, 2, 2]),
        ("skrub.TableVectorizer", {}, [0, 1, 2, 3]),
        ("skrub.DropCols", {"cols": ["a_b"]}, [0, 2, 3]),
        ("skrub.Cleaner", {"drop_if_constant": True}, [0, 1, 2]),
        ("skrub.ApplyToCols", {"transformer": StandardScaler(), "cols": ["u", "v"]}, [0, 1, 2, 3]),
    ],
)
def test_each_output_is_traced_to_its_column(path, settings, expected):
    step = optional(path)(**settings).fit(X, Y)
    assert owners([step], Schema.of(X)).tolist() == expected


@pytest.mark.parametrize(
    ("path", "settings"),
    [
        (
            "feature_engine.creation.RelativeFeatures",
            {"variables": ["u"], "reference": ["v"], "func": ["mul"]},
        ),
        ("feature_engine.imputation.RandomSampleImputer", {}),
        ("skrub.ApplyToCols", {"transformer": PCA(), "cols": ["u", "v"]}),
    ],
)
def test_steps_that_mix_columns_or_rows_are_not_traced(path, settings):
    with pytest.raises(Unsupported, match="not known to act column by column"):
        owners([optional(path)(**settings).fit(X, Y)], Schema.of(X))


def test_a_linear_model_behind_such_steps_has_exact_shap_values():
    model = make_pipeline(optional("category_encoders.OneHotEncoder")(), Ridge()).fit(X, Y)
    values = Explainer(model, X).shap()

    assert values.exact
    np.testing.assert_allclose(values.values[:, 2, 0], model[-1].coef_[4] * (X["u"] - 9.5))
