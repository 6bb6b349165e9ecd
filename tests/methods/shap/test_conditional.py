import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_validate

import paribus
from benchmarks import conditional_tables as tables
from paribus import Explainer
from paribus.methods.dependence.sampling import fit_sampler
from paribus.methods.shap import conditional

QUICK = {"conditional": True, "max_evals": 200}
Z = np.random.default_rng(0).normal(size=(2_000, 4))
PAIR = pd.DataFrame({"a": Z[:, 0], "b": 0.8 * Z[:, 0] + 0.6 * Z[:, 1], "c": Z[:, 2]})
SMALL = PAIR.head(200)
ROW = pd.DataFrame({"a": [1.0], "b": [1.5], "c": [-1.0]})


def only_a(rows):
    return rows["a"]


def assert_adds_up(result):
    total = result.base_values + result.values.sum(axis=1)
    np.testing.assert_allclose(total, result.predictions, atol=1e-9)


@pytest.fixture
def unjudged(monkeypatch):
    """Without the forests behind `realism`, which take most of a small call's time."""
    monkeypatch.setattr("paribus.methods.dependence.sampling.fitting.realism", lambda *_: 1.0)


@pytest.fixture(scope="module")
def explainer():
    return Explainer(only_a, PAIR)


@pytest.mark.parametrize("make", [tables.skewed, tables.mixed, tables.clustered, tables.curved])
def test_values_are_far_nearer_to_the_true_ones_than_ordinary_values(make):
    known = make(4)
    hidden = known.hidden(4_000, 0)
    explainer = Explainer(tables.model, known.frame(hidden))
    ordinary = explainer.shap(rows=np.arange(8), method="sampling")
    true = known.true_values(tables.model, hidden[:8], ordinary.base_values[0])

    found = explainer.shap(rows=np.arange(8), conditional=True)

    error, distance = (np.abs(each.values[..., 0] - true).mean() for each in (found, ordinary))
    assert error < 0.12 * distance
    assert found.realism > 0.9
    assert "every coalition" in found.method
    np.testing.assert_allclose(found.base_values, ordinary.base_values)
    assert_adds_up(found)


def test_an_ignored_feature_gets_credit_through_its_partner_and_only_so(explainer):
    result = explainer.shap(ROW, conditional=True)

    # b brings E[a | b] = 0.8 b if it comes before a, which is half of the time.
    np.testing.assert_allclose(result.values[0, :2, 0], [0.4, 0.6], atol=0.04)
    assert result.values[0, 2, 0] == pytest.approx(0, abs=1e-12)
    assert result.conditional
    assert not result.exact
    assert f"realism of {result.realism:.2f}" in repr(pickle.loads(pickle.dumps(result)))


@pytest.mark.parametrize("p", [3, 7])
@pytest.mark.usefixtures("unjudged")
def test_independent_features_get_their_ordinary_values_within_the_errors(p):
    X = np.random.default_rng(p).exponential(size=(1_000, p))
    X[:, 1] = X[:, 1] > 1

    def model(rows):
        return rows[:, 0] * rows[:, 1] * np.sin(rows[:, 2]) + np.sqrt(rows).sum(axis=1)

    explainer = Explainer(model, X)
    found = explainer.shap(rows=20, conditional=True, max_evals=2_000)
    deviations = np.abs(found.values - explainer.shap(rows=20, method="exact").values)

    assert np.mean(deviations <= 1.96 * found.std_error) > 0.92
    assert np.mean(deviations <= 0.3 * found.std_error) < 0.6


@pytest.mark.usefixtures("unjudged")
def test_errors_cover_the_noise_of_draws_from_a_mixture():
    known = tables.clustered(6)
    explainer = Explainer(tables.model, known.frame(known.hidden(600, 0)))
    rough, fine = (explainer.shap(rows=25, conditional=True, max_evals=n) for n in (700, 5_000))

    deviations = np.abs(rough.values - fine.values) / np.hypot(rough.std_error, fine.std_error)

    assert np.mean(deviations < 1.96) > 0.92
    assert deviations.mean() > 0.4
    assert "sampled feature orders" in rough.method


