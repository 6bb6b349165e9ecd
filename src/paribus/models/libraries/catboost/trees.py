"""CatBoost's JSON export: right when x > t in single precision, or when a label's hash matches."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from numbers import Integral
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from paribus.data.table.reading import open_table
from paribus.data.types import Bools, Floats, Ints, Name
from paribus.models.inputs import Inputs, Labels
from paribus.models.libraries.catboost.statistics import Component, Json, read_statistics
from paribus.models.tree_model import Unsupported
from paribus.models.trees.forest import Tree
from paribus.models.trees.reading import Reading

_MAX_BYTES = 50_000_000
"""Of a model with categories. Its statistics take some 30 times that while they are read."""


def read(estimator: Any, table: Any) -> Reading:
    _check_exportable(estimator)
    model = _export(estimator)
    scale, bias = model["scale_and_bias"]
    splits = _Splits(model)
    if "oblivious_trees" in model:
        trees = [_oblivious(tree, splits, scale) for tree in model["oblivious_trees"]]
    else:
        trees = [_nested(tree, splits, scale) for tree in model["trees"]]
    base = np.broadcast_to(bias or 0.0, trees[0].value.shape[1])
    inputs, places = Inputs(np.float32, splits.labels()), _places(estimator, table)
    return Reading(trees, base, inputs, places=places, statistics=splits.statistics)


def _check_exportable(estimator: Any) -> None:
    if estimator.get_text_feature_indices() or estimator.get_embedding_feature_indices():
        raise Unsupported("it has text or embedding features")
    core = estimator._object
    if not (core._is_oblivious() or core._has_leaf_weights_in_model()):  # the export would crash
        raise Unsupported("CatBoost cannot export it, as with any model loaded from ONNX")
    if estimator.get_cat_feature_indices() and len(core._serialize_model()) > _MAX_BYTES:
        raise Unsupported(f"with its target statistics it has over {_MAX_BYTES // 10**6} MB")


def _export(model: Any, pool: Any = None) -> Json:
    with TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        model.save_model(str(path), format="json", pool=pool)
        return dict(json.loads(path.read_bytes()))


def _places(estimator: Any, table: Any) -> Ints | None:
    found = {str(label): j for j, label in enumerate(open_table(table).labels or ())}
    names = estimator.feature_names_
    return np.array([found[name] for name in names]) if found.keys() >= set(names) else None


class _Split(NamedTuple):
    column: int = 0
    threshold: float = 0.0
    missing_left: bool = True
    levels_left: Bools | None = None


class _Splits:
    """Translates splits, which count numeric and categorical columns separately."""

    def __init__(self, model: Json) -> None:
        features = model["features_info"]
        self._numeric = {f["feature_index"]: f for f in features.get("float_features", ())}
        self._labelled = {f["feature_index"]: f for f in features.get("categorical_features", ())}
        self._hashed: set[int] = set()
        self.statistics = None
        if features.get("ctrs"):
            first = 1 + max(f["flat_feature_index"] for f in self._features())
            self.statistics, columns = read_statistics(model, first, self._part)
            # Splits are numbered through all borders and one-hot labels, then the statistics'.
            others = [f.get("borders") or f.get("values") or () for f in self._features()]
            borders = [len(each["borders"]) for each in features["ctrs"]]
            self._by_number = [-1] * sum(map(len, others)) + np.repeat(columns, borders).tolist()

    def _features(self) -> list[Json]:
        return [*self._numeric.values(), *self._labelled.values()]

    def __call__(self, split: Json) -> _Split:
        if split["split_type"] == "FloatFeature":
            return self._by_border(split)
        if split["split_type"] == "OnlineCtr":
            return _Split(self._by_number[split["split_index"]], float(np.float32(split["border"])))
        if split["split_type"] != "OneHotFeature":
            raise Unsupported(f"it has splits of the kind {split['split_type']}")
        column, code = self._by_label(split)
        return _Split(column, levels_left=np.arange(code + 2) != code)

    def _by_border(self, split: Json) -> _Split:
        feature = self._numeric[split["float_feature_index"]]
        missing_left = feature["nan_value_treatment"] != "AsTrue"
        border = float(np.float32(split["border"]))
        return _Split(feature["flat_feature_index"], border, missing_left)

    def _by_label(self, split: Json) -> tuple[int, int]:
        feature = self._labelled[split["cat_feature_index"]]
        return feature["flat_feature_index"], feature["values"].index(split["value"])

    def _part(self, element: Json) -> Component:
        if element["combination_element"] == "float_feature":
            split = self._by_border(element)
            return Component(split.column, split.threshold, takes_missing=not split.missing_left)
        if element["combination_element"] == "cat_feature_exact_value":
            column, code = self._by_label(element)
            return Component(column, code - 1, code)
        feature = self._labelled[element["cat_feature_index"]]
        if feature.get("values"):
            raise Unsupported("it codes one column both as one-hot and by target statistics")
        self._hashed.add(feature["flat_feature_index"])
        return Component(feature["flat_feature_index"])

    def labels(self) -> dict[int, Labels]:
        """How each categorical column is coded."""
        one_hot = {f["flat_feature_index"]: f.get("values", ()) for f in self._labelled.values()}
        return {
            j: _Hashes() if j in self._hashed else _OneHot(tested) for j, tested in one_hot.items()
        }


def _oblivious(tree: Json, translate: _Splits, scale: float) -> Tree:
    """Split d sets bit d of the leaf's number. With the last split on top, leaves are in order."""
    by_depth = [translate(split) for split in reversed(tree.get("splits") or ())]
    n_leaves = 2 ** len(by_depth)
    nodes = np.arange(2 * n_leaves - 1)
    left = np.where(nodes < n_leaves - 1, 2 * nodes + 1, -1)
    leaves = np.reshape(tree["leaf_values"], (n_leaves, -1)) * scale
    value = np.concatenate([np.zeros_like(leaves[1:]), leaves])
    weights = np.array(tree.get("leaf_weights") or np.zeros(n_leaves), np.float64)
    counts = 2 ** np.arange(len(by_depth) + 1)
    cover = np.concatenate([weights.reshape(count, -1).sum(axis=1) for count in counts])
    split_of_node = np.repeat(np.arange(len(counts)), counts)
    return _tree([*by_depth, _Split()], split_of_node, left, value, cover)


