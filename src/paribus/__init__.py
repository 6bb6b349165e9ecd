"""Explain any fitted model of tabular data.

The names in `__all__` and the module `paribus.inspection` are public. All else is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from paribus.explainer import Explainer as Explainer
    from paribus.explainer import compare as compare
    from paribus.explainer import out_of_fold as out_of_fold
    from paribus.models.wrappers.blending import blend as blend
    from paribus.report import Report as Report
    from paribus.results.ale import AccumulatedEffect as AccumulatedEffect
    from paribus.results.associations import Associations as Associations
    from paribus.results.base import Result as Result
    from paribus.results.binned_means import BinnedMeans as BinnedMeans
    from paribus.results.comparison import Comparison as Comparison
    from paribus.results.counterfactuals import Counterfactuals as Counterfactuals
    from paribus.results.effect import Effect as Effect
    from paribus.results.effects import Effects as Effects
    from paribus.results.errors import Errors as Errors
    from paribus.results.extrapolation import Extrapolation as Extrapolation
    from paribus.results.feature_selection import FeatureSelection as FeatureSelection
    from paribus.results.importance import Importance as Importance
    from paribus.results.individual_effect import IndividualEffect as IndividualEffect
    from paribus.results.interactions import Interactions as Interactions
    from paribus.results.overlay import Overlay as Overlay
    from paribus.results.partial_dependence import PartialDependence as PartialDependence
    from paribus.results.regions import Regions as Regions
    from paribus.results.shap_interactions import ShapInteractions as ShapInteractions
    from paribus.results.shap_values import ShapValues as ShapValues
    from paribus.results.storage.files import load as load
    from paribus.results.subgroups import SubgroupComparison as SubgroupComparison
    from paribus.results.unusual_rows import UnusualRows as UnusualRows

__version__ = "0.1.0"

# Each name loads on first use, which keeps `import paribus` quick.
_HOMES = {
    "Explainer": "explainer",
    "compare": "explainer",
    "out_of_fold": "explainer",
    "blend": "models.wrappers.blending",
    "Result": "results.base",
    "Effect": "results.effect",
    "Effects": "results.effects",
    "PartialDependence": "results.partial_dependence",
    "IndividualEffect": "results.individual_effect",
    "AccumulatedEffect": "results.ale",
    "BinnedMeans": "results.binned_means",
    "Overlay": "results.overlay",
    "Extrapolation": "results.extrapolation",
    "Importance": "results.importance",
    "Associations": "results.associations",
    "Interactions": "results.interactions",
    "ShapValues": "results.shap_values",
    "ShapInteractions": "results.shap_interactions",
    "Errors": "results.errors",
    "UnusualRows": "results.unusual_rows",
    "FeatureSelection": "results.feature_selection",
    "Comparison": "results.comparison",
    "Report": "report",
    "Counterfactuals": "results.counterfactuals",
    "Regions": "results.regions",
    "SubgroupComparison": "results.subgroups",
    "load": "results.storage.files",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "inspection":
        return import_module("paribus.inspection")
    if name not in _HOMES:
        raise AttributeError(f"module 'paribus' has no attribute {name!r}")
    return getattr(import_module(f"paribus.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__", "inspection"]
