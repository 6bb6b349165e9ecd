"""LightGBM's text format: left when x <= t in double precision; listed categories go left."""

from typing import Any

import numpy as np
import pandas as pd

from paribus.data.types import Array, Bools, Floats, Ints
from paribus.models.inputs import Inputs, Labels, TrainingLabels
from paribus.models.tree_model import Unsupported
from paribus.models.trees.forest import Tree
from paribus.models.trees.reading import Reading, check_tables, declared_categories, members

_ZERO = float(np.float32(1e-35))
"""Magnitudes up to this are read as zero."""

# The bits of a node's decision type. With neither kind of missing value, NaN is read as zero.
_BY_LEVEL, _DEFAULT_LEFT, _ZERO_IS_MISSING, _NAN_IS_MISSING = 1, 2, 4, 8


def fields(text: str) -> dict[str, str]:
    """The `key=value` lines of one section."""
    return dict(line.partition("=")[::2] for line in text.split("\n"))


def read(booster: Any, is_bare: bool, table: Any) -> Reading:
    text = booster.model_to_string().partition("\nend of trees")[0]
    header, *sections = map(fields, text.split("\nTree="))
    if any(section.get("is_linear", "0") != "0" for section in sections):
        raise Unsupported("its leaves are linear models")
    check_tables(32 * sum(section.get("cat_threshold", "").count(" ") for section in sections))
    n_outputs = int(header["num_tree_per_iteration"])
    weight = n_outputs / len(sections) if "average_output" in header else 1.0
    trees = [_tree(section, t % n_outputs, weight) for t, section in enumerate(sections)]
    # Arrays that are not of floats pass through float32, but the wrappers convert objects first.
    narrowed_kinds = "iuO" if is_bare else "iu"
    is_narrowed = isinstance(table, np.ndarray) and table.dtype.kind in narrowed_kinds
    inputs = _inputs(sections, _labels(booster, table), np.float32 if is_narrowed else np.float64)
    return Reading(trees, np.zeros(n_outputs), inputs)


def _numbers(text: str, dtype: type = np.int64) -> Array:
    return np.fromstring(text, dtype, sep=" ")


def _tree(section: dict[str, str], output: int, weight: float) -> Tree:
    """Inner nodes come first, then the leaves; the text names leaf i as the child ~i."""
    kind = _numbers(section["decision_type"])
    threshold = _numbers(section["threshold"], np.float64)
    leaves = _numbers(section["leaf_value"], np.float64) * weight

    def padded(by_split: Array, fill: int = 0) -> Array:
        return np.concatenate([by_split, np.full(len(leaves), fill, by_split.dtype)])

    def children(name: str) -> Ints:
        child = _numbers(section[name])
        return padded(np.where(child < 0, len(kind) + ~child, child), -1)

    has_missing = kind & (_ZERO_IS_MISSING | _NAN_IS_MISSING) > 0
    missing_left = np.where(has_missing, kind & _DEFAULT_LEFT > 0, threshold >= 0)
    counts = f"{section['internal_count']} {section['leaf_count']}" if len(kind) else "1"
    return Tree(
        left=children("left_child"),
        right=children("right_child"),
        column=padded(_numbers(section["split_feature"])),
        threshold=padded(_around_zero(threshold)),
        missing_left=padded(missing_left & (kind & _BY_LEVEL == 0)),
        value=np.concatenate([np.zeros(len(kind)), leaves])[:, None],
        cover=_numbers(counts, np.float64),
        output=output,
        levels_left=_level_tables(section, kind, threshold),
    )


def _around_zero(threshold: Floats) -> Floats:
    """Thresholds that send all the values that count as zero the way of zero."""
    edge = np.where(threshold < 0, np.nextafter(-_ZERO, -1), _ZERO)
    return np.where(np.abs(threshold) <= _ZERO, edge, threshold)


def _level_tables(section: dict[str, str], kind: Ints, threshold: Floats) -> dict[int, Bools]:
    """At a split by level, the threshold is the number of a bitset."""
    if "cat_threshold" not in section:
        return {}
    bitsets = np.split(_numbers(section["cat_threshold"]), _numbers(section["cat_boundaries"])[1:])
    nodes = np.flatnonzero(kind & _BY_LEVEL).tolist()
    return {node: members(bitsets[int(threshold[node])]) for node in nodes}


def _inputs(
    sections: list[dict[str, str]], labels: dict[int, Labels], precision: type[np.floating[Any]]
) -> Inputs:
    kind = _numbers(" ".join(section["decision_type"] for section in sections).strip())
    column = _numbers(" ".join(section["split_feature"] for section in sections).strip())

    def columns_with(bit: int) -> frozenset[int]:
        return frozenset(np.unique(column[kind & bit > 0]).tolist())

    by_level = columns_with(_BY_LEVEL)
    zero_is_missing = columns_with(_ZERO_IS_MISSING) - by_level
    if zero_is_missing & columns_with(_NAN_IS_MISSING):
        raise Unsupported("zero counts as missing in only some of a column's splits")
    zeros = dict.fromkeys(zero_is_missing, _ZERO)
    return Inputs(precision, labels, zero_is_missing=zeros, truncated=by_level)


def _labels(booster: Any, table: Any) -> dict[int, Labels]:
    """A frame's categorical columns are recoded in turn; arrays are taken as codes."""
    declared = declared_categories(table)
    trained = booster.pandas_categorical
    if not trained or (not isinstance(table, pd.DataFrame) and len(trained) != len(declared)):
        trained = declared.values()
    return {j: TrainingLabels.of(levels) for j, levels in zip(declared, trained, strict=False)}
