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
    assert list(found) == ["row", "rank", "feature", "value", "contribution", "text"]
    assert found.iloc[:3, :4].values.tolist() == [
        [0, 1, "amount", 15_000],
        [0, 2, "year", 2019],
        [0, 3, "job", "none"],
    ]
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


def test_a_one_hot_block_names_the_column_that_is_set():
    ex = Explainer(lambda rows: rows @ np.arange(5.0), sparse.eye(5, format="csr"))
    found = ex.shap(groups={"colour": [0, 1, 2, 3, 4]})[4].reasons()
    assert list(found.text) == ["colour (x4 is 1) raises the prediction by 2."]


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
