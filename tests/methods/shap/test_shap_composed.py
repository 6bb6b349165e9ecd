"""SHAP of composed models, offsets and folds, against the definition."""

import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import (
    BaggingRegressor,
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    StackingRegressor,
    VotingClassifier,
    VotingRegressor,
)
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

import paribus
from paribus import Explainer
from paribus.methods.shap import make_plan, read_game
from tests.methods.shap.definition import assert_adds_up, by_all_orders

random = np.random.default_rng(0)
X = pd.DataFrame(random.normal(size=(60, 4)).round(2), columns=list("abcd"))
Y = X.a * X.b + np.abs(X.c) + X.a
OFFSET = random.normal(size=60)
FOLDS = [np.arange(fold, 60, 3) for fold in (2, 0, 1)]


def booster(depth=3, kind=GradientBoostingRegressor):
    return kind(n_estimators=6, max_depth=depth, learning_rate=0.5, random_state=0)


def vote():
    return VotingRegressor([("trees", booster()), ("line", Ridge())], weights=[3, 1])


SUMS = {
    "vote": vote,
    "stack": lambda: StackingRegressor([("a", booster(2)), ("b", vote())], Ridge(), cv=2),
    "stack with passthrough": lambda: StackingRegressor(
        [("a", booster())], Ridge(), cv=2, passthrough=True
    ),
    "bagging": lambda: BaggingRegressor(booster(), 3, max_features=3, random_state=0),
    "scaled target": lambda: TransformedTargetRegressor(vote(), transformer=StandardScaler()),
}


@pytest.mark.parametrize("kind", SUMS)
def test_a_weighted_sum_is_exact_from_its_members(kind):
    model, weights = SUMS[kind]().fit(X, Y), np.arange(60.0)
    explainer = Explainer(model, X, sample_weight=weights)
    result, pairs = explainer.shap(X[:1]), explainer.shap_interactions(X[:1])
    enumerated = Explainer(model.predict, X, sample_weight=weights)

    assert "from the trees" in result.method
    assert_adds_up(result)
    assert_allclose(result.predictions[:, 0], model.predict(X[:1]))
    assert_allclose(result.values, enumerated.shap(X[:1]).values, atol=1e-9)
    assert_allclose(pairs.values, enumerated.shap_interactions(X[:1]).values, atol=1e-9)


def test_a_member_without_exact_values_leaves_the_quantity_as_it_is():
    model = VotingRegressor([("trees", booster()), ("near", KNeighborsRegressor())]).fit(X, Y)
    result = Explainer(model, X).shap(X[:1])

    assert "every coalition" in result.method
    assert_allclose(result.values, by_all_orders(model.predict, X[:1], X), atol=1e-9)


def test_training_covers_of_a_vote_are_the_weighted_mean_of_its_members():
    members = [("a", booster()), ("b", DecisionTreeRegressor(max_depth=3, random_state=0))]
    model = VotingRegressor(members, weights=[1, 3]).fit(X, Y)
    whole, first, second = (
        Explainer(each, X).shap(background="training") for each in (model, *model.estimators_)
    )
    assert_allclose(whole.values, (first.values + 3 * second.values) / 4, atol=1e-12)
    assert_allclose(whole.base_values, (first.base_values + 3 * second.base_values) / 4)


def test_training_covers_are_refused_where_a_member_has_none_or_the_trees_do_not_add_up():
    calibrated = CalibratedClassifierCV(booster(kind=GradientBoostingClassifier), cv=2)
    with pytest.raises(ValueError, match="needs the tree engine for all of it"):
        Explainer(vote().fit(X, Y), X).shap(background="training")
    with pytest.raises(ValueError, match="a weighted sum of trees"):
        Explainer(calibrated.fit(X, Y > 1), X).shap(background="training")


@cache
def with_offset(kind):
    """An explainer, the table with its offset, and the predictions for that table by scale."""
    model = LogisticRegression() if kind == "linear" else booster(3, GradientBoostingClassifier)
    model.fit(X, Y > 1)
    table = X.assign(prior=OFFSET)

    def raw(rows):
        return model.decision_function(rows[X.columns]) + rows["prior"]

    predict = {"raw": raw, "response": lambda rows: 1 / (1 + np.exp(-raw(rows)))}
    engine = "generic" if kind == "generic" else "auto"
    return Explainer(model, table, offset="prior", engine=engine), table, predict


@pytest.mark.parametrize("scale", ["raw", "response"])
@pytest.mark.parametrize("kind", ["trees", "linear", "generic"])
def test_the_offset_is_the_last_player_on_every_route(kind, scale):
    explainer, table, predict = with_offset(kind)
    defined = Explainer(predict[scale], table)
    expected = defined.shap(table[:3]).values
    result = explainer.shap(table[:3], scale=scale)

    assert result.features == (*"abcd", "offset")
    assert_adds_up(result)
    assert_allclose(result.values, expected, atol=1e-9)
    assert_allclose(result.to_frame().query("feature == 'offset'")["feature_value"], OFFSET[:3])
    pairs = explainer.shap_interactions(table[:1], scale=scale).values
    assert_allclose(pairs, defined.shap_interactions(table[:1]).values, atol=1e-9)
    for max_evals in (600, None):
        sampled = explainer.shap(table[:3], scale=scale, method="sampling", max_evals=max_evals)
        assert_adds_up(sampled)
        assert (np.abs(sampled.values - expected) <= 4 * sampled.std_error + 1e-9).all()


