"""The object that a service ships: the same values, and none of X's rows."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    HistGradientBoostingRegressor,
    RandomForestRegressor,
    VotingRegressor,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import paribus
from paribus import Explainer
from paribus.engines.tree.shapley import planning


def customers(n, seed):
    """Every amount, account number and address is one customer's own."""
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "income": np.where(random.random(n) < 0.1, np.nan, random.lognormal(size=n)),
            "debt": random.normal(size=n),
            "account": random.integers(2**40, 2**50, n),
            "city": random.choice(["Oslo", "Lima", "Pune"], n),
            "mail": [f"customer{each}@example.org" for each in random.integers(10**9, size=n)],
        },
        index=[f"label-{seed}-{i}" for i in range(n)],
    )


def outcome(table):
    return table.income.fillna(3) + table.debt * (table.city == "Lima")


TRAINING, X, NEW = customers(200, 0), customers(301, 1), customers(5, 2)
NUMBERS, WEIGHTS = ["income", "debt"], 1 + np.arange(len(X)) % 4


def piped(model, classes=False):
    encode = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["city"]), (SimpleImputer(), NUMBERS)
    )
    y = outcome(TRAINING)
    return make_pipeline(encode, model).fit(
        TRAINING, np.digitize(y, [1, 2]) if classes else y.abs()
    )


def booster():
    return GradientBoostingRegressor(n_estimators=8, random_state=0)


def dummies(table):
    cities = pd.Categorical(table.city, ["Lima", "Oslo", "Pune"])
    return pd.get_dummies(table[NUMBERS].assign(city=cities))


def with_shop(table):
    return table.assign(shop=[f"shop-of-{i % 25}" for i in range(len(table))])


def with_offset(table):
    return table.assign(known=table.debt / 7)


CASES = {
    "booster": lambda: (piped(booster()), {}),
    "classes": lambda: (piped(GradientBoostingClassifier(n_estimators=4), classes=True), {}),
    "linear": lambda: (piped(LogisticRegression(), classes=True), {}),
    "sum": lambda: (piped(VotingRegressor([("a", booster()), ("b", Ridge())])), {}),
    "blend": lambda: (paribus.blend({"a": piped(booster()), "b": piped(Ridge())}), {}),
    "weights": lambda: (piped(booster()), {"sample_weight": WEIGHTS}),
    "clusters": lambda: (piped(Ridge()), {"clusters": "shop", "form": with_shop}),
    "offset": lambda: (
        piped(booster()),
        {"offset": "known", "link": "identity", "form": with_offset},
    ),
    "exposure": lambda: (piped(PoissonRegressor()), {"exposure": WEIGHTS}),
    "dummies": lambda: (
        HistGradientBoostingRegressor(max_iter=5).fit(dummies(TRAINING), outcome(TRAINING)),
        {"form": dummies},
    ),
}


def rows_found(pickled):
    """The customers of whom the bytes hold anything, in any form that Paribus gives a cell."""

    def forms(row):
        numbers = [each for each in (row.income, row.debt, row.debt / 7) if not np.isnan(each)]
        yield from (np.array(each, kind).tobytes() for each in numbers for kind in ("<f8", ">f8"))
        yield from (np.float64(np.float32(each)).tobytes() for each in numbers)
        yield from (np.array(row.account, kind).tobytes() for kind in ("<f8", "<i8"))
        yield from (row.mail.encode(), row.Index.encode() + b"\x94", b"shop-of-")

    return sum(any(form in pickled for form in forms(row)) for row in X.itertuples())


@pytest.mark.filterwarnings("ignore:X has labels.*mail")
@pytest.mark.parametrize("case", CASES)
def test_it_gives_the_explainers_values_and_holds_no_row(case):
    model, options = CASES[case]()
    form = options.pop("form", lambda table: table)
    explainer = Explainer(model, form(X), **options)
    expected = explainer.shap(form(NEW))
    served = explainer.for_serving()
    served.shap(form(X)[:3])
    pickled = pickle.dumps(served)

    assert rows_found(pickle.dumps(explainer)) == len(X)
    assert rows_found(pickled) == 0
    found = pickle.loads(pickled).shap(form(NEW).drop(columns="shop", errors="ignore"))
    assert (found.features, found.units, found.exact) == (expected.features, expected.units, True)
    assert_allclose(found.values, expected.values, atol=1e-10)
    assert_allclose(found.base_values, expected.base_values)
    assert_allclose(found.predictions, expected.predictions)


