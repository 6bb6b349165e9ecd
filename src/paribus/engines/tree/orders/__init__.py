"""Predictions while the players of a row change one by one."""

from paribus.engines.tree.orders.leaves import LeafSets, leaf_sets
from paribus.engines.tree.orders.walking import TreeWalker

__all__ = ["LeafSets", "TreeWalker", "leaf_sets"]
