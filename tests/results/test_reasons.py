"""The leading reasons for each prediction, and the steps of its waterfall."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor

import paribus
from paribus import Explainer

X = pd.DataFrame(
    {"amount": [15_000, 5_000], "year": [2019, 2021], "job": ["none", "clerk"], "debt": [np.nan, 1]}
)
NUMBERS = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=list("abc"))


def risk(rows):
    return rows.amount / 1_000 + 3 * rows.year - 4 * (rows.job == "clerk") + 2 * rows.debt.isna()


@pytest.fixture(scope="module")
def values():
    return Explainer(risk, X, risk(X).rename("risk")).shap()


@pytest.fixture(scope="module")
def classes():
    model = LogisticRegression().fit(NUMBERS, NUMBERS.idxmax(axis=1))
    return model, Explainer(model, NUMBERS)


def test_reasons_are_the_largest_contributions_in_the_users_words(values):
    found = values[0].reasons(names={"amount": "The loan"})
    assert list(found) == ["row", "rank", "feature", "value", "value_label", "contribution", "text"]
    assert found.iloc[:2, :4].values.tolist() == [[0, 1, "amount", 15_000], [0, 2, "year", 2019]]
    assert list(found.value_label.dropna().items()) == [(2, "none")]
    assert list(found.value.isna()) == [False, False, True, True]
    assert_allclose(found.contribution, [5, -3, 2, 1])
    assert list(found.text) == [
        "The loan is 15,000, which raises the predicted risk by 5.",
        "year is 2019, which lowers the predicted risk by 3.",
        "job is none, which raises the predicted risk by 2.",
        "debt is missing, which raises the predicted risk by 1.",
    ]


def test_a_direction_keeps_one_sign_so_fewer_may_come(values):
    up = values.reasons(2, direction="up")[["row", "rank", "feature"]]
    assert up.values.tolist() == [[0, 1, "amount"], [0, 2, "job"], [1, 1, "year"]]
    assert list(values[0].reasons(direction="down").feature) == ["year"]
    assert replace(values, values=0 * values.values).reasons(direction="up").empty


def test_rounding_is_no_reason(values):
    noisy = replace(values[0], values=np.array([[[5], [-1e-16], [0], [1]]]))
    assert noisy.reasons(direction="down").empty
    assert noisy.reasons().text[2] == "year is 2019, which leaves the predicted risk as it is."


def test_a_group_gives_one_reason():
    grouped = Explainer(risk, X).shap(groups={"loan": ["amount", "job"]})
    first = grouped[0].reasons(1, names={"job": "work"}).iloc[0]
    assert first.text == "loan (amount is 15,000, work is none) raises the prediction by 7."
    assert pd.isna(first.value)


def test_a_block_of_dummies_gives_one_reason_with_its_level():
    table = pd.get_dummies(pd.DataFrame({"colour": list("abcd")}))
    found = Explainer(lambda rows: 4.0 * rows.colour_d, table).shap()[3].reasons()
    assert list(found.text) == ["colour is d, which raises the prediction by 3."]


@pytest.mark.parametrize("n", [3, 20])
@pytest.mark.parametrize("direction", ["both", "up", "down"])
def test_many_rows_get_what_sorting_gives_and_need_no_text(n, direction):
    table = sparse.random_array((4000, 25), density=0.5, format="csr", rng=0).ceil()
    values = Explainer(LinearRegression().fit(table, table @ np.arange(25.0)), table).shap()
    found, long = values.reasons(n, direction=direction, text=False), values.to_frame()
    long["size"] = {"both": long.value.abs(), "up": long.value, "down": -long.value}[direction]
    long = long[(long["size"] > 1e-9) | (direction == "both")]
    leading = long.sort_values(["row", "size"], ascending=[True, False]).groupby("row").head(n)

    assert list(found) == ["row", "rank", "feature", "value", "contribution"]
    assert list(found.feature) == list(leading.feature)
    assert_allclose(found[["value", "contribution"]], leading[["feature_value", "value"]])


@pytest.mark.parametrize("direction", ["both", "down"])
def test_reasons_of_any_kinds_of_feature_go_to_parquet(tmp_path, direction):
    table = X.assign(since=pd.to_datetime(["2020-01-01", None]), flag=[True, False])
    table = table.set_axis(["ann", "bob"]).rename(columns={"flag": 7})
    found = Explainer(risk, table).shap().reasons(9, direction=direction)
    found.to_parquet(tmp_path / "reasons.parquet")
    read = pd.read_parquet(tmp_path / "reasons.parquet")
    pd.testing.assert_frame_equal(
        read.fillna({"value_label": ""}), found.fillna({"value_label": ""})
    )


def test_under_a_logit_link_a_sentence_gives_the_factor_on_the_odds():
    model = LogisticRegression().fit(NUMBERS, np.where(NUMBERS.a > 0, "yes", "no"))
    model.coef_[:] = np.log(3), 0, 0
    explainer = Explainer(model, 0 * NUMBERS + np.tile([[1], [-1]], (30, 1)))
    found = explainer.shap(rows=[0, 1]).reasons(1)
    assert_allclose(found.contribution, [np.log(3), -np.log(3)])
    assert list(found.text) == [
        "a is 1, which raises the odds of yes by a factor of 3.",
        "a is −1, which lowers the odds of yes by a factor of 3.",
    ]


def test_sampled_reasons_say_so_and_claim_no_direction_within_their_error(values):
    errors = np.array([[[0.5], [0.0], [1e-9], [0.6]]]) / 1.959964 * 2
    found = replace(values[0], exact=False, std_error=errors).reasons()
    assert_allclose(found.std_error, errors.ravel())
    assert [text.partition("which ")[2] for text in found.text] == [
        "raises the predicted risk by about 5 (an estimate, between 4 and 6).",
        "lowers the predicted risk by 3.",
        "raises the predicted risk by about 2 (an estimate).",
        "changes the predicted risk too little for this estimate to tell in which direction.",
    ]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"n": 0}, ValueError, "n must be at least 1"),
        ({"direction": "left"}, ValueError, "direction must be one of"),
        ({"names": {"amuont": "Loan"}}, ValueError, r"names has \['amuont'\]"),
        ({"names": ["Loan"]}, TypeError, "names must map"),
        ({"output": "cost"}, ValueError, "no output 'cost'"),
    ],
)
def test_bad_arguments_are_named(values, options, error, message):
    with pytest.raises(error, match=message):
        values.reasons(**options)


@pytest.mark.parametrize("scale", ["raw", "response"])
def test_among_several_classes_the_predicted_one_is_explained(classes, scale):
    model, ex = classes
    values, predicted = ex.shap(NUMBERS[:6], scale=scale), model.predict(NUMBERS[:6])
    assert list(values.reasons(1).output) == list(predicted)
    assert "output" not in values.reasons(output="a")
    assert [values._waterfall(i, None, 3).quantity[-1] for i in range(6)] == list(predicted)


def test_a_raw_waterfall_ends_at_the_models_probability_also_of_one_class(classes):
    model, ex = classes
    chart = ex.shap()[2:, :, "b"]._waterfall(1, None, 3)
    probability = model.predict_proba(NUMBERS)[3, 1]
    assert chart.responses[1] == pytest.approx(probability)
    assert chart.prediction_text.endswith("%)")
    assert ex.shap(NUMBERS[:1], scale="response")._waterfall(0, None, 3).responses is None


def test_under_a_log_link_the_factors_multiply_to_the_prediction():
    model = PoissonRegressor().fit(NUMBERS, np.exp(NUMBERS.a - NUMBERS.b))
    values = Explainer(model, NUMBERS).shap()
    chart = values._waterfall(0, None, 1)
    product = chart.responses[0] * np.prod([step.factor for step in chart.steps])
    assert_allclose([product, chart.responses[1]], model.predict(NUMBERS)[0])
    assert sum("(×" in text.get_text() for text in values.waterfall().texts) == 3
    assert "the prediction by a factor of" in values.reasons().text[0]


def test_an_offset_is_a_player_like_the_others():
    frame = NUMBERS.assign(known=np.arange(60.0))
    values = Explainer(lambda rows: rows.a, frame, offset="known", link="identity").shap()
    assert values[0].reasons(1).text[0] == "offset is 0, which lowers the prediction by 29.5."
    assert values.beeswarm().get_yticklabels()[0].get_text() == "offset"
    assert values.importance()["offset"] == pytest.approx(15)


def test_the_fold_closes_a_waterfall_and_is_in_no_ranking():
    folds = [np.arange(30), np.arange(30, 60)]
    models = [LinearRegression().fit(NUMBERS, NUMBERS.a + shift) for shift in (0, 100)]
    values = paribus.out_of_fold(models, NUMBERS, NUMBERS.a, folds).shap()
    steps = values._waterfall(0, None, 5).steps

    assert (steps[-1].name, steps[-1].end) == ("fold", pytest.approx(values.predictions[0, 0]))
    assert set(values.reasons(9).feature) == set(values.importance().features) == set("abc")
    assert {label.get_text() for label in values.beeswarm().get_yticklabels()} == set("abc")


def test_conditional_values_say_so_in_every_plot_and_table(values):
    values = replace(values, conditional=True, notes=("A poor fit.",))
    for ax in (values.waterfall(), values.beeswarm(), values.dependence("year"), values.bar()):
        assert "conditional" in " ".join([ax.get_xlabel(), ax.get_ylabel()])
        assert "A poor fit." in " ".join(ax.texts[-1].get_text().split())
    assert values.to_frame().conditional.all()
    assert values.reasons().conditional.all()
    assert repr(values[0]).startswith("Conditional SHAP values")
    assert "A poor fit." in repr(values[0])


def test_with_an_exposure_labels_speak_of_the_rate():
    claims = np.exp(NUMBERS.a).rename("claims")
    model = PoissonRegressor().fit(NUMBERS, claims)
    ex = Explainer(model, NUMBERS.assign(years=2.0), 2 * claims, exposure="years")
    for text in (ex.pdp("a")._chart(0).quantity, ex.shap(rows=1).reasons().text[0]):
        assert "predicted claims per unit of exposure" in text
