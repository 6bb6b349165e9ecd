import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression

from paribus import Explainer


def table(n=2000, seed=0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(n, 4)), columns=list("abcd"))
    X["city"] = pd.Categorical(random.choice(list("pqrstu"), n))
    X.loc[random.random(n) < 0.1, "d"] = np.nan
    return X, random


def signal(rows):
    return 2 * rows["a"] - rows["b"]


@pytest.mark.parametrize(
    ("rule", "features"),
    [
        ("c > 1", {"c"}),
        ("0 < c < 0.3", {"c"}),
        ("d != d", {"d"}),
        ("city in ['q', 't']", {"city"}),
        ("c > 0.5 and city == 'r'", {"c", "city"}),
        ("c > 0.5 and b < -0.5", {"b", "c"}),
        ("b * c > 0", {"b", "c"}),
    ],
)
def test_a_subgroup_with_corrupted_labels_comes_first(rule, features):
    X, random = table()
    planted = X.eval(rule, engine="python").to_numpy()
    y = signal(X) + random.normal(size=len(X)) * np.where(planted, 4, 1)

    result = Explainer(signal, X, y).errors(top=10, max_evals=200)

    first = result.segments().iloc[0]
    assert set(first["features"]) == features
    assert first["n_rows"] == pytest.approx(planted.sum() / (1 + ("*" in rule)), rel=0.25)
    assert first["loss"] == pytest.approx(16, rel=0.3)
    assert planted[result.to_frame()["row"]].all()


@pytest.mark.parametrize("engine", ["tree", "generic"])
def test_flipped_labels_are_found_for_a_classifier(engine):
    X, _ = table()
    clean = (signal(X) > 0).to_numpy()
    model = HistGradientBoostingClassifier(max_iter=20).fit(X, np.where(clean, "yes", "no"))
    y = np.where(clean ^ ((X["c"] > 0) & (X["city"] == "s")), "yes", "no")

    result = Explainer(model, X, y, engine=engine).errors(top=3, max_evals=200)

    assert set(result.segments()["features"][0]) == {"c", "city"}
    assert result.misclassified.tolist() == np.flatnonzero(model.predict(X) != y).tolist()
    assert (result.to_frame()["feature_1"] == "a").all()


@pytest.mark.parametrize("noise", ["standard_normal", "standard_cauchy"])
def test_noise_alone_gives_no_segment(noise):
    for seed in range(8):
        X, random = table(500, seed)
        X["id"] = random.integers(200, size=500).astype(str)
        y = signal(X) + getattr(random, noise)(500)
        result = Explainer(signal, X, y).errors(top=1, max_evals=100)
        assert result.segments().empty
        assert result.ranges().empty


@pytest.mark.parametrize("unit", [1e-12, 1, 1e12])
def test_a_segment_is_measured_as_it_is_worded_with_the_weights(unit):
    X, random = table()
    misses = unit * random.normal(size=len(X)) * np.where(X["c"] > 1, 4, 1)
    weights = random.integers(0, 4, len(X))
    explainer = Explainer(
        lambda r: unit * signal(r), X, unit * signal(X) + misses, sample_weight=weights
    )

    result = explainer.errors(top=20, max_evals=100)

    first = result.segments().iloc[0]
    inside = X.eval(first["segment"].replace("≤", "<=")).to_numpy()
    for rows, column in ((inside, "loss"), (~inside, "loss_elsewhere")):
        expected = np.average(misses[rows] ** 2, weights=weights[rows])
        assert first[column] == pytest.approx(expected, rel=1e-9, abs=0)
    assert result.rows.tolist() == np.argsort(-(misses**2) * weights)[:20].tolist()
    assert result.ranges()["features"].tolist() == [("c",)]


def test_pushes_are_signed_towards_the_error():
    X = np.array([[1.0, -2.0], [-1.0, 2.0], [0.0, 0.0]])
    result = Explainer(lambda rows: rows.sum(axis=1), X, [-9, 4, 0]).errors(top=2)

    np.testing.assert_allclose(result.pushes, [[1, -2], [1, -2]])
    assert result.to_frame()["feature_1"].tolist() == ["x0", "x0"]
    assert result.to_frame()["feature_2"].isna().all()


def test_among_classes_pushes_favour_the_rival_over_the_true_class():
    X = np.random.default_rng(0).normal(size=(200, 3))
    model = LogisticRegression().fit(X, X.argmax(axis=1))
    y = X.argmax(axis=1)
    y[5] = X[5].argmin()

    result = Explainer(model, X, y).errors()

    contrast = model.coef_[X[5].argmax()] - model.coef_[y[5]]
    assert result.rows[0] == 5
    np.testing.assert_allclose(result.pushes[0], contrast * (X[5] - X.mean(axis=0)))


def test_of_several_targets_the_worst_is_named():
    X = np.random.default_rng(0).normal(size=(50, 2))
    y = pd.DataFrame(X.copy(), columns=["u", "v"])
    model = LinearRegression().fit(X, y)
    y.loc[3, "v"] += 5

    first = Explainer(model, X, y).errors().to_frame().iloc[0]

    assert (first["row"], first["output"]) == (3, "v")


def test_errors_needs_y_and_a_loss_per_row():
    X, _ = table(50)
    with pytest.raises(ValueError, match="errors needs the true targets"):
        Explainer(signal, X).errors()
    with pytest.raises(ValueError, match="loss for each row"):
        Explainer(signal, X, X["a"]).errors(loss="neg_median_absolute_error")
