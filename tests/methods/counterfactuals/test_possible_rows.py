"""An option is a row that could exist, and that passes the user's conditions."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

from paribus import Explainer
from paribus.methods.counterfactuals import counterfactuals


def standardised(X):
    return (X - X.mean()) / X.std()


def imputed(X):
    X = X.mask(np.arange(len(X))[:, None] % [50, 40, 30, 20] == 7)
    return X.fillna(X.mean())


@pytest.mark.parametrize("model", [LinearRegression(), DecisionTreeRegressor(random_state=0)])
@pytest.mark.parametrize("prepare", [standardised, imputed, lambda X: standardised(imputed(X))])
def test_flags_counts_and_terms_get_only_their_real_values(model, prepare):
    random, n = np.random.default_rng(0), 400
    columns = {
        "owner": random.integers(0, 2, n),
        "rooms": random.integers(1, 6, n),
        "term": random.choice([12, 24, 36, 60], n),
        "age": random.integers(18, 75, n),
    }
    X = prepare(pd.DataFrame(columns, dtype=float))
    real = X[(np.arange(n) % 10 != 7)]
    y = standardised(X).sum(axis=1)
    rows = real.index[y[real.index] < -0.5][:6]

    found = Explainer(model.fit(X, y), X).counterfactuals(rows=list(rows), target=(0, None), n=6)

    assert set(found.changes()["feature"]) == set(X)
    assert all(found.table[name].isin(real[name]).all() for name in X)


def test_a_filled_in_mean_adds_no_decimals_to_whole_amounts():
    income = pd.Series(np.random.default_rng(0).integers(1000, 9000, 500), dtype=float)
    X = income.mask(income.index % 9 == 1).pipe(lambda s: s.fillna(s.mean())).to_frame("income")
    ex = Explainer(lambda t: t["income"] / 7, X)
    assert ex.counterfactuals({"income": 1200}, target=(500.1, None)).table.iloc[0, 0] == 3501


@pytest.mark.parametrize(
    ("allowed", "term"), [(None, None), ((12, 120), 72), ((61, 69), 62), ([48, 100], 100)]
)
def test_allowed_values_reach_beyond_x_and_are_not_supported_there(allowed, term):
    X = pd.DataFrame({"term": [12, 24, 36, 60] * 20})
    found = Explainer(lambda t: t["term"], X).counterfactuals(
        rows=[0], target=(62, None), allowed={"term": allowed}
    )
    assert found.table["term"].tolist() == [term] * bool(term)
    assert not found.supported.any()


def test_splits_beyond_x_are_found_where_they_are_allowed():
    x = np.arange(1000.0)[:, None]
    model = DecisionTreeRegressor().fit(x, (x[:, 0] > 700) & (x[:, 0] < 704))
    found = Explainer(model, x[:300]).counterfactuals(
        rows=[0], target=(1, None), allowed={0: (0, 5000)}
    )
    assert found.table.tolist() == [[701]]


def test_a_range_of_ordered_levels_includes_those_that_x_lacks():
    X = pd.DataFrame({"size": pd.Categorical(list("SM") * 5, list("SML"), ordered=True)})
    ex = Explainer(lambda t: t["size"].cat.codes, X)
    found = ex.counterfactuals(rows=[0], target=(2, None), allowed={"size": ("S", "L")})
    assert found.table["size"].tolist() == ["L"]


@pytest.mark.parametrize("prepare", [lambda X: X, standardised])
@pytest.mark.parametrize("order", [["bus", "train", "x"], ["bus", "x", "train"]])
def test_dummies_of_any_name_are_never_set_together(prepare, order):
    random = np.random.default_rng(0)
    travel = random.choice(["car", "bus", "train"], 500, p=[0.8, 0.1, 0.1])
    X = prepare(pd.get_dummies(travel, dtype=int).assign(x=random.random(500))[order])
    ex = Explainer(lambda t: 1.0 * (t["bus"] > 0) + (t["train"] > 0), X)
    car = [int(np.argmax(travel == "car"))]

    assert len(ex.counterfactuals(rows=car, target=(2, None)).unsolved) == 1
    found = ex.counterfactuals(rows=car, target=(1, None), allowed={"bus": [0]})
    assert found.to_frame()["text"].tolist() == ["train in place of none"]
    assert found.table["train"].tolist() == [X["train"].max()]


def test_a_long_number_keeps_every_digit_or_the_table_is_refused():
    X = pd.DataFrame({"a": range(30), "account": 2**60 + 1 + 7 * np.arange(30)})
    asked = {"rows": [3], "target": (10, None), "fixed": "account"}
    with pytest.raises(ValueError, match=r"'account'.*categorical="):
        _ = Explainer(lambda t: t["a"], X).counterfactuals(**asked).table
    found = Explainer(lambda t: t["a"], X, categorical="account").counterfactuals(**asked)
    assert found.table.to_numpy().tolist() == [[10, 2**60 + 22]]


def purchases():
    random, n = np.random.default_rng(0), 800
    X = pd.DataFrame({name: random.integers(0, 40, n) for name in ("amount", "price", "years")})
    y = X["amount"] + X["years"] / 2
    return HistGradientBoostingRegressor(max_iter=30, max_depth=3).fit(X.assign(price=0), y), X


@pytest.mark.parametrize("engine", ["tree", "generic"])
@pytest.mark.parametrize(
    "where",
    [
        lambda t: t["amount"] <= t["price"],
        lambda t: t["amount"] + t["price"] == 40,
        lambda t: (t["amount"] % 10 == 0) & (t["years"] < 20),
    ],
)
def test_the_nearest_option_that_passes_where_is_found(engine, where):
    """The model ignores the price, so that only the condition can ask for a change there."""
    model, X = purchases()
    rows = X[model.predict(X) < 38].head(5)
    everything = pd.DataFrame(product(range(40), repeat=3), columns=X.columns)
    passing = everything[where(everything) & (model.predict(everything) >= 38)]
    nearest = [(passing - row).abs().sum(axis=1).min() / 39 for _, row in rows.iterrows()]

    found = Explainer(model, X, engine=engine).counterfactuals(rows, target=(38, None), where=where)

    assert where(found.table).all()
    assert_allclose(found.to_frame().groupby("row")["distance"].min(), nearest)


def test_where_finds_round_amounts_and_moves_a_row_that_is_on_target(make_frame):
    X = make_frame({"amount": np.random.default_rng(0).integers(300, 9000, 300)})
    found = Explainer(lambda t: np.asarray(t["amount"]), X).counterfactuals(
        make_frame({"amount": [4321, 1234]}),
        target=(None, 2750),
        where=lambda t: np.asarray(t["amount"]) % 100 == 0,
    )
    assert np.asarray(found.table["amount"]).tolist() == [2700, 1200]


def test_a_missing_answer_of_where_does_not_pass():
    X = pd.DataFrame({"a": range(4), "cap": [9, None, 9, 9]}, dtype="Int64")
    found = Explainer(lambda t: t["a"].astype(float), X).counterfactuals(
        rows=[0, 1], target=(3, None), fixed="cap", where=lambda t: t["a"] <= t["cap"]
    )
    assert (found.rows.tolist(), found.unsolved.tolist()) == ([0], [1])


@pytest.mark.parametrize("changeable", ["years", ["years"], {"years": "up"}])
def test_the_quick_search_changes_only_what_is_changeable(changeable):
    model, X = purchases()
    ex, asked = Explainer(model, X), {"rows": np.arange(20), "target": (38, None)}
    quick = counterfactuals(ex._context, changeable=changeable, quick=True, **asked)
    full = ex.counterfactuals(fixed=["amount", "price"], **asked)
    assert len(full)
    pd.testing.assert_frame_equal(quick.table, full.table)
