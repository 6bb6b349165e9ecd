"""Small fitted models of every family that Paribus reads, and of those that it must not read.

`case(name)` fits one; `TREES` and `FALLBACKS` list the names.
"""

import inspect
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import catboost as cb
import lightgbm as lgb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xgboost as xgb
from scipy import sparse
from sklearn import ensemble as en
from sklearn import preprocessing as pre
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.impute import KNNImputer, MissingIndicator, SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.multioutput import MultiOutputClassifier, MultiOutputRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

N_ROWS = 240


@dataclass(frozen=True)
class Case:
    model: Any
    X: Any
    respond: Callable
    """The model's own response, without any help from Paribus."""
    options: dict = field(default_factory=dict)


def _tables():
    rng = np.random.default_rng(0)
    plain = pd.DataFrame(
        {
            "a": rng.normal(size=N_ROWS),
            "b": rng.normal(size=N_ROWS).astype(np.float32),
            "count": rng.integers(0, 6, N_ROWS),
            "rare": rng.normal(size=N_ROWS) * (rng.random(N_ROWS) < 0.5),
        }
    )
    city = rng.choice(["Oslo", "Zürich", "東京", "Lima", "Accra"], N_ROWS)
    flag = rng.random(N_ROWS) < 0.4
    missing = rng.random(N_ROWS) < 0.15
    signal = (
        plain["a"] * (1 + flag)
        + plain["b"] * (plain["count"] % 2)
        + 2 * np.isin(city, ["Zürich", "Lima"])
        + (plain["rare"] == 0)
        + missing
    ).to_numpy()
    with_nan = plain.assign(a=plain["a"].mask(missing))
    labelled = with_nan.drop(columns="rare").assign(city=city, flag=flag)
    text = labelled.assign(city=labelled["city"].mask(rng.random(N_ROWS) < 0.1))
    order = ["東京", "Oslo", "Lima", "Zürich", "Accra"]
    mixed = text.assign(city=pd.Categorical(text["city"], order))
    return plain, with_nan, labelled, text, mixed, signal


PLAIN, WITH_NAN, LABELLED, TEXT, MIXED, Y = _tables()
REORDERED = MIXED.assign(city=MIXED["city"].cat.reorder_categories(sorted(set(LABELLED["city"]))))
SPARSE = sparse.csr_matrix(PLAIN.to_numpy())
SMALL_DTYPES = PLAIN.astype(np.float32).astype({"count": np.int8})
CODES = WITH_NAN.to_numpy()
BINARY = np.where(Y > 1.5, "yes", "no")
BITS = (Y > 1.5).astype(int)
CLASSES = np.digitize(Y, [0.5, 2.5])
POSITIVE = np.exp(Y / 3)
TARGETS = np.c_[Y, PLAIN["b"] - Y / 2]
LABELS = (TARGETS > 0).astype(int)

FOREST = {"n_estimators": 4, "max_depth": 5, "random_state": 0}
HIST = {"max_iter": 5, "min_samples_leaf": 5}
XGB = {"n_estimators": 5, "max_depth": 3, "n_jobs": 1}
LGB = {"n_estimators": 5, "num_leaves": 8, "min_child_samples": 5, "verbose": -1, "n_jobs": 1}
LGB_LEVELS = {**LGB, "min_data_per_group": 5, "cat_smooth": 1, "max_cat_to_onehot": 2}
LGB_RF = {**LGB, "boosting_type": "rf", "subsample": 0.7, "subsample_freq": 1}
CAT = {"iterations": 6, "depth": 3, "silent": True, "allow_writing_files": False, "thread_count": 1}
CAT_LEVELS = {**CAT, "one_hot_max_size": 10, "cat_features": ["count", "city", "flag"]}


def in_ascii(table):
    """Some versions of XGBoost cannot recode other labels."""
    return table.assign(city=table["city"].cat.rename_categories(ascii))


def own_response(model, table):
    if not hasattr(model, "predict_proba"):
        return model.predict(table)
    scores = model.predict_proba(table)
    return scores[:, 1] if scores.shape[1] == 2 else scores


def fit(model, X, y, explained=None, respond=own_response, options=None, **arguments):
    model.fit(X, y, **arguments)
    shown = X if explained is None else explained
    return Case(model, shown, partial(respond, model), options or {})


def _every_column(model, table):
    return model.predict_proba(table)


