"""XGBoost: left when x < t in single precision; listed categories go right."""

from itertools import pairwise
from typing import Any

import numpy as np

from paribus.data.table.reading import open_table
from paribus.data.types import Bools, Floats
from paribus.models.inputs import Inputs, Labels, TrainingLabels
from paribus.models.libraries.xgboost import ubjson
from paribus.models.links import LOG, LOGIT, Link
from paribus.models.tree_model import Unsupported
from paribus.models.trees.forest import Tree
from paribus.models.trees.reading import Reading, check_tables, declared_categories


def read(estimator: Any, booster: Any, link: Link | None, query: str | None, table: Any) -> Reading:
    learner = ubjson.loads(bytes(booster.save_raw("ubj")))["learner"]
    section = learner["gradient_booster"]
    if section["name"] == "gblinear":
        raise Unsupported("its booster is linear (gblinear) and has no trees")
    model = section.get("gbtree", section)["model"]
    count = len(model["trees"])
    best = learner["attributes"].get("best_iteration")
    if best is not None and estimator is not booster:  # a bare Booster predicts with every round
        count = int(model["iteration_indptr"][int(best) + 1])
    check_tables(sum(map(_table_entries, model["trees"])))
    weights = model.get("weight_drop", section.get("weight_drop", ()))
    trees = [
        _tree(model["trees"][t], int(model["tree_info"][t]), weights[t] if len(weights) else 1.0)
        for t in range(count)
    ]
    places = None
    if query in (open_table(table).labels or ()):
        places, table = np.flatnonzero(table.columns != query), table.drop(columns=query)
    sentinel = getattr(estimator, "missing", None)
    inputs = Inputs(
        np.float32,
        _labels(model, table),
        sentinel=np.nan if sentinel is None else float(sentinel),
        absent_is_missing=True,
    )
    return Reading(trees, _base(learner, link), inputs, arithmetic=np.float32, places=places)


def _tree(tree: dict[str, Any], output: int, weight: float) -> Tree:
    left, right = np.asarray(tree["left_children"]), np.asarray(tree["right_children"])
    conditions = np.asarray(tree["split_conditions"], np.float32)
    width = int(tree["tree_param"]["size_leaf_vector"])
    if width <= 1:
        value = conditions[:, None]
    elif "leaf_weights" in tree:  # a leaf's right child is its row
        value = np.reshape(tree["leaf_weights"], (-1, width))[np.where(left < 0, right, 0)]
    else:
        value = np.reshape(tree["base_weights"], (-1, width))
    return Tree(
        left=left,
        right=right,
        column=np.asarray(tree["split_indices"]),
        threshold=np.nextafter(conditions, np.float32(-np.inf)).astype(np.float64),
        missing_left=np.asarray(tree["default_left"], np.bool_),
        value=value.astype(np.float64) * weight,
        cover=np.asarray(tree.get("sum_hessian", np.zeros(len(left))), np.float64),
        output=output,
        levels_left=_level_tables(tree),
    )


def _table_entries(tree: dict[str, Any]) -> int:
    if not len(tree["categories"]):
        return 0
    return int(np.maximum.reduceat(tree["categories"], tree["categories_segments"]).sum())


def _level_tables(tree: dict[str, Any]) -> dict[int, Bools]:
    tables = {}
    spans = zip(tree["categories_segments"], tree["categories_sizes"], strict=True)
    for node, (start, size) in zip(tree["categories_nodes"], spans, strict=True):
        listed = tree["categories"][start : start + size]
        tables[int(node)] = table = np.ones(listed.max(initial=0) + 2, np.bool_)
        table[listed] = False
    return tables


def _base(learner: dict[str, Any], link: Link | None) -> Floats:
    """The starting margin. It is stored as a response, and turned back in single precision."""
    settings = learner["learner_model_param"]
    n_outputs = max(int(settings["num_class"]), int(settings["num_target"]), 1)
    base = np.array(settings["base_score"].strip("[]").split(","), np.float32)
    if link is LOGIT:
        base = np.clip(base, 1e-6, 1 - 1e-6)
        base = -np.log(1 / base - 1)
    elif link is LOG:
        base = np.log(base)
    return np.broadcast_to(base, n_outputs).astype(np.float64)


def _labels(model: dict[str, Any], table: Any) -> dict[int, Labels]:
    """Frames are recoded by label if the model kept its labels; arrays are taken as codes."""
    declared = declared_categories(table)
    kept = model.get("cats", {}).get("enc", [])
    if not kept:
        return {j: TrainingLabels.of(levels) for j, levels in declared.items()}
    if open_table(table).labels is None:
        return {}
    return {
        j: TrainingLabels.of(_training_labels(entry, declared.get(j, [])), can_refuse=True)
        for j, entry in enumerate(kept)
        if len(entry["values"])
    }


def _training_labels(entry: dict[str, Any], declared: list[Any]) -> list[Any]:
    values = np.asarray(entry["values"])
    if "offsets" not in entry:
        return list(values.tolist())
    text = values.astype(np.uint8).tobytes()
    # Some versions count characters for bytes, which garbles labels beyond ASCII. They still
    # predict rightly for the levels of training, in their order.
    lengths = [len(str(level)) for level in declared]
    same_lengths = np.array_equal(np.diff(entry["offsets"]), lengths)
    if same_lengths and "".join(map(str, declared)).encode().startswith(text):
        return declared
    return [text[start:stop].decode() for start, stop in pairwise(entry["offsets"])]