@pytest.mark.usefixtures("unjudged")
def test_drawn_values_occur_and_rows_keep_the_rules_of_the_table():
    random, n = np.random.default_rng(0), 1_000
    price, age, town = (
        random.lognormal(7, 0.5, n),
        random.integers(1, 80, n),
        random.integers(0, 12, n),
    )
    X = pd.DataFrame(
        {
            "price": price,
            "amount": np.minimum(price, random.lognormal(6.5, 0.5, n)),
            "age": age,
            "income": np.where(age < 18, np.nan, random.random(n)),
            "town": pd.Categorical(town),
            "state": (town % 3).astype(str),
        }
    )
    seen = []
    explainer = Explainer(lambda t: seen.append(t) or t["amount"] + t["age"], X)

    def broken(**options):
        seen.clear()
        explainer.shap(rows=30, max_evals=600, **options)
        rows = pd.concat([table for table in seen if len(table) > n])
        assert all(rows[name].isin(X[name]).all() for name in X)
        rules = (
            rows["amount"] > rows["price"],
            rows["income"].isna() != (rows["age"] < 18),
            rows["town"].astype(int) % 3 != rows["state"].astype(int),
        )
        return np.mean(rules, axis=1)

    assert (broken(conditional=True) < 0.25 * broken(method="sampling")).all()


@pytest.mark.usefixtures("unjudged")
def test_a_missing_value_tells_nothing_of_its_partners_but_that_it_is_missing():
    X = PAIR.assign(b=PAIR["b"].mask(Z[:, 3] > 0.7))

    result = Explainer(only_a, X).shap(pd.concat([ROW, ROW.assign(b=np.nan)]), conditional=True)

    np.testing.assert_allclose(result.values[:, :2, 0], [[0.4, 0.6], [1, 0]], atol=0.06)


@pytest.mark.usefixtures("unjudged")
def test_weights_shape_the_dependence():
    mirrored = pd.concat([PAIR, PAIR.assign(b=-PAIR["b"])])
    weights = np.repeat([1, 1e-4], len(PAIR))

    result = Explainer(only_a, mirrored, sample_weight=weights).shap(ROW, conditional=True)

    np.testing.assert_allclose(result.values[0, :, 0], [0.4, 0.6, 0], atol=0.05)


@pytest.mark.usefixtures("unjudged")
def test_the_dependence_is_that_of_the_background_and_is_fitted_once(monkeypatch):
    fits, fit = [], conditional.fit_sampler
    monkeypatch.setattr(conditional, "fit_sampler", lambda *given: fits.append(1) or fit(*given))
    explainer, background = Explainer(only_a, SMALL), PAIR.assign(b=-PAIR["b"])

    result = explainer.shap(ROW, background=background, conditional=True)
    grouped = explainer.shap(ROW, background=background, groups={"ab": ["a", "b"]}, **QUICK)

    np.testing.assert_allclose(result.values[0, :, 0], [1.6, -0.6, 0], atol=0.05)
    np.testing.assert_allclose(grouped.values[0, :, 0], [1 - PAIR["a"].mean(), 0], atol=1e-9)
    assert len(fits) == 1


@pytest.mark.usefixtures("unjudged")
def test_engines_agree_and_the_classes_cancel():
    y = np.digitize(SMALL["a"] + SMALL["c"], [-0.5, 0.5])
    model = HistGradientBoostingClassifier(max_iter=5).fit(SMALL, y)
    tree, generic = (
        Explainer(model, SMALL, engine=engine).shap(rows=3, scale="response", **QUICK)
        for engine in ("tree", "generic")
    )

    np.testing.assert_allclose(tree.values, generic.values, atol=1e-8)
    np.testing.assert_allclose(tree.values.sum(axis=2), 0, atol=1e-8)
    assert_adds_up(tree)


@pytest.mark.usefixtures("unjudged")
def test_a_row_gets_the_same_values_in_any_block_order_container_or_thread():
    first = Explainer(lambda t: t[:, 0] ** 2, SMALL.to_numpy(), n_jobs=2).shap(**QUICK)
    turned = sparse.csr_array(SMALL.to_numpy()[::-1])

    second = Explainer(lambda t: t.toarray()[:, 0] ** 2, turned).shap(rows=[0, 199], **QUICK)

    np.testing.assert_allclose(second.values, first.values[[199, 0]], atol=1e-9)


@pytest.mark.usefixtures("unjudged")
def test_dask_gives_the_values_of_the_table_in_memory():
    spread = pytest.importorskip("dask.dataframe").from_pandas(SMALL, npartitions=2)
    lazy, local = (Explainer(only_a, X).shap(**QUICK) for X in (spread, SMALL))

    np.testing.assert_allclose(lazy.compute(), local.values[..., 0], atol=1e-9)


@pytest.mark.usefixtures("unjudged")
def test_an_offset_is_a_player_that_its_partners_tell_of():
    X, row = (each.rename(columns={"a": "start"}) for each in (PAIR, ROW))
    explainer = Explainer(lambda t: 0 * t["c"], X, offset="start", link="identity")

    result = explainer.shap(row, conditional=True)

    assert result.features == ("b", "c", "offset")
    np.testing.assert_allclose(result.values[0, :, 0], [0.6, 0, 0.4], atol=0.05)


