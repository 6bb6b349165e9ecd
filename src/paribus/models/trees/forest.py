"""The one flat format into which every tree library is read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from paribus.data.types import Array, Bools, Floats, Ints, Words

_NODES_AT_ONCE = 2**16
"""Flattening jumps about in its arrays, so it is twice as quick while they fit in the cache."""


@dataclass(frozen=True)
class Tree:
    """One tree as a reader gives it: arrays by node, in any order but with the root first.

    A value goes left if it is NaN and `missing_left`; else, at a node in `levels_left`, by that
    table; else if it is at most `threshold`. Unreachable nodes are ignored.
    """

    left: Ints
    """The left child, or -1 at a leaf."""
    right: Ints
    column: Ints
    """The encoded column that the node tests."""
    threshold: Floats
    missing_left: Bools
    value: Floats
    """`(nodes, width)`: what a leaf adds to the raw score, already shrunk or averaged."""
    cover: Floats
    """How much training data reached the node."""
    output: int = 0
    """The first of the `width` outputs that this tree adds to."""
    levels_left: Mapping[int, Bools] = field(default_factory=dict)
    """By node, whether each code goes left. The last entry serves every other code."""


class Forest(NamedTuple):
    """All trees in one set of arrays, which compiled kernels take as they are.

    Nodes are in depth-first order: the left child of node i is i + 1, and tree t owns the nodes
    `roots[t]` up to `roots[t + 1]`. The raw score is `base` plus one leaf value per tree.
    """

    roots: Ints
    output: Ints
    """By tree: the first output that it adds to."""
    depth: Ints
    """By tree: the number of splits on its longest path."""
    base: Floats
    right: Ints
    """By node: the right child, or -1 at a leaf."""
    parent: Ints
    """By node: the parent, or -1 at a root."""
    column: Ints
    """By node: the encoded column tested, or -1 at a leaf."""
    threshold: Floats
    missing_left: Bools
    table_start: Ints
    """By node: where its table of levels begins in `tables`."""
    table_size: Ints
    """By node: the length of that table, or 0 at a numeric split."""
    tables: Bools
    value: Floats
    """`(nodes, width)`; zero at inner nodes."""
    share: Floats
    """By node: its part of the training data that reached its parent; 1 at a root."""


class Statistics(NamedTuple):
    """Columns that are looked up from others, as CatBoost's target statistics are.

    A combination has parts: a label's hash, or whether a value lies in `(low, high]`. Its key
    starts at 0, and each part in turn makes it `MIXER * (key + MIXER * part)`. The key picks one
    entry, which has a value for each of the combination's statistics.
    """

    first: int
    """The column of the first statistic. Those before it are the model's inputs."""
    part_starts: Ints
    """Combination c has the parts from `part_starts[c]` up to the next one's."""
    statistic_starts: Ints
    """Likewise, its statistics."""
    column: Ints
    """By part: the column that it reads."""
    low: Floats
    """By part; NaN for a label."""
    high: Floats
    takes_missing: Bools
    keys: Words
    """`key + c * MIXER` for all entries of all combinations c, ascending, then the largest word."""
    entry: Ints
    """By key: its entry within its combination. Entry 0 serves the keys that training never had."""
    shift: int
    directory: Ints
    """By `key >> shift`: the place in `keys` at which to start looking."""
    value_starts: Ints
    """By statistic: where `values` has its entries."""
    values: Floats


MIXER = 0x4906BA494954CB65


def flatten(trees: Sequence[Tree], base: Floats) -> Forest:
    """Join trees of one leaf width into a forest whose raw score starts at `base`, `(k,)`."""
    run = np.cumsum([len(tree.left) for tree in trees]) // _NODES_AT_ONCE
    edges = [*np.flatnonzero(np.diff(run, prepend=-1)), len(trees)]
    parts = [_flatten(base, trees[a:b]) for a, b in pairwise(edges)]
    return parts[0] if len(parts) == 1 else _end_to_end(parts)


def _end_to_end(parts: Sequence[Forest]) -> Forest:
    """Join forests with one base. Their references to nodes and tables are moved in place."""
    nodes, entries = 0, 0
    for part in parts:
        for places in (part.roots, part.right, part.parent):
            places += (places >= 0) * np.int32(nodes)
        np.add(part.table_start, entries, out=part.table_start)
        nodes, entries = nodes + len(part.right), entries + len(part.tables)
    roots = np.concatenate([*(part.roots[:-1] for part in parts), parts[-1].roots[-1:]])
    joined = Forest(*map(np.concatenate, zip(*parts, strict=True)))
    return joined._replace(roots=roots, base=parts[0].base)


