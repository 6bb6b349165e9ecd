"""Exact Shapley values from the structure of a forest."""

from paribus.engines.tree.shapley.solver import TreeShapley

__all__ = ["TreeShapley"]
