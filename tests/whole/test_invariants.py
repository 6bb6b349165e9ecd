"""What must hold for any table, model and method, on drawn cases."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from xgboost import XGBClassifier, XGBRegressor

from paribus import Explainer

pytestmark = pytest.mark.filterwarnings("ignore")


def with_missing(rng, values):
    return pd.Series(values).mask(rng.random(len(values)) < 0.2)


NUMBERS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "float32": lambda rng, n: rng.normal(size=n).astype(np.float32),
    "integer": lambda rng, n: rng.integers(-40, 40, n).astype(np.int16),
    "two_values": lambda rng, n: rng.integers(0, 2, n),
    "constant": lambda rng, n: np.full(n, 3.5),
    "mostly_zero": lambda rng, n: rng.exponential(size=n) * (rng.random(n) < 0.1),
    "outlier": lambda rng, n: np.append(rng.normal(size=n - 1), 1e15),
    "some_missing": lambda rng, n: with_missing(rng, rng.normal(size=n)),
}
LABELS = {
    "text": lambda rng, n: rng.choice(["a", "b", "c d"], n),
    "flag": lambda rng, n: rng.random(n) < 0.4,
    "category": lambda rng, n: pd.Categorical(
        rng.choice(["x", "y", "z"], n), ["x", "y", "z", "zz"]
    ),
}
UNUSED = {
    "text_with_missing": lambda rng, n: with_missing(rng, rng.choice(["a", "b"], n)),
    "all_missing": lambda rng, n: np.full(n, np.nan),
    "infinite": lambda rng, n: rng.choice([-np.inf, 0, 1, 2, np.inf], n),
    "nullable": lambda rng, n: with_missing(rng, rng.integers(0, 9, n)).astype("Int64"),
    "zoned": lambda rng, n: pd.to_datetime(rng.integers(0, 10**9, n), unit="s", utc=True),
}
COLUMNS = NUMBERS | LABELS | UNUSED
SMALL = {"n_estimators": 4, "max_depth": 4, "n_jobs": 1, "random_state": 0}
MODELS = [
    (ensemble.RandomForestRegressor, ensemble.RandomForestClassifier, SMALL),
    (
        ensemble.HistGradientBoostingRegressor,
        ensemble.HistGradientBoostingClassifier,
        {"max_iter": 4, "min_samples_leaf": 2},
    ),
    (XGBRegressor, XGBClassifier, SMALL),
    (LGBMRegressor, LGBMClassifier, {**SMALL, "min_child_samples": 2, "verbose": -1}),
]
METHODS = {
    "pdp": lambda ex, pair: ex.pdp(grid=6),
    "raw pdp": lambda ex, pair: ex.pdp([pair[0], pair], grid=4, scale="raw"),
    "ice": lambda ex, pair: ex.ice(grid=5, centered=True),
    "ale": lambda ex, pair: ex.ale(bins=4),
    "ale of a pair": lambda ex, pair: ex.ale([pair], bins=3, total=True),
    "m_plot": lambda ex, pair: ex.m_plot(bins=4),
    "importance": lambda ex, pair: ex.importance(loss="mse", n_repeats=2),
    "conditional": lambda ex, pair: ex.importance(loss="mse", n_repeats=2, conditional=True),
    "shap": lambda ex, pair: ex.shap(),
    "grouped shap": lambda ex, pair: ex.shap(groups={"both": list(pair)}, scale="response"),
    "shap_interactions": lambda ex, pair: ex.shap_interactions(),
}


@st.composite
def cases(draw):
    """A fitted pipeline with its table, target and weights, and two of its features."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n = draw(st.sampled_from([12, 40]))
    others = draw(st.lists(st.sampled_from(list(COLUMNS)[1:]), min_size=1, max_size=4, unique=True))
    names = draw(st.permutations(["normal", *others]))
    X = pd.DataFrame({name: COLUMNS[name](rng, n) for name in names})
    signal = X["normal"] + rng.normal(size=n)
    n_classes = draw(st.sampled_from([0, 0, 2, 3]))
    size = draw(st.sampled_from([1.0, 1e12, 1e-12]))
    y = pd.qcut(signal, n_classes, labels=False) if n_classes else size * signal
    regressor, classifier, options = draw(st.sampled_from(MODELS))
    encode = make_column_transformer(
        ("passthrough", [name for name in names if name in NUMBERS]),
        (OneHotEncoder(sparse_output=False), [name for name in names if name in LABELS]),
    )
    model = make_pipeline(encode, (classifier if n_classes else regressor)(**options)).fit(X, y)
    weights = np.append(1, rng.integers(0, 4, n - 1)) if draw(st.booleans()) else None
    return model, X, y.to_numpy(), weights, tuple(names[:2])


