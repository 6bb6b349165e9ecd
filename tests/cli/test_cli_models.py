"""Saved models load safely, and get the table that they were trained on."""

import os
import pickle
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    GradientBoostingRegressor,
    HistGradientBoostingRegressor,
    RandomForestRegressor,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

skops = pytest.importorskip("skops.io")
CITIES = pd.CategoricalDtype(["Zurich", "Porto", "Malmo"])  # not the sorted order
NUMBERS = ["floor area", "rooms"]


@pytest.fixture
def houses(houses, tmp_path):
    plain = houses.replace({"city": {"Zürich": "Zurich", "Malmö": "Malmo"}})
    plain.to_csv(tmp_path / "houses.csv", index=False)
    return plain


def encoded(estimator):
    one_hot = OneHotEncoder(handle_unknown="ignore")
    steps = make_column_transformer((one_hot, ["city"]), remainder="passthrough")
    return make_pipeline(steps, estimator)


def save_xgboost(X, y, name="model.json"):
    xgboost = pytest.importorskip("xgboost")
    model = xgboost.XGBRegressor(
        n_jobs=1, n_estimators=8, max_depth=3, enable_categorical=True
    ).fit(X, y)
    model.save_model(name)
    return model, name


def save_lightgbm(X, y):
    model = (
        pytest.importorskip("lightgbm")
        .LGBMRegressor(n_estimators=8, verbose=-1, n_jobs=1)
        .fit(X, y)
    )
    model.booster_.save_model("model.txt")
    return model, "model.txt"


def save_catboost(X, y):
    catboost = pytest.importorskip("catboost")
    options = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
    model = catboost.CatBoostRegressor(8, depth=3, cat_features=["city"], **options).fit(X, y)
    model.save_model("model.cbm")
    return model, "model.cbm"


def saved_with_skops(model):
    def save(X, y):
        skops.dump(model.fit(X, y), "model.skops")
        return model, "model.skops"

    return save


SAVERS = {
    "xgboost": save_xgboost,
    "xgboost binary": lambda X, y: save_xgboost(X, y, "model.ubj"),
    "lightgbm": save_lightgbm,
    "catboost": save_catboost,
    "histogram boosting": saved_with_skops(HistGradientBoostingRegressor(max_iter=5)),
    "forest pipeline": saved_with_skops(encoded(RandomForestRegressor(3, max_depth=4))),
    "boosting pipeline": saved_with_skops(encoded(GradientBoostingRegressor(n_estimators=5))),
}


@pytest.mark.parametrize("save", SAVERS.values(), ids=SAVERS)
def test_a_saved_model_gives_its_own_predictions_on_a_rearranged_file(run, houses, save):
    X = houses.drop(columns="price").astype({"city": CITIES})
    model, path = save(X, houses["price"])
    shown = houses["city"] != "Porto"
    rearranged = houses[shown].iloc[:, ::-1].assign(remarks="12 kg").rename(columns=str.upper)
    rearranged.to_csv("other.csv", index=False)

    table = run(f"pdp other.csv --model {path} -f city").table().set_index("CITY")

    for city in ("Zurich", "Malmo"):
        changed = X[shown].assign(city=city).astype({"city": CITIES})
        assert table["value"][city] == pytest.approx(model.predict(changed).mean(), rel=1e-5)


@pytest.mark.parametrize("save", [save_xgboost, save_lightgbm])
def test_boosters_get_integer_categories_as_in_training(run, houses, save):
    X = houses[NUMBERS].astype({"rooms": pd.CategoricalDtype([5, 3, 1, 2, 4])})
    model, path = save(X, houses["rooms"] ** 2)
    table = run(f"pdp houses.csv --model {path} -f rooms").table().set_index("rooms")
    expected = model.predict(X.assign(rooms=4).astype({"rooms": X["rooms"].dtype})).mean()
    assert table["value"][4] == pytest.approx(expected, rel=1e-5)