def _nested(root: Json, translate: _Splits, scale: float) -> Tree:
    nodes, left = [root], []
    for node in nodes:  # grows as children are found
        left.append(len(nodes) if "split" in node else -1)
        nodes += [node["left"], node["right"]] if "split" in node else []
    leaves = np.array([node["value"] for node in nodes if "split" not in node], np.float64)
    value = np.zeros((len(nodes), leaves[0].size))
    value[np.array(left) < 0] = leaves.reshape(len(leaves), -1) * scale
    cover = np.array([node.get("weight", 0) for node in nodes], np.float64)
    for parent, child in reversed(list(enumerate(left))):
        if child >= 0:
            cover[parent] = cover[child] + cover[child + 1]
    splits = [translate(node["split"]) if "split" in node else _Split() for node in nodes]
    return _tree(splits, np.arange(len(nodes)), np.array(left), value, cover)


def _tree(splits: list[_Split], of_node: Ints, left: Ints, value: Floats, cover: Floats) -> Tree:
    """A tree whose right children follow the left ones, and whose nodes may share splits."""
    column, threshold, missing_left, tables = zip(*splits, strict=True)
    by_level = np.flatnonzero(np.array([table is not None for table in tables])[of_node])
    return Tree(
        left=left,
        right=left + 1,
        column=np.array(column)[of_node],
        threshold=np.array(threshold)[of_node],
        missing_left=np.array(missing_left)[of_node],
        value=value,
        cover=cover,
        levels_left={node: tables[of_node[node]] for node in by_level.tolist()},
    )


class _Hashes:
    """A label's code is its hash. No two are equal, as each serves its own model's statistics."""

    can_refuse = True
    known = ()

    def __init__(self) -> None:
        self._found: dict[str, int] = {}

    def codes(self, name: Name, labels: Sequence[Any]) -> Sequence[float]:
        texts = [_text(name, label) for label in labels]
        # Of labels with one hash, an export lists only one.
        while new := [text for text in texts if text not in self._found]:
            self._found.update(_hashes(new))
        return [self._found[text] for text in texts]


@dataclass(frozen=True)
class _OneHot:
    """A label's code is its hash's place among the tested ones."""

    tested: Sequence[int]
    _hashes: _Hashes = field(default_factory=_Hashes, compare=False)
    can_refuse = True
    known = ()

    def codes(self, name: Name, labels: Sequence[Any]) -> Sequence[float]:
        places: dict[float, int] = {value: place for place, value in enumerate(self.tested)}
        return [places.get(each, len(places)) for each in self._hashes.codes(name, labels)]


def _text(name: Name, label: Any) -> str:
    if isinstance(label, bytes):
        return label.decode()
    if isinstance(label, str):
        return label
    if isinstance(label, Integral):  # booleans too
        return str(int(label))
    raise ValueError(
        f"Feature {name!r} has {'a missing value' if label is None else repr(label)}, but "
        "CatBoost takes only strings and integers in a categorical column."
    )


def _hashes(texts: list[str]) -> dict[str, int]:
    """CatBoost shows its hashes only in a model's export, for the labels of a given pool."""
    from catboost import Pool

    pool = Pool([[text] for text in texts], cat_features=[0], thread_count=1)
    listed = _export(_smallest_model(), pool)["features_info"]["cat_features_hash"]
    # The list has them unsigned, and all else in a model signed.
    found = {entry["value"]: (entry["hash"] + 2**31) % 2**32 - 2**31 for entry in listed}
    if found.keys().isdisjoint(texts):
        raise ValueError(f"CatBoost gave no hash for the label {texts[0]!r}.")
    return found


@cache
def _smallest_model() -> Any:
    from catboost import CatBoostRegressor

    model = CatBoostRegressor(1, depth=1, thread_count=1, silent=True, allow_writing_files=False)
    return model.fit([["a"], ["b"]], [0, 1], cat_features=[0])
