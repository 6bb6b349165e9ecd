"""The steps of category_encoders, feature-engine and skrub, which all name their output columns.

A step's class says that it acts column by column, and the names say which column became which.
"""

from collections.abc import Sequence
from typing import Any

from paribus.data.types import Name
from paribus.models.libraries import class_paths
from paribus.models.tree_model import Unsupported

_COLUMN_WISE = (
    "category_encoders.",
    "feature_engine.creation.cyclical_features.",
    "feature_engine.datetime.",
    "feature_engine.discretisation.",
    "feature_engine.encoding.",
    "feature_engine.imputation.",
    "feature_engine.outliers.",
    "feature_engine.preprocessing.",
    "feature_engine.scaling.",
    "feature_engine.selection.",
    "feature_engine.text.",
    "feature_engine.transformation.",
    "feature_engine.wrappers.",
)
_SKRUB = ("ApplyToCols", "Cleaner", "DropCols", "DropSimilar", "SelectCols", "TableVectorizer")
_MIXING = (
    "DatetimeSubtraction",
    "DropMissingData",
    "HashingEncoder",
    "OutlierTrimmer",
    "RandomSampleImputer",
)


def is_named_step(step: Any) -> bool:
    """Whether it acts column by column, provided that any `transformer_` inside it does."""
    paths = class_paths(step)
    joins_columns = getattr(step, "composite_cols", None)
    if joins_columns or any(path.endswith(_MIXING) for path in paths):
        return False
    if not hasattr(step, "get_feature_names_out"):
        return False
    return is_skrub(step, *_SKRUB) or any(path.startswith(_COLUMN_WISE) for path in paths)


def is_skrub(step: Any, *names: str) -> bool:
    return any(path.startswith("skrub.") and path.endswith(names) for path in class_paths(step))


def origins(step: Any, inputs: Sequence[Name]) -> dict[Name, Name]:
    """From each output column, in order, to the input column that it was made of."""
    known = {name: name for name in inputs} | _recorded(step)
    outputs = step.get_feature_names_out()
    return {name: known[name] if name in known else _stem(step, name, inputs) for name in outputs}


def _recorded(step: Any) -> dict[Name, Name]:
    """The origins that an encoder keeps. Names alone would confuse `a` = "b_c" with `a_b` = "c"."""
    if hasattr(step, "output_to_input_"):
        return dict(step.output_to_input_)
    if isinstance(mappings := getattr(step, "mapping", None), list):
        return {
            name: each["col"]
            for each in mappings
            for name in getattr(each.get("mapping"), "columns", ())
        }
    return {
        f"{column}_{label}": column
        for column, labels in getattr(step, "encoder_dict_", {}).items()
        if isinstance(labels, list)
        for label in labels
    }


def _stem(step: Any, output: Name, inputs: Sequence[Name]) -> Name:
    """The input whose name the output extends, as "age_na" does "age"."""
    if stems := [name for name in inputs if str(output).startswith(f"{name}_")]:
        return max(stems, key=lambda name: len(str(name)))
    raise Unsupported(f"the step {type(step).__name__} makes {output!r} of an unknown column")