def test_xgboost_gets_labels_that_are_not_ascii(run, houses):
    frame = houses.replace({"city": {"Zurich": "Zürich", "Porto": "東京"}})
    frame.to_csv("world.csv", index=False)
    X = frame[["city", "rooms"]].astype({"city": "category"})
    model, path = save_xgboost(X, frame["price"])
    table = run(f"pdp world.csv -m {path} -f city").table().set_index("city")
    expected = model.predict(X.assign(city="東京").astype(X.dtypes)).mean()
    assert table["value"]["東京"] == pytest.approx(expected, rel=1e-5)


def test_labels_are_written_as_the_encoder_learned_them(run, houses):
    X = houses[["city", "rooms"]].assign(city=" " + houses["city"])
    model, path = saved_with_skops(encoded(LinearRegression()))(X, houses["price"])
    values = run(f"pdp houses.csv -m {path} -f city").table()["value"]
    assert values.max() == pytest.approx(model.predict(X.assign(city=" Zurich")).mean())


def pickled(*steps):
    def save(X, y):
        joblib.dump(model := make_pipeline(*steps, LinearRegression()).fit(X, y), "model.pkl")
        return model, "model.pkl"

    return save


def save_imputed(X, y):
    """Behind an imputer, the encoder does not know its column's name."""
    steps = make_pipeline(
        SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore")
    )
    return pickled(make_column_transformer((steps, ["city"]), remainder="passthrough"))(X, y)


LEARNERS = {
    "encoder": pickled(encoded(LinearRegression())[0]),
    "imputed": save_imputed,
    "category_encoders": lambda X, y: pickled(
        pytest.importorskip("category_encoders").OneHotEncoder()
    )(X, y),
    "lightgbm": save_lightgbm,
    "xgboost": save_xgboost,
    "catboost": save_catboost,
}


@pytest.mark.parametrize("save", LEARNERS.values(), ids=LEARNERS)
def test_labels_that_the_model_learned_are_never_retyped(run, save):
    for labels in (
        ["01", "1", "02"],
        ["NA", "EU"],
        ["true", "false"],
        ["2024-01-31", "2024-02-29"],
    ):
        X = pd.DataFrame(
            {"city": pd.Categorical(labels * 60), "rooms": np.repeat([1, 2], 30 * len(labels))}
        )
        model, path = save(X, X["city"].cat.codes * 10.0)
        expected = pd.Series(model.predict(X)).groupby(X["city"], observed=True).mean()
        X.to_csv("x.csv", index=False)
        X.astype({"city": str}).to_parquet("x.parquet")
        for file in ("x.csv", "x.parquet") if save is LEARNERS["encoder"] else ("x.csv",):
            table = run(f"pdp {file} -m {path} --trust-pickle -f city --engine generic").table()
            np.testing.assert_allclose(table["value"], expected, atol=1e-4)


@pytest.mark.parametrize(("labels", "stray"), [([False, True], "yes"), ([1, 2, 3], "?")])
def test_a_stray_cell_does_not_turn_the_models_labels_into_text(run, labels, stray):
    X = pd.DataFrame({"city": labels * 9})
    _, path = LEARNERS["encoder"](X, 1.0 * X["city"])
    pd.DataFrame({"city": [*labels * 9, stray]}).to_csv("x.csv", index=False)
    assert repr(stray) in run(f"pdp x.csv -m {path} --trust-pickle --categorical city").error()


class Chatty:
    def predict(self, X):
        print("predicting")
        os.write(1, b"[Warning] from compiled code\n")
        return np.asarray(X["rooms"], float)


def test_what_a_model_prints_stays_out_of_the_table(run, houses):
    joblib.dump(Chatty(), "m.pkl")
    outcome = run("pdp houses.csv -m m.pkl --trust-pickle -f rooms")
    assert outcome.table()["value"].tolist() == [1, 2, 3, 4, 5]
    assert "from compiled code" in outcome.err


def test_classes_that_the_model_learned_are_never_retyped(run, houses):
    y = np.where(houses["rooms"] > 3, "NA", "01")
    joblib.dump(DecisionTreeClassifier().fit(houses[NUMBERS], y), "m.pkl")
    houses.assign(y=y).to_csv("y.csv", index=False)
    outcome = run("importance y.csv -m m.pkl --trust-pickle -t y --loss error_rate")
    assert outcome.table()["importance"][0] > 0.3
    assert "left out" not in outcome.err


