"""A refitted model is noticed, and rows from another table get the model's own predictions."""

import datetime as dt
import pickle

import catboost as cb
import lightgbm as lgb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xgboost as xgb
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge, SGDRegressor
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from paribus import Explainer
from paribus.models.predictor import Predictor
from tests.models.zoo import CAT, FOREST, LGB, PLAIN, XGB, Y

TREES = [
    RandomForestRegressor(**FOREST),
    lgb.LGBMRegressor(**LGB),
    xgb.XGBRegressor(**XGB),
    cb.CatBoostRegressor(**CAT),
]


def check_of(model):
    """What every method of an Explainer does first."""
    return Explainer(model, PLAIN)._current


@pytest.fixture
def calls(monkeypatch):
    """One entry for each call of any model."""
    seen, predict = [], Predictor.predict
    monkeypatch.setattr(Predictor, "predict", lambda *given: seen.append(1) or predict(*given))
    return seen


@pytest.mark.parametrize("model", TREES, ids=lambda model: type(model).__name__)
def test_refitted_trees_raise_and_unchanged_ones_are_not_even_called(model, calls):
    check = check_of(model.fit(PLAIN, Y))
    model.predict(PLAIN)
    calls.clear()
    check()
    assert not calls

    model.fit(PLAIN, -Y)
    with pytest.raises(ValueError, match="refitted"):
        check()


def test_a_booster_that_grows_in_place_is_noticed():
    booster = lgb.Booster({"verbose": -1}, lgb.Dataset(PLAIN, Y))
    booster.update()
    check = check_of(booster)
    booster.update()
    with pytest.raises(ValueError, match="refitted"):
        check()


def test_a_cut_off_that_moves_is_noticed():
    booster = cb.CatBoostClassifier(**CAT).fit(PLAIN, Y > 1)
    fixed = FixedThresholdClassifier(lgb.LGBMClassifier(**LGB), threshold=0.5).fit(PLAIN, Y > 1)
    checks = check_of(booster), check_of(fixed)
    booster.set_probability_threshold(0.2)
    fixed.set_params(threshold=0.2)
    for check in checks:
        with pytest.raises(ValueError, match="changed"):
            check()


def test_any_other_change_of_the_predictions_is_an_error():
    ridge, online = Ridge().fit(PLAIN, Y), SGDRegressor().partial_fit(PLAIN, Y)
    piped = make_pipeline(StandardScaler(), lgb.LGBMRegressor(**LGB)).fit(PLAIN, Y)
    models = ridge, lambda rows: ridge.predict(rows) ** 2, online, piped
    explainers = [Explainer(model, PLAIN) for model in models]
    for explainer in explainers:
        explainer.shap(PLAIN[:1])
    ridge.coef_ *= 2
    online.partial_fit(PLAIN, -Y)
    piped[0].fit(PLAIN + 1)
    for explainer in explainers:
        with pytest.raises(ValueError, match=r"refitted or changed.*Build a new Explainer"):
            explainer.shap(PLAIN[:1])


@pytest.mark.parametrize("method", ["pdp", "ice", "ale", "shap", "importance"])
def test_methods_refuse_a_refitted_model(method):
    model = Ridge().fit(PLAIN, Y)
    explainer = Explainer(model, PLAIN, Y)
    model.fit(PLAIN, -Y)
    with pytest.raises(ValueError, match="refitted"):
        getattr(explainer, method)()


class Centred:
    def predict(self, rows):
        return rows["a"] - rows["a"].mean()


@pytest.mark.filterwarnings("error")
def test_an_equal_refit_a_pickle_and_a_random_model_raise_no_alarm():
    forest = RandomForestRegressor(**FOREST).fit(PLAIN, Y)
    check = check_of(forest)
    forest.fit(PLAIN, Y)
    check()
    pickle.loads(pickle.dumps(check))()
    with pytest.warns(UserWarning, match="is random"):
        check = check_of(lambda rows: np.random.default_rng().normal(size=len(rows)))
    check()
    with pytest.warns(UserWarning, match="depends on the other rows"):
        check = check_of(Centred())
    check()


