import numpy as np
import pandas as pd
import pytest
from scipy import stats

from paribus import Explainer
from paribus.methods.dependence.donors import ShuffledDonors

X = np.random.default_rng(0).normal(size=(60, 3))
Y = 0.4 * X[:, 0] + np.random.default_rng(1).normal(size=60)


def model(rows):
    return np.asarray(rows) @ [0.4, 0.3, 0]


def test_p_value_is_the_t_test_of_the_rows_own_changes_in_loss():
    explainer = Explainer(model, X, Y)
    context = explainer._context
    donors = ShuffledDonors.of(context.data, np.zeros(60, int), 5, context.random("importance"))
    picks = donors.picks(next(context.data.blocks(60)), range(5))

    result = explainer.importance()

    for j in (0, 1):
        shuffled = np.where(np.arange(3) == j, X[picks], X)
        changes = ((model(shuffled) - Y) ** 2 - (model(X) - Y) ** 2).mean(axis=0)
        expected = stats.ttest_1samp(changes, 0, alternative="greater").pvalue
        assert result.p_values[j] == pytest.approx(expected)
    assert result.p_values[2] == 1
    assert result.to_frame().set_index("feature")["p_value"]["x0"] == result.p_values[0]
    for options in ({"compare": "ratio"}, {"loss": "rmse"}, {"loss": "r2"}):
        np.testing.assert_allclose(explainer.importance(**options).p_values, result.p_values)


def test_there_is_no_test_without_a_loss_for_each_row():
    explainer = Explainer(model, X, Y)

    assert explainer.importance(loss="neg_median_absolute_error").to_frame()["p_value"].isna().all()
    assert "p_value" not in explainer.shap().importance().to_frame()


@pytest.mark.parametrize("margin", [np.positive, np.exp])
def test_conditional_test_seldom_finds_a_feature_that_only_goes_with_a_cause(margin):
    def leaning(rows):
        return rows @ [0.7, 0.7, 0.7, 0.3, 0.3, 0.3]

    found = []
    for seed in range(25):
        causes, others, noise = np.random.default_rng(seed).normal(size=(3, 400, 3))
        table = margin(np.c_[causes, 0.9 * causes + 0.19**0.5 * others])
        y = table[:, :3].sum(axis=1) + 0.5 * noise[:, 0]
        explainer = Explainer(leaning, table, y, n_jobs=1)
        found.append([explainer.importance(conditional=each).p_values for each in (True, False)])
    conditional, plain = np.mean(np.array(found) < 0.05, axis=0)

    assert conditional[3:].mean() <= 0.1
    assert conditional[:3].mean() > 0.95
    assert plain[3:].mean() > 0.9


def test_dask_gives_a_test_of_the_same_strength():
    z = np.random.default_rng(0).normal(size=(1_000, 4))
    frame = pd.DataFrame({"a": z[:, 0], "b": z[:, 0] + z[:, 1] / 2, "c": z[:, 2]})
    frame["y"] = frame["a"] + z[:, 3]
    spread = pytest.importorskip("dask.dataframe").from_pandas(frame, npartitions=3)

    result = Explainer(model, spread[["a", "b", "c"]], spread["y"]).importance(conditional=True)

    assert result.p_values[0] < 0.001 < result.p_values[1] < result.p_values[2] == 1