def test_a_lightgbm_file_is_refused_wherever_it_is_cut(run, houses):
    X = houses[["city", "rooms"]].astype({"city": CITIES})
    text = Path(save_lightgbm(X, houses["price"])[1]).read_text()
    for place in ("leaf_value", "feature_importances", "[learning_rate", "end of param", '"Porto'):
        Path("cut.txt").write_text(text[: text.rindex(place) + 4])
        assert "cut.txt" in run("pdp houses.csv -m cut.txt").error()


def test_a_label_unseen_in_training_is_named(run, houses):
    X = houses[["city", "rooms"]].astype({"city": CITIES})
    houses.replace({"city": {"Porto": "Oslo"}}).to_csv("new.csv", index=False)
    outcome = run("pdp new.csv -f city -m", save_lightgbm(X, houses["price"])[1])
    assert "never saw. They are ['Oslo']" in outcome.err
    assert "Oslo" in set(outcome.table()["city"])
    assert "['Oslo']" in run("pdp new.csv -m", save_xgboost(X, houses["price"])[1]).error()


def test_a_missing_column_is_named(run, houses):
    _, path = save_lightgbm(houses[NUMBERS], houses["price"])
    assert "['floor_area']" in run(f"pdp houses.csv -m {path} --drop", "floor area").error()


def test_a_model_without_names_takes_the_remaining_columns_in_order(run, houses):
    model, path = saved_with_skops(LinearRegression())(houses[NUMBERS].to_numpy(), houses["price"])
    assert "--drop" in run(f"pdp houses.csv -m {path} -t price").error()
    outcome = run(f"pdp houses.csv -m {path} -t price --drop city --drop garden -f rooms")
    np.testing.assert_allclose(np.diff(outcome.table()["value"]), model.coef_[1])
    assert "no column names" in outcome.err


def test_an_early_stopped_xgboost_model_keeps_its_stop(run, houses):
    xgboost = pytest.importorskip("xgboost")
    X, y = houses[NUMBERS], houses["price"]
    model = xgboost.XGBRegressor(n_jobs=1, early_stopping_rounds=5)
    model.fit(X[:120], y[:120], eval_set=[(X[120:], y[120:])], verbose=False).save_model("m.json")
    first = run("pdp houses.csv -m m.json -f rooms").table()["value"][0]
    assert first == pytest.approx(model.predict(X.assign(rooms=1)).mean(), rel=1e-5)


def test_classes_name_the_outputs_of_a_model_trained_on_codes(run, houses):
    xgboost = pytest.importorskip("xgboost")
    dear = houses["price"] > 1500
    xgboost.XGBClassifier(n_jobs=1, n_estimators=5).fit(houses[NUMBERS], dear).save_model("m.json")
    houses.assign(kind=np.where(dear, "dear", "cheap")).to_csv("kinds.csv", index=False)
    command = "importance kinds.csv -m m.json -t kind"
    assert "--classes" in run(command).error()
    table = run(f"{command} --classes cheap --classes dear").table()
    assert table["feature"][0] == "floor area"
    assert table["importance"][0] > 0.3
    assert "'dear'" in run(f"{command} --classes cheap --classes other").error()
    assert "model has 2" in run(f"{command} --classes cheap --classes dear --classes x").error()
    curve = run("pdp kinds.csv -m m.json -f rooms --engine tree --classes cheap --classes dear")
    assert set(curve.table()["output"]) == {"dear"}


def test_classes_counted_from_one_are_not_mistaken_for_the_models_codes(run, houses):
    lightgbm = pytest.importorskip("lightgbm")
    band = 1 + np.digitize(houses["floor area"], [700, 1400])
    model = lightgbm.LGBMClassifier(n_estimators=5, verbose=-1, n_jobs=1).fit(houses[NUMBERS], band)
    model.booster_.save_model("m.txt")
    houses.assign(band=band).to_csv("bands.csv", index=False)
    options = "bands.csv -m m.txt -t band"
    assert "--classes" in run(f"importance {options}").error()

    options += " --classes 1 --classes 2 --classes 3"
    means = run(f"pdp {options} -f rooms").table().groupby("output")["value"].first()

    assert means.index.tolist() == [1, 2, 3]
    assert means.to_numpy() == pytest.approx(
        model.predict_proba(houses[NUMBERS].assign(rooms=1)).mean(axis=0)
    )
    assert run(f"importance {options}").table()["importance"][0] > 0.3


