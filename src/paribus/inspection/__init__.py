"""A drop-in for `sklearn.inspection`: the same calls and results, from Paribus's engines."""

from paribus.inspection.dependence import partial_dependence
from paribus.inspection.display import PartialDependenceDisplay
from paribus.inspection.permutation import permutation_importance

__all__ = ["PartialDependenceDisplay", "partial_dependence", "permutation_importance"]
