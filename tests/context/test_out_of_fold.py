"""Each row is predicted by the model that did not see it."""

from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import KFold, cross_validate

from paribus import out_of_fold
from tests.models.wrappers.compositions import AMOUNT, GRADE, LGBMRegressor, X, forest, light

SPLITS = list(KFold(3, shuffle=True, random_state=0).split(X))
HELD_OUT = [test for _, test in SPLITS]


@cache
def validated():
    options = {"return_estimator": True, "return_indices": True}
    return cross_validate(light(LGBMRegressor), X, AMOUNT, cv=SPLITS, **options)


def held_out(table):
    predictions = np.empty(len(X))
    for model, rows in zip(validated()["estimator"], HELD_OUT, strict=True):
        predictions[rows] = model.predict(table.iloc[rows])
    return predictions


@pytest.mark.parametrize("engine", ["tree", "generic"])
@pytest.mark.parametrize("folds", [None, SPLITS, HELD_OUT])
def test_effects_and_losses_use_each_rows_own_model(engine, folds):
    models = validated() if folds is None else validated()["estimator"]
    ex = out_of_fold(models, X, AMOUNT, folds, engine=engine)
    low, high = held_out(X.assign(a=-9.0)), held_out(X.assign(a=9.0))
    assert ex.engine == engine
    assert_allclose(ex.ice("a", grid=[-9, 9]).individual[..., 0], np.c_[low, high])
    assert_allclose(ex.pdp("a", grid=[9]).values[0, 0], high.mean())
    assert_allclose(np.diff(ex.ale("a", bins=[-9, 9]).values[:, 0]), (high - low).mean())
    assert_allclose(ex.importance().baseline, np.mean((held_out(X) - AMOUNT) ** 2))


def test_rows_in_no_fold_are_left_out_and_positions_stay():
    ex = out_of_fold(validated()["estimator"][:2], X, AMOUNT, HELD_OUT[:2])
    kept, chosen = np.sort(np.concatenate(HELD_OUT[:2])), HELD_OUT[1][[5, 2]]
    curves = held_out(X.assign(a=1.0))
    assert_allclose(ex.pdp("a", grid=[1.0]).values[0, 0], curves[kept].mean())
    found = ex.ice("a", grid=[1.0], rows=chosen)
    assert_allclose(found.individual.ravel(), curves[chosen])
    assert (found.rows == chosen).all()
    assert ex.errors().rows[0] == kept[np.abs(held_out(X) - AMOUNT)[kept].argmax()]
    with pytest.raises(ValueError, match="in no fold"):
        ex.ice("a", rows=HELD_OUT[2][:1])


def test_each_fold_takes_the_offset():
    ex = out_of_fold(validated(), X, offset=AMOUNT)
    assert_allclose(ex.ice("a", grid=[1.0]).individual.ravel(), held_out(X.assign(a=1.0)) + AMOUNT)


@pytest.mark.parametrize(
    ("folds", "message"),
    [
        ([[0, 1], [2], [1, 3]], r"folds overlap: the rows \[1\]"),
        ([[0], [1]], "models has 3 entries and folds has 2"),
        ([[0], [1], [500]], "folds has positions from 500"),
        ([[0], [1], ["a"]], "must hold positions"),
        ([([0, 1], [1]), [2], [3]], "trained on its own held-out rows"),
        (None, "folds must hold"),
        (KFold(3), "folds must hold"),
    ],
)
def test_bad_folds_are_refused(folds, message):
    with pytest.raises((ValueError, TypeError), match=message):
        out_of_fold(validated()["estimator"], X, AMOUNT, folds)


def test_differing_classes_and_other_tables_are_refused():
    models = [forest().fit(X, GRADE), forest().fit(X, GRADE > 0)]
    with pytest.raises(ValueError, match="different classes"):
        out_of_fold(models, X, GRADE, HELD_OUT[:2])
    with pytest.raises(ValueError, match="another table"):
        out_of_fold(validated(), X).shap(X[:2])
