"""A block of dummies is explained as the same model behind a OneHotEncoder is."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import paribus
from paribus import Explainer

RNG = np.random.default_rng(0)
RAW = pd.DataFrame(
    {
        "a": RNG.normal(size=240),
        "city": RNG.choice(["Lima", "New_York", "Oslo"], 240),
        "b": RNG.normal(size=240),
    }
)
Y = RAW["a"] * (RAW["city"] == "Oslo") + (RAW["city"] == "Lima") + RAW["b"]
CITIES = ["city_Lima", "city_New_York", "city_Oslo"]
X = pd.get_dummies(RAW)[["a", *CITIES, "b"]]


def price(rows):
    lima, york, oslo = (np.asarray(rows[name], float) for name in CITIES)
    assert (lima + york + oslo <= 1).all()
    return np.asarray(rows["a"]) * oslo + lima + np.asarray(rows["b"])


def blocks_of(table, **options):
    schema = Explainer(lambda rows: np.zeros(rows.shape[0]), table, **options)._context.schema
    return {c.name: c.levels for c in schema.columns if c.name in schema.blocks}


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize(
    ("model", "engine"),
    [
        (GradientBoostingRegressor(n_estimators=10), "tree"),
        (make_pipeline(StandardScaler(), GradientBoostingRegressor(n_estimators=10)), "tree"),
        (make_pipeline(StandardScaler(), Ridge()), "generic"),
        (Ridge(), "generic"),
    ],
)
def test_results_are_those_of_the_model_behind_an_encoder(model, engine):
    steps = ("passthrough", ["a"]), (OneHotEncoder(), ["city"]), ("passthrough", ["b"])
    encoder = make_column_transformer(*steps).fit(RAW)
    ex = Explainer(model.fit(X, Y), X, Y)
    twin = Explainer(make_pipeline(encoder, model), RAW, Y)

    assert (ex.engine, ex.features) == (engine, ("a", "city", "b"))
    for ask in (
        lambda each: each.pdp("city"),
        lambda each: each.pdp(("a", "city"), grid=4),
        lambda each: each.ale("city"),
        lambda each: each.importance(),
        lambda each: each.shap(rows=20),
    ):
        assert_allclose(ask(ex).values, ask(twin).values, atol=1e-9)
    assert_allclose(ex.shap(X[:5]).values, twin.shap(RAW[:5]).values, atol=1e-9)
    pairs = ex.shap_interactions(X[:2]), twin.shap_interactions(RAW[:2])
    assert_allclose(*(each.values for each in pairs), atol=1e-9)


def test_every_container_gives_the_model_its_own_columns(make_frame):
    ex = Explainer(price, make_frame(X.to_dict("list")))

    assert_allclose(
        ex.pdp("city").values[:, 0] - RAW["b"].mean(), [1, 0, RAW["a"].mean()], atol=1e-12
    )
    assert "one-hot: city (3 columns)" in repr(ex)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array, sparse.csc_matrix])
def test_a_mapping_folds_arrays_and_sparse_matrices(container):
    def model(rows):
        return price(pd.DataFrame(sparse.csr_array(rows).toarray(), columns=X.columns))

    table = container(X.to_numpy(float))
    ex = Explainer(model, table, one_hot={"city": [1, 2, 3]})

    assert ex.features == ("x0", "city", "x4")
    assert_allclose(ex.pdp("city").values, Explainer(price, X).pdp("city").values)
    assert_allclose(ex.shap(table[:4]).values.sum(axis=(1, 2)), Y[:4] - Y.mean(), atol=1e-9)


@pytest.mark.parametrize("one_hot", ["auto", {"city": CITIES[1:]}])
def test_dask_folds_as_memory_does_also_where_one_partition_lacks_a_level(one_hot):
    dd = pytest.importorskip("dask.dataframe")
    table = X.drop(columns="city_Lima").sort_values("city_Oslo", ignore_index=True)

    def model(rows):
        return rows["a"] * rows["city_Oslo"] + rows["city_New_York"]

    frame = dd.from_pandas(table, npartitions=3)
    spread, whole = (Explainer(model, each, one_hot=one_hot) for each in (frame, table))

    pd.testing.assert_frame_equal(spread.pdp("city").to_frame(), whole.pdp("city").to_frame())
    assert_allclose(whole.shap(frame).compute(), whole.shap().values[..., 0])
    bad = dd.from_pandas(table.assign(city_Oslo=table["city_Oslo"] | (table.index < 150)), 3)
    assert blocks_of(bad) == {}
    with pytest.raises(ValueError, match=r"in row \d+, but these columns are the one feature"):
        Explainer(model, bad, one_hot={"city": CITIES[1:]})


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("c_x c_y c_z", {"c": ("x", "y", "z")}),
        ("c=x c=y other", {"c": ("x", "y", "(other)")}),
        ("C(c)[T.x] C(c)[T.y] other", {"C(c)": ("x", "y", "(other)")}),
        ("home_type_own home_type_rent home_type_none", {"home_type": ("own", "rent", "none")}),
        ("c_New_York c_New_Delhi c_Oslo", {"c": ("New_York", "New_Delhi", "Oslo")}),
        ("t_-1.5 t_-1.0 t_-1.2", {"t": ("-1.5", "-1.0", "-1.2")}),
        ("t_[0,1) t_[1,2) t_[2,3)", {"t": ("[0,1)", "[1,2)", "[2,3)")}),
        ("is_x is_y is_z", {}),
        ("cat__has_x cat__has_y cat__has_z", {}),
        ("a_x a_y a_z", {}),
        ("x y z", {}),
    ],
)
def test_a_block_is_named_by_the_start_of_its_columns(names, expected):
    assert blocks_of(X.set_axis(["a", *names.split(), "b"], axis=1)) == expected


def test_columns_stay_apart_without_good_evidence():
    rare = pd.DataFrame({"flag_x": np.arange(300) < 30, "flag_y": np.arange(300) >= 240})
    floats = X.astype(float)

    assert blocks_of(rare) == {}  # they would have met 6 times
    assert list(blocks_of(rare.assign(flag_y=np.arange(300) >= 230))) == ["flag"]
    assert blocks_of(X, one_hot=False) == {}
    for last in ([1, 1, 0], [np.nan, 0, 0], [0, 0, 1e-3]):
        floats.loc[239, CITIES] = last
        assert "city_Oslo" in Explainer(lambda rows: rows["a"], floats).features


def test_a_level_that_x_lacks_can_still_be_explained():
    ex = Explainer(price, X[~X["city_Oslo"]])

    assert_allclose(ex.shap(X).predictions[:, 0], Y)


def test_positions_count_the_columns_of_x_and_a_member_leads_to_its_block():
    ex = Explainer(price, X, Y)

    assert [ex.pdp(key).features[0] for key in (3, "city_Oslo", 4, -1)] == ["city"] * 2 + ["b"] * 2
    assert list(ex.split("city")) == ["Lima", "New_York", "Oslo"]
    assert ex.importance(groups={"city": CITIES}).features == ex.features


def test_columns_that_are_no_features_keep_their_places():
    array = np.c_[np.arange(240) // 4, X, np.ones(240)].astype(float)
    options = {"clusters": 0, "offset": 6, "link": "identity", "one_hot": {"city": [2, 3, 4]}}
    ex = Explainer(lambda rows: price(pd.DataFrame(rows, columns=X.columns)), array, **options)

    assert_allclose(
        pickle.loads(pickle.dumps(ex._context.schema)).write(ex._context.data.rows()), array[:, 1:6]
    )
    assert_allclose(ex.shap(array[:3]).predictions[:, 0], Y[:3] + 1)


@pytest.mark.parametrize(
    ("cells", "fault"),
    [([1, 0, 1], "city_Lima = 1.*city_Oslo = 1"), ([0, np.nan, 0], "missing"), ([2, 0, 0], "= 2")],
)
def test_an_invalid_row_is_refused_by_name_unless_it_is_read_leniently(cells, fault):
    good = X.astype(float).set_axis([f"r{i}" for i in range(240)])
    bad = good.copy()
    bad.loc["r7", CITIES] = cells

    def model(rows):
        return rows[CITIES].fillna(10) @ [1, 2, 4]

    ex = Explainer(model, good)
    for call in (lambda: ex.shap(bad), lambda: Explainer(model, bad, one_hot={"city": CITIES})):
        with pytest.raises(ValueError, match=f"{fault}.* in row r7.*one_hot=False"):
            call()
    wider, table = ex._context.including(bad, "X", lenient=True)
    assert_allclose(wider.predict(table, "response")[:, 0], model(bad))
    assert np.flatnonzero(table.column(1) == 3).tolist() == [7]


def test_a_row_of_another_table_with_no_dummy_set_is_the_level_other(tmp_path):
    row = X[:1].assign(**dict.fromkeys(CITIES, False))
    with pytest.warns(UserWarning, match=r"city = '\(other\)'"):
        values = Explainer(price, X).shap(row)
    values.save(tmp_path / "values.paribus")

    assert_allclose(values.predictions[:, 0], row["b"])
    texts = paribus.load(tmp_path / "values.paribus").reasons(3)["text"]
    assert texts.str.startswith("city is (other),").any()


@pytest.mark.parametrize(
    ("one_hot", "message"),
    [
        (True, 'must be "auto", False or'),
        ({"c": ["city_Lima", "city_Olso"]}, "cannot make 'c'.*city_Oslo"),
        ({"c": ["city_Lima"]}, "fewer than two"),
        ({"c": CITIES, "d": CITIES[1:]}, "named twice"),
        ({"a": CITIES}, "name of another column"),
        ({"c": ["a", *CITIES]}, "each must be 0 or 1"),
    ],
)
def test_a_bad_mapping_is_refused(one_hot, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Explainer(price, X, one_hot=one_hot)


def test_a_dask_frame_may_add_the_level_other_in_one_partition():
    dd = pytest.importorskip("dask.dataframe")
    new = X.copy()
    new.loc[200, CITIES] = False
    values = Explainer(price, X).shap(dd.from_pandas(new, 3)).to_frame().compute()

    assert_allclose(values["prediction"], price(new))
