"""What a saved model expects of a table: its columns' names, and which hold which labels."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate, chain, pairwise, zip_longest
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
    levels: dict[int, list[Any] | None] = field(default_factory=dict)
    """By position, the labels seen in training. None where the model keeps only their hashes."""
    unplaced: list[list[Any]] = field(default_factory=list)
    """Lists of labels for which the model does not name the column."""

    def texts(self, position: int) -> list[str] | None:
        """The labels that a column may hold, as far as they are text."""
        known = self.levels.get(position, list(chain(*self.unplaced)))
        return known and [label for label in known if isinstance(label, str)]


def expected_by(model: Any) -> Expected:
    library = type(model).__module__.partition(".")[0]
    if library == "xgboost":
        return _xgboost(model.get_booster() if hasattr(model, "get_booster") else model)
    if library == "lightgbm":
        return _lightgbm(getattr(model, "booster_", model))
    if library == "catboost":
        names, listed = list(model.feature_names_), model.get_cat_feature_indices()
        given = _unless_numbered(names, r"\d+")
        return Expected("catboost", len(names), given, list(listed), dict.fromkeys(listed))
    return _estimator(model)


def _xgboost(booster: Any) -> Expected:
    categorical = [j for j, kind in enumerate(booster.feature_types or ()) if kind == "c"]
    levels: dict[int, Any] = {}
    if categorical and hasattr(booster, "get_categories") and not booster.get_categories().empty():
        require("pyarrow", "Reading the categories of an XGBoost model")
        stored = booster.get_categories(export_to_arrow=True).to_arrow()
        levels = {j: _labels(stored[j][1]) for j in categorical}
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
    stored = booster.pandas_categorical or []
    if len(stored) != len(categorical):  # it also takes codes, and ordered labels as numbers
        return Expected("lightgbm", len(names), given, categorical, unplaced=stored)
    levels = dict(zip(categorical, stored, strict=True))
    return Expected("lightgbm", len(names), given, categorical, levels)


def _estimator(model: Any) -> Expected:
    names = [str(name) for name in getattr(model, "feature_names_in_", ())]
    flags = np.flatnonzero(getattr(model, "is_categorical_", ())).tolist()
    expected = Expected("other", getattr(model, "n_features_in_", None), names or None, flags)
    for name, labels in _encoded(model):
        if name in names:
            expected.levels.setdefault(names.index(name), list(labels))
        else:
            expected.unplaced.append(list(labels))
    return expected


def _encoded(model: Any) -> Iterator[tuple[Any, Any]]:
    """The labels in each encoder, with their column's name where the encoder has it."""
    for part in parts_of(model):
        fields = part if isinstance(part, dict) else getattr(part, "__dict__", {})
        if "categories_" in fields:  # scikit-learn
            yield from zip_longest(fields.get("feature_names_in_", ()), fields["categories_"])
        elif "encoder_dict_" in fields:  # feature-engine
            yield from fields["encoder_dict_"].items()
        elif {"col", "mapping", "data_type"} <= fields.keys():  # category_encoders
            yield fields["col"], fields["mapping"].index


def _unless_numbered(names: list[str], pattern: str) -> list[str] | None:
    return None if all(re.fullmatch(pattern, name) for name in names) else names
