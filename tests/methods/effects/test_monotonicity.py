import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRegressor
from numpy.testing import assert_allclose
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBClassifier

import paribus
from paribus import Explainer
from tests.dask_frames.frames import in_parts
from tests.methods.effects.cases import by_loop, odd_model, odd_table

EXPECTED = {"a": "up", "b": "down"}


def table(n=150):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(n, 3)), columns=["a", "b", "c"])
    return X, X["a"] - X["b"] + X["c"] + random.normal(size=n)


def worst_moves(predict, X, name, points, sign):
    curves = sign * by_loop(predict, X, [{name: point} for point in np.sort(points)])[..., -1]
    return (np.maximum.accumulate(curves, axis=1) - curves).max(axis=1)


def forest_case(X, y):
    """Behind a scaler, with more splits than one piece of a curve holds."""
    forest = RandomForestRegressor(12, random_state=0)
    model = make_pipeline(StandardScaler(), forest).fit(X, y)
    trees = [each.tree_ for each in forest.estimators_]
    cuts = [np.concatenate([t.threshold[t.feature == j] for t in trees]) for j in range(2)]
    return (
        model,
        model.predict,
        [c * model[0].scale_[j] + model[0].mean_[j] for j, c in enumerate(cuts)],
    )


def booster_case(X, y):
    model = LGBMClassifier(n_estimators=6, min_child_samples=5, verbose=-1, n_jobs=1).fit(X, y > 0)
    nodes = model.booster_.trees_to_dataframe()
    cuts = [nodes["threshold"][nodes["split_feature"] == name].to_numpy(float) for name in "ab"]
    return model, model.predict_proba, cuts


@pytest.mark.parametrize("case", [forest_case, booster_case])
def test_trees_are_tried_between_every_two_splits(case):
    X, y = table()
    model, predict, cuts = case(X, y)
    weights = np.random.default_rng(1).integers(0, 4, len(X))

    found = Explainer(model, X, sample_weight=weights).monotonicity(EXPECTED)

    assert found.exact
    assert not found.holds
    for line, own, sign in zip(found.to_frame().itertuples(), cuts, (1, -1), strict=True):
        edges = np.unique(np.r_[own, X[line.feature].agg(["min", "max"])])
        moves = worst_moves(predict, X, line.feature, (edges[1:] + edges[:-1]) / 2, sign)
        assert line.share == pytest.approx(np.average(moves > 1e-9, weights=weights))
        assert line.worst == pytest.approx(moves[weights > 0].max())
        assert line.start < line.end
        again = worst_moves(predict, X.iloc[[line.row]], line.feature, [line.start, line.end], sign)
        assert again == pytest.approx(line.worst)


@pytest.mark.parametrize(
    "model",
    [
        LGBMRegressor(n_estimators=20, monotone_constraints=[1, -1, 0], verbose=-1, n_jobs=1),
        XGBClassifier(n_estimators=20, monotone_constraints=(1, -1, 0), n_jobs=1),
        HistGradientBoostingClassifier(max_iter=20, monotonic_cst=[1, -1, 0]),
        CatBoostRegressor(
            20, monotone_constraints=[1, -1, 0], verbose=0, allow_writing_files=False
        ),
    ],
    ids=lambda model: type(model).__name__,
)
@pytest.mark.parametrize("engine", ["tree", "generic"])
def test_a_booster_fitted_with_constraints_holds(model, engine):
    X, y = table()
    ex = Explainer(model.fit(X, (y > 0) * 1), X, engine=engine)

    found = ex.monotonicity(EXPECTED)

    assert found.holds is True
    assert found.exact == (engine == "tree")
    assert (found.to_frame()[["share", "worst"]] == 0).all(axis=None)
    assert found.to_frame()[["row", "start", "end"]].isna().all(axis=None)
    assert not ex.monotonicity({"a": "down"}, rows=10)


@pytest.mark.parametrize("is_blended", [False, True])
def test_a_dip_far_narrower_than_any_grid_is_found_on_trees(is_blended):
    a = np.r_[np.linspace(0, 100, 50), 40.00001, 40.00002, 40.00003]
    model = DecisionTreeRegressor().fit(a[:, None], np.where(a == 40.00002, a - 7, a.round(2)))
    if is_blended:
        model = paribus.blend({"one": model, "other": model})

    line = Explainer(model, a[:50, None]).monotonicity({0: "up"}).to_frame().iloc[0]

    assert line["worst"] == pytest.approx(7, abs=1e-4)
    assert 40 < line["end"] < 40.00003


def test_a_slow_fall_counts_from_its_peak_and_rows_keep_their_names():
    X = pd.DataFrame({"a": np.arange(101), "b": np.arange(101) % 4}, index=np.arange(101) + 500)
    ex = Explainer(lambda t: -np.abs(t["a"] - 30) * t["b"], X.rename_axis("id"))

    found = ex.monotonicity({"a": "up"}, rows=[4, 6, 7, 8])

    line = ["a", "up", 0.5, 210, 7, 30, 100, 507]
    assert found.to_frame().iloc[0].tolist() == line
    assert not found.exact
    assert "It fails for 1 of 1 features" in repr(found)


