"""CatBoost's target statistics, also of combinations of columns, against CatBoost itself."""

import pickle
from functools import cache

import catboost as cb
import numpy as np
import pandas as pd
import pytest
from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from paribus import Explainer
from paribus.engines.contract import Sweep
from paribus.models.libraries.catboost import trees as reader

QUIET = {"thread_count": 1, "verbose": 0, "allow_writing_files": False, "depth": 4}
LABELLED = ["shop", "day", "member"]


def make_table(n, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "price": np.where(rng.random(n) < 0.1, np.nan, rng.normal(size=n)),
            "shop": rng.choice(list("abcdefgh"), n),
            "size": rng.normal(size=n),
            "day": rng.integers(5, size=n),
            "member": rng.choice(["yes", "no"], n),
        }
    )
    shop = X["shop"].map(ord)
    y = (shop + X["day"]) % 3 + shop % 2 * 2 * (X["price"] > 0) + (X["member"] == "no") * (shop % 4)
    return X, y + X["size"] + 0.1 * rng.normal(size=n)


X, Y = make_table(400, 0)
NEW = make_table(6, 1)[0].assign(shop=["a", "b", "new", "c", "d", "new"], day=[0, 9, 1, 2, 3, 9])
SETTINGS = {
    "regressor": (cb.CatBoostRegressor, Y, {"nan_mode": "Max"}),
    "classifier": (cb.CatBoostClassifier, Y > 2, {}),
    "classes": (cb.CatBoostClassifier, np.digitize(Y, [1.5, 3.5]), {}),
    "means": (
        cb.CatBoostRegressor,
        Y,
        {
            "simple_ctr": ["BinarizedTargetMeanValue"],
            "combinations_ctr": ["Borders:TargetBorderCount=3"],
        },
    ),
    "one-column": (cb.CatBoostRegressor, Y, {"iterations": 30}),
    "depthwise": (cb.CatBoostRegressor, Y, {"iterations": 30, "grow_policy": "Depthwise"}),
}


@cache
def fitted(name):
    """CatBoost combines columns only from 200 iterations on."""
    kind, y, settings = SETTINGS[name]
    model = kind(**{**QUIET, "iterations": 200, **settings}, cat_features=LABELLED).fit(X, y)
    engines = [Explainer(model, X[:60], y[:60], engine=each) for each in ("tree", "generic")]
    return model, *engines


def close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-9, atol=1e-9)


def test_the_models_combine_labels_with_labels_numbers_and_one_hot_columns():
    listed = reader._export(fitted("regressor")[0])["features_info"]["ctrs"]
    later_parts = {part["combination_element"] for each in listed for part in each["elements"][1:]}
    assert later_parts == {"cat_feature_value", "float_feature", "cat_feature_exact_value"}


@pytest.mark.parametrize("name", SETTINGS)
def test_every_method_gives_the_quantities_of_the_generic_engine(name):
    def answers(ex):
        effects = [*ex.ice(grid=6).values(), ex.pdp(("price", "shop"), grid=3), ex.ale("price")]
        shap = ex.shap(NEW, background=X[:5], method="exact")
        shuffled = ex.importance(n_repeats=2, groups={"two": ["day", "price"]})
        return [each.values for each in (*effects, shap, shuffled)]

    _, on_trees, generic = fitted(name)
    for found, expected in zip(answers(on_trees), answers(generic), strict=True):
        close(found, expected)


@pytest.mark.parametrize("name", ["regressor", "classifier", "one-column"])
def test_training_covers_give_catboosts_own_shap_values(name):
    """Its own values for trees that are not symmetric do not add up, so they are no reference."""
    model, on_trees, _ = fitted(name)
    rows = pd.concat([X[:20], NEW], ignore_index=True)
    own = model.get_feature_importance(cb.Pool(rows, cat_features=LABELLED), type="ShapValues")
    found = on_trees.shap(rows, background="training")
    close(found.values[..., 0], own[:, :-1])
    close(found.base_values[0], own[0, -1])


def test_groups_and_pairs_by_training_covers_add_up():
    model, on_trees, _ = fitted("regressor")
    grouped = on_trees.shap(NEW, background="training", groups={"two": ["day", "price"]})
    close(grouped.values.sum(axis=1)[:, 0] + grouped.base_values, model.predict(NEW))
    pairs = on_trees.shap_interactions(NEW, background="training").values
    close(pairs.sum(axis=2), on_trees.shap(NEW, background="training").values)
    close(pairs, pairs.swapaxes(1, 2))


def test_curves_by_training_covers_are_refused_for_combinations():
    with pytest.raises(ValueError, match="combine columns"):
        fitted("regressor")[1].pdp("size", background="training")


def test_statistics_work_behind_a_pipeline_and_after_pickling():
    model, on_trees, _ = fitted("regressor")
    piped = Explainer(make_pipeline(FunctionTransformer().fit(X), model), X[:60], engine="tree")
    close(pickle.loads(pickle.dumps(piped)).pdp("shop").values, on_trees.pdp("shop").values)


def test_one_targets_statistics_never_serve_another():
    one = cb.CatBoostRegressor(**QUIET, iterations=10, cat_features=tuple(LABELLED))
    model = MultiOutputRegressor(one).fit(X, np.c_[Y, -X["size"]])
    found, expected = (Explainer(model, X, engine=e).pdp("shop") for e in ("auto", "generic"))
    close(found.values, expected.values)


def test_a_model_whose_statistics_are_too_large_is_called_instead(monkeypatch):
    monkeypatch.setattr(reader, "_MAX_BYTES", 1000)
    explainer = Explainer(fitted("one-column")[0], X)
    assert explainer.engine == "generic"
    assert "target statistics" in explainer.engine_reason


def reloaded(tmp_path, kind):
    numbers, path = X[["size", "day"]].to_numpy(), str(tmp_path / "model")
    cb.CatBoostRegressor(**QUIET, iterations=5).fit(numbers, Y).save_model(path, format=kind)
    model = cb.CatBoostRegressor().load_model(path, format=kind)
    explainer = Explainer(model, numbers)
    close(explainer.shap(numbers[:3]).predictions[:, 0], model.predict(numbers[:3]))
    return explainer


def test_a_model_from_onnx_is_called_since_its_export_would_crash(tmp_path):
    assert "ONNX" in reloaded(tmp_path, "onnx").engine_reason


def test_a_model_without_covers_is_read_but_refuses_the_training_background(tmp_path):
    explainer = reloaded(tmp_path, "coreml")
    assert explainer.engine == "tree"
    for method in explainer.shap, explainer.shap_interactions, explainer.pdp:
        with pytest.raises(ValueError, match="training"):
            method(background="training")


def test_a_number_that_statistics_combine_jumps_only_where_the_splits_say():
    engine = fitted("regressor")[1]._context.engine
    rows, sweep = engine.schema.read(X), Sweep((0,), np.linspace(-3, 3, 400)[:, None])
    (curves,) = engine.curves(rows, [sweep], "raw")
    jumps = (np.abs(np.diff(curves, axis=1)) > 1e-9).any(axis=(0, 2))
    counts = engine.splits().may_jump(rows[0], sweep)

    assert counts[jumps].all()
    assert 0 < jumps.sum() <= counts.sum() < 100