def _flatten(base: Floats, trees: Sequence[Tree]) -> Forest:
    sizes = [len(tree.left) for tree in trees]
    starts = np.cumsum([0, *sizes[:-1]])

    def joined(name: str, dtype: type) -> Array:
        return np.concatenate([getattr(tree, name) for tree in trees]).astype(dtype, copy=False)

    offset = np.repeat(starts, sizes)
    left, right = joined("left", np.int64) + offset, joined("right", np.int64) + offset
    is_leaf = left < offset
    old, new, node_depth = _depth_first(starts, left, right, is_leaf)

    leaf = is_leaf[old]
    inner = np.flatnonzero(~leaf)
    right_child = np.full(len(old), -1, np.int32)
    right_child[inner] = new[right[old[inner]]]
    parent = np.full(len(old), -1, np.int32)
    parent[inner + 1] = parent[right_child[inner]] = inner
    table_start, table_size, tables = _level_tables(trees, starts, len(left))
    return Forest(
        roots=np.append(new[starts], len(old)).astype(np.int32),
        output=np.array([tree.output for tree in trees], np.int32),
        depth=np.maximum.reduceat(node_depth[old], new[starts]).astype(np.int32),
        base=np.array(base, np.float64),
        right=right_child,
        parent=parent,
        column=np.where(leaf, -1, joined("column", np.int32)[old]).astype(np.int32),
        threshold=joined("threshold", np.float64)[old],
        missing_left=joined("missing_left", np.bool_)[old],
        table_start=table_start[old],
        table_size=table_size[old],
        tables=tables,
        value=np.ascontiguousarray(np.where(leaf[:, None], joined("value", np.float64)[old], 0.0)),
        share=_shares(joined("cover", np.float64)[old], inner, right_child),
    )


def _depth_first(roots: Ints, left: Ints, right: Ints, is_leaf: Bools) -> tuple[Ints, Ints, Ints]:
    """Number the nodes depth first, level by level: (old by new, new by old, depth by old)."""
    depth = np.full(len(left), -1)
    splits_by_level: list[Ints] = []
    level = roots
    while len(level):
        if (depth[level] >= 0).any():
            raise ValueError("the nodes do not form trees")
        depth[level] = len(splits_by_level)
        splits = level[~is_leaf[level]]
        splits_by_level.append(splits)
        # Siblings side by side keep a level in the order of the trees, which suits the cache.
        level = np.column_stack([left[splits], right[splits]]).ravel()
    size = np.ones(len(left), np.int64)
    for splits in reversed(splits_by_level):
        size[splits] += size[left[splits]] + size[right[splits]]
    new = np.zeros(len(left), np.int64)
    new[roots] = np.cumsum(size[roots]) - size[roots]
    for splits in splits_by_level:
        new[left[splits]] = new[splits] + 1
        new[right[splits]] = new[splits] + 1 + size[left[splits]]
    reached = np.flatnonzero(depth >= 0)
    old = np.empty(len(reached), np.int64)
    old[new[reached]] = reached
    return old, new, depth


def _level_tables(trees: Sequence[Tree], starts: Ints, n_nodes: int) -> tuple[Ints, Ints, Bools]:
    nodes = [at + node for tree, at in zip(trees, starts, strict=True) for node in tree.levels_left]
    tables = [table for tree in trees for table in tree.levels_left.values()]
    start, size = np.zeros(n_nodes, np.int64), np.zeros(n_nodes, np.int32)
    size[nodes] = [len(table) for table in tables]
    start[nodes] = np.cumsum(size[nodes]) - size[nodes]
    return start, size, np.concatenate([*tables, [False]]).astype(np.bool_)


def _shares(cover: Floats, inner: Ints, right: Ints) -> Floats:
    """Each child's part of its parent's cover; halves where no training row came."""
    both = cover[inner + 1] + cover[right[inner]]
    share = np.ones(len(cover))
    for child in (inner + 1, right[inner]):
        share[child] = np.divide(cover[child], both, out=np.full(len(inner), 0.5), where=both > 0)
    return share
