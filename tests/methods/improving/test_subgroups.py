"""`split`, and `compare` of its parts."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from paribus import Explainer, compare
from tests.methods.effects.cases import boosted, mixed_table

_random = np.random.default_rng(0)
MARITAL = _random.choice(["married", "single", "widowed"], 400, p=[0.5, 0.48, 0.02])
X = pd.DataFrame(_random.normal(size=(400, 3)), columns=["income", "debt", "age"])
X["income"] += MARITAL == "married"
Y = np.where(X["income"] - X["debt"] + _random.logistic(size=400) > 0, "good", "bad")
WEIGHTS = _random.integers(0, 4, 400)
MODEL = LogisticRegression().fit(X, Y)


def test_a_part_is_an_explainer_of_its_own_rows_on_the_same_engine():
    (model, _), table = boosted("regression"), mixed_table(200)
    ex = Explainer(model, table, sample_weight=WEIGHTS[:200] + 1)

    parts = ex.split("kind")

    assert list(parts) == list("abcd")
    own = (table["kind"] == "b").to_numpy()
    alone = Explainer(model, table[own], sample_weight=WEIGHTS[:200][own] + 1)
    assert_allclose(parts["b"].pdp("x").values, alone.pdp("x").values)
    assert parts["b"].ice("x", rows=[0, 1]).row_labels.equals(table.index[own][:2])
    assert parts["b"].ice("x").rows.tolist() == list(range(own.sum()))
    assert parts["b"]._context.engine is ex._context.engine


def test_a_number_is_grouped_as_in_the_pdp():
    ex = Explainer(lambda t: t["near"], mixed_table(100))
    assert list(ex.split("x")) == list(ex.pdp("near", by="x").grid[1])


def test_labels_keep_their_order_and_a_series_is_matched_by_its_index():
    ex = Explainer(lambda t: t["a"], pd.DataFrame({"a": [1.0, 2, 4, 8]}, index=list("wxyz")))

    def means(by):
        return {key: part.shap().predictions.mean() for key, part in ex.split(by).items()}

    months = pd.Categorical(["may", "june", None, "may"], ["april", "may", "june"])
    assert list(means(months).items()) == [("may", 4.5), ("june", 2), (None, 4)]
    assert means(pd.Series([1, 1, 0, 0], index=list("zyxw"))) == {0: 1.5, 1: 6}
    assert means(np.array([True, False, False, False])) == {False: 14 / 3, True: 1}


@pytest.mark.parametrize("by", ["marital", None, [1, 2], X, {1, 2}])
def test_a_bad_by_is_named(by):
    with pytest.raises((TypeError, ValueError), match=r"^by "):
        Explainer(MODEL, X).split(by)


@pytest.mark.parametrize(("pos_label", "threshold"), [(None, None), ("bad", 0.3)])
def test_the_table_has_each_parts_rates(pos_label, threshold):
    ex = Explainer(MODEL, X, Y, sample_weight=WEIGHTS, pos_label=pos_label, threshold=threshold)

    table = compare(ex.split(MARITAL)).to_frame().set_index("part")

    chances = MODEL.predict_proba(X)[:, int(pos_label is None)]
    decided, positive = chances >= (threshold or 0.5), np.equal(Y, pos_label or "good")
    for part in ("married", "single"):
        weights = WEIGHTS * np.equal(MARITAL, part)
        expected = {
            "rows": np.count_nonzero(weights),
            "mean_prediction": np.average(chances, weights=weights),
            "observed_mean": np.average(positive, weights=weights),
            "loss": log_loss(positive, chances, sample_weight=weights),
            "decision_rate": np.average(decided, weights=weights),
            "false_positive_rate": np.average(decided, weights=weights * ~positive),
            "false_negative_rate": np.average(~decided, weights=weights * positive),
        }
        assert table.loc[part].iloc[:7].to_dict() == pytest.approx(expected)
    errors = table.filter(like="rate_std_error")
    assert (errors.loc["widowed"] > 2 * errors.loc["single"]).all()


def test_shifts_of_a_linear_model_are_its_slopes_times_the_differences_in_means():
    result = compare(Explainer(MODEL, X).split(MARITAL))
    shifts = result.shifts().set_index(["part", "feature"])

    for part, rows in X.groupby(MARITAL):
        own = shifts.loc[part].loc[X.columns]
        assert_allclose(own["value"], MODEL.coef_[0] * (rows.mean() - X.mean()))
        assert_allclose(own["std_error"], abs(MODEL.coef_[0]) * rows.sem())
    assert result.shifts()["feature"][0] == "income"
    assert result.to_frame().columns[:4].tolist() == [
        "part",
        "rows",
        "mean_prediction",
        "decision_rate",
    ]


def test_effects_are_on_the_parents_grid_and_over_the_parts_rows():
    ex = Explainer(lambda t: t["income"] * t["debt"], X)
    result = compare(ex.split(MARITAL), features="debt")

    for part, rows in X.groupby(MARITAL):
        effect = result.effects["debt", part]
        assert_array_equal(effect.grid[0], ex.pdp("debt", grid=30).grid[0])
        assert_allclose(effect.values[:, 0], effect.grid[0] * rows["income"].mean())


def test_parts_have_no_blend_and_no_difference_but_every_other_view():
    parts = Explainer(MODEL, X, Y).split(pd.Series(MARITAL, name="marital"))
    result = compare({"couples": parts["married"], "alone": parts["single"]}, loss="roc_auc")

    assert result.blend is None
    with pytest.raises(ValueError, match=r"shifts\(\)"):
        result.difference()
    assert result.importance().columns.tolist() == ["couples", "alone"]
    bars = [bar.get_width() for bar in result.plot(view="rates").patches[:3]]
    assert_allclose(bars, result.to_frame().iloc[0, 5:8].astype(float))
    assert result.plot(view="shifts").get_title() == "Shifts by marital"
    assert len(result.plot(view="effects")) == 3


def test_parts_of_different_splits_are_not_compared():
    ex = Explainer(MODEL, X)
    with pytest.raises(ValueError, match="same rows"):
        compare({"a": ex.split(MARITAL)["single"], "b": ex.split(MARITAL)["married"]})


def test_among_classes_each_has_its_own_means():
    (model, _), table = boosted("multiclass"), mixed_table(90)
    result = compare(Explainer(model, table, model.predict(table)).split("count"))

    expected = pd.DataFrame(model.predict_proba(table)).groupby(table["count"]).mean()
    assert_allclose(result.to_frame().filter(regex=r"^mean_prediction \(\w+\)$"), expected)
    assert len(result.shifts()) == 5 * 4 * 3


def test_a_parts_rows_keep_their_labels_in_x():
    parts = Explainer(MODEL, X).split(MARITAL)
    labels = np.flatnonzero(MARITAL == "widowed")
    for values in (parts["widowed"].shap(), compare(parts).shap["widowed"]):
        lines = values.to_frame().drop_duplicates("row")
        assert_array_equal(lines[["row", "row_label"]], np.c_[np.arange(len(labels)), labels])