@pytest.mark.parametrize("offset", [0, 1e9])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_rounding_noise_is_no_violation(offset, dtype):
    def flat(t):
        a, c = t["a"].astype(dtype), t["c"].astype(dtype)
        return (c + a + dtype(offset)) - a

    assert Explainer(flat, table()[0]).monotonicity({"a": "up"}).holds


def test_dates_flags_and_ordered_categories_have_a_direction(tmp_path):
    grades = pd.Categorical(["low", "mid", "top"] * 4, ["low", "mid", "unused", "top"], True)
    days = pd.date_range("2024-03-25", periods=12, tz="Europe/Oslo")
    X = pd.DataFrame({"grade": grades, "day": days, "flag": np.arange(12) > 5})

    def model(t):
        return 2.0 * (t["grade"] == "mid") + t["day"].dt.day + t["day"].dt.hour + t["flag"]

    found = Explainer(model, X).monotonicity(dict.fromkeys(X, "up"))

    frame = found.to_frame()
    assert frame["worst"].tolist() == [2, 30, 0]
    assert frame["start"][:2].tolist() == ["mid", "2024-03-31 00:00:00+01:00"]
    frame.to_parquet(tmp_path / "lines.parquet")
    found.save(tmp_path / "check.paribus")
    loaded = paribus.load(tmp_path / "check.paribus")
    pd.testing.assert_frame_equal(loaded.to_frame(), frame)
    assert len(loaded.plot()) == 3


def test_each_row_keeps_its_own_offset():
    X, y = table()
    offset = np.log(np.linspace(0.5, 3, len(X)))
    model = LGBMRegressor(objective="poisson", n_estimators=8, verbose=-1, n_jobs=1)
    model.fit(X, np.exp(y / 2).round(), init_score=offset)

    line = Explainer(model, X, offset=offset).monotonicity({"a": "down"}).to_frame().iloc[0]

    moves = worst_moves(model.predict, X, "a", X["a"], -1) * np.exp(offset)
    assert (line["worst"], line["row"]) == (pytest.approx(moves.max()), moves.argmax())


def test_dask_gives_the_same_lines():
    X, y = table()
    model = booster_case(X, y)[0]
    spread = Explainer(model, in_parts(X, [40, 40, 100])).monotonicity(EXPECTED)
    whole = Explainer(model, X).monotonicity(EXPECTED)
    pd.testing.assert_frame_equal(spread.to_frame(), whole.to_frame())


def test_a_model_of_several_classes_needs_the_class():
    X, y = table()
    labels = np.array(["low", "mid", "top"])[np.digitize(y, [-1, 1])]
    ex = Explainer(LogisticRegression().fit(X, labels), X[:20])

    with pytest.raises(ValueError, match="output="):
        ex.monotonicity({"a": "up"})
    verdicts = [ex.monotonicity({"a": "up"}, output=name).holds for name in ("low", "mid", "top")]
    assert verdicts == [False, False, True]


@pytest.mark.parametrize(
    ("expected", "error"),
    [
        (["skewed"], "must map features"),
        ({}, "is empty"),
        ({"skewed": 1}, "'up' or 'down'"),
        ({"skewed": "up", 1: "down"}, "both up and down"),
        ({"label": "up"}, "no order"),
        ({"empty": "up"}, "no values"),
        ({"skewd": "up"}, "skewed"),
    ],
)
def test_a_question_without_an_answer_is_refused(expected, error):
    with pytest.raises((TypeError, ValueError), match=error):
        Explainer(odd_model, odd_table(30)).monotonicity(expected)


def test_the_plot_marks_the_wrong_stretch_of_odd_columns():
    X = odd_table(30)
    names = X.columns.drop(["label", "empty", "no labels", "infinite"])
    found = Explainer(odd_model, X).monotonicity(dict.fromkeys(names, "down"))

    panel = found.plot()[1]

    line = found.to_frame().iloc[1]
    thick = next(each for each in panel.lines if each.get_linewidth() > 5)
    assert_allclose(thick.get_xdata()[[0, -1]], [line["start"], line["end"]])
    assert np.ptp(thick.get_ydata()) == pytest.approx(line["worst"])


def test_a_number_beside_the_target_statistics_of_catboost_is_tried_at_every_split():
    X, y = table()
    X["town"] = np.resize(list("pqrstuvwx"), len(X))
    options = {"cat_features": ["town"], "verbose": 0, "allow_writing_files": False}
    model = CatBoostRegressor(30, **options).fit(X, y + (X["town"] < "t") * 3 * np.sign(X["a"]))

    found = Explainer(model, X).monotonicity({"a": "up"}, rows=list(range(20)))

    assert found.exact
    moves = worst_moves(model.predict, X[:20], "a", X["a"], 1)
    assert (found.worst, found.shares) == pytest.approx((moves.max(), np.mean(moves > 1e-9)))
