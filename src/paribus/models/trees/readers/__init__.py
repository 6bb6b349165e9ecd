"""One module per tree library. Each has `read(estimator, table) -> Reading`."""

from dataclasses import replace
from typing import Any

import numpy as np

from paribus.models.tree_model import Unsupported
from paribus.models.trees.readers import catboost, lightgbm, sklearn, xgboost
from paribus.models.trees.readers.reading import Reading
from paribus.models.wrappers.unwrapping import PER_TARGET, is_a, library_of, overridden

_READERS = {
    "catboost": catboost.read,
    "lightgbm": lightgbm.read,
    "sklearn": sklearn.read,
    "xgboost": xgboost.read,
}


def check_readable(estimator: Any) -> None:
    """Raise `Unsupported` where the estimator's type alone rules out a reading."""
    library = library_of(estimator)
    if type(estimator).__name__ == "LeafTables":  # importing it would load scikit-learn
        return
    if is_a(estimator, *PER_TARGET, "BaggingRegressor", "BaggingClassifier"):
        check_readable(estimator.estimators_[0])
    elif library is None or (library == "sklearn" and not is_a(estimator, *sklearn.FAMILIES)):
        raise Unsupported("there is no tree reader for it")
    if method := overridden(estimator):
        raise Unsupported(f"it overrides {method}")


def read(estimator: Any, table: Any) -> Reading:
    """Read an estimator that passed `check_readable`. `table` is some of its input."""
    if is_a(estimator, *PER_TARGET):
        return _side_by_side([read(part, table) for part in estimator.estimators_])
    if type(estimator).__name__ == "LeafTables":
        return _leaf_tables(estimator, table)
    return _READERS[str(library_of(estimator))](estimator, table)


def _leaf_tables(model: Any, table: Any) -> Reading:
    parts = [sklearn.read(tree, table) for tree in model.trees]
    members = zip(parts, model.values, model.outputs, model.columns, strict=True)
    trees = [
        replace(tree, value=value, output=output, column=columns[np.maximum(tree.column, 0)])
        for part, value, output, columns in members
        for tree in part.trees
    ]
    return replace(parts[0], trees=trees, base=np.zeros(model.width))


def _side_by_side(parts: list[Reading]) -> Reading:
    """One reading from one per target."""
    first = parts[0]
    if any(len(part.base) > 1 for part in parts):
        raise Unsupported("one of its targets has several outputs")
    if any(part.inputs.labels != first.inputs.labels for part in parts):
        raise Unsupported("its estimators code their labels differently")
    inputs = replace(
        first.inputs,
        zero_is_missing={j: z for part in parts for j, z in part.inputs.zero_is_missing.items()},
        truncated=frozenset(j for part in parts for j in part.inputs.truncated),
    )
    trees = [replace(tree, output=k) for k, part in enumerate(parts) for tree in part.trees]
    return replace(first, trees=trees, base=np.hstack([part.base for part in parts]), inputs=inputs)
