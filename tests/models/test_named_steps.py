"""Which column of X is behind each column that another library's step makes."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeRegressor

from paribus import Explainer
from paribus.data.table.schema import Schema
from paribus.models.libraries.sklearn.steps import owners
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


@pytest.mark.parametrize("last", [Ridge(), DecisionTreeRegressor(random_state=0)], ids=repr)
@pytest.mark.parametrize("kind", ["joined", "joined and wrapped", "NestedCVWrapper", "Polynomial"])
def test_encoders_that_join_columns_or_are_wrapped_follow_the_model(kind, last):
    encoder = optional("category_encoders.TargetEncoder")()
    if "joined" in kind:
        if "composite_cols" not in encoder.get_params():
            pytest.skip("needs category_encoders 2.13")
        encoder.set_params(composite_cols=[("a_b", "a")])  # "a_b|a" starts like a column of "a"
    if kind != "joined":
        wrapper = "PolynomialWrapper" if kind == "Polynomial" else "NestedCVWrapper"
        encoder = optional(f"category_encoders.wrapper.{wrapper}")(encoder)
    y = pd.Series(((X["a"] == "c") ^ (X["a_b"] == "x")) * (1 + (X["u"] > 9)))
    model = make_pipeline(encoder, last).fit(X, y)

    expected = Explainer(lambda rows: model.predict(rows), X).shap(X[:2], method="exact")
    np.testing.assert_allclose(Explainer(model, X).shap(X[:2]).values, expected.values, atol=1e-9)


@pytest.mark.parametrize("drop", [None, "first", "if_binary"])
@pytest.mark.parametrize("most", [None, 1, 3])
def test_one_hot_columns_are_counted_with_dropped_and_rare_levels(drop, most):
    step = OneHotEncoder(drop=drop, max_categories=most).fit(X[["a", "u", "v"]])
    expected = ["auv".index(name[0]) for name in step.get_feature_names_out()]
    assert owners([step], Schema.of(X[["a", "u", "v"]])).tolist() == expected


def test_column_transformer_has_the_private_record_of_each_branchs_columns():
    step = make_column_transformer((StandardScaler(), ["v", "u"])).fit(X)
    assert step._transformer_to_input_indices["standardscaler"] == [3, 2]


def test_a_linear_model_behind_such_steps_has_exact_shap_values():
    model = make_pipeline(optional("category_encoders.OneHotEncoder")(), Ridge()).fit(X, Y)
    values = Explainer(model, X).shap()

    assert values.exact
    np.testing.assert_allclose(values.values[:, 2, 0], model[-1].coef_[4] * (X["u"] - 9.5))
