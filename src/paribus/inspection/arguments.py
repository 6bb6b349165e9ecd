"""Reading arguments by scikit-learn's rules.

Programs match phrases in its error messages, so those phrases are kept here word for word.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from paribus.data.arguments.checks import is_whole, preview
from paribus.data.table.reading import Source, open_table
from paribus.data.types import Name


def open_any(X: Any) -> Source:
    """X as a table, also where it is only something that converts to an array."""
    is_table = hasattr(X, "columns") or not hasattr(X, "__array__") or isinstance(X, np.ndarray)
    return open_table(X if is_table else np.asarray(X))


def read_names(source: Source, feature_names: Any) -> list[Name]:
    if feature_names is None:
        feature_names = source.labels or [f"x{j}" for j in range(source.shape[1])]
    names = feature_names.tolist() if hasattr(feature_names, "tolist") else list(feature_names)
    if len(set(names)) < len(names):
        raise ValueError(f"feature_names should not contain duplicates, but got {preview(names)}.")
    return list(names)


def named_position(feature: Any, names: Sequence[Name]) -> Any:
    """The position of a name. Anything but text is a position already."""
    if not isinstance(feature, str):
        return feature
    if feature not in names:
        raise ValueError(f"Feature {str(feature)!r} not in feature_names: {preview(names)}.")
    return names.index(feature)


def read_features(features: Any, source: Source, names: Sequence[Name]) -> dict[Any, int]:
    """From each feature as the caller wrote it to its position. A mask stands for positions."""
    keys = np.ravel(np.array(features, dtype=object)).tolist()
    if keys and all(isinstance(key, bool | np.bool_) for key in keys):
        keys = _masked(keys, source, "features")
    if not keys or len(set(keys)) < len(keys):
        raise ValueError(f"features must name one or more distinct columns, not {features!r}.")
    known = {name: j for each in (names, source.labels or ()) for j, name in enumerate(each)}
    if unknown := [key for key in keys if not is_whole(key) and key not in known]:
        raise ValueError(
            f"Some column names are not columns of the dataframe: {preview(unknown)}. "
            f"Try a position, or one of {preview(names)}."
        )
    positions = {key: int(key) if is_whole(key) else known[key] for key in keys}
    check_positions(list(positions.values()), source)
    return positions


def check_positions(positions: Sequence[int], source: Source) -> None:
    if not all(0 <= position < source.shape[1] for position in positions):
        raise ValueError(f"all features must be in [0, {source.shape[1] - 1}], not {positions}.")


def read_categorical(categorical_features: Any, source: Source, names: Sequence[Name]) -> set[int]:
    if categorical_features is None:
        return set()
    items = np.asarray(categorical_features)
    if not items.size:
        raise ValueError(
            "Passing an empty list (`[]`) to `categorical_features` is not supported. "
            "Use `None` instead to indicate that there are no categorical features."
        )
    if items.dtype.kind == "b":
        return set(_masked(items.tolist(), source, "categorical_features"))
    if items.dtype.kind not in "iuOU":
        raise ValueError(
            "Expected `categorical_features` to be an array-like of boolean, position or name "
            f"entries, but they are {items.dtype}."
        )
    return {named_position(item, names) for item in categorical_features}


def _masked(mask: Sequence[Any], source: Source, argument: str) -> list[int]:
    if len(mask) != source.shape[1]:
        raise ValueError(
            f"{argument} is a mask of {len(mask)} entries, but X has {source.shape[1]} columns."
        )
    return [position for position, chosen in enumerate(mask) if chosen]
