"""Offsets, links, cut-offs and composed models give on Dask what they give in memory."""

import dask
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingRegressor

import paribus
from paribus import Explainer
from tests.dask_frames.frames import in_parts
from tests.models.wrappers.compositions import composed

_random, N = np.random.default_rng(0), 60
TABLE = pd.DataFrame(
    {
        "a": _random.normal(size=N),
        "years": _random.uniform(1, 9, N),
        "kind": pd.Categorical(_random.choice(list("xy"), N)),
        "w": _random.integers(1, 3, N),
    }
)
TABLE["claims"] = _random.poisson(TABLE["years"] * np.exp(TABLE["a"] / 2))
TABLE["word"] = np.where(TABLE["claims"] > 4, "many", "few")
LAZY = in_parts(TABLE, [25, 25])


@pytest.fixture(autouse=True)
def _this_thread_only():
    with dask.config.set(scheduler="sync"):
        yield


def score(rows):
    assert list(rows) == ["a", "kind"]
    return rows["a"] / 2 * (1 + (rows["kind"] == "x"))


def rates():
    model = HistGradientBoostingRegressor(loss="poisson", max_iter=3, min_samples_leaf=5)
    return model.fit(TABLE[["a", "kind"]], TABLE["claims"] / TABLE["years"], TABLE["years"])


def assert_as_in_memory(lazy, local, loss=None):
    assert lazy.engine == local.engine
    first = local._context.schema.names[0]
    for ask in (
        lambda ex: ex.pdp(first, grid=3),
        lambda ex: ex.ale(first, bins=3),
        lambda ex: ex.m_plot(first, bins=3),
        lambda ex: ex.ice(first, grid=3, rows=4),
        lambda ex: ex.interactions(rows=6),
    ):
        assert_frame_equal(ask(lazy).to_frame(), ask(local).to_frame(), atol=1e-9)
    found, expected = (ex.importance(loss=loss, n_repeats=20) for ex in (lazy, local))
    assert found.baseline == pytest.approx(expected.baseline)
    assert_allclose(found.values, expected.values, atol=2 * expected.std_error.max())
    found, expected = lazy.shap(), local.shap()
    assert found.features == expected.features
    assert_allclose(found.compute().to_numpy().ravel(), expected.values.ravel(), atol=1e-9)
    assert_allclose(found.importance().values, expected.importance().values)


STATED = {
    "exposure": (rates, "claims", {"exposure": "years"}),
    "offset": (lambda: score, "claims", {"offset": "years", "link": "identity"}),
    "cut-off": (
        lambda: score,
        "word",
        {
            "offset": "years",
            "link": "logit",
            "returns": "raw",
            "pos_label": "few",
            "threshold": 0.01,
        },
    ),
}


@pytest.mark.parametrize(("make", "target", "options"), STATED.values(), ids=STATED)
def test_a_stated_deployment_gives_the_results_of_memory(make, target, options):
    model = make()
    both = (
        Explainer(model, t[["a", "years", "kind"]], t[target], sample_weight=t["w"], **options)
        for t in (LAZY, TABLE)
    )
    assert_as_in_memory(*both, loss="error_rate" if "threshold" in options else None)


@pytest.mark.parametrize("name", ["sigmoid folds", "stack of a vote on a log target", "blend"])
def test_a_composed_model_gives_the_results_of_memory(name):
    model, X, y = composed(name)
    table = X.assign(y=y)[:24]
    both = (Explainer(model, t[list(X)], t["y"]) for t in (in_parts(table, [10]), table))
    assert_as_in_memory(*both)


def test_another_frame_carries_its_own_offsets():
    columns = ["a", "years", "kind"]
    explainer = Explainer(score, TABLE[columns], offset="years", link="logit", returns="raw")
    values = explainer.shap(LAZY[columns[::-1]], scale="response").to_frame().compute()
    assert_allclose(values["prediction"], expit(score(TABLE[["a", "kind"]]) + TABLE["years"]))


def test_what_goes_by_position_is_refused():
    with pytest.raises(TypeError, match="offset must name one of its columns"):
        Explainer(score, LAZY[["a", "kind"]], offset=LAZY["years"], link="identity")
    with pytest.raises(ValueError, match="exposure must be positive"):
        Explainer(rates(), LAZY[["a", "kind"]].assign(years=LAZY["a"]), exposure="years")
    with pytest.raises(TypeError, match="in memory"):
        paribus.out_of_fold([rates()] * 2, LAZY[["a", "kind"]], LAZY["claims"], [[0], [1]])


def test_questions_about_rows_take_a_sample_or_say_how():
    lazy, local = (Explainer(score, table[["a", "kind"]]) for table in (LAZY, TABLE))
    for ask in (
        lambda ex: ex.counterfactuals(rows=3, target=(1, None)).to_frame(),
        lambda ex: ex.regions("a").to_frame(),
        lambda ex: ex.shap(rows=3).reasons(),
    ):
        assert_frame_equal(ask(lazy), ask(local))
    for ask in (lambda: lazy.counterfactuals(target=(1, None)), lambda: lazy.split("kind")):
        with pytest.raises(ValueError, match=r"X\.sample"):
            ask()
    with pytest.raises(TypeError, match="sample_values"):
        lazy.shap().save("never")


def test_conditional_shap_is_that_of_memory_and_says_what_it_is():
    lazy, local = (Explainer(score, table[["a", "kind"]]) for table in (LAZY, TABLE))
    with pytest.warns(UserWarning, match="too few"):
        found, expected = lazy.shap(conditional=True), local.shap(conditional=True)
    assert found.conditional
    assert found.notes == expected.notes
    assert_allclose(found.compute(), expected.values[..., 0], atol=1e-9)
