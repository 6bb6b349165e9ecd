"""All four methods, on every kind of target and on awkward tables."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from paribus import Explainer, compare

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(90, 3))
TARGETS = {
    "binary": (DecisionTreeClassifier(max_depth=3), X[:, 0] > 0),
    "multiclass": (
        DecisionTreeClassifier(max_depth=3),
        np.array(list("uvw"))[np.digitize(X[:, 0], [-0.5, 0.5])],
    ),
    "multilabel": (DecisionTreeClassifier(max_depth=3), (X[:, [0]] > [0, 0.5]).astype(int)),
    "multi-output": (DecisionTreeRegressor(max_depth=3), X[:, [0]] * [1, -2]),
    "scores": (LinearSVC(C=100), np.where(X[:, 0] > 0, "yes", "no")),
}


def answers(explainer, other):
    both = compare({"p": explainer, "q": other})
    return explainer.errors(top=5), explainer.unusual_rows(), both


@pytest.mark.parametrize("kind", TARGETS)
def test_engines_agree_for_every_kind_of_target(kind):
    model, y = TARGETS[kind]
    seen = np.where(np.arange(90)[:, None] < 5, -X, X)
    options = {"sample_weight": np.arange(1, 91) % 7}
    fast = Explainer(model.fit(X, y), seen, y, **options)
    slow = Explainer(model, seen, y, engine="generic", **options)

    errors, unusual, both = answers(fast, slow)

    assert errors.rows[0] < 5
    np.testing.assert_allclose(errors.pushes, slow.errors(top=5).pushes, atol=1e-9)
    np.testing.assert_allclose(unusual.scores, slow.unusual_rows().scores, atol=1e-6)
    np.testing.assert_allclose(both.difference().values, 0, atol=1e-9)
    selection = Explainer(model, X, y, **options).select_features(cv=3)
    assert selection.selected == ("x0",)
    for result in (errors, unusual, both, selection):
        assert repr(pickle.loads(pickle.dumps(result))) == repr(result)


def test_sparse_input_gives_the_dense_answers():
    dense = np.where(np.abs(X) > 0.5, X, 0)
    y = dense[:, 0] + 0.1 * X[:, 1] ** 2
    model = Ridge().fit(dense, y)
    explainers = Explainer(model, sparse.csr_array(dense), y), Explainer(model, dense, y)

    for one, other in zip(answers(*explainers), answers(*explainers[::-1]), strict=True):
        assert one.to_frame().iloc[0, 0] == other.to_frame().iloc[0, 0]
    assert explainers[0].select_features().selected == ("x0",)


def test_one_row_of_one_feature_has_answers():
    explainer = Explainer(lambda rows: rows[:, 0], X[:1, :1], [1.0])

    assert [len(each.to_frame()) for each in answers(explainer, explainer)] == [1, 1, 1]


def test_awkward_columns_are_named_as_typed(make_frame):
    days = pd.date_range("2024-01-01", periods=90, tz="Asia/Tokyo")
    columns = {"$x$": X[:, 0], "day": days, "<b>": ["p", None, "q"] * 30, "empty": np.nan}
    frame = make_frame(columns | {"flat": 1, "wild": np.r_[np.inf, -np.inf, X[2:, 1]]})
    y = X[:, 0] + 5 * (np.arange(90) >= 70)
    explainer = Explainer(lambda rows: np.asarray(rows["$x$"]), frame, y)

    errors, unusual, both = answers(explainer, explainer)

    assert errors.segments()["segment"][0].startswith("day > 2024-03-")
    assert unusual.to_frame()["feature_1"][0] == "$x$"
    assert both.importance().index[0] == "$x$"


def test_tables_with_every_kind_of_name_and_value_survive_parquet():
    days = pd.date_range("2024-01-01", periods=90, tz="Asia/Tokyo")
    frame = pd.DataFrame({7: X[:, 0], 8: days, 9: list("ppp" + "q" * 87), 10: X[:, 1], 11: X[:, 2]})
    groups = {"rest": [10, 11]}

    def model(rows):
        return rows[7] + rows[8].dt.day / 9 + 5 * (rows[9] == "p") + rows[10]

    explainer = Explainer(model, frame, X[:, 0])
    numbers = frame[[7, 10, 11]]
    results = [
        explainer.errors(groups=groups),
        explainer.unusual_rows(groups=groups),
        compare({"p": explainer, 1: explainer, 2: explainer}),
        Explainer(Ridge().fit(numbers, X[:, 0]), numbers, X[:, 0]).select_features(groups=groups),
    ]

    tables = [pd.read_parquet(io.BytesIO(each.to_frame().to_parquet())) for each in results]

    for table in tables[:2]:
        lines = dict(list(table.groupby("feature_1")))
        assert lines["7"]["value_1"].tolist() == X[lines["7"]["row"], 0].tolist()
        assert lines["8"]["label_1"].tolist() == [str(day) for day in days[lines["8"]["row"]]]
        assert lines["9"]["label_1"].tolist() == frame[9][lines["9"]["row"]].tolist()
    assert set(tables[2]["model_a"]) == {"p", "1"}
    assert [list(kept) for kept in tables[3]["features"]] == [["7"], ["7", "rest"]]


def test_a_dask_table_is_refused_with_a_way_out():
    lazy = pytest.importorskip("dask.dataframe").from_pandas(
        pd.DataFrame(X, columns=["a", "b", "y"]), npartitions=2
    )
    model = Ridge().fit(lazy[["a", "b"]].compute(), X[:, 2])
    ex = Explainer(model, lazy[["a", "b"]], lazy["y"])

    for call in (ex.errors, ex.unusual_rows, ex.select_features, lambda: compare({1: ex, 2: ex})):
        with pytest.raises(ValueError, match=r"needs its rows in memory.*as a pandas frame"):
            call()


def test_selection_refuses_too_many_features_unless_they_are_grouped():
    wide = np.random.default_rng(1).normal(size=(60, 1_001))
    explainer = Explainer(DecisionTreeRegressor().fit(wide, wide[:, 0]), wide, wide[:, 0])

    with pytest.raises(ValueError, match=r"at most 1,000 features or groups.*groups="):
        explainer.select_features()
    selection = explainer.select_features(groups={"rest": list(range(1, 1_001))}, cv=2)
    assert selection.selected == ("x0",)


def test_plots_draw_the_numbers_of_their_results():
    y = X[:, 0] + X[:, 1] ** 2
    explainer = Explainer(Ridge().fit(X, y), X, y)
    errors, unusual, both = answers(explainer, Explainer(lambda rows: rows[:, 1] ** 2, X, y))
    selection = explainer.select_features(cv=2)

    def bars(ax):
        return [bar.get_width() for bar in ax.patches]

    assert bars(unusual.plot(top=3)) == pytest.approx(unusual.scores[:3])
    assert sum(bars(unusual.plot(row=4))) == pytest.approx(100)
    assert bars(errors.plot(row=errors.rows[0])) == pytest.approx(np.sort(errors.pushes[0])[::-1])
    assert max(bars(errors.plot())) >= errors.mean_loss
    assert bars(both.plot()) == pytest.approx(both.importance().to_numpy().T.ravel())
    assert len(both.plot(view="effects")) == 3
    assert "p − q" in both.plot(view="difference").get_xlabel()
    assert both.plot(view="blend").lines[1].get_ydata()[0] == both.to_frame()["blend_loss"][0]
    assert selection.plot().lines[0].get_ydata().tolist() == selection.losses.tolist()
    with pytest.raises(ValueError, match="one of this result's rows"):
        errors.plot(row=1000)


def test_on_dask_questions_take_a_sample_or_say_how():
    dask = pytest.importorskip("dask.dataframe")
    X = pd.DataFrame({"x": np.arange(120.0), "late": np.arange(120) % 3 == 0})
    ex = Explainer(lambda t: t["x"] * (1 + t["late"]), dask.from_pandas(X, npartitions=2))

    assert ex.regions("x").rules == ("late = False", "late = True")
    assert ex.counterfactuals(X[:1], target=(9, None), n=1).table["x"].tolist() == [5]
    assert ex.counterfactuals(rows=2, target=(9, None)).n_rows == 2
    assert ex.ice("x", X=X[:2]).n_rows == 2
    for call in (lambda: ex.split("late"), lambda: ex.counterfactuals(target=(9, None))):
        with pytest.raises((TypeError, ValueError), match="sample"):
            call()
