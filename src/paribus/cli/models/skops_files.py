"""Loading skops files.

skops distrusts scikit-learn's trees, because prediction follows their node numbers without
bounds checks. Here those numbers are checked, so that ordinary tree models load without a flag.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from paribus.cli.extras import require
from paribus.data.types import Array
from paribus.models.wrappers.parts import parts_of

_TREE = "sklearn.tree._tree.Tree"
_HISTOGRAM_TREE = "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor"
_PARTIAL, _CHECK_ARRAY = "functools.partial", "sklearn.utils.validation.check_array"
_COLUMN_LIST = "sklearn.compose._column_transformer._RemainderColsList"  # scikit-learn 1.6
_ORDINARY = {_TREE, _HISTOGRAM_TREE, _PARTIAL, _CHECK_ARRAY, _COLUMN_LIST, "numpy.dtype"}


def load_skops(path: Path, trusted: Sequence[str]) -> Any:
    skops = require("skops.io", f"Loading {path.name}")
    try:
        found = skops.get_untrusted_types(file=path)
    except Exception as error:
        raise ValueError(f"{path.name} is not a skops file: {error}") from error
    if refused := [name for name in found if name not in _ORDINARY and name not in trusted]:
        flags = " ".join(f"--trust-type {name}" for name in refused)
        raise ValueError(
            f"{path.name} holds types that are not known to be safe, and could run code. If you "
            f"trust its source, pass {flags}"
        )
    model = skops.load(path, trusted=found)
    for part in parts_of(model):
        if isinstance(part, partial):
            if _PARTIAL not in trusted and _name(part.func) != _CHECK_ARRAY:
                raise ValueError(
                    f"{path.name} holds a prepared call of {_name(part.func)}. If you trust its "
                    f"source, pass --trust-type {_PARTIAL}"
                )
        elif not _is_sound(part):
            raise ValueError(f"{path.name} is damaged: a tree points outside its nodes or columns.")
    return model


def _name(thing: Any) -> str:
    return f"{getattr(thing, '__module__', '')}.{getattr(thing, '__name__', '')}"


def _is_sound(part: Any) -> bool:
    """Whether the trees that `part` predicts with stay in bounds, on rows of its own width."""
    fields = getattr(part, "__dict__", {})
    width = fields.get("n_features_in_", 0)
    if "tree_" in fields:
        return _tree_is_sound(fields["tree_"], width)
    if "_predictors" in fields:
        return all(_histogram_is_sound(tree, width) for row in part._predictors for tree in row)
    # Gradient boosting hands its rows straight to the trees, past their own check of the width.
    if isinstance(fields.get("estimators_"), np.ndarray):
        return all(_tree_is_sound(member.tree_, width) for member in part.estimators_.flat)
    return True


def _tree_is_sound(tree: Any, width: int) -> bool:
    if _name(type(tree)) != _TREE or not 0 < tree.node_count <= tree.capacity:
        return False
    left, right = tree.children_left, tree.children_right
    return _stays_inside(left != -1, left, right, tree.feature, width)


def _histogram_is_sound(tree: Any, width: int) -> bool:
    nodes, sets = tree.nodes, tree.raw_left_cat_bitsets
    splits = nodes["is_leaf"] == 0
    by_level = nodes["bitset_idx"][splits & (nodes["is_categorical"] != 0)]
    return (
        len(nodes) > 0
        and sets.shape[1:] == (8,)
        and bool((by_level < len(sets)).all())
        and _stays_inside(splits, nodes["left"], nodes["right"], nodes["feature_idx"], width)
    )


def _stays_inside(splits: Array, left: Array, right: Array, feature: Array, width: int) -> bool:
    """Children must come after their parent, which also rules out a loop."""
    own = np.arange(len(splits))
    inside = (np.minimum(left, right) > own) & (np.maximum(left, right) < len(splits))
    return bool((inside & (feature >= 0) & (feature < width))[splits].all())
