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

RESULTS = {
    "AccumulatedEffect": "results.effects.ale:AccumulatedEffect",
    "Associations": "results.associations:Associations",
    "BinnedMeans": "results.effects.binned_means:BinnedMeans",
    "Comparison": "results.comparing.comparison:Comparison",
    "Counterfactuals": "results.rows.counterfactuals:Counterfactuals",
    "Effects": "results.effects.collection:Effects",
    "Errors": "results.rows.errors:Errors",
    "Extrapolation": "results.effects.extrapolation:Extrapolation",
    "FeatureSelection": "results.comparing.feature_selection:FeatureSelection",
    "Importance": "results.importance:Importance",
    "IndividualEffect": "results.effects.individual_effect:IndividualEffect",
    "Interactions": "results.effects.interactions:Interactions",
    "Overlay": "results.effects.overlay:Overlay",
    "PartialDependence": "results.effects.partial_dependence:PartialDependence",
    "Regions": "results.effects.regions:Regions",
    "ShapInteractions": "results.shap.interactions:ShapInteractions",
    "ShapValues": "results.shap.values:ShapValues",
    "SubgroupComparison": "results.comparing.subgroups:SubgroupComparison",
    "UnusualRows": "results.rows.unusual_rows:UnusualRows",
    "Monotonicity": "results.effects.monotonicity:Monotonicity",
    "Drift": "results.comparing.drift:Drift",
}
_PARTS = {
    "Change": "results.rows.counterfactuals:Change",
    "Column": "data.table.column:Column",
    "DrawnRows": "results.effects.individual_effect:DrawnRows",
    "ExplainedRows": "results.shap.rows:ExplainedRows",
    "Histogram": "data.histogram:Histogram",
    "LossShare": "results.rows.errors:Share",
    "ModelBlend": "results.comparing.comparison:Blend",
    "ModelPair": "results.comparing.comparison:Pair",
    "Response": "results.shap.contributions:Response",
    "RowLabels": "results.labels:RowLabels",
    "WorstRows": "results.effects.monotonicity:WorstRows",
}


@cache
def classes() -> dict[str, Any]:
    return {name: resolve_name(f"paribus.{home}") for name, home in (RESULTS | _PARTS).items()}


@cache
def attributes(name: str) -> dict[str, str]:
    """From a stored class's fields to its attributes. A file does not say which are private."""
    cls = classes()[name]
    own = [each.name for each in fields(cls) if each.init] if is_dataclass(cls) else cls._fields
    return {attribute.lstrip("_"): attribute for attribute in own}