def _positive_classes(model, table):
    return np.column_stack([scores[:, 1] for scores in model.predict_proba(table)])


def _all_classes(model, table):
    return np.hstack(model.predict_proba(table))


def _per_label(classifier):
    return fit(MultiOutputClassifier(classifier), WITH_NAN, LABELS, respond=_positive_classes)


def _summed_catboost():
    parts = [cb.CatBoostRegressor(**CAT, random_seed=seed).fit(WITH_NAN, Y) for seed in (0, 1)]
    model = cb.sum_models(parts, [0.3, 0.7])
    return Case(model, WITH_NAN, model.predict)


def _native_catboost(y, kind, summed=False, **settings):
    model = cb.train(cb.Pool(WITH_NAN, y), {**CAT, **settings})
    model = cb.sum_models([model, model], [0.3, 0.9]) if summed else model

    def respond(table):
        scores = model.predict(table, prediction_type=kind)
        return scores[:, 1] if kind == "Probability" and scores.shape[1] == 2 else scores

    return Case(model, WITH_NAN, respond)


def _ranker():
    X = WITH_NAN.drop(columns="rare")
    X.insert(1, "qid", np.arange(N_ROWS) // 20)
    return fit(
        xgb.XGBRanker(**XGB, enable_categorical=True), X.astype({"count": "category"}), CLASSES
    )


def _union_of_picks():
    def branch(names, *steps):
        return make_pipeline(make_column_transformer(("passthrough", names)), *steps)

    union = make_union(
        branch(["city"], one_hot(sparse_output=False)),
        branch(["count"], pre.FunctionTransformer(np.log1p)),
        branch(["a", "b"], pre.StandardScaler()),
    )
    return piped(union, SimpleImputer(), X=LABELLED)


def optional(path):
    """A class or function of a library that the tests can do without."""
    module, _, name = path.rpartition(".")
    return getattr(pytest.importorskip(module), name)


def _resampled():
    steps = columns(one_hot()), optional("imblearn.over_sampling.SMOTE")(random_state=0)
    build = optional("imblearn.pipeline.make_pipeline")
    return fit(build(*steps, lgb.LGBMClassifier(**LGB)), TEXT, BINARY)


def _category_encoders():
    binary = optional("category_encoders.BinaryEncoder")(cols=["city", "count"])
    return piped(binary, optional("category_encoders.TargetEncoder")(cols=["flag"]), X=LABELLED)


def _feature_engine():
    steps = [
        optional("feature_engine.imputation.AddMissingIndicator")(variables=["a"]),
        optional("feature_engine.wrappers.SklearnTransformerWrapper")(SimpleImputer(), ["a", "b"]),
        optional("feature_engine.encoding.OneHotEncoder")(variables=["city"]),
        optional("feature_engine.selection.DropFeatures")(["b"]),
    ]
    return piped(*steps, X=LABELLED)


def _skrub(last):
    when = pd.Timestamp("2024") + pd.to_timedelta(PLAIN["count"] * 50, "D")
    model = optional("skrub.tabular_pipeline")(last)
    return fit(model, TEXT.drop(columns=["b", "flag"]).assign(when=when), Y)


def _embedding():
    vectors = np.c_[PLAIN["b"], PLAIN["a"]].round()
    model = cb.CatBoostClassifier(**CAT, embedding_features=["rare"])
    return fit(model, PLAIN.assign(rare=list(vectors)), BITS)


def _network(X):
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    layers = torch.nn.Linear(4, 3), torch.nn.Dropout(), torch.nn.Tanh(), torch.nn.Linear(3, 2)
    steady = torch.nn.Sequential(layers[0], *layers[2:])

    def respond(table):
        return steady(torch.tensor(np.asarray(table, np.float32))).detach().numpy()

    return Case(torch.nn.Sequential(*layers), X(torch), respond)


def _statsmodels(name, y):
    results = optional(f"statsmodels.{name}")(y, PLAIN).fit(disp=0)
    return Case(results, PLAIN, lambda table: np.asarray(results.predict(table)))


def _glum(X, y, **settings):
    return fit(optional("glum.GeneralizedLinearRegressor")(alpha=0.1, **settings), X, y)


def _survival():
    y = np.rec.fromarrays([BITS == 1, POSITIVE], names="event,time")
    return fit(optional("sksurv.linear_model.CoxPHSurvivalAnalysis")(alpha=1), PLAIN, y)


def _as_text(table):
    return table.astype(str)


def _categorical_forest(kind, y, **settings):
    if "categorical_features" not in inspect.signature(kind).parameters:
        pytest.skip("this scikit-learn has no categories in forests")
    return fit(kind(categorical_features="from_dtype", **settings), MIXED, y, REORDERED)


def _stopped_xgboost():
    model = xgb.XGBRegressor(**{**XGB, "n_estimators": 30}, early_stopping_rounds=3)
    fitted = fit(model, WITH_NAN, Y, eval_set=[(WITH_NAN, (Y + Y.mean()) / 2)], verbose=False)
    assert model.best_iteration + 1 < model.get_booster().num_boosted_rounds()
    return fitted


def _stopped_lightgbm():
    data = lgb.Dataset(WITH_NAN, Y)
    booster = lgb.train(
        {"verbose": -1, "num_threads": 1, "learning_rate": 0.3},
        data,
        30,
        valid_sets=[data.create_valid(WITH_NAN, (Y + Y.mean()) / 2)],
        callbacks=[lgb.early_stopping(3, verbose=False)],
        keep_training_booster=True,
    )
    assert booster.best_iteration < booster.current_iteration()
    return Case(booster, WITH_NAN, booster.predict)


def _native_xgboost(wrapped):
    booster = wrapped.model.get_booster()
    matrix = partial(xgb.DMatrix, enable_categorical=True)
    return Case(booster, wrapped.X, lambda table: booster.predict(matrix(table)))


def _native_lightgbm(wrapped):
    booster = lgb.Booster(model_str=wrapped.model.booster_.model_to_string())
    return Case(booster, wrapped.X, booster.predict)


def _scaled_catboost():
    fitted = fit(cb.CatBoostRegressor(**CAT), WITH_NAN, Y)
    fitted.model.set_scale_and_bias(0.5, 3.0)
    return fitted


def columns(encoder, numeric=None, **settings):
    """Steps for TEXT: `encoder` takes the labels, and `numeric` the numbers."""
    numeric = numeric or make_pipeline(SimpleImputer(add_indicator=True), pre.StandardScaler())
    parts = (encoder, ["city", "flag"]), (numeric, ["a", "count"])
    return make_column_transformer(*parts, **{"remainder": "passthrough", **settings})


def one_hot(**settings):
    return pre.OneHotEncoder(handle_unknown="ignore", **settings)


def piped(*steps, X=TEXT, y=Y, last=None, explained=None):
    last = en.RandomForestRegressor(**FOREST) if last is None else last
    return fit(make_pipeline(*steps, last), X, y, explained)


def _polars_pipeline():
    pytest.importorskip("sklearn", "1.6.1", "1.6.0 cannot pass polars columns through")
    return piped(columns(one_hot()), X=pl.from_pandas(LABELLED))


def _search():
    pipeline = make_pipeline(columns(one_hot()), lgb.LGBMClassifier(**LGB))
    return fit(GridSearchCV(pipeline, {"lgbmclassifier__max_depth": [2, 3]}, cv=2), TEXT, BINARY)


def _as_categories():
    labels = pre.FunctionTransformer(lambda table: table.astype("category"))
    step = make_column_transformer(
        (labels, ["city"]), remainder="passthrough", verbose_feature_names_out=False
    )
    return piped(step.set_output(transform="pandas"), last=lgb.LGBMRegressor(**LGB_LEVELS))


def _xgb(y=Y, X=WITH_NAN, kind=xgb.XGBRegressor, explained=None, **settings):
    return fit(kind(**XGB, **settings), X, y, explained)


def _lgb(y=Y, X=WITH_NAN, kind=lgb.LGBMRegressor, explained=None, **settings):
    return fit(kind(**{**LGB_LEVELS, **settings}), X, y, explained)


def _cat(y=Y, X=WITH_NAN, kind=cb.CatBoostRegressor, explained=None, **settings):
    return fit(kind(**{**CAT, **settings}), X, y, explained)


_xgb_classes = partial(_xgb, kind=xgb.XGBClassifier)
_lgb_classes = partial(_lgb, kind=lgb.LGBMClassifier)
_cat_classes = partial(_cat, kind=cb.CatBoostClassifier)
_hist = partial(en.HistGradientBoostingRegressor, **HIST)
_hist_classes = partial(en.HistGradientBoostingClassifier, **HIST)
_forest = partial(en.RandomForestRegressor, **FOREST)
_forest_classes = partial(en.RandomForestClassifier, **FOREST)
_boosted_classes = partial(en.GradientBoostingClassifier, **FOREST)

TREES = {
    "tree": lambda: fit(DecisionTreeRegressor(random_state=0), WITH_NAN, Y),
    "tree-classes": lambda: fit(DecisionTreeClassifier(max_depth=4), PLAIN, CLASSES),
    "tree-one-leaf": lambda: fit(DecisionTreeRegressor(), PLAIN, np.ones(N_ROWS)),
    "tree-categories": lambda: _categorical_forest(DecisionTreeRegressor, Y, max_depth=5),
    "forest-binary": lambda: fit(_forest_classes(), WITH_NAN, BINARY),
    "forest-targets": lambda: fit(_forest(), WITH_NAN, TARGETS),
    "forest-labels": lambda: fit(_forest_classes(), WITH_NAN, LABELS, respond=_positive_classes),
    "forest-class-targets": lambda: fit(
        _forest_classes(), WITH_NAN, np.c_[CLASSES, BITS], respond=_all_classes
    ),
    "forest-sparse": lambda: fit(_forest(), SPARSE, Y),
    "forest-objects": lambda: fit(_forest(), TEXT.drop(columns="city").to_numpy(object), Y),
    "forest-flagged": lambda: fit(
        _forest(), PLAIN.assign(count=PLAIN["count"] * 7), Y, options={"categorical": ["count"]}
    ),
    "forest-categories": lambda: _categorical_forest(en.RandomForestClassifier, BINARY, **FOREST),
    "extra-trees": lambda: fit(en.ExtraTreesClassifier(**FOREST), WITH_NAN, CLASSES),
    "extra-trees-categories": lambda: _categorical_forest(en.ExtraTreesRegressor, Y, **FOREST),
    "bagging": lambda: fit(en.BaggingClassifier(n_estimators=3, max_features=3), PLAIN, CLASSES),
    "boosting": lambda: fit(en.GradientBoostingRegressor(**FOREST, loss="huber"), PLAIN, Y),
    "boosting-classes": lambda: fit(_boosted_classes(), PLAIN, CLASSES),
    "boosting-exponential": lambda: fit(_boosted_classes(loss="exponential"), PLAIN, BINARY),
    "boosting-from-zero": lambda: fit(_boosted_classes(init="zero"), PLAIN, BINARY),
    "hist-poisson": lambda: fit(_hist(loss="poisson"), WITH_NAN, POSITIVE),
    "hist-categories": lambda: fit(_hist_classes(), MIXED, CLASSES, REORDERED),
    "hist-strings": lambda: fit(_hist_classes(categorical_features=["city", "flag"]), TEXT, BINARY),
    "hist-codes": lambda: fit(_hist(categorical_features=[2]), CODES * 3, Y),
    "hist-polars": lambda: fit(_hist(), pl.from_pandas(MIXED), Y),
    "one-per-target": lambda: fit(MultiOutputRegressor(lgb.LGBMRegressor(**LGB)), MIXED, TARGETS),
    "one-per-count": lambda: fit(
        MultiOutputRegressor(_hist(loss="poisson")), WITH_NAN, np.exp(TARGETS / 3)
    ),
    "one-booster-per-label": lambda: _per_label(lgb.LGBMClassifier(**LGB)),
    "one-forest-per-label": lambda: _per_label(en.RandomForestClassifier(**FOREST)),
    "one-slope-per-label": lambda: _per_label(lgb.LGBMClassifier(**LGB, sigmoid=0.7)),
    "half-precision": lambda: fit(lgb.LGBMRegressor(**LGB), WITH_NAN.astype(np.float16), Y),
    "xgboost": _xgb,
    "xgboost-binary": lambda: _xgb_classes(BITS),
    "xgboost-classes": lambda: _xgb_classes(CLASSES, objective="multi:softmax"),
    "xgboost-two-softmax": lambda: _xgb_classes(BITS, objective="multi:softprob", num_class=2),
    "xgboost-labels": lambda: fit(
        xgb.XGBClassifier(**XGB), WITH_NAN, LABELS, respond=_every_column
    ),
    "xgboost-hinge": lambda: _xgb_classes(BITS, objective="binary:hinge"),
    "xgboost-logitraw": lambda: _xgb_classes(BITS, objective="binary:logitraw"),
    "xgboost-tweedie": lambda: _xgb(POSITIVE, objective="reg:tweedie"),
    "xgboost-quantiles": lambda: _xgb(objective="reg:quantileerror", quantile_alpha=[0.45, 0.5]),
    "xgboost-categories": lambda: _xgb(
        X=in_ascii(MIXED), explained=in_ascii(REORDERED), enable_categorical=True
    ),
    "xgboost-integer-categories": lambda: _xgb(
        X=WITH_NAN.assign(count=pd.Categorical(WITH_NAN["count"] * 7)), enable_categorical=True
    ),
    "xgboost-codes": lambda: _xgb(X=CODES, feature_types=list("qqcq"), enable_categorical=True),
    "xgboost-polars": lambda: _xgb(X=pl.from_pandas(TEXT.drop(columns="city"))),
    "xgboost-arrow": lambda: _xgb(X=pa.Table.from_pandas(WITH_NAN)),
    "xgboost-dart": lambda: _xgb(booster="dart", rate_drop=0.5),
    "xgboost-sentinel": lambda: _xgb(X=WITH_NAN.fillna(-999.9), missing=-999.9),
    "xgboost-sparse": lambda: _xgb(X=SPARSE),
    "xgboost-pruned": lambda: _xgb(tree_method="exact", gamma=20),
    "xgboost-targets": lambda: _xgb(TARGETS),
    "xgboost-vector-leaves": lambda: _xgb(TARGETS, multi_strategy="multi_output_tree"),
    "xgboost-forest": lambda: _xgb(CLASSES, kind=xgb.XGBRFClassifier),
    "xgboost-ranker": _ranker,
    "xgboost-stopped": _stopped_xgboost,
    "xgboost-booster-stopped": lambda: _native_xgboost(_stopped_xgboost()),
    "xgboost-booster": lambda: _native_xgboost(_xgb_classes(BITS, MIXED, enable_categorical=True)),
    "lightgbm": _lgb,
    "lightgbm-binary": lambda: _lgb_classes(BINARY, sigmoid=0.7),
    "lightgbm-classes": lambda: _lgb_classes(CLASSES),
    "lightgbm-one-vs-all": lambda: _lgb_classes(CLASSES, objective="multiclassova"),
    "lightgbm-gamma": lambda: _lgb(POSITIVE, objective="gamma"),
    "lightgbm-square-root": lambda: _lgb(reg_sqrt=True),
    "lightgbm-cross-entropy": lambda: _lgb(BITS, objective="cross_entropy"),
    "lightgbm-softplus": lambda: _lgb(BITS, objective="cross_entropy_lambda"),
    "lightgbm-categories": lambda: _lgb(X=MIXED, explained=REORDERED),
    "lightgbm-ordered": lambda: _lgb(X=MIXED.assign(city=MIXED["city"].cat.as_ordered())),
    "lightgbm-codes": lambda: fit(
        lgb.LGBMRegressor(**LGB_LEVELS), CODES, Y, CODES - 0.25, categorical_feature=[2]
    ),
    "lightgbm-integers": lambda: _lgb(X=(PLAIN.to_numpy() * 8).astype(int) + 2**25),
    "lightgbm-forest": lambda: _lgb(**LGB_RF),
    "lightgbm-forest-binary": lambda: _lgb_classes(BINARY, **LGB_RF),
    "lightgbm-dart": lambda: _lgb(boosting_type="dart", drop_rate=0.5, skip_drop=0),
    "lightgbm-zero-as-missing": lambda: _lgb(zero_as_missing=True),
    "lightgbm-no-missing": lambda: _lgb(use_missing=False),
    "lightgbm-sparse": lambda: _lgb(X=SPARSE),
    "lightgbm-one-leaf": lambda: _lgb(min_child_samples=N_ROWS),
    "lightgbm-booster-stopped": _stopped_lightgbm,
    "lightgbm-booster": lambda: _native_lightgbm(_lgb_classes(BINARY, MIXED, explained=REORDERED)),
    "lightgbm-booster-objects": lambda: _native_lightgbm(
        _lgb(X=CODES, explained=CODES.astype(object))
    ),
    "catboost": _scaled_catboost,
    "catboost-binary": lambda: _cat_classes(BINARY, nan_mode="Max"),
    "catboost-classes": lambda: _cat_classes(CLASSES),
    "catboost-two-softmax": lambda: _cat_classes(BINARY, loss_function="MultiClass"),
    "catboost-one-vs-all": lambda: _cat_classes(CLASSES, loss_function="MultiClassOneVsAll"),
    "catboost-labels": lambda: fit(
        cb.CatBoostClassifier(**CAT, loss_function="MultiLogloss"),
        WITH_NAN,
        LABELS,
        None,
        _every_column,
    ),
    "catboost-poisson": lambda: _cat(POSITIVE, loss_function="Poisson"),
    "catboost-targets": lambda: _cat(TARGETS, loss_function="MultiRMSE"),
    "catboost-uncertainty": lambda: _cat(loss_function="RMSEWithUncertainty"),
    "catboost-one-hot": lambda: _cat(X=LABELLED, **{**CAT_LEVELS, "iterations": 30}),
    "catboost-depthwise": lambda: _cat(X=LABELLED, **CAT_LEVELS, grow_policy="Depthwise"),
    "catboost-lossguide": lambda: _cat_classes(CLASSES, grow_policy="Lossguide"),
    "catboost-target-statistics": lambda: _cat(X=LABELLED, cat_features=["city", "count"]),
    "catboost-by-name": lambda: _cat(explained=WITH_NAN.iloc[:, ::-1]),
    "catboost-sum": _summed_catboost,
    "catboost-sum-binary": lambda: _native_catboost(BITS, "Probability", True, objective="Logloss"),
    "catboost-native-classes": lambda: _native_catboost(
        CLASSES, "Probability", objective="MultiClass"
    ),
    "catboost-native-poisson": lambda: _native_catboost(POSITIVE, "Exponent", objective="Poisson"),
    "pipeline-small-dtypes": lambda: piped(
        pre.StandardScaler(), X=SMALL_DTYPES, last=xgb.XGBRegressor(**XGB)
    ),
    "pipeline-codes-as-text": lambda: piped(
        make_column_transformer(
            (make_pipeline(pre.FunctionTransformer(_as_text), one_hot()), ["count"]),
            remainder="passthrough",
        ),
        X=PLAIN,
    ),
    "pipeline-one-hot": lambda: piped(columns(one_hot(drop="if_binary"))),
    "pipeline-infrequent": lambda: piped(columns(one_hot(max_categories=3), remainder="drop")),
    "pipeline-by-name": lambda: piped(columns(one_hot()), explained=TEXT.iloc[:, ::-1]),
    "pipeline-sparse": lambda: piped(
        columns(one_hot(), sparse_threshold=1), last=xgb.XGBRegressor(**XGB)
    ),
    "pipeline-ordinal": lambda: piped(
        columns(pre.OrdinalEncoder(), "passthrough"), last=_hist(categorical_features=[0])
    ),
    "pipeline-target": lambda: piped(
        columns(pre.TargetEncoder()), y=CLASSES, last=xgb.XGBClassifier(**XGB)
    ),
    "pipeline-bins": lambda: piped(pre.KBinsDiscretizer(4, strategy="uniform"), X=PLAIN),
    "pipeline-scalers": lambda: piped(
        pre.RobustScaler(),
        "passthrough",
        pre.FunctionTransformer(np.arcsinh),
        pre.PowerTransformer(),
        pre.QuantileTransformer(n_quantiles=20),
        pre.MinMaxScaler(copy=False),
        X=CODES,
    ),
    "pipeline-splines": lambda: piped(pre.SplineTransformer(n_knots=3), X=PLAIN),
    "pipeline-union": lambda: piped(make_union(SimpleImputer(), MissingIndicator()), X=WITH_NAN),
    "pipeline-empty-column": lambda: piped(SimpleImputer(), X=WITH_NAN.assign(b=np.nan)),
    "pipeline-selector": lambda: piped(columns(one_hot()), SelectKBest(f_regression, k=5)),
    "pipeline-words": lambda: piped(
        make_column_transformer((CountVectorizer(), "city"), remainder="passthrough"), X=LABELLED
    ),
    "pipeline-frames": lambda: piped(
        columns(one_hot(sparse_output=False)).set_output(transform="pandas"),
        last=cb.CatBoostRegressor(**CAT),
    ),
    "pipeline-categories": _as_categories,
    "pipeline-polars": _polars_pipeline,
    "pipeline-union-of-picks": _union_of_picks,
    "imbalanced-learn": _resampled,
    "category-encoders": _category_encoders,
    "feature-engine": _feature_engine,
    "skrub": lambda: _skrub(_hist()),
    "search": _search,
    "transformed-target": lambda: fit(
        TransformedTargetRegressor(_forest(), func=np.log, inverse_func=np.exp), PLAIN, POSITIVE
    ),
}


class Capped(en.RandomForestRegressor):
    """Differs from its trees only far outside the data."""

    def predict(self, X):
        return np.where(np.asarray(X)[:, 0] > 100, 0, super().predict(X))


class Swapping(pre.StandardScaler):
    def transform(self, X):
        return super().transform(X)[:, ::-1]


def _centred():
    centre = pre.FunctionTransformer(lambda table: table - table.mean())
    return piped(make_column_transformer((centre, ["a"]), remainder="passthrough"), X=PLAIN)


TREES |= {  # behind steps that mix columns
    "pca": lambda: piped(columns(one_hot(sparse_output=False)), PCA(3)),
    "normalizer": lambda: piped(pre.Normalizer(), X=PLAIN),
    "neighbour-imputer": lambda: piped(KNNImputer(), X=WITH_NAN),
    "function": lambda: piped(pre.FunctionTransformer(np.fliplr), X=CODES),
    "subclassed-step": lambda: piped(Swapping(), X=PLAIN),
    "hashed-labels": lambda: piped(
        optional("category_encoders.HashingEncoder")(max_process=1), X=LABELLED
    ),
}
FALLBACKS = {
    "subclass": ("overrides predict", lambda: fit(Capped(**FOREST), PLAIN, Y)),
    "linear-leaves": ("linear models", lambda: _lgb(linear_tree=True)),
    "gblinear": ("gblinear", lambda: fit(xgb.XGBRegressor(booster="gblinear"), PLAIN, Y)),
    "custom-start": (
        "starts from a LinearRegression",
        lambda: fit(en.GradientBoostingRegressor(**FOREST, init=LinearRegression()), PLAIN, Y),
    ),
    "network": (
        "encoded once",
        lambda: piped(columns(one_hot()), last=MLPRegressor(hidden_layer_sizes=4, max_iter=5)),
    ),
    "logistic": (
        "encoded once",
        lambda: piped(columns(one_hot(), sparse_threshold=1), y=CLASSES, last=LogisticRegression()),
    ),
    "passed-flags": (
        "encoded once",
        lambda: piped(
            make_column_transformer(
                (one_hot(sparse_output=False), ["city"]), remainder="passthrough"
            ).set_output(transform="pandas"),
            X=LABELLED.fillna(0),
            last=Ridge(),
        ),
    ),
    "polynomial": (
        "encoded once",
        lambda: piped(columns(pre.TargetEncoder()), pre.PolynomialFeatures(), last=Ridge()),
    ),
    "embedding": ("embedding", _embedding),
    "torch-frame": ("no tree reader", lambda: _network(lambda torch: PLAIN)),
    "torch-tensor": ("no tree reader", lambda: _network(lambda torch: torch.tensor(PLAIN.values))),
    "probit": ("no tree reader", lambda: _statsmodels("api.Probit", BITS)),
    "multinomial": ("no tree reader", lambda: _statsmodels("api.MNLogit", np.arange(N_ROWS) % 3)),
    "glum-levels": (
        "no tree reader",
        lambda: _glum(LABELLED.fillna(0).astype({"city": "category"}), POSITIVE, family="gamma"),
    ),
    "glum-cloglog": (
        "no tree reader",
        lambda: _glum(PLAIN, BITS, family="binomial", link="cloglog"),
    ),
    "glum-formula": ("no tree reader", lambda: _glum(PLAIN, Y, formula="~ a * b + count")),
    "survival": ("no tree reader", _survival),
    "support-vectors": (
        "encoded once",
        lambda: fit(
            make_pipeline(pre.StandardScaler(), SVC()),
            PLAIN,
            BINARY,
            respond=lambda model, table: model.decision_function(table),
        ),
    ),
}
ROW_DEPENDENT = {"centred": _centred}


@cache
def case(name):
    build = FALLBACKS[name][1] if name in FALLBACKS else {**TREES, **ROW_DEPENDENT}[name]
    with warnings.catch_warnings(action="ignore"):
        return build()
