"""scikit-learn's trees, forests, bagging and both gradient boosters: left when x <= t."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from paribus.data.table.reading import open_table
from paribus.data.types import Array, Bools, Floats, Ints
from paribus.models.inputs import Inputs, Labels, TrainingLabels
from paribus.models.libraries import is_a, overridden
from paribus.models.tree_model import Unsupported
from paribus.models.trees.forest import Tree
from paribus.models.trees.reading import Reading, check_tables, members

_FORESTS = ("ForestClassifier", "ForestRegressor")
_BITSET, _HASH = 1, 2


def has_trees(model: Any) -> bool:
    if is_a(model, "BaggingRegressor", "BaggingClassifier"):
        return are_single_trees(model.estimators_)
    boosters = "BaseGradientBoosting", "BaseHistGradientBoosting"
    return is_a(model, "BaseDecisionTree", *_FORESTS, *boosters)


def are_single_trees(members: Sequence[Any]) -> bool:
    """The members of an ensemble are clones of one estimator."""
    return is_a(members[0], "BaseDecisionTree") and not overridden(members[0])


def read(estimator: Any, table: Any) -> Reading:
    if is_a(estimator, "BaseHistGradientBoosting"):
        return _histogram_booster(estimator, table)
    if is_a(estimator, "BaseGradientBoosting"):
        return _gradient_booster(estimator)
    if is_a(estimator, "BaseDecisionTree"):
        return _average(estimator, [estimator], table)
    if is_a(estimator, *_FORESTS):
        return _average(estimator, estimator.estimators_, table)
    return _bagging(estimator, table)


def _average(estimator: Any, parts: Sequence[Any], table: Any) -> Reading:
    check_tables(sum(_hashed_levels(part.tree_) for part in parts))
    trees = [_tree(part.tree_, _responses(part) / len(parts)) for part in parts]
    encoder = getattr(estimator, "_categorical_encoder", None)
    labels = {} if encoder is None else _labels(estimator, encoder, table)
    return Reading(trees, np.zeros(trees[0].value.shape[1]), _inputs(parts[0], labels))


def _inputs(estimator: Any, labels: dict[int, Labels]) -> Inputs:
    takes_nan = estimator.__sklearn_tags__().input_tags.allow_nan
    return Inputs(np.float32, labels, takes_nan=takes_nan, takes_infinity=False)


def _bagging(estimator: Any, table: Any) -> Reading:
    reading = _average(estimator, estimator.estimators_, table)
    pairs = zip(reading.trees, estimator.estimators_features_, strict=True)
    trees = [replace(tree, column=seen[np.maximum(tree.column, 0)]) for tree, seen in pairs]
    return replace(reading, trees=trees)


def _responses(part: Any) -> Floats:
    """By node, one value per output: the targets, the classes, or the positive classes."""
    value: Floats = part.tree_.value
    if not hasattr(part, "classes_"):
        return value[:, :, 0]
    counts = part.tree_.n_classes
    if (counts == 2).all():
        return value[:, :, 1]
    return np.hstack([value[:, target, :count] for target, count in enumerate(counts)])


def _tree(tree: Any, value: Floats, output: int = 0) -> Tree:
    return Tree(
        left=tree.children_left,
        right=tree.children_right,
        column=tree.feature,
        threshold=tree.threshold,
        missing_left=tree.missing_go_to_left,
        value=value,
        cover=tree.weighted_n_node_samples,
        output=output,
        levels_left=_level_tables(tree) if hasattr(tree, "split_kind") else {},
    )


def _level_tables(tree: Any) -> dict[int, Bools]:
    kind = np.where(tree.children_left < 0, 0, tree.split_kind)
    if not np.isin(kind, (0, _BITSET, _HASH)).all():
        raise Unsupported("it has a kind of split that the reader does not know")
    bitsets, counts = tree._left_cat_bitset, tree._n_categories[np.maximum(tree.feature, 0)]
    tables = {node: members(bitsets[node]) for node in np.flatnonzero(kind == _BITSET).tolist()}
    for count in np.unique(counts[kind == _HASH]):
        nodes = np.flatnonzero((kind == _HASH) & (counts == count))
        codes = np.arange(count + 1, dtype=np.uint32)
        tables.update(zip(nodes.tolist(), _hash_is_odd(bitsets[nodes, :1] ^ codes), strict=True))
    return tables


def _hashed_levels(tree: Any) -> int:
    if not hasattr(tree, "split_kind"):
        return 0
    return int(tree._n_categories[tree.feature[tree.split_kind == _HASH]].sum())


def _hash_is_odd(words: Array) -> Bools:
    """The last bit of the lowbias32 hash, by which extra trees send a level left."""
    words = (words ^ (words >> 16)) * np.uint32(0x7FEB352D)
    words = (words ^ (words >> 15)) * np.uint32(0x846CA68B)
    return np.asarray((words ^ (words >> 16)) & 1, np.bool_)


def _labels(estimator: Any, encoder: Any, table: Any) -> dict[int, Labels]:
    source, labels = open_table(table), dict[int, Labels]()
    positions = np.flatnonzero(estimator.is_categorical_).tolist()
    for j, levels in zip(positions, encoder.categories_, strict=True):
        places = {label: place for place, label in enumerate(levels.tolist()) if label == label}
        # To the encoder None is one more label, and only NaN is missing.
        if source.library not in ("polars", "pyarrow") and None not in source.series(j).tolist():
            places.pop(None, None)
        labels[j] = TrainingLabels(places)
    return labels


def _gradient_booster(estimator: Any) -> Reading:
    start = estimator.init_
    is_constant = is_a(start, "DummyRegressor", "DummyClassifier") and not overridden(start)
    if start != "zero" and (not is_constant or start.strategy == "stratified"):
        raise Unsupported(f"it starts from a {type(start).__name__}, and not from a constant")
    trees = [
        _tree(part.tree_, part.tree_.value[:, 0] * estimator.learning_rate, output)
        for stage in estimator.estimators_
        for output, part in enumerate(stage)
    ]
    base = estimator._raw_predict_init(np.zeros((1, estimator.n_features_in_), np.float32))[0]
    return Reading(trees, base, _inputs(estimator, {}))


def _histogram_booster(estimator: Any, table: Any) -> Reading:
    order, labels = np.arange(estimator.n_features_in_), {}
    if estimator.is_categorical_ is not None:
        order = np.argsort(~estimator.is_categorical_, kind="stable")  # categories come first
        labels = _labels(estimator, estimator._preprocessor.named_transformers_["encoder"], table)
    trees = [
        _histogram_tree(part, order, output)
        for stage in estimator._predictors
        for output, part in enumerate(stage)
    ]
    return Reading(trees, estimator._baseline_prediction.ravel(), Inputs(labels=labels))


def _histogram_tree(part: Any, order: Ints, output: int) -> Tree:
    nodes = part.nodes
    by_level = np.flatnonzero(nodes["is_categorical"] & (nodes["is_leaf"] == 0))
    bitsets = part.raw_left_cat_bitsets[nodes["bitset_idx"][by_level]]
    return Tree(
        left=np.where(nodes["is_leaf"], -1, nodes["left"].astype(np.int64)),
        right=nodes["right"],
        column=order[nodes["feature_idx"]],
        threshold=nodes["num_threshold"],
        missing_left=nodes["missing_go_to_left"],
        value=nodes["value"][:, None],
        cover=nodes["count"],
        output=output,
        levels_left=dict(zip(by_level.tolist(), map(members, bitsets), strict=True)),
    )