def numbers(result):
    """The estimates of any result, as one array."""
    effects = result.values() if callable(result.values) else [result]
    parts = [
        getattr(e, name, None) for e in effects for name in ("values", "missing", "individual")
    ]
    return np.concatenate([np.ravel(part) for part in parts if part is not None])


def assert_close(first, second, size, precision):
    np.testing.assert_allclose(first, second, rtol=0, atol=precision * size)


def size_of(y, method):
    return np.abs(y).max() ** (2 if method in ("importance", "conditional") else 1)


@given(cases(), st.sampled_from(list(METHODS)))
def test_engines_agree_and_leave_their_inputs_alone(case, method):
    model, X, y, weights, pair = case
    before = X.copy(), y.copy(), model.predict(X)
    tree, generic = (
        METHODS[method](Explainer(model, X, y, sample_weight=weights, engine=engine), pair)
        for engine in ("tree", "generic")
    )
    single_precision = isinstance(model[-1], XGBRegressor | XGBClassifier)
    assert_close(
        numbers(tree), numbers(generic), size_of(y, method), 1e-5 if single_precision else 1e-10
    )
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(tree)).to_frame(), tree.to_frame())
    pd.testing.assert_frame_equal(X, before[0])
    np.testing.assert_array_equal(y, before[1])
    np.testing.assert_array_equal(model.predict(X), before[2])


@given(cases(), st.sampled_from(["auto", "sampling"]), st.sampled_from(["raw", "response"]))
def test_shap_adds_up_to_the_prediction(case, method, scale):
    model, X, y, weights, _ = case
    result = Explainer(model, X, sample_weight=weights).shap(
        method=method, scale=scale, max_evals=200 if method == "sampling" else None
    )
    size = np.abs(y).max()
    assert_close(result.values.sum(axis=1) + result.base_values, result.predictions, size, 1e-10)
    assert_close(result.base_values, np.average(result.predictions, 0, weights), size, 1e-10)
    if scale == "response":
        own = getattr(model, "predict_proba", model.predict)(X).reshape(len(X), -1)
        assert_close(result.predictions, own[:, -len(result.outputs) :], size, 1e-5)


@given(cases(), st.sampled_from(list(METHODS)), st.sampled_from([pl.from_pandas, pa.table]))
def test_containers_agree(case, method, convert):
    model, X, y, weights, pair = case
    results = [
        METHODS[method](Explainer(predict, table, y, sample_weight=weights), pair)
        for table, predict in [
            (X.set_axis([7] * len(X)), lambda rows: model.predict(rows)),
            (convert(X), lambda rows: model.predict(rows.to_pandas())),
        ]
    ]
    assert_close(*map(numbers, results), size_of(y, method), 1e-12)


@given(cases(), st.sampled_from(["pdp", "raw pdp", "ale", "ale of a pair", "m_plot"]))
def test_integer_weights_equal_repeated_rows(case, method):
    model, X, y, weights, pair = case
    weights = np.arange(len(X)) % 3 if weights is None else weights
    copies = np.repeat(np.arange(len(X)), weights)
    weighted = METHODS[method](Explainer(model, X, y, sample_weight=weights), pair)
    repeated = METHODS[method](Explainer(model, X.iloc[copies], y[copies]), pair)
    assert_close(numbers(weighted), numbers(repeated), size_of(y, method), 1e-10)
