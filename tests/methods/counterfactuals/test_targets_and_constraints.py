import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from paribus import Explainer
from tests.methods.effects.cases import boosted, mixed_table, odd_model, odd_table

X = pd.DataFrame(
    {
        "a": [5, 0, 10, 3],
        "b": [5.0, 0, 20, 7.5],
        "size": pd.Categorical(list("MSLM"), list("SML"), ordered=True),
        "city": ["Rome", "Oslo", "Bern", "Rome"],
    },
    index=["ann", "bo", "cy", "di"],
)


def score(rows):
    return rows["a"] + rows["b"] + 4 * rows["size"].cat.codes + 9 * (rows["city"] == "Oslo")


def texts(**options):
    """For the first row, whose score is 14."""
    options = {"rows": [0], "target": (17, None), "max_changes": 1, "n": 9} | options
    return Explainer(score, X).counterfactuals(**options).to_frame()["text"].tolist()


def test_each_feature_that_can_do_it_gives_an_option_nearest_first():
    assert texts() == [
        "b 8 in place of 5",
        "a 8 in place of 5",
        "size L in place of M",
        "city Oslo in place of Rome",
    ]


@pytest.mark.parametrize(
    ("feature", "rule", "expected"),
    [
        ("b", "up", "8"),
        ("b", "down", None),
        ("b", (9.25, None), "9.3"),
        ("b", (None, 7.9), None),
        ("b", (30, 40), "30"),
        ("b", (30, None), "30"),
        ("b", [25.25], "25.25"),
        ("b", (8.21, 8.24), "8.21"),
        ("a", [2, 9, 11], "9"),
        ("size", "down", None),
        ("size", ("M", "L"), "L"),
        ("city", ["Bern"], None),
        ("city", ("Bern", "Oslo"), "Oslo"),
        ("city", [], None),
    ],
)
def test_new_values_keep_to_what_is_allowed(feature, rule, expected):
    found = texts(fixed=X.columns.drop(feature), allowed={feature: rule})
    assert [text.split()[1] for text in found] == [expected] * bool(expected)


def test_a_closed_range_is_not_overshot():
    assert texts(target=(15.05, 15.15)) == ["b 6.1 in place of 5"]


def test_rows_on_target_stay_and_impossible_ones_are_unsolved():
    found = Explainer(score, X).counterfactuals(rows=[2, -3], target=(30, None), fixed=X.columns)

    assert (found.rows.tolist(), found.unsolved.tolist()) == ([2], [1])
    assert (found.distances.tolist(), list(found.row_labels)) == ([0], ["cy"])
    assert found.to_frame()[["text", "row_label"]].to_numpy().tolist() == [["no change", "cy"]]
    assert "No option was found for rows [1]" in repr(found)