class LeavesAMark:
    def __reduce__(self):
        return Path.touch, (Path("mark"),)


@pytest.mark.parametrize("name", ["model.pkl", "model.joblib", "model.PICKLE"])
def test_a_pickle_is_not_opened_without_trust(run, houses, name):
    Path(name).write_bytes(pickle.dumps(LeavesAMark()))
    assert "--trust-pickle" in run(f"pdp houses.csv -m {name}").error()
    assert not Path("mark").exists()


@pytest.mark.parametrize("name", ["m.json", "m.txt", "m.cbm", "m.skops", "m.bin"])
@pytest.mark.parametrize("content", [pickle.dumps(LeavesAMark()), b""], ids=["pickle", "empty"])
def test_a_file_of_another_kind_is_refused_in_one_line(run, houses, name, content):
    Path(name).write_bytes(content)
    assert name in run(f"pdp houses.csv -m {name}").error()
    assert not Path("mark").exists()


def test_a_trusted_pickle_loads(run, houses):
    model = LinearRegression().fit(houses[NUMBERS], houses["price"])
    joblib.dump(model, "model.joblib", compress=3)
    table = run("pdp houses.csv -m model.joblib --trust-pickle -f rooms").table()
    np.testing.assert_allclose(np.diff(table["value"]), model.coef_[1])


def test_unusual_skops_types_load_only_with_the_flags_that_the_refusal_gives(run, houses):
    saved_with_skops(KNeighborsRegressor())(houses[NUMBERS], houses["price"])
    flags = run("pdp houses.csv -m model.skops").error().partition(", pass ")[2]
    assert "--trust-type sklearn.neighbors._kd_tree.KDTree" in flags
    assert len(run(f"pdp houses.csv -m model.skops -f rooms {flags}").table()) == 5


@pytest.mark.parametrize("damage", ["child", "feature", "histogram"])
def test_a_skops_tree_that_points_out_of_bounds_is_refused(run, houses, damage):
    X, y = houses[NUMBERS], houses["price"]
    if damage == "histogram":
        model = HistGradientBoostingRegressor(max_iter=2).fit(X, y)
        model._predictors[1][0].nodes["right"][0] = 10**6
    else:
        model = GradientBoostingRegressor(n_estimators=2).fit(X, y)
        tree = model.estimators_[1, 0].tree_
        (tree.children_left if damage == "child" else tree.feature)[0] = 10**6
    skops.dump(model, "model.skops")
    assert "damaged" in run("pdp houses.csv -m model.skops").error()


@pytest.mark.parametrize(
    ("package", "words", "remedy"),
    [
        ("skops", "-m houses.csv --model-format skops", 'pip install ".[files]"'),
        ("pyarrow", "-t price -o out.parquet", 'pip install ".[files]"'),
        ("distributed", "-t price --scheduler tcp://127.0.0.1:1", 'pip install ".[dask]"'),
        ("xgboost", "-m houses.csv --model-format xgboost", "pip install xgboost"),
    ],
)
def test_a_missing_package_names_its_remedy(run, houses, monkeypatch, package, words, remedy):
    monkeypatch.setitem(sys.modules, package, None)
    assert remedy in run(f"pdp houses.csv {words}").error()


def hour_of_day(rows):
    return 1.0 * rows["at"].dt.hour


def test_a_model_that_reads_the_clock_needs_the_zone_of_summer_and_winter_times(run):
    Path("t.csv").write_text("at\n2024-01-01 09:00+01:00\n2024-07-01 11:00+02:00\n")
    Path("m.pkl").write_bytes(pickle.dumps(hour_of_day))
    asked = "shap t.csv -m m.pkl --trust-pickle --wide"
    assert "Pass its zone, such as --timezone" in run(asked).err
    assert run(f"{asked} --timezone Europe/Oslo").table()["at"].tolist() == [-1, 1]