def cells(table):
    column = table["c"]
    return column.to_pylist() if isinstance(table, pa.Table) else column.to_list()


def by_cell(function):
    return lambda table: np.array([function(cell) for cell in cells(table)], float)


HOURS = pd.date_range("2024", periods=4, freq="h", tz="UTC")
DAYS = [dt.date(2024, 1, day) for day in (1, 2, 3)]


@pytest.mark.parametrize(
    ("X", "other", "function", "message"),
    [
        (HOURS, HOURS.tz_convert("Asia/Tokyo"), lambda t: t.hour, "time zone Asia/Tokyo"),
        (HOURS, HOURS.tz_localize(None), lambda t: t.tzinfo is None, "time zone None"),
        (DAYS, pd.to_datetime(["2024-01-01 18:00"]), lambda t: t.day, "finer times in 'c'"),
        (pd.to_datetime(DAYS), DAYS, lambda t: hasattr(t, "hour"), "dates or times"),
        ([1, 2], [2**60 + 1], lambda n: n % 2, "last digits"),
    ],
)
def test_a_changed_value_is_refused_only_where_it_matters(make_frame, X, other, function, message):
    X, other = make_frame({"c": X}), make_frame({"c": other})
    with pytest.raises(ValueError, match=message):
        Explainer(by_cell(function), X).shap(other)
    assert Explainer(by_cell(lambda _: 3), X).shap(other).predictions[0] == 3


@pytest.mark.parametrize("frame", [pl.DataFrame, pa.table])
@pytest.mark.parametrize(("own", "given"), [(1.0, None), (np.nan, None), (None, np.nan)])
def test_null_and_nan_are_told_apart(frame, own, given):
    X, other = frame({"c": [2.0, own]}), frame({"c": [given, 2.0]})
    with pytest.raises(ValueError, match=f"marks a missing 'c' with {given}"):
        Explainer(by_cell(lambda cell: cell is None), X).shap(other)
    found = Explainer(by_cell(pd.isna), X).shap(other)
    assert found.predictions[:, 0].tolist() == [1, 0]


def test_a_table_of_another_library_is_checked_too():
    explainer = Explainer(by_cell(lambda t: t.hour), pl.DataFrame({"c": HOURS}))
    with pytest.raises(ValueError, match="time zone"):
        explainer.shap(pd.DataFrame({"c": HOURS.tz_convert("Asia/Tokyo")}))


@pytest.mark.parametrize(
    "column",
    [
        lambda values, levels: pd.DataFrame({"c": pd.Categorical(values, levels, ordered=True)}),
        lambda values, levels: pl.DataFrame({"c": pl.Series(values, dtype=pl.Enum(levels))}),
    ],
)
def test_a_new_ordered_level_must_keep_its_place(column):
    X = column(["lo", "hi"], ["lo", "hi"])
    explainer = Explainer(lambda rows: (rows["c"] >= "hi").to_numpy() * 1.0, X)
    with pytest.raises(ValueError, match="levels of 'c' in other places"):
        explainer.shap(column(["mid"], ["lo", "mid", "hi"]))
    with pytest.warns(UserWarning, match="never had"):
        assert explainer.shap(column(["top"], ["lo", "hi", "top"])).predictions[0] == 1


def test_a_row_in_the_form_of_x_or_as_a_dict_costs_no_call_of_the_model(calls):
    X = PLAIN.assign(a=PLAIN["a"].mask(Y > 2), count=PLAIN["count"].astype("category"))
    context = Explainer(lgb.LGBMRegressor(**LGB).fit(X, Y), X)._context
    calls.clear()
    context.including(X[Y > 2][:1], "X")
    context.including({"a": None, "b": 1, "count": 2, "rare": 0.5}, "X")
    assert not calls
