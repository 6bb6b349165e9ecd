import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from paribus import Explainer
from paribus.methods.dependence.groups import resolve_groups

ABCD = pd.DataFrame(np.eye(4), columns=list("abcd"))


def resolve(X, groups):
    return resolve_groups(
        Explainer(lambda t: np.zeros(t.shape[0]), X, one_hot=False)._context, groups
    )


def test_groups_cover_every_feature_in_column_order():
    assert resolve(ABCD, None) == (tuple("abcd"), ((0,), (1,), (2,), (3,)))
    assert resolve(ABCD, {"z": "c", "b": ["d", 1]}) == (("a", "b", "z"), ((0,), (1, 3), (2,)))


@pytest.mark.parametrize(
    ("groups", "error", "message"),
    [
        ({"g": ["a", "b"], "h": ["b"]}, ValueError, "'b' is in two groups"),
        ({"a": ["b", "c"]}, ValueError, "named like columns"),
        ({"g": []}, ValueError, "is empty"),
        ({"g": ["e"]}, ValueError, "no feature 'e'"),
        ("automatic", ValueError, "groups must be"),
        ([["a", "b"]], TypeError, "groups must be"),
    ],
)
def test_bad_groups_name_their_cause(groups, error, message):
    with pytest.raises(error, match=message):
        resolve(ABCD, groups)


def test_auto_joins_associated_features_of_any_kind():
    a, b, noise = np.random.default_rng(0).normal(size=(3, 500))
    X = pd.DataFrame({"a": a, "b": b, "near": noise / 4 - a, "band": np.round(a).astype(str)})

    assert resolve(X, "auto") == (("a + near + band", "b"), ((0, 2, 3), (1,)))


@pytest.mark.parametrize("drop_first", [False, True])
@pytest.mark.parametrize("form", ["named", "array", "sparse"])
def test_auto_finds_one_hot_blocks_and_leaves_other_flags(drop_first, form):
    random = np.random.default_rng(0)
    labels = pd.DataFrame({"day": random.integers(0, 7, 600), "size": random.integers(0, 3, 600)})
    X = pd.get_dummies(labels.astype(str), drop_first=drop_first)
    days, width = 7 - drop_first, X.shape[1]
    X = X.assign(is_new=random.random(600) < 0.3, is_big=random.random(600) < 0.3)
    X = X.assign(rare=np.arange(600) == 1, odd=np.arange(600) == 2)
    forms = {"named": X, "array": X.to_numpy(float), "sparse": sparse.csr_matrix(X.to_numpy(float))}

    names, groups = resolve(forms[form], "auto")

    assert groups[:2] == (tuple(range(days)), tuple(range(days, width)))
    assert len(groups) == 6
    assert form != "named" or names[0] == f"day_* ({days} columns)"


def test_auto_finds_blocks_whose_columns_are_mixed_up():
    first, second = np.eye(3)[np.random.default_rng(0).integers(0, 3, (2, 600))]

    assert resolve(np.dstack([first, second]).reshape(600, 6), "auto")[1] == ((0, 2, 4), (1, 3, 5))
