"""How `clusters` is read, and how its codes follow their rows."""

import numpy as np
import pandas as pd
import pytest

from paribus import Explainer, out_of_fold
from paribus.data.folds import deal

RNG = np.random.default_rng(0)
SHOP = RNG.integers(0, 30, 300)
X = pd.DataFrame({"a": SHOP + 0.0, "shop": [f"s{i:02}" for i in SHOP], "b": RNG.normal(size=300)})
FEATURES = X[["a", "b"]]


def model(rows):
    assert rows.shape[1] == 2
    return np.asarray(rows["a"]) + np.asarray(rows["b"])


def data_of(explainer):
    return explainer._context.data


def test_a_named_column_is_no_feature_and_gives_the_codes_of_its_labels(make_frame):
    named = data_of(Explainer(model, make_frame(X.to_dict("list")), clusters="shop"))
    listed = data_of(Explainer(model, FEATURES, clusters=X["shop"].tolist()))

    assert named.schema.names == ("a", "b")
    assert named.n_clusters == listed.n_clusters == 30
    assert named.clusters.tolist() == listed.clusters.tolist()
    assert pd.factorize(named.clusters)[0].tolist() == pd.factorize(SHOP)[0].tolist()
    assert data_of(Explainer(model, X[::-1], clusters="shop")).clusters[-1] == named.clusters[0]


def test_codes_follow_their_rows():
    ex = Explainer(model, X, clusters="shop")
    folded = out_of_fold([model, model], X, folds=[range(100), range(150, 300)], clusters="shop")
    parts = ex.split(X["b"] > 0).values()

    code_of = pd.Series(data_of(ex).clusters).groupby(SHOP).first().to_numpy()
    for table in (data_of(ex).sample(50, 0), data_of(folded), *map(data_of, parts)):
        assert table.n_clusters == 30
        for block in table.blocks(16):
            assert block.clusters.tolist() == code_of[block.rows[:, 0].astype(int)].tolist()


def test_other_tables_may_hold_the_column_or_not():
    ex = Explainer(model, X, clusters="shop")
    np.testing.assert_array_equal(ex.shap(X[:3]).values, ex.shap(FEATURES[:3]).values)

    array = np.c_[SHOP, X["b"], SHOP / 10]
    ex = Explainer(lambda rows: rows[:, 0], array, clusters=0, offset=2, link="identity")
    np.testing.assert_array_equal(ex.shap(array[:3]).values, ex.shap(array[:3, 1:]).values)


def test_in_another_table_a_row_without_a_label_is_a_cluster_of_its_own():
    rows = X[:4].assign(shop=["s", None, "s", None])
    _, table = Explainer(model, X, clusters="shop")._context.including(rows, "X")

    assert (table.clusters.tolist(), table.n_clusters) == ([0, 1, 0, 2], 3)


def test_a_model_that_needs_the_column_is_told_why_it_lacks_it():
    with pytest.raises(Exception, match="pass its values as clusters"):
        Explainer(lambda rows: rows["shop"].str.len(), X, clusters="shop")


@pytest.mark.parametrize(
    ("clusters", "message"),
    [
        ("shops", "clusters must name a column.*'shop'"),
        (SHOP[1:], "clusters has 299 .*300"),
        (X["shop"].mask(X.index == 7), "no label in row 7"),
        (np.zeros(300), "one cluster"),
        (np.c_[SHOP, SHOP], "must be one column"),
    ],
)
def test_bad_clusters_are_refused(clusters, message):
    with pytest.raises(ValueError, match=message):
        Explainer(lambda rows: rows["a"], X, clusters=clusters)


def test_few_clusters_of_positive_weight_get_a_note():
    with pytest.warns(UserWarning, match="only 19 clusters"):
        Explainer(model, X, clusters="shop", sample_weight=SHOP < 19)


def test_dask_gives_a_cluster_one_code_in_every_partition():
    frame = pytest.importorskip("dask.dataframe").from_pandas(X, npartitions=3)
    for table, clusters in ((frame, "shop"), (frame[["a", "b"]], frame["shop"])):
        sample = data_of(Explainer(model, table, clusters=clusters)).sample(300, 0)

        assert pd.Series(sample.clusters).groupby(SHOP).nunique().max() == 1
        assert len(set(sample.clusters)) >= 27
    ex = Explainer(model, X, clusters="shop")
    errors = [ex.shap(each).importance().std_error[0] for each in (frame, X, FEATURES)]
    assert errors[0] == pytest.approx(errors[1], rel=0.15)
    assert errors[0] > 2 * Explainer(model, FEATURES).shap().importance().std_error[0]
    assert np.isnan(errors[2])
    with pytest.warns(UserWarning, match="only 5 clusters"):
        Explainer(model, frame[frame["a"] < 5], clusters="shop")


def test_folds_keep_clusters_whole_and_spread_a_rare_class():
    labels = np.where(SHOP == 29, 2, (SHOP < 5) & (X["b"] > 0))
    folds = deal(data_of(Explainer(model, X, clusters="shop")), labels, 5, seed=0)

    assert pd.Series(folds).groupby(SHOP).nunique().max() == 1
    assert set(folds[labels == 1]) == set(range(5))
    assert ((folds == -1) == (SHOP == 29)).all()


def test_one_row_per_cluster_is_the_same_as_no_clusters():
    assert data_of(Explainer(model, FEATURES, clusters=range(300))).clusters is None
