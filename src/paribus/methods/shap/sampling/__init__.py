"""Estimated values with standard errors."""

from paribus.methods.shap.dealing import TREE_DRAWS
from paribus.methods.shap.sampling.draws import paired_cost
from paribus.methods.shap.sampling.plans import DEFAULT_DRAWS, DEFAULT_EVALS, sampling_plan

__all__ = ["DEFAULT_DRAWS", "DEFAULT_EVALS", "TREE_DRAWS", "paired_cost", "sampling_plan"]