@pytest.mark.filterwarnings("ignore:.* has labels.*mail")
@pytest.mark.parametrize(
    "options",
    [{"background": "training"}, {"background": X[:40]}, {"groups": {"money": NUMBERS}}],
)
def test_it_takes_the_arguments_of_shap(options):
    explainer = Explainer(piped(booster()), X)
    served = explainer.for_serving(**options, keep_rows=50)
    assert_allclose(served.shap(NEW).values, explainer.shap(NEW, **options).values, atol=1e-12)
    assert rows_found(pickle.dumps(served)) == 0


@pytest.mark.parametrize("last", [booster, Ridge])
def test_a_new_label_is_explained_with_a_warning_but_a_new_address_without(last):
    model, row = piped(last()), NEW.iloc[0].to_dict()
    served = Explainer(model, X).for_serving()
    with ThreadPoolExecutor(2) as pool:
        assert len(list(pool.map(served.shap, [row] * 4))) == 4
    with pytest.warns(UserWarning, match="city = 'Kyiv'\\."):
        found = served.shap(row | {"city": "Kyiv"})
    total = found.base_values + found.values.sum()
    assert_allclose(total, model.predict(NEW[:1].assign(city="Kyiv")))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.filterwarnings("ignore:.* has labels.*mail")
def test_other_models_hold_only_the_rows_that_are_allowed():
    explainer = Explainer(
        piped(MLPRegressor(hidden_layer_sizes=3, max_iter=5)), X, sample_weight=WEIGHTS
    )
    with pytest.raises(ValueError, match=r"not a sum of .* keep_rows="):
        explainer.for_serving()
    few, every = (explainer.for_serving(keep_rows=n) for n in (20, 1000))

    assert (rows_found(pickle.dumps(few)), "20 real rows" in repr(few)) == (20, True)
    assert b"example.org" not in pickle.dumps(few)
    assert_allclose(every.shap(NEW).values, explainer.shap(NEW).values, atol=1e-12)


def test_a_refusal_names_its_cause(monkeypatch):
    with pytest.raises(ValueError, match='scale="raw"'):
        Explainer(piped(LogisticRegression(), classes=True), X).for_serving(scale="response")
    with pytest.raises(ValueError, match="offset was given as an array"):
        Explainer(piped(Ridge()), X, offset=X.debt, link="identity").for_serving()
    with pytest.raises(ValueError, match="keep_rows must be at least 0"):
        Explainer(piped(Ridge()), X).for_serving(keep_rows=-1)
    monkeypatch.setattr(planning, "SERVED_ENTRIES", 100)
    with pytest.raises(ValueError, match="too deep"):
        Explainer(piped(RandomForestRegressor(2)), X).for_serving()


def test_trees_that_an_explainer_would_not_count_are_served_from_counts(monkeypatch):
    monkeypatch.setattr(planning, "SUMMARY_COUNTS", 0)
    assert rows_found(pickle.dumps(Explainer(piped(booster()), X).for_serving())) == 0


def test_its_size_does_not_grow_with_x_and_a_refit_does_not_reach_it():
    model = piped(booster())
    small, large = (Explainer(model, customers(n, 1)).for_serving() for n in (300, 9000))
    before = small.shap(NEW).values
    model.fit(X, X.debt)
    assert len(pickle.dumps(large)) < len(pickle.dumps(small)) + 100
    assert_allclose(small.shap(NEW).values, before)


def test_it_loads_in_a_new_process_but_not_in_another_version(tmp_path, monkeypatch):
    served, row = Explainer(piped(booster()), X).for_serving(), NEW.dropna().iloc[0].to_dict()
    code = "import pickle, sys; served, row = pickle.load(sys.stdin.buffer); "
    code += "print(served.shap(row).values.sum())"
    pickled = pickle.dumps((served, row))
    done = subprocess.run(
        [sys.executable, "-c", code], input=pickled, capture_output=True, check=True
    )
    assert float(done.stdout) == pytest.approx(served.shap(row).values.sum())

    monkeypatch.setattr(paribus, "__version__", "99.0")
    with pytest.raises(ValueError, match=r"this is Paribus 99\.0\. Make it again"):
        pickle.loads(pickled)


@pytest.mark.filterwarnings("ignore:.* has labels")
@pytest.mark.parametrize("options", [{}, {"scale": "response", "max_evals": 2000}])
def test_an_explainer_keeps_its_plan_for_rows_with_new_labels(options):
    model, row = (
        piped(GradientBoostingClassifier(n_estimators=4), True),
        NEW[:1].assign(city="Kyiv"),
    )
    explainer = Explainer(model, X)
    explainer.shap(X[:1], **options)
    plan, found = explainer._context.memo["shap", "plan"], explainer.shap(row, **options)
    expected = Explainer(model, pd.concat([X, row])).shap(row, background=X, **options)

    assert explainer._context.memo["shap", "plan"] is plan
    assert_allclose(found.values, expected.values, atol=1e-9)
