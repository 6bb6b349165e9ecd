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

from paribus.data.reading import open_table
from paribus.data.types import Bools, Floats, Ints, Name
from paribus.models.inputs import Inputs
from paribus.models.tree_model import Unsupported
from paribus.models.trees.forest import Tree
from paribus.models.trees.readers.reading import Reading

Json = dict[str, Any]


def read(estimator: Any, table: Any) -> Reading:
    if estimator.get_text_feature_indices() or estimator.get_embedding_feature_indices():
        raise Unsupported("it has text or embedding features")
    model = _export(estimator)
    features = model["features_info"]
    if features.get("ctrs"):
        raise Unsupported(
            "it encodes categories by target statistics, which can mix columns (a larger "
            "one_hot_max_size avoids them)"
        )
    scale, bias = model["scale_and_bias"]
    splits = _Splits(features)
    if "oblivious_trees" in model:
        trees = [_oblivious(tree, splits, scale) for tree in model["oblivious_trees"]]
    else:
        trees = [_nested(tree, splits, scale) for tree in model["trees"]]
    labels = {
        feature["flat_feature_index"]: _HashedLabels(_one_hot_hashes(feature))
        for feature in features.get("categorical_features", ())
    }
    base = np.broadcast_to(bias or 0.0, trees[0].value.shape[1])
    return Reading(trees, base, Inputs(np.float32, labels), places=_places(estimator, table))


def _export(model: Any, pool: Any = None) -> Json:
    with TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        model.save_model(str(path), format="json", pool=pool)
        return dict(json.loads(path.read_bytes()))


def _places(estimator: Any, table: Any) -> Ints | None:
    found = {str(label): j for j, label in enumerate(open_table(table).labels or ())}
    names = estimator.feature_names_
    return np.array([found[name] for name in names]) if found.keys() >= set(names) else None


def _one_hot_hashes(feature: Json) -> list[int]:
    """Splits give signed hashes, and the list of labels unsigned ones."""
    return [value % 2**32 for value in feature.get("values", ())]


class _Split(NamedTuple):
    column: int = 0
    threshold: float = 0.0
    missing_left: bool = True
    levels_left: Bools | None = None


class _Splits:
    """Translates splits, which count numeric and categorical columns separately."""

    def __init__(self, features: Json) -> None:
        self._numeric = {f["feature_index"]: f for f in features.get("float_features", ())}
        self._labelled = {f["feature_index"]: f for f in features.get("categorical_features", ())}

    def __call__(self, split: Json) -> _Split:
        if split["split_type"] == "FloatFeature":
            feature = self._numeric[split["float_feature_index"]]
            missing_left = feature["nan_value_treatment"] != "AsTrue"
            border = float(np.float32(split["border"]))
            return _Split(feature["flat_feature_index"], border, missing_left)
        if split["split_type"] != "OneHotFeature":
            raise Unsupported(f"it has splits of the kind {split['split_type']}")
        feature = self._labelled[split["cat_feature_index"]]
        code = feature["values"].index(split["value"])
        return _Split(feature["flat_feature_index"], levels_left=np.arange(code + 2) != code)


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


@dataclass(frozen=True)
class _HashedLabels:
    """The model keeps only hashes. A label's code is its hash's place among the tested ones."""

    tested: list[int]
    _codes: dict[str, int] = field(default_factory=dict, compare=False)
    can_refuse = True
    known = ()

    def codes(self, name: Name, labels: Sequence[Any]) -> Sequence[float]:
        texts = [_text(name, label) for label in labels]
        if not self.tested:
            return [0] * len(texts)
        # Of labels with one hash, an export lists only one.
        while new := [text for text in texts if text not in self._codes]:
            places = {value: place for place, value in enumerate(self.tested)}
            hashes = _hashes(new)
            self._codes.update({text: places.get(hashes[text], len(places)) for text in hashes})
        return [self._codes[text] for text in texts]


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
    found = {entry["value"]: entry["hash"] for entry in listed}
    if found.keys().isdisjoint(texts):
        raise ValueError(f"CatBoost gave no hash for the label {texts[0]!r}.")
    return found


@cache
def _smallest_model() -> Any:
    from catboost import CatBoostRegressor

    model = CatBoostRegressor(1, depth=1, thread_count=1, silent=True, allow_writing_files=False)
    return model.fit([["a"], ["b"]], [0, 1], cat_features=[0])
