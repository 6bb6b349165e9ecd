"""The classes that a file may hold, under the names that files know them by.

Files open in every later release. So these names never change, though a class may move or be
renamed. A new field needs a default. Any other change to the fields raises `VERSION`, and adds to
`UPGRADES`.
"""

from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import cache
from pkgutil import resolve_name
from typing import Any

VERSION = 1

UPGRADES: dict[int, Callable[[str, dict[str, Any]], tuple[str, dict[str, Any]]]] = {}
"""By version: from an object's class name and fields in that version to those in the next."""

_HOMES = {
    "AccumulatedEffect": "results.ale:AccumulatedEffect",
    "Associations": "results.associations:Associations",
    "BinnedMeans": "results.binned_means:BinnedMeans",
    "Comparison": "results.comparison:Comparison",
    "Counterfactuals": "results.counterfactuals:Counterfactuals",
    "Effects": "results.effects:Effects",
    "Errors": "results.errors:Errors",
    "Extrapolation": "results.extrapolation:Extrapolation",
    "FeatureSelection": "results.feature_selection:FeatureSelection",
    "Importance": "results.importance:Importance",
    "IndividualEffect": "results.individual_effect:IndividualEffect",
    "Interactions": "results.interactions:Interactions",
    "Overlay": "results.overlay:Overlay",
    "PartialDependence": "results.partial_dependence:PartialDependence",
    "Regions": "results.regions:Regions",
    "ShapInteractions": "results.shap_interactions:ShapInteractions",
    "ShapValues": "results.shap_values:ShapValues",
    "SubgroupComparison": "results.subgroups:SubgroupComparison",
    "UnusualRows": "results.unusual_rows:UnusualRows",
    # Their parts.
    "Change": "results.counterfactuals:Change",
    "Column": "data.column:Column",
    "DrawnRows": "results.individual_effect:DrawnRows",
    "ExplainedRows": "results.shap_rows:ExplainedRows",
    "Histogram": "data.histogram:Histogram",
    "LossShare": "results.errors:Share",
    "ModelBlend": "results.comparison:Blend",
    "ModelPair": "results.comparison:Pair",
    "Response": "results.shap_values:Response",
    "RowLabels": "results.labels:RowLabels",
}


@cache
def classes() -> dict[str, Any]:
    return {name: resolve_name(f"paribus.{home}") for name, home in _HOMES.items()}


@cache
def attributes(name: str) -> dict[str, str]:
    """From a stored class's fields to its attributes. A file does not say which are private."""
    cls = classes()[name]
    own = [each.name for each in fields(cls) if each.init] if is_dataclass(cls) else cls._fields
    return {attribute.lstrip("_"): attribute for attribute in own}
