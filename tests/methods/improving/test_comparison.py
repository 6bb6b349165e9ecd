import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge

from paribus import Explainer, compare


def table(n=500):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(n, 4)), columns=list("abcd"))
    return X, X.sum(axis=1) + 0.1 * random.normal(size=n)


def fitted(X, y, model=LinearRegression, **options):
    return Explainer(model().fit(X, y), X, y, **options)


@pytest.mark.parametrize("container", [pd.DataFrame, np.asarray])
def test_models_that_see_different_halves_are_paired(container):
    X, y = table()
    left, right = container(X[["a", "b"]]), container(X[["c", "d"]])
    models = {"left": fitted(left, y), "copy": fitted(left, y, Ridge), "right": fitted(right, y)}

    result = compare(models)

    best, worst = result.to_frame().iloc[0], result.to_frame().iloc[-1]
    assert result.blend["right"] == pytest.approx(0.5, abs=0.1)
    assert best["blend_loss"] == pytest.approx(1, rel=0.2)
    assert best["shap_similarity"] == 0
    assert abs(best["error_similarity"]) < 0.15
    assert (worst["model_a"], worst["model_b"]) == ("left", "copy")
    assert min(worst["shap_similarity"], worst["error_similarity"]) > 0.99
    assert (result.importance()["right"] > 0).sum() == 2


def test_the_difference_has_the_shap_values_of_the_difference_model():
    X, _ = table(40)
    weights = np.arange(40) % 3 + 1

    def first(rows):
        return rows["a"] * rows["b"]

    def second(rows):
        return rows["b"] * rows["c"] ** 2

    models = {
        "p": Explainer(first, X[["a", "b"]], sample_weight=weights),
        "q": Explainer(second, X[["c", "b"]], sample_weight=weights),
    }
    found = compare(models).difference("p", "q")

    expected = Explainer(
        lambda r: first(r) - second(r), X[["a", "b", "c"]], sample_weight=weights
    ).shap()
    np.testing.assert_allclose(found.values, expected.values, atol=1e-12)
    np.testing.assert_allclose(found.base_values, expected.base_values)


def test_the_scale_is_raw_only_where_all_models_share_it():
    X, y = table(60)
    trees = fitted(X, y > 0, lambda: HistGradientBoostingClassifier(max_iter=5))
    plain = Explainer(lambda rows: 1 / (1 + np.exp(-rows["a"])), X)

    assert compare({"t": trees, "l": fitted(X, y > 0, LogisticRegression)}).units == "log-odds"
    mixed = compare({"p": plain, "t": trees})
    assert (mixed.units, mixed.measure) == ("probability", "log loss")
    with pytest.raises(ValueError, match="raw scales differ"):
        compare({"p": plain, "t": trees}, scale="raw")


def test_the_blend_is_scored_on_rows_that_did_not_choose_its_weight():
    X = np.eye(2)
    models = {
        "p": Explainer(lambda r: r[:, 0] * 0, X, [0, 1]),
        "q": Explainer(lambda r: r[:, 0] * 0 + 1, X, [0, 1]),
    }

    line = compare(models).to_frame().iloc[0]

    # An even blend would score 0.25, but each row chooses the model that is wrong for the other.
    assert (line["weight_a"], line["blend_loss"], line["gain"]) == (0.5, 1, -0.5)


def test_without_y_there_are_no_errors_and_no_blend():
    X, _ = table(40)
    result = compare({"p": Explainer(lambda r: r["a"], X), "q": Explainer(lambda r: -r["a"], X)})

    assert result.to_frame().to_numpy().tolist() == [["p", "q", pytest.approx(-1)]]
    assert result.blend is None
    np.testing.assert_allclose(result.effects["a", "q"].values, -result.effects["a", "p"].values)
    with pytest.raises(ValueError, match="needs the true targets"):
        result.plot(view="blend")


def test_other_rows_or_other_outputs_are_refused():
    X, y = table(40)
    others = {
        "has 40 and 'q' 30": fitted(X[:30], y[:30]),
        "differ in y": fitted(X, -y),
        "differ in sample_weight": fitted(X, y, sample_weight=np.arange(40)),
        "column 'a' differs": Explainer(lambda rows: rows["a"], X[::-1]),
        "predict the same thing": fitted(X, X[["a", "b"]]),
    }
    for message, other in others.items():
        with pytest.raises(ValueError, match=message):
            compare({"p": fitted(X, y), "q": other})
    with pytest.raises(ValueError, match="two or more"):
        compare({"p": fitted(X, y)})


def test_dummies_are_one_feature_in_comparisons_and_their_own_columns_in_a_selection():
    random = np.random.default_rng(0)
    raw = pd.DataFrame({"city": random.choice(list("abc"), 200), "noise": random.normal(size=200)})
    y = 3.0 * (raw["city"] == "b") + random.normal(size=200)
    dummies = pd.get_dummies(raw, drop_first=True)
    folded = Explainer(LinearRegression().fit(dummies, y), dummies, y)
    plain = Explainer(lambda t: 3.0 * (t["city"] == "b"), raw, y)

    found = compare({"plain": plain, "folded": folded}, features="city_b", rows=20)

    assert found.features == ("city", "noise")
    assert list(found.effects) == [("city", "plain"), ("city", "folded")]
    assert len(found.plot(view="effects")) == 1
    assert folded.select_features().selected == ("city_b", "city_c")
