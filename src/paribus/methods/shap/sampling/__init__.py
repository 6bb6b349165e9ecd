"""Estimated values with standard errors."""

from paribus.methods.shap.sampling.draws import paired_cost
from paribus.methods.shap.sampling.plans import (
    DEFAULT_DRAWS,
    DEFAULT_EVALS,
    TREE_DRAWS,
    sampling_plan,
    tree_sampling_plan,
)

__all__ = [
    "DEFAULT_DRAWS",
    "DEFAULT_EVALS",
    "TREE_DRAWS",
    "paired_cost",
    "sampling_plan",
    "tree_sampling_plan",
]
