"""What a saved model expects of a table: its columns' names, and which hold which labels."""

import re
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Any, Literal

import numpy as np

from paribus.cli.extras import require
from paribus.cli.models.parts import parts_of

Library = Literal["xgboost", "lightgbm", "catboost", "other"]


@dataclass(frozen=True)
class Expected:
    library: Library
    width: int | None
    names: list[str] | None
    """None for a model that was fitted on an array."""
    categorical: list[int] = field(default_factory=list)
    """The positions of the columns that it splits by label."""
    levels: list[list[Any]] = field(default_factory=list)
    """The labels seen in training: one list for each column that had labels."""


def expected_by(model: Any) -> Expected:
    library = type(model).__module__.partition(".")[0]
    if library == "xgboost":
        return _xgboost(model.get_booster() if hasattr(model, "get_booster") else model)
    if library == "lightgbm":
        return _lightgbm(getattr(model, "booster_", model))
    if library == "catboost":
        names = list(model.feature_names_)
        given = _unless_numbered(names, r"\d+")
        return Expected("catboost", len(names), given, list(model.get_cat_feature_indices()))
    return _estimator(model)


def _xgboost(booster: Any) -> Expected:
    categorical = [j for j, kind in enumerate(booster.feature_types or ()) if kind == "c"]
    levels = []
    if categorical and hasattr(booster, "get_categories") and not booster.get_categories().empty():
        require("pyarrow", "Reading the categories of an XGBoost model")
        stored = booster.get_categories(export_to_arrow=True).to_arrow()
        levels = [_labels(stored[j][1]) for j in categorical]
    return Expected("xgboost", booster.num_features(), booster.feature_names, categorical, levels)


def _labels(stored: Any) -> list[Any]:
    if stored.type != "string":
        return list(stored.to_numpy())
    return [label.decode(errors="replace") for label in stored.view("binary").to_pylist()]


def as_cut_by_xgboost(labels: list[Any]) -> list[str]:
    """XGBoost 3.2 stores labels end to end as bytes, but measures them in characters."""
    texts = [str(label) for label in labels]
    stream, ends = "".join(texts).encode(), [0, *accumulate(map(len, texts))]
    return [stream[start:end].decode(errors="replace") for start, end in pairwise(ends)]


def _lightgbm(booster: Any) -> Expected:
    names = booster.feature_name()
    listed = re.search(r"\[categorical_feature: (.*)\]", booster.model_to_string(num_iteration=1))
    categorical = sorted(int(j) for j in re.findall(r"\b\d+\b", listed[1])) if listed else []
    given = _unless_numbered(names, r"Column_\d+")
    return Expected("lightgbm", len(names), given, categorical, booster.pandas_categorical or [])


def _estimator(model: Any) -> Expected:
    names = getattr(model, "feature_names_in_", None)
    flags = getattr(model, "is_categorical_", None)
    encoders = [part for part in parts_of(model) if "categories_" in getattr(part, "__dict__", {})]
    return Expected(
        "other",
        getattr(model, "n_features_in_", None),
        None if names is None else [str(name) for name in names],
        [] if flags is None else np.flatnonzero(flags).tolist(),
        [list(labels) for encoder in encoders for labels in encoder.categories_],
    )


def _unless_numbered(names: list[str], pattern: str) -> list[str] | None:
    return None if all(re.fullmatch(pattern, name) for name in names) else names
