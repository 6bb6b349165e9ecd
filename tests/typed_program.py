"""A user's program. `make lint` checks its types."""

from typing import assert_type

import numpy as np

import paribus
from paribus import AccumulatedEffect, Effects, Explainer, PartialDependence


def main() -> None:
    X = np.random.default_rng(0).normal(size=(50, 2))
    ex = Explainer(lambda rows: rows[:, 0], X, X[:, 0], feature_names=["age", "income"])

    assert_type(ex.pdp("age", grid=[0.0, 1.0]), PartialDependence)
    assert_type(ex.pdp(("age", "income"), grid={"age": 5}), PartialDependence)
    assert_type(ex.pdp(["age"], scale="raw"), Effects[PartialDependence])
    assert_type(ex.ale()["age"], AccumulatedEffect)
    assert_type(ex.ice(0, centered=True), paribus.IndividualEffect)
    assert_type(ex.m_plot("age", bins=5), paribus.BinnedMeans)
    assert_type(ex.importance(compare="difference"), paribus.Importance)
    assert_type(ex.shap(X[:2], method="exact"), paribus.ShapValues)


def mistakes(ex: Explainer) -> None:
    """Strict mypy fails on an ignore that it does not need, so each of these must be caught."""
    ex.pdp("age", scale="probability")  # type: ignore[call-overload]
    ex.ale("age", grid=5)  # type: ignore[call-overload]
    ex.shap(method="kernel")  # type: ignore[arg-type]
