"""Tables and steps as people make them: names that overlap, stacked frames, steps across rows."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from paribus import Explainer


def categories(n=400, **levels):
    random = np.random.default_rng(0)
    return pd.DataFrame({name: random.choice(each, n) for name, each in levels.items()})


def first(rows):
    return 1.0 * rows.iloc[:, 0]


@pytest.mark.parametrize("drop_first", [False, True])
def test_a_category_is_folded_though_its_name_starts_that_of_another(drop_first):
    table = categories(loan=["boat", "car", "home_new", "home_old"], loan_grade=list("ABC"))
    explainer = Explainer(first, pd.get_dummies(table, drop_first=drop_first))
    assert explainer.features == ("loan", "loan_grade")
    assert len(explainer.pdp("loan").values) == 4


def test_a_flag_with_the_same_start_stays_beside_the_block():
    table = categories(education=["low", "mid", "high"], education_abroad=[0, 1])
    assert Explainer(first, pd.get_dummies(table)).features == ("education_abroad", "education")


def test_one_row_with_two_dummies_set_folds_no_part_of_the_block():
    table = pd.get_dummies(categories(tag=list("abcd")), dtype=int)
    table.iloc[0] = [1, 1, 0, 0]
    assert Explainer(first, table).features == tuple(table)


def test_counterfactuals_never_set_two_rare_dummies_of_one_name():
    table = pd.get_dummies(
        pd.Series(["e"] * 36 + ["s"] * 36 + ["n"] * 528), prefix="reg", dtype=int
    )
    explainer = Explainer(lambda rows: rows.reg_e + rows.reg_s, table[["reg_e", "reg_s"]])
    assert explainer.counterfactuals(rows=[100], target=(2, None)).to_frame().empty


def test_a_fresh_series_fits_frames_that_were_stacked():
    X = pd.concat([pd.DataFrame({"x": [0.0, 1, 2]}), pd.DataFrame({"x": [3.0, 4]})])
    assert Explainer(first, X, pd.Series(X.x.to_numpy())).importance().baseline == 0


def test_shap_of_rows_without_their_clusters_claims_no_error():
    X = pd.DataFrame({"x": np.random.default_rng(0).normal(size=30).repeat(5)})
    found = Explainer(first, X, clusters=np.arange(150) // 5).shap(X).importance()
    assert np.isnan(found.std_error).all()
    assert "clusters are not known" in repr(found)


ACROSS_ROWS = {
    "largest": lambda rows: rows.assign(k=rows.k / rows.k.max()),
    "smallest": lambda rows: rows.assign(k=rows.k - rows.k.min()),
    "neighbour": lambda rows: rows.ffill().bfill(),
    "median": lambda rows: rows.fillna(rows.median()),
}


@pytest.mark.filterwarnings("ignore:The model gives a row a prediction")
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", ACROSS_ROWS)
def test_a_step_that_looks_across_rows_is_found_out_and_is_no_refit(name, seed):
    random, n = np.random.default_rng(seed), 400
    k, day = random.integers(0, 5, n), random.integers(1, 29, n)
    X = pd.DataFrame(
        {"k": 1.0 * k, "day": np.where(random.random(n) < 0.2, np.nan, 20240100 + day)}
    )
    model = make_pipeline(
        FunctionTransformer(ACROSS_ROWS[name]), HistGradientBoostingRegressor(max_iter=5)
    )
    explainer = Explainer(model.fit(X, k + day / 9), X)
    assert explainer.engine == "generic"
    assert explainer.pdp("k").values.shape == (5, 1)


def test_a_step_that_scales_by_the_largest_value_is_pointed_out():
    X = pd.DataFrame({"k": np.arange(200.0) % 5})
    with pytest.warns(UserWarning, match="depends on the other rows"):
        Explainer(lambda rows: rows.k / rows.k.max(), X)


def test_monotonicity_takes_whole_numbers_for_exact():
    X = pd.DataFrame({"x": np.arange(10.0)})
    prices = Explainer(lambda rows: np.where(rows.x > 4, 199_999.0, 200_000.0), X)
    assert not prices.monotonicity({"x": "up"}).holds


def test_small_periods_of_unchanged_rows_seldom_show_a_large_psi():
    old, new = (pd.DataFrame({"x": np.random.default_rng(i).normal(size=1000)}) for i in (0, 1))
    psi = Explainer(first, old).drift(new, by=np.arange(1000) // 50).to_frame()["psi"]
    assert (psi > 0.25).mean() <= 0.1


def test_drift_points_out_a_spoilt_offset_and_impossible_dummies():
    X = pd.get_dummies(categories(city=list("abc")), dtype=int).assign(known=np.arange(400) / 400)
    explainer = Explainer(first, X, offset="known", link="identity")
    assert explainer.drift(X).notes == ()
    offset, dummies = explainer.drift(X.assign(known=X.known + 2, city_b=1)).notes
    assert offset.startswith("The offset has moved")
    assert f"in {(X.city_b == 0).sum()} new rows" in dummies
