"""Explain any fitted model of tabular data.

The names in `__all__` and the module `paribus.inspection` are public. All else is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from paribus.explainer import Explainer as Explainer
    from paribus.explainer import compare as compare
    from paribus.explainer import out_of_fold as out_of_fold
    from paribus.explainer.serving import ServingExplainer as ServingExplainer
    from paribus.models.wrappers.blending import blend as blend
    from paribus.report import Report as Report
    from paribus.results.associations import Associations as Associations
    from paribus.results.base import Result as Result
    from paribus.results.comparing.comparison import Comparison as Comparison
    from paribus.results.comparing.drift import Drift as Drift
    from paribus.results.comparing.feature_selection import FeatureSelection as FeatureSelection
    from paribus.results.comparing.subgroups import SubgroupComparison as SubgroupComparison
    from paribus.results.effects.ale import AccumulatedEffect as AccumulatedEffect
    from paribus.results.effects.binned_means import BinnedMeans as BinnedMeans
    from paribus.results.effects.collection import Effects as Effects
    from paribus.results.effects.effect import Effect as Effect
    from paribus.results.effects.extrapolation import Extrapolation as Extrapolation
    from paribus.results.effects.individual_effect import IndividualEffect as IndividualEffect
    from paribus.results.effects.interactions import Interactions as Interactions
    from paribus.results.effects.monotonicity import Monotonicity as Monotonicity
    from paribus.results.effects.overlay import Overlay as Overlay
    from paribus.results.effects.partial_dependence import PartialDependence as PartialDependence
    from paribus.results.effects.regions import Regions as Regions
    from paribus.results.importance import Importance as Importance
    from paribus.results.rows.counterfactuals import Counterfactuals as Counterfactuals
    from paribus.results.rows.errors import Errors as Errors
    from paribus.results.rows.unusual_rows import UnusualRows as UnusualRows
    from paribus.results.shap.interactions import ShapInteractions as ShapInteractions
    from paribus.results.shap.values import ShapValues as ShapValues
    from paribus.results.storage.files import load as load

__version__ = "0.2.0"

# Each name loads on first use, which keeps `import paribus` quick.
_HOMES = {
    "Explainer": "explainer",
    "compare": "explainer",
    "out_of_fold": "explainer",
    "blend": "models.wrappers.blending",
    "Result": "results.base",
    "Effect": "results.effects.effect",
    "Effects": "results.effects.collection",
    "PartialDependence": "results.effects.partial_dependence",
    "IndividualEffect": "results.effects.individual_effect",
    "AccumulatedEffect": "results.effects.ale",
    "BinnedMeans": "results.effects.binned_means",
    "Overlay": "results.effects.overlay",
    "Extrapolation": "results.effects.extrapolation",
    "Importance": "results.importance",
    "Associations": "results.associations",
    "Interactions": "results.effects.interactions",
    "ShapValues": "results.shap.values",
    "ShapInteractions": "results.shap.interactions",
    "Errors": "results.rows.errors",
    "UnusualRows": "results.rows.unusual_rows",
    "FeatureSelection": "results.comparing.feature_selection",
    "Comparison": "results.comparing.comparison",
    "Report": "report",
    "Counterfactuals": "results.rows.counterfactuals",
    "Regions": "results.effects.regions",
    "SubgroupComparison": "results.comparing.subgroups",
    "Monotonicity": "results.effects.monotonicity",
    "Drift": "results.comparing.drift",
    "ServingExplainer": "explainer.serving",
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