@pytest.mark.usefixtures("unjudged")
def test_exposure_and_folds_stay_with_their_row():
    options = {"cv": 2, "return_estimator": True, "return_indices": True}
    folds = cross_validate(LinearRegression(), SMALL, SMALL["a"] + Z[:200, 3], **options)
    rates = Explainer(lambda t: np.exp(t["a"]), SMALL, exposure=1 + Z[:200, 3] ** 2, link="log")

    for explainer in (paribus.out_of_fold(folds, SMALL, SMALL["a"]), rates):
        result, ordinary = explainer.shap(rows=9, **QUICK), explainer.shap(rows=9)
        assert result.features == ordinary.features
        np.testing.assert_allclose(result.base_values, ordinary.base_values)
        np.testing.assert_allclose(result.predictions, ordinary.predictions)
        assert_adds_up(result)


def test_a_dependence_that_the_sampler_misses_is_a_warning():
    x, y = np.random.default_rng(0).random((2, 1_000))
    explainer = Explainer(lambda t: t[:, 0], np.c_[x, y, (x + y) % 1])

    with pytest.warns(UserWarning, match="That is poor") as caught:
        result = explainer.shap(rows=1, **QUICK)

    assert result.realism < 0.5
    assert result.notes == (str(caught[0].message),)


def test_rows_that_weigh_almost_nothing_do_not_count_as_evidence():
    explainer = Explainer(only_a, SMALL, sample_weight=np.exp(8 * SMALL["a"]))

    with pytest.warns(UserWarning, match="too few of much weight"):
        assert np.isnan(explainer.shap(rows=1, **QUICK).realism)


@pytest.mark.usefixtures("unjudged")
def test_one_missing_value_in_each_column_does_not_hide_a_weak_curve():
    X = PAIR.assign(b=0.3 * Z[:, 0] ** 2 + Z[:, 1])
    X.iloc[0, 0] = X.iloc[1, 1] = np.nan

    result = Explainer(lambda t: t["b"].fillna(0), X).shap(ROW.assign(a=2.5), **QUICK)

    assert result.values[0, 0, 0] > 0.3


def test_heaps_on_round_numbers_stay_heaps():
    X = SMALL.assign(b=SMALL["b"].where(Z[:200, 3] > 0, SMALL["b"].round()))
    (linked,) = fit_sampler(
        Explainer(only_a, X)._context.schema.columns,
        X.to_numpy(),
        np.ones(200),
        np.arange(200) % 4 == 3,
        np.random.default_rng(0),
    ).sampler.linked

    drawn = linked.margins[1].to_values(Z[:, 0])

    assert np.mean(drawn % 1 == 0) == pytest.approx(np.mean(X["b"] % 1 == 0), abs=0.03)


@pytest.mark.parametrize("n_rows", [1, 2, 30, 100])
def test_odd_columns_never_fail_a_call(odd_table, n_rows):
    X = odd_table.head(n_rows)
    X = X.join(X.add_suffix(" again"))

    with warnings.catch_warnings(record=True, action="always") as caught:
        result = Explainer(lambda t: t["x"], X).shap(rows=2, conditional=True, max_evals=500)

    assert_adds_up(result)
    assert np.isfinite(result.std_error).all()
    assert np.isnan(result.realism) == (n_rows < 80)
    assert all(str(each.message) in result.notes for each in caught)


@pytest.mark.parametrize("X", [SMALL[["a"]], SMALL.assign(b=1.0, c="same")])
@pytest.mark.usefixtures("unjudged")
def test_a_lone_varying_feature_gets_everything(X):
    result = Explainer(only_a, X).shap(rows=[0], **QUICK)

    assert result.values[0, 0, 0] == pytest.approx(X["a"][0] - X["a"].mean())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"background": "training"}, "rows of a background"),
        ({"method": "exact"}, "never exact"),
        ({"max_evals": 32}, "at least 33"),
    ],
)
def test_what_cannot_be_conditional_is_refused_with_the_reason(explainer, options, message):
    with pytest.raises(ValueError, match=message):
        explainer.shap(conditional=True, **options)


@pytest.mark.usefixtures("unjudged")
def test_too_many_features_are_refused_before_any_fit_unless_they_are_grouped(monkeypatch):
    X = np.random.default_rng(0).normal(size=(100, conditional.MAX_PLAYERS + 1))
    explainer = Explainer(lambda t: t[:, 0], X)

    grouped = explainer.shap(rows=1, groups={"rest": range(1, X.shape[1])}, **QUICK)
    monkeypatch.delattr(conditional, "_fitted")

    assert grouped.features == ("x0", "rest")
    with pytest.raises(ValueError, match=r"at most 64 features.*groups="):
        explainer.shap(conditional=True)