def test_beside_training_covers_the_offset_starts_from_its_mean_in_x():
    result = with_offset("trees")[0].shap(background="training")
    assert_allclose(result.values[:, -1, 0], OFFSET - OFFSET.mean())
    assert_adds_up(result)


def test_a_feature_named_like_an_added_entry_is_refused():
    table = X.rename(columns={"d": "offset"})
    with pytest.raises(ValueError, match=r"a feature has that name.*feature_names"):
        Explainer(Ridge().fit(table, Y), table, offset=OFFSET).shap()


@pytest.mark.parametrize("options", [{}, {"method": "sampling"}])
def test_out_of_fold_a_row_is_explained_by_its_own_model(options):
    models = [vote().fit(X.drop(rows), Y.drop(rows)) for rows in FOLDS]
    explainer = paribus.out_of_fold(models, X, Y, FOLDS)
    result = explainer.shap(rows=np.arange(6), **options)
    held_out = np.mean(
        [model.predict(X.loc[rows]) for model, rows in zip(models, FOLDS, strict=True)]
    )

    assert result.features == (*"abcd", "fold")
    assert "fold" not in result.importance().features
    assert_adds_up(result)
    assert_allclose(result.base_values, held_out)
    for model, rows in zip(models, FOLDS, strict=True):
        own = Explainer(model, X).shap(rows=rows[:2], **options)
        assert_allclose(result.values[rows[:2], :-1], own.values, atol=1e-9)
        assert_allclose(result.values[rows[:2], -1, 0], model.predict(X).mean() - held_out)
    pairs = explainer.shap_interactions()
    assert_allclose(pairs.values.sum(axis=2), explainer.shap().values, atol=1e-9)


def test_out_of_fold_the_offset_comes_before_the_fold():
    models = [booster().fit(X.drop(rows), Y.drop(rows)) for rows in FOLDS]
    result = paribus.out_of_fold(models, X, Y, FOLDS, offset=OFFSET).shap()

    assert result.features[-2:] == ("offset", "fold")
    assert_allclose(result.values[:, -2, 0], OFFSET - OFFSET.mean())
    assert_adds_up(result)


WIDE = np.random.default_rng(1).normal(size=(800, 7))
SCORE = WIDE[:, 0] * WIDE[:, 1] + WIDE[:, 2:6] @ [1, 1, 0.5, 0.5]


def classifier():
    lightgbm = pytest.importorskip("lightgbm")
    return lightgbm.LGBMClassifier(
        n_estimators=15, num_leaves=8, learning_rate=0.3, n_jobs=1, verbose=-1
    )


AFTER_TREES = {
    "probability": lambda: classifier().fit(WIDE, SCORE > 1),
    "three classes": lambda: classifier().fit(WIDE, np.digitize(SCORE, [-1, 1])),
    "isotonic folds": lambda: CalibratedClassifierCV(classifier(), method="isotonic", cv=2).fit(
        WIDE, SCORE > 1
    ),
    "soft vote": lambda: VotingClassifier(
        [("trees", classifier()), ("line", LogisticRegression())], voting="soft"
    ).fit(WIDE, SCORE > 1),
}


@pytest.mark.parametrize("kind", AFTER_TREES)
def test_trees_as_controls_keep_the_error_and_the_coverage_with_fewer_draws(kind):
    model, rows = AFTER_TREES[kind](), WIDE[:10]
    exact = Explainer(model, WIDE).shap(rows, scale="response", method="exact").values
    explainers = [Explainer(model, WIDE, random_state=seed) for seed in range(4)]
    results = [each.shap(rows, scale="response") for each in explainers]
    errors = np.array([each.values - exact for each in results])
    std_errors = np.array([each.std_error for each in results])
    plain = Explainer(model, WIDE, engine="generic").shap(rows, scale="response").std_error
    plan = make_plan(read_game(explainers[0]._context, None, None, "response"), len(rows))

    assert_adds_up(results[0])
    assert plan.task.max_draws * 12 < 2**14
    assert np.mean(std_errors[0] ** 2) <= np.mean(plain**2)
    assert (
        0.92 <= np.mean(np.abs(errors[std_errors > 0]) <= 1.96 * std_errors[std_errors > 0]) <= 0.98
    )
    assert_allclose(errors[std_errors == 0], 0, atol=1e-12)


def test_with_trees_as_controls_a_row_depends_on_neither_threads_nor_other_rows():
    model = AFTER_TREES["soft vote"]()
    together = Explainer(model, WIDE, n_jobs=2).shap(WIDE[:70], max_evals=1000)
    explainer = Explainer(model, WIDE[::-1], n_jobs=1)
    context = explainer._context
    plan = make_plan(read_game(context, None, None, "auto"), 1, "auto", 1000)
    block = next(context.including(WIDE[69], "X")[1].blocks(1))
    alone = pickle.loads(pickle.dumps(plan)).task(context.engine, block)

    assert_allclose(together.values[69:], alone.values, atol=1e-12)
    assert_array_equal(alone.values, explainer.shap(WIDE[69], max_evals=1000).values)