def test_a_result_without_options_still_has_its_tables_and_plot(make_frame):
    table = make_frame({"x": [1.0, 2], "kind": ["u", "v"]})
    found = Explainer(lambda rows: np.asarray(rows["x"]), table).counterfactuals(target=(5, None))

    assert type(found.table) is type(table)
    assert len(found) == found.table.shape[0] == len(found.to_frame()) == len(found.changes()) == 0
    assert found.plot().get_yticklabels()[0].get_text() == "No option was found"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"target": None}, "target must be the range"),
        ({"target": 17}, r"target=\(17, None\)"),
        ({"target": (3, 1)}, "target .* low ≤ high"),
        ({"target": (None, None)}, "target .* at least one end"),
        ({"target": {"price": (1, 2)}}, "target .* no output 'price'"),
        ({"fixed": "cty"}, "fixed .*'city'"),
        ({"fixed": "a", "allowed": {"a": "up"}}, "'a' is held by fixed and also in allowed"),
        ({"allowed": ["a"]}, "allowed must map"),
        ({"allowed": {"a": "upward"}}, "allowed .* 'a'.* not 'upward'"),
        ({"allowed": {"a": (5, 1)}}, "allowed .* 'a'.* low ≤ high"),
        ({"allowed": {"city": "up"}}, "allowed .* no order"),
        ({"allowed": {"city": ["Olso"]}}, "allowed .* no level 'Olso'"),
        ({"allowed": {"b": [1, None]}}, "allowed .* never missing"),
        ({"allowed": {"a": [8.5]}}, "allowed .* 'a'.* int64 .* cannot hold"),
        ({"allowed": {"a": (8.6, 8.9)}}, "allowed .* 'a'.* none of those"),
        ({"allowed": {"a": (8.2, 8.9)}}, "allowed .* 'a'.* none of those"),
        ({"where": "a < b"}, "where must be a function"),
        ({"where": lambda t: t["a"]}, "where must give one bool for each row"),
        ({"where": lambda t: True}, "where must give one bool for each row"),
        ({"max_changes": 0}, "max_changes"),
        ({"n": 1.5}, "n must"),
        ({"within_support": "no"}, "within_support"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        texts(**arguments)


def test_among_classes_the_target_is_a_class_or_a_named_probability():
    (model, _), table = boosted("multiclass"), mixed_table(60)
    ex = Explainer(model, table)

    assert set(model.predict(ex.counterfactuals(rows=4, target="top").table)) == {"top"}
    likely = ex.counterfactuals(rows=4, target={"low": (0.8, None)})
    assert model.predict_proba(likely.table)[:, 0].min() >= 0.8
    assert likely.to_frame()["target"][0] == "low ≥ 0.8"
    for target in (None, "tpo", (0.8, None)):
        with pytest.raises(ValueError, match="target"):
            ex.counterfactuals(rows=1, target=target)


@pytest.mark.parametrize("pos_label", ["no", "yes"])
def test_the_other_decision_follows_the_cut_off(pos_label):
    x = np.linspace(-3, 3, 601).round(2)[:, None]
    model = LogisticRegression(C=0.01).fit(x, np.where(x[:, 0] > 0, "yes", "no"))
    found = Explainer(model, x, pos_label=pos_label, threshold=0.2).counterfactuals(rows=[0, 600])

    is_decided = model.predict_proba(x)[:, int(pos_label == "yes")] >= 0.2
    edge = np.flatnonzero(np.diff(is_decided))[0]
    assert_allclose(found.table, x[[edge + 1, edge]])


@pytest.mark.parametrize(
    ("dtype", "one_hot", "text"),
    [(int, "auto", "city b in place of a"), (bool, False, "city_b in place of city_a")],
)
def test_a_one_hot_block_is_one_feature(dtype, one_hot, text):
    table = pd.get_dummies(pd.DataFrame({"x": range(30), "city": list("abc") * 10}), dtype=dtype)
    ex = Explainer(lambda rows: rows["city_b"] * 2.0 + rows["city_c"], table, one_hot=one_hot)

    found = ex.counterfactuals(rows=[0], target=(2, None), max_changes=1)
    assert found.table.to_numpy().tolist() == [[0, 0, 1, 0]]
    assert found.distances.tolist() == [1]
    assert found.to_frame()["text"][0] == text
    assert not len(ex.counterfactuals(rows=[0], target=(3, None)))
    assert not len(ex.counterfactuals(rows=[0], target=(2, None), fixed="city_c"))
    assert not len(ex.counterfactuals(rows=[0], target=(2, None), allowed={"city_b": [0]}))


def test_options_unlike_any_row_are_marked_or_left_out():
    a, noise, c = np.random.default_rng(0).random((3, 800)).round(3)
    table = pd.DataFrame({"a": a, "twin": a + noise / 20, "c": c})
    ex, row = Explainer(lambda t: 2 * t["a"] + t["c"], table), {"a": 0.2, "twin": 0.22, "c": 0.1}

    marked = ex.counterfactuals(row, target=(1.2, None), max_changes=1)
    inside = ex.counterfactuals(row, target=(1.2, None), within_support=True)

    assert marked.changes()["feature"].tolist() == ["a", "c"]
    assert marked.supported.tolist() == [False, True]
    assert len(inside) > 0
    assert inside.supported.all()
    assert (inside.table["a"] - inside.table["twin"]).abs().max() < 0.15


def test_dates_stay_whole_days_and_odd_columns_do_no_harm():
    table = odd_table(40)

    def model(rows):
        return 0 * odd_model(rows) + (rows["local"] > "2021-07-01 05:00+02:00")

    found = Explainer(model, table).counterfactuals(rows=[2], target=(1, None), max_changes=2)
    late = Explainer(model, table).counterfactuals(rows=[0], target=(None, 0), max_changes=1)

    assert found.table.dtypes.equals(table.dtypes)
    for result, day in ((found, "2021-07-02"), (late, "2021-07-01")):
        before = table["local"].iloc[result.rows[0]]
        assert result.table["local"][0] in (pd.Timestamp(day, tz="Europe/Berlin"), before)
    assert found.distances[0] + late.distances[0] > 0


def test_a_sparse_table_gives_sparse_options():
    table = sparse.csr_array(np.array([[0, 2.0], [4, 0], [1, 1]]))
    found = Explainer(lambda t: t @ [1.0, 3], table).counterfactuals(rows=[0], target=(8, None))
    assert found.table.toarray().tolist() == [[2, 2]]


def test_the_plot_shows_before_and_after_and_the_result_is_a_plain_value():
    found = Explainer(score, X).counterfactuals(target=(17, None), max_changes=1, n=2)
    found = pickle.loads(pickle.dumps(found))
    table = found.table
    table.iloc[0, 0] = -1
    ax = found.plot(label="ann")

    assert found.table.iloc[0, 0] == 5
    assert [text.get_text() for text in ax.get_yticklabels()] == ["b: 5 → 8", "a: 5 → 8"]
    assert [line.get_xdata()[0] for line in ax.lines] == [14, 17, 17]
    with pytest.raises(ValueError, match="row must be one of"):
        found.plot(row=7)


def test_the_models_own_last_bit_decides_at_the_end_of_a_range():
    table = np.array([[0.5, 0.2], [0, 0], [1, 1]])
    found = Explainer(lambda t: t[:, 0] + t[:, 1], table).counterfactuals(
        rows=[0], target=(None, 0.3), fixed=1
    )
    assert found.table.tolist() == [[0, 0.2]]  # since 0.1 + 0.2 > 0.3


@pytest.mark.parametrize("one_hot", ["auto", False])
def test_a_one_hot_block_offers_only_levels_that_x_has_and_none_that_is_missing(one_hot):
    homes = pd.Categorical(["rent", "own", None] * 30, ["free", "own", "rent"])
    X = pd.get_dummies(pd.DataFrame({"home": homes}), dummy_na=True, dtype=int)
    found = Explainer(lambda rows: 1 - rows["home_rent"], X, one_hot=one_hot).counterfactuals(
        rows=[0], target=(0.5, None), allowed={"home_own": [0]}
    )
    assert list(found.unsolved) == [0]
